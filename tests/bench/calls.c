/* SPDX-License-Identifier: MIT */
/* `calls CASE COUNT` makes COUNT ioctls, and prints the nanoseconds that each took. */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <linux/kfd_ioctl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/clock.h"

#define THREADS 4
#define GPUS 2
#define EVENTS 3
#define BATCH 100
#define PAIRS 301

static int kfd, pipe_ends[2];

static void small_struct(long count)
{
	struct kfd_ioctl_get_version_args version = { 0 };

	for (long i = 0; i < count; i++)
		ioctl(kfd, AMDKFD_IOC_GET_VERSION, &version);
}

/* As in ROCr, the structs are on the stack and their arrays on the heap. */
static void heap_arrays(long count)
{
	struct kfd_event_data *events = calloc(EVENTS, sizeof(*events));
	uint32_t *gpus = calloc(GPUS, sizeof(*gpus));

	if (!events || !gpus)
		err(1, "calloc");
	for (long i = 0; i < count / 3; i++) {
		struct kfd_ioctl_alloc_memory_of_gpu_args alloc = {
			.va_addr = 0x7f0000000000 + i * 0x1000,
			.size = 0x1000 << i % 5,
			.flags = KFD_IOC_ALLOC_MEM_FLAGS_VRAM,
		};
		struct kfd_ioctl_map_memory_to_gpu_args map = { i, (uintptr_t)gpus, GPUS };
		struct kfd_ioctl_wait_events_args wait = { (uintptr_t)events, EVENTS };

		ioctl(kfd, AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, &alloc);
		ioctl(kfd, AMDKFD_IOC_MAP_MEMORY_TO_GPU, &map);
		ioctl(kfd, AMDKFD_IOC_WAIT_EVENTS, &wait);
	}
	free(gpus);
	free(events);
}

static void *one_thread(void *count)
{
	small_struct(*(long *)count / THREADS);
	return NULL;
}

static void several_threads(long count)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, one_thread, &count))
			errx(1, "cannot start a thread");
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void other_fd(long count)
{
	int unread;

	for (long i = 0; i < count; i++)
		ioctl(pipe_ends[0], FIONREAD, &unread);
}

static void other_system_call(long count)
{
	for (long i = 0; i < count; i++)
		getppid();
}

static double time_batch(__typeof__(ioctl) *function)
{
	uint64_t start_ns = boottime_ns();
	int unread;

	for (int i = 0; i < BATCH; i++)
		function(pipe_ends[0], FIONREAD, &unread);
	return (double)(boottime_ns() - start_ns) / BATCH;
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/* A few nanoseconds are lost in the noise between runs, so this alternates within one. */
static double hook_alone(void)
{
	__typeof__(ioctl) *unhooked = dlvsym(dlopen(LIBC_SO, RTLD_NOW), "ioctl", "GLIBC_2.2.5");
	static double added[PAIRS];

	if (!unhooked)
		errx(1, "%s", dlerror());
	for (int i = 0; i < PAIRS; i++) {
		added[i] = time_batch(ioctl);
		added[i] -= time_batch(unhooked);
	}
	qsort(added, PAIRS, sizeof(*added), compare);
	return added[PAIRS / 2];
}

/* So that a method is not flattered by having more cores than another. */
static int cores_used(int threads)
{
	cpu_set_t cores;

	sched_getaffinity(0, sizeof(cores), &cores);
	return threads < CPU_COUNT(&cores) ? threads : CPU_COUNT(&cores);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long count);
		int threads;
	} cases[] = {
		{ "small", small_struct, 1 },
		{ "heap", heap_arrays, 1 },
		{ "threads", several_threads, THREADS },
		{ "other", other_fd, 1 },
		{ "getppid", other_system_call, 1 },
	};

	kfd = open("/dev/kfd", O_RDWR);
	if (kfd < 0 || pipe(pipe_ends) < 0)
		err(1, "/dev/kfd");
	if (argc == 3 && strcmp(argv[1], "paired") == 0)
		return printf("%.1f\n", hook_alone()) < 0;
	for (size_t i = 0; argc == 3 && i < sizeof(cases) / sizeof(*cases); i++) {
		long count = strtol(argv[2], NULL, 10);
		uint64_t start_ns = boottime_ns();

		if (strcmp(argv[1], cases[i].name) != 0)
			continue;
		cases[i].run(count);
		printf("%.1f\n", (double)(boottime_ns() - start_ns) * cores_used(cases[i].threads) /
					 (double)count);
		return 0;
	}
	errx(2, "usage: calls small|heap|threads|other|getppid|paired COUNT");
}
