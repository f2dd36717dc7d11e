/* SPDX-License-Identifier: MIT */
/* The loader starts this before a preloaded library, and ends it after. */
#include "early_library.h"

#include "scenario.h"

int early_fd;

static void *open_and_ask(void *unused)
{
	require(ask_version(open_kfd()) == 0);
	return unused;
}

__attribute__((constructor)) static void start(void)
{
	pthread_t threads[4];

	for (size_t i = 0; i < COUNT(threads); i++)
		threads[i] = start_thread(open_and_ask, NULL);
	for (size_t i = 0; i < COUNT(threads); i++)
		join_thread(threads[i]);
	early_fd = open_kfd();
	say_version(early_fd);
}

__attribute__((destructor)) static void end(void)
{
	say_version(early_fd);
	close_kfd(early_fd);
}
