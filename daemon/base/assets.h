/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Files that the build embeds: those in the Makefile's ASSETS. */
#pragma once

/* The NUL-terminated text of a file, by its path from the top of the tree. It must exist. */
const char *asset_text(const char *path);
/* A new string: the texts of the files whose paths match a pattern, in the order of those paths. */
char *assets_join(const char *glob);
