/* SPDX-License-Identifier: MIT */
/* Lets the Python tests list the interpreter's opcodes, decode words and run dispatches. */
#include <err.h>
#include <fenv.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "instruction.h"
#include "isa.h"

#define MAX_IMAGE (1 << 30)

/* isa_machine.py packs the same two layouts. Each is followed by the memory image. */
struct job {
	struct isa_dispatch dispatch;
	uint64_t base, size;
	uint64_t writable; /* the first address that is */
	uint64_t seam;     /* an address that no one access may cross */
	uint64_t polls;    /* after which the dispatch is cancelled */
};

struct report {
	uint64_t outcome, reads, writes;
	struct isa_fault fault;
};

struct machine {
	struct job job;
	struct report report;
	uint8_t *image;
};

static uint8_t *locate(const struct machine *machine, uint64_t address, size_t size)
{
	const struct job *job = &machine->job;
	uint64_t offset = address - job->base;

	if (offset > job->size || size > job->size - offset ||
	    (address < job->seam && address + size > job->seam))
		return NULL;
	return machine->image + offset;
}

static bool read_image(void *context, uint64_t address, void *data, size_t size)
{
	struct machine *machine = context;
	const uint8_t *bytes = locate(machine, address, size);

	machine->report.reads++;
	return bytes && memcpy(data, bytes, size);
}

static bool write_image(void *context, uint64_t address, const void *data, size_t size)
{
	struct machine *machine = context;
	uint8_t *bytes = locate(machine, address, size);

	machine->report.writes++;
	return bytes && address >= machine->job.writable && memcpy(bytes, data, size);
}

static bool out_of_polls(void *context)
{
	struct machine *machine = context;

	return machine->job.polls-- == 0;
}

/* Every dispatch starts from a floating-point environment that would spoil its results. */
static void run_job(struct machine *machine)
{
	const struct isa_memory memory = { read_image, write_image, out_of_polls, machine };

	feclearexcept(FE_ALL_EXCEPT);
	fesetround(FE_UPWARD);
	feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
	machine->report.outcome = isa_run(&machine->job.dispatch, &memory, &machine->report.fault);
	if (fegetround() != FE_UPWARD || fetestexcept(FE_ALL_EXCEPT))
		errx(EXIT_FAILURE, "the floating-point environment changed");
}

static void run_jobs(void)
{
	struct job job;

	while (fread(&job, sizeof(job), 1, stdin)) {
		if (job.size > MAX_IMAGE)
			errx(EXIT_FAILURE, "an image of %" PRIu64 " bytes is too large", job.size);

		struct machine machine = { .job = job, .image = malloc(job.size) };

		if (!machine.image || !fread(machine.image, job.size, 1, stdin))
			errx(EXIT_FAILURE, "cannot read an image of %" PRIu64 " bytes", job.size);
		run_job(&machine);
		fwrite(&machine.report, sizeof(machine.report), 1, stdout);
		fwrite(machine.image, job.size, 1, stdout);
		fflush(stdout);
		free(machine.image);
	}
}

static void list_opcodes(void)
{
	for (enum format format = SOP1; format <= MUBUF; format++) {
		for (unsigned number = 0; number < 1024; number++) {
			const struct opcode *opcode = isa_find_opcode(format, number);

			if (opcode)
				puts(opcode->name);
		}
	}
}

static void print_operand(const char *role, const struct operand *operand)
{
	if (operand->kind == ABSENT)
		return;
	printf(",\"%s\":[%d,%d,%d,%" PRIu64 ",%d,%d,%d,%d,%d]", role, operand->kind, operand->index,
	       operand->dwords, operand->constant, operand->negate, operand->absolute,
	       operand->selection.shift, operand->selection.width, operand->selection.sign_extend);
}

static void print_instruction(const struct instruction *in)
{
	enum format format = in->opcode->format;

	printf("\"name\":\"%s\"", in->opcode->name);
	print_operand("result", &in->result);
	print_operand("a", &in->source[0]);
	print_operand("b", &in->source[1]);
	print_operand("c", &in->source[2]);
	if (format >= VOP1 && format <= VOP3) {
		print_operand("mask_result", &in->mask_result);
		print_operand("mask_source", &in->mask_source);
		printf(",\"clamp\":%d,\"scale\":%d,\"preserve\":%d,\"dpp\":[%d,%d,%d,%d]",
		       in->clamp, in->scale, in->preserve, in->dpp.control, in->dpp.row_mask,
		       in->dpp.bank_mask, in->dpp.zero_fill);
	} else if (format >= SMEM) {
		print_operand("base", &in->base);
		print_operand("scalar_offset", &in->scalar_offset);
		printf(",\"offsets\":[%d,%d]", in->offset[0], in->offset[1]);
	}
}

/* Prints a line of JSON for each pair of words. */
static void decode_words(void)
{
	struct instruction instruction;
	uint32_t words[2];

	while (fread(words, sizeof(words), 1, stdin)) {
		isa_decode(&instruction, words[0], words[1], 256);
		printf("{\"size\":%u,", instruction.size);
		if (instruction.refusal)
			printf("\"refusal\":\"%s\"", instruction.refusal);
		else
			print_instruction(&instruction);
		puts("}");
	}
}

int main(int argc, char **argv)
{
	const char *command = argc == 2 ? argv[1] : "";

	if (!strcmp(command, "opcodes"))
		list_opcodes();
	else if (!strcmp(command, "decode"))
		decode_words();
	else if (!strcmp(command, "run"))
		run_jobs();
	else
		errx(EXIT_FAILURE, "usage: isa-probe opcodes|decode|run");
	return EXIT_SUCCESS;
}
