// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/setting_changes.h"

#include "base/json.h"
#include "base/text.h"

static bool may_report(struct setting_changes *changes, const char *key)
{
	if (!changes->counts)
		changes->counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	const unsigned int count = GPOINTER_TO_UINT(g_hash_table_lookup(changes->counts, key));

	if (count >= SETTING_EVENTS_PER_KEY || changes->total >= SETTING_EVENTS_PER_PHASE) {
		changes->dropped++;
		return false;
	}
	g_hash_table_insert(changes->counts, g_strdup(key), GUINT_TO_POINTER(count + 1));
	changes->total++;
	return true;
}

static void note(struct setting_changes *changes, const char *prefix, const char *name,
		 const char *from, const char *to, GPtrArray *events)
{
	if (!from || !to || streq(from, to))
		return;

	g_autofree char *key = g_strconcat(prefix, name, NULL);
	g_autoptr(GString) detail = g_string_new("{");

	if (!may_report(changes, key))
		return;
	json_text(detail, "key", key);
	json_text(detail, "from", from);
	json_text(detail, "to", to);
	json_close(detail, '}');
	pairs_add(events, "setting", detail->str);
}

void setting_changes_find(struct setting_changes *changes, const char *prefix,
			  const GPtrArray *before, const GPtrArray *after, const char *absent,
			  GPtrArray *events)
{
	for_each(const struct pair *, pair, after)
		note(changes, prefix, pair->key, pairs_get(before, pair->key) ?: absent,
		     pair->value, events);
	for_each(const struct pair *, pair, before)
		if (!pairs_get(after, pair->key))
			note(changes, prefix, pair->key, pair->value, absent, events);
}

void setting_changes_end_phase(struct setting_changes *changes, GPtrArray *events)
{
	if (changes->dropped) {
		g_autoptr(GString) detail = g_string_new("{");

		json_text(detail, "what", "setting_events");
		json_uint(detail, "count", changes->dropped);
		json_close(detail, '}');
		pairs_add(events, "lost", detail->str);
	}
	setting_changes_clear(changes);
}

void setting_changes_clear(struct setting_changes *changes)
{
	g_clear_pointer(&changes->counts, g_hash_table_unref);
	*changes = (struct setting_changes){};
}
