/* SPDX-License-Identifier: MIT */
/* One CPU and one Radeon VII, and the files in /dev, /proc and /sys that describe them. */
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "gpu.h"
#include "vgpu.h"

#define KFD_MAJOR 243 /* the kernel picks one at boot */
#define DRM_MAJOR 226

/* Four of the real chip's 60 compute units: the runtime sizes its save areas by them. */
const struct gpu gpus[GPU_COUNT] = { {
	.name = "vega20",
	.node = 1,
	.id = 6956,
	.render_minor = 128,
	.gfx_version = 90006,
	.pci_device = 0x66af,
	.pci_revision = 0xc1,
	.compute_units = 4,
	.sdma_engines = 2,
	.sdma_queues_per_engine = 8,
	.vram_size = 4ULL << 30,
} };

uint64_t gpu_clock(void)
{
	return vgpu_now() / (VGPU_NS_PER_SECOND / 1000 / GPU_CLOCK_KHZ);
}

static int print_cpu(const struct gpu *gpu, char *text, size_t size)
{
	(void)gpu;
	return snprintf(text, size,
			"cpu_cores_count %ld\nsimd_count 0\nmem_banks_count 1\ncaches_count 0\n"
			"io_links_count %d\np2p_links_count 0\ncpu_core_id_base 0\nsimd_id_base 0\n"
			"max_engine_clk_ccompute 2000\n",
			sysconf(_SC_NPROCESSORS_ONLN), GPU_COUNT);
}

static int print_gpu(const struct gpu *gpu, char *text, size_t size)
{
	return snprintf(
		text, size,
		"cpu_cores_count 0\nsimd_count %u\nmem_banks_count 1\ncaches_count 2\n"
		"io_links_count 1\np2p_links_count 0\ncpu_core_id_base 0\nsimd_id_base 2147487744\n"
		"max_waves_per_simd 10\nlds_size_in_kb 64\ngds_size_in_kb 0\nnum_gws 0\n"
		"wave_front_size 64\narray_count 1\nsimd_arrays_per_engine 1\n"
		"cu_per_simd_array %u\nsimd_per_cu 4\nmax_slots_scratch_cu 32\n"
		"gfx_target_version %u\nvendor_id 4098\ndevice_id %u\nlocation_id 768\ndomain 0\n"
		"drm_render_minor %u\nhive_id 0\nnum_sdma_engines %u\nnum_sdma_xgmi_engines 0\n"
		"num_sdma_queues_per_engine %u\nnum_cp_queues 24\nmax_engine_clk_fcompute 1800\n"
		"local_mem_size 0\nfw_version 472\ncapability 8832\nsdma_fw_version 145\n"
		"unique_id %u\nmax_engine_clk_ccompute 2000\n",
		4 * gpu->compute_units, gpu->compute_units, gpu->gfx_version, gpu->pci_device,
		gpu->render_minor, gpu->sdma_engines, gpu->sdma_queues_per_engine, gpu->node);
}

static int print_id(const struct gpu *gpu, char *text, size_t size)
{
	return snprintf(text, size, "%u\n", gpu ? gpu->id : 0);
}

static int print_name(const struct gpu *gpu, char *text, size_t size)
{
	return snprintf(text, size, "%s\n", gpu ? gpu->name : "");
}

/* Heap type 1 is VRAM that the CPU can reach in full. ROCr 6 crashes without it. */
static int print_memory(const struct gpu *gpu, char *text, size_t size)
{
	return snprintf(text, size,
			"heap_type %d\nsize_in_bytes %llu\nflags 0\nwidth %d\nmem_clk_max %d\n",
			gpu ? 1 : 0, gpu ? gpu->vram_size : SYSTEM_MEMORY_SIZE, gpu ? 4096 : 64,
			gpu ? 1000 : 2400);
}

static int print_pcie_link(uint32_t from, uint32_t to, char *text, size_t size)
{
	return snprintf(text, size,
			"type 2\nversion_major 0\nversion_minor 0\nnode_from %u\nnode_to %u\n"
			"weight 20\nmin_latency 0\nmax_latency 0\nmin_bandwidth 312\n"
			"max_bandwidth 16000\nrecommended_transfer_size 0\nflags %d\n",
			from, to, from ? 1 : 3);
}

static int print_link_to(const struct gpu *gpu, char *text, size_t size)
{
	return print_pcie_link(0, gpu->node, text, size);
}

static int print_link_from(const struct gpu *gpu, char *text, size_t size)
{
	return print_pcie_link(gpu->node, 0, text, size);
}

#define CACHE(level, kib)                                                                    \
	"processor_id_low 2147487744\nlevel " #level "\nsize " #kib "\ncache_line_size 64\n" \
	"cache_lines_per_tag 1\nassociation 4\nlatency 0\ntype 9\nsibling_map 1,0,0,0\n"

#define KFD "/sys/devices/virtual/kfd"
#define TOPOLOGY KFD "/kfd/topology"
#define CPU TOPOLOGY "/nodes/0"
#define GPU TOPOLOGY "/nodes/1"
#define RENDER "/sys/dev/char/226:128"
#define MODULE "/sys/module/amdgpu"
#define MODULE_SIZE "9605120"

const struct vgpu_file vgpu_files[] = {
	{ "/dev/kfd", VGPU_KFD },
	{ "/dev/dri", VGPU_DIRECTORY },
	{ "/dev/dri/renderD128", VGPU_RENDER_NODE, .gpu = gpus },

	{ KFD, VGPU_DIRECTORY },
	{ KFD "/kfd", VGPU_DIRECTORY },
	{ TOPOLOGY, VGPU_DIRECTORY },
	{ TOPOLOGY "/generation_id", VGPU_TEXT, "1\n" },
	{ TOPOLOGY "/system_properties", VGPU_TEXT,
	  "platform_oem 0\nplatform_id 0\nplatform_rev 0\n" },
	{ TOPOLOGY "/nodes", VGPU_DIRECTORY },

	{ CPU, VGPU_DIRECTORY },
	{ CPU "/gpu_id", VGPU_TEXT, .print = print_id },
	{ CPU "/name", VGPU_TEXT, .print = print_name },
	{ CPU "/properties", VGPU_TEXT, .print = print_cpu },
	{ CPU "/caches", VGPU_DIRECTORY },
	{ CPU "/io_links", VGPU_DIRECTORY },
	{ CPU "/io_links/0", VGPU_DIRECTORY },
	{ CPU "/io_links/0/properties", VGPU_TEXT, .print = print_link_to, .gpu = gpus },
	{ CPU "/mem_banks", VGPU_DIRECTORY },
	{ CPU "/mem_banks/0", VGPU_DIRECTORY },
	{ CPU "/mem_banks/0/properties", VGPU_TEXT, .print = print_memory },
	{ CPU "/p2p_links", VGPU_DIRECTORY },

	{ GPU, VGPU_DIRECTORY },
	{ GPU "/gpu_id", VGPU_TEXT, .print = print_id, .gpu = gpus },
	{ GPU "/name", VGPU_TEXT, .print = print_name, .gpu = gpus },
	{ GPU "/properties", VGPU_TEXT, .print = print_gpu, .gpu = gpus },
	{ GPU "/caches", VGPU_DIRECTORY },
	{ GPU "/caches/0", VGPU_DIRECTORY },
	{ GPU "/caches/0/properties", VGPU_TEXT, CACHE(1, 16) },
	{ GPU "/caches/1", VGPU_DIRECTORY },
	{ GPU "/caches/1/properties", VGPU_TEXT, CACHE(2, 4096) },
	{ GPU "/io_links", VGPU_DIRECTORY },
	{ GPU "/io_links/0", VGPU_DIRECTORY },
	{ GPU "/io_links/0/properties", VGPU_TEXT, .print = print_link_from, .gpu = gpus },
	{ GPU "/mem_banks", VGPU_DIRECTORY },
	{ GPU "/mem_banks/0", VGPU_DIRECTORY },
	{ GPU "/mem_banks/0/properties", VGPU_TEXT, .print = print_memory, .gpu = gpus },
	{ GPU "/p2p_links", VGPU_DIRECTORY },

	{ "/sys/class/kfd", VGPU_DIRECTORY },
	{ "/sys/class/kfd/kfd", VGPU_LINK, KFD "/kfd" },

	/* libdrm tells a render node from any other character device by these. */
	{ RENDER, VGPU_DIRECTORY },
	{ RENDER "/device", VGPU_DIRECTORY },
	{ RENDER "/device/driver", VGPU_LINK, "/sys/bus/pci/drivers/amdgpu" },
	{ RENDER "/device/drm", VGPU_DIRECTORY },
	{ RENDER "/device/drm/card0", VGPU_DIRECTORY },
	{ RENDER "/device/drm/renderD128", VGPU_DIRECTORY },
	{ "/sys/bus/pci/drivers/amdgpu", VGPU_DIRECTORY },

	/* rocminfo looks for the module: 5.2 runs lsmod, and later versions read initstate. */
	{ "/proc/modules", VGPU_TEXT, "amdgpu " MODULE_SIZE " 0 - Live 0x0000000000000000\n" },
	{ MODULE, VGPU_DIRECTORY },
	{ MODULE "/coresize", VGPU_TEXT, MODULE_SIZE "\n" },
	{ MODULE "/holders", VGPU_DIRECTORY },
	{ MODULE "/initstate", VGPU_TEXT, "live\n" },
	{ MODULE "/refcnt", VGPU_TEXT, "0\n" },
};

const size_t vgpu_file_count = sizeof(vgpu_files) / sizeof(vgpu_files[0]);

size_t vgpu_file_read(const struct vgpu_file *file, char text[VGPU_PAGE_SIZE])
{
	if (file->print)
		return file->print(file->gpu, text, VGPU_PAGE_SIZE);
	return snprintf(text, VGPU_PAGE_SIZE, "%s", file->text);
}

dev_t vgpu_file_device_number(const struct vgpu_file *file)
{
	if (file->kind == VGPU_RENDER_NODE)
		return makedev(DRM_MAJOR, file->gpu->render_minor);
	return file->kind == VGPU_KFD ? makedev(KFD_MAJOR, 0) : 0;
}
