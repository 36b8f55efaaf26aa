// SPDX-License-Identifier: GPL-2.0-or-later
/* The table of formats, and how a file finds its reader. */
#include "import/dumps.h"
#include "import/format.h"
#include "import/lookalike.h"

/* The first that knows the file reads it. Logs come last: anything may precede their results. */
static const struct format *const formats[] = {
	&procps_format,	     &dumps_format,	  &perf_report_format, &perf_script_format,
	&readprofile_format, &pgbench_log_format, &csv_format,	       &folded_diff_format,
	&folded_format,	     &log_format,
};

const char *const *import_format_names(void)
{
	static const char *names[G_N_ELEMENTS(formats) + 1];

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
		names[i] = formats[i]->name;
	return names;
}

static const struct format *find_format(const struct import *import, bool only_profiles)
{
	const char *named = import->options->format;

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		const struct format *format = formats[i];

		if (only_profiles && !format->is_profile)
			continue;
		if (named ? streq(named, format->name) : !format->detect || format->detect(import))
			return format;
	}
	return NULL;
}

static int read_file(struct import *import, const char *path, bool only_profiles)
{
	scoped(input_free) struct input *input = NULL;

	TRY(input_open(path, &input));
	import->input = input;
	import->file = g_string_chunk_insert(import->strings, input_name(input));

	const struct format *format = find_format(import, only_profiles);

	if (!format) {
		TRY(lookalike_check_lines(import->file, input_head(input), only_profiles));
		return fail(-EINVAL, "%s is not a profile that can be read: " USE_PROFILE,
			    import->file);
	}
	import->format = format->name;

	const unsigned int drafts_before = import->drafts->len;
	const int result = format->read(import);
	const bool gave_up = result == -ENODATA || (result == -EFBIG && format == &log_format);

	/* Not before reading it, since a benchmark's log may have other tools' output in it. */
	if (gave_up && import->drafts->len == drafts_before && !import->options->result_patterns)
		TRY(lookalike_check_lines(import->file, input_head(input), only_profiles));
	return result;
}

int import_read(struct import *import, const char *const *paths)
{
	for (; *paths; paths++)
		TRY(read_file(import, *paths, false));
	for_each(struct draft *, draft, import->drafts)
		if (draft->more_files && draft->dumps)
			TRY(dumps_order_files(draft));
	return 0;
}

int import_read_profile(const char *path, struct profile **profile, struct profile **after,
			struct profile **totals)
{
	static const struct import_options options = { .decimal = DECIMAL_UNKNOWN };
	scoped(import_free) struct import *import = import_new(&options);

	TRY(read_file(import, path, true));

	struct draft **drafts = (struct draft **)import->drafts->pdata;
	const bool two = import->drafts->len > 1;

	if (two && !after)
		return fail(-EINVAL,
			    "%s holds two profiles, a count for each on every line; give it "
			    "as the only file",
			    drafts[0]->file);
	*profile = g_steal_pointer(&drafts[0]->profile);
	if (after)
		*after = two ? g_steal_pointer(&drafts[1]->profile) : NULL;
	if (totals)
		*totals = g_steal_pointer(&drafts[0]->totals);
	return 0;
}
