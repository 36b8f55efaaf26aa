// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/reader/eh_frame.h"

#include "symbols/address_search.h"
#include "symbols/reader/expression.h"
#include "symbols/reader/frame_index.h"

#ifdef __aarch64__
#define OWN_MACHINE EM_AARCH64
#else
#define OWN_MACHINE EM_X86_64
#endif

enum {
	SECTION_MAX_BYTES = 128 << 20,
	/* The dynamic loader's entry code has no table. Its calls are within this many bytes. */
	ENTRY_BYTES = 80,
	/* A larger gap is a compiler's, such as Go's, that emits no tables. */
	HANDWRITTEN_MAX_BYTES = 256 << 10,
	MOST_ROWS_BEFORE = 4,
	STUB_SECTIONS = 4,
};

struct eh_frame {
	Elf *elf;
	Dwarf_CFI *cfi;
	GArray *functions; /* struct range */
	struct range text;
	struct range entry;
	struct range stubs[STUB_SECTIONS];
	bool covers_most;
	size_t bytes;
};

/* If libdw can't read the section's name, it reads the whole file in search of the tables. */
static bool has_name_for_libdw(Elf *elf, const GElf_Shdr *section)
{
	size_t names;

	return elf_getshdrstrndx(elf, &names) == 0 && elf_strptr(elf, names, section->sh_name);
}

static struct range section_range(Elf *elf, const char *name)
{
	GElf_Shdr header;

	if (!gelf_getshdr(elf_section_named(elf, name), &header))
		return (struct range){};
	return (struct range){ header.sh_addr, header.sh_addr + header.sh_size };
}

static void find_code_without_tables(struct eh_frame *table, Elf *elf, uint64_t entry)
{
	/* Some linkers describe the stubs that lead to other files, and some don't. */
	static const char *const stubs[STUB_SECTIONS] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	const struct range text = table->text = section_range(elf, ".text");
	uint64_t covered = 0;

	table->entry = (struct range){ entry, entry ? entry + ENTRY_BYTES : 0 };
	for (size_t i = 0; i < STUB_SECTIONS; i++)
		table->stubs[i] = section_range(elf, stubs[i]);
	for_each_value(const struct range, function, table->functions)
		if (function->start >= text.start && function->end <= text.end)
			covered += function->end - function->start;
	table->covers_most = covered > (text.end - text.start) / 2;
}

struct eh_frame *eh_frame_read(int fd)
{
	scoped(elf_end) Elf *elf = elf_sections_open(fd);
	Elf_Scn *section = elf ? elf_section_named(elf, ".eh_frame") : NULL;
	Elf_Data *data = elf_section_data(section, SECTION_MAX_BYTES);
	struct eh_frame *table;
	GElf_Shdr place;
	GElf_Ehdr header;
	Dwarf_CFI *cfi;

	if (!data || !gelf_getshdr(section, &place) || !has_name_for_libdw(elf, &place) ||
	    !gelf_getehdr(elf, &header) || header.e_machine != OWN_MACHINE ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
	    !(cfi = dwarf_getcfi_elf(elf)))
		return NULL;
	elf_cntl(elf, ELF_C_FDDONE);
	table = NEW(struct eh_frame, 1);
	table->cfi = cfi;
	table->functions = frame_index_read(elf, data, place.sh_addr);
	find_code_without_tables(table, elf, header.e_entry);
	/* .eh_frame_hdr has half as much for each function as the index. */
	table->bytes = data->d_size + table->functions->len * sizeof(struct range) * 3 / 2;
	table->elf = g_steal_pointer(&elf);
	return table;
}

void eh_frame_free(struct eh_frame *table)
{
	if (!table)
		return;
	dwarf_cfi_end(table->cfi);
	elf_end(table->elf);
	g_array_unref(table->functions);
	g_free(table);
}

size_t eh_frame_bytes(const struct eh_frame *table)
{
	return table->bytes;
}

/* The range that libdw gives for an address's row, or an empty one. */
static struct range range_at(const struct eh_frame *table, uint64_t address)
{
	g_autofree Dwarf_Frame *frame = NULL;
	struct range range = {};

	if (dwarf_cfi_addrframe(table->cfi, address, &frame) == 0)
		dwarf_frame_info(frame, &range.start, &range.end, NULL);
	return range;
}

/*
 * After DW_CFA_restore_state, libdw gives the start of the row that was remembered. The ends are
 * right, so the true start is the last of them before the address.
 */
static uint64_t true_start(const struct eh_frame *table, uint64_t claimed, uint64_t address)
{
	for (int i = 0; i < MOST_ROWS_BEFORE && claimed < address; i++) {
		const uint64_t end = range_at(table, claimed).end;

		if (end > address)
			return claimed;
		claimed = MAX(claimed, end);
	}
	return address;
}

/* libdw doesn't tell "undefined" from "not mentioned", which means that a register is kept. */
static struct rule register_rule(Dwarf_Frame *frame, int number, uint64_t address, bool *only_here,
				 bool *undefined)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	*undefined = false;
	if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
		return (struct rule){ .kind = RULE_UNKNOWN };
	*undefined = !count && ops;
	return count ? expression_to_rule((struct expression){ ops, count }, address, only_here)
		     : (struct rule){ .kind = RULE_SAME };
}

static void read_rules(const struct eh_frame *table, Dwarf_Frame *frame, uint64_t address,
		       struct unwind_row *row)
{
	struct rule *registers = row->rules.registers;
	bool is_signal, only_here = false, undefined;
	struct range range;
	const int link = dwarf_frame_info(frame, &range.start, &range.end, &is_signal);
	Dwarf_Op *ops;
	size_t count;

	if (link < 0 || link >= REGISTERS || dwarf_frame_cfa(frame, &ops, &count) != 0)
		return;
	row->rules.cfa =
		expression_to_rule((struct expression){ ops, count, true }, address, &only_here);
	for (int number = 0; number < REGISTER_PC; number++)
		registers[number] = register_rule(frame, number, address, &only_here, &undefined);
	registers[REGISTER_PC] = register_rule(frame, link, address, &only_here, &undefined);
	if (registers[REGISTER_PC].kind == RULE_SAME)
		registers[REGISTER_PC] = (struct rule){ .base = (uint8_t)link, .kind = RULE_VALUE };
	if (registers[REGISTER_SP].kind == RULE_SAME)
		registers[REGISTER_SP] = (struct rule){ .base = BASE_CFA, .kind = RULE_VALUE };
	row->rules.kind = undefined ? FRAME_OUTERMOST : is_signal ? FRAME_SIGNAL : FRAME_CALLED;
	if (!only_here && range.end > address)
		row->range = (struct range){ true_start(table, range.start, address), range.end };
}

/* Narrows a range around an address to its part on that side of another's edges. True if inside. */
static bool narrow(struct range *range, struct range other, uint64_t address)
{
	if (other.start >= other.end)
		return false;
	if (address < other.start) {
		range->end = MIN(range->end, other.start);
		return false;
	}
	if (address >= other.end) {
		range->start = MAX(range->start, other.end);
		return false;
	}
	*range = (struct range){ MAX(range->start, other.start), MIN(range->end, other.end) };
	return true;
}

static void describe_gap(const struct eh_frame *table, struct range gap, uint64_t address,
			 struct unwind_row *row)
{
	const uint64_t start = MAX(gap.start, table->text.start),
		       end = MIN(gap.end, table->text.end);
	/* Nothing tells the size of a gap that lies outside .text and beyond all functions. */
	const uint64_t bytes = start < end	      ? end - start
			       : gap.end < UINT64_MAX ? gap.end - gap.start
						      : 0;

	row->range = gap;
	for (size_t i = 0; i < STUB_SECTIONS; i++) {
		if (narrow(&row->range, table->stubs[i], address)) {
			row->rules = unwind_at_entry;
			return;
		}
	}
	if (table->entry.start >= gap.start && narrow(&row->range, table->entry, address))
		row->rules.kind = FRAME_OUTERMOST;
	/* Among described code it is assembly, whose frame pointer is some outer caller's. */
	else if (table->covers_most && bytes < HANDWRITTEN_MAX_BYTES)
		row->rules.kind = FRAME_UNKNOWN;
}

void eh_frame_row(struct eh_frame *table, uint64_t address, struct unwind_row *row)
{
	const struct range *functions = (const void *)table->functions->data;
	const unsigned int count = COUNT_UP_TO(table->functions, struct range, start, address);
	const struct range before = count ? functions[count - 1] : (struct range){};
	const uint64_t next = count < table->functions->len ? functions[count].start : UINT64_MAX;
	g_autofree Dwarf_Frame *frame = NULL;

	*row = (struct unwind_row){ { address, address + 1 } };
	if (address >= before.end) {
		describe_gap(table, (struct range){ before.end, next }, address, row);
		return;
	}
	row->function = before.start;
	row->rules.kind = FRAME_UNKNOWN;
	if (dwarf_cfi_addrframe(table->cfi, address, &frame) == 0)
		read_rules(table, frame, address, row);
}
