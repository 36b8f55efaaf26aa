/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The terminal of a full-screen view: stdout for the screen, and stdin, if it can, for keys. */
#pragma once

#include <signal.h>
#include <termios.h>

#include "report/top/top.h"

struct terminal {
	int signals; /* a signalfd */
	sigset_t old_mask;
	bool has_keys;
	struct termios old_modes;
};

/* Switches to the alternate screen, and takes over the signals that would leave it in use. */
int terminal_open(struct terminal *terminal);
void terminal_close(const struct terminal *terminal);

struct top_screen terminal_screen(void);
/* Replaces the screen. The lines must be printable and must fit. */
void terminal_show(const GPtrArray *lines);
/* Returns after that time, a key or a change of size; false if the user wants to quit. */
bool terminal_wait(const struct terminal *terminal, uint64_t ns);
