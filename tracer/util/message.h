/* SPDX-License-Identifier: MIT */
#ifndef UTIL_MESSAGE_H
#define UTIL_MESSAGE_H

#include "util/macros.h"

/* One line on standard error. Its arguments may hold any bytes. */
void message(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
