// SPDX-License-Identifier: GPL-2.0-or-later
/* The output of the vmstat program of procps: its usual table, and that of -d. */
#include "base/units.h"
#include "import/sample_clock.h"

enum {
	MAX_COLUMNS = 32,
	MIN_COLUMNS = 16,
	DISK_COLUMNS = 10,
	DISK_NAME_MAX_BYTES = 64,
};

/* clang-format off */
#define COLUMN(name, unit, description) { "procps." name, METRIC_GAUGE, unit, description }
#define DISK(name, unit, description) \
	{ "procps.disk." name, METRIC_COUNTER, unit, description, "device" }
/* clang-format on */

/* In vmstat's order. With -a, the pair from INACT on takes the place of that from BUFF on. */
enum {
	BUFF = 4,
	INACT = 6,
	FIRST_MEAN = 8, /* from here on over the interval, and in the first row since boot */
};

static const struct metric column_metrics[] = {
	COLUMN("r", "tasks", "Tasks that run or wait for a CPU."),
	COLUMN("b", "tasks", "Tasks that wait for I/O."),
	COLUMN("swpd", "KiB", "Swap in use."),
	COLUMN("free", "KiB", "Free memory."),
	COLUMN("buff", "KiB", "Memory for block device buffers."),
	COLUMN("cache", "KiB", "Page cache and reclaimable slab."),
	COLUMN("inact", "KiB", "Inactive memory."),
	COLUMN("active", "KiB", "Active memory."),
	COLUMN("si", "KiB/s", "Memory swapped in."),
	COLUMN("so", "KiB/s", "Memory swapped out."),
	COLUMN("bi", "KiB/s", "Data read from block devices."),
	COLUMN("bo", "KiB/s", "Data written to block devices."),
	COLUMN("in", "1/s", "Interrupts."),
	COLUMN("cs", "1/s", "Context switches."),
	COLUMN("us", "%", "CPU time in user code."),
	COLUMN("sy", "%", "CPU time in the kernel."),
	COLUMN("id", "%", "Idle CPU time."),
	COLUMN("wa", "%", "Idle CPU time with I/O pending."),
	COLUMN("st", "%", "CPU time that the hypervisor gave to others."),
	COLUMN("gu", "%", "CPU time in guests."),
};

static const struct metric disk_metrics[DISK_COLUMNS] = {
	DISK("reads", "events", "Reads that completed."),
	DISK("reads_merged", "events", "Reads that were merged with another."),
	DISK("read_sectors", "sectors", "Sectors of 512 bytes read."),
	DISK("read_ms", "ms", "Time that reads took."),
	DISK("writes", "events", "Writes that completed."),
	DISK("writes_merged", "events", "Writes that were merged with another."),
	DISK("write_sectors", "sectors", "Sectors of 512 bytes written."),
	DISK("write_ms", "ms", "Time that writes took."),
	{}, /* I/O in progress, which vmstat divides by 1000 */
	DISK("busy_s", "s", "Time with I/O in progress."),
};

static struct pattern column_names = { "(?:^|\\s)r\\s+b\\s+(?=swpd\\s)" };
/* The line above those names, in any language. */
static struct pattern column_groups = {
	"[^\\s-]-{0,2} +-{3,}+[^\\s-][^-]*+-{3,}+(?: -++[^\\s-][^-]*+-++){4}"
};
static struct pattern other_names = { "^(?:[^\\s\\d|-]++\\s++){15}" };
static struct pattern disk_names = { "total\\s+merged\\s+sectors\\s+ms\\s+total\\s.*\\ssec\\b" };

struct disk_totals {
	unsigned int sample; /* the latest that had it */
	uint64_t totals[DISK_COLUMNS];
};

struct procps {
	struct import *import;
	struct draft *draft;
	struct sample_clock clock;
	const struct metric *columns[MAX_COLUMNS]; /* NULL for one that is left out */
	unsigned int column_count;
	bool of_disks;
	bool names_follow;
	bool warned_of_locale;
	bool dateless; /* the times tell how far apart the rows are, but not when they were */
	bool numbered; /* each line begins with a whole number */
	bool numbers_are_seconds;
	bool warned_of_digits;
	double latest_number;
	GHashTable *disks;
};

/* Cuts a line in place at runs of blanks. Returns the number of words, and keeps MAX_COLUMNS. */
static unsigned int split_words(char *line, char **words)
{
	unsigned int count = 0;
	char *rest;

	for (char *word = strtok_r(line, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest))
		if (count++ < MAX_COLUMNS)
			words[count - 1] = word;
	return count;
}

static const struct metric *find_metric(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(column_metrics); i++)
		if (streq(strchr(column_metrics[i].name, '.') + 1, name))
			return &column_metrics[i];
	return NULL;
}

/* The first of the pair of columns that -a changes, by procps's translations of its name. */
static const struct metric *find_pair(const char *name)
{
	static struct pattern buffers = { "(?i)^(?:b|tampon|puffer|버퍼|缓冲)" };
	static struct pattern inactive = { "(?i)^(?:ina|nieakt|비활|不活动)" };

	if (pattern_matches(&buffers, name))
		return &column_metrics[BUFF];
	return pattern_matches(&inactive, name) ? &column_metrics[INACT] : NULL;
}

/* Translations rename the columns, but never move them. Returns whether the names fit that. */
static bool place_columns(struct procps *procps, char **names, unsigned int count)
{
	if (count < MIN_COLUMNS || count > G_N_ELEMENTS(column_metrics) - 2)
		return false;

	const struct metric *pair = find_pair(names[BUFF]);

	for (unsigned int i = 0; i < count; i++) {
		const struct metric *metric = &column_metrics[i < INACT ? i : i + 2];

		if (i >= BUFF && i < INACT)
			metric = pair ? pair + (i - BUFF) : NULL;
		if (metric && procps->columns[i] && procps->columns[i] != metric)
			return false;
		procps->columns[i] = metric;
	}
	if (!pair && !procps->warned_of_locale)
		import_warn(procps->import,
			    "'%.32s' and '%.32s' are of an unknown locale, and are left out; run "
			    "vmstat with LC_ALL=C",
			    names[BUFF], names[BUFF + 1]);
	procps->warned_of_locale |= !pair;
	return true;
}

static int take_names(struct procps *procps, char *names)
{
	static struct pattern zone = { "^[-+A-Z0-9]" };
	char *words[MAX_COLUMNS];
	unsigned int count = split_words(names, words);
	const char *unknown = NULL;

	if (count > MAX_COLUMNS)
		return fail(-EINVAL, "vmstat never prints %u columns", count);
	if (count && pattern_matches(&zone, words[count - 1]))
		g_strlcpy(procps->clock.zone.named, words[--count],
			  sizeof(procps->clock.zone.named));
	for (unsigned int i = 0; i < count; i++) {
		procps->columns[i] = find_metric(words[i]);
		if (!procps->columns[i] && !unknown)
			unknown = words[i];
	}
	procps->column_count = count;
	if (unknown && !place_columns(procps, words, count))
		return fail(-EINVAL,
			    "vmstat has no column '%.32s' that is known here; if it is of another "
			    "locale, run vmstat with LC_ALL=C",
			    unknown);
	return 0;
}

static int add_value(struct procps *procps, const struct metric *metric, const char *label,
		     bool first, uint64_t value)
{
	struct import *import = procps->import;
	const struct series *series = import_series(import, metric, SCOPE_SYSTEM, label);
	const bool since_boot =
		first && (metric->kind == METRIC_COUNTER || metric >= column_metrics + FIRST_MEAN);
	const struct draft_point point = {
		since_boot ? import_initial_series(import, series) : series,
		procps->clock.at_ns,
		first ? 0 : procps->clock.length_ns,
		(double)value,
	};

	return draft_add_point(import, procps->draft, &point);
}

static int parse_numbers(char **words, unsigned int count, unsigned int wanted, uint64_t *values)
{
	if (count != wanted)
		return fail(-EINVAL, "the row has %u numbers, and the header %u columns", count,
			    wanted);
	for (unsigned int i = 0; i < count; i++)
		TRY(parse_u64(words[i], &values[i]));
	return 0;
}

static int take_row(struct procps *procps, char **words, unsigned int count, double time)
{
	uint64_t values[MAX_COLUMNS];

	TRY(parse_numbers(words, count, procps->column_count, values));
	TRY(sample_clock_advance(&procps->clock, time));

	const bool first = procps->clock.count == 1 && !procps->import->options->keep_first_row;

	for (unsigned int i = 0; i < count; i++)
		if (procps->columns[i])
			TRY(add_value(procps, procps->columns[i], "", first, values[i]));
	return 0;
}

static int take_disk_row(struct procps *procps, char **words, unsigned int count, double time)
{
	struct sample_clock *clock = &procps->clock;
	struct disk_totals *disk = g_hash_table_lookup(procps->disks, words[0]);
	uint64_t totals[DISK_COLUMNS];

	if (strlen(words[0]) > DISK_NAME_MAX_BYTES)
		return fail(-EINVAL, "'%.32s...' is not the name of a disk", words[0]);
	TRY(parse_numbers(words + 1, count - 1, DISK_COLUMNS, totals));
	if (!clock->count || (disk && disk->sample == clock->count))
		TRY(sample_clock_advance(clock, time));

	const bool follows = disk && disk->sample + 1 == clock->count;

	for (unsigned int i = 0; i < DISK_COLUMNS; i++) {
		const uint64_t before = follows ? disk->totals[i] : 0;

		if (disk_metrics[i].name && totals[i] >= before)
			TRY(add_value(procps, &disk_metrics[i], words[0], !follows,
				      totals[i] - before));
	}
	disk = NEW(struct disk_totals, 1);
	disk->sample = clock->count;
	memcpy(disk->totals, totals, sizeof(totals));
	g_hash_table_insert(procps->disks, g_strdup(words[0]), disk);
	return 0;
}

/*
 * Blanks a whole number that a monitor has put before each line; only a header shows that there is
 * one. It is seconds if it repeats within the first header, which a line number would not. Returns
 * whether it set *seconds, which it does only if that is NAN.
 */
static bool take_number(struct procps *procps, char *line, double *seconds)
{
	static struct pattern leading = { "^[\\s[]*(\\d{1,9})[]:\\s]" };
	/* As from date +%H%M%S, +%k%M%S, +%d%H%M or, until October, +%m%d%H%M. */
	static struct pattern clock_digits = { "^(?:\\d{6}|\\d[0-5]\\d[0-5]\\d|0\\d+)$" };
	scoped(match_clear) struct match match = {};
	const double number = pattern_match(&leading, line, &match) ? match_number(&match, 0) : NAN;

	if (pattern_matches(&column_groups, line) || pattern_matches(&column_names, line) ||
	    pattern_matches(&disk_names, line))
		procps->numbered = !isnan(number);
	if (procps->numbered && !procps->clock.count && number == procps->latest_number &&
	    !procps->numbers_are_seconds) {
		procps->numbers_are_seconds = !pattern_matches(&clock_digits, match.group[0] ?: "");
		if (procps->numbers_are_seconds)
			import_warn(
				procps->import,
				"the number before each line is taken as seconds; if it is not, cut it off and give --interval");
		else if (!procps->warned_of_digits)
			import_warn(
				procps->import,
				"the number before each line may be a date or a time of day, so it is passed over; if it is seconds, give it a fraction, as in 12345.0");
		procps->warned_of_digits = true;
	}
	procps->latest_number = number;
	if (!procps->numbered)
		return false;
	memset(line, ' ', match.end);
	if (!procps->numbers_are_seconds || !isnan(*seconds))
		return false;
	*seconds = number;
	return true;
}

static int take_line(char *line, void *context)
{
	static struct pattern ends_in_row = { "(?:\\s++\\d++){16}\\s*$" };
	struct procps *procps = context;
	const bool names_follow = procps->names_follow;
	scoped(match_clear) struct match match = {};
	char *words[MAX_COLUMNS];
	double time = NAN;

	TRY(sample_clock_take_date(&procps->clock, line, &time));

	const bool dateless = sample_clock_take_prefix(&procps->clock, line, &time) ||
			      take_number(procps, line, &time);

	line += strspn(line, " \t[]:|,;");
	procps->names_follow = pattern_matches(&column_groups, line);
	if (pattern_match(&column_names, line, &match) ||
	    (names_follow && pattern_matches(&other_names, line))) {
		procps->of_disks = false;
		return take_names(procps, line + match.start);
	}
	if (pattern_match(&disk_names, line, &match)) {
		procps->of_disks = true;
		return take_names(procps, line + match.end);
	}
	if (strstr(line, "---") || (!procps->column_count && !procps->of_disks))
		return 0;

	if (!procps->of_disks && !g_ascii_isdigit(*line) && pattern_matches(&ends_in_row, line))
		return fail(
			-EINVAL,
			"'%.*s' before the row is no time that is known here; cut it off, or use 'vmstat -t'",
			(int)MIN(strcspn(line, " \t"), 32), line);

	const unsigned int count = split_words(line, words);

	/* Such as a prompt or ^C, copied from a terminal. */
	if (count < 3 || !g_ascii_isdigit(*words[1]) || !g_ascii_isdigit(*words[2]))
		return 0;
	procps->dateless |= dateless;
	return (procps->of_disks ? take_disk_row : take_row)(procps, words, count, time);
}

/* For --keep-first-row: starts the run one interval earlier, taken to be as long as the next. */
static void open_first_interval(struct procps *procps)
{
	struct draft *draft = procps->draft;
	uint64_t length_ns = procps->import->options->interval_ns;

	for_each_value(const struct draft_point, point, draft->points)
		length_ns = length_ns ?: point->length_ns;
	if (!length_ns) {
		draft->untimed = true;
		length_ns = NS_PER_S;
	}
	for_each_value(struct draft_point, point, draft->points) {
		point->length_ns = point->length_ns ?: length_ns;
		point->at_ns += length_ns;
	}
	draft->length_ns += length_ns;
	draft->started -= draft->untimed ? 0 : (double)length_ns / NS_PER_S;
}

static int read_procps(struct import *import)
{
	g_autoptr(GHashTable) disks =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct procps procps = { import, .clock = sample_clock_new(import), .latest_number = NAN,
				 .disks = disks };

	TRY(draft_add(import, &procps.draft));
	TRY(input_each(import->input, take_line, &procps));
	if (!procps.clock.count)
		return fail(-ENODATA, "%s has no rows of vmstat", import->file);
	procps.draft->digest = input_digest(import->input);
	procps.draft->started = procps.dateless ? NAN : procps.clock.first;
	procps.draft->untimed = sample_clock_is_untimed(&procps.clock);
	if (procps.of_disks)
		return 0;
	if (import->options->keep_first_row)
		open_first_interval(&procps);
	else
		log_info("%s: the first row is taken as means since boot, and counts for no total; "
			 "for 'vmstat -y', give --keep-first-row",
			 import->file);
	return 0;
}

static bool is_procps(const struct import *import)
{
	const char *const *head = input_head(import->input);

	return pattern_matches_any(&column_names, head) ||
	       pattern_matches_any(&column_groups, head) || pattern_matches_any(&disk_names, head);
}

const struct format procps_format = { "procps", is_procps, read_procps };
