// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables of `perf report --stdio`. Call graphs below their rows are passed over. */
#include "base/text.h"
#include "import/stacks.h"

/* Less than this moves no share by as much as profile-diff prints. */
#define VISIBLE_PERCENT 0.05

enum {
	MAX_COLUMNS = 32,
	NO_COLUMN = -1
};

enum role {
	CHILDREN,
	SELF,
	SAMPLES,
	PERIOD,
	COMM,
	OBJECT,
	ROLES
};

static const struct {
	const char *title;
	enum role role;
} titles[] = {
	{ "Children", CHILDREN },    { "Overhead", SELF }, { "Self", SELF },
	{ "Samples", SAMPLES },	     { "Period", PERIOD }, { "Command", COMM },
	{ "Shared Object", OBJECT },
};

/* The cells before the symbol, the mark of its privilege level, and the symbol. */
static struct pattern row = { "^\\s*(\\d+[.,]\\d\\d%.*?)\\s\\[([.kguH])\\] (.*?)(?:  .*)?$" };
static struct pattern header = { "^#\\s+((?:Overhead|Children)\\b.*)" };

/* The table of one event. */
struct event_table {
	char event[128];
	double event_count; /* the sum of all periods, or 0 */
	double samples;	    /* of equal periods, if they are few enough for perf to print; or NAN */
	bool has_header;
	int column_count; /* before the symbol */
	int columns[ROLES];
	double percent; /* of the rows so far, as are the next three */
	double weight;
	double cpu_ns;
	unsigned int rows;
};

/* A row's Children, which become a weight when that of the whole table is known. */
struct row_total {
	const struct frame *frame;
	const char *comm;
	double percent;
	double self_weight;
};

struct perf_report {
	struct import *import;
	struct stacks *stacks;
	struct stacks *totals;
	GPtrArray *events; /* the names of the tables in those two */
	bool lacks_totals; /* one of those tables does */
	struct event_table table;
	GArray *row_totals; /* struct row_total */
	bool skipping;	    /* the rows of a later table, whose event is not read */
	bool skipped;
};

/* Columns are two spaces apart or more; a name may hold one. */
static int split_columns(char *text, char **cells)
{
	int count = 0;

	for (text = g_strstrip(text); text && count < MAX_COLUMNS; count++) {
		char *gap = strstr(text, "  ");

		cells[count] = text;
		text = gap ? gap + strspn(gap, " ") : NULL;
		if (gap)
			*gap = '\0';
	}
	return count;
}

static void forget_columns(struct event_table *table)
{
	for (int role = 0; role < ROLES; role++)
		table->columns[role] = NO_COLUMN;
}

static int take_header(struct event_table *table, char *text)
{
	/* The totals of one function's source lines overlap, so they cannot be added up. */
	const bool by_line = strstr(text, "Source");
	char *cells[MAX_COLUMNS];
	const int count = split_columns(text, cells);
	int index = 0;

	forget_columns(table);
	for (; index < count && !streq(cells[index], "Symbol"); index++)
		for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
			if (streq(cells[index], titles[i].title))
				table->columns[titles[i].role] = index;
	if (index == count || table->columns[SELF] == NO_COLUMN)
		return fail(-EINVAL,
			    "the table needs the columns Symbol and Overhead or Self; make "
			    "it with 'perf report --stdio -n --sort comm,dso,sym'");
	if (by_line)
		table->columns[CHILDREN] = NO_COLUMN;
	table->column_count = index;
	table->has_header = true;
	return 0;
}

/* Rows pasted from a mail: [children] self [samples] [[command] object]. */
static void guess_columns(struct event_table *table, char **cells, int count)
{
	int next = count > 1 && g_str_has_suffix(cells[1], "%") ? 2 : 1;

	forget_columns(table);
	table->columns[SELF] = next - 1;
	if (next > 1)
		table->columns[CHILDREN] = 0;
	if (next < count && !cells[next][strspn(cells[next], G_CSET_DIGITS)])
		table->columns[SAMPLES] = next++;
	if (count - next > 1)
		table->columns[COMM] = next;
	if (count > next)
		table->columns[OBJECT] = count - 1;
	table->column_count = count;
}

/* A thread without a name leaves its cell empty. */
static int fit_columns(const struct event_table *table, char **cells, int count)
{
	const int comm = table->columns[COMM];

	if (comm != NO_COLUMN && count == table->column_count - 1) {
		memmove(cells + comm + 1, cells + comm, (count - comm) * sizeof(*cells));
		cells[comm] = NULL;
	} else if (count != table->column_count) {
		return fail(-EINVAL, "the row doesn't fit the table's columns; make it with 'perf "
				     "report --stdio -n --no-group'");
	}
	return 0;
}

static char *cell(const struct event_table *table, char **cells, enum role role)
{
	static char none[] = "";

	const int column = table->columns[role];

	return column != NO_COLUMN && cells[column] ? cells[column] : none;
}

static double cell_number(const struct event_table *table, char **cells, enum role role)
{
	char *text = g_strdelimit(cell(table, cells, role), ",", '.');
	const double number = g_ascii_strtod(text, NULL);

	return g_ascii_isdigit(*text) && number < 1e19 ? number : NAN;
}

static bool has_counts(const struct event_table *table)
{
	return table->columns[SAMPLES] != NO_COLUMN || !isnan(table->samples);
}

/* For the frame just pushed. Unnamed addresses get no total: they share a name, and may overlap. */
static int note_total(struct perf_report *report, char **cells, double self_weight)
{
	const struct event_table *table = &report->table;
	const struct row_total total = { report->stacks->frames->pdata[0],
					 import_string(report->import, cell(table, cells, COMM)),
					 cell_number(table, cells, CHILDREN), self_weight };

	/* Without a header, two percentages may as well be those of two events. */
	report->lacks_totals |= !(total.percent >= cell_number(table, cells, SELF));
	if (report->lacks_totals || streq(total.frame->function, FUNCTION_UNKNOWN))
		return 0;
	g_array_append_val(report->row_totals, total);
	return import_hold(report->import, sizeof(total));
}

static int take_row(struct perf_report *report, const struct match *match)
{
	struct event_table *table = &report->table;
	g_autofree char *front = g_strdup(match->group[0]);
	g_autofree char *symbol = g_strdup(match->group[2]);
	char *cells[MAX_COLUMNS] = {};
	const int count = split_columns(front, cells);

	if (!table->has_header && !table->rows)
		guess_columns(table, cells, count);
	TRY(fit_columns(table, cells, count));

	const double percent = cell_number(table, cells, SELF);
	double samples = cell_number(table, cells, SAMPLES);
	double period = cell_number(table, cells, PERIOD);

	if (isnan(samples))
		samples = round(percent / 100 * table->samples);
	if (isnan(period))
		period = table->event_count ? percent / 100 * table->event_count : percent;

	const double weight = isnan(samples) ? period : samples;
	const double cpu_ns =
		stacks_event_is_clock(table->event) && table->event_count ? period : NAN;

	table->rows++;
	table->percent += percent;
	table->weight += weight;
	table->cpu_ns += weight > 0 ? cpu_ns : 0;
	if (!(table->percent <= 101 + table->rows * ROUNDING_PERCENT))
		return fail(-EINVAL,
			    "the shares pass 100%% here, so they include callees or another "
			    "table; make it with 'perf report --stdio -n --no-children'");
	TRY(stacks_push_perf(report->stacks, cell(table, cells, OBJECT), symbol,
			     strchr("kg", *match->group[1])));
	TRY(note_total(report, cells, weight));
	return stacks_add(report->stacks, cell(table, cells, COMM), weight, cpu_ns);
}

/* `whole` is the weight of 100%. */
static int add_totals(struct perf_report *report, double whole)
{
	const struct event_table *table = &report->table;

	for_each_value(const struct row_total, total, report->row_totals) {
		const struct frame *frame = total->frame;
		const double share = total->percent / 100 * whole;
		const double weight =
			fmax(has_counts(table) ? round(share) : share, total->self_weight);

		TRY(stacks_push(report->totals, frame->object, frame->function, frame->kernel));
		TRY(stacks_add(report->totals, total->comm, weight,
			       weight * table->cpu_ns / table->weight));
	}
	g_array_set_size(report->row_totals, 0);
	return 0;
}

/* Adds what rounding took from the rows. Without it, all shares would be higher than perf's. */
static int add_rounding(struct perf_report *report, double whole)
{
	const struct event_table *table = &report->table;
	const double weight = whole - table->weight;

	if (has_counts(table) || !table->percent || weight < whole * VISIBLE_PERCENT / 100)
		return 0;
	TRY(stacks_push(report->stacks, "", "[rounding]", false));
	return stacks_add(report->stacks, "", weight, weight * table->cpu_ns / table->weight);
}

/* Whether a column such as CPU or Pid:Command may give a function several rows in one command. */
static bool has_other_keys(const struct event_table *table)
{
	int known = 0;

	for (int role = 0; role < ROLES; role++)
		known += table->columns[role] != NO_COLUMN;
	return known < table->column_count;
}

static int end_table(struct perf_report *report)
{
	const struct event_table *table = &report->table;

	if (!table->rows)
		return 0;

	const bool cut_short =
		table->percent > 0 && table->percent < 100 - table->rows * ROUNDING_PERCENT;
	const double scale = cut_short ? 100 / table->percent - 1 : 0;
	const double unlisted =
		has_counts(table) ? round(table->weight * scale) : table->weight * scale;
	double whole = table->weight + unlisted;

	/* Weights that come from rounded percentages don't add up to the whole. */
	if (table->columns[SAMPLES] == NO_COLUMN && table->columns[PERIOD] == NO_COLUMN)
		whole = isnan(table->samples) ? (table->event_count ?: 100) : table->samples;
	g_ptr_array_add(report->events, (void *)import_string(report->import, table->event));
	if (!has_counts(table))
		report->stacks->profile->unit = WEIGHT_OTHER;
	TRY(stacks_add_unlisted(report->stacks, unlisted, table->cpu_ns * scale));
	if (!cut_short)
		TRY(add_rounding(report, whole));
	/* A function's total is then the sum of several rows, and some may have been cut off. */
	report->lacks_totals |= cut_short && has_other_keys(table);
	TRY(add_totals(report, whole));
	report->table.rows = 0;
	return 0;
}

static void forget_tables(struct perf_report *report)
{
	profile_free(report->stacks->profile);
	profile_free(report->totals->profile);
	report->stacks->profile = profile_new();
	report->totals->profile = profile_new();
	report->lacks_totals = false;
	g_ptr_array_set_size(report->events, 0);
}

/*
 * Whether the table holds the cycles of another kind of core, and adds to those before it. Bare
 * percentages cannot be added, and an event that comes twice is of another recording.
 */
static bool continues_cycles(const struct perf_report *report, const char *event)
{
	return stacks_event_is_cycles(event) && stacks_event_is_cycles(report->events->pdata[0]) &&
	       (report->table.event_count || has_counts(&report->table)) &&
	       report->events->len < PERF_MAX_EVENTS && !strings_contain(report->events, event);
}

static int take_event(struct perf_report *report, const char *event, double samples)
{
	TRY(end_table(report));
	report->skipping = report->events->len && !continues_cycles(report, event);
	/* An event without samples, such as perf's dummy, is no loss. */
	if (report->skipping && samples != 0) {
		report->skipped = true;
		report->skipping = stacks_event_is_cpu(report->events->pdata[0]) ||
				   !stacks_event_is_cpu(event);
		if (!report->skipping)
			forget_tables(report);
	}
	if (report->skipping)
		return 0;
	report->table =
		(struct event_table){ .samples = stacks_event_is_clock(event) ? samples : NAN };
	g_strlcpy(report->table.event, event, sizeof(report->table.event));
	return 0;
}

static int take_line(char *line, void *context)
{
	static struct pattern event = { "^#? ?Samples: (?:(\\d{1,4}) )?.*of events? '(.*?)'" };
	static struct pattern event_count = { "^# Event count \\(approx.\\): (\\d{1,19})$" };
	struct perf_report *report = context;
	scoped(match_clear) struct match match = {};

	if (pattern_match(&event, line, &match))
		return take_event(report, match.group[1], match_number(&match, 0));
	if (report->skipping)
		return 0;
	if (pattern_match(&row, line, &match))
		return take_row(report, &match);
	if (pattern_match(&header, line, &match))
		return take_header(&report->table, line + strlen(line) - strlen(match.group[0]));
	if (pattern_match(&event_count, line, &match))
		report->table.event_count = match_number(&match, 0);
	return 0;
}

static int read_perf_report(struct import *import)
{
	scoped(stacks_free) struct stacks *self = stacks_new(import), *totals = stacks_new(import);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(GArray) row_totals = g_array_new(false, false, sizeof(struct row_total));
	struct perf_report report = {
		import, self, totals, names, .table.samples = NAN, .row_totals = row_totals
	};
	struct draft *draft;

	TRY(input_each(import->input, take_line, &report));
	TRY(end_table(&report));
	self->profile->flat = totals->profile->flat = true;
	totals->profile->kind = PROFILE_CHILDREN;
	TRY(stacks_to_draft(self, &draft));
	if (!report.lacks_totals)
		draft->totals = g_steal_pointer(&totals->profile);

	g_autofree char *events = text_list(report.events, PERF_MAX_EVENTS);

	if (report.skipped)
		log_warn("%s has tables of several events, and only %s is read", draft->file,
			 events);
	if (*events)
		pairs_set(draft->environment, "perf.event", events);
	return 0;
}

static bool is_perf_report(const struct import *import)
{
	const char *const *head = input_head(import->input);

	return pattern_matches_any(&header, head) || pattern_matches(&row, *head);
}

const struct format perf_report_format = { "perf-report", is_perf_report, read_perf_report, true };
