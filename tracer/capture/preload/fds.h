/* SPDX-License-Identifier: MIT */
/* Which file descriptors are /dev/kfd or an amdgpu render node. Every function keeps errno. */
#ifndef PRELOAD_FDS_H
#define PRELOAD_FDS_H

#include "capture/preload/self.h"

struct node {
	enum kfdt_device device;
	uint16_t minor;
};

/* Asks the kernel once for each fd, and then remembers. */
struct node fd_node(int fd);
/* What a path would open, by its name alone. */
struct node path_node(const struct caller *caller, const char *path);

/* Whatever closes an fd, or might put a device on one, must call one of these. */
void fd_forget(int fd);
void fd_forget_range(unsigned int first, unsigned int last);

/* The lowest fd from @first to @last that is remembered as a device, or -1. */
int fd_next_device(unsigned int first, unsigned int last);

#endif
