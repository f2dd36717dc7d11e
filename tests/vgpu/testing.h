/* SPDX-License-Identifier: MIT */
/* cmocka, with the headers that it needs before its own. */
#ifndef TESTS_VGPU_TESTING_H
#define TESTS_VGPU_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#endif
