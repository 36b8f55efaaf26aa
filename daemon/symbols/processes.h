/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The names and the code of processes, kept by replaying the kernel's records in order, so that
 * they are known after a process has gone. One that was there before is read from /proc when it is
 * first needed. For one thread.
 */
#pragma once

#include "symbols/binaries.h"

#define OBJECT_JIT "[jit]"
#define FUNCTION_SIGNAL "[signal frame]" /* what a handler returns to, which has no symbol */

struct thread_id {
	int pid;
	int tid;
};

struct location {
	const char *object;
	const char *function; /* NULL if unknown */
	const char *path;     /* NULL if the code is in no file, or the file could not be read */
	const char *build_id;
	uint64_t start; /* in that file, of a function whose name was stripped; else 0 */
};

/* The reader stays the caller's, and must outlive them. */
struct processes *processes_new(struct elf_reader *reader);
void processes_free(struct processes *processes);
DEFINE_CLEANUP(struct processes *, processes_free);

/* Before each batch of records: notes the time, and drops what is no longer needed. */
void processes_sweep(struct processes *processes, uint64_t now_ns);
/* After records were lost. */
void processes_forget_all(struct processes *processes);
/* An exec lies ahead in the batch, so /proc already describes another program. */
void processes_expect_exec(struct processes *processes, int pid);

/* `at` is in Unix seconds. */
void processes_fork(struct processes *processes, struct thread_id child, struct thread_id parent,
		    double at);
void processes_exec(struct processes *processes, int pid);
void processes_rename(struct processes *processes, struct thread_id thread, const char *comm);
void processes_map(struct processes *processes, struct thread_id thread,
		   const struct mapped_code *code);
void processes_exit(struct processes *processes, struct thread_id thread);

/* "" if unknown. */
const char *processes_comm(struct processes *processes, struct thread_id thread);
/* 0 if unknown. */
int processes_parent(const struct processes *processes, int pid);
/* False if the address is in none of the thread's code. The strings last until the next call. */
bool processes_locate(struct processes *processes, struct thread_id thread, uint64_t address,
		      struct location *location);
/* NULL if the address is in none of the thread's code. Valid until the next call. */
const struct unwind_rules *processes_rules(struct processes *processes, struct thread_id thread,
					   uint64_t address);
