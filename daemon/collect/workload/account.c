// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/workload/account.h"

#include "base/lists.h"

/* Where a sample of the recorder has none of a state, earlier ones stand in for so long. */
#define STAND_IN_NS (5 * NS_PER_S)

/* A worker that memory or a disk holds up may take no more CPU time than a thread that dozes. */
#define STALL_EFFORT 0.1

struct pool_key {
	char process[PROCESS_NAME_BYTES];
	enum role role;
	enum grade grade;
};

/* What one pool's threads did in this sample. */
struct pool_sums {
	double cpu_ns;
	double user_ns, system_ns; /* only their ratio counts */
	double lock_ns, lock_reclaim_ns;
	double ns[THREAD_STATES];
	double stolen_ns, unexplained_ns;
	double counts[THREAD_STATES][CAUSES];
	double stack_counts[THREAD_STATES][CAUSES]; /* those of them whose stacks were kept */
};

struct mix {
	double shares[CAUSES];
	uint64_t taken_ns; /* 0 for none */
};

/* Threads that are alike, and so share their samples: one alone may have too few. */
struct pool {
	struct pool_key key;
	struct pool_sums sums;
	struct mix mixes[THREAD_STATES];
	double system_share; /* of its CPU time */
	uint64_t used_ns;
};

struct account {
	GHashTable *pools;
	GArray *graded;
};

static guint key_hash(const void *data)
{
	const struct pool_key *key = data;

	return (g_str_hash(key->process) * ROLES + key->role) * GRADES + key->grade;
}

static gboolean key_equal(const void *left, const void *right)
{
	const struct pool_key *a = left, *b = right;

	return a->role == b->role && a->grade == b->grade && streq(a->process, b->process);
}

struct account *account_new(void)
{
	struct account *account = NEW(struct account, 1);

	account->pools = g_hash_table_new_full(key_hash, key_equal, NULL, g_free);
	account->graded = ARRAY_OF(struct graded_thread);
	return account;
}

void account_free(struct account *account)
{
	if (!account)
		return;
	g_hash_table_unref(account->pools);
	g_array_unref(account->graded);
	g_free(account);
}

/* Of the causes before `end`. */
static uint32_t blocked_samples(const struct thread *thread, enum cause end)
{
	uint32_t count = 0;

	for (enum cause cause = CAUSE_USER; thread->samples && cause < end; cause++)
		count += thread->samples->counts[STATE_BLOCKED][cause];
	return count;
}

/* Its CPU time, and a little for each wait that it did not choose. */
static double effort_ns(const struct thread *thread)
{
	const double cpu_ns = (double)thread->gained[COUNTER_CPU_NS];
	const double queued_ns = (double)thread->gained[COUNTER_QUEUED_NS];
	const double stalled =
		blocked_samples(thread, CAUSE_USER_LOCK) / fmax(blocked_samples(thread, CAUSES), 1);

	return cpu_ns +
	       STALL_EFFORT * (queued_ns + fdim(thread->wall_ns, cpu_ns + queued_ns) * stalled);
}

/* By the phase so far, so that a worker that is stuck for one sample stays a worker. */
static void grade_threads(struct account *account, const struct thread_table *table, enum role role)
{
	g_array_set_size(account->graded, 0);
	for_each(struct thread *, thread, table->threads) {
		if (!thread_is_counted(thread) || thread_role(thread) != role)
			continue;
		thread->phase_effort_ns += effort_ns(thread);
		thread->phase_wall_ns += thread->wall_ns;

		const struct graded_thread graded = { thread->phase_effort_ns,
						      thread->phase_wall_ns, &thread->grade };

		g_array_append_val(account->graded, graded);
	}
	roles_grade(account->graded);
}

static struct pool *pool_of(struct account *account, const struct thread *thread)
{
	struct pool_key key = { .role = thread_role(thread), .grade = thread->grade };

	g_strlcpy(key.process, thread->last.report.process, sizeof(key.process));

	struct pool *pool = g_hash_table_lookup(account->pools, &key);

	if (!pool) {
		pool = NEW(struct pool, 1);
		pool->key = key;
		g_hash_table_insert(account->pools, &pool->key, pool);
	}
	return pool;
}

static void add_samples(struct pool_sums *sums, const struct thread_samples *samples)
{
	for (enum thread_state state = 0; state < THREAD_STATES; state++)
		for_each_cause(cause)
			sums->counts[state][cause] += samples->counts[state][cause];
	for_each(const struct wait *, wait, samples->waits)
		sums->stack_counts[wait_state(wait)][wait->cause] += wait->weight;
}

/* The CPU time of a running thread is read up to a timer tick late, and made up for later. */
static void add_thread(struct pool_sums *sums, struct thread *thread, double stolen)
{
	const uint64_t *gained = thread->gained;
	const double cpu_ns = (double)gained[COUNTER_CPU_NS];
	const double left_ns =
		thread->wall_ns - cpu_ns - gained[COUNTER_QUEUED_NS] - thread->overdrawn_ns;
	const double rest_ns = fmax(0, left_ns);
	/* One that was asleep throughout has no switch either, and may have had no sample. */
	const bool never_slept = cpu_ns > rest_ns && !gained[COUNTER_VOLUNTARY_SWITCHES] &&
				 !blocked_samples(thread, CAUSES);
	/* Where threads mostly sleep, most of what is stolen delays their waking, and is a wait. */
	const double awake = never_slept ? 1 : 1 - rest_ns / fmax(thread->wall_ns, 1);
	const double stolen_ns = fmin(rest_ns, stolen * cpu_ns * awake);

	thread->overdrawn_ns = rest_ns - left_ns;
	sums->cpu_ns += cpu_ns;
	sums->user_ns += gained[COUNTER_USER_NS];
	sums->system_ns += gained[COUNTER_SYSTEM_NS];
	sums->lock_ns += fmin(cpu_ns, gained[COUNTER_LRU_LOCK_NS]);
	sums->lock_reclaim_ns += fmin(cpu_ns, gained[COUNTER_LRU_LOCK_RECLAIM_NS]);
	sums->ns[STATE_QUEUED] += gained[COUNTER_QUEUED_NS];
	sums->stolen_ns += stolen_ns;
	*(never_slept ? &sums->unexplained_ns : &sums->ns[STATE_BLOCKED]) += rest_ns - stolen_ns;
	if (thread->samples)
		add_samples(sums, thread->samples);
}

static void update_mix(struct mix *mix, const double counts[CAUSES], enum cause otherwise,
		       uint64_t now_ns)
{
	double all = 0;

	for_each_cause(cause)
		all += counts[cause];
	if (!(all > 0) && mix->taken_ns && now_ns - mix->taken_ns <= STAND_IN_NS)
		return;
	mix->taken_ns = all > 0 ? now_ns : 0;
	for_each_cause(cause)
		mix->shares[cause] = all > 0 ? counts[cause] / all : cause == otherwise;
}

/* Takes from a list of causes, up to CAUSE_NONE, in proportion. Returns what they lacked. */
static double move_to_lru_lock(double ns[CAUSES], double lock_ns, const enum cause *from)
{
	double all_ns = 0;

	for (const enum cause *cause = from; *cause; cause++)
		all_ns += ns[*cause];

	const double share = all_ns > 0 ? fmin(1, lock_ns / all_ns) : 0;

	for (const enum cause *cause = from; *cause; cause++)
		ns[*cause] *= 1 - share;
	ns[CAUSE_LRU_LOCK] += share * all_ns;
	return fdim(lock_ns, all_ns);
}

/*
 * No sample falls in the spinning for lru_lock, which has interrupts off. Its probe times it, and
 * it is taken from the causes in which the samples fell instead. If by chance too few fell there,
 * they have given the other causes too much.
 */
static void take_out_lru_lock(double ns[CAUSES], const struct pool_sums *sums)
{
	static const enum cause reclaim[] = { CAUSE_RECLAIM, CAUSE_COMPACTION, CAUSE_NONE };
	static const enum cause outside[] = { CAUSE_FAULT, CAUSE_KERNEL, CAUSE_NONE };
	static const enum cause any[] = { CAUSE_FAULT,	     CAUSE_RECLAIM, CAUSE_COMPACTION,
					  CAUSE_KERNEL_LOCK, CAUSE_KERNEL,  CAUSE_NONE };
	const double left_ns = move_to_lru_lock(ns, sums->lock_reclaim_ns, reclaim);

	move_to_lru_lock(ns, left_ns + move_to_lru_lock(ns, sums->lock_ns, outside), any);
}

static void divide_pool(struct pool *pool, struct account_sample *sample)
{
	static const enum cause unsampled[THREAD_STATES] = { CAUSE_KERNEL, CAUSE_RUNQUEUE,
							     CAUSE_UNKNOWN };
	struct pool_sums *sums = &pool->sums;
	double *all_ns = sample->ns[pool->key.role];
	const bool is_idle = pool->key.grade == GRADE_BYSTANDER;
	double ns[CAUSES] = {};

	if (sums->user_ns + sums->system_ns > 0)
		pool->system_share = sums->system_ns / (sums->user_ns + sums->system_ns);
	sums->ns[STATE_IN_KERNEL] = pool->system_share * sums->cpu_ns;
	ns[CAUSE_USER] = sums->cpu_ns - sums->ns[STATE_IN_KERNEL];
	for (enum thread_state state = 0; state < THREAD_STATES; state++) {
		struct mix *mix = &pool->mixes[state];

		update_mix(mix, sums->counts[state], unsampled[state], sample->now_ns);
		for_each_cause(cause)
			ns[is_idle && state != STATE_IN_KERNEL ? CAUSE_IDLE : cause] +=
				mix->shares[cause] * sums->ns[state];
		if (state == STATE_IN_KERNEL)
			take_out_lru_lock(ns, sums);
	}
	ns[is_idle ? CAUSE_IDLE : CAUSE_UNKNOWN] += sums->unexplained_ns;
	ns[is_idle ? CAUSE_IDLE : CAUSE_STOLEN] += sums->stolen_ns;
	for_each_cause(cause)
		all_ns[cause] += ns[cause];
}

static void weigh_waits(const struct pool *pool, const struct thread *thread, GArray *weighed)
{
	for_each(struct wait *, wait, thread->samples->waits) {
		const enum thread_state state = wait_state(wait);
		const double cause_ns =
			pool->mixes[state].shares[wait->cause] * pool->sums.ns[state];
		const struct weighed_wait one = {
			g_atomic_rc_box_acquire(wait), role_name(pool->key.role, pool->key.grade),
			cause_ns * wait->weight / pool->sums.stack_counts[state][wait->cause]
		};

		g_array_append_val(weighed, one);
	}
}

static void divide_if_used(void *key G_GNUC_UNUSED, void *data, void *context)
{
	struct account_sample *sample = context;
	struct pool *pool = data;

	if (pool->used_ns == sample->now_ns)
		divide_pool(pool, sample);
}

static gboolean clear_or_forget(void *key G_GNUC_UNUSED, void *data, void *context)
{
	const struct account_sample *sample = context;
	struct pool *pool = data;

	pool->sums = (struct pool_sums){};
	return sample->ends_phase || sample->now_ns - pool->used_ns > STAND_IN_NS;
}

void account_divide(struct account *account, const struct thread_table *table,
		    struct account_sample *sample)
{
	double all_cpu_ns = 0;

	for_each(const struct thread *, thread, table->threads)
		all_cpu_ns += thread->gained[COUNTER_CPU_NS];
	for (enum role role = FIRST_WORKLOAD_ROLE; role < ROLES; role++)
		grade_threads(account, table, role);
	for_each(struct thread *, thread, table->threads) {
		struct pool *pool = thread_is_counted(thread) ? pool_of(account, thread) : NULL;

		if (pool) {
			pool->used_ns = sample->now_ns;
			add_thread(&pool->sums, thread, sample->stolen_ns / fmax(all_cpu_ns, 1));
		}
		if (sample->ends_phase)
			thread->phase_effort_ns = thread->phase_wall_ns = 0;
	}
	g_hash_table_foreach(account->pools, divide_if_used, sample);
	for_each(const struct thread *, thread, table->threads)
		if (sample->waits && thread_is_counted(thread) && thread->samples)
			weigh_waits(pool_of(account, thread), thread, sample->waits);
	g_hash_table_foreach_remove(account->pools, clear_or_forget, sample);
}
