/* SPDX-License-Identifier: MIT */
/* uthash, set to end the program as our own allocations do when memory runs out. */
#ifndef UTIL_HASH_H
#define UTIL_HASH_H

#include <stdint.h>
#include <string.h>

#include "util/alloc.h"

#define uthash_fatal(message) out_of_memory()
/* Most keys are a word or two, for which this is several times faster than uthash's own. */
#define HASH_FUNCTION(key, size, hash) ((hash) = hash_key(key, size))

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

static inline uint64_t folded_product(uint64_t a, uint64_t b)
{
	__uint128_t product = (__uint128_t)a * b;

	return product ^ product >> 64;
}

/* For tables alone. It varies with where the program is loaded, so a file cannot aim at a bucket.
 */
static inline uint64_t hash_key(const void *key, size_t size)
{
	const uint64_t odd = 0x9e3779b97f4a7c15;
	uint64_t hash = (uintptr_t)out_of_memory * odd + size, word = 0;
	const char *bytes = key;

	if (size < sizeof(word)) {
		memcpy(&word, key, size);
		return folded_product(hash ^ word, odd);
	}
	for (size_t done = 0; done + sizeof(word) < size; done += sizeof(word)) {
		memcpy(&word, bytes + done, sizeof(word));
		hash = folded_product(hash ^ word, odd);
	}
	memcpy(&word, bytes + size - sizeof(word), sizeof(word));
	return folded_product(hash ^ word, odd);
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
