/* SPDX-License-Identifier: MIT */
#include "access.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "registers are copied to GPU memory");

/* Inlined for each size, so that the copies become plain moves. */
static inline void gather(uint32_t *restrict row, const uint8_t *bytes, const uint32_t *offsets,
			  unsigned size)
{
	for (unsigned lane = 0; lane < LANES; lane++) {
		uint32_t value = 0;

		memcpy(&value, bytes + offsets[lane], size);
		row[lane] = value;
	}
}

/* A tiled dgemm spends most of its time here, and compilers do not find these shuffles. */
static void gather_pairs(uint32_t *restrict rows, const uint8_t *bytes, const uint32_t *offsets)
{
	typedef uint32_t four_words __attribute__((vector_size(16)));
	typedef uint64_t two_pairs __attribute__((vector_size(16)));

	for (unsigned lane = 0; lane < LANES; lane += 4) {
		uint64_t pairs[4];

		for (unsigned i = 0; i < 4; i++)
			memcpy(&pairs[i], bytes + offsets[lane + i], sizeof(*pairs));

		four_words a = (four_words)(two_pairs){ pairs[0], pairs[1] };
		four_words b = (four_words)(two_pairs){ pairs[2], pairs[3] };
		four_words low = __builtin_shufflevector(a, b, 0, 2, 4, 6);
		four_words high = __builtin_shufflevector(a, b, 1, 3, 5, 7);

		memcpy(rows + lane, &low, sizeof(low));
		memcpy(rows + LANES + lane, &high, sizeof(high));
	}
}

void isa_gather(uint32_t *restrict rows, const uint8_t *bytes, const uint32_t *offsets,
		unsigned size)
{
	for (; size >= 8; size -= 8, bytes += 8, rows += 2 * LANES)
		gather_pairs(rows, bytes, offsets);
	if (size == 4)
		gather(rows, bytes, offsets, 4);
	else if (size == 2)
		gather(rows, bytes, offsets, 2);
	else if (size == 1)
		gather(rows, bytes, offsets, 1);
}

void isa_scatter(uint8_t *restrict bytes, const uint32_t *offsets, const uint32_t *rows,
		 unsigned size, uint64_t lanes)
{
	while (lanes) {
		unsigned lane = take_lane(&lanes);
		uint8_t *place = bytes + offsets[lane];

		if (size < 4)
			memcpy(place, &rows[lane], size);
		for (unsigned i = 0; i < size / 4; i++)
			memcpy(place + 4 * i, &rows[i * LANES + lane], 4);
	}
}

const uint32_t *isa_store_data(const struct wave *wave, const struct instruction *instruction,
			       uint32_t *spare)
{
	const uint32_t *rows = vgpr_rows(wave, &instruction->source[DATA]);

	if (!(instruction->opcode->traits & HIGH_HALF))
		return rows;
	for (unsigned lane = 0; lane < LANES; lane++)
		spare[lane] = rows[lane] >> 16;
	return spare;
}

void isa_finish_load(struct wave *wave, const struct instruction *instruction, uint32_t *rows)
{
	const uint32_t *old = vgpr_rows(wave, &instruction->result);
	unsigned traits = instruction->opcode->traits, size = instruction->opcode->size;

	if (instruction->result.kind == ABSENT || rows == old)
		return;
	for (unsigned lane = 0; size < 4 && lane < LANES; lane++) {
		uint32_t value = traits & SIGNED ? sign_extend(rows[lane], 8 * size) : rows[lane];

		if (traits & LOW_HALF)
			value = (old[lane] & 0xffff0000) | (value & 0xffff);
		else if (traits & HIGH_HALF)
			value = value << 16 | (old[lane] & 0xffff);
		rows[lane] = value;
	}
	isa_write_vector(wave, &instruction->result, rows, active_lanes(wave));
}

void isa_combine(const struct wave *wave, const struct instruction *instruction, unsigned lane,
		 uint8_t *bytes, uint32_t *rows)
{
	const struct opcode *opcode = instruction->opcode;
	uint64_t old = 0, data = read_lane(wave, &instruction->source[DATA], lane);

	memcpy(&old, bytes, opcode->size);
	set_lane_pair(rows, lane, old);
	if (opcode->traits & SIGNED) {
		old = sign_extend(old, 8 * opcode->size);
		data = sign_extend(data, 8 * opcode->size);
	}

	uint64_t new =
		opcode->combine(old, data, read_lane(wave, &instruction->source[DATA2], lane));

	memcpy(bytes, &new, opcode->size);
}
