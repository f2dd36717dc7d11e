/* SPDX-License-Identifier: MIT */
/* Preloaded, it prints the options that a program gives to getopt_long(), and ends it. */
#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

int getopt_long(int argc, char *const *argv, const char *letters, const struct option *options,
		int *index) // NOLINT(readability-non-const-parameter): libc sets the signature
{
	(void)argc, (void)argv, (void)index;
	printf("letters %s\n", letters);
	for (; options->name; options++)
		printf("%s %d %d\n", options->name, options->has_arg, options->val);
	fflush(stdout);
	_exit(0);
}
