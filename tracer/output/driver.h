/* SPDX-License-Identifier: MIT */
/* SMI events and samples, in words and in JSON. */
#ifndef OUTPUT_DRIVER_H
#define OUTPUT_DRIVER_H

#include "output/json_writer.h"
#include "output/story.h"

/* Fills in the row's name, text and tone. */
void tell_smi_row(struct row *row, const struct gpus *gpus, const struct event *event);
enum tone tell_smi_event(struct text *words, const struct gpus *gpus, const struct kfdt_note *note);
enum tone tell_sample(struct text *words, const struct kfdt_note *note);
/* What the model has added to a note, if anything. */
void tell_note_subject(struct text *words, const struct event *event);

void json_put_smi_event(struct json_writer *json, const struct gpus *gpus,
			const struct event *event);

#endif
