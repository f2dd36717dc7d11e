/* SPDX-License-Identifier: MIT */
/* uthash, set to end the program as our own allocations do when memory runs out. */
#ifndef UTIL_HASH_H
#define UTIL_HASH_H

#include "util/alloc.h"

#define uthash_fatal(message) out_of_memory()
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
