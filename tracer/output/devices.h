/* SPDX-License-Identifier: MIT */
#ifndef OUTPUT_DEVICES_H
#define OUTPUT_DEVICES_H

#include "util/json.h"
#include "util/text.h"

/* @devices is what `devices --format json` prints. */
void text_add_devices(struct text *text, json_object *devices);

#endif
