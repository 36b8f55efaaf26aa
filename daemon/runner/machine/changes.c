// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/machine/changes.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/lists.h"
#include "collect/environment/environment.h"
#include "control/protocol.h"
#include "runner/machine/own_cgroup.h"
#include "runner/machine/swap.h"

/* The keys of the notes, beside those of settings. Each note is a line in the protocol's form. */
#define KEY_BOOT "boot"
#define KEY_CGROUP "own-cgroup"
#define KEY_CONTROLLER "controller:" /* and its name; it was off */

enum {
	NOTES_MAX_BYTES = 1 << 20
};

struct changes {
	int fd;		      /* of the file, with a lock that no child inherits */
	GPtrArray *originals; /* pairs, in the order of the file */
};

static int restore_file(const char *key, const char *original)
{
	struct machine_setting setting;

	TRY(machine_setting_find(key, &setting));

	g_autofree char *now = setting.kind == SET_FILE ? setting_file_read(setting.path) : NULL;

	/* A cgroup may have gone, and its limit with it. */
	if (!now || streq(now, original))
		return 0;
	return setting_file_apply(setting.path, original);
}

static int restore(const struct pair *original)
{
	if (streq(original->key, KEY_BOOT))
		return 0;
	if (streq(original->key, KEY_CGROUP))
		return own_cgroup_remove();
	if (streq(original->key, SETTING_SWAP))
		return swap_restore(original->value);
	if (g_str_has_prefix(original->key, KEY_CONTROLLER))
		return own_cgroup_set_controller(original->key + strlen(KEY_CONTROLLER), false);
	return restore_file(original->key, original->value);
}

/* Some can be put back only after, or by, another: dirty_bytes gets its 0 from dirty_ratio. */
static int restore_all(const GPtrArray *originals)
{
	unsigned int failures = 0;

	for (unsigned int i = originals->len; i-- > 0;)
		restore(originals->pdata[i]);
	for_each(const struct pair *, original, originals) {
		if (restore(original) == 0)
			continue;
		log_warn("%s is not as it was: %s", original->key, error_text());
		failures++;
	}
	return failures ? fail(-EIO, "some settings could not be put back; set them by hand") : 0;
}

/* A last line without its end was cut short, and so was never acted on. */
static GPtrArray *read_notes(int fd)
{
	g_autofree char *text = NEW(char, NOTES_MAX_BYTES + 1);
	char *end = pread(fd, text, NOTES_MAX_BYTES, 0) > 0 ? strrchr(text, '\n') : NULL;
	GPtrArray *originals = pairs_new();

	*(end ?: text) = '\0';

	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	for (char **line = lines; *line; line++) {
		g_autoptr(GPtrArray) options = line_options(*line);

		if (pairs_get(options, "key"))
			pairs_add(originals, pairs_get(options, "key"),
				  pairs_get(options, "was") ?: "");
	}
	return originals;
}

static void undo_leftovers(int fd)
{
	g_autoptr(GPtrArray) originals = read_notes(fd);
	g_autofree char *boot = environment_boot_id();

	if (originals->len < 2 || g_strcmp0(pairs_get(originals, KEY_BOOT), boot ?: "") != 0)
		return;
	log_info("putting back the settings that a killed `run` has left");
	restore_all(originals);
}

/* Returns a descriptor of the file, locked and with its changes undone. */
static int take_file(int flags)
{
	struct flock lock = { .l_type = F_WRLCK };
	struct stat status;
	scoped(close) int fd =
		open(CHANGES_PATH, O_RDWR | O_APPEND | O_NOFOLLOW | O_CLOEXEC | flags, 0600);

	if (fd < 0)
		return fail_errno("cannot open " CHANGES_PATH);
	/* Without a link, it is one that its last owner removed since it was opened. */
	if (fcntl(fd, F_SETLK, &lock) < 0 || fstat(fd, &status) < 0 || !status.st_nlink)
		return fail(
			-EBUSY,
			"another `run` is changing this machine's settings or cgroups; wait for it to end");
	if (!S_ISREG(status.st_mode) || status.st_uid != 0 || status.st_mode & (S_IWGRP | S_IWOTH))
		return fail(-EPERM,
			    CHANGES_PATH " is not a file that only root can write; remove it");
	undo_leftovers(fd);
	return ftruncate(fd, 0) < 0 ? fail_errno("cannot empty " CHANGES_PATH) : g_steal_fd(&fd);
}

void changes_recover(void)
{
	scoped(close) const int fd = geteuid() == 0 ? take_file(0) : -ENOENT;

	if (fd >= 0)
		unlink(CHANGES_PATH);
	else if (fd == -EPERM)
		log_warn("%s", error_text());
}

/* The first note of a key stands. */
static int note(struct changes *changes, const char *key, const char *original)
{
	g_autoptr(GString) line = g_string_new(NULL);

	if (pairs_get(changes->originals, key))
		return 0;
	line_add_option(line, "key", key);
	line_add_option(line, "was", original);
	g_string_append_c(line, '\n');
	if (write(changes->fd, line->str, line->len) != (ssize_t)line->len)
		return fail(-EIO, "cannot note the old value in " CHANGES_PATH
				  "; is its file system full?");
	pairs_add(changes->originals, key, original);
	return 0;
}

int changes_begin(struct changes **made)
{
	g_autofree char *boot = environment_boot_id();
	const int fd = take_file(O_CREAT);

	TRY(fd);
	*made = NEW(struct changes, 1);
	**made = (struct changes){ fd, pairs_new() };
	return note(*made, KEY_BOOT, boot ?: "");
}

static int note_setting(struct changes *changes, const struct machine_setting *setting)
{
	g_autofree char *original =
		setting->kind == SET_SWAP ? swap_read() : setting_file_read(setting->path);

	return original ? note(changes, setting->key, original) : -ENOENT;
}

int changes_set(struct changes *changes, const struct machine_setting *setting, const char *value)
{
	for (const char *const *key = machine_setting_companions(setting->key); *key; key++) {
		struct machine_setting companion;

		TRY(machine_setting_find(*key, &companion));
		TRY(note_setting(changes, &companion));
	}
	TRY(note_setting(changes, setting));
	if (setting->kind == SET_SWAP)
		return swap_apply(value, pairs_get(changes->originals, SETTING_SWAP));
	return setting_file_apply(setting->path, value);
}

static int need_controller(struct changes *changes, const char *controller)
{
	if (own_cgroup_has_controller(controller))
		return 0;
	TRY(note(changes, text_phrase(KEY_CONTROLLER "%s", controller), "off"));
	return own_cgroup_set_controller(controller, true);
}

int changes_make_cgroups(struct changes *changes, unsigned int count, const GPtrArray *limits,
			 GPtrArray *folders)
{
	TRY(need_controller(changes, "memory"));
	if (pairs_get(limits, "cpu.max"))
		TRY(need_controller(changes, "cpu"));
	TRY(note(changes, KEY_CGROUP, "none"));
	return own_cgroup_make(count, limits, folders);
}

int changes_undo(struct changes *changes)
{
	if (!changes)
		return 0;

	const int result = restore_all(changes->originals);

	unlink(CHANGES_PATH);
	close(changes->fd);
	g_ptr_array_unref(changes->originals);
	g_free(changes);
	return result;
}
