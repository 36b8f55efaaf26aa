// SPDX-License-Identifier: GPL-2.0-or-later
/* Drafts go into the store, each only once. */
#include "base/text.h"
#include "base/units.h"
#include "import/dumps.h"
#include "store/facts.h"
#include "store/runs.h"
#include "store/sampler.h"

enum {
	MAX_TAG_WARNINGS = 3
};

struct saver {
	const struct import_options *options;
	struct store *store;
	unsigned int tag_warnings;
};

/* Of the run with this number, from 1, in a file with this digest. Version 5 stands for SHA-1. */
static struct formatted run_uuid(const struct digest *file, unsigned int number)
{
	const struct digest digest = input_digest_of("%s run %u", file->hex, number);
	const char *hex = digest.hex;
	struct formatted uuid;

	snprintf(uuid.text, sizeof(uuid.text), "%.8s-%.4s-5%.3s-8%.3s-%.12s", hex, hex + 8,
		 hex + 12, hex + 15, hex + 18);
	return uuid;
}

/* For a draft that is stored already. Storing it under other labels would count it twice. */
static int warn_of_other_labels(struct saver *saver, const struct draft *draft)
{
	const struct import_options *options = saver->options;
	g_autoptr(GPtrArray) tags = pairs_new();
	int same = 1;

	TRY(tags_set_all(tags, options->tags));
	if (options->name && !draft->side)
		same = store_run_has_label(saver->store, draft->run_id, NULL, options->name);
	for_each(const struct pair *, tag, tags)
		if (same > 0)
			same = store_run_has_label(saver->store, draft->run_id, tag->key,
						   tag->value);
	TRY(same);
	if (!same && saver->tag_warnings++ < MAX_TAG_WARNINGS)
		log_warn("%s is run %" PRId64 " already, which keeps its own name and tags; change "
			 "tags with 'reclaimscope tag', or store a second copy with --again",
			 draft->file, draft->run_id);
	return 0;
}

/* `phase_seq` overrides the draft's own phases, unless it is 0. The profile begins at `from_ns`. */
static int save_results_and_profile(struct store *store, const struct draft *draft, int phase_seq,
				    uint64_t from_ns)
{
	const int64_t id = draft->run_id;

	for_each(const struct pair *, pair, draft->environment)
		TRY(store_environment_set(store, id, pair->key, pair->value));
	for_each_value(const struct draft_result, entry, draft->results)
		TRY(store_result_add(store, id, phase_seq ?: entry->phase_seq, &entry->result));
	if (draft->totals)
		TRY(store_profile_add(store, id, phase_seq ?: 1, 0, draft->totals));
	return draft->profile
		       ? store_profile_add(store, id, phase_seq ?: 1, from_ns, draft->profile)
		       : 0;
}

static int save_contents(struct store *store, const struct draft *draft)
{
	const struct draft_phase *phases = (const void *)draft->phases->data;
	const int64_t id = draft->run_id;

	if (draft->dumps)
		TRY(dumps_save(draft->dumps, store, id));
	for (unsigned int i = 1; i < draft->phases->len; i++)
		TRY(store_phase_next(store, id, phases[i].name, phases[i].start_ns));
	TRY(store_run_end(store, id, RUN_IMPORTED, draft->length_ns));
	if (draft->dumps)
		TRY(store_seal_all(store));
	for_each_value(const struct draft_point, point, draft->points)
		TRY(store_point_add(store, id, point->series, point->at_ns, point->length_ns,
				    point->value));
	return save_results_and_profile(store, draft, 0, 0);
}

static int save_run(struct saver *saver, struct draft *draft, const char *uuid)
{
	const char *given = saver->options->name ?: draft->name;
	g_autofree char *name = g_strjoin("-", given, draft->side, NULL);
	const struct draft_phase *first = (const void *)draft->phases->data;
	const struct new_run run = {
		.uuid = uuid,
		.name = name,
		.host = draft->host,
		.kernel = draft->kernel,
		.started = draft->started,
		.untimed = draft->untimed,
		.status = RUN_IMPORTED,
		.first_phase = first ? first->name : NULL,
		.tags = draft->tags,
	};

	TRY(tags_set_all(draft->tags, saver->options->tags));

	const int added = store_run_add(saver->store, &run, &draft->run_id);

	draft->known = added == -EEXIST;
	if (draft->known)
		return warn_of_other_labels(saver, draft);
	TRY(added);
	if (draft->untimed)
		log_warn(
			"%s has no times, so the run has totals and means, but no length or rates; for those, prune it and import it with --interval",
			draft->file);
	return save_contents(saver->store, draft);
}

/* Returns 1 if the store has the run. */
static int find_run(struct store *store, const struct digest *file, unsigned int number,
		    int64_t *run_id)
{
	return store_find_uuid(store, run_uuid(file, number).text, run_id);
}

/*
 * A file may have grown since it was imported. It then ended with one of these drafts, whose uuid
 * came from the digest at that point. Files that merely begin alike are not taken for each other.
 */
static int count_imported_before(struct store *store, struct draft **drafts, unsigned int count)
{
	for (unsigned int earlier = count - 1; earlier > 0; earlier--) {
		struct draft *last = drafts[earlier - 1];
		const int found = find_run(store, &last->digest, earlier, &last->run_id);

		if (found)
			return found < 0 ? found : (int)earlier;
	}
	return 0;
}

/* Returns 1 if the run has results, and none equals the draft's first. `draft` may be NULL. */
static int is_other_execution(struct store *store, int64_t run_id, const struct draft *draft)
{
	const struct draft_result *first =
		draft && draft->results->len ? (const void *)draft->results->data : NULL;

	return store_run_lacks_value(store, run_id, first ? first->result.value : NAN);
}

/* What the store has of a log. */
struct earlier_import {
	struct file_position end;
	unsigned int runs;
	int64_t first_run;
	int64_t last_run;
	bool differs; /* its runs are not the drafts in their places */
};

/* Adds the runs of an import that ended there. Their numbers go on from those found so far. */
static int find_runs_at(struct store *store, const struct file_position *ending,
			struct draft **drafts, unsigned int count, struct earlier_import *earlier)
{
	int64_t run_id;
	int found;

	while ((found = find_run(store, &ending->digest, earlier->runs + 1, &run_id)) > 0) {
		const int other = is_other_execution(
			store, run_id, earlier->runs < count ? drafts[earlier->runs] : NULL);

		TRY(other);
		earlier->differs |= other;
		earlier->end = *ending;
		earlier->first_run = earlier->first_run ?: run_id;
		earlier->last_run = run_id;
		earlier->runs++;
	}
	return found;
}

/*
 * Another version of this program may have cut a log into other runs, whose uuids then tell
 * nothing of these drafts. Returns how many drafts lie in the part that it read, and are not to be
 * saved.
 */
static int count_read_otherwise(struct store *store, struct draft **drafts, unsigned int count)
{
	const GArray *endings = drafts[count - 1]->endings;
	struct earlier_import earlier = {};
	unsigned int covered = 0;

	if (endings)
		for_each_value(const struct file_position, ending, endings)
			TRY(find_runs_at(store, ending, drafts, count, &earlier));
	if (!earlier.runs)
		return 0;
	while (covered < count && drafts[covered]->last_line <= earlier.end.line)
		covered++;
	/* If it ended where this import does, the uuids tell which runs have been pruned since. */
	if (!earlier.differs)
		return streq(earlier.end.digest.hex, drafts[count - 1]->digest.hex) ? 0
										    : (int)covered;

	g_autofree char *runs =
		earlier.runs == 1
			? g_strdup_printf("run %" PRId64, earlier.first_run)
			: g_strdup_printf("%u runs from %" PRId64 " to %" PRId64, earlier.runs,
					  earlier.first_run, earlier.last_run);

	log_warn("%s was imported before, as %s, and now reads differently; to replace that, use "
		 "'reclaimscope prune' and import it again, or store a second copy with --again",
		 drafts[0]->file, runs);
	return (int)covered;
}

static int save_file(struct saver *saver, struct draft **drafts, unsigned int count)
{
	const bool again = saver->options->again;
	const int earlier = again ? 0 : count_imported_before(saver->store, drafts, count);

	TRY(earlier);

	const int read_otherwise = again ? 0 : count_read_otherwise(saver->store, drafts, count);

	TRY(read_otherwise);
	if (earlier)
		TRY(warn_of_other_labels(saver, drafts[earlier - 1]));
	for (unsigned int i = 0; i < count; i++) {
		const struct formatted uuid = run_uuid(&drafts[count - 1]->digest, i + 1);

		drafts[i]->known = i < (unsigned int)MAX(earlier, read_otherwise);
		if (!drafts[i]->known)
			TRY(save_run(saver, drafts[i], again ? NULL : uuid.text));
	}
	return 0;
}

int import_save(struct import *import, struct store *store)
{
	struct saver saver = { import->options, store };
	struct draft **drafts = (struct draft **)import->drafts->pdata;

	for (unsigned int first = 0, count; (count = import_file_drafts(import, first));
	     first += count)
		TRY(error_in_file(drafts[first]->file, save_file(&saver, drafts + first, count)));
	return 0;
}

/* The run of --into. It is a copy, since a write to the store frees its `struct run`. */
struct into_target {
	int64_t run_id;
	double started;
	int phase_seq;
	uint64_t from_ns;
	uint64_t to_ns; /* UINT64_MAX if the run's length is open or unknown */
	bool untimed;
	bool has_profile;
};

static int join_points(struct store *store, const struct into_target *target,
		       const struct draft *draft)
{
	const bool by_clock = !isnan(draft->started) && !isnan(target->started);
	const double shift_ns =
		by_clock ? (draft->started - target->started) * 1e9 : (double)target->from_ns;
	unsigned int outside = 0;

	for_each_value(const struct draft_point, point, draft->points) {
		const double at_ns = (double)point->at_ns + shift_ns;
		const double middle_ns = at_ns - (double)point->length_ns / 2;

		if (target->untimed || middle_ns < (double)target->from_ns ||
		    middle_ns > (double)target->to_ns)
			outside++;
		else
			TRY(store_point_add(store, target->run_id, point->series, (uint64_t)at_ns,
					    MIN(point->length_ns, (uint64_t)at_ns), point->value));
	}
	if (outside && outside == draft->points->len && !draft->results->len && !draft->profile)
		return fail(
			-ERANGE,
			"none of it lies within the time of the run; check the clocks and --timezone");
	if (outside)
		log_warn("%s: %u of %u values lie outside the time of the run, and are left out",
			 draft->file, outside, draft->points->len);
	return 0;
}

static int check_joinable(const struct into_target *target, const struct draft *draft)
{
	if (draft->dumps)
		return fail(-EINVAL, "dumps cannot join a run; import them first, and then the "
				     "benchmark's log with --into");
	if (target->untimed && !draft->results->len && !draft->profile)
		return fail(-EINVAL, "the run has no times to line it up with");
	if (draft->side)
		return fail(-EINVAL, "it holds two profiles, which cannot join one run");
	if (draft->untimed)
		return fail(-EINVAL, "it has no times, so --into needs --interval");
	if (draft->profile && target->has_profile)
		return fail(-EEXIST,
			    "the run has a profile there already, and the time would count "
			    "twice; import it as a run of its own");
	return 0;
}

static int join(struct store *store, struct into_target *target, struct draft *draft, bool again)
{
	const int fresh = store_import_note(store, target->run_id, draft->digest.hex);

	TRY(fresh);
	draft->run_id = target->run_id;
	draft->known = !fresh && !again;
	if (draft->known)
		return 0;
	TRY(check_joinable(target, draft));
	TRY(join_points(store, target, draft));
	target->has_profile |= draft->profile != NULL;
	return save_results_and_profile(store, draft, target->phase_seq, target->from_ns);
}

static int find_target(struct store *store, const struct pick *pick, struct into_target *target)
{
	const struct run *run = pick->run;
	const struct slice *first = &g_array_index(pick->slices, struct slice, 0);
	const struct slice *last = first + pick->slices->len - 1;
	const bool open_ended = run->status == RUN_RECORDING || !last->to_ns;
	scoped(profile_free) struct profile *profile = NULL;

	if (first->cut || (first != last && pick->slices->len != run->phases->len))
		return fail(-EUSAGE, "--into takes a whole run, or one phase such as RUN@PHASE#2");
	*target = (struct into_target){ run->id,
					run->started,
					last->phase->seq,
					first->from_ns,
					open_ended ? UINT64_MAX : last->to_ns,
					run->untimed };

	const int loaded = store_profile_load(store, pick, &profile);

	target->has_profile = loaded > 0;
	return loaded;
}

int import_save_into(struct import *import, struct store *store, const struct pick *pick)
{
	const struct draft *only = import->drafts->len == 1 ? import->drafts->pdata[0] : NULL;
	g_autoptr(GPtrArray) tags = pairs_new();
	struct into_target target;

	TRY(find_target(store, pick, &target));
	TRY(tags_set_all(tags, only ? only->tags : NULL));
	for_each(const struct draft *, draft, import->drafts)
		if (pairs_get(draft->tags, TAG_ABORTED))
			TRY(tags_set(tags, TAG_ABORTED, pairs_get(draft->tags, TAG_ABORTED)));
	TRY(tags_set_all(tags, pick->run->tags));
	TRY(tags_set_all(tags, import->options->tags));
	for_each(const struct pair *, tag, tags)
		TRY(store_tag_set(store, target.run_id, tag->key, tag->value));
	for_each(struct draft *, draft, import->drafts)
		TRY(error_in_file(draft->file,
				  join(store, &target, draft, import->options->again)));
	return 0;
}
