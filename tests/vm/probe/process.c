/* SPDX-License-Identifier: MIT */
/* The driver's state belongs to a process, not to an fd. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe.h"

void scenario_fork(void)
{
	uint32_t event = create_event("parent's", KFD_IOC_EVENT_SIGNAL, false);
	pid_t child = fork();
	int status;

	require(child >= 0, "fork");
	if (child == 0) {
		SEND("inherited", GET_VERSION, get_version, 0);
		probe_mmap("inherited", EVENT_PAGE_SIZE, EVENT_PAGE_OFFSET);
		kfd = probe_open("child opens");
		SEND("parent's event in the child", SET_EVENT, set_event, event);
		create_event("child's", KFD_IOC_EVENT_SIGNAL, false);
		exit(EXIT_SUCCESS);
	}
	require(waitpid(child, &status, 0) == child && status == 0, "the child");
	SEND("parent's event in the parent", SET_EVENT, set_event, event);
}

void scenario_fds(void)
{
	uint32_t event = create_event("through the first fd", KFD_IOC_EVENT_SIGNAL, false);
	int first = kfd;

	kfd = probe_dup("dup", first);
	probe_close("close the first", first);
	SEND("through the copy", SET_EVENT, set_event, event);
	probe_close("close the copy", kfd);
	kfd = probe_open("open again");
	SEND("after closing every fd", DESTROY_EVENT, destroy_event, event);
}
