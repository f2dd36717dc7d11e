/* SPDX-License-Identifier: MIT */
/* Lines up two sequences: as many equal tokens as can be, and then as many of the same kind. */
#ifndef DIFF_ALIGN_H
#define DIFF_ALIGN_H

#include <stdbool.h>
#include <stdint.h>

#define UNPAIRED UINT32_MAX

struct token {
	uint64_t key;
	uint16_t kind;
	uint16_t purpose; /* chooses among partners of the same kind */
	uint32_t pages;   /* equal tokens may differ in this, by the aligner's slack */
};

struct sequence {
	const struct token *tokens;
	uint32_t count;
};

/* One serves all the sequences of a diff, so that they share its budget. */
struct aligner {
	uint32_t slack;
	uint64_t work;
	bool was_inexact; /* some alignment may be longer than the shortest */
};

static inline bool tokens_equal(const struct token *a, const struct token *b, uint32_t slack)
{
	return a->key == b->key && a->pages <= b->pages + slack && b->pages <= a->pages + slack;
}

/* Gives each token of @a its place in @b, or UNPAIRED. */
void align(struct aligner *aligner, struct sequence a, struct sequence b, uint32_t *partners);

#endif
