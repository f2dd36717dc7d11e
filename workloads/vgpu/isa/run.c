/* SPDX-License-Identifier: MIT */
/* Runs a dispatch: its workgroups one after another, and the waves of each in turns. */
#include <fenv.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "code.h"
#include "launch.h"

/* Instructions in a wave's turn, so that one that spins on another lets it run. */
#define TURN 4096

/* All that changes while workgroups run. Several executors could share a launch. */
struct executor {
	struct workgroup group;
	struct code code;
	struct isa_fault *fault;
	unsigned unpolled; /* instructions since cancellation was last polled */
	_Alignas(ROW_ALIGNMENT) uint32_t storage[]; /* the VGPRs of each wave, then the LDS */
};

static void describe_fault(const struct executor *executor, uint64_t pc,
			   const struct instruction *instruction)
{
	const struct workgroup *group = &executor->group;
	struct isa_fault *fault = executor->fault;
	char words[64] = "";

	if (instruction) {
		int length = snprintf(words, sizeof(words),
				      instruction->size == 8 ? ": %08x %08x" : ": %08x",
				      instruction->words[0], instruction->words[1]);

		if (instruction->opcode)
			snprintf(words + length, sizeof(words) - length, " (%s)",
				 instruction->opcode->name);
	}
	fault->address = group->outcome == ISA_UNSUPPORTED ? pc : group->refused_address;
	snprintf(fault->reason, sizeof(fault->reason), "%s at pc %#" PRIx64 "%s", group->reason, pc,
		 words);
}

static void run_turn(struct executor *executor, struct wave *wave)
{
	for (unsigned i = 0; i < TURN && wave->state == RUNNING; i++, executor->unpolled++) {
		uint64_t pc = wave->pc;
		const struct instruction *instruction = code_fetch(&executor->code, pc);

		if (!instruction) {
			wave_fault(wave, ISA_READ_FAULT, "instruction fetch refused",
				   executor->code.refused_address);
		} else if (instruction->refusal) {
			wave_unsupported(wave, instruction->refusal);
		} else {
			wave->pc += instruction->size;
			instruction->opcode->execute(wave, instruction);
		}
		if (wave->state == FAULTED)
			describe_fault(executor, pc, instruction);
	}
}

static bool cancelled(struct executor *executor)
{
	const struct isa_memory *memory = executor->group.memory;

	if (executor->unpolled < TURN)
		return false;
	executor->unpolled = 0;
	return memory->cancelled && memory->cancelled(memory->context);
}

/* Opens the barrier once every wave has reached it or ended. Returns whether any wave is left. */
static bool settle_barrier(struct workgroup *group)
{
	bool left = false;

	for (unsigned i = 0; i < group->wave_count; i++)
		if (group->waves[i].state == RUNNING)
			return true;
	for (unsigned i = 0; i < group->wave_count; i++) {
		if (group->waves[i].state == AT_BARRIER) {
			group->waves[i].state = RUNNING;
			left = true;
		}
	}
	return left;
}

static enum isa_outcome run_workgroup(struct executor *executor)
{
	struct workgroup *group = &executor->group;

	do {
		for (unsigned i = 0; i < group->wave_count; i++) {
			run_turn(executor, &group->waves[i]);
			if (group->waves[i].state == FAULTED)
				return group->outcome;
			if (cancelled(executor))
				return ISA_CANCELLED;
		}
	} while (settle_barrier(group));
	return ISA_COMPLETED;
}

static enum isa_outcome run_grid(struct executor *executor, const struct launch *launch)
{
	const struct isa_dispatch *dispatch = launch->dispatch;
	uint32_t count[3], id[3] = { 0 };
	unsigned axis;

	for (axis = 0; axis < 3; axis++) {
		count[axis] = howmany((uint64_t)dispatch->grid_size[axis],
				      dispatch->workgroup_size[axis]);
		if (!count[axis])
			return ISA_COMPLETED;
	}
	do {
		isa_launch_workgroup(launch, id, &executor->group);

		enum isa_outcome outcome = run_workgroup(executor);

		if (outcome != ISA_COMPLETED)
			return outcome;
		for (axis = 0; axis < 3 && ++id[axis] == count[axis]; axis++)
			id[axis] = 0;
	} while (axis < 3);
	return ISA_COMPLETED;
}

static struct executor *executor_new(const struct launch *launch, const struct isa_memory *memory,
				     struct isa_fault *fault)
{
	size_t wave_words = (size_t)launch->vgprs * LANES, words = launch->waves * wave_words;
	size_t size =
		sizeof(struct executor) + words * sizeof(uint32_t) + launch->lds_size + MAX_ACCESS;
	struct executor *executor = aligned_alloc(ROW_ALIGNMENT, roundup(size, ROW_ALIGNMENT));

	if (!executor)
		return NULL;
	memset(executor, 0, size);
	executor->fault = fault;
	executor->code.memory = memory;
	executor->code.vgprs = launch->vgprs;
	executor->group.memory = memory;
	executor->group.lds = (uint8_t *)(executor->storage + words);
	executor->group.lds_size = launch->lds_size;
	executor->group.lds_declared = launch->descriptor.group_segment_size;
	for (unsigned i = 0; i < launch->waves; i++)
		executor->group.waves[i].vgprs = executor->storage + i * wave_words;
	return executor;
}

static enum isa_outcome refuse_launch(const struct isa_dispatch *dispatch, enum isa_outcome outcome,
				      const char *reason, struct isa_fault *fault)
{
	fault->address = dispatch->kernel_object;
	snprintf(fault->reason, sizeof(fault->reason), "%s (kernel descriptor at %#" PRIx64 ")",
		 reason, dispatch->kernel_object);
	return outcome;
}

enum isa_outcome isa_run(const struct isa_dispatch *dispatch, const struct isa_memory *memory,
			 struct isa_fault *fault)
{
	struct launch launch = { .dispatch = dispatch };

	if (!memory->read(memory->context, dispatch->kernel_object, &launch.descriptor,
			  sizeof(launch.descriptor)))
		return refuse_launch(dispatch, ISA_READ_FAULT, "read refused", fault);

	const char *refusal = isa_launch_prepare(&launch);

	if (refusal)
		return refuse_launch(dispatch, ISA_UNSUPPORTED, refusal, fault);

	struct executor *executor = executor_new(&launch, memory, fault);

	if (!executor)
		return refuse_launch(dispatch, ISA_UNSUPPORTED, "the host is out of memory", fault);

	/* A thread inherits its creator's rounding, flushing and traps, which may be any. */
	fenv_t environment;

	fegetenv(&environment);
	fesetenv(FE_DFL_ENV);

	enum isa_outcome outcome = run_grid(executor, &launch);

	fesetenv(&environment);
	isa_code_release(&executor->code);
	free(executor);
	return outcome;
}
