/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Our end of the ELF reader (reader/server.h). If that crashes or hangs, the request fails and
 * another reader is started. What it replies is as untrusted as the files. For one thread.
 */
#pragma once

#include "symbols/reader/messages.h"

/* Starts the process, and never fails: see elf_reader_failure(). */
struct elf_reader *elf_reader_new(void);
/* Ends the process for good. */
void elf_reader_stop(struct elf_reader *reader);
void elf_reader_free(struct elf_reader *reader);
DEFINE_CLEANUP(struct elf_reader *, elf_reader_free);

/* Why there is no process, so that every request fails; or NULL. */
const char *elf_reader_failure(const struct elf_reader *reader);
/* It rises from 0 when a process starts or ends. A new one has none of the tables. */
unsigned int elf_reader_generation(const struct elf_reader *reader);

/*
 * `files` ends with -1, or is NULL. `name` is the file's, for a warning. On failure, the reply's
 * result is -EPIPE if the reader had gone before, through no fault of this file, and -EBADMSG if it
 * crashed or hung.
 */
bool elf_reader_ask(struct elf_reader *reader, const struct reader_request *request,
		    const int *files, const char *name, struct reader_reply *reply);

struct reader_cost {
	uint64_t cpu_ns;
	uint64_t private_bytes; /* resident */
};

/* Call it now and then. It updates the next function's figures, and retries a failed restart. */
void elf_reader_tend(struct elf_reader *reader);
/* Of all this process's readers. Any thread may ask. */
struct reader_cost elf_readers_cost(void);
