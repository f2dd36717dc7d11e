/* SPDX-License-Identifier: MIT */
/* Attaches the programs for --kernel to the driver's functions. */
#ifndef EBPF_DRIVER_H
#define EBPF_DRIVER_H

#include <stdbool.h>

struct capture_bpf;

/* Before the object is loaded. */
void driver_choose_programs(struct capture_bpf *bpf, bool wanted);
/* After it is loaded. Returns NULL after saying why. */
struct driver *driver_attach(struct capture_bpf *bpf);
/* Takes NULL. */
void driver_detach(struct driver *driver);

#endif
