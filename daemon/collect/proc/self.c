// SPDX-License-Identifier: GPL-2.0-or-later
/* The recorder's own cost: all of its threads, and none of its children. */
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "collect/keys.h"
#include "collect/text_file.h"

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
	[CPU] = { "self.cpu_ns", METRIC_COUNTER, "ns", "CPU time of the recorder's threads." },
	[RSS] = { "self.rss_bytes", METRIC_GAUGE, "bytes", "Resident memory of the recorder." },
	[WRITTEN] = { "self.written_bytes", METRIC_COUNTER, "bytes",
		      "Data that the recorder sent towards a disk." },
};

struct self {
	struct text_file statm;
	GString *buffer;
	struct track *tracks[FIELDS];
	bool counts_io;
};

static bool read_rss(struct self *self, uint64_t *bytes)
{
	const char *text = text_file_read(&self->statm, self->buffer);
	uint64_t mapped_pages, resident_pages;

	if (!text || !scan_u64(&text, &mapped_pages) || !scan_u64(&text, &resident_pages))
		return false;
	*bytes = resident_pages * sysconf(_SC_PAGESIZE);
	return true;
}

static void self_sample(void *state)
{
	struct self *self = state;
	struct timespec cpu = {};
	struct rusage usage;
	uint64_t rss_bytes;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
	track_put_reading(self->tracks[CPU], cpu.tv_sec * NS_PER_S + cpu.tv_nsec);

	if (read_rss(self, &rss_bytes))
		track_put(self->tracks[RSS], rss_bytes);
	else
		track_put_unknown(self->tracks[RSS]);

	/* Not /proc/self/io, which takes over the writes of each child that has been waited for. */
	if (self->counts_io && getrusage(RUSAGE_SELF, &usage) == 0)
		track_put_reading(self->tracks[WRITTEN], (uint64_t)usage.ru_oublock * BLOCK_BYTES);
}

static void *self_open(struct collector *collector)
{
	struct self *self = NEW(struct self, 1);

	self->statm = text_file_at("/proc/self", "statm", true);
	self->buffer = g_string_new(NULL);
	self->counts_io = access("/proc/self/io", F_OK) == 0;
	for (enum field i = 0; i < FIELDS; i++)
		self->tracks[i] =
			sampler_track_whole(collector->sampler, &metrics[i], SCOPE_SYSTEM);
	return self;
}

static void self_close(void *state)
{
	struct self *self = state;

	for (enum field i = 0; i < FIELDS; i++)
		sampler_drop(self->tracks[i]);
	text_file_clear(&self->statm);
	g_string_free(self->buffer, true);
	g_free(self);
}

const struct source self_source = {
	.name = "self",
	.metrics = metrics,
	.open = self_open,
	.sample = self_sample,
	.close = self_close,
};
