/* SPDX-License-Identifier: MIT */
/* A program's own preloaded library, which looks up the real function as SHIM_LOOKUP says. */
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

int ioctl(int fd, unsigned long request, ...)
{
	const char *lookup = getenv("SHIM_LOOKUP");
	void *where = lookup && strcmp(lookup, "libc") == 0 ? dlopen(LIBC_SO, RTLD_NOW) : RTLD_NEXT;
	void *argument;
	va_list args;

	va_start(args, request);
	argument = va_arg(args, void *);
	va_end(args);
	dprintf(STDOUT_FILENO, "the shim saw %#lx\n", request);
	return ((__typeof__(ioctl) *)dlsym(where, "ioctl"))(fd, request, argument);
}
