/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What there is to say about a run, as data. Every output takes its words from here. */
#pragma once

#include "analyse/run/overview.h"
#include "store/facts.h"

enum finding_kind {
	FINDING_OOM,
	FINDING_MISHAP,	    /* anything else that went wrong with the run or its recording */
	FINDING_MISMATCH,   /* a probe disagrees with the kernel, which harms its figures alone */
	FINDING_UNMEASURED, /* probes that were missing, and why */
	FINDING_SUMMARY,    /* what the figures say */
};

enum tone {
	TONE_ALARM,
	TONE_CAUTION,
	TONE_PLAIN,
	TONE_ASIDE
};

/* Users' text, not yet escaped. */
struct finding {
	enum finding_kind kind;
	enum tone tone;
	const char *topic;  /* a word or two that go before the text; NULL for kills and mishaps */
	GString *text;	    /* without a last full stop; without a topic, also without a capital */
	GPtrArray *details; /* lines that belong under it */
	double count;	    /* of OOM kills */
	bool spoils;	    /* `compare` flags the run for it */
};

/* A new array of `struct finding`: the kills, mishaps and missing probes of a pick. */
int findings_read(struct store *store, const struct pick *pick, GPtrArray **findings);
/* Adds one for each check of the audit that the pick fails. */
int findings_add_mismatches(struct store *store, const struct pick *pick, GPtrArray *findings);
/* Both of those with the summary of an overview whose phases are pooled; the gravest come first. */
int findings_summarise(struct store *store, const struct overview *overview, GPtrArray **findings);

/* Its text as a sentence, in a new string. */
char *finding_sentence(const struct finding *finding);

struct finding *findings_add(GPtrArray *findings, enum finding_kind kind, enum tone tone,
			     const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Whether it is a loss that most runs under pressure have, and from which no figure suffers. */
bool event_is_harmless_loss(const struct run_event *event);

struct named_count {
	const char *name;
	double count;
};

/* A new array of `struct named_count`: the pick's `lost` events, added up by what was lost. */
int losses_read(struct store *store, const struct pick *pick, GArray **losses);
