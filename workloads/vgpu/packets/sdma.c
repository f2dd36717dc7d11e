/* SPDX-License-Identifier: MIT */
/* The copy engine: the SDMA packets that ROCr sends. */
#include <stdio.h>

#include "packets.h"

#define LONGEST_PACKET 13
#define CHUNK_SIZE 65536U

#define COUNT_BITS 22
#define FILL_WORDS 2
#define ATOMIC_ADD_64 47
#define HDP_FLUSH_HEADER 8

/* A header's low half: the operation, below its variant. */
enum operation {
	SDMA_NOP = 0,
	SDMA_COPY_LINEAR = 1,
	SDMA_COPY_WINDOW = 1 | 4 << 8,
	SDMA_FENCE = 5,
	SDMA_TRAP = 6,
	SDMA_POLL = 8,
	SDMA_ATOMIC = 10,
	SDMA_FILL = 11,
	SDMA_TIMESTAMP = 13 | 2 << 8,
	SDMA_FLUSH_CACHES = 17 | 1 << 8,
};

static uint32_t bits(uint32_t word, unsigned first, unsigned count)
{
	return word >> first & ((1U << count) - 1);
}

static uint64_t pair(const uint32_t *words)
{
	return (uint64_t)words[1] << 32 | words[0];
}

/* SDMA has no way to report a bad packet, so it is a fault at the packet: see fetch(). */
static bool refuse(struct queue *queue, const char *what, uint32_t header)
{
	char reason[64];

	(void)snprintf(reason, sizeof(reason), "%s SDMA packet 0x%08x", what, header);
	queue_fault(queue, reason);
	return false;
}

static bool copy(struct queue *queue, uint64_t to, uint64_t from, uint32_t size)
{
	char chunk[CHUNK_SIZE];

	for (uint32_t done = 0; done < size; done += CHUNK_SIZE) {
		uint32_t part = size - done < CHUNK_SIZE ? size - done : CHUNK_SIZE;

		if (!queue_read(queue, from + done, chunk, part) ||
		    !queue_write(queue, to + done, chunk, part))
			return false;
	}
	return true;
}

static bool swaps_bytes(uint32_t parameters)
{
	return bits(parameters, 16, 2) || bits(parameters, 24, 2);
}

static bool copy_linear(struct queue *queue, const uint32_t *packet)
{
	if (swaps_bytes(packet[2]))
		return refuse(queue, "byte-swapping", packet[0]);
	return copy(queue, pair(&packet[5]), pair(&packet[3]), bits(packet[1], 0, COUNT_BITS) + 1);
}

/* @side is five words: a base address, an origin, and the pitches of a row and of a slice. */
static uint64_t row_address(const uint32_t *side, uint64_t y, uint64_t z, unsigned element_shift)
{
	uint64_t element = bits(side[2], 0, 14) +
			   (bits(side[2], 16, 14) + y) * (bits(side[3], 13, 19) + 1) +
			   (bits(side[3], 0, 11) + z) * (bits(side[4], 0, 28) + 1);

	return pair(side) + (element << element_shift);
}

static bool copy_window(struct queue *queue, const uint32_t *packet)
{
	unsigned shift = bits(packet[0], 29, 3);
	uint32_t row_size = (bits(packet[11], 0, 14) + 1) << shift;

	if (swaps_bytes(packet[12]))
		return refuse(queue, "byte-swapping", packet[0]);
	for (uint32_t z = 0; z <= bits(packet[12], 0, 11); z++)
		for (uint32_t y = 0; y <= bits(packet[11], 16, 14); y++)
			if (!copy(queue, row_address(&packet[6], y, z, shift),
				  row_address(&packet[1], y, z, shift), row_size))
				return false;
	return true;
}

static bool fill(struct queue *queue, const uint32_t *packet)
{
	uint32_t size = (bits(packet[4], 0, COUNT_BITS) | 3) + 1;
	uint32_t chunk[CHUNK_SIZE / sizeof(uint32_t)];

	if (bits(packet[0], 30, 2) != FILL_WORDS || bits(packet[0], 16, 2))
		return refuse(queue, "unsupported", packet[0]);
	for (size_t i = 0; i < CHUNK_SIZE / sizeof(uint32_t); i++)
		chunk[i] = packet[3];
	for (uint32_t done = 0; done < size; done += CHUNK_SIZE)
		if (!queue_write(queue, pair(&packet[1]) + done, chunk,
				 size - done < CHUNK_SIZE ? size - done : CHUNK_SIZE))
			return false;
	return true;
}

static bool fence(struct queue *queue, const uint32_t *packet)
{
	return queue_write(queue, pair(&packet[1]), &packet[3], sizeof(packet[3]));
}

static bool trap(struct queue *queue, const uint32_t *packet)
{
	queue_interrupt(queue, bits(packet[1], 0, 28));
	return true;
}

static bool poll_memory(struct queue *queue, const uint32_t *packet)
{
	uint32_t function = bits(packet[0], 28, 3);
	uint32_t wanted = packet[3];
	uint32_t value;

	if (packet[0] == HDP_FLUSH_HEADER)
		return true;
	if (!bits(packet[0], 31, 1) || function == 7)
		return refuse(queue, "unsupported", packet[0]);
	while (queue_read(queue, pair(&packet[1]), &value, sizeof(value))) {
		value &= packet[4];

		const bool met[] = { true,
				     value < wanted,
				     value <= wanted,
				     value == wanted,
				     value != wanted,
				     value >= wanted,
				     value > wanted };

		if (met[function])
			return true;
		queue_pause(queue);
	}
	return false;
}

static bool atomic(struct queue *queue, const uint32_t *packet)
{
	if (bits(packet[0], 25, 7) != ATOMIC_ADD_64)
		return refuse(queue, "unsupported", packet[0]);
	return queue_atomic_add(queue, pair(&packet[1]), pair(&packet[3]));
}

static bool timestamp(struct queue *queue, const uint32_t *packet)
{
	return queue_write(queue, pair(&packet[1]), &(uint64_t){ gpu_clock() }, sizeof(uint64_t));
}

static const struct format {
	enum operation operation;
	uint32_t words;
	bool (*run)(struct queue *queue, const uint32_t *packet); /* NULL if it has no effect */
} formats[] = {
	{ SDMA_NOP, 1, NULL },
	{ SDMA_COPY_LINEAR, 7, copy_linear },
	{ SDMA_COPY_WINDOW, LONGEST_PACKET, copy_window },
	{ SDMA_FENCE, 4, fence },
	{ SDMA_TRAP, 2, trap },
	{ SDMA_POLL, 6, poll_memory },
	{ SDMA_ATOMIC, 8, atomic },
	{ SDMA_FILL, 5, fill },
	{ SDMA_TIMESTAMP, 3, timestamp },
	{ SDMA_FLUSH_CACHES, 5, NULL },
};

static const struct format *format_of(uint32_t header)
{
	for (size_t i = 0; i < sizeof(formats) / sizeof(formats[0]); i++)
		if (formats[i].operation == bits(header, 0, 16))
			return &formats[i];
	return NULL;
}

/* A packet may wrap around the ring. This leaves the packet's address in queue->miss. */
static bool fetch(struct queue *queue, const struct ring *ring, uint64_t position, void *packet,
		  size_t size)
{
	size_t offset = position % ring->size;
	size_t first = size < ring->size - offset ? size : ring->size - offset;

	return queue_read(queue, ring->address, (char *)packet + first, size - first) &&
	       queue_read(queue, ring->address + offset, packet, first);
}

static bool run_packet(struct queue *queue, const struct ring *ring, uint64_t *position,
		       uint64_t end)
{
	uint32_t packet[LONGEST_PACKET];

	if (!fetch(queue, ring, *position, packet, sizeof(packet[0])))
		return false;

	const struct format *format = format_of(packet[0]);

	if (!format)
		return refuse(queue, "unknown", packet[0]);

	size_t padding = format->operation == SDMA_NOP ? bits(packet[0], 16, 14) : 0;
	size_t size = (format->words + padding) * sizeof(packet[0]);

	if (size > end - *position)
		return refuse(queue, "incomplete", packet[0]);
	if (format->run &&
	    !(fetch(queue, ring, *position, packet, size) && format->run(queue, packet)))
		return false;
	*position += size;
	return queue_write(queue, queue->read_pointer, position, sizeof(*position));
}

/* The doorbell holds the number of bytes ever submitted. */
void sdma_run(struct queue *queue)
{
	uint64_t position = 0;
	uint64_t end;
	struct ring ring;

	while (queue_poll(queue, &end, &ring)) {
		if (end == DOORBELL_NOT_RUNG || position >= end)
			queue_pause(queue);
		else if (run_packet(queue, &ring, &position, end))
			queue->idle_since = vgpu_now();
		else
			break;
	}
	packets_fault_on_miss(queue, "the copy engine");
}
