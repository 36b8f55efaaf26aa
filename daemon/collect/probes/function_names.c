// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/function_names.h"

#include "base/lists.h"
#include "collect/probes/probe.h"
#include "symbols/kallsyms.h"

enum {
	FUNCTION_NAME_BYTES = 96,
	NEAR_NAMES = 5,
};

static const struct {
	const char *globs;
	const char *why;
} unsafe[] = {
	{ "*_spin_*lock* *_raw_read_*lock* *_raw_write_*lock* osq_*lock pv_wait* pv_kick* kvm_wait",
	  "a probe inside the spinlock code can deadlock; lru_lock, zone->lock and mmap_lock have probes of their own" },
	{ "bpf_* __bpf_* ftrace_* __ftrace_* *rcu_read_*lock* *migrate_disable *migrate_enable preempt_count_* "
	  "*preempt_schedule* ktime_get* read_tsc* read_hpet acpi_pm_read* arch_counter_* *sched_clock* *clock*_read* *_nofault* *irq_work* array_map_lookup_elem",
	  "probes run through it themselves" },
	{ "*nmi* *int3* *text_poke* *_idle_enter* *_idle_exit* *_safe_halt default_idle* intel_idle* mwait_idle* "
	  "acpi_idle_* poll_idle cpuidle_enter* ct_* *machine_check* *double_fault*",
	  "it runs where the kernel can't run a probe safely" },
	{ "do_exit do_group_exit do_task_dead make_task_dead *_sys_exit *_sys_exit_group *kthread_exit "
	  "kthread_complete_and_exit cpu_startup_entry panic *play_dead",
	  "it never returns" },
};

struct function {
	unsigned int symbols; /* of this name */
	bool has_types;	      /* or is a module's, whose types are not looked at here */
	char *clone;	      /* one of its names with a suffix, or NULL */
};

static const char *why_unsafe(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(unsafe); i++) {
		g_auto(GStrv) globs = g_strsplit(unsafe[i].globs, " ", -1);

		for (char **glob = globs; *glob; glob++)
			if (text_matches(*glob, name))
				return unsafe[i].why;
	}
	return NULL;
}

static void function_free(void *function)
{
	g_free(((struct function *)function)->clone);
	g_free(function);
}

static void add_symbol(const char *symbol, bool is_in_module, void *functions)
{
	g_autofree char *name = g_strndup(symbol, strcspn(symbol, "."));
	struct function *function = g_hash_table_lookup(functions, name);

	if (!function)
		g_hash_table_insert(functions, g_strdup(name), function = NEW(struct function, 1));
	function->has_types |= is_in_module;
	if (streq(name, symbol))
		function->symbols++;
	else if (!function->clone && !strstr(symbol, ".cold"))
		function->clone = g_strdup(symbol);
}

/* A new table of `struct function`; empty if the kernel doesn't list its symbols. */
static GHashTable *read_functions(void)
{
	GHashTable *functions =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, function_free);
	struct btf *btf = btf__parse_raw("/sys/kernel/btf/vmlinux");
	GHashTableIter each;
	struct function *function;

	kallsyms_visit_functions(add_symbol, functions);
	for (uint32_t id = 1; btf && id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		function = btf_is_func(type)
				   ? g_hash_table_lookup(functions,
							 btf__name_by_offset(btf, type->name_off))
				   : NULL;
		if (function)
			function->has_types = true;
	}
	/* Then no probe works, and each says so. */
	g_hash_table_iter_init(&each, functions);
	while (!btf && g_hash_table_iter_next(&each, NULL, (void **)&function))
		function->has_types = true;
	btf__free(btf);
	return functions;
}

/* The letters that must be added, dropped or changed. Those round a whole match count less. */
static unsigned int distance(const char *wanted, const char *name)
{
	const size_t length = strlen(wanted);
	unsigned int row[FUNCTION_NAME_BYTES + 1];

	for (size_t i = 0; i <= length; i++)
		row[i] = i;
	for (const char *letter = name; *letter; letter++) {
		unsigned int diagonal = row[0]++;

		for (size_t i = 1; i <= length; i++) {
			const unsigned int changed = diagonal + (wanted[i - 1] != *letter);

			diagonal = row[i];
			row[i] = MIN(changed, MIN(row[i], row[i - 1]) + 1);
		}
	}
	return strstr(name, wanted) ? row[length] : 3 * row[length];
}

struct candidate {
	const char *name;
	unsigned int distance;
};

static int nearest_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return order_of(a->distance, b->distance) ?: strcmp(a->name, b->name);
}

static const char *near_names(GHashTable *functions, const char *wanted)
{
	g_autoptr(GArray) candidates = ARRAY_OF(struct candidate);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	const struct function *function;
	const char *name;
	GHashTableIter each;

	g_hash_table_iter_init(&each, functions);
	while (g_hash_table_iter_next(&each, (void **)&name, (void **)&function))
		if (function->symbols == 1 && function->has_types && !streq(name, wanted))
			g_array_append_vals(candidates,
					    &(struct candidate){ name, distance(wanted, name) }, 1);
	g_array_sort(candidates, nearest_first);
	for_each_value(const struct candidate, candidate, candidates)
		if (names->len < NEAR_NAMES && !why_unsafe(candidate->name))
			g_ptr_array_add(names, (void *)candidate->name);
	return names->len ? text_phrase(" Near names: %s", joined(names, ", ")) : "";
}

const char *function_near_names(const char *name)
{
	g_autoptr(GHashTable) functions = read_functions();

	return near_names(functions, name);
}

/* NULL if nothing is known against it. */
static const char *why_refused(GHashTable *functions, const char *name)
{
	const struct function *function = g_hash_table_lookup(functions, name);

	if (why_unsafe(name))
		return text_phrase("is not safe to probe: %s", why_unsafe(name));
	if (strchr(name, '.'))
		return "is a copy that the compiler has changed, which can't be probed";
	if (!g_hash_table_size(functions))
		return NULL;
	if (!function)
		return "is not in this kernel: it is misspelt, inlined, or in a module that is not loaded. `noinline` keeps a function";
	if (!function->symbols)
		return text_phrase(
			"is inlined, or changed by the compiler into %s, which can't be probed",
			function->clone ?: "a part");
	if (function->symbols > 1)
		return text_phrase(
			"is the name of %u functions, and a probe can't choose among them",
			function->symbols);
	return function->has_types ? NULL : "has no entry in the kernel's BTF, which a probe needs";
}

int function_names_add(GPtrArray **names, const char *name)
{
	if (!*name || strlen(name) > FUNCTION_NAME_BYTES ||
	    name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.")])
		return fail(-EUSAGE,
			    "'%.64s' is no function's name; give one whole name to each flag",
			    name);
	*names = *names ?: strings_new();
	if (strings_contain(*names, name))
		return 0;
	if ((*names)->len == FUNCTIONS_MAX)
		return fail(-EUSAGE, "at most %d functions can be timed at once", FUNCTIONS_MAX);

	g_autoptr(GHashTable) functions = read_functions();
	const char *why = why_refused(functions, name);

	if (why)
		return fail(-EUSAGE, "%s %s.%s", name, why, near_names(functions, name));

	const struct function *function = g_hash_table_lookup(functions, name);

	if (function && function->clone)
		log_warn("calls of %s that the compiler sent to %s will not be counted", name,
			 function->clone);
	strings_add_sorted(*names, name);
	return 0;
}
