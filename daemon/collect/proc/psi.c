// SPDX-License-Identifier: GPL-2.0-or-later
/* Pressure stall information. Only the totals are kept: the averages follow from them. */
#include "collect/proc/psi.h"

#include "collect/text_file.h"

static const struct metric metrics[] = {
	{ "psi.memory.some_us", METRIC_COUNTER, "us",
	  "Time for which some task waited for memory; also for each v2 cgroup." },
	{ "psi.memory.full_us", METRIC_COUNTER, "us",
	  "Time for which all busy tasks waited for memory; also for each v2 cgroup." },
	{ "psi.io.some_us", METRIC_COUNTER, "us", "Time for which some task waited for I/O." },
	{ "psi.io.full_us", METRIC_COUNTER, "us", "Time for which all busy tasks waited for I/O." },
	{ "psi.cpu.some_us", METRIC_COUNTER, "us", "Time for which some task waited for a CPU." },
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

struct psi {
	struct text_file files[PRESSURE_RESOURCES]; /* zeroed where the kernel has none */
	struct pressure pressures[PRESSURE_RESOURCES];
	GString *buffer;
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

static void *psi_open(struct collector *collector)
{
	if (!text_file_probe(collector, "psi", resources[PRESSURE_MEMORY].path,
			     "it needs CONFIG_PSI, and on some kernels psi=1 at boot"))
		return NULL;

	struct psi *psi = NEW(struct psi, 1);

	psi->buffer = g_string_new(NULL);
	for (enum pressure_resource i = 0; i < PRESSURE_RESOURCES; i++) {
		psi->pressures[i] = (struct pressure){ collector->sampler, i, SCOPE_SYSTEM };
		psi->files[i] = text_file_at(collector->options.root, resources[i].path, true);
		if (!text_file_read(&psi->files[i], psi->buffer))
			text_file_clear(&psi->files[i]);
	}
	return psi;
}

static void psi_sample(void *state)
{
	struct psi *psi = state;

	for (enum pressure_resource i = 0; i < PRESSURE_RESOURCES; i++)
		if (psi->files[i].path)
			pressure_put(&psi->pressures[i],
				     text_file_read(&psi->files[i], psi->buffer), false);
}

static void psi_close(void *state)
{
	struct psi *psi = state;

	for (enum pressure_resource i = 0; i < PRESSURE_RESOURCES; i++) {
		text_file_clear(&psi->files[i]);
		pressure_clear(&psi->pressures[i]);
	}
	g_string_free(psi->buffer, true);
	g_free(psi);
}

const struct source psi_source = {
	.name = "psi",
	.metrics = metrics,
	.open = psi_open,
	.sample = psi_sample,
	.close = psi_close,
};
