/* SPDX-License-Identifier: MIT */
#include "analysis/diff/baseline.h"

#include "analysis/diff/pairing.h"

#define ROUNDS_MAX 8

struct lesson {
	struct lens *lens;
	const struct side *side;
	uint32_t step;
};

static void learn_field(void *context, const struct value *a, const struct value *b)
{
	const struct lesson *lesson = context;

	lens_learn(lesson->lens, field_variation(lesson->side, lesson->step, (a ? a : b)->path));
}

static void learn_fields(struct lens *lens, const struct script *a, const struct script *run)
{
	struct pairing pairing;

	pairing_init(&pairing, lens, a, run);
	for (uint32_t i = 0; i < a->step_count; i++)
		if (pairing.a.states[i] == STEP_CHANGED)
			differing_fields(&pairing, i, pairing.a.partners[i], learn_field,
					 &(struct lesson){ lens, &pairing.a, i });
	pairing_free(&pairing);
}

/* Pairing rewrites some of B's tokens, so the keys come from a fresh look at the script. */
static void learn_calls(struct lens *learned, const struct lens *lens, const struct side *paired)
{
	struct side side;

	side_init(&side, lens, paired->script);
	for (uint32_t i = 0; i < side.script->step_count; i++)
		if (paired->states[i] != STEP_SAME && paired->states[i] != STEP_HIDDEN)
			lens_learn(learned, call_variation(&side, i));
	side_free(&side);
}

static void learn_counts(struct lens *lens, const struct script *run)
{
	struct side side;

	side_init(&side, lens, run);
	count_variations(lens, &side);
	for (struct variation *call = lens->variations; call; call = call->hh.next) {
		call->fewest = MIN(call->fewest, call->count);
		call->most = MAX(call->most, call->count);
	}
	side_free(&side);
}

/* Returns whether there were new ones. */
static bool learn_unordered(struct lens *lens, const struct script *a, struct script *const *runs,
			    size_t count)
{
	unsigned int known = HASH_COUNT(lens->variations);
	struct lens calls = { 0 };

	for (size_t i = 0; i < count; i++) {
		struct pairing pairing;

		pairing_init(&pairing, lens, a, runs[i]);
		learn_calls(&calls, lens, &pairing.a);
		learn_calls(&calls, lens, &pairing.b);
		pairing_free(&pairing);
	}
	for (const struct variation *call = calls.variations; call; call = call->hh.next)
		lens_learn(lens, call->key);
	lens_free(&calls);
	return HASH_COUNT(lens->variations) > known;
}

void learn_baseline(struct lens *lens, const struct script *a, struct script *const *runs,
		    size_t count)
{
	/* Fields first, since they are part of what tells calls apart. */
	for (size_t i = 0; i < count && lens->is_ordered; i++)
		learn_fields(lens, a, runs[i]);
	/* Without the calls just learned, threads can match otherwise, and show more. */
	for (unsigned int round = 0; round < ROUNDS_MAX; round++)
		if (!learn_unordered(lens, a, runs, count) || !lens->is_ordered)
			break;
	for (size_t i = 0; i <= count && lens->variations; i++)
		learn_counts(lens, i < count ? runs[i] : a);
}
