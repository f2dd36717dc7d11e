/* SPDX-License-Identifier: MIT */
/* The name of a phase, a runtime call or a kernel. Those that recur are shared. */
#ifndef MODEL_LABEL_H
#define MODEL_LABEL_H

#include "abi/abi.h"
#include "util/text.h"

#define LABEL_SLOTS 1024
#define LABEL_SCRATCH 3

struct label {
	unsigned int references;
	size_t size;
	void *scratch[LABEL_SCRATCH]; /* the listener's; NULL at first */
	struct text demangled[2];
	char text[];
};

/* The labels that were used lately. Zero is a valid empty set. */
struct labels {
	struct label *slots[LABEL_SLOTS];
};

/* The caller puts the result. */
struct label *label_for(struct labels *labels, struct abi_bytes name);
struct label *label_get(struct label *label);
/* Takes NULL. */
void label_put(struct label *label);
/* It is worked out once. */
const struct text *label_demangled(struct label *label, bool with_parameters);
void labels_clear(struct labels *labels);

#endif
