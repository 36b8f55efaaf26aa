/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Flame graphs as SVG, with the root at the top. They are complete without their script, which adds
 * zoom and search. Titles are plain text. Write errors stay in the FILE.
 */
#pragma once

#include "analyse/profile/diff.h"
#include "report/document/document.h"

/* What is drawn: one of the two. */
struct flame_subject {
	const struct profile *profile; /* without its idle time */
	/*
	 * Finished. Each stack is as wide as the larger of its two costs, so that what is gone
	 * shows too. A frame's colour is the change of its total, if its function's total changed
	 * in the same direction by the diff's own test.
	 */
	const struct profile_diff *diff;
	/* `struct frame`, or NULL. Each function is drawn in its widest place, however narrow. */
	const GPtrArray *needed;
};

/* A file that stands alone. */
void flamegraph_write(FILE *out, struct flame_subject subject, const char *title);
/* The widest `most_frames`, as part of an HTML page that has flamegraph.css. */
void flamegraph_embed(struct document *html, struct flame_subject subject,
		      unsigned int most_frames);
