// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * kallsyms gives no sizes, so a function ends where the next symbol starts, and never beyond its
 * region: the kernel's text, a module, or a piece of generated code.
 */
#include "symbols/kallsyms.h"

#include "base/file.h"
#include "base/units.h"
#include "symbols/address_search.h"

#define MODULE_CHECK_NS NS_PER_S
/* Bounds the last function of a region whose end the kernel doesn't give. */
#define UNSIZED_CODE_BYTES 16384
#define NO_NAME UINT32_MAX

/* Eight bytes for each of the kernel's own symbols, which are most of the table. */
struct core_symbol {
	uint32_t offset; /* from core_base */
	uint32_t name;	 /* into core_names, or NO_NAME where a function ends and none starts */
};

/* A function of a module, or generated code. */
struct extra_symbol {
	uint64_t address;
	uint64_t end;
	struct kernel_symbol symbol;
};

struct module {
	uint64_t address;
	uint64_t end;
};

static struct {
	GMutex lock;
	char *folder;
	bool loaded;
	FILE *begun; /* what kallsyms_read_ahead() has left unread, or NULL */
	uint64_t core_base;
	GArray *core;
	GString *core_names;
	GArray *extras; /* by address */
	GStringChunk *extra_names;
	char *module_list; /* the names and addresses that `extras` was read for */
	uint64_t modules_checked_ns;
} table;

struct line {
	uint64_t address;
	char type;
	char *name;
	char *module; /* NULL for the kernel itself */
};

/* "ffffffffc0a01000 t ext4_read_folio\t[ext4]" */
static bool parse_line(char *text, struct line *line)
{
	char *rest;

	line->address = strtoull(text, &rest, 16);
	if (rest[0] != ' ' || !rest[1] || rest[2] != ' ')
		return false;
	line->type = rest[1];
	rest += 3;
	line->name = strsep(&rest, "\t\n");
	line->module = rest && *rest == '[' ? strsep(&rest, "\n") : NULL;
	return *line->name;
}

/* Reads on to the next symbol that has an address. `text` and `capacity` are getline()'s. */
static bool next_symbol(FILE *file, char **text, size_t *capacity, struct line *line)
{
	while (file && getline(text, capacity, file) > 0)
		if (parse_line(*text, line) && line->address)
			return true;
	return false;
}

/* Padding before a function, and the end of a text section, are not functions. */
static bool is_function(const struct line *line)
{
	return strchr("tTwW", line->type) && !g_str_has_prefix(line->name, "__pfx_") &&
	       !g_str_has_prefix(line->name, "__cfi_") && !streq(line->name, "_etext") &&
	       !streq(line->name, "_einittext");
}

/* Linker labels such as __sched_text_start share their address with a real function. */
static bool is_label(const char *name)
{
	return streq(name, "_text") || streq(name, "_stext") || streq(name, "_sinittext") ||
	       (name[0] == '_' &&
		(g_str_has_suffix(name, "_text_start") || g_str_has_suffix(name, "_text_end")));
}

/* The kernel lists its own symbols in order. Of several at one address, the first name stands. */
static void add_core_symbol(const struct line *line)
{
	struct core_symbol symbol = { .name = NO_NAME }, *last = NULL;

	if (table.core->len)
		last = &g_array_index(table.core, struct core_symbol, table.core->len - 1);
	else if (is_function(line))
		table.core_base = line->address;
	else
		return;
	if (line->address < table.core_base || line->address - table.core_base > UINT32_MAX)
		return;
	symbol.offset = (uint32_t)(line->address - table.core_base);
	if (last && symbol.offset < last->offset)
		return;
	if (is_function(line) && !is_label(line->name))
		symbol.name = (uint32_t)table.core_names->len;
	if (last && last->name == NO_NAME && symbol.name == NO_NAME)
		return;
	if (last && last->offset == symbol.offset) {
		if (last->name != NO_NAME)
			return;
		*last = symbol;
	} else {
		g_array_append_val(table.core, symbol);
	}
	if (symbol.name != NO_NAME)
		g_string_append_len(table.core_names, line->name, (gssize)strlen(line->name) + 1);
}

static struct kernel_symbol keep_names(const char *name, const char *module)
{
	return (struct kernel_symbol){
		name ? g_string_chunk_insert_const(table.extra_names, name) : NULL,
		g_string_chunk_insert_const(table.extra_names, module),
	};
}

static void add_extra_symbol(const struct line *line, GHashTable *modules)
{
	const struct module *module = g_hash_table_lookup(modules, line->module);
	const bool inside =
		module && line->address >= module->address && line->address < module->end;
	const struct extra_symbol extra = {
		.address = line->address,
		.end = inside ? module->end : line->address + UNSIZED_CODE_BYTES,
		.symbol = keep_names(is_function(line) ? line->name : NULL, line->module),
	};

	g_array_append_val(table.extras, extra);
}

static int compare_extras(const void *left, const void *right)
{
	const struct extra_symbol *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	/* A lookup takes the last at an address, which should have a name. */
	return !!a->symbol.name - !!b->symbol.name;
}

/* Fills `modules` by "[name]", and returns a text that changes when one is loaded or removed. */
static char *read_modules(GHashTable *modules)
{
	g_auto(GStrv) lines = file_lines("%s/modules", table.folder ?: "/proc");
	GString *list = g_string_new(NULL);

	for (char **line = lines; *line; line++) {
		/* name, size, users, dependents, state, address */
		g_auto(GStrv) words = g_strsplit(*line, " ", 7);
		struct module *module;

		if (g_strv_length(words) < 6)
			continue;
		module = NEW(struct module, 1);
		module->address = strtoull(words[5], NULL, 16);
		module->end = module->address + strtoull(words[1], NULL, 10);
		g_hash_table_insert(modules, g_strdup_printf("[%s]", words[0]), module);
		g_string_append_printf(list, "%s %" PRIx64 "\n", words[0], module->address);
	}
	return g_string_free(list, false);
}

static FILE *open_symbols(void)
{
	g_autofree char *path = g_build_filename(table.folder ?: "/proc", "kallsyms", NULL);

	if (!table.core) {
		table.core = g_array_new(false, false, sizeof(struct core_symbol));
		table.core_names = g_string_new(NULL);
		table.extras = g_array_new(false, false, sizeof(struct extra_symbol));
		table.extra_names = g_string_chunk_new(4096);
	}
	return fopen(path, "re");
}

void kallsyms_read_ahead(void)
{
	scoped_lock(&table.lock);
	g_autofree char *text = NULL;
	size_t capacity = 0;
	struct line line;

	if (table.core)
		return;
	table.begun = open_symbols();
	while (next_symbol(table.begun, &text, &capacity, &line)) {
		if (line.module)
			continue;
		add_core_symbol(&line);
		if (streq(line.name, "_etext"))
			return;
	}
	/* It is past the code that is yet to be made, so the next reading starts over. */
	g_clear_pointer(&table.begun, fclose);
	g_array_set_size(table.core, 0);
	g_string_truncate(table.core_names, 0);
}

/* The kernel's own symbols are read only once, since callers keep pointers to their names. */
static void read_symbols(GHashTable *modules)
{
	scoped(fclose) FILE *file = g_steal_pointer(&table.begun) ?: open_symbols();
	g_autofree char *text = NULL;
	size_t capacity = 0;
	struct line line;

	g_array_set_size(table.extras, 0);
	while (next_symbol(file, &text, &capacity, &line)) {
		if (line.module)
			add_extra_symbol(&line, modules);
		else if (!table.loaded)
			add_core_symbol(&line);
	}
	g_array_sort(table.extras, compare_extras);
	if (!table.loaded && !table.core->len)
		log_warn("/proc/kallsyms gives no addresses, so kernel functions are unknown; "
			 "run as root, with the sysctl kernel.kptr_restrict at 0 or 1");
	table.loaded = true;
}

void kallsyms_visit_functions(void (*visit)(const char *name, bool is_in_module, void *context),
			      void *context)
{
	scoped(fclose) FILE *file = fopen("/proc/kallsyms", "re");
	g_autofree char *text = NULL;
	size_t capacity = 0;
	struct line line;

	while (file && getline(&text, &capacity, file) > 0)
		if (parse_line(text, &line) && is_function(&line))
			visit(line.name, line.module, context);
}

static void bring_up_to_date(void)
{
	g_autoptr(GHashTable) modules =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autofree char *list = read_modules(modules);

	table.modules_checked_ns = clock_ns();
	if (table.loaded && table.module_list && streq(list, table.module_list))
		return;
	g_free(table.module_list);
	table.module_list = g_steal_pointer(&list);
	read_symbols(modules);
}

void kallsyms_read(void)
{
	scoped_lock(&table.lock);
	g_clear_pointer(&table.module_list, g_free);
	bring_up_to_date();
}

static const char *find_core(uint64_t address)
{
	const struct core_symbol *symbols = (const void *)table.core->data;
	const unsigned int count =
		COUNT_UP_TO(table.core, struct core_symbol, offset, address - table.core_base);

	/* Nothing says where the last symbol ends. */
	if (address < table.core_base || !count || count == table.core->len ||
	    symbols[count - 1].name == NO_NAME)
		return NULL;
	return table.core_names->str + symbols[count - 1].name;
}

static struct extra_symbol *extra_at(unsigned int index)
{
	return &g_array_index(table.extras, struct extra_symbol, index);
}

/* How many extra symbols start at or before an address. */
static unsigned int extras_up_to(uint64_t address)
{
	return COUNT_UP_TO(table.extras, struct extra_symbol, address, address);
}

struct kernel_symbol kallsyms_find(uint64_t address)
{
	scoped_lock(&table.lock);
	struct kernel_symbol symbol = {};
	unsigned int count;

	if (!table.loaded)
		bring_up_to_date();
	symbol.name = find_core(address);
	if (symbol.name)
		return symbol;
	if (clock_ns() - table.modules_checked_ns > MODULE_CHECK_NS)
		bring_up_to_date();
	count = extras_up_to(address);
	return count && address < extra_at(count - 1)->end ? extra_at(count - 1)->symbol : symbol;
}

const char *kallsyms_name(uint64_t address)
{
	return kallsyms_find(address).name;
}

/* Drops the extra symbols that start at `first` to `last`, and returns where they were. */
static unsigned int remove_extras(uint64_t first, uint64_t last)
{
	const unsigned int from = extras_up_to(first - 1), to = extras_up_to(last);

	if (to > from)
		g_array_remove_range(table.extras, from, to - from);
	return from;
}

void kallsyms_add_code(uint64_t address, uint32_t bytes, const char *name, const char *module)
{
	scoped_lock(&table.lock);
	struct extra_symbol extra = { address, address + bytes };

	if (!table.loaded)
		bring_up_to_date();
	if (!address || !bytes)
		return;
	extra.symbol = keep_names(name, module);
	g_array_insert_val(table.extras, remove_extras(address, extra.end - 1), extra);
}

void kallsyms_remove_code(uint64_t address)
{
	scoped_lock(&table.lock);

	if (table.loaded && address)
		remove_extras(address, address);
}

void kallsyms_use_folder(const char *folder)
{
	scoped_lock(&table.lock);

	g_clear_pointer(&table.begun, fclose);
	if (table.core) {
		g_clear_pointer(&table.core, g_array_unref);
		g_string_free(table.core_names, true);
		g_array_unref(table.extras);
		g_string_chunk_free(table.extra_names);
	}
	table.loaded = false;
	g_free(table.folder);
	table.folder = g_strdup(folder);
}
