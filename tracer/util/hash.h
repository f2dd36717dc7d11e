/* SPDX-License-Identifier: MIT */
/* uthash, set to end the program as our own allocations do when memory runs out. */
#ifndef UTIL_HASH_H
#define UTIL_HASH_H

#include <stdint.h>
#include <string.h>

#include "util/alloc.h"

#define uthash_fatal(message) out_of_memory()
/* Most keys are a word or two, for which this is several times faster than uthash's own. */
#define HASH_FUNCTION(key, size, hash) ((hash) = hash_bytes(key, size))

static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ (hash >> 29)) * 0xbf58476d1ce4e5b9 + value;
	hash = (hash ^ (hash >> 31)) * 0x94d049bb133111eb;
	return hash ^ (hash >> 32);
}

static inline uint64_t hash_bytes(const void *data, size_t size)
{
	uint64_t hash = size;

	for (size_t done = 0; done < size; done += sizeof(hash)) {
		uint64_t word = 0;

		memcpy(&word, (const char *)data + done, MIN(size - done, sizeof(word)));
		hash = hash_mix(hash, word);
	}
	return hash;
}

#include <uthash.h>

/* Empties a table, and gives each item to @dispose. */
#define HASH_DRAIN(table, dispose)                        \
	do {                                              \
		__typeof__(table) item_ = (table), next_; \
		HASH_CLEAR(hh, table);                    \
		for (; item_; item_ = next_) {            \
			next_ = item_->hh.next;           \
			dispose(item_);                   \
		}                                         \
	} while (0)

#endif
