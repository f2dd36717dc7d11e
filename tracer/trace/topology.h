/* SPDX-License-Identifier: MIT */
/* The topology's nodes, as a trace's header holds them. */
#ifndef TRACE_TOPOLOGY_H
#define TRACE_TOPOLOGY_H

#include "abi/save_area.h"
#include "util/json.h"

/* A GPU's node, or NULL. */
json_object *topology_node(json_object *header, uint32_t gpu_id);
/* One of a node's properties. 0 if it is absent. */
uint64_t topology_property(json_object *node, const char *name);
/* @header gives the page size. Either may be NULL. */
struct gpu_shape topology_gpu_shape(json_object *header, json_object *node);

#endif
