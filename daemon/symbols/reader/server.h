/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The ELF reader: this program, started once more without privileges. It alone runs libdw and
 * liblzma on other users' files, so that a flaw there costs no more than one file's stacks.
 */
#pragma once

/* Call it first in main(). If the arguments ask for the reader, it is one, and never returns. */
void reader_serve_if_asked(int argc, char **argv);
