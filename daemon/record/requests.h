/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Carries out clients' requests on a recording, and answers them. For the sampling thread. */
#pragma once

#include "control/server.h"
#include "record/recording.h"

struct requests;

struct requests *requests_new(struct recording *recording);
/* Accepts NULL. */
void requests_free(struct requests *requests);

void requests_handle(struct requests *requests, struct connection *connection, const GString *line,
		     struct reply *reply);
void requests_hang_up(struct requests *requests, const struct connection *connection);
/* Whether a connection holds the recorder. */
bool requests_are_held(const struct requests *requests);
/* Answers the requests for which the writer has commit notices. */
void requests_acknowledge(struct requests *requests);
