/* SPDX-License-Identifier: MIT */
/* Runs a dispatch: deals its workgroups out to threads, in order. */
#include <fenv.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/param.h>

#include "workgroup.h"

/* Instructions between two looks at whether to go on. */
#define POLL_INTERVAL 4096

/* A dispatch that is over within this many instructions is not worth another thread. */
#define SHORT_DISPATCH (8 * POLL_INTERVAL)

struct worker {
	struct run *run;
	struct executor *executor;
	uint64_t next_poll;
	pthread_t thread;
};

struct run {
	struct launch launch;
	const struct isa_memory *memories;
	unsigned threads;
	bool spread;      /* the other threads have been started, as far as they could be */
	unsigned started; /* the caller's too */
	struct worker workers[ISA_MAX_THREADS];

	pthread_mutex_t lock; /* guards the rest */
	uint32_t next[3];
	enum isa_outcome outcome;
	struct isa_fault *fault;
};

static uint32_t workgroups(const struct run *run, unsigned axis)
{
	const struct isa_dispatch *dispatch = run->launch.dispatch;

	return howmany((uint64_t)dispatch->grid_size[axis], dispatch->workgroup_size[axis]);
}

static bool has_workgroups(const struct run *run)
{
	return run->outcome == ISA_COMPLETED && run->next[0] < workgroups(run, 0) &&
	       run->next[1] < workgroups(run, 1) && run->next[2] < workgroups(run, 2);
}

static bool take_workgroup(struct run *run, uint32_t id[3])
{
	pthread_mutex_lock(&run->lock);

	bool taken = has_workgroups(run);

	for (unsigned axis = 0; axis < 3; axis++)
		id[axis] = run->next[axis];
	for (unsigned axis = 0; taken && ++run->next[axis] == workgroups(run, axis) && axis < 2;)
		run->next[axis++] = 0;
	pthread_mutex_unlock(&run->lock);
	return taken;
}

/* The first to fail decides the outcome, and stops the others. Returns whether none has. */
static bool report(const struct worker *worker, enum isa_outcome outcome)
{
	struct run *run = worker->run;

	pthread_mutex_lock(&run->lock);
	if (run->outcome == ISA_COMPLETED && outcome != ISA_COMPLETED) {
		run->outcome = outcome;
		*run->fault = worker->executor->fault;
		run->fault->thread = worker - run->workers;
	}
	outcome = run->outcome;
	pthread_mutex_unlock(&run->lock);
	return outcome == ISA_COMPLETED;
}

static void *work(void *argument);

static struct worker *add_worker(struct run *run)
{
	struct worker *worker = &run->workers[run->started];

	worker->run = run;
	worker->executor = isa_executor_new(&run->launch, &run->memories[run->started]);
	worker->next_poll = POLL_INTERVAL;
	if (!worker->executor)
		return NULL;
	worker->executor->group.first_slot = run->started * run->launch.waves;
	return worker;
}

/* If the host has no more threads to give, the dispatch only takes longer. */
static void spread(struct run *run)
{
	run->spread = true;
	if (!has_workgroups(run))
		return;
	for (; run->started < MIN(run->threads, run->launch.residents); run->started++) {
		struct worker *worker = add_worker(run);

		if (!worker)
			return;
		if (pthread_create(&worker->thread, NULL, work, worker)) {
			isa_executor_free(worker->executor);
			return;
		}
	}
}

static bool may_go_on(struct worker *worker)
{
	const struct executor *executor = worker->executor;
	const struct isa_memory *memory = executor->group.memory;

	if (executor->instructions < worker->next_poll)
		return true;
	worker->next_poll = executor->instructions + POLL_INTERVAL;
	if (!worker->run->spread && executor->instructions >= SHORT_DISPATCH)
		spread(worker->run);
	return report(worker, memory->cancelled(memory->context) ? ISA_CANCELLED : ISA_COMPLETED);
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct workgroup *group = &worker->executor->group;
	uint32_t id[3];

	while (may_go_on(worker) && take_workgroup(worker->run, id)) {
		isa_launch_workgroup(&worker->run->launch, id, group);
		while (isa_executor_step(worker->executor))
			if (!may_go_on(worker))
				return NULL;
		if (group->outcome != ISA_COMPLETED && !report(worker, group->outcome))
			break;
	}
	return NULL;
}

static void run_grid(struct run *run)
{
	fenv_t environment;

	/* A thread inherits its creator's rounding, flushing and traps, which may be any. */
	fegetenv(&environment);
	fesetenv(FE_DFL_ENV);
	run->started = 1;
	work(&run->workers[0]);
	fesetenv(&environment);
	for (unsigned i = 0; i < run->started; i++) {
		if (i)
			pthread_join(run->workers[i].thread, NULL);
		isa_executor_free(run->workers[i].executor);
	}
}

static enum isa_outcome refuse_launch(const struct isa_dispatch *dispatch, enum isa_outcome outcome,
				      const char *reason, struct isa_fault *fault)
{
	*fault = (struct isa_fault){ .address = dispatch->kernel_object };
	snprintf(fault->reason, sizeof(fault->reason), "%s (kernel descriptor at %#" PRIx64 ")",
		 reason, dispatch->kernel_object);
	return outcome;
}

enum isa_outcome isa_run(const struct isa_dispatch *dispatch, const struct isa_memory *memories,
			 unsigned threads, struct isa_fault *fault)
{
	struct run run = {
		.launch.dispatch = dispatch,
		.memories = memories,
		.threads = MIN(threads, ISA_MAX_THREADS),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.fault = fault,
	};

	if (!memories->read(memories->context, dispatch->kernel_object, &run.launch.descriptor,
			    sizeof(run.launch.descriptor)))
		return refuse_launch(dispatch, ISA_READ_FAULT, "read refused", fault);

	const char *refusal = isa_launch_prepare(&run.launch);

	if (refusal)
		return refuse_launch(dispatch, ISA_UNSUPPORTED, refusal, fault);
	if (!add_worker(&run))
		return refuse_launch(dispatch, ISA_UNSUPPORTED, "the host is out of memory", fault);
	run_grid(&run);
	return run.outcome;
}
