/* SPDX-License-Identifier: MIT */
/* Words for the calls around KFD's own: DRM requests, opening, and mapping. */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "abi/drm.h"
#include "abi/kfd.h"
#include "output/field_text.h"
#include "output/story.h"

static void tell_node(const struct story *story)
{
	const struct kfdt_call *call = event_call(story->event);

	if (call->device == KFDT_DRM)
		text_printf(story->text, "renderD%u", call->minor);
	else
		text_add(story->text, "/dev/kfd");
}

static void tell_enum(const struct story *story, const char *field)
{
	text_add_enum(story->text, abi_field_named(story->event->request->fields, field)->names,
		      event_in(story->event, field));
}

bool tell_drm_ioctl(const struct story *story)
{
	const struct event *event = story->event;
	unsigned int number = _IOC_NR(event_call(event)->request);

	story->row->tone = TONE_QUIET;
	if (number == DRM_AMDGPU_INFO_QUERY) {
		tell_enum(story, "query");
	} else if (number == DRM_VERSION && event_succeeded(event)) {
		text_printf(story->text, "interface %" PRIu64 ".%" PRIu64 ".%" PRIu64,
			    event_out(event, "version_major"), event_out(event, "version_minor"),
			    event_out(event, "version_patchlevel"));
	} else {
		return false;
	}
	text_add(story->text, " of ");
	tell_node(story);
	return true;
}

static void tell_new_fd(const struct story *story)
{
	if (event_succeeded(story->event))
		text_printf(story->text, " → fd %" PRId64, event_call(story->event)->result);
}

static void tell_fd(const struct story *story)
{
	text_printf(story->text, "fd %d (", event_call(story->event)->fd);
	tell_node(story);
	text_add(story->text, ")");
}

static void tell_open(const struct story *story)
{
	struct abi_bytes path = record_text(story->event->entry);

	if (path.size)
		text_add_printable(story->text, (const char *)path.data, path.size);
	else
		tell_node(story);
	tell_new_fd(story);
}

static void tell_fcntl(const struct story *story)
{
	uint64_t command = event_in(story->event, "cmd");

	tell_fd(story);
	text_add(story->text, " ");
	tell_enum(story, "cmd");
	if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
		tell_new_fd(story);
}

/* Names memory that is no buffer of the trace's. */
static void tell_mapped_region(const struct story *story, bool is_mapping)
{
	static const char *const regions[] = {
		[KFD_MMAP_MMIO] = "MMIO page",
		[KFD_MMAP_RESERVED] = "reserved memory",
		[KFD_MMAP_EVENTS] = "event page",
		[KFD_MMAP_DOORBELLS] = "doorbells",
	};

	text_add_size(story->text, event_in(story->event, "length"));
	text_add(story->text, " of ");
	if (is_mapping && event_call(story->event)->device == KFDT_KFD) {
		uint64_t offset = event_in(story->event, "offset");

		text_add(story->text, regions[kfd_mmap_type(offset)]);
		if (kfd_mmap_type(offset) != KFD_MMAP_EVENTS) {
			text_add(story->text, " of ");
			text_add_gpu(story->text, story->gpus, kfd_mmap_gpu_id(offset));
		}
	} else {
		tell_node(story);
	}
}

static void tell_mmap(const struct story *story)
{
	const struct event *event = story->event;
	const struct kfdt_call *call = event_call(event);
	bool is_mapping = call->syscall == KFDT_MMAP && call->fd >= 0;

	if (event->subject)
		row_add_object(story->row, event->subject);
	else
		tell_mapped_region(story, is_mapping);

	if (!is_mapping) {
		text_add(story->text, " from CPU");
		if (call->syscall == KFDT_MMAP)
			text_add(story->text, ", by mapping over it");
		return;
	}
	text_add(story->text, " → CPU");
	if (event_succeeded(event)) {
		text_add(story->text, " at ");
		row_add_address(story->row, call->result);
	}
	if (event->entry && event_in(event, "prot") == PROT_NONE)
		text_add(story->text, ", no access");
}

bool tell_syscall(const struct story *story)
{
	switch (event_call(story->event)->syscall) {
	case KFDT_OPEN:
		tell_open(story);
		return true;
	case KFDT_CLOSE:
		tell_fd(story);
		return true;
	case KFDT_DUP:
		tell_fd(story);
		tell_new_fd(story);
		return true;
	case KFDT_FCNTL:
		tell_fcntl(story);
		return true;
	case KFDT_MMAP:
	case KFDT_MUNMAP:
		tell_mmap(story);
		return true;
	default:
		return false;
	}
}
