/* SPDX-License-Identifier: MIT */
/* The word has the encoding of a scalar instruction, and an opcode that gfx906 does not have. */
kernel void illegal(void)
{
	__asm__ volatile(".long 0xbfff0000");
}
