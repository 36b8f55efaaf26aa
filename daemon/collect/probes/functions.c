// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --time-function. Each function has a governor of its own, so a hot one leaves the others exact.
 */
#include <sys/mman.h>

#include "base/text.h"
#include "collect/probes/function_names.h"
#include "collect/probes/governor.h"
#include "collect/probes/metrics.h"
#include "collect/probes/windowed.h"
#include "function.skel.h"

#define CALLS_BYTES (CALL_SETS * sizeof(struct call_set))

enum {
	COUNT,
	TIME,
	HISTOGRAM,
	METRICS
};

struct own_metrics {
	struct metric list[METRICS + 1];
};

static void unmap_calls(void *calls)
{
	munmap(calls, CALLS_BYTES);
}

static struct windowed *series_of(struct ebpf_context *ebpf, const char *family, unsigned int index)
{
	struct metric *metrics = COLLECTOR_NEW(ebpf->collector, struct own_metrics)->list;

	for (size_t i = 0; i < METRICS; i++) {
		metrics[i] = function_metrics[i];
		metrics[i].name =
			text_phrase("%s%s", family, strchr(function_metrics[i].name, '*') + 1);
		metrics[i].coverage = family;
	}
	return windowed_new(ebpf, metrics,
			    &(struct family_metrics){ FIRST_FUNCTION + index,
						      { metrics[COUNT].name, metrics[TIME].name },
						      metrics[HISTOGRAM].name });
}

/* A kernel that refuses all function probes is no fault of the name's. */
static void explain_failure(struct ebpf_context *ebpf, const char *function, const char *probe)
{
	const struct probe_status *status = probe_list_find(ebpf->collector->probes, probe);

	if (status->state == PROBE_OFF)
		return;
	if (ebpf->unusable || ebpf->no_functions)
		log_warn("%s is not timed: %s", function, status->reason);
	else
		ebpf->collector->refusal = text_phrase(
			"--time-function: the kernel does not let %s be probed, as when it is marked notrace or takes too many arguments (%s).%s",
			function, status->reason, function_near_names(function));
}

/*
 * Attaching to a function makes the kernel drop the returns of the calls that are under way. So if
 * another probe hooks it too, each loses a few timings whenever the other is attached for a window.
 */
static void time_function(struct ebpf_context *ebpf, const char *function, unsigned int index,
			  double part)
{
	const char *name = text_phrase(FUNCTION_PREFIX "%s", function);
	const struct method methods[] = {
		{ "fentry", NULL, "call_exit call_enter",
		  "misses calls that the compiler has inlined", .function = function },
		{},
	};

	ebpf->settings.function = index;

	struct probe *probe = probe_open(ebpf, name, function_bpf__elf_bytes, methods);

	if (!probe) {
		explain_failure(ebpf, function, name);
		return;
	}

	void *calls = mmap(NULL, CALLS_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
			   probe_map(probe, "calls"), 0);
	const struct governed governed = {
		GROUP_FIRST_FUNCTION + index,
		part,
		{ probe },
		.wakeups = probe_map(probe, "own_wakeups"),
		.flights = { calls == MAP_FAILED
				     ? NULL
				     : collector_own(ebpf->collector, calls, unmap_calls),
			     sizeof(struct call), (size_t)CALL_SETS * CALL_WAYS },
	};
	struct governor *governor = governor_start(ebpf, &governed);

	windowed_follow(series_of(ebpf, name, index), probe, governor,
			&ebpf->shared->untimed_calls[index]);
}

static void functions_open(struct collector *collector)
{
	const GPtrArray *functions = collector->options.functions;

	for (unsigned int i = 0; functions && i < functions->len; i++)
		time_function(collector->ebpf, functions->pdata[i], i,
			      BUDGET_FUNCTIONS / functions->len);
}

const struct source functions_source = { "function", function_metrics, functions_open };
