/* SPDX-License-Identifier: MIT */
/* Which file descriptors are /dev/kfd or an amdgpu render node. Every function keeps errno. */
#ifndef PRELOAD_FDS_H
#define PRELOAD_FDS_H

#include "capture/preload/self.h"

struct node {
	enum kfdt_device device;
	uint16_t minor;
};

/* Asks the kernel, unless @fd is remembered as some other file. */
struct node fd_node(int fd);
/* Asks the kernel only if nothing is remembered, or if @request casts doubt on what is. */
struct node fd_node_for_ioctl(int fd, unsigned long request);
/* Never asks: for an fd that has just been closed. */
struct node fd_remembered_node(int fd);
/* What a path would open, by its name alone. */
struct node path_node(const struct caller *caller, const char *path);

/* Whatever closes an fd, or might put a device on one, must call one of these. */
void fd_forget(int fd);
void fd_forget_range(unsigned int first, unsigned int last);

/* The lowest fd from @first to @last that is remembered as a device, or -1. */
int fd_next_device(unsigned int first, unsigned int last);

#endif
