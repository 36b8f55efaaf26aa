// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads dumps of the kernel's counters, many in a file or one in each. Keys are kept as that kernel
 * spelled them.
 */
#include "base/text.h"
#include "base/units.h"
#include "collect/keys.h"
#include "collect/source.h"
#include "import/dumps.h"

/* A dump doesn't say which cgroup it is of. */
#define SCOPE_IMPORTED SCOPE_CGROUP_PREFIX "/imported"

#define ZONE_TITLE "^Node \\d+, zone +\\w+$"
#define RESOURCE "(?<![a-z])(memory|io|cpu|irq)(?![a-z])"
/* Not one that describes the machine or the load: 4cpu, cpu0, io-bound. */
#define PLAIN_RESOURCE "(?!(?<=\\d)cpu|cpu\\d)" RESOURCE "(?!.(?:bound|heavy|intensive|uring))"

extern const struct source psi_source;

/* A kind of file that is dumped. */
struct dump_family {
	const char *first_key; /* with which each dump of it begins */
	const char *scope;
	void (*classify)(const struct key_line *line, struct key_metric *out);
};

static void pressure_metric(const struct key_line *line, struct key_metric *out)
{
	for (const struct metric *metric = psi_source.metrics; metric->name; metric++)
		if (streq(metric->name, line->key))
			out->metric = *metric;
}

enum {
	VMSTAT,
	MEMINFO,
	MEMCG,
	MEMCG_V1,
	PRESSURE,
	MEMCG_PRESSURE
};

static const struct dump_family families[] = {
	[VMSTAT] = { "nr_free_pages ", SCOPE_SYSTEM, vmstat_metric },
	[MEMINFO] = { "MemTotal:", SCOPE_SYSTEM, meminfo_metric },
	[MEMCG] = { "anon ", SCOPE_IMPORTED, memcg_metric },
	[MEMCG_V1] = { "cache ", SCOPE_IMPORTED, memcg_v1_metric },
	[PRESSURE] = { NULL, SCOPE_SYSTEM, pressure_metric },
	[MEMCG_PRESSURE] = { NULL, SCOPE_IMPORTED, pressure_metric },
};

struct dump_reader {
	struct import *import;
	struct dumps *dumps;
	const struct dump_family *family; /* of plain "key value" lines */
	double time;			  /* of the dump that is being read, or NAN */
	bool lacked_time;		  /* an earlier dump had none */
	bool in_process_file;
	bool passed_over;   /* lines of other files were, with a warning */
	unsigned int found; /* the dump's keys so far */
	uint64_t values[DUMP_MAX_KEYS];
	bool present[DUMP_MAX_KEYS];
};

static struct pattern pressure_line = { "^(some|full) avg10=.* total=(\\d+)$" };
/* Of files whose other lines would pass for those of /proc/vmstat: zoneinfo and numastat. */
static struct pattern foreign_line = { ZONE_TITLE "|^local_node\\s+\\d" };

static int end_dump(struct dump_reader *reader)
{
	struct dumps *dumps = reader->dumps;

	if (!reader->found)
		return 0;
	for_each(const struct dump_key *, key, dumps->keys)
		if (!reader->present[key->index])
			return fail(-EINVAL,
				    "the dump that ends here lacks '%s', which the first has",
				    key->name + 1);
	TRY(sample_clock_advance(&dumps->clock, reader->time));
	TRY(import_hold(reader->import, (dumps->keys->len + 1) * sizeof(uint64_t)));
	g_array_append_val(dumps->times, dumps->clock.at_ns);
	g_array_append_vals(dumps->values, reader->values, dumps->keys->len);
	memset(reader->present, 0, dumps->keys->len);
	reader->lacked_time |= isnan(reader->time);
	reader->found = 0;
	reader->time = NAN;
	return 0;
}

static int add_key(struct dump_reader *reader, const struct dump_family *family, const char *name,
		   const struct key_line *line)
{
	struct dumps *dumps = reader->dumps;
	struct key_metric found = {};

	if (dumps->times->len)
		return fail(-EINVAL,
			    "the first dump has no '%s'; give each kernel a file of its own",
			    name + 1);
	if (dumps->keys->len >= DUMP_MAX_KEYS)
		return fail(-EFBIG, "a dump has more than %d keys; is this one?", DUMP_MAX_KEYS);

	struct dump_key *key = NEW(struct dump_key, 1);

	key->name = import_string(reader->import, name);
	key->index = dumps->keys->len;
	family->classify(line, &found);
	if (found.metric.name)
		key->series = import_series(reader->import, &found.metric, family->scope, "");
	if (key->series && family != &families[VMSTAT])
		key->initial = import_initial_series(reader->import, key->series);
	g_ptr_array_add(dumps->keys, key);
	g_hash_table_insert(dumps->by_name, (void *)key->name, key);
	return (int)key->index;
}

static int take_value(struct dump_reader *reader, const struct dump_family *family,
		      const struct key_line *line)
{
	char name[KEY_MAX_BYTES + 2] = { (char)('a' + (family - families)) };

	memcpy(name + 1, line->key, line->key_bytes);

	const struct dump_key *key = g_hash_table_lookup(reader->dumps->by_name, name);
	const int index = key ? (int)key->index : add_key(reader, family, name, line);

	TRY(index);
	if (index == 0)
		TRY(end_dump(reader));
	/* Some kernels print a key twice. */
	if (reader->present[index])
		return 0;
	reader->present[index] = true;
	reader->values[index] = line->value;
	reader->found++;
	return 0;
}

/* Finds the one resource in a pressure file's name. The second group is set for a cgroup's. */
static bool match_resource(const char *file_name, struct match *match)
{
	static struct pattern of_cgroup = { RESOURCE "(\\.pressure)" };
	static struct {
		struct pattern one, several;
	} forms[] = {
		{ { PLAIN_RESOURCE }, { PLAIN_RESOURCE ".*(?!\\1)" PLAIN_RESOURCE } },
		{ { RESOURCE }, { RESOURCE ".*(?!\\1)" RESOURCE } },
	};

	if (pattern_match(&of_cgroup, file_name, match))
		return true;
	for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
		if (pattern_match(&forms[i].one, file_name, match))
			return !pattern_matches(&forms[i].several, file_name);
	return false;
}

static int take_pressure(struct dump_reader *reader, const struct match *line)
{
	scoped(match_clear) struct match file = {};
	struct key_line key = {};

	if (!match_resource(input_base_name(reader->import->input), &file))
		return fail(
			-EINVAL,
			"pressure of what? Its lines don't say, so resources cannot be mixed: "
			"give each a file, with just one of memory, io, cpu or irq in its name");
	TRY(parse_u64(line->group[1], &key.value));

	g_autofree char *name = g_strdup_printf("psi.%s.%s_us", file.group[0], line->group[0]);

	key.key = name;
	key.key_bytes = strlen(name);
	return take_value(reader, &families[*file.group[1] ? MEMCG_PRESSURE : PRESSURE], &key);
}

static int take_other_line(struct dump_reader *reader, char *line)
{
	static struct pattern damaged = { "^(?:nr_|pg|pswp|workingset_|thp_|Mem|Swap)\\w+:?\\s" };
	scoped(match_clear) struct match match = {};
	double time = NAN;

	if (pattern_match(&pressure_line, line, &match))
		return take_pressure(reader, &match);
	if (!reader->in_process_file && pattern_matches(&damaged, line))
		return fail(-EINVAL, "'%.80s' is not a name and a whole number", line);
	if (!sample_clock_is_unix_time(line, &time))
		TRY(sample_clock_take_date(&reader->dumps->clock, line, &time));
	if (isnan(time))
		return 0;
	TRY(end_dump(reader));
	reader->time = time;
	reader->in_process_file = false;
	return 0;
}

static bool parse_key_line(const char *line, struct key_line *key)
{
	double time;

	return key_line_next(&line, key) > 0 && g_ascii_isalpha(*key->key) &&
	       !(key->key_bytes <= strlen("timestamp") &&
		 sample_clock_is_unix_time(key->key, &time));
}

static bool is_of_proc_stat(const char *line)
{
	static const char *const starts[] = { "ctxt ", "btime ", "processes ", "procs_", NULL };

	return text_has_any_prefix(line, starts);
}

/*
 * Whether the line is of cpu.stat, or of a file of a process. smaps shares keys with meminfo, so
 * such a file is taken to go on until a key that only meminfo has.
 */
static bool is_of_other_file(struct dump_reader *reader, const char *line, bool has_colon)
{
	static struct pattern of_cpu_stat = {
		"^(?:[\\w.]+_usec|nr_(?:periods|throttled|bursts)|(?:throttled|burst)_time)\\s"
	};
	static struct pattern of_process = {
		"^(?:Name|Umask|Tgid|Pid|Threads|Vm[A-Z]\\w+|Size|[RP]ss\\w*|rchar|\\w+_ctxt_switches):"
	};
	static struct pattern of_meminfo = {
		"^(?:Mem[A-Z]|Buffers|Cached|Swap[CTF]|Active|Inactive|Unevictable|Mlocked|Dirty|"
		"Writeback|AnonPages|Mapped|Shmem:|Slab|S\\w+claim|PageTables|Commit|HugePages_)"
	};

	if (has_colon)
		reader->in_process_file = reader->in_process_file
						  ? !pattern_matches(&of_meminfo, line)
						  : pattern_matches(&of_process, line);
	else
		reader->in_process_file = false;
	return has_colon ? reader->in_process_file : pattern_matches(&of_cpu_stat, line);
}

static int take_line(char *line, void *context)
{
	struct dump_reader *reader = context;
	struct key_line key;

	if (!reader->dumps->times->len && pattern_matches(&foreign_line, line))
		return fail(-EINVAL,
			    "'%.60s' is not of /proc/vmstat, /proc/meminfo, memory.stat or a "
			    "pressure file; dump other files apart from those",
			    line);
	if (!parse_key_line(line, &key))
		return take_other_line(reader, line);
	if (is_of_proc_stat(line))
		return 0;

	const bool has_colon = key.key[key.key_bytes] == ':';

	if (is_of_other_file(reader, key.key, has_colon)) {
		if (!reader->passed_over)
			import_warn(reader->import, "lines of a process's files or of cpu.stat are "
						    "passed over, here and below");
		reader->passed_over = true;
		return 0;
	}
	if (has_colon)
		return take_value(reader, &families[MEMINFO], &key);
	for (const struct dump_family *family = families; family->first_key; family++)
		if (g_str_has_prefix(key.key, family->first_key))
			reader->family = family;
	return take_value(reader, reader->family, &key);
}

static int read_dumps(struct import *import)
{
	scoped(dumps_free) struct dumps *dumps = dumps_new(sample_clock_new(import));
	g_autofree struct dump_reader *reader = NEW(struct dump_reader, 1);

	reader->import = import;
	reader->dumps = dumps;
	reader->family = &families[strstr(import->file, "memory.stat") ? MEMCG : VMSTAT];
	reader->time = NAN;
	TRY(input_each(import->input, take_line, reader));
	if (reader->found && reader->found < dumps->keys->len)
		import_warn(import, "the last dump is cut short, and is left out");
	else
		TRY(error_in_file(import->file, end_dump(reader)));
	TRY(error_in_file(import->file, dumps_check_unmixed(dumps, !reader->lacked_time)));
	if (!dumps->times->len)
		return fail(-ENODATA, "%s holds no dump", import->file);
	return dumps_add_file(import, &dumps);
}

/* A NUMA node's vmstat is the first half of the system's, up to the thresholds and the events. */
static bool is_of_one_node(const char *const *head)
{
	static struct pattern first = { "^nr_free_pages " }, numa = { "^numa_hit " },
			      late = { "^nr_dirtied " },
			      of_system = { "^(?:nr_dirty_threshold|pgpgin|pgfault) " };

	return pattern_matches_any(&first, head) && pattern_matches_any(&numa, head) &&
	       pattern_matches_any(&late, head) && !pattern_matches_any(&of_system, head);
}

static bool is_dumps(const struct import *import)
{
	static struct pattern known_key = {
		"^\\s*(?:nr_free_pages|pg(?:maj)?fault|pswp(?:in|out)|"
		"pgs(?:can|teal)_\\w+|Mem(?:Total|Free|Available):)\\s+\\d"
	};
	static struct pattern zone_title = { ZONE_TITLE };
	const char *const *head = input_head(import->input);
	unsigned int lines = 0, keys = 0;
	struct key_line key;

	if (is_of_one_node(head) || pattern_matches_any(&zone_title, head))
		return false;
	for (; head[lines]; lines++)
		keys += parse_key_line(head[lines], &key) ||
			pattern_matches(&pressure_line, head[lines]);
	return 3 * keys >= lines &&
	       (pattern_matches_any(&known_key, head) || pattern_matches_any(&pressure_line, head));
}

const struct format dumps_format = { "dumps", is_dumps, read_dumps };
