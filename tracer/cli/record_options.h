/* SPDX-License-Identifier: MIT */
/* The options of `record`, which every command that traces a program takes. */
#ifndef CLI_RECORD_OPTIONS_H
#define CLI_RECORD_OPTIONS_H

#include "capture/capture.h"
#include "cli/arguments.h"
#include "cli/companion.h"

struct record_options {
	const char *output; /* a pattern, or NULL for no file */
	enum backend backend;
	bool is_virtual;
	const char *transport, *gpus, *driver, *gpu_model;
	bool live;
	bool drop_when_full, wait_when_full; /* neither, unless it was asked for */
	bool synchronous;
	bool kernel_steps;
	bool no_attribution;
	bool no_driver_events;
	uint64_t timeout_ns, duration_ns;
	size_t flight_size;
	bool has_user;
	struct user user;
	struct injection injection;
	struct stack_choice stacks;
};

enum record_option {
	OPTION_BACKEND = 256,
	OPTION_DRIVER,
	OPTION_DURATION,
	OPTION_FLIGHT_RECORDER,
	OPTION_GPU_MODEL,
	OPTION_GPUS,
	OPTION_INJECT,
	OPTION_KERNEL,
	OPTION_LIVE,
	OPTION_NO_ATTRIBUTION,
	OPTION_NO_DRIVER_EVENTS,
	OPTION_ON_FULL,
	OPTION_STACKS,
	OPTION_SYNC,
	OPTION_TIMEOUT,
	OPTION_TRANSPORT,
	OPTION_USER,
	OPTION_VIRTUAL,
	RECORD_OPTIONS_END,
};

#define RECORD_LETTERS "ho:"

/* clang-format off */
#define RECORD_OPTIONS \
	{ "backend", required_argument, NULL, OPTION_BACKEND }, \
	{ "driver", required_argument, NULL, OPTION_DRIVER }, \
	{ "duration", required_argument, NULL, OPTION_DURATION }, \
	{ "flight-recorder", required_argument, NULL, OPTION_FLIGHT_RECORDER }, \
	{ "gpu-model", required_argument, NULL, OPTION_GPU_MODEL }, \
	{ "gpus", required_argument, NULL, OPTION_GPUS }, \
	{ "help", no_argument, NULL, 'h' }, \
	{ "inject", required_argument, NULL, OPTION_INJECT }, \
	{ "kernel", no_argument, NULL, OPTION_KERNEL }, \
	{ "live", no_argument, NULL, OPTION_LIVE }, \
	{ "no-attribution", no_argument, NULL, OPTION_NO_ATTRIBUTION }, \
	{ "no-driver-events", no_argument, NULL, OPTION_NO_DRIVER_EVENTS }, \
	{ "on-full", required_argument, NULL, OPTION_ON_FULL }, \
	{ "output", required_argument, NULL, 'o' }, \
	{ "stacks", optional_argument, NULL, OPTION_STACKS }, \
	{ "sync", no_argument, NULL, OPTION_SYNC }, \
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT }, \
	{ "transport", required_argument, NULL, OPTION_TRANSPORT }, \
	{ "user", optional_argument, NULL, OPTION_USER }, \
	{ "virtual", no_argument, NULL, OPTION_VIRTUAL }

#define RECORD_HELP \
	"  --backend preload|ebpf  how to capture calls; ebpf needs root, and sees any program\n" \
	"  --kernel                with ebpf, name the driver's functions that refuse a call\n" \
	"  --user [NAME]           run as NAME, who then owns the trace (default: who ran sudo)\n" \
	"  --virtual               run on the virtual GPU\n" \
	"  --transport inproc|fuse how the virtual GPU is reached\n" \
	"  --gpus N                how many virtual GPUs there are\n" \
	"  --gpu-model MODEL       which virtual GPU: gfx906 (the default), gfx942 or gfx1100\n" \
	"  --driver 6.1|6.12       the Linux whose driver the virtual GPU imitates\n" \
	"  --no-attribution        leave out runtime calls, kernel launches and roctx ranges\n" \
	"  --no-driver-events      leave out the driver's SMI events and the kernel's log\n" \
	"  --live                  print the timeline as it happens\n" \
	"  --duration SECONDS      then stop recording, and let the programs run on\n" \
	"  --timeout SECONDS       then say what each thread is waiting in, and kill them all\n" \
	"  --inject RULE           fail or delay calls, as in CREATE_QUEUE:errno=EINVAL:when=2 or\n" \
	"                          'ALLOC_MEMORY_OF_GPU:flags&VRAM:size>1G:delay=5ms'; repeatable\n" \
	"  --stacks [CALLS]        record the call stacks of failures (the default), of all, or of\n" \
	"                          a list such as CREATE_QUEUE,mmap\n" \
	"  --sync                  put each call on disk before making it, in case the kernel dies\n" \
	"  --on-full wait|drop     when the collector lags: wait (the default), or drop and count\n" \
	"  --flight-recorder SIZE  keep only the latest calls, such as 64M of them, and write them\n" \
	"                          at the end, at a crash, or when kfdtrace gets SIGUSR2\n" \
	"  -h, --help              print this text\n"
/* clang-format on */

/* Each returns false after saying why. The first takes getopt's result and its state. */
bool record_options_take(struct record_options *options, int option, char **argv);
bool record_options_agree(const struct record_options *options);

struct virtual_machine record_options_machine(const struct record_options *options);

#endif
