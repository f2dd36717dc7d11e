/* SPDX-License-Identifier: MIT */
/* The options of `record`, which every command that traces a program takes. */
#ifndef CLI_RECORD_OPTIONS_H
#define CLI_RECORD_OPTIONS_H

#include "cli/arguments.h"

struct record_options {
	const char *output; /* a pattern, or NULL for no file */
	bool is_virtual;
	const char *transport;
	bool live;
	bool drop_when_full;
	bool synchronous;
	uint64_t timeout_ns;
	size_t flight_size;
};

enum record_option {
	OPTION_BACKEND = 256,
	OPTION_FLIGHT_RECORDER,
	OPTION_LIVE,
	OPTION_ON_FULL,
	OPTION_SYNC,
	OPTION_TIMEOUT,
	OPTION_TRANSPORT,
	OPTION_VIRTUAL,
	RECORD_OPTIONS_END,
};

#define RECORD_LETTERS "ho:"

/* clang-format off */
#define RECORD_OPTIONS \
	{ "backend", required_argument, NULL, OPTION_BACKEND }, \
	{ "flight-recorder", required_argument, NULL, OPTION_FLIGHT_RECORDER }, \
	{ "help", no_argument, NULL, 'h' }, \
	{ "live", no_argument, NULL, OPTION_LIVE }, \
	{ "on-full", required_argument, NULL, OPTION_ON_FULL }, \
	{ "output", required_argument, NULL, 'o' }, \
	{ "sync", no_argument, NULL, OPTION_SYNC }, \
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT }, \
	{ "transport", required_argument, NULL, OPTION_TRANSPORT }, \
	{ "virtual", no_argument, NULL, OPTION_VIRTUAL }
/* clang-format on */

#define RECORD_HELP                                                                              \
	"  --backend preload       how to capture calls\n"                                       \
	"  --virtual               run on the virtual GPU\n"                                     \
	"  --transport inproc      how the virtual GPU is reached\n"                             \
	"  --live                  print the timeline as it happens\n"                           \
	"  --timeout SECONDS       then say what each thread is waiting in, and kill them all\n" \
	"  --sync                  put each call on disk before making it, in case the kernel "  \
	"dies\n"                                                                                 \
	"  --on-full wait|drop     when the collector lags: wait (the default), or drop and "    \
	"count\n"                                                                                \
	"  --flight-recorder SIZE  keep only the latest calls, such as 64M of them, and write "  \
	"them\n"                                                                                 \
	"                          when the program ends or kfdtrace gets SIGUSR2\n"             \
	"  -h, --help              print this text\n"

/* Each returns false after saying why. The first takes getopt's result and optarg. */
bool record_options_take(struct record_options *options, int option);
bool record_options_agree(const struct record_options *options);

#endif
