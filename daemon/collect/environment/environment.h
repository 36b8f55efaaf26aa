/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a run ran under, as pairs (base/text.h) that two like runs share, also across a reboot.
 * What can't be read is left out. Every value is under 64 KiB, and may hold newlines. These calls
 * read files, so they are not for the sampling thread. `root` stands before /proc, /sys and /boot:
 * "" on a real system.
 */
#pragma once

#include "base/base.h"

/* The id of this boot, to be freed, or NULL. */
char *environment_boot_id(void);

/* The kernel, its counters and memory settings, CPUs, NUMA, swap, mounts, and cgroups' limits. */
void environment_of_host(const char *root, GPtrArray *pairs);
/*
 * The part of that which a benchmark may change as it runs: memory settings and swap. Unless
 * `files` is NULL, it gets the path of each setting's file, but for /proc/swaps. It leaves out the
 * settings that have an effect when they are read.
 */
void environment_of_settings(const char *root, GPtrArray *pairs, GPtrArray *files);
/* The file of one of those settings, whether or not it exists; interned. NULL for another key. */
const char *environment_setting_path(const char *key);
/* The memory limits that one cgroup has, by file name. The sampling thread may call this one. */
void environment_of_cgroup(const char *directory, int version, GPtrArray *pairs);

/*
 * What a command inherits from this process: CPU and NUMA binding, priority and cgroup limits.
 * `command` is its words up to NULL, or NULL if there is none.
 */
void environment_of_process(const char *root, char *const *command, GPtrArray *pairs);
/* A new string of the words, quoted so that a shell would read them back. */
char *environment_command_line(char *const *words);

enum {
	WATCH_FILES_MAX = 1000,		       /* each limit is for one watched path */
	WATCH_BYTES_MAX = 256 * 1024 * 1024,   /* past these two, the path is refused */
	WATCH_TEXT_BYTES_MAX = 32 * 1024,      /* a larger file has its hash alone */
	WATCH_ALL_TEXT_BYTES_MAX = 1024 * 1024 /* and so have the files after this much text */
};

/*
 * The hash of a file, or of each file below a folder, and the text of the small ones. Fails if the
 * path is missing or past a limit. In a folder it passes over .git and databases named *.db.
 */
int environment_watch(const char *path, GPtrArray *pairs);

#define ENVIRONMENT_COMMAND "command"
#define ENVIRONMENT_SETUP "setup"
#define ENVIRONMENT_PROCESS_LIMIT "process.cgroup." /* and the limit's file */
/* Each is followed by a path. The first holds "file" or "folder", for the path that was given. */
#define ENVIRONMENT_WATCH "watch:"
#define ENVIRONMENT_WATCH_HASH "watch.sha256:"
#define ENVIRONMENT_WATCH_TEXT "watch.text:"

/* Whether --redact leaves this key out: host names, command lines and watched files' contents. */
bool environment_is_private(const char *key);

/*
 * Whether two values of a key say the same. Sizes that the kernel works out from the memory that is
 * free at boot may be 2% apart.
 */
bool environment_same(const char *key, const char *a, const char *b);
