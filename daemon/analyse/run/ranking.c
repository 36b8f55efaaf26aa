// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/ranking.h"

#include "base/lists.h"
#include "store/scope.h"

enum {
	/* Any cgroup on a calm machine may have this much. */
	LEAST_WAIT_NS = 1000 * 1000,
	LEAST_REFAULTS = 1000,
};

/* A parent that owes this much of its suffering to one child tells nothing more than the child. */
#define CHILD_SHARE 0.9

/* After its own wait for lru_lock, these decide among cgroups that waited and refaulted alike. */
static const char *const ties[] = { "pages.scanned", "faults", "memory.used" };

struct candidate {
	const struct scope_totals *scope;
	bool suffered;
	double waited_ns;
	double refaults;
	double own_lock_ns; /* less that of the cgroups below it */
	double ties[G_N_ELEMENTS(ties)];
};

static double amount(const struct scope_totals *scope, const char *name)
{
	return fmax(0, measure_named(scope, name).value);
}

static struct candidate candidate_of(const struct scope_totals *scope)
{
	const double waited_ns =
		fmax(amount(scope, "stall.ns"), amount(scope, "psi.memory.some_us"));
	struct candidate candidate = { scope,
				       .waited_ns = waited_ns >= LEAST_WAIT_NS ? waited_ns : 0,
				       .refaults = amount(scope, "pages.refaulted"),
				       .own_lock_ns = amount(scope, FIGURE_LOCK_WAIT) };

	candidate.suffered = candidate.waited_ns > 0 || candidate.refaults >= LEAST_REFAULTS;
	for (size_t i = 0; i < G_N_ELEMENTS(ties); i++)
		candidate.ties[i] = amount(scope, ties[i]);
	return candidate;
}

static bool explains(const struct candidate *child, const struct candidate *parent)
{
	if (parent->waited_ns > 0)
		return child->waited_ns >= CHILD_SHARE * parent->waited_ns;
	return child->refaults >= CHILD_SHARE * parent->refaults;
}

static int worst_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	int order = (b->suffered - a->suffered) ?: order_of(b->waited_ns, a->waited_ns);

	order = order ?: order_of(b->refaults, a->refaults);
	order = order ?: order_of(fmax(0, b->own_lock_ns), fmax(0, a->own_lock_ns));

	for (size_t i = 0; i < G_N_ELEMENTS(ties) && !order; i++)
		order = order_of(b->ties[i], a->ties[i]);
	return order ?: text_compare_natural(a->scope->scope, b->scope->scope);
}

static void charge_to_parent(GHashTable *by_scope, const struct candidate *child)
{
	g_autofree char *above = g_strdup(child->scope->scope);
	struct candidate *parent = NULL;

	while (!parent && scope_to_parent(above))
		parent = g_hash_table_lookup(by_scope, above);
	if (!parent)
		return;
	parent->suffered &= !explains(child, parent);
	parent->own_lock_ns -= amount(child->scope, FIGURE_LOCK_WAIT);
}

static GArray *candidates_of(const struct totals *totals)
{
	GArray *candidates = ARRAY_OF(struct candidate);
	g_autoptr(GHashTable) by_scope = by_text_new(NULL);

	for_each(const struct scope_totals *, scope, totals->scopes)
		if (scope_cgroup_path(scope->scope))
			g_array_append_vals(candidates, (struct candidate[]){ candidate_of(scope) },
					    1);
	for_each_value(struct candidate, candidate, candidates)
		g_hash_table_insert(by_scope, (void *)candidate->scope->scope, candidate);
	for_each_value(const struct candidate, child, candidates)
		charge_to_parent(by_scope, child);
	return candidates;
}

GPtrArray *ranking_of_cgroups(const struct totals *totals, unsigned int *suffering)
{
	g_autoptr(GArray) candidates = candidates_of(totals);
	GPtrArray *ranking = g_ptr_array_new();

	g_array_sort(candidates, worst_first);

	*suffering = 0;
	for_each_value(const struct candidate, candidate, candidates) {
		g_ptr_array_add(ranking, (void *)candidate->scope);
		*suffering += candidate->suffered;
	}
	return ranking;
}

GPtrArray *ranking_of_scopes(const struct totals *totals)
{
	unsigned int suffering;
	GPtrArray *ranking = ranking_of_cgroups(totals, &suffering);

	for (unsigned int i = 0; i < ranking->len; i++)
		ranking->pdata[i] =
			(void *)text_intern(((struct scope_totals *)ranking->pdata[i])->scope);
	return ranking;
}

const char *ranking_most_contended(const struct totals *totals, double *own_ns)
{
	g_autoptr(GArray) candidates = candidates_of(totals);
	const char *scope = NULL;

	*own_ns = 0;
	for_each_value(const struct candidate, candidate, candidates) {
		if (candidate->own_lock_ns > *own_ns) {
			*own_ns = candidate->own_lock_ns;
			scope = candidate->scope->scope;
		}
	}
	return scope;
}
