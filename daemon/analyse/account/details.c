// SPDX-License-Identifier: GPL-2.0-or-later
/* The functions within each cause. */
#include "analyse/account/callers.h"

/* A detail has at least this part of its cause's largest one. */
#define DETAIL_SHARE 0.05
/* Spinning on lru_lock blurs the stacks of a cause that it exceeds this part of. */
#define BLURRING_SHARE 0.1

enum {
	CALLERS_MAX = 4,
	HOTTEST_MAX = 5
};

struct detailer {
	const struct explainer *explainer;
	bool has_two_sides;
	GPtrArray *sites; /* of the block */
	GPtrArray *waits; /* those of them that are off a CPU */
	double resolution;
};

static GPtrArray *sites_of_cause(const GPtrArray *sites, enum cause cause)
{
	GPtrArray *own = g_ptr_array_new();

	for_each(struct site *, site, sites)
		if (site->cause == cause)
			g_ptr_array_add(own, site);
	return own;
}

static struct account_row *find_detail(const struct account_row *cause, const char *function)
{
	for_each(struct account_row *, row, cause->details)
		if (streq(row->detail, function))
			return row;
	return NULL;
}

/* Over those sites that have the frame, or with `as_leaf` end in it. */
static struct account_row *add_detail(const struct detailer *detailer, struct account_row *cause,
				      const GPtrArray *sites, const struct frame *frame,
				      bool as_leaf)
{
	g_autofree double *ns = NEW(double, detailer->explainer->runs->len);
	struct account_row *row = find_detail(cause, frame->function);

	if (row)
		return row;
	for_each(const struct site *, site, sites)
		if (as_leaf ? stack_leaf(site->stack) == frame : site_has_frame(site, frame))
			for_each_value(const struct site_time, time, site->times)
				ns[time->run] += time->grade == GRADE_BYSTANDER ? 0 : time->ns;
	row = account_row_new(detailer->explainer, cause->cause, frame->function, ns,
			      detailer->resolution);
	account_row_allow_for(detailer->explainer, row,
			      cause->margin * fmin(1, larger_mean(row) / larger_mean(cause)));
	g_ptr_array_add(cause->details, row);
	return row;
}

static void add_callers(const struct detailer *detailer, struct account_row *cause)
{
	g_autoptr(GPtrArray) all = sites_of_cause(detailer->sites, cause->cause);
	g_autoptr(GPtrArray) left = g_ptr_array_copy(all, NULL, NULL);
	const bool is_wait = cause->cause > CAUSE_KERNEL;
	const struct site_change change = { left, is_wait ? detailer->waits : left,
					    detailer->has_two_sides };
	double largest = 0, size;

	for (int i = 0; i < CALLERS_MAX; i++) {
		const struct frame *frame = callers_choose(&change, &size);

		largest = fmax(largest, fabs(size));
		if (!frame || fabs(size) < DETAIL_SHARE * largest)
			return;
		/* A library's function stands only for stacks that show none of the program's. */
		add_detail(detailer, cause, frame_is_programs(frame) ? all : left, frame, false);
		for (unsigned int at = left->len; at-- > 0;)
			if (site_has_frame(left->pdata[at], frame))
				g_ptr_array_remove_index_fast(left, at);
	}
}

static int by_size(const void *a, const void *b, void *sizes)
{
	const struct frame *x = *(struct frame *const *)a, *y = *(struct frame *const *)b;

	return order_of(fabs(*VALUE_OF(double, sizes, y)), fabs(*VALUE_OF(double, sizes, x)));
}

static void add_hottest(const struct detailer *detailer, struct account_row *cause)
{
	g_autoptr(GPtrArray) sites = sites_of_cause(detailer->sites, cause->cause);
	g_autoptr(GHashTable) sizes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GPtrArray) leaves = g_ptr_array_new();
	double least = DETAIL_SHARE * fabs(account_row_size(cause));

	for_each(const struct site *, site, sites) {
		const struct frame *leaf = stack_leaf(site->stack);

		if (!site->is_on_cpu && !leaf->kernel)
			continue;
		if (!g_hash_table_contains(sizes, leaf))
			g_ptr_array_add(leaves, (void *)leaf);
		*VALUE_OF(double, sizes, leaf) += site_size(site, detailer->has_two_sides);
	}
	g_ptr_array_sort_with_data(leaves, by_size, sizes);
	for (unsigned int i = 0; i < MIN(leaves->len, HOTTEST_MAX); i++) {
		const double size = fabs(*VALUE_OF(double, sizes, leaves->pdata[i]));

		least = fmax(least, DETAIL_SHARE * size);
		if (size > least)
			add_detail(detailer, cause, sites, leaves->pdata[i], true);
	}
}

/* That spinning has interrupts off, so its samples fall on the unlock, among another cause's. */
static bool is_blurred(const struct detailer *detailer, const struct account_part *part,
		       const struct account_row *cause)
{
	if (!cause_is_in_kernel(cause->cause) || cause->cause == CAUSE_LRU_LOCK ||
	    cause->cause == CAUSE_KERNEL_LOCK || !(larger_mean(cause) > detailer->resolution))
		return false;
	for_each(const struct account_row *, lock, part->rows)
		if (lock->cause == CAUSE_LRU_LOCK)
			return larger_mean(lock) >
			       fmax(detailer->resolution, BLURRING_SHARE * larger_mean(cause));
	return false;
}

/* Among the waits that changed as the largest of them did. */
static void add_shared(const struct detailer *detailer, struct account_part *part)
{
	g_autoptr(GPtrArray) sites = list_owning(g_ptr_array_unref);
	struct account_row *causes[CAUSES];
	struct site_change changes[CAUSES];
	size_t count = 0;

	for_each(struct account_row *, cause, part->rows) {
		if (!account_row_changed(cause) || !cause_is_wait(cause->cause) ||
		    (count && cause->change.diff / causes[0]->change.diff < DETAIL_SHARE))
			continue;
		g_ptr_array_add(sites, sites_of_cause(detailer->sites, cause->cause));
		changes[count] = (struct site_change){ sites->pdata[count], detailer->sites, true };
		causes[count++] = cause;
	}
	for (; count > 1; count--) {
		const struct frame *frame =
			callers_in_common(changes, count, copysign(1, causes[0]->change.diff));

		for (size_t i = 0; frame && i < count; i++) {
			struct account_row *row =
				add_detail(detailer, causes[i], changes[i].sites, frame, false);

			row->is_shared = true;
			part->shared.name = row->detail;
			part->shared.change += row->change.diff;
			g_ptr_array_add(part->shared.rows, row);
		}
		if (frame)
			return;
	}
}

static double time_named(const GArray *times, const char *name)
{
	for_each_value(const struct named_time, time, times)
		if (time->name == name)
			return time->ns;
	return 0;
}

static void add_kernel_threads(const struct explainer *explainer, struct account_row *cause)
{
	g_autofree double *ns = NEW(double, explainer->runs->len);

	for_each_value(const struct explained_run, run, explainer->runs) {
		for_each_value(const struct named_time, thread, run->totals->kernel_threads) {
			if (cause_of_kernel_thread(thread->name) != cause->cause ||
			    find_detail(cause, thread->name))
				continue;
			for (unsigned int i = 0; i < explainer->runs->len; i++)
				ns[i] = time_named(
					g_array_index(explainer->runs, struct explained_run, i)
						.totals->kernel_threads,
					thread->name);
			g_ptr_array_add(cause->details,
					account_row_new(explainer, cause->cause, thread->name, ns,
							account_resolution(explainer->explanation,
									   BLOCK_KERNEL)));
		}
	}
}

void explain_find_details(struct explainer *explainer, enum account_block block)
{
	struct account_part *part = &explainer->explanation->blocks[block];
	g_autoptr(GPtrArray) sites = g_ptr_array_new();
	g_autoptr(GPtrArray) waits = g_ptr_array_new();
	g_autoptr(GPtrArray) blurred = strings_new();
	struct detailer detailer = { explainer, explainer->explanation->has_two_sides, sites, waits,
				     account_resolution(explainer->explanation, block) };

	for_each(struct site *, site, explainer->sites) {
		if (site->block == block)
			g_ptr_array_add(sites, site);
		if (site->block == block && !site->is_on_cpu)
			g_ptr_array_add(waits, site);
	}
	for_each(struct account_row *, cause, part->rows) {
		if (block == BLOCK_KERNEL) {
			add_kernel_threads(explainer, cause);
		} else if (is_blurred(&detailer, part, cause)) {
			strings_add(blurred, "%s", cause_names[cause->cause]);
		} else if (cause->cause != CAUSE_IDLE && !isnan(account_row_size(cause))) {
			if (cause->cause != CAUSE_USER)
				add_callers(&detailer, cause);
			add_hottest(&detailer, cause);
		}
	}
	if (blurred->len)
		strings_add(
			explainer->explanation->notes,
			"Spinning on lru_lock blurs the %s's stacks of %s, so no functions are named there.",
			account_block_names[block], joined(blurred, ", "));
	add_shared(&detailer, part);
}
