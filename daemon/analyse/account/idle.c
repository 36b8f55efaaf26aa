// SPDX-License-Identifier: GPL-2.0-or-later
/* Which waits are idle, decided once for all runs: by their place, and for visiting threads. */
#include "analyse/account/steps.h"
#include "analyse/profile/places.h"

/* Sleep is a visitor's if this share of it comes on top of the time that other runs have. */
#define ON_TOP_SHARE 0.5
/* Visitors are mentioned from this share of a run's threads at work. */
#define NOTED_SHARE 0.02

static struct explained_run *run_of(const struct explainer *explainer, const struct site_time *time)
{
	return &g_array_index(explainer->runs, struct explained_run, time->run);
}

static struct place_shares shares_of(const struct explainer *explainer, const struct site *site)
{
	struct place_shares shares = {};

	for_each_value(const struct site_time, time, site->times) {
		const struct explained_run *run = run_of(explainer, time);
		const double ns =
			time->ns / run->totals->seconds / explainer->explanation->runs[run->side];

		shares.of[run->side][time->grade] += ns;
		shares.all[run->side] += ns;
	}
	return shares;
}

static void regrade(struct explained_run *run, const struct site *site, struct site_time *time,
		    enum grade grade)
{
	double *ns = run->ns[site->block];
	double *from = &ns[time->grade == GRADE_BYSTANDER ? CAUSE_IDLE : site->cause];
	double *to = &ns[grade == GRADE_BYSTANDER ? CAUSE_IDLE : site->cause];
	const double moved_ns = fmin(time->ns, *from);

	*from -= moved_ns;
	*to += moved_ns;
	time->grade = grade;
}

static void set_means(const struct explainer *explainer, struct site *site)
{
	const unsigned int *runs = explainer->explanation->runs;

	for_each_value(const struct site_time, time, site->times) {
		const struct explained_run *run = run_of(explainer, time);

		if (time->grade == GRADE_BYSTANDER || site->cause == CAUSE_IDLE)
			site->idle += time->ns * run->factor / explainer->runs->len;
		else
			site->mean[run->side] += time->ns * run->factor / runs[run->side];
	}
}

/* Of one run, in threads. */
struct visitors {
	double surplus; /* at work, beyond those of its side's run with the fewest */
	double asleep;	/* at the sites that may be a visitor's */
};

static void set_surpluses(const struct explainer *explainer, enum account_block block,
			  struct visitors *visitors)
{
	double fewest[SIDES] = { INFINITY, INFINITY };

	for_each_value(const struct explained_run, run, explainer->runs)
		fewest[run->side] = fmin(fewest[run->side], explained_threads(run, block));
	for_each_value(const struct explained_run, run, explainer->runs)
		visitors++->surplus = explained_threads(run, block) - fewest[run->side];
}

static double threads_at(const struct explainer *explainer, const struct site_time *time)
{
	return time->ns / (run_of(explainer, time)->totals->seconds * NS_PER_S);
}

/* Whether only light threads sleep there, and not in the runs with the fewest threads at work. */
static bool may_be_a_visitors(const struct explainer *explainer, const struct site *site,
			      const struct visitors *visitors)
{
	double most = 0, regulars = 0;

	if (site->cause != CAUSE_SLEEP)
		return false;
	for_each_value(const struct site_time, time, site->times) {
		if (time->grade == GRADE_BYSTANDER)
			continue;
		if (time->grade == GRADE_LIGHT && visitors[time->run].surplus > 0)
			most = fmax(most, threads_at(explainer, time));
		else
			regulars += threads_at(explainer, time);
	}
	return regulars < PLACE_TRACE_SHARE * most;
}

static bool has_visitors(const struct visitors *run)
{
	return run->surplus > ON_TOP_SHARE * run->asleep;
}

/* Totals can't tell them from workers that sleep just while another thread works. */
static void note_visitors(const struct explainer *explainer, enum account_block block,
			  const struct visitors *visitors)
{
	double most = 0;

	for_each_value(const struct explained_run, run, explainer->runs) {
		if (has_visitors(visitors) &&
		    visitors->asleep > NOTED_SHARE * explained_threads(run, block))
			most = fmax(most, visitors->asleep);
		visitors++;
	}
	if (most > 0)
		strings_add(
			explainer->explanation->notes,
			"Threads that only some runs have, such as autovacuum, sleep for up to %.2f s a second. "
			"That counts as idle; `profile-diff --waits --all` shows where.",
			most);
}

/*
 * A visitor, such as autovacuum, sleeps on top of the others' time, in some of a side's runs. A
 * worker that sleeps in some runs leaves the number of threads at work as it is.
 */
static void settle_visitors(const struct explainer *explainer, enum account_block block)
{
	g_autofree struct visitors *visitors = NEW(struct visitors, explainer->runs->len);
	g_autoptr(GPtrArray) sites = g_ptr_array_new();

	set_surpluses(explainer, block, visitors);
	for_each(struct site *, site, explainer->sites)
		if (site->block == block && may_be_a_visitors(explainer, site, visitors))
			g_ptr_array_add(sites, site);
	for_each(const struct site *, site, sites)
		for_each_value(const struct site_time, time, site->times)
			if (time->grade == GRADE_LIGHT)
				visitors[time->run].asleep += threads_at(explainer, time);
	for_each(const struct site *, site, sites)
		for_each_value(struct site_time, time, site->times)
			if (time->grade == GRADE_LIGHT && has_visitors(&visitors[time->run]))
				regrade(run_of(explainer, time), site, time, GRADE_BYSTANDER);
	note_visitors(explainer, block, visitors);
}

void explain_settle_idle(struct explainer *explainer)
{
	for_each(struct site *, site, explainer->sites) {
		if (site->is_on_cpu)
			continue;

		const struct place_shares shares = shares_of(explainer, site);
		const enum grade grade =
			place_grade(site->stack, &shares, explainer->explanation->has_two_sides);

		if (grade != GRADES)
			for_each_value(struct site_time, time, site->times)
				regrade(run_of(explainer, time), site, time, grade);
	}
	for (enum account_block block = 0; block < ACCOUNT_BLOCKS; block++)
		settle_visitors(explainer, block);
	for_each(struct site *, site, explainer->sites)
		set_means(explainer, site);
}
