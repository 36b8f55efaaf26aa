// SPDX-License-Identifier: GPL-2.0-or-later
#include "support.h"

#include "report/profile/flamegraph.h"

static void add(struct profile *profile, const char *path, double samples)
{
	g_auto(GStrv) names = g_strsplit(path, ";", -1);
	const unsigned int depth = g_strv_length(names);
	g_autofree const struct frame **frames = NEW(const struct frame *, depth);

	for (unsigned int i = 0; i < depth; i++)
		frames[i] = profile_frame(profile, "bench", names[i], false);
	profile_add(profile, &(struct stack){ NULL, NULL, samples, samples * 10 * NS_PER_MS, frames,
					      depth });
}

/* What the frame of that name has for an attribute; "" if it isn't drawn. */
static const char *attribute(const GString *svg, const char *function, const char *name)
{
	static char value[64];
	g_autofree char *pattern =
		g_strdup_printf("<svg[^>]* %s=\"([^\"]*)\"[^>]*><title>%s: ", name, function);
	g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *found =
		g_regex_match(regex, svg->str, 0, &match) ? g_match_info_fetch(match, 1) : NULL;

	g_strlcpy(value, found ?: "", sizeof(value));
	return value;
}

static void draw(GString *svg, struct flame_subject subject, unsigned int most)
{
	g_autofree char *text = NULL;
	size_t bytes;
	struct document html = { open_memstream(&text, &bytes), FORMAT_HTML };

	flamegraph_embed(&html, subject, most);
	fclose(html.out);
	g_string_append(svg, text);
}

static GString *draw_diff(const struct profile *a, const struct profile *b)
{
	scoped(profile_diff_free) struct profile_diff *diff =
		profile_diff_new(&(struct diff_options){});
	GString *svg = g_string_new(NULL);

	assert_ok(profile_diff_add(diff, SIDE_A, a));
	assert_ok(profile_diff_add(diff, SIDE_B, b));
	assert_ok(profile_diff_finish(diff));
	draw(svg, (struct flame_subject){ .diff = diff }, 100);
	return svg;
}

static void frames_lie_under_their_callers_by_name(void **state G_GNUC_UNUSED)
{
	scoped(profile_free) struct profile *profile = profile_new();
	g_autoptr(GString) svg = g_string_new(NULL);

	add(profile, "main;write;copy", 30);
	add(profile, "main;read", 50);
	add(profile, "main", 20);
	draw(svg, (struct flame_subject){ profile }, 100);
	assert_string_equal(attribute(svg, "main", "width"), "100.0000%");
	assert_string_equal(attribute(svg, "read", "x"), "0.0000%");
	assert_string_equal(attribute(svg, "copy", "x"), "50.0000%");
	assert_string_equal(attribute(svg, "copy", "width"), "30.0000%");
	assert_string_equal(attribute(svg, "copy", "y"), "54");
}

/* B is recorded for twice as long, and the shares of all three functions move. */
static void a_diff_is_scaled_to_cost_and_keeps_what_is_gone(void **state G_GNUC_UNUSED)
{
	scoped(profile_free) struct profile *a = profile_new();
	scoped(profile_free) struct profile *b = profile_new();

	a->seconds = 100;
	add(a, "main;steady", 1000);
	add(a, "main;dearer", 1000);
	add(a, "main;departed", 1000);
	b->seconds = 200;
	add(b, "main;steady", 2000);
	add(b, "main;dearer", 6000);

	g_autoptr(GString) svg = draw_diff(a, b);

	assert_string_equal(attribute(svg, "steady", "class"), "same");
	assert_string_equal(attribute(svg, "dearer", "class"), "more2");
	assert_string_equal(attribute(svg, "dearer", "width"), "60.0000%");
	assert_string_equal(attribute(svg, "departed", "class"), "gone");
	assert_string_equal(attribute(svg, "departed", "width"), "20.0000%");
	assert_non_null(strstr(svg->str, "dearer: A 100, B 300 ms/s (+200.0%)"));
}

static void sampling_noise_gets_no_colour(void **state G_GNUC_UNUSED)
{
	scoped(profile_free) struct profile *a = profile_new();
	scoped(profile_free) struct profile *b = profile_new();

	a->seconds = b->seconds = 10;
	add(a, "rare", 4);
	add(a, "once", 1);
	add(b, "rare", 9);

	g_autoptr(GString) svg = draw_diff(a, b);

	assert_string_equal(attribute(svg, "rare", "class"), "same");
	assert_string_equal(attribute(svg, "once", "class"), "same");
}

static void the_narrowest_frames_give_way_and_that_is_said(void **state G_GNUC_UNUSED)
{
	scoped(profile_free) struct profile *profile = profile_new();
	g_autoptr(GString) svg = g_string_new(NULL);

	add(profile, "a", 1);
	add(profile, "b", 90);
	add(profile, "c", 9);
	draw(svg, (struct flame_subject){ profile }, 3);
	assert_string_equal(attribute(svg, "a", "x"), "");
	assert_string_equal(attribute(svg, "b", "x"), "1.0000%");
	assert_string_equal(attribute(svg, "c", "x"), "91.0000%");
	assert_non_null(strstr(svg->str, "Frames of 1% or less are left out."));
}

static void a_function_that_a_table_names_is_drawn_however_narrow(void **state G_GNUC_UNUSED)
{
	scoped(profile_free) struct profile *profile = profile_new();
	g_autoptr(GPtrArray) needed = g_ptr_array_new();
	g_autoptr(GString) svg = g_string_new(NULL);

	add(profile, "main;wide", 1000);
	add(profile, "main;other", 5);
	add(profile, "main;rare;named", 3);
	add(profile, "main;rarer;named", 1);
	for_each(struct frame *, frame, profile->frames)
		if (streq(frame->function, "named"))
			g_ptr_array_add(needed, frame);
	draw(svg, (struct flame_subject){ profile, .needed = needed }, 3);
	assert_string_equal(attribute(svg, "named", "width"), "0.2973%");
	assert_string_equal(attribute(svg, "rare", "y"), "36");
	assert_string_equal(attribute(svg, "rarer", "y"), "");
	assert_string_equal(attribute(svg, "other", "y"), "");
}

static void an_empty_profile_says_so(void **state G_GNUC_UNUSED)
{
	scoped(profile_free) struct profile *profile = profile_new();
	g_autoptr(GString) svg = g_string_new(NULL);

	draw(svg, (struct flame_subject){ profile }, 100);
	assert_non_null(strstr(svg->str, "no samples"));
	assert_null(strstr(svg->str, "<svg"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(frames_lie_under_their_callers_by_name),
		cmocka_unit_test(a_diff_is_scaled_to_cost_and_keeps_what_is_gone),
		cmocka_unit_test(sampling_noise_gets_no_colour),
		cmocka_unit_test(the_narrowest_frames_give_way_and_that_is_said),
		cmocka_unit_test(a_function_that_a_table_names_is_drawn_however_narrow),
		cmocka_unit_test(an_empty_profile_says_so),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
