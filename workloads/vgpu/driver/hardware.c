/* SPDX-License-Identifier: MIT */
/* What surrounds a packet processor: page tables, the doorbell, interrupts and faults. */
#include <stdio.h>
#include <string.h>

#include "../packets/packets.h"
#include "ioctls.h"
#include "svm.h"

#define SHORTEST_PAUSE_NS 20000
#define LONGEST_PAUSE_NS 4000000

enum access {
	ACCESS_READ,
	ACCESS_WRITE,
	ACCESS_EXCHANGE, /* the data is two 64-bit words: what is expected, and what is desired */
};

static bool queue_is_stopped(const struct queue *queue)
{
	return queue->destroyed || queue->process->faulted;
}

/* Does as much of an access as lies in one buffer, and returns how much that was. */
static size_t access_buffer(struct queue *queue, struct miss *miss, enum access access,
			    uint64_t address, void *data, size_t size)
{
	struct transport *transport = queue->process->transport;
	const struct range *range = range_find(&queue->device->addresses, address);
	struct buffer svm;

	*miss = (struct miss){ .address = address, .write = access != ACCESS_READ };
	if (!range && !svm_find(queue->process, queue->device, address, &svm))
		return 0;

	const struct buffer *buffer = range ? range->object : &svm;
	uint64_t offset = (address - buffer->address) % buffer->size;
	uint64_t place = buffer->user_address + offset;

	if (size > buffer->size - offset)
		size = buffer->size - offset;
	if (access == ACCESS_READ)
		return transport_read(transport, buffer->store, place, data, size) ? size : 0;
	miss->read_only = !(buffer->flags & BUFFER_WRITABLE);
	if (miss->read_only)
		return 0;
	if (access == ACCESS_WRITE)
		return transport_write(transport, buffer->store, place, data, size) ? size : 0;

	uint64_t *words = data;

	if (!buffer->store)
		return transport_exchange(transport, place, words, words[1], size) ? size : 0;
	exchange_in_place((char *)transport_store_bytes(buffer->store) + place, words, words[1],
			  size);
	return size;
}

/* Under the lock, so that nothing is touched once UNMAP or DESTROY_QUEUE has returned. */
static bool access_memory(struct queue *queue, struct miss *miss, enum access access,
			  uint64_t address, void *data, size_t size)
{
	size_t done = 0;

	pthread_mutex_lock(&queue->process->lock);
	while (done < size && !queue_is_stopped(queue)) {
		size_t part = access_buffer(queue, miss, access, address + done,
					    (char *)data + done, size - done);

		if (!part)
			break;
		done += part;
	}
	pthread_mutex_unlock(&queue->process->lock);
	return done == size;
}

bool queue_read(struct queue *queue, uint64_t address, void *data, size_t size)
{
	return access_memory(queue, &queue->miss, ACCESS_READ, address, data, size);
}

bool queue_write(struct queue *queue, uint64_t address, const void *data, size_t size)
{
	return access_memory(queue, &queue->miss, ACCESS_WRITE, address, (void *)data, size);
}

static bool exchange(struct queue *queue, struct miss *miss, uint64_t address, uint64_t *expected,
		     uint64_t desired, size_t size)
{
	uint64_t words[] = { *expected, desired };

	*miss = (struct miss){ .address = address, .write = true };
	if (address % size || !access_memory(queue, miss, ACCESS_EXCHANGE, address, words, size))
		return false;
	*expected = words[0];
	return true;
}

/* It starts from the commonest case, a signal that goes from 1 to 0. */
bool queue_atomic_add(struct queue *queue, uint64_t address, uint64_t addend)
{
	uint64_t found = 1, old;

	do {
		old = found;
		if (!exchange(queue, &queue->miss, address, &found, old + addend, sizeof(found)))
			return false;
	} while (found != old);
	return true;
}

static bool unit_read(void *context, uint64_t address, void *data, size_t size)
{
	struct unit *unit = context;

	return access_memory(unit->queue, &unit->miss, ACCESS_READ, address, data, size);
}

static bool unit_write(void *context, uint64_t address, const void *data, size_t size)
{
	struct unit *unit = context;

	return access_memory(unit->queue, &unit->miss, ACCESS_WRITE, address, (void *)data, size);
}

static bool unit_exchange(void *context, uint64_t address, uint64_t *expected, uint64_t desired,
			  size_t size)
{
	struct unit *unit = context;

	return exchange(unit->queue, &unit->miss, address, expected, desired, size);
}

/* Only a store has a window: the program can take its own memory away without telling us. */
static struct isa_window find_window(const struct queue *queue, uint64_t address)
{
	const struct range *range = range_find(&queue->device->addresses, address);
	const struct buffer *buffer = range ? range->object : NULL;

	if (!buffer || !buffer->store || queue_is_stopped(queue))
		return (struct isa_window){ 0 };
	return (struct isa_window){
		.address = address - (address - range->start) % buffer->size,
		.size = buffer->size,
		.bytes = transport_store_bytes(buffer->store),
		.writable = buffer->flags & BUFFER_WRITABLE,
	};
}

static const struct isa_window *unit_open_window(void *context, uint64_t address)
{
	struct unit *unit = context;
	struct vgpu_process *process = unit->queue->process;

	pthread_mutex_lock(&unit->lock);
	for (size_t i = 0; i < UNIT_WINDOWS; i++)
		if (address - unit->windows[i].address < unit->windows[i].size)
			return &unit->windows[i];
	pthread_mutex_unlock(&unit->lock);
	pthread_mutex_lock(&process->lock);

	struct isa_window found = find_window(unit->queue, address), *window = NULL;

	if (found.size) {
		pthread_mutex_lock(&unit->lock);
		window = &unit->windows[unit->windows_found++ % UNIT_WINDOWS];
		*window = found;
	}
	pthread_mutex_unlock(&process->lock);
	return window;
}

static void unit_close_window(void *context)
{
	struct unit *unit = context;

	pthread_mutex_unlock(&unit->lock);
}

static void unit_interrupt(void *context, uint32_t event_id)
{
	struct unit *unit = context;

	queue_interrupt(unit->queue, event_id);
}

static bool unit_is_stopped(void *context)
{
	const struct unit *unit = context;

	return queue_is_stopped(unit->queue);
}

struct isa_memory unit_memory(struct unit *unit)
{
	return (struct isa_memory){
		.read = unit_read,
		.write = unit_write,
		.exchange = unit_exchange,
		.open_window = unit_open_window,
		.close_window = unit_close_window,
		.interrupt = unit_interrupt,
		.cancelled = unit_is_stopped,
		.context = unit,
	};
}

void queue_init_units(struct queue *queue)
{
	for (size_t i = 0; i < ISA_MAX_THREADS; i++)
		queue->units[i] = (struct unit){ queue, .lock = PTHREAD_MUTEX_INITIALIZER };
}

void queue_forget_windows(struct queue *queue)
{
	for (struct unit *unit = queue->units; unit < queue->units + ISA_MAX_THREADS; unit++) {
		pthread_mutex_lock(&unit->lock);
		memset(unit->windows, 0, sizeof(unit->windows));
		pthread_mutex_unlock(&unit->lock);
	}
}

void process_forget_windows(struct vgpu_process *process)
{
	for (uint32_t id = 0; id < process->queues.capacity; id++)
		if (id_find(&process->queues, id))
			queue_forget_windows(id_find(&process->queues, id));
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

/* The driver names the thread that acquired the VM, and says nothing of the queues that it stops.
 */
static void send_vm_fault(const struct device *device)
{
	char line[KFD_SMI_EVENT_MSG_SIZE];

	(void)snprintf(line, sizeof(line), "%x %x:%s\n", KFD_SMI_EVENT_VMFAULT,
		       device->owner.thread, device->owner.name);
	transport_send_smi_event(device->gpu, KFD_SMI_EVENT_VMFAULT, line);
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
	send_vm_fault(queue->device);
	pthread_mutex_lock(&process->lock);
	events_memory_fault(process, &fault);
	pthread_mutex_unlock(&process->lock);
}

bool queue_raise_exception(struct queue *queue, enum queue_exception exception, const char *reason)
{
	struct vgpu_process *process = queue->process;
	struct save_area_header header;
	uint64_t raised;

	pthread_mutex_lock(&process->lock);

	bool is_wanted =
		process->runtime_enabled && !queue_is_stopped(queue) &&
		!copy_from_user(process, &header, queue->save_area, sizeof(header)) &&
		!copy_from_user(process, &raised, header.exceptions_address, sizeof(raised));

	if (is_wanted) {
		transport_report("queue %u: %s", queue->id, reason);
		raised |= 1ULL << (exception - 1);
		copy_to_user(process, header.exceptions_address, &raised, sizeof(raised));
		events_set(process, header.event_id);
	}
	pthread_mutex_unlock(&process->lock);
	return is_wanted;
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
