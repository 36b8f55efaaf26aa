// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/pooling.h"

#include "base/lists.h"
#include "scores/result_unit.h"
#include "scores/scrape_counts.h"

enum {
	HELD_MAX = 4096 /* results and marks */
};

struct pooled {
	struct result result; /* the first, with interned strings */
	struct {
		double sum;
		unsigned int count;
	} of[]; /* each copy */
};

/* A phase that some copy has reached, and not all have left. */
struct stage {
	const char *phase;
	uint64_t due_ns;
	unsigned int arrived;
	GPtrArray *results;
};

struct pooling {
	struct pooling_handlers handlers;
	unsigned int copies;
	unsigned int held;
	GPtrArray *stages;	 /* the run's own first */
	unsigned int stage_of[]; /* each copy */
};

static void stage_free(struct stage *stage)
{
	g_ptr_array_unref(stage->results);
	g_free(stage);
}

static void add_stage(struct pooling *pooling, const char *phase)
{
	struct stage *stage = NEW(struct stage, 1);

	*stage = (struct stage){ text_intern(phase), .results = list_owning(g_free) };
	g_ptr_array_add(pooling->stages, stage);
	pooling->held++;
}

struct pooling *pooling_new(unsigned int copies, const struct pooling_handlers *handlers)
{
	struct pooling *pooling = zalloc(1, sizeof(*pooling) + copies * sizeof(*pooling->stage_of));

	*pooling = (struct pooling){ *handlers, copies, .stages = list_owning(stage_free) };
	add_stage(pooling, NULL);
	return pooling;
}

void pooling_free(struct pooling *pooling)
{
	if (pooling)
		g_ptr_array_unref(pooling->stages);
	g_free(pooling);
}

/* NULL if there is no room for a new one. */
static struct pooled *find_pooled(struct pooling *pooling, struct stage *stage,
				  const struct result *result)
{
	for_each(struct pooled *, known, stage->results)
		if (streq(known->result.name, result->name))
			return known;
	if (pooling->held >= HELD_MAX)
		return NULL;

	struct pooled *pooled = zalloc(1, sizeof(*pooled) + pooling->copies * sizeof(*pooled->of));

	pooled->result = (struct result){ text_intern(result->name), 0, text_intern(result->unit),
					  result->higher_is_better };
	g_ptr_array_add(stage->results, pooled);
	pooling->held++;
	return pooled;
}

void pooling_result(struct pooling *pooling, unsigned int copy, const struct result *result)
{
	struct pooled *pooled =
		find_pooled(pooling, pooling->stages->pdata[pooling->stage_of[copy]], result);

	if (!pooled || g_strcmp0(pooled->result.unit, result->unit) != 0) {
		pooling->handlers.lost(result->name, pooling->handlers.context);
		return;
	}
	pooled->of[copy].sum += result->value;
	pooled->of[copy].count++;
}

static enum result_kind kind_of(const struct result *result)
{
	if (result_counts_failures(result->name) || streq(result->name, RESULT_TRANSACTIONS))
		return RESULT_COUNT;
	return result_nature_of_unit(result->unit).kind ?: result_nature_of_name(result->name).kind;
}

/* A copy's several values are first averaged, unless they are counts, which add up. */
static void give_result(const struct pooling *pooling, const struct pooled *pooled)
{
	struct result result = pooled->result;
	const enum result_kind kind = kind_of(&result);
	const bool is_sum = kind == RESULT_RATE || kind == RESULT_COUNT ||
			    (kind == RESULT_UNTOLD && result.higher_is_better);

	for (unsigned int copy = 0; copy < pooling->copies; copy++) {
		if (!pooled->of[copy].count) {
			pooling->handlers.lost(result.name, pooling->handlers.context);
			return;
		}
		result.value +=
			pooled->of[copy].sum / (kind == RESULT_COUNT ? 1 : pooled->of[copy].count);
	}
	result.value /= is_sum ? 1 : pooling->copies;
	pooling->handlers.result(&result, pooling->handlers.context);
}

/* Gives the results of the run's phase, and starts the next if there is one. */
static void end_stage(struct pooling *pooling)
{
	const struct stage *stage = pooling->stages->pdata[0];

	for_each(const struct pooled *, pooled, stage->results)
		give_result(pooling, pooled);
	pooling->held -= 1 + stage->results->len;
	g_ptr_array_remove_index(pooling->stages, 0);
	if (!pooling->stages->len)
		return;
	stage = pooling->stages->pdata[0];
	pooling->handlers.mark(stage->phase, stage->due_ns, pooling->handlers.context);
}

void pooling_mark(struct pooling *pooling, unsigned int copy, const char *phase, uint64_t due_ns)
{
	const unsigned int next = pooling->stage_of[copy] + 1;

	if (next == pooling->stages->len && pooling->held < HELD_MAX)
		add_stage(pooling, phase);

	struct stage *stage = next < pooling->stages->len ? pooling->stages->pdata[next] : NULL;

	if (!stage || !streq(stage->phase, phase)) {
		pooling->handlers.lost(NULL, pooling->handlers.context);
		return;
	}
	pooling->stage_of[copy] = next;
	stage->due_ns = MAX(stage->due_ns, due_ns);
	if (++stage->arrived < pooling->copies)
		return;
	end_stage(pooling);
	for (unsigned int each = 0; each < pooling->copies; each++)
		pooling->stage_of[each]--;
}

void pooling_finish(struct pooling *pooling)
{
	while (pooling->stages->len)
		end_stage(pooling);
	memset(pooling->stage_of, 0, pooling->copies * sizeof(*pooling->stage_of));
	add_stage(pooling, NULL);
}
