/* SPDX-License-Identifier: MIT */
/* Which functions of the runtimes are followed, and what is done around a call of each. */
#ifndef RUNTIME_FUNCTIONS_H
#define RUNTIME_FUNCTIONS_H

#include "capture/preload/self.h"

#define FUNCTION_NAME_MAX 64

struct runtime_call {
	uint64_t arg[6]; /* those that are passed in integer registers */
	uint64_t result;
	void *target;
	const uint64_t *stack; /* the rest */
};

/* Neither function need keep errno. */
struct watcher {
	const char *name;
	void (*before)(const struct runtime_call *call);
	void (*after)(const struct runtime_call *call);
};

struct function {
	char name[FUNCTION_NAME_MAX];
	bool has_span;
	enum kfdt_layer layer;
	const struct watcher *watcher; /* or NULL */
};

bool is_runtime_library(const char *path);

/* Each fills in @function, or returns false for one to leave alone. The first goes by name only. */
bool function_named(struct function *function, const char *symbol);
/* @version is NULL if the symbol has none. */
bool function_imported(struct function *function, const char *symbol, const char *version);
bool function_looked_up(struct function *function, const char *symbol, void *handle, void *address);

#endif
