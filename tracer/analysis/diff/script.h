/* SPDX-License-Identifier: MIT */
/* What a trace did, as steps that hold no address, handle or id. */
#ifndef DIFF_SCRIPT_H
#define DIFF_SCRIPT_H

#include "analysis/diff/align.h"
#include "analysis/diff/vocabulary.h"
#include "model/model.h"

#define SCRIPT_STEPS_MAX 50000000U
#define SMALLEST_PAGE 4096
#define MEMORY_KINDS 5

/* A result is 0, an errno, or one of these. */
#define RESULT_FAILED (-1) /* the source does not say how */
#define RESULT_NEVER_RETURNED (-2)

/* The value of a GPU's id is its number from 1, or this, or a constant that has a name. */
#define VALUE_UNKNOWN_GPU (GPUS_MAX + 1)
/* The value of a reference whose address is 0. Like an unknown object, it has no creator. */
#define VALUE_NULL UINT64_MAX

enum aside {
	ASIDE_WAITS,
	ASIDE_SIGNALS,
	ASIDE_CLOCKS,
	ASIDE_RESTARTS,
	ASIDE_DRM,
	ASIDE_FILES,
	ASIDE_UNDECODED,
	ASIDE_PAGES,
	ASIDE_IGNORED,
	ASIDE_BASELINE,
	ASIDES,
};

struct value {
	const struct path *path;
	uint64_t number;
};

struct step {
	const struct call_type *type;
	const struct phase_name *phase;
	uint64_t time_ns, duration_ns;
	uint32_t first_value;
	uint32_t strand;
	uint32_t number;  /* as the model counts calls */
	uint32_t subject; /* an object's number, or 0 */
	uint32_t pages;   /* its size, if that follows from where host memory happens to lie */
	int32_t result;
	uint8_t subject_kind;
	bool has_time, has_duration;
	bool is_expected;  /* its failure is normal */
	bool is_own_phase; /* another thread's phases begin at no fixed point in this one */
	bool is_aside;     /* kept only for its duration */
};

/* An object. */
struct thing {
	uint32_t creator; /* a step, or UNPAIRED */
	uint32_t queue;
	uint16_t roles;
	bool is_svm_range;
};

/* A thread. */
struct strand {
	uint32_t process; /* from 0 */
	uint32_t pid, tid;
	bool has_ids;
};

struct script {
	const char *name;
	json_object *header;
	struct totals totals;
	uint64_t omitted, waiting_ns;
	bool has[ASPECTS];
	uint64_t aside[ASIDES];
	uint64_t allocated[MEMORY_KINDS]; /* bytes */
	bool is_too_long;

	struct step *steps;
	struct value *values;
	struct strand *strands;
	struct thing *things[OBJECT_KINDS]; /* by number */
	uint32_t step_count, value_count, strand_count, thing_count[OBJECT_KINDS];

	struct script_reader *reader;
};

struct script *script_new(struct vocabulary *vocabulary, const char *name);
/* A record_sink. */
void script_put(void *script, const struct kfdt_record *record);
void script_finish(struct script *script);
void script_free(struct script *script);

struct values {
	const struct value *first, *end;
};

static inline struct values step_values(const struct script *script, uint32_t step)
{
	uint32_t end = step + 1 < script->step_count ? script->steps[step + 1].first_value
						     : script->value_count;

	return (struct values){ script->values + script->steps[step].first_value,
				script->values + end };
}

/* The step that made an object, or UNPAIRED. */
static inline uint32_t script_creator(const struct script *script, enum object_kind kind,
				      uint64_t number)
{
	return number < script->thing_count[kind] ? script->things[kind][number].creator : UNPAIRED;
}

static inline uint32_t subject_creator(const struct script *script, uint32_t step)
{
	return script_creator(script, script->steps[step].subject_kind,
			      script->steps[step].subject);
}

static inline bool step_went_wrong(const struct step *step)
{
	return step->result && !step->is_expected;
}

#endif
