/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Symbol names as people write them, through libiberty. */
#pragma once

#include "base/base.h"

enum {
	SYMBOL_MAX_BYTES = 4096
};

/*
 * A new string with the name that people know: C++ without its parameters, Rust without its hash,
 * and no @VERSION. A name that can't be decoded within SYMBOL_MAX_BYTES stays as it is, cut to
 * that.
 */
char *demangle_symbol(const char *symbol);
