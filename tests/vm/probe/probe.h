/* SPDX-License-Identifier: MIT */
/* Calls /dev/kfd and prints what it saw of each call as a line of JSON. It judges nothing. */
#ifndef TESTS_VM_PROBE_H
#define TESTS_VM_PROBE_H

#include <linux/kfd_ioctl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>

#define PAGE 4096
#define UNMAPPED 8
#define FILLER 0x55
#define FOR_EVER UINT32_MAX
#define EVENT_PAGE_OFFSET (2ULL << 62)
#define EVENT_PAGE_SIZE (KFD_SIGNAL_EVENT_LIMIT * sizeof(uint64_t))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* A buffer that a request's argument points to. It is static, so that its address is fixed. */
struct nested {
	const void *data;
	size_t size;
};

extern int kfd;

void require(bool success, const char *what);

/* Each of these makes one call, and prints it under @label. */
int probe_open(const char *label);
int probe_dup(const char *label, int fd);
void probe_close(const char *label, int fd);
void probe_mmap(const char *label, size_t length, uint64_t offset);
int probe_ioctl(const char *label, unsigned long request, void *argument, struct nested nested);

/* As probe_ioctl(), but on a copy of @args with known bytes behind it. */
int probe_send(const char *label, unsigned long request, void *args, struct nested nested);

#define NOTHING ((struct nested){ 0 })
#define SEND_WITH(nested, label, name, type, ...)                                              \
	probe_send(label, AMDKFD_IOC_##name, &(struct kfd_ioctl_##type##_args){ __VA_ARGS__ }, \
		   nested)
#define SEND(...) SEND_WITH(NOTHING, __VA_ARGS__)

uint32_t create_event(const char *label, uint32_t type, bool auto_reset);

/* The scenarios. Each starts with `kfd` open. */
void sweep(unsigned long request);
void scenario_plausible(void);
void scenario_dispatch(void);
void scenario_debugger(void);
void scenario_events(void);
void scenario_waits(void);
void scenario_signals(void);
void scenario_hang(void);
void scenario_fork(void);
void scenario_fds(void);

#endif
