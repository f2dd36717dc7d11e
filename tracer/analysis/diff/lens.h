/* SPDX-License-Identifier: MIT */
/* Decides what counts in a comparison, and reduces each step to a token of just that. */
#ifndef DIFF_LENS_H
#define DIFF_LENS_H

#include "analysis/diff/script.h"

/* What a baseline has taught of a field, or of a call, in one phase. */
struct variation {
	uint64_t key;
	uint32_t fewest, most; /* of a call, in one run */
	uint32_t count;        /* in the run being counted */
	UT_hash_handle hh;
};

struct lens {
	bool has[ASPECTS]; /* in every trace */
	bool is_ordered;
	unsigned int traces;
	uint32_t slack;
	struct variation *variations;
};

enum step_state {
	STEP_HIDDEN,
	STEP_UNORDERED, /* still to be paired, by count alone */
	STEP_ALONE,
	STEP_SAME,
	STEP_CHANGED,
	STEP_MOVED,
};

/* A script as the lens shows it. Each array has an item for every step. */
struct side {
	const struct script *script;
	struct token *tokens;
	uint32_t *phases;
	uint32_t *partners;
	uint8_t *states;
	uint64_t aside[ASIDES];
	/* Once this is set, an object whose creation is paired counts as the lender's. */
	const struct side *lender;
};

void lens_init(struct lens *lens, struct script *const *scripts, size_t count, bool is_ordered);
void lens_free(struct lens *lens);

struct variation *lens_find(const struct lens *lens, uint64_t key);
struct variation *lens_learn(struct lens *lens, uint64_t key);

static inline uint64_t field_variation(const struct side *side, uint32_t step,
				       const struct path *path)
{
	return hash_mix(path->hash, side->phases[step]);
}

static inline uint64_t call_variation(const struct side *side, uint32_t step)
{
	return hash_mix(side->tokens[step].key, side->phases[step]);
}

void side_init(struct side *side, const struct lens *lens, const struct script *script);
void side_free(struct side *side);
/* Sets the count of each of the lens's variations. */
void count_variations(const struct lens *lens, const struct side *side);

bool lens_shows(const struct lens *lens, const struct side *side, uint32_t step,
		const struct path *path);
int32_t lens_result(const struct lens *lens, const struct step *step);
struct token lens_token(const struct lens *lens, const struct side *side, uint32_t step);
/* The token of the call that made an object, which is all that tells it from others. */
struct token object_token(const struct side *side, enum object_kind kind, uint64_t number);
/* Whether a value is the size that its step's token holds as pages. */
bool is_loose_size(const struct step *step, const struct path *path);

#endif
