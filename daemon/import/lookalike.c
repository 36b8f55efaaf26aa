// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/lookalike.h"

#include "scores/pattern.h"
#include "store/store.h"

#define USE_DUMPS "give dumps of /proc/vmstat or /proc/meminfo instead"
#define USE_VMSTAT "give the output of 'vmstat -t 1', or dumps of /proc/vmstat"
#define USE_DISKS "for disks, give the output of 'vmstat -d -t 1'"
#define USE_REGEX "take a figure from it with --result-regex NAME=RE"
#define USE_PERF "give the output of 'perf script' or 'perf report --stdio -n'"
#define FOR_BOTH(advice) advice, advice

enum {
	SEARCHED_BYTES = 256 /* at the start of each line */
};

static const struct {
	const char *magic;
	const char *advice;
	size_t offset;
} binary_kinds[] = {
	{ "PERFILE2", "it is a perf.data file; give the output of 'perf script' instead" },
	{ "\x17\x08\x44tracing", "it is a trace of trace-cmd; for a profile, " USE_PERF },
	{ "\x96\xd5\x75\x21", "it is a data file of sar; " USE_VMSTAT },
	{ SQLITE_MAGIC, "it is a database; 'reclaimscope merge' joins those" },
	{ "PK\x03\x04", "it is a ZIP archive or a workbook; unpack it, or save the sheet as CSV" },
	{ "\xd0\xcf\x11\xe0", "it is a workbook or a document; save the sheet as CSV" },
	{ "ustar", "it is a tar archive; unpack it, and give the files", 257 },
	{ "7z\xbc\xaf", "it is a 7-Zip archive; unpack it, and give the files" },
	{ "\xfd\x37zXZ", "it is packed with xz; pipe it in through 'xzcat'" },
	{ "\x28\xb5\x2f\xfd", "it is packed with zstd; pipe it in through 'zstdcat'" },
	{ "\x04\x22\x4d\x18", "it is packed with lz4; pipe it in through 'lz4cat'" },
	{ "1AY&SY", "it is packed with bzip2; pipe it in through 'bzcat'", 4 },
	{ "\x1f\x8b", "it is gzipped twice; pipe it in through 'zcat'" },
	{ "\177ELF", "it is a program, not text; give what it prints" },
	{ "%PDF-", "it is a PDF document; give the figures as CSV" },
	{ "\x89PNG", "it is a picture; give the figures as CSV" },
};

/* The first that fits counts. ^ and $ are the ends of any line, and \A is the start of the file. */
static struct text_kind {
	struct pattern evidence;
	const char *kind;
	const char *advice;
	const char *profile_advice; /* where only a profile will do; NULL for USE_PROFILE */
} text_kinds[] = {
	{ { "[\\x01-\\x06\\x0e-\\x1a].*[\\x01-\\x06\\x0e-\\x1a]" },
	  "binary data",
	  FOR_BOTH("give text, and convert a pprof profile to folded stacks") },
	{ { "\\A(?:<[?!].*\\n)*<svg" },
	  "a picture in SVG",
	  FOR_BOTH("for a flame graph, give the folded stacks that it was drawn from") },
	{ { "\\A\\s*<(?:[?!]|html)" }, "HTML or XML", "give the figures as CSV" },
	{ { "\\A\\s*\\{\\s*\"results\": ?\\[\\s*\\{\\s*\"command\"" },
	  "hyperfine's JSON",
	  "it is cut short or damaged, so export it again" },
	{ { "\\A(?![\\s\\S]*\"fio version\")\\s*(?:\\[\\s*)?\\{\\s*\"" },
	  "JSON",
	  "only fio's and hyperfine's are read, so make a table of it, as with jq's @csv, or " USE_REGEX },
	{ { "(?m)^ +Time \\((?:mean|abs) " },
	  "the output of hyperfine",
	  "give the file of its --export-json" },
	{ { "(?m)^\\s*\\d+ (?:[kKmM] total memory|pages swapped in|forks)$" },
	  "the output of 'vmstat -s' or 'vmstat -f'",
	  USE_VMSTAT },
	{ { "(?m)^\\s*\\d+ disks\\n\\s*\\d+ partitions$" },
	  "the output of 'vmstat -D'",
	  USE_DISKS },
	{ { "(?m)\\sreads +read sectors +writes " }, "the output of 'vmstat -p'", USE_DISKS },
	{ { "(?m)^Cache +Num +Total +Size " }, "the output of 'vmstat -m'", USE_DUMPS },
	{ { "(?m)^\\s*r +b .* (?:avm|swap) +free? " },
	  "the vmstat of another system than Linux",
	  "make a table of it" },
	{ { "(?m)^-.*total-(?:cpu-)?usage-" }, "the output of dstat", USE_VMSTAT },
	{ { "(?m)^[^\\s-]+-* -{5,}[^-\\n]+-{3,}.* -{3,}[^-\\n]+-{3,}$" },
	  "the output of vmstat in another locale",
	  "run it with LC_ALL=C" },
	{ { "(?m)^Page block order:" }, "/proc/pagetypeinfo", USE_DUMPS },
	{ { "(?m)^Node \\d+, zone +\\w+$" }, "/proc/zoneinfo", USE_DUMPS },
	{ { "(?m)^Node \\d+, zone +\\w+ +\\d" }, "/proc/buddyinfo", USE_DUMPS },
	{ { "(?m)^slabinfo - version|Active / Total Objects" },
	  "/proc/slabinfo or slabtop",
	  USE_DUMPS },
	{ { "(?m)^Node \\d+ MemTotal:|^nr_dirtied \\d" },
	  "the meminfo or vmstat of one NUMA node",
	  USE_DUMPS },
	{ { "(?m)^numa_hit\\s+\\d|^Per-node .* \\(in MBs\\)" },
	  "the counters of numastat",
	  "give dumps of all of /proc/vmstat, which has their sums" },
	{ { "(?m)^\\w+(?:=\\d+)? N0=\\d" },
	  "a cgroup's memory.numa_stat",
	  "give dumps of its memory.stat" },
	{ { "(?m)^usage_usec \\d|^oom_kill \\d" },
	  "a cgroup's cpu.stat or memory.events",
	  "give dumps of its memory.stat, or of a pressure file" },
	{ { "(?m)^(?:Tgid|Rss|rchar):\\s+\\d" }, "a process's status, smaps or io", USE_REGEX },
	{ { "(?m)^cpu  \\d+ \\d+ \\d+ " }, "/proc/stat", USE_VMSTAT },
	{ { "(?m)^ +\\d+ +\\d+ [a-z][\\w-]*(?: \\d+){11}" }, "/proc/diskstats", USE_DISKS },
	{ { "(?m)^ +CPU0(?: +CPU\\d+)*$" }, "/proc/interrupts or /proc/softirqs", USE_VMSTAT },
	{ { "(?m):(?:some|full) avg10=" },
	  "lines of several pressure files",
	  "give each resource a file of its own, without a prefix on the lines" },
	{ { "(?m)^avg-cpu:|^Device:? +(?:tps|r/s|rrqm/s) " }, "the output of iostat", USE_DISKS },
	{ { "(?m) CPU +%usr " }, "the output of mpstat", USE_VMSTAT },
	{ { "(?m) UID +(?:PID|TGID) .* Command$" }, "the output of pidstat", USE_VMSTAT },
	{ { "(?m)^Linux .*\\(\\d+ CPU\\)$" }, "the output of sar", USE_VMSTAT },
	{ { "(?m)^top - \\d|^\\s*(?:USER +)?PID .* (?:COMMAND|CMD)$" },
	  "the output of top or ps",
	  USE_VMSTAT },
	{ { "(?m)^ +total +used +free " }, "the output of free", USE_DUMPS },
	{ { "(?m)^ Performance counter stats for |^# +time .*counts +unit events|"
	    "^[\\d., ]+,(?:msec)?,[a-z][\\w:/-]+,\\d+,\\d+\\.\\d\\d" },
	  "the output of 'perf stat'",
	  USE_REGEX },
	{ { "(?m)^# +Baseline " },
	  "the output of 'perf diff'",
	  FOR_BOTH("for each of its two sides, " USE_PERF) },
	{ { "(?m)^\\s*Percent\\s*\\|\\s*Source code" },
	  "the output of 'perf annotate'",
	  FOR_BOTH(USE_PERF) },
	{ { "(?m)^# tracer: |\\Acpus=\\d+$" }, "a trace of ftrace", "for a profile, " USE_PERF },
	{ { "(?m)^@\\w*\\[$" },
	  "stacks of bpftrace",
	  FOR_BOTH("fold them with FlameGraph's stackcollapse-bpftrace.pl") },
	{ { "(?m)^\\s*Command being timed: |^real\\s+\\d|\\d+elapsed \\d+%CPU" },
	  "the output of time in a form of its own",
	  USE_REGEX },
	{ { "\\A[12]\\d{9}(?: \\d+){5,}\\n" },
	  "a log of pgbench with --aggregate-interval",
	  "it has no percentiles, so log each transaction, or a share of them with --sampling-rate" },
	{ { "\\A(?:[^\\s;]++\\s++[\\d.]++\\n){2,}+\\z" },
	  "a list of counters",
	  USE_REGEX "; if it is a profile without callers, name it *.folded or give --as folded",
	  "if it is a profile without callers, name it *.folded" },
};

int lookalike_check_bytes(const unsigned char *bytes, size_t size)
{
	for (size_t i = 0; i < G_N_ELEMENTS(binary_kinds); i++) {
		const size_t offset = binary_kinds[i].offset;
		const size_t length = strlen(binary_kinds[i].magic);

		/* Text may have any word in its middle, but no NUL. */
		if (size >= offset + length && (offset < 8 || memchr(bytes, '\0', offset)) &&
		    !memcmp(bytes + offset, binary_kinds[i].magic, length))
			return fail(-EINVAL, "%s", binary_kinds[i].advice);
	}
	return 0;
}

int lookalike_check_lines(const char *file, const char *const *lines, bool only_profiles)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (; *lines; lines++)
		g_string_append_printf(text, "%.*s\n", SEARCHED_BYTES, *lines);
	for (struct text_kind *kind = text_kinds; kind < text_kinds + G_N_ELEMENTS(text_kinds);
	     kind++) {
		if (!pattern_matches(&kind->evidence, text->str))
			continue;
		if (only_profiles)
			return fail(-ENODATA,
				    "%s looks like %s, which cannot be read as a profile; %s", file,
				    kind->kind, kind->profile_advice ?: USE_PROFILE);
		return fail(-ENODATA, "%s looks like %s, which cannot be imported; %s", file,
			    kind->kind, kind->advice);
	}
	return 0;
}
