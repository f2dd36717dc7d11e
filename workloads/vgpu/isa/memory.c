/* SPDX-License-Identifier: MIT */
/* Scalar, flat, global and buffer accesses. Each callback may cost a system call. */
#include <string.h>

#include "access.h"
#include "integer.h"

/* Where each lane goes, and how many bytes it moves. */
struct request {
	uint64_t addresses[LANES];
	uint64_t lanes;
	unsigned size;
};

/* Lanes that follow each other and touch one stretch of memory, with no gaps. */
struct span {
	uint64_t lanes;
	uint64_t address;
	uint32_t size;
};

static bool transfer(const struct wave *wave, bool write, uint64_t address, void *data, size_t size)
{
	const struct isa_memory *memory = wave->group->memory;

	if (address + size < address)
		return false;
	return write ? memory->write(memory->context, address, data, size)
		     : memory->read(memory->context, address, data, size);
}

static bool transfer_or_fault(struct wave *wave, bool write, uint64_t address, void *data,
			      size_t size)
{
	if (transfer(wave, write, address, data, size))
		return true;
	wave_fault(wave, write ? ISA_WRITE_FAULT : ISA_READ_FAULT,
		   write ? "write refused" : "read refused", address);
	return false;
}

/* The span that the first of @lanes starts. Gives each of its lanes an offset from @start. */
static struct span next_span(const struct request *request, uint64_t lanes, uint32_t start,
			     uint32_t *offsets)
{
	struct span span = { .address = request->addresses[__builtin_ctzll(lanes)] };

	while (lanes) {
		unsigned lane = take_lane(&lanes);
		uint64_t distance = request->addresses[lane] - span.address;

		if (distance > span.size)
			break;
		offsets[lane] = start + distance;
		span.size = MAX(span.size, distance + request->size);
		span.lanes |= lane_bit(lane);
	}
	return span;
}

/* A span that is refused is tried lane by lane: it may only have crossed into another buffer. */
static bool transfer_span(struct wave *wave, bool write, const struct request *request,
			  struct span span, uint8_t *bytes)
{
	if (transfer(wave, write, span.address, bytes, span.size))
		return true;
	while (span.lanes) {
		uint64_t address = request->addresses[take_lane(&span.lanes)];

		if (!transfer_or_fault(wave, write, address, bytes + (address - span.address),
				       request->size))
			return false;
	}
	return true;
}

/* Lanes outside the request load zero. */
static void load(struct wave *wave, const struct request *request, uint32_t *rows)
{
	uint8_t bytes[(1 + LANES) * MAX_ACCESS];
	uint32_t offsets[LANES] = { 0 }, used = MAX_ACCESS;

	memset(bytes, 0, used);
	for (uint64_t lanes = request->lanes; lanes;) {
		struct span span = next_span(request, lanes, used, offsets);

		if (!transfer_span(wave, false, request, span, bytes + used))
			return;
		used += span.size;
		lanes &= ~span.lanes;
	}
	isa_gather(rows, bytes, offsets, request->size);
}

static void store(struct wave *wave, const struct request *request, const uint32_t *rows)
{
	uint8_t bytes[LANES * MAX_ACCESS];
	uint32_t offsets[LANES];

	for (uint64_t lanes = request->lanes; lanes;) {
		struct span span = next_span(request, lanes, 0, offsets);

		isa_scatter(bytes, offsets, rows, request->size, span.lanes);
		if (!transfer_span(wave, true, request, span, bytes))
			return;
		lanes &= ~span.lanes;
	}
}

/* Atomic among the waves, which take turns, but not against the host. */
static void update(struct wave *wave, const struct instruction *instruction,
		   const struct request *request, uint32_t *rows)
{
	memset(rows, 0, sizeof(*rows) * 2 * LANES);
	for (uint64_t lanes = request->lanes; lanes;) {
		unsigned lane = take_lane(&lanes);
		uint8_t bytes[sizeof(uint64_t)];

		if (!transfer_or_fault(wave, false, request->addresses[lane], bytes, request->size))
			return;
		isa_combine(wave, instruction, lane, bytes, rows);
		if (!transfer_or_fault(wave, true, request->addresses[lane], bytes, request->size))
			return;
	}
}

/* @row is where in the instruction's data the request starts. */
static void access_memory(struct wave *wave, const struct instruction *instruction,
			  const struct request *request, unsigned row, uint32_t *rows)
{
	if (instruction->opcode->traits & ATOMIC)
		update(wave, instruction, request, rows);
	else if (instruction->opcode->traits & LOADS)
		load(wave, request, rows + row * LANES);
	else
		store(wave, request, isa_store_data(wave, instruction, rows) + row * LANES);
}

void isa_execute_smem(struct wave *wave, const struct instruction *instruction)
{
	uint64_t address = read_scalar(wave, &instruction->base) + instruction->offset[0] +
			   read_scalar(wave, &instruction->scalar_offset);

	transfer_or_fault(wave, false, address & ~UINT64_C(3),
			  &wave->sgpr[instruction->result.index], instruction->opcode->size);
}

/* Takes the lanes whose flat address means LDS out of @request, and returns them. */
static uint64_t split_apertures(struct wave *wave, const struct instruction *instruction,
				struct request *request)
{
	bool writes = instruction->opcode->traits & (STORES | ATOMIC);
	uint64_t local = 0;

	for (uint64_t lanes = request->lanes; lanes;) {
		unsigned lane = take_lane(&lanes);
		uint64_t address = request->addresses[lane];
		uint64_t offset = (uint32_t)address, aperture = address - offset;

		if (aperture == ISA_SCRATCH_APERTURE)
			wave_unsupported(wave, "scratch memory");
		if (aperture != ISA_LDS_APERTURE)
			continue;
		if (offset + request->size > wave->group->lds_size)
			wave_fault(wave, writes ? ISA_WRITE_FAULT : ISA_READ_FAULT,
				   "flat address beyond the LDS", address);
		local |= lane_bit(lane);
	}
	request->lanes &= ~local;
	return local;
}

static void access_flat_lds(struct wave *wave, const struct instruction *instruction,
			    const struct request *request, uint64_t lanes, uint32_t *rows)
{
	uint32_t addresses[LANES], local[ACCESS_ROWS];

	for (unsigned lane = 0; lane < LANES; lane++)
		addresses[lane] = request->addresses[lane];
	isa_access_lds(wave, instruction, addresses, lanes, local);
	for (unsigned i = 0; i < instruction->result.dwords * LANES; i++)
		if (bit(lanes, i % LANES))
			rows[i] = local[i];
}

void isa_execute_flat(struct wave *wave, const struct instruction *instruction)
{
	uint64_t base = read_scalar(wave, &instruction->base) + instruction->offset[0];
	const uint32_t *vector = vgpr_rows(wave, &instruction->source[ADDRESS]);
	bool wide = instruction->source[ADDRESS].dwords == 2;
	struct request request = { .lanes = active_lanes(wave), .size = instruction->opcode->size };
	uint32_t rows[ACCESS_ROWS];
	uint64_t local = 0;

	for (unsigned lane = 0; lane < LANES; lane++)
		request.addresses[lane] = base + (wide ? lane_pair(vector, lane) : vector[lane]);
	if (instruction->opcode->format == FLAT)
		local = split_apertures(wave, instruction, &request);
	if (wave->state == RUNNING)
		access_memory(wave, instruction, &request, 0, rows);
	if (wave->state != RUNNING)
		return;
	if (local)
		access_flat_lds(wave, instruction, &request, local, rows);
	isa_finish_load(wave, instruction, rows);
}

/* Asks for @size bytes, @skip bytes into each lane's data, for the lanes that are in range. */
static void address_buffer(const struct wave *wave, const struct instruction *instruction,
			   unsigned skip, unsigned size, struct request *request)
{
	const uint32_t *resource = &wave->sgpr[instruction->base.index];
	uint64_t base = join(bits(resource[1], 15, 0), resource[0]);
	uint64_t start = (uint64_t)(uint32_t)read_scalar(wave, &instruction->scalar_offset) +
			 instruction->offset[0] + skip;

	request->size = size;
	request->lanes = active_lanes(wave);
	for (unsigned lane = 0; lane < LANES; lane++) {
		uint64_t offset = start + read_lane(wave, &instruction->source[ADDRESS], lane);

		request->addresses[lane] = base + offset;
		if (offset + size > resource[2])
			request->lanes &= ~lane_bit(lane);
	}
}

static bool is_raw_buffer(struct wave *wave, const uint32_t *resource)
{
	if (resource[3] & BUFFER_ADDS_LANE)
		wave_unsupported(wave, "scratch memory");
	else if (bits(resource[1], 29, 16) || bit(resource[1], 31))
		wave_unsupported(wave, "buffer with a stride or swizzle");
	else if (!bits(resource[3], 18, 15))
		wave_unsupported(wave, "buffer with no data format");
	return wave->state == RUNNING;
}

/* What is out of range reads zero and is not written, dword by dword. */
void isa_execute_buffer(struct wave *wave, const struct instruction *instruction)
{
	unsigned size = instruction->opcode->size;
	struct request whole, part;
	uint32_t rows[ACCESS_ROWS];

	if (!active_lanes(wave) || !is_raw_buffer(wave, &wave->sgpr[instruction->base.index]))
		return;
	address_buffer(wave, instruction, 0, size, &whole);
	address_buffer(wave, instruction, 0, MIN(size, 4), &part);
	if (part.lanes == whole.lanes || instruction->opcode->traits & ATOMIC) {
		access_memory(wave, instruction, &whole, 0, rows);
	} else {
		for (unsigned row = 0; row < size / 4 && wave->state == RUNNING; row++) {
			address_buffer(wave, instruction, 4 * row, 4, &part);
			access_memory(wave, instruction, &part, row, rows);
		}
	}
	if (wave->state == RUNNING)
		isa_finish_load(wave, instruction, rows);
}
