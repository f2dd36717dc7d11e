/* SPDX-License-Identifier: MIT */
/* Reading the command line. A function that returns false has said why. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include <getopt.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "help_text.h"

/* getopt_long(), whose complaints start with our name. */
int next_option(int argc, char **argv, const char *letters, const struct option *options);

/* For a word that getopt does not see. Takes NULL. */
bool is_help_option(const char *word);

/* For the operands that getopt has left. @what names the one that there must be. */
bool expect_one_operand(int argc, char **argv, const char *what);

/* @choices ends with NULL. */
bool parse_choice(const char *option, const char *text, const char *const *choices,
		  unsigned int *choice);
/* "2", "0.5" */
bool parse_seconds(const char *option, const char *text, uint64_t *ns);
/* "4096", "64K", "1GiB" */
bool parse_size(const char *option, const char *text, size_t least, size_t *bytes);

/* Prints one of the HELP_ texts, which the build makes from docs/man, and returns the exit status.
 */
int print_help(const char *text);

#endif
