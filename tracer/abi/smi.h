/* SPDX-License-Identifier: MIT */
/* The lines of the driver's SMI event stream, as Linux 6.1 to 7.3 write them. */
#ifndef ABI_SMI_H
#define ABI_SMI_H

#include "abi/abi.h"

#define SMI_LINE_MAX 96

enum smi_kind {
	SMI_VM_FAULT = 1,
	SMI_THERMAL_THROTTLE = 2,
	SMI_PRE_RESET = 3,
	SMI_POST_RESET = 4,
	SMI_MIGRATE_START = 5,
	SMI_MIGRATE_END = 6,
	SMI_PAGE_FAULT_START = 7,
	SMI_PAGE_FAULT_END = 8,
	SMI_QUEUE_EVICTION = 9,
	SMI_QUEUE_RESTORE = 10,
	SMI_UNMAP_FROM_GPU = 11,
	SMI_PROCESS_START = 12,
	SMI_PROCESS_END = 13,
	SMI_KINDS,
};

enum smi_field {
	SMI_TIME, /* CLOCK_BOOTTIME, in ns */
	SMI_PID,  /* a thread's id; before Linux 7.3, always of the first pid namespace */
	SMI_ADDRESS,
	SMI_SIZE, /* in bytes, as the address is, though the line counts pages */
	/* Each is a gpu_id, or 0 for system memory. */
	SMI_GPU,
	SMI_FROM,
	SMI_TO,
	SMI_PREFETCH,
	SMI_PREFERRED,
	SMI_TRIGGER,
	SMI_ERROR,    /* of a migration: a negative errno, or 0 */
	SMI_SEQUENCE, /* of a reset */
	SMI_THROTTLE_MASK,
	SMI_THROTTLE_COUNT,
	/* A page fault: R or W, and at its end M (migrated) or U. A restore: R if it is put off. */
	SMI_LETTER,
	SMI_FIELDS,
};

struct smi_event {
	uint64_t kind; /* an enum smi_kind, or a newer one; 0 if the line has none */
	unsigned int known;
	uint32_t page_size;
	uint64_t fields[SMI_FIELDS]; /* 0 where the line lacks one */
	struct abi_bytes words;      /* in the line: a task's name, or the cause of a reset */
};

/*
 * Takes a line without its newline, and the size of the CPU's pages, for which zero stands for
 * 4096. Returns false, with the kind and no field set, if it fits no format.
 */
bool smi_parse(struct abi_bytes line, uint32_t page_size, struct smi_event *event);

static inline bool smi_has(const struct smi_event *event, enum smi_field field)
{
	return event->known & 1U << field;
}

static inline bool smi_is_about_queues(const struct smi_event *event)
{
	return event->kind == SMI_QUEUE_EVICTION || event->kind == SMI_QUEUE_RESTORE;
}

/* As the driver's header spells them, without the prefix; NULL if unknown. */
const char *smi_kind_name(uint64_t kind);
const char *smi_trigger_name(uint64_t kind, uint64_t trigger);

#endif
