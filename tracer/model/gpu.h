/* SPDX-License-Identifier: MIT */
/* GPUs are numbered in the order of the topology, and then as the driver names them. */
#ifndef MODEL_GPU_H
#define MODEL_GPU_H

#include <stdint.h>

#include "util/json.h"
#include "util/text.h"

/* Eight of the largest GPUs have 64 partitions. */
#define GPUS_MAX 512

struct gpu {
	uint32_t id;
	unsigned int number;
	uint16_t render_minor; /* 0 if unknown */
	uint32_t target;       /* 90006 for gfx906; 0 if unknown */
};

struct gpus {
	struct gpu list[GPUS_MAX];
	unsigned int count;
	uint32_t page_size; /* the CPU's, in which their SMI events count; 0 if unknown */
};

/* NULL for an id that is no GPU's. */
const struct gpu *gpus_find(const struct gpus *gpus, uint32_t id);
/* "gpu0", or "gpu_id 0x1234" for an id that is no GPU's. */
void text_add_gpu(struct text *text, const struct gpus *gpus, uint32_t id);
/* For an id that the driver has accepted. NULL for 0, or past the limit. */
struct gpu *gpus_learn(struct gpus *gpus, uint32_t id);
void gpus_learn_topology(struct gpus *gpus, json_object *nodes);

#endif
