/* SPDX-License-Identifier: MIT */
/* ioctl(), mmap(), and the same through syscall(). */
#include <stdarg.h>

#include "inproc.h"

/* The kernel answers these for every file, without asking its driver. */
static bool is_generic(uint32_t request)
{
	return request == FIOCLEX || request == FIONCLEX || request == FIONBIO ||
	       request == FIOASYNC;
}

static int hook_ioctl(int fd, unsigned long request, ...)
{
	const struct vgpu_file *file = file_of_fd(fd);
	va_list arguments;

	va_start(arguments, request);
	void *argument = va_arg(arguments, void *);
	va_end(arguments);

	if (!is_device(file) || is_generic(request))
		return libc()->ioctl(fd, request, argument);
	return (int)libc_result(device_ioctl(fd, file, request, (uintptr_t)argument));
}
EXPORT(ioctl, hook_ioctl);

static void *hook_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	const struct vgpu_file *file = flags & MAP_ANONYMOUS ? NULL : file_of_fd(fd);
	struct transport_mapping mapping = { address, size, protection, flags };

	if (!is_device(file))
		return libc()->mmap(address, size, protection, flags, fd, offset);
	return libc_result(device_mmap(file, offset, &mapping)) ? MAP_FAILED : mapping.address;
}
EXPORT(mmap, hook_mmap);
EXPORT(mmap64, hook_mmap);

/* Like libc's, it takes six arguments whatever the caller passed. */
__attribute__((no_sanitize_address)) static long hook_syscall(long number, ...)
{
	va_list arguments;
	long a[6];

	va_start(arguments, number);
	for (size_t i = 0; i < 6; i++)
		a[i] = va_arg(arguments, long);
	va_end(arguments);

	switch (number) {
	case SYS_ioctl:
		return hook_ioctl((int)a[0], a[1], a[2]);
	case SYS_mmap:
		return (long)hook_mmap((void *)a[0], a[1], (int)a[2], (int)a[3], (int)a[4], a[5]);
#ifdef SYS_open
	case SYS_open:
		return hook_openat(AT_FDCWD, (const char *)a[0], (int)a[1], a[2]);
#endif
	case SYS_openat:
		return hook_openat((int)a[0], (const char *)a[1], (int)a[2], a[3]);
	default:
		return libc()->syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
	}
}
EXPORT(syscall, hook_syscall);
