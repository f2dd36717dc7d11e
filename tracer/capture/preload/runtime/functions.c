/* SPDX-License-Identifier: MIT */
#include "capture/preload/runtime/functions.h"

#include <dlfcn.h>
#include <string.h>

#include "capture/preload/real.h"
#include "capture/preload/runtime/dispatch.h"
#include "capture/preload/runtime/kernels.h"
#include "capture/preload/runtime/ranges.h"
#include "util/macros.h"

/* Arguments and queues are read as this version of ROCr's ABI lays them out. */
#define ROCR_VERSION "ROCR_1"

/* Each string is how a name starts. */
static const struct runtime {
	const char *library, *version, *function;
} runtimes[] = {
	[KFDT_LAYER_HSA] = { "libhsa-runtime64", ROCR_VERSION, "hsa" },
	[KFDT_LAYER_OPENCL] = { "libOpenCL", "OPENCL_", "cl" },
	[KFDT_LAYER_HIP] = { "libamdhip64", "hip_", "hip" },
};

static const struct watcher watchers[] = {
	{ "hsa_queue_create", .after = queue_created },
	{ "hsa_queue_destroy", .before = queue_going },
	{ "hsa_signal_store_relaxed", .before = signal_storing },
	{ "hsa_signal_store_release", .before = signal_storing },
	{ "hsa_signal_store_screlease", .before = signal_storing },
	{ "hsa_executable_symbol_get_info", .after = symbol_queried },
	{ "roctxRangePushA", .before = range_pushed },
	{ "roctxRangePop", .before = range_popped },
	{ "roctxRangeStartA", .after = range_started },
	{ "roctxRangeStop", .before = range_stopped },
};

/* Programs spin on these, and they never reach the driver. */
static const char *const plain_accesses[] = {
	"hsa_signal_load_", "hsa_queue_load_", "hsa_queue_store_",
	"hsa_queue_add_",   "hsa_queue_cas_",
};

static bool begins(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

bool is_runtime_library(const char *path)
{
	const char *file = basename(path);

	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++)
		if (begins(file, runtimes[i].library))
			return true;
	return begins(file, "libroctx64") || begins(file, "librocprofiler-sdk-roctx");
}

/* Such as clFinish or __hipRegisterFunction, and not close. */
static bool is_in_api(const char *name, const struct runtime *runtime)
{
	const char *word = name + strspn(name, "_");

	if (!begins(word, runtime->function))
		return false;
	word += strlen(runtime->function);
	return *word == '_' || (*word >= 'A' && *word <= 'Z');
}

bool function_named(struct function *function, const char *symbol)
{
	size_t length;

	/* A large library imports tens of thousands of these: C++ names in a class or namespace. */
	if (symbol[0] == '_' && symbol[1] == 'Z' && (symbol[2] < '0' || symbol[2] > '9'))
		return false;
	length = strlen(symbol);
	/* A few of HIP's have C++ linkage: _Z, the length of the name, the name, the parameters. */
	if (begins(symbol, "_Z")) {
		length = strtoul(symbol + 2, (char **)&symbol, 10);
		length = strnlen(symbol, length);
	}
	if (length >= FUNCTION_NAME_MAX)
		return false;
	*function = (struct function){ 0 };
	memcpy(function->name, symbol, length);

	for (size_t i = 0; i < ARRAY_SIZE(plain_accesses); i++)
		if (begins(function->name, plain_accesses[i]))
			return false;
	for (size_t i = 0; i < ARRAY_SIZE(watchers); i++)
		if (strcmp(function->name, watchers[i].name) == 0)
			function->watcher = &watchers[i];
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++) {
		if (is_in_api(function->name, &runtimes[i])) {
			function->has_span = true;
			function->layer = i;
		}
	}
	return function->has_span || function->watcher;
}

static bool is_hsa(const struct function *function)
{
	return function->has_span && function->layer == KFDT_LAYER_HSA;
}

bool function_imported(struct function *function, const char *symbol, const char *version)
{
	if (!function_named(function, symbol))
		return false;
	if (!function->has_span)
		return true;
	if (!version)
		return false;
	return is_hsa(function) ? strcmp(version, ROCR_VERSION) == 0
				: begins(version, runtimes[function->layer].version);
}

bool function_looked_up(struct function *function, const char *symbol, void *handle, void *address)
{
	Dl_info found;

	if (!function_named(function, symbol) || !real()->dladdr(address, &found) ||
	    !is_runtime_library(found.dli_fname))
		return false;
	if (!is_hsa(function) || dlvsym(handle, symbol, ROCR_VERSION) == address)
		return true;
	dlerror(); /* the program's own lookup succeeded */
	return false;
}
