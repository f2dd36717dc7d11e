/* SPDX-License-Identifier: MIT */
/* Walks a call's arguments by the tables. Each output format supplies the punctuation. */
#ifndef MODEL_FIELDS_H
#define MODEL_FIELDS_H

#include "model/event.h"

/* A @name is NULL inside an array. */
struct field_printer {
	void (*open)(void *context, const char *name, bool is_array);
	void (*close)(void *context, bool is_array);
	void (*number)(void *context, const char *name, const struct abi_field *field,
		       uint64_t value);
	void (*bytes)(void *context, const char *name, struct abi_bytes bytes, bool is_text);
	/* Bytes of the open struct that no field explains. */
	void (*undecoded)(void *context, size_t offset, struct abi_bytes bytes);
	/* Follows a nested buffer that is not whole, or stands for one of which nothing was read.
	 */
	void (*incomplete)(void *context, const char *name, const struct kfdt_part *part);
	/* Where nothing says which arm of a union is meant, zeros would read as GPU_HANG. */
	bool skips_empty_arms;
};

enum field_choice {
	FIELDS_ALL,
	FIELDS_READ,    /* by the driver */
	FIELDS_WRITTEN, /* by the driver: its outputs, and anything else that changed */
};

/* @half is the event's entry or its exit. */
void print_fields(const struct event *event, const struct kfdt_record *half,
		  enum field_choice choice, const struct field_printer *printer, void *context);

typedef void number_visitor(void *context, const char *name, const struct abi_field *field,
			    uint64_t value);
/* The same, for a caller that wants only the numbers. */
void visit_numbers(const struct event *event, const struct kfdt_record *half,
		   enum field_choice choice, number_visitor *visit, void *context);

bool is_signed(const struct abi_field *field);
int64_t sign_extended(const struct abi_field *field, uint64_t value);
/* Whether the value is an address, a handle or an offset. */
bool is_opaque(const struct abi_field *field);

#endif
