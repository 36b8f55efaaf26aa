// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/environment/counters.h"

#include <linux/btf.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "collect/environment/setting.h"

/* Names in the kernel's BTF that came in the same release as a change of meaning. */
enum mark {
	RETRIES_UNCOUNTED,
	OLD_REFAULTS_COUNTED,
	MARKS
};

static const char *const mark_names[MARKS] = {
	[RETRIES_UNCOUNTED] = "FAULT_FLAG_VMA_LOCK",	   /* Linux 6.4 */
	[OLD_REFAULTS_COUNTED] = "workingset_test_recent", /* Linux 6.5 */
};

/*
 * False if there is no BTF, or it is cut short. Only its table of names is read, a name at a time:
 * parsing it would take several MiB at the start of every run.
 */
static bool find_marks(const char *root, bool found[MARKS])
{
	g_autofree char *path = g_strconcat(root, "/sys/kernel/btf/vmlinux", NULL);
	scoped(fclose) FILE *file = fopen(path, "re");
	g_autofree char *name = NULL;
	struct btf_header header;
	size_t room = 0;

	if (!file || fread(&header, sizeof(header), 1, file) != 1 || header.magic != BTF_MAGIC ||
	    fseeko(file, (off_t)header.hdr_len + header.str_off, SEEK_SET) < 0)
		return false;
	for (int64_t left = header.str_len; left > 0;) {
		const ssize_t bytes = getdelim(&name, &room, '\0', file);

		if (bytes <= 0)
			return false;
		for (enum mark mark = 0; mark < MARKS; mark++)
			found[mark] |= streq(name, mark_names[mark]);
		left -= bytes;
	}
	return true;
}

bool pgfault_counts_attempts(const char *root)
{
	bool found[MARKS] = {};

	return find_marks(root, found) && !found[RETRIES_UNCOUNTED];
}

/*
 * The counters took in cgroups' reclaim when they became statistics of a node. Without NUMA no file
 * lists those alone, but /proc/vmstat has them before its events, of which pgpgin is the first.
 */
static const char *direct_reclaim_meaning(const char *root)
{
	static const char key[] = "\npgscan_direct ";
	g_autoptr(GPtrArray) nodes = setting_paths(root, "/sys/devices/system/node/node*/vmstat");
	g_autofree char *of_node =
		nodes->len ? file_read("%s%s", root, (char *)nodes->pdata[0]) : NULL;

	if (of_node)
		return strstr(of_node, key) ? PGSCAN_DIRECT_WITH_LIMITS : PGSCAN_DIRECT_GLOBAL;

	g_autofree char *vmstat = file_read("%s/proc/vmstat", root);
	const char *direct = vmstat ? strstr(vmstat, key) : NULL;
	const char *events = vmstat ? strstr(vmstat, "\npgpgin ") : NULL;

	if (!direct || !events)
		return NULL;
	return direct < events ? PGSCAN_DIRECT_WITH_LIMITS : PGSCAN_DIRECT_GLOBAL;
}

void environment_counters(const char *root, GPtrArray *pairs)
{
	g_autofree char *mglru = setting_read(root, "/sys/kernel/mm/lru_gen/enabled");
	bool found[MARKS] = {};

	setting_take(pairs, ENVIRONMENT_PAGE_SIZE, g_strdup_printf("%d", getpagesize()));
	setting_take(pairs, COUNTER_PGSCAN_DIRECT, g_strdup(direct_reclaim_meaning(root)));
	if (!find_marks(root, found))
		return;
	pairs_set(pairs, COUNTER_PGFAULT,
		  found[RETRIES_UNCOUNTED] ? PGFAULT_FAULTS : PGFAULT_ATTEMPTS);
	if (mglru)
		pairs_set(pairs, COUNTER_MGLRU_REFAULT,
			  found[OLD_REFAULTS_COUNTED] ? MGLRU_REFAULT_ALL : MGLRU_REFAULT_RECENT);
}
