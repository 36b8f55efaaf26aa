/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The encoding of stacks in a row of profile_tree; the files in schema/ describe it. */
#pragma once

#include "store/profile.h"

enum {
	LAST_FRAME_ID = 0x10FFFF, /* ids are code points */
	LINK_REPEATS = 1,
	LINK_ENDS = 2,
	LINK_STEP = 4,
};

extern const char *const profile_kind_names[PROFILE_WAITS + 1];
extern const char *const weight_unit_names[WEIGHT_OTHER + 1];

/* Stacks that are alike in the first four fields, and in their role. */
struct tree_row {
	const char *scope;
	const char *comm;
	const char *cause;
	double ns_per_weight; /* NAN if unknown */
	const char *frames;
	const char *links;
	const char *weights;
	const uint8_t *times; /* NULL if unknown */
	size_t time_bytes;
	const char *role;
};

typedef int tree_row_sink(const struct tree_row *row, void *context);

/* Cuts a profile into rows. `frame_ids` has the stored id of each of its frames. */
int tree_encode(const struct profile *profile, const uint32_t *frame_ids, tree_row_sink *sink,
		void *context);

struct tree_reader {
	/* Samples count if first_second <= second < end_second. With both 0, times are ignored. */
	uint32_t first_second;
	uint32_t end_second;
	const GPtrArray *frames; /* by id, as far as they have been found */
	/* For any other. NULL if the id is unknown. */
	const struct frame *(*find_frame)(uint32_t id, void *context);
	void *context;
	enum weight_unit unit;
};

/* Adds a row's stacks to a profile. False if the row is damaged; the profile is then of no use. */
bool tree_decode(const struct tree_row *row, const struct tree_reader *reader,
		 struct profile *profile);
/* Whether a row has a frame whose id is in a short array. */
bool tree_has_frame(const struct tree_row *row, const GArray *ids);
/*
 * New `links` for a row, or NULL if it is damaged. `first_ids` gives, for the id of a frame, that
 * of another which is to count as the same.
 */
char *tree_relink(const struct tree_row *row, GHashTable *first_ids);
