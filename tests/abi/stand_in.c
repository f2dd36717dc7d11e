/* SPDX-License-Identifier: MIT */
#include "stand_in.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <sys/ioctl.h>

int (*stand_in_answer)(unsigned long request, void *argument);

int ioctl(int fd, unsigned long request, ...)
{
	__typeof__(ioctl) *next = dlsym(RTLD_NEXT, "ioctl");
	va_list rest;

	va_start(rest, request);
	void *argument = va_arg(rest, void *);
	va_end(rest);

	if (!stand_in_answer)
		return next(fd, request, argument);
	errno = stand_in_answer(request, argument);
	return errno ? -1 : 0;
}
