/* SPDX-License-Identifier: MIT */
/* The eBPF backend's side in the kernel: the entry and exit of system calls on x86-64. */
#include <asm/unistd_64.h>
#include <linux/close_range.h>
#include <linux/fcntl.h>
#include <linux/limits.h>
#include <linux/mman.h>

#include "abi/fcntl.h"
#include "capture/ebpf/driver.bpf.h"
#include "capture/ebpf/nested.bpf.h"
#include "capture/ebpf/nodes.bpf.h"
#include "capture/ebpf/processes.bpf.h"
#include "capture/ebpf/threads.bpf.h"

#define ERRNO_MAX 4095
#define NOT_TRACED (-1)
/* A loop needs a bound, and each turn costs the verifier time at every start. */
#define CLOSED_RANGE_MAX 1024

/* The kernel gives its tracing helpers only to programs that the GPL's terms can apply to. */
char program_license[] SEC("license") = "Dual MIT/GPL";

struct arguments {
	uint64_t number;
	uint64_t at[6];
};

static __always_inline int syscall_of(uint64_t number)
{
	switch (number) {
	case __NR_ioctl:
		return KFDT_IOCTL;
	case __NR_open:
	case __NR_openat:
	case __NR_openat2:
		return KFDT_OPEN;
	case __NR_close:
	case __NR_close_range:
		return KFDT_CLOSE;
	case __NR_dup:
	case __NR_dup2:
	case __NR_dup3:
		return KFDT_DUP;
	case __NR_fcntl:
		return KFDT_FCNTL;
	case __NR_mmap:
		return KFDT_MMAP;
	case __NR_munmap:
		return KFDT_MUNMAP;
	default:
		return NOT_TRACED;
	}
}

/* On x86-64 they are still in their registers at the exit. */
static __always_inline struct arguments arguments_in(const struct pt_regs *regs)
{
	return (struct arguments){
		regs->orig_ax, { regs->di, regs->si, regs->dx, regs->r10, regs->r8, regs->r9 }
	};
}

static __always_inline uint64_t path_in(const struct arguments *args)
{
	return args->number == __NR_open ? args->at[0] : args->at[1];
}

static __always_inline int32_t fd_in(int syscall, const struct arguments *args)
{
	if (syscall == KFDT_MMAP)
		return args->at[3] & MAP_ANONYMOUS ? -1 : (int32_t)args->at[4];
	return syscall == KFDT_OPEN || syscall == KFDT_MUNMAP ? -1 : (int32_t)args->at[0];
}

static __always_inline void add_open_arguments(uint32_t desk, struct draft *draft,
					       const struct arguments *args)
{
	struct kfdt_open_args open = { args->number == __NR_open ? args->at[1] : args->at[2] };

	if (args->number == __NR_openat2)
		bpf_probe_read_user(&open.flags, sizeof(open.flags), (void *)args->at[2]);
	add_own_args(draft, &open, sizeof(open));
	add_string(desk, path_in(args), PATH_MAX);
}

static __always_inline void add_arguments(uint32_t desk, struct draft *draft,
					  const struct arguments *args)
{
	const uint64_t *at = args->at;
	struct kfdt_mmap_args mmap = { at[0], at[1], at[5], at[2], at[3] };
	struct kfdt_fcntl_args fcntl = { abi_fcntl_argument((uint32_t)at[1], at[2]),
					 (uint32_t)at[1] };
	struct kfdt_dup_args dup = { args->number == __NR_dup ? -1 : (int32_t)at[1],
				     args->number == __NR_dup3 ? at[2] : 0 };

	switch (draft->call.syscall) {
	case KFDT_OPEN:
		add_open_arguments(desk, draft, args);
		break;
	case KFDT_DUP:
		add_own_args(draft, &dup, sizeof(dup));
		break;
	case KFDT_FCNTL:
		add_own_args(draft, &fcntl, sizeof(fcntl));
		break;
	case KFDT_MMAP:
		add_own_args(draft, &mmap, sizeof(mmap));
		break;
	case KFDT_MUNMAP:
		add_own_args(draft, &mmap, offsetof(struct kfdt_mmap_args, offset));
		break;
	default:
		break;
	}
}

/* For either half. The entry's struct says where the exit's buffers are, so the thread keeps it. */
__noinline int add_ioctl_arguments(uint32_t desk, uint32_t has_entry)
{
	struct draft *draft = draft_on(desk);
	struct nested_run run;
	struct thread *thread;

	if (!draft)
		return 0;
	add_part(desk, KFDT_PART_ARGS, 0, draft->call.pointer, draft->call.request >> 16 & 0x3fff);
	run = nested_run_of(&draft->call);
	thread = run.count ? find_thread() : NULL;
	if (!thread)
		return 0;
	/* The driver has touched the struct by now, so one that could not be read may be. */
	if (!has_entry || !thread->head_size) {
		thread->head_size = head_size(draft);
		__builtin_memcpy(thread->head, __builtin_assume_aligned(args_part(draft) + 1, 8),
				 ABI_HEAD_MAX);
	}
	if (!head_size(draft))
		return 0;
	draft->entry_head_size = thread->head_size;
	__builtin_memcpy(__builtin_assume_aligned(draft->entry_head, 8), thread->head,
			 ABI_HEAD_MAX);
	add_nested(desk, run);
	return 0;
}

/* Most structs point to nothing and can be read whole. A call between BPF functions is not cheap.
 */
static __always_inline void add_ioctl(uint32_t desk, struct draft *draft, bool has_entry)
{
	struct kfdt_part *place = (struct kfdt_part *)(&draft->call + 1);
	uint64_t size = draft->call.request >> 16 & 0x3fff;

	if (size > PART_MAX || nested_run_of(&draft->call).count ||
	    bpf_probe_read_user(place + 1, at_most(size, PART_MAX), (void *)draft->call.pointer))
		add_ioctl_arguments(desk, has_entry);
	else
		finish_part(draft, place,
			    (struct kfdt_part){ .kind = KFDT_PART_ARGS, .size = size });
}

static __always_inline void describe_call(struct thread *thread, uint32_t pid, int node,
					  const struct arguments *args)
{
	int syscall = syscall_of(args->number);

	thread->call = (struct kfdt_call){
		head_of(KFDT_ENTRY, sizeof(thread->call), pid, tid_of(bpf_get_current_task_btf())),
		.syscall = syscall,
		.device = NODE_DEVICE(node),
		.minor = NODE_MINOR(node),
		.fd = fd_in(syscall, args),
		.request = syscall == KFDT_IOCTL ? args->at[1] : 0,
		.pointer = syscall == KFDT_IOCTL ? args->at[2] : 0,
	};
	thread->inode = syscall == KFDT_IOCTL ? inode_of(thread->call.fd) : NULL;
	/* Another thread may have put another file there since we looked. */
	if (thread->inode && node_of_fd(thread->call.fd) != node)
		thread->inode = NULL;
}

/* @time_ns is 0 for now. */
__noinline int send_entry(uint32_t desk, uint32_t pid, int node, const struct arguments *args,
			  uint64_t time_ns)
{
	struct thread *thread = add_thread();
	struct draft *draft = draft_on(desk);

	if (!thread || !draft || !args) {
		count_loss();
		return 0;
	}
	describe_call(thread, pid, node, args);
	draft->call = thread->call;
	if (draft->call.syscall == KFDT_IOCTL)
		add_ioctl_arguments(desk, false);
	else
		add_arguments(desk, draft, args);
	draft->record.time_ns = time_ns ? time_ns : bpf_ktime_get_boot_ns();
	thread->in_call = send(draft);
	return 0;
}

static __always_inline void send_exit(struct thread *thread, long result, bool has_entry)
{
	uint64_t time_ns = bpf_ktime_get_boot_ns();
	bool failed = result < 0 && result >= -ERRNO_MAX;
	struct draft *draft = draft_on(DESK_EXIT);

	thread->in_call = false;
	/* The program is being killed, and will never see this call return. */
	if (!draft || (failed && bpf_get_current_task_btf()->pending.signal.sig[0] & SIGKILL_MASK))
		return;
	draft->call = thread->call;
	draft->record.type = KFDT_EXIT;
	draft->record.time_ns = time_ns;
	draft->call.result = failed ? -1 : result;
	draft->call.error = failed ? -result : 0;
	if (draft->call.syscall == KFDT_IOCTL)
		add_ioctl(DESK_EXIT, draft, has_entry);
	send(draft);
}

static __always_inline void send_phase(uint32_t pid, uint64_t name)
{
	struct draft *draft =
		start_note(DESK_ENTER, KFDT_PHASE, pid, tid_of(bpf_get_current_task_btf()));

	if (!draft)
		return;
	add_string(DESK_ENTER, name, settings.marker_name_max);
	send(draft);
}

/* For a device that another call is about to close. As with preload, it is a close of its own. */
__noinline int send_close(uint32_t pid, uint32_t fd)
{
	int node = node_of_fd(fd);
	struct draft *draft = node ? draft_on(DESK_ENTER) : NULL;

	if (!draft)
		return 0;
	draft->call = (struct kfdt_call){
		head_of(KFDT_ENTRY, sizeof(draft->call), pid, tid_of(bpf_get_current_task_btf())),
		.syscall = KFDT_CLOSE,
		.device = NODE_DEVICE(node),
		.minor = NODE_MINOR(node),
		.fd = (int32_t)fd,
	};
	draft->record.time_ns = bpf_ktime_get_boot_ns();
	if (!send(draft))
		return 0;
	draft->record.type = KFDT_EXIT;
	return send(draft);
}

__noinline int send_closed_range(uint32_t pid, uint32_t first, uint32_t last)
{
	last = MIN(last, bpf_get_current_task_btf()->files->fdt->max_fds);
	for (uint32_t i = 0; i < CLOSED_RANGE_MAX; i++) {
		uint32_t fd = first + i;

		/* Or the verifier would follow each turn's bounds on the two ends. */
		barrier_var(fd);
		if (fd > last)
			break;
		send_close(pid, fd);
	}
	return 0;
}

/* Whether it is a dup2() or dup3() that will succeed, and so close whatever has the new number. */
static __always_inline bool replaces_file(const struct arguments *args)
{
	return (args->number == __NR_dup2 ||
		(args->number == __NR_dup3 && !((uint32_t)args->at[2] & ~O_CLOEXEC))) &&
	       inode_of(args->at[0]);
}

/* In a 32-bit program the numbers mean other calls, and the driver refuses its open. */
static __always_inline bool is_32_bit(const struct task_struct *task)
{
	return task->thread_info.status & TS_COMPAT;
}

/* Once a process has mapped a device, all that could unmap it is sent. The collector sifts them. */
static __always_inline bool may_unmap_device(const struct traced_process *process, int syscall,
					     const struct arguments *args)
{
	return process && process->maps_device &&
	       (syscall == KFDT_MUNMAP || (syscall == KFDT_MMAP && args->at[3] & MAP_FIXED));
}

static __always_inline void enter(uint32_t desk, uint32_t pid, int node,
				  const struct arguments *args, uint64_t time_ns)
{
	struct traced_process *process = find_process(pid);

	if (!process || !process->uses_device) {
		note_first_use(desk, pid);
		process = find_process(pid);
	}
	if (process && args->number == __NR_mmap)
		process->maps_device = true;
	send_entry(desk, pid, node, args, time_ns);
}

static __always_inline void note_time_of_open(void)
{
	struct thread *thread = add_thread();

	if (thread)
		thread->open_ns = bpf_ktime_get_boot_ns();
}

/* Most calls go to the same file as the thread's last one, and need none of the look-ups. */
static __always_inline bool enter_like_last_ioctl(const struct pt_regs *regs)
{
	struct thread *thread = find_thread();
	struct draft *draft;

	if (!thread || !thread->inode || thread->call.fd != (int32_t)regs->di ||
	    inode_of(thread->call.fd) != thread->inode)
		return false;
	draft = draft_on(DESK_ENTER);
	if (!draft)
		return false;
	draft->call = thread->call;
	draft->call.request = thread->call.request = regs->si;
	draft->call.pointer = thread->call.pointer = regs->dx;
	add_ioctl(DESK_ENTER, draft, false);
	draft->record.time_ns = bpf_ktime_get_boot_ns();
	thread->in_call = send(draft);
	return true;
}

SEC("tp_btf/sys_enter")
int BPF_PROG(on_enter, struct pt_regs *regs, long number)
{
	int syscall = syscall_of(number), node = 0;
	const struct traced_process *process;
	const struct task_struct *task;
	struct arguments args;
	uint32_t pid;

	if (syscall == NOT_TRACED)
		return 0;
	task = bpf_get_current_task_btf();
	if (is_32_bit(task) || (syscall == KFDT_IOCTL && enter_like_last_ioctl(regs)))
		return 0;
	pid = pid_of(task);
	process = find_process(pid);
	if (!process && !settings.whole_machine)
		return 0;

	args = arguments_in(regs);
	if (number == __NR_close_range) {
		if (process && !((uint32_t)args.at[2] & ~CLOSE_RANGE_UNSHARE))
			send_closed_range(pid, args.at[0], args.at[1]);
		return 0;
	}
	if (syscall == KFDT_OPEN)
		node = node_of_path(path_in(&args));
	else if (fd_in(syscall, &args) >= 0)
		node = node_of_fd(fd_in(syscall, &args));

	if (node || may_unmap_device(process, syscall, &args))
		enter(DESK_ENTER, pid, node, &args, 0);
	else if (syscall == KFDT_IOCTL && process && (int32_t)args.at[0] == settings.marker_fd &&
		 (uint32_t)args.at[1] == settings.marker_request)
		send_phase(pid, args.at[2]);
	else if (syscall == KFDT_OPEN)
		note_time_of_open();
	else if (process && replaces_file(&args))
		send_close(pid, args.at[1]);
	return 0;
}

/* Under another name, or one on a page not yet touched, a device shows only once it is open. */
static __always_inline void enter_open_late(struct thread *thread, const struct pt_regs *regs,
					    long result)
{
	struct arguments args = arguments_in(regs);
	uint64_t time_ns = thread->open_ns;
	int node = result >= 0 ? node_of_fd(result) : 0;

	thread->open_ns = 0;
	if (!node)
		node = node_of_path(path_in(&args));
	if (node)
		enter(DESK_EXIT, pid_of(bpf_get_current_task_btf()), node, &args, time_ns);
}

/* The collector found this call in flight when it attached, and has sent its entry. */
static __always_inline void exit_earlier_ioctl(const struct pt_regs *regs, long result)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	struct arguments args = arguments_in(regs);
	uint32_t pid = pid_of(task);
	struct thread *thread;
	int node;

	if (!find_process(pid) || is_32_bit(task))
		return;
	node = node_of_fd(args.at[0]);
	thread = node ? add_thread() : NULL;
	if (!thread)
		return;
	describe_call(thread, pid, node, &args);
	thread->inode = NULL;
	send_exit(thread, result, false);
}

SEC("tp_btf/sys_exit")
int BPF_PROG(on_exit, struct pt_regs *regs, long result)
{
	int syscall = syscall_of(regs->orig_ax);
	struct thread *thread;

	if (syscall == NOT_TRACED)
		return 0;
	thread = find_thread();
	if (!thread) {
		if (settings.attaching && syscall == KFDT_IOCTL)
			exit_earlier_ioctl(regs, result);
		return 0;
	}
	if (syscall == KFDT_OPEN && thread->open_ns)
		enter_open_late(thread, regs, result);
	/* If the kernel skipped us at that call's exit, this is another's. */
	if (thread->in_call && (syscall != thread->call.syscall ||
				(syscall == KFDT_IOCTL && (int32_t)regs->di != thread->call.fd)))
		thread->in_call = false;
	if (!thread->in_call)
		return 0;
	if (syscall == KFDT_OPEN && result >= 0 && !node_of_fd(result))
		learn_node(result, NODE(thread->call.device, thread->call.minor));
	send_exit(thread, result, true);
	return 0;
}
