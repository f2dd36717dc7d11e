/* SPDX-License-Identifier: MIT */
#include "analysis/diff/lens.h"

#include <stdlib.h>
#include <string.h>

#define LARGEST_PAGE (256 * 1024)

void lens_init(struct lens *lens, struct script *const *scripts, size_t count, bool is_ordered)
{
	*lens = (struct lens){ .is_ordered = is_ordered, .traces = count, .slack = 1 };
	memset(lens->has, true, sizeof(lens->has));
	for (size_t i = 0; i < count; i++) {
		json_object *kernel = json_member(scripts[i]->header, "kernel");
		int64_t page = json_object_get_int64(json_member(kernel, "page_size"));

		lens->slack = MAX(lens->slack, MIN(page, LARGEST_PAGE) / SMALLEST_PAGE);
		for (enum aspect aspect = 0; aspect < ASPECTS; aspect++)
			lens->has[aspect] &= scripts[i]->has[aspect];
	}
}

void lens_free(struct lens *lens)
{
	HASH_DRAIN(lens->variations, free);
}

struct variation *lens_find(const struct lens *lens, uint64_t key)
{
	struct variation *variation;

	HASH_FIND(hh, lens->variations, &key, sizeof(key), variation);
	return variation;
}

struct variation *lens_learn(struct lens *lens, uint64_t key)
{
	struct variation *variation = lens_find(lens, key);

	if (!variation) {
		variation = xzalloc(sizeof(*variation));
		*variation = (struct variation){ key, .fewest = UINT32_MAX };
		HASH_ADD(hh, lens->variations, key, sizeof(key), variation);
	}
	return variation;
}

void count_variations(const struct lens *lens, const struct side *side)
{
	for (struct variation *variation = lens->variations; variation;
	     variation = variation->hh.next)
		variation->count = 0;
	for (uint32_t i = 0; i < side->script->step_count && lens->variations; i++) {
		struct variation *variation = lens_find(lens, call_variation(side, i));

		if (variation && side->states[i] != STEP_HIDDEN)
			variation->count++;
	}
}

bool lens_shows(const struct lens *lens, const struct side *side, uint32_t step,
		const struct path *path)
{
	return lens->has[path->aspect] && !path->is_ignored &&
	       !(lens->variations && lens_find(lens, field_variation(side, step, path)));
}

int32_t lens_result(const struct lens *lens, const struct step *step)
{
	return step->result > 0 && !lens->has[ASPECT_ERRNO] ? RESULT_FAILED : step->result;
}

bool is_loose_size(const struct step *step, const struct path *path)
{
	return step->pages && path->field->kind == ABI_SIZE;
}

struct token object_token(const struct side *side, enum object_kind kind, uint64_t number)
{
	uint32_t creator = script_creator(side->script, kind, number);

	if (creator == UNPAIRED)
		return (struct token){ 0 };
	if (side->lender && side->partners[creator] != UNPAIRED)
		return side->lender->tokens[side->partners[creator]];
	return side->tokens[creator];
}

struct token lens_token(const struct lens *lens, const struct side *side, uint32_t index)
{
	const struct step *step = &side->script->steps[index];
	struct values values = step_values(side->script, index);
	struct token token = { step->type->hash, step->type->number };

	if (step->type->is_ignored)
		return token;
	token.key = hash_mix(token.key, lens_result(lens, step));
	/* Buffers that are made alike differ in what they are used for. */
	if (lens->has[ASPECT_FIELDS] && lens->is_ordered &&
	    subject_creator(side->script, index) != UNPAIRED)
		token.purpose = side->script->things[step->subject_kind][step->subject].roles;
	token.key = hash_mix(token.key,
			     subject_creator(side->script, index) == index ? token.purpose : 0);
	for (const struct value *value = values.first; value < values.end; value++) {
		const struct path *path = value->path;
		uint64_t number = value->number;

		if (!number || !lens_shows(lens, side, index, path))
			continue;
		if (is_loose_size(step, path)) {
			token.pages = step->pages;
			continue;
		}
		if (path->is_reference) {
			struct token object = object_token(side, path->refers_to, number);

			number = object.key;
			token.pages += path->field->kind == ABI_BUFFER_HANDLE ? object.pages : 0;
		}
		/* Zero adds nothing, so a struct that grew by an unused field keeps its key. */
		token.key += number ? hash_mix(path->hash, number) : 0;
	}
	return token;
}

/* A phase that some trace lacks counts as part of the one before it. */
static void assign_phases(struct side *side, const struct lens *lens)
{
	const struct script *script = side->script;
	uint32_t *latest = xzalloc(script->strand_count * sizeof(*latest));

	for (uint32_t i = 0; i < script->step_count; i++) {
		const struct step *step = &script->steps[i];

		if (!step->is_own_phase)
			latest[step->strand] = 0;
		else if (step->phase->users == lens->traces)
			latest[step->strand] = step->phase->hash;
		side->phases[i] = latest[step->strand];
	}
	free(latest);
}

static enum step_state first_state(struct side *side, const struct lens *lens, uint32_t index)
{
	const struct step *step = &side->script->steps[index];

	if (step->is_aside || !lens->has[step->type->aspect])
		return STEP_HIDDEN;
	if (step->type->is_ignored) {
		side->aside[ASIDE_IGNORED]++;
		return STEP_HIDDEN;
	}
	return lens->variations && lens_find(lens, call_variation(side, index)) ? STEP_UNORDERED
										: STEP_ALONE;
}

void side_init(struct side *side, const struct lens *lens, const struct script *script)
{
	uint32_t count = script->step_count;

	*side = (struct side){
		.script = script,
		.tokens = xzalloc(count * sizeof(*side->tokens)),
		.phases = xzalloc(count * sizeof(*side->phases)),
		.partners = xzalloc(count * sizeof(*side->partners)),
		.states = xzalloc(count),
	};
	memcpy(side->aside, script->aside, sizeof(side->aside));
	assign_phases(side, lens);
	for (uint32_t i = 0; i < count; i++) {
		side->partners[i] = UNPAIRED;
		side->tokens[i] = lens_token(lens, side, i);
		side->states[i] = first_state(side, lens, i);
	}
}

void side_free(struct side *side)
{
	free(side->tokens);
	free(side->phases);
	free(side->partners);
	free(side->states);
}
