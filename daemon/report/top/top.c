// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/top/top.h"

#include <math.h>
#include <stdarg.h>

#include "base/text.h"
#include "report/curves.h"
#include "report/digest.h"
#include "store/runs.h"

enum {
	LABEL_WIDTH = 14,
	VALUE_WIDTH = 10,
	CGROUP_SECONDS = 10,
	FIGURE_WIDTH = 9,
	LEAST_PATH_WIDTH = 20,
	LEVELS = 8,
};

static const struct {
	const char *curve;
	const char *label;
	const char *column; /* in a pipe */
	double divisor;	    /* to that column's unit */
} gauges[] = {
	{ "scanned", "pages scanned", "scan/s", 1 },  { "reclaimed", "reclaimed", "steal/s", 1 },
	{ "stall", "stall time", "stall_ms/s", 1e6 }, { "lock", "lru_lock wait", "lock_ms/s", 1e6 },
	{ "faults", "faults", "faults/s", 1 },	      { "major", "major faults", "majflt/s", 1 },
	{ "swap_in", "swap in", "swpin/s", 1 },	      { "swap_out", "swap out", "swpout/s", 1 },
	{ "psi", "PSI memory", "psi_some%", 1 },      { "free", "free memory", "free_MiB", 0x1p20 },
};

static const struct {
	const char *heading;
	unsigned int figure;
} cgroup_columns[] = {
	{ "stall", FIGURE_STALL_NS },	   { "lru_lock", DIGEST_LOCK_WAIT_NS },
	{ "PSI", FIGURE_PSI_MEMORY_SOME }, { "refaults", FIGURE_REFAULTS },
	{ "memory", FIGURE_MEMORY_USED },
};

/* The run that is being recorded, else the one that was last. NULL if there are none. */
static int current_run(struct store *store, const struct run **current)
{
	const GPtrArray *runs;

	*current = NULL;
	TRY(store_runs(store, &runs));
	for_each(const struct run *, run, runs)
		if (run->status != RUN_IMPORTED &&
		    (!*current || (*current)->status != RUN_RECORDING))
			*current = run;
	return 0;
}

static const struct phase *last_phase(const struct run *run)
{
	return run->phases->pdata[run->phases->len - 1];
}

static struct pick *pick_after(const struct run *run, uint64_t from_ns)
{
	struct pick *pick = pick_new(run);

	for_each(const struct phase *, phase, run->phases) {
		const struct slice slice = { phase, true, MAX(from_ns, phase->start_ns),
					     phase->end_ns };

		if (slice.from_ns < slice.to_ns)
			g_array_append_val(pick->slices, slice);
	}
	return pick;
}

static uint64_t before_end(const struct run *run, uint64_t ns)
{
	return last_phase(run)->end_ns - MIN(ns, last_phase(run)->end_ns);
}

/* A new array with a trace for each gauge, of the samples that end after from_ns. */
static int read_gauges(struct store *store, const struct run *run, uint64_t from_ns,
		       GPtrArray **traces)
{
	scoped(pick_free) struct pick *pick = pick_after(run, from_ns);
	g_autoptr(GArray) totals = NULL;

	*traces = traces_new();
	TRY(trace_totals(store, pick, &totals));
	for (size_t i = 0; i < G_N_ELEMENTS(gauges); i++)
		g_ptr_array_add(*traces,
				curve_trace(curve_find(gauges[i].curve), totals) ?: trace_new());
	return traces_read(store, pick, NULL, *traces);
}

/* The same for at least `count` samples. The interval may be 10 ms or an hour. */
static int read_latest(struct store *store, const struct run *run, unsigned int count,
		       GPtrArray **traces)
{
	for (uint64_t window_ns = NS_PER_S;;) {
		const uint64_t from_ns = before_end(run, window_ns);

		TRY(read_gauges(store, run, from_ns, traces));

		const unsigned int found = traces_longest(*traces)->bins->len;

		if (!from_ns || found >= count)
			return 0;
		window_ns *= count / MAX(found, 1) + 1;
		g_clear_pointer(traces, g_ptr_array_unref);
	}
}

static double value_in(const struct trace *trace, const struct bin *sample)
{
	return trace_mean_at(trace, (sample->start_s + sample->end_s) / 2);
}

struct canvas {
	const struct top_screen *screen;
	GPtrArray *lines;
};

/* Printable, and cut at its end or its start to at most `width` columns. */
static char *fit(const char *text, size_t width, bool keep_end)
{
	g_autofree char *printable = text_printable(text);
	char *start = printable;

	while (text_width(start) > width) {
		if (keep_end)
			start = g_utf8_next_char(start);
		else
			*g_utf8_prev_char(start + strlen(start)) = '\0';
	}
	return g_strdup(start);
}

G_GNUC_PRINTF(2, 3) static void add_line(const struct canvas *canvas, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	if (canvas->lines->len < canvas->screen->rows)
		g_ptr_array_add(canvas->lines, fit(text, canvas->screen->columns, false));
}

static void draw_heading(const struct canvas *canvas, const struct run *run)
{
	const struct phase *phase = last_phase(run);
	const double at = run->started + (double)phase->end_ns / NS_PER_S;

	add_line(canvas, "run %" PRId64 " %s, %s, %s long", run->id, run->name,
		 run->status == RUN_OK ? "ended" : run_status_names[run->status],
		 format_ns((double)phase->end_ns).text);
	add_line(canvas, "phase %s, %s long; latest sample %s UTC", phase->name,
		 format_ns((double)(phase->end_ns - phase->start_ns)).text, format_time(at).text);
}

static struct formatted format_gauge(size_t gauge, double value)
{
	const char *unit = curve_find(gauges[gauge].curve)->unit;
	struct formatted out;

	if (isnan(value) || value == 0)
		return format_count(value);
	if (streq(unit, "bytes"))
		return format_bytes(value);
	if (streq(unit, "%"))
		snprintf(out.text, sizeof(out.text), "%.1f%%", value);
	else
		snprintf(out.text, sizeof(out.text), "%.40s/s",
			 (streq(unit, "ns/s") ? format_ns : format_count)(value).text);
	return out;
}

/* Only zero gets the lowest level, so the least activity shows. */
static const char *spark(double value, double peak, bool utf8)
{
	static const char *const levels[][LEVELS] = { { "_", ".", ":", "-", "=", "+", "*", "#" },
						      { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" } };

	if (isnan(value))
		return "?";
	return levels[utf8][value > 0 ? (int)ceil(MIN(value / peak, 1) * (LEVELS - 1)) : 0];
}

static unsigned int spark_width(const struct top_screen *screen)
{
	const unsigned int others = LABEL_WIDTH + 2 * (VALUE_WIDTH + 1);

	return screen->columns > others ? screen->columns - others : 1;
}

static void draw_gauge(const struct canvas *canvas, size_t gauge, const struct trace *trace,
		       const struct bin *samples, unsigned int count)
{
	g_autoptr(GString) sparks = g_string_new(NULL);
	double peak = NAN;

	for (unsigned int i = 0; i < count; i++)
		peak = fmax(peak, value_in(trace, &samples[i]));
	if (isnan(peak)) {
		add_line(canvas, "%-*s%*s not measured", LABEL_WIDTH, gauges[gauge].label,
			 VALUE_WIDTH, "-");
		return;
	}
	for (unsigned int i = 0; i < count; i++)
		g_string_append(sparks,
				spark(value_in(trace, &samples[i]), peak, canvas->screen->utf8));
	add_line(canvas, "%-*s%*s %*s%s %*s", LABEL_WIDTH, gauges[gauge].label, VALUE_WIDTH,
		 format_gauge(gauge, value_in(trace, &samples[count - 1])).text,
		 (int)(spark_width(canvas->screen) - count), "", sparks->str, VALUE_WIDTH,
		 format_gauge(gauge, peak).text);
}

static int draw_gauges(const struct canvas *canvas, struct store *store, const struct run *run)
{
	const unsigned int width = spark_width(canvas->screen);
	g_autoptr(GPtrArray) traces = NULL;

	TRY(read_latest(store, run, width, &traces));

	const GArray *bins = traces_longest(traces)->bins;
	const unsigned int count = MIN(bins->len, width);

	add_line(canvas, "%s", "");
	if (!count) {
		add_line(canvas, "No samples yet.");
		return 0;
	}

	const struct bin *samples = &g_array_index(bins, struct bin, bins->len - count);
	const double span_s = samples[count - 1].end_s - samples[0].start_s;

	add_line(canvas, "%*s last %-*s %*s", LABEL_WIDTH + VALUE_WIDTH, "now",
		 (int)MAX(width, 5) - 5, format_ns(span_s * NS_PER_S).text, VALUE_WIDTH, "peak");
	for (size_t i = 0; i < G_N_ELEMENTS(gauges); i++)
		draw_gauge(canvas, i, traces->pdata[i], samples, count);
	return 0;
}

/* The heading if there is no cgroup. Columns that don't fit are left out. */
static void draw_cgroup(const struct canvas *canvas, const char *name, const struct digest *cgroup)
{
	const unsigned int width = canvas->screen->columns;
	const size_t room = (MAX(width, LEAST_PATH_WIDTH) - LEAST_PATH_WIDTH) / (FIGURE_WIDTH + 1);
	const size_t count = MIN(room, G_N_ELEMENTS(cgroup_columns));
	const size_t path_width = width - count * (FIGURE_WIDTH + 1);
	g_autofree char *path = fit(name, path_width, cgroup);
	g_autoptr(GString) line = g_string_new(NULL);

	g_string_printf(line, "%s%*s", path, (int)(path_width - text_width(path)), "");
	for (size_t i = 0; i < count; i++)
		g_string_append_printf(line, " %*s", FIGURE_WIDTH,
				       cgroup ? digest_format(cgroup, cgroup_columns[i].figure).text
					      : cgroup_columns[i].heading);
	add_line(canvas, "%s", line->str);
}

static int draw_cgroups(const struct canvas *canvas, struct store *store, const struct run *run)
{
	scoped(pick_free) struct pick *pick =
		pick_after(run, before_end(run, CGROUP_SECONDS * NS_PER_S));
	g_autoptr(GPtrArray) cgroups = NULL;
	struct digest system;

	TRY(digest_scopes(store, pick, &system, &cgroups));
	if (!cgroups->len)
		return 0;

	/* The window takes whole samples, so it is longer than asked where they are long. */
	const double seconds = fmax(system.figures[FIGURE_FAULTS].seconds, pick_seconds(pick));
	g_autofree char *heading = g_strdup_printf("cgroups, last %.0f s", seconds);

	add_line(canvas, "%s", "");
	draw_cgroup(canvas, heading, NULL);
	for (unsigned int i = 0; i < MIN(cgroups->len, canvas->screen->rows); i++)
		draw_cgroup(canvas, ((struct digest *)cgroups->pdata[i])->name, cgroups->pdata[i]);
	return 0;
}

int top_draw(struct store *store, const struct top_screen *screen, GPtrArray **lines)
{
	const struct canvas canvas = { screen, g_ptr_array_new_with_free_func(g_free) };
	const struct run *run;

	*lines = canvas.lines;
	if (store_lacks_log(store))
		add_line(
			&canvas,
			"Not up to date: the file is recorded under another name, or lost its -shm file.");
	TRY(current_run(store, &run));
	if (!run) {
		add_line(&canvas, "Nothing has been recorded into %s yet.", store_path(store));
		return 0;
	}
	draw_heading(&canvas, run);
	TRY(draw_gauges(&canvas, store, run));
	return draw_cgroups(&canvas, store, run);
}

static void print_line(FILE *out, const struct run *run, const GPtrArray *traces,
		       const struct bin *sample)
{
	const struct phase *phase = run->phases->pdata[0];

	for_each(const struct phase *, later, run->phases)
		if ((double)later->start_ns / NS_PER_S < (sample->start_s + sample->end_s) / 2)
			phase = later;

	g_autofree char *name = text_printable(phase->name);

	fprintf(out, "%s %5" PRId64, format_time(run->started + sample->end_s).text, run->id);
	for (size_t i = 0; i < G_N_ELEMENTS(gauges); i++)
		fprintf(out, " %*s", (int)strlen(gauges[i].column),
			format_number(value_in(traces->pdata[i], sample) / gauges[i].divisor).text);
	fprintf(out, " %s\n", name);
}

static int print_run(FILE *out, struct store *store, const struct run *run,
		     struct top_cursor *cursor, unsigned int most)
{
	g_autoptr(GPtrArray) traces = NULL;

	TRY(read_gauges(store, run, run->id == cursor->run_id ? cursor->at_ns : 0, &traces));
	for_each_value(const struct bin, sample, traces_longest(traces)->bins)
		if (cursor->printed < most) {
			print_line(out, run, traces, sample);
			cursor->printed++;
		}
	cursor->run_id = run->id;
	cursor->at_ns = last_phase(run)->end_ns;
	return 0;
}

int top_print_lines(FILE *out, struct store *store, struct top_cursor *cursor, unsigned int most)
{
	const struct run *current;
	const GPtrArray *runs;

	TRY(current_run(store, &current));
	if (!current)
		return fail(-ENODATA, "nothing has been recorded into %s", store_path(store));
	cursor->recording = current->status == RUN_RECORDING;
	if (!cursor->run_id) {
		cursor->run_id = current->id;
		cursor->at_ns = before_end(current, 1);
		fprintf(out, "%-10s %-8s %5s", "date", "utc", "run");
		for (size_t i = 0; i < G_N_ELEMENTS(gauges); i++)
			fprintf(out, " %s", gauges[i].column);
		fputs(" phase\n", out);
	}
	TRY(store_runs(store, &runs));
	for_each(const struct run *, run, runs)
		if (run->id >= cursor->run_id && run->id <= current->id &&
		    run->status != RUN_IMPORTED)
			TRY(print_run(out, store, run, cursor, most));
	return 0;
}
