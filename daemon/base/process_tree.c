// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/process_tree.h"

#include <sys/stat.h>

#include "base/file.h"

/* Fields of /proc/PID/stat, numbered as proc(5) does. */
enum {
	FIELD_STATE = 3,
	FIELD_PPID = 4,
	FIELD_MINFLT = 10,
	FIELD_CMINFLT = 11,
	FIELD_MAJFLT = 12,
	FIELD_CMAJFLT = 13,
	FIELD_UTIME = 14,
	FIELD_STIME = 15,
	FIELD_CUTIME = 16,
	FIELD_CSTIME = 17,
	FIELD_STARTTIME = 22,
};

enum {
	GENERATIONS_MAX = 256 /* ids are reused, so a walk could otherwise go in a circle */
};

static bool parse_stat(pid_t pid, char *text, struct process *process)
{
	uint64_t fields[FIELD_STARTTIME + 1] = {};

	const char *name = text ? strchr(text, '(') : NULL;
	char *rest = name ? strrchr(name, ')') : NULL;

	if (!rest || strlen(rest) < strlen(") S "))
		return false;

	const char state = rest[strlen(") ")];

	*rest = '\0';
	rest += strlen(") S");
	for (int field = FIELD_STATE + 1; field <= FIELD_STARTTIME; field++)
		fields[field] = strtoull(rest, &rest, 10);
	*process = (struct process){
		.pid = pid,
		.parent = (pid_t)fields[FIELD_PPID],
		.state = state,
		.own = { fields[FIELD_MINFLT], fields[FIELD_MAJFLT], fields[FIELD_UTIME],
			 fields[FIELD_STIME] },
		.children = { fields[FIELD_CMINFLT], fields[FIELD_CMAJFLT], fields[FIELD_CUTIME],
			      fields[FIELD_CSTIME] },
		.started_ticks = fields[FIELD_STARTTIME],
	};
	g_strlcpy(process->name, name + 1, sizeof(process->name));
	return true;
}

bool process_read(pid_t pid, struct process *process)
{
	g_autofree char *text = file_read("/proc/%d/stat", pid);

	return parse_stat(pid, text, process);
}

bool process_read_thread(pid_t pid, pid_t tid, struct process *thread)
{
	g_autofree char *text = file_read("/proc/%d/task/%d/stat", pid, tid);

	return parse_stat(pid, text, thread);
}

bool process_descends(pid_t pid, pid_t ancestor, struct process *branch)
{
	for (int i = 0; i < GENERATIONS_MAX && process_read(pid, branch); i++) {
		if (branch->parent == ancestor)
			return true;
		pid = branch->parent;
	}
	return false;
}

bool process_uses_device(pid_t pid, dev_t device)
{
	g_autofree char *folder = g_strdup_printf("/proc/%d/fd", pid);
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		struct stat status;

		if (stat(path, &status) == 0 && S_ISCHR(status.st_mode) && status.st_rdev == device)
			return true;
	}
	return false;
}

GArray *process_descendants(pid_t ancestor, uint64_t since_ticks)
{
	GArray *pids = g_array_new(false, false, sizeof(pid_t));
	g_autoptr(GDir) entries = g_dir_open("/proc", 0, NULL);

	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		const pid_t pid = (pid_t)strtol(name, NULL, 10);
		struct process branch;

		if (pid > 0 && process_descends(pid, ancestor, &branch) &&
		    branch.started_ticks >= since_ticks)
			g_array_append_val(pids, pid);
	}
	return pids;
}
