/* SPDX-License-Identifier: MIT */
/* The options that choose which calls to show. */
#ifndef CLI_FILTER_OPTIONS_H
#define CLI_FILTER_OPTIONS_H

#include "analysis/filter.h"
#include "cli/arguments.h"

/* getopt gives this plus a criterion. */
#define FILTER_OPTION 256

/* clang-format off */
#define FILTER_OPTIONS \
	{ "request", required_argument, NULL, FILTER_OPTION + BY_REQUEST }, \
	{ "pid", required_argument, NULL, FILTER_OPTION + BY_PROCESS }, \
	{ "tid", required_argument, NULL, FILTER_OPTION + BY_THREAD }, \
	{ "gpu", required_argument, NULL, FILTER_OPTION + BY_GPU }, \
	{ "object", required_argument, NULL, FILTER_OPTION + BY_OBJECT }, \
	{ "address", required_argument, NULL, FILTER_OPTION + BY_ADDRESS }, \
	{ "since", required_argument, NULL, FILTER_OPTION + BY_START }, \
	{ "until", required_argument, NULL, FILTER_OPTION + BY_END }, \
	{ "min-duration", required_argument, NULL, FILTER_OPTION + BY_DURATION }, \
	{ "failed", no_argument, NULL, FILTER_OPTION + BY_FAILURE }

#define FILTER_HELP \
	"Show only the calls that meet all of these. A list, with commas, means any of its items:\n" \
	"  --request NAME       CREATE_QUEUE, mmap, kernel...\n" \
	"  --pid PID, --tid TID a process, which can also be p2; a thread\n" \
	"  --gpu GPU            gpu0...\n" \
	"  --object NAME        the life of buf9, queue1 or event4\n" \
	"  --address ADDRESS    what lived there, and when\n" \
	"  --since TIME, --until TIME, --min-duration TIME\n" \
	"                       with a unit: 500us, 20ms, 1.5s\n" \
	"  --failed             those that failed\n"
/* clang-format on */

/* Takes getopt's result and its argument. Returns false after saying why. */
bool filter_options_take(struct filter *filter, int option, char *argument);

#endif
