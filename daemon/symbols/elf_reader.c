// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/elf_reader.h"

#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

#define RETRY_NS (10 * NS_PER_S)
#define WAIT_STEP_MS 100
/* Counted in steps and not by the clock, which goes on while both processes are stopped. */
#define MOST_WAIT_STEPS (10000 / WAIT_STEP_MS)

struct elf_reader {
	int socket;
	pid_t pid; /* 0 without a process */
	unsigned int generation;
	const char *failure;
	uint64_t retry_ns; /* 0 for never */
	bool has_worked;   /* since it was measured */
	struct reader_cost measured;
};

static struct reader_cost all_cost;

struct reader_cost elf_readers_cost(void)
{
	return (struct reader_cost){ __atomic_load_n(&all_cost.cpu_ns, __ATOMIC_RELAXED),
				     __atomic_load_n(&all_cost.private_bytes, __ATOMIC_RELAXED) };
}

static void set_cost(struct elf_reader *reader, struct reader_cost cost)
{
	__atomic_add_fetch(&all_cost.cpu_ns, cost.cpu_ns - reader->measured.cpu_ns,
			   __ATOMIC_RELAXED);
	__atomic_add_fetch(&all_cost.private_bytes,
			   cost.private_bytes - reader->measured.private_bytes, __ATOMIC_RELAXED);
	reader->measured = cost;
}

static void measure(struct elf_reader *reader)
{
	if (!reader->has_worked || !reader->pid)
		return;

	g_autofree char *statm = file_read("/proc/%d/statm", reader->pid);
	g_auto(GStrv) pages = g_strsplit(statm ?: "", " ", 4);
	struct reader_cost cost = reader->measured;
	struct timespec cpu;
	clockid_t clock;

	if (clock_getcpuclockid(reader->pid, &clock) == 0 && clock_gettime(clock, &cpu) == 0)
		cost.cpu_ns = (uint64_t)cpu.tv_sec * NS_PER_S + (uint64_t)cpu.tv_nsec;
	/* Its code and libraries are ours too. */
	if (g_strv_length(pages) == 4)
		cost.private_bytes = (strtoull(pages[1], NULL, 10) - strtoull(pages[2], NULL, 10)) *
				     (uint64_t)getpagesize();
	set_cost(reader, cost);
	reader->has_worked = false;
}

static void stop(struct elf_reader *reader)
{
	measure(reader);
	reader->generation += reader->pid != 0;
	close_cleanup(&reader->socket);
	if (reader->pid && kill(reader->pid, SIGKILL) == 0)
		waitpid(reader->pid, NULL, 0);
	set_cost(reader, (struct reader_cost){ reader->measured.cpu_ns });
	reader->measured.cpu_ns = 0;
	reader->socket = -1;
	reader->pid = 0;
}

static bool send_request(int socket, const struct reader_request *request, const int *files)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(REQUEST_MOST_FILES * sizeof(int))];
	} control = {};
	struct msghdr message = { .msg_iov = &(struct iovec){ (void *)request, sizeof(*request) },
				  .msg_iovlen = 1 };
	size_t count = 0;

	while (files && count < REQUEST_MOST_FILES && files[count] >= 0)
		count++;
	if (count) {
		control.header.cmsg_len = CMSG_LEN(count * sizeof(int));
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&control.header), files, count * sizeof(int));
		message.msg_control = &control;
		message.msg_controllen = CMSG_SPACE(count * sizeof(int));
	}
	return sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT) == sizeof(*request);
}

static bool await_reply(struct elf_reader *reader, struct reader_reply *reply)
{
	reader->has_worked = true;
	for (int step = 0; step < MOST_WAIT_STEPS; step++) {
		if (poll(&(struct pollfd){ reader->socket, POLLIN }, 1, WAIT_STEP_MS) > 0)
			return recv(reader->socket, reply, sizeof(*reply), MSG_DONTWAIT) ==
			       sizeof(*reply);
	}
	return false;
}

/* With every signal blocked, it outlasts one that asks the recorder to finish. */
static int spawn(int socket, pid_t *pid)
{
	char *const arguments[] = { READER_COMM, READER_ARGUMENT, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t all;

	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);

	const int error =
		posix_spawn(pid, "/proc/self/exe", &actions, &attributes, arguments, environ);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return error ? fail(-error, "%s", g_strerror(error)) : 0;
}

static int try_start(struct elf_reader *reader)
{
	struct reader_reply reply;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno("no socket");
	reader->socket = ends[0];

	const int spawned = spawn(ends[1], &reader->pid);

	close(ends[1]);
	TRY(spawned);
	if (!send_request(reader->socket, &(struct reader_request){ REQUEST_START }, NULL) ||
	    !await_reply(reader, &reply))
		return fail(-EIO, "it doesn't answer");
	if (reply.result < 0)
		return fail(-EPERM, "it can't give up root's privileges (%s)",
			    g_strerror((int)-reply.result));
	return 0;
}

static void start(struct elf_reader *reader)
{
	const unsigned int generation = reader->generation;

	reader->failure = NULL;
	if (try_start(reader) < 0) {
		reader->failure = text_phrase("cannot start the ELF reader: %s", error_text());
		stop(reader);
	}
	reader->generation = generation + !reader->failure;
}

static void restart(struct elf_reader *reader)
{
	start(reader);
	if (reader->failure && !reader->retry_ns)
		log_warn("%s; until it starts, stacks in user space are cut short",
			 reader->failure);
	reader->retry_ns = reader->failure ? clock_ns() + RETRY_NS : 0;
}

struct elf_reader *elf_reader_new(void)
{
	struct elf_reader *reader = NEW(struct elf_reader, 1);

	reader->socket = -1;
	start(reader);
	return reader;
}

void elf_reader_tend(struct elf_reader *reader)
{
	measure(reader);
	if (reader->retry_ns && clock_ns() >= reader->retry_ns)
		restart(reader);
}

void elf_reader_stop(struct elf_reader *reader)
{
	stop(reader);
	reader->failure = "the ELF reader was stopped";
	reader->retry_ns = 0;
}

void elf_reader_free(struct elf_reader *reader)
{
	if (reader)
		stop(reader);
	g_free(reader);
}

const char *elf_reader_failure(const struct elf_reader *reader)
{
	return reader->failure;
}

unsigned int elf_reader_generation(const struct elf_reader *reader)
{
	return reader->generation;
}

bool elf_reader_ask(struct elf_reader *reader, const struct reader_request *request,
		    const int *files, const char *name, struct reader_reply *reply)
{
	reply->result = -EPIPE;
	if (reader->failure)
		return false;

	const bool was_sent = send_request(reader->socket, request, files);

	if (was_sent && await_reply(reader, reply))
		return reply->result >= 0;
	if (was_sent)
		log_warn("the ELF reader crashed or hung on %s, whose stacks may be cut short",
			 name);
	reply->result = was_sent ? -EBADMSG : -EPIPE;
	stop(reader);
	restart(reader);
	return false;
}
