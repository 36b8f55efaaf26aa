// SPDX-License-Identifier: GPL-2.0-or-later
/* The profile in memory. */
#include "store/profile.h"

#include <math.h>

#include "base/text.h"
#include "base/units.h"

#define UNNAMED_PREFIX "[unknown "

struct profile_index {
	GStringChunk *strings;
	GHashTable *frames;
	GHashTable *stacks;
	GHashTable *executables;
};

static guint frame_hash(const void *key)
{
	const struct frame *frame = key;

	return g_str_hash(frame->function) * 31 + g_str_hash(frame->object);
}

static gboolean frame_equal(const void *left, const void *right)
{
	const struct frame *a = left, *b = right;

	return a->kernel == b->kernel && streq(a->function, b->function) &&
	       streq(a->object, b->object);
}

static guint stack_hash(const void *key)
{
	const struct stack *stack = key;
	guint hash = g_str_hash(stack->comm) * 31 + g_str_hash(stack->scope);

	for (unsigned int i = 0; i < stack->depth; i++)
		hash = (hash ^ stack->frames[i]->index) * 16777619U;
	return hash;
}

static gboolean stack_equal(const void *left, const void *right)
{
	const struct stack *a = left, *b = right;

	return a->depth == b->depth && !memcmp(a->frames, b->frames, a->depth * sizeof(void *)) &&
	       streq(a->comm, b->comm) && streq(a->scope, b->scope) && streq(a->cause, b->cause) &&
	       streq(a->role, b->role);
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
	profile->stacks = g_ptr_array_new_with_free_func(g_free);
	profile->executables = g_ptr_array_new_with_free_func(g_free);
	profile->timeline = g_array_new(false, false, sizeof(struct sample_time));
	profile->index = NEW(struct profile_index, 1);
	profile->index->strings = g_string_chunk_new(4096);
	profile->index->frames = g_hash_table_new(frame_hash, frame_equal);
	profile->index->stacks = g_hash_table_new(stack_hash, stack_equal);
	profile->index->executables = g_hash_table_new(executable_hash, executable_equal);
	return profile;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	g_hash_table_unref(profile->index->frames);
	g_hash_table_unref(profile->index->stacks);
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

	key.object = as_utf8(profile, key.object);
	key.function = as_printable(profile, key.function);
	frame = g_hash_table_lookup(profile->index->frames, &key);
	if (frame)
		return frame;
	frame = NEW(struct frame, 1);
	frame->object = intern(profile, key.object);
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

static struct stack *find_or_add_stack(struct profile *profile, const struct stack *key)
{
	struct stack *stack = g_hash_table_lookup(profile->index->stacks, key);
	const size_t frame_bytes = key->depth * sizeof(void *);

	if (stack)
		return stack;
	stack = zalloc(1, sizeof(*stack) + frame_bytes);
	stack->scope = intern(profile, key->scope);
	stack->comm = intern(profile, key->comm);
	stack->cause = intern(profile, key->cause);
	stack->role = intern(profile, key->role);
	stack->frames = memcpy(stack + 1, key->frames, frame_bytes);
	stack->depth = key->depth;
	stack->index = profile->stacks->len;
	g_ptr_array_add(profile->stacks, stack);
	g_hash_table_add(profile->index->stacks, stack);
	return stack;
}

const struct stack *profile_add(struct profile *profile, const struct stack *sample)
{
	struct stack key = *sample;
	const struct frame *lost;
	struct stack *stack;

	key.scope = as_utf8(profile, text_or(key.scope, SCOPE_SYSTEM));
	key.comm = as_utf8(profile, text_or(key.comm, ""));
	key.cause = text_or(key.cause, "");
	key.role = text_or(key.role, "");
	if (!key.depth) {
		lost = profile_frame(profile, NULL, FUNCTION_LOST, false);
		key.frames = &lost;
		key.depth = 1;
	}
	stack = find_or_add_stack(profile, &key);
	stack->weight += sample->weight;
	stack->cpu_ns += sample->cpu_ns;
	profile->weight += sample->weight;
	profile->cpu_ns += sample->cpu_ns;
	if (stack_is_lost(stack))
		profile->lost += sample->weight;
	return stack;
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

	/* Folded text has the process name as its root frame. */
	if (!is_idle_task(*stack->comm ? stack->comm : stack->frames[0]->function))
		return false;
	for (unsigned int i = 0; i < stack->depth; i++)
		if (g_strv_contains(interrupt_work, stack->frames[i]->function))
			return false;
	return true;
}

bool stack_is_lost(const struct stack *stack)
{
	return streq(stack_leaf(stack)->function, FUNCTION_LOST);
}

void folded_append_name(GString *out, const char *name)
{
	const size_t start = out->len;

	g_string_append(out, name);
	g_strdelimit(out->str + start, ";", ':');
	g_strdelimit(out->str + start, "\n\r", ' ');
}
