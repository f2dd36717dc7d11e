/* SPDX-License-Identifier: MIT */
/* Loads the BPF program with its settings, and attaches it. */
#ifndef EBPF_LOADER_H
#define EBPF_LOADER_H

#include "capture/capture.h"
#include "capture/ebpf/driver.h"
#include "capture/ebpf/shared.h"

#include "capture.skel.h"

/* Returns NULL after saying what is needed. *@driver is NULL unless the options ask for it. */
struct capture_bpf *loader_start(const struct capture_options *options, struct driver **driver);

/* Returns 0, -EEXIST if it is already traced, or another negative errno. */
int loader_follow(struct capture_bpf *bpf, pid_t pid, struct traced_process state);

#endif
