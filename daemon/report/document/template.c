// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/document/template.h"

#include "base/assets.h"
#include "base/text.h"

static const char *report_asset(const char *name)
{
	return asset_text(text_phrase("daemon/report/assets/%s", name));
}

static void write_blank(FILE *out, const struct blank *blank)
{
	if (blank->text) {
		g_autoptr(GString) escaped = g_string_new(NULL);

		text_append_xml(escaped, blank->text);
		fputs(escaped->str, out);
	} else if (blank->markup) {
		fputs(blank->markup, out);
	} else if (blank->assets) {
		g_auto(GStrv) names = g_strsplit(blank->assets, " ", -1);

		for (char **name = names; *name; name++)
			fputs(report_asset(*name), out);
	}
}

void template_write(FILE *out, const char *asset, const struct blank *blanks)
{
	const char *rest = report_asset(asset);

	for (const char *open; (open = strstr(rest, "{{"));) {
		g_autofree char *name = g_strndup(open + 2, strcspn(open + 2, "}"));

		fwrite(rest, 1, (size_t)(open - rest), out);
		for (const struct blank *blank = blanks; blank->name; blank++)
			if (streq(blank->name, name))
				write_blank(out, blank);
		rest = open + strlen("{{}}") + strlen(name);
	}
	fputs(rest, out);
}
