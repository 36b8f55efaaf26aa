/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "collect/probes/ebpf.h"

/* A label_namer: the first function of a waiter's stack that is neither locking nor tracing. */
const char *lock_caller_name(struct ebpf_context *ebpf, const union label *label);
