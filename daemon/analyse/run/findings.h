/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What happened in one run: its figures, and its findings in plain sentences. */
#pragma once

#include "report/digest.h"

enum tone {
	TONE_ALARM,
	TONE_CAUTION,
	TONE_PLAIN,
	TONE_ASIDE
};

/* Users' text, not yet escaped. */
struct statement {
	enum tone tone;
	const char *topic; /* a word or two */
	GString *text;	   /* sentences */
};

struct story {
	struct store *store;
	const struct pick *pick;
	struct digest system;
	GPtrArray *phases; /* struct digest */
	GPtrArray *cgroups;
	GPtrArray *statements; /* the gravest first */
};

/* Clear the story even if this fails. */
int story_tell(struct store *store, const struct pick *pick, struct story *story);
void story_clear(struct story *story);
#define story_clear_cleanup story_clear
