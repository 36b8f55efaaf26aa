// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A look rereads open descriptors, and compares their raw text with the last. Only if that differs
 * are the settings read as the environment's are, which costs many times as much.
 */
#include "record/setting_watch.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/text.h"
#include "base/thread.h"
#include "collect/environment/environment.h"
#include "collect/setting_changes.h"
#include "collect/text_file.h"

/* Less than a second, so that each sample of the default interval has a look. */
#define LOOK_EVERY_NS (900 * NS_PER_MS)
/* Markers may come faster than looks. This long a pause follows each, unless the writer waits. */
#define PAUSE_US (20 * G_TIME_SPAN_MILLISECOND)
/* A slow write of a setting holds up a look, and must not hold up commits for longer than this. */
#define WAIT_US G_TIME_SPAN_SECOND

enum {
	STACK_BYTES = 256 * 1024,
	/* The kernel allocates as much as a read of a sysctl asks for. */
	VALUE_BYTES = 120,
	/* Under this limit on descriptors, each look opens the files anew. */
	DESCRIPTORS_TO_KEEP_OPEN = 1024,
	SWAPS_USED_FIELD = 3,
};

struct finding {
	uint64_t look;
	GPtrArray *events;
};

struct setting_watch {
	pthread_t thread;
	uint64_t asked_ns; /* the sampling thread's own */

	GMutex lock; /* guards this group, and is never held during a look */
	GCond changed;
	uint64_t asked;
	uint64_t done;
	bool ends_phase;
	bool is_idle;
	bool is_awaited;
	bool is_overdue; /* the writer has given up waiting for the look under way */
	bool stopping;
	GArray *findings;

	/* The thread's own. */
	const char *root;
	GArray *files; /* of struct text_file */
	struct text_file swaps;
	GString *buffer;
	GString *text;
	GString *earlier_text;
	GPtrArray *settings;
	struct setting_changes changes;
};

static void append_value(GString *text, struct text_file *file)
{
	char value[VALUE_BYTES];

	if (file->fd < 0)
		file->fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	const ssize_t bytes = pread(file->fd, value, sizeof(value), 0);

	g_string_append_len(text, value, MAX(bytes, 0));
	g_string_append_c(text, '\n');
	if (bytes < 0 || !file->keep_open) {
		close_cleanup(&file->fd);
		file->fd = -1;
	}
}

/* All but how much of each area is in use, and the padding that depends on it. */
static void append_swaps(GString *text, const char *swaps)
{
	unsigned int field = 0;

	for (const char *at = swaps; at && *at; at++) {
		if (*at == '\n')
			field = 0;
		else if (g_ascii_isspace(*at))
			field += !g_ascii_isspace(at[1]);
		else if (field != SWAPS_USED_FIELD)
			g_string_append_c(text, *at);
	}
}

static bool text_has_changed(struct setting_watch *watch)
{
	GString *text = g_string_truncate(watch->earlier_text, 0);

	watch->earlier_text = watch->text;
	watch->text = text;
	for_each_value(struct text_file, file, watch->files)
		append_value(text, file);
	append_swaps(text, text_file_read(&watch->swaps, watch->buffer));
	return !g_string_equal(text, watch->earlier_text);
}

static void compare_settings(struct setting_watch *watch, GPtrArray *events)
{
	g_autoptr(GPtrArray) now = pairs_new();

	environment_of_settings(watch->root, now, NULL);

	/* The kernel works some sizes out again as memory comes and goes. */
	for_each(const struct pair *, earlier, watch->settings) {
		const char *value = pairs_get(now, earlier->key);

		if (!value || environment_same(earlier->key, earlier->value, value))
			pairs_set(now, earlier->key, earlier->value);
	}
	setting_changes_find(&watch->changes, "", watch->settings, now, NULL, events);
	g_ptr_array_unref(watch->settings);
	watch->settings = g_steal_pointer(&now);
}

static void pause_after_look(struct setting_watch *watch)
{
	const int64_t end_us = g_get_monotonic_time() + PAUSE_US;

	while (!watch->is_awaited && !watch->stopping &&
	       g_cond_wait_until(&watch->changed, &watch->lock, end_us))
		;
}

static void *work(void *data)
{
	struct setting_watch *watch = data;
	g_autoptr(GPtrArray) events = pairs_new();

	g_mutex_lock(&watch->lock);
	while (!watch->stopping) {
		const uint64_t asked = watch->asked;
		const bool ends_phase = watch->ends_phase;

		watch->is_idle = asked == watch->done;
		if (watch->is_idle) {
			g_cond_wait(&watch->changed, &watch->lock);
			continue;
		}
		watch->ends_phase = false;
		g_mutex_unlock(&watch->lock);
		if (text_has_changed(watch))
			compare_settings(watch, events);
		if (ends_phase)
			setting_changes_end_phase(&watch->changes, events);
		g_mutex_lock(&watch->lock);

		/* Of several looks, the first gets them: whoever set a marker has waited since. */
		if (events->len) {
			g_array_append_vals(watch->findings,
					    &(struct finding){ watch->done + 1, events }, 1);
			events = pairs_new();
		}
		watch->done = asked;
		watch->is_awaited = watch->is_overdue = false;
		g_cond_broadcast(&watch->changed);
		if (ends_phase)
			pause_after_look(watch);
	}
	g_mutex_unlock(&watch->lock);
	return NULL;
}

uint64_t setting_watch_ask(struct setting_watch *watch, uint64_t now_ns, bool ends_phase)
{
	if (!ends_phase && now_ns - watch->asked_ns < LOOK_EVERY_NS)
		return 0;
	watch->asked_ns = now_ns;

	scoped_lock(&watch->lock);
	watch->ends_phase |= ends_phase;
	if (watch->is_idle)
		g_cond_broadcast(&watch->changed);
	return ++watch->asked;
}

GPtrArray *setting_watch_take(struct setting_watch *watch, uint64_t look)
{
	const int64_t end_us = g_get_monotonic_time() + WAIT_US;
	GPtrArray *events = NULL;

	scoped_lock(&watch->lock);
	while (watch->done < look && !watch->is_overdue) {
		watch->is_awaited = true;
		g_cond_broadcast(&watch->changed);
		if (!g_cond_wait_until(&watch->changed, &watch->lock, end_us))
			watch->is_overdue = watch->done < look;
	}
	while (watch->findings->len) {
		const struct finding *first = &g_array_index(watch->findings, struct finding, 0);

		if (first->look > look)
			break;
		events = events ?: pairs_new();
		pairs_add_all(events, first->events);
		g_array_remove_index(watch->findings, 0);
	}
	return events;
}

static void finding_clear(void *data)
{
	g_ptr_array_unref(((struct finding *)data)->events);
}

int setting_watch_open(const char *root, struct setting_watch **opened)
{
	scoped(setting_watch_free) struct setting_watch *watch = NEW(struct setting_watch, 1);
	g_autoptr(GPtrArray) paths = strings_new();
	struct rlimit limit = {};

	getrlimit(RLIMIT_NOFILE, &limit);

	const bool keep_open = limit.rlim_cur >= DESCRIPTORS_TO_KEEP_OPEN;

	*watch = (struct setting_watch){
		.findings = g_array_new(false, false, sizeof(struct finding)),
		.root = root,
		.files = g_array_new(false, false, sizeof(struct text_file)),
		.swaps = text_file_at(root, "proc/swaps", keep_open),
		.buffer = g_string_new(NULL),
		.text = g_string_new(NULL),
		.earlier_text = g_string_new(NULL),
		.settings = pairs_new(),
	};
	g_mutex_init(&watch->lock);
	g_cond_init(&watch->changed);
	g_array_set_clear_func(watch->findings, finding_clear);
	g_array_set_clear_func(watch->files, text_file_clear);
	environment_of_settings(root, watch->settings, paths);
	for_each(const char *, path, paths)
		g_array_append_vals(watch->files,
				    &(struct text_file){ g_strdup(path), -1, keep_open }, 1);

	/* This opens the files. A change since the reading above must show at the first look. */
	text_has_changed(watch);
	g_string_truncate(watch->text, 0);
	TRY(thread_start(&watch->thread, "settings", STACK_BYTES, work, watch));
	*opened = g_steal_pointer(&watch);
	return 0;
}

void setting_watch_free(struct setting_watch *watch)
{
	if (!watch)
		return;
	g_mutex_lock(&watch->lock);
	watch->stopping = true;
	g_cond_broadcast(&watch->changed);
	g_mutex_unlock(&watch->lock);
	if (watch->thread)
		pthread_join(watch->thread, NULL);
	g_mutex_clear(&watch->lock);
	g_cond_clear(&watch->changed);
	g_array_unref(watch->findings);
	g_array_unref(watch->files);
	text_file_clear(&watch->swaps);
	g_string_free(watch->buffer, true);
	g_string_free(watch->text, true);
	g_string_free(watch->earlier_text, true);
	g_ptr_array_unref(watch->settings);
	setting_changes_clear(&watch->changes);
	g_free(watch);
}
