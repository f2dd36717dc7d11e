/* SPDX-License-Identifier: MIT */
#include "capture/preload/runtime/imports.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sched.h>

#include "capture/preload/real.h"
#include "capture/preload/runtime/stubs.h"
#include "util/clock.h"
#include "util/macros.h"

#define VERSION_INDEX_MASK 0x7fff
/* The scan may be waiting for the thread that forks, or be interrupted by its signal handler. */
#define FORK_PATIENCE_NS (5 * NS_PER_S)

/* A program or a library, as it is in memory. */
struct module {
	uintptr_t base;
	struct dl_find_object found;
	uintptr_t sealed_start, sealed_end; /* made read-only once it was relocated */
	bool is_unsealed;
};

static atomic_bool has_scanned;
/* The process's own flag may be cleared by another thread before this one's library is in. */
static THREAD_LOCAL uint32_t thread_loaded_in; /* a pid, or 0 */

static bool holds(const struct module *module, uintptr_t address)
{
	return address >= (uintptr_t)module->found.dlfo_map_start &&
	       address < (uintptr_t)module->found.dlfo_map_end;
}

static uintptr_t dynamic_value(const struct module *module, int64_t tag)
{
	for (const Elf64_Dyn *entry = module->found.dlfo_link_map->l_ld; entry->d_tag; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

/* The loader has added the base to some of these entries, and not to others. */
static const void *dynamic_table(const struct module *module, int64_t tag)
{
	uintptr_t value = dynamic_value(module, tag);

	return (void *)(value && value < module->base ? module->base + value : value);
}

static bool needs_a_runtime(const struct module *module)
{
	const char *strings = dynamic_table(module, DT_STRTAB);

	for (const Elf64_Dyn *entry = module->found.dlfo_link_map->l_ld; entry->d_tag; entry++)
		if (entry->d_tag == DT_NEEDED && is_runtime_library(strings + entry->d_un.d_val))
			return true;
	return false;
}

static const void *following(const void *entry, size_t offset)
{
	return offset ? (const char *)entry + offset : NULL;
}

static const char *version_needed(const Elf64_Verneed *library, const char *strings,
				  unsigned int index)
{
	for (; library; library = following(library, library->vn_next))
		for (const Elf64_Vernaux *version = following(library, library->vn_aux); version;
		     version = following(version, version->vna_next))
			if (version->vna_other == index)
				return strings + version->vna_name;
	return NULL;
}

static bool protect_sealed(const struct module *module, int protection)
{
	return real()->mprotect((void *)module->sealed_start,
				module->sealed_end - module->sealed_start, protection) == 0;
}

static void redirect(struct module *module, void **slot, const struct function *function)
{
	bool is_sealed =
		(uintptr_t)slot >= module->sealed_start && (uintptr_t)slot < module->sealed_end;
	void *target = *slot;

	/* A weak reference that found nothing stays null. */
	if (!target || stub_target(target))
		return;
	if (is_sealed && !module->is_unsealed) {
		module->is_unsealed = protect_sealed(module, PROT_READ | PROT_WRITE);
		if (!module->is_unsealed)
			return;
	}
	*slot = stub_for(function, target,
			 !is_sealed && holds(module, (uintptr_t)target) ? slot : NULL);
}

/*
 * The slots of the PLT are only ever called through. The others also give a function's address,
 * so they are left alone, unless the module was built with -fno-plt and has no other kind.
 */
static void redirect_module(struct module *module)
{
	bool has_plt = dynamic_value(module, DT_PLTRELSZ);
	const Elf64_Rela *relocations = dynamic_table(module, has_plt ? DT_JMPREL : DT_RELA);
	size_t count =
		dynamic_value(module, has_plt ? DT_PLTRELSZ : DT_RELASZ) / sizeof(Elf64_Rela);
	const Elf64_Sym *symbols = dynamic_table(module, DT_SYMTAB);
	const Elf64_Versym *versions = dynamic_table(module, DT_VERSYM);
	const Elf64_Verneed *needs = dynamic_table(module, DT_VERNEED);
	const char *strings = dynamic_table(module, DT_STRTAB);

	for (size_t i = 0; i < count; i++) {
		uint32_t type = ELF64_R_TYPE(relocations[i].r_info);
		uint32_t index = ELF64_R_SYM(relocations[i].r_info);
		const Elf64_Sym *symbol = &symbols[index];
		const char *version = NULL;
		struct function function;

		if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) ||
		    symbol->st_shndx != SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
		    !function_named(&function, strings + symbol->st_name))
			continue;
		if (versions)
			version = version_needed(needs, strings,
						 versions[index] & VERSION_INDEX_MASK);
		if (function_imported(&function, strings + symbol->st_name, version))
			redirect(module, (void **)(module->base + relocations[i].r_offset),
				 &function);
	}
	if (module->is_unsealed)
		protect_sealed(module, PROT_READ);
}

/* The loader's lock is held, so nothing is unloaded and no other thread is here. */
static int visit(struct dl_phdr_info *info, size_t size, void *unused)
{
	uintptr_t page_mask = ~((uintptr_t)getpagesize() - 1);
	struct module module = { .base = info->dlpi_addr };
	void *dynamic = NULL;

	(void)size;
	(void)unused;
	for (const Elf64_Phdr *segment = info->dlpi_phdr;
	     segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
		uintptr_t start = module.base + segment->p_vaddr;

		if (segment->p_type == PT_DYNAMIC)
			dynamic = (void *)start;
		if (segment->p_type == PT_GNU_RELRO) {
			module.sealed_start = start & page_mask;
			module.sealed_end = (start + segment->p_memsz) & page_mask;
		}
	}
	/* This does not find one that another thread is still relocating. */
	if (dynamic && _dl_find_object(dynamic, &module.found) == 0 && needs_a_runtime(&module))
		redirect_module(&module);
	return 0;
}

static bool is_wanted(const struct caller *caller)
{
	return caller->session && caller->session->attribution;
}

void imports_expect_more(const struct caller *caller)
{
	if (is_wanted(caller)) {
		thread_loaded_in = caller->pid;
		caller->process->has_loaded = true;
	}
}

static COLD void scan(const struct caller *caller)
{
	int saved_errno = errno;

	caller->process->scans++;
	if (!caller->process->forks) {
		has_scanned = true;
		thread_loaded_in = 0;
		caller->process->has_loaded = false;
		dl_iterate_phdr(visit, NULL);
	}
	caller->process->scans--;
	errno = saved_errno;
}

void imports_before_fork(void)
{
	struct process_state *process = self().process;
	uint64_t deadline_ns = boottime_ns() + FORK_PATIENCE_NS;

	process->forks++;
	while (process->scans > 0 && boottime_ns() < deadline_ns)
		sched_yield();
}

void imports_after_fork(void)
{
	self().process->forks--;
}

/* A fork can leave the loader's lock held, so a child takes it only after a dlopen() of its own. */
void imports_catch_up(const struct caller *caller)
{
	if (is_wanted(caller) &&
	    (thread_loaded_in == caller->pid || caller->process->has_loaded || !has_scanned))
		scan(caller);
}

bool import_may_be_followed(const struct caller *caller, const char *symbol)
{
	struct function function;

	return is_wanted(caller) && function_named(&function, symbol);
}

void *import_looked_up(void *handle, const char *symbol, void *address)
{
	struct caller caller = self_if_attached();
	int saved_errno = errno;
	struct function function;

	imports_catch_up(&caller);
	if (address && is_wanted(&caller) && function_looked_up(&function, symbol, handle, address))
		address = stub_for(&function, address, NULL);
	errno = saved_errno;
	return address;
}
