/* SPDX-License-Identifier: MIT */
#include "trace/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "trace/codec.h"
#include "trace/format.h"
#include "trace/header.h"
#include "util/alloc.h"

#define FRAME_MAX ZSTD_COMPRESSBOUND(KFDT_BLOCK_MAX)
/* RFC 8878, 3.1.1.1.1 */
#define FRAME_DESCRIPTOR_AT 4
#define FRAME_HAS_CHECKSUM BIT(2)
/* Each costs a look at all of it, and they can overlap. Later ones are passed over whole. */
#define SEARCHED_FRAMES_MAX 64
#define CORRUPT_FRAME "a block's frame is corrupt"

struct reader {
	FILE *file;
	const struct record_sink *sink;
	struct decoder *decoder;
	ZSTD_DCtx *zstd;

	uint64_t offset; /* in the file, of input[start] */
	size_t start, end;
	int read_error;

	uint32_t next_sequence;
	bool saw_end;
	const char *damage; /* what was wrong at the start of the stretch being skipped */
	uint64_t damage_offset;
	uint64_t bad_frames;

	uint8_t input[2 * (sizeof(struct kfdt_block_header) + FRAME_MAX)];
	uint8_t content[KFDT_BLOCK_MAX];
};

/* Returns how many of the next @size bytes the file has; they are at input[start]. */
static size_t peek(struct reader *reader, size_t size)
{
	size_t held = reader->end - reader->start;

	if (held >= size)
		return size;
	if (!held || reader->start + size > sizeof(reader->input)) {
		memmove(reader->input, reader->input + reader->start, held);
		reader->start = 0;
		reader->end = held;
	}
	if (!feof(reader->file) && !reader->read_error) {
		reader->end += fread(reader->input + reader->end, 1, size - held, reader->file);
		if (ferror(reader->file))
			reader->read_error = errno;
	}
	return reader->end - reader->start;
}

static void skip(struct reader *reader, size_t size)
{
	reader->start += size;
	reader->offset += size;
}

static void report(struct reader *reader, uint64_t offset, char *text)
{
	struct kfdt_note note = {
		.head = { .type = KFDT_DAMAGE, .flags = KFDT_NO_TIME | KFDT_NO_THREAD },
		.value = offset,
	};

	sink_put_note(reader->sink, note, text);
	free(text);
}

bool trace_has_signature(struct abi_bytes head)
{
	return memcmp(head.data, KFDT_FILE_MAGIC, MIN(head.size, sizeof(KFDT_FILE_MAGIC) - 1)) == 0;
}

static char *read_file_header(struct reader *reader)
{
	struct kfdt_file_header header;
	size_t held = peek(reader, sizeof(header));

	if (reader->read_error)
		return xasprintf("%s", strerror(reader->read_error));
	if (held == 0)
		return xasprintf("the file is empty");
	if (!trace_has_signature((struct abi_bytes){ reader->input, held }))
		return xasprintf("not a kfdtrace trace: it lacks the .kfdt signature, and it is "
				 "not a log in plain text (unpack one that is compressed)");
	if (held < sizeof(header))
		return xasprintf("cut short at byte %zu, inside the file header", held);

	memcpy(&header, reader->input, sizeof(header));
	skip(reader, sizeof(header));
	if (header.version > KFDT_FORMAT_VERSION)
		return xasprintf("format version %" PRIu32 " is newer than this kfdtrace reads "
				 "(up to %d); use a newer kfdtrace",
				 header.version, KFDT_FORMAT_VERSION);
	if (header.version == 0)
		return xasprintf("damaged at byte %zu: there is no format version 0",
				 offsetof(struct kfdt_file_header, version));
	if (header.features)
		return xasprintf("it uses format features (%#" PRIx32 ") that are newer than this "
				 "kfdtrace; use a newer kfdtrace",
				 header.features);
	return NULL;
}

static bool starts_checked_frame(struct abi_bytes frame)
{
	return abi_read(frame, 0, sizeof(uint32_t)) == ZSTD_MAGICNUMBER &&
	       abi_read(frame, FRAME_DESCRIPTOR_AT, 1) & FRAME_HAS_CHECKSUM;
}

/* Finds the frame of the block that starts here. Returns NULL, or what is wrong with the block. */
static const char *find_frame(struct reader *reader, struct kfdt_block_header *header,
			      struct abi_bytes *frame)
{
	size_t held = peek(reader, sizeof(*header));

	if (memcmp(reader->input + reader->start, KFDT_BLOCK_MAGIC,
		   MIN(held, sizeof(header->magic))) != 0)
		return "no block starts there";
	if (held < sizeof(*header))
		return "the file is cut short inside a block";
	memcpy(header, reader->input + reader->start, sizeof(*header));
	if (header->check != kfdt_block_check(header) || header->frame_size > FRAME_MAX)
		return "a block's header is corrupt";
	if (peek(reader, sizeof(*header) + header->frame_size) <
	    sizeof(*header) + header->frame_size)
		return "the file is cut short inside a block";

	frame->data = reader->input + reader->start + sizeof(*header);
	frame->size = header->frame_size;
	return starts_checked_frame(*frame) ? NULL : CORRUPT_FRAME;
}

/* Into content[]. Returns NULL, or what is wrong with it. */
static const char *unpack_frame(struct reader *reader, struct abi_bytes frame, size_t *content_size)
{
	/* zstd would also take several frames. */
	if (ZSTD_findFrameCompressedSize(frame.data, frame.size) != frame.size)
		return CORRUPT_FRAME;
	*content_size = ZSTD_decompressDCtx(reader->zstd, reader->content, sizeof(reader->content),
					    frame.data, frame.size);
	if (ZSTD_getErrorCode(*content_size) == ZSTD_error_dstSize_tooSmall)
		return "a block is larger than the format allows";
	return ZSTD_isError(*content_size) ? "a block fails its checksum" : NULL;
}

/* Returns whether there was any. */
static bool report_skipped_stretch(struct reader *reader)
{
	if (!reader->damage)
		return false;
	report(reader, reader->damage_offset,
	       xasprintf("damaged at byte %" PRIu64 ": %s; %" PRIu64 " bytes could not be read",
			 reader->damage_offset, reader->damage,
			 reader->offset - reader->damage_offset));
	reader->damage = NULL;
	return true;
}

static void report_in_block(struct reader *reader, const char *problem)
{
	report(reader, reader->offset,
	       xasprintf("damaged at byte %" PRIu64 ": %s", reader->offset, problem));
}

static bool is_broken_header(const struct kfdt_record *record)
{
	json_object *facts;

	if (record->type != KFDT_HEADER)
		return false;
	facts = header_parse(record);
	json_object_put(facts);
	return !facts;
}

static void deliver_block(struct reader *reader, uint32_t sequence, size_t content_size)
{
	const struct kfdt_record *record;
	int result;

	if (!report_skipped_stretch(reader) && sequence != reader->next_sequence)
		report(reader, reader->offset,
		       xasprintf("damaged at byte %" PRIu64 ": block %" PRIu32
				 " stands where block %" PRIu32 " should",
				 reader->offset, sequence, reader->next_sequence));
	reader->next_sequence = sequence + 1;

	decoder_start(reader->decoder, (struct abi_bytes){ reader->content, content_size });
	while ((result = decoder_next(reader->decoder, &record)) > 0) {
		reader->saw_end = record->type == KFDT_END;
		if (is_broken_header(record))
			report_in_block(reader, "a header record holds no JSON object");
		else
			sink_put(reader->sink, record);
	}
	if (result < 0)
		report_in_block(reader, "a block holds a malformed record");
}

static void read_blocks(struct reader *reader)
{
	while (sink_wants_more(reader->sink) && peek(reader, 1)) {
		struct kfdt_block_header header;
		struct abi_bytes frame;
		size_t content_size = 0, step = 1;
		const char *damage = find_frame(reader, &header, &frame);

		if (!damage) {
			damage = unpack_frame(reader, frame, &content_size);
			if (!damage || ++reader->bad_frames > SEARCHED_FRAMES_MAX)
				step = sizeof(header) + frame.size;
		}
		if (!damage) {
			deliver_block(reader, header.sequence, content_size);
		} else if (!reader->damage) {
			reader->damage = damage;
			reader->damage_offset = reader->offset;
		}
		skip(reader, step);
	}

	if (!sink_wants_more(reader->sink))
		return;
	if (reader->read_error)
		report(reader, reader->offset,
		       xasprintf("cannot read past byte %" PRIu64 ": %s", reader->offset,
				 strerror(reader->read_error)));
	else if (!report_skipped_stretch(reader) && !reader->saw_end)
		report(reader, reader->offset,
		       xasprintf("cut short at byte %" PRIu64
				 ": the end record is missing (the file "
				 "was truncated, or its recorder was stopped or is still running)",
				 reader->offset));
}

char *trace_read(FILE *file, const struct record_sink *sink)
{
	return trace_read_rest(file, part_bytes(NULL), sink);
}

char *trace_read_rest(FILE *file, struct abi_bytes head, const struct record_sink *sink)
{
	struct reader *reader = xreallocarray(NULL, 1, sizeof(*reader));
	char *refusal;

	memset(reader, 0, offsetof(struct reader, input));
	memcpy(reader->input, head.data, head.size);
	reader->end = head.size;
	reader->file = file;
	reader->sink = sink;
	reader->decoder = decoder_new();
	reader->zstd = ZSTD_createDCtx();
	if (!reader->zstd)
		out_of_memory();

	refusal = read_file_header(reader);
	if (!refusal)
		read_blocks(reader);

	ZSTD_freeDCtx(reader->zstd);
	decoder_free(reader->decoder);
	free(reader);
	return refusal;
}
