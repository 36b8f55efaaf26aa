/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What passes between the ELF reader and the process that started it. Each request has a reply. */
#pragma once

#include "symbols/unwind_rules.h"

/* The program's only argument when it is to be the reader, and the name that `ps` shows. */
#define READER_ARGUMENT "--elf-reader"
#define READER_COMM "rs-elf-reader"

enum request_kind {
	REQUEST_START,	/* gives up privileges */
	REQUEST_OPEN,	/* with a file: keeps its unwind tables as `table` */
	REQUEST_ROW,	/* of `table`, for `address` */
	REQUEST_CLOSE,	/* `table` */
	REQUEST_UNPACK, /* with a file and an empty one, which gets its .gnu_debugdata */
};

enum {
	REQUEST_MOST_FILES = 2
};

struct reader_request {
	uint32_t kind;
	uint32_t table;
	uint64_t address;
};

struct reader_reply {
	/* Negative on failure; an errno after REQUEST_START. After REQUEST_OPEN, the bytes kept. */
	int64_t result;
	struct unwind_row row;
};
