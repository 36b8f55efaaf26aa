// SPDX-License-Identifier: GPL-2.0-or-later
/* A CPU has two rings, so that the kernel's count of lost records says which kind were lost. */
#include "profiler/perf_rings.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/thread.h"
#include "base/units.h"
#include "profiler/ring_sizes.h"

#define ONLINE_CPUS_PATH "/sys/devices/system/cpu/online"

enum {
	MOST_LOST_PIECES = 1024,
	/* Set aside between two reads: this or what the rings hold, and a quarter more without
	 * stacks. */
	ASIDE_BYTES = 16 << 20,
	DRAINER_STACK_BYTES = 256 << 10,
	LEAST_RING_BYTES = 128 << 10,
};

#define STOP UINT32_MAX /* in place of a CPU's number */

struct ring {
	int fd;
	struct perf_event_mmap_page *page; /* NULL while it is closed */
	size_t bytes;
	uint64_t latest_ns; /* of its records */
};

struct cpu {
	struct ring samples;
	struct ring tasks;
	int program_clock; /* 0 without one */
	bool sampled;	   /* since the last check */
};

struct perf_rings {
	struct perf_settings settings;
	struct ring_sizes sizes;
	bool kernel_symbols;
	GArray *queue;
	int epoll; /* gets an event when a ring is half full, or from `stop` */
	int stop;
	pthread_t drainer;

	GMutex lock;   /* guards the rest */
	GArray *cpus;  /* by number */
	GArray *aside; /* records that have left the rings, and are not in the queue yet */
	uint64_t aside_bytes;
	bool drops_stacks;
	bool may_have_overflowed;
};

GArray *perf_parse_cpu_list(const char *text)
{
	GArray *cpus = g_array_new(false, false, sizeof(unsigned int));

	for (char *end; g_ascii_isdigit(*text); text = end + (*end == ',')) {
		unsigned int cpu = (unsigned int)strtoul(text, &end, 10);
		const unsigned int last =
			*end == '-' ? (unsigned int)strtoul(end + 1, &end, 10) : cpu;

		for (; cpu <= last; cpu++)
			g_array_append_val(cpus, cpu);
	}
	return cpus;
}

static GArray *online_cpus(void)
{
	g_autofree char *text = file_read(ONLINE_CPUS_PATH);

	return perf_parse_cpu_list(text ?: "");
}

static void ring_close(struct ring *ring)
{
	if (!ring->page)
		return;
	munmap(ring->page, ring->bytes + (size_t)getpagesize());
	close(ring->fd);
	ring->page = NULL;
}

static void cpu_close(void *data)
{
	struct cpu *cpu = data;

	if (cpu->program_clock)
		close(cpu->program_clock);
	cpu->program_clock = 0;
	ring_close(&cpu->samples);
	ring_close(&cpu->tasks);
}

static int ring_open(struct ring *ring, const struct perf_rings *rings,
		     struct perf_event_attr *attr, int cpu, size_t least_bytes)
{
	const struct perf_settings *settings = &rings->settings;
	const size_t page_bytes = (size_t)getpagesize();
	struct epoll_event wake = { EPOLLIN | EPOLLET, { .u32 = (uint32_t)cpu } };
	void *page;

	for (ring->bytes = page_bytes; ring->bytes < least_bytes;)
		ring->bytes *= 2;
	attr->type = PERF_TYPE_SOFTWARE;
	attr->size = sizeof(*attr);
	attr->sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	attr->sample_id_all = attr->use_clockid = 1;
	attr->clockid = CLOCK_BOOTTIME;
	attr->enable_on_exec = attr->inherit = settings->children_of != 0;
	attr->disabled |= attr->enable_on_exec;
	attr->exclude_kernel = attr->exclude_callchain_kernel = attr->exclude_hv =
		settings->children_of != 0;

	scoped(close) int fd = (int)syscall(SYS_perf_event_open, attr, settings->children_of ?: -1,
					    cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return fail_errno("perf_event_open");
	if (epoll_ctl(rings->epoll, EPOLL_CTL_ADD, fd, &wake) < 0)
		return fail_errno("epoll_ctl");
	page = mmap(NULL, ring->bytes + page_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED)
		return fail(-ENOMEM,
			    "no locked memory for the perf buffers (%s); raise the sysctl "
			    "kernel.perf_event_mlock_kb",
			    g_strerror(errno));
	ring->page = page;
	ring->fd = g_steal_fd(&fd);
	ring->latest_ns = clock_ns();
	return 0;
}

/*
 * The clocks of a group start together, so one interrupt serves both. The program has a clock to
 * itself, since the kernel would drop a sample whenever it had to skip the program.
 */
static int start_with_program(const struct perf_settings *settings, struct cpu *cpu, int number)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = settings->program_every * settings->period_ns,
		.exclude_user = 1,
		.use_clockid = 1,
		.clockid = CLOCK_BOOTTIME,
	};
	const int fd = (int)syscall(SYS_perf_event_open, &attr, -1, number, cpu->samples.fd,
				    PERF_FLAG_FD_CLOEXEC);
	const int result = fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_BPF, settings->program) < 0
				   ? fail_errno("cannot add a clock to the profile's")
				   : 0;

	cpu->program_clock = MAX(fd, 0);
	/* A CPU that has come back has its profile even so. */
	if (ioctl(cpu->samples.fd, PERF_EVENT_IOC_ENABLE, 0) < 0)
		return fail_errno("cannot start the profile's clock");
	return result;
}

static int cpu_open(const struct perf_rings *rings, struct cpu *cpu, int number)
{
	const struct perf_settings *settings = &rings->settings;
	struct perf_event_attr tasks = {
		.config = PERF_COUNT_SW_DUMMY,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.ksymbol = rings->kernel_symbols,
		.cgroup = settings->cgroup_ids,
	};
	struct perf_event_attr samples = {
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = settings->period_ns,
		.disabled = settings->program != 0,
	};

	perf_sample_describe(&samples, rings->sizes.stack_bytes, settings->cgroup_ids);
	cpu_close(cpu);
	cpu->sampled = true;
	TRY(ring_open(&cpu->tasks, rings, &tasks, number, rings->sizes.tasks_bytes));
	TRY(ring_open(&cpu->samples, rings, &samples, number, rings->sizes.samples_bytes));
	return settings->program ? start_with_program(settings, cpu, number) : 0;
}

static struct cpu *cpu_at(struct perf_rings *rings, unsigned int number)
{
	if (number >= rings->cpus->len)
		g_array_set_size(rings->cpus, number + 1);
	return &g_array_index(rings->cpus, struct cpu, number);
}

/* Gives up cgroup ids (Linux 5.7), else records of new kernel code (5.1), else returns false. */
static bool drop_one_feature(struct perf_rings *rings)
{
	bool *feature =
		rings->settings.cgroup_ids ? &rings->settings.cgroup_ids : &rings->kernel_symbols;
	const bool had = *feature;

	*feature = false;
	return had;
}

static int open_cpus(struct perf_rings *rings, const GArray *online)
{
	for_each_value(const unsigned int, number, online) {
		int result;

		do
			result = cpu_open(rings, cpu_at(rings, *number), (int)*number);
		while (result == -EINVAL && drop_one_feature(rings));
		/* ENODEV: the CPU has just gone offline. */
		if (result < 0 && result != -ENODEV)
			return result;
	}
	return 0;
}

/* Without privileges, the kernel allows 516 KiB for each CPU, and the limit on locked memory. */
static int open_as_large_as_allowed(struct perf_rings *rings, const GArray *online)
{
	const unsigned int hz = (unsigned int)(NS_PER_S / rings->settings.period_ns);

	for (size_t most_bytes = SIZE_MAX;; most_bytes = rings->sizes.samples_bytes / 2) {
		rings->sizes =
			ring_sizes_plan(hz, online->len, rings->settings.stack_bytes, most_bytes);
		g_array_set_size(rings->cpus, 0);

		const int result = open_cpus(rings, online);

		if (result != -ENOMEM || rings->sizes.samples_bytes <= LEAST_RING_BYTES)
			return result;
	}
}

static void record_clear(void *data)
{
	g_free(((struct perf_record *)data)->header);
}

/* Spreads lost samples evenly since the last record, so that each counts in the right phase. */
static void spread_lost(const struct perf_lost *lost, uint64_t from_ns, GArray *queue)
{
	const uint64_t pieces = MIN(lost->count, MOST_LOST_PIECES);
	const uint64_t gap_ns = lost->time_ns - MIN(from_ns, lost->time_ns);

	for (uint64_t i = 0; i < pieces; i++) {
		struct perf_lost *piece = g_memdup2(lost, sizeof(*lost));
		const struct perf_record record = { from_ns + gap_ns * (i + 1) / (pieces + 1), true,
						    &piece->header };

		piece->count = lost->count * (i + 1) / pieces - lost->count * i / pieces;
		g_array_append_val(queue, record);
	}
}

static struct perf_record ring_copy(struct perf_rings *rings, const struct ring *ring, uint64_t at)
{
	struct ring_record source = { (const char *)ring->page + getpagesize(), ring->bytes, at };
	/* Records are multiples of eight bytes, so a header never wraps. */
	const struct perf_event_header *header = (const void *)(source.data + at % ring->bytes);

	if (header->type == PERF_RECORD_SAMPLE) {
		struct perf_sample *sample =
			perf_sample_copy(source, rings->settings.cgroup_ids, !rings->drops_stacks);

		rings->aside_bytes += perf_sample_bytes(sample);
		return (struct perf_record){ sample->time_ns, .header = &sample->header };
	}

	uint64_t *words = g_malloc(header->size);

	ring_record_take(&source, words, header->size);
	rings->aside_bytes += header->size;
	return (struct perf_record){ words[header->size / sizeof(*words) - 1],
				     .header = (void *)words };
}

/* Returns the bytes that the ring held. */
static uint64_t ring_read(struct perf_rings *rings, struct ring *ring, bool from_samples)
{
	if (!ring->page)
		return 0;

	const uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	const uint64_t tail = ring->page->data_tail;

	for (uint64_t at = tail; at < head;) {
		struct perf_record record = ring_copy(rings, ring, at);

		at += record.header->size;
		record.from_samples = from_samples;
		if (from_samples && record.header->type == PERF_RECORD_LOST) {
			spread_lost((const void *)record.header, ring->latest_ns, rings->aside);
			g_free(record.header);
		} else {
			g_array_append_val(rings->aside, record);
		}
		ring->latest_ns = record.time_ns;
	}
	if (head != tail)
		__atomic_store_n(&ring->page->data_tail, head, __ATOMIC_RELEASE);
	return head - tail;
}

static void read_cpu(struct perf_rings *rings, struct cpu *cpu)
{
	const uint64_t bytes = ring_read(rings, &cpu->samples, true);
	const size_t margin = MAX(cpu->samples.bytes / 8, 2 * rings->sizes.stack_bytes);

	cpu->sampled |= bytes > 0;
	rings->may_have_overflowed |= bytes && bytes + margin > cpu->samples.bytes;
	ring_read(rings, &cpu->tasks, false);
}

static void read_cpus(struct perf_rings *rings)
{
	rings->drops_stacks = false;
	for_each_value(struct cpu, cpu, rings->cpus)
		read_cpu(rings, cpu);
}

static void set_aside(struct perf_rings *rings, unsigned int number)
{
	scoped_lock(&rings->lock);
	const size_t most_bytes = MAX(ASIDE_BYTES, rings->sizes.samples_bytes * rings->cpus->len);

	rings->drops_stacks = rings->aside_bytes > most_bytes;
	if (rings->aside_bytes < most_bytes + most_bytes / 4)
		read_cpu(rings, cpu_at(rings, number));
	if (rings->aside_bytes >= most_bytes / 8)
		eventfd_write(rings->settings.wake, 1);
}

/* The rings hold less than a second, and their reader may wait longer than that for a file. */
static void *drain(void *context)
{
	struct perf_rings *rings = context;
	struct epoll_event events[64];

	for (;;) {
		const int count = epoll_wait(rings->epoll, events, G_N_ELEMENTS(events), -1);

		for (int i = 0; i < count; i++) {
			if (events[i].data.u32 == STOP)
				return NULL;
			set_aside(rings, events[i].data.u32);
		}
	}
}

int perf_rings_open(struct perf_settings *settings, struct perf_rings **opened)
{
	g_autoptr(GArray) online = online_cpus();
	scoped(perf_rings_free) struct perf_rings *rings = NEW(struct perf_rings, 1);

	g_mutex_init(&rings->lock);
	rings->epoll = epoll_create1(EPOLL_CLOEXEC);
	rings->stop = eventfd(0, EFD_CLOEXEC);
	rings->settings = *settings;
	rings->kernel_symbols = !settings->children_of;
	rings->cpus = g_array_new(false, true, sizeof(struct cpu));
	rings->queue = g_array_new(false, false, sizeof(struct perf_record));
	rings->aside = g_array_new(false, false, sizeof(struct perf_record));
	g_array_set_clear_func(rings->cpus, cpu_close);
	g_array_set_clear_func(rings->queue, record_clear);
	if (epoll_ctl(rings->epoll, EPOLL_CTL_ADD, rings->stop,
		      &(struct epoll_event){ EPOLLIN, { .u32 = STOP } }) < 0)
		return fail_errno("cannot wait for perf events");
	if (!online->len)
		return fail(-ENOENT, "cannot read " ONLINE_CPUS_PATH "; mount /sys");
	TRY(open_as_large_as_allowed(rings, online));
	TRY(thread_start(&rings->drainer, "rs-drain", DRAINER_STACK_BYTES, drain, rings));
	*settings = rings->settings;
	settings->stack_bytes = rings->sizes.stack_bytes;
	*opened = g_steal_pointer(&rings);
	return 0;
}

void perf_rings_free(struct perf_rings *rings)
{
	if (!rings)
		return;
	if (rings->drainer) {
		eventfd_write(rings->stop, 1);
		pthread_join(rings->drainer, NULL);
	}
	close_cleanup(&rings->stop);
	close_cleanup(&rings->epoll);
	g_mutex_clear(&rings->lock);
	g_array_unref(rings->cpus);
	g_array_unref(rings->queue);
	g_array_set_clear_func(rings->aside, record_clear);
	g_array_unref(rings->aside);
	g_free(rings);
}

static int compare_times(const void *left, const void *right)
{
	const struct perf_record *a = left, *b = right;

	return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

const GArray *perf_rings_read(struct perf_rings *rings)
{
	scoped_lock(&rings->lock);

	read_cpus(rings);
	/* The kernel tells of a loss with its next sample, which a pending cut must wait for. */
	if (rings->may_have_overflowed) {
		g_usleep(MIN(2 * rings->settings.period_ns, 100 * NS_PER_MS) / NS_PER_US);
		read_cpus(rings);
	}
	g_array_append_vals(rings->queue, rings->aside->data, rings->aside->len);
	g_array_set_size(rings->aside, 0);
	rings->aside_bytes = 0;
	rings->may_have_overflowed = false;
	g_array_sort(rings->queue, compare_times);
	return rings->queue;
}

void perf_rings_drop(struct perf_rings *rings, unsigned int count)
{
	if (count)
		g_array_remove_range(rings->queue, 0, count);
}

/*
 * An event stays off after its CPU was offline, and its count of nanoseconds then stands still.
 * That is read only if there were no samples, since reading it interrupts the CPU.
 */
static bool is_running(const struct cpu *cpu)
{
	uint64_t before_ns, after_ns;

	if (!cpu->samples.page)
		return false;
	return cpu->sampled ||
	       (read(cpu->samples.fd, &before_ns, sizeof(before_ns)) > 0 &&
		read(cpu->samples.fd, &after_ns, sizeof(after_ns)) > 0 && after_ns != before_ns);
}

void perf_rings_follow_cpus(struct perf_rings *rings)
{
	/* Running children would not inherit a new event. */
	if (rings->settings.children_of)
		return;

	g_autoptr(GArray) online = online_cpus();
	scoped_lock(&rings->lock);

	for_each_value(const unsigned int, number, online) {
		struct cpu *cpu = cpu_at(rings, *number);

		if (!is_running(cpu))
			cpu_open(rings, cpu, (int)*number);
		cpu->sampled = false;
	}
}
