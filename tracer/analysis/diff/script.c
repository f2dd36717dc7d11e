/* SPDX-License-Identifier: MIT */
#include "analysis/diff/script.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "abi/kfd.h"
#include "model/effects.h"
#include "model/fields.h"

/* Deeper than the tables nest. */
#define DEPTH_MAX 8

struct strand_entry {
	uint64_t key;
	uint32_t index;
	UT_hash_handle hh;
};

struct script_reader {
	struct vocabulary *vocabulary;
	struct model *model;
	struct strand_entry *strands;
	uint32_t *first_strands; /* of each process */
	uint32_t process_count;
	const struct phase *last_phase;
	const struct phase_name *last_phase_name;
};

struct walk {
	struct script *script;
	const struct event *event;
	unsigned int depth;
	struct level {
		const struct path *path;
		size_t items;
	} levels[DEPTH_MAX];
};

static void add_value(struct script *script, const struct path *path, uint64_t number)
{
	APPEND(script->values, script->value_count) = (struct value){ path, number };
}

static const struct path *next_path(struct walk *walk, const char *name,
				    const struct abi_field *field)
{
	struct level *level = &walk->levels[walk->depth];

	return vocabulary_path(walk->script->reader->vocabulary, level->path, name,
			       name ? 0 : level->items++, field);
}

static void walk_open(void *context, const char *name, bool is_array)
{
	struct walk *walk = context;
	const struct path *path = next_path(walk, name, NULL);

	(void)is_array;
	walk->levels[++walk->depth] = (struct level){ path };
}

static void walk_close(void *context, bool is_array)
{
	(void)is_array;
	((struct walk *)context)->depth--;
}

static uint64_t referred_number(const struct event *event, const struct path *path)
{
	const struct object *object = event->subject;

	if (path->field->kind == ABI_ADDRESS)
		object = path->role < event->related_count ? event->related[path->role] : NULL;
	return object && object->key.kind == path->refers_to ? object->number : 0;
}

static uint64_t gpu_value(const struct gpus *gpus, const struct abi_field *field, uint64_t id)
{
	const struct gpu *gpu = gpus_find(gpus, id);

	if (gpu)
		return gpu->number + 1;
	return !id || (field->names && abi_enum_name(field->names, id)) ? id : VALUE_UNKNOWN_GPU;
}

static void walk_number(void *context, const char *name, const struct abi_field *field,
			uint64_t value)
{
	struct walk *walk = context;
	const struct path *path = next_path(walk, name, field);

	if (path->is_arbitrary || (path->aspect == ASPECT_ARRAYS && !walk->event->in.size))
		return;
	if (path->is_reference && field->kind == ABI_ADDRESS && !value)
		value = VALUE_NULL;
	else if (path->is_reference)
		value = referred_number(walk->event, path);
	else if (field->kind == ABI_GPU_ID)
		value = gpu_value(&walk->script->reader->model->gpus, field, value);
	add_value(walk->script, path, value);
}

/* Bytes that the tables do not explain may well be pointers. */
static void walk_undecoded(void *context, size_t offset, struct abi_bytes bytes)
{
	(void)offset, (void)bytes;
	((struct walk *)context)->script->aside[ASIDE_UNDECODED]++;
}

static void walk_bytes(void *context, const char *name, struct abi_bytes bytes, bool is_text)
{
	(void)name, (void)is_text;
	walk_undecoded(context, 0, bytes);
}

static void walk_incomplete(void *context, const char *name, const struct kfdt_part *part)
{
	(void)name;
	walk_undecoded(context, 0, part_bytes(part));
}

static void add_fields(struct script *script, const struct event *event,
		       const struct call_type *type)
{
	static const struct field_printer callbacks = {
		walk_open,
		walk_close,
		walk_number,
		walk_bytes,
		walk_undecoded,
		walk_incomplete,
		.skips_empty_arms = true,
	};
	struct walk walk = { script, event, .levels = { { &type->inputs } } };
	const struct kfdt_record *input = event->in.size ? event->entry : event->exit;

	vocabulary_start_walk(script->reader->vocabulary, (struct path *)&type->inputs);
	if (input)
		print_fields(event, input, FIELDS_READ, &callbacks, &walk);
	walk.levels[0].path = &type->outputs;
	/* After a failure, the outputs hold whatever the caller left there. */
	if (event_succeeded(event) && type->aspect == ASPECT_CALLS)
		print_fields(event, event->exit, FIELDS_WRITTEN, &callbacks, &walk);
}

/* For what is part of a call, but not of its struct. */
static void add_extra(struct script *script, const struct call_type *type,
		      const struct abi_field *field, uint64_t value)
{
	struct path *path =
		vocabulary_path(script->reader->vocabulary, &type->inputs, field->name, 0, field);

	/* A log that names a request does not give its size. */
	path->aspect = type->aspect == ASPECT_CALLS ? ASPECT_ARRAYS : type->aspect;
	add_value(script, path, value);
}

static uint32_t strand_of(struct script *script, const struct event *event)
{
	struct script_reader *reader = script->reader;
	uint64_t key = event->process->number << 32 | event->first->tid;
	struct strand_entry *entry;

	HASH_FIND(hh, reader->strands, &key, sizeof(key), entry);
	if (entry)
		return entry->index;
	entry = xzalloc(sizeof(*entry));
	*entry = (struct strand_entry){ key, script->strand_count };
	HASH_ADD(hh, reader->strands, key, sizeof(key), entry);
	APPEND(script->strands, script->strand_count) =
		(struct strand){ event->process->number - 1, event->first->pid, event->first->tid,
				 !(event->first->flags & KFDT_NO_THREAD) };
	return entry->index;
}

static const struct phase_name *phase_of(struct script *script, const struct event *event)
{
	struct script_reader *reader = script->reader;

	if (event->phase && event->phase != reader->last_phase) {
		reader->last_phase = event->phase;
		reader->last_phase_name =
			vocabulary_phase(reader->vocabulary, event->phase->name, script);
	}
	return event->phase ? reader->last_phase_name : NULL;
}

static struct step *add_step(struct script *script, const struct event *event, uint32_t strand)
{
	struct script_reader *reader = script->reader;
	struct step step = {
		.type = vocabulary_type(reader->vocabulary, event),
		.phase = phase_of(script, event),
		.time_ns = event->first->time_ns - reader->model->origin_ns,
		.first_value = script->value_count,
		.strand = strand,
		.number = event_is_call(event) ? event->number : reader->model->totals.kfd_ioctls,
		.has_time = !(event->first->flags & KFDT_NO_TIME),
		.is_own_phase = event->phase && event->phase->tid == event->first->tid,
	};

	APPEND(script->steps, script->step_count) = step;
	return &script->steps[script->step_count - 1];
}

static struct thing *note_object(struct script *script, const struct object *object)
{
	enum object_kind kind = object->key.kind;
	struct thing *thing;

	while (script->thing_count[kind] <= object->number)
		APPEND(script->things[kind], script->thing_count[kind]) =
			(struct thing){ UNPAIRED };
	thing = &script->things[kind][object->number];
	thing->queue = object->duties[0].queue;
	thing->roles = object->duties[0].roles;
	thing->is_svm_range = object->key.context == SVM_CONTEXT;
	return thing;
}

static void note_objects(struct script *script, struct step *step, const struct event *event)
{
	unsigned int request = step->type->kfd_request;

	for (size_t i = 0; i < event->related_count && request != KFD_WAIT_EVENTS; i++)
		if (event->related[i])
			note_object(script, event->related[i]);
	/* The model takes an SVM range for an older one that happens to lie there. */
	if (!event->subject || request == KFD_SVM)
		return;
	step->subject = event->subject->number;
	step->subject_kind = event->subject->key.kind;
	if (request_creates(request))
		note_object(script, event->subject)->creator = script->step_count - 1;
}

static void note_size(struct script *script, struct step *step, const struct event *event)
{
	uint64_t size = event_in(event, "size");
	bool allocates = step->type->kfd_request == KFD_ALLOC_MEMORY_OF_GPU;
	unsigned int kind = allocates ? event_in(event, "flags") & KFD_MEMORY_KINDS : 0;

	if (kind && event_succeeded(event))
		script->allocated[ffs((int)kind) - 1] += size;
	if ((!allocates || kind == KFD_MEMORY_USERPTR) && size % SMALLEST_PAGE == 0 &&
	    size / SMALLEST_PAGE <= INT32_MAX)
		step->pages = size / SMALLEST_PAGE;
}

static int32_t result_of(const struct event *event)
{
	if (!event->exit)
		return RESULT_NEVER_RETURNED;
	if (!event_failed(event))
		return 0;
	return event->exit->flags & KFDT_NO_ERRNO ? RESULT_FAILED
						  : MAX(event_call(event)->error, 1);
}

/* ASIDES for a call that counts. */
static enum aside why_aside(const struct event *event)
{
	const struct kfdt_call *call = event_call(event);
	bool went_wrong = event_failed(event) && !event->expected;

	/* The thunk and libdrm repeat a call that gives either errno. */
	if (abi_is_restart(call->error) ||
	    (call->syscall == KFDT_IOCTL && (call->error == EINTR || call->error == EAGAIN)))
		return ASIDE_RESTARTS;
	if (call->syscall == KFDT_OPEN || call->syscall == KFDT_MMAP)
		return went_wrong || (call->device == KFDT_KFD &&
				      (call->syscall == KFDT_OPEN || call->fd >= 0))
			       ? ASIDES
			       : ASIDE_FILES;
	if (call->syscall != KFDT_IOCTL)
		return ASIDE_FILES;
	if (went_wrong)
		return ASIDES;
	if (call->device != KFDT_KFD)
		return ASIDE_DRM;
	switch (event_kfd_request(event)) {
	case KFD_WAIT_EVENTS:
		return ASIDE_WAITS;
	case KFD_SET_EVENT:
		return ASIDE_SIGNALS;
	case KFD_GET_CLOCK_COUNTERS:
		return ASIDE_CLOCKS;
	default:
		return ASIDES;
	}
}

static void note_aspects(struct script *script, const struct event *event)
{
	const struct kfdt_call *call = event_call(event);
	bool is_ioctl = call->syscall == KFDT_IOCTL;
	uint64_t ns;

	script->has[ASPECT_ERRNO] &= !(event_failed(event) && call->head.flags & KFDT_NO_ERRNO);
	script->has[ASPECT_FIELDS] |= is_ioctl && (event->in.size || event->out.size);
	script->has[ASPECT_ARRAYS] |= is_ioctl && event->in.size;
	script->has[ASPECT_THREADS] |= !(call->head.flags & KFDT_NO_THREAD);
	script->has[ASPECT_OPENS] |= call->syscall == KFDT_OPEN;
	script->has[ASPECT_MMAPS] |= call->syscall == KFDT_MMAP;
	script->has[ASPECT_TIMES] |= event_duration(event, &ns);
}

static void on_ended(void *context, struct event *event)
{
	static const struct abi_field struct_size = { STRUCT_SIZE_FIELD, .kind = ABI_UNSIGNED };
	struct script *script = context;
	enum aside aside = why_aside(event);
	uint64_t duration_ns = 0;
	bool has_duration = event_duration(event, &duration_ns);
	struct step *step;

	script->is_too_long |= script->step_count == SCRIPT_STEPS_MAX;
	if (event->first->flags & KFDT_EARLIER || script->is_too_long)
		return;
	note_aspects(script, event);
	if (event_kfd_request(event) == KFD_WAIT_EVENTS)
		script->waiting_ns += duration_ns;
	if (aside != ASIDES)
		script->aside[aside]++;
	if (aside != ASIDES && aside != ASIDE_SIGNALS && aside != ASIDE_CLOCKS)
		return;

	step = add_step(script, event, strand_of(script, event));
	step->duration_ns = duration_ns;
	step->has_duration = has_duration;
	step->result = result_of(event);
	step->is_expected = event->expected;
	step->is_aside = aside != ASIDES;
	if (step->is_aside || step->type->kfd_request == KFD_WAIT_EVENTS ||
	    is_drm_ioctl(event_call(event)))
		return;
	note_objects(script, step, event);
	if (event_has_args(event) && (step->type->kfd_request == KFD_ALLOC_MEMORY_OF_GPU ||
				      step->type->kfd_request == KFD_SVM))
		note_size(script, step, event);
	add_fields(script, event, step->type);
	if (event->in.size && step->type->kfd_request && step->type->kfd_request != KFD_SVM &&
	    (event->request->older_size ||
	     _IOC_SIZE(event_call(event)->request) != event->request->size))
		add_extra(script, step->type, &struct_size, _IOC_SIZE(event_call(event)->request));
}

/* Only a bad end is a step, since not every source sees how each process ends. */
static void note_exit(struct script *script, const struct event *event)
{
	static const struct abi_field status = { "status", .kind = ABI_UNSIGNED };
	static const struct abi_field signal = { "signal", .kind = ABI_UNSIGNED };
	int wait_status = (int)record_note(event->first)->value;
	uint64_t process = event->process->number;
	struct step *step;

	script->has[ASPECT_EXITS] = true;
	if (wait_status <= 0 || !process || script->is_too_long)
		return;
	step = add_step(script, event, script->reader->first_strands[process - 1]);
	if (WIFSIGNALED(wait_status))
		add_extra(script, step->type, &signal, WTERMSIG(wait_status));
	else
		add_extra(script, step->type, &status, WEXITSTATUS(wait_status));
}

static void on_began(void *context, struct event *event)
{
	struct script *script = context;
	struct script_reader *reader = script->reader;

	if (event_is_call(event) && event->process->number > reader->process_count) {
		uint32_t strand = strand_of(script, event);

		APPEND(reader->first_strands, reader->process_count) = strand;
	} else if (event->first->type == KFDT_PHASE || event->first->type == KFDT_SPAN_BEGIN) {
		reader->last_phase = NULL;
		script->has[ASPECT_PHASES] |= phase_of(script, event) != NULL;
	} else if (event->first->type == KFDT_OMITTED) {
		script->omitted += record_note(event->first)->value;
	} else if (event->first->type == KFDT_PROCESS_EXIT) {
		note_exit(script, event);
	}
}

struct script *script_new(struct vocabulary *vocabulary, const char *name)
{
	struct script *script = xzalloc(sizeof(*script));

	script->name = name;
	script->has[ASPECT_CALLS] = script->has[ASPECT_ERRNO] = true;
	script->values = xgrow(NULL, 0, sizeof(*script->values));
	script->reader = xzalloc(sizeof(*script->reader));
	script->reader->vocabulary = vocabulary;
	script->reader->model = model_new((struct model_listener){ on_began, on_ended, script });
	return script;
}

void script_put(void *context, const struct kfdt_record *record)
{
	struct script *script = context;

	if (!script->is_too_long)
		model_put(script->reader->model, record);
}

void script_finish(struct script *script)
{
	struct script_reader *reader = script->reader;

	model_finish(reader->model);
	script->header = json_object_get(reader->model->header);
	script->totals = reader->model->totals;
	/* What one of our own traces lacks did not happen. */
	for (enum aspect aspect = 0; aspect < ASPECTS; aspect++)
		script->has[aspect] |= aspect != ASPECT_PHASES && aspect != ASPECT_ERRNO &&
				       !json_member(script->header, "imported");
	model_free(reader->model);
	HASH_DRAIN(reader->strands, free);
	free(reader->first_strands);
	free(reader);
	script->reader = NULL;
}

void script_free(struct script *script)
{
	json_object_put(script->header);
	for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++)
		free(script->things[kind]);
	free(script->steps);
	free(script->values);
	free(script->strands);
	free(script);
}
