#!/bin/sh
# SPDX-License-Identifier: MIT
# Runs a command where /dev/kfd is /dev/zero. Its ioctls are then real system calls that
# do next to nothing, and need no GPU. The mounts are private to the command.
set -eu

if [ "$1" != --inside ]; then
	# Root stays out of a user namespace, where it could not use eBPF.
	[ "$(id -u)" = 0 ] && exec unshare --mount "$0" --inside "$@"
	exec unshare --map-root-user --mount "$0" --inside "$@"
fi
shift
exec 8</dev/zero 9</dev/null
mount -t tmpfs none /dev
touch /dev/kfd /dev/null
mount --bind --no-canonicalize /proc/self/fd/8 /dev/kfd
mount --bind --no-canonicalize /proc/self/fd/9 /dev/null
exec "$@" 8<&- 9<&-
