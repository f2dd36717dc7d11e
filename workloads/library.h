/* SPDX-License-Identifier: MIT */
/*
 * The runtimes are loaded, not linked. So each API needs only its own, and OpenCL and HIP get the
 * ROCr that they were installed with.
 */
#ifndef KFDTRACE_WORKLOADS_LIBRARY_H
#define KFDTRACE_WORKLOADS_LIBRARY_H

#include <stdbool.h>

/* The layers under every API, from the bottom. A name stands for NAME.so, in any version. */
#define ROCR_LIBRARIES "libhsakmt", "libhsa-runtime64"

/* A declared function, from the libraries that are loaded. */
#define LOADED(function) ((__typeof__(function) *)library_function(#function))

/*
 * Loads those of @names that @rocm_path holds, in order, so that they take the place of the
 * system's. It must hold one. @names ends with NULL. A NULL @rocm_path loads nothing.
 */
bool library_substitute(const char *rocm_path, const char *const *names);

/* The library's file under @rocm_path, which the caller frees, or NULL. */
char *library_find(const char *rocm_path, const char *name);

/* Loads a library for LOADED(), from @rocm_path if it is there. @advice says how to get it. */
bool library_load(const char *rocm_path, const char *name, const char *advice);

/* Ends the program if no library has it. */
void *library_function(const char *name);

#endif
