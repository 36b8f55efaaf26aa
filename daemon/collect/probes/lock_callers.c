// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/lock_callers.h"

#include "base/text.h"

static bool is_locking_or_tracing(const char *function)
{
	static const char *const parts[] = {
		"bpf_",	     "spin_lock",  "lruvec_lock",    "lock_page_lruvec", "rwsem_",
		"down_read", "down_write", "mmap_read_lock", "mmap_write_lock",	 "0x"
	};

	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		if (strstr(function, parts[i]))
			return true;
	return strstr(function, "trace") && !strstr(function, "ptrace");
}

const char *lock_caller_name(struct ebpf_context *ebpf, const union label *label)
{
	for (size_t i = 0; i < CALLER_FRAMES && label->frames[i]; i++) {
		const char *function = ebpf_symbol(ebpf, label->frames[i] - 1);

		if (!is_locking_or_tracing(function))
			return function;
	}
	return "";
}
