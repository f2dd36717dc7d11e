/* SPDX-License-Identifier: MIT */
/* Each layer's view of this machine's processors, and which of them are the same GPU. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "abi/drm.h"
#include "abi/kfd.h"
#include "host/ask.h"
#include "host/host.h"
#include "host/sysfs.h"
#include "util/alloc.h"
#include "util/text.h"

#define HSA_LIBRARY "libhsa-runtime64.so.1"
#define ROCM_HSA_LIBRARY "/opt/rocm/lib/" HSA_LIBRARY
#define OPENCL_LIBRARY "libOpenCL.so.1"
#define ICD_DIRECTORY "/etc/OpenCL/vendors"

struct listing {
	json_object *gpus, *items;
	uint64_t timeout_ns;
};

static void set(json_object *object, const char *key, json_object *value)
{
	json_object_object_add(object, key, value);
}

/* Gives each of @keys that @object lacks the value null, or an empty list if it ends with 's'. */
static json_object *with_keys(json_object *object, const char *const *keys)
{
	for (; *keys; keys++)
		if (!json_member(object, *keys))
			set(object, *keys,
			    (*keys)[strlen(*keys) - 1] == 's' ? json_object_new_array() : NULL);
	return object;
}

static json_object *add_gpu(json_object *gpus, json_object *pci)
{
	static const char *const keys[] = {
		"kfd_node", "render_node", "hsa_agent", "opencl_devices", NULL,
	};
	json_object *gpu = json_object_new_object();
	char *name = xasprintf("gpu%zu", json_length(gpus));

	set(gpu, "gpu", json_new_string(name));
	set(gpu, "pci", json_object_get(pci));
	json_object_array_add(gpus, with_keys(gpu, keys));
	free(name);
	return gpu;
}

/* AMD's OpenCL gives a PCI address without its domain, so @value need only be the end of one. */
static json_object *find_gpu(json_object *gpus, const char *key, const char *value, size_t *matches)
{
	json_object *found = NULL;

	*matches = 0;
	for (size_t i = 0; value && i < json_length(gpus); i++) {
		const char *known = json_member_string(json_object_array_get_idx(gpus, i), key);

		if (!known || strlen(known) < strlen(value) ||
		    strcmp(known + strlen(known) - strlen(value), value) != 0)
			continue;
		found = json_object_array_get_idx(gpus, i);
		++*matches;
	}
	return *matches == 1 ? found : NULL;
}

/* Names the GPU that @item is, by its PCI address. Returns NULL if that cannot be told. */
static json_object *identify(json_object *gpus, json_object *item)
{
	size_t matches;
	json_object *gpu =
		find_gpu(gpus, "render_node", json_member_string(item, "path"), &matches);

	if (!gpu)
		gpu = find_gpu(gpus, "pci", json_member_string(item, "pci"), &matches);
	if (!matches && json_member(item, "pci"))
		gpu = add_gpu(gpus, json_member(item, "pci"));
	set(item, "gpu", json_object_get(json_member(gpu, "gpu")));
	return gpu;
}

static void describe_kfd_gpu(json_object *item, json_object *properties, json_object *gpus)
{
	unsigned int location = json_object_get_int(json_member(properties, "location_id"));
	unsigned int target = json_object_get_int(json_member(properties, "gfx_target_version"));
	char *path = xasprintf(DRM_RENDER_PATH "%d",
			       json_object_get_int(json_member(properties, "drm_render_minor")));
	struct text name = { 0 };
	json_object *gpu;

	text_add_gfx_name(&name, target);
	set(item, "target", target ? json_new_string(name.data) : NULL);
	set(item, "pci",
	    new_pci_location(json_object_get_int(json_member(properties, "domain")), location));
	gpu = add_gpu(gpus, json_member(item, "pci"));
	set(gpu, "kfd_node", json_object_get(json_member(item, "node")));
	set(gpu, "render_node", json_new_string(path));
	set(item, "gpu", json_object_get(json_member(gpu, "gpu")));
	free(path);
	text_free(&name);
}

static json_object *describe_kfd_node(json_object *node, json_object *gpus)
{
	static const char *const keys[] = { "gpu_id", "target", "pci", "gpu", NULL };
	json_object *properties = json_member(node, "properties"), *item = json_object_new_object();
	bool is_gpu = json_object_get_int64(json_member(node, "gpu_id"));

	set(item, "node", json_object_get(json_member(node, "node")));
	/* The kernel hides a GPU that our cgroup may not use. */
	set(item, "type", json_new_string(!properties ? "hidden" : is_gpu ? "GPU" : "CPU"));
	set(item, "name", json_object_get(json_member(node, "name")));
	set(item, "cpu_cores", json_object_get(json_member(properties, "cpu_cores_count")));
	if (is_gpu && properties) {
		set(item, "gpu_id", json_object_get(json_member(node, "gpu_id")));
		describe_kfd_gpu(item, properties, gpus);
	}
	return with_keys(item, keys);
}

static json_object *list_kfd(json_object *gpus)
{
	json_object *kfd = json_object_new_object(), *nodes = json_object_new_array();
	json_object *topology = host_topology();

	set(kfd, "error", NULL);
	if (access(KFD_PATH, R_OK | W_OK) < 0)
		answer_error(kfd, KFD_PATH ": %s", strerror(errno));
	for (size_t i = 0; i < json_length(topology); i++)
		json_object_array_add(
			nodes, describe_kfd_node(json_object_array_get_idx(topology, i), gpus));
	set(kfd, "nodes", nodes);
	json_object_put(topology);
	return kfd;
}

static void add_render_node(void *context, const char *path)
{
	static const char *const keys[] = { "driver", "version", "pci", "note", NULL };
	const struct listing *listing = context;
	json_object *node, *gpu;

	if (strncmp(path, DRM_RENDER_PATH, strlen(DRM_RENDER_PATH)) != 0)
		return;
	node = with_keys(ask(ask_render_node, path, listing->timeout_ns), keys);
	set(node, "path", json_new_string(path));
	gpu = identify(listing->gpus, node);
	if (gpu)
		set(gpu, "render_node", json_new_string(path));
	json_object_array_add(listing->items, node);
}

static json_object *list_hsa(const struct listing *listing)
{
	const char *library = access(ROCM_HSA_LIBRARY, F_OK) == 0 ? ROCM_HSA_LIBRARY : HSA_LIBRARY;
	json_object *hsa = with_keys(ask(ask_hsa, library, listing->timeout_ns),
				     (const char *[]){ "agents", NULL });
	json_object *agents = json_member(hsa, "agents");

	set(hsa, "library", json_new_string(library));
	for (size_t i = 0; i < json_length(agents); i++) {
		json_object *agent = json_object_array_get_idx(agents, i);
		json_object *gpu = identify(listing->gpus, agent);

		if (gpu)
			set(gpu, "hsa_agent", json_object_get(json_member(agent, "agent")));
	}
	return hsa;
}

static void add_icd_file(void *context, const char *path)
{
	const struct listing *listing = context;
	const char *suffix = strrchr(path, '.');
	json_object *library, *file;

	if (!suffix || strcmp(suffix, ".icd") != 0)
		return;
	library = sysfs_line(*path == '/' ? "" : ".", path);
	if (json_object_get_string_len(library)) {
		file = ask(ask_icd_library, json_object_get_string(library), listing->timeout_ns);
	} else {
		file = json_object_new_object();
		answer_error(file, "%s",
			     access(path, R_OK) < 0 ? strerror(errno) : "it names no library");
	}
	set(file, "path", json_new_string(path));
	set(file, "library", library);
	json_object_array_add(listing->items, file);
}

/* Where the ICD loader looks: a directory, or one file, that a variable may name. */
static json_object *list_icd_files(struct listing listing)
{
	const char *chosen = getenv("OCL_ICD_VENDORS"), *directory = getenv("OPENCL_VENDOR_PATH");

	if (!directory || !*directory)
		directory = ICD_DIRECTORY;
	listing.items = json_object_new_array();
	if (!chosen || !*chosen)
		chosen = directory;
	sysfs_each(*chosen == '/' ? "" : ".", chosen + (*chosen == '/'), add_icd_file, &listing);
	if (strchr(chosen, '/')) {
		add_icd_file(&listing, chosen);
	} else {
		char *path = xasprintf("%s/%s", directory, chosen);

		add_icd_file(&listing, access(path, F_OK) == 0 ? path : chosen);
		free(path);
	}
	return listing.items;
}

static void identify_opencl_devices(json_object *gpus, json_object *platform)
{
	json_object *devices = json_member(platform, "devices");

	for (size_t i = 0; i < json_length(devices); i++) {
		json_object *gpu = identify(gpus, json_object_array_get_idx(devices, i)), *place;

		if (!gpu)
			continue;
		place = json_object_new_object();
		set(place, "platform", json_object_get(json_member(platform, "platform")));
		set(place, "device", json_object_new_int64((int64_t)i));
		json_object_array_add(json_member(gpu, "opencl_devices"), place);
	}
}

static json_object *list_opencl(const struct listing *listing)
{
	json_object *opencl = ask(ask_opencl, OPENCL_LIBRARY, listing->timeout_ns);
	json_object *platforms =
		json_member(with_keys(opencl, (const char *[]){ "platforms", NULL }), "platforms");

	set(opencl, "icd_files", list_icd_files(*listing));
	for (size_t i = 0; i < json_length(platforms); i++)
		identify_opencl_devices(listing->gpus, json_object_array_get_idx(platforms, i));
	return opencl;
}

json_object *host_list_devices(uint64_t timeout_ns)
{
	struct listing listing = { json_object_new_array(), json_object_new_array(), timeout_ns };
	json_object *devices = json_object_new_object();

	set(devices, "virtual", json_object_new_boolean(host_is_virtual()));
	set(devices, "gpus", listing.gpus);
	set(devices, "kfd", list_kfd(listing.gpus));
	sysfs_each("/dev", "dri", add_render_node, &listing);
	set(devices, "render_nodes", listing.items);
	set(devices, "hsa", list_hsa(&listing));
	set(devices, "opencl", list_opencl(&listing));
	return devices;
}
