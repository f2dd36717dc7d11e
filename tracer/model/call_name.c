/* SPDX-License-Identifier: MIT */
#include "model/call_name.h"

#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>

static bool has_namesake(const struct abi_request *request)
{
	for (unsigned int number = 1; number < ABI_KFD_FIRST_OUT_OF_TREE; number++) {
		const struct abi_request *mainline = abi_ioctl(KFDT_KFD, number);

		if (mainline && strcmp(mainline->name, request->name) == 0)
			return true;
	}
	return false;
}

struct abi_bytes call_name_in_log(const struct kfdt_call *call)
{
	return call->head.flags & KFDT_BY_NAME ? record_text(&call->head) : part_bytes(NULL);
}

void text_add_call_name(struct text *text, const struct kfdt_call *call)
{
	const struct abi_request *request = call_request(call);
	struct abi_bytes given = call_name_in_log(call);
	bool is_ioctl = call->syscall == KFDT_IOCTL;

	if (is_ioctl && call->device == KFDT_DRM)
		text_add(text, "DRM ");
	if (given.size)
		text_add_printable(text, (const char *)given.data, given.size);
	else if (!request && is_ioctl)
		text_printf(text, "ioctl %#" PRIx32, call->request);
	else if (!request)
		text_printf(text, "system call %u", call->syscall);
	else
		text_add(text, request->name);
	if (request && is_ioctl && call->device == KFDT_KFD &&
	    _IOC_NR(call->request) >= ABI_KFD_FIRST_OUT_OF_TREE && has_namesake(request))
		text_printf(text, " (%#x)", _IOC_NR(call->request));
}
