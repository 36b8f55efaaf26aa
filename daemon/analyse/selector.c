// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/selector.h"

#include "analyse/experiment.h"
#include "base/lists.h"
#include "base/units.h"
#include "store/runs.h"

enum {
	SELECTOR_MAX_BYTES = 4096,
	MOST_LISTED = 12
};

/* Takes "+FROM..TO" off the end of the phase. Either bound may be left out. */
static int take_cut(char *phase, struct selector *selector)
{
	char *plus = strrchr(phase, '+');
	char *dots = plus ? strstr(plus, "..") : NULL;

	if (!dots)
		return 0;
	*plus = *dots = '\0';
	selector->cut = true;
	selector->to_ns = INT64_MAX;
	if (plus[1])
		TRY(parse_duration(plus + 1, &selector->from_ns));
	if (dots[2])
		TRY(parse_duration(dots + 2, &selector->to_ns));
	if (selector->from_ns >= selector->to_ns)
		return fail(-EUSAGE, "its cut ends before it starts; write it like +30m..40m");
	return 0;
}

static int take_occurrence(char *phase, struct selector *selector)
{
	char *hash = strchr(phase, '#');
	uint64_t number;

	if (!hash)
		return 0;
	*hash = '\0';
	if (!*phase || parse_u64(hash + 1, &number) < 0 || number < 1 || number > INT32_MAX)
		return fail(-EUSAGE,
			    "# goes between a phase and a number from 1, as in @measure#2");
	selector->occurrence = (unsigned int)number;
	return 0;
}

int selector_parse_part(const char *part, struct selector *selector)
{
	g_autofree char *phase = g_strdup(part ?: "");

	*selector = (struct selector){ .part = *phase ? text_intern(part) : NULL };
	if (take_cut(phase, selector) < 0 || take_occurrence(phase, selector) < 0)
		return -EUSAGE;
	if (*phase)
		selector->phase = text_intern(phase);
	return 0;
}

int selector_parse(const char *text, struct selector *selector)
{
	const char *at = strrchr(text, '@');

	*selector = (struct selector){};
	if (strlen(text) > SELECTOR_MAX_BYTES)
		return fail(-EUSAGE, "a selector has at most %d bytes", SELECTOR_MAX_BYTES);
	if (at && selector_parse_part(at + 1, selector) < 0)
		return fail_within(-EUSAGE, "the selector '%s'", text);
	selector->runs = text_keep(at ? g_strndup(text, (size_t)(at - text)) : g_strdup(text));
	return 0;
}

static void add_cut(struct pick *pick, const struct phase *phase, uint64_t from_ns, uint64_t to_ns)
{
	const struct slice slice = {
		.phase = phase,
		.cut = from_ns > phase->start_ns || to_ns < phase->end_ns,
		.from_ns = MAX(from_ns, phase->start_ns),
		.to_ns = MIN(to_ns, phase->end_ns),
	};

	if (slice.from_ns < slice.to_ns)
		g_array_append_val(pick->slices, slice);
}

void selector_slice(const struct selector *selector, struct pick *pick)
{
	unsigned int seen = 0;

	for_each(const struct phase *, phase, pick->run->phases) {
		const uint64_t origin_ns = selector->phase ? phase->start_ns : 0;

		if (selector->phase && !streq(selector->phase, phase->name))
			continue;
		if (selector->occurrence && ++seen != selector->occurrence)
			continue;
		if (selector->cut)
			add_cut(pick, phase, origin_ns + selector->from_ns,
				origin_ns + selector->to_ns);
		else
			pick_add_phase(pick, phase);
	}
}

static int fail_no_run(struct store *store, const GPtrArray *runs, const char *wanted)
{
	scoped(distinct_clear) struct distinct names = distinct_new();
	scoped(distinct_clear) struct distinct tags = distinct_new();

	if (!runs->len)
		return fail(-ENOENT, "no run matches '%s': %s has no runs yet", wanted,
			    store_path(store));
	for_each(const struct run *, run, runs) {
		distinct_add(&names, run->name);
		for_each(const struct pair *, tag, run->tags)
			distinct_add(&tags, text_phrase("%s=%s", tag->key, tag->value));
	}

	const struct run *first = runs->pdata[0];
	const struct run *last = runs->pdata[runs->len - 1];

	return fail(-ENOENT,
		    "no run in %s matches '%s'. It has (see `reclaimscope runs`):\n"
		    "ids: %" PRId64 " to %" PRId64 "\nnames: %s\ntags: %s",
		    store_path(store), wanted, first->id, last->id,
		    listed(names.texts, MOST_LISTED), listed(tags.texts, 2 * MOST_LISTED));
}

static int fail_no_phase(const GPtrArray *runs, const char *text)
{
	scoped(distinct_clear) struct distinct phases = distinct_new();

	for_each(const struct run *, run, runs)
		for_each(const struct phase *, phase, run->phases) {
			const double ns = (double)(phase->end_ns - phase->start_ns);

			if (runs->len == 1)
				g_ptr_array_add(phases.texts,
						(void *)text_phrase("%s (%s)", phase->name,
								    format_ns(ns).text));
			else
				distinct_add(&phases, phase->name);
		}
	return fail(-ENOENT, "no phase or time matches '%s'. The phases are: %s", text,
		    listed(phases.texts, 2 * MOST_LISTED));
}

/* A comma that isn't followed by KEY= is part of the value before it. */
static int parse_wanted_tags(const char *text, GPtrArray *tags)
{
	while (*text) {
		const char *end = text + strcspn(text, ",");

		while (*end && end[1 + strcspn(end + 1, ",=")] != '=')
			end += 1 + strcspn(end + 1, ",");

		g_autofree char *tag = g_strndup(text, (size_t)(end - text));
		const unsigned int count = tags->len;

		TRY(tags_parse(tags, tag));
		if (tags->len == count)
			return fail(-EUSAGE, "'%s' names a tag again; a run has one value of each",
				    tag);
		text = *end ? end + 1 : end;
	}
	return 0;
}

const char *run_property(const struct run *run, const char *key)
{
	const struct pair fields[] = {
		{ "host", run->host },
		{ "kernel", run->kernel },
		{ "name", run->name },
		{ "status", (char *)run_status_names[run->status] },
	};
	const char *value = pairs_get(run->tags, key);

	for (size_t i = 0; !value && i < G_N_ELEMENTS(fields); i++)
		if (streq(fields[i].key, key))
			value = fields[i].value;
	return value;
}

/* Returns 1 or 0. */
static int has_tags(struct store *store, const struct run *run, const GPtrArray *tags)
{
	for_each(const struct pair *, tag, tags) {
		scoped(placement_clear) struct placement placement = {};

		if (streq(tag->key, PROPERTY_EXPERIMENT))
			TRY(placement_read(store, run, &placement));
		if (g_strcmp0(run_property(run, tag->key), tag->value) != 0 &&
		    g_strcmp0(placement.experiment, tag->value) != 0)
			return 0;
	}
	return 1;
}

struct id_range {
	uint64_t first, last;
};

/* "1,5,9-12". It adds nothing for any other text, nor for one that is some run's name. */
static int parse_ids(const GPtrArray *runs, const char *text, GArray *ranges)
{
	if (!g_regex_match_simple("^\\d+(-\\d+)?(,\\d+(-\\d+)?)*\\z", text, G_REGEX_RAW, 0))
		return 0;
	for_each(const struct run *, run, runs)
		if (strchr(text, '-') && streq(run->name, text))
			return 0;
	for (char *next = (char *)text; *next; next += *next == ',') {
		struct id_range range = { g_ascii_strtoull(next, &next, 10) };

		range.last = *next == '-' ? g_ascii_strtoull(next + 1, &next, 10) : range.first;
		if (range.last < range.first)
			return fail(-EUSAGE,
				    "no run is named '%s', and as ids it has a range that ends "
				    "before it starts; write one like 1-4",
				    text);
		g_array_append_val(ranges, range);
	}
	return 0;
}

static bool has_id_in(const struct run *run, const GArray *ranges)
{
	for_each_value(const struct id_range, range, ranges)
		if ((uint64_t)run->id >= range->first && (uint64_t)run->id <= range->last)
			return true;
	return false;
}

/* A range may have gaps, but an id that stands alone is meant. */
static void warn_of_missing_ids(const GArray *ranges, const GPtrArray *matches, const char *text)
{
	g_autoptr(GPtrArray) missing = strings_new();

	for_each_value(const struct id_range, range, ranges) {
		bool is_there = range->first != range->last;

		for_each(const struct run *, run, matches)
			is_there |= (uint64_t)run->id == range->first;
		if (!is_there)
			strings_add(missing, "%" PRIu64, range->first);
	}
	if (missing->len && matches->len)
		log_warn("'%s' names runs that are not there: %s", text,
			 listed(missing, MOST_LISTED));
}

static int match_runs(struct store *store, const GPtrArray *runs, const char *wanted,
		      GPtrArray *matches)
{
	g_autoptr(GPtrArray) tags = pairs_new();
	const bool is_last = !*wanted || streq(wanted, "last");
	g_autoptr(GArray) ranges = ARRAY_OF(struct id_range);

	TRY(parse_ids(runs, wanted, ranges));
	if (strchr(wanted, '=') && parse_wanted_tags(wanted, tags) < 0)
		return fail_within(-EUSAGE, "the selector '%s'", wanted);
	for_each(struct run *, run, runs) {
		int matched;

		if (is_last)
			matched = !streq(run->name, RUN_NAME_IDLE);
		else if (ranges->len)
			matched = has_id_in(run, ranges);
		else
			matched = tags->len ? has_tags(store, run, tags) : streq(run->name, wanted);
		TRY(matched);
		if (matched && is_last)
			g_ptr_array_set_size(matches, 0);
		if (matched)
			g_ptr_array_add(matches, run);
	}
	warn_of_missing_ids(ranges, matches, wanted);
	return 0;
}

int selector_runs(struct store *store, const struct selector *selector, GPtrArray **matches)
{
	const GPtrArray *runs = NULL;

	*matches = g_ptr_array_new();
	TRY(store_runs(store, &runs));
	TRY(match_runs(store, runs, selector->runs, *matches));
	return (*matches)->len
		       ? 0
		       : fail_no_run(store, runs, *selector->runs ? selector->runs : "last");
}

bool selector_has_tag(const char *text, const char *key)
{
	struct selector selector = {};
	g_autoptr(GPtrArray) tags = pairs_new();

	return selector_parse(text, &selector) == 0 && strchr(selector.runs, '=') &&
	       parse_wanted_tags(selector.runs, tags) == 0 && pairs_get(tags, key);
}

int selector_resolve(struct store *store, const char *text, GPtrArray **resolved)
{
	struct selector selector = {};
	g_autoptr(GPtrArray) picks = list_owning(pick_free);
	g_autoptr(GPtrArray) lacking = strings_new();
	g_autoptr(GPtrArray) matches = NULL;
	const GPtrArray *runs = NULL;

	TRY(store_runs(store, &runs));
	if (text) {
		TRY(selector_parse(text, &selector));
		TRY(selector_runs(store, &selector, &matches));
		runs = matches;
	}
	for_each(const struct run *, run, runs) {
		scoped(pick_free) struct pick *pick = pick_new(run);

		selector_slice(&selector, pick);
		if (pick->slices->len)
			g_ptr_array_add(picks, g_steal_pointer(&pick));
		else
			strings_add(lacking, "%" PRId64, run->id);
	}
	if (text && !picks->len)
		return fail_no_phase(matches, text);
	if (lacking->len)
		log_warn("'%s' leaves out the runs that have no such phase or time: %s", text,
			 listed(lacking, MOST_LISTED));
	*resolved = g_steal_pointer(&picks);
	return 0;
}

int selector_resolve_whole(struct store *store, const char *text, GPtrArray **picks)
{
	struct selector selector = {};

	if (text && !*text)
		return fail(-EUSAGE, "the selector is empty; name a run, or say `last`");
	if (text)
		TRY(selector_parse(text, &selector));
	if (selector.phase || selector.cut)
		return fail(-EUSAGE,
			    "'%s' selects a part of a run; only whole runs can be used here", text);
	return selector_resolve(store, text, picks);
}

int selector_resolve_default(struct store *store, GPtrArray **picks)
{
	const GPtrArray *runs = NULL;
	bool only_idle = true;

	TRY(store_runs(store, &runs));
	for_each(const struct run *, run, runs)
		only_idle &= streq(run->name, RUN_NAME_IDLE);
	TRY(selector_resolve(store, runs->len && only_idle ? RUN_NAME_IDLE : "last", picks));
	g_ptr_array_remove_range(*picks, 0, (*picks)->len - 1);
	return 0;
}
