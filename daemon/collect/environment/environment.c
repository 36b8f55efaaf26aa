// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/environment/environment.h"

#include <fnmatch.h>
#include <linux/mempolicy.h>
#include <math.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "base/text.h"
#include "collect/environment/counters.h"
#include "collect/environment/setting.h"

#define KERNEL_COMMAND_LINE "kernel.cmdline"
#define CPU_FOLDER "/sys/devices/system/cpu/"
#define NODE_FOLDER "/sys/devices/system/node/"
#define BOOT_SIZE_TOLERANCE 0.02

enum {
	COMMAND_BYTES_MAX = 32 * 1024,
	BOOT_SIZE_LEAST = 100, /* smaller numbers are settings, not sizes */
	NODES_MAX = 1024,
};

/* Where a pattern matches several files, the key holds the set of their values. */
static const struct setting {
	const char *key;
	const char *path;
	bool of_memory; /* one of environment_of_settings() */
} settings[] = {
	{ "kernel.release", "/proc/sys/kernel/osrelease" },
	{ "kernel.build", "/proc/sys/kernel/version" },
	{ KERNEL_COMMAND_LINE, "/proc/cmdline" },
	{ "kernel.clocksource", "/sys/devices/system/clocksource/*/current_clocksource" },
	{ "sysctl.kernel.numa_balancing", "/proc/sys/kernel/numa_balancing", true },
	{ "ksm.run", "/sys/kernel/mm/ksm/run", true },
	{ "cpu.online", CPU_FOLDER "online" },
	{ "cpu.smt", CPU_FOLDER "smt/control" },
	{ "cpu.governor", CPU_FOLDER "cpufreq/policy*/scaling_governor" },
	{ "cpu.energy_preference", CPU_FOLDER "cpufreq/policy*/energy_performance_preference" },
	{ "cpu.boost", CPU_FOLDER "cpufreq/boost" },
	{ "cpu.no_turbo", CPU_FOLDER "intel_pstate/no_turbo" },
	{ "numa.nodes", NODE_FOLDER "online" },
};

/* Each file is a key of its own: the prefix, then its path below the folder. */
static const struct setting_folder {
	const char *prefix;
	const char *folder;
	const char *pattern;
} folders[] = {
	{ "sysctl.vm.", "/proc/sys/vm/", "*" },
	{ "thp.", "/sys/kernel/mm/transparent_hugepage/", "*" },
	{ "thp.", "/sys/kernel/mm/transparent_hugepage/", "hugepages-*/*enabled" },
	{ "thp.", "/sys/kernel/mm/transparent_hugepage/", "khugepaged/*" },
	{ "mglru.", "/sys/kernel/mm/lru_gen/", "*" },
	{ "zswap.", "/sys/module/zswap/parameters/", "*" },
	{ "numa.", "/sys/kernel/mm/numa/", "*" },
	{ "numa.", NODE_FOLDER, "node*/cpulist" },
};

/* Counters and triggers. Merely reading stat_refresh makes every CPU do work. */
static const char *const not_settings[] = {
	"stat_refresh", "drop_caches", "compact_memory", "full_scans", "pages_collapsed", NULL,
};

/* On many kernels, reading one of these makes the kernel work out its reserves again. */
static const char *const read_seldom[] = {
	"lowmem_reserve_ratio",
	"min_slab_ratio",
	"min_unmapped_ratio",
	NULL,
};

static void add_setting(const char *root, const struct setting *setting, GPtrArray *pairs)
{
	g_autoptr(GPtrArray) paths = setting_paths(root, setting->path);

	for_each(const char *, path, paths) {
		g_autofree char *value = setting_read_choice(root, path);

		if (value)
			(paths->len > 1 ? setting_join : pairs_set)(pairs, setting->key, value);
	}
}

static void add_folder(const char *root, const struct setting_folder *folder, GPtrArray *pairs,
		       GPtrArray *files)
{
	g_autofree char *pattern = g_strconcat(folder->folder, folder->pattern, NULL);
	g_autoptr(GPtrArray) paths = setting_paths(root, pattern);

	for_each(const char *, path, paths) {
		g_autofree char *name = g_path_get_basename(path);
		g_autofree char *key =
			g_strconcat(folder->prefix, path + strlen(folder->folder), NULL);

		if (g_strv_contains(not_settings, name) || g_strv_contains(read_seldom, name))
			continue;
		setting_take(pairs, g_strdelimit(key, "/", '.'), setting_read_choice(root, path));
		if (files && pairs_get(pairs, key))
			strings_add(files, "%s%s", root, path);
	}
}

/* The hash of a kernel configuration's text, whether or not the file is compressed. */
static char *hash_config(const char *root, const char *path, const char *release)
{
	g_autofree char *full = g_strconcat(root, path, release, NULL);
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	gzFile file = gzopen(full, "rbe");
	unsigned char buffer[16384];
	int bytes;

	if (!file)
		return NULL;
	while ((bytes = gzread(file, buffer, sizeof(buffer))) > 0)
		g_checksum_update(sum, buffer, bytes);
	return gzclose(file) == Z_OK && !bytes ? g_strdup(g_checksum_get_string(sum)) : NULL;
}

static char *cpu_model(const char *root)
{
	char *name = setting_field(root, "/proc/cpuinfo", "model name");

	if (name)
		return name;

	g_autofree char *maker = setting_field(root, "/proc/cpuinfo", "CPU implementer");
	g_autofree char *part = setting_field(root, "/proc/cpuinfo", "CPU part");

	return maker && part ? g_strdup_printf("implementer %s part %s", maker, part) : NULL;
}

static char *mebibytes(const char *kibibytes)
{
	return g_strdup_printf("%.0f MiB", g_ascii_strtod(kibibytes, NULL) / 1024);
}

static void add_memory(const char *root, GPtrArray *pairs)
{
	g_autofree char *total = setting_field(root, "/proc/meminfo", "MemTotal");
	g_autoptr(GPtrArray) nodes = setting_paths(root, NODE_FOLDER "node*/meminfo");

	if (total)
		setting_take(pairs, "memory.total", mebibytes(total));
	for_each(const char *, path, nodes) {
		const long node = strtol(path + strlen(NODE_FOLDER "node"), NULL, 10);
		g_autofree char *name = g_strdup_printf("Node %ld MemTotal", node);
		g_autofree char *key = g_strdup_printf("numa.node%ld.memory", node);
		g_autofree char *size = setting_field(root, path, name);

		if (size)
			setting_take(pairs, key, mebibytes(size));
	}
}

/* Disks are numbered as they are found, so /dev/nvme1n1p2 is "nvme", and /dev/sdb1 is "sd". */
static char *swap_device_kind(const char *path)
{
	if (!g_str_has_prefix(path, "/dev/"))
		return g_strdup(path);

	const char *name = path + strlen("/dev/");
	const bool lettered = text_matches("[hsv]d*", name) || text_matches("xvd*", name);

	return g_strndup(name, lettered ? strcspn(name, "d") + 1 : strcspn(name, "-0123456789"));
}

static void add_swap(const char *root, GPtrArray *pairs)
{
	g_auto(GStrv) lines = file_lines("%s/proc/swaps", root);
	g_autoptr(GPtrArray) devices = g_ptr_array_new_with_free_func(g_free);

	if (!*lines)
		return;
	for (char **line = lines + 1; *line; line++) {
		g_auto(GStrv) fields = g_regex_split_simple("\\s+", *line, G_REGEX_RAW, 0);

		if (g_strv_length(fields) < 5)
			continue;

		g_autofree char *kind = swap_device_kind(fields[0]);
		g_autofree char *size = mebibytes(fields[2]);
		/* The kernel hands out the negative priorities itself. */
		const bool chosen = *fields[4] != '-';
		char *device = g_strdup_printf("%s %s%s%s", kind, size, chosen ? " priority " : "",
					       chosen ? fields[4] : "");
		unsigned int at = 0;

		while (at < devices->len && strcmp(devices->pdata[at], device) < 0)
			at++;
		g_ptr_array_insert(devices, (int)at, device);
	}
	setting_take(pairs, "swap", text_list(devices, devices->len));
}

/* File systems that a benchmark may use. Those of containers and logins come and go. */
static bool mount_matters(const char *source, const char *point, const char *type)
{
	static const char *const types[] = { "tmpfs", "hugetlbfs", "cgroup2",  "zfs", "nfs",
					     "nfs4",  "9p",	   "virtiofs", NULL };

	if (streq(point, "/") || streq(point, "/dev/shm") || streq(point, "/dev/hugepages") ||
	    streq(point, "/sys/fs/cgroup"))
		return true;
	if (g_regex_match_simple("^/(dev|proc|run|snap|sys|var/snap)(/|$)|"
				 "/(docker|containerd|containers|kubelet|lxd)/|[0-9a-f]{12}",
				 point, G_REGEX_RAW, 0))
		return false;
	return g_str_has_prefix(source, "/dev/") || g_strv_contains(types, type);
}

static char *describe_mount(const char *type, const char *options)
{
	static const char *const volatile_options[] = { "lowerdir",  "lowerdir+",  "upperdir",
							"workdir",   "nr_inodes",  "subvolid",
							"addr",	     "clientaddr", "mountaddr",
							"mountport", "port",	   "context",
							"rfd",	     "wfd",	   NULL };
	g_auto(GStrv) list = g_strsplit(options, ",", -1);
	GString *out = g_string_new(type);
	char separator = ' ';

	for (char **option = list; *option; option++) {
		g_autofree char *name = g_strndup(*option, strcspn(*option, "="));

		if (g_strv_contains(volatile_options, name))
			continue;
		g_string_append_printf(out, "%c%.200s", separator, *option);
		separator = ',';
	}
	return g_string_free(out, false);
}

static void add_mounts(const char *root, GPtrArray *pairs)
{
	/* Init's view if we may see it: a service's own shows its sandbox. */
	g_auto(GStrv) of_init = file_lines("%s/proc/1/mounts", root);
	g_auto(GStrv) own = *of_init ? NULL : file_lines("%s/proc/self/mounts", root);

	for (char **line = own ?: of_init; *line; line++) {
		g_auto(GStrv) fields = g_strsplit(*line, " ", -1);

		if (g_strv_length(fields) < 4 || !mount_matters(fields[0], fields[1], fields[2]))
			continue;

		g_autofree char *point = g_strcompress(fields[1]);
		g_autofree char *key = g_strconcat("mount:", point, NULL);

		setting_take(pairs, key, describe_mount(fields[2], fields[3]));
	}
}

char *environment_boot_id(void)
{
	return setting_read("", "/proc/sys/kernel/random/boot_id");
}

void environment_of_settings(const char *root, GPtrArray *pairs, GPtrArray *files)
{
	for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
		if (!settings[i].of_memory)
			continue;
		add_setting(root, &settings[i], pairs);
		if (files && pairs_get(pairs, settings[i].key))
			strings_add(files, "%s%s", root, settings[i].path);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
		add_folder(root, &folders[i], pairs, files);
	add_swap(root, pairs);
}

const char *environment_setting_path(const char *key)
{
	for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
		if (settings[i].of_memory && streq(settings[i].key, key))
			return settings[i].path;
	for (const struct setting_folder *folder = folders;
	     folder < folders + G_N_ELEMENTS(folders); folder++) {
		if (!g_str_has_prefix(key, folder->prefix) || strchr(key, '/'))
			continue;

		g_autofree char *below =
			g_strdelimit(g_strdup(key + strlen(folder->prefix)), ".", '/');
		g_autofree char *name = g_path_get_basename(below);
		char *size = strstr(below, "kb/"); /* as a tag has it */

		if (size)
			size[1] = 'B';
		if (*below && !fnmatch(folder->pattern, below, FNM_PATHNAME) &&
		    !g_strv_contains(not_settings, name))
			return text_phrase("%s%s", folder->folder, below);
	}
	return NULL;
}

void environment_of_host(const char *root, GPtrArray *pairs)
{
	for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
		if (!settings[i].of_memory)
			add_setting(root, &settings[i], pairs);
	environment_of_settings(root, pairs, NULL);
	for (const char *const *name = read_seldom; *name; name++) {
		g_autofree char *key = g_strconcat("sysctl.vm.", *name, NULL);

		setting_take(pairs, key, setting_read(root, "/proc/sys/vm/%s", *name));
	}
	setting_take(
		pairs, "kernel.config_sha256",
		hash_config(root, "/proc/config.gz", "")
			?: hash_config(root, "/boot/config-", pairs_get(pairs, "kernel.release")));
	setting_take(pairs, "cpu.model", cpu_model(root));
	environment_counters(root, pairs);
	add_memory(root, pairs);
	add_mounts(root, pairs);
	environment_cgroups_of_host(root, pairs);
}

char *environment_command_line(char *const *words)
{
	GString *line = g_string_new(NULL);

	for (char *const *word = words; *word; word++) {
		g_autofree char *quoted =
			text_is_shell_word(*word) ? g_strdup(*word) : g_shell_quote(*word);

		g_string_append_printf(line, "%s%s", word == words ? "" : " ", quoted);
	}
	if (line->len > COMMAND_BYTES_MAX) {
		g_autofree char *hash =
			g_compute_checksum_for_string(G_CHECKSUM_SHA256, line->str, -1);

		g_string_truncate(line, COMMAND_BYTES_MAX);
		g_string_append_printf(line, "... (sha256 %s)", hash);
	}
	return g_string_free(line, false);
}

static char *numa_policy(void)
{
	static const char *const modes[] = { "default", "prefer",      "bind",	  "interleave",
					     "local",	"prefer-many", "weighted" };
	enum {
		WORD_BITS = 8 * sizeof(unsigned long)
	};
	unsigned long nodes[NODES_MAX / WORD_BITS] = {};
	int mode = 0;

	if (syscall(SYS_get_mempolicy, &mode, nodes, (unsigned long)NODES_MAX, NULL, 0UL) < 0)
		return NULL;
	mode &= ~MPOL_MODE_FLAGS;

	GString *out = g_string_new((size_t)mode < G_N_ELEMENTS(modes) ? modes[mode] : "other");

	for (unsigned int node = 0; node < NODES_MAX; node++)
		if (nodes[node / WORD_BITS] >> node % WORD_BITS & 1)
			g_string_append_printf(out, " %u", node);
	return g_string_free(out, false);
}

void environment_of_process(const char *root, char *const *command, GPtrArray *pairs)
{
	const char *status = "/proc/self/status";

	if (command)
		setting_take(pairs, ENVIRONMENT_COMMAND, environment_command_line(command));
	setting_take(pairs, "process.cpus", setting_field(root, status, "Cpus_allowed_list"));
	setting_take(pairs, "process.nodes", setting_field(root, status, "Mems_allowed_list"));
	setting_take(pairs, "process.thp_enabled", setting_field(root, status, "THP_enabled"));
	setting_take(pairs, "process.numa_policy", numa_policy());
	setting_take(pairs, "process.nice", g_strdup_printf("%d", getpriority(PRIO_PROCESS, 0)));
	environment_cgroups_of_process(root, pairs);
}

bool environment_is_private(const char *key)
{
	return streq(key, ENVIRONMENT_COMMAND) || streq(key, ENVIRONMENT_SETUP) ||
	       streq(key, KERNEL_COMMAND_LINE) || streq(key, "host") ||
	       g_str_has_prefix(key, ENVIRONMENT_WATCH_TEXT);
}

static bool depends_on_boot(const char *key)
{
	static const char *const keys[] = {
		"memory.total",
		"numa.node*.memory",
		"sysctl.vm.*_reserve_kbytes",
		"sysctl.vm.min_free_kbytes",
		"mount:*",
		"swap",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		if (text_matches(keys[i], key))
			return true;
	return false;
}

bool environment_same(const char *key, const char *a, const char *b)
{
	if (streq(a, b))
		return true;
	if (!depends_on_boot(key))
		return false;
	while (*a && *b) {
		if (!g_ascii_isdigit(*a) || !g_ascii_isdigit(*b)) {
			if (*a++ != *b++)
				return false;
			continue;
		}

		const double x = g_ascii_strtoull(a, (char **)&a, 10);
		const double y = g_ascii_strtoull(b, (char **)&b, 10);

		if (fabs(x - y) > (x < BOOT_SIZE_LEAST ? 0 : BOOT_SIZE_TOLERANCE * fmax(x, y)))
			return false;
	}
	return *a == *b;
}
