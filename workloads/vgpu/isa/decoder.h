/* SPDX-License-Identifier: MIT */
/* What the parts of the decoder share. */
#ifndef VGPU_ISA_DECODER_H
#define VGPU_ISA_DECODER_H

#include "instruction.h"

struct decoder {
	struct instruction *instruction;
	uint32_t first, second;
	unsigned vgprs;
	bool literal_allowed;
};

/* The first reason given is the one that is reported. */
static inline void refuse_if(struct decoder *decoder, bool condition, const char *reason)
{
	if (condition && !decoder->instruction->refusal)
		decoder->instruction->refusal = reason;
}

static inline const struct opcode *decode_opcode(struct decoder *decoder, enum format format,
						 unsigned number)
{
	const struct opcode *opcode = isa_find_opcode(format, number);

	refuse_if(decoder, !opcode, "unknown opcode");
	decoder->instruction->opcode = opcode;
	return opcode;
}

static inline unsigned type_dwords(enum type type)
{
	return (type_bits(type) + 31) / 32;
}

/* Each gives an absent operand for no dwords, or for the type NONE. */
struct operand isa_decode_sgpr(struct decoder *decoder, unsigned index, unsigned dwords);
struct operand isa_decode_vgpr(struct decoder *decoder, unsigned index, unsigned dwords);
struct operand isa_decode_source(struct decoder *decoder, unsigned field, enum type type);

void isa_decode_vop(struct decoder *decoder);
void isa_decode_vop3(struct decoder *decoder);
void isa_decode_smem(struct decoder *decoder);
void isa_decode_ds(struct decoder *decoder);
void isa_decode_flat(struct decoder *decoder);
void isa_decode_mubuf(struct decoder *decoder);

#endif
