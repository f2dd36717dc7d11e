/* SPDX-License-Identifier: MIT */
#include "capture/smi_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "abi/kfd.h"
#include "util/macros.h"

#define PATIENCE_MS 3000
#define FIRST_USER_NAMESPACE_INODE 0xeffffffdU
#define OLDER_BUFFER_SIZE 1024
#define ALL_PROCESSES BIT(63)
/* The trace says better when a process starts and ends. */
#define WANTED_EVENTS (BIT(SMI_UNMAP_FROM_GPU) - 1)

struct smi_events_args {
	uint32_t gpuid, anon_fd;
};

/* An errno, or 0 and an fd. */
struct parcel {
	int error;
	struct iovec body;
	struct msghdr message;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void wrap(struct parcel *parcel)
{
	*parcel = (struct parcel){
		.body = { &parcel->error, sizeof(parcel->error) },
		.message = { .msg_iov = &parcel->body,
			     .msg_iovlen = 1,
			     .msg_control = parcel->control,
			     .msg_controllen = sizeof(parcel->control) },
	};
}

/* Returns the fd, or -1 with errno set. */
static int subscribe(int kfd, uint32_t gpu_id)
{
	struct smi_events_args args = { gpu_id };
	uint64_t mask = WANTED_EVENTS | ALL_PROCESSES;

	if (kfd < 0 || ioctl(kfd, _IOWR(ABI_KFD_TYPE, KFD_SMI_EVENTS, args), &args) < 0 ||
	    write((int)args.anon_fd, &mask, sizeof(mask)) < 0)
		return -1;
	return (int)args.anon_fd;
}

static void send_fd(int channel, int fd, int error)
{
	struct parcel parcel;
	struct cmsghdr *rights;

	wrap(&parcel);
	rights = CMSG_FIRSTHDR(&parcel.message);
	*rights = (struct cmsghdr){ CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(rights), &fd, sizeof(fd));
	if (fd < 0) {
		parcel.error = error;
		parcel.message.msg_controllen = 0;
	}
	sendmsg(channel, &parcel.message, MSG_NOSIGNAL);
}

static _Noreturn void open_in_child(int channel, const struct smi_stream *streams, size_t count)
{
	int kfd, open_error;

	/* If it never comes back, it must not hold a pipe open. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fd != channel)
			close(fd);
	kfd = open(KFD_PATH, O_RDWR | O_CLOEXEC);
	open_error = errno;
	for (size_t i = 0; i < count; i++) {
		int fd = subscribe(kfd, streams[i].gpu_id);

		send_fd(channel, fd, kfd < 0 ? open_error : errno);
	}
	_exit(0);
}

static int receive_fd(int channel, int *fd)
{
	struct pollfd readable = { channel, POLLIN };
	const struct cmsghdr *rights;
	struct parcel parcel;

	wrap(&parcel);
	if (TEMP_FAILURE_RETRY(poll(&readable, 1, PATIENCE_MS)) != 1)
		return ETIMEDOUT;
	if (recvmsg(channel, &parcel.message, MSG_CMSG_CLOEXEC) != sizeof(parcel.error))
		return EIO;
	rights = CMSG_FIRSTHDR(&parcel.message);
	if (!rights)
		return parcel.error ? parcel.error : EMFILE;
	memcpy(fd, CMSG_DATA(rights), sizeof(*fd));
	return 0;
}

/*
 * Whoever opens the device is one of the driver's processes until it exits, and a hung driver holds
 * it for ever. A stream outlives its opener, so a child does that part.
 */
int smi_streams_open(struct smi_stream *streams, size_t count)
{
	int ends[2], error = 0, first_error = 0;
	pid_t child;

	for (size_t i = 0; i < count; i++)
		streams[i].fd = -1;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return errno;
	child = fork();
	if (child == 0)
		open_in_child(ends[1], streams, count);
	if (child < 0)
		first_error = errno;
	close(ends[1]);
	for (size_t i = 0; child > 0 && i < count && error != ETIMEDOUT; i++) {
		error = receive_fd(ends[0], &streams[i].fd);
		first_error = first_error ? first_error : error;
	}
	close(ends[0]);
	if (error == ETIMEDOUT)
		kill(child, SIGKILL);
	else if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return first_error;
}

bool smi_has_privilege(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };
	struct stat namespace;

	/* The root of a rootless container has the capability, but not over the driver. */
	if (stat("/proc/self/ns/user", &namespace) == 0 &&
	    namespace.st_ino != FIRST_USER_NAMESPACE_INODE)
		return false;
	syscall(SYS_capget, &header, sets);
	return sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN);
}

/* The driver drops a line that does not fit, and keeps no count. */
static bool was_full(struct smi_stream *stream, size_t size)
{
	stream->largest_read = MAX(stream->largest_read, size);
	return size + SMI_LINE_MAX >
	       (stream->largest_read > OLDER_BUFFER_SIZE ? SMI_BUFFER_MAX : OLDER_BUFFER_SIZE);
}

bool smi_stream_read(struct smi_stream *stream,
		     void (*visit)(void *context, uint32_t gpu_id, struct abi_bytes line),
		     void *context)
{
	const char *line = stream->text, *end, *newline;
	ssize_t size;

	if (stream->fd < 0)
		return true;
	size = read(stream->fd, stream->text + stream->held, SMI_BUFFER_MAX);
	if (size <= 0)
		return true;
	end = line + stream->held + size;
	for (; (newline = memchr(line, '\n', end - line)); line = newline + 1)
		visit(context, stream->gpu_id,
		      (struct abi_bytes){ (const uint8_t *)line, newline - line });
	/* The driver cuts a longer line, and its newline with it. */
	if (end - line > SMI_LINE_MAX) {
		visit(context, stream->gpu_id,
		      (struct abi_bytes){ (const uint8_t *)line, end - line });
		line = end;
	}
	stream->held = end - line;
	memmove(stream->text, line, stream->held);
	return !was_full(stream, size);
}
