/* SPDX-License-Identifier: MIT */
kernel void fill(global uint *out, uint value, uint count)
{
	if (get_global_id(0) < count)
		out[get_global_id(0)] = value;
}
