/* SPDX-License-Identifier: MIT */
/* The names of kernels, learnt as the program asks ROCr for the addresses that it will launch. */
#ifndef RUNTIME_KERNELS_H
#define RUNTIME_KERNELS_H

#include "capture/preload/runtime/functions.h"

void symbol_queried(const struct runtime_call *call);

/* NULL if unknown. It lasts while @state is locked. */
const char *kernel_name(const struct runtime_state *state, uint64_t object);

#endif
