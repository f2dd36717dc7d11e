/* SPDX-License-Identifier: MIT */
/* The calls, and their lines of JSON. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "probe.h"

/* No call here fails with it, so it shows that a successful call left errno alone. */
#define UNTOUCHED EDOM

/* Bytes past the end of an argument are printed too, to show that nothing wrote there. */
#define MARGIN 8
#define SNAPSHOT_MAX (_IOC_SIZEMASK + MARGIN)

struct snapshot {
	ssize_t size; /* negative if nothing could be read */
	uint8_t bytes[SNAPSHOT_MAX];
};

int kfd;

void require(bool success, const char *what)
{
	if (!success)
		err(EXIT_FAILURE, "%s", what);
}

static void take(struct snapshot *snapshot, const void *address, size_t size)
{
	struct iovec to = { snapshot->bytes, size }, from = { (void *)address, size };

	snapshot->size = process_vm_readv(getpid(), &to, 1, &from, 1, 0);
}

static void print_snapshot(const char *key, const struct snapshot *snapshot)
{
	printf(", \"%s\": \"", key);
	for (ssize_t i = 0; i < snapshot->size; i++)
		printf("%02x", snapshot->bytes[i]);
	putchar('"');
}

static void begin_line(const char *label, const char *type, int fd, long result, int error)
{
	flockfile(stdout);
	printf("{\"label\": \"%s\", \"type\": \"%s\", \"pid\": %d, \"tid\": %d, \"fd\": %d, "
	       "\"ret\": %ld, \"errno\": %d",
	       label, type, getpid(), gettid(), fd, result, error);
}

static void end_line(void)
{
	puts("}");
	require(fflush(stdout) == 0, "standard output");
	funlockfile(stdout);
}

static int print_simple(const char *label, const char *type, int fd, int result)
{
	begin_line(label, type, fd, result, errno);
	end_line();
	return result;
}

int probe_open(const char *label)
{
	errno = UNTOUCHED;
	return print_simple(label, "open", -1, open("/dev/kfd", O_RDWR));
}

int probe_dup(const char *label, int fd)
{
	errno = UNTOUCHED;
	return print_simple(label, "dup", fd, dup(fd));
}

void probe_close(const char *label, int fd)
{
	errno = UNTOUCHED;
	print_simple(label, "close", fd, close(fd));
}

void probe_mmap(const char *label, size_t length, uint64_t offset)
{
	errno = UNTOUCHED;

	uint64_t *page = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, kfd, (off_t)offset);

	begin_line(label, "mmap", kfd, (long)page, errno);
	printf(", \"length\": %zu, \"offset\": %" PRIu64, length, offset);
	if (page != MAP_FAILED)
		printf(", \"first_word\": %" PRIu64, *page);
	end_line();
}

int probe_ioctl(const char *label, unsigned long request, void *argument, struct nested nested)
{
	struct snapshot before, after, nested_before, nested_after;

	take(&before, argument, _IOC_SIZE(request) + MARGIN);
	take(&nested_before, nested.data, nested.size);
	errno = UNTOUCHED;

	int result = ioctl(kfd, request, argument);
	int error = errno;

	take(&after, argument, _IOC_SIZE(request) + MARGIN);
	take(&nested_after, nested.data, nested.size);

	begin_line(label, "ioctl", kfd, result, error);
	printf(", \"request\": %" PRIu32 ", \"pointer\": %" PRIuPTR, (uint32_t)request,
	       (uintptr_t)argument);
	print_snapshot("in", &before);
	print_snapshot("out", &after);
	print_snapshot("nested_in", &nested_before);
	print_snapshot("nested_out", &nested_after);
	end_line();
	return result;
}

int probe_send(const char *label, unsigned long request, void *args, struct nested nested)
{
	uint8_t copy[SNAPSHOT_MAX];

	memset(copy, FILLER, sizeof(copy));
	memcpy(copy, args, _IOC_SIZE(request));

	int result = probe_ioctl(label, request, copy, nested);

	memcpy(args, copy, _IOC_SIZE(request));
	return result;
}
