// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/swap_sources.h"

#include <math.h>
#include <unistd.h>

#include "base/text.h"
#include "collect/keys.h"
#include "collect/probes/metrics.h"
#include "collect/probes/windowed.h"
#include "fault.skel.h"

enum {
	DISK,
	ZRAM,
	ZSWAP,
	ZERO,
	SOURCES
};

enum {
	SECTOR_BYTES = 512
};

#define SOURCE(family, name)                                                                       \
	{                                                                                          \
		family, { "swapin." name ".count", "swapin." name ".ns" }, "swapin." name          \
	}

static const struct family_metrics families[SOURCES] = {
	SOURCE(SWAPIN_DISK, "disk"),
	SOURCE(SWAPIN_ZRAM, "zram"),
	SOURCE(SWAPIN_ZSWAP, "zswap"),
	SOURCE(SWAPIN_ZERO, "zero"),
};

/* Pages from zram are in the first too. */
static const char *const vmstat_keys[SOURCES] = {
	[DISK] = "pswpin", [ZSWAP] = "zswpin", [ZERO] = "swpin_zero"
};

struct swap_sources {
	struct ebpf_context *ebpf;
	const struct probe *probe;
	uint64_t missed_hooks;
	bool reads_zram; /* so that, without its counter, there is no such device */
	struct key_metric counters[SOURCES]; /* what the kernel counts for each */
	struct windowed *each[SOURCES];	     /* NULL for one that can't be told */
};

static bool has_zswap_load(const struct ebpf_context *ebpf)
{
	return kernel_argument_count(ebpf->types, "zswap_load") == 1;
}

static struct method method_for(const struct ebpf_context *ebpf)
{
	if (has_zswap_load(ebpf))
		return (struct method){ "fexit", NULL,
					kernel_returns_bool(ebpf->types, "zswap_load")
						? "~swap_device ~zswap_found"
						: "~swap_device ~zswap_status" };
	if (kernel_argument_count(ebpf->types, "zswap_frontswap_load") == 3)
		return (struct method){ "fexit", NULL, "~swap_device ~frontswap_status" };
	if (kernel_has(ebpf->types, BTF_KIND_STRUCT, "zswap_entry"))
		return (struct method){ "none",
					.unfit = "this kernel's zswap has no function to probe" };
	return (struct method){ "fexit", NULL, "~swap_device" };
}

struct probe *swap_sources_open(struct ebpf_context *ebpf, const struct probe *kinds)
{
	struct method methods[2] = { method_for(ebpf) };

	/* Function probes could not take a struct by value before; the same release added this. */
	if (!kernel_has_member(ebpf->types, BTF_KIND_STRUCT, "btf_func_model", "arg_flags"))
		methods->unfit = "needs Linux 6.1";
	if (!kinds)
		methods->unfit = "needs the probe fault_kinds";
	return probe_open(ebpf, "swap_source", fault_bpf__elf_bytes, methods);
}

struct swap_sources *swap_sources_new(struct ebpf_context *ebpf, const struct probe *probe)
{
	struct swap_sources *swap = COLLECTOR_NEW(ebpf->collector, struct swap_sources);
	/* A read that zswap is not even asked for is one of zeros. */
	const bool tells_zeros =
		has_zswap_load(ebpf) &&
		kernel_has_member(ebpf->types, BTF_KIND_ENUM, "vm_event_item", "SWPIN_ZERO");

	*swap = (struct swap_sources){ ebpf, probe };
	swap->reads_zram = !text_matches_any(ebpf->collector->options.probes_off, "zram");
	swap->counters[ZRAM].metric = *zram_read_metric;
	for (size_t i = 0; i < SOURCES; i++)
		if (vmstat_keys[i])
			vmstat_metric(&(struct key_line){ vmstat_keys[i], strlen(vmstat_keys[i]) },
				      &swap->counters[i]);
	for (size_t i = 0; i < (tells_zeros ? SOURCES : ZERO); i++)
		swap->each[i] = windowed_new(ebpf, fault_metrics, &families[i]);
	STORE(ebpf->shared->swap_sources, tells_zeros ? SWAP_SOURCES_ALL : SWAP_SOURCES_BUT_ZEROS);
	return swap;
}

/* NAN where the kernel doesn't tell. */
static double pages_from(const struct swap_sources *swap, size_t source)
{
	uint64_t value;

	if (!sampler_peek(swap->ebpf->collector->sampler, &swap->counters[source].metric,
			  SCOPE_SYSTEM, &value))
		return NAN;
	return source == ZRAM ? (double)value * SECTOR_BYTES / getpagesize() : (double)value;
}

void swap_sources_sample(struct swap_sources *swap, const struct window_log *log)
{
	const struct window_log complete = { .exact_ns = window_log_ns(log) };
	const uint64_t missed_before = swap->missed_hooks;
	const double devices = pages_from(swap, DISK), zram = fmax(0, pages_from(swap, ZRAM));

	if (devices != 0 || pages_from(swap, ZSWAP) > 0)
		swap->missed_hooks = MAX(probe_missed_hooks(swap->probe, NULL), missed_before);
	for (size_t i = 0; i < SOURCES && swap->each[i]; i++) {
		const double pages = pages_from(swap, i);
		const bool had_none = i == ZRAM ? devices == 0 || (swap->reads_zram && zram == 0)
				      : isnan(pages) ? i != DISK && !isnan(devices)
						     : pages == 0;
		const struct windowed_lack lack = {
			.skipped = (double)(swap->missed_hooks - missed_before),
			.if_none = i == DISK && zram > devices / 2 ? 0 : fmax(0, pages),
			.given_up_ns = i == DISK ? (double)log->given_up_ns : 0,
		};

		windowed_sample(swap->each[i], had_none ? &complete : log,
				had_none ? (struct windowed_lack){} : lack);
	}
}
