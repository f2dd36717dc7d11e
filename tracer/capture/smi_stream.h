/* SPDX-License-Identifier: MIT */
/* The driver's SMI event streams, one for each GPU. */
#ifndef CAPTURE_SMI_STREAM_H
#define CAPTURE_SMI_STREAM_H

#include "abi/smi.h"

/* The driver's buffer in Linux 7.3. It is an eighth of that in 6.1 and 6.12. */
#define SMI_BUFFER_MAX 8192

struct smi_stream {
	uint32_t gpu_id;
	int fd; /* -1 if it is not open */
	size_t largest_read, held;
	char text[SMI_LINE_MAX + SMI_BUFFER_MAX];
};

/* Opens each one's fd. Returns 0 or the first errno, which is ETIMEDOUT if the driver hangs. */
int smi_streams_open(struct smi_stream *streams, size_t count);
/* Without it, the driver reports nothing about another process. */
bool smi_has_privilege(void);

/* Visits the lines that have arrived. Returns false if the driver may have dropped some. */
bool smi_stream_read(struct smi_stream *stream,
		     void (*visit)(void *context, uint32_t gpu_id, struct abi_bytes line),
		     void *context);

#endif
