// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/readings/spec.h"

#include "base/lists.h"

#define GAUGE_SUFFIX ":gauge"

static int check_name(const GArray *specs, const char *name)
{
	if (!*name || strlen(name) > READING_NAME_MAX_BYTES ||
	    name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-")])
		return fail(-EUSAGE, "'%.64s' is no name: use up to %d letters, digits, _ and -",
			    name, READING_NAME_MAX_BYTES);
	for_each_value(const struct reading_spec, other, specs)
		if (streq(other->name, name))
			return fail(-EUSAGE, "the name '%s' is given twice; each needs its own",
				    name);
	if (specs->len == READING_SPECS_MAX)
		return fail(
			-EUSAGE,
			"there may be at most %d of these flags; a glob reads many files at once",
			READING_SPECS_MAX);
	return 0;
}

int reading_specs_add(GArray **specs, const char *text, struct reading_spec like)
{
	const char *equals = strchr(text, '=');

	if (!equals || !equals[1])
		return fail(-EUSAGE, "'%.64s' is not of the form NAME=%s", text,
			    like.is_command ? "COMMAND" : "FILE");

	g_autofree char *name = g_strndup(text, equals - text);

	if (like.is_command && g_str_has_suffix(name, GAUGE_SUFFIX)) {
		name[strlen(name) - strlen(GAUGE_SUFFIX)] = '\0';
		like.is_gauge = true;
	}
	*specs = *specs ?: ARRAY_OF(struct reading_spec);
	TRY(check_name(*specs, name));
	like.name = text_intern(name);
	like.source = text_intern(equals + 1);
	if (!like.is_command && g_file_test(like.source, G_FILE_TEST_IS_DIR))
		return fail(-EUSAGE, "%s is a folder; for its files, write '%s/*'", like.source,
			    like.source);
	g_array_append_val(*specs, like);
	return 0;
}

const char *reading_spec_title(const struct reading_spec *spec)
{
	return text_phrase("--%s %s",
			   spec->is_command ? "sample"
			   : spec->is_gauge ? "gauge"
					    : "counter",
			   spec->name);
}
