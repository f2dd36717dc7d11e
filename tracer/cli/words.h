/* SPDX-License-Identifier: MIT */
/* A command line in the making. It borrows its strings. Zero is a valid empty one. */
#ifndef CLI_WORDS_H
#define CLI_WORDS_H

#include <stdlib.h>

#include "util/alloc.h"

struct words {
	char **list; /* ends with NULL */
	size_t count;
};

static inline void words_add(struct words *words, const char *word)
{
	words->list = xreallocarray(words->list, words->count + 2, sizeof(*words->list));
	words->list[words->count++] = (char *)word;
	words->list[words->count] = NULL;
}

static inline void words_add_all(struct words *words, char *const *list)
{
	while (list && *list)
		words_add(words, *list++);
}

static inline void words_free(struct words *words)
{
	free(words->list);
}

#endif
