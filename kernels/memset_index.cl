/* SPDX-License-Identifier: MIT */
/* Compilers keep the name memset for themselves. */
kernel void memset_index(global uint *values, uint count)
{
	size_t i = get_global_id(0);

	if (i < count)
		values[i] = i;
}
