// SPDX-License-Identifier: GPL-2.0-or-later
/* The text of `perf script`: a line for each sample, and below it its stack, leaf first. */
#include "base/text.h"
#include "import/stacks.h"

#define THREAD "-?\\d++(?:/-?\\d++)?"
/* A thread may have no name, and its line then begins with its id. */
#define COMM_OR_NONE "^\\s*+(?:(?=" THREAD " )|(\\S.{0,63}?) ++)"
#define PERIOD_AND_EVENT "(?: ++(\\d{1,19})(?= ++\\S+:(?: |$)|$))?(?: ++(\\S{1,100}):(?= |$))?"

/* Samples of unequal period can be tested as counts if their effective size is this share. */
#define MIN_EFFECTIVE_SHARE 0.8

enum header_group {
	HEADER_COMM,
	HEADER_TIME,
	HEADER_PERIOD,
	HEADER_EVENT,
	HEADER_REST, /* the one frame of a sample without a stack, or a tracepoint's fields */
};

static struct pattern timed_header = { COMM_OR_NONE
				       "(?:" THREAD
				       " ++)?(?:\\[-?\\d+\\] ++)?(\\d+\\.\\d+):" PERIOD_AND_EVENT
				       " *+(.*)" };
/* A period is ten columns wide; a narrower number is the id of a thread named like "worker 1". */
static struct pattern untimed_header = { "^\\s*+(?:(\\S.{0,63}?) ++)?" THREAD
					 "(?![ \\d]{1,10}$)(?: ++\\[\\d+\\])?()" PERIOD_AND_EVENT
					 "(?: ++([0-9a-f]+ .*))?$" };

/* For -F comm,ip,sym. It matches any text, so it is used only if no other fits the first sample. */
static struct pattern bare_header = { "^\\s*+(\\S.{0,63}?|$)()()()(?: ++([0-9a-f]{4,16} .*))?$" };

/* The samples of one event. */
struct event_samples {
	char *name;
	struct stacks *stacks;
	double samples;
	double periods;
	double squares; /* of the periods */
	double first_time;
	double last_time;
	bool has_callers;
};

struct perf_script {
	struct import *import;
	GPtrArray *events;
	struct match header;	     /* of the sample that is being read */
	struct event_samples *event; /* likewise; NULL between samples */
	bool padded;		     /* its line is padded with spaces, so no stack follows */
	struct pattern *form;	     /* of the first header, and so of all */
	const char *first;	     /* that line, in the input's head */
	uint64_t previous_line;
	bool has_tabs; /* before its frames */
	const char *host;
	const char *kernel;
};

static void event_free(void *pointer)
{
	struct event_samples *event = pointer;

	stacks_free(event->stacks);
	g_free(event->name);
	g_free(event);
}

static int find_event(struct perf_script *script, const char *name)
{
	for_each(struct event_samples *, event, script->events)
		if (streq(event->name, name) ||
		    (stacks_event_is_cycles(event->name) && stacks_event_is_cycles(name))) {
			script->event = event;
			return 0;
		}
	if (script->events->len >= PERF_MAX_EVENTS)
		return fail(-EFBIG, "it has more than %d events; record one", PERF_MAX_EVENTS);
	script->event = NEW(struct event_samples, 1);
	*script->event = (struct event_samples){ g_strdup(name), stacks_new(script->import),
						 .first_time = NAN, .last_time = NAN };
	g_ptr_array_add(script->events, script->event);
	return 0;
}

/* Cuts " (/path/of (the) object)" off the end; a symbol's own brackets follow no space. */
static char *cut_object(char *text)
{
	char *end = text + strlen(text);
	int depth = 0;

	if (end == text || end[-1] != ')')
		return end;
	for (char *at = end - 1; at > text; at--) {
		depth += (*at == ')') - (*at == '(');
		if (depth)
			continue;
		if (at[-1] != ' ')
			break;
		at[-1] = end[-1] = '\0';
		return at + 1;
	}
	return end;
}

/* "ffffffff8170a538 __split_vma+0x1c8 ([kernel.kallsyms])". Returns 1 if the text is one. */
static int take_frame(struct event_samples *event, char *text)
{
	char *rest;

	text += strspn(text, " \t");

	const uint64_t address = g_ascii_strtoull(text, &rest, 16);

	if (!g_ascii_isxdigit(*text) || (*rest && *rest != ' '))
		return 0;

	char *object = cut_object(rest);

	if (streq(object, "inlined"))
		*object = '\0';
	TRY(stacks_push_perf(event->stacks, object, g_strstrip(rest), address >> 56 == 0xff));
	return 1;
}

static int end_sample(struct perf_script *script)
{
	struct event_samples *event = g_steal_pointer(&script->event);

	if (!event)
		return 0;

	GPtrArray *frames = event->stacks->frames;
	const double given = match_number(&script->header, HEADER_PERIOD);
	const double period = isnan(given) ? 1 : given;
	const double time = match_number(&script->header, HEADER_TIME);
	const bool clock = stacks_event_is_clock(event->name);
	g_autofree char *rest = frames->len ? NULL : g_strdup(script->header.group[HEADER_REST]);

	event->has_callers |= frames->len;
	if (rest)
		TRY(take_frame(event, rest));
	for (unsigned int i = 0; i < frames->len / 2; i++) {
		void *leaf = frames->pdata[i];

		frames->pdata[i] = frames->pdata[frames->len - 1 - i];
		frames->pdata[frames->len - 1 - i] = leaf;
	}
	event->samples++;
	event->periods += period;
	event->squares += period * period;
	event->first_time = fmin(event->first_time, time);
	event->last_time = fmax(event->last_time, time);
	return stacks_add(event->stacks, script->header.group[HEADER_COMM], clock ? 1 : period,
			  clock ? given : NAN);
}

static void take_comment(struct perf_script *script, const char *line)
{
	static struct pattern fact = { "^# (hostname|os release) : (.{1,128})$" };
	scoped(match_clear) struct match match = {};

	if (!pattern_match(&fact, line, &match))
		return;

	const char **known = streq(match.group[0], "hostname") ? &script->host : &script->kernel;

	*known = *known ?: import_string(script->import, match.group[1]);
}

static struct pattern *header_form(const char *line)
{
	if (pattern_matches(&timed_header, line))
		return &timed_header;
	return pattern_matches(&untimed_header, line) ? &untimed_header : &bare_header;
}

/* Not one of the lines of --header, which may quote any command. */
static bool is_timed_header(const char *line)
{
	static struct pattern fact = { "^# [a-z][\\w ]* ?: " };

	return *line != '\t' && pattern_matches(&timed_header, line) &&
	       !pattern_matches(&fact, line);
}

/* The first sample among the lines, or their NULL. */
static const char *const *find_first_header(const char *const *line)
{
	for (; *line; line++) {
		if (strstr(*line, "PERF_RECORD_"))
			continue;
		if (**line != '#' || is_timed_header(*line) || (line[1] && *line[1] == '\t'))
			break;
	}
	return line;
}

/* Whether a line that begins like a comment or a frame is a sample of a thread with such a name. */
static bool is_odd_header(const struct perf_script *script, const char *line, bool after_blank)
{
	if (script->form == &timed_header)
		return strchr(line, ':') && is_timed_header(line);
	if (!script->events->len)
		return script->first && streq(line, script->first);
	return after_blank && script->has_tabs && *line != '\t' &&
	       !g_str_has_prefix(line, "# ===") && pattern_matches(script->form, line);
}

/* With only the field comm, a thread without a name has a blank line for its header. */
static int begin_nameless_sample(struct perf_script *script)
{
	TRY(end_sample(script));
	pattern_match(&bare_header, "", &script->header);
	return find_event(script, "");
}

static int take_line(char *line, void *context)
{
	struct perf_script *script = context;
	const uint64_t number = input_line_number(script->import->input);
	const uint64_t blank_lines = number - script->previous_line - 1;
	const bool indented = g_ascii_isspace(*line);
	/* Pasting turns the tab before a frame into spaces, as before a sample without a stack. */
	const bool in_stack = script->event && (*line == '\t' || (indented && !script->padded));

	script->previous_line = number;
	script->has_tabs |= *line == '\t';
	if (*line == '#' && !is_odd_header(script, line, blank_lines)) {
		take_comment(script, line);
		return 0;
	}
	if (*line == '\t' && blank_lines > 1 && script->form == &bare_header)
		TRY(begin_nameless_sample(script));
	if (in_stack && (*line == '\t' || !is_odd_header(script, line, blank_lines)))
		return take_frame(script->event, line);
	TRY(end_sample(script));
	if (strstr(line, "PERF_RECORD_"))
		return 0;
	script->form = script->form ?: header_form(line);
	if (pattern_match(script->form, line, &script->header)) {
		script->padded = indented && (script->form != &timed_header ||
					      *script->header.group[HEADER_REST]);
		return find_event(script, script->header.group[HEADER_EVENT]);
	}
	/* What is indented is a source line, or registers. */
	return indented ? 0
			: fail(-EINVAL, "this is neither a sample nor a frame; make the file with "
					"plain 'perf script'");
}

/*
 * Weights by period give the right shares, but two profiles are tested on their numbers of samples.
 * So the weights are scaled to add up to that number.
 */
static void scale_to_samples(struct event_samples *event)
{
	scoped(profile_free) struct profile *by_period = event->stacks->profile;
	struct profile *scaled = profile_new();
	const double mean_period = event->periods / event->samples;

	for_each(struct stack *, stack, by_period->stacks)
		stack->weight /= mean_period;
	profile_merge(scaled, by_period);
	scaled->unit = event->periods * mean_period / event->squares >= MIN_EFFECTIVE_SHARE
			       ? WEIGHT_SAMPLES
			       : WEIGHT_OTHER;
	event->stacks->profile = scaled;
}

static struct event_samples *choose_event(const struct perf_script *script)
{
	struct event_samples *chosen = script->events->pdata[0];

	for_each(struct event_samples *, event, script->events)
		if (stacks_event_is_cpu(event->name)) {
			chosen = event;
			break;
		}
	if (script->events->len > 1)
		log_warn("%s has %u events, and only %s is read; 'perf script --per-event-dump' "
			 "makes a file for each",
			 script->import->file, script->events->len, chosen->name);
	return chosen;
}

static int add_total(struct import *import, struct draft *draft, const struct metric *metric,
		     double value)
{
	const struct draft_point point = { import_series(import, metric, SCOPE_SYSTEM, ""), 0, 0,
					   value };

	return draft_add_point(import, draft, &point);
}

static int make_draft(const struct perf_script *script, struct event_samples *event)
{
	static const struct metric samples = { "perf.samples", METRIC_GAUGE, "samples",
					       "Samples in a whole file of perf script." };
	static const struct metric periods = { "perf.periods", METRIC_GAUGE, "events",
					       "The sum of the periods in a file of perf script." };
	const double span = event->last_time - event->first_time;
	struct draft *draft;

	if (stacks_event_is_cycles(event->name))
		scale_to_samples(event);
	else if (!stacks_event_is_clock(event->name))
		event->stacks->profile->unit =
			event->periods == event->samples ? WEIGHT_SAMPLES : WEIGHT_OTHER;
	event->stacks->profile->flat = !event->has_callers;
	/* The first sample stands for some time before it, too. */
	if (span > 0)
		event->stacks->profile->seconds = span * event->samples / (event->samples - 1);
	TRY(stacks_to_draft(event->stacks, &draft));
	draft->host = script->host;
	draft->kernel = script->kernel;
	if (*event->name)
		pairs_set(draft->environment, "perf.event", event->name);
	TRY(add_total(script->import, draft, &samples, event->samples));
	if (event->periods == event->samples)
		return 0;
	return add_total(script->import, draft, &periods, event->periods);
}

static int read_samples(struct perf_script *script)
{
	struct input *input = script->import->input;

	TRY(input_each(input, take_line, script));
	TRY(input_error(input, end_sample(script)));
	if (!script->events->len)
		return fail(-ENODATA, "%s holds no samples", script->import->file);

	struct event_samples *event = choose_event(script);

	if (event->stacks->profile->lost == event->stacks->profile->weight)
		return fail(-ENODATA,
			    "%s names no functions; give 'perf script' the fields ip and sym",
			    script->import->file);
	return make_draft(script, event);
}

static int read_perf_script(struct import *import)
{
	g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(event_free);
	const char *first = *find_first_header(input_head(import->input));
	struct perf_script script = { import, events, .form = first ? header_form(first) : NULL,
				      .first = first };
	const int result = read_samples(&script);

	match_clear(&script.header);
	return result;
}

/* A number before a word is no frame yet: it needs perf's padding, an object or an offset. */
static bool is_perf_script(const struct import *import)
{
	static struct pattern frame = { "^\\s++(?=\\S*\\d)[0-9a-f]{4,16} [^\\d\\s]" };
	static struct pattern sure_frame = {
		"^\\t[ 0-9a-f]{15}[0-9a-f] \\S|\\s(?=\\d*[a-f])[0-9a-f]{12,16} [^\\d\\s]|"
		"\\s[0-9a-f]{1,16} \\S.{0,4096}(?: \\([/[].*\\)|\\+0x[0-9a-f]+)$"
	};
	static struct pattern ends_in_frame = {
		"^ .{1,80}? [0-9a-f]{6,16} \\S.{0,4096} \\([/[].*\\)$"
	};
	static struct pattern names_event = {
		"\\d (?: *\\[-?\\d+\\])? *\\d+\\.\\d+: [ \\d]*\\S+:"
	};
	const char *const *line = find_first_header(input_head(import->input));

	if (!*line || !pattern_matches(header_form(*line), *line))
		return false;
	if (header_form(*line) == &timed_header)
		return pattern_matches(&names_event, *line) ||
		       pattern_matches_any(&sure_frame, line);
	return pattern_matches(&ends_in_frame, *line) ||
	       (line[1] && pattern_matches(&frame, line[1]) &&
		pattern_matches_any(&sure_frame, line));
}

const struct format perf_script_format = { "perf-script", is_perf_script, read_perf_script, true };
