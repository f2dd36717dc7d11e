/* SPDX-License-Identifier: MIT */
/* The simulated chips. */
#ifndef VGPU_GPU_H
#define VGPU_GPU_H

#include <stdint.h>

#include "settings.h"

#define FIRST_RENDER_MINOR 128
#define GPU_CLOCK_KHZ 100000
#define GPU_ADDRESS_LIMIT (1ULL << 47)
#define SYSTEM_MEMORY_SIZE (16ULL << 30)

struct gpu {
	const char *name;
	uint32_t node; /* in the topology, where the CPU is node 0 */
	uint32_t id;
	uint32_t render_minor;
	uint32_t gfx_version;
	uint32_t pci_device;
	uint32_t pci_revision;
	uint32_t compute_units;
	uint32_t sdma_engines;
	uint32_t sdma_queues_per_engine;
	uint64_t vram_size;
};

/* vgpu_start() fills these in. */
extern struct gpu gpus[GPU_LIMIT];
extern uint32_t gpu_count;

uint64_t gpu_clock(void);

#endif
