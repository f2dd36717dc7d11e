/* SPDX-License-Identifier: MIT */
#include "cli/machine_options.h"

#include <stdlib.h>

#include "util/message.h"

#define GPUS_MAX 8

static bool is_gpu_count(const char *text)
{
	char *end;
	long count = strtol(text, &end, 10);

	if (*text >= '1' && *text <= '9' && !*end && count <= GPUS_MAX)
		return true;
	message("--gpus must be a number from 1 to %d, not '%s'", GPUS_MAX, text);
	return false;
}

/* The launcher would refuse them too, but with an exit status that is not every command's. */
bool machine_options_take(struct virtual_machine *machine, int option)
{
	static const char *const drivers[] = { "6.1", "6.12", NULL };
	static const char *const models[] = { "gfx906", "gfx942", "gfx1100", NULL };
	unsigned int choice;

	switch (option) {
	case OPTION_DRIVER:
		machine->driver = optarg;
		return parse_choice("--driver", optarg, drivers, &choice);
	case OPTION_GPU_MODEL:
		machine->model = optarg;
		return parse_choice("--gpu-model", optarg, models, &choice);
	case OPTION_GPUS:
		machine->gpus = optarg;
		return is_gpu_count(optarg);
	default:
		return false;
	}
}
