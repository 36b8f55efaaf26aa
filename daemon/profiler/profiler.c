// SPDX-License-Identifier: GPL-2.0-or-later
#include "profiler/profiler.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/text.h"
#include "base/thread.h"
#include "base/units.h"
#include "profiler/waits.h"
#include "symbols/kallsyms.h"

/* How often the rings are read: soon enough that most processes and their files are still there. */
#define READ_INTERVAL_MS 250
#define FOLLOW_CPUS_NS (900 * NS_PER_MS)

enum {
	/* While the worker is held up, later waits lose their stacks. */
	UNNAMED_WAITS_MAX = 4096
};

/* Something from another thread, to be handled at its time among the records. It owns its data. */
struct note {
	void (*handle)(struct profiler *profiler, const struct note *note);
	void *data;
	uint64_t number;
	uint64_t at_ns;
};

struct profiler {
	struct profiler_options options;
	struct probe_status status;
	struct perf_settings settings;
	struct perf_rings *rings;
	struct elf_reader *reader;
	struct replay replay;
	struct waits waits;
	int wake;
	pthread_t worker; /* 0 unless it is sampling */

	GMutex lock; /* guards the rest */
	GArray *notes;
	unsigned int unnamed_waits; /* among those */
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

static void handle_cut(struct profiler *profiler, const struct note *note)
{
	const uint64_t start_ns = profiler->replay.start_ns;
	struct profile *profile = replay_cut(&profiler->replay, note->at_ns);

	profiler->options.sink(profile, waits_cut(&profiler->waits, profile->seconds), start_ns,
			       note->data, profiler->options.context);
}

static void handle_wait(struct profiler *profiler, const struct note *note)
{
	waits_name(&profiler->waits, &profiler->replay, note->data);
	wait_release(note->data);
}

/* They are dated to the middle of their sample. */
static void handle_weights(struct profiler *profiler, const struct note *note)
{
	const uint64_t start_ns = profiler->replay.start_ns;

	waits_add(&profiler->waits, note->data,
		  (MAX(note->at_ns - note->number / 2, start_ns) - start_ns) / NS_PER_S);
	g_array_unref(note->data);
}

static void handle_members(struct profiler *profiler, const struct note *note)
{
	g_clear_pointer(&profiler->replay.members.roles, g_hash_table_unref);
	profiler->replay.members = (struct members){ note->data, (int)note->number };
}

/* Returns false after the last batch. */
static bool handle_batch(struct profiler *profiler, GArray *notes)
{
	/* Under the lock, so that every note before `now_ns` is in hand. */
	g_mutex_lock(&profiler->lock);
	const uint64_t now_ns = clock_ns();
	const bool stopping = profiler->stopping;

	g_array_append_vals(notes, profiler->notes->data, profiler->notes->len);
	g_array_set_size(profiler->notes, 0);
	profiler->unnamed_waits = 0;
	g_mutex_unlock(&profiler->lock);

	const GArray *queue = perf_rings_read(profiler->rings);

	replay_prepare(&profiler->replay, queue, now_ns);
	for_each_value(const struct note, note, notes) {
		replay_until(profiler, queue, note->at_ns);
		note->handle(profiler, note);
	}
	g_array_set_size(notes, 0);
	if (!stopping)
		replay_until(profiler, queue, now_ns);
	return !stopping;
}

static void *work(void *context)
{
	struct profiler *profiler = context;
	g_autoptr(GArray) notes = g_array_new(false, false, sizeof(struct note));
	uint64_t followed_ns = clock_ns();
	eventfd_t wakes;

	for (;;) {
		if (poll(&(struct pollfd){ profiler->wake, POLLIN }, 1, READ_INTERVAL_MS) > 0)
			eventfd_read(profiler->wake, &wakes);
		if (!handle_batch(profiler, notes))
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

/* It runs at one sample in so many, unless they are too few, or could be in step with the tick. */
static void plan_clock_program(struct perf_settings *settings, struct clock_program program,
			       unsigned int hz)
{
	if (settings->period_ns > 2 * program.period_ns || hz % 2 == 0 || hz % 5 == 0)
		return;
	settings->program = program.fd;
	settings->program_every = (program.period_ns - 1) / settings->period_ns + 1;
}

static int open_rings(struct profiler *profiler)
{
	struct perf_settings *settings = &profiler->settings;
	int result;

	settings->period_ns = NS_PER_S / profiler->options.hz;
	settings->stack_bytes = (size_t)profiler->options.stack_kib << 10;
	settings->cgroup_ids = scopes_use_ids(profiler->replay.scopes);
	plan_clock_program(settings, profiler->options.clock_program, profiler->options.hz);
	result = perf_rings_open(settings, &profiler->rings);
	if (result < 0 && settings->program) {
		settings->program = 0;
		result = perf_rings_open(settings, &profiler->rings);
	}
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
	/* The probes are loaded by now, and the rings tell only of code that is made later. */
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
	profiler->notes = g_array_sized_new(false, false, sizeof(struct note), 64);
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

static void add_note(struct profiler *profiler, struct note note)
{
	scoped_lock(&profiler->lock);
	struct wait *wait = note.handle == handle_wait ? note.data : NULL;

	if (wait && wait->report && ++profiler->unnamed_waits == UNNAMED_WAITS_MAX / 8)
		eventfd_write(profiler->wake, 1);
	if (wait && profiler->unnamed_waits > UNNAMED_WAITS_MAX)
		g_clear_pointer(&wait->report, g_free);
	note.at_ns = clock_ns();
	g_array_append_val(profiler->notes, note);
}

static void note_wait(struct wait *wait, void *profiler)
{
	add_note(profiler, (struct note){ handle_wait, wait });
}

static void note_weights(GArray *waits, uint64_t length_ns, void *profiler)
{
	add_note(profiler, (struct note){ handle_weights, waits, length_ns });
}

static void note_members(struct members members, void *profiler)
{
	add_note(profiler, (struct note){ handle_members, members.roles, members.holder });
}

struct wait_sink profiler_wait_sink(struct profiler *profiler)
{
	if (!profiler->worker)
		return (struct wait_sink){};
	return (struct wait_sink){ note_wait, note_weights, note_members, profiler,
				   profiler->settings.program != 0 };
}

bool profiler_cut(struct profiler *profiler, void *cookie)
{
	if (!profiler->worker)
		return false;
	add_note(profiler, (struct note){ handle_cut, cookie });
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
	profile_free(waits_cut(&profiler->waits, 0));
	g_clear_pointer(&profiler->replay.members.roles, g_hash_table_unref);
	g_array_unref(profiler->notes);
	g_mutex_clear(&profiler->lock);
	g_free(profiler);
}
