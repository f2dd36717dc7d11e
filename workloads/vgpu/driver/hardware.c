/* SPDX-License-Identifier: MIT */
/* What surrounds a packet processor: page tables, the doorbell, interrupts and faults. */
#include "../packets/packets.h"
#include "ioctls.h"

/* The header of Linux 6.1 shifts a signed 1 into the sign bit for this flag. */
#define WRITABLE (1U << 31)

#define SHORTEST_PAUSE_NS 20000
#define LONGEST_PAUSE_NS 4000000

enum access {
	ACCESS_READ,
	ACCESS_WRITE,
	ACCESS_ADD,
};

bool queue_is_stopped(const struct queue *queue)
{
	return queue->destroyed || queue->process->faulted;
}

/* Does as much of an access as lies in one buffer, and returns how much that was. */
static size_t access_buffer(struct queue *queue, enum access access, uint64_t address, void *data,
			    size_t size)
{
	struct transport *transport = queue->process->transport;
	const struct range *range = range_find(&queue->device->addresses, address);

	queue->miss = (struct miss){ .address = address, .write = access != ACCESS_READ };
	if (!range)
		return 0;

	const struct buffer *buffer = range->object;
	uint64_t offset = (address - range->start) % buffer->size;
	uint64_t place = buffer->user_address + offset;

	if (size > buffer->size - offset)
		size = buffer->size - offset;
	if (access == ACCESS_READ)
		return transport_read(transport, buffer->store, place, data, size) ? size : 0;
	queue->miss.read_only = !(buffer->flags & WRITABLE);
	if (queue->miss.read_only)
		return 0;
	if (access == ACCESS_WRITE)
		return transport_write(transport, buffer->store, place, data, size) ? size : 0;
	if (address % sizeof(uint64_t))
		return 0;
	return transport_atomic_add(transport, buffer->store, place, *(uint64_t *)data) ? size : 0;
}

/* Under the lock, so that nothing is touched once UNMAP or DESTROY_QUEUE has returned. */
static bool access_memory(struct queue *queue, enum access access, uint64_t address, void *data,
			  size_t size)
{
	size_t done = 0;

	pthread_mutex_lock(&queue->process->lock);
	while (done < size && !queue_is_stopped(queue)) {
		size_t part = access_buffer(queue, access, address + done, (char *)data + done,
					    size - done);

		if (!part)
			break;
		done += part;
	}
	pthread_mutex_unlock(&queue->process->lock);
	return done == size;
}

bool queue_read(struct queue *queue, uint64_t address, void *data, size_t size)
{
	return access_memory(queue, ACCESS_READ, address, data, size);
}

bool queue_write(struct queue *queue, uint64_t address, const void *data, size_t size)
{
	return access_memory(queue, ACCESS_WRITE, address, (void *)data, size);
}

bool queue_atomic_add(struct queue *queue, uint64_t address, uint64_t addend)
{
	return access_memory(queue, ACCESS_ADD, address, &addend, sizeof(addend));
}

void queue_interrupt(struct queue *queue, uint32_t event_id)
{
	pthread_mutex_lock(&queue->process->lock);
	events_interrupt(queue->process, event_id);
	pthread_mutex_unlock(&queue->process->lock);
}

static void doze(const struct queue *queue)
{
	uint64_t pause = SHORTEST_PAUSE_NS + (vgpu_now() - queue->idle_since) / 8;

	nanosleep(&(struct timespec){ .tv_nsec =
					      pause < LONGEST_PAUSE_NS ? pause : LONGEST_PAUSE_NS },
		  NULL);
}

bool queue_pause(struct queue *queue)
{
	doze(queue);
	return !queue_is_stopped(queue);
}

bool queue_poll(struct queue *queue, uint64_t *doorbell, struct ring *ring)
{
	struct vgpu_process *process = queue->process;
	bool active;

	do {
		pthread_mutex_lock(&process->lock);
		active = queue->active && !queue_is_stopped(queue) &&
			 transport_read(process->transport, queue->device->doorbells,
					queue->doorbell * sizeof(*doorbell), doorbell,
					sizeof(*doorbell));
		*ring = queue->ring;
		pthread_mutex_unlock(&process->lock);
	} while (!active && queue_pause(queue));
	return active;
}

void queue_fault(struct queue *queue, const char *reason)
{
	struct vgpu_process *process = queue->process;
	struct kfd_hsa_memory_exception_data fault = {
		.failure = { .NotPresent = !queue->miss.read_only,
			     .ReadOnly = queue->miss.read_only },
		.va = queue->miss.address / VGPU_PAGE_SIZE * VGPU_PAGE_SIZE,
		.gpu_id = queue->device->gpu->id,
	};

	if (queue->destroyed || atomic_exchange(&process->faulted, true))
		return;
	transport_report("queue %u: %s", queue->id, reason);
	pthread_mutex_lock(&process->lock);
	events_memory_fault(process, &fault);
	pthread_mutex_unlock(&process->lock);
}

void *queue_run(void *argument)
{
	struct queue *queue = argument;
	struct vgpu_process *process = queue->process;

	queue->idle_since = vgpu_now();
	packets_run(queue);
	while (!queue->destroyed)
		doze(queue);
	pthread_mutex_lock(&process->lock);
	transport_free(process->transport, queue);
	pthread_mutex_unlock(&process->lock);
	return NULL;
}
