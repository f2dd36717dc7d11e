/* SPDX-License-Identifier: MIT */
/*
 * Phase markers: name the steps of a program, and kfdtrace groups its calls under them.
 *
 *	kfdtrace_phase("load weights");
 *	...
 *	kfdtrace_phase_end();
 *
 * There is nothing to link. Untraced, a marker is one getenv() and no system call.
 */
#ifndef KFDTRACE_MARKER_H
#define KFDTRACE_MARKER_H

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>

/* kfdtrace sets this variable in the programs that it starts. */
#define KFDTRACE_MARKER_VARIABLE "KFDTRACE_SESSION"

/* A marker is an ioctl on no file, which a tracer can see from inside the process or the kernel. */
#define KFDTRACE_MARKER_FD (-1)
#define KFDTRACE_MARKER_REQUEST 0x6b664454UL

/* Longer names are cut to this many bytes. */
#define KFDTRACE_PHASE_NAME_MAX 255

/* Starts a phase of the calling process, and ends the one before it. Keeps errno. */
static inline void kfdtrace_phase(const char *name)
{
	int saved_errno = errno;

	if (name && getenv(KFDTRACE_MARKER_VARIABLE)) {
		const volatile char *next = name;

		/* eBPF cannot read a page that the program has not yet touched. */
		while (*next)
			next++;
		(void)ioctl(KFDTRACE_MARKER_FD, KFDTRACE_MARKER_REQUEST, name);
	}
	errno = saved_errno;
}

/* Ends the current phase without starting another. */
static inline void kfdtrace_phase_end(void)
{
	kfdtrace_phase("");
}

#endif
