// SPDX-License-Identifier: GPL-2.0-or-later
/* Drafts, and the memory that they may take. */
#include "base/text.h"
#include "import/dumps.h"
#include "import/format.h"
#include "import/transactions.h"

enum {
	DRAFT_BYTES = 512, /* with its empty lists */
	PAIR_BYTES = 96,
};

/* A series with its own copy of the metric. */
struct owned_series {
	struct series series;
	struct metric metric;
};

static void draft_free(void *pointer)
{
	struct draft *draft = pointer;

	g_ptr_array_unref(draft->tags);
	g_ptr_array_unref(draft->environment);
	g_array_unref(draft->phases);
	g_array_unref(draft->results);
	g_array_unref(draft->points);
	g_clear_pointer(&draft->endings, g_array_unref);
	dumps_free(draft->dumps);
	transactions_free(draft->transactions);
	profile_free(draft->profile);
	profile_free(draft->totals);
	g_free(draft);
}

struct import *import_new(const struct import_options *options)
{
	struct import *import = NEW(struct import, 1);

	import->options = options;
	import->drafts = g_ptr_array_new_with_free_func(draft_free);
	import->strings = g_string_chunk_new(4096);
	import->series = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return import;
}

void import_free(struct import *import)
{
	if (!import)
		return;
	g_ptr_array_unref(import->drafts);
	g_string_chunk_free(import->strings);
	g_hash_table_unref(import->series);
	g_free(import);
}

unsigned int import_file_drafts(const struct import *import, unsigned int first)
{
	struct draft *const *drafts = (struct draft **)import->drafts->pdata;
	unsigned int end = first;

	while (end < import->drafts->len && drafts[end]->file == drafts[first]->file)
		end++;
	return end - first;
}

int import_hold(struct import *import, size_t bytes)
{
	import->held_bytes += bytes;
	if (import->held_bytes > IMPORT_MAX_BYTES)
		return fail(-EFBIG,
			    "the data takes more than %d MiB of memory; give less of it at a time",
			    IMPORT_MAX_BYTES >> 20);
	return 0;
}

const char *import_string(struct import *import, const char *text)
{
	return text ? g_string_chunk_insert_const(import->strings, text) : NULL;
}

const struct series *import_series(struct import *import, const struct metric *metric,
				   const char *scope, const char *label)
{
	g_autofree char *key = g_strjoin("\n", metric->name, scope, label, NULL);
	struct owned_series *owned = g_hash_table_lookup(import->series, key);

	if (owned)
		return &owned->series;
	owned = NEW(struct owned_series, 1);
	owned->metric = *metric;
	owned->metric.name = import_string(import, metric->name);
	owned->series = (struct series){ &owned->metric, import_string(import, scope), NO_NODE,
					 import_string(import, label) };
	import->held_bytes += sizeof(*owned) + PAIR_BYTES + 2 * strlen(key);
	g_hash_table_insert(import->series, g_steal_pointer(&key), owned);
	return &owned->series;
}

const struct series *import_initial_series(struct import *import, const struct series *series)
{
	g_autofree char *name = g_strconcat("initial.", series->metric->name, NULL);
	const struct metric metric = { name, METRIC_GAUGE, series->metric->unit,
				       "An imported file's first reading, from before the run.",
				       series->metric->label };

	return import_series(import, &metric, series->scope, series->label);
}

void import_warn_at(const struct import *import, uint64_t line, const char *format, ...)
{
	g_autofree char *text = FORMAT_ARGUMENTS(format);
	log_warn("%s:%" PRIu64 ": %s", import->file, line, text);
}

/* "logs/v6.1-run1.txt.gz" gives "v6.1-run1". */
static const char *default_name(struct import *import)
{
	static struct pattern extension = { "(?i)(\\.[a-z][a-z-]*)?(\\.gz)?$" };
	g_autofree char *name = g_utf8_make_valid(input_base_name(import->input), -1);
	scoped(match_clear) struct match match = {};

	if (pattern_match(&extension, name, &match))
		name[match.start] = '\0';
	g_strdelimit(name, "=,@# ", '-');
	return check_run_name(name) == 0 ? import_string(import, name) : "imported";
}

int draft_add(struct import *import, struct draft **added)
{
	GPtrArray *drafts = import->drafts;
	const struct draft *previous = drafts->len ? drafts->pdata[drafts->len - 1] : NULL;

	if (drafts->len >= IMPORT_MAX_RUNS)
		return fail(-EFBIG, "one import makes at most %d runs; is each row really a run?",
			    IMPORT_MAX_RUNS);
	TRY(import_hold(import, DRAFT_BYTES));

	struct draft *draft = NEW(struct draft, 1);

	draft->file = import->file;
	draft->format = import->format;
	draft->name =
		previous && previous->file == draft->file ? previous->name : default_name(import);
	draft->started = NAN;
	draft->tags = pairs_new();
	draft->environment = pairs_new();
	draft->phases = g_array_new(false, false, sizeof(struct draft_phase));
	draft->results = g_array_new(false, false, sizeof(struct draft_result));
	draft->points = g_array_new(false, false, sizeof(struct draft_point));
	g_ptr_array_add(drafts, draft);
	*added = draft;
	return 0;
}

int draft_add_tag(struct import *import, struct draft *draft, const char *key, const char *value)
{
	TRY(tags_set(draft->tags, key, value));
	return import_hold(import, PAIR_BYTES + strlen(key) + strlen(value));
}

int draft_add_result(struct import *import, struct draft *draft, const struct result *result)
{
	struct draft_result copy = { *result, MAX(draft->phases->len, 1) };

	TRY(check_result(result));
	copy.result.name = import_string(import, result->name);
	copy.result.unit = import_string(import, result->unit);
	g_array_append_val(draft->results, copy);
	return import_hold(import, sizeof(copy) + strlen(result->name));
}

int draft_add_point(struct import *import, struct draft *draft, const struct draft_point *point)
{
	g_array_append_vals(draft->points, point, 1);
	draft->length_ns = MAX(draft->length_ns, point->at_ns);
	return import_hold(import, sizeof(*point));
}
