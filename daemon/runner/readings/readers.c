// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/readings/readers.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/lists.h"
#include "base/thread.h"
#include "control/protocol.h"
#include "record/recording.h"
#include "runner/readings/worker.h"

#define LIMIT_NS NS_PER_S
/* The first reading may have to load a program, and nothing is being recorded yet. */
#define FIRST_LIMIT_NS (3 * NS_PER_S)
/* /proc tells a process's start in ticks, and the workers must be told from the command by that. */
#define HEAD_START_US 20000

struct sample {
	struct announced_sample announced;
	bool is_of_files;  /* the commands have just been read */
	GString *lists[2]; /* of the counters and of the gauges, each item after a comma */
};

struct reader {
	struct reading_spec spec;
	struct reading_worker worker;
	uint64_t next;	   /* the number of the first sample that it has not dealt with */
	uint64_t asked_ns; /* 0 unless it is reading */
	bool is_for_next;  /* else that reading comes too late to be of use */
	bool is_late;	   /* nothing waits for it until it has been in time again */
	bool has_warned;
	GString *numbers;      /* that it gave the sample before */
	unsigned int had_keys; /* in its latest reading */
};

struct readers {
	GArray *all;
	GHashTable *keys; /* NAME.KEY of all that were ever sent */
	GQueue samples;	  /* that lack their request; their numbers are consecutive */
	uint64_t latest;  /* of those that were announced */
	int epoll;
	int timer;
	uint64_t limit_ns;
};

static void warn(struct reader *reader, const char *trouble)
{
	if (!reader->has_warned)
		log_warn("%s has gaps: %s", reading_spec_title(&reader->spec), trouble);
	reader->has_warned = true;
}

static void keep_numbers(const struct readers *readers, struct reader *reader, char *const *items)
{
	unsigned int count = 0;

	for (; *items; items++, count++) {
		g_autofree char *key = g_strdup_printf("%s.%.*s", reader->spec.name,
						       (int)strcspn(*items, ":"), *items);

		if (g_hash_table_size(readers->keys) == READINGS_MAX &&
		    !g_hash_table_contains(readers->keys, key)) {
			warn(reader, text_phrase("all sources together may have at most %d keys",
						 READINGS_MAX));
			continue;
		}
		g_hash_table_add(readers->keys, g_steal_pointer(&key));
		g_string_append_printf(reader->numbers, ",%s.%s", reader->spec.name, *items);
	}
	if (count < reader->had_keys)
		warn(reader, "it has fewer keys than before");
	reader->had_keys = count;
}

/* NULL once it has dealt with all. */
static struct sample *next_of(struct readers *readers, const struct reader *reader)
{
	const struct sample *first = g_queue_peek_head(&readers->samples);

	return first ? g_queue_peek_nth(&readers->samples, reader->next - first->announced.number)
		     : NULL;
}

static void give_numbers(struct readers *readers, struct reader *reader)
{
	g_string_append(next_of(readers, reader)->lists[reader->spec.is_gauge],
			reader->numbers->str);
	reader->next++;
	reader->is_for_next = false;
}

static void give_nothing(struct readers *readers, struct reader *reader)
{
	g_string_truncate(reader->numbers, 0);
	give_numbers(readers, reader);
}

/* The first boundary that the reader has not dealt with, or NULL. */
static const struct announced_sample *boundary_of(const struct readers *readers,
						  const struct reader *reader)
{
	for (const GList *link = readers->samples.head; link; link = link->next) {
		const struct announced_sample *announced =
			&((struct sample *)link->data)->announced;

		if (announced->ends_phase && announced->number >= reader->next)
			return announced;
	}
	return NULL;
}

/* Leaves a gap if the benchmark has got too far past the end of the phase that is being read. */
static bool misses_marker(struct readers *readers, struct reader *reader)
{
	const struct announced_sample *boundary = boundary_of(readers, reader);

	if (!boundary || boundary->is_awaited || clock_ns() <= boundary->clock_ns + LATE_NS)
		return false;
	warn(reader, "it could not be read in time for a marker");
	give_nothing(readers, reader);
	return true;
}

static void take_answer(struct readers *readers, struct reader *reader)
{
	g_auto(GStrv) answer = NULL;

	if (reading_worker_take(&reader->worker, &answer) < 0) {
		warn(reader, error_text());
		epoll_ctl(readers->epoll, EPOLL_CTL_DEL, reader->worker.socket, NULL);
		reading_worker_stop(&reader->worker);
	} else if (*answer[0]) {
		warn(reader, answer[0]);
	}
	reader->is_late &= clock_ns() - reader->asked_ns > readers->limit_ns;
	reader->asked_ns = 0;
	if (!reader->is_for_next || misses_marker(readers, reader))
		return;
	g_string_truncate(reader->numbers, 0);
	if (answer)
		keep_numbers(readers, reader, answer + 1);
	give_numbers(readers, reader);
}

/* Asks an idle worker, or else settles the sample without it. */
static void deal_with(struct readers *readers, struct reader *reader, const struct sample *sample)
{
	const struct announced_sample *announced = &sample->announced;
	const bool is_overtaken = !announced->ends_phase && announced->number < readers->latest;

	if (sample->is_of_files ? reader->spec.is_command : is_overtaken) {
		/* A counter's gain shows in a later sample of the same phase. */
		(reader->spec.is_gauge ? give_nothing : give_numbers)(readers, reader);
	} else if (misses_marker(readers, reader)) {
		return;
	} else if (reading_worker_ask(&reader->worker) < 0) {
		give_nothing(readers, reader);
	} else {
		reader->asked_ns = clock_ns();
		reader->is_for_next = true;
	}
}

/* Returns when it is to be given up, or UINT64_MAX if nothing waits for it. */
static uint64_t advance_reader(struct readers *readers, struct reader *reader)
{
	for (const struct sample *sample; (sample = next_of(readers, reader));) {
		const uint64_t deadline_ns = reader->asked_ns + readers->limit_ns;

		if (!reader->asked_ns) {
			deal_with(readers, reader, sample);
		} else if (reader->is_late) {
			give_nothing(readers, reader);
		} else if (clock_ns() < deadline_ns) {
			return deadline_ns;
		} else {
			warn(reader, text_phrase("it did not answer within %s",
						 format_ns((double)readers->limit_ns).text));
			reader->is_late = true;
		}
	}
	return UINT64_MAX;
}

static void sample_free(void *data)
{
	struct sample *sample = data;

	g_string_free(sample->lists[0], true);
	g_string_free(sample->lists[1], true);
	g_free(sample);
}

/* NULL unless every source has dealt with the first sample. */
static char *take_request(struct readers *readers)
{
	const struct sample *sample = g_queue_peek_head(&readers->samples);

	for_each_value(const struct reader, reader, readers->all)
		if (!sample || reader->next <= sample->announced.number)
			return NULL;
	g_assert(sample);

	GString *line = line_for_readings(sample->announced.number);

	for (int is_gauge = 0; is_gauge <= 1; is_gauge++)
		line_add_option(line, is_gauge ? "gauges" : "counters",
				sample->lists[is_gauge]->len ? sample->lists[is_gauge]->str + 1
							     : NULL);
	sample_free(g_queue_pop_head(&readers->samples));
	return g_string_free(line, false);
}

char *readers_advance(struct readers *readers)
{
	struct epoll_event events[READING_SPECS_MAX + 1];
	const int count = epoll_wait(readers->epoll, events, G_N_ELEMENTS(events), 0);
	struct itimerspec alarm = {};
	uint64_t due_ns = UINT64_MAX;

	for (int i = 0; i < count; i++)
		if (events[i].data.ptr)
			take_answer(readers, events[i].data.ptr);
	for_each_value(struct reader, reader, readers->all) {
		const uint64_t own_ns = advance_reader(readers, reader);

		due_ns = MIN(due_ns, own_ns);
	}
	if (due_ns != UINT64_MAX)
		alarm.it_value =
			(struct timespec){ (time_t)(due_ns / NS_PER_S), (long)(due_ns % NS_PER_S) };
	timerfd_settime(readers->timer, TFD_TIMER_ABSTIME, &alarm, NULL);
	return take_request(readers);
}

static char *await_request(struct readers *readers)
{
	char *request;

	while (!(request = readers_advance(readers)))
		thread_poll_until(&(struct pollfd){ readers->epoll, POLLIN }, 1, UINT64_MAX);
	return request;
}

static char *read_for_opening(struct readers *readers, bool is_of_files)
{
	g_queue_clear_full(&readers->samples, sample_free);
	readers->latest = 0;
	for_each_value(struct reader, reader, readers->all) {
		reader->next = 1;
		reader->is_for_next = false;
	}
	readers_ask(readers,
		    (struct announced_sample){ 1, .ends_phase = true, .is_awaited = true });
	((struct sample *)g_queue_peek_head(&readers->samples))->is_of_files = is_of_files;
	return await_request(readers);
}

/* Files are read again once the commands are done, to be as near to the run's start as can be. */
char *readers_open_hold(struct readers *readers)
{
	g_free(read_for_opening(readers, false));
	readers->limit_ns = LIMIT_NS;
	return read_for_opening(readers, true);
}

void readers_ask(struct readers *readers, struct announced_sample announced)
{
	if (announced.number != readers->latest + 1)
		return;

	struct sample *sample = NEW(struct sample, 1);

	/* If another boundary can follow, the benchmark did not stand still. */
	for (const GList *link = readers->samples.head; link && announced.ends_phase;
	     link = link->next)
		((struct sample *)link->data)->announced.is_awaited = false;
	*sample = (struct sample){ announced, .lists = { g_string_new(NULL), g_string_new(NULL) } };
	g_queue_push_tail(&readers->samples, sample);
	readers->latest++;
}

bool readers_are_busy(const struct readers *readers)
{
	return readers->samples.length;
}

int readers_fd(const struct readers *readers)
{
	return readers->epoll;
}

static int watch(const struct readers *readers, int fd, struct reader *reader)
{
	struct epoll_event event = { EPOLLIN, { reader } };

	if (epoll_ctl(readers->epoll, EPOLL_CTL_ADD, fd, &event) < 0)
		return fail_errno("cannot wait for readings");
	return 0;
}

int readers_start(const GArray *specs, struct readers **started)
{
	scoped(readers_free) struct readers *readers = NEW(struct readers, 1);

	*readers = (struct readers){ ARRAY_OF(struct reader),
				     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
				     G_QUEUE_INIT,
				     .epoll = epoll_create1(EPOLL_CLOEXEC),
				     .timer = timerfd_create(CLOCK_BOOTTIME,
							     TFD_CLOEXEC | TFD_NONBLOCK),
				     .limit_ns = FIRST_LIMIT_NS };
	for_each_value(const struct reading_spec, spec, specs)
		g_array_append_vals(readers->all,
				    &(struct reader){ *spec, .numbers = g_string_new(NULL) }, 1);
	TRY(watch(readers, readers->timer, NULL));
	for_each_value(struct reader, reader, readers->all) {
		TRY(reading_worker_start(&reader->spec, &reader->worker));
		TRY(watch(readers, reader->worker.socket, reader));
	}
	g_usleep(HEAD_START_US);
	*started = g_steal_pointer(&readers);
	return 0;
}

void readers_free(struct readers *readers)
{
	if (!readers)
		return;
	for_each_value(struct reader, reader, readers->all) {
		reading_worker_stop(&reader->worker);
		g_string_free(reader->numbers, true);
	}
	g_queue_clear_full(&readers->samples, sample_free);
	g_array_unref(readers->all);
	g_hash_table_unref(readers->keys);
	close_cleanup(&readers->epoll);
	close_cleanup(&readers->timer);
	g_free(readers);
}
