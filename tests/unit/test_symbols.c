// SPDX-License-Identifier: GPL-2.0-or-later
#include "support.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyse/profile/names.h"
#include "symbols/demangle.h"
#include "symbols/jit_map.h"
#include "symbols/kallsyms.h"
#include "symbols/mappings.h"
#include "symbols/processes.h"
#include "symbols/rooted_file.h"

static struct elf_reader *reader;

static void assert_new_string(char *actual, const char *expected)
{
	assert_string_equal(actual, expected);
	g_free(actual);
}

static void use_kallsyms(const char *symbols, const char *modules)
{
	scratch_write("proc/kallsyms", symbols);
	scratch_write("proc/modules", modules);
	kallsyms_use_folder(scratch_path("proc"));
}

#define CORE_SYMBOLS                                                                               \
	"0000000000001000 A cpu_number\n"                                                          \
	"ffffffff81000000 T _stext\n"                                                              \
	"ffffffff81000000 T first\n"                                                               \
	"ffffffff81000100 t __pfx_second\n"                                                        \
	"ffffffff81000110 T __sched_text_start\n"                                                  \
	"ffffffff81000110 t second\n"                                                              \
	"ffffffff81000200 T _etext\n"                                                              \
	"ffffffff82000000 D jiffies\n"

static void a_kernel_address_outside_every_function_is_unknown(G_GNUC_UNUSED void **state)
{
	use_kallsyms(CORE_SYMBOLS
		     "ffffffffc0001000 t ext4_b\t[ext4]\nffffffffc0000000 t ext4_a\t[ext4]\n",
		     "ext4 8192 1 - Live 0xffffffffc0000000\n");
	assert_string_equal(kallsyms_name(0xffffffff810000ff), "first");
	assert_string_equal(kallsyms_name(0xffffffff81000110), "second");
	assert_string_equal(kallsyms_name(0xffffffffc0000fff), "ext4_a");
	assert_string_equal(kallsyms_find(0xffffffffc0001fff).module, "[ext4]");
	assert_null(kallsyms_name(0x1000));
	assert_null(kallsyms_name(0xffffffff81000100));
	assert_null(kallsyms_name(0xffffffff81000200));
	assert_null(kallsyms_name(0xffffffff82000001));
	assert_null(kallsyms_name(0xffffffffc0002000));
}

static void a_module_that_takes_anothers_place_gets_its_own_names(G_GNUC_UNUSED void **state)
{
	use_kallsyms(CORE_SYMBOLS "ffffffffc0000000 t old\t[a]\n",
		     "a 4096 1 - Live 0xffffffffc0000000\n");

	const char *core = kallsyms_name(0xffffffff81000000),
		   *old = kallsyms_name(0xffffffffc0000000);

	scratch_write("proc/kallsyms", CORE_SYMBOLS "ffffffffc0000000 t new\t[b]\n");
	scratch_write("proc/modules", "b 4096 1 - Live 0xffffffffc0000000\n");
	g_usleep(1100 * 1000);
	assert_string_equal(kallsyms_name(0xffffffffc0000000), "new");
	assert_string_equal(old, "old");
	assert_string_equal(core, "first");
}

static void bpf_programs_are_named_while_they_exist(G_GNUC_UNUSED void **state)
{
	use_kallsyms(CORE_SYMBOLS "ffffffffc0100040 t bpf_prog_old\t[bpf]\n", "");
	assert_string_equal(kallsyms_name(0xffffffffc0100050), "bpf_prog_old");
	kallsyms_add_code(0xffffffffc0100000, 0x100, "bpf_prog_new", "[bpf]");
	assert_string_equal(kallsyms_name(0xffffffffc0100050), "bpf_prog_new");
	assert_null(kallsyms_name(0xffffffffc0100100));
	kallsyms_remove_code(0xffffffffc0100000);
	assert_null(kallsyms_name(0xffffffffc0100050));
}

static void reading_again_finds_the_programs_loaded_since(G_GNUC_UNUSED void **state)
{
	use_kallsyms(CORE_SYMBOLS, "");
	assert_null(kallsyms_name(0xffffffffc0100050));
	scratch_write("proc/kallsyms", CORE_SYMBOLS "ffffffffc0100040 t bpf_prog_late\t[bpf]\n");
	kallsyms_read();
	assert_string_equal(kallsyms_name(0xffffffffc0100050), "bpf_prog_late");
}

static void hidden_kernel_addresses_give_one_warning_and_no_names(G_GNUC_UNUSED void **state)
{
	const char *path = scratch_write("warnings", "");
	scoped(close) int saved = dup(STDERR_FILENO), log = open(path, O_WRONLY);
	g_autofree char *text = NULL;

	use_kallsyms("0000000000000000 T first\n0000000000000000 t second\n", "");
	dup2(log, STDERR_FILENO);

	const char *names[] = { kallsyms_name(0), kallsyms_name(0xffffffff81000000) };

	dup2(saved, STDERR_FILENO);
	assert_true(!names[0] && !names[1]);
	assert_true(g_file_get_contents(path, &text, NULL, NULL));
	assert_non_null(strstr(text, "kptr_restrict"));
	assert_ptr_equal(strstr(text, "kptr_restrict"), g_strrstr(text, "kptr_restrict"));
}

/* The file's first byte, or 0 if it is refused. */
static char first_byte(int root, const char *path)
{
	scoped(close) int fd = rooted_file_open(root, path);
	char byte = 0;

	if (fd >= 0)
		assert_int_equal(read(fd, &byte, 1), 1);
	return byte;
}

static void no_link_leads_out_of_a_root_and_no_fifo_is_opened(G_GNUC_UNUSED void **state)
{
	const char *outside = scratch_write("file", "outside");

	scratch_write("root/file", "inside");
	scratch_write("root/lib/other", "x");

	scoped(close) int root = open(scratch_path("root"), O_PATH);

	assert_int_equal(symlink("/file", scratch_path("root/lib/absolute")), 0);
	assert_int_equal(symlink("../../file", scratch_path("root/lib/relative")), 0);
	assert_int_equal(symlink(outside, scratch_path("root/lib/escape")), 0);
	assert_int_equal(symlink("loop", scratch_path("root/loop")), 0);
	assert_int_equal(symlink("lib", scratch_path("root/lib64")), 0);
	assert_int_equal(mkfifo(scratch_path("root/fifo"), 0600), 0);
	assert_int_equal(first_byte(root, "/lib64/absolute"), 'i');
	assert_int_equal(first_byte(root, "/lib/relative"), 'i');
	assert_int_equal(first_byte(root, "/.././file"), 'i');
	assert_int_equal(first_byte(root, "/lib/escape"), 0);
	assert_int_equal(first_byte(root, "/loop"), 0);
	assert_int_equal(first_byte(root, "/lib"), 0);
	assert_int_equal(first_byte(root, "/file/more"), 0);
	assert_true(rooted_file_open(root, "/fifo") < 0);
}

/* The expected names are those of `c++filt --no-params --no-verbose`. */
static void cpp_and_rust_names_are_demangled(G_GNUC_UNUSED void **state)
{
	assert_new_string(demangle_symbol("_ZNSt6vectorIiSaIiEE9push_backERKi"),
			  "std::vector<int, std::allocator<int> >::push_back");
	assert_new_string(demangle_symbol("_ZN4core3fmt5write17h0123456789abcdefE"),
			  "core::fmt::write");
	assert_new_string(demangle_symbol("_RNvCs1234_7mycrate3foo"), "mycrate::foo");
	assert_new_string(demangle_symbol("memcpy@@GLIBC_2.14"), "memcpy");
	assert_new_string(demangle_symbol("_Zbroken"), "_Zbroken");
}

static void a_name_that_expands_without_limit_stays_mangled(G_GNUC_UNUSED void **state)
{
	g_autoptr(GString) name = g_string_new("_Z1fI1PIiiE");

	/* Each argument is a pair of the one before. */
	for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		g_string_append_printf(name, "S0_IS%c_S%c_E", *digit, *digit);
	g_string_append(name, "Evv");
	assert_new_string(demangle_symbol(name->str), name->str);
}

static void clones_and_versions_get_one_name(G_GNUC_UNUSED void **state)
{
	static const char *const functions[][2] = {
		{ "f.isra.0", "f" },
		{ "f.constprop.12.part.3.cold", "f" },
		{ "f.llvm.8302718492716", "f" },
		{ "ns::f(int) [clone .cold]", "ns::f(int)" },
		{ "core::fmt::write::h0123456789abcdef", "core::fmt::write" },
		{ "bpf_prog_0123456789abcdef_on_fault", "bpf_prog_on_fault" },
		{ "main.func1.2", "main.func1.2" },
		{ "mime.part", "mime.part" },
		{ "memcpy@plt", "memcpy@plt" },
		{ ".cold", ".cold" },
	};
	static const char *const objects[][2] = {
		{ "libc.so.6", "libc.so" },
		{ "libc-2.31.so", "libc.so" },
		{ "libxml2.so.2.9.14", "libxml2.so" },
		{ "ld-linux-x86-64.so.2", "ld-linux-x86-64.so" },
		{ "my.solver", "my.solver" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
		assert_new_string(stable_function_name(functions[i][0]), functions[i][1]);
	for (size_t i = 0; i < G_N_ELEMENTS(objects); i++)
		assert_new_string(stable_object_name(objects[i][0]), objects[i][1]);
}

static void a_jit_map_grows_and_later_lines_win(G_GNUC_UNUSED void **state)
{
	scoped(jit_map_free) struct jit_map *map = jit_map_new();
	scoped(close) int fd =
		open(scratch_write("jit", "1000 10 old one\nnonsense\n1020 10 ha"), O_RDONLY);

	jit_map_read(map, fd);
	assert_string_equal(jit_map_function(map, 0x100f), "old one");
	assert_null(jit_map_function(map, 0x1010));
	assert_null(jit_map_function(map, 0x1020));
	scratch_write("jit", "1000 10 old one\nnonsense\n1020 10 half\n0xff8 0x10 new\n");
	jit_map_read(map, fd);
	assert_string_equal(jit_map_function(map, 0x1020), "half");
	assert_string_equal(jit_map_function(map, 0x1000), "new");
	assert_null(jit_map_function(map, 0x100f));
}

static void a_jit_map_that_is_written_anew_is_read_from_its_start(G_GNUC_UNUSED void **state)
{
	scoped(jit_map_free) struct jit_map *map = jit_map_new();
	scoped(close) int fd =
		open(scratch_write("anew", "1000 10 one\n3000 10 freed\n"), O_RDONLY);

	jit_map_read(map, fd);
	scratch_write("anew", "1000 10 another in its place\n2000 10 two\n");
	jit_map_read(map, fd);
	assert_string_equal(jit_map_function(map, 0x1000), "another in its place");
	assert_string_equal(jit_map_function(map, 0x2000), "two");
	assert_null(jit_map_function(map, 0x3000));
}

/* The expected offsets are kept for each byte. */
static void a_mapping_replaces_what_it_covers_and_a_holder_keeps_its_own(G_GNUC_UNUSED void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct mappings *own = mappings_new(), *shared = NULL;
	uint64_t offsets[2][300] = {};
	struct binary binary = {};

	for (uint64_t i = 1; i <= 200; i++) {
		const uint64_t start = g_rand_int(random) % 280,
			       end = start + g_rand_int(random) % 20;

		binary.users++;
		mappings_add(&own, (struct mapping){ { start, end }, 1000 * i, &binary });
		for (uint64_t at = start; at < end; at++)
			offsets[0][at] = 1000 * i + at - start;
		if (i == 20) {
			shared = mappings_share(own);
			memcpy(offsets[1], offsets[0], sizeof(*offsets));
		}
	}
	for (uint64_t at = 0; at < G_N_ELEMENTS(*offsets); at++)
		for (int holder = 0; holder < 2; holder++) {
			const struct mapping *found = mappings_find(holder ? shared : own, at);

			assert_int_equal(found ? mapping_offset(found, at) : 0,
					 offsets[holder][at]);
		}
	mappings_release(own);
	mappings_release(shared);
	assert_int_equal(binary.users, 0);
}

static const char *locate(struct processes *processes, int pid, const void *address)
{
	struct location location;

	if (!processes_locate(processes, (struct thread_id){ pid, pid }, (uintptr_t)address,
			      &location))
		return "no code";

	g_autofree char *text = g_strdup_printf("%s %s", location.object, location.function ?: "?");

	return g_intern_string(text);
}

static void a_running_process_is_read_from_proc(G_GNUC_UNUSED void **state)
{
	scoped(processes_free) struct processes *processes = processes_new(reader);
	void *vdso = dlopen("linux-vdso.so.1", RTLD_NOW | RTLD_NOLOAD);
	const void *clock =
		dlsym(vdso, "__vdso_clock_getres") ?: dlsym(vdso, "__kernel_clock_getres");

	assert_string_equal(processes_comm(processes, (struct thread_id){ getpid(), getpid() }),
			    "test_symbols");
	assert_string_equal(locate(processes, getpid(), first_byte), "test_symbols first_byte");
	assert_true(g_pattern_match_simple("libsqlite3.so* sqlite3_step",
					   locate(processes, getpid(), sqlite3_step)));
	assert_true(
		g_pattern_match_simple("[vdso] *clock_getres", locate(processes, getpid(), clock)));
	assert_string_equal(locate(processes, getpid(), processes), "no code");
}

static void a_child_has_its_parents_code_until_it_changes_its_own(G_GNUC_UNUSED void **state)
{
	scoped(processes_free) struct processes *processes = processes_new(reader);
	const struct thread_id us = { getpid(), getpid() }, child = { INT_MAX, INT_MAX };
	const char *code = (const char *)first_byte;

	processes_fork(processes, child, us, 0);
	processes_exit(processes, child);
	assert_string_equal(processes_comm(processes, child), "test_symbols");
	processes_map(
		processes, child,
		&(struct mapped_code){ (uintptr_t)code + 1, (uintptr_t)code + 2, 0, "//anon" });
	assert_string_equal(locate(processes, child.pid, code), "test_symbols first_byte");
	assert_string_equal(locate(processes, child.pid, code + 1), "[jit] ?");
	assert_string_equal(locate(processes, child.pid, code + 2), "test_symbols first_byte");
	processes_exec(processes, child.pid);
	assert_string_equal(locate(processes, child.pid, code), "no code");
	assert_string_equal(locate(processes, us.pid, code + 1), "test_symbols first_byte");
}

/* Maps a file in a process that has gone, and says whether it has any names. */
static bool has_names(const char *path, const struct stat *mapped, double mapped_at)
{
	scoped(processes_free) struct processes *processes = processes_new(reader);
	const struct thread_id gone = { INT_MAX, INT_MAX };
	const struct mapped_code code = { 0, 4096,     0, path, mapped->st_dev, mapped->st_ino,
					  0, mapped_at };
	struct location location;

	processes_map(processes, gone, &code);
	assert_true(processes_locate(processes, gone, 1, &location));
	return location.path;
}

static void a_file_that_changed_after_it_was_mapped_gives_no_names(G_GNUC_UNUSED void **state)
{
	const char *path = scratch_path("program");
	g_autofree char *image = NULL;
	struct stat status;
	size_t bytes;

	assert_true(g_file_get_contents("/bin/true", &image, &bytes, NULL));
	assert_true(g_file_set_contents(path, image, (gssize)bytes, NULL));
	assert_int_equal(stat(path, &status), 0);
	assert_true(has_names(path, &status, (double)status.st_ctime + 1));
	assert_false(has_names(path, &status, (double)status.st_ctime - 1));
	status.st_ino++;
	assert_false(has_names(path, &status, (double)status.st_ctime + 1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_kernel_address_outside_every_function_is_unknown),
		cmocka_unit_test(a_module_that_takes_anothers_place_gets_its_own_names),
		cmocka_unit_test(bpf_programs_are_named_while_they_exist),
		cmocka_unit_test(reading_again_finds_the_programs_loaded_since),
		cmocka_unit_test(hidden_kernel_addresses_give_one_warning_and_no_names),
		cmocka_unit_test(no_link_leads_out_of_a_root_and_no_fifo_is_opened),
		cmocka_unit_test(cpp_and_rust_names_are_demangled),
		cmocka_unit_test(a_name_that_expands_without_limit_stays_mangled),
		cmocka_unit_test(clones_and_versions_get_one_name),
		cmocka_unit_test(a_jit_map_grows_and_later_lines_win),
		cmocka_unit_test(a_jit_map_that_is_written_anew_is_read_from_its_start),
		cmocka_unit_test(a_mapping_replaces_what_it_covers_and_a_holder_keeps_its_own),
		cmocka_unit_test(a_running_process_is_read_from_proc),
		cmocka_unit_test(a_child_has_its_parents_code_until_it_changes_its_own),
		cmocka_unit_test(a_file_that_changed_after_it_was_mapped_gives_no_names),
	};
	scoped(elf_reader_free) struct elf_reader *own = reader = elf_reader_new();

	return cmocka_run_group_tests(tests, NULL, NULL);
}
