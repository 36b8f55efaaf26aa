/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the program's declarations say of a metric that a file holds. */
#pragma once

#include "store/model.h"

/* The benchmark's own progress lines, such as progress.tps. */
#define PROGRESS_PREFIX "progress."

/*
 * Where labels are few and fixed, as folio sizes and zones are, each labelled series is an item
 * with a name of its own: mthp.split:64kB, or with its node zone.free_pages:0/Normal.
 */
#define ITEM_MARK ':'
bool series_is_item(const struct series *series);
/* An item's name, which is interned; for any other series, its metric's. */
const char *series_name(const struct series *series);

/* The first declaration of a counter or gauge whose name, which may be a glob, fits; or NULL. */
const struct metric *metric_declaration(const char *name);
/* Whether it is a counter or gauge that a cgroup lacks only until its first event. */
bool metric_missing_is_zero(const struct metric *metric);
/* Whether it is of a family that no source declares, such as procps.free. */
bool metric_is_foreign(const char *name);
/* Whether it is an import's reading from before its run. */
bool metric_is_initial(const char *name);
/* Whether it is one of the series that say how wrong an estimate may be, and so is no figure. */
bool metric_is_margin(const char *name);

/* The kinds of fault that a probe tells apart: X(the start of a kind's metrics, `rest`). */
/* clang-format off */
#define FAULT_KINDS(X, rest) \
	X("fault.anon.", rest) X("fault.thp.", rest) X("fault.cow.", rest) \
	X("fault.swap.", rest) X("fault.shmem.", rest) X("fault.file.", rest)
/* clang-format on */
/* For X: the elements of an array, or words that each end in a space. */
#define AS_ELEMENT(start, rest) (start rest),
#define AS_WORD(start, rest) start rest " "
