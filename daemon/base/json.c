// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/json.h"

#include <math.h>

#include "base/text.h"

static void start_value(GString *json, const char *key)
{
	if (json->len && !strchr("{[", json->str[json->len - 1]))
		g_string_append_c(json, ',');
	if (!key)
		return;
	text_append_json(json, key);
	g_string_append_c(json, ':');
}

void json_open(GString *json, const char *key, char bracket)
{
	start_value(json, key);
	g_string_append_c(json, bracket);
}

void json_close(GString *json, char bracket)
{
	g_string_append_c(json, bracket);
}

void json_text(GString *json, const char *key, const char *text)
{
	start_value(json, key);
	text_append_json(json, text);
}

void json_raw(GString *json, const char *key, const char *value)
{
	start_value(json, key);
	g_string_append(json, value);
}

void json_bool(GString *json, const char *key, bool value)
{
	json_raw(json, key, value ? "true" : "false");
}

void json_uint(GString *json, const char *key, uint64_t value)
{
	char text[24];

	snprintf(text, sizeof(text), "%" PRIu64, value);
	json_raw(json, key, text);
}

void json_real(GString *json, const char *key, double value, int digits)
{
	char text[32] = "null";

	if (isfinite(value))
		snprintf(text, sizeof(text), "%.*g", digits, value);
	json_raw(json, key, text);
}
