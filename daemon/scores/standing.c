// SPDX-License-Identifier: GPL-2.0-or-later
#include "scores/standing.h"

#include <math.h>

#include "scores/pattern.h"

#define PERCENTILE "p(?:50|95|99|99_9)"

const struct percentile percentiles[PERCENTILES] = {
	{ 500, "p50" },
	{ 950, "p95" },
	{ 990, "p99" },
	{ 999, "p99_9" },
};

int percentile_index(double pct)
{
	for (int i = 0; i < PERCENTILES; i++)
		if (fabs(10 * pct - percentiles[i].per_mille) < 1e-6)
			return i;
	return -1;
}

enum result_standing result_standing(const char *name)
{
	static struct pattern other = {
		"^(?:(?:memtier|ycsb|will_it_scale(?:(?:\\.\\d+)?\\.(?:processes|threads))?)"
		"\\.ops_per_s|usemem\\.kib_per_s|stress_ng\\..+\\.bogo_ops_per_s|"
		"redis\\..+\\.requests_per_s|hyperfine\\.(?:\\d+\\.)?mean_s)$"
	};
	static struct pattern aside = {
		"^(?:" RESULT_PHASE_SECONDS
		"|dd\\.mb_per_s|usemem\\.(?:free_s|read_again_kib_per_s)|"
		"ycsb\\.(?:load\\.ops_per_s|.+-failed\\.operations)|"
		"time\\.(?:(?:real|user|sys)_s|max_rss_kib)|hyperfine\\.(?:\\d+\\.)?(?:user|sys)_s|"
		"(?:redis\\..+|memtier|ycsb\\..+|pgbench_log)\\.(?:mean|" PERCENTILE ")_ms|"
		"(?:.+\\.)?(?:read|write|trim|mixed)_clat_" PERCENTILE "_ms)$"
	};

	return pattern_matches(&other, name)   ? STANDING_OTHER
	       : pattern_matches(&aside, name) ? STANDING_ASIDE
					       : STANDING_OWN;
}
