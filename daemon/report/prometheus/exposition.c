// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/prometheus/exposition.h"

#include "base/text.h"
#include "base/units.h"

/* How a metric's values become seconds or bytes. */
struct conversion {
	const char *unit; /* NULL if they stay as they are */
	double multiplier;
	double divisor;
};

const char *const histogram_sum_suffixes[] = { ".ns", ".wait_ns", NULL };

const struct family phase_family = {
	.name = "reclaimscope_phase_info",
	.help = "Is 1 for the current run and phase.",
	.kind = METRIC_GAUGE,
	.multiplier = 1,
	.divisor = 1,
};

static struct conversion conversion_of(const struct metric *metric)
{
	const struct base_unit base =
		base_unit_of(metric->kind == METRIC_HISTOGRAM ? NULL : metric->unit);

	if (!g_strcmp0(base.name, "ticks"))
		return (struct conversion){ "seconds", 1, 100 };
	if (!g_strcmp0(base.name, "ns"))
		return (struct conversion){ "seconds", 1, NS_PER_S / base.factor };
	return (struct conversion){ g_strcmp0(base.name, "bytes") ? NULL : "bytes", base.factor,
				    1 };
}

/* Appends "_word" for each stretch of letters and digits, in lower case. */
static void append_words(GString *name, const char *text)
{
	for (const char *at = text; *at; at++) {
		if (!g_ascii_isalnum(*at))
			continue;
		if (at == text || !g_ascii_isalnum(at[-1]))
			g_string_append_c(name, '_');
		g_string_append_c(name, g_ascii_tolower(*at));
	}
}

static char *family_name(const struct series *series, const char *unit)
{
	const struct metric *metric = series->metric;
	GString *name = g_string_new("reclaimscope");

	append_words(name, metric->name);

	const char *last_word = strrchr(name->str, '_');

	if (unit && last_word && !g_ascii_strcasecmp(last_word + 1, metric->unit))
		g_string_truncate(name, last_word - name->str);
	if (series->node != NO_NODE)
		g_string_append(name, "_by_node");
	if (*series->label) {
		g_string_append(name, "_by");
		append_words(name, metric->label ? metric->label : "label");
	}
	if (metric->kind == METRIC_HISTOGRAM)
		g_string_append(name, "_duration_seconds");
	else if (unit)
		append_words(name, unit);
	/* Prometheus would read these as the marks of a counter, and as a unit of time. */
	if (metric->kind == METRIC_GAUGE && g_str_has_suffix(name->str, "_total"))
		g_string_append(name, "_level");
	g_string_replace(name, "_sec_page", "_secondary_page", 0);
	return g_string_free(name, false);
}

/* Both formats want valid UTF-8, with backslashes doubled. */
static void append_escaped(GString *out, const char *text, bool quotes)
{
	g_autofree char *printable = text_printable(text);

	for (const char *at = printable; *at; at++) {
		if (*at == '\\' || (*at == '"' && quotes))
			g_string_append_c(out, '\\');
		g_string_append_c(out, *at == '"' && !quotes ? '\'' : *at);
	}
}

struct family *families_get(GTree *families, const struct series *series)
{
	const struct metric *metric = series->metric;
	const struct conversion conversion = conversion_of(metric);
	g_autofree char *name = family_name(series, conversion.unit);
	struct family *family = g_tree_lookup(families, name);

	if (family)
		return family;

	g_autoptr(GString) help = g_string_new(NULL);

	append_escaped(help, metric->name, false);
	if (metric->description)
		append_escaped(g_string_append(help, ": "), metric->description, false);
	family = NEW(struct family, 1);
	*family = (struct family){ g_strdup(name),   g_strdup(metric->name), g_strdup(help->str),
				   metric->kind,     conversion.multiplier,  conversion.divisor,
				   g_ptr_array_new() };
	g_tree_insert(families, (void *)family->name, family);
	return family;
}

static void family_free(void *pointer)
{
	struct family *family = pointer;

	g_free((void *)family->name);
	g_free((void *)family->metric);
	g_free((void *)family->help);
	g_ptr_array_unref(family->members);
	g_free(family);
}

static int compare_names(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
	return strcmp(a, b);
}

GTree *families_new(void)
{
	return g_tree_new_full(compare_names, NULL, NULL, family_free);
}

bool family_has_metric(const struct family *family, const struct metric *metric)
{
	return family->kind == metric->kind && streq(family->metric, metric->name);
}

static void append_all(GString *out, const char *const *parts)
{
	for (; *parts; parts++)
		g_string_append(out, *parts);
}

/* Unlike g_string_append_printf(), this doesn't allocate. */
#define APPEND(out, ...) append_all((out), (const char *const[]){ __VA_ARGS__, NULL })

static const char *suffix(const struct family *family)
{
	return family->kind == METRIC_COUNTER ? "_total" : "";
}

void family_append_header(GString *out, const struct family *family, bool openmetrics)
{
	static const char *const types[] = {
		[METRIC_COUNTER] = "counter",
		[METRIC_GAUGE] = "gauge",
		[METRIC_HISTOGRAM] = "histogram",
	};
	const char *total = openmetrics ? "" : suffix(family);

	APPEND(out, "# HELP ", family->name, total, " ", family->help, "\n");
	APPEND(out, "# TYPE ", family->name, total, " ", types[family->kind], "\n");
}

void family_append_value(GString *out, const struct family *family, const char *labels,
			 double value, const char *end)
{
	const struct formatted shown = format_exact(value * family->multiplier / family->divisor);

	APPEND(out, family->name, suffix(family), "{", labels, "} ", shown.text, end);
}

void labels_append(GString *labels, const char *name, const char *value)
{
	APPEND(labels, labels->len ? "," : "", name, "=\"");
	append_escaped(labels, value, true);
	g_string_append_c(labels, '"');
}

void labels_append_series(GString *labels, const struct series *series)
{
	labels_append(labels, "scope", series->scope);
	if (series->node != NO_NODE)
		g_string_append_printf(labels, ",node=\"%d\"", series->node);
	if (*series->label)
		labels_append(labels, "label", series->label);
}

bool histogram_is_exposed(const struct series *bucket)
{
	return series_is_whole(bucket) && streq(bucket->scope, SCOPE_SYSTEM);
}

static uint64_t bound_ns(unsigned int index)
{
	return UINT64_C(1) << (BOUND_FIRST_POWER + index);
}

unsigned int histogram_bound(const struct series *bucket)
{
	unsigned int index = 0;

	while (index < BOUNDS - 1 && bound_ns(index) < bucket->high_ns)
		index++;
	return index;
}

bool histogram_is_summed_by(const struct family *histogram, const struct series *series)
{
	const char *name = series->metric->name;

	if (!histogram_is_exposed(series) || !g_str_has_prefix(name, histogram->metric))
		return false;
	return g_strv_contains(histogram_sum_suffixes, name + strlen(histogram->metric));
}

void family_append_histogram(GString *out, const struct family *family, const char *labels,
			     const struct exposed_histogram *histogram, const char *end)
{
	struct formatted count = {};
	double cumulative = 0;

	for (unsigned int i = 0; i < BOUNDS; i++) {
		const struct formatted bound = format_exact((double)bound_ns(i) / NS_PER_S);

		cumulative += histogram->counts[i];
		count = format_exact(cumulative);
		APPEND(out, family->name, "_bucket{", labels, ",le=\"",
		       i < BOUNDS - 1 ? bound.text : "+Inf", "\"} ", count.text, end);
	}
	APPEND(out, family->name, "_count{", labels, "} ", count.text, end);
	if (isnan(histogram->sum_ns))
		return;

	const struct formatted sum = format_exact(histogram->sum_ns / NS_PER_S);

	APPEND(out, family->name, "_sum{", labels, "} ", sum.text, end);
}
