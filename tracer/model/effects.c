/* SPDX-License-Identifier: MIT */
#include "model/effects.h"

#include <errno.h>

#include "abi/kfd.h"

const char *queue_role_field(enum role role)
{
	static const char *const fields[QUEUE_ROLES] = {
		[ROLE_RING] = "ring_base_address",
		[ROLE_READ_POINTER] = "read_pointer_address",
		[ROLE_WRITE_POINTER] = "write_pointer_address",
		[ROLE_EOP] = "eop_buffer_address",
		[ROLE_SAVE_AREA] = "ctx_save_restore_address",
	};

	return fields[role];
}

bool request_creates(unsigned int number)
{
	return number == KFD_ALLOC_MEMORY_OF_GPU || number == KFD_IMPORT_DMABUF ||
	       number == KFD_IPC_IMPORT_HANDLE || number == KFD_CREATE_QUEUE ||
	       number == KFD_CREATE_EVENT;
}

bool request_releases(unsigned int number)
{
	return number == KFD_FREE_MEMORY_OF_GPU || number == KFD_DESTROY_QUEUE ||
	       number == KFD_DESTROY_EVENT;
}

bool field_names_object(const struct abi_field *field, enum object_kind *kind)
{
	if (field->kind == ABI_BUFFER_HANDLE)
		*kind = OBJECT_BUFFER;
	else if (field->kind == ABI_QUEUE_ID)
		*kind = OBJECT_QUEUE;
	else if (field->kind == ABI_EVENT_ID)
		*kind = OBJECT_EVENT;
	else
		return false;
	return true;
}

static struct object_store *store_of(const struct event *event)
{
	return &event->process->objects;
}

static struct object *find(const struct event *event, enum object_kind kind, uint64_t id)
{
	return store_find(store_of(event), (struct object_key){ id, kind, event->context });
}

static struct object *if_live(struct object *object)
{
	return object && !object->released ? object : NULL;
}

static struct moment moment_of(const struct event *event)
{
	return (struct moment){ event->number,
				event->first->flags & KFDT_NO_TIME ? 0 : event->first->time_ns };
}

static struct object *create(struct model *model, const struct event *event, struct object_key key)
{
	struct object *object =
		store_create(store_of(event), key, ++model->totals.objects[key.kind]);

	object->made = moment_of(event);
	return object;
}

/* The id in a request's own struct, which is what the request is about; or the list's end. */
static const struct abi_field *subject_field(const struct event *event)
{
	static const struct abi_field *by_request[ABI_REQUEST_NUMBERS];
	const struct abi_field **field = &by_request[event_kfd_request(event)];
	enum object_kind kind;

	if (!*field)
		for (*field = event->request->fields;
		     (*field)->name && !field_names_object(*field, &kind);)
			++*field;
	return *field;
}

static inline bool subject_key(const struct event *event, struct object_key *key)
{
	const struct abi_field *field = subject_field(event);
	enum object_kind kind;

	if (!field_names_object(field, &kind))
		return false;
	*key = (struct object_key){ event_field(event, field, field->flow), kind, event->context };
	return field->offset < MAX(event->in.size, event->out.size);
}

static COLD void relate_address(struct event *event, size_t index, const char *field)
{
	uint64_t address = event_in(event, field);

	if (address)
		event->related[index] =
			object_get(if_live(store_find_address(store_of(event), address)));
}

static uint64_t waited_id(const struct nested_array *events, size_t index)
{
	static const struct abi_field *id;

	if (!id)
		id = abi_field_named(events->element->members, "event_id");
	return abi_read(array_item(events, index), id->offset, id->size);
}

static void find_related(struct event *event, unsigned int request)
{
	const struct device_file *render_node;
	struct nested_array events;

	switch (request) {
	case KFD_CREATE_QUEUE:
		event_set_related_count(event, QUEUE_ROLES);
		for (enum role role = 0; role < QUEUE_ROLES; role++)
			relate_address(event, role, queue_role_field(role));
		break;
	case KFD_UPDATE_QUEUE:
		event_set_related_count(event, 1);
		relate_address(event, ROLE_RING, queue_role_field(ROLE_RING));
		break;
	case KFD_SET_TRAP_HANDLER:
		event_set_related_count(event, 1);
		relate_address(event, 0, "tba_addr");
		break;
	case KFD_CREATE_EVENT:
		event_set_related_count(event, 1);
		if (event->in.size && event_in(event, "event_page_offset"))
			event->related[0] = object_get(if_live(
				find(event, OBJECT_BUFFER, event_in(event, "event_page_offset"))));
		break;
	case KFD_WAIT_EVENTS:
		events = event_array(event, event->first);
		event_set_related_count(event, events.count);
		for (size_t i = 0; i < events.count; i++)
			event->related[i] = object_get(
				if_live(find(event, OBJECT_EVENT, waited_id(&events, i))));
		break;
	case KFD_ACQUIRE_VM:
		render_node = process_find_file(event->process, event_in(event, "drm_fd"));
		event->render_minor = render_node ? render_node->minor : 0;
		break;
	default:
		break;
	}
}

/* ROCr maps a buffer at its GPU address, but a program need not. */
static struct object *mapped_buffer(const struct event *event)
{
	const struct kfdt_call *call = event_call(event);
	struct object *buffer = NULL;

	if (call->syscall == KFDT_MMAP && call->fd >= 0)
		buffer = if_live(store_find_mmap_offset(store_of(event), call->minor,
							event_in(event, "offset")));
	if (!buffer && event_in(event, "addr"))
		buffer = store_find_address(store_of(event), event_in(event, "addr"));
	return call->fd >= 0 ? if_live(buffer) : buffer;
}

/* The driver accepted an id that we have not seen made, or have seen released. */
static COLD struct object *adopt(struct model *model, const struct event *event,
				 struct object_key key)
{
	struct object *object = if_live(store_find(store_of(event), key));

	if (!object) {
		object = create(model, event, key);
		object->predates_trace = true;
	}
	return object_get(object);
}

static void adopt_waited_events(struct model *model, struct event *event)
{
	for (size_t i = 0; i < event->related_count; i++) {
		struct nested_array events;

		if (event->related[i])
			continue;
		events = event_array(event, event->first);
		event->related[i] = adopt(
			model, event,
			(struct object_key){ waited_id(&events, i), OBJECT_EVENT, event->context });
	}
}

void effects_at_entry(struct model *model, struct event *event)
{
	const struct kfdt_call *call = event_call(event);
	const struct device_file *file =
		model->has_contexts ? process_find_file(event->process, call->fd) : NULL;
	unsigned int request = event_kfd_request(event);
	struct object_key key;

	event->context = file ? file->context : 0;
	if (call->syscall == KFDT_CLOSE)
		process_close_fd(event->process, call->fd);
	if (!event_has_args(event))
		return;
	if (call->syscall == KFDT_MMAP || call->syscall == KFDT_MUNMAP)
		event->subject = object_get(mapped_buffer(event));
	if (request && !request_creates(request) && subject_key(event, &key))
		event->subject = object_get(store_find(store_of(event), key));
	event->subject_was_released = event->subject && event->subject->released;
	if (event->subject && request_releases(request) && !event->subject_was_released)
		event->subject->released_by = call->head.tid;
	find_related(event, request);
	/* The driver has put it to sleep, so its events are real. */
	if (request == KFD_WAIT_EVENTS && event->first->flags & KFDT_FOUND)
		adopt_waited_events(model, event);
}

static void describe_buffer(struct model *model, struct event *event, unsigned int request)
{
	struct object *buffer = event->subject;
	const struct gpu *gpu = gpus_find(&model->gpus, buffer->gpu_id);
	bool allocated = request == KFD_ALLOC_MEMORY_OF_GPU;

	if (event_in(event, "va_addr"))
		store_place(store_of(event), buffer, event_in(event, "va_addr"),
			    allocated ? event_in(event, "size") : 1);
	if (!allocated)
		return;
	buffer->type = event_in(event, "flags");
	buffer->size = event_in(event, "size");
	if (buffer->type & KFD_MEMORY_DOORBELL)
		object_add_role(buffer, ROLE_DOORBELL, 0);
	if (buffer->type & KFD_MEMORY_MMIO_REMAP) {
		object_add_role(buffer, ROLE_MMIO, 0);
		store_set_mmap_offset(store_of(event), buffer, 0, event_out(event, "mmap_offset"));
	} else if (buffer->type & (KFD_MEMORY_VRAM | KFD_MEMORY_GTT) && gpu) {
		store_set_mmap_offset(store_of(event), buffer, gpu->render_minor,
				      event_out(event, "mmap_offset"));
	}
}

static void create_subject(struct model *model, struct event *event, unsigned int request,
			   struct object_key key)
{
	struct object *made = create(model, event, key);

	event->subject = object_get(made);
	if (key.kind == OBJECT_EVENT) {
		made->type = event_in(event, "event_type");
		made->is_manual = !event_in(event, "auto_reset");
		return;
	}
	made->gpu_id = event_in(event, "gpu_id");
	gpus_learn(&model->gpus, made->gpu_id);
	if (key.kind == OBJECT_QUEUE)
		made->type = event_in(event, "queue_type");
	else
		describe_buffer(model, event, request);
}

/* An object that took the id while a release was in flight is not the one that it released. */
static COLD struct object *adopt_released(struct model *model, const struct event *event,
					  struct object_key key)
{
	const struct object *holder = store_find(store_of(event), key);
	struct object *object;

	if (!holder || holder->released || holder->predates_trace)
		return adopt(model, event, key);
	object = object_new(key, ++model->totals.objects[key.kind]);
	object->predates_trace = object->released = true;
	return object;
}

static COLD void give_role(struct event *event, size_t index, enum role role)
{
	bool for_queue = role < QUEUE_ROLES;

	if (index < event->related_count && event->related[index] && (event->subject || !for_queue))
		object_add_role(event->related[index], role,
				for_queue ? event->subject->number : 0);
	if (index < event->related_count && for_queue && event->subject &&
	    !event->subject->released)
		queue_hold(event->subject, role, event->related[index]);
}

/* A source that lacks the array of GPUs is taken to mean the buffer's own, or for UNMAP all. */
static void track_mapping(struct model *model, const struct event *event, bool maps)
{
	struct nested_array ids = event_array(event, event->first);
	struct object *buffer = event->subject;
	uint64_t gpus = ids.count || maps ? 0 : UINT64_MAX;

	if (!buffer)
		return;
	for (size_t i = 0; i < MAX(ids.count, 1); i++) {
		const struct gpu *gpu = gpus_find(
			&model->gpus, ids.count ? abi_read(array_item(&ids, i), 0, sizeof(uint32_t))
						: buffer->gpu_id);

		gpus |= BIT(gpu ? gpu->number % 64 : 0);
	}
	buffer->mapped_on = maps ? buffer->mapped_on | gpus : buffer->mapped_on & ~gpus;
}

/* Newer runtimes register host memory, and a queue's save area, by SVM instead of allocating it. */
static void name_svm_range(struct model *model, struct event *event)
{
	struct range range = range_of(event_in(event, "start_addr"), event_in(event, "size"));
	struct object *buffer = if_live(store_find_address(store_of(event), range.start));

	if (buffer && buffer->addresses.end < range.end)
		buffer = NULL;
	if (!buffer && event_in(event, "op") == KFD_SVM_SET_ATTR) {
		buffer = create(model, event,
				(struct object_key){ range.start, OBJECT_BUFFER, SVM_CONTEXT });
		store_place(store_of(event), buffer, range.start, range.end - range.start);
		/* It ends with the memory's mapping, and no call to the driver says when. */
		store_let_age(store_of(event), buffer);
	}
	event->subject = object_get(buffer);
}

static void learn_from_success(struct model *model, struct event *event, unsigned int request)
{
	struct nested_array array;
	struct gpu *gpu;

	switch (request) {
	case KFD_GET_VERSION:
		if (event->out.size)
			model->kfd_minor = event_out(event, "minor_version");
		break;
	case KFD_CREATE_QUEUE:
	case KFD_UPDATE_QUEUE:
		for (enum role role = 0; role < QUEUE_ROLES; role++)
			give_role(event, role, role);
		break;
	case KFD_SET_TRAP_HANDLER:
		give_role(event, 0, ROLE_TRAP_HANDLER);
		break;
	case KFD_CREATE_EVENT:
		give_role(event, 0, ROLE_EVENT_PAGE);
		break;
	case KFD_WAIT_EVENTS:
		adopt_waited_events(model, event);
		break;
	case KFD_MAP_MEMORY_TO_GPU:
	case KFD_UNMAP_MEMORY_FROM_GPU:
		track_mapping(model, event, request == KFD_MAP_MEMORY_TO_GPU);
		break;
	case KFD_SVM:
		name_svm_range(model, event);
		break;
	case KFD_GET_PROCESS_APERTURES_NEW:
		array = event_array(event, event->exit);
		for (size_t i = 0; i < array.count; i++)
			gpus_learn(&model->gpus,
				   struct_member(array.element->members, array_item(&array, i),
						 "gpu_id", NULL));
		break;
	case KFD_ACQUIRE_VM:
		gpu = gpus_learn(&model->gpus, event_in(event, "gpu_id"));
		if (gpu && event->render_minor)
			gpu->render_minor = event->render_minor;
		break;
	default:
		break;
	}
}

/* The driver forgets a queue even if the GPU does not answer. */
static bool destroyed_anyway(const struct event *event, unsigned int request)
{
	int error = event_call(event)->error;

	return request == KFD_DESTROY_QUEUE && (error == ETIME || error == EIO) && event->subject &&
	       !event->subject->released && !(event_injected(event) & KFDT_INJECTED_FAILURE);
}

void effects_at_exit(struct model *model, struct event *event)
{
	unsigned int request = event_kfd_request(event);
	struct object_key key;

	if (!event_succeeded(event) && !destroyed_anyway(event, request))
		return;
	process_track_fds(event->process, event_call(event), event->in);
	model->has_contexts |= event->process->contexts != 0;
	if (!request || !event_has_args(event))
		return;

	if (subject_key(event, &key)) {
		if (request_creates(request)) {
			create_subject(model, event, request, key);
		} else if (!event->subject || event->subject_was_released) {
			object_put(event->subject);
			event->subject = request_releases(request)
						 ? adopt_released(model, event, key)
						 : adopt(model, event, key);
			event->subject_was_released = false;
		}
		if (request_releases(request)) {
			event->subject->ended = moment_of(event);
			store_release(store_of(event), event->subject);
		}
	}
	learn_from_success(model, event, request);
}
