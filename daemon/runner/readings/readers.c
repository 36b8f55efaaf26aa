// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/readings/readers.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/lists.h"
#include "base/thread.h"
#include "control/protocol.h"
#include "runner/readings/worker.h"

#define LIMIT_NS NS_PER_S
/* The first reading may have to load a program, and nothing is being recorded yet. */
#define FIRST_LIMIT_NS (3 * NS_PER_S)
/* /proc tells a process's start in ticks, and the workers must be told from the command by that. */
#define HEAD_START_US 20000

struct reader {
	struct reading_spec spec;
	struct reading_worker worker;
	uint64_t asked_ns; /* 0 unless it is reading */
	bool is_in_round;  /* that reading was asked for in this round */
	bool is_late;	   /* nothing waits for it until it has been in time again */
	bool has_warned;
	GString *numbers;      /* of this round, as the request has them */
	unsigned int had_keys; /* in the reading before */
};

struct readers {
	GArray *all;
	GHashTable *keys; /* NAME.KEY of all that were ever sent */
	int epoll;
	int timer;
	uint64_t announced; /* the latest sample */
	uint64_t answered;
	uint64_t round;	      /* the sample that is being read for */
	uint64_t deadline_ns; /* of that; 0 between rounds */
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

static void take_answer(const struct readers *readers, struct reader *reader)
{
	g_auto(GStrv) answer = NULL;

	if (reading_worker_take(&reader->worker, &answer) < 0) {
		warn(reader, error_text());
		epoll_ctl(readers->epoll, EPOLL_CTL_DEL, reader->worker.socket, NULL);
		reading_worker_stop(&reader->worker);
	} else if (*answer[0]) {
		warn(reader, answer[0]);
	}
	if (answer && reader->is_in_round)
		keep_numbers(readers, reader, answer + 1);
	reader->is_late = clock_ns() - reader->asked_ns > readers->limit_ns;
	reader->asked_ns = 0;
	reader->is_in_round = false;
}

static void set_timer(const struct readers *readers)
{
	const struct itimerspec time = { .it_value = { (time_t)(readers->deadline_ns / NS_PER_S),
						       (long)(readers->deadline_ns % NS_PER_S) } };

	timerfd_settime(readers->timer, TFD_TIMER_ABSTIME, &time, NULL);
}

static void take_answers(const struct readers *readers)
{
	struct epoll_event events[READING_SPECS_MAX + 1];
	const int count = epoll_wait(readers->epoll, events, G_N_ELEMENTS(events), 0);

	for (int i = 0; i < count; i++)
		if (events[i].data.ptr)
			take_answer(readers, events[i].data.ptr);
}

static void start_round(struct readers *readers, bool with_commands)
{
	take_answers(readers);
	for_each_value(struct reader, reader, readers->all) {
		if (reader->spec.is_command && !with_commands)
			continue;
		g_string_truncate(reader->numbers, 0);
		if (reader->asked_ns || reading_worker_ask(&reader->worker) < 0)
			continue;
		reader->asked_ns = clock_ns();
		reader->is_in_round = true;
	}
	readers->round = readers->announced;
	readers->deadline_ns = clock_ns() + readers->limit_ns;
	set_timer(readers);
}

static char *request_of(const struct readers *readers)
{
	GString *line = line_for_readings(readers->round);

	for (int is_gauge = 0; is_gauge <= 1; is_gauge++) {
		g_autoptr(GString) list = g_string_new(NULL);

		for_each_value(const struct reader, reader, readers->all)
			if (reader->spec.is_gauge == is_gauge)
				g_string_append(list, reader->numbers->str);
		line_add_option(line, is_gauge ? "gauges" : "counters",
				list->len ? list->str + 1 : NULL);
	}
	return g_string_free(line, false);
}

static bool awaits_any(const struct readers *readers)
{
	for_each_value(const struct reader, reader, readers->all)
		if (reader->is_in_round && !reader->is_late)
			return true;
	return false;
}

static char *end_round(struct readers *readers)
{
	for_each_value(struct reader, reader, readers->all) {
		if (reader->is_in_round && !reader->is_late) {
			warn(reader, text_phrase("it did not answer within %s",
						 format_ns((double)readers->limit_ns).text));
			reader->is_late = true;
		}
		reader->is_in_round = false;
	}
	readers->answered = readers->round;
	readers->deadline_ns = 0;
	set_timer(readers);
	return request_of(readers);
}

char *readers_advance(struct readers *readers)
{
	if (!readers->deadline_ns && readers_are_busy(readers))
		start_round(readers, true);
	take_answers(readers);
	if (!readers->deadline_ns || (awaits_any(readers) && clock_ns() < readers->deadline_ns))
		return NULL;
	return end_round(readers);
}

char *readers_await(struct readers *readers)
{
	char *request;

	while (!(request = readers_advance(readers)))
		thread_poll_until(&(struct pollfd){ readers->epoll, POLLIN }, 1,
				  readers->deadline_ns);
	return request;
}

/* Files are read again once the commands are done, to be as near to the run's start as can be. */
char *readers_open_hold(struct readers *readers)
{
	readers->announced = 1;
	start_round(readers, true);
	g_free(readers_await(readers));
	readers->limit_ns = LIMIT_NS;
	start_round(readers, false);
	return readers_await(readers);
}

void readers_ask(struct readers *readers, uint64_t sample)
{
	readers->announced = MAX(readers->announced, sample);
}

bool readers_are_busy(const struct readers *readers)
{
	return readers->answered < readers->announced;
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
				     epoll_create1(EPOLL_CLOEXEC),
				     timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC | TFD_NONBLOCK),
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
	g_array_unref(readers->all);
	g_hash_table_unref(readers->keys);
	close_cleanup(&readers->epoll);
	close_cleanup(&readers->timer);
	g_free(readers);
}
