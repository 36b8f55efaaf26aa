// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The single samples that zooming brings back. Time is cut into tiles, each packed by itself. Where
 * the page has no room for all, those come first whose bins hide the most.
 */
#include "base/json.h"
#include "report/html/packed.h"
#include "report/html/timeline.h"

enum {
	LEAST_TILE_SAMPLES = 128,
	MOST_TILES = 400,
	BATCH_SAMPLES = 8192,  /* of each line, in memory at once */
	TILE_ENTRY_BYTES = 32, /* around the packed text */
};

/* The tiles that a sheet has after each round, besides those that something points to. */
static const struct {
	unsigned int of_lines;
	unsigned int of_heat;
} rounds[] = { { 2, 1 }, { 8, 2 }, { MOST_TILES, MOST_TILES } };

struct tile {
	double from_s;
	double to_s;
	GArray *stretches; /* struct stretch, not yet read */
	/*
	 * The widest range of a bin, over what is usual in its line; infinite if it is pointed to.
	 */
	double hides;
};

/* The lines, or the heat maps, of one set of charts. */
struct sheet {
	GString *json; /* the set's packed tiles */
	GArray *tiles; /* those that hide most first */
	bool is_heat;
	unsigned int pinned;
	unsigned int done;
	unsigned int batch; /* tiles */
};

static bool is_all_zero(const struct bin *bin)
{
	const double length_s = bin->end_s - bin->start_s;

	return bin->min == 0 && bin->max == 0 && !bin->estimated && bin->known_s > 0.999 * length_s;
}

static double usual_range(const struct binned *binned)
{
	double sum = 0;

	for_each_value(const struct bin, bin, binned->bins)
		sum += fmax(0, bin->max - bin->min);
	return sum / binned->bins->len;
}

/* A bin belongs to the tile in which it starts. Bins of nothing but zeros hide nothing. */
static void add_stretches(GArray *tiles, const struct binned *binned)
{
	const double usual = usual_range(binned);
	const struct bin *bins = (const void *)binned->bins->data;
	unsigned int next = 0;

	for (unsigned int t = 0; t < tiles->len; t++) {
		struct tile *tile = &g_array_index(tiles, struct tile, t);
		struct stretch stretch = { binned, next };
		bool says_anything = false;

		for (; next < binned->bins->len &&
		       (bins[next].start_s < tile->to_s || t + 1 == tiles->len);
		     next++) {
			says_anything |= !is_all_zero(&bins[next]);
			tile->hides = fmax(tile->hides, (bins[next].max - bins[next].min) / usual);
		}
		stretch.count = next - stretch.first;
		if (says_anything)
			g_array_append_val(tile->stretches, stretch);
	}
}

/* A tile reaches as far as its bins do, which may be past its neighbour's start. */
static void fit_to_stretches(struct tile *tile)
{
	tile->from_s = INFINITY;
	tile->to_s = -INFINITY;
	for_each_value(const struct stretch, stretch, tile->stretches) {
		const struct bin *bins =
			&g_array_index(stretch->binned->bins, struct bin, stretch->first);

		tile->from_s = fmin(tile->from_s, bins->start_s);
		tile->to_s = fmax(tile->to_s, bins[stretch->count - 1].end_s);
	}
}

static bool is_pointed_to(const struct timeline *timeline, const struct chart_set *set,
			  const struct tile *tile)
{
	for_each_value(const struct listed_stall, stall, timeline->stalls)
		if (stall->at_s >= tile->from_s && stall->at_s <= tile->to_s &&
		    (streq(set->scope, SCOPE_SYSTEM) || !g_strcmp0(set->scope, stall->scope)))
			return true;
	return false;
}

static int hiding_most_first(const void *a, const void *b)
{
	return order_of(((const struct tile *)b)->hides, ((const struct tile *)a)->hides);
}

static GPtrArray *series_of(const struct chart_set *set, bool heat)
{
	GPtrArray *series = g_ptr_array_new();

	for_each(const struct chart *, chart, set->charts) {
		if (!chart_is_drawn(chart) || (chart->style == CHART_HEAT) != heat)
			continue;
		for_each_value(const struct line, line, chart->lines)
			if (line->binned)
				g_ptr_array_add(series, (void *)line->binned);
		if (chart->total)
			g_ptr_array_add(series, (void *)chart->total);
	}
	return series;
}

static struct sheet plan_sheet(struct owner *owner, const struct timeline *timeline,
			       const struct chart_set *set, bool heat)
{
	g_autoptr(GPtrArray) series = series_of(set, heat);
	const unsigned int samples = chart_set_samples(set);
	const unsigned int count = CLAMP(samples / LEAST_TILE_SAMPLES, 1, MOST_TILES);
	const double tile_s = (timeline->end_s - timeline->start_s) / count;
	struct sheet sheet = { .tiles = owned_array(owner, struct tile),
			       .is_heat = heat,
			       .batch = MAX(1, BATCH_SAMPLES / (samples / count + 1)) };

	for (unsigned int i = 1; i <= count; i++)
		g_array_append_vals(
			sheet.tiles,
			&(struct tile){ .to_s = timeline->start_s + i * tile_s,
					.stretches = owned_array(owner, struct stretch) },
			1);
	for_each(const struct binned *, binned, series)
		add_stretches(sheet.tiles, binned);
	for (unsigned int i = count; i-- > 0;) {
		struct tile *tile = &g_array_index(sheet.tiles, struct tile, i);

		fit_to_stretches(tile);
		if (!heat && is_pointed_to(timeline, set, tile)) {
			tile->hides = INFINITY;
			sheet.pinned++;
		}
		if (!tile->stretches->len)
			g_array_remove_index(sheet.tiles, i);
	}
	g_array_sort(sheet.tiles, hiding_most_first);
	return sheet;
}

/* Packs the sheet's next tiles, until `room_bytes` is below zero. */
static int pack_batch(struct store *store, struct sheet *sheet, unsigned int count,
		      ssize_t *room_bytes)
{
	const struct tile *tiles = &g_array_index(sheet->tiles, struct tile, sheet->done);
	scoped(owner_free) struct owner *owner = owner_new();
	GArray *stretches = owned_array(owner, struct stretch);
	unsigned int next = 0;

	for (const struct tile *tile = tiles; tile < tiles + count; tile++)
		g_array_append_vals(stretches, tile->stretches->data, tile->stretches->len);
	TRY(stretches_reread(store, stretches, owner));
	for (const struct tile *tile = tiles; tile < tiles + count; tile++, sheet->done++) {
		g_autofree char *text = packed_tile(&g_array_index(stretches, struct stretch, next),
						    tile->stretches->len);

		next += tile->stretches->len;
		*room_bytes -= (ssize_t)strlen(text) + TILE_ENTRY_BYTES;
		if (*room_bytes < 0)
			break;
		json_open(sheet->json, NULL, '[');
		timeline_add_time(sheet->json, NULL, tile->from_s);
		timeline_add_time(sheet->json, NULL, tile->to_s);
		g_string_append_printf(sheet->json, ",\"%s\"]", text);
	}
	return 0;
}

static int pack_sheets(struct store *store, const GArray *sheets, ssize_t room_bytes)
{
	for (size_t round = 0; round < G_N_ELEMENTS(rounds); round++)
		for_each_value(struct sheet, sheet, sheets) {
			const unsigned int wanted =
				sheet->is_heat ? rounds[round].of_heat : rounds[round].of_lines;
			const unsigned int end = MIN(sheet->pinned + wanted, sheet->tiles->len);

			while (sheet->done < end && room_bytes >= 0)
				TRY(pack_batch(store, sheet, MIN(sheet->batch, end - sheet->done),
					       &room_bytes));
		}
	return 0;
}

/* Each timeline's first set goes before any second, and all lines before any heat map. */
static void plan_sheets(struct owner *owner, const GPtrArray *timelines, GHashTable *json_of,
			GArray *sheets)
{
	unsigned int most_sets = 0;

	for_each(const struct timeline *, timeline, timelines)
		most_sets = MAX(most_sets, timeline->sets->len);
	for (unsigned int turn = 0; turn < 2 * most_sets; turn++)
		for_each(const struct timeline *, timeline, timelines) {
			if (turn % most_sets >= timeline->sets->len)
				continue;

			struct chart_set *set = timeline->sets->pdata[turn % most_sets];
			struct sheet sheet = plan_sheet(owner, timeline, set, turn >= most_sets);

			if (turn < most_sets)
				g_hash_table_insert(json_of, set,
						    g_string_append_c(owned_string(owner), '['));
			sheet.json = g_hash_table_lookup(json_of, set);
			g_array_append_val(sheets, sheet);
		}
}

int timelines_write_samples(struct document *html, struct store *store, const GPtrArray *timelines,
			    ssize_t room_bytes)
{
	scoped(owner_free) struct owner *owner = owner_new();
	g_autoptr(GHashTable) json_of = g_hash_table_new(NULL, NULL);
	GArray *sheets = owned_array(owner, struct sheet);

	plan_sheets(owner, timelines, json_of, sheets);
	TRY(pack_sheets(store, sheets, room_bytes));
	for_each(const struct timeline *, timeline, timelines)
		for_each(const struct chart_set *, set, timeline->sets) {
			GString *json = g_hash_table_lookup(json_of, set);

			json_close(json, ']');
			document_markup(html, "<div id=\"samples-%s\" hidden>", set->id);
			document_data(html, json);
			document_markup(html, "</div>\n");
		}
	return 0;
}
