// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/protocol.h"

#include "base/text.h"
#include "base/units.h"
#include "collect/workload/plan.h"

#define BLANKS " \t\r"
#define VERB_BIT(verb) (1U << (verb))
#define BOUNDARY_VERBS                                                                             \
	(VERB_BIT(VERB_BEGIN) | VERB_BIT(VERB_MARK) | VERB_BIT(VERB_END) | VERB_BIT(VERB_RELEASE))

const char *const loss_names[LOSS_KINDS] = { "requests", "results", "markers", "progress" };

/* Takes a verb's positional words, or an option's value. */
typedef int word_parser(struct request *request, char *const *words);

static int parse_run_name(struct request *request, char *const *words)
{
	request->name = words[0];
	return check_run_name(words[0]);
}

static int parse_phase_name(struct request *request, char *const *words)
{
	request->name = words[0];
	return check_phase_name(words[0]);
}

static int parse_key(struct request *request, char *const *words)
{
	request->name = words[0];
	request->text = "";
	if (strlen(words[0]) > PROTOCOL_KEY_MAX_BYTES)
		return fail(-EUSAGE, "a key is at most %d bytes long", PROTOCOL_KEY_MAX_BYTES);
	return 0;
}

static int parse_figure(struct request *request, char *const *words)
{
	request->name = words[0];
	request->result = (struct result){ .name = words[0], .higher_is_better = true };
	TRY(parse_double(words[1], &request->result.value));
	return check_result(&request->result);
}

static int parse_result(struct request *request, char *const *words)
{
	TRY(parse_figure(request, words));
	request->values = g_array_new(false, false, sizeof(double));
	g_array_append_val(request->values, request->result.value);
	return 0;
}

static int parse_loss(struct request *request, char *const *words)
{
	TRY(parse_u64(words[1], &request->count));
	if (request->count > UINT32_MAX)
		return fail(-EUSAGE, "a count is at most %u", UINT32_MAX);
	for (request->loss = 0; request->loss < LOSS_KINDS; request->loss++)
		if (streq(words[0], loss_names[request->loss]))
			return 0;
	return fail(-EUSAGE, "'%.64s' is not one of: requests, results, markers, progress",
		    words[0]);
}

static int parse_sample(struct request *request, char *const *words)
{
	request->readings = g_array_new(false, false, sizeof(struct user_reading));
	return parse_u64(words[0], &request->count);
}

static const struct verb_rule {
	const char *name;
	const char *usage;
	unsigned int positional;
	word_parser *parse;
} verbs[VERBS] = {
	[VERB_STATUS] = { "status", "" },
	[VERB_PROBES] = { "probes", "" },
	[VERB_ENV] = { "env", " KEY [value=TEXT]", 1, parse_key },
	[VERB_BEGIN] = { "begin",
			 " NAME [phase=PHASE] [tag=KEY=VALUE]... [workload=GLOB]... [clock_ns=N]",
			 1, parse_run_name },
	[VERB_HOLD] = { "hold",
			" NAME [phase=PHASE] [tag=KEY=VALUE]... [workload=GLOB]... [readings=yes]",
			1, parse_run_name },
	[VERB_MARK] = { "mark", " PHASE [first=yes] [clock_ns=N]", 1, parse_phase_name },
	[VERB_RESULT] = { "result",
			  " NAME VALUE [unit=UNIT] [better=higher|lower] [more=VALUE,...]", 2,
			  parse_result },
	[VERB_PROGRESS] = { "progress", " METRIC VALUE length_ns=N [clock_ns=N]", 2, parse_figure },
	[VERB_END] = { "end", " [status=STATUS] [reason=TEXT] [clock_ns=N]" },
	[VERB_RELEASE] = { "release",
			   " [status=STATUS] [reason=TEXT] [elapsed=SECONDS] [clock_ns=N]" },
	[VERB_ABORTED] = { "aborted", "" },
	[VERB_LOST] = { "lost", " WHAT COUNT", 2, parse_loss },
	[VERB_READINGS] = { "readings", " SAMPLE [counters=KEY:N,...] [gauges=KEY:N,...]", 1,
			    parse_sample },
};

static int parse_either(const char *text, const char *yes, const char *no, bool *value)
{
	*value = streq(text, yes);
	if (!*value && !streq(text, no))
		return fail(-EUSAGE, "'%.64s' is neither %s nor %s", text, yes, no);
	return 0;
}

static int option_value(struct request *request, char *const *value)
{
	request->text = *value;
	return 0;
}

static int option_phase(struct request *request, char *const *value)
{
	request->phase = *value;
	return check_phase_name(*value);
}

static int option_tag(struct request *request, char *const *value)
{
	if (!request->tags)
		request->tags = pairs_new();
	return tags_parse(request->tags, *value);
}

static int option_workload(struct request *request, char *const *value)
{
	return workload_globs_add(&request->workload, *value);
}

static int option_first(struct request *request, char *const *value)
{
	return parse_either(*value, "yes", "no", &request->first);
}

static int option_unit(struct request *request, char *const *value)
{
	request->result.unit = **value ? *value : NULL;
	return check_result(&request->result);
}

static int option_better(struct request *request, char *const *value)
{
	return parse_either(*value, "higher", "lower", &request->result.higher_is_better);
}

static int option_more(struct request *request, char *const *value)
{
	char *rest = *value;

	for (const char *word; (word = strsep(&rest, ","));) {
		double number;

		TRY(parse_double(word, &number));
		g_array_append_val(request->values, number);
	}
	return 0;
}

static int option_clock(struct request *request, char *const *value)
{
	return parse_u64(*value, &request->clock_ns);
}

static int option_length(struct request *request, char *const *value)
{
	return parse_u64(*value, &request->length_ns);
}

static int option_status(struct request *request, char *const *value)
{
	for (request->status = RUN_OK; request->status <= RUN_INTERRUPTED; request->status++)
		if (streq(*value, run_status_names[request->status]))
			return 0;
	return fail(-EUSAGE, "'%.64s' is not one of: ok, failed, interrupted", *value);
}

static int option_reason(struct request *request, char *const *value)
{
	request->reason = *value;
	if (strlen(*value) > TAG_VALUE_MAX_BYTES)
		return fail(-EUSAGE, "a reason is at most %d bytes long", TAG_VALUE_MAX_BYTES);
	return 0;
}

static int option_elapsed(struct request *request, char *const *value)
{
	TRY(parse_double(*value, &request->elapsed));
	return request->elapsed < 0 ? fail(-EUSAGE, "the elapsed time is negative") : 0;
}

static int option_readings(struct request *request, char *const *value)
{
	return parse_either(*value, "yes", "no", &request->sends_readings);
}

static int add_readings(struct request *request, char *list, enum metric_kind kind)
{
	for (char *number; (number = strsep(&list, ","));) {
		const char *key = strsep(&number, ":");
		uint64_t natural;
		double real;

		if (!number || !*key || key[strspn(key, READING_KEY_BYTES)] ||
		    strlen(key) + strlen(USER_PREFIX) > NAME_MAX_BYTES)
			return fail(
				-EUSAGE,
				"'%.64s' is no KEY:NUMBER with a key of letters, digits, _, . and -",
				key);
		TRY(parse_double(number, &real));

		const struct user_reading reading = {
			key, kind, parse_u64(number, &natural) == 0 ? (long double)natural : real
		};

		g_array_append_val(request->readings, reading);
	}
	return 0;
}

static int option_counters(struct request *request, char *const *value)
{
	return add_readings(request, *value, METRIC_COUNTER);
}

static int option_gauges(struct request *request, char *const *value)
{
	return add_readings(request, *value, METRIC_GAUGE);
}

static const struct option_rule {
	const char *prefix;
	unsigned int verbs;
	word_parser *parse;
} options[] = {
	{ "value=", VERB_BIT(VERB_ENV), option_value },
	{ "phase=", VERB_BIT(VERB_BEGIN) | VERB_BIT(VERB_HOLD), option_phase },
	{ "tag=", VERB_BIT(VERB_BEGIN) | VERB_BIT(VERB_HOLD), option_tag },
	{ "workload=", VERB_BIT(VERB_BEGIN) | VERB_BIT(VERB_HOLD), option_workload },
	{ "first=", VERB_BIT(VERB_MARK), option_first },
	{ "unit=", VERB_BIT(VERB_RESULT), option_unit },
	{ "better=", VERB_BIT(VERB_RESULT), option_better },
	{ "more=", VERB_BIT(VERB_RESULT), option_more },
	{ "clock_ns=", VERB_BIT(VERB_PROGRESS) | BOUNDARY_VERBS, option_clock },
	{ "length_ns=", VERB_BIT(VERB_PROGRESS), option_length },
	{ "status=", VERB_BIT(VERB_END) | VERB_BIT(VERB_RELEASE), option_status },
	{ "reason=", VERB_BIT(VERB_END) | VERB_BIT(VERB_RELEASE), option_reason },
	{ "elapsed=", VERB_BIT(VERB_RELEASE), option_elapsed },
	{ "readings=", VERB_BIT(VERB_HOLD), option_readings },
	{ "counters=", VERB_BIT(VERB_READINGS), option_counters },
	{ "gauges=", VERB_BIT(VERB_READINGS), option_gauges },
};

static int fail_usage(enum verb verb)
{
	return fail(-EUSAGE, "usage: %s%s", verbs[verb].name, verbs[verb].usage);
}

static int parse_option(struct request *request, char *word)
{
	for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
		if (options[i].verbs & VERB_BIT(request->verb) &&
		    g_str_has_prefix(word, options[i].prefix)) {
			char *value = word + strlen(options[i].prefix);

			return options[i].parse(request, &value);
		}
	fail_usage(request->verb);
	return fail_within(-EUSAGE, "unexpected '%.64s'", word);
}

static int parse_verb(const char *word, enum verb *verb)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (enum verb known = 0; known < VERBS; known++) {
		*verb = known;
		if (streq(word, verbs[known].name))
			return 0;
		g_ptr_array_add(names, (void *)verbs[known].name);
	}

	g_autofree char *list = text_list(names, VERBS);

	return fail(-EUSAGE, "'%.64s' is not a request. The requests are: %s", word, list);
}

static int unescape_in_place(char *word)
{
	g_autofree char *plain = g_uri_unescape_string(word, NULL);

	if (!plain)
		return fail(-EUSAGE, "a %% needs two hex digits other than 00; write %%25");
	memcpy(word, plain, strlen(plain) + 1);
	return 0;
}

/* Returns the number of words. */
static int split_in_place(char *text, char *words[PROTOCOL_WORDS_MAX])
{
	int count = 0;
	char *rest;

	for (char *word = strtok_r(text, BLANKS, &rest); word;
	     word = strtok_r(NULL, BLANKS, &rest)) {
		if (count == PROTOCOL_WORDS_MAX)
			return fail(-EUSAGE, "a line has at most %d words", PROTOCOL_WORDS_MAX);
		TRY(unescape_in_place(word));
		words[count++] = word;
	}
	return count;
}

int request_parse(const char *line, size_t bytes, struct request *request)
{
	char *words[PROTOCOL_WORDS_MAX] = {};

	*request = (struct request){ .words = g_strndup(line, bytes), .status = RUN_OK };
	if (memchr(line, '\0', bytes))
		return fail(-EUSAGE, "the line has a NUL byte");

	const int count = split_in_place(request->words, words);

	TRY(count);
	TRY(parse_verb(words[0] ?: "", &request->verb));

	const struct verb_rule *rule = &verbs[request->verb];

	if ((unsigned int)count <= rule->positional)
		return fail_usage(request->verb);
	if (rule->parse)
		TRY(rule->parse(request, words + 1));
	for (int i = 1 + (int)rule->positional; i < count; i++)
		TRY(parse_option(request, words[i]));
	if (request->verb == VERB_PROGRESS && !request->length_ns)
		return fail_usage(request->verb);
	return 0;
}

void request_clear(struct request *request)
{
	g_clear_pointer(&request->words, g_free);
	g_clear_pointer(&request->tags, g_ptr_array_unref);
	g_clear_pointer(&request->workload, g_ptr_array_unref);
	g_clear_pointer(&request->values, g_array_unref);
	g_clear_pointer(&request->readings, g_array_unref);
}

static void append_escaped(GString *line, const char *text, bool keep_spaces)
{
	for (const unsigned char *c = (const unsigned char *)text; *c; c++)
		if (*c < ' ' || *c == '%' || *c == 0x7f || (*c == ' ' && !keep_spaces))
			g_string_append_printf(line, "%%%02X", *c);
		else
			g_string_append_c(line, (char)*c);
}

void line_add(GString *line, const char *word)
{
	if (line->len && *word)
		g_string_append_c(line, ' ');
	append_escaped(line, word, false);
}

void line_add_option(GString *line, const char *key, const char *value)
{
	if (!value)
		return;
	line_add(line, key);
	g_string_append_c(line, '=');
	append_escaped(line, value, false);
}

void line_add_number(GString *line, const char *key, uint64_t value)
{
	line_add(line, key);
	g_string_append_printf(line, "=%" PRIu64, value);
}

void line_add_message(GString *line, const char *message)
{
	g_string_append_c(line, ' ');
	append_escaped(line, message, true);
}

GString *line_for_start(enum verb verb, const char *name, const char *phase, const GPtrArray *tags,
			const GPtrArray *workload)
{
	GString *line = g_string_new(verbs[verb].name);

	line_add(line, name);
	line_add_option(line, "phase", phase);
	for_each(const struct pair *, tag, tags) {
		g_autofree char *text = g_strconcat(tag->key, "=", tag->value, NULL);

		line_add_option(line, "tag", text);
	}
	for_each(const char *, glob, workload)
		line_add_option(line, "workload", glob);
	return line;
}

GString *line_for_mark(const char *phase)
{
	GString *line = g_string_new(verbs[VERB_MARK].name);

	line_add(line, phase);
	return line;
}

GString *line_for_result(const struct result *result)
{
	GString *line = g_string_new(verbs[VERB_RESULT].name);

	line_add(line, result->name);
	line_add(line, format_exact(result->value).text);
	line_add_option(line, "unit", result->unit);
	line_add_option(line, "better", result->higher_is_better ? "higher" : "lower");
	return line;
}

GString *line_for_readings(uint64_t sample)
{
	GString *line = g_string_new(verbs[VERB_READINGS].name);

	g_string_append_printf(line, " %" PRIu64, sample);
	return line;
}

GString *line_for_probe(const struct probe_status *probe)
{
	GString *line = g_string_new(ANSWER_PROBE);

	line_add_option(line, "name", probe->name);
	line_add_option(line, "status", probe_state_names[probe->state]);
	line_add_option(line, "method", probe->method);
	line_add_option(line, "reason", probe->reason);
	return line;
}

void line_add_value(GString *line, double value, bool is_second)
{
	g_string_append(line, is_second ? " more=" : ",");
	g_string_append(line, format_exact(value).text);
}

const char *line_after(const char *line, const char *word)
{
	if (!g_str_has_prefix(line, word))
		return NULL;

	const char *rest = line + strlen(word);

	if (*rest == ' ')
		return rest + 1;
	return *rest ? NULL : rest;
}

GPtrArray *line_options(const char *line)
{
	g_auto(GStrv) words = g_strsplit(line, " ", PROTOCOL_WORDS_MAX);
	GPtrArray *pairs = pairs_new();

	for (char **word = words; *word; word++) {
		char *equals = unescape_in_place(*word) < 0 ? NULL : strchr(*word, '=');

		if (!equals)
			continue;
		*equals = '\0';
		pairs_add(pairs, *word, equals + 1);
	}
	return pairs;
}
