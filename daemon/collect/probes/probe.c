// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/probe.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "collect/probes/hook_kinds.h"

#define SKIP_HOOKS "RECLAIMSCOPE_SKIP_HOOKS"

enum {
	REGISTER_ARGUMENTS = 6,
	KERNEL_ENOTSUPP = 524, /* the kernel's own, which the C library lacks */
	/* On each CPU, and on all together. It keeps out of step with the tick. */
	CLOCK_HZ = 97,
	CLOCK_ALL_HZ = 2000,
	/* The kernel's buffer has 32 KiB, and a program whose output overflows it is run again. */
	ITERATOR_READ_BYTES = 20 * 1024,
};

struct hooks {
	GPtrArray *programs;
	GPtrArray *links;
};

struct probe {
	struct ebpf_context *ebpf;
	struct bpf_object *object;
	struct hooks fixed;
	struct hooks rare;
	struct hooks paced;	   /* but for the rare ones */
	GHashTable *hook_ids;	   /* in the kernel's BTF, by program */
	GHashTable *iterators;	   /* their links, by the program's name */
	GHashTable *process_links; /* those of the last probe_iterate_processes(), by process id */
	const char *function;	   /* see struct method */
	size_t method;
	struct probe_status status;
};

static const struct software_event {
	const char *program;
	const char *name;
	uint64_t config;
} software_events[] = {
	{ "perf_fault", "page-faults", PERF_COUNT_SW_PAGE_FAULTS },
	{ "perf_minor", "minor-faults", PERF_COUNT_SW_PAGE_FAULTS_MIN },
	{ "perf_major", "major-faults", PERF_COUNT_SW_PAGE_FAULTS_MAJ },
	{ "perf_clock", "cpu-clock", PERF_COUNT_SW_CPU_CLOCK },
};

static const struct software_event *software_event_of(const struct bpf_program *program)
{
	for (size_t i = 0; i < G_N_ELEMENTS(software_events); i++)
		if (streq(bpf_program__name(program), software_events[i].program))
			return &software_events[i];
	return NULL;
}

static bool is_function_probe(const struct bpf_program *program)
{
	const struct hook_kind *kind = hook_kind_of(program);

	return kind && kind->btf_kind == BTF_KIND_FUNC;
}

/* NULL for a program that only the daemon runs. */
static const char *hook_of(const struct bpf_program *program)
{
	const struct hook_kind *kind = hook_kind_of(program);
	const struct software_event *event = software_event_of(program);

	if (kind)
		return bpf_program__section_name(program) + strlen(kind->section);
	return event ? event->name : NULL;
}

/* For trying out what the audit says of a hook that never fires. */
static bool is_skipped(const struct bpf_program *program)
{
	g_auto(GStrv) globs = g_strsplit_set(getenv(SKIP_HOOKS) ?: "", ", ", 0);
	const char *hook = hook_of(program);

	for (char **glob = globs; hook && *glob; glob++)
		if (text_matches(*glob, hook))
			return true;
	return false;
}

static int find_hook(const struct probe *probe, struct bpf_program *program)
{
	const struct ebpf_context *ebpf = probe->ebpf;
	const struct hook_kind *kind = hook_kind_of(program);

	if (!kind)
		return 0;

	const char *hook = hook_of(program);
	g_autofree char *btf_name = g_strconcat(kind->btf_prefix, hook, NULL);

	if (is_function_probe(program) && ebpf->no_functions)
		return fail(-EOPNOTSUPP, "%s", ebpf->no_functions);

	const int id = kernel_find(ebpf->types, kind->btf_kind, probe->function ?: btf_name);

	g_hash_table_insert(probe->hook_ids, program, GINT_TO_POINTER(id));
	if (id)
		return hook_set_id(program, id);
	if (!probe->function)
		return fail(-ENOENT, "this kernel has no %s %s", kind->noun, hook);
	/* libbpf looks in the modules too. */
	if (bpf_program__set_attach_target(program, 0, probe->function) < 0)
		return fail_errno("cannot find it in the BTF");
	return 0;
}

static int choose_programs(struct probe *probe, const char *names, struct hooks *hooks)
{
	g_auto(GStrv) list = g_strsplit(names ?: "", " ", 0);

	for (char **name = list; *name; name++) {
		const bool optional = **name == '?', rare = **name == '~';
		struct bpf_program *program =
			bpf_object__find_program_by_name(probe->object, *name + optional + rare);

		g_assert(program);

		const int result = find_hook(probe, program);

		if (result < 0 && optional)
			continue;
		TRY(result);
		bpf_program__set_autoload(program, true);
		if (!is_skipped(program))
			g_ptr_array_add((rare ? &probe->rare : hooks)->programs, program);
	}
	return 0;
}

static int share_maps(const struct probe *probe)
{
	const struct ebpf_context *ebpf = probe->ebpf;
	struct bpf_map *settings = bpf_object__find_map_by_name(probe->object, ".rodata.settings");

	if (bpf_map__set_initial_value(settings, &ebpf->settings, sizeof(ebpf->settings)) < 0)
		return fail_errno("cannot give a program its settings");
	for (const struct map *map = ebpf->maps; map < ebpf->maps + SHARED_MAPS; map++) {
		struct bpf_map *own =
			map->name ? bpf_object__find_map_by_name(probe->object, map->name) : NULL;

		if (own && bpf_map__reuse_fd(own, map->fd) < 0)
			return fail_errno("cannot share the BPF map %s", map->name);
	}
	return 0;
}

static bool any_function_probe(const struct probe *probe)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, probe->object)
		if (bpf_program__autoload(program) && is_function_probe(program))
			return true;
	return false;
}

static int keep_link(struct hooks *hooks, const struct bpf_program *program, struct bpf_link *link)
{
	if (!link)
		return fail_errno("cannot attach to %s", bpf_program__section_name(program));
	g_ptr_array_add(hooks->links, link);
	return 0;
}

uint64_t probe_clock_period_ns(void)
{
	return NS_PER_S / CLAMP(CLOCK_ALL_HZ / sysconf(_SC_NPROCESSORS_ONLN), 1, CLOCK_HZ);
}

static int attach_to_event(const struct probe *probe, struct hooks *hooks,
			   const struct bpf_program *program, uint64_t config)
{
	const bool is_clock = config == PERF_COUNT_SW_CPU_CLOCK;
	const struct perf_event_attr attributes = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attributes),
		.config = config,
		.sample_period = is_clock ? probe_clock_period_ns() : 1,
		.exclude_user = is_clock,
		.disabled = true,
	};

	for (unsigned int cpu = 0; cpu < probe->ebpf->cpu_count; cpu++) {
		const int fd = (int)syscall(SYS_perf_event_open, &attributes, -1, cpu, -1,
					    PERF_FLAG_FD_CLOEXEC);

		if (fd < 0 && errno == ENODEV)
			continue;
		if (fd < 0)
			return fail_errno("cannot open a perf event");

		/* The link takes the descriptor. */
		const int result =
			keep_link(hooks, program, bpf_program__attach_perf_event(program, fd));

		if (result < 0) {
			close(fd);
			return result;
		}
	}
	return 0;
}

/* Loads the program's finished instructions once more, under the descriptor that libbpf knows. */
static int reload(const struct probe *probe, const struct bpf_program *program)
{
	LIBBPF_OPTS(bpf_prog_load_opts, options,
		    .expected_attach_type = bpf_program__expected_attach_type(program),
		    .attach_btf_id =
			    GPOINTER_TO_INT(g_hash_table_lookup(probe->hook_ids, program)));
	const int fd = bpf_prog_load(BPF_PROG_TYPE_TRACING, bpf_program__name(program), "GPL",
				     bpf_program__insns(program), bpf_program__insn_cnt(program),
				     &options);

	if (fd < 0)
		return fail_errno("cannot load the program %s again", bpf_program__name(program));
	dup3(fd, bpf_program__fd(program), O_CLOEXEC);
	close(fd);
	return 0;
}

/* Before Linux 5.13, a function probe that has been detached can't be attached again. */
static int attach_to_hook(const struct probe *probe, struct hooks *hooks,
			  const struct bpf_program *program)
{
	struct bpf_link *link = bpf_program__attach_trace(program);

	if (!link && errno == ENOENT && is_function_probe(program)) {
		TRY(reload(probe, program));
		link = bpf_program__attach_trace(program);
	}
	return keep_link(hooks, program, link);
}

static int attach_iterator(const struct probe *probe, struct hooks *hooks,
			   const struct bpf_program *program)
{
	struct bpf_link *link = bpf_program__attach_iter(program, NULL);

	g_hash_table_insert(probe->iterators, (char *)bpf_program__name(program), link);
	return keep_link(hooks, program, link);
}

static int attach_program(const struct probe *probe, struct hooks *hooks,
			  const struct bpf_program *program)
{
	const struct software_event *event = software_event_of(program);

	if (hook_kind_of(program))
		return attach_to_hook(probe, hooks, program);
	if (bpf_program__expected_attach_type(program) == BPF_TRACE_ITER)
		return attach_iterator(probe, hooks, program);
	return event ? attach_to_event(probe, hooks, program, event->config) : 0;
}

static void destroy_link(void *link)
{
	bpf_link__destroy(link);
}

static void detach(struct hooks *hooks)
{
	while (hooks->links->len)
		bpf_link__destroy(g_ptr_array_steal_index(hooks->links, hooks->links->len - 1));
}

static int attach(const struct probe *probe, struct hooks *hooks)
{
	for_each(const struct bpf_program *, program, hooks->programs) {
		const int result = attach_program(probe, hooks, program);

		if (result < 0) {
			detach(hooks);
			return result;
		}
	}
	return 0;
}

static int set_attached(const struct probe *probe, struct hooks *hooks, bool attached)
{
	if (!attached)
		detach(hooks);
	return attached && !hooks->links->len ? attach(probe, hooks) : 0;
}

int probe_pace(struct probe *probe, enum attachment attachment)
{
	TRY(set_attached(probe, &probe->rare, attachment != ATTACH_NONE));
	return set_attached(probe, &probe->paced, attachment == ATTACH_ALL);
}

/*
 * A kernel without atomic swaps rejects them even where `settings` make them unreachable. This
 * turns each into a call of a helper that doesn't exist, which is rejected only if it is reached.
 * libbpf gives no access to functions that are not inlined, so those must have none.
 */
static int remove_atomic_swaps(struct bpf_program *program)
{
	const size_t count = bpf_program__insn_cnt(program);
	g_autofree struct bpf_insn *code =
		g_memdup2(bpf_program__insns(program), count * sizeof(*code));

	for (struct bpf_insn *at = code; at < code + count; at++)
		if (BPF_CLASS(at->code) == BPF_STX && at->imm)
			*at = (struct bpf_insn){ BPF_JMP | BPF_CALL, .imm = INT32_MAX };
	if (bpf_program__set_insns(program, code, count) < 0)
		return fail_errno("cannot adapt a program to this kernel");
	return 0;
}

static int load_and_attach(struct probe *probe)
{
	struct bpf_program *program;

	if (!probe->ebpf->settings.has_atomic_swaps)
		bpf_object__for_each_program(program, probe->object)
			TRY(remove_atomic_swaps(program));
	if (bpf_object__load(probe->object) < 0)
		return fail_errno("the kernel refuses the program");
	TRY(attach(probe, &probe->fixed));
	return probe_pace(probe, ATTACH_ALL);
}

/*
 * The context has attached tracepoints by now, so privileges are not lacking. -EPERM then means
 * that this kernel forbids function probes, and later probes need not try them. Nor need they if
 * its architecture can't attach any.
 */
static int note_refusal(const struct probe *probe, int result)
{
	struct ebpf_context *ebpf = probe->ebpf;

	ebpf->has_function_probes |= result == 0 && any_function_probe(probe);
	if ((result != -EPERM && result != -KERNEL_ENOTSUPP) || !any_function_probe(probe))
		return result;
	/* The fault may be the chosen function's: older kernels can't probe one with many
	 * arguments. */
	if (probe->function &&
	    (ebpf->has_function_probes ||
	     (result != -EPERM &&
	      kernel_argument_count(ebpf->types, probe->function) > REGISTER_ARGUMENTS)))
		return result;
	ebpf->no_functions = "this kernel refuses function probes";
	return fail(result, "%s", ebpf->no_functions);
}

static struct hooks hooks_new(void)
{
	return (struct hooks){ g_ptr_array_new(), g_ptr_array_new() };
}

static void hooks_clear(struct hooks *hooks)
{
	detach(hooks);
	g_ptr_array_unref(hooks->links);
	g_ptr_array_unref(hooks->programs);
}

static void probe_free(void *data)
{
	struct probe *probe = data;

	hooks_clear(&probe->paced);
	hooks_clear(&probe->rare);
	hooks_clear(&probe->fixed);
	g_hash_table_unref(probe->hook_ids);
	g_hash_table_unref(probe->iterators);
	g_hash_table_unref(probe->process_links);
	bpf_object__close(probe->object);
	g_free(probe);
}
DEFINE_CLEANUP(struct probe *, probe_free);

/* libbpf takes the kernel's types by a path, and reads them when it loads the object. */
static int open_object(struct probe *probe, object_bytes *object, bool needs_modules, int types_fd)
{
	const struct formatted path = format_text("/proc/self/fd/%d", types_fd);
	LIBBPF_OPTS(bpf_object_open_opts, options, .btf_custom_path = path.text);
	size_t size;
	const void *bytes = object(&size);

	if (probe->ebpf->types && !needs_modules && access(path.text, R_OK) == 0)
		probe->object = bpf_object__open_mem(bytes, size, &options);
	if (probe->object &&
	    kernel_types_write(probe->ebpf->types, bpf_object__btf(probe->object), types_fd))
		return 0;
	bpf_object__close(probe->object);
	probe->object = bpf_object__open_mem(bytes, size, NULL);
	return probe->object ? 0 : fail_errno("libbpf cannot open the program");
}

int probe_load(struct ebpf_context *ebpf, object_bytes *object, const struct method *method,
	       struct probe **loaded)
{
	scoped(probe_free) struct probe *probe = NEW(struct probe, 1);
	scoped(close) const int types_fd = memfd_create("kernel types", MFD_CLOEXEC);
	struct bpf_program *program;

	probe->ebpf = ebpf;
	probe->function = method->function;
	probe->hook_ids = g_hash_table_new(NULL, NULL);
	probe->iterators = g_hash_table_new(g_str_hash, g_str_equal);
	probe->process_links = g_hash_table_new_full(NULL, NULL, NULL, destroy_link);
	probe->fixed = hooks_new();
	probe->rare = hooks_new();
	probe->paced = hooks_new();
	if (method->unfit)
		return fail(-EOPNOTSUPP, "%s", method->unfit);
	TRY(open_object(probe, object, method->needs_modules, types_fd));
	bpf_object__for_each_program(program, probe->object)
		bpf_program__set_autoload(program, false);
	TRY(choose_programs(probe, method->programs, &probe->fixed));
	TRY(choose_programs(probe, method->paced, &probe->paced));
	TRY(share_maps(probe));
	TRY(note_refusal(probe, load_and_attach(probe)));
	bpf_object__for_each_program(program, probe->object)
		if (bpf_program__autoload(program) && is_skipped(program))
			log_warn(SKIP_HOOKS " leaves out %s, so figures will be wrong",
				 bpf_program__section_name(program));
	g_ptr_array_add(ebpf->probes, probe);
	*loaded = collector_own(ebpf->collector, g_steal_pointer(&probe), probe_free);
	return 0;
}

struct probe *probe_open(struct ebpf_context *ebpf, const char *name, object_bytes *object,
			 const struct method *methods)
{
	g_autoptr(GString) reasons = g_string_new(ebpf->unusable);
	const bool has_budget = ebpf->collector->options.budget > 0;
	struct probe *probe;

	if (collector_switched_off(ebpf->collector, name))
		return NULL;
	for (const struct method *method = methods; method->name && !ebpf->unusable; method++) {
		if (probe_load(ebpf, object, method, &probe) == 0) {
			probe->method = method - methods;
			probe->status = (struct probe_status){
				name, method->paced && has_budget ? PROBE_SAMPLED : PROBE_ON,
				method->name, method->limits
			};
			probe_report_idle(probe, NULL);
			return probe;
		}
		if (!strstr(reasons->str, error_text()))
			g_string_append_printf(reasons, "%s%s", reasons->len ? "; " : "",
					       error_text());
	}
	collector_report(ebpf->collector,
			 &(struct probe_status){ name, PROBE_UNAVAILABLE, .reason = reasons->str });
	return NULL;
}

size_t probe_method(const struct probe *probe)
{
	return probe->method;
}

void probe_report_idle(const struct probe *probe, const char *reason)
{
	if (!probe)
		return;

	const struct probe_status idle = { probe->status.name, PROBE_OFF, .reason = reason };

	collector_report(probe->ebpf->collector, reason ? &idle : &probe->status);
}

int probe_program(const struct probe *probe, const char *name)
{
	const struct bpf_program *program = bpf_object__find_program_by_name(probe->object, name);

	return hook_of(program) && is_skipped(program) ? 0 : bpf_program__fd(program);
}

int probe_run(const struct probe *probe, const char *program, uint64_t argument)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &argument, .ctx_size_in = sizeof(argument));
	const int fd = bpf_program__fd(bpf_object__find_program_by_name(probe->object, program));

	TRY(bpf_prog_test_run_opts(fd, &run));
	return (int)run.retval;
}

static int append_iteration(const struct bpf_link *link, const char *program, GString *out)
{
	scoped(close) const int fd = bpf_iter_create(bpf_link__fd(link));

	if (fd < 0)
		return fail_errno("cannot start the iterator %s", program);
	for (;;) {
		const size_t length = out->len;
		const ssize_t bytes =
			read(fd, g_string_set_size(out, length + ITERATOR_READ_BYTES)->str + length,
			     ITERATOR_READ_BYTES);

		g_string_truncate(out, length + MAX(bytes, 0));
		/* The kernel pauses with EAGAIN after a million objects without output. */
		if (bytes < 0 && errno != EAGAIN && errno != EINTR)
			return fail_errno("cannot run the iterator %s", program);
		if (!bytes)
			return 0;
	}
}

int probe_iterate(const struct probe *probe, const char *program, GString *out)
{
	return append_iteration(g_hash_table_lookup(probe->iterators, program), program,
				g_string_truncate(out, 0));
}

static int append_process(struct probe *probe, const char *program, void *pid, GString *out)
{
	/* The member `task` of union bpf_iter_link_info, which older headers lack. */
	struct {
		uint32_t tid, pid, pid_fd;
	} task = { .pid = GPOINTER_TO_INT(pid) };
	LIBBPF_OPTS(bpf_iter_attach_opts, options, .link_info = (void *)&task,
		    .link_info_len = sizeof(task));
	struct bpf_link *link = g_hash_table_lookup(probe->process_links, pid);

	if (!link && (link = bpf_program__attach_iter(
			      bpf_object__find_program_by_name(probe->object, program), &options)))
		g_hash_table_insert(probe->process_links, pid, link);
	return link ? append_iteration(link, program, out)
		    : fail_errno("cannot attach the iterator %s", program);
}

static gboolean is_not_in(void *key, void *value G_GNUC_UNUSED, void *set)
{
	return !g_hash_table_contains(set, key);
}

int probe_iterate_processes(struct probe *probe, const char *program, GHashTable *pids,
			    GString *out)
{
	GHashTableIter each;
	int result = 0;

	g_string_truncate(out, 0);
	g_hash_table_foreach_remove(probe->process_links, is_not_in, pids);
	g_hash_table_iter_init(&each, pids);
	for (void *pid; result == 0 && g_hash_table_iter_next(&each, &pid, NULL);)
		result = append_process(probe, program, pid, out);
	if (result < 0)
		g_hash_table_remove_all(probe->process_links);
	return result;
}

static uint64_t missed_by(const struct hooks *hooks, const char *glob)
{
	uint64_t missed = 0;

	for_each(const struct bpf_program *, program, hooks->programs) {
		struct bpf_prog_info info = {};
		uint32_t bytes = sizeof(info);

		if (hook_of(program) && text_matches(glob, bpf_program__name(program)) &&
		    bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &bytes) == 0)
			missed += info.recursion_misses;
	}
	return missed;
}

uint64_t probe_missed_hooks(const struct probe *probe, const char *glob)
{
	return missed_by(&probe->fixed, glob) + missed_by(&probe->rare, glob) +
	       missed_by(&probe->paced, glob);
}

int probe_map(const struct probe *probe, const char *name)
{
	return bpf_object__find_map_fd_by_name(probe->object, name);
}
