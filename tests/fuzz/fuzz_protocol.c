// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses one input as a request and as an answer. What was accepted must survive being sent on. */
#include "support.h"

#include "base/text.h"
#include "collect/probe_list.h"
#include "control/client.h"
#include "control/protocol.h"

/* NULL for a verb that no command builds from its parts. */
static GString *rebuild(const struct request *request)
{
	if (request->verb == VERB_BEGIN || request->verb == VERB_HOLD)
		return line_for_start(request->verb, request->name, request->phase, request->tags,
				      request->workload);
	if (request->verb == VERB_MARK)
		return line_for_mark(request->name);
	return request->verb == VERB_RESULT ? line_for_result(&request->result) : NULL;
}

static void check_round_trip(const struct request *request)
{
	g_autoptr(GString) line = rebuild(request);
	scoped(request_clear) struct request again = {};

	if (!line)
		return;
	if (strchr(line->str, '\n') || request_parse(line->str, line->len, &again) < 0 ||
	    !streq(again.name, request->name) || g_strcmp0(again.phase, request->phase) != 0 ||
	    again.result.value != request->result.value ||
	    g_strcmp0(again.result.unit, request->result.unit) != 0)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *line = g_strndup(size ? (const char *)data : "", size);
	g_autoptr(GPtrArray) probes = probe_list_new();
	scoped(request_clear) struct request request = {};

	if (size && request_parse((const char *)data, size, &request) == 0)
		check_round_trip(&request);
	client_answer_outcome(line);
	client_add_probe_line(probes, line);
	return 0;
}
