/* SPDX-License-Identifier: MIT */
#ifndef TESTS_PRELOAD_EARLY_LIBRARY_H
#define TESTS_PRELOAD_EARLY_LIBRARY_H

/* The device, opened by the library's constructor. */
extern int early_fd;

#endif
