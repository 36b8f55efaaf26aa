// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/machine/setting.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/lists.h"
#include "collect/cgroup/mount.h"
#include "collect/environment/environment.h"
#include "collect/environment/setting.h"
#include "runner/machine/swap.h"

#define NAMED_CGROUP "cgroup:/"
#define VM "sysctl.vm."

static const char *const limit_files[] = {
	"memory.max",
	"memory.high",
	"memory.low",
	"memory.min",
	"memory.swap.max",
	"memory.swap.high",
	"memory.zswap.max",
	"cpu.max",
	"memory.limit_in_bytes",
	"memory.memsw.limit_in_bytes",
	NULL,
};

static const struct {
	const char *glob;
	const char *keys[2];
} companions[] = {
	{ VM "dirty_bytes", { VM "dirty_ratio" } },
	{ VM "dirty_ratio", { VM "dirty_bytes" } },
	{ VM "dirty_background_bytes", { VM "dirty_background_ratio" } },
	{ VM "dirty_background_ratio", { VM "dirty_background_bytes" } },
	{ VM "overcommit_kbytes", { VM "overcommit_ratio" } },
	{ VM "overcommit_ratio", { VM "overcommit_kbytes" } },
	{ "thp.*enabled", { VM "min_free_kbytes" } },
	{ "*" },
};

static int find_named_limit(const char *key, struct machine_setting *setting)
{
	const char *path = key + strlen(NAMED_CGROUP) - 1;
	const struct cgroup_mount mount = cgroup_mount_find("");

	if (!g_strv_contains(limit_files, strrchr(path, '/') + 1) || strstr(path, "/../"))
		return fail(-EUSAGE, "'%s' is not a cgroup's path followed by one of: %s", key,
			    text_keep(g_strjoinv(", ", (char **)limit_files)));
	if (!mount.version)
		return fail(-EUSAGE, "'%s' needs cgroups with the memory controller", key);
	setting->path = text_phrase("%s%s", mount.directory, path);
	return 0;
}

int machine_setting_find(const char *key, struct machine_setting *setting)
{
	const char *file = g_str_has_prefix(key, ENVIRONMENT_PROCESS_LIMIT)
				   ? key + strlen(ENVIRONMENT_PROCESS_LIMIT)
				   : key;

	*setting = (struct machine_setting){ text_intern(key), SET_FILE };
	if (g_str_has_prefix(key, NAMED_CGROUP))
		return find_named_limit(key, setting);
	if (streq(key, SETTING_SWAP))
		setting->kind = SET_SWAP;
	else if (g_strv_contains(limit_files, file))
		*setting =
			(struct machine_setting){ setting->key, SET_OWN_LIMIT, text_intern(file) };
	else if (!(setting->path = environment_setting_path(key)))
		return fail(
			-EUSAGE,
			"'%s' is no setting. Those are mglru.*, thp.*, zswap.*, sysctl.vm.*, swap, "
			"a limit such as memory.max, and " NAMED_CGROUP "PATH/LIMIT; "
			"--vary takes any other parameter",
			key);
	return 0;
}

const char *const *machine_setting_companions(const char *key)
{
	size_t i = 0;

	while (!text_matches(companions[i].glob, key))
		i++;
	return companions[i].keys;
}

char *setting_file_read(const char *path)
{
	char *text = setting_read_choice("", path);

	if (!text)
		error_set(access(path, F_OK) < 0 ? "this machine has no %s" : "cannot read %s",
			  path);
	return text;
}

int setting_file_write(const char *path, const char *text)
{
	scoped(close) const int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		return fail_errno("cannot write '%s' to %s", text, path);
	return 0;
}

/* 1, 0, or -1 for a word that is neither. */
static int truth_of(const char *word)
{
	static const char *const yes[] = { "on", "y", "yes", "true", NULL };
	static const char *const no[] = { "off", "n", "no", "false", NULL };
	g_autofree char *lower = g_ascii_strdown(word, -1);

	return g_strv_contains(yes, lower) ? 1 : g_strv_contains(no, lower) ? 0 : -1;
}

/* As the kernel reads a size: 0x10, 512M. A switch is 1 or 0. NAN for any other text. */
static double amount_of(const char *text)
{
	static const char prefixes[] = "KMGTPE";
	char *end = NULL;

	if (truth_of(text) >= 0)
		return truth_of(text);

	const double number = (double)g_ascii_strtoll(text, &end, 0);
	const char *prefix = *end && !end[1] ? strchr(prefixes, g_ascii_toupper(*end)) : NULL;

	if (end == text || (*end && !prefix))
		return NAN;
	return prefix ? ldexp(number, 10 * (int)(prefix - prefixes + 1)) : number;
}

bool setting_agrees(const char *path, const char *value, const char *text)
{
	const double wanted = amount_of(value), found = amount_of(text);

	/* cpu.max shows its period after a quota. */
	if (g_str_has_prefix(text, value) && strchr(" ", text[strlen(value)]))
		return true;
	/* MGLRU's switch shows a mask, of those features that the machine has. */
	if (truth_of(value) >= 0 && g_str_has_prefix(text, "0x"))
		return fmod(found, 2) == wanted;
	if (!g_str_has_prefix(strrchr(path, '/'), "/memory."))
		return wanted == found;
	/* Limits are in whole pages, and version 1 shows none as a number near 2^63. */
	return wanted == -1 ? found > 0x1p62 : found <= wanted && wanted < found + getpagesize();
}

int setting_file_check(const char *path, const char *value)
{
	g_autofree char *text = setting_file_read(path);

	if (!text)
		return -ENOENT;
	if (!setting_agrees(path, value, text))
		return fail(-EINVAL, "%s took '%s', but then reads '%s'", path, value, text);
	return 0;
}

int machine_setting_check_value(const struct machine_setting *setting, const char *value)
{
	if (!*value)
		return fail(-EUSAGE, "'%s' has an empty value", setting->key);
	if (setting->kind == SET_SWAP)
		return swap_check_value(value);
	if (truth_of(value) >= 0 &&
	    (setting->kind == SET_OWN_LIMIT || g_str_has_prefix(setting->key, NAMED_CGROUP)))
		return fail(-EUSAGE,
			    "'%s' is a limit, and no switch; give an amount, or max for none",
			    setting->key);
	return 0;
}

int setting_file_apply(const char *path, const char *value)
{
	g_autofree char *before = setting_file_read(path);
	const char *text = value;

	if (!before)
		return -ENOENT;
	if (truth_of(value) >= 0 && (g_str_has_prefix(before, "0x") || truth_of(before) >= 0))
		text = truth_of(value) ? "y" : "n";
	else if (truth_of(value) >= 0 && (streq(before, "0") || streq(before, "1")))
		text = truth_of(value) ? "1" : "0";

	const int written = setting_file_write(path, text);
	g_autofree char *whole = setting_read("", "%s", path);

	if (written < 0)
		return fail(written, "%s; it holds: %s", text_intern(error_text()),
			    whole ?: before);
	return setting_file_check(path, value);
}

int machine_drop_caches(void)
{
	sync();
	return setting_file_write("/proc/sys/vm/drop_caches", "3");
}
