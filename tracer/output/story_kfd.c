/* SPDX-License-Identifier: MIT */
/* Words for the KFD requests that every program makes. The others are told field by field. */
#include <inttypes.h>
#include <string.h>

#include "abi/kfd.h"
#include "model/effects.h"
#include "model/exception.h"
#include "output/field_text.h"
#include "output/story.h"
#include "output/title.h"

/* ROCr waits for ever with one less than the driver's value. */
#define ENDLESS_TIMEOUT (KFD_WAIT_FOR_EVER - 1)
#define WAITED_EVENTS_NAMED 4
#define GPUS_NAMED 16

#define WRITABLE BIT(31)
#define EXECUTABLE BIT(30)
/* ROCr sets it on every buffer and the driver never reads it, so only -v shows it. */
#define NO_SUBSTITUTE BIT(28)

const struct abi_name memory_kind_words[] = {
	{ "VRAM", KFD_MEMORY_VRAM },       { "GTT", KFD_MEMORY_GTT },
	{ "userptr", KFD_MEMORY_USERPTR }, { "doorbell", KFD_MEMORY_DOORBELL },
	{ "MMIO", KFD_MEMORY_MMIO_REMAP }, { 0 },
};

const struct abi_name queue_type_words[] = {
	{ "compute PM4", 0 }, { "SDMA", 1 },           { "compute AQL", 2 },
	{ "SDMA XGMI", 3 },   { "SDMA by engine", 4 }, { 0 },
};

static const struct abi_name *names_of(const struct story *story, const char *field)
{
	return abi_field_named(story->event->request->fields, field)->names;
}

static void tell_gpu(const struct story *story, const char *lead)
{
	text_add(story->text, lead);
	text_add_gpu(story->text, story->gpus, event_in(story->event, "gpu_id"));
}

static void tell_constant(const struct story *story, const char *field)
{
	size_t start = story->text->length;

	text_add_enum(story->text, names_of(story, field), event_in(story->event, field));
	make_prose(story->text, start);
}

/* A call that failed, or has not returned, made nothing to name. */
static void tell_creation(const struct story *story)
{
	if (!story->event->subject)
		return;
	row_add_object(story->row, story->event->subject);
	text_add(story->text, " ");
}

static void tell_version(const struct story *story)
{
	if (event_succeeded(story->event))
		text_printf(story->text, "%" PRIu64 ".%" PRIu64,
			    event_out(story->event, "major_version"),
			    event_out(story->event, "minor_version"));
}

static void tell_apertures(const struct story *story)
{
	struct nested_array nodes = event_array(story->event, story->event->exit);

	for (size_t i = 0; i < nodes.count; i++) {
		text_add(story->text, i ? ", " : "of ");
		text_add_gpu(story->text, story->gpus,
			     struct_member(nodes.element->members, array_item(&nodes, i), "gpu_id",
					   NULL));
	}
	if (!nodes.count && event_succeeded(story->event))
		text_add_count(story->text, event_out(story->event, "num_of_nodes"), "GPU");
	else if (!nodes.count)
		tell_fields(story);
}

static void tell_acquire_vm(const struct story *story)
{
	tell_gpu(story, "");
	if (story->event->render_minor)
		text_printf(story->text, " through renderD%u", story->event->render_minor);
	else
		text_printf(story->text, " through fd %d", (int)event_in(story->event, "drm_fd"));
}

static void tell_memory_policy(const struct story *story)
{
	tell_gpu(story, "");
	text_add(story->text, ", ");
	tell_constant(story, "default_policy");
	text_add(story->text, " by default");
	if (!event_in(story->event, "alternate_aperture_size"))
		return;
	text_add(story->text, ", ");
	tell_constant(story, "alternate_policy");
	text_add(story->text, " in an aperture of ");
	text_add_size(story->text, event_in(story->event, "alternate_aperture_size"));
}

static void tell_clock_counters(const struct story *story)
{
	if (event_in(story->event, "gpu_id"))
		tell_gpu(story, "");
	else
		text_add(story->text, "the host's clocks");
}

static void tell_xnack_mode(const struct story *story)
{
	int32_t asked = (int32_t)event_in(story->event, "xnack_enabled");

	if (asked >= 0)
		text_add(story->text, asked ? "on" : "off");
	else if (!event_succeeded(story->event))
		text_add(story->text, "query");
	else
		text_add(story->text,
			 event_out(story->event, "xnack_enabled") ? "query: on" : "query: off");
}

static void tell_scratch(const struct story *story)
{
	/* The field is a register's value, which counts in 64 KiB. */
	uint64_t field = event_in(story->event, "va_addr");

	tell_gpu(story, "");
	text_printf(story->text, ", scratch at %#" PRIx64 "%s", field, field ? "0000" : "");
}

static void tell_tile_config(const struct story *story)
{
	tell_gpu(story, "of ");
}

static void tell_runtime_enable(const struct story *story)
{
	uint64_t modes = event_in(story->event, "mode_mask");
	size_t start = story->text->length;

	if (modes)
		text_add_flags(story->text, names_of(story, "mode_mask"), modes, ", ");
	else
		text_add(story->text, "disable");
	make_prose(story->text, start);
}

static void tell_available_memory(const struct story *story)
{
	if (event_succeeded(story->event))
		text_add_size(story->text, event_out(story->event, "available"));
	tell_gpu(story, event_succeeded(story->event) ? " on " : "");
}

static void tell_alloc(const struct story *story)
{
	uint64_t flags = event_in(story->event, "flags");
	struct text *text = story->text;

	tell_creation(story);
	text_add_size(text, event_in(story->event, "size"));
	text_add(text, " ");
	if (flags & KFD_MEMORY_KINDS)
		text_add_flags(text, memory_kind_words, flags & KFD_MEMORY_KINDS, "|");
	else
		text_add(text, "of no kind");
	if (story->gpus->count != 1 || !story->event->subject)
		tell_gpu(story, " on ");
	text_add(text, flags & WRITABLE ? " rw" : " r-");
	text_add(text, flags & EXECUTABLE ? "x" : "-");
	flags &= ~(KFD_MEMORY_KINDS | WRITABLE | EXECUTABLE | NO_SUBSTITUTE);
	if (flags) {
		size_t start = text->length;

		text_add(text, " ");
		text_add_flags(text, names_of(story, "flags"), flags, " ");
		make_prose(text, start);
	}
	tell_roles(story, story->event->subject);
}

static void tell_free(const struct story *story)
{
	tell_subject(story, "handle");
	tell_roles(story, story->event->subject);
}

static void tell_mapping(const struct story *story)
{
	const struct event *event = story->event;
	struct nested_array gpus = event_array(event, event->first);
	uint64_t asked = event_in(event, "n_devices");
	size_t shown = MIN(gpus.count, GPUS_NAMED);

	tell_subject(story, "handle");
	text_add(story->text, event_kfd_request(event) == KFD_MAP_MEMORY_TO_GPU ? " → " : " from ");
	for (size_t i = 0; i < shown; i++) {
		text_add(story->text, i ? ", " : "");
		text_add_gpu(story->text, story->gpus,
			     abi_read(array_item(&gpus, i), 0, sizeof(uint32_t)));
	}
	if (shown < asked || !asked)
		text_printf(story->text, "%s%" PRIu64 " GPU%s%s", shown ? " and " : "",
			    asked - shown, asked - shown == 1 ? "" : "s",
			    gpus.count < asked ? missing_array_remark(event) : "");
	if (event_failed(event) && event_out(event, "n_success"))
		text_printf(story->text, ", %" PRIu64 " done", event_out(event, "n_success"));
}

static void tell_place(const struct story *story, size_t related, uint64_t address)
{
	const struct event *event = story->event;

	if (related < event->related_count && event->related[related])
		row_add_object(story->row, event->related[related]);
	else
		row_add_address(story->row, address);
}

static void tell_queue_buffers(const struct story *story)
{
	const struct event *event = story->event;
	bool pointers_together =
		event->related_count == QUEUE_ROLES && event->related[ROLE_READ_POINTER] &&
		event->related[ROLE_READ_POINTER] == event->related[ROLE_WRITE_POINTER];

	for (enum role role = 0; role < QUEUE_ROLES; role++) {
		uint64_t address = event_in(event, queue_role_field(role));
		bool is_pair = pointers_together && role == ROLE_WRITE_POINTER;

		if ((!address && role >= ROLE_EOP) ||
		    (pointers_together && role == ROLE_READ_POINTER))
			continue;
		text_printf(story->text, ", %s ", is_pair ? "pointers" : role_name(role));
		tell_place(story, role, address);
	}
}

static void tell_create_queue(const struct story *story)
{
	uint64_t type = event_in(story->event, "queue_type");

	tell_creation(story);
	text_add(story->text, abi_enum_name(queue_type_words, type) ? "" : "type ");
	text_add_enum(story->text, queue_type_words, type);
	tell_gpu(story, " on ");
	tell_queue_buffers(story);
	story->row->tone = TONE_NOTABLE;
}

static void tell_update_queue(const struct story *story)
{
	tell_subject(story, "queue_id");
	text_add(story->text, ", ring ");
	tell_place(story, ROLE_RING, event_in(story->event, "ring_base_address"));
	text_printf(story->text, ", percentage %" PRIu64 ", priority %" PRIu64,
		    event_in(story->event, "queue_percentage"),
		    event_in(story->event, "queue_priority"));
}

static void tell_destroy_queue(const struct story *story)
{
	tell_subject(story, "queue_id");
	story->row->tone = TONE_NOTABLE;
}

static void tell_trap_handler(const struct story *story)
{
	tell_gpu(story, "");
	text_add(story->text, ", code in ");
	tell_place(story, 0, event_in(story->event, "tba_addr"));
}

static void tell_create_event(const struct story *story)
{
	const struct event *event = story->event;

	tell_creation(story);
	tell_constant(story, "event_type");
	if (!event_in(event, "auto_reset"))
		text_add(story->text, ", manual reset");
	if (event->related_count && event->related[0]) {
		text_add(story->text, ", event page ");
		row_add_object(story->row, event->related[0]);
	}
}

static void tell_event(const struct story *story)
{
	tell_subject(story, "event_id");
}

static void tell_waited_events(const struct story *story)
{
	const struct event *event = story->event;
	struct nested_array events = event_array(event, event->first);
	uint64_t asked = event_in(event, "num_events");
	size_t named = MIN(event->related_count, WAITED_EVENTS_NAMED);

	if (asked > 1)
		text_add(story->text, event_in(event, "wait_for_all") ? "all of " : "any of ");
	for (size_t i = 0; i < named; i++) {
		text_add(story->text, i ? ", " : "");
		if (event->related[i])
			row_add_object(story->row, event->related[i]);
		else
			text_printf(story->text, "unknown event_id %#" PRIx64,
				    struct_member(events.element->members, array_item(&events, i),
						  "event_id", NULL));
	}
	if (named && named < asked)
		text_printf(story->text, " and %" PRIu64 " more", asked - named);
	else if (!named)
		text_printf(story->text, "%" PRIu64 " event%s%s", asked, asked == 1 ? "" : "s",
			    asked ? missing_array_remark(event) : "");
}

/* Returns whether the driver wrote an exception into the wait's array. */
static bool tell_exception(const struct story *story)
{
	struct exception found;

	if (!event_exception(story->event, &found))
		return false;
	row_add_object(story->row, found.event);
	text_add(story->text, found.is_fault ? ": memory fault on " : ": reset of ");
	text_add_gpu(story->text, story->gpus, found.gpu_id);
	if (found.is_fault)
		text_printf(story->text, " at %#" PRIx64,
			    struct_member(found.fields, found.data, "va", NULL));
	story->row->tone = TONE_ERROR;
	return true;
}

static void tell_wait(const struct story *story)
{
	const struct event *event = story->event;
	uint64_t timeout = event_in(event, "timeout"), result = event_out(event, "wait_result");

	if (tell_exception(story))
		return;
	tell_waited_events(story);
	if (!event->exit && timeout >= ENDLESS_TIMEOUT)
		text_add(story->text, ", no timeout");
	else if (!event->exit)
		text_printf(story->text, ", timeout %" PRIu64 " ms", timeout);
	else if (event_failed(event))
		return;
	else if (result == KFD_WAIT_COMPLETE)
		text_add(story->text, " signalled");
	else if (result == KFD_WAIT_TIMEOUT)
		text_add(story->text, timeout ? " timed out" : " polled, not signalled");
	else
		text_printf(story->text, ", wait_result %" PRIu64, result);
}

bool tell_kfd_ioctl(const struct story *story)
{
	static void (*const tellers[ABI_REQUEST_NUMBERS])(const struct story *) = {
		[KFD_GET_VERSION] = tell_version,
		[KFD_GET_PROCESS_APERTURES_NEW] = tell_apertures,
		[KFD_ACQUIRE_VM] = tell_acquire_vm,
		[KFD_SET_MEMORY_POLICY] = tell_memory_policy,
		[KFD_GET_CLOCK_COUNTERS] = tell_clock_counters,
		[KFD_SET_XNACK_MODE] = tell_xnack_mode,
		[KFD_SET_SCRATCH_BACKING_VA] = tell_scratch,
		[KFD_GET_TILE_CONFIG] = tell_tile_config,
		[KFD_RUNTIME_ENABLE] = tell_runtime_enable,
		[KFD_AVAILABLE_MEMORY] = tell_available_memory,
		[KFD_SVM] = tell_svm,
		[KFD_ALLOC_MEMORY_OF_GPU] = tell_alloc,
		[KFD_FREE_MEMORY_OF_GPU] = tell_free,
		[KFD_MAP_MEMORY_TO_GPU] = tell_mapping,
		[KFD_UNMAP_MEMORY_FROM_GPU] = tell_mapping,
		[KFD_CREATE_QUEUE] = tell_create_queue,
		[KFD_UPDATE_QUEUE] = tell_update_queue,
		[KFD_DESTROY_QUEUE] = tell_destroy_queue,
		[KFD_SET_TRAP_HANDLER] = tell_trap_handler,
		[KFD_CREATE_EVENT] = tell_create_event,
		[KFD_DESTROY_EVENT] = tell_event,
		[KFD_SET_EVENT] = tell_event,
		[KFD_RESET_EVENT] = tell_event,
		[KFD_WAIT_EVENTS] = tell_wait,
	};
	void (*tell)(const struct story *) = tellers[event_kfd_request(story->event)];

	if (tell)
		tell(story);
	return tell != NULL;
}
