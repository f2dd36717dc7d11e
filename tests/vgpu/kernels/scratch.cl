/* SPDX-License-Identifier: MIT */
/* Sums i + j for j below 100, by way of an array that must live in scratch memory. */
kernel void scratch(global uint *out)
{
	volatile uint terms[100];
	uint i = get_global_id(0), total = 0;

	for (uint j = 0; j < 100; j++)
		terms[j] = i + j;
	for (uint j = 0; j < 100; j++)
		total += terms[(i + j) % 100];
	out[i] = total;
}
