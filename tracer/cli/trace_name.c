/* SPDX-License-Identifier: MIT */
#include "cli/trace_name.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "util/message.h"
#include "util/text.h"

bool trace_name_is_valid(const char *pattern)
{
	if (!*pattern || strcmp(pattern, "-") == 0) {
		message("-o needs a file's name%s", *pattern ? ": standard output is taken" : "");
		return false;
	}
	for (const char *mark = pattern; (mark = strchr(mark, '%')); mark += 2) {
		if (!mark[1] || !strchr("hpr%", mark[1])) {
			message("-o knows %%h (host), %%p (pid), %%r (rank) and %%%%, but not "
				"'%.2s'",
				mark);
			return false;
		}
	}
	return true;
}

static const char *rank(void)
{
	/* Slurm's comes last: under mpirun in a batch job, it numbers nodes rather than ranks. */
	static const char *const variables[] = {
		"OMPI_COMM_WORLD_RANK", "PMIX_RANK",   "PMI_RANK",
		"MV2_COMM_WORLD_RANK",  "PALS_RANKID", "SLURM_PROCID",
	};

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *value = getenv(variables[i]);

		if (value && *value && !value[strspn(value, "0123456789")])
			return value;
	}
	return NULL;
}

static void warn_about_ranks(const char *pattern)
{
	if (!rank() && strstr(pattern, "%r"))
		message("neither MPI nor Slurm gave this process a rank, so %%r is 0");
	else if (rank() && strcmp(rank(), "1") == 0 && !strstr(pattern, "%r") &&
		 !strstr(pattern, "%p"))
		message("unless each rank has its own -o, they replace each other's trace; add "
			"%%r");
}

char *trace_name_expand(const char *pattern, pid_t pid)
{
	struct text name = { 0 };
	struct utsname system;

	warn_about_ranks(pattern);
	uname(&system);
	for (const char *next = pattern; *next; next++) {
		bool is_escape = *next == '%';

		next += is_escape;
		if (!is_escape || *next == '%')
			text_append(&name, next, 1);
		else if (*next == 'h')
			text_add(&name, system.nodename);
		else if (*next == 'p')
			text_printf(&name, "%d", pid);
		else
			text_add(&name, rank() ? rank() : "0");
	}
	return name.data;
}
