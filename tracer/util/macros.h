/* SPDX-License-Identifier: MIT */
#ifndef UTIL_MACROS_H
#define UTIL_MACROS_H

#include <sys/param.h> /* MIN and MAX */

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (1ULL << (n))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

#endif
