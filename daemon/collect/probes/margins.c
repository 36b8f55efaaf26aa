// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/margins.h"

#include <math.h>

#include "base/text.h"

/* Far beyond any real value, and small enough to be added up without overflow. */
#define VALUE_MAX 1e17

static const struct metric declared[MARGINS + 1] = {
	[MARGIN_UNSEEN] = { MARGIN_PREFIX "unseen.*", METRIC_COUNTER, NULL,
			    "The part of a sampled metric that was scaled up from windows." },
	[MARGIN_VARIANCE] = { MARGIN_PREFIX "variance.*", METRIC_COUNTER, NULL,
			      "The sampling variance of that part; for a time, in square "
			      "microseconds." },
	[MARGIN_ABOVE] = { MARGIN_PREFIX "above.*", METRIC_COUNTER, NULL,
			   "What the metric may lack besides, where no window was there to tell or the kernel skipped hooks." },
	[MARGIN_BELOW] = { MARGIN_PREFIX "below.*", METRIC_COUNTER, NULL,
			   "What the metric may have too much, for the same reasons." },
	[MARGIN_SQUARES] = { MARGIN_PREFIX "squares.*", METRIC_COUNTER, NULL,
			     "The sum, over a probe's windows, of the square of the events that "
			     "each stands for." },
};

const char *margin_name(enum margin margin, const char *subject)
{
	const char *pattern = declared[margin].name;

	return text_phrase("%.*s%s", (int)strlen(pattern) - 1, pattern, subject);
}

void margins_put(struct margin_tracks *tracks, struct sampler *sampler, const char *subject,
		 const char *scope, const double values[MARGINS])
{
	for (enum margin margin = 0; margin < MARGINS; margin++) {
		const double value = values ? values[margin] : NAN;
		const uint64_t whole = value > 0 ? (uint64_t)llround(fmin(value, VALUE_MAX)) : 0;
		struct track **track = &tracks->tracks[margin];

		if (!*track && (whole || (margin == MARGIN_UNSEEN && !isnan(value)))) {
			struct metric metric = declared[margin];

			metric.name = margin_name(margin, subject);
			*track = sampler_track_whole(sampler, &metric, scope);
		}
		if (*track)
			track_put(*track, whole);
	}
}

void margins_drop(struct margin_tracks *tracks)
{
	for (enum margin margin = 0; margin < MARGINS; margin++)
		g_clear_pointer(&tracks->tracks[margin], sampler_drop);
}

double margin_variance(const double *terms, unsigned int count)
{
	double squares = 0;

	for (unsigned int i = 1; i < count; i++)
		squares += pow(terms[i] - terms[i - 1], 2);
	return count > 1 ? squares / 2 * count / (count - 1) : 0;
}

/* The sampled probes put these series themselves. */
const struct source margins_source = { "estimate", declared };
