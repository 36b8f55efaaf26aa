/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The series that the holder reads itself. It is told of each sample as that is taken, and its
 * readings join that sample when they come, so that no sample waits for them. For the sampling
 * thread. Each function but the first accepts NULL.
 */
#pragma once

#include "control/protocol.h"
#include "record/addendum.h"
#include "report/prometheus/prometheus.h"

/* Tells the holder that it is to read for a sample. They count from 1. */
typedef void sample_announcer(uint64_t sample, bool ends_phase, void *context);

struct user_series;

/* `prometheus` may be NULL. */
struct user_series *user_series_new(sample_announcer *announce, void *context,
				    struct prometheus *prometheus);
/* The samples that still lack their readings go without. */
void user_series_free(struct user_series *user);

/* Announces a sample, unless user_series_stop() has been called. */
void user_series_begin_sample(struct user_series *user, bool ends_phase);
void user_series_stop(struct user_series *user);
/*
 * A new reference to what is to be added to that sample's tick, or to the opening snapshot that is
 * made of it. NULL if no sample was announced.
 */
struct addendum *user_series_expect(struct user_series *user, bool is_opening);

/* Takes a `readings` request. Earlier samples that lack theirs go without. */
int user_series_take(struct user_series *user, const struct request *request);
/* When user_series_expire() next gives up on a sample; UINT64_MAX for never. */
uint64_t user_series_due_ns(const struct user_series *user);
void user_series_expire(struct user_series *user);
