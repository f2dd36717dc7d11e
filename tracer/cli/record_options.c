/* SPDX-License-Identifier: MIT */
#include "cli/record_options.h"

#include "cli/trace_name.h"
#include "util/message.h"

#define FLIGHT_SIZE_MIN 4096

bool record_options_take(struct record_options *options, int option)
{
	static const char *const backends[] = { "preload", NULL };
	static const char *const transports[] = { "inproc", NULL };
	static const char *const policies[] = { "wait", "drop", NULL };
	unsigned int choice;

	switch (option) {
	case 'o':
		options->output = optarg;
		return trace_name_is_valid(optarg);
	case OPTION_BACKEND:
		return parse_choice("--backend", optarg, backends, &choice);
	case OPTION_FLIGHT_RECORDER:
		return parse_size("--flight-recorder", optarg, FLIGHT_SIZE_MIN,
				  &options->flight_size);
	case OPTION_LIVE:
		options->live = true;
		return true;
	case OPTION_ON_FULL:
		if (!parse_choice("--on-full", optarg, policies, &choice))
			return false;
		options->drop_when_full = choice == 1;
		return true;
	case OPTION_SYNC:
		options->synchronous = true;
		return true;
	case OPTION_TIMEOUT:
		return parse_seconds("--timeout", optarg, &options->timeout_ns);
	case OPTION_TRANSPORT:
		options->transport = optarg;
		return parse_choice("--transport", optarg, transports, &choice);
	case OPTION_VIRTUAL:
		options->is_virtual = true;
		return true;
	default:
		return false;
	}
}

static const char *conflict(const struct record_options *options)
{
	if (options->transport && !options->is_virtual)
		return "--transport goes with --virtual";
	if (options->synchronous && options->flight_size)
		return "--sync puts every call on disk and --flight-recorder keeps them in memory; "
		       "choose one";
	if (options->synchronous && options->drop_when_full)
		return "--sync waits for every call, so it cannot go with --on-full drop";
	if (!options->output && (options->synchronous || options->flight_size))
		return "--sync and --flight-recorder need a file to write: add -o FILE";
	return NULL;
}

bool record_options_agree(const struct record_options *options)
{
	if (conflict(options))
		message("%s", conflict(options));
	return !conflict(options);
}
