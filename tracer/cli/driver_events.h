/* SPDX-License-Identifier: MIT */
#ifndef CLI_DRIVER_EVENTS_H
#define CLI_DRIVER_EVENTS_H

#include "capture/lookout.h"
#include "cli/recorder.h"
#include "util/json.h"

/* Opens what it can on the machine that @header describes, and adds there what is missing. */
struct lookout_options driver_events_open(const struct recording *recording, json_object *header);

#endif
