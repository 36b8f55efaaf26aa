/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a draft keeps of pgbench's logs, for the files of its other threads to add to. */
#pragma once

struct transactions;

/* Accepts NULL. */
void transactions_free(struct transactions *transactions);
