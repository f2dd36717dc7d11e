/* SPDX-License-Identifier: MIT */
#include "output/story.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>

#include "abi/kfd.h"
#include "output/field_text.h"

#define BRIEF_FIELDS_MAX 400

void make_prose(struct text *text, size_t from)
{
	for (size_t i = from; i < text->length; i++)
		text->data[i] =
			text->data[i] == '_' ? '-' : (char)tolower((unsigned char)text->data[i]);
}

void tell_subject(const struct story *story, const char *field)
{
	const struct event *event = story->event;

	if (event->subject)
		row_add_object(story->row, event->subject);
	else
		text_printf(story->text, "%s%s %#" PRIx64,
			    event_is_imported(event) ? "" : "unknown ", field,
			    event_in(event, field));
}

const char *missing_array_remark(const struct event *event)
{
	return event_is_imported(event) ? "" : " (unreadable)";
}

static void tell_duty(const struct story *story, struct duty duty)
{
	const unsigned int pointers = BIT(ROLE_READ_POINTER) | BIT(ROLE_WRITE_POINTER);
	const char *separator = "";

	for (enum role role = 0; role < ROLES; role++) {
		if (!(duty.roles & BIT(role)))
			continue;
		text_add(story->text, separator);
		separator = ", ";
		if (role == ROLE_READ_POINTER && (duty.roles & pointers) == pointers) {
			text_add(story->text, "read/write pointers");
			duty.roles &= ~pointers;
		} else {
			text_add(story->text, role_name(role));
		}
	}
	if (duty.queue) {
		text_add(story->text, " of ");
		row_add_number(story->row, object_kind_name(OBJECT_QUEUE), duty.queue);
	}
}

void tell_roles(const struct story *story, const struct object *buffer)
{
	if (!buffer)
		return;
	for (unsigned int i = 0; i < MIN(buffer->duty_count, DUTIES_MAX); i++) {
		row_start_remark(story->row);
		tell_duty(story, buffer->duties[i]);
	}
	if (buffer->duty_count > DUTIES_MAX)
		text_printf(story->text, " and %u more", buffer->duty_count - DUTIES_MAX);
}

static void add_brief_fields(const struct story *story, const char *lead,
			     const struct kfdt_record *half, enum field_choice choice)
{
	struct text fields = { 0 };

	text_add_fields(&fields, story->gpus, story->event, half, choice, DETAIL_BRIEF);
	if (fields.length > BRIEF_FIELDS_MAX) {
		const char *space = memrchr(fields.data, ' ', BRIEF_FIELDS_MAX);

		fields.length = space ? (size_t)(space - fields.data) : 0;
		text_add(&fields, " … (-v has the rest)");
	}
	if (fields.length)
		text_printf(story->text, "%s%s%s", story->text->length ? " " : "", lead,
			    fields.data);
	text_free(&fields);
}

void tell_fields(const struct story *story)
{
	const struct event *event = story->event;

	if (event->subject)
		row_add_object(story->row, event->subject);
	add_brief_fields(story, "", event->first, FIELDS_READ);
	if (event_has_late_args(event))
		add_brief_fields(story, "", event->exit, FIELDS_ALL);
	else if (event_succeeded(event))
		add_brief_fields(story, "→ ", event->exit, FIELDS_WRITTEN);
	if (event_succeeded(event) && event_call(event)->result)
		text_printf(story->text, "%s= %" PRId64, story->text->length ? " " : "",
			    event_call(event)->result);
}

bool text_add_misfit(struct text *text, const struct event *event)
{
	const struct kfdt_call *call = event_call(event);

	if (!event_is_imported(event) || event->request || call->head.flags & KFDT_BY_NAME)
		return false;
	text_printf(text, "number 0x%02x with %u bytes fits no known layout",
		    _IOC_NR(call->request), _IOC_SIZE(call->request));
	return true;
}

void text_add_error(struct text *text, const struct kfdt_call *exit)
{
	const char *name = abi_errno_name(exit->error);

	if (exit->head.flags & KFDT_NO_ERRNO)
		text_add(text, "failed");
	else if (name)
		text_add(text, name);
	else
		text_printf(text, "errno %d", exit->error);
}

const char *injection_name(const struct event *event)
{
	if (event_injected(event) & KFDT_INJECTED_FAILURE)
		return event_injected(event) & KFDT_INJECTED_DELAY ? "delay and failure"
								   : "failure";
	return event_injected(event) ? "delay" : NULL;
}

static bool is_ordinary(const struct event *event)
{
	const struct kfdt_call *call = event_call(event);

	if (call->syscall != KFDT_IOCTL || !event->request || abi_is_file_request(call->request))
		return true;
	return abi_size_is_known(event->request, _IOC_SIZE(call->request)) &&
	       (call->device != KFDT_KFD || _IOC_TYPE(call->request) == ABI_KFD_TYPE);
}

static void tell_arguments(const struct story *story)
{
	const struct event *event = story->event;
	const struct kfdt_call *call = event_call(event);
	bool is_ioctl = call->syscall == KFDT_IOCTL;

	if (is_ioctl ? text_add_misfit(story->text, event) : tell_syscall(story))
		return;
	if (is_ioctl && event->request && event_has_args(event) && is_ordinary(event) &&
	    (call->device == KFDT_KFD ? tell_kfd_ioctl(story) : tell_drm_ioctl(story)))
		return;
	tell_fields(story);
	if (is_ioctl && !event_has_args(event) && record_part(event->first, KFDT_PART_ARGS, 0))
		text_printf(story->text, call->pointer ? " at %#" PRIx64 : " at NULL",
			    call->pointer);
}

static void tell_oddity(const struct story *story)
{
	const struct abi_request *known = story->event->request;
	const struct kfdt_call *call = event_call(story->event);

	text_printf(story->text, "sent as %#" PRIx32, call->request);
	if (!abi_size_is_known(known, _IOC_SIZE(call->request)))
		text_printf(story->text, ", with %u bytes rather than %u", _IOC_SIZE(call->request),
			    known->size);
	if (call->device == KFDT_KFD && _IOC_TYPE(call->request) != ABI_KFD_TYPE)
		text_add(story->text, ", whose type is not 'K'");
}

static void tell_injection(const struct story *story)
{
	if (!injection_name(story->event))
		return;
	row_start_remark(story->row);
	text_printf(story->text, "injected %s", injection_name(story->event));
}

static void tell_remarks(const struct story *story)
{
	const struct event *event = story->event;

	tell_injection(story);
	if (event->subject && event->subject->predates_trace) {
		row_start_remark(story->row);
		text_add(story->text, event_is_imported(event) ? "made outside the log"
							       : "made before the trace");
	} else if (event->subject_was_released && event_kfd_request(event)) {
		row_start_remark(story->row);
		text_add(story->text, "already released");
	}
	if (!is_ordinary(event)) {
		row_start_remark(story->row);
		tell_oddity(story);
	}
	if (!event->entry) {
		row_start_remark(story->row);
		text_add(story->text, "its entry is not in the trace");
	}
}

void tell_call(struct row *row, const struct gpus *gpus, const struct event *event)
{
	const struct story story = { row, &row->text, gpus, event };

	text_add_call_name(&row->name, event_call(event));
	if (event->expected) {
		text_add_error(&row->text, event_call(event));
		text_printf(&row->text, ", expected: %s", event->expected);
		/* The fields of a request that the driver lacks would only be noise. */
		if (event_kfd_request(event) < ABI_KFD_FIRST_OUT_OF_TREE &&
		    (!event_is_imported(event) || event->in.size || event->out.size)) {
			text_add(&row->text, " (");
			tell_arguments(&story);
			text_add(&row->text, ")");
		}
		row->tone = TONE_QUIET;
		tell_injection(&story);
		return;
	}
	tell_arguments(&story);
	if (event_failed(event)) {
		struct text arguments = row->text;

		row->text = (struct text){ 0 };
		text_add_error(&row->text, event_call(event));
		if (arguments.length)
			text_printf(&row->text, ": %s", arguments.data);
		text_free(&arguments);
		row->tone = TONE_ERROR;
	}
	tell_remarks(&story);
}

void tell_progress(struct row *row, const struct event *event, enum showing showing)
{
	static const char *const states[] = {
		[CALL_IN_FLIGHT] = "unfinished …",
		[CALL_RETURNED] = "resumed",
		[CALL_NEVER_RETURNED] = "unfinished: never returned",
		[CALL_OUTLASTED_TRACE] = "unfinished where the trace ends",
	};

	if (event->first->flags & KFDT_FOUND && showing != SHOW_RESUMED) {
		row_start_remark(row);
		text_add(&row->text, "began before the trace");
	}
	if (event->exit && showing != SHOW_RESUMED)
		return;
	row_start_remark(row);
	text_add(&row->text, states[event->state]);
	if (event->state != CALL_IN_FLIGHT && !event->exit)
		row->tone = TONE_WARNING;
}

void text_add_call(struct text *text, const struct gpus *gpus, const struct event *event)
{
	struct row row = { 0 };

	row_reset(&row);
	tell_call(&row, gpus, event);
	text_printf(text, "%s%s", text_string(&row.name), row.text.length ? " (" : "");
	row_render(&row, text, 0, 0);
	text_add(text, row.text.length ? ")" : "");
	row_free(&row);
}
