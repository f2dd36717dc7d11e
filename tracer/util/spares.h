/* SPDX-License-Identifier: MIT */
/* Freed blocks of one size, kept for the next use. Zero is a valid empty list. */
#ifndef UTIL_SPARES_H
#define UTIL_SPARES_H

#include <stdlib.h>
#include <string.h>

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

/* Only its first @cleared bytes are zero. Both sizes should be constants. */
static inline __attribute__((always_inline)) void *spares_take(struct spares *spares, size_t size,
							       size_t cleared)
{
	const size_t step = 32;
	char *block = spares->first;

	if (block) {
		spares->first = *(void **)block;
		spares->count--;
	} else {
		block = xreallocarray(NULL, 1, size);
	}
	/* In one piece, gcc would use `rep stos`, which is slow to start. */
#pragma GCC unroll 16
	for (size_t done = 0; done < cleared; done += step)
		memset(block + MIN(done, cleared - step), 0, step);
	return block;
}

#define SPARES_NEW(spares, type) ((type *)spares_take(spares, sizeof(type), sizeof(type)))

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
