// SPDX-License-Identifier: GPL-2.0-or-later
/* /proc/stat, summed over the CPUs. */
#include "collect/proc/cpu.h"

#include "collect/keys.h"
#include "collect/text_file.h"

#define PATH "/proc/stat"

/* Up to GUEST_NICE, in the order of the "cpu" line. */
enum field {
	USER,
	NICE,
	SYSTEM,
	IDLE,
	IOWAIT,
	IRQ,
	SOFTIRQ,
	STEAL,
	GUEST,
	GUEST_NICE,
	INTERRUPTS,
	SWITCHES,
	FORKS,
	RUNNING,
	BLOCKED,
	ONLINE,
	FIELDS
};

static const struct metric metrics[FIELDS + 1] = {
	[USER] = { "cpu.user", METRIC_COUNTER, "ticks",
		   "Time in user space, with guests; a tick is 10 ms of one CPU." },
	[NICE] = { "cpu.nice", METRIC_COUNTER, "ticks", "Time in user space at a low priority." },
	[SYSTEM] = { "cpu.system", METRIC_COUNTER, "ticks", "Time in the kernel." },
	[IDLE] = { "cpu.idle", METRIC_COUNTER, "ticks", "Idle time, apart from iowait." },
	[IOWAIT] = { "cpu.iowait", METRIC_COUNTER, "ticks",
		     "Idle time while a task waited for I/O." },
	[IRQ] = { "cpu.irq", METRIC_COUNTER, "ticks", "Time in hardware interrupts." },
	[SOFTIRQ] = { "cpu.softirq", METRIC_COUNTER, "ticks", "Time in software interrupts." },
	[STEAL] = { "cpu.steal", METRIC_COUNTER, "ticks",
		    "Time that the hypervisor gave to others." },
	[GUEST] = { "cpu.guest", METRIC_COUNTER, "ticks", "The part of cpu.user spent in guests." },
	[GUEST_NICE] = { "cpu.guest_nice", METRIC_COUNTER, "ticks",
			 "The part of cpu.nice spent in guests." },
	[INTERRUPTS] = { "cpu.interrupts", METRIC_COUNTER, "events", "Hardware interrupts." },
	[SWITCHES] = { "cpu.context_switches", METRIC_COUNTER, "events", "Context switches." },
	[FORKS] = { "cpu.forks", METRIC_COUNTER, "events", "Processes and threads created." },
	[RUNNING] = { "cpu.running", METRIC_GAUGE, "tasks",
		      "Runnable tasks, the recorder included." },
	[BLOCKED] = { "cpu.blocked", METRIC_GAUGE, "tasks", "Tasks that wait for I/O." },
	[ONLINE] = { "cpu.online", METRIC_GAUGE, "cpus", "CPUs that are online." },
};

/* The lines whose first number is a field. */
static const char *const line_starts[FIELDS] = {
	[INTERRUPTS] = "intr ",	      [SWITCHES] = "ctxt ",	    [FORKS] = "processes ",
	[RUNNING] = "procs_running ", [BLOCKED] = "procs_blocked ",
};

struct reading {
	uint64_t values[FIELDS];
	bool known[FIELDS];
};

struct cpu {
	struct sampler *sampler;
	struct track *tracks[FIELDS];
	struct reading last;
};

static void parse_line(const char *line, struct reading *reading)
{
	if (!strncmp(line, "cpu ", strlen("cpu "))) {
		line += strlen("cpu ");
		for (enum field i = USER; i <= GUEST_NICE; i++)
			reading->known[i] = key_scan_u64(&line, &reading->values[i]);
		return;
	}
	if (!strncmp(line, "cpu", strlen("cpu"))) {
		reading->known[ONLINE] = true;
		reading->values[ONLINE]++;
		return;
	}
	for (enum field i = INTERRUPTS; i <= BLOCKED; i++) {
		if (!strncmp(line, line_starts[i], strlen(line_starts[i]))) {
			line += strlen(line_starts[i]);
			reading->known[i] = key_scan_u64(&line, &reading->values[i]);
			return;
		}
	}
}

/*
 * The kernel moves time between idle and iowait after the fact, so either may dip: that is no
 * reset. And it takes an offline CPU's idle time from another clock, so a hotplug makes both jump.
 */
static void correct_idle_time(struct reading *now, const struct reading *last)
{
	const bool hotplug = last->known[ONLINE] && now->values[ONLINE] != last->values[ONLINE];

	for (enum field i = IDLE; i <= IOWAIT; i++) {
		if (hotplug)
			now->known[i] = false;
		else if (last->known[i])
			now->values[i] = MAX(now->values[i], last->values[i]);
	}
}

static void put_stat(void *state, const char *text)
{
	struct cpu *cpu = state;
	struct reading now = {};

	for (const char *line = text; line && *line; line = key_skip_line(line))
		parse_line(line, &now);
	correct_idle_time(&now, &cpu->last);
	cpu->last = now;

	for (enum field i = 0; i < FIELDS; i++) {
		if (now.known[i] && !cpu->tracks[i])
			cpu->tracks[i] =
				sampler_track_whole(cpu->sampler, &metrics[i], SCOPE_SYSTEM);
		if (now.known[i])
			track_put_reading(cpu->tracks[i], now.values[i]);
		else if (cpu->tracks[i])
			track_put_unknown(cpu->tracks[i]);
	}
}

double cpu_stolen_ns(const struct sampler *sampler)
{
	uint64_t ticks;

	return sampler_peek(sampler, &metrics[STEAL], SCOPE_SYSTEM, &ticks)
		       ? 10.0 * NS_PER_MS * ticks
		       : 0;
}

static void cpu_open(struct collector *collector)
{
	struct cpu *cpu = COLLECTOR_NEW(collector, struct cpu);

	cpu->sampler = collector->sampler;
	if (text_file_probe(collector, "cpu", PATH, NULL))
		text_file_follow(collector, collector->options.root, PATH, put_stat, cpu);
}

const struct source cpu_source = { "cpu", metrics, cpu_open };
