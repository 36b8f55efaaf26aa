// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/machine/swap.h"

#include <sys/swap.h>

#include "base/file.h"
#include "base/lists.h"

#define SWAPS "/proc/swaps"
/* The kernel hands out the negative priorities itself, in the order of its areas' arrival. */
#define ANY_PRIORITY (-1)

struct area {
	const char *path; /* interned */
	int priority;
};

char *swap_read(void)
{
	char *swaps = file_read(SWAPS);

	if (!swaps)
		error_set("this kernel has no swap");
	return swaps;
}

static int highest_first(const void *a, const void *b)
{
	return order_of(((const struct area *)b)->priority, ((const struct area *)a)->priority);
}

static GArray *areas_of(const char *swaps)
{
	g_auto(GStrv) lines = g_strsplit(swaps, "\n", -1);
	GArray *areas = ARRAY_OF(struct area);

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) fields = g_regex_split_simple("\\s+", *line, G_REGEX_RAW, 0);

		if (**line != '/' || g_strv_length(fields) < 5)
			continue;

		const struct area area = { text_keep(g_strcompress(fields[0])),
					   (int)g_ascii_strtoll(fields[4], NULL, 10) };

		g_array_append_val(areas, area);
	}
	g_array_sort(areas, highest_first);
	return areas;
}

static bool are_alike(const GArray *present, const GArray *wanted)
{
	for (unsigned int i = 0; present->len == wanted->len && i < wanted->len; i++) {
		const struct area *a = &g_array_index(present, struct area, i);
		const struct area *b = &g_array_index(wanted, struct area, i);

		if (a->path != b->path ||
		    MAX(a->priority, ANY_PRIORITY) != MAX(b->priority, ANY_PRIORITY))
			return false;
	}
	return present->len == wanted->len;
}

static GArray *present_areas(void)
{
	g_autofree char *swaps = swap_read();

	return areas_of(swaps ?: "");
}

static int use_areas(const GArray *wanted)
{
	g_autoptr(GArray) present = present_areas();
	int result = 0;

	if (are_alike(present, wanted))
		return 0;
	for_each_value(const struct area, area, present)
		if (swapoff(area->path) < 0)
			return fail_errno("cannot take the swap area %s out of use", area->path);
	for_each_value(const struct area, area, wanted)
		if (swapon(area->path, area->priority < 0 ? 0 : SWAP_FLAG_PREFER | area->priority) <
		    0)
			result = fail_errno("cannot swap to %s, which mkswap must have prepared",
					    area->path);
	TRY(result);

	g_autoptr(GArray) after = present_areas();

	return are_alike(after, wanted)
		       ? 0
		       : fail(-EINVAL, SWAPS " shows other areas than were asked for");
}

int swap_restore(const char *swaps)
{
	g_autoptr(GArray) areas = areas_of(swaps);

	return use_areas(areas);
}

int swap_check_value(const char *value)
{
	if (g_regex_match_simple("^(on|off|/[^+]+(\\+/[^+]+)*)\\z", value, G_REGEX_RAW, 0))
		return 0;
	return fail(-EUSAGE, "swap is off, on, or paths such as /dev/zram0+/swapfile, and not '%s'",
		    value);
}

int swap_apply(const char *value, const char *usual)
{
	g_autoptr(GArray) areas = areas_of(streq(value, "on") ? usual : "");
	g_auto(GStrv) paths = g_strsplit(*value == '/' ? value : "", "+", -1);

	if (streq(value, "on") && !areas->len)
		return fail(
			-ENOENT,
			"no swap was in use at the start; name the area, as in swap=off,/dev/sdb2");
	for (char **path = paths; *path; path++) {
		const struct area area = { text_keep(realpath(*path, NULL)), ANY_PRIORITY };

		if (!area.path)
			return fail_errno("cannot swap to %s", *path);
		g_array_append_val(areas, area);
	}
	return use_areas(areas);
}
