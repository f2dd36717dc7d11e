/* SPDX-License-Identifier: MIT */
#include "options.h"

#include <ctype.h>
#include <errno.h>
#include <error.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* The first API is the default. */
static const struct api *const apis[] = { &rocr_api, NULL };
static const struct workload *const workloads[] = { &vector_add_workload, NULL };

static void list_workloads(FILE *stream)
{
	for (size_t i = 0; workloads[i]; i++)
		fprintf(stream, "%s%s", workloads[i]->name, workloads[i + 1] ? ", " : "\n");
}

static void list_apis(FILE *stream)
{
	for (size_t i = 0; apis[i]; i++)
		fprintf(stream, "%s%s", apis[i]->name, apis[i + 1] ? ", " : "\n");
}

void options_print_help(void)
{
	printf("Usage: kfdtrace-workload WORKLOAD [OPTION]...\n"
	       "Run a small GPU program and check its result.\n\n"
	       "  --api API        the runtime to use (default: %s)\n"
	       "  --host-only      start the runtime, but compute on the CPU\n"
	       "  --size N         the number of elements\n"
	       "  --check-options  validate the command line and run nothing\n"
	       "  -h, --help       print this text\n\n"
	       "Workloads: ",
	       apis[0]->name);
	list_workloads(stdout);
	printf("APIs: ");
	list_apis(stdout);
}

static bool parse_workload(struct options *options, const char *name)
{
	for (size_t i = 0; name && workloads[i]; i++) {
		if (strcmp(name, workloads[i]->name) == 0) {
			options->workload = workloads[i];
			return true;
		}
	}
	if (name)
		fprintf(stderr, "%s: unknown workload '%s'; ", program_invocation_name, name);
	else
		fprintf(stderr, "%s: no workload given; ", program_invocation_name);
	fputs("choose from: ", stderr);
	list_workloads(stderr);
	return false;
}

static bool parse_api(struct options *options, const char *name)
{
	for (size_t i = 0; apis[i]; i++) {
		if (strcmp(name, apis[i]->name) == 0) {
			options->api = apis[i];
			return true;
		}
	}
	fprintf(stderr, "%s: unknown API '%s'; choose from: ", program_invocation_name, name);
	list_apis(stderr);
	return false;
}

/* A dispatch packet holds the grid's size in 32 bits. */
static bool parse_size(struct options *options, const char *text)
{
	char *end;
	uintmax_t size = strtoumax(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || size == 0 || size > UINT32_MAX) {
		error(0, 0, "--size must be a whole number from 1 to %" PRIu32 ", not '%s'",
		      UINT32_MAX, text);
		return false;
	}
	options->size = (uint32_t)size;
	return true;
}

bool options_parse(struct options *options, int argc, char **argv)
{
	static const struct option known[] = {
		{ "api", required_argument, NULL, 'a' },
		{ "check-options", no_argument, NULL, 'c' },
		{ "help", no_argument, NULL, 'h' },
		{ "host-only", no_argument, NULL, 'H' },
		{ "size", required_argument, NULL, 's' },
		{ NULL },
	};
	int option;

	*options = (struct options){ .api = apis[0] };
	while ((option = getopt_long(argc, argv, "h", known, NULL)) != -1) {
		switch (option) {
		case 'a':
			if (!parse_api(options, optarg))
				return false;
			break;
		case 'c':
			options->check_only = true;
			break;
		case 'h':
			options->help = true;
			return true;
		case 'H':
			options->host_only = true;
			break;
		case 's':
			if (!parse_size(options, optarg))
				return false;
			break;
		default:
			return false;
		}
	}
	if (!parse_workload(options, argv[optind]))
		return false;
	if (optind + 1 < argc) {
		error(0, 0, "unexpected argument '%s' after the workload", argv[optind + 1]);
		return false;
	}
	if (!options->size)
		options->size = options->workload->default_size;
	return true;
}
