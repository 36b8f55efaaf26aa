// SPDX-License-Identifier: GPL-2.0-or-later
#include "profiler/profiler.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/text.h"
#include "base/thread.h"
#include "base/units.h"
#include "profiler/replay.h"
#include "symbols/kallsyms.h"

/* How often the rings are read: soon enough that most processes and their files are still there. */
#define READ_INTERVAL_MS 250
#define FOLLOW_CPUS_NS (900 * NS_PER_MS)

struct cut {
	uint64_t at_ns;
	void *cookie;
};

struct profiler {
	struct profiler_options options;
	struct probe_status status;
	struct perf_settings settings;
	struct perf_rings *rings;
	struct elf_reader *reader;
	struct replay replay;
	int wake;
	pthread_t worker; /* 0 unless it is sampling */

	GMutex lock; /* guards the rest */
	GArray *cuts;
	bool stopping;
};

/* Replays the records before a time. Later ones wait: another CPU may still add earlier ones. */
static void replay_until(struct profiler *profiler, const GArray *queue, uint64_t until_ns)
{
	const struct perf_record *records = (const void *)queue->data;
	unsigned int count = 0;

	while (count < queue->len && records[count].time_ns < until_ns)
		replay_record(&profiler->replay, &records[count++]);
	perf_rings_drop(profiler->rings, count);
}

/* Returns false after the last batch. */
static bool handle_batch(struct profiler *profiler, GArray *cuts)
{
	/* Under the lock, so that every cut before `now_ns` is in hand. */
	g_mutex_lock(&profiler->lock);
	const uint64_t now_ns = clock_ns();
	const bool stopping = profiler->stopping;

	g_array_append_vals(cuts, profiler->cuts->data, profiler->cuts->len);
	g_array_set_size(profiler->cuts, 0);
	g_mutex_unlock(&profiler->lock);

	const GArray *queue = perf_rings_read(profiler->rings);

	replay_prepare(&profiler->replay, queue, now_ns);
	for_each_value(const struct cut, cut, cuts) {
		const uint64_t start_ns = profiler->replay.start_ns;

		replay_until(profiler, queue, cut->at_ns);
		profiler->options.sink(replay_cut(&profiler->replay, cut->at_ns), start_ns,
				       cut->cookie, profiler->options.context);
	}
	g_array_set_size(cuts, 0);
	if (!stopping)
		replay_until(profiler, queue, now_ns);
	return !stopping;
}

static void *work(void *context)
{
	struct profiler *profiler = context;
	g_autoptr(GArray) cuts = g_array_new(false, false, sizeof(struct cut));
	uint64_t followed_ns = clock_ns();
	eventfd_t wakes;

	for (;;) {
		if (poll(&(struct pollfd){ profiler->wake, POLLIN }, 1, READ_INTERVAL_MS) > 0)
			eventfd_read(profiler->wake, &wakes);
		if (!handle_batch(profiler, cuts))
			return NULL;
		if (clock_ns() - followed_ns >= FOLLOW_CPUS_NS) {
			perf_rings_follow_cpus(profiler->rings);
			followed_ns = clock_ns();
		}
	}
}

static bool is_refusal(int result)
{
	return result == -EACCES || result == -EPERM;
}

static int open_rings(struct profiler *profiler)
{
	struct perf_settings *settings = &profiler->settings;
	int result;

	settings->period_ns = NS_PER_S / profiler->options.hz;
	settings->stack_bytes = (size_t)profiler->options.stack_kib << 10;
	settings->cgroup_ids = scopes_use_ids(profiler->replay.scopes);
	result = perf_rings_open(settings, &profiler->rings);
	if (is_refusal(result) && profiler->options.children_of) {
		settings->children_of = profiler->options.children_of;
		result = perf_rings_open(settings, &profiler->rings);
	}
	if (is_refusal(result))
		return fail(result,
			    "the kernel refuses perf events; root, or CAP_PERFMON, would add "
			    "CPU profiles of the kernel and of every process");
	return result;
}

static int start(struct profiler *profiler)
{
	if (profiler->options.hz > PROFILE_MAX_HZ)
		return fail(-EUSAGE, "--profile-hz is at most %d", PROFILE_MAX_HZ);
	profiler->wake = profiler->settings.wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (profiler->wake < 0)
		return fail_errno("cannot wait for perf events");
	profiler->reader = elf_reader_new();
	profiler->replay = (struct replay){
		.settings = &profiler->settings,
		.processes = processes_new(profiler->reader),
		.scopes = scopes_new("", profiler->options.cgroup_depth),
		.profile = profile_new(),
	};
	/* The probes are loaded by now, and the rings tell only of code that is made from here on.
	 */
	if (geteuid() == 0)
		kallsyms_read();
	TRY(open_rings(profiler));
	profiler->replay.start_ns = clock_ns();
	return thread_start(&profiler->worker, "rs-profiler", 0, work, profiler);
}

static const char *limits_of(const struct profiler *profiler)
{
	const char *failure = elf_reader_failure(profiler->reader);

	return text_both(
		profiler->settings.children_of
			? "root, or CAP_PERFMON, would add the kernel and every other process"
			: NULL,
		"; ",
		failure ? text_phrase("stacks follow frame pointers alone: %s", failure) : NULL);
}

static struct probe_status status_after(const struct profiler *profiler, int result)
{
	if (result < 0)
		return (struct probe_status){ PROFILE_PROBE_NAME, PROBE_UNAVAILABLE, NULL,
					      text_intern(error_text()) };

	const char *limits = limits_of(profiler);
	const char *method =
		text_phrase("perf cpu-clock at %u Hz%s", profiler->options.hz,
			    profiler->settings.children_of ? ", user code of the command" : "");

	if (!elf_reader_failure(profiler->reader))
		method = text_phrase("%s, " PROFILE_UNWINDING " %zu KiB", method,
				     profiler->settings.stack_bytes >> 10);
	return (struct probe_status){ PROFILE_PROBE_NAME, PROBE_ON, method,
				      limits && *limits ? limits : NULL };
}

struct profiler *profiler_open(const struct profiler_options *options)
{
	struct profiler *profiler = NEW(struct profiler, 1);

	profiler->options = *options;
	profiler->wake = -1;
	profiler->cuts = g_array_sized_new(false, false, sizeof(struct cut), 64);
	g_mutex_init(&profiler->lock);
	if (options->hz)
		profiler->status = status_after(profiler, start(profiler));
	else
		profiler->status = (struct probe_status){ PROFILE_PROBE_NAME, PROBE_OFF, NULL,
							  "switched off by --profile-hz 0" };
	return profiler;
}

const struct probe_status *profiler_status(const struct profiler *profiler)
{
	return &profiler->status;
}

bool profiler_cut(struct profiler *profiler, void *cookie)
{
	struct cut cut = { .cookie = cookie };

	if (!profiler->worker)
		return false;
	g_mutex_lock(&profiler->lock);
	cut.at_ns = clock_ns();
	g_array_append_val(profiler->cuts, cut);
	g_mutex_unlock(&profiler->lock);
	eventfd_write(profiler->wake, 1);
	return true;
}

void profiler_free(struct profiler *profiler)
{
	if (!profiler)
		return;
	if (profiler->worker) {
		g_mutex_lock(&profiler->lock);
		profiler->stopping = true;
		g_mutex_unlock(&profiler->lock);
		eventfd_write(profiler->wake, 1);
		pthread_join(profiler->worker, NULL);
	}
	/* It need not be told of each file that is closed. */
	if (profiler->reader)
		elf_reader_stop(profiler->reader);
	processes_free(profiler->replay.processes);
	elf_reader_free(profiler->reader);
	perf_rings_free(profiler->rings);
	scopes_free(profiler->replay.scopes);
	profile_free(profiler->replay.profile);
	close_cleanup(&profiler->wake);
	g_array_unref(profiler->cuts);
	g_mutex_clear(&profiler->lock);
	g_free(profiler);
}
