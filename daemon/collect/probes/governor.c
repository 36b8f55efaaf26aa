// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/governor.h"

#include <math.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/thread.h"
#include "base/units.h"
#include "collect/probes/brief_windows.h"
#include "collect/probes/pacer.h"
#include "collect/proc/loadavg.h"

/* The lock's programs can't wake this thread, which would take a lock, so their cost is polled. */
#define POLL_NS (90 * NS_PER_MS)

/* Attaching that took this long has left the last reading of the counters out of date. */
#define LATE_NS (2 * NS_PER_MS)
/* What timing a fault is taken to cost, as in bpf/fault.bpf.c. */
#define FAULT_COST_NS 600.0

enum {
	STACK_BYTES = 256 * 1024
};

struct governor {
	struct ebpf_context *ebpf;
	enum probe_group group;
	struct probe *probes[GOVERNED_PROBES];
	pthread_t thread; /* 0 without one */
	int wake;

	/* The thread's own. */
	struct pacer pacer;
	struct ring_buffer *wakeups; /* or NULL */
	struct flights flights;
	uint64_t *cost_ns; /* of each CPU at the last step */
	uint64_t cpu_ns;   /* its own CPU time at the last step */
	long online_cpus;
	struct loadavg *loadavg;
	uint64_t failures;	    /* to attach */
	enum attachment attachment; /* as last asked for */
	bool attached;		    /* for seeing faults, and without failure */
	bool may_ask_mappings;
	struct brief_windows brief;
	struct mapping_counts mappings; /* running totals, at the last window's end */

	/* Shared with the sampling thread. The lock is never held while attaching. */
	GMutex lock;
	enum gate gate;
	uint64_t window_end_ns;
	uint64_t logged_ns;
	struct window_log log;
	struct fault_counter *counter;
	struct fault_counts counts; /* at the last reading */
	struct gap recent;	    /* since the pacer last asked for the demand */

	/* Set by the sampling thread, atomically. */
	bool new_phase;
	bool stopping;
};

/* Whether its time belongs to a gap, as that of a window at a random time does. */
static bool is_in_gap(enum gate gate)
{
	return gate == GATE_CLOSED || gate > GATE_EXACT + SAMPLED_ONSET;
}

static void log_time(struct governor *governor)
{
	struct window_log *log = &governor->log;
	const uint64_t from_ns = governor->logged_ns, now_ns = clock_ns();
	const uint64_t open_ns = CLAMP(governor->window_end_ns, from_ns, now_ns) - from_ns;

	governor->logged_ns = now_ns;
	if (governor->gate == GATE_EXACT) {
		log->exact_ns += now_ns - from_ns;
		return;
	}

	const uint64_t onset_ns = is_in_gap(governor->gate) ? 0 : open_ns;

	log->onset_ns += onset_ns;
	log->after.ns += now_ns - from_ns - onset_ns;
	governor->recent.ns += now_ns - from_ns;
	if (is_in_gap(governor->gate) && governor->gate != GATE_CLOSED && log->windows)
		window_log_latest(log)->open_ns += open_ns;
}

static uint64_t rise(uint64_t from, uint64_t to)
{
	return to > from ? to - from : 0;
}

/* Reads the kernel's counters. What they gained goes to the present gap, if there is one. */
static void log_counts(struct governor *governor)
{
	const struct fault_counts was = governor->counts;

	if (!governor->counter || !fault_counter_read(governor->counter, &governor->counts) ||
	    !is_in_gap(governor->gate))
		return;

	const struct gap gained = { 0,
				    { rise(was.minor, governor->counts.minor),
				      rise(was.major, governor->counts.major),
				      rise(was.allocated, governor->counts.allocated) } };

	gap_add(&governor->log.after, &gained);
	gap_add(&governor->recent, &gained);
}

/* The CPUs that timing all faults would have taken since the last call; NAN if that is unknown. */
static double take_demand(struct governor *governor)
{
	scoped_lock(&governor->lock);
	log_time(governor);
	log_counts(governor);

	const struct gap recent = governor->recent;

	governor->recent = (struct gap){};
	if (!governor->counts.minor || !recent.ns)
		return NAN;
	return FAULT_COST_NS * (recent.counts.minor + recent.counts.major) / recent.ns;
}

static enum gate gate_for(struct governor *governor, enum pace pace)
{
	if (!governor->attached)
		return GATE_CLOSED;
	if (pace == PACE_WINDOW)
		return GATE_EXACT + window_log_open(&governor->log);
	return pace == PACE_STEADY  ? GATE_EXACT
	       : pace == PACE_ONSET ? GATE_EXACT + SAMPLED_ONSET
				    : GATE_CLOSED;
}

/* For a new pace. */
static void set_gate(struct governor *governor)
{
	struct shared *shared = governor->ebpf->shared;
	const struct pacer *pacer = &governor->pacer;
	const bool is_random = pacer->pace == PACE_OPENING || pacer->pace == PACE_WINDOW;

	scoped_lock(&governor->lock);
	if (!is_random && is_in_gap(governor->gate) != (pacer->pace >= PACE_DRAIN))
		log_counts(governor);
	log_time(governor);
	governor->log.spacing_ns = pacer->share > 0 ? pacer_spacing_ns(pacer) : 0;
	if (!is_in_gap(governor->gate))
		governor->recent = (struct gap){};

	const enum gate gate = gate_for(governor, pacer->pace);

	/* Only the fault programs read the clock. */
	governor->window_end_ns = governor->group == GROUP_FAULTS ? pacer->due_ns : PACER_NEVER;
	if (governor->group == GROUP_FAULTS) {
		STORE(shared->window_end_ns, governor->window_end_ns);
		if (governor->gate == GATE_CLOSED && gate != GATE_CLOSED)
			STORE(shared->opening, shared->opening + 1);
	}
	governor->gate = gate;
	STORE(shared->gates[governor->group], gate);
}

static void take_spending(struct governor *governor, struct pacer_news *news)
{
	news->spent_ns = news->spent_all_ns = 0;
	for (unsigned int cpu = 0; cpu < governor->ebpf->cpu_count; cpu++) {
		const uint64_t cost_ns = LOAD(governor->ebpf->cpus[cpu].cost_ns[governor->group]);

		news->spent_ns = MAX(news->spent_ns, cost_ns - governor->cost_ns[cpu]);
		news->spent_all_ns += cost_ns - governor->cost_ns[cpu];
		governor->cost_ns[cpu] = cost_ns;
	}
}

static void set_wake_costs(const struct governor *governor, double allowance_ns)
{
	for (unsigned int cpu = 0; governor->wakeups && cpu < governor->ebpf->cpu_count; cpu++)
		STORE(governor->ebpf->cpus[cpu].wake_at_cost_ns[governor->group],
		      isinf(allowance_ns) ? UINT64_MAX
					  : governor->cost_ns[cpu] + (uint64_t)allowance_ns + 1);
}

static uint64_t *start_of(const struct flights *flights, size_t place)
{
	return (void *)((char *)flights->places + place * flights->place_bytes);
}

/* An event that began long before the window ended is ignored: the kernel never finished it. */
static bool has_event_in_flight(const struct governor *governor)
{
	for (size_t i = 0; i < governor->flights.count; i++) {
		const uint64_t start_ns = LOAD(*start_of(&governor->flights, i));

		if (start_ns && start_ns + PACER_DRAIN_MAX_NS > governor->pacer.opened_ns)
			return true;
	}
	return false;
}

/* After detaching: drops the events in flight, whose ends a later window would misattribute. */
static void abandon_events(struct governor *governor)
{
	const uint64_t now_ns = clock_ns();
	uint64_t given_up_ns = 0;

	for (size_t i = 0; i < governor->flights.count; i++) {
		const uint64_t start_ns = TAKE(*start_of(&governor->flights, i));

		/* A fault from before the window may be one that the kernel never finished. */
		if (start_ns <= (governor->group == GROUP_FAULTS ? governor->pacer.opened_ns : 0))
			continue;
		given_up_ns += now_ns - start_ns;
		if (governor->group == GROUP_FAULTS && now_ns - start_ns >= PACER_DRAIN_MAX_NS)
			ebpf_lose(governor->ebpf, LOST_SLOW_FAULT);
	}
	scoped_lock(&governor->lock);
	governor->log.given_up_ns += given_up_ns;
}

/*
 * Returns what it cost. Patching code interrupts every CPU while this thread spins, so its own CPU
 * time is an upper bound for what any other lost. If attaching fails, the gate stays closed.
 */
static uint64_t switch_probes(struct governor *governor, enum attachment attachment)
{
	const uint64_t before_ns = thread_cpu_ns();
	const bool attach = attachment == ATTACH_ALL;
	const bool is_brief = attach && governor->brief.is_brief;
	/* While nothing swaps, those hooks cost nothing, and switching them would. */
	const bool spares_swap = governor->group == GROUP_FAULTS && attachment == ATTACH_NONE &&
				 !TAKE(governor->ebpf->shared->is_swapping_in);
	const enum attachment each[GOVERNED_PROBES] = {
		[GOVERNED_MAIN] = attachment,
		[GOVERNED_KINDS] = is_brief ? ATTACH_RARE : attachment,
		[GOVERNED_SWAP_SOURCES] = spares_swap ? ATTACH_RARE : attachment,
	};

	governor->attachment = attachment;
	governor->attached = attach;
	for (size_t i = 0; i < G_N_ELEMENTS(governor->probes); i++)
		if (governor->probes[i] && probe_pace(governor->probes[i], each[i]) < 0)
			governor->attached = false;
	if (governor->group == GROUP_FAULTS)
		STORE(governor->ebpf->shared->window_is_brief, is_brief);
	if (!attach)
		abandon_events(governor);
	else if (!governor->attached && !governor->failures++)
		log_warn("a sampled probe is blind until it can be attached again: %s",
			 error_text());

	const uint64_t cost_ns = thread_cpu_ns() - before_ns;

	__atomic_add_fetch(
		&governor->ebpf->switch_ns,
		(uint64_t)(cost_ns * (1 + INTERRUPTED_PART * (governor->online_cpus - 1))),
		__ATOMIC_RELAXED);
	return cost_ns;
}

/* Has the programs look up mappings unless the counters doubt them. True if they vouch for them. */
static bool ask_mappings(struct governor *governor)
{
	if (!governor->may_ask_mappings)
		return false;
	scoped_lock(&governor->lock);

	const bool asks = !fault_counter_doubts_mappings(governor->counter);

	STORE(governor->ebpf->shared->asks_mappings, asks);
	return asks && governor->counts.minor;
}

static void close_window(struct governor *governor)
{
	const struct mapping_counts was = governor->mappings;
	struct mapping_counts *all = &governor->mappings;

	*all = (struct mapping_counts){};
	for (unsigned int cpu = 0; cpu < governor->ebpf->cpu_count; cpu++) {
		all->told += LOAD(governor->ebpf->cpus[cpu].mappings_told);
		all->failed += LOAD(governor->ebpf->cpus[cpu].mappings_failed);
	}
	brief_windows_close(&governor->brief, (struct mapping_counts){ all->told - was.told,
								       all->failed - was.failed });
}

/* Attaches what a new pace needs, before its gate opens. Returns what that cost. */
static uint64_t prepare_pace(struct governor *governor, enum pace was)
{
	const enum pace pace = governor->pacer.pace;
	const bool was_brief = governor->brief.is_brief;

	if (pace == PACE_REST || pace == PACE_STEADY)
		close_window(governor);
	else if (pace == PACE_ONSET)
		ask_mappings(governor);
	else if (pace == PACE_OPENING)
		brief_windows_open(&governor->brief, ask_mappings(governor));
	if (was == PACE_REST || (was_brief && pace == PACE_STEADY))
		return switch_probes(governor, ATTACH_ALL);
	return 0;
}

static void wait_for_news(struct governor *governor)
{
	const uint64_t now_ns = clock_ns();
	const bool polls = !governor->wakeups && governor->attached;
	const uint64_t until_ns =
		MIN(governor->pacer.due_ns, polls ? now_ns + POLL_NS : PACER_NEVER);
	struct pollfd files[] = {
		{ governor->wake, POLLIN },
		{ governor->wakeups ? ring_buffer__epoll_fd(governor->wakeups) : -1, POLLIN },
	};
	eventfd_t wakes;

	thread_poll_until(files, G_N_ELEMENTS(files), until_ns);
	if (files[0].revents)
		eventfd_read(governor->wake, &wakes);
	if (files[1].revents)
		ring_buffer__consume(governor->wakeups);
}

/* False once it is time to stop. */
static bool gather_news(struct governor *governor, struct pacer_news *news)
{
	const enum pace pace = governor->pacer.pace;

	const uint64_t cpu_ns = thread_cpu_ns();

	news->own_ns = cpu_ns - governor->cpu_ns - news->switch_ns;
	governor->cpu_ns = cpu_ns;
	news->demand = NAN;
	/* Attaching may have waited for long, and a window must know its place in the kernel's
	 * count. */
	if (pace == PACE_OPENING
		    ? clock_ns() > governor->pacer.entered_ns + LATE_NS
		    : pace == PACE_REST && clock_ns() >= governor->pacer.due_ns && !news->switch_ns)
		news->demand = take_demand(governor);
	if (pace == PACE_REST || pace == PACE_ONSET)
		news->has_spare_cpu = loadavg_has_spare_cpu(governor->loadavg);
	news->now_ns = clock_ns();
	take_spending(governor, news);
	news->in_flight = pace == PACE_DRAIN && has_event_in_flight(governor);
	news->random = g_random_double();
	news->attach_failed = pace != PACE_REST && !governor->attached;
	news->new_phase = TAKE(governor->new_phase);
	return !LOAD(governor->stopping);
}

static void *govern(void *state)
{
	struct governor *governor = state;
	struct pacer *pacer = &governor->pacer;
	struct pacer_news news = {};

	/*
	 * Until it wakes at the end of a window, the programs stay attached and spend the budget.
	 */
	thread_wake_promptly();
	for (enum pace was = pacer->pace; gather_news(governor, &news); was = pacer->pace) {
		if (news.new_phase)
			brief_windows_forget(&governor->brief);
		pacer_step(pacer, &news);
		news.switch_ns = 0;
		if (pacer->pace != was) {
			news.switch_ns = prepare_pace(governor, was);
			set_gate(governor);
		}

		const enum attachment at_rest = pacer_lingers(pacer) ? ATTACH_RARE : ATTACH_NONE;

		if (pacer->pace == PACE_REST && governor->attachment > at_rest)
			news.switch_ns = switch_probes(governor, at_rest);
		set_wake_costs(governor, pacer->allowance_ns);
		if (!news.switch_ns)
			wait_for_news(governor);
	}
	return NULL;
}

static int ignore_ring(void *context G_GNUC_UNUSED, void *data G_GNUC_UNUSED,
		       size_t bytes G_GNUC_UNUSED)
{
	return 0;
}

static int start_thread(struct governor *governor, const struct governed *governed, double share)
{
	governor->pacer = pacer_new(share, clock_ns());
	governor->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (governor->wake < 0)
		return fail_errno("cannot make an eventfd");
	if (governed->wakeups)
		governor->wakeups = ring_buffer__new(governed->wakeups, ignore_ring, NULL, NULL);
	if ((governed->wakeups && !governor->wakeups) ||
	    (governed->flights.count && !governed->flights.places))
		return fail_errno("cannot map a BPF map");
	governor->flights = governed->flights;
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
	fault_counter_free(governor->counter);
	loadavg_free(governor->loadavg);
	close_cleanup(&governor->wake);
	g_mutex_clear(&governor->lock);
	g_free(governor->cost_ns);
	g_free(governor);
}

struct governor *governor_start(struct ebpf_context *ebpf, const struct governed *governed)
{
	const double share = ebpf->collector->options.budget * governed->part;
	struct governor *governor = NEW(struct governor, 1);

	*governor = (struct governor){
		.ebpf = ebpf,
		.group = governed->group,
		.wake = -1,
		.cost_ns = NEW(uint64_t, ebpf->cpu_count),
		.online_cpus = sysconf(_SC_NPROCESSORS_ONLN),
		.loadavg = loadavg_new(&ebpf->collector->options),
		.attachment = ATTACH_ALL,
		.attached = true,
		/* A kernel with this function ends a fault with interrupts off, and would interrupt
		 * itself after each search for a mapping. */
		.may_ask_mappings = governed->probes[GOVERNED_KINDS] &&
				    !kernel_has(ebpf->types, BTF_KIND_FUNC, "__count_memcg_events"),
		.gate = GATE_EXACT,
		.logged_ns = clock_ns(),
		.counter = governed->counter,
	};
	memcpy(governor->probes, governed->probes, sizeof(governor->probes));
	ebpf->budget_taken += governed->part;
	g_mutex_init(&governor->lock);
	set_gate(governor);
	if (share > 0 && start_thread(governor, governed, share) < 0)
		log_warn("the overhead budget is not being kept: %s", error_text());
	return collector_own(ebpf->collector, governor, governor_stop);
}

void governor_sample(struct governor *governor, struct window_log *log)
{
	scoped_lock(&governor->lock);
	log_time(governor);
	if (is_in_gap(governor->gate))
		log_counts(governor);
	*log = governor->log;
	governor->log = window_log_next(log);
	if (governor->ebpf->collector->ends_phase && governor->gate != GATE_EXACT) {
		STORE(governor->new_phase, true);
		eventfd_write(governor->wake, 1);
	}
}
