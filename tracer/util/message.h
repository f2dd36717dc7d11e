/* SPDX-License-Identifier: MIT */
#ifndef UTIL_MESSAGE_H
#define UTIL_MESSAGE_H

#include "util/macros.h"

/* One line on standard error. Its arguments may hold any bytes. */
void message(const char *format, ...) PRINTF_LIKE(1, 2);

/* What to say of a part that the Meson option @option left out of the build. */
#define LEFT_OUT(part, option) \
	"this kfdtrace was built without " part " (Meson's -D" option "=enabled adds that)"

#endif
