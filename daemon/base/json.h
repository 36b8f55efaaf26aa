/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The one JSON writer. Each call appends a value, after a comma if one is due. `key` is the value's
 * name inside an object, and NULL in an array or at the top. The text is safe in an HTML <script>.
 * Numbers and plain text allocate only to grow the string, so the sampling thread may write them.
 */
#pragma once

#include "base/base.h"

/* `bracket` is { or [ to open, and } or ] to close. */
void json_open(GString *json, const char *key, char bracket);
void json_close(GString *json, char bracket);

/* NULL gives null. */
void json_text(GString *json, const char *key, const char *text);
void json_bool(GString *json, const char *key, bool value);
void json_uint(GString *json, const char *key, uint64_t value);
/* To that many significant digits; null unless it is finite. */
void json_real(GString *json, const char *key, double value, int digits);
/* A value that is JSON already. */
void json_raw(GString *json, const char *key, const char *value);
