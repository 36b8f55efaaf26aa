// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Free pages by order, and the watermarks, for each zone. The kernel holds a zone's lock while it
 * prints either file, and /proc/zoneinfo grows with the CPUs, so both are paced by what they cost.
 */
#include "base/lists.h"
#include "base/thread.h"
#include "collect/keys.h"
#include "collect/text_file.h"

#define FREE_PATH "/proc/buddyinfo"
/* The shares of one CPU that reading each file may take, and what it may take at once. */
#define FREE_SHARE 5e-4
#define MARKS_SHARE 1e-5
#define BURST_NS (5.0 * NS_PER_MS)

enum {
	ORDERS_MAX = 16,
	ZONE_NAME_BYTES = 16,
};

enum zone_metric {
	FREE,
	MARK_MIN,
	MARK_LOW,
	MARK_HIGH,
	BY_ORDER
};

static const struct metric metrics[] = {
	[FREE] = { "zone.free_pages", METRIC_GAUGE, "pages", "Free, of all orders.", "zone" },
	[MARK_MIN] = { "zone.min_pages", METRIC_GAUGE, "pages",
		       "The watermark below which tasks reclaim, without its boost.", "zone" },
	[MARK_LOW] = { "zone.low_pages", METRIC_GAUGE, "pages",
		       "The watermark below which kswapd wakes, without its boost.", "zone" },
	[MARK_HIGH] = { "zone.high_pages", METRIC_GAUGE, "pages",
			"The watermark at which it stops, without its boost.", "zone" },
	[BY_ORDER] = { "zone.free.order*", METRIC_GAUGE, "pages", "Free, in blocks of that order.",
		       "zone" },
	{},
};

/* The watermarks follow from these, and from the memory that is online. */
static const char *const sysctls[] = { "/proc/sys/vm/min_free_kbytes",
				       "/proc/sys/vm/watermark_scale_factor" };

struct pace {
	double share;
	double debt_ns;
	uint64_t at_ns;
};

struct zone {
	int node; /* NO_NODE for the sum of all */
	char name[ZONE_NAME_BYTES];
	bool has_marks;
	uint64_t marks[BY_ORDER];
	struct track *tracks[BY_ORDER + ORDERS_MAX];
};

struct zones {
	struct collector *collector;
	GArray *zones; /* struct zone; the sum is the first */
	struct text_file free;
	struct text_file marks;
	struct text_file sysctls[G_N_ELEMENTS(sysctls)];
	uint64_t settings[G_N_ELEMENTS(sysctls)];
	struct pace free_pace;
	struct pace marks_pace;
};

static bool is_affordable(struct pace *pace, double burst_ns)
{
	const uint64_t now_ns = clock_ns();

	pace->debt_ns = fmax(0, pace->debt_ns - pace->share * (double)(now_ns - pace->at_ns));
	pace->at_ns = now_ns;
	return pace->debt_ns <= burst_ns;
}

static const char *read_and_pay(const struct zones *zones, struct text_file *file,
				struct pace *pace)
{
	const uint64_t before_ns = thread_cpu_ns();
	const char *text = text_file_read(file, zones->collector->buffer);

	pace->debt_ns += (double)(thread_cpu_ns() - before_ns);
	return text;
}

/* Takes "Node 0, zone Normal" from the start of a line. NULL for any other line. */
static struct zone *take_zone(const struct zones *zones, const char **text)
{
	const char *at = *text;
	struct zone found = {};
	uint64_t node;

	if (!g_str_has_prefix(at, "Node "))
		return NULL;
	at += strlen("Node ");
	if (!key_scan_u64(&at, &node) || node > INT16_MAX || !g_str_has_prefix(at, ", zone"))
		return NULL;
	at += strlen(", zone");
	at += strspn(at, " ");
	*text = at + strcspn(at, " \n");
	found.node = (int)node;
	g_strlcpy(found.name, at, MIN(sizeof(found.name), (size_t)(*text - at) + 1));
	for_each_value(struct zone, zone, zones->zones)
		if (zone->node == found.node && streq(zone->name, found.name))
			return zone;
	g_array_append_val(zones->zones, found);
	return &g_array_index(zones->zones, struct zone, zones->zones->len - 1);
}

/* The kernel prints each watermark with the boost of the moment, which soon passes. */
static void read_marks(struct zones *zones)
{
	static const char *const keys[] = { "boost ", [MARK_MIN] = "min ", "low ", "high " };
	const char *text = read_and_pay(zones, &zones->marks, &zones->marks_pace);
	struct zone *zone = NULL;

	for_each_value(struct zone, each, zones->zones)
		each->has_marks = false;
	for (; text && *text; text = key_skip_line(text)) {
		struct zone *next = take_zone(zones, &text);

		if (next)
			memset((zone = next)->marks, 0, sizeof(zone->marks));
		text += strspn(text, " ");
		/* The lists of each CPU, further down, have a `high:` too. */
		for (size_t i = 0; zone && !zone->has_marks && i < G_N_ELEMENTS(keys); i++) {
			if (!g_str_has_prefix(text, keys[i]))
				continue;
			text += strlen(keys[i]);
			zone->has_marks = key_scan_u64(&text, &zone->marks[i]) && i == MARK_HIGH;
			if (i)
				zone->marks[i] -= MIN(zone->marks[i], zone->marks[0]);
		}
	}
}

static bool settings_have_changed(struct zones *zones)
{
	bool changed = false;

	for (size_t i = 0; i < G_N_ELEMENTS(sysctls); i++) {
		const char *text = text_file_read(&zones->sysctls[i], zones->collector->buffer);
		uint64_t value;

		if (!text || !key_scan_u64(&text, &value))
			continue;
		changed |= value != zones->settings[i];
		zones->settings[i] = value;
	}
	return changed;
}

static struct track *track_of(const struct zones *zones, struct zone *zone, size_t place)
{
	if (zone->tracks[place])
		return zone->tracks[place];

	struct metric metric = metrics[MIN(place, BY_ORDER)];

	if (place >= BY_ORDER)
		metric.name = text_phrase("zone.free.order%zu", place - BY_ORDER);
	return zone->tracks[place] = sampler_track(
		       zones->collector->sampler,
		       &(struct series){ &metric, SCOPE_SYSTEM, zone->node, zone->name });
}

static void put(const struct zones *zones, struct zone *zone, size_t place, uint64_t pages)
{
	track_put(track_of(zones, zone, place), pages);
	track_put(track_of(zones, (void *)zones->zones->data, place), pages);
}

static void put_zone(const struct zones *zones, struct zone *zone, const char *text)
{
	uint64_t blocks;

	for (size_t order = 0; order < ORDERS_MAX && key_scan_u64(&text, &blocks); order++) {
		put(zones, zone, BY_ORDER + order, blocks << order);
		put(zones, zone, FREE, blocks << order);
	}
	for (size_t mark = MARK_MIN; mark <= MARK_HIGH; mark++) {
		if (zone->has_marks)
			put(zones, zone, mark, zone->marks[mark]);
		else
			track_put_unknown(track_of(zones, (void *)zones->zones->data, mark));
	}
}

static void put_all_unknown(const struct zones *zones)
{
	for_each_value(const struct zone, zone, zones->zones)
		for (size_t i = 0; i < G_N_ELEMENTS(zone->tracks); i++)
			if (zone->tracks[i])
				track_put_unknown(zone->tracks[i]);
}

static void zones_sample(void *state)
{
	struct zones *zones = state;

	if (!is_affordable(&zones->free_pace, BURST_NS)) {
		put_all_unknown(zones);
		return;
	}
	if (settings_have_changed(zones) || is_affordable(&zones->marks_pace, 0))
		read_marks(zones);

	const char *text = read_and_pay(zones, &zones->free, &zones->free_pace);

	if (!text || !*text)
		put_all_unknown(zones);
	for (; text && *text; text = key_skip_line(text)) {
		struct zone *zone = take_zone(zones, &text);

		if (zone)
			put_zone(zones, zone, text);
	}
}

static void zones_clear(void *state)
{
	struct zones *zones = state;

	text_file_clear(&zones->free);
	text_file_clear(&zones->marks);
	for (size_t i = 0; i < G_N_ELEMENTS(sysctls); i++)
		text_file_clear(&zones->sysctls[i]);
	g_array_unref(zones->zones);
}

static void zones_open(struct collector *collector)
{
	const char *root = collector->options.root;

	if (!text_file_probe(collector, "zones", FREE_PATH, NULL))
		return;

	struct zones *zones = COLLECTOR_NEW(collector, struct zones);

	*zones = (struct zones){ collector,
				 ARRAY_OF(struct zone),
				 text_file_at(root, FREE_PATH, true),
				 text_file_at(root, "/proc/zoneinfo", true),
				 .free_pace = { FREE_SHARE },
				 .marks_pace = { MARKS_SHARE } };
	for (size_t i = 0; i < G_N_ELEMENTS(sysctls); i++)
		zones->sysctls[i] = text_file_at(root, sysctls[i], true);
	g_array_append_val(zones->zones, (struct zone){ NO_NODE });
	collector_own(collector, zones, zones_clear);
	collector_add_step(collector, zones_sample, zones);
}

const struct source zones_source = { "zones", metrics, zones_open };
