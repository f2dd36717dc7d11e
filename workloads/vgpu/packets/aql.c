/* SPDX-License-Identifier: MIT */
/* The command processor: AQL packets, one at a time and in order. */
#include <inttypes.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>

#include "aql.h"
#include "packets.h"

#define PM4_TYPE(header) ((header) >> 30)
#define PM4_WORDS(header) (((header) >> 16 & 0x3fff) + 2)
#define PM4_OPCODE(header) ((header) >> 8 & 0xff)
#define PM4_BUFFER_WORDS(control) ((control) & 0xfffff)

enum pm4_opcode {
	PM4_NOP = 0x10,
	PM4_ACQUIRE_MEM = 0x58,
};

struct processor {
	struct queue *queue;
	uint64_t index;
	uint64_t slot; /* the packet's address */
	struct aql_packet packet;
	const char *actor;    /* who is to blame if an access misses */
	enum aql_error error; /* if the packet failed for another reason, which is... */
	char reason[192];
};

__attribute__((format(printf, 3, 4))) static bool refuse(struct processor *cp, enum aql_error error,
							 const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(cp->reason, sizeof(cp->reason), format, arguments);
	va_end(arguments);
	cp->error = error;
	return false;
}

/* On as many threads as there are cores that this one may use. */
static enum isa_outcome run_kernel(struct queue *queue, const struct isa_dispatch *dispatch,
				   struct isa_fault *fault)
{
	struct isa_memory memories[ISA_MAX_THREADS];
	cpu_set_t cores;

	for (size_t i = 0; i < ISA_MAX_THREADS; i++)
		memories[i] = unit_memory(&queue->units[i]);

	/* It fails only where there are more cores than a set can hold. */
	int threads =
		sched_getaffinity(0, sizeof(cores), &cores) ? ISA_MAX_THREADS : CPU_COUNT(&cores);

	return isa_run(dispatch, memories, threads, fault);
}

static bool dispatch_kernel(struct processor *cp)
{
	const struct aql_packet *packet = &cp->packet;
	struct isa_dispatch dispatch = {
		.kernel_object = packet->dispatch.kernel_object,
		.kernarg_address = packet->dispatch.kernarg_address,
		.packet_address = cp->slot,
		.queue_address = aql_descriptor(cp->queue),
		.dispatch_id = cp->index,
		.group_segment_size = packet->dispatch.group_segment_size,
		.private_segment_size = packet->dispatch.private_segment_size,
	};
	unsigned dimensions = packet->dispatch.setup & 3;
	struct isa_fault fault;

	if (!dimensions)
		return refuse(cp, AQL_BAD_DIMENSIONS, "a dispatch has no dimensions");
	for (unsigned i = 0; i < 3; i++) {
		dispatch.grid_size[i] = i < dimensions ? packet->dispatch.grid_size[i] : 1;
		dispatch.workgroup_size[i] =
			i < dimensions ? packet->dispatch.workgroup_size[i] : 1;
	}
	if (dispatch.private_segment_size && !scratch_acquire(cp->queue, &dispatch))
		return false;

	enum isa_outcome outcome = run_kernel(cp->queue, &dispatch, &fault);

	if (outcome == ISA_COMPLETED)
		return !dispatch.scratch.waves || scratch_release(cp->queue);
	if (outcome == ISA_UNSUPPORTED)
		return refuse(cp, AQL_ILLEGAL_INSTRUCTION, "kernel stopped at 0x%" PRIx64 ": %s",
			      fault.address, fault.reason);
	cp->actor = "a kernel";
	cp->queue->miss = cp->queue->units[fault.thread].miss;
	return false;
}

/* A dependency is met once its signal has been seen at 0, whatever happens to it afterwards. */
static bool await_dependencies(struct processor *cp, bool all)
{
	uint64_t *signals = cp->packet.barrier.signals;

	do {
		bool pending = false;

		for (size_t i = 0; i < AQL_DEPENDENCIES; i++) {
			int64_t value;

			if (!signals[i])
				continue;
			if (!signal_read(cp->queue, signals[i], &value))
				return false;
			if (value)
				pending = true;
			else if (all)
				signals[i] = 0;
			else
				return true;
		}
		if (all && !pending)
			return true;
	} while (queue_pause(cp->queue));
	return false;
}

static bool await_value(struct processor *cp)
{
	const struct aql_packet *packet = &cp->packet;
	uint32_t condition = packet->barrier_value.condition;
	int64_t wanted = packet->barrier_value.value;
	int64_t value;

	if (condition > AQL_AT_LEAST)
		return refuse(cp, AQL_BAD_VENDOR_PACKET, "unknown barrier condition %u", condition);
	if (!packet->barrier_value.signal)
		return true;
	while (signal_read(cp->queue, packet->barrier_value.signal, &value)) {
		value &= packet->barrier_value.mask;

		const bool met[] = { [AQL_EQUAL] = value == wanted,
				     [AQL_NOT_EQUAL] = value != wanted,
				     [AQL_LESS] = value < wanted,
				     [AQL_AT_LEAST] = value >= wanted };

		if (met[condition])
			return true;
		queue_pause(cp->queue);
	}
	return false;
}

/* The runtime sends PM4 commands only to flush caches, which this GPU does not have. */
static bool run_pm4_buffer(struct processor *cp)
{
	const struct aql_packet *packet = &cp->packet;
	uint64_t address = (uint64_t)packet->pm4.address_high << 32 | packet->pm4.address_low;
	uint32_t header;

	for (uint32_t at = 0; at < PM4_BUFFER_WORDS(packet->pm4.control); at += PM4_WORDS(header)) {
		if (!queue_read(cp->queue, address + at * sizeof(header), &header, sizeof(header)))
			return false;
		if (PM4_TYPE(header) != 3 ||
		    (PM4_OPCODE(header) != PM4_NOP && PM4_OPCODE(header) != PM4_ACQUIRE_MEM))
			return refuse(cp, AQL_BAD_VENDOR_PACKET, "unknown PM4 command 0x%08x",
				      header);
	}
	return true;
}

static bool execute(struct processor *cp)
{
	switch (cp->packet.type) {
	case AQL_KERNEL_DISPATCH:
		return dispatch_kernel(cp);
	case AQL_BARRIER_AND:
		return await_dependencies(cp, true);
	case AQL_BARRIER_OR:
		return await_dependencies(cp, false);
	case AQL_VENDOR:
		if (cp->packet.vendor_format == AQL_PM4_BUFFER)
			return run_pm4_buffer(cp);
		if (cp->packet.vendor_format == AQL_BARRIER_VALUE)
			return await_value(cp);
		return refuse(cp, AQL_BAD_VENDOR_PACKET, "unknown vendor packet format %u",
			      cp->packet.vendor_format);
	default:
		return refuse(cp, AQL_BAD_PACKET, "unknown AQL packet type %u", cp->packet.type);
	}
}

/* The producer writes the type last, so the rest is read only after that. */
static bool fetch(struct processor *cp)
{
	uint8_t type;

	while (queue_read(cp->queue, cp->slot, &type, sizeof(type))) {
		if (type != AQL_INVALID)
			return queue_read(cp->queue, cp->slot, &cp->packet, sizeof(cp->packet));
		queue_pause(cp->queue);
	}
	return false;
}

static bool stamp(struct queue *queue, uint64_t signal, uint64_t start)
{
	uint64_t times[] = { start, gpu_clock() };
	bool profiling;

	if (!aql_has_property(queue, QUEUE_PROPERTY_PROFILING, &profiling))
		return false;
	return !profiling || queue_write(queue, signal + SIGNAL_TIMESTAMPS, times, sizeof(times));
}

static bool retire(struct processor *cp, uint64_t start)
{
	struct queue *queue = cp->queue;
	uint64_t signal = cp->packet.completion_signal;

	cp->index++;
	if (!queue_write(queue, cp->slot, &(uint16_t){ AQL_INVALID }, sizeof(uint16_t)) ||
	    !queue_write(queue, queue->read_pointer, &cp->index, sizeof(cp->index)))
		return false;
	return !signal || (stamp(queue, signal, start) && signal_add(queue, signal, -1));
}

static bool run_packet(struct processor *cp, const struct ring *ring)
{
	cp->slot = ring->address + cp->index * sizeof(cp->packet) % ring->size;
	if (!fetch(cp))
		return false;

	uint64_t start = gpu_clock();

	return execute(cp) && retire(cp, start);
}

static enum queue_exception exception_for(enum aql_error error)
{
	switch (error) {
	case AQL_BAD_DIMENSIONS:
		return EXCEPTION_BAD_DIMENSIONS;
	case AQL_BAD_VENDOR_PACKET:
		return EXCEPTION_BAD_VENDOR_PACKET;
	case AQL_ILLEGAL_INSTRUCTION:
		return EXCEPTION_ILLEGAL_INSTRUCTION;
	default:
		return EXCEPTION_BAD_PACKET;
	}
}

/* The runtime hears of a bad packet from the driver, or else by the queue's error signal. */
static void report_failure(struct processor *cp)
{
	struct queue *queue = cp->queue;
	uint64_t signal;

	if (cp->error && queue_raise_exception(queue, exception_for(cp->error), cp->reason))
		return;
	if (!cp->error) {
		packets_fault_on_miss(queue, cp->actor);
	} else if (queue_read(queue, aql_descriptor(queue) + QUEUE_ERROR_SIGNAL, &signal,
			      sizeof(signal)) &&
		   signal) {
		transport_report("queue %u: %s", queue->id, cp->reason);
		if (!signal_add(queue, signal, cp->error))
			packets_fault_on_miss(queue, cp->actor);
	} else {
		queue->miss = (struct miss){ .address = cp->slot };
		queue_fault(queue, cp->reason);
	}
}

/* Producers may ring out of order, so the doorbell says only when to look at the write index. */
void aql_run(struct queue *queue)
{
	struct processor cp = { .queue = queue, .actor = "the packet processor" };
	uint64_t seen = DOORBELL_NOT_RUNG;
	uint64_t end = 0;
	uint64_t doorbell;
	struct ring ring;

	while (queue_poll(queue, &doorbell, &ring)) {
		if (doorbell != seen && !queue_read(queue, queue->write_pointer, &end, sizeof(end)))
			break;
		seen = doorbell;
		if (cp.index >= end)
			queue_pause(queue);
		else if (run_packet(&cp, &ring))
			queue->idle_since = vgpu_now();
		else
			break;
	}
	report_failure(&cp);
}
