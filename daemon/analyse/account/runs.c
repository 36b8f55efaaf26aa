// SPDX-License-Identifier: GPL-2.0-or-later
/* The runs that are explained: their time by block and cause, and the work that divides it. */
#include "analyse/account/steps.h"
#include "analyse/run/main_score.h"
#include "analyse/run/probes.h"
#include "collect/workload/thread_probe.h"

enum {
	IDS_LISTED = 10
};

static int fail_without_workload(struct store *store, const struct pick *pick)
{
	const struct run *run = pick->run;
	struct probe_status probe;
	const char *reason = "it was imported, or recorded by a release that kept none";

	if (pick_is_cut(pick))
		return fail(-ENODATA,
			    "that cut of run %" PRId64
			    " has no whole sample of a workload; try a longer one",
			    run->id);
	TRY(probe_status_read(store, run, ACCOUNT_PROBE_NAME, &probe));
	if (probe.name)
		reason = probe.method ? "it has no workload there; record with `run`, or name "
					"the processes with --workload"
				      : probe.reason;
	return fail(-ENODATA, "run %" PRId64 " has no account of its time: %s", run->id, reason);
}

static void note_left_out(struct explainer *explainer, const GPtrArray *ids, const char *lack)
{
	if (ids->len)
		strings_add(explainer->explanation->notes, "Left out for lack of %s: run %s.", lack,
			    listed(ids, IDS_LISTED));
}

static int load_side(struct explainer *explainer, enum diff_side side, const GPtrArray *picks)
{
	struct explanation *explanation = explainer->explanation;
	g_autoptr(GPtrArray) lacking = strings_new();
	GHashTable *known = explainer->options.workloads;

	if (!picks->len)
		return fail(-ENODATA, "one side has no runs");
	for (unsigned int place = 0; place < picks->len; place++) {
		const struct pick *pick = picks->pdata[place];
		struct explained_run run = { pick, side, place, .rate = NAN };

		run.totals = known ? g_hash_table_lookup(known, pick) : NULL;
		if (!run.totals) {
			TRY(workload_totals_read(explainer->store, pick, &run.totals));
			own(explanation->owner, run.totals, workload_totals_free);
		}
		if (run.totals->seconds > 0)
			g_array_append_val(explainer->runs, run);
		else
			strings_add(lacking, "%" PRId64, pick->run->id);
	}
	if (lacking->len == picks->len)
		return fail_without_workload(explainer->store, ((struct pick *)picks->pdata[0]));
	note_left_out(explainer, lacking, "a workload");
	explanation->runs[side] = picks->len - lacking->len;
	return 0;
}

/* The runs that have the op's result, on each side. */
static int read_rates(struct explainer *explainer, const struct op_reading *reading,
		      unsigned int rated[SIDES])
{
	for_each_value(struct explained_run, run, explainer->runs) {
		TRY(ops_per_second(explainer->store, run->pick, explainer->options.op, reading,
				   &run->rate));
		rated[run->side] += run->rate > 0;
	}
	return 0;
}

static void drop_runs(struct explainer *explainer,
		      bool (*is_kept)(const struct explainer *, const struct explained_run *),
		      const char *lack)
{
	g_autoptr(GPtrArray) lacking = strings_new();

	for (unsigned int i = 0; i < explainer->runs->len; i++) {
		const struct explained_run *run =
			&g_array_index(explainer->runs, struct explained_run, i);

		if (is_kept(explainer, run))
			continue;
		strings_add(lacking, "%" PRId64, run->pick->run->id);
		explainer->explanation->runs[run->side]--;
		g_array_remove_index(explainer->runs, i--);
	}
	note_left_out(explainer, lacking, lack);
}

static bool is_rated(const struct explainer *explainer G_GNUC_UNUSED,
		     const struct explained_run *run)
{
	return run->rate > 0;
}

static bool has_partner(const struct explainer *explainer, const struct explained_run *run)
{
	for_each_value(const struct explained_run, other, explainer->runs)
		if (other->side != run->side && other->place == run->place)
			return true;
	return false;
}

/* Returns 1 if the op serves. */
static int try_op(struct explainer *explainer, bool is_asked_for)
{
	struct explanation *explanation = explainer->explanation;
	const struct op op = explainer->options.op;
	struct op_reading reading = {};
	unsigned int rated[SIDES] = { 0, !explanation->has_two_sides };

	for_each_value(const struct explained_run, run, explainer->runs)
		TRY(op_survey(explainer->store, run->pick, op, &reading));
	if (op_obstacle(op, &reading)) {
		strings_add(explanation->notes, "%s.", op_obstacle(op, &reading));
		explainer->options.per_second = true;
		return 0;
	}
	TRY(read_rates(explainer, &reading, rated));
	if (!rated[SIDE_A] || !rated[SIDE_B])
		return is_asked_for
			       ? fail(-ENODATA,
				      "--per: one side has no run with a '%s' above zero in that "
				      "selection; `reclaimscope show` lists a run's results",
				      op.result)
			       : 0;
	drop_runs(explainer, is_rated, op.result);
	explanation->divisor = streq(op_name(op, &reading), OP_JOB) ? PER_JOB : PER_OP;
	strings_add(explanation->notes, "%s", op_describe(op, &reading));
	return 1;
}

/* Without a score, runs of a command are taken to have done the same job. */
static int is_job(const struct explainer *explainer)
{
	const struct pick *first = g_array_index(explainer->runs, struct explained_run, 0).pick;

	for_each_value(const struct explained_run, run, explainer->runs) {
		scoped(pick_free) struct pick *whole = pick_whole_run(run->pick->run);
		struct op_reading reading = {};

		TRY(op_survey(explainer->store, whole, (struct op){ RESULT_ELAPSED }, &reading));
		if (!reading.given || pick_is_cut(run->pick) ||
		    g_strcmp0(pick_part(run->pick), pick_part(first)) != 0)
			return 0;
	}
	return 1;
}

/* A rate is often that of the timed phase alone. */
static void warn_of_phases(const struct explainer *explainer)
{
	const struct pick *pick = g_array_index(explainer->runs, struct explained_run, 0).pick;
	g_autoptr(GPtrArray) names = pick_phase_names(pick);

	if (names->len > 1 && explainer->explanation->divisor == PER_OP)
		explainer->explanation->caution = text_phrase(
			"This is the time of all phases (%s), as if each had done the work of %s; choose the timed one with @PHASE or --phase.",
			listed(names, IDS_LISTED), explainer->options.op.result);
}

static int choose_op(struct explainer *explainer)
{
	struct explanation *explanation = explainer->explanation;
	struct op *op = &explainer->options.op;
	const bool is_asked_for = op->result;
	struct score score = {};

	for_each_value(const struct explained_run, run, explainer->runs)
		if (!is_asked_for && !score.count)
			TRY(main_score_read(explainer->store, run->pick->run, &score));
	op->result = op->result ?: text_intern(score.result.name);

	const int serves =
		op->result && !explainer->options.per_second ? try_op(explainer, is_asked_for) : 0;
	const int job = op->result || explainer->options.per_second ? 0 : is_job(explainer);

	TRY(serves);
	TRY(job);
	if (serves)
		return 0;
	if (op->result && !explainer->options.per_second)
		strings_add(explanation->notes,
			    "That selection lacks the score %s on a side, so it has no ops.",
			    op->result);
	explanation->divisor = job ? PER_JOB : PER_SECOND_OF_RUN;
	for_each_value(struct explained_run, run, explainer->runs)
		run->rate = job ? 1 / run->totals->seconds : NAN;
	if (job && explanation->has_two_sides)
		strings_add(
			explanation->notes,
			"The runs have no score, so figures are totals, and compare only if every "
			"run did the same work.");
	return 0;
}

enum cause cause_of_kernel_thread(const char *name)
{
	return streq(name, "kswapd")	  ? CAUSE_RECLAIM
	       : streq(name, "kcompactd") ? CAUSE_COMPACTION
					  : CAUSE_KERNEL;
}

static void fill_blocks(struct explained_run *run, bool has_server)
{
	const struct workload_totals *totals = run->totals;

	for_each_cause(cause) {
		const double client_ns = fdim(totals->ns[cause], totals->server_ns[cause]);

		run->ns[BLOCK_CLIENT][cause] = has_server ? client_ns : NAN;
		run->ns[BLOCK_WORKLOAD][cause] = totals->ns[cause] - (has_server ? client_ns : 0);
		run->ns[BLOCK_KERNEL][cause] = isnan(totals->kernel_threads_ns) ? NAN : 0;
	}
	for_each_value(const struct named_time, thread, totals->kernel_threads)
		run->ns[BLOCK_KERNEL][cause_of_kernel_thread(thread->name)] += thread->ns;
}

/* That of the busiest process, if it is the same on each side. */
static const char *name_of(const struct explainer *explainer, bool of_servers,
			   const char *otherwise)
{
	const char *name = NULL;

	for (enum diff_side side = 0; side < SIDES && explainer->explanation->runs[side]; side++) {
		g_autoptr(GArray) times = ARRAY_OF(struct named_time);

		for_each_value(const struct explained_run, run, explainer->runs)
			for_each_value(const struct named_time, time,
				       (of_servers ? run->totals->servers : run->totals->commands))
				named_times_add(times, time->name,
						run->side == side ? time->ns : 0);
		named_times_sort(times);
		if (!times->len ||
		    (name && name != g_array_index(times, struct named_time, 0).name))
			return otherwise;
		name = g_array_index(times, struct named_time, 0).name;
	}
	return name;
}

static void find_server(struct explainer *explainer)
{
	struct account_part *blocks = explainer->explanation->blocks;
	double cpu_ns = 0, server_ns = 0;
	unsigned int served = 0;

	for_each_value(const struct explained_run, run, explainer->runs) {
		cpu_ns += run->totals->cpu_ns;
		server_ns += run->totals->server_cpu_ns;
		served += run->totals->server_cpu_ns > 0;
	}
	blocks[BLOCK_KERNEL].name = "kernel threads";
	blocks[BLOCK_CLIENT].name = name_of(explainer, false, "the command");
	blocks[BLOCK_WORKLOAD].name = name_of(explainer, false, "the workload");
	if (!workload_is_mainly_server(server_ns, cpu_ns))
		return;
	explainer->has_server = served == explainer->runs->len;
	blocks[BLOCK_WORKLOAD].name =
		explainer->has_server ? name_of(explainer, true, "the server") : "the workload";
	if (!explainer->has_server)
		strings_add(
			explainer->explanation->notes,
			"Only %u of the %u runs have a server, so it shares one account with its client.",
			served, explainer->runs->len);
}

double explained_threads(const struct explained_run *run, enum account_block block)
{
	double ns = 0;

	for (enum cause cause = CAUSE_USER; cause < CAUSE_IDLE; cause++)
		ns += fmax(0, run->ns[block][cause]);
	return ns / (run->totals->seconds * NS_PER_S);
}

int explain_load_runs(struct explainer *explainer, const GPtrArray *const picks[SIDES])
{
	static const char *const units[] = { "us/op", ("ms/" OP_JOB), "ms/s" };
	struct explanation *explanation = explainer->explanation;

	for (enum diff_side side = 0; side < SIDES && picks[side]; side++)
		TRY(load_side(explainer, side, picks[side]));
	TRY(choose_op(explainer));
	if (stats_test_is_paired(explainer->options.test))
		drop_runs(explainer, has_partner, "a run to be paired with");
	if (!explainer->runs->len)
		return fail(-ENODATA, "no pair of runs has an account and a score on both sides");
	explanation->unit = units[explanation->divisor];
	explanation->ns_per_unit = explanation->divisor == PER_OP ? NS_PER_US : NS_PER_MS;
	warn_of_phases(explainer);
	find_server(explainer);
	for_each_value(struct explained_run, run, explainer->runs) {
		run->factor = 1 / (explanation->ns_per_unit * run->totals->seconds *
				   (run->rate > 0 ? run->rate : 1));
		fill_blocks(run, explainer->has_server);
	}
	return 0;
}
