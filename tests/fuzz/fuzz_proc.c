// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives one input to every parser of /proc, sysfs and cgroupfs text, and to that of the user's
 * files. */
#include <fcntl.h>
#include <ftw.h>
#include <unistd.h>

#include "collect/cgroup/cgroups.h"
#include "collect/cgroup/mount.h"
#include "runner/readings/numbers.h"
#include "support.h"

extern const struct source vmstat_source, meminfo_source, psi_source, cpu_source, disk_source,
	node_source, memcg_source, zram_source, zones_source;

static const struct source *const fuzzed[] = {
	&vmstat_source, &meminfo_source, &psi_source,  &cpu_source,   &disk_source,
	&node_source,	&memcg_source,	 &zram_source, &zones_source, NULL
};

static const char *const inputs[] = {
	"proc/vmstat",
	"proc/meminfo",
	"proc/stat",
	"proc/buddyinfo",
	"proc/zoneinfo",
	"sys/devices/virtual/block/zram0/stat",
	"proc/diskstats",
	"proc/pressure/memory",
	"sys/devices/system/node/node0/vmstat",
	"cg/a/memory.stat",
	"cg/a/memory.events",
	"cg/a/memory.current",
	"cg/a/memory.pressure",
	"cg/a/memory.oom_control",
	"other/proc/self/mountinfo",
};

static const char *const mounts[] = { "1 1 0:1 / /cg rw - cgroup cgroup rw,memory\n",
				      "1 1 0:1 / /cg rw - cgroup2 cgroup2 rw\n" };

static char *root;

static char *make_path(const char *name)
{
	char *path = g_build_filename(root, name, NULL);
	g_autofree char *directory = g_path_get_dirname(path);

	g_mkdir_with_parents(directory, 0755);
	return path;
}

/* In place, so that open descriptors see it. */
static void write_file(const char *name, const void *data, size_t size)
{
	g_autofree char *path = make_path(name);
	scoped(close) const int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);

	if (write(fd, data, size) != (ssize_t)size || ftruncate(fd, size) < 0)
		abort();
}

static void make_link(const char *name, const char *target)
{
	g_autofree char *path = make_path(name);

	if (symlink(target, path) < 0)
		abort();
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
			int type G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
	return remove(path);
}

static void remove_root(void)
{
	nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void make_root(void)
{
	root = g_dir_make_tmp("fuzz-proc-XXXXXX", NULL);

	g_autofree char *input = make_path("input");

	atexit(remove_root);
	write_file("cg/cgroup.controllers", "memory", strlen("memory"));
	make_link("sys/block/sda", "../devices/pci/sda");
	for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++)
		make_link(inputs[i], input);
}

static void sample(struct collector *collector, uint64_t now_ns)
{
	scoped(tick_free) struct tick *tick = tick_new();

	collector_sample(collector);
	sampler_finish(collector->sampler, now_ns, tick);
}

static void read_as_the_users(const uint8_t *data, size_t size)
{
	scoped(numbers_clear) struct numbers numbers = numbers_new();
	g_autofree char *text = g_strndup((const char *)data, size);

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		numbers_add_line(&numbers, "", line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scoped(sampler_free) struct sampler *sampler = sampler_new();
	struct collect_options options = COLLECT_DEFAULTS;

	read_as_the_users(data, size);
	if (!root)
		make_root();
	write_file("proc/self/mountinfo", mounts[size % 2], strlen(mounts[size % 2]));
	write_file("input", data, size);

	g_autofree char *other = make_path("other");
	cgroup_mount_find(other);
	options.root = root;

	scoped(collector_free) struct collector *collector =
		collector_open(fuzzed, &options, sampler);

	sample(collector, NS_PER_S);
	/* The second sample sees other lines, in other places. */
	write_file("input", data + size / 2, size - size / 2);
	sample(collector, 2 * NS_PER_S);
	return 0;
}
