/* SPDX-License-Identifier: MIT */
/* A peer for the benchmark: the tracer that people write in five minutes. It decodes nothing. */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "util/clock.h"

static __typeof__(ioctl) *next_ioctl;
static FILE *log_file;

__attribute__((constructor)) static void start(void)
{
	next_ioctl = (__typeof__(ioctl) *)dlsym(RTLD_NEXT, "ioctl");
	log_file = fopen("shim.log", "we");
	if (!log_file)
		abort();
}

int ioctl(int fd, unsigned long request, ...)
{
	void *argument;
	va_list args;
	int result;

	va_start(args, request);
	argument = va_arg(args, void *);
	va_end(args);

	result = next_ioctl(fd, request, argument);
	if (_IOC_TYPE(request) == 'K')
		fprintf(log_file, "%lu ioctl(%d, %#lx, %p) = %d\n", boottime_ns(), fd, request,
			argument, result);
	return result;
}
