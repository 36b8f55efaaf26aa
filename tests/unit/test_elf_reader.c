// SPDX-License-Identifier: GPL-2.0-or-later
/* Unwind tables as the ELF reader gives them, and that process itself. */
#include "support.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/sandbox.h"
#include "base/thread.h"
#include "base/units.h"
#include "symbols/processes.h"

static const char *libc_path(void)
{
	Dl_info place;

	assert_true(dladdr((void *)getpagesize, &place));
	return place.dli_fname;
}

/* A row of `readelf --debug-dump=frames-interp`. */
struct listed_row {
	uint64_t function;
	struct range range;
	struct formatted cfa;
};

static GArray *rows_by_readelf(const char *path)
{
	char *words[] = { "readelf", "--debug-dump=frames-interp,no-follow-links", (char *)path,
			  NULL };
	GArray *rows = g_array_new(false, false, sizeof(struct listed_row));
	g_autofree char *listing = NULL;
	struct range function = {};

	assert_true(g_spawn_sync(NULL, words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &listing, NULL,
				 NULL, NULL));
	for (char *rest = listing, *line, *end; (line = strsep(&rest, "\n"));) {
		const uint64_t start = strtoull(line, &end, 16);

		if (strstr(line, " pc=")) {
			function.start = strtoull(strstr(line, " pc=") + 4, &end, 16);
			function.end = strtoull(end + 2, NULL, 16);
		} else if (end - line == 16 && start >= function.start && start < function.end) {
			const struct listed_row row = {
				function.start,
				{ start, function.end },
				format_text("%.*s", (int)strcspn(end + 1, " "), end + 1)
			};
			struct listed_row *last =
				rows->len ? &g_array_index(rows, struct listed_row, rows->len - 1)
					  : NULL;

			if (last && last->function == row.function)
				last->range.end = start;
			g_array_append_val(rows, row);
		}
	}
	return rows;
}

static void assert_row(struct unwind_table *table, const struct listed_row *row, uint64_t address)
{
	const struct rule cfa = unwind_table_rules(table, address)->cfa;
	const char *listed = row->cfa.text;
	const bool from_sp = strstr(listed, "sp+");

	assert_int_equal(unwind_table_function(table, address), row->function);
	if (streq(listed, "exp")) {
		assert_true(cfa.kind == RULE_VALUE || cfa.kind == RULE_LOAD);
		return;
	}
	assert_int_equal(cfa.kind, RULE_VALUE);
	assert_int_equal(cfa.base == REGISTER_SP, from_sp);
	assert_int_equal(cfa.offset, strtol(strpbrk(listed, "+-"), NULL, 10));
}

/* From the last to the first, so that a row which claims to start too early hides another. */
static void every_row_of_the_c_library_is_as_readelf_lists_it(G_GNUC_UNUSED void **state)
{
	scoped(elf_reader_free) struct elf_reader *reader = elf_reader_new();
	scoped(close) int fd = open(libc_path(), O_RDONLY);
	scoped(unwind_table_free) struct unwind_table *table =
		unwind_table_open(reader, fd, "libc");
	g_autoptr(GArray) rows = rows_by_readelf(libc_path());

	assert_true(rows->len > 10000);
	for (unsigned int i = rows->len; i-- > 0;) {
		const struct listed_row *row = &g_array_index(rows, struct listed_row, i);

		if (row->range.start == row->range.end)
			continue;
		assert_row(table, row, row->range.end - 1);
		assert_row(table, row, row->range.start);
	}
	assert_int_equal(unwind_table_rules(table, 0)->kind, FRAME_UNKNOWN);
	assert_int_equal(unwind_table_rules(table, UINT64_MAX)->kind, FRAME_UNDESCRIBED);
}

static int only_child(void)
{
	g_autoptr(GPtrArray) all = file_glob("/proc/[0-9]*/stat");
	const struct formatted ours = format_text("(" READER_COMM ") S %d ", getpid());

	for (int tries = 0; tries < 100; tries++, g_usleep(10000))
		for_each(const char *, path, all) {
			g_autofree char *text = file_read("%s", path);

			if (text && strstr(text, ours.text))
				return (int)strtol(text, NULL, 10);
		}
	return 0;
}

static void the_reader_has_no_privileges_and_holds_no_file(G_GNUC_UNUSED void **state)
{
	scoped(elf_reader_free) struct elf_reader *reader = elf_reader_new();
	scoped(close) int fd = open(libc_path(), O_RDONLY);
	scoped(unwind_table_free) struct unwind_table *table =
		unwind_table_open(reader, fd, "libc");
	const int pid = only_child();
	g_autofree char *status = file_read("/proc/%d/status", pid);
	g_autoptr(GPtrArray) descriptors = file_glob("/proc/%d/fd/*", pid);

	assert_null(elf_reader_failure(reader));
	assert_non_null(status);
	assert_null(strstr(status, "\nUid:\t0\t"));
	assert_non_null(strstr(status, "\nCapPrm:\t0000000000000000\n"));
	assert_non_null(strstr(status, "\nSeccomp:\t2\n"));
	/* Only root may list them. */
	assert_int_equal(descriptors->len, geteuid() == 0);
}

static void in_the_sandbox_nothing_can_be_opened_or_started(G_GNUC_UNUSED void **state)
{
	const pid_t child = fork();
	int status;

	if (!child)
		syscall(SYS_exit_group, sandbox_enter(1 << 30) < 0 ||
						open("/dev/null", O_RDONLY) >= 0 ||
						socket(AF_UNIX, SOCK_STREAM, 0) >= 0 ||
						kill(child, 0) == 0 || fork() >= 0);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

static enum frame_kind kind_at(struct processes *processes, const void *address)
{
	return processes_rules(processes, (struct thread_id){ getpid(), getpid() },
			       (uintptr_t)address)
		->kind;
}

static void a_reader_that_is_killed_is_replaced(G_GNUC_UNUSED void **state)
{
	scoped(elf_reader_free) struct elf_reader *reader = elf_reader_new();
	scoped(processes_free) struct processes *processes = processes_new(reader);
	const int pid = only_child();

	assert_int_equal(kind_at(processes, libc_path), FRAME_CALLED);
	assert_true(pid > 0 && kill(pid, SIGKILL) == 0);
	assert_int_equal(waitid(P_PID, (id_t)pid, &(siginfo_t){}, WEXITED | WNOWAIT), 0);
	assert_int_equal(kind_at(processes, only_child), FRAME_UNKNOWN);
	assert_int_equal(kind_at(processes, only_child), FRAME_CALLED);
}

/* Kills the stopped reader once the first thread is waiting for its reply. */
static void *kill_when_asked(void *pid)
{
	for (bool waits = false; !waits; g_usleep(1000)) {
		g_autofree char *status = file_read("/proc/self/status");

		waits = strstr(status, "\nState:\tS");
	}
	g_usleep(100000);
	kill(GPOINTER_TO_INT(pid), SIGKILL);
	return NULL;
}

static void a_file_that_the_reader_dies_on_is_not_tried_again(G_GNUC_UNUSED void **state)
{
	scoped(elf_reader_free) struct elf_reader *reader = elf_reader_new();
	scoped(processes_free) struct processes *processes = processes_new(reader);
	const int pid = only_child();
	pthread_t killer;

	assert_int_equal(kind_at(processes, libc_path), FRAME_CALLED);
	assert_int_equal(kind_at(processes, getpagesize), FRAME_CALLED);
	assert_true(pid > 0 && kill(pid, SIGSTOP) == 0);
	assert_int_equal(waitid(P_PID, (id_t)pid, &(siginfo_t){}, WSTOPPED), 0);
	assert_ok(thread_start(&killer, NULL, 0, kill_when_asked, GINT_TO_POINTER(pid)));
	assert_int_equal(kind_at(processes, only_child), FRAME_UNKNOWN);
	pthread_join(killer, NULL);
	assert_int_equal(kind_at(processes, only_child), FRAME_UNKNOWN);
	assert_int_equal(kind_at(processes, getppid), FRAME_CALLED);
}

static void the_readers_cost_is_counted(G_GNUC_UNUSED void **state)
{
	const struct reader_cost before = elf_readers_cost();
	struct elf_reader *reader = elf_reader_new();

	elf_reader_tend(reader);
	assert_true(elf_readers_cost().private_bytes > before.private_bytes);
	elf_reader_free(reader);
	assert_true(elf_readers_cost().cpu_ns > before.cpu_ns);
	assert_int_equal(elf_readers_cost().private_bytes, before.private_bytes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_row_of_the_c_library_is_as_readelf_lists_it),
		cmocka_unit_test(the_reader_has_no_privileges_and_holds_no_file),
		cmocka_unit_test(in_the_sandbox_nothing_can_be_opened_or_started),
		cmocka_unit_test(a_reader_that_is_killed_is_replaced),
		cmocka_unit_test(a_file_that_the_reader_dies_on_is_not_tried_again),
		cmocka_unit_test(the_readers_cost_is_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
