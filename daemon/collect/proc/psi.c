// SPDX-License-Identifier: GPL-2.0-or-later
/* Pressure stall information. Only the totals are kept: the averages follow from them. */
#include "collect/proc/psi.h"

#include "collect/text_file.h"

static const struct metric metrics[] = {
	{ "psi.memory.some_us", METRIC_COUNTER, "us",
	  "Time for which some task waited for memory; also for each v2 cgroup." },
	{ "psi.memory.full_us", METRIC_COUNTER, "us",
	  "Time for which all busy tasks waited for memory; also for each v2 cgroup." },
	{ "psi.io.some_us", METRIC_COUNTER, "us",
	  "Time for which some task waited for I/O; also for each v2 cgroup." },
	{ "psi.io.full_us", METRIC_COUNTER, "us",
	  "Time for which all busy tasks waited for I/O; also for each v2 cgroup." },
	{ "psi.cpu.some_us", METRIC_COUNTER, "us",
	  "Time for which some task waited for a CPU; also for each v2 cgroup." },
	{ "psi.irq.full_us", METRIC_COUNTER, "us", "Time that interrupts took from tasks." },
	{},
};

/* The system's "full" line for the CPU is undefined, though the kernel prints it as zero. */
static const struct {
	const char *path;
	const struct metric *shares[PRESSURE_SHARES];
} resources[PRESSURE_RESOURCES] = {
	[PRESSURE_MEMORY] = { "/proc/pressure/memory", { &metrics[0], &metrics[1] } },
	[PRESSURE_IO] = { "/proc/pressure/io", { &metrics[2], &metrics[3] } },
	[PRESSURE_CPU] = { "/proc/pressure/cpu", { &metrics[4], NULL } },
	[PRESSURE_IRQ] = { "/proc/pressure/irq", { NULL, &metrics[5] } },
};

void pressure_put(struct pressure *pressure, const char *text, bool from_zero)
{
	for (enum pressure_share share = 0; share < PRESSURE_SHARES; share++) {
		const struct metric *metric = resources[pressure->resource].shares[share];
		struct track **track = &pressure->tracks[share];
		uint64_t total_us;

		if (!metric || !text || !pressure_total(text, share, &total_us)) {
			if (*track)
				track_put_unknown(*track);
			continue;
		}
		if (!*track)
			*track = sampler_track_whole(pressure->sampler, metric, pressure->scope);
		if (from_zero)
			track_restart(*track);
		track_put_reading(*track, total_us);
	}
}

void pressure_clear(struct pressure *pressure)
{
	for (enum pressure_share share = 0; share < PRESSURE_SHARES; share++)
		g_clear_pointer(&pressure->tracks[share], sampler_drop);
}

static void put_system_pressure(void *pressure, const char *text)
{
	pressure_put(pressure, text, false);
}

static void psi_open(struct collector *collector)
{
	if (!text_file_probe(collector, "psi", resources[PRESSURE_MEMORY].path,
			     "it needs CONFIG_PSI, and on some kernels psi=1 at boot"))
		return;
	for (enum pressure_resource i = 0; i < PRESSURE_RESOURCES; i++) {
		struct pressure *pressure = COLLECTOR_NEW(collector, struct pressure);

		*pressure = (struct pressure){ collector->sampler, i, SCOPE_SYSTEM };
		if (text_file_read_once(collector, resources[i].path))
			text_file_follow(collector, collector->options.root, resources[i].path,
					 put_system_pressure, pressure);
	}
}

const struct source psi_source = { "psi", metrics, psi_open };
