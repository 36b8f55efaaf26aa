// SPDX-License-Identifier: GPL-2.0-or-later
/* A benchmark's output. It must give only what can be stored, wherever read() cuts it. */
#include <math.h>

#include "scores/scraper.h"
#include "support.h"

static int take_result(const struct result *result, void *seen)
{
	g_string_append_printf(seen, "%s=%a\n", result->name, result->value);
	return check_result(result);
}

static int take_progress(const struct progress *progress, void *seen)
{
	g_string_append_printf(seen, "%s=%a\n", progress->metric->name, progress->value);
	if (!isfinite(progress->value) || progress->length_ns > progress->at_ns)
		return fail(-EINVAL, "%s is not a sample", progress->metric->name);
	return 0;
}

static int take_mark(const char *phase, void *seen)
{
	g_string_append_printf(seen, "@%s\n", phase);
	return check_phase_name(phase);
}

static int take_tag(const char *key, const char *value, void *seen)
{
	g_string_append_printf(seen, "%s:%s\n", key, value);
	return 0;
}

static char *scrape(const char *bytes, size_t size, size_t piece)
{
	GString *seen = g_string_new(NULL);
	scoped(scraper_free) struct scraper *scraper =
		scraper_new(&(struct scrape_handlers){ .result = take_result,
						       .progress = take_progress,
						       .mark = take_mark,
						       .tag = take_tag,
						       .context = seen });

	fuzz_check(scraper_add_result_pattern(scraper, "scale=scaling factor: (.*)"));
	if (size % 2)
		fuzz_check(scraper_add_mark_pattern(scraper, "next=^[A-Z]{3}"));
	for (size_t at = 0; at < size; at += piece)
		fuzz_check(scraper_feed(scraper, SCRAPE_STDOUT, bytes + at, MIN(piece, size - at)));
	fuzz_check(scraper_finish(scraper));
	return g_string_free(seen, false);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *whole = scrape((const char *)data, size, size);
	g_autofree char *pieces = scrape((const char *)data, size, 1 + size % 61);

	if (!streq(whole, pieces))
		fuzz_check(fail(-EINVAL, "whole:\n%sin pieces:\n%s", whole, pieces));
	return 0;
}
