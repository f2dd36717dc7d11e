/* SPDX-License-Identifier: MIT */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "probe.h"

static const struct {
	const char *name;
	void (*run)(void);
} scenarios[] = {
	{ "plausible", scenario_plausible },
	{ "dispatch", scenario_dispatch },
	{ "debugger", scenario_debugger },
	{ "events", scenario_events },
	{ "waits", scenario_waits },
	{ "signals", scenario_signals },
	{ "hang", scenario_hang },
	{ "fork", scenario_fork },
	{ "fds", scenario_fds },
};

static void run(const char *word)
{
	char *end;
	unsigned long request = strtoul(word, &end, 0);

	if (!*end) {
		sweep(request);
		return;
	}
	for (size_t i = 0; i < COUNT(scenarios); i++) {
		if (strcmp(word, scenarios[i].name) == 0) {
			scenarios[i].run();
			return;
		}
	}
	errx(EXIT_FAILURE, "%s is neither a scenario nor a request number", word);
}

int main(int argc, char **argv)
{
	kfd = probe_open("open");
	if (kfd < 0)
		return EXIT_FAILURE;
	for (int i = 1; i < argc; i++)
		run(argv[i]);
	return EXIT_SUCCESS;
}
