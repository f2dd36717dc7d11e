/* SPDX-License-Identifier: MIT */
/* kfdtrace-virtual: becomes COMMAND, with the virtual GPU preloaded. */
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY "libkfdtrace-vgpu.so"
#define PRELOAD_SEPARATORS ": "

enum status {
	OWN_FAILURE = 125,
	CANNOT_EXECUTE = 126,
	NOT_FOUND = 127,
};

static const char usage[] =
	"Usage: kfdtrace virtual [--transport inproc] -- COMMAND...\n"
	"\n"
	"Runs COMMAND on the virtual GPU, untraced, and gives its exit status.\n"
	"\n"
	"  --transport inproc  answer the driver's calls inside the process (the default)\n"
	"  -h, --help          show this help\n";

__attribute__((noreturn, format(printf, 2, 3))) static void fail(enum status status,
								 const char *format, ...)
{
	va_list arguments;

	(void)fputs("kfdtrace: ", stderr);
	va_start(arguments, format);
	(void)vfprintf(stderr, format, arguments);
	va_end(arguments);
	(void)fputc('\n', stderr);
	exit(status);
}

static char **parse_options(int argc, char **argv)
{
	static const struct option options[] = {
		{ "transport", required_argument, NULL, 't' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};

	for (int option; (option = getopt_long(argc, argv, "+:h", options, NULL)) != -1;) {
		if (option == 'h')
			exit(fputs(usage, stdout) < 0 ? OWN_FAILURE : EXIT_SUCCESS);
		if (option == ':')
			fail(OWN_FAILURE, "%s needs a value", argv[optind - 1]);
		if (option != 't' && optopt)
			fail(OWN_FAILURE, "unknown option -%c", optopt);
		if (option != 't')
			fail(OWN_FAILURE, "unknown option %s", argv[optind - 1]);
		if (strcmp(optarg, "inproc") != 0)
			fail(OWN_FAILURE, "unknown transport '%s': there is only inproc", optarg);
	}
	if (optind >= argc)
		fail(OWN_FAILURE, "no command to run on the virtual GPU");
	return argv + optind;
}

/* The loader would only warn of a library that it cannot load, and run COMMAND without it. */
static void find_library(char path[PATH_MAX + sizeof(LIBRARY)])
{
	if (!realpath("/proc/self/exe", path))
		fail(OWN_FAILURE, "cannot resolve /proc/self/exe: %s", strerror(errno));
	memcpy(strrchr(path, '/') + 1, LIBRARY, sizeof(LIBRARY));
	if (access(path, R_OK))
		fail(OWN_FAILURE, "cannot read %s: %s", path, strerror(errno));
	if (strchr(path, ':'))
		fail(OWN_FAILURE, "cannot preload %s: its path has a colon", path);
}

static bool is_listed(const char *list, const char *library)
{
	while (*(list += strspn(list, PRELOAD_SEPARATORS))) {
		size_t length = strcspn(list, PRELOAD_SEPARATORS);

		if (length == strlen(library) && !memcmp(list, library, length))
			return true;
		list += length;
	}
	return false;
}

static void set_variable(const char *name, const char *value)
{
	if (setenv(name, value, 1))
		fail(OWN_FAILURE, "cannot set %s: %s", name, strerror(errno));
}

static void append_to_list(const char *variable, const char *item)
{
	const char *others = getenv(variable);
	char *list;

	if (!others)
		others = "";
	if (is_listed(others, item))
		return;
	if (asprintf(&list, "%s%s%s", others, *others ? ":" : "", item) < 0)
		fail(OWN_FAILURE, "out of memory");
	set_variable(variable, list);
	free(list);
}

/* The device goes last: a tracer behind it would see none of its calls. */
static void preload(char *library)
{
	/* LD_PRELOAD cannot hold a space, but the path that it is searched in can. */
	if (strchr(library, ' ')) {
		char *slash = strrchr(library, '/');

		*slash = '\0';
		append_to_list("LD_LIBRARY_PATH", library);
		library = slash + 1;
	}
	append_to_list("LD_PRELOAD", library);
}

int main(int argc, char **argv)
{
	char **command = parse_options(argc, argv);
	char library[PATH_MAX + sizeof(LIBRARY)];

	find_library(library);
	preload(library);
	set_variable("KFDTRACE_VIRTUAL", "inproc");
	/* AddressSanitizer refuses to start unless it is the first library. */
	append_to_list("ASAN_OPTIONS", "verify_asan_link_order=0");
	execvp(command[0], command);
	fail(errno == ENOENT ? NOT_FOUND : CANNOT_EXECUTE, "cannot run %s: %s", command[0],
	     strerror(errno));
}
