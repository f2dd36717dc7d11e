/* SPDX-License-Identifier: MIT */
#include "output/driver.h"

#include <inttypes.h>

#include "abi/smi.h"
#include "model/driver.h"
#include "model/place.h"
#include "output/field_json.h"
#include "output/field_text.h"

static void add_location(struct text *words, const char *label, const struct gpus *gpus,
			 uint32_t id)
{
	text_add(words, label);
	if (id)
		text_add_gpu(words, gpus, id);
	else
		text_add(words, "system memory");
}

static void add_details(struct text *words, const struct gpus *gpus, const struct smi_event *smi)
{
	const char *trigger = smi_trigger_name(smi->kind, smi->fields[SMI_TRIGGER]);
	char letter = (char)smi->fields[SMI_LETTER];

	if (smi_has(smi, SMI_SIZE)) {
		text_add(words, ", ");
		text_add_size(words, smi->fields[SMI_SIZE]);
	}
	if (smi_has(smi, SMI_ADDRESS))
		text_printf(words, " at 0x%" PRIx64, smi->fields[SMI_ADDRESS]);
	if (smi_has(smi, SMI_FROM)) {
		add_location(words, " from ", gpus, smi->fields[SMI_FROM]);
		add_location(words, " to ", gpus, smi->fields[SMI_TO]);
	}
	if (trigger)
		text_printf(words, ", trigger %s", trigger);
	else if (smi_has(smi, SMI_TRIGGER))
		text_printf(words, ", trigger %" PRIu64, smi->fields[SMI_TRIGGER]);
	if (smi->fields[SMI_ERROR])
		text_printf(words, ", error %" PRId64, (int64_t)smi->fields[SMI_ERROR]);
	if (smi->kind == SMI_PAGE_FAULT_START)
		text_add(words, letter == 'W' ? ", a write" : ", a read");
	else if (smi->kind == SMI_PAGE_FAULT_END && letter == 'M')
		text_add(words, ", migrated");
	else if (smi->kind == SMI_QUEUE_RESTORE && letter == 'R')
		text_add(words, ", put off");
	if (smi->words.size) {
		text_add(words, ": ");
		text_add_printable(words, (const char *)smi->words.data, smi->words.size);
	}
}

enum tone tell_smi_event(struct text *words, const struct gpus *gpus, const struct kfdt_note *note)
{
	struct smi_event smi;

	text_add(words, "driver: ");
	if (!smi_parse(record_text(&note->head), &smi)) {
		text_add_record_text(words, &note->head);
		return TONE_NOTABLE;
	}
	text_printf(words, "%s on ", smi_kind_name(smi.kind));
	text_add_gpu(words, gpus, (uint32_t)note->value);
	if (record_has_pid(&note->head))
		text_printf(words, " in process %" PRIu32, note->head.pid);
	else if (smi.fields[SMI_PID])
		text_printf(words, " in the driver's pid %" PRIu64, smi.fields[SMI_PID]);
	add_details(words, gpus, &smi);
	return smi.kind == SMI_VM_FAULT || smi.kind == SMI_PRE_RESET ? TONE_ERROR : TONE_NOTABLE;
}

enum tone tell_sample(struct text *words, const struct kfdt_note *note)
{
	struct kfdt_queue_sample pointers = queue_sample_of(&note->head);
	char state = (char)note->detail;

	if (note->head.type == KFDT_QUEUE_SAMPLE) {
		text_printf(words, "sample: read pointer %" PRIu64 ", write pointer %" PRIu64,
			    pointers.read, pointers.write);
		return TONE_QUIET;
	}
	text_printf(words, "sample: thread %" PRIu32 " is in state ", note->head.tid);
	text_add_printable(words, &state, 1);
	text_add(words, ", with a CPU time of ");
	text_add_duration(words, note->value);
	return TONE_QUIET;
}

void tell_note_subject(struct text *words, const struct event *event)
{
	if (!event->subject)
		return;
	text_add(words, ", in ");
	text_add_object(words, event->subject);
	if (!event->unmoved_ns)
		return;
	text_add(words, ", which has not moved for ");
	text_add_duration(words, event->unmoved_ns);
}

void json_add_smi_event(json_object *line, const struct kfdt_note *note)
{
	struct abi_bytes text = record_text(&note->head);
	struct smi_event smi;

	smi_parse(text, &smi);
	json_set_string(line, "name", smi_kind_name(smi.kind));
	json_set(line, "message", json_new_text(text.data, text.size));
	json_set(line, "address",
		 smi_has(&smi, SMI_ADDRESS) ? json_new_address(smi.fields[SMI_ADDRESS]) : NULL);
	json_set_number(line, "size", smi_has(&smi, SMI_SIZE), (int64_t)smi.fields[SMI_SIZE]);
	json_set_string(line, "trigger_name",
			smi_has(&smi, SMI_TRIGGER)
				? smi_trigger_name(smi.kind, smi.fields[SMI_TRIGGER])
				: NULL);
}
