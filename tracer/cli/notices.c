/* SPDX-License-Identifier: MIT */
#include "cli/notices.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "model/model.h"
#include "output/story.h"
#include "util/message.h"

/* A build that runs a static compiler a thousand times gets one warning. */
static void warn_once(struct notices *notices, const struct kfdt_record *record)
{
	char *text = xstrndup((const char *)record_text(record).data, record_text(record).size);

	if (string_set_add(&notices->warnings, text, strlen(text)))
		message("%s", text);
	free(text);
}

static void tell_of_blocked_thread(const struct kfdt_record *entry)
{
	struct model *model = model_new((struct model_listener){ 0 });
	struct text call = { 0 };

	model_put(model, entry);
	text_add_call(&call, &model->gpus, model_call_in_flight(model, entry->pid, entry->tid));
	message("thread %" PRIu32 " of process %" PRIu32 " is in %s", entry->tid, entry->pid,
		text_string(&call));
	text_free(&call);
	model_free(model);
}

void notices_put(struct notices *notices, const struct kfdt_record *record)
{
	const struct kfdt_call *call = record_call(record);
	/* There, the live timeline says it. */
	bool is_told = notices->recording->timeline != stderr;

	if (record->type == KFDT_ENTRY) {
		notices->calls++;
		notices->kfd_ioctls += call->syscall == KFDT_IOCTL && call->device == KFDT_KFD;
		if (record->flags & KFDT_FOUND && is_told)
			tell_of_blocked_thread(record);
	} else if (record->type == KFDT_LOST) {
		if (!notices->lost && is_told)
			message("the buffer is full, and calls are being dropped");
		notices->lost += record_note(record)->value;
	} else if (record->type == KFDT_WARNING && is_told) {
		warn_once(notices, record);
	}
}

static const char *silence(const struct notices *notices)
{
	if (!notices->recording->argv)
		return "no KFD calls were made during the recording";
	if (notices->recording->title)
		return "the workload made no KFD calls";
	if (notices->calls)
		return "the command made no KFD calls; the trace shows how it tried to open the "
		       "device";
	if (notices->recording->options->backend == BACKEND_EBPF)
		return "the command made no KFD calls";
	return "the command made no KFD calls through libc; for raw system calls, use "
	       "record --backend ebpf";
}

void notices_sum_up(const struct notices *notices, const char *file_name, bool is_virtual)
{
	if (notices->lost)
		message("%" PRIu64 " calls were dropped because the collector fell behind",
			notices->lost);
	if (!notices->kfd_ioctls && !notices->lost)
		message("%s", silence(notices));
	else if (file_name)
		message("traced %" PRIu64 " KFD call%s%s to %s", notices->kfd_ioctls,
			notices->kfd_ioctls == 1 ? "" : "s",
			is_virtual ? " on the virtual GPU" : "", file_name);
}

void notices_free(struct notices *notices)
{
	string_set_free(&notices->warnings);
}
