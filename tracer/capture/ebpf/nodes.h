/* SPDX-License-Identifier: MIT */
/* The devices to watch, as the BPF program will know them. */
#ifndef EBPF_NODES_H
#define EBPF_NODES_H

#include <sys/stat.h>
#include <sys/types.h>

#include "capture/ebpf/shared.h"

/* /dev/kfd and any stand-ins for render nodes, as we and @pid see them. Returns how many. */
unsigned int nodes_find(struct watched_node nodes[NODES_MAX], pid_t pid);
void nodes_find_other_drivers(bool has_other_driver[RENDER_MINORS]);

/* Which device @file is, if any: what the BPF program would say of it. */
struct watched_node nodes_classify(const struct watched_node *nodes, unsigned int count,
				   const struct settings *settings, const struct stat *file);

#endif
