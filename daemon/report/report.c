// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/report.h"

#include "analyse/profile/excerpt.h"
#include "report/profile/diff.h"

enum {
	PROFILE_ROWS = 12,
	MAIL_PROFILE_ROWS = 10,
};

const char *report_privacy(const struct store *store)
{
	if (store_is_masked(store))
		return "Host names, command lines and watched files' contents are left out. A name "
		       "stays if no run was recorded there and no tag host, hostname or machine has it.";
	return "Host names, command lines and watched files' contents are included; --redact "
	       "leaves them out.";
}

const char *report_run_name(const struct run *run)
{
	return text_phrase("%s (run %" PRId64 ")", run->name, run->id);
}

const char *report_pick_name(const struct pick *pick)
{
	return text_both(report_run_name(pick->run), ", only ", pick_part(pick));
}

const char *report_pick_length(const struct pick *pick, double seconds)
{
	if (!(seconds > 0))
		return NULL;
	if (pick_is_whole(pick))
		return text_intern(format_ns(seconds * NS_PER_S).text);
	return text_phrase("%s of the run's %s", format_ns(seconds * NS_PER_S).text,
			   format_ns((double)run_last_phase(pick->run)->end_ns).text);
}

const char *report_no_samples(struct report_focus focus)
{
	return focus.comm || focus.scope ? "No CPU sample is of such a process."
					 : "No CPU samples were recorded.";
}

void report_profile_focus(struct document *document, struct report_focus focus)
{
	const char *which = text_both(focus.comm ? text_phrase("named %s", focus.comm) : NULL, " ",
				      focus.scope ? text_phrase("in %s", focus.scope) : NULL);

	if (focus.comm || focus.scope)
		document_add(document, BLOCK_LINE, "Of the processes %s only.", which);
}

int report_load_profile(struct store *store, const struct pick *pick, double report_seconds,
			struct report_focus focus, struct profile **profile, char **note)
{
	TRY(profile_excerpt_load(store, pick, report_seconds, focus.comm, profile, note));
	if (!focus.scope)
		return 0;

	scoped(profile_free) struct profile *all = *profile;

	*profile = profile_new();
	profile_add_matching(*profile, all, focus.scope, NULL);
	return 0;
}

int report_findings(struct document *document, struct store *store, const struct overview *overview)
{
	static const char *const tones[] = { "alarm", "caution", "plain", "aside" };
	g_autoptr(GPtrArray) findings = NULL;

	TRY(findings_summarise(store, overview, &findings));
	document_add(document, BLOCK_HEADING, "Findings");
	if (!streq(overview->scopes->pdata[0], SCOPE_SYSTEM) || overview->scopes->len > 1)
		document_add(document, BLOCK_LINE, "These are of the whole system.");
	document_markup(document, "<ul class=\"findings\">");
	for_each(const struct finding *, finding, findings) {
		g_autofree char *sentence = finding_sentence(finding);

		document_markup(document, "<li class=\"%s\">", tones[finding->tone]);
		if (finding->topic && document->format == FORMAT_HTML)
			document_markup(document, "<b>%s:</b> %s", finding->topic, sentence);
		else
			document_add(document, BLOCK_BULLET, "%s",
				     text_both(finding->topic, ": ", sentence));
		document_verbatim(document, finding->details);
		document_markup(document, "</li>\n");
	}
	if (!findings->len)
		document_markup(document,
				"<li class=\"aside\">The run holds nothing to remark on.</li>");
	document_markup(document, "</ul>\n");
	return 0;
}

struct profile_diff *report_profiles(struct document *document, struct store *store,
				     const struct comparison *comparison,
				     const struct compare_group *group, unsigned int side,
				     GPtrArray *listed)
{
	const struct diff_options options = compare_diff_options(
		&comparison->options,
		(struct diff_options){ .leads_with_workload = comparison->leads_with_workload });
	scoped(profile_diff_free) struct profile_diff *diff = NULL;

	document_add(document, BLOCK_LINE, "A is %s, and B is %s.",
		     comparison_side_name(comparison, 0),
		     compare_cell_title(comparison, group, side));
	report_profile_focus(document, (struct report_focus){ options.comm });
	if (compare_profiles(store, group, side, &options, &diff) < 0) {
		document_add(document, BLOCK_ABSENCE, "Not compared: %s.", error_text());
		return NULL;
	}
	profile_diff_print_brief(document, diff,
				 document->format == FORMAT_HTML ? PROFILE_ROWS : MAIL_PROFILE_ROWS,
				 listed);
	return g_steal_pointer(&diff);
}
