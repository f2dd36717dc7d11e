/* SPDX-License-Identifier: MIT */
#ifndef UTIL_DEMANGLE_H
#define UTIL_DEMANGLE_H

#include <stdbool.h>

#include "util/text.h"

/* Adds a C++ symbol as its source spells it, and any other as it is. The result is not made safe.
 */
void text_add_demangled(struct text *text, const char *symbol, size_t length, bool with_parameters);

#endif
