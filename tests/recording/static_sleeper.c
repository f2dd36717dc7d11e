/* SPDX-License-Identifier: MIT */
/* Sleeps for ever, and so does a child that the hooks never hear of. */
#include <unistd.h>

int main(void)
{
	fork();
	return pause();
}
