// SPDX-License-Identifier: GPL-2.0-or-later
/* The files of `pgbench --log`, with a line for each transaction. Each thread writes its own. */
#include "base/lists.h"
#include "import/format.h"
#include "import/transactions.h"
#include "scores/standing.h"

enum {
	ENTRY_BYTES = 48, /* in a hash table, and in the list that sorts it */
	EPOCH_LEAST = 1000000000,
};

struct reader {
	struct import *import;
	struct transactions *read;
};

static struct pattern row = { "^\\d+\\s+\\d+\\s+(?:\\d+|skipped|failed|serialization|deadlock)\\s+"
			      "\\d+\\s+[12]\\d{9}\\s+\\d{1,6}(?:\\s+\\d+){0,2}$" };

static size_t entries_of(const struct transactions *transactions)
{
	return g_hash_table_size(transactions->counts) + g_hash_table_size(transactions->clients);
}

/* A transaction that failed or was skipped has a word for its time, and no latency. */
static int take_line(char *line, void *context)
{
	const struct reader *reader = context;
	struct transactions *read = reader->read;
	const size_t entries = entries_of(read);
	uint64_t fields[6];
	bool is_timed = true;
	size_t count = 0;

	for (; count < G_N_ELEMENTS(fields); count++) {
		line += strspn(line, " \t");
		if (count == 2 && g_ascii_islower(*line))
			is_timed = false;
		else if (!g_ascii_isdigit(*line))
			break;
		fields[count] = g_ascii_strtoull(line, &line, 10);
		line += count == 2 && !is_timed ? strspn(line, G_CSET_a_2_z) : 0;
	}
	if (count < G_N_ELEMENTS(fields) || line[strspn(line, " \t" G_CSET_DIGITS)])
		return fail(-EINVAL,
			    "this is no line of a transaction; if pgbench was killed as it "
			    "wrote it, remove it");
	if (fields[0] >= EPOCH_LEAST || fields[4] < EPOCH_LEAST || fields[5] >= 1000000)
		return fail(
			-EINVAL,
			"this is no line of a transaction; a log with --aggregate-interval has no percentiles");
	if (!is_timed)
		return 0;

	const double end = (double)fields[4] + (double)fields[5] / 1e6;

	transactions_add(read, fields[0], fields[2], end);
	return import_hold(reader->import, (entries_of(read) - entries) * ENTRY_BYTES);
}

static int add_result(struct import *import, struct draft *draft, const char *name, double us)
{
	return draft_add_result(
		import, draft,
		&(struct result){ text_phrase("pgbench_log.%s_ms", name), us / 1000, "ms" });
}

/* A percentile is the least latency that so many transactions don't exceed. Some must lie above. */
static int describe(struct import *import, struct draft *draft)
{
	const struct transactions *all = draft->transactions;
	g_autoptr(GArray) latencies = transactions_latencies(all);
	g_autofree char *digests = text_join(all->digests, " ");
	uint64_t so_far = 0;
	size_t next = 0;

	draft->digest = input_digest_of("%s", digests);
	draft->started = all->start;
	draft->length_ns = seconds_to_ns(all->end - all->start);
	g_array_set_size(draft->results, 0);
	TRY(add_result(import, draft, "mean", all->sum_us / (double)all->count));
	for_each_value(const struct latency, latency, latencies) {
		so_far += latency->count;
		for (; next < PERCENTILES &&
		       so_far * 1000 >= all->count * percentiles[next].per_mille;
		     next++)
			if (all->count * (1000 - percentiles[next].per_mille) >= 1000)
				TRY(add_result(import, draft, percentiles[next].name,
					       (double)latency->us));
	}
	return 0;
}

static struct draft *find_execution(const struct import *import, const struct transactions *read)
{
	for (unsigned int i = import->drafts->len; i-- > 0;) {
		struct draft *draft = import->drafts->pdata[i];

		if (draft->transactions &&
		    transactions_are_of_one_execution(draft->transactions, read))
			return draft;
	}
	return NULL;
}

static const char *stem_of_file(struct import *import)
{
	static struct pattern thread = { "^(.*\\.\\d+)\\.\\d{1,3}(?:\\.gz)?$|^(.*?)(?:\\.gz)?$" };
	scoped(match_clear) struct match match = {};

	return import_string(import, pattern_match(&thread, import->file, &match)
					     ? match.group[!*match.group[0]]
					     : import->file);
}

static int read_pgbench_log(struct import *import)
{
	scoped(transactions_free) struct transactions *read =
		transactions_new(stem_of_file(import));

	TRY(input_each(import->input, take_line, &(struct reader){ import, read }));
	if (!read->count)
		return fail(-EINVAL, "%s has no transaction that succeeded; leave it out",
			    import->file);
	if (g_hash_table_contains(read->counts, NULL))
		log_warn("%s has latencies of 0, which pull its percentiles down", import->file);

	struct draft *draft = find_execution(import, read);

	if (draft) {
		transactions_merge(draft->transactions, read);
		draft->more_files++;
	} else {
		TRY(draft_add(import, &draft));
		draft->transactions = g_steal_pointer(&read);
	}
	strings_add_sorted(draft->transactions->digests, input_digest(import->input).hex);
	return describe(import, draft);
}

static bool is_pgbench_log(const struct import *import)
{
	return pattern_matches(&row, *input_head(import->input));
}

const struct format pgbench_log_format = { "pgbench-log", is_pgbench_log, read_pgbench_log };
