/* SPDX-License-Identifier: MIT */
/*
 * The three opcodes that a compiler wraps around a reciprocal to divide. The first moves the
 * operands away from the ends of the exponent range, the second moves the quotient back, and the
 * third deals with zeros, infinities and NaNs. @type is F32 or F64.
 */
#ifndef VGPU_ISA_DIVISION_H
#define VGPU_ISA_DIVISION_H

#include "instruction.h"

/* @value is one of the other two. Sets @rescale to whether the quotient changes. */
double isa_div_scale(enum type type, double value, double denominator, double numerator,
		     uint32_t *rescale);

/* @sum is a * b + c, rounded. The result, once converted to @type, was rounded only once. */
long double isa_div_rescale(double sum, enum type type, double a, double b, double c);

double isa_div_fixup(enum type type, double quotient, double denominator, double numerator);

#endif
