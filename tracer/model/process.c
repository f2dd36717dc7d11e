/* SPDX-License-Identifier: MIT */
#include "model/process.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "abi/kfd.h"

struct phase *phase_get(struct phase *phase)
{
	if (phase)
		phase->references++;
	return phase;
}

void phase_put(struct phase *phase)
{
	if (!phase || --phase->references)
		return;
	free(phase->name);
	free(phase);
}

struct process *process_new(uint32_t pid)
{
	struct process *process = xzalloc(sizeof(*process));

	process->pid = pid;
	return process_get(process);
}

struct process *process_get(struct process *process)
{
	if (process)
		process->references++;
	return process;
}

void process_put(struct process *process)
{
	if (!process || --process->references)
		return;
	free(process->start);
	free(process);
}

void process_stop(struct process *process, uint64_t time_ns)
{
	process_set_phase(process, part_bytes(NULL), time_ns);
	store_clear(&process->objects);
	HASH_DRAIN(process->threads, free);
	HASH_DRAIN(process->fds, free);
}

void process_set_phase(struct process *process, struct abi_bytes name, uint64_t time_ns)
{
	if (process->phase) {
		process->phase->ended = true;
		process->phase->end_ns = MAX(time_ns, process->phase->start_ns);
		phase_put(process->phase);
		process->phase = NULL;
	}
	if (!name.size)
		return;
	process->phase = phase_get(xzalloc(sizeof(*process->phase)));
	process->phase->name = xstrndup((const char *)name.data, name.size);
	process->phase->start_ns = time_ns;
}

struct thread *process_find_thread(const struct process *process, uint32_t tid)
{
	struct thread *thread;

	HASH_FIND(hh, process->threads, &tid, sizeof(tid), thread);
	return thread;
}

struct thread *process_add_thread(struct process *process, uint32_t tid)
{
	struct thread *thread = xzalloc(sizeof(*thread));

	thread->tid = tid;
	HASH_ADD(hh, process->threads, tid, sizeof(tid), thread);
	return thread;
}

struct device_fd *process_find_fd(const struct process *process, int32_t fd)
{
	struct device_fd *found;

	HASH_FIND(hh, process->fds, &fd, sizeof(fd), found);
	return found;
}

void process_close_fd(struct process *process, int32_t fd)
{
	struct device_fd *closed = process_find_fd(process, fd);

	if (!closed)
		return;
	HASH_DEL(process->fds, closed);
	free(closed);
}

static struct device_fd *set_fd(struct process *process, int32_t fd, struct device_fd like)
{
	struct device_fd *added = xmemdup(&like, sizeof(like));

	process_close_fd(process, fd);
	added->fd = fd;
	HASH_ADD(hh, process->fds, fd, sizeof(fd), added);
	return added;
}

static struct device_fd *open_fd(struct process *process, int32_t fd, uint16_t minor)
{
	return set_fd(process, fd,
		      (struct device_fd){ .minor = minor, .file = ++process->files_opened });
}

/* The fd may be older than the trace. */
static struct device_fd *fd_used_by(struct process *process, const struct kfdt_call *call)
{
	struct device_fd *known = process_find_fd(process, call->fd);

	return known ? known : open_fd(process, call->fd, call->minor);
}

static bool duplicates(const struct kfdt_call *call, struct abi_bytes args)
{
	uint64_t command = abi_read(args, offsetof(struct kfdt_fcntl_args, cmd), sizeof(command));

	if (call->syscall == KFDT_FCNTL)
		return command == F_DUPFD || command == F_DUPFD_CLOEXEC;
	return call->syscall == KFDT_DUP;
}

void process_track_fds(struct process *process, const struct kfdt_call *exit, struct abi_bytes args)
{
	if (exit->syscall == KFDT_OPEN) {
		open_fd(process, exit->result, exit->minor);
	} else if (duplicates(exit, args)) {
		set_fd(process, exit->result, *fd_used_by(process, exit));
	} else if (exit->syscall == KFDT_IOCTL && exit->device == KFDT_KFD &&
		   _IOC_NR(exit->request) == KFD_CREATE_PROCESS) {
		uint32_t file = fd_used_by(process, exit)->file;

		for (struct device_fd *fd = process->fds; fd; fd = fd->hh.next)
			if (fd->file == file)
				fd->context = file;
	}
}
