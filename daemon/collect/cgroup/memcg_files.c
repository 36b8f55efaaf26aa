// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/cgroup/memcg_files.h"

#include <sys/resource.h>
#include <unistd.h>

#include "collect/cgroup/io_stat.h"

enum {
	/* Descriptors that the database, the probes and the control socket may want. */
	SPARE_DESCRIPTORS = 128,
	/* Half of the rest, up to this many, is left for later sources, clients and the account. */
	LATER_DESCRIPTORS = 768,
	/* For the profiler, and for probes on perf events. */
	DESCRIPTORS_PER_CPU = 10,
};

#define OUT_OF_DESCRIPTORS                                                                         \
	"some cgroups could not be read for lack of descriptors; raise `ulimit -n`"

struct file_kind {
	const char *name;
	/* A NULL text is a failed read. */
	void (*put)(struct group *group, struct group_file *file, const char *text);
	key_classifier *classify; /* for a file of keys */
	const char *key;	  /* for a file that gives one metric */
	enum pressure_resource resource;
	bool is_sign;
};

static const struct file_kind *kind_of(const struct group *group, const struct group_file *file)
{
	return &group->shared->kinds[file - group->files];
}

static void put_table(struct group *group, struct group_file *file, const char *text,
		      bool from_zero)
{
	const struct key_table_options options = { kind_of(group, file)->classify,
						   group->cgroup->scope, NO_NODE };

	if (!file->table)
		file->table = key_table_new(group->shared->collector->sampler, &options);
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
		group->shared->collector->options.interval_ns / NS_PER_US * group->shared->cpus;
	struct key_line usage = {};
	const char *first = text;

	group->is_new = group->cgroup->fresh && text && key_line_next(&first, &usage) > 0 &&
			usage.value <= most_us;
	put_table(group, file, text, group->is_new);
}

static void put_io(struct group *group, struct group_file *file, const char *text)
{
	put_table(group, file, io_stat_sum(group->shared->io_stat, text), group->is_new);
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
			       some_us <= group->shared->collector->options.interval_ns / NS_PER_US;

	pressure_put(&file->pressure, text, from_zero);
}

static struct track *file_track(const struct group *group, struct group_file *file)
{
	if (file->track)
		return file->track;

	const struct key_line line = { kind_of(group, file)->key,
				       strlen(kind_of(group, file)->key) };
	struct key_metric found;

	memcg_metric(&line, &found);
	file->track = sampler_track_whole(group->shared->collector->sampler, &found.metric,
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

	file->has_last = text && find_number(text, kind_of(group, file)->key, &file->last);
	if (!file->has_last || !has_last || file->last < last) {
		/* A first reading is unknown too, but lets a shelf go on with zeros. */
		if (group->cgroup->kept && file->has_last && !has_last)
			track_put_reading(file_track(group, file), 0);
		else if (group->cgroup->kept && (file->has_last || file->track))
			track_put_unknown(file_track(group, file));
		return;
	}
	for (struct group *at = group; at; at = file->last > last ? at->parent : NULL) {
		if (at->shelf)
			group_put(at, FILES_ALL);
		if (at->cgroup->kept)
			track_put(file_track(at, &at->files[index]), file->last - last);
	}
}

static bool has_any(const char *text, const char *key)
{
	uint64_t value;

	return text && find_number(text, key, &value) && value;
}

static void put_v2_stat(struct group *group, struct group_file *file, const char *text)
{
	put_keys(group, file, text);
	group->may_drift = has_any(text, "file_dirty") || has_any(text, "file_writeback");
}

/*
 * A cgroup's own tasks show in its CPU time, and reclaim by others in its usage. v1 has no CPU time
 * here, and its memory.stat stands in.
 */
static const struct file_kind v2_files[MEMCG_FILES_MAX] = {
	{ "memory.stat", put_v2_stat, memcg_metric },
	{ "memory.events", put_keys, memcg_events_metric },
	{ "memory.current", put_level, .key = "current", .is_sign = true },
	{ "memory.swap.current", put_level, .key = "swap" },
	{ "memory.pressure", put_pressure, .resource = PRESSURE_MEMORY },
	{ "cpu.pressure", put_pressure, .resource = PRESSURE_CPU },
	{ "io.pressure", put_pressure, .resource = PRESSURE_IO },
	{ "cpu.stat", put_cpu, cgroup_cpu_metric, .is_sign = true },
	{ "io.stat", put_io, cgroup_io_metric },
};

static const struct file_kind v1_files[MEMCG_FILES_MAX] = {
	{ "memory.stat", put_keys, memcg_v1_metric, .is_sign = true },
	{ "memory.usage_in_bytes", put_level, .key = "current", .is_sign = true },
	{ "memory.failcnt", put_local_counter, .key = "failcnt" },
	{ "memory.oom_control", put_local_counter, .key = "oom_kill" },
};

static bool is_or_is_below_kept(const struct cgroup *cgroup)
{
	while (cgroup && !cgroup->kept)
		cgroup = cgroup->parent;
	return cgroup != NULL;
}

static bool is_in(enum file_set set, const struct group *group, const struct group_file *file)
{
	const struct file_kind *kind = kind_of(group, file);

	if (!kind->name || set < (kind->is_sign ? FILES_SIGNS : FILES_ALL))
		return false;
	return kind->put == put_local_counter ? is_or_is_below_kept(group->cgroup)
					      : group->cgroup->kept;
}

#define for_each_file(file, group)                                                                 \
	for (typeof(*(group)->files) *(file) = (group)->files;                                     \
	     (file) < (group)->files + MEMCG_FILES_MAX; (file)++)

struct group *group_new(struct memcg_files *shared, const struct cgroup *cgroup,
			struct group *parent)
{
	struct group *group = NEW(struct group, 1);

	*group = (struct group){ shared, cgroup, parent };
	for_each_file(file, group)
		file->pressure = (struct pressure){ shared->collector->sampler,
						    kind_of(group, file)->resource, cgroup->scope };
	return group;
}

static void close_file(struct memcg_files *shared, struct text_file *file)
{
	shared->descriptors += file->keep_open;
	text_file_clear(file);
	*file = (struct text_file){};
}

void group_free(void *data)
{
	struct group *group = data;

	if (group->cgroup->removed)
		shelf_unpack(group->shelf);
	else
		shelf_free(group->shelf);
	for_each_file(file, group) {
		close_file(group->shared, &file->file);
		key_table_free(file->table);
		sampler_drop(file->track);
		pressure_clear(&file->pressure);
	}
	g_free(group);
}

static void warn_of_descriptors(struct memcg_files *shared)
{
	const struct probe_status *probe = probe_list_find(shared->collector->probes, "memcg");

	shared->has_warned = true;
	log_warn("memcg: " OUT_OF_DESCRIPTORS);
	collector_report(
		shared->collector,
		&(struct probe_status){ "memcg", PROBE_ON, probe->method, OUT_OF_DESCRIPTORS });
}

/* An open file of cgroupfs holds a page of the kernel's memory. */
static const char *read_file(struct group *group, struct group_file *file, enum file_set stay_open)
{
	struct memcg_files *shared = group->shared;
	const bool stays = is_in(stay_open, group, file);

	if (!file->file.path) {
		file->file = text_file_at(group->cgroup->directory, kind_of(group, file)->name,
					  stays && shared->descriptors > 0);
		shared->descriptors -= file->file.keep_open;
	}

	const char *text = text_file_read(&file->file, shared->collector->buffer);

	if (!text && errno == EMFILE && !shared->has_warned)
		warn_of_descriptors(shared);
	if (!stays || !file->file.keep_open)
		close_file(shared, &file->file);
	return text;
}

/* The averages in a pressure file go on falling for long after its totals have stopped. */
static uint64_t digest_of(const struct file_kind *kind, const char *text)
{
	uint64_t some_us = 0, full_us = 0;

	if (!text)
		return 0;
	if (kind->put != put_pressure)
		return UINT64_C(1) + g_str_hash(text);
	pressure_total(text, PRESSURE_SOME, &some_us);
	pressure_total(text, PRESSURE_FULL, &full_us);
	return 1 + some_us + full_us;
}

bool group_has_signs(const struct group *group)
{
	for_each_file(file, group)
		if (kind_of(group, file)->is_sign && !file->digest)
			return false;
	return true;
}

void group_put(struct group *group, enum file_set stay_open)
{
	bool signs_moved = false;

	g_clear_pointer(&group->shelf, shelf_unpack);
	for_each_file(file, group) {
		if (!is_in(FILES_ALL, group, file))
			continue;

		const struct file_kind *kind = kind_of(group, file);
		const char *text = read_file(group, file, stay_open);
		const uint64_t digest = digest_of(kind, text);

		if (digest != file->digest) {
			group->quiet_samples = 0;
			signs_moved |= kind->is_sign;
		}
		file->digest = digest;
		kind->put(group, file, text);
	}
	group->is_still = !signs_moved && group_has_signs(group);
}

void group_shelve(struct group *group)
{
	group->shelf = shelf_new(group->shared->collector->sampler, group->cgroup->scope);
	for_each_file(file, group) {
		key_table_shelve(g_steal_pointer(&file->table), group->shelf);
		shelf_add(group->shelf, g_steal_pointer(&file->track));
		for (enum pressure_share share = 0; share < PRESSURE_SHARES; share++)
			shelf_add(group->shelf, g_steal_pointer(&file->pressure.tracks[share]));
	}
}

bool group_is_unchanged(struct group *group, enum file_set files, enum file_set stay_open)
{
	for_each_file(file, group)
		if (is_in(files, group, file) &&
		    digest_of(kind_of(group, file), read_file(group, file, stay_open)) !=
			    file->digest)
			return false;
	return true;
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

	const int64_t reserved = open_descriptors() + SPARE_DESCRIPTORS +
				 DESCRIPTORS_PER_CPU * sysconf(_SC_NPROCESSORS_CONF);
	const int64_t rest = (int64_t)MIN(limit.rlim_cur, INT32_MAX) - reserved;

	return rest - MIN(rest / 2, LATER_DESCRIPTORS);
}

struct memcg_files *memcg_files_new(struct collector *collector)
{
	struct memcg_files *shared = COLLECTOR_NEW(collector, struct memcg_files);

	*shared = (struct memcg_files){
		collector,
		cgroups_version(collector->cgroups) == 1 ? v1_files : v2_files,
		collector_own(collector, io_stat_new(collector->options.root), io_stat_free),
		descriptor_share(),
		(uint64_t)sysconf(_SC_NPROCESSORS_CONF),
	};
	return shared;
}
