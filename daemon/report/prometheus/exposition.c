// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/prometheus/exposition.h"

#include <math.h>

#include "base/text.h"
#include "base/units.h"

struct conversion {
	const char *unit;
	const char *base_unit;
	double multiplier;
	double divisor;
};

static const struct conversion conversions[] = {
	{ "ns", "seconds", 1, 1e9 },	{ "us", "seconds", 1, 1e6 }, { "ms", "seconds", 1, 1e3 },
	{ "ticks", "seconds", 1, 100 }, { "bytes", "bytes", 1, 1 },  { "KiB", "bytes", 1024, 1 },
	{ "sectors", "bytes", 512, 1 },
};

const char *const histogram_sum_suffixes[] = { ".ns", ".wait_ns", NULL };

const struct family phase_family = {
	.name = "reclaimscope_phase_info",
	.help = "Is 1 for the current run and phase.",
	.kind = METRIC_GAUGE,
	.multiplier = 1,
	.divisor = 1,
};

static const struct conversion *find_conversion(const struct metric *metric)
{
	for (size_t i = 0; i < G_N_ELEMENTS(conversions); i++)
		if (metric->kind != METRIC_HISTOGRAM &&
		    !g_strcmp0(metric->unit, conversions[i].unit))
			return &conversions[i];
	return NULL;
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

char *family_name(const struct series *series)
{
	const struct metric *metric = series->metric;
	const struct conversion *conversion = find_conversion(metric);
	GString *name = g_string_new("reclaimscope");

	append_words(name, metric->name);

	const char *last_word = strrchr(name->str, '_');

	if (conversion && last_word && !g_ascii_strcasecmp(last_word + 1, conversion->unit))
		g_string_truncate(name, last_word - name->str);
	if (series->node != NO_NODE)
		g_string_append(name, "_by_node");
	if (*series->label) {
		g_string_append(name, "_by");
		append_words(name, metric->label ? metric->label : "label");
	}
	if (metric->kind == METRIC_HISTOGRAM)
		g_string_append(name, "_duration_seconds");
	else if (conversion)
		append_words(name, conversion->base_unit);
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

struct family *family_new(const struct series *series)
{
	const struct metric *metric = series->metric;
	const struct conversion *conversion = find_conversion(metric);
	struct family *family = NEW(struct family, 1);
	GString *help = g_string_new(NULL);

	append_escaped(help, metric->name, false);
	if (metric->description) {
		g_string_append(help, ": ");
		append_escaped(help, metric->description, false);
	}
	*family = (struct family){
		.name = family_name(series),
		.metric = g_strdup(metric->name),
		.help = g_string_free(help, false),
		.kind = metric->kind,
		.multiplier = conversion ? conversion->multiplier : 1,
		.divisor = conversion ? conversion->divisor : 1,
	};
	return family;
}

void family_free(struct family *family)
{
	g_free(family->name);
	g_free(family->metric);
	g_free(family->help);
	g_free(family);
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
