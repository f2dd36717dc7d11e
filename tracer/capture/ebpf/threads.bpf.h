/* SPDX-License-Identifier: MIT */
/* The call that each thread has in flight. The kernel frees it with the thread. */
#ifndef EBPF_THREADS_H
#define EBPF_THREADS_H

#include "capture/ebpf/record.bpf.h"

struct thread {
	struct kfdt_call call;
	bool in_call;     /* and its entry was sent */
	uint64_t open_ns; /* when an open began that could not yet be told to be a device's */
	const struct inode *inode; /* of call.fd, if that was an ioctl of the present program */
	uint32_t head_size;
	uint8_t head[ABI_HEAD_MAX] __attribute__((aligned(8)));
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct thread);
} threads SEC(".maps");

/* NULL if it has made no call since we attached. */
static __always_inline struct thread *find_thread(void)
{
	return bpf_task_storage_get(&threads, bpf_get_current_task_btf(), NULL, 0);
}

static __always_inline struct thread *add_thread(void)
{
	return bpf_task_storage_get(&threads, bpf_get_current_task_btf(), NULL,
				    BPF_LOCAL_STORAGE_GET_F_CREATE);
}

#endif
