/* SPDX-License-Identifier: MIT */
#include "cli/commands.h"
#include "cli/companion.h"

int command_virtual(int argc, char **argv)
{
	(void)argc;
	exec_virtual(argv + 1);
	return STATUS_OWN_FAILURE;
}
