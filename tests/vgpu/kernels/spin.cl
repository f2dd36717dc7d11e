/* SPDX-License-Identifier: MIT */
/* Counts *flag up from 0 to 1, then runs until someone else makes it 2. */
kernel void spin(volatile global uint *flag)
{
	*flag = 1;
	while (*flag != 2)
		;
}
