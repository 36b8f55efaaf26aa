/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Flame graphs as SVG, with the root at the top. They are complete without their script, which adds
 * zoom and search. Titles are plain text. Write errors stay in the FILE.
 */
#pragma once

#include "analyse/profile/diff.h"
#include "report/document/document.h"

/* A file that stands alone. Idle time is left out. */
void flamegraph_write(FILE *out, const struct profile *profile, const char *title);
/*
 * The same for a finished diff, in its unit of cost. Each stack is as wide as the larger of its two
 * costs, so that what is gone shows too, and each frame's colour is the change of its total, if its
 * function's total changed in the same direction by the diff's own test.
 */
void flamegraph_write_diff(FILE *out, const struct profile_diff *diff, const char *title);

/* The same graphs as part of an HTML page that has flamegraph.css, of the widest `most_frames`. */
void flamegraph_embed(struct document *html, const struct profile *profile,
		      unsigned int most_frames);
void flamegraph_embed_diff(struct document *html, const struct profile_diff *diff,
			   unsigned int most_frames);
