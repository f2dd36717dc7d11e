/* SPDX-License-Identifier: MIT */
/* A path to a library that LD_PRELOAD can hold. The virtual GPU's launcher uses this too. */
#ifndef UTIL_PRELOADABLE_H
#define UTIL_PRELOADABLE_H

#include <limits.h>

#define PRELOAD_SEPARATORS ": "

/* A format, for the two paths and the error. */
#define NOT_PRELOADABLE                                                                          \
	"LD_PRELOAD cannot hold the path %s, and the link %s cannot be made: %s. Set TMPDIR to " \
	"another directory"

/* Gives the absolute @path itself, or else a link to it. Returns 0 or a negative errno. */
int preloadable_path(const char *path, char usable[static PATH_MAX]);

#endif
