/* SPDX-License-Identifier: MIT */
/* An interpreter for gfx906 machine code. It knows nothing of queues or of the driver. */
#ifndef VGPU_ISA_H
#define VGPU_ISA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Where flat addresses mean LDS and scratch, 4 GiB of each. The driver must report the same. */
#define ISA_LDS_APERTURE (UINT64_C(1) << 48)
#define ISA_SCRATCH_APERTURE (UINT64_C(2) << 48)

#define ISA_MAX_THREADS 16

/* A stretch of the GPU's address space that is plain memory on the host. */
struct isa_window {
	uint64_t address;
	uint64_t size;
	uint8_t *bytes;
	bool writable;
};

/* One thread's way into the GPU's address space. */
struct isa_memory {
	/* An access that is refused, in whole or in part, returns false. */
	bool (*read)(void *context, uint64_t address, void *data, size_t size);
	bool (*write)(void *context, uint64_t address, const void *data, size_t size);
	/* An atomic compare-and-swap of 4 or 8 aligned bytes. Leaves what it found in @expected. */
	bool (*exchange)(void *context, uint64_t address, uint64_t *expected, uint64_t desired,
			 size_t size);
	/*
	 * The fast way: returns the window around @address, or NULL if it has none. The window is
	 * closed within the instruction, and before any other call.
	 */
	const struct isa_window *(*open_window)(void *context, uint64_t address);
	void (*close_window)(void *context);
	/* Tells the driver to look at an event. */
	void (*interrupt)(void *context, uint32_t event_id);
	/* Polled now and then, so that a kernel that never ends can be stopped. */
	bool (*cancelled)(void *context);
	void *context;
};

/* Scratch memory, as the runtime describes it: room for some waves, one after another. */
struct isa_scratch {
	uint32_t resource[4];
	uint32_t wave_size; /* in bytes */
	uint32_t waves;     /* 0 if there is none */
};

struct isa_dispatch {
	uint64_t kernel_object; /* the kernel descriptor */
	uint64_t kernarg_address;
	uint64_t packet_address;
	uint64_t queue_address;
	uint64_t dispatch_id;
	uint32_t grid_size[3];
	uint16_t workgroup_size[3];
	uint32_t group_segment_size;
	uint32_t private_segment_size;
	struct isa_scratch scratch;
};

enum isa_outcome {
	ISA_COMPLETED,
	ISA_CANCELLED,
	ISA_READ_FAULT,
	ISA_WRITE_FAULT,
	ISA_UNSUPPORTED, /* an instruction, or a way of launching, that the interpreter lacks */
};

struct isa_fault {
	uint64_t address; /* that was refused; for ISA_UNSUPPORTED, the program counter */
	char reason[128];
	unsigned thread;
};

/*
 * Runs every workgroup of a dispatch, on up to @threads threads, with one of @memories for each.
 * The first is the caller's. Fills @fault when it ends in a fault.
 */
enum isa_outcome isa_run(const struct isa_dispatch *dispatch, const struct isa_memory *memories,
			 unsigned threads, struct isa_fault *fault);

#endif
