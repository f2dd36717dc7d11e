/* SPDX-License-Identifier: MIT */
/* --timeout: says what each thread of a hung program is waiting in, and ends it. */
#ifndef CLI_WATCHDOG_H
#define CLI_WATCHDOG_H

#include "capture/capture.h"

struct watchdog *watchdog_new(uint64_t timeout_ns);
void watchdog_free(struct watchdog *watchdog);

void watchdog_put(struct watchdog *watchdog, const struct kfdt_record *record);
/* Returns true when the time has just run out. The report goes to @sink, as warnings. */
bool watchdog_check(struct watchdog *watchdog, struct capture *capture,
		    const struct record_sink *sink);

#endif
