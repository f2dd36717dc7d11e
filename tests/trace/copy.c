/* SPDX-License-Identifier: MIT */
/* Copies a trace from standard input to standard output, through the reader and the writer. */
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#include "trace/reader.h"
#include "trace/writer.h"

static int status = EXIT_SUCCESS;

static void put(void *writer, const struct kfdt_record *record)
{
	struct abi_bytes text = record_text(record);

	if (record->type == KFDT_DAMAGE) {
		warnx("%.*s", (int)text.size, text.data);
		status = EXIT_FAILURE;
	} else {
		trace_writer_put(writer, record);
	}
}

int main(void)
{
	struct trace_writer *writer = trace_writer_new(STDOUT_FILENO);
	char *refusal = trace_read(stdin, &(struct record_sink){ put, writer });

	if (refusal)
		errx(EXIT_FAILURE, "%s", refusal);
	trace_writer_flush(writer);
	if (trace_writer_error(writer))
		errx(EXIT_FAILURE, "cannot write");
	trace_writer_free(writer);
	return status;
}
