// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/prometheus/prometheus.h"

#include "analyse/metrics.h"
#include "base/text.h"
#include "base/units.h"
#include "report/prometheus/exposition.h"
#include "report/prometheus/textfile.h"

#define WRITE_PERIOD_NS (5 * NS_PER_S)
/* A cgroup that has gone keeps its series this long, so that its last values are scraped. */
#define LINGER_NS (300 * NS_PER_S)

/* The running value of one series; for a histogram, of all its buckets. */
struct line {
	const char *metric;
	enum metric_kind kind;
	int node;
	struct scope *scope;
	struct family *family; /* NULL if another metric took its name */
	char *labels;
	double value;
	uint64_t seen_ns;
	bool is_late; /* its values come after their sample */
	struct exposed_histogram *histogram;
};

struct scope {
	GHashTable *lines;
	uint64_t seen_ns;
};

struct prometheus {
	struct textfile *file;
	GString *text;
	GHashTable *scopes; /* by name */
	GTree *families;    /* their members are lines, which the scopes own */
	char *run;	    /* NULL before the first sample */
	char *phase;
	GString *phase_labels;
	uint64_t now_ns;
	uint64_t before_ns; /* of the sample before */
	uint64_t written_ns;
	unsigned int left_out; /* series of the latest sample */
	bool recording;
};

static unsigned int line_hash(const void *pointer)
{
	const struct line *line = pointer;

	return g_str_hash(line->metric) + line->node;
}

static gboolean line_equal(const void *a, const void *b)
{
	const struct line *one = a, *other = b;

	return one->kind == other->kind && one->node == other->node &&
	       streq(one->metric, other->metric);
}

static void line_free(void *pointer)
{
	struct line *line = pointer;

	if (line->family)
		g_ptr_array_remove(line->family->members, line);
	g_free((void *)line->metric);
	g_free(line->labels);
	g_free(line->histogram);
	g_free(line);
}

static void scope_free(void *scope)
{
	g_hash_table_unref(((struct scope *)scope)->lines);
	g_free(scope);
}

/* NULL once the places for cgroups are taken. */
static struct scope *find_scope(struct prometheus *prometheus, const char *name)
{
	struct scope *scope = g_hash_table_lookup(prometheus->scopes, name);

	if (scope || g_hash_table_size(prometheus->scopes) > PROMETHEUS_MAX_CGROUPS)
		return scope;
	scope = NEW(struct scope, 1);
	scope->lines = g_hash_table_new_full(line_hash, line_equal, line_free, NULL);
	g_hash_table_insert(prometheus->scopes, g_strdup(name), scope);
	return scope;
}

static struct line *find_line(struct prometheus *prometheus, struct scope *scope,
			      const struct series *series)
{
	const struct line key = { series->metric->name, series->metric->kind, series->node };
	struct line *line = g_hash_table_lookup(scope->lines, &key);

	if (line)
		return line;

	struct family *family = families_get(prometheus->families, series);
	GString *labels = g_string_new(NULL);

	labels_append_series(labels, series);
	line = NEW(struct line, 1);
	*line = key;
	line->metric = g_strdup(key.metric);
	line->scope = scope;
	line->family = family_has_metric(family, series->metric) ? family : NULL;
	line->labels = g_string_free(labels, false);
	if (key.kind == METRIC_HISTOGRAM)
		line->histogram = NEW(struct exposed_histogram, 1);
	if (line->family)
		g_ptr_array_add(line->family->members, line);
	g_hash_table_add(scope->lines, line);
	return line;
}

/* Labels such as process names and generations have no bound, so those series stay out. */
static bool is_exposed(const struct series *series)
{
	if (series->metric->kind == METRIC_HISTOGRAM)
		return histogram_is_exposed(series);
	return !*series->label && !metric_is_margin(series->metric->name) &&
	       (series->node == NO_NODE || streq(series->scope, SCOPE_SYSTEM));
}

static void add_value(const struct series *series, uint64_t value, void *context)
{
	struct prometheus *prometheus = context;

	if (!is_exposed(series))
		return;

	struct scope *scope = find_scope(prometheus, series->scope);

	if (!scope) {
		prometheus->left_out++;
		return;
	}

	struct line *line = find_line(prometheus, scope, series);
	/* The opening snapshot has no length, and no view counts it. */
	const double increase = prometheus->run ? value : 0;

	line->seen_ns = scope->seen_ns = prometheus->now_ns;
	if (line->histogram)
		line->histogram->counts[histogram_bound(series)] += increase;
	else if (line->kind == METRIC_COUNTER)
		line->value += increase;
	else
		line->value = value;
}

static double histogram_sum_ns(const struct line *histogram)
{
	for (const char *const *suffix = histogram_sum_suffixes; *suffix; suffix++) {
		char name[NAME_MAX_BYTES];
		const struct line key = { name, METRIC_COUNTER, NO_NODE };

		snprintf(name, sizeof(name), "%s%s", histogram->metric, *suffix);

		const struct line *sum = g_hash_table_lookup(histogram->scope->lines, &key);

		if (sum)
			return sum->value;
	}
	return NAN;
}

static void append_family(const struct prometheus *prometheus, const struct family *family)
{
	GString *text = prometheus->text;
	const size_t start = text->len;

	for_each(struct line *, line, family->members) {
		/* A total stays true, but a level is only true while it is being read. */
		if (line->kind == METRIC_GAUGE &&
		    (line->seen_ns < (line->is_late ? prometheus->before_ns : prometheus->now_ns) ||
		     !prometheus->recording))
			continue;
		if (text->len == start)
			family_append_header(text, family, false);
		if (!line->histogram) {
			family_append_value(text, family, line->labels, line->value, "\n");
			continue;
		}
		line->histogram->sum_ns = histogram_sum_ns(line);
		family_append_histogram(text, family, line->labels, line->histogram, "\n");
	}
}

static void render(struct prometheus *prometheus)
{
	char status[512];

	snprintf(
		status, sizeof(status),
		"# HELP reclaimscope_recording Whether the recorder was running at the last write.\n"
		"# TYPE reclaimscope_recording gauge\n"
		"reclaimscope_recording %d\n"
		"# HELP reclaimscope_series_left_out Series of the cgroups past the limit.\n"
		"# TYPE reclaimscope_series_left_out gauge\n"
		"reclaimscope_series_left_out %u\n",
		prometheus->recording, prometheus->left_out);
	g_string_assign(prometheus->text, status);
	if (prometheus->recording && prometheus->run) {
		family_append_header(prometheus->text, &phase_family, false);
		family_append_value(prometheus->text, &phase_family, prometheus->phase_labels->str,
				    1, "\n");
	}
	for (GTreeNode *node = g_tree_node_first(prometheus->families); node;
	     node = g_tree_node_next(node))
		append_family(prometheus, g_tree_node_value(node));
}

static gboolean has_gone(void *name, void *scope, void *prometheus)
{
	return !streq(name, SCOPE_SYSTEM) &&
	       ((struct prometheus *)prometheus)->now_ns - ((struct scope *)scope)->seen_ns >
		       LINGER_NS;
}

/* Returns whether they changed. */
static bool set_names(struct prometheus *prometheus, const char *run, const char *phase)
{
	if (prometheus->run && streq(prometheus->run, run) && streq(prometheus->phase, phase))
		return false;
	g_free(prometheus->run);
	g_free(prometheus->phase);
	prometheus->run = g_strdup(run);
	prometheus->phase = g_strdup(phase);
	g_string_truncate(prometheus->phase_labels, 0);
	labels_append(prometheus->phase_labels, "run", run);
	labels_append(prometheus->phase_labels, "phase", phase);
	return true;
}

void prometheus_sample(struct prometheus *prometheus, const struct sampler *sampler,
		       const char *run, const char *phase)
{
	if (!prometheus)
		return;
	prometheus->before_ns = prometheus->now_ns;
	prometheus->now_ns = clock_ns();
	prometheus->left_out = 0;
	sampler_visit(sampler, add_value, prometheus);
	if (!set_names(prometheus, run, phase) &&
	    prometheus->now_ns - prometheus->written_ns < WRITE_PERIOD_NS)
		return;
	prometheus->written_ns = prometheus->now_ns;
	g_hash_table_foreach_remove(prometheus->scopes, has_gone, prometheus);
	render(prometheus);
	textfile_post(prometheus->file, &prometheus->text);
}

void prometheus_add_late(struct prometheus *prometheus, const struct metric *metric, double value)
{
	if (!prometheus)
		return;

	struct line *line = find_line(prometheus, find_scope(prometheus, SCOPE_SYSTEM),
				      &(struct series){ metric, SCOPE_SYSTEM, NO_NODE, "" });

	if (!line->family && !line->is_late)
		log_warn("%s is not in the file for Prometheus, where another metric has its name",
			 metric->name);
	line->is_late = true;
	line->seen_ns = prometheus->now_ns;
	line->value = value + (line->kind == METRIC_COUNTER ? line->value : 0);
}

int prometheus_open(const char *path, struct prometheus **opened)
{
	scoped(prometheus_free) struct prometheus *prometheus = NEW(struct prometheus, 1);

	prometheus->text = g_string_new(NULL);
	prometheus->phase_labels = g_string_new(NULL);
	prometheus->scopes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, scope_free);
	prometheus->families = families_new();
	prometheus->recording = true;
	find_scope(prometheus, SCOPE_SYSTEM);
	render(prometheus);
	TRY(textfile_open(path, prometheus->text, &prometheus->file));
	*opened = g_steal_pointer(&prometheus);
	return 0;
}

void prometheus_free(struct prometheus *prometheus)
{
	if (!prometheus)
		return;
	if (prometheus->file) {
		prometheus->recording = false;
		render(prometheus);
		textfile_post(prometheus->file, &prometheus->text);
		textfile_free(prometheus->file);
	}
	g_hash_table_unref(prometheus->scopes);
	g_tree_unref(prometheus->families);
	g_string_free(prometheus->text, true);
	g_string_free(prometheus->phase_labels, true);
	g_free(prometheus->run);
	g_free(prometheus->phase);
	g_free(prometheus);
}
