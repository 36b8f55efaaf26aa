// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/elf_file.h"

#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "symbols/address_search.h"
#include "symbols/demangle.h"
#include "symbols/elf_sections.h"
#include "symbols/rooted_file.h"

#define DEBUG_FOLDER "/usr/lib/debug"

enum {
	TABLE_MAX_BYTES = 256 << 20, /* of symbols, or of their names */
	NOTE_MAX_BYTES = 64 << 10,
	CHECKSUM_MAX_BYTES = 1 << 30,
};

struct segment {
	uint64_t offset;
	uint64_t bytes;
	uint64_t address;
};

struct function {
	uint64_t address;
	uint32_t bytes;
	uint32_t name : 31;
	uint32_t local : 1;
};

static void read_build_id(struct elf_file *file, Elf_Data *notes)
{
	size_t name, bytes;
	GElf_Nhdr note;

	for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &name, &bytes));) {
		const uint8_t *base = notes->d_buf;

		if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != 4 ||
		    note.n_descsz > BUILD_ID_MAX_BYTES || memcmp(base + name, "GNU", 4) != 0)
			continue;
		for (size_t i = 0; i < note.n_descsz; i++)
			snprintf(file->build_id + 2 * i, 3, "%02x", base[bytes + i]);
	}
}

static void read_segments(struct elf_file *file, Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; i < PN_XNUM && gelf_getphdr(elf, i, &header); i++) {
		const struct segment segment = { header.p_offset, header.p_filesz, header.p_vaddr };

		if (header.p_type == PT_LOAD && header.p_flags & PF_X)
			g_array_append_val(file->segments, segment);
	}
}

/* A name, padding, and a checksum in the last four bytes. */
static void read_debuglink(struct elf_file *file, const Elf_Data *data)
{
	if (!data || data->d_size < 8 || file->debuglink)
		return;
	file->debuglink = g_strndup(data->d_buf, data->d_size - 4);
	memcpy(&file->debuglink_crc, (const char *)data->d_buf + data->d_size - 4, 4);
}

/* Of several names for one function, the best sorts last: `write`, not `__libc_write`. */
static int compare_functions(const void *left, const void *right, void *context)
{
	const struct function *a = left, *b = right;
	const char *a_name = (const char *)context + a->name;
	const char *b_name = (const char *)context + b->name;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return (int)b->local - (int)a->local ?:
		       (b_name[0] == '_') - (a_name[0] == '_') ?:
		       (int)strnlen(b_name, 256) - (int)strnlen(a_name, 256) ?:
									       strncmp(b_name, a_name, 256);
}

static void read_functions(struct elf_file *file, Elf *elf, Elf_Scn *table)
{
	Elf_Data *symbols = elf_section_data(table, TABLE_MAX_BYTES), *names;
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!symbols || !gelf_getshdr(table, &header))
		return;
	names = elf_section_data(elf_getscn(elf, header.sh_link), TABLE_MAX_BYTES);
	if (!names)
		return;
	file->name_bytes = names->d_size;
	file->names = memcpy(NEW(char, names->d_size + 1), names->d_buf, names->d_size);
	for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
		const int type = GELF_ST_TYPE(symbol.st_info);
		const struct function function = { symbol.st_value, (uint32_t)symbol.st_size,
						   symbol.st_name,
						   GELF_ST_BIND(symbol.st_info) == STB_LOCAL };

		if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbol.st_shndx != SHN_UNDEF &&
		    function.bytes && symbol.st_name < names->d_size)
			g_array_append_val(file->functions, function);
	}
	g_array_sort_with_data(file->functions, compare_functions, file->names);
}

static void find_build_id(struct elf_file *file, Elf *elf)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while (!*file->build_id && (section = elf_nextscn(elf, section)) &&
	       gelf_getshdr(section, &header))
		if (header.sh_type == SHT_NOTE)
			read_build_id(file, elf_section_data(section, NOTE_MAX_BYTES));
}

static void read_sections(struct elf_file *file, Elf *elf)
{
	Elf_Scn *section = NULL, *all = NULL, *exported = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		if (header.sh_type == SHT_SYMTAB)
			all = section;
		else if (header.sh_type == SHT_DYNSYM)
			exported = section;
	}
	find_build_id(file, elf);
	read_debuglink(file,
		       elf_section_data(elf_section_named(elf, ".gnu_debuglink"), NOTE_MAX_BYTES));
	file->has_debugdata = elf_section_named(elf, ".gnu_debugdata");
	file->stripped = !all;
	read_functions(file, elf, all ?: exported);
}

struct elf_file *elf_file_read(int fd)
{
	scoped(elf_end) Elf *elf = elf_sections_open(fd);
	struct elf_file *file = NEW(struct elf_file, 1);

	file->segments = g_array_new(false, false, sizeof(struct segment));
	file->functions = g_array_new(false, false, sizeof(struct function));
	file->demangled = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	if (elf) {
		read_segments(file, elf);
		read_sections(file, elf);
	}
	return file;
}

char *elf_file_build_id(int fd)
{
	scoped(elf_end) Elf *elf = elf_sections_open(fd);
	struct elf_file file = {};

	if (elf)
		find_build_id(&file, elf);
	return g_strdup(file.build_id);
}

void elf_file_free(struct elf_file *file)
{
	if (!file)
		return;
	g_free(file->debuglink);
	g_array_unref(file->segments);
	g_array_unref(file->functions);
	g_free(file->names);
	g_hash_table_unref(file->demangled);
	g_free(file);
}

static bool has_checksum(int fd, uint32_t expected)
{
	uint8_t buffer[16384];
	uLong crc = 0;
	ssize_t bytes;

	for (off_t at = 0;
	     at < CHECKSUM_MAX_BYTES && (bytes = pread(fd, buffer, sizeof(buffer), at)) > 0;
	     at += bytes)
		crc = crc32(crc, buffer, (uInt)bytes);
	return crc == expected;
}

static void try_debug_file(struct elf_file *file, int root, const char *path)
{
	scoped(close) int fd = file->stripped && path ? rooted_file_open(root, path) : -1;

	if (fd < 0 || (!*file->build_id && !has_checksum(fd, file->debuglink_crc)))
		return;

	scoped(elf_file_free) struct elf_file *debug = elf_file_read(fd);

	if (debug->stripped || !debug->functions->len || !streq(debug->build_id, file->build_id))
		return;
	g_array_unref(file->functions);
	g_free(file->names);
	g_hash_table_remove_all(file->demangled);
	file->functions = g_array_ref(debug->functions);
	file->names = g_steal_pointer(&debug->names);
	file->name_bytes = debug->name_bytes;
	file->stripped = false;
}

char *elf_debug_path(const char *build_id)
{
	if (!*build_id)
		return NULL;
	return g_strdup_printf(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", build_id, build_id + 2);
}

void elf_file_find_debug(struct elf_file *file, int root, const char *path)
{
	static const struct {
		const char *before, *after;
	} places[] = { { "", "" }, { "", "/.debug" }, { DEBUG_FOLDER, "" } };
	g_autofree char *by_build_id = elf_debug_path(file->build_id);
	g_autofree char *folder = g_path_get_dirname(path);

	try_debug_file(file, root, by_build_id);
	for (size_t i = 0; file->debuglink && i < G_N_ELEMENTS(places); i++) {
		g_autofree char *by_link = g_strconcat(places[i].before, folder, places[i].after,
						       "/", file->debuglink, NULL);

		try_debug_file(file, root, by_link);
	}
}

static void add_functions(struct elf_file *file, const struct elf_file *more)
{
	const size_t first_name = file->name_bytes + 1;

	if (!more->functions->len)
		return;
	file->names = g_realloc(file->names, first_name + more->name_bytes + 1);
	file->names[file->name_bytes] = '\0';
	memcpy(file->names + first_name, more->names, more->name_bytes + 1);
	file->name_bytes = first_name + more->name_bytes;
	for_each_value(const struct function, function, more->functions) {
		struct function moved = *function;

		moved.name += first_name;
		g_array_append_val(file->functions, moved);
	}
	g_array_sort_with_data(file->functions, compare_functions, file->names);
	g_hash_table_remove_all(file->demangled);
}

int elf_file_add_debugdata(struct elf_file *file, int fd, struct elf_reader *reader,
			   const char *name)
{
	scoped(close) int unpacked =
		file->stripped && file->has_debugdata ? memfd_create("debugdata", MFD_CLOEXEC) : -1;
	struct reader_reply reply = {};

	if (unpacked < 0 || !elf_reader_ask(reader, &(struct reader_request){ REQUEST_UNPACK },
					    (int[]){ fd, unpacked }, name, &reply))
		return (int)reply.result;

	scoped(elf_file_free) struct elf_file *inner = elf_file_read(unpacked);

	add_functions(file, inner);
	return 0;
}

static const struct function *function_at(const struct elf_file *file, uint64_t address)
{
	const struct function *functions = (const void *)file->functions->data;
	const unsigned int count = COUNT_UP_TO(file->functions, struct function, address, address);

	if (!count || address - functions[count - 1].address >= functions[count - 1].bytes)
		return NULL;
	return &functions[count - 1];
}

bool elf_file_address(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
	for_each_value(const struct segment, segment, file->segments) {
		*address = offset - segment->offset + segment->address;
		if (offset >= segment->offset && offset - segment->offset < segment->bytes)
			return true;
	}
	return false;
}

const char *elf_file_function(struct elf_file *file, uint64_t address)
{
	const struct function *function = function_at(file, address);
	char *name;

	if (!function)
		return NULL;
	name = g_hash_table_lookup(file->demangled, function);
	if (!name) {
		name = demangle_symbol(file->names + function->name);
		g_hash_table_insert(file->demangled, (void *)function, name);
	}
	return name;
}

size_t elf_file_bytes(const struct elf_file *file)
{
	return file->name_bytes + file->functions->len * sizeof(struct function);
}
