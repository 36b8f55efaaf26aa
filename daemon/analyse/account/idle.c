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
/* Sleep is a visitor's if this share of it comes on top of the time that other runs have. */
#define ON_TOP_SHARE 0.5
/* Visitors are mentioned from this share of a run's threads at work. */
#define NOTED_SHARE 0.02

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
	return regulars < TRACE_SHARE * most;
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
		/* All who wait for a CPU do so in one place. */
		const bool is_place = !site->is_on_cpu && site->cause != CAUSE_RUNQUEUE;
		const enum grade grade = is_place ? decide(explainer, site) : GRADES;

		if (grade != GRADES)
			for_each_value(struct site_time, time, site->times)
				regrade(run_of(explainer, time), site, time, grade);
	}
	for (enum account_block block = 0; block < ACCOUNT_BLOCKS; block++)
		settle_visitors(explainer, block);
	for_each(struct site *, site, explainer->sites)
		set_means(explainer, site);
}
