// SPDX-License-Identifier: GPL-2.0-or-later
/* The profile in memory. */
#include "store/profile.h"

#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "store/stack_table.h"

#define UNNAMED_PREFIX "[unknown "

struct profile_index {
	GStringChunk *strings;
	GHashTable *frames;
	struct stack_table *stacks;
	/* The interned texts of the last sample and frame, which the next often share. */
	struct stack latest;
	const char *latest_object;
	GHashTable *executables;
};

/*
 * Eight bytes at a time. Few objects share a long name that is no mark, so their lengths will do.
 */
static guint frame_hash(const void *key)
{
	const struct frame *frame = key;
	const char *name = frame->function;
	const size_t bytes = strlen(name);
	uint64_t hash = strlen(frame->object), word;

	if (bytes < sizeof(word) || *name == '[')
		return g_str_hash(name) + g_str_hash(frame->object);
	for (size_t at = 0; at < bytes; at += sizeof(word)) {
		memcpy(&word, name + MIN(at, bytes - sizeof(word)), sizeof(word));
		hash = hash_mixed(hash + word);
	}
	return (guint)hash;
}

static gboolean frame_equal(const void *left, const void *right)
{
	const struct frame *a = left, *b = right;

	return a->kernel == b->kernel && streq(a->function, b->function) &&
	       streq(a->object, b->object);
}

static guint executable_hash(const void *key)
{
	const struct executable *executable = key;

	return g_str_hash(executable->path) * 31 + g_str_hash(executable->build_id);
}

static gboolean executable_equal(const void *left, const void *right)
{
	const struct executable *a = left, *b = right;

	return streq(a->path, b->path) && streq(a->build_id, b->build_id);
}

struct profile *profile_new(void)
{
	struct profile *profile = NEW(struct profile, 1);

	profile->seconds = NAN;
	profile->frames = g_ptr_array_new_with_free_func(g_free);
	profile->stacks = g_ptr_array_new();
	profile->executables = g_ptr_array_new_with_free_func(g_free);
	profile->timeline = g_array_new(false, false, sizeof(struct sample_time));
	profile->index = NEW(struct profile_index, 1);
	profile->index->strings = g_string_chunk_new(4096);
	profile->index->frames = g_hash_table_new(frame_hash, frame_equal);
	profile->index->stacks = stack_table_new(profile->stacks);
	profile->index->executables = g_hash_table_new(executable_hash, executable_equal);
	return profile;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	g_hash_table_unref(profile->index->frames);
	stack_table_free(profile->index->stacks);
	g_hash_table_unref(profile->index->executables);
	g_string_chunk_free(profile->index->strings);
	g_free(profile->index);
	g_ptr_array_unref(profile->frames);
	g_ptr_array_unref(profile->stacks);
	g_ptr_array_unref(profile->executables);
	g_array_unref(profile->timeline);
	g_free(profile);
}

static const char *intern(struct profile *profile, const char *text)
{
	return g_string_chunk_insert_const(profile->index->strings, text);
}

/* Python and pprof refuse other text, and the kernel cuts a comm even within a character. */
static const char *as_utf8(struct profile *profile, const char *text)
{
	g_autofree char *valid = NULL;

	if (g_utf8_validate(text, -1, NULL))
		return text;
	valid = g_utf8_make_valid(text, -1);
	return intern(profile, valid);
}

/* The text as interned UTF-8, which is also left in *latest. That is NULL at first. */
static inline const char *intern_like(struct profile *profile, const char *text,
				      const char **latest)
{
	if (text != *latest && !(*latest && streq(text, *latest)))
		*latest = intern(profile, as_utf8(profile, text));
	return *latest;
}

/* The `stacks` view can't carry control characters. */
static const char *as_printable(struct profile *profile, const char *text)
{
	const char *at = text;
	g_autofree char *printable = NULL;

	while (*at >= ' ' && *at <= '~')
		at++;
	if (!*at)
		return text;
	printable = text_printable(text);
	return streq(printable, text) ? text : intern(profile, printable);
}

static const char *text_or(const char *text, const char *otherwise)
{
	return text && *text ? text : otherwise;
}

static struct frame frame_key(const char *object, const char *function, bool kernel)
{
	return (struct frame){
		.object = text_or(object, kernel ? OBJECT_KERNEL : ""),
		.function = text_or(function, FUNCTION_UNKNOWN),
		.kernel = kernel,
	};
}

const struct frame *profile_find_frame(const struct profile *profile, const char *object,
				       const char *function, bool kernel)
{
	const struct frame key = frame_key(object, function, kernel);

	return g_hash_table_lookup(profile->index->frames, &key);
}

const struct frame *profile_frame(struct profile *profile, const char *object, const char *function,
				  bool kernel)
{
	struct frame key = frame_key(object, function, kernel), *frame;

	key.object = intern_like(profile, key.object, &profile->index->latest_object);
	key.function = as_printable(profile, key.function);
	frame = g_hash_table_lookup(profile->index->frames, &key);
	if (frame)
		return frame;
	frame = NEW(struct frame, 1);
	frame->object = key.object;
	frame->function = g_string_chunk_insert(profile->index->strings, key.function);
	frame->kernel = kernel;
	frame->index = profile->frames->len;
	g_ptr_array_add(profile->frames, frame);
	g_hash_table_add(profile->index->frames, frame);
	return frame;
}

const struct frame *profile_unnamed_frame(struct profile *profile, const char *object,
					  const char *build_id, uint64_t address)
{
	const unsigned int index =
		profile_frame(
			profile, object,
			format_text(UNNAMED_PREFIX "%.8s+0x%" PRIx64 "]", build_id, address).text,
			false)
			->index;
	struct frame *frame = profile->frames->pdata[index];

	frame->build_id = frame->build_id ?: intern(profile, build_id);
	frame->address = address;
	return frame;
}

const struct frame *profile_copy_frame(struct profile *to, const struct frame *frame)
{
	if (frame->build_id)
		return profile_unnamed_frame(to, frame->object, frame->build_id, frame->address);
	return profile_frame(to, frame->object, frame->function, frame->kernel);
}

size_t unnamed_build_length(const char *function)
{
	const char *plus =
		g_str_has_prefix(function, UNNAMED_PREFIX) ? strchr(function, '+') : NULL;

	return plus ? (size_t)(plus - function) : 0;
}

bool frame_is_unnamed(const struct frame *frame)
{
	return streq(frame->function, FUNCTION_UNKNOWN) || unnamed_build_length(frame->function);
}

static void add_to_totals(struct profile *profile, const struct stack *sample)
{
	profile->weight += sample->weight;
	profile->cpu_ns += sample->cpu_ns;
	if (stack_is_lost(sample))
		profile->lost += sample->weight;
}

static void intern_texts(struct profile *profile, struct stack *key)
{
	struct stack *latest = &profile->index->latest;

	key->scope = intern_like(profile, text_or(key->scope, SCOPE_SYSTEM), &latest->scope);
	key->comm = intern_like(profile, key->comm ?: "", &latest->comm);
	key->cause = intern_like(profile, key->cause ?: "", &latest->cause);
	key->role = intern_like(profile, key->role ?: "", &latest->role);
}

const struct stack *profile_add(struct profile *profile, const struct stack *sample)
{
	struct stack key = *sample;
	const struct frame *lost;

	intern_texts(profile, &key);
	if (!key.depth) {
		lost = profile_frame(profile, NULL, FUNCTION_LOST, false);
		key.frames = &lost;
		key.depth = 1;
	}
	add_to_totals(profile, &key);
	return stack_table_add(profile->index->stacks, &key);
}

void profile_queue(struct profile *profile, struct stack *sample, unsigned int *index)
{
	g_assert(sample->depth >= 1 && sample->depth <= STACK_MAX_DEPTH);
	intern_texts(profile, sample);
	add_to_totals(profile, sample);
	stack_table_queue(profile->index->stacks, sample, index);
}

void profile_flush(struct profile *profile)
{
	stack_table_flush(profile->index->stacks);
}

static void drop_unused_frames(struct profile *profile, const bool *is_used)
{
	size_t count = 0;
	g_autofree struct frame **frames =
		(struct frame **)g_ptr_array_steal(profile->frames, &count);

	for (size_t i = 0; i < count; i++) {
		if (is_used[i]) {
			frames[i]->index = profile->frames->len;
			g_ptr_array_add(profile->frames, frames[i]);
		} else {
			g_hash_table_remove(profile->index->frames, frames[i]);
			g_free(frames[i]);
		}
	}
}

void profile_shorten_stacks(struct profile *profile, stack_shortener *shorten, const void *context)
{
	g_autofree bool *is_used = NEW(bool, profile->frames->len + 1);
	size_t count = 0;
	g_autofree struct stack **stacks = stack_table_take_all(profile->index->stacks, &count);

	g_array_set_size(profile->timeline, 0);
	profile->weight = profile->cpu_ns = profile->lost = 0;
	for (size_t n = 0; n < count; n++) {
		struct stack *stack = stacks[n];

		stack->depth = shorten(stack, (const struct frame **)(stack + 1), context);
		add_to_totals(profile, stack);
		if (!stack_table_put_back(profile->index->stacks, stack))
			continue;
		for (unsigned int i = 0; i < stack->depth; i++)
			is_used[stack->frames[i]->index] = true;
	}
	drop_unused_frames(profile, is_used);
}

void profile_add_time(struct profile *profile, const struct stack *stack, uint32_t second,
		      uint32_t weight)
{
	const struct sample_time time = { second, stack->index, weight };

	g_array_append_val(profile->timeline, time);
}

void profile_add_executable(struct profile *profile, const struct executable *executable)
{
	const struct executable key = { executable->path, text_or(executable->build_id, "") };
	struct executable *known = g_hash_table_lookup(profile->index->executables, &key);

	if (!known) {
		known = NEW(struct executable, 1);
		known->path = intern(profile, key.path);
		known->build_id = intern(profile, key.build_id);
		g_ptr_array_add(profile->executables, known);
		g_hash_table_add(profile->index->executables, known);
	}
	known->weight += executable->weight;
}

void profile_merge(struct profile *to, const struct profile *from)
{
	g_autoptr(GPtrArray) frames = g_ptr_array_new();
	const bool empty = !to->stacks->len && isnan(to->seconds);

	to->kind = from->kind;
	to->unit = empty || to->unit == from->unit ? from->unit : WEIGHT_OTHER;
	to->flat = from->flat || (!empty && to->flat);
	to->user_only = from->user_only || (!empty && to->user_only);
	to->seconds = from->seconds + (empty ? 0 : to->seconds);
	for_each(const struct stack *, stack, from->stacks) {
		struct stack copy = *stack;

		g_ptr_array_set_size(frames, 0);
		for (unsigned int i = 0; i < stack->depth; i++)
			g_ptr_array_add(frames, (void *)profile_copy_frame(to, stack->frames[i]));
		copy.frames = (const struct frame **)frames->pdata;
		profile_add(to, &copy);
	}
	for_each(const struct executable *, executable, from->executables)
		profile_add_executable(to, executable);
}

/* "swapper", or "swapper/3" as the kernel and some tools name it. */
static bool is_idle_task(const char *name)
{
	return streq(name, COMM_IDLE) || g_str_has_prefix(name, COMM_IDLE "/");
}

bool stack_is_idle(const struct stack *stack)
{
	static const char *const interrupt_work[] = { "__do_softirq", "handle_softirqs",
						      "handle_irq_event", NULL };

	if (!is_idle_task(stack_process(stack)))
		return false;
	for (unsigned int i = 0; i < stack->depth; i++)
		if (g_strv_contains(interrupt_work, stack->frames[i]->function))
			return false;
	return true;
}

bool stack_is_lost(const struct stack *stack)
{
	const char *function = stack_leaf(stack)->function;

	return *function == *FUNCTION_LOST && streq(function, FUNCTION_LOST);
}

void folded_append_name(GString *out, const char *name)
{
	const size_t start = out->len;

	g_string_append(out, name);
	g_strdelimit(out->str + start, ";", ':');
	g_strdelimit(out->str + start, "\n\r", ' ');
}
