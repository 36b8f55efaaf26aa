// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/top/top.h"

#include "analyse/run/binned.h"
#include "analyse/run/overview.h"
#include "analyse/run/workload.h"
#include "base/lists.h"
#include "store/runs.h"

enum {
	LABEL_WIDTH = 14,
	VALUE_WIDTH = 10,
	RECENT_SECONDS = 10,
	FIGURE_WIDTH = 9,
	LEAST_PATH_WIDTH = 20,
	LEVELS = 8,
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
	return run_last_phase(run)->end_ns - MIN(ns, run_last_phase(run)->end_ns);
}

static struct pick *pick_recent(const struct run *run)
{
	return pick_after(run, before_end(run, RECENT_SECONDS * NS_PER_S));
}

/* A new array with a series for each gauge, of the samples that end after from_ns. */
static int read_gauges(struct store *store, const struct run *run, uint64_t from_ns,
		       GPtrArray **series)
{
	scoped(pick_free) struct pick *pick = pick_after(run, from_ns);

	return binned_read_figures(store, pick, figures_in(LIST_TOP), 0, series);
}

/* The same for at least `count` samples. The interval may be 10 ms or an hour. */
static int read_latest(struct store *store, const struct run *run, unsigned int count,
		       GPtrArray **series)
{
	for (uint64_t window_ns = NS_PER_S;;) {
		const uint64_t from_ns = before_end(run, window_ns);

		TRY(read_gauges(store, run, from_ns, series));

		const unsigned int found = binned_longest(*series)->bins->len;

		if (!from_ns || found >= count)
			return 0;
		window_ns *= count / MAX(found, 1) + 1;
		g_clear_pointer(series, g_ptr_array_unref);
	}
}

static const struct figure *gauge_at(unsigned int index)
{
	return figures_in(LIST_TOP)->pdata[index];
}

static double value_in(const struct binned *binned, const struct bin *sample)
{
	return binned_mean_at(binned, (sample->start_s + sample->end_s) / 2);
}

struct canvas {
	const struct top_screen *screen;
	GPtrArray *lines;
};

G_GNUC_PRINTF(2, 3) static void add_line(const struct canvas *canvas, const char *format, ...)
{
	g_autofree char *text = FORMAT_ARGUMENTS(format);

	if (canvas->lines->len < canvas->screen->rows)
		g_ptr_array_add(canvas->lines, text_shorten(text, canvas->screen->columns,
							    canvas->screen->columns, ""));
}

static void draw_heading(const struct canvas *canvas, const struct run *run)
{
	const struct phase *phase = run_last_phase(run);
	const double at = run->started + (double)phase->end_ns / NS_PER_S;

	add_line(canvas, "run %" PRId64 " %s, %s, %s long", run->id, run->name,
		 run->status == RUN_OK ? "ended" : run_status_names[run->status],
		 format_ns((double)phase->end_ns).text);
	add_line(canvas, "phase %s, %s long; latest sample %s UTC", phase->name,
		 format_ns((double)(phase->end_ns - phase->start_ns)).text, format_time(at).text);
}

static struct formatted format_gauge(const struct figure *gauge, double value)
{
	const char *unit = figure_chart(gauge).unit;

	if (streq(unit, "%"))
		return format_share(value);
	if (figure_column_divisor(gauge) > 1)
		return format_in_unit(value, unit);
	/* The label says what is counted. */
	return format_in_unit(value, strchr(unit, '/'));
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

static void draw_gauge(const struct canvas *canvas, const struct figure *gauge,
		       const struct binned *binned, const struct bin *samples, unsigned int count)
{
	g_autoptr(GString) sparks = g_string_new(NULL);
	double peak = NAN;

	for (unsigned int i = 0; i < count; i++)
		peak = fmax(peak, value_in(binned, &samples[i]));
	if (isnan(peak)) {
		add_line(canvas, "%-*s%*s not measured", LABEL_WIDTH, gauge->in[LIST_TOP].label,
			 VALUE_WIDTH, "-");
		return;
	}
	for (unsigned int i = 0; i < count; i++)
		g_string_append(sparks,
				spark(value_in(binned, &samples[i]), peak, canvas->screen->utf8));
	add_line(canvas, "%-*s%*s %*s%s %*s", LABEL_WIDTH, gauge->in[LIST_TOP].label, VALUE_WIDTH,
		 format_gauge(gauge, value_in(binned, &samples[count - 1])).text,
		 (int)(spark_width(canvas->screen) - count), "", sparks->str, VALUE_WIDTH,
		 format_gauge(gauge, peak).text);
}

static int draw_gauges(const struct canvas *canvas, struct store *store, const struct run *run)
{
	const unsigned int width = spark_width(canvas->screen);
	g_autoptr(GPtrArray) series = NULL;

	TRY(read_latest(store, run, width, &series));

	const GArray *bins = binned_longest(series)->bins;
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
	for (unsigned int i = 0; i < figures_in(LIST_TOP)->len; i++)
		draw_gauge(canvas, gauge_at(i), series->pdata[i], samples, count);
	return 0;
}

static int draw_account(const struct canvas *canvas, struct store *store, const struct run *run)
{
	scoped(pick_free) struct pick *pick = pick_recent(run);
	scoped(workload_totals_free) struct workload_totals *totals = NULL;
	g_autoptr(GArray) causes = ARRAY_OF(struct named_time);
	g_autoptr(GPtrArray) shares = strings_new();
	double all_ns = 0;

	TRY(workload_totals_read(store, pick, &totals));

	const bool of_server = workload_is_mainly_server(totals->server_cpu_ns, totals->cpu_ns);

	for (enum cause cause = CAUSE_USER; cause < CAUSE_IDLE; cause++) {
		const double ns = fmax(0, (of_server ? totals->server_ns : totals->ns)[cause]);

		named_times_add(causes, cause_names[cause], ns);
		all_ns += ns;
	}
	named_times_sort(causes);
	for_each_value(const struct named_time, cause, causes)
		if (cause->ns > all_ns / 100)
			strings_add(shares, "%s %.0f%%", cause->name, 100 * cause->ns / all_ns);
	if (!shares->len)
		return 0;

	g_autofree char *list = text_join(shares, ", ");

	add_line(canvas, "%s, last %.0f s: %s", of_server ? "server" : "workload", totals->seconds,
		 list);
	return 0;
}

/* With a NULL cgroup, the line of headings. Columns that don't fit are left out. */
static void draw_cgroup(const struct canvas *canvas, const char *name, const struct summary *cgroup)
{
	const GPtrArray *figures = figures_in(LIST_TOP_CGROUPS);
	const unsigned int width = canvas->screen->columns;
	const size_t room = (MAX(width, LEAST_PATH_WIDTH) - LEAST_PATH_WIDTH) / (FIGURE_WIDTH + 1);
	const size_t count = MIN(room, figures->len);
	const size_t path_width = width - count * (FIGURE_WIDTH + 1);
	g_autofree char *path = text_shorten(name, path_width, cgroup ? 0 : path_width, "");
	g_autoptr(GString) line = g_string_new(NULL);

	g_string_printf(line, "%s%*s", path, (int)(path_width - text_width(path)), "");
	for (size_t i = 0; i < count; i++) {
		const struct figure *figure = figures->pdata[i];

		g_string_append_printf(line, " %*s", FIGURE_WIDTH,
				       cgroup ? format_measure(summary_figure(cgroup, figure)).text
					      : figure->in[LIST_TOP_CGROUPS].label);
	}
	add_line(canvas, "%s", line->str);
}

static int draw_cgroups(const struct canvas *canvas, struct store *store, const struct run *run)
{
	scoped(pick_free) struct pick *pick = pick_recent(run);
	const struct overview_options options = { PHASES_NONE,
						  .most_cgroups = canvas->screen->rows };
	scoped(overview_free) struct overview *overview = NULL;

	TRY(overview_new(store, pick, &options, &overview));
	if (!overview->whole->cgroups->len)
		return 0;

	/* The window takes whole samples, so it is longer than asked where they are long. */
	const double seconds =
		fmax(measure_named(overview->totals->system, "faults").seconds, pick_seconds(pick));
	g_autofree char *heading = g_strdup_printf("cgroups, last %.0f s", seconds);

	add_line(canvas, "%s", "");
	draw_cgroup(canvas, heading, NULL);
	for_each(const struct summary *, cgroup, overview->whole->cgroups)
		draw_cgroup(canvas, scope_cgroup_path(cgroup->scope), cgroup);
	return 0;
}

int top_draw(struct store *store, const struct top_screen *screen, GPtrArray **lines)
{
	const struct canvas canvas = { screen, strings_new() };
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
	TRY(draw_account(&canvas, store, run));
	TRY(draw_gauges(&canvas, store, run));
	return draw_cgroups(&canvas, store, run);
}

static void print_line(FILE *out, const struct run *run, const GPtrArray *series,
		       const struct bin *sample)
{
	const struct phase *phase = run->phases->pdata[0];

	for_each(const struct phase *, later, run->phases)
		if ((double)later->start_ns / NS_PER_S < (sample->start_s + sample->end_s) / 2)
			phase = later;

	g_autofree char *name = text_printable(phase->name);

	fprintf(out, "%s %5" PRId64, format_time(run->started + sample->end_s).text, run->id);
	for (unsigned int i = 0; i < figures_in(LIST_TOP)->len; i++)
		if (gauge_at(i)->in[LIST_TOP].key)
			fprintf(out, " %*s", (int)strlen(gauge_at(i)->in[LIST_TOP].key),
				format_number(value_in(series->pdata[i], sample) /
					      figure_column_divisor(gauge_at(i)))
					.text);
	fprintf(out, " %s\n", name);
}

static int print_run(FILE *out, struct store *store, const struct run *run,
		     struct top_cursor *cursor, unsigned int most)
{
	g_autoptr(GPtrArray) series = NULL;

	TRY(read_gauges(store, run, run->id == cursor->run_id ? cursor->at_ns : 0, &series));
	for_each_value(const struct bin, sample, binned_longest(series)->bins)
		if (cursor->printed < most) {
			print_line(out, run, series, sample);
			cursor->printed++;
		}
	cursor->run_id = run->id;
	cursor->at_ns = run_last_phase(run)->end_ns;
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
		for (unsigned int i = 0; i < figures_in(LIST_TOP)->len; i++)
			if (gauge_at(i)->in[LIST_TOP].key)
				fprintf(out, " %s", gauge_at(i)->in[LIST_TOP].key);
		fputs(" phase\n", out);
	}
	TRY(store_runs(store, &runs));
	for_each(const struct run *, run, runs)
		if (run->id >= cursor->run_id && run->id <= current->id &&
		    run->status != RUN_IMPORTED)
			TRY(print_run(out, store, run, cursor, most));
	return 0;
}
