// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/profile_tree.h"

#include <float.h>
#include <math.h>

#include "base/units.h"

/* As a link, it leads to no node. */
#define NO_CHARACTER UINT32_MAX

enum {
	/* No stack starts after this many. The views rely on it, and would be slow on long rows. */
	ROW_NODES = 256,
};

const char *const profile_kind_names[] = { "cpu", "children", "waits" };
const char *const weight_unit_names[] = { "samples", "ns", "other" };

struct path_node {
	unsigned int node;
	unsigned int frame; /* its index */
};

struct tree_encoder {
	const struct profile *profile;
	const uint32_t *frame_ids;
	uint64_t divisor; /* of every weight that is stored */
	GString *frames;
	GString *links;
	GArray *weights; /* double, one a node */
	GByteArray *times;
	GArray *path;		  /* struct path_node: the nodes that lead to the end of `last` */
	unsigned int *on_path;	  /* for each frame, how many of those have it */
	const struct stack *last; /* NULL in an empty row */
	GArray *timeline;	  /* by stack, then by time */
	unsigned int *first_time; /* for each stack, where it starts there */
};

static double stack_ns_per_weight(const struct stack *stack)
{
	return stack->weight > 0 ? stack->cpu_ns / stack->weight : NAN;
}

static int compare_rows(const struct stack *a, const struct stack *b)
{
	const double a_ns = fmax(stack_ns_per_weight(a), -1),
		     b_ns = fmax(stack_ns_per_weight(b), -1);

	return strcmp(a->scope, b->scope) ?: strcmp(a->comm, b->comm) ?: strcmp(a->cause, b->cause) ?: strcmp(a->role, b->role) ?: (a_ns > b_ns) - (a_ns < b_ns);
}

static int compare_stacks(const void *left, const void *right)
{
	const struct stack *a = *(const struct stack *const *)left;
	const struct stack *b = *(const struct stack *const *)right;
	const int order = compare_rows(a, b);

	for (unsigned int i = 0; !order && i < MIN(a->depth, b->depth); i++)
		if (a->frames[i] != b->frames[i])
			return a->frames[i]->index < b->frames[i]->index ? -1 : 1;
	return order ?: (int)a->depth - (int)b->depth;
}

static int compare_times(const void *left, const void *right)
{
	const struct sample_time *a = left, *b = right;

	if (a->stack != b->stack)
		return a->stack < b->stack ? -1 : 1;
	return (a->second > b->second) - (a->second < b->second);
}

static void append_varint(GByteArray *bytes, uint64_t value)
{
	do {
		const uint8_t byte = (value & 127) | (value > 127 ? 128 : 0);

		g_byte_array_append(bytes, &byte, 1);
		value >>= 7;
	} while (value);
}

/* For each second with samples: twice the second if their weight is 1, else one more and that. */
static void append_times(struct tree_encoder *encoder, const struct stack *stack)
{
	const struct sample_time *times = (const void *)encoder->timeline->data;
	const unsigned int end = encoder->timeline->len;
	unsigned int at = encoder->first_time[stack->index];

	while (at < end && times[at].stack == stack->index) {
		const struct sample_time *first = &times[at];
		uint64_t weight = 0;

		while (at < end && !compare_times(first, &times[at]))
			weight += times[at++].weight / encoder->divisor;
		append_varint(encoder->times, (uint64_t)first->second * 2 + (weight != 1));
		if (weight != 1)
			append_varint(encoder->times, weight);
	}
}

static unsigned int append_node(struct tree_encoder *encoder, const struct frame *frame, bool ends)
{
	const GArray *path = encoder->path;
	const unsigned int node = encoder->weights->len;
	const unsigned int back =
		path->len ? node - g_array_index(path, struct path_node, path->len - 1).node : 0;

	g_string_append_unichar(encoder->frames, encoder->frame_ids[frame->index]);
	g_string_append_unichar(encoder->links,
				LINK_STEP * (1 + back) + (ends ? LINK_ENDS : 0) +
					(encoder->on_path[frame->index] ? LINK_REPEATS : 0));
	g_array_set_size(encoder->weights, node + 1);
	return node;
}

static void shorten_path(struct tree_encoder *encoder, unsigned int length)
{
	for (unsigned int i = length; i < encoder->path->len; i++)
		encoder->on_path[g_array_index(encoder->path, struct path_node, i).frame]--;
	g_array_set_size(encoder->path, length);
}

static void append_stack(struct tree_encoder *encoder, const struct stack *stack)
{
	const double weight = stack->weight / (double)encoder->divisor;
	unsigned int shared = 0, node;

	while (shared < MIN(encoder->path->len, stack->depth - 1) &&
	       g_array_index(encoder->path, struct path_node, shared).frame ==
		       stack->frames[shared]->index)
		shared++;
	shorten_path(encoder, shared);
	for (unsigned int i = shared; i < stack->depth - 1; i++) {
		const struct path_node step = { append_node(encoder, stack->frames[i], false),
						stack->frames[i]->index };

		g_array_append_val(encoder->path, step);
		encoder->on_path[step.frame]++;
	}
	node = append_node(encoder, stack_leaf(stack), true);
	g_array_index(encoder->weights, double, node) = weight;
	/* Only the view `functions` needs these, and in nanoseconds they would be long. */
	if (encoder->profile->kind == PROFILE_CPU)
		for_each_value(const struct path_node, above, encoder->path)
			g_array_index(encoder->weights, double, above->node) += weight;
	append_times(encoder, stack);
	encoder->last = stack;
}

static int finish_row(struct tree_encoder *encoder, tree_row_sink *sink, void *context)
{
	g_autoptr(GString) weights = g_string_new(NULL);

	for_each_value(const double, weight, encoder->weights) {
		g_string_append_c(weights, weights->len ? ',' : '[');
		g_string_append(weights, format_exact(*weight).text);
	}
	g_string_append_c(weights, ']');

	const struct tree_row row = {
		.scope = encoder->last->scope,
		.comm = encoder->last->comm,
		.cause = encoder->last->cause,
		.role = encoder->last->role,
		.ns_per_weight = encoder->profile->unit == WEIGHT_NS
					 ? (double)encoder->divisor
					 : stack_ns_per_weight(encoder->last),
		.frames = encoder->frames->str,
		.links = encoder->links->str,
		.weights = weights->str,
		.times = encoder->times->len ? encoder->times->data : NULL,
		.time_bytes = encoder->times->len,
	};

	TRY(sink(&row, context));
	shorten_path(encoder, 0);
	g_string_truncate(encoder->frames, 0);
	g_string_truncate(encoder->links, 0);
	g_array_set_size(encoder->weights, 0);
	g_byte_array_set_size(encoder->times, 0);
	encoder->last = NULL;
	return 0;
}

static void encoder_clear(struct tree_encoder *encoder)
{
	g_string_free(encoder->frames, true);
	g_string_free(encoder->links, true);
	g_array_unref(encoder->weights);
	g_byte_array_unref(encoder->times);
	g_array_unref(encoder->path);
	g_free(encoder->on_path);
	g_array_unref(encoder->timeline);
	g_free(encoder->first_time);
}
#define encoder_clear_cleanup encoder_clear

/* Waits that were sampled at a fixed period become counts of it, which are short. */
static uint64_t common_divisor(const struct profile *profile)
{
	uint64_t divisor = 0;

	if (profile->unit != WEIGHT_NS)
		return 1;
	for_each(const struct stack *, stack, profile->stacks) {
		const bool is_whole = stack->weight >= 0 && stack->weight < 0x1p63 &&
				      stack->weight == floor(stack->weight);

		divisor = greatest_common_divisor(is_whole ? (uint64_t)stack->weight : 1, divisor);
	}
	for_each_value(const struct sample_time, time, profile->timeline)
		divisor = greatest_common_divisor(time->weight, divisor);
	return MAX(divisor, 1);
}

int tree_encode(const struct profile *profile, const uint32_t *frame_ids, tree_row_sink *sink,
		void *context)
{
	g_autoptr(GPtrArray) stacks = g_ptr_array_sized_new(profile->stacks->len);
	scoped(encoder_clear) struct tree_encoder encoder = {
		.profile = profile,
		.frame_ids = frame_ids,
		.divisor = common_divisor(profile),
		.frames = g_string_new(NULL),
		.links = g_string_new(NULL),
		.weights = g_array_new(false, true, sizeof(double)),
		.times = g_byte_array_new(),
		.path = g_array_new(false, false, sizeof(struct path_node)),
		.on_path = NEW(unsigned int, profile->frames->len + 1),
		.timeline = g_array_new(false, false, sizeof(struct sample_time)),
		.first_time = NEW(unsigned int, profile->stacks->len + 1),
	};

	g_array_append_vals(encoder.timeline, profile->timeline->data, profile->timeline->len);
	g_array_sort(encoder.timeline, compare_times);
	for (unsigned int i = encoder.timeline->len; i-- > 0;)
		encoder.first_time[g_array_index(encoder.timeline, struct sample_time, i).stack] =
			i;
	g_ptr_array_extend(stacks, profile->stacks, NULL, NULL);
	g_ptr_array_sort(stacks, compare_stacks);
	for_each(const struct stack *, stack, stacks) {
		if (stack->depth > STACK_MAX_DEPTH)
			return fail(-E2BIG, "a stack has more than %d frames", STACK_MAX_DEPTH);
		if (!isfinite(stack->weight) || stack->weight < 0)
			return fail(-EINVAL, "a stack's weight is negative or not finite");
		if (stack->weight == 0)
			continue;
		if (encoder.last &&
		    (encoder.weights->len >= ROW_NODES || compare_rows(encoder.last, stack)))
			TRY(finish_row(&encoder, sink, context));
		append_stack(&encoder, stack);
	}
	return encoder.last ? finish_row(&encoder, sink, context) : 0;
}

static bool take_varint(struct tree_row *rest, uint64_t *value)
{
	*value = 0;
	for (unsigned int shift = 0; shift < 64 && rest->time_bytes; shift += 7) {
		const uint8_t byte = *rest->times++;

		rest->time_bytes--;
		*value |= (uint64_t)(byte & 127) << shift;
		if (byte < 128)
			return true;
	}
	return false;
}

/* Takes the times of one stack, and leaves in *weight its samples within the reader's seconds. */
static bool take_times(struct tree_row *rest, const struct tree_reader *reader, double *weight)
{
	uint64_t seen = 0, kept = 0;

	while ((double)seen < *weight) {
		uint64_t code, count = 1;

		if (!take_varint(rest, &code) || (code % 2 && !take_varint(rest, &count)))
			return false;
		seen += count;
		if (code / 2 >= reader->first_second && code / 2 < reader->end_second)
			kept += count;
	}
	*weight = (double)kept;
	return true;
}

/* 0 at the end of the text, and NO_CHARACTER where it is not UTF-8. */
static inline uint32_t take_character(const char **text)
{
	const uint8_t *bytes = (const uint8_t *)*text;

	if (bytes[0] < 0x80) {
		*text += bytes[0] != 0;
		return bytes[0];
	}
	if (bytes[0] >= 0xC2 && bytes[0] < 0xE0 && (bytes[1] & 0xC0) == 0x80) {
		*text += 2;
		return (bytes[0] & 0x1FU) << 6 | (bytes[1] & 0x3FU);
	}

	const uint32_t character = g_utf8_get_char_validated(*text, -1);

	if (character > LAST_FRAME_ID)
		return NO_CHARACTER;
	*text = g_utf8_next_char(*text);
	return character;
}

static inline bool take_weight(const char **json, double *weight)
{
	const char *start = *json + 1, *at = start;
	uint64_t whole = 0;
	char *end;

	if (**json != ',' && **json != '[')
		return false;
	for (; *at >= '0' && *at <= '9'; at++)
		whole = 10 * whole + (uint64_t)(*at - '0');
	if (at - start <= DBL_DIG && (*at == ',' || *at == ']')) {
		*weight = (double)(int64_t)whole;
		*json = at;
		return at > start;
	}
	*weight = g_ascii_strtod(start, &end);
	*json = end;
	return end > start && isfinite(*weight) && *weight >= 0;
}

static inline const struct frame *frame_with_id(const struct tree_reader *reader, uint32_t id)
{
	const struct frame *frame = id < reader->frames->len ? reader->frames->pdata[id] : NULL;

	return frame || id == NO_CHARACTER ? frame : reader->find_frame(id, reader->context);
}

bool tree_decode(const struct tree_row *row, const struct tree_reader *reader,
		 struct profile *profile)
{
	const struct frame *frames[STACK_MAX_DEPTH];
	unsigned int nodes[STACK_MAX_DEPTH], depth = 0;
	struct stack stack = { row->scope, row->comm, .frames = frames, .cause = row->cause,
			       .role = row->role };
	const char *ids = row->frames, *links = row->links, *weights = row->weights;
	struct tree_row rest = *row;

	for (unsigned int node = 0; *links; node++) {
		const uint32_t link = take_character(&links), back = link / LINK_STEP - 1;
		double weight;

		while (depth && nodes[depth - 1] != node - back)
			depth--;
		if ((back && !depth) || depth == STACK_MAX_DEPTH)
			return false;
		nodes[depth] = node;
		frames[depth] = frame_with_id(reader, take_character(&ids));
		if (!frames[depth++] || !take_weight(&weights, &weight))
			return false;
		if (!(link & LINK_ENDS))
			continue;
		stack.depth = depth;
		stack.weight = weight;
		if (reader->end_second && !take_times(&rest, reader, &stack.weight))
			return false;
		stack.cpu_ns = stack.weight * row->ns_per_weight;
		if (reader->unit == WEIGHT_NS) {
			stack.weight = stack.cpu_ns;
			stack.cpu_ns = NAN;
		}
		if (stack.weight > 0)
			profile_queue(profile, &stack, NULL);
	}
	profile_flush(profile);
	return g_utf8_validate(ids, -1, NULL);
}

bool tree_has_frame(const struct tree_row *row, const GArray *ids)
{
	/* In UTF-8, one character is never a part of another. */
	for_each_value(const uint32_t, id, ids) {
		char character[8] = {};

		g_unichar_to_utf8(*id, character);
		if (strstr(row->frames, character))
			return true;
	}
	return false;
}

char *tree_relink(const struct tree_row *row, GHashTable *first_ids)
{
	g_autoptr(GString) links = g_string_new(NULL);
	struct path_node path[STACK_MAX_DEPTH];
	struct tree_row rest = *row;
	unsigned int depth = 0;

	if (!g_utf8_validate(row->frames, -1, NULL) || !g_utf8_validate(row->links, -1, NULL))
		return NULL;
	for (unsigned int node = 0; *rest.links; node++) {
		uint32_t link = take_character(&rest.links), id = take_character(&rest.frames);

		id = GPOINTER_TO_UINT(g_hash_table_lookup(first_ids, GUINT_TO_POINTER(id))) ?: id;
		while (depth && path[depth - 1].node != node - (link / LINK_STEP - 1))
			depth--;
		if (depth == STACK_MAX_DEPTH)
			return NULL;
		for (unsigned int i = 0; i < depth; i++)
			link |= path[i].frame == id ? LINK_REPEATS : 0;
		path[depth++] = (struct path_node){ node, id };
		g_string_append_unichar(links, link);
	}
	return g_string_free(g_steal_pointer(&links), false);
}
