// SPDX-License-Identifier: GPL-2.0-or-later
/* The recorder's own cost: all of its threads and its ELF reader, and no other child. */
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "collect/keys.h"
#include "collect/text_file.h"
#include "symbols/elf_reader.h"

enum field {
	CPU,
	RSS,
	WRITTEN,
	FIELDS
};

enum {
	BLOCK_BYTES = 512
};

static const struct metric metrics[FIELDS + 1] = {
	[CPU] = { "self.cpu_ns", METRIC_COUNTER, "ns",
		  "CPU time of the recorder's threads and its ELF reader." },
	[RSS] = { "self.rss_bytes", METRIC_GAUGE, "bytes", "Resident memory of the recorder." },
	[WRITTEN] = { "self.written_bytes", METRIC_COUNTER, "bytes",
		      "Data that the recorder sent towards a disk." },
};

struct self {
	struct track *tracks[FIELDS];
	bool counts_io;
};

static void put_own_cost(void *state, const char *statm)
{
	struct self *self = state;
	const struct reader_cost reader = elf_readers_cost();
	struct timespec cpu = {};
	struct rusage usage;
	uint64_t mapped_pages, resident_pages;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
	track_put_reading(self->tracks[CPU], cpu.tv_sec * NS_PER_S + cpu.tv_nsec + reader.cpu_ns);

	if (statm && key_scan_u64(&statm, &mapped_pages) && key_scan_u64(&statm, &resident_pages))
		track_put(self->tracks[RSS],
			  resident_pages * sysconf(_SC_PAGESIZE) + reader.private_bytes);
	else
		track_put_unknown(self->tracks[RSS]);

	/* Not /proc/self/io, which includes the writes of each child that has been waited for. */
	if (self->counts_io && getrusage(RUSAGE_SELF, &usage) == 0)
		track_put_reading(self->tracks[WRITTEN], (uint64_t)usage.ru_oublock * BLOCK_BYTES);
}

static void self_open(struct collector *collector)
{
	struct self *self = COLLECTOR_NEW(collector, struct self);

	self->counts_io = access("/proc/self/io", F_OK) == 0;
	for (enum field i = 0; i < FIELDS; i++)
		self->tracks[i] =
			sampler_track_whole(collector->sampler, &metrics[i], SCOPE_SYSTEM);
	text_file_follow(collector, "/proc/self", "statm", put_own_cost, self);
}

const struct source self_source = { "self", metrics, self_open };
