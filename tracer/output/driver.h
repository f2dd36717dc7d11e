/* SPDX-License-Identifier: MIT */
/* SMI events and samples, in words and in JSON. */
#ifndef OUTPUT_DRIVER_H
#define OUTPUT_DRIVER_H

#include "output/story.h"

enum tone tell_smi_event(struct text *words, const struct gpus *gpus, const struct kfdt_note *note);
enum tone tell_sample(struct text *words, const struct kfdt_note *note);
/* What the model has added to a note, if anything. */
void tell_note_subject(struct text *words, const struct event *event);

void json_add_smi_event(json_object *line, const struct kfdt_note *note);

#endif
