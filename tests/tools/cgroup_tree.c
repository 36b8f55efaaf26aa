// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * usage: cgroup_tree FOLDER COUNT [BUSY [FAMILY]]
 *
 * Makes a root folder for `record --root` whose cgroup v2 hierarchy has COUNT cgroups, as plain
 * files: /group0 to /groupN, each with its children a family of FAMILY (50). The rest of its proc/
 * and sys/ are links to the real ones.
 *
 * With BUSY, it then prints "ready". Until it is ended, so many cgroups, spread evenly over the
 * families, take faults and CPU time, which their parents count too.
 */
#include <fcntl.h>
#include <unistd.h>

#include "base/lists.h"
#include "base/units.h"

enum {
	STEP_US = 250000,
	/* Of a busy cgroup's memory.stat, one key in so many moves. */
	MOVING_KEYS = 4,
};

static uint64_t family_size = 50;

static const char stat_keys[] =
	"anon file kernel kernel_stack pagetables sec_pagetables percpu sock vmalloc shmem zswap "
	"zswapped file_mapped file_dirty file_writeback swapcached anon_thp file_thp shmem_thp "
	"inactive_anon active_anon inactive_file active_file unevictable slab_reclaimable "
	"slab_unreclaimable slab workingset_refault_anon workingset_refault_file "
	"workingset_activate_anon workingset_activate_file workingset_restore_anon "
	"workingset_restore_file workingset_nodereclaim pgdemote_kswapd pgdemote_direct "
	"pgdemote_khugepaged pgpromote_success pgscan pgsteal pgscan_kswapd pgscan_direct "
	"pgscan_khugepaged pgsteal_kswapd pgsteal_direct pgsteal_khugepaged pgfault pgmajfault "
	"pgrefill pgactivate pgdeactivate pglazyfree pglazyfreed swpin_zero swpout_zero zswpin "
	"zswpout zswpwb thp_fault_alloc thp_collapse_alloc thp_swpout thp_swpout_fallback "
	"numa_pages_migrated numa_pte_updates numa_hint_faults";

static const char *const linked[] = {
	"proc/vmstat",	"proc/meminfo", "proc/stat",	"proc/diskstats", "proc/pressure",
	"proc/version", "proc/cmdline", "proc/cpuinfo", "proc/swaps",	  "proc/sys",
	"sys/block",	"sys/devices",	"sys/kernel",
};

static int write_file(const char *directory, const char *name, const char *text)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);

	if (g_mkdir_with_parents(directory, 0755) < 0 ||
	    !g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0644, NULL))
		return fail_errno("cannot write %s", path);
	return 0;
}

struct busy_file {
	int fd;
	uint64_t number; /* of its cgroup */
	const struct file_kind *kind;
};

static void stat_text(GString *text, uint64_t number, uint64_t steps)
{
	g_auto(GStrv) keys = g_strsplit(stat_keys, " ", -1);

	for (size_t i = 0; keys[i]; i++)
		g_string_append_printf(text, "%s %" PRIu64 "\n", keys[i],
				       strstr(keys[i], "dirty") || strstr(keys[i], "writeback")
					       ? 0
					       : (number + i + (i % MOVING_KEYS ? 0 : steps)) *
							 4096);
}

static void current_text(GString *text, uint64_t number G_GNUC_UNUSED, uint64_t steps)
{
	g_string_printf(text, "%" PRIu64 "\n", 268435456 + 4096 * steps);
}

static void cpu_text(GString *text, uint64_t number G_GNUC_UNUSED, uint64_t steps)
{
	g_string_printf(text,
			"usage_usec %" PRIu64 "\nuser_usec %" PRIu64 "\nsystem_usec 0\n"
			"nr_periods 0\nnr_throttled 0\nthrottled_usec 0\n",
			steps * STEP_US, steps * STEP_US);
}

#define PRESSURE                                                                                   \
	"some avg10=0.00 avg60=0.00 avg300=0.00 total=2000\n"                                      \
	"full avg10=0.00 avg60=0.00 avg300=0.00 total=1000\n"

static const struct file_kind {
	const char *name;
	const char *text; /* if it never changes */
	void (*write)(GString *text, uint64_t number, uint64_t steps);
} files[] = {
	{ "memory.stat", NULL, stat_text },
	{ "memory.current", NULL, current_text },
	{ "cpu.stat", NULL, cpu_text },
	{ "memory.events", "low 0\nhigh 0\nmax 0\noom 0\noom_kill 0\noom_group_kill 0\n" },
	{ "memory.swap.current", "0\n" },
	{ "memory.pressure", PRESSURE },
	{ "cpu.pressure", PRESSURE },
	{ "io.pressure", PRESSURE },
	{ "io.stat", "8:0 rbytes=4096 wbytes=0 rios=1 wios=0 dbytes=0 dios=0\n" },
	{},
};

static char *directory_of(const char *root, uint64_t number)
{
	return g_strdup_printf(
		"%s/sys/fs/cgroup/group%" PRIu64 "%s", root, number / family_size,
		number % family_size ? format_text("/job%" PRIu64, number % family_size).text : "");
}

static int write_cgroup(const char *root, uint64_t number)
{
	g_autofree char *directory = directory_of(root, number);

	for (const struct file_kind *kind = files; kind->name; kind++) {
		g_autoptr(GString) text = g_string_new(kind->text);

		if (kind->write)
			kind->write(text, number, 0);
		TRY(write_file(directory, kind->name, text->str));
	}
	return 0;
}

/* They stay open, as closing one would tell the recorder that a limit may have been written. */
static int open_busy(const char *root, uint64_t number, GArray *busy)
{
	g_autofree char *directory = directory_of(root, number);

	for (const struct file_kind *kind = files; kind->write; kind++) {
		g_autofree char *path = g_build_filename(directory, kind->name, NULL);
		const struct busy_file file = { open(path, O_WRONLY | O_CLOEXEC), number, kind };

		if (file.fd < 0)
			return fail_errno("cannot open %s", path);
		g_array_append_val(busy, file);
	}
	return 0;
}

static int keep_busy(const char *root, uint64_t count, uint64_t busy_count)
{
	g_autoptr(GArray) busy = ARRAY_OF(struct busy_file);
	g_autoptr(GString) text = g_string_new(NULL);

	for (uint64_t i = 0; i < busy_count; i++) {
		const uint64_t number = i * count / busy_count + 1;

		TRY(open_busy(root, number, busy));
		TRY(open_busy(root, number - number % family_size, busy));
	}
	puts("ready");
	fflush(stdout);
	for (uint64_t steps = 1;; steps++, g_usleep(STEP_US)) {
		for_each_value(const struct busy_file, file, busy) {
			file->kind->write(g_string_truncate(text, 0), file->number, steps);
			if (pwrite(file->fd, text->str, text->len, 0) < 0)
				return fail_errno("cannot write %s", file->kind->name);
		}
	}
}

static int make_tree(const char *root, uint64_t count)
{
	g_autofree char *self = g_build_filename(root, "proc/self", NULL);
	g_autofree char *mount = g_build_filename(root, "sys/fs/cgroup", NULL);

	TRY(write_file(self, "mountinfo", "30 20 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n"));
	TRY(write_file(mount, "cgroup.controllers", "cpu io memory pids\n"));
	for (size_t i = 0; i < G_N_ELEMENTS(linked); i++) {
		g_autofree char *link = g_build_filename(root, linked[i], NULL);
		g_autofree char *target = g_strconcat("/", linked[i], NULL);

		if (symlink(target, link) < 0 && errno != EEXIST)
			return fail_errno("cannot make %s", link);
	}
	for (uint64_t i = 0; i < count; i++)
		TRY(write_cgroup(root, i));
	return 0;
}

static int run(int argc, char **argv)
{
	uint64_t count, busy = 0;

	TRY(parse_u64(argv[2], &count));
	if (argc > 3)
		TRY(parse_u64(argv[3], &busy));
	if (argc > 4)
		TRY(parse_u64(argv[4], &family_size));
	TRY(make_tree(argv[1], count));
	return argc > 3 ? keep_busy(argv[1], count, busy) : 0;
}

int main(int argc, char **argv)
{
	if (argc < 3 || argc > 5) {
		fputs("usage: cgroup_tree FOLDER COUNT [BUSY [FAMILY]]\n", stderr);
		return 2;
	}
	if (run(argc, argv) < 0) {
		fprintf(stderr, "cgroup_tree: %s\n", error_text());
		return 1;
	}
	return 0;
}
