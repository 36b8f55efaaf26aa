// SPDX-License-Identifier: GPL-2.0-or-later
/* The files of each memory cgroup, v2 or v1. */
#include <sys/resource.h>
#include <unistd.h>

#include "collect/cgroup/cgroups.h"
#include "collect/cgroup/io_stat.h"
#include "collect/key_table.h"
#include "collect/proc/psi.h"
#include "collect/text_file.h"

enum {
	MAX_FILES = 9,
	/* Descriptors that the database, the probes and the control socket may want. */
	SPARE_DESCRIPTORS = 128,
};

#define OUT_OF_DESCRIPTORS                                                                         \
	"some cgroups could not be read for lack of descriptors; raise `ulimit -n`"

struct group;
struct group_file;

/* A NULL text is a failed read. */
typedef void file_reader(struct group *group, struct group_file *file, const char *text);

struct file_kind {
	const char *name;
	file_reader *put;
	key_classifier *classify; /* for a file of keys */
	const char *key;	  /* for a file that gives one metric */
	enum pressure_resource resource;
};

struct group_file {
	const struct file_kind *kind;
	struct text_file file; /* zeroed if this cgroup lacks it or doesn't need it */
	struct key_table *table;
	struct pressure pressure;
	struct track *track;
	uint64_t last; /* the latest value, for put_local_counter() */
	bool has_last;
};

struct group {
	struct memcg *memcg;
	const struct cgroup *cgroup;
	struct group *parent;
	bool is_new; /* fresh, and by its CPU time not an old one that was given the controller */
	struct group_file files[MAX_FILES];
};

struct memcg {
	struct collector *collector;
	const struct file_kind *kinds;
	struct io_stat *io_stat;
	GHashTable *groups;  /* by `struct cgroup *` */
	int64_t descriptors; /* how many more may stay open */
	uint64_t cpus;
	bool has_warned;
};

static void put_table(struct group *group, struct group_file *file, const char *text,
		      bool from_zero)
{
	const struct key_table_options options = { file->kind->classify, group->cgroup->scope,
						   NO_NODE };

	if (!file->table)
		file->table = key_table_new(group->memcg->collector->sampler, &options);
	key_table_put(file->table, text, from_zero);
}

static void put_keys(struct group *group, struct group_file *file, const char *text)
{
	put_table(group, file, text, group->cgroup->fresh);
}

/* Other controllers may have counted since before the cgroup got this one, and so became fresh. */
static void put_cpu(struct group *group, struct group_file *file, const char *text)
{
	const uint64_t most_us =
		group->memcg->collector->options.interval_ns / NS_PER_US * group->memcg->cpus;
	struct key_line usage = {};
	const char *first = text;

	group->is_new = group->cgroup->fresh && text && key_line_next(&first, &usage) > 0 &&
			usage.value <= most_us;
	put_table(group, file, text, group->is_new);
}

static void put_io(struct group *group, struct group_file *file, const char *text)
{
	put_table(group, file, io_stat_sum(group->memcg->io_stat, text), group->is_new);
}

/*
 * An old cgroup that has just been given the controller also counts as fresh, but its pressure did
 * not start from zero. A total that exceeds one interval tells it apart.
 */
static void put_pressure(struct group *group, struct group_file *file, const char *text)
{
	uint64_t some_us;
	const bool from_zero = group->cgroup->fresh && text &&
			       pressure_total(text, PRESSURE_SOME, &some_us) &&
			       some_us <= group->memcg->collector->options.interval_ns / NS_PER_US;

	pressure_put(&file->pressure, text, from_zero);
}

static struct track *file_track(const struct group *group, struct group_file *file)
{
	if (file->track)
		return file->track;

	const struct key_line line = { file->kind->key, strlen(file->kind->key) };
	struct key_metric found;

	memcg_metric(&line, &found);
	file->track = sampler_track_whole(group->memcg->collector->sampler, &found.metric,
					  group->cgroup->scope);
	return file->track;
}

static void put_level(struct group *group, struct group_file *file, const char *text)
{
	uint64_t level;

	if (text && key_scan_u64(&text, &level))
		track_put(file_track(group, file), level);
	else if (file->track)
		track_put_unknown(file->track);
}

/* The file's one number, or that of its line with the key. */
static bool find_number(const char *text, const char *key, uint64_t *value)
{
	struct key_line line;

	if (key_scan_u64(&text, value))
		return true;
	for (int result; (result = key_line_next(&text, &line));) {
		if (result > 0 && line.key_bytes == strlen(key) &&
		    !memcmp(line.key, key, line.key_bytes)) {
			*value = line.value;
			return true;
		}
	}
	return false;
}

/* v1 has counters that leave out descendants, so each increase goes to the ancestors too. */
static void put_local_counter(struct group *group, struct group_file *file, const char *text)
{
	const size_t index = file - group->files;
	const uint64_t last = group->cgroup->fresh ? 0 : file->last;
	const bool has_last = file->has_last || group->cgroup->fresh;

	file->has_last = text && find_number(text, file->kind->key, &file->last);
	if (!file->has_last || !has_last || file->last < last) {
		if (group->cgroup->kept && (file->has_last || file->track))
			track_put_unknown(file_track(group, file));
		return;
	}
	for (struct group *at = group; at; at = file->last > last ? at->parent : NULL)
		if (at->cgroup->kept)
			track_put(file_track(at, &at->files[index]), file->last - last);
}

static const struct file_kind v2_files[MAX_FILES] = {
	{ "memory.stat", put_keys, memcg_metric },
	{ "memory.events", put_keys, memcg_events_metric },
	{ "memory.current", put_level, .key = "current" },
	{ "memory.swap.current", put_level, .key = "swap" },
	{ "memory.pressure", put_pressure, .resource = PRESSURE_MEMORY },
	{ "cpu.pressure", put_pressure, .resource = PRESSURE_CPU },
	{ "io.pressure", put_pressure, .resource = PRESSURE_IO },
	{ "cpu.stat", put_cpu, cgroup_cpu_metric },
	{ "io.stat", put_io, cgroup_io_metric },
};

static const struct file_kind v1_files[MAX_FILES] = {
	{ "memory.stat", put_keys, memcg_v1_metric },
	{ "memory.usage_in_bytes", put_level, .key = "current" },
	{ "memory.failcnt", put_local_counter, .key = "failcnt" },
	{ "memory.oom_control", put_local_counter, .key = "oom_kill" },
};

static bool is_or_is_below_kept(const struct cgroup *cgroup)
{
	while (cgroup && !cgroup->kept)
		cgroup = cgroup->parent;
	return cgroup != NULL;
}

static struct group *group_new(struct memcg *memcg, const struct cgroup *cgroup)
{
	struct group *group = NEW(struct group, 1);

	group->memcg = memcg;
	group->cgroup = cgroup;
	group->parent = g_hash_table_lookup(memcg->groups, cgroup->parent);
	for (size_t i = 0; i < MAX_FILES; i++) {
		const struct file_kind *kind = &memcg->kinds[i];
		const bool needed =
			kind->put == put_local_counter ? is_or_is_below_kept(cgroup) : cgroup->kept;

		group->files[i].kind = kind;
		group->files[i].pressure = (struct pressure){ memcg->collector->sampler,
							      kind->resource, cgroup->scope };
		if (!kind->name || !needed)
			continue;
		group->files[i].file =
			text_file_at(cgroup->directory, kind->name, memcg->descriptors > 0);
		memcg->descriptors -= group->files[i].file.keep_open;
	}
	g_hash_table_insert(memcg->groups, (void *)cgroup, group);
	return group;
}

static void group_free(void *data)
{
	struct group *group = data;

	for (struct group_file *file = group->files; file < group->files + MAX_FILES; file++) {
		group->memcg->descriptors += file->file.keep_open;
		text_file_clear(&file->file);
		key_table_free(file->table);
		sampler_drop(file->track);
		pressure_clear(&file->pressure);
	}
	g_free(group);
}

static const char *read_file(struct memcg *memcg, struct text_file *file)
{
	const char *text = text_file_read(file, memcg->collector->buffer);

	if (!text && errno == EMFILE && !memcg->has_warned) {
		const struct probe_status *probe =
			probe_list_find(memcg->collector->probes, "memcg");

		memcg->has_warned = true;
		log_warn("memcg: " OUT_OF_DESCRIPTORS);
		collector_report(memcg->collector,
				 &(struct probe_status){ "memcg", PROBE_ON, probe->method,
							 OUT_OF_DESCRIPTORS });
	}
	return text;
}

static void group_sample(struct group *group)
{
	for (struct group_file *file = group->files; file < group->files + MAX_FILES; file++)
		if (file->file.path)
			file->kind->put(group, file, read_file(group->memcg, &file->file));
}

static void memcg_sample(void *state)
{
	struct memcg *memcg = state;

	for_each(const struct cgroup *, cgroup, cgroups_all(memcg->collector->cgroups)) {
		struct group *group = g_hash_table_lookup(memcg->groups, cgroup);

		if (cgroup->removed)
			g_hash_table_remove(memcg->groups, cgroup);
		else
			group_sample(group ?: group_new(memcg, cgroup));
	}
}

static int64_t open_descriptors(void)
{
	g_autoptr(GDir) listing = g_dir_open("/proc/self/fd", 0, NULL);
	int64_t count = 0;

	while (listing && g_dir_read_name(listing))
		count++;
	return count;
}

/* How many files may stay open. The others are opened for each read, which is slower. */
static int64_t descriptor_share(void)
{
	struct rlimit limit = {};

	getrlimit(RLIMIT_NOFILE, &limit);

	/* The profiler holds one for each CPU. */
	const int64_t reserved =
		open_descriptors() + SPARE_DESCRIPTORS + sysconf(_SC_NPROCESSORS_CONF);

	return ((int64_t)MIN(limit.rlim_cur, INT32_MAX) - reserved) / 2;
}

static void memcg_open(struct collector *collector)
{
	static const struct probe_status by_version[] = {
		{ "memcg", PROBE_UNAVAILABLE,
		  .reason = "no mounted cgroup hierarchy has the memory controller" },
		{ "memcg", PROBE_ON, "cgroup v1",
		  "cgroup v1 counts no pages scanned or reclaimed, and no pressure" },
		{ "memcg", PROBE_ON, "cgroup v2" },
	};
	const int version = cgroups_version(collector->cgroups);

	if (collector_switched_off(collector, "memcg"))
		return;
	collector_report(collector, &by_version[version]);
	if (!version)
		return;

	struct memcg *memcg = COLLECTOR_NEW(collector, struct memcg);

	memcg->collector = collector;
	memcg->kinds = version == 1 ? v1_files : v2_files;
	memcg->cpus = (uint64_t)sysconf(_SC_NPROCESSORS_CONF);
	memcg->io_stat =
		collector_own(collector, io_stat_new(collector->options.root), io_stat_free);
	memcg->groups =
		collector_own_table(collector, g_hash_table_new_full(NULL, NULL, NULL, group_free));
	memcg->descriptors = descriptor_share();
	collector_add_step(collector, memcg_sample, memcg);
}

const struct source memcg_source = { "memcg", memcg_metrics, memcg_open };
