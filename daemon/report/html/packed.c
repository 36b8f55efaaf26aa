// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/html/packed.h"

#include <zlib.h>

#include "base/json.h"
#include "store/packing.h"

#define US_PER_S 1e6
#define VOWELS "aeiouAEIOU"
#define FOR_VOWELS "!#$%()*,;?"

struct tile {
	GString *axes;
	GString *lines;
	GString *bits;
	GPtrArray *timed; /* the stretch that gave each axis */
};

char *packed_text(const GString *bytes)
{
	uLongf size = compressBound(bytes->len);
	g_autofree Bytef *packed = NEW(Bytef, size);

	if (compress(packed, &size, (const Bytef *)bytes->str, bytes->len) != Z_OK)
		g_error("out of memory");

	char *text = g_base64_encode(packed, size);

	for (char *c = text; *(c += strcspn(c, VOWELS));)
		*c = FOR_VOWELS[strchr(VOWELS, *c) - VOWELS];
	return text;
}

static void add_number(GString *json, double value)
{
	json_raw(json, NULL, isfinite(value) ? format_exact(value).text : "null");
}

static void add_plain_column(GString *json, const char *key, const double *values,
			     unsigned int count)
{
	json_open(json, key, '{');
	json_open(json, "values", '[');
	for (unsigned int i = 0; i < count; i++)
		add_number(json, values[i]);
	json_close(json, ']');
	json_close(json, '}');
}

static void add_column(struct tile *tile, GString *json, const char *key, const double *values,
		       unsigned int count)
{
	g_autofree int64_t *whole = NEW(int64_t, count);
	g_autoptr(GByteArray) codes = g_byte_array_new();

	for (unsigned int i = 0; i < count; i++) {
		if (!isnan(values[i]) && (values[i] != rint(values[i]) ||
					  fabs(values[i]) >= ldexp(1, PACKING_MAX_BITS - 2))) {
			add_plain_column(json, key, values, count);
			return;
		}
		whole[i] = isnan(values[i]) ? EXCESS_UNKNOWN : (int64_t)values[i];
	}

	const struct packing packing = pack(whole, count, codes);

	json_open(json, key, '[');
	json_uint(json, NULL, tile->bits->len);
	add_number(json, (double)packing.base);
	add_number(json, (double)packing.step);
	add_number(json, packing.bits);
	add_number(json, (double)packing.hole);
	json_close(json, ']');
	g_string_append_len(tile->bits, (const char *)codes->data, codes->len);
}

static const struct bin *samples_of(const struct stretch *stretch)
{
	return &g_array_index(stretch->samples->bins, struct bin, stretch->first_sample);
}

static bool have_same_times(const struct stretch *a, const struct stretch *b)
{
	if (a->sample_count != b->sample_count)
		return false;
	for (unsigned int i = 0; i < a->sample_count; i++)
		if (samples_of(a)[i].start_s != samples_of(b)[i].start_s ||
		    samples_of(a)[i].end_s != samples_of(b)[i].end_s)
			return false;
	return true;
}

static unsigned int need_axis(struct tile *tile, const struct stretch *stretch)
{
	const struct bin *samples = samples_of(stretch);
	const unsigned int count = stretch->sample_count;

	for (unsigned int i = 0; i < tile->timed->len; i++)
		if (have_same_times(tile->timed->pdata[i], stretch))
			return i;

	g_autofree double *lengths = NEW(double, count), *gaps = NEW(double, count);

	for (unsigned int i = 0; i < count; i++) {
		const double start_us = rint(samples[i].start_s * US_PER_S);

		lengths[i] = rint(samples[i].end_s * US_PER_S) - start_us;
		gaps[i] = i ? start_us - rint(samples[i - 1].end_s * US_PER_S) : 0;
	}
	json_open(tile->axes, NULL, '[');
	json_uint(tile->axes, NULL, count);
	add_number(tile->axes, rint(samples->start_s * US_PER_S));
	add_column(tile, tile->axes, NULL, lengths, count);
	add_column(tile, tile->axes, NULL, gaps, count);
	json_close(tile->axes, ']');
	g_ptr_array_add(tile->timed, (void *)stretch);
	return tile->timed->len - 1;
}

static void add_rows(struct tile *tile, const struct stretch *stretch, double *values)
{
	const struct latencies *cells = &g_array_index(stretch->samples->latencies,
						       struct latencies, stretch->first_sample);

	json_open(tile->lines, NULL, '{');
	for (unsigned int row = 0; row < LATENCY_ROWS; row++) {
		bool any = false;

		for (unsigned int i = 0; i < stretch->sample_count; i++) {
			values[i] = cells[i].counts[row];
			any |= values[i] > 0;
		}
		if (any)
			add_column(tile, tile->lines, format_text("%u", row).text, values,
				   stretch->sample_count);
	}
	json_close(tile->lines, '}');
}

static void add_line(struct tile *tile, const struct stretch *stretch)
{
	const struct bin *samples = samples_of(stretch);
	const unsigned int count = stretch->sample_count;
	const bool is_heat = stretch->binned->histogram;
	g_autofree double *values = NEW(double, count);

	json_open(tile->lines, NULL, '[');
	json_uint(tile->lines, NULL, stretch->binned->number);
	json_uint(tile->lines, NULL, stretch->first);
	json_uint(tile->lines, NULL, stretch->count);
	json_uint(tile->lines, NULL, need_axis(tile, stretch));
	/* The line of a heat map only tells whether it was measured. */
	for (unsigned int i = 0; i < count; i++)
		values[i] = isnan(samples[i].mean) ? NAN : is_heat ? 0 : samples[i].amount;
	add_column(tile, tile->lines, NULL, values, count);
	for (unsigned int i = 0; i < count; i++)
		values[i] = samples[i].estimated;
	add_column(tile, tile->lines, NULL, values, count);
	json_open(tile->lines, NULL, '{');
	for (unsigned int i = 0; i < count && !is_heat; i++)
		if (samples[i].is_evened)
			json_real(tile->lines, format_text("%u", i).text, samples[i].mean, FLT_DIG);
	json_close(tile->lines, '}');
	if (is_heat)
		add_rows(tile, stretch, values);
	json_close(tile->lines, ']');
}

char *packed_tile(const struct stretch *stretches, unsigned int count)
{
	g_autoptr(GString) axes = g_string_new(NULL), lines = g_string_new(NULL);
	g_autoptr(GString) bits = g_string_new(NULL), all = g_string_new(NULL);
	g_autoptr(GPtrArray) timed = g_ptr_array_new();
	struct tile tile = { axes, lines, bits, timed };

	for (unsigned int i = 0; i < count; i++)
		if (stretches[i].sample_count)
			add_line(&tile, &stretches[i]);
	g_string_printf(all, "{\"axes\":[%s],\"lines\":[%s]}\n", axes->str, lines->str);
	return packed_text(g_string_append_len(all, bits->str, (gssize)bits->len));
}
