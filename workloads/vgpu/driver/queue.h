/* SPDX-License-Identifier: MIT */
/*
 * A queue, and the hardware around it as the packet processors see it. Each queue has a thread of
 * its own, so that one that waits for another does not stop it.
 */
#ifndef VGPU_QUEUE_H
#define VGPU_QUEUE_H

#include "isa.h"
#include "newer_abi.h"
#include "process.h"

#define DOORBELL_NOT_RUNG UINT64_MAX

struct ring {
	uint64_t address;
	uint32_t size;
};

/* The last access that the GPU's page tables refused. */
struct miss {
	uint64_t address;
	bool write;
	bool read_only;
};

#define UNIT_WINDOWS 8

/* What one of the threads that run a queue's kernels has to itself. */
struct unit {
	struct queue *queue;
	struct miss miss;
	pthread_mutex_t lock; /* held while a window is open; taken after the process's */
	struct isa_window windows[UNIT_WINDOWS]; /* onto the buffers that it used last */
	unsigned windows_found;
};

enum buffer_role {
	ROLE_WRITE_POINTER,
	ROLE_READ_POINTER,
	ROLE_RING,
	ROLE_END_OF_PIPE,
	ROLE_SAVE_AREA,
	ROLE_COUNT,
};

struct queue {
	struct vgpu_process *process;
	struct device *device;
	uint32_t type;
	uint32_t id;
	uint32_t slot;
	uint32_t doorbell;
	uint64_t read_pointer;
	uint64_t write_pointer;
	uint64_t save_area;
	struct ring ring;
	struct buffer *held[ROLE_COUNT];
	bool active;
	atomic_bool destroyed; /* its thread then frees it */
	struct unit units[ISA_MAX_THREADS];

	/* Only the queue's thread uses these. */
	struct miss miss;
	uint64_t idle_since;
};

/* queue_buffers.c. A queue's buffers are checked, and kept mapped, only since Linux 6.12. */
bool queue_hold_buffers(struct queue *queue, const struct kfd_ioctl_create_queue_args *args);
bool queue_hold_ring(struct queue *queue, uint64_t address, uint32_t size);
void queue_release_buffers(struct queue *queue);

void queue_init_units(struct queue *queue);

/* Both need the lock. Once they return, no kernel touches what was unmapped before the call. */
void queue_forget_windows(struct queue *queue);
void process_forget_windows(struct vgpu_process *process);

/*
 * The rest is for the queue's thread, which does not hold the lock. Whatever returns false ends the
 * queue's work: unless it was stopped, the access in queue->miss has failed.
 */
bool queue_read(struct queue *queue, uint64_t address, void *data, size_t size);
bool queue_write(struct queue *queue, uint64_t address, const void *data, size_t size);
bool queue_atomic_add(struct queue *queue, uint64_t address, uint64_t addend);
void queue_interrupt(struct queue *queue, uint32_t event_id);
struct isa_memory unit_memory(struct unit *unit);

/* Returns the doorbell's value, and the ring as it is now. Waits while the queue is inactive. */
bool queue_poll(struct queue *queue, uint64_t *doorbell, struct ring *ring);

/* Sleeps a little; longer, the longer it is since queue->idle_since. */
bool queue_pause(struct queue *queue);

/* Stops the process's queues, and tells the runtime of a memory fault at queue->miss. */
void queue_fault(struct queue *queue, const char *reason);

/* Returns false unless the runtime has asked, with RUNTIME_ENABLE, to hear of errors this way. */
bool queue_raise_exception(struct queue *queue, enum queue_exception exception, const char *reason);

/* The body of a queue's thread. */
void *queue_run(void *argument);

#endif
