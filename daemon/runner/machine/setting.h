/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The settings that --set takes, and writing one to its file. */
#pragma once

#include "base/base.h"

#define SETTING_SWAP "swap"

/* Its strings are interned. */
struct machine_setting {
	const char *key;
	enum {
		SET_FILE,
		SET_OWN_LIMIT, /* of the command's own cgroup; `path` is the file's name */
		SET_SWAP
	} kind;
	const char *path; /* it need not exist */
};

/* By a key of the environment. Fails with -EUSAGE. */
int machine_setting_find(const char *key, struct machine_setting *setting);
/* Fails with -EUSAGE for a value that it can never take. */
int machine_setting_check_value(const struct machine_setting *setting, const char *value);
/* The keys of the settings that the kernel changes along with it, up to NULL. */
const char *const *machine_setting_companions(const char *key);

/* A new string, or NULL with a message. Of a list of choices it is the chosen one. */
char *setting_file_read(const char *path);
int setting_file_write(const char *path, const char *text);
/* Writes a value as people give it, and fails unless the file then reads as that. */
int setting_file_apply(const char *path, const char *value);
/* The second half of that. */
int setting_file_check(const char *path, const char *value);
/* Whether a file's text is how the kernel shows that value. */
bool setting_agrees(const char *path, const char *value, const char *text);

/* Writes dirty pages out, then drops the page cache, dentries and inodes. */
int machine_drop_caches(void);
