/* SPDX-License-Identifier: MIT */
/* Words for the records that are not calls. */
#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>

#include "output/story.h"
#include "output/title.h"

void text_add_record_text(struct text *words, const struct kfdt_record *record)
{
	struct abi_bytes list = record_text(record), item;

	for (const char *separator = ""; text_list_next(&list, &item); separator = " ") {
		text_add(words, separator);
		text_add_printable(words, (const char *)item.data, item.size);
	}
}

static enum tone tell_exit(struct text *words, const struct kfdt_note *note)
{
	int status = (int)note->value;

	text_printf(words, "process %" PRIu32, note->head.pid);
	if (note->value < 0) {
		text_add(words, " ended without calling exit, probably killed");
	} else if (!WIFSIGNALED(status)) {
		text_printf(words, " exited with status %d", WEXITSTATUS(status));
	} else if (sigabbrev_np(WTERMSIG(status))) {
		text_printf(words, " was killed by SIG%s", sigabbrev_np(WTERMSIG(status)));
	} else {
		text_printf(words, " was killed by signal %d", WTERMSIG(status));
	}
	return status ? TONE_WARNING : TONE_QUIET;
}

enum tone tell_note(struct text *words, const struct gpus *gpus, const struct kfdt_note *note)
{
	switch (note->head.type) {
	case KFDT_PROCESS_EXIT:
		return tell_exit(words, note);
	case KFDT_EVICTION:
	case KFDT_RESTORE:
	case KFDT_VM_FAULT:
		return tell_driver_event(words, gpus, note);
	case KFDT_LOST:
		text_add(words, "lost: ");
		text_add_count(words, note->value, "call");
		text_add(words, ", dropped while the buffer was full");
		return TONE_ERROR;
	case KFDT_OMITTED:
		text_add_count(words, note->value, "older call");
		text_add(words,
			 " left the flight recorder; those above made what was still in use");
		return TONE_NOTABLE;
	case KFDT_END:
		text_add(words, "recording ended while programs were still running");
		return TONE_WARNING;
	case KFDT_WARNING:
		text_add(words, "warning: ");
		text_add_record_text(words, &note->head);
		return TONE_WARNING;
	case KFDT_DAMAGE:
		text_add_record_text(words, &note->head);
		return TONE_ERROR;
	default:
		text_printf(words, "a record of type %u, which needs a newer kfdtrace",
			    note->head.type);
		return TONE_WARNING;
	}
}
