// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/vdso.h"

#include <link.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *image(size_t *bytes)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as a number */
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	*bytes = header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize : 0;
	return (const char *)header;
}

int vdso_open(void)
{
	scoped(close) int fd = memfd_create("vdso", MFD_CLOEXEC);
	size_t bytes;
	const char *start = image(&bytes);

	return start && fd >= 0 && write(fd, start, bytes) == (ssize_t)bytes ? g_steal_fd(&fd) : -1;
}

#ifdef __aarch64__
/* The kernel's signal frame is a siginfo_t and a ucontext_t, in which sp and pc follow x30. */
void vdso_complete_table(struct unwind_table *table)
{
	static const uint32_t sigreturn_code[] = { 0xd2801168 /* mov x8, #139 */,
						   0xd4000001 /* svc #0 */ };
	const size_t saved = sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs);
	struct unwind_row row = { .rules = { FRAME_SIGNAL,
					     { .base = REGISTER_SP, .kind = RULE_VALUE } } };
	size_t bytes;
	const char *start = image(&bytes);
	const char *code =
		start ? memmem(start, bytes, sigreturn_code, sizeof(sigreturn_code)) : NULL;

	if (!code)
		return;
	/* It is linked at 0. A return address is looked up by the byte before it. */
	row.range.start = (uint64_t)(code - start) - 1;
	row.range.end = (uint64_t)(code - start) + sizeof(sigreturn_code) + 1;
	for (size_t i = 0; i < REGISTERS; i++)
		row.rules.registers[i] = (struct rule){ (int32_t)(saved + i * sizeof(uint64_t)),
							.base = REGISTER_SP, .kind = RULE_LOAD };
	unwind_table_add(table, &row);
}
#else
void vdso_complete_table(G_GNUC_UNUSED struct unwind_table *table)
{
}
#endif
