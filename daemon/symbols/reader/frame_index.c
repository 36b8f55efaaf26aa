// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/reader/frame_index.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define ENCODED_FORMAT(encoding) ((encoding)&0x0f)
#define ENCODED_BASE(encoding) ((encoding)&0xf0)

/* 0 for the formats of varying length, which no linker uses for addresses. */
static size_t encoded_bytes(unsigned int encoding)
{
	switch (ENCODED_FORMAT(encoding)) {
	case DW_EH_PE_udata4:
	case DW_EH_PE_sdata4:
		return 4;
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return 8;
	default:
		return 0;
	}
}

static uint64_t decode(const uint8_t *at, unsigned int encoding)
{
	uint64_t value = 0;

	memcpy(&value, at, encoded_bytes(encoding));
	return ENCODED_FORMAT(encoding) == DW_EH_PE_sdata4 ? (uint64_t)(int32_t)value : value;
}

/* How the entries that refer to a common one write their addresses; DW_EH_PE_omit if unknown. */
static unsigned int address_encoding(const Dwarf_CIE *common)
{
	const uint8_t *data = common->augmentation_data;
	size_t at = 0;

	if (*common->augmentation != 'z')
		return *common->augmentation ? DW_EH_PE_omit : DW_EH_PE_absptr;
	for (const char *letter = common->augmentation + 1; *letter; letter++) {
		if (!strchr("RLP", *letter))
			continue;
		if (!data || at >= common->augmentation_data_size)
			return DW_EH_PE_omit;
		if (*letter == 'R')
			return data[at];
		if (*letter == 'P' && !encoded_bytes(data[at]))
			return DW_EH_PE_omit;
		at += 1 + (*letter == 'P' ? encoded_bytes(data[at]) : 0);
	}
	return DW_EH_PE_absptr;
}

/* `address` is that of the entry's first field. */
static void add_entry(GArray *index, const Dwarf_FDE *entry, unsigned int encoding,
		      uint64_t address)
{
	const size_t bytes = encoded_bytes(encoding);
	struct range range;

	if (!bytes || entry->end - entry->start < (ptrdiff_t)(2 * bytes) ||
	    (ENCODED_BASE(encoding) && ENCODED_BASE(encoding) != DW_EH_PE_pcrel))
		return;
	range.start = decode(entry->start, encoding) + (ENCODED_BASE(encoding) ? address : 0);
	range.end = range.start + decode(entry->start + bytes, encoding);
	if (range.start < range.end)
		g_array_append_val(index, range);
}

static int compare_starts(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

GArray *frame_index_read(Elf *elf, Elf_Data *section, uint64_t address)
{
	const unsigned char *identity = (const unsigned char *)elf_getident(elf, NULL);
	/* By the offset of a common entry, which comes before those that use it. */
	g_autoptr(GHashTable) encodings = g_hash_table_new(NULL, NULL);
	GArray *index = g_array_new(false, false, sizeof(struct range));
	Dwarf_CFI_Entry entry;
	void *encoding;

	for (Dwarf_Off at = 0, next;
	     dwarf_next_cfi(identity, section, true, at, &next, &entry) == 0 && next > at;
	     at = next) {
		if (dwarf_cfi_cie_p(&entry))
			g_hash_table_insert(encodings, GSIZE_TO_POINTER(at),
					    GUINT_TO_POINTER(address_encoding(&entry.cie)));
		else if (g_hash_table_lookup_extended(encodings,
						      GSIZE_TO_POINTER(entry.fde.CIE_pointer), NULL,
						      &encoding))
			add_entry(index, &entry.fde, GPOINTER_TO_UINT(encoding),
				  address +
					  (uint64_t)(entry.fde.start - (uint8_t *)section->d_buf));
	}
	g_array_sort(index, compare_starts);
	return index;
}
