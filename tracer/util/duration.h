/* SPDX-License-Identifier: MIT */
#ifndef UTIL_DURATION_H
#define UTIL_DURATION_H

#include <stdbool.h>
#include <stdint.h>

/* "500us", "20ms", "1.5s". Returns false for anything else, or for more than thirty years. */
bool read_duration(const char *text, uint64_t *ns);

#endif
