/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The time of major faults on swap, by where the page came from. The fault probe times them. */
#pragma once

#include "collect/probes/probe.h"
#include "collect/probes/window_log.h"

/*
 * The probe that tells the source, or NULL. `kinds` is the one that tells a fault's kind, or NULL.
 */
struct probe *swap_sources_open(struct ebpf_context *ebpf, const struct probe *kinds);

struct swap_sources;

/* For that probe. The collector owns it. */
struct swap_sources *swap_sources_new(struct ebpf_context *ebpf, const struct probe *probe);
/* With the log of the faults' governor, after the sources vmstat and zram. */
void swap_sources_sample(struct swap_sources *swap, const struct window_log *log);
