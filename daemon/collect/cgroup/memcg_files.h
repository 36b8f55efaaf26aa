/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files of one memory cgroup, v2 or v1, and the series that they become. */
#pragma once

#include "collect/cgroup/cgroups.h"
#include "collect/key_table.h"
#include "collect/proc/psi.h"

enum {
	MEMCG_FILES_MAX = 9
};

struct group_file {
	struct text_file file; /* zeroed unless it stays open */
	struct key_table *table;
	struct pressure pressure;
	struct track *track;
	uint64_t last;	 /* the latest value of a counter that leaves out descendants */
	uint64_t digest; /* of its text when that was last put; 0 after a failed read */
	bool has_last;
};

/* What all cgroups share. */
struct memcg_files {
	struct collector *collector;
	const struct file_kind *kinds;
	struct io_stat *io_stat;
	int64_t descriptors; /* how many more may stay open */
	uint64_t cpus;
	bool has_warned;
};

struct group {
	struct memcg_files *shared;
	const struct cgroup *cgroup;
	struct group *parent;
	struct shelf *shelf;	    /* holds its series while it is quiet; else NULL */
	unsigned int quiet_samples; /* since a file last changed */
	bool is_new;   /* fresh, and by its CPU time not an old one that was given the controller */
	bool is_still; /* the signs of activity in it and below it have not moved in this sample */
	bool may_drift; /* its files can change while those stay, as when it has dirty pages */
	struct group_file files[MEMCG_FILES_MAX];
};

/* The signs are the two cheap files that nearly all activity shows in. */
enum file_set {
	FILES_NONE,
	FILES_SIGNS,
	FILES_ALL
};

/* The collector owns it. */
struct memcg_files *memcg_files_new(struct collector *collector);

struct group *group_new(struct memcg_files *shared, const struct cgroup *cgroup,
			struct group *parent);
/* Takes a group whose cgroup was removed, or any as the collector is freed. */
void group_free(void *data);

/* Reads all files and puts their values, after taking its series off their shelf. */
void group_put(struct group *group, enum file_set stay_open);
/* Right after group_put() has found no change, or has read it for the first time. */
void group_shelve(struct group *group);
/* For one on its shelf: whether those files read as they did for group_put(). */
bool group_is_unchanged(struct group *group, enum file_set files, enum file_set stay_open);
/* Whether it has all of the signs. */
bool group_has_signs(const struct group *group);
