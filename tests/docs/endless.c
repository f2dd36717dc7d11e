/* SPDX-License-Identifier: MIT */
/* The program of docs/tasks/hang.md: it launches a kernel that never ends, and waits for it. */
#include <stdio.h>

#include "rig.h"

int main(void)
{
	const hsa_dim3_t one = { 1, 1, 1 };
	hsa_signal_t done;
	void *flag;

	rig_start(NULL);
	flag = gpu_memory(sizeof(uint32_t));
	done = launch("spin", one, one, (const void *)&flag, sizeof(flag));
	puts("launched");
	assert_int_equal(fflush(stdout), 0);
	await_zero(done);
	return 0;
}
