/* SPDX-License-Identifier: MIT */
/* Freed blocks of one size, kept for the next use. Zero is a valid empty list. */
#ifndef UTIL_SPARES_H
#define UTIL_SPARES_H

#include <stdlib.h>

#include "util/alloc.h"

#ifndef __has_feature
#define __has_feature(name) 0
#endif

/* ASan must see every block go. */
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define SPARES_MAX 0
#else
#define SPARES_MAX 4096
#endif

struct spares {
	void *first;
	int count;
};

/* Its bytes are not set. */
static inline void *spares_take(struct spares *spares, size_t size)
{
	void **block = spares->first;

	if (!block)
		return xreallocarray(NULL, 1, size);
	spares->first = *block;
	spares->count--;
	return block;
}

static inline void spares_give(struct spares *spares, void *block)
{
	if (spares->count >= SPARES_MAX) {
		free(block);
		return;
	}
	*(void **)block = spares->first;
	spares->first = block;
	spares->count++;
}

#endif
