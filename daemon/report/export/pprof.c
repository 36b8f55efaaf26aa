// SPDX-License-Identifier: GPL-2.0-or-later
/* The field numbers are those of profile.proto in github.com/google/pprof. */
#include "report/export/export.h"

enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_DURATION_NS = 10,
	TYPE_NAME = 1,
	TYPE_UNIT = 2,
	SAMPLE_LOCATION = 1,
	SAMPLE_VALUE = 2,
	SAMPLE_LABEL = 3,
	LABEL_KEY = 1,
	LABEL_TEXT = 2,
	ANY_ID = 1,
	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7,
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4,
	LINE_FUNCTION = 1,
	FUNCTION_NAME = 2,
};

/* pprof's values are integers. */
#define FRACTIONAL_SCALE 1000

/* Fields may come in any order, so each string is written when it is first needed. */
struct pprof {
	FILE *out;
	GHashTable *strings; /* their indexes */
	GHashTable *objects; /* those that have a mapping, whose id is that index */
};

static void put_varint(GString *message, uint64_t value)
{
	for (; value > 127; value >>= 7)
		g_string_append_c(message, (char)(value | 128));
	g_string_append_c(message, (char)value);
}

static void put_number(GString *message, unsigned int field, uint64_t value)
{
	put_varint(message, field << 3);
	put_varint(message, value);
}

/* Empties `inner`. */
static void put_message(GString *message, unsigned int field, GString *inner)
{
	put_varint(message, field << 3 | 2);
	put_varint(message, inner->len);
	g_string_append_len(message, inner->str, (gssize)inner->len);
	g_string_truncate(inner, 0);
}

static void write_field(const struct pprof *pprof, unsigned int field, GString *inner)
{
	g_autoptr(GString) message = g_string_new(NULL);

	put_message(message, field, inner);
	fwrite(message->str, 1, message->len, pprof->out);
}

static uint64_t string_index(struct pprof *pprof, const char *text)
{
	void *index = GUINT_TO_POINTER(g_hash_table_size(pprof->strings));

	if (!g_hash_table_lookup_extended(pprof->strings, text, NULL, &index)) {
		g_autoptr(GString) bytes = g_string_new(text);

		index = GUINT_TO_POINTER(g_hash_table_size(pprof->strings));
		g_hash_table_insert(pprof->strings, (void *)text, index);
		write_field(pprof, PROFILE_STRING, bytes);
	}
	return GPOINTER_TO_UINT(index);
}

static void write_type(struct pprof *pprof, const char *name, const char *unit)
{
	g_autoptr(GString) type = g_string_new(NULL);

	put_number(type, TYPE_NAME, string_index(pprof, name));
	put_number(type, TYPE_UNIT, string_index(pprof, unit));
	write_field(pprof, PROFILE_SAMPLE_TYPE, type);
}

/* A frame is a location and a function, both with its index + 1 as their id. */
static void write_frame(struct pprof *pprof, const struct frame *frame)
{
	g_autoptr(GString) message = g_string_new(NULL);
	g_autoptr(GString) line = g_string_new(NULL);
	const uint64_t object = string_index(pprof, frame->object);

	if (object && g_hash_table_add(pprof->objects, (void *)frame->object)) {
		put_number(message, ANY_ID, object);
		put_number(message, MAPPING_FILE, object);
		put_number(message, MAPPING_HAS_FUNCTIONS, true);
		write_field(pprof, PROFILE_MAPPING, message);
	}
	put_number(message, ANY_ID, frame->index + 1);
	put_number(message, FUNCTION_NAME, string_index(pprof, frame->function));
	write_field(pprof, PROFILE_FUNCTION, message);
	put_number(message, ANY_ID, frame->index + 1);
	put_number(message, LOCATION_MAPPING, object);
	put_number(line, LINE_FUNCTION, frame->index + 1);
	put_message(message, LOCATION_LINE, line);
	write_field(pprof, PROFILE_LOCATION, message);
}

static void put_label(struct pprof *pprof, GString *sample, const char *key, const char *text)
{
	g_autoptr(GString) label = g_string_new(NULL);

	if (!*text)
		return;
	put_number(label, LABEL_KEY, string_index(pprof, key));
	put_number(label, LABEL_TEXT, string_index(pprof, text));
	put_message(sample, SAMPLE_LABEL, label);
}

static void write_sample(struct pprof *pprof, const struct stack *stack, double scale, bool timed)
{
	g_autoptr(GString) sample = g_string_new(NULL);
	g_autoptr(GString) packed = g_string_new(NULL);

	for (unsigned int i = stack->depth; i-- > 0;)
		put_varint(packed, stack->frames[i]->index + 1);
	put_message(sample, SAMPLE_LOCATION, packed);
	put_varint(packed, (uint64_t)llround(stack->weight * scale));
	if (timed)
		put_varint(packed, (uint64_t)llround(stack->cpu_ns));
	put_message(sample, SAMPLE_VALUE, packed);
	put_label(pprof, sample, "comm", stack->comm);
	put_label(pprof, sample, "scope", stack->scope);
	put_label(pprof, sample, "cause", stack->cause);
	write_field(pprof, PROFILE_SAMPLE, sample);
}

static bool has_fractions(const struct profile *profile)
{
	for_each(const struct stack *, stack, profile->stacks)
		if (stack->weight != floor(stack->weight))
			return true;
	return false;
}

int pprof_write(FILE *out, const struct profile *profile)
{
	g_autoptr(GHashTable) strings = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) objects = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GString) duration = g_string_new(NULL);
	struct pprof pprof = { out, strings, objects };
	const bool fractions = has_fractions(profile), are_waits = profile->kind == PROFILE_WAITS;
	const bool timed = !isnan(profile->cpu_ns) && !are_waits;
	const double scale = fractions ? FRACTIONAL_SCALE : 1;

	if (profile->weight * scale >= 0x1p63 || profile->cpu_ns >= 0x1p63)
		return fail(-ERANGE, "the weights are too large for pprof; use --format folded");
	string_index(&pprof, "");
	if (are_waits)
		write_type(&pprof, "wait", "nanoseconds");
	else
		write_type(&pprof, profile->unit == WEIGHT_SAMPLES ? "samples" : "weight",
			   fractions ? "thousandths" : "count");
	if (timed)
		write_type(&pprof, "cpu", "nanoseconds");
	for_each(const struct frame *, frame, profile->frames)
		write_frame(&pprof, frame);
	for_each(const struct stack *, stack, profile->stacks)
		write_sample(&pprof, stack, scale, timed);
	if (!isnan(profile->seconds))
		put_number(duration, PROFILE_DURATION_NS,
			   (uint64_t)llround(profile->seconds * 1e9));
	fwrite(duration->str, 1, duration->len, out);
	return 0;
}
