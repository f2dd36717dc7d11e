/* SPDX-License-Identifier: MIT */
/* Takes the backend's place on an architecture whose system calls the BPF program does not know. */
#include "capture/source.h"
#include "util/message.h"

struct source *ebpf_source_new(const struct capture_options *options)
{
	(void)options;
	message("the eBPF backend exists only on x86-64");
	return NULL;
}
