/* SPDX-License-Identifier: MIT */
#include "cli/input.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/progress.h"
#include "import/import.h"
#include "trace/format.h"
#include "trace/reader.h"
#include "util/alloc.h"
#include "util/message.h"

#define DAMAGE_MESSAGES_MAX 10

struct reading {
	struct input *input;
	const struct record_sink *sink;
	struct progress progress;
};

static void pass_on(void *context, const struct kfdt_record *record)
{
	struct reading *reading = context;
	struct input *input = reading->input;

	if (record->type == KFDT_DAMAGE && input->damaged_places++ < DAMAGE_MESSAGES_MAX) {
		text_append(&input->damage, record_text(record).data, record_text(record).size);
		text_add(&input->damage, "\n");
	}
	progress_count(&reading->progress);
	sink_put(reading->sink, record);
}

static char *read_stream(struct reading *reading, FILE *stream, struct pace *pace)
{
	const struct record_sink sink = { pass_on, reading };
	uint8_t bytes[IMPORT_HEAD_BYTES];
	struct abi_bytes head = { bytes, fread(bytes, 1, sizeof(KFDT_FILE_MAGIC) - 1, stream) };

	if (!feof(stream) && !ferror(stream) && !trace_has_signature(head)) {
		if (pace)
			pace->may_interrupt = true;
		head.size += fread(bytes + head.size, 1, sizeof(bytes) - head.size, stream);
	}
	if (ferror(stream) && errno != EINTR)
		return xasprintf("%s", strerror(errno));
	if (ferror(stream))
		clearerr(stream);
	if (trace_has_signature(head) || !import_is_text(head))
		return trace_read_rest(stream, head, &sink);
	return import_read(stream, head, &sink, &reading->input->report);
}

bool input_read(struct input *input, const char *path, const struct record_sink *sink)
{
	return input_read_paced(input, path, sink, NULL);
}

bool input_read_paced(struct input *input, const char *path, const struct record_sink *sink,
		      struct pace *pace)
{
	bool is_stdin = strcmp(path, "-") == 0;
	FILE *file = is_stdin ? stdin : fopen(path, "re"), *stream;
	struct reading reading = { input, sink };
	char *refusal;

	*input = (struct input){ .name = is_stdin ? "standard input" : path };
	if (!file) {
		message("%s: %s", path, strerror(errno));
		return false;
	}
	reading.progress.fd = fileno(file);
	stream = pace ? pace_open(pace, fileno(file)) : file;
	refusal = read_stream(&reading, stream, pace);
	progress_erase(&reading.progress);
	if (pace)
		fclose(stream);
	if (!is_stdin)
		fclose(file);
	if (!refusal)
		return true;
	message("%s: %s", input->name, refusal);
	free(refusal);
	text_free(&input->report);
	return false;
}

void input_tell(const struct input *input, struct text *lines)
{
	char *rest = lines->data;

	for (const char *line; (line = strsep(&rest, "\n"));)
		if (*line)
			message("%s: %s", input->name, line);
	text_free(lines);
}

bool input_finish(struct input *input)
{
	input_tell(input, &input->damage);
	if (input->damaged_places > DAMAGE_MESSAGES_MAX)
		message("%s: damaged in %" PRIu64 " more places", input->name,
			input->damaged_places - DAMAGE_MESSAGES_MAX);
	input_tell(input, &input->report);
	return !input->damaged_places;
}
