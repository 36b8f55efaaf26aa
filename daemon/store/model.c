// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/model.h"

#include <math.h>

#include "base/text.h"

const char *const run_status_names[] = { "recording", "ok", "failed", "interrupted", "imported" };
const char *const probe_state_names[] = { "on", "sampled", "off", "unavailable" };

const char *scope_cgroup_path(const char *scope)
{
	return g_str_has_prefix(scope, SCOPE_CGROUP_PREFIX) ? scope + strlen(SCOPE_CGROUP_PREFIX)
							    : NULL;
}

bool cgroup_path_matches(const char *glob, const char *path)
{
	g_autofree char *rooted = g_canonicalize_filename(scope_cgroup_path(glob) ?: glob, "/");

	return text_matches(scope_cgroup_path(glob) ?: glob, path) || text_matches(rooted, path);
}

enum scope_type scope_type_of(const char *scope)
{
	if (scope_cgroup_path(scope))
		return SCOPE_TYPE_CGROUP;
	return g_str_has_prefix(scope, SCOPE_WORKLOAD) ? SCOPE_TYPE_WORKLOAD : SCOPE_TYPE_SYSTEM;
}

/* `reserved` are the characters that selectors give a meaning to in that place. */
static int check_name(const char *what, const char *name, const char *reserved)
{
	if (!*name)
		return fail(-EUSAGE, "a %s cannot be empty", what);
	if (strlen(name) > NAME_MAX_BYTES)
		return fail(-EUSAGE, "the %s '%.32s...' is longer than %d bytes; shorten it", what,
			    name, NAME_MAX_BYTES);
	if (strpbrk(name, reserved))
		return fail(-EUSAGE, "the %s '%s' has one of %s, which selectors use; leave it out",
			    what, name, reserved);
	return 0;
}

int check_run_name(const char *name)
{
	TRY(check_name("run name", name, "=,@#"));
	if (!name[strspn(name, "0123456789")] || streq(name, "last") || streq(name, RUN_NAME_IDLE))
		return fail(-EUSAGE,
			    "a run cannot be named '%s': numbers, 'last' and 'idle' are selectors",
			    name);
	return 0;
}

int check_phase_name(const char *name)
{
	return check_name("phase name", name, "@#");
}

int check_result(const struct result *result)
{
	TRY(check_name("result name", result->name, ""));
	if (result->unit && *result->unit)
		TRY(check_name("unit", result->unit, ""));
	if (!isfinite(result->value))
		return fail(-EUSAGE, "the result '%s' is not a finite number", result->name);
	return 0;
}

char *tag_key_new(const char *text)
{
	return g_utf8_validate(text, -1, NULL) ? g_utf8_strdown(text, -1)
					       : g_ascii_strdown(text, -1);
}

int tags_set(GPtrArray *tags, const char *key, const char *value)
{
	g_autofree char *lower = tag_key_new(key);

	TRY(check_name("tag name", lower, "=,@#"));
	if (strlen(value) > TAG_VALUE_MAX_BYTES)
		return fail(-EUSAGE,
			    "the value of the tag '%s' is longer than %d bytes; shorten it", lower,
			    TAG_VALUE_MAX_BYTES);
	if (tags->len >= TAGS_MAX && !pairs_get(tags, lower))
		return fail(-EUSAGE, "a run has at most %d tags; '%s' is one more", TAGS_MAX,
			    lower);
	pairs_set(tags, lower, value);
	return 0;
}

int tags_set_all(GPtrArray *tags, const GPtrArray *more)
{
	for_each(const struct pair *, tag, more)
		TRY(tags_set(tags, tag->key, tag->value));
	return 0;
}

int tags_parse(GPtrArray *tags, const char *text)
{
	const char *equals = strchr(text, '=');

	if (!equals)
		return fail(-EUSAGE, "'%.200s' is not a tag; write KEY=VALUE", text);

	g_autofree char *key = g_strndup(text, (size_t)(equals - text));

	return tags_set(tags, key, equals + 1);
}

double run_time_origin(const struct run *run)
{
	return isnan(run->started) ? 0 : run->started;
}

struct pick *pick_new(const struct run *run)
{
	struct pick *pick = NEW(struct pick, 1);

	pick->run = run;
	pick->slices = g_array_new(false, false, sizeof(struct slice));
	return pick;
}

void pick_add_phase(struct pick *pick, const struct phase *phase)
{
	const struct slice slice = { phase, false, phase->start_ns, phase->end_ns };

	g_array_append_val(pick->slices, slice);
}

struct pick *pick_whole_run(const struct run *run)
{
	struct pick *pick = pick_new(run);

	for_each(const struct phase *, phase, run->phases)
		pick_add_phase(pick, phase);
	return pick;
}

void pick_free(struct pick *pick)
{
	if (!pick)
		return;
	g_array_unref(pick->slices);
	g_free(pick);
}

double pick_seconds(const struct pick *pick)
{
	uint64_t ns = 0;

	for_each_value(const struct slice, slice, pick->slices)
		ns += slice->to_ns - slice->from_ns;
	return pick->run->untimed ? NAN : (double)ns / 1e9;
}

bool pick_has_phase(const struct pick *pick, int phase_seq)
{
	for_each_value(const struct slice, slice, pick->slices)
		if (slice->phase->seq == phase_seq)
			return true;
	return false;
}
