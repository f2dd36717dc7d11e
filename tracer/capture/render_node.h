/* SPDX-License-Identifier: MIT */
/* What both backends ask of a render node. All of it is safe in a signal handler. */
#ifndef CAPTURE_RENDER_NODE_H
#define CAPTURE_RENDER_NODE_H

#include <stdbool.h>

#define RENDER_NODE_PATH_MAX 32

void render_node_path(char path[RENDER_NODE_PATH_MAX], unsigned int minor);
/* Whether sysfs says that it is not amdgpu's. */
bool render_node_has_other_driver(unsigned int minor);

#endif
