// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/sandbox.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__)
#define OWN_ARCH AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define OWN_ARCH AUDIT_ARCH_AARCH64
#else
#define OWN_ARCH 0
#endif

enum {
	NOBODY = 65534
};

#define LOAD_FIELD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define REFUSE BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)
#define ALLOW(call)                                                                                \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1),                                     \
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static int filter_system_calls(void)
{
	/* clang-format off */
	struct sock_filter filter[] = {
		LOAD_FIELD(arch), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_ARCH, 1, 0), REFUSE,
		LOAD_FIELD(nr),
		ALLOW(recvmsg), ALLOW(pread64), ALLOW(write), ALLOW(lseek), ALLOW(close),
#if OWN_ARCH
		ALLOW(fstat), ALLOW(newfstatat), ALLOW(mmap),
#endif
		ALLOW(brk), ALLOW(mremap), ALLOW(munmap), ALLOW(madvise), ALLOW(futex),
		ALLOW(exit_group),
		/* libelf asks whether a descriptor is open. The second argument is the command. */
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fcntl, 1, 0), REFUSE,
		LOAD_FIELD(args[1]),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, F_GETFD, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, F_GETFL, 1, 0), REFUSE,
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	/* clang-format on */
	const struct sock_fprog program = { G_N_ELEMENTS(filter), filter };

	if (!OWN_ARCH)
		return fail(-ENOSYS, "there is no filter for this processor's system calls");
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) < 0)
		return fail_errno("the kernel refuses a seccomp filter");
	return 0;
}

static void limit_memory(size_t bytes)
{
	struct rlimit locked = {};

	getrlimit(RLIMIT_MEMLOCK, &locked);
	/*
	 * So that reclaim can't make it wait. Under a limit, locking would make allocations fail.
	 */
	if (locked.rlim_cur == RLIM_INFINITY)
		mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ bytes, bytes });
	setrlimit(RLIMIT_CORE, &(struct rlimit){});
#ifdef __SANITIZE_ADDRESS__
	/* The sanitizer has reserved terabytes. */
	bytes = RLIM_INFINITY;
#endif
	setrlimit(RLIMIT_AS, &(struct rlimit){ bytes, bytes });
}

int sandbox_enter(size_t memory_bytes)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};

	limit_memory(memory_bytes);

	/* The service may not change its user. Without capabilities or open(), root is harmless. */
	const bool is_nobody = geteuid() == 0 && setgroups(0, NULL) == 0 &&
			       setresgid(NOBODY, NOBODY, NOBODY) == 0 &&
			       setresuid(NOBODY, NOBODY, NOBODY) == 0;

	if (syscall(SYS_capset, &header, none) < 0 && !is_nobody)
		return fail_errno("cannot give up capabilities");
	prctl(PR_SET_DUMPABLE, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);

	const bool is_root = geteuid() == 0;
	const int filtered = filter_system_calls();

	/* A kernel may be built without seccomp. Only root's user can't do without it. */
	return is_root ? filtered : 0;
}
