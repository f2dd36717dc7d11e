/* SPDX-License-Identifier: MIT */
/* JSON Lines. Scripts rely on these names: docs/json.md lists them. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "abi/kfd.h"
#include "abi/smi.h"
#include "model/driver.h"
#include "model/effects.h"
#include "model/kernel.h"
#include "output/driver.h"
#include "output/field_json.h"
#include "output/findings.h"
#include "output/runtime_json.h"
#include "output/story.h"
#include "output/views.h"
#include "trace/header.h"

struct jsonl_view {
	struct view view;
	FILE *out;
	bool verbose;
	struct check *check;
	const struct model *model;
};

static struct jsonl_view *jsonl_view_of(struct view *view)
{
	return (struct jsonl_view *)view;
}

static json_object *new_line(const char *type)
{
	json_object *line = json_object_new_object();

	json_set_string(line, "type", type);
	return line;
}

static void print_line(struct jsonl_view *jsonl, json_object *line)
{
	fputs(json_serialise(line), jsonl->out);
	fputc('\n', jsonl->out);
	json_object_put(line);
}

static void set_origin(const struct model *model, json_object *line,
		       const struct kfdt_record *record)
{
	json_set_number(line, "pid", record_has_pid(record), record->pid);
	json_set_number(line, "tid", !(record->flags & KFDT_NO_THREAD), record->tid);
	json_set_number(line, "time_ns", !(record->flags & KFDT_NO_TIME),
			(int64_t)(record->time_ns - model->origin_ns));
	if (record_line(record))
		json_set(line, "line", json_object_new_uint64(record_line(record)));
}

static json_object *new_name(const char *prefix, uint64_t number)
{
	char name[32];

	snprintf(name, sizeof(name), "%s%" PRIu64, prefix, number);
	return json_object_new_string(name);
}

static json_object *gpu_name(const struct model *model, uint32_t id)
{
	const struct gpu *gpu = gpus_find(&model->gpus, id);

	return gpu ? new_name("gpu", gpu->number) : NULL;
}

static json_object *roles_of(const struct object *buffer)
{
	json_object *roles = json_object_new_array();

	for (unsigned int i = 0; i < MIN(buffer->duty_count, DUTIES_MAX); i++) {
		struct duty duty = buffer->duties[i];

		for (enum role role = 0; role < ROLES; role++) {
			json_object *item;

			if (!(duty.roles & BIT(role)))
				continue;
			item = json_object_new_object();
			json_set_string(item, "role", role_name(role));
			json_set(item, "queue",
				 duty.queue ? new_name(object_kind_name(OBJECT_QUEUE), duty.queue)
					    : NULL);
			json_object_array_add(roles, item);
		}
	}
	return roles;
}

static void set_objects(const struct model *model, json_object *line, const struct event *event)
{
	const struct object *subject = event->subject;
	json_object *gpu = subject ? gpu_name(model, subject->gpu_id) : NULL;
	unsigned int request = event_kfd_request(event);

	json_set(line, "object", json_new_name(subject));
	if (gpu)
		json_set(line, "gpu", gpu);
	if (subject && subject->key.kind == OBJECT_BUFFER)
		json_set(line, "roles", roles_of(subject));
	if (request == KFD_CREATE_QUEUE) {
		json_object *buffers = json_object_new_object();

		for (enum role role = 0; role < event->related_count; role++)
			json_set(buffers, role_name(role), json_new_name(event->related[role]));
		json_set(line, "buffers", buffers);
	} else if (request == KFD_WAIT_EVENTS) {
		json_object *events = json_object_new_array();

		for (size_t i = 0; i < event->related_count; i++)
			json_object_array_add(events, json_new_name(event->related[i]));
		json_set(line, "events", events);
	}
}

static json_object *errno_symbol(uint32_t error)
{
	const char *name = error <= INT32_MAX ? abi_errno_name((int)error) : NULL;

	return name ? json_object_new_string(name) : new_name("E", error);
}

static void set_chain(json_object *line, const struct event *event)
{
	json_object *chain = NULL;
	struct kernel_step step;

	for (unsigned int i = 0; event_kernel_step(event, i, &step); i++) {
		json_object *item = json_object_new_object();

		json_set(item, "function", json_new_text(step.function.data, step.function.size));
		json_set_number(item, "ret", true, step.value);
		json_set(item, "errno", step.value ? errno_symbol(-(uint64_t)step.value) : NULL);
		if (!chain)
			json_set(line, "kernel_chain", chain = json_object_new_array());
		json_object_array_add(chain, item);
	}
}

static void set_result(json_object *line, const struct event *event)
{
	const struct kfdt_call *call = event_call(event);
	uint64_t duration_ns = 0;
	bool timed = event_duration(event, &duration_ns);

	json_set_number(line, "duration_ns", timed, (int64_t)duration_ns);
	if (call->syscall == KFDT_MMAP && event_succeeded(event))
		json_set(line, "ret", json_new_address(call->result));
	else
		json_set_number(line, "ret", event->exit, call->result);

	if (!event_failed(event) || call->head.flags & KFDT_NO_ERRNO)
		json_set(line, "errno", NULL);
	else
		json_set(line, "errno", errno_symbol(call->error));
}

static void set_request(json_object *line, const struct event *event)
{
	const struct kfdt_call *call = event_call(event);
	const struct abi_request *request = event->request;
	struct abi_bytes given = call_name_in_log(call);
	/* A name alone does not say which size a struct that grew had. */
	bool is_assumed = call->head.flags & KFDT_BY_NAME &&
			  (!request || (request->older_size && !event_has_args(event)));
	struct text note = { 0 };

	if (given.size)
		json_set(line, "name", json_new_text(given.data, given.size));
	else
		json_set_string(line, "name", request ? request->name : NULL);
	json_set(line, "request", is_assumed ? NULL : json_new_address(call->request));
	if (text_add_misfit(&note, event))
		json_set_string(line, "note", note.data);
	text_free(&note);
}

static json_object *call_line(const struct model *model, const struct event *event)
{
	static const char *const devices[] = { [KFDT_KFD] = "kfd", [KFDT_DRM] = "drm" };
	const struct kfdt_call *call = event_call(event);
	const struct abi_request *syscall = abi_syscall(call->syscall);
	const char *type = syscall ? syscall->name : "unknown";
	bool is_earlier = event->first->flags & KFDT_EARLIER;
	json_object *line = new_line(is_earlier ? "earlier" : type);

	if (is_earlier)
		json_set_string(line, "call", type);
	json_set_string(line, "device",
			call->device < ARRAY_SIZE(devices) ? devices[call->device] : NULL);
	if (call->syscall == KFDT_IOCTL) {
		set_request(line, event);
	} else if (call->syscall == KFDT_OPEN) {
		struct abi_bytes path = record_text(event->entry);

		json_set(line, "path", event->entry ? json_new_text(path.data, path.size) : NULL);
	}
	set_origin(model, line, event->first);
	set_result(line, event);
	json_add_fields(line, "in", event, event->entry);
	if (call->syscall == KFDT_IOCTL) {
		json_add_fields(line, "out", event, event->exit);
		json_set(line, "pointer",
			 call->head.flags & KFDT_NO_POINTER ? NULL
							    : json_new_address(call->pointer));
	}
	json_set_number(line, "fd", call->syscall != KFDT_OPEN && call->fd >= 0, call->fd);
	if (call->device == KFDT_DRM)
		json_set_number(line, "minor", true, call->minor);
	json_set_string(line, "phase", event->phase ? event->phase->name : NULL);
	json_set_string(line, "expected", event->expected);
	if (event->first->flags & KFDT_FOUND)
		json_set(line, "began_before_trace", json_object_new_boolean(true));
	if (event_injected(event)) {
		json_set(line, "injected", json_object_new_boolean(true));
		json_set_string(line, "injection", injection_name(event));
	}
	set_objects(model, line, event);
	set_chain(line, event);
	json_set_spans(line, event->span);
	json_set_stack(line, event->stack);
	if (event->finding && event->finding->severity != SEVERITY_NOTE)
		json_set(line, "finding", json_new_headline(event->finding));
	return line;
}

static json_object *text_list(const struct kfdt_record *record)
{
	struct abi_bytes list = record_text(record), item;
	json_object *array = record ? json_object_new_array() : NULL;

	while (text_list_next(&list, &item))
		json_object_array_add(array, json_new_text(item.data, item.size));
	return array;
}

static void set_note_fields(const struct model *model, json_object *line, const struct event *event)
{
	const struct kfdt_note *note = record_note(event->first);
	struct abi_bytes text = record_text(event->first);
	int status = (int)note->value;

	switch (note->head.type) {
	case KFDT_PROCESS_START:
		json_set_number(line, "ppid", note->value || !event_is_imported(event),
				note->value);
		json_set(line, "command", text_list(event->process->start));
		break;
	case KFDT_PROCESS_EXIT:
		json_set_number(line, "status", status >= 0 && !WIFSIGNALED(status),
				WEXITSTATUS(status));
		json_set_number(line, "signal", status >= 0 && WIFSIGNALED(status),
				WTERMSIG(status));
		break;
	case KFDT_PHASE:
		json_set_string(line, "name", event->phase ? event->phase->name : NULL);
		break;
	case KFDT_LOST:
	case KFDT_OMITTED:
		json_set_number(line, "count", true, note->value);
		break;
	case KFDT_DAMAGE:
		json_set_number(line, "offset", true, note->value);
		/* fall through */
	case KFDT_WARNING:
		json_set(line, "message", json_new_text(text.data, text.size));
		break;
	case KFDT_LOG:
		json_set_string(line, "source", log_source_name(note->value));
		json_set(line, "message", json_new_text(text.data, text.size));
		break;
	case KFDT_SIGNAL:
		json_set_number(line, "signal", true, note->value);
		json_set(line, "info", text.size ? json_new_text(text.data, text.size) : NULL);
		break;
	case KFDT_EVICTION:
		json_set_number(line, "trigger", note->value >= 0, note->value);
		json_set_string(line, "trigger_name",
				smi_trigger_name(SMI_QUEUE_EVICTION, note->value));
		break;
	case KFDT_RESTORE:
		break;
	case KFDT_VM_FAULT:
		json_set_number(line, "gpu_id", true, note->value);
		json_set(line, "gpu", gpu_name(model, note->value));
		json_set(line, "address",
			 note->detail == KFDT_NO_ADDRESS ? NULL : json_new_address(note->detail));
		break;
	case KFDT_SPAN_BEGIN:
	case KFDT_SPAN_END:
	case KFDT_DISPATCH:
		json_set_runtime_note(line, event);
		break;
	case KFDT_THREAD_SAMPLE:
		json_set_number(line, "cpu_ns", true, note->value);
		json_set(line, "state", json_new_text(&note->detail, 1));
		break;
	case KFDT_QUEUE_SAMPLE:
		json_set(line, "object", json_new_name(event->subject));
		json_set(line, "read", json_object_new_uint64(queue_sample_of(&note->head).read));
		json_set(line, "write", json_object_new_uint64(queue_sample_of(&note->head).write));
		json_set(line, "unmoved_ns", json_object_new_uint64(event->unmoved_ns));
		break;
	case KFDT_SMI_EVENT:
		json_add_smi_event(line, event);
		json_set_number(line, "gpu_id", true, note->value);
		json_set(line, "gpu", gpu_name(model, note->value));
		break;
	case KFDT_END:
		json_set(line, "detached",
			 json_object_new_boolean(note->value == KFDT_END_DETACHED));
		break;
	default:
		json_set_number(line, "record_type", true, note->head.type);
		json_set(
			line, "bytes",
			json_new_hex((struct abi_bytes){ (const uint8_t *)note, note->head.size }));
		break;
	}
}

static const char *note_type(const struct kfdt_note *note)
{
	static const char *const types[UINT8_MAX + 1] = {
		[KFDT_END] = "end",
		[KFDT_PROCESS_EXIT] = "exit",
		[KFDT_PHASE] = "phase",
		[KFDT_LOST] = "lost",
		[KFDT_WARNING] = "warning",
		[KFDT_OMITTED] = "omitted",
		[KFDT_DAMAGE] = "damage",
		[KFDT_EVICTION] = "eviction",
		[KFDT_RESTORE] = "restore",
		[KFDT_VM_FAULT] = "vm_fault",
		[KFDT_LOG] = "log",
		[KFDT_SIGNAL] = "signal",
		[KFDT_SPAN_BEGIN] = "span_begin",
		[KFDT_SPAN_END] = "span_end",
		[KFDT_DISPATCH] = "dispatch",
		[KFDT_THREAD_SAMPLE] = "thread_sample",
		[KFDT_QUEUE_SAMPLE] = "queue_sample",
		[KFDT_SMI_EVENT] = "smi_event",
	};

	if (note->head.type == KFDT_PROCESS_START && note->detail == KFDT_START_FOUND)
		return "process";
	if (note->head.type == KFDT_PROCESS_START)
		return note->detail == KFDT_START_FORK ? "fork" : "exec";
	return types[note->head.type] ? types[note->head.type] : "unknown";
}

json_object *json_new_event(const struct model *model, const struct event *event)
{
	json_object *line;

	if (event_is_call(event))
		return call_line(model, event);
	line = new_line(note_type(record_note(event->first)));
	set_origin(model, line, event->first);
	set_note_fields(model, line, event);
	return line;
}

static void print_header(struct jsonl_view *jsonl, const char *type, json_object *facts)
{
	json_object *line = new_line(type);

	header_merge(line, facts);
	json_set_string(line, "type", type);
	print_line(jsonl, line);
}

static void start(struct view *view, const struct model *model)
{
	jsonl_view_of(view)->model = model;
	print_header(jsonl_view_of(view), "header", model->header);
}

static void show(struct view *view, const struct event *event, enum showing showing)
{
	struct jsonl_view *jsonl = jsonl_view_of(view);

	/* Each call is one line, so one that outlasts the window waits until it is resumed. */
	if (showing == SHOW_UNFINISHED)
		return;
	if (event_is_routine_sample(event) && !jsonl->verbose)
		return;
	if (event->first->type == KFDT_HEADER) {
		json_object *facts = header_parse(event->first);

		print_header(jsonl, "header_update", facts);
		json_object_put(facts);
	} else {
		print_line(jsonl, json_new_event(jsonl->model, event));
	}
}

static void flush(struct view *view)
{
	fflush(jsonl_view_of(view)->out);
}

static void finish(struct view *view)
{
	flush(view);
	check_free(jsonl_view_of(view)->check);
	free(view);
}

struct view *jsonl_view_new(FILE *out, bool verbose)
{
	struct jsonl_view *jsonl = xzalloc(sizeof(*jsonl));

	jsonl->check = check_new();
	jsonl->view = (struct view){ start, show, flush, finish, check_listener(jsonl->check) };
	jsonl->out = out;
	jsonl->verbose = verbose;
	return &jsonl->view;
}
