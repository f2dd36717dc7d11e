/* SPDX-License-Identifier: MIT */
/* The process that the library is loaded into: its state, its threads, its rights, its stderr. */
#include <linux/capability.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <string.h>

#include "capture/preload/inherit.h"
#include "inproc.h"

/* A list by pid, since a child of vfork() or clone() sees its parent's state with no warning. */
static struct transport *_Atomic transports;

/* A child starts with nothing. What it inherited may be half changed, and is never looked at. */
static void forget_parent(void)
{
	transports = NULL;
}

__attribute__((constructor)) static void follow_children(void)
{
	pthread_atfork(NULL, NULL, forget_parent);
	inherit_start("KFDTRACE_VIRTUAL", INHERIT_LAST, NULL);
}

struct vgpu_process *current_process(bool create)
{
	pid_t pid = getpid();
	struct transport *first = transports;

	for (const struct transport *known = first; known; known = known->next)
		if (known->pid == pid)
			return known->process;

	struct transport *transport = create ? map_pages(sizeof(*transport)) : NULL;

	if (!transport)
		return NULL;
	transport->next = first;
	transport->pid = pid;
	transport->process = vgpu_process_create(transport);
	if (!transport->process)
		return NULL;
	/* If another thread was first, a few pages are lost; a lock would not survive a fork. */
	if (!atomic_compare_exchange_strong(&transports, &first, transport))
		return current_process(create);
	return transport->process;
}

int transport_start_thread(void *(*run)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t all; /* but libc's own, which setuid() needs every thread to take */

	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);

	int error = pthread_attr_setsigmask_np(&attributes, &all);

	if (!error)
		error = pthread_create(&thread, &attributes, run, argument);
	pthread_attr_destroy(&attributes);
	return -error;
}

bool transport_may_checkpoint(struct vgpu_call *call)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	(void)call;
	sys(capget, (long)&header, (long)sets);
	return sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN) ||
	       sets[CAP_TO_INDEX(CAP_CHECKPOINT_RESTORE)].effective &
		       CAP_TO_MASK(CAP_CHECKPOINT_RESTORE);
}

void transport_report(const char *format, ...)
{
	char line[512] = "kfdtrace: virtual GPU: ";
	size_t length = strlen(line);
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(line + length, sizeof(line) - length, format, arguments);
	va_end(arguments);
	length = strlen(line);
	line[length] = '\n';
	sys(write, STDERR_FILENO, (long)line, length + 1);
}
