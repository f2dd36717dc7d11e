/* SPDX-License-Identifier: MIT */
#ifndef CLI_USER_H
#define CLI_USER_H

#include "capture/command.h"

/* @name is a user's name or number, or NULL for the one who ran sudo. Says why, if it fails. */
bool user_find(struct user *user, const char *name);

#endif
