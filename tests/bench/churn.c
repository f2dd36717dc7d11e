/* SPDX-License-Identifier: MIT */
/*
 * `churn VARIANT CALLS` writes a made-up trace to standard output: buffers of many sizes are
 * allocated, mapped, unmapped and freed. Each variant has addresses, handles and a pid of its own.
 */
#include <err.h>
#include <linux/kfd_ioctl.h>
#include <stdlib.h>
#include <string.h>

#include "made_up.h"
#include "util/alloc.h"
#include "util/macros.h"

#define CALLS_A_BUFFER 4
#define LIVE_BUFFERS 64
#define CHANGES 10

enum variant {
	BASE,
	ALIKE,
	CHANGED,
	SHUFFLED,
	VRAM,
	EVENTS
};
static const char *const variant_names[] = { "base",     "alike", "changed",
					     "shuffled", "vram",  "events" };

static enum variant variant;

static uint64_t handle_of(size_t slot)
{
	return (uint64_t)GPU_ID << 32 | (slot + variant);
}

static void allocate(size_t slot, uint64_t pages)
{
	put_alloc(handle_of(slot), ((uint64_t)(variant + 1) << 44) + (slot << 24), pages * PAGE,
		  variant == VRAM ? KFD_IOC_ALLOC_MEM_FLAGS_VRAM : KFD_IOC_ALLOC_MEM_FLAGS_GTT);
	put_mapping(AMDKFD_IOC_MAP_MEMORY_TO_GPU, handle_of(slot));
}

static uint32_t *choose_sizes(size_t count)
{
	uint32_t *pages = xreallocarray(NULL, count, sizeof(*pages));

	for (size_t i = 0; i < count; i++)
		pages[i] = random_pages();
	for (size_t i = 0; variant == CHANGED && i < CHANGES; i++)
		pages[i * count / CHANGES] += 1000;
	for (size_t left = count; variant == SHUFFLED && left > 1; left--) {
		size_t other = random() % left;
		uint32_t last = pages[left - 1];

		pages[left - 1] = pages[other];
		pages[other] = last;
	}
	return pages;
}

static void churn_buffers(size_t count)
{
	uint32_t *pages = choose_sizes(count);

	for (size_t i = 0; i < count + LIVE_BUFFERS; i++) {
		if (i >= LIVE_BUFFERS)
			put_free(handle_of(i % LIVE_BUFFERS));
		if (i < count)
			allocate(i % LIVE_BUFFERS, pages[i]);
	}
	free(pages);
}

static void churn_events(size_t count)
{
	while (count--) {
		put_create_event(1);
		put_destroy_event(1);
	}
}

int main(int argc, char **argv)
{
	size_t calls = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;

	if (calls < CALLS_A_BUFFER)
		errx(2, "usage: churn VARIANT CALLS");
	while (strcmp(variant_names[variant], argv[1]) != 0)
		if (++variant == ARRAY_SIZE(variant_names))
			errx(2, "unknown variant '%s'", argv[1]);

	made_up_start(100 + variant, false);
	if (variant == EVENTS)
		churn_events(calls / 2);
	else
		churn_buffers(calls / CALLS_A_BUFFER);
	made_up_finish();
	return EXIT_SUCCESS;
}
