/* SPDX-License-Identifier: MIT */
/* The programs and libraries that come with kfdtrace. They are kept beside it. */
#ifndef CLI_COMPANION_H
#define CLI_COMPANION_H

#define PRELOAD_LIBRARY "libkfdtrace-preload.so"
#define VIRTUAL_LIBRARY "libkfdtrace-vgpu.so"
#define VIRTUAL_PROGRAM "kfdtrace-virtual"
#define WORKLOAD_PROGRAM "kfdtrace-workload"

/* The caller frees it. */
char *companion_path(const char *name);

/* Each of these returns only if it fails, after saying why. */

/* Becomes the virtual GPU's launcher, with @arguments. */
void exec_virtual(char *const *arguments);
/* Starts our command in @argv again, with this process on the virtual GPU. @transport may be NULL.
 */
void restart_on_virtual_gpu(char *const *argv, const char *transport);

#endif
