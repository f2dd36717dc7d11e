/* SPDX-License-Identifier: MIT */
/* Scalar, flat, global and buffer accesses. Outside a window, each may cost a system call. */
#include <string.h>

#include "access.h"
#include "integer.h"
#include "masks.h"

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

static void refuse_access(struct wave *wave, bool write, uint64_t address)
{
	wave_fault(wave, write ? ISA_WRITE_FAULT : ISA_READ_FAULT,
		   write ? "write refused" : "read refused", address);
}

static bool transfer_or_fault(struct wave *wave, bool write, uint64_t address, void *data,
			      size_t size)
{
	if (transfer(wave, write, address, data, size))
		return true;
	refuse_access(wave, write, address);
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

/* Gives each lane its offset in @window; 0 if it is not in the request. Returns whether all fit. */
VECTORISED static bool fit_window(const struct isa_window *window, const struct request *request,
				  uint32_t *restrict offsets)
{
	uint64_t last = MIN(window->size - request->size, UINT32_MAX), strays = 0;
	uint32_t enabled[LANES];

	expand_mask(enabled, request->lanes);
	for (unsigned lane = 0; lane < LANES; lane++) {
		uint64_t offset =
			(request->addresses[lane] - window->address) & -(uint64_t)enabled[lane];

		offsets[lane] = offset;
		strays |= offset | (last - offset);
	}
	return window->size >= request->size && !bit(strays, 63);
}

/* Returns the bytes of a window that holds the whole request, which is then open, or NULL. */
static uint8_t *open_window(const struct isa_memory *memory, const struct request *request,
			    bool write, uint32_t *offsets)
{
	if (!request->lanes)
		return NULL;

	uint64_t first = request->addresses[__builtin_ctzll(request->lanes)];
	const struct isa_window *window = memory->open_window(memory->context, first);

	if (!window)
		return NULL;
	if ((window->writable || !write) && fit_window(window, request, offsets))
		return window->bytes;
	memory->close_window(memory->context);
	return NULL;
}

static bool load_directly(const struct isa_memory *memory, const struct request *request,
			  uint32_t *rows)
{
	uint32_t offsets[LANES];
	const uint8_t *bytes = open_window(memory, request, false, offsets);

	if (!bytes)
		return false;
	isa_gather(rows, bytes, offsets, request->size);
	memory->close_window(memory->context);
	for (uint64_t lanes = ~request->lanes; lanes;) {
		unsigned lane = take_lane(&lanes);

		for (unsigned row = 0; row < howmany(request->size, 4); row++)
			rows[row * LANES + lane] = 0;
	}
	return true;
}

/* Lanes outside the request load zero. */
static void load(struct wave *wave, const struct request *request, uint32_t *rows)
{
	if (load_directly(wave->group->memory, request, rows))
		return;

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
	const struct isa_memory *memory = wave->group->memory;
	uint8_t bytes[LANES * MAX_ACCESS];
	uint32_t offsets[LANES];
	uint8_t *window = open_window(memory, request, true, offsets);

	if (window) {
		isa_scatter(window, offsets, rows, request->size, request->lanes);
		memory->close_window(memory->context);
		return;
	}
	for (uint64_t lanes = request->lanes; lanes;) {
		struct span span = next_span(request, lanes, 0, offsets);

		isa_scatter(bytes, offsets, rows, request->size, span.lanes);
		if (!transfer_span(wave, true, request, span, bytes))
			return;
		lanes &= ~span.lanes;
	}
}

static void update_lane(struct wave *wave, const struct instruction *instruction, uint64_t address,
			unsigned lane, uint32_t *rows)
{
	const struct isa_memory *memory = wave->group->memory;
	unsigned size = instruction->opcode->size;
	uint64_t found = 0, old;

	if (address % size) {
		wave_unsupported(wave, "misaligned atomic");
		return;
	}
	if (!transfer_or_fault(wave, false, address, &found, size))
		return;
	do {
		uint64_t new = old = found;

		isa_combine(wave, instruction, lane, (uint8_t *)&new, rows);
		if (!memory->exchange(memory->context, address, &found, new, size))
			refuse_access(wave, true, address);
	} while (found != old && wave->state == RUNNING);
}

static void update(struct wave *wave, const struct instruction *instruction,
		   const struct request *request, uint32_t *rows)
{
	memset(rows, 0, sizeof(*rows) * 2 * LANES);
	for (uint64_t lanes = request->lanes; lanes && wave->state == RUNNING;) {
		unsigned lane = take_lane(&lanes);

		update_lane(wave, instruction, request->addresses[lane], lane, rows);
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

/*
 * Asks for @size bytes, @skip bytes into each lane's data, for the lanes that are in range. The
 * scalar offset counts towards the range, and only the sum of the other two wraps around.
 */
VECTORISED static void address_buffer(const struct wave *wave,
				      const struct instruction *instruction, unsigned skip,
				      unsigned size, struct request *restrict request)
{
	const uint32_t *resource = &wave->sgpr[instruction->base.index];
	const uint32_t *vector = vgpr_rows(wave, &instruction->source[ADDRESS]);
	uint32_t used = instruction->source[ADDRESS].kind == VGPR ? UINT32_MAX : 0;
	uint64_t start = (uint64_t)(uint32_t)read_scalar(wave, &instruction->scalar_offset) + skip;
	uint64_t base = join(bits(resource[1], 15, 0), resource[0]) + start;
	uint32_t limit = start + size <= resource[2] ? resource[2] - start - size + 1 : 0;
	uint32_t in_range[LANES];

	for (unsigned lane = 0; lane < LANES; lane++) {
		uint32_t offset = (vector[lane] & used) + instruction->offset[0];

		request->addresses[lane] = base + offset;
		in_range[lane] = offset < limit;
	}
	request->size = size;
	request->lanes = active_lanes(wave) & pack_mask(in_range);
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
