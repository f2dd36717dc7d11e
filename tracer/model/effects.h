/* SPDX-License-Identifier: MIT */
/*
 * What calls do to objects. A call finds the objects that it names at its entry, and makes new ones
 * at its exit, because another thread can free and reuse an id in between.
 */
#ifndef MODEL_EFFECTS_H
#define MODEL_EFFECTS_H

#include "model/model.h"

void effects_at_entry(struct model *model, struct event *event);
void effects_at_exit(struct model *model, struct event *event);

/* The field of CREATE_QUEUE that holds the address for one of a queue's roles. */
const char *queue_role_field(enum role role);

/* Whether @field holds the id of an object, and so @kind is set. */
bool field_names_object(const struct abi_field *field, enum object_kind *kind);

/* Whether a KFD request makes its subject, or releases it. */
bool request_creates(unsigned int number);
bool request_releases(unsigned int number);

#endif
