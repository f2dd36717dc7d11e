/* SPDX-License-Identifier: MIT */
/* The runtime's signals. */
#include "aql.h"

bool signal_read(struct queue *queue, uint64_t signal, int64_t *value)
{
	return queue_read(queue, signal + SIGNAL_VALUE, value, sizeof(*value));
}

/* The mailbox is read first, as the program may free the signal once the value has changed. */
bool signal_add(struct queue *queue, uint64_t signal, int64_t addend)
{
	struct signal_mailbox mailbox;

	if (!queue_read(queue, signal + SIGNAL_MAILBOX, &mailbox, sizeof(mailbox)) ||
	    !queue_atomic_add(queue, signal + SIGNAL_VALUE, addend))
		return false;
	if (!mailbox.address)
		return true;
	if (!queue_write(queue, mailbox.address, &(uint64_t){ mailbox.event_id }, sizeof(uint64_t)))
		return false;
	queue_interrupt(queue, mailbox.event_id);
	return true;
}
