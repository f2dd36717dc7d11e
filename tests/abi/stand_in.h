/* SPDX-License-Identifier: MIT */
/* A driver that answers as it is told to. It is preloaded behind the tracer. */
#ifndef TESTS_ABI_STAND_IN_H
#define TESTS_ABI_STAND_IN_H

/* While this is set, it answers every ioctl. It returns an errno, or 0. */
extern int (*stand_in_answer)(unsigned long request, void *argument);

#endif
