// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The recorder tells bystanders from workers run by run. A thread that is one in A and the other in
 * B would have all its waiting blamed, so each place of waiting is decided here, once for all runs.
 */
#include "analyse/account/steps.h"

/* A grade with less of a site's time is taken not to wait there. */
#define TRACE_SHARE 0.1
/* The same threads wait at a site on both sides if its times are within this factor. */
#define SAME_THREADS 1.1
#define SAME_SLEEPERS 1.3

struct site_shares {
	double of[SIDES][GRADES]; /* ns for each second of a run */
	double all[SIDES];
};

static struct explained_run *run_of(const struct explainer *explainer, const struct site_time *time)
{
	return &g_array_index(explainer->runs, struct explained_run, time->run);
}

static struct site_shares shares_of(const struct explainer *explainer, const struct site *site)
{
	struct site_shares shares = {};

	for_each_value(const struct site_time, time, site->times) {
		const struct explained_run *run = run_of(explainer, time);
		const double ns =
			time->ns / run->totals->seconds / explainer->explanation->runs[run->side];

		shares.of[run->side][time->grade] += ns;
		shares.all[run->side] += ns;
	}
	return shares;
}

static bool waits_there(const struct site_shares *shares, enum diff_side side, enum grade grade)
{
	return shares->of[side][grade] > TRACE_SHARE * shares->all[side];
}

/*
 * Beside workers that get next to no CPU time, threads that doze pass for workers. Their time is
 * then taken from the bystanders', where that of true workers comes on top of it.
 */
static bool only_dozers_changed_grade(const struct site *site, const struct site_shares *shares)
{
	const double *all = shares->all;
	/* With fewer frames, a worker's sleep and a dozer's may be one site. */
	const bool is_own_sleep = site->cause == CAUSE_SLEEP && site->stack->depth > 2;
	const double factor = is_own_sleep ? SAME_SLEEPERS : SAME_THREADS;

	for (enum diff_side side = 0; side < SIDES; side++) {
		const double workers_gain =
			shares->of[!side][GRADE_WORKER] - shares->of[side][GRADE_WORKER];

		if (waits_there(shares, side, GRADE_BYSTANDER) &&
		    !waits_there(shares, side, GRADE_WORKER))
			return fmax(all[SIDE_A], all[SIDE_B]) <
				       factor * fmin(all[SIDE_A], all[SIDE_B]) &&
			       all[!side] - all[side] < workers_gain / 2;
	}
	return false;
}

/* Whether workers starve there on this side. Spare connections sleep where busy ones do. */
static bool has_starving_workers(const struct site *site, const struct site_shares *shares,
				 enum diff_side side)
{
	const enum diff_side other = !side;

	return site->cause != CAUSE_SLEEP && waits_there(shares, side, GRADE_BYSTANDER) &&
	       !waits_there(shares, other, GRADE_BYSTANDER) &&
	       (waits_there(shares, other, GRADE_WORKER) || site->cause != CAUSE_USER_LOCK);
}

/* The grade that all its time is to have, or GRADES if each keeps its own. */
static enum grade decide(const struct explainer *explainer, const struct site *site)
{
	const struct site_shares shares = shares_of(explainer, site);
	bool has_workers = false, has_bystanders = false, starves = false;

	for (enum diff_side side = 0; side < SIDES; side++) {
		has_workers |= waits_there(&shares, side, GRADE_WORKER);
		has_bystanders |= waits_there(&shares, side, GRADE_BYSTANDER);
		starves |= explainer->explanation->has_two_sides &&
			   has_starving_workers(site, &shares, side);
	}
	if ((has_bystanders && !has_workers) || only_dozers_changed_grade(site, &shares))
		return GRADE_BYSTANDER;
	return starves ? GRADE_WORKER : GRADES;
}

static void regrade(const struct explainer *explainer, const struct site *site, enum grade grade)
{
	for_each_value(struct site_time, time, site->times) {
		double *ns = run_of(explainer, time)->ns[site->block];
		double *from = &ns[time->grade == GRADE_BYSTANDER ? CAUSE_IDLE : site->cause];
		double *to = &ns[grade == GRADE_BYSTANDER ? CAUSE_IDLE : site->cause];
		const double moved_ns = fmin(time->ns, *from);

		*from -= moved_ns;
		*to += moved_ns;
		time->grade = grade;
	}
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

/* The time that a run's threads were at work beyond those of its side's run with the fewest. */
static double surplus_ns(const struct explainer *explainer, const struct explained_run *run,
			 enum account_block block)
{
	double fewest = INFINITY;

	for_each_value(const struct explained_run, other, explainer->runs)
		if (other->side == run->side)
			fewest = fmin(fewest, explained_threads(other, block));
	return (explained_threads(run, block) - fewest) * run->totals->seconds * NS_PER_S;
}

/*
 * A thread such as autovacuum sleeps on top of the others' time, in some of a side's runs. A worker
 * that sleeps in some runs leaves the number of threads at work as it is.
 */
static bool comes_and_goes(const struct site *site, const double *surpluses)
{
	if (site->cause != CAUSE_SLEEP)
		return false;
	for_each_value(const struct site_time, time, site->times)
		if (time->grade != GRADE_LIGHT || surpluses[time->run] <= time->ns / 2)
			return false;
	return true;
}

static void settle_visitors(const struct explainer *explainer, enum account_block block)
{
	g_autofree double *surpluses = NEW(double, explainer->runs->len);
	double *next = surpluses;

	for_each_value(const struct explained_run, run, explainer->runs)
		*next++ = surplus_ns(explainer, run, block);
	for_each(const struct site *, site, explainer->sites)
		if (site->block == block && comes_and_goes(site, surpluses))
			regrade(explainer, site, GRADE_BYSTANDER);
}

void explain_settle_idle(struct explainer *explainer)
{
	for_each(struct site *, site, explainer->sites) {
		/* All who wait for a CPU do so in one place. */
		const bool is_place = !site->is_on_cpu && site->cause != CAUSE_RUNQUEUE;
		const enum grade grade = is_place ? decide(explainer, site) : GRADES;

		if (grade != GRADES)
			regrade(explainer, site, grade);
	}
	for (enum account_block block = 0; block < ACCOUNT_BLOCKS; block++)
		settle_visitors(explainer, block);
	for_each(struct site *, site, explainer->sites)
		set_means(explainer, site);
}
