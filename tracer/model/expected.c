/* SPDX-License-Identifier: MIT */
#include "model/expected.h"

#include <errno.h>

#include "abi/kfd.h"

#define XNACK_QUERY BIT(31)

struct normal_failure {
	enum kfd_request request;
	int error;
	const char *reason;
	/* If set, this field must have this value in these bits. */
	const char *field;
	uint64_t mask, value;
};

static const struct normal_failure normal_failures[] = {
	{ KFD_OUT_OF_TREE_DBG_TRAP, ENOTTY, "only AMD's out-of-tree driver has it" },
	/* Older kernels give EINVAL for a request that they lack. */
	{ KFD_OUT_OF_TREE_DBG_TRAP, EINVAL, "only AMD's out-of-tree driver has it", "op",
	  UINT32_MAX, KFD_OUT_OF_TREE_RUNTIME_ENABLE },
	{ KFD_ALLOC_MEMORY_OF_GPU, ENOMEM, "not every GPU has an MMIO page", "flags",
	  KFD_MEMORY_KINDS, KFD_MEMORY_MMIO_REMAP },
	{ KFD_SET_XNACK_MODE, EPERM, "this kernel was built without SVM", "xnack_enabled",
	  XNACK_QUERY, XNACK_QUERY },
	{ KFD_SVM, EPERM, "this kernel was built without SVM" },
	{ KFD_WAIT_EVENTS, EINTR, "a signal interrupted it" },
	{ KFD_CRIU_OP, ESRCH, "that process does not use KFD", "op", UINT32_MAX, KFD_CRIU_RESUME },
};

static const char *why_normal(const struct event *event, const struct gpus *gpus)
{
	const struct kfdt_call *call = event_call(event);

	if (abi_is_restart(call->error))
		return "a signal interrupted it; it restarts or gives EINTR";
	if (call->syscall == KFDT_OPEN && call->device == KFDT_DRM && gpus->count > 1 &&
	    (call->error == ENOENT || call->error == EPERM))
		return "a container need not be given every GPU";
	for (size_t i = 0; i < ARRAY_SIZE(normal_failures); i++) {
		const struct normal_failure *normal = &normal_failures[i];

		if (event_kfd_request(event) == normal->request && call->error == normal->error &&
		    (!normal->field ||
		     (event_in(event, normal->field) & normal->mask) == normal->value))
			return normal->reason;
	}
	return NULL;
}

const char *why_expected(const struct event *event, const struct gpus *gpus)
{
	const struct kfdt_call *call = event_call(event);

	/* The program cannot tell it from the driver's, but the driver's reason would be untrue. */
	if (event_injected(event) & KFDT_INJECTED_FAILURE)
		return why_normal(event, gpus) ? "healthy machines give it too" : NULL;
	if (event_kfd_request(event) == KFD_SET_EVENT && call->error == EINVAL && event->subject &&
	    event->subject->released_by && event->subject->released_by != call->head.tid)
		return "another thread was destroying it";
	return why_normal(event, gpus);
}
