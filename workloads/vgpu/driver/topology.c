/* SPDX-License-Identifier: MIT */
/* One CPU, and Radeon VIIs that reach it and each other over PCIe. */
#include "topology.h"

#include <linux/kfd_sysfs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIRST_PROCESSOR_ID 0x80001000U
#define FIRST_PCI_BUS 3
#define PCIE_WEIGHT 20
#define CAPABILITIES (0x2280 | HSA_CAP_SVMAPI_SUPPORTED)

/* Four of the real chip's 60 compute units: the runtime sizes its save areas by them. */
static const struct gpu radeon_vii = {
	.name = "vega20",
	.gfx_version = 90006,
	.pci_device = 0x66af,
	.pci_revision = 0xc1,
	.compute_units = 4,
	.sdma_engines = 2,
	.sdma_queues_per_engine = 8,
	.vram_size = 4ULL << 30,
};

/* The driver's ids are 16-bit hashes, in no order. */
static const uint16_t gpu_ids[GPU_LIMIT] = {
	6956, 41273, 23510, 58034, 12687, 35921, 50148, 29402
};

struct gpu gpus[GPU_LIMIT];
uint32_t gpu_count;

void create_gpus(void)
{
	const char *settings = getenv(SETTINGS_VARIABLE);
	const char *setting = settings ? strstr(settings, GPUS_SETTING) : NULL;
	unsigned long wanted = setting ? strtoul(setting + strlen(GPUS_SETTING), NULL, 10) : 1;

	for (; gpu_count < wanted && gpu_count < GPU_LIMIT; gpu_count++) {
		struct gpu *gpu = &gpus[gpu_count];

		*gpu = radeon_vii;
		gpu->node = 1 + gpu_count;
		gpu->id = gpu_ids[gpu_count];
		gpu->render_minor = FIRST_RENDER_MINOR + gpu_count;
	}
}

uint64_t gpu_clock(void)
{
	return vgpu_now() / (VGPU_NS_PER_SECOND / 1000 / GPU_CLOCK_KHZ);
}

static uint32_t processor_id(const struct gpu *gpu)
{
	return FIRST_PROCESSOR_ID + (gpu->node - 1) * gpu->compute_units;
}

static int print_cpu(char *text, size_t size)
{
	return snprintf(text, size,
			"cpu_cores_count %ld\nsimd_count 0\nmem_banks_count 1\ncaches_count 0\n"
			"io_links_count %u\np2p_links_count 0\ncpu_core_id_base 0\nsimd_id_base 0\n"
			"max_engine_clk_ccompute 2000\n",
			sysconf(_SC_NPROCESSORS_ONLN), gpu_count);
}

static int print_gpu(const struct gpu *gpu, char *text, size_t size)
{
	return snprintf(
		text, size,
		"cpu_cores_count 0\nsimd_count %u\nmem_banks_count 1\ncaches_count 2\n"
		"io_links_count 1\np2p_links_count %u\ncpu_core_id_base 0\nsimd_id_base %u\n"
		"max_waves_per_simd 10\nlds_size_in_kb 64\ngds_size_in_kb 0\nnum_gws 0\n"
		"wave_front_size 64\narray_count 1\nsimd_arrays_per_engine 1\n"
		"cu_per_simd_array %u\nsimd_per_cu 4\nmax_slots_scratch_cu 32\n"
		"gfx_target_version %u\nvendor_id 4098\ndevice_id %u\nlocation_id %u\ndomain 0\n"
		"drm_render_minor %u\nhive_id 0\nnum_sdma_engines %u\nnum_sdma_xgmi_engines 0\n"
		"num_sdma_queues_per_engine %u\nnum_cp_queues 24\nmax_engine_clk_fcompute 1800\n"
		"local_mem_size 0\nfw_version 472\ncapability %u\nsdma_fw_version 145\n"
		"unique_id %u\nmax_engine_clk_ccompute 2000\n",
		4 * gpu->compute_units, gpu_count - 1, processor_id(gpu), gpu->compute_units,
		gpu->gfx_version, gpu->pci_device, (FIRST_PCI_BUS + gpu->node - 1) << 8,
		gpu->render_minor, gpu->sdma_engines, gpu->sdma_queues_per_engine, CAPABILITIES,
		gpu->node);
}

int print_node(const struct vgpu_file *file, char *text, size_t size)
{
	return file->gpu ? print_gpu(file->gpu, text, size) : print_cpu(text, size);
}

int print_id(const struct vgpu_file *file, char *text, size_t size)
{
	return snprintf(text, size, "%u\n", file->gpu ? file->gpu->id : 0);
}

int print_name(const struct vgpu_file *file, char *text, size_t size)
{
	return snprintf(text, size, "%s\n", file->gpu ? file->gpu->name : "");
}

/* Heap type 1 is VRAM that the CPU can reach in full. ROCr 6 crashes without it. */
int print_memory(const struct vgpu_file *file, char *text, size_t size)
{
	const struct gpu *gpu = file->gpu;

	return snprintf(text, size,
			"heap_type %d\nsize_in_bytes %llu\nflags 0\nwidth %d\nmem_clk_max %d\n",
			gpu ? 1 : 0, gpu ? gpu->vram_size : SYSTEM_MEMORY_SIZE, gpu ? 4096 : 64,
			gpu ? 1000 : 2400);
}

static int print_cache(const struct gpu *gpu, int level, int kib, char *text, size_t size)
{
	return snprintf(text, size,
			"processor_id_low %u\nlevel %d\nsize %d\ncache_line_size 64\n"
			"cache_lines_per_tag 1\nassociation 4\nlatency 0\ntype 9\n"
			"sibling_map 1,0,0,0\n",
			processor_id(gpu), level, kib);
}

int print_first_cache(const struct vgpu_file *file, char *text, size_t size)
{
	return print_cache(file->gpu, 1, 16, text, size);
}

int print_second_cache(const struct vgpu_file *file, char *text, size_t size)
{
	return print_cache(file->gpu, 2, 4096, text, size);
}

/* A link between two GPUs goes by way of the CPU, and so weighs double. */
int print_link(const struct vgpu_file *file, char *text, size_t size)
{
	uint32_t from = file->gpu ? file->gpu->node : 0;
	uint32_t to = file->peer ? file->peer->node : 0;

	return snprintf(text, size,
			"type 2\nversion_major 0\nversion_minor 0\nnode_from %u\nnode_to %u\n"
			"weight %d\nmin_latency 0\nmax_latency 0\nmin_bandwidth 312\n"
			"max_bandwidth 16000\nrecommended_transfer_size 0\nflags %d\n",
			from, to, from && to ? 2 * PCIE_WEIGHT : PCIE_WEIGHT, to ? 3 : 1);
}
