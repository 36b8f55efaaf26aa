// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/governor.h"

#include <math.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/thread.h"
#include "base/units.h"
#include "collect/probes/pacer.h"

/* The lock's programs can't wake this thread, which would take a lock, so their cost is polled. */
#define POLL_NS (90 * NS_PER_MS)

enum {
	STACK_BYTES = 256 * 1024
};

/* The rest is a margin: costs are estimates, and a burst of events is at first timed in full. */
static const double budget_shares[PROBE_GROUPS] = { [GROUP_FAULTS] = 0.4, [GROUP_LOCK] = 0.3 };

static const enum gate gates[] = {
	[PACE_STEADY] = GATE_EXACT, [PACE_OPENING] = GATE_CLOSED, [PACE_WINDOW] = GATE_SAMPLED,
	[PACE_DRAIN] = GATE_CLOSED, [PACE_REST] = GATE_CLOSED,
};

struct governor {
	struct ebpf_context *ebpf;
	enum probe_group group;
	struct probe *probes[2];
	pthread_t thread; /* 0 without one */
	int wake;

	/* The thread's own. */
	struct pacer pacer;
	struct ring_buffer *wakeups; /* for faults only */
	struct fault_slot *faults;   /* likewise */
	uint64_t *cost_ns;	     /* of each CPU at the last step */
	bool attached;

	/* Shared with the sampling thread. The lock is never held while attaching. */
	GMutex lock;
	enum gate gate;
	uint64_t gate_ns[GATE_SAMPLED + 1];
	uint64_t counted_ns;

	/* Set by the sampling thread, atomically. */
	uint64_t tick_ns;
	bool new_phase;
	bool stopping;
};

static void count_gate_time(struct governor *governor)
{
	const uint64_t now_ns = clock_ns();

	governor->gate_ns[governor->gate] += now_ns - governor->counted_ns;
	governor->counted_ns = now_ns;
}

static void set_gate(struct governor *governor, enum gate gate)
{
	scoped_lock(&governor->lock);
	count_gate_time(governor);
	governor->gate = gate;
	STORE(governor->ebpf->shared->window_end_ns, UINT64_MAX);
	STORE(governor->ebpf->shared->gates[governor->group], gate);
}

static uint64_t spent_on_busiest_cpu(struct governor *governor)
{
	uint64_t most_ns = 0;

	for (unsigned int cpu = 0; cpu < governor->ebpf->cpu_count; cpu++) {
		const uint64_t cost_ns = LOAD(governor->ebpf->cpus[cpu].cost_ns[governor->group]);

		most_ns = MAX(most_ns, cost_ns - governor->cost_ns[cpu]);
		governor->cost_ns[cpu] = cost_ns;
	}
	return most_ns;
}

static void set_wake_costs(const struct governor *governor, double allowance_ns)
{
	for (unsigned int cpu = 0; governor->wakeups && cpu < governor->ebpf->cpu_count; cpu++)
		STORE(governor->ebpf->cpus[cpu].wake_at_cost_ns,
		      isinf(allowance_ns) ? UINT64_MAX
					  : governor->cost_ns[cpu] + (uint64_t)allowance_ns + 1);
}

/* A fault that began long before the window ended is ignored: the kernel never finished it. */
static bool has_fault_in_flight(const struct governor *governor)
{
	for (size_t i = 0; governor->faults && i < FAULT_SLOTS; i++) {
		const uint64_t start_ns = LOAD(governor->faults[i].start_ns);

		if (start_ns && start_ns + PACER_DRAIN_MAX_NS > governor->pacer.entered_ns)
			return true;
	}
	return false;
}

/* After detaching: drops the faults in flight, whose ends a later window would misattribute. */
static void abandon_faults(const struct governor *governor)
{
	for (size_t i = 0; governor->faults && i < FAULT_SLOTS; i++)
		if (TAKE(governor->faults[i].start_ns) > governor->pacer.opened_ns)
			__atomic_add_fetch(&governor->ebpf->shared->lost[LOST_SLOW_FAULT], 1,
					   __ATOMIC_RELAXED);
}

static uint64_t thread_cpu_ns(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * NS_PER_S + used.tv_nsec;
}

/*
 * Returns what it cost. Patching code interrupts every CPU while this thread spins, so its own CPU
 * time is an upper bound for what any other lost. If attaching fails, the gate stays closed.
 */
static uint64_t switch_probes(struct governor *governor, bool attach)
{
	const uint64_t before_ns = thread_cpu_ns();

	governor->attached = attach;
	for (size_t i = 0; i < G_N_ELEMENTS(governor->probes); i++)
		if (governor->probes[i] && probe_pace(governor->probes[i], attach) < 0)
			governor->attached = false;
	if (!attach)
		abandon_faults(governor);

	const uint64_t cost_ns = thread_cpu_ns() - before_ns;

	__atomic_add_fetch(&governor->ebpf->switch_ns, cost_ns, __ATOMIC_RELAXED);
	return cost_ns;
}

static void wait_for_news(struct governor *governor)
{
	const uint64_t now_ns = clock_ns();
	const bool polls = !governor->wakeups && governor->attached;
	const uint64_t until_ns =
		MIN(governor->pacer.due_ns, polls ? now_ns + POLL_NS : PACER_NEVER);
	const uint64_t wait_ns = until_ns > now_ns ? until_ns - now_ns : 0;
	const struct timespec timeout = { wait_ns / NS_PER_S, wait_ns % NS_PER_S };
	struct pollfd files[] = {
		{ governor->wake, POLLIN },
		{ governor->wakeups ? ring_buffer__epoll_fd(governor->wakeups) : -1, POLLIN },
	};
	eventfd_t wakes;

	ppoll(files, G_N_ELEMENTS(files), until_ns == PACER_NEVER ? NULL : &timeout, NULL);
	if (files[0].revents)
		eventfd_read(governor->wake, &wakes);
	if (files[1].revents)
		ring_buffer__consume(governor->wakeups);
}

/* False once it is time to stop. */
static bool gather_news(struct governor *governor, struct pacer_news *news)
{
	news->now_ns = clock_ns();
	news->spent_ns = spent_on_busiest_cpu(governor);
	news->in_flight = governor->pacer.pace == PACE_DRAIN && has_fault_in_flight(governor);
	news->random = g_random_double();
	news->tick_ns = LOAD(governor->tick_ns);
	news->new_phase = TAKE(governor->new_phase);
	return !LOAD(governor->stopping);
}

static void *govern(void *state)
{
	struct governor *governor = state;
	struct pacer *pacer = &governor->pacer;
	struct pacer_news news = {};

	for (enum pace was = pacer->pace; gather_news(governor, &news); was = pacer->pace) {
		pacer_step(pacer, &news);
		news.switch_ns = 0;
		if ((was == PACE_REST) != (pacer->pace == PACE_REST))
			news.switch_ns = switch_probes(governor, pacer->pace != PACE_REST);
		set_gate(governor, governor->attached ? gates[pacer->pace] : GATE_CLOSED);
		set_wake_costs(governor, pacer->allowance_ns);
		wait_for_news(governor);
	}
	return NULL;
}

static int ignore_ring(void *context G_GNUC_UNUSED, void *data G_GNUC_UNUSED,
		       size_t bytes G_GNUC_UNUSED)
{
	return 0;
}

static int start_thread(struct governor *governor, double share)
{
	struct ebpf_context *ebpf = governor->ebpf;

	governor->pacer = pacer_new(share, clock_ns());
	governor->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (governor->wake < 0)
		return fail_errno("cannot make an eventfd");
	if (governor->group == GROUP_FAULTS) {
		governor->faults = ebpf_memory(ebpf, MAP_FAULT_SLOTS);
		governor->wakeups =
			ring_buffer__new(ebpf->maps[MAP_WAKEUPS].fd, ignore_ring, NULL, NULL);
		if (!governor->faults || !governor->wakeups)
			return fail_errno("cannot map a BPF map");
	}
	return thread_start(&governor->thread, NULL, STACK_BYTES, govern, governor);
}

static void governor_stop(void *data)
{
	struct governor *governor = data;

	if (governor->thread) {
		STORE(governor->stopping, true);
		eventfd_write(governor->wake, 1);
		pthread_join(governor->thread, NULL);
	}
	ring_buffer__free(governor->wakeups);
	close_cleanup(&governor->wake);
	g_mutex_clear(&governor->lock);
	g_free(governor->cost_ns);
	g_free(governor);
}

struct governor *governor_start(struct ebpf_context *ebpf, enum probe_group group,
				struct probe *first, struct probe *second)
{
	const double share = ebpf->collector->options.budget * budget_shares[group];
	struct governor *governor = NEW(struct governor, 1);

	*governor = (struct governor){
		.ebpf = ebpf,
		.group = group,
		.probes = { first, second },
		.wake = -1,
		.cost_ns = NEW(uint64_t, ebpf->cpu_count),
		.attached = true,
		.gate = GATE_EXACT,
		.counted_ns = clock_ns(),
	};
	g_mutex_init(&governor->lock);
	set_gate(governor, GATE_EXACT);
	if (share > 0 && start_thread(governor, share) < 0)
		log_warn("the overhead budget is not being kept: %s", error_text());
	return collector_own(ebpf->collector, governor, governor_stop);
}

static struct gate_times take_gate_times(struct governor *governor)
{
	uint64_t *gate_ns = governor->gate_ns;

	scoped_lock(&governor->lock);
	count_gate_time(governor);

	const struct gate_times times = { gate_ns[GATE_EXACT], gate_ns[GATE_SAMPLED],
					  gate_ns[GATE_CLOSED] };

	memset(gate_ns, 0, sizeof(governor->gate_ns));
	return times;
}

struct gate_times governor_sample(struct governor *governor)
{
	const struct collector *collector = governor->ebpf->collector;
	const struct gate_times times = take_gate_times(governor);

	if (!governor->tick_ns ||
	    (!collector->ends_phase && collector->options.interval_ns >= NS_PER_S))
		STORE(governor->tick_ns, clock_ns());
	if (collector->ends_phase &&
	    LOAD(governor->ebpf->shared->gates[governor->group]) != GATE_EXACT) {
		STORE(governor->new_phase, true);
		eventfd_write(governor->wake, 1);
	}
	return times;
}
