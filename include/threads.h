/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What bpf/threads.bpf.c and the daemon tell each other. Ids are of the recorder's namespace. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	PROCESS_NAME_BYTES = 16,
	KERNEL_FRAMES = 64,
	SCHEDULER_WORDS = 48,
	USER_STACK_BYTES = 8192,
	ROOTS_MAX = 1024,
	GENERATIONS_MAX = 32, /* of ancestors that may give a process its role */
	/* Threads share a slot if their ids are equal modulo this. */
	LOCK_WAIT_SLOTS = 8192,
/* The start of the kernel's struct pt_regs. */
#if defined(__TARGET_ARCH_arm64) || defined(__aarch64__)
	SAVED_REGISTERS = 33,
	SAVED_SP = 31,
#else
	SAVED_REGISTERS = 21,
	SAVED_SP = 19,
#endif
};

/* What a thread is to the benchmark. */
enum role {
	ROLE_NEIGHBOUR,
	ROLE_KERNEL,
	ROLE_RECORDER, /* and the `run` that it works for */
	/* The rest make up the workload. */
	ROLE_COMMAND,
	ROLE_SERVER,
	ROLE_CHOSEN, /* by --workload */
	ROLES
};

#define FIRST_WORKLOAD_ROLE ROLE_COMMAND

enum root_kind {
	ROOT_PROCESS,
	ROOT_NAME,
	ROOT_CGROUP
};

/* A process has the role of the nearest root among itself and its ancestors. */
struct root {
	uint64_t kind;
	union {
		uint64_t id;
		char name[PROCESS_NAME_BYTES];
	};
};

/* The daemon's, in a mapped array. */
struct thread_settings {
	uint64_t since_ns;  /* the command's tree is the children of `holder` from this time on */
	uint64_t epoch;	    /* rises when the daemon forgets the waits that it has seen */
	uint64_t census;    /* rises when the next reading must report every thread */
	uint64_t namespace; /* the recorder's, and its depth: a program sets these two */
	uint32_t level;
	int32_t holder; /* 0 for none */
	int32_t recorder;
	bool is_active;
	bool has_globs;	   /* the roots are names and cgroups, and not processes */
	bool wants_stacks; /* of user space */
	bool swap_is_used;
	uint32_t lost_readings;
};

enum report_kind {
	REPORT_READING,
	REPORT_FREED,
	REPORT_KERNEL,	/* it was running in the kernel */
	REPORT_QUEUED,	/* it was waiting for a CPU */
	REPORT_BLOCKED, /* it was waiting for anything else */
	REPORT_STILL_BLOCKED,
};

/* Begins each report. No two threads agree in `id` and `started_ns`. */
struct thread_report {
	uint32_t bytes;
	uint16_t kind;
	uint16_t role;
	uint64_t id;
	uint64_t started_ns;
	int32_t pid;
	int32_t tid;
	char process[PROCESS_NAME_BYTES];
};

/* A thread's running totals. */
enum thread_counter {
	COUNTER_CPU_NS,
	COUNTER_MINOR_FAULTS,
	COUNTER_MAJOR_FAULTS,
	COUNTER_READ_BYTES,
	COUNTER_WRITTEN_BYTES,
	COUNTER_VOLUNTARY_SWITCHES,
	COUNTER_INVOLUNTARY_SWITCHES,
	COUNTER_QUEUED_NS,
	/* Only the ratio of these two counts: most kernels add to them at each timer tick. */
	COUNTER_USER_NS,
	COUNTER_SYSTEM_NS,
	COUNTER_LRU_LOCK_NS,	     /* outside reclaim and compaction, */
	COUNTER_LRU_LOCK_RECLAIM_NS, /* and inside */
	THREAD_COUNTERS
};

struct lock_waits {
	uint64_t tid;	/* whose they are; it is the kernel's own */
	uint64_t ns[2]; /* as those last two counters */
};

struct thread_reading {
	struct thread_report report;
	uint64_t at_ns;
	uint64_t cgroup;
	uint64_t counters[THREAD_COUNTERS];
	uint64_t resident_pages; /* both are 0 but in a process's first thread, while it lives */
	uint64_t swapped_pages;
};

/* A thread that ends is read while it runs, and so without its latest CPU time. Only its identity
 * is in the report. */
struct freed_thread {
	struct thread_report report;
	uint64_t cpu_ns;
};

enum wait_flag {
	WAIT_UNINTERRUPTIBLE = 1,
	WAIT_FOR_IO = 2,
	WAIT_OF_READER = 4, /* the thread has read more from disks than it has written to them */
	WAIT_OF_WRITER = 8,
	WAIT_REFAULT = 16,
	WAIT_CPU_LIMIT = 32,
	WAIT_COUNTED_AS_QUEUED =
		128,	 /* from Linux 6.12, if it was moved to another CPU as it slept */
	WAIT_WOKEN = 64, /* so it may have been uninterruptible */
};

/* A report may end after any member. One of a running thread ends with its last frame. */
struct thread_stack {
	struct thread_report report;
	uint32_t flags;
	uint32_t depth;
	uint64_t frames[KERNEL_FRAMES]; /* leaf first */
	/* The kernel leaves its lock functions out of a sleeper's frames. They are among these. */
	uint64_t scheduler_words[SCHEDULER_WORDS];
	char thread[PROCESS_NAME_BYTES];
	uint64_t registers[SAVED_REGISTERS];
	uint8_t user_stack[USER_STACK_BYTES];
};

/* One end of a connection. A Unix socket's has only a number. */
struct socket_end {
	uint64_t number;
	uint32_t address[4];
};

/* An open descriptor of a Unix socket or a TCP one. */
struct socket_report {
	struct socket_end own;
	struct socket_end peer;
	uint64_t name; /* the same in a listener, and in the sockets that it has accepted */
	int32_t pid;
	int32_t parent;
	uint32_t role;
	uint32_t listens;
	char process[PROCESS_NAME_BYTES];
};
