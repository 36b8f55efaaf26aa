// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/packing.h"

#include "base/units.h"

/* The step matters because the kernel counts whole pages and prints them as KiB or bytes. */
static struct packing choose_packing(const int64_t *excess, size_t count)
{
	int64_t low = INT64_MAX;
	int64_t high = INT64_MIN;
	int64_t step = 0;
	bool has_unknown = false;

	for (size_t i = 0; i < count; i++) {
		has_unknown |= excess[i] == EXCESS_UNKNOWN;
		if (excess[i] != EXCESS_UNKNOWN) {
			low = MIN(low, excess[i]);
			high = MAX(high, excess[i]);
		}
	}
	if (low > high)
		return (struct packing){ .step = 1, .hole = 0 };
	for (size_t i = 0; i < count && step != 1; i++)
		if (excess[i] != EXCESS_UNKNOWN)
			step = (int64_t)greatest_common_divisor((uint64_t)(excess[i] - low),
								(uint64_t)step);
	step = MAX(step, 1);

	const int64_t top_code = (high - low) / step + has_unknown;

	return (struct packing){
		.base = low,
		.step = step,
		.bits = top_code ? 64 - __builtin_clzll((uint64_t)top_code) : 0,
		.hole = has_unknown ? top_code : -1,
	};
}

static size_t packed_bytes(const struct packing *packing, size_t count)
{
	return (count * (size_t)packing->bits + 7) / 8;
}

struct packing pack(const int64_t *excess, size_t count, GByteArray *data)
{
	const struct packing packing = choose_packing(excess, count);
	uint64_t pending = 0;
	int pending_bits = 0;
	size_t used = 0;

	g_byte_array_set_size(data, (guint)packed_bytes(&packing, count));
	for (size_t i = 0; i < count; i++) {
		const int64_t code = excess[i] == EXCESS_UNKNOWN
					     ? packing.hole
					     : (excess[i] - packing.base) / packing.step;

		pending |= (uint64_t)code << pending_bits;
		for (pending_bits += packing.bits; pending_bits >= 8; pending_bits -= 8) {
			data->data[used++] = (uint8_t)pending;
			pending >>= 8;
		}
	}
	if (pending_bits)
		data->data[used] = (uint8_t)pending;
	return packing;
}

bool unpack(const struct packing *packing, const uint8_t *data, size_t bytes, int64_t *excess,
	    size_t count)
{
	uint64_t pending = 0;
	int pending_bits = 0;

	if (packing->bits < 0 || packing->bits > PACKING_MAX_BITS ||
	    bytes != packed_bytes(packing, count))
		return false;
	for (size_t i = 0; i < count; i++) {
		for (; pending_bits < packing->bits; pending_bits += 8)
			pending |= (uint64_t)*data++ << pending_bits;

		const uint64_t code = pending & ((UINT64_C(1) << packing->bits) - 1);
		const uint64_t value = (uint64_t)packing->base + (uint64_t)packing->step * code;

		excess[i] = (int64_t)code == packing->hole ? EXCESS_UNKNOWN : (int64_t)value;
		pending >>= packing->bits;
		pending_bits -= packing->bits;
	}
	return true;
}
