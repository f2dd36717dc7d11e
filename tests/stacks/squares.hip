/* SPDX-License-Identifier: MIT */
/* Prints the sum of the first 1000 squares, by way of HIP's fill, copy and launch. */
#include <cstdio>
#include <cstdlib>
#include <hip/hip_runtime.h>

static void check(hipError_t error)
{
	if (error != hipSuccess) {
		fprintf(stderr, "%s\n", hipGetErrorString(error));
		exit(EXIT_FAILURE);
	}
}

__global__ void add_squares(const unsigned *numbers, unsigned count, unsigned *sum)
{
	unsigned i = blockIdx.x * blockDim.x + threadIdx.x;

	if (i < count)
		atomicAdd(sum, numbers[i] * numbers[i]);
}

int main()
{
	constexpr unsigned count = 1000;
	unsigned numbers[count], sum, *first, *second, *total;

	for (unsigned i = 0; i < count; i++)
		numbers[i] = i + 1;
	check(hipMalloc(&first, sizeof(numbers)));
	check(hipMalloc(&second, sizeof(numbers)));
	check(hipMalloc(&total, sizeof(sum)));
	check(hipMemcpy(first, numbers, sizeof(numbers), hipMemcpyHostToDevice));
	check(hipMemcpy(second, first, sizeof(numbers), hipMemcpyDeviceToDevice));
	check(hipMemcpy(total, numbers, sizeof(sum), hipMemcpyHostToDevice));
	check(hipMemset(total, 0, sizeof(sum)));
	add_squares<<<8, 128>>>(second, count, total);
	check(hipGetLastError());
	check(hipMemcpy(&sum, total, sizeof(sum), hipMemcpyDeviceToHost));
	printf("%u\n", sum);
}
