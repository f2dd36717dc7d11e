/* SPDX-License-Identifier: MIT */
/* What the programs on the driver's functions share with the collector. */
#ifndef EBPF_DRIVER_SHARED_H
#define EBPF_DRIVER_SHARED_H

#include <kfdtrace/record.h>

/* One program serves many functions. A tag tells it which one this is. */
#define TAG_FUNCTION(tag) ((tag) & 0xffff)
#define TAG_ARGUMENTS_SHIFT 16
#define TAG_ARGUMENTS(tag) ((tag) >> TAG_ARGUMENTS_SHIFT & 0xff)
#define TAG_POINTER (1U << 24)   /* it returns one, rather than an int */
#define TAG_OUTERMOST (1U << 25) /* the system call enters the driver here */
/* In the instructions of a program that is copied for each function, where the tag goes. */
#define TAG_PLACEHOLDER 0x7a67a67a

#define STEPS_MAX 16U

/* It goes no further than the eBPF source. */
#define DRIVER_FAILURE (KFDT_FIRST_PRIVATE + 32)

/* A watched function failed during a call, which may yet succeed. */
struct driver_failure {
	struct kfdt_record head;
	int32_t value; /* a negative errno, or 0 for NULL */
	uint16_t function;
	uint16_t depth;
	uint32_t began,
		ended; /* counted in the call's entries to and returns from such functions */
};

#endif
