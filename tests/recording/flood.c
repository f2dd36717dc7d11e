/* SPDX-License-Identifier: MIT */
/*
 * `flood PROCESSES THREADS CALLS`: each thread numbers its calls from 0, in their first field.
 * Then it prints the peak memory of its parent, the collector, in kB.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/kfd_ioctl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS_MAX 256

static long threads, calls;
static pthread_barrier_t all_started;
static int kfd;

static void *make_calls(void *unused)
{
	pthread_barrier_wait(&all_started);
	for (long i = 0; i < calls; i++)
		ioctl(kfd, AMDKFD_IOC_SET_EVENT, &(struct kfd_ioctl_set_event_args){ i });
	return unused;
}

static void run_process(void)
{
	pthread_t started[THREADS_MAX];

	kfd = open("/dev/kfd", O_RDWR);
	if (kfd < 0)
		err(1, "/dev/kfd");
	pthread_barrier_init(&all_started, NULL, threads);
	for (long i = 0; i < threads; i++)
		if (pthread_create(&started[i], NULL, make_calls, NULL))
			errx(1, "cannot start a thread");
	for (long i = 0; i < threads; i++)
		pthread_join(started[i], NULL);
	exit(0);
}

static void print_parents_peak_memory(void)
{
	char line[256];
	FILE *status;

	snprintf(line, sizeof(line), "/proc/%d/status", getppid());
	status = fopen(line, "re");
	if (!status)
		err(1, "%s", line);
	while (fgets(line, sizeof(line), status) && strncmp(line, "VmHWM:", strlen("VmHWM:")) != 0)
		;
	printf("%ld\n", strtol(line + strlen("VmHWM:"), NULL, 10));
	fclose(status);
}

int main(int argc, char **argv)
{
	int status;

	if (argc != 4)
		errx(2, "usage: flood PROCESSES THREADS CALLS");
	threads = strtol(argv[2], NULL, 10) % (THREADS_MAX + 1);
	calls = strtol(argv[3], NULL, 10);
	for (long processes = strtol(argv[1], NULL, 10); processes > 0; processes--)
		if (fork() == 0)
			run_process();
	while (wait(&status) > 0)
		if (status)
			errx(1, "a process failed");
	print_parents_peak_memory();
	return 0;
}
