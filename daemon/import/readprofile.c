// SPDX-License-Identifier: GPL-2.0-or-later
/* The table of readprofile(8): ticks, a kernel function, and ticks for each byte of it. */
#include "import/stacks.h"

static struct pattern row = { "^\\s*(?:[0-9a-f]{8,16}\\s+([\\w.$]+)\\s+(\\d+)|(\\d+)\\s+([\\w.$]+))"
			      "\\s+\\d+[.,]\\d{4}\\s*$|^\\s*(\\d+) \\*unknown\\*$" };

struct readprofile {
	struct stacks *stacks;
	double total;
	double unknown; /* which the total leaves out */
};

static int take_line(char *line, void *context)
{
	struct readprofile *table = context;
	scoped(match_clear) struct match match = {};

	if (!pattern_match(&row, line, &match))
		return fail(-EINVAL, "this is no row of readprofile; run it without -b and -s");

	const bool verbose = *match.group[0];
	const char *function = match.group[verbose ? 0 : 3];
	const double ticks = match_number(&match, verbose ? 1 : (*function ? 2 : 4));

	if (streq(function, "total")) {
		table->total += ticks;
		return 0;
	}
	table->unknown += *function ? 0 : ticks;
	TRY(stacks_push(table->stacks, "", function, true));
	return stacks_add(table->stacks, "", ticks, NAN);
}

static int read_readprofile(struct import *import)
{
	scoped(stacks_free) struct stacks *stacks = stacks_new(import);
	struct readprofile table = { stacks };
	struct draft *draft;

	stacks->profile->flat = true;
	TRY(input_each(import->input, take_line, &table));
	TRY(stacks_add_unlisted(stacks, table.total - (stacks->profile->weight - table.unknown),
				NAN));
	return stacks_to_draft(stacks, &draft);
}

static bool is_readprofile(const struct import *import)
{
	return pattern_matches(&row, *input_head(import->input));
}

const struct format readprofile_format = { "readprofile", is_readprofile, read_readprofile, true };
