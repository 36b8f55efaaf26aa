/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which swap areas are in use. A set of them is written as /proc/swaps has it. */
#pragma once

#include "base/base.h"

/* A new string, or NULL with a message. */
char *swap_read(void);
/* Makes exactly those areas be in use, with their priorities. */
int swap_restore(const char *swaps);
/* The same for "off", for "on", which means those of `usual`, or for paths apart by "+". */
int swap_apply(const char *value, const char *usual);
/* Fails with -EUSAGE if the value has none of those forms. */
int swap_check_value(const char *value);
