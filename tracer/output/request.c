/* SPDX-License-Identifier: MIT */
#include "output/request.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/ioctl.h>

#include "abi/abi.h"

static void add_macro(struct text *text, uint32_t request)
{
	static const char *const macros[] = {
		[_IOC_NONE] = "_IO",
		[_IOC_READ] = "_IOR",
		[_IOC_WRITE] = "_IOW",
		[_IOC_READ | _IOC_WRITE] = "_IOWR",
	};
	int type = _IOC_TYPE(request);

	text_printf(text, "0x%08" PRIx32 " = %s(", request, macros[_IOC_DIR(request) & 3]);
	text_printf(text, isalnum(type) ? "'%c'" : "%#x", type);
	text_printf(text, ", 0x%02x, %u bytes)", _IOC_NR(request), _IOC_SIZE(request));
}

static void add_layout(struct text *text, const struct abi_request *known, size_t size)
{
	static const char *const flows[] = { "in", "out", "in, out" };

	if (!known->fields)
		return;
	text_printf(text, "struct %s, %u bytes\n  offset  size  %-7s  field\n", known->struct_name,
		    known->size, "flow");
	for (const struct abi_field *field = known->fields; field->name; field++) {
		bool is_flexible = field->count == ABI_FLEXIBLE;

		text_printf(text, "  %6u  %4u  %-7s  %s%s", field->offset,
			    field->size * (is_flexible ? 1 : MAX(field->count, 1)),
			    flows[field->flow], field->name, is_flexible ? "[]" : "");
		for (const struct abi_nested *nested = known->nested;
		     nested && nested->element.name; nested++)
			if (nested->pointer_at == field->offset && field->kind == ABI_ADDRESS)
				text_printf(text, " → %s (%s)", nested->element.name,
					    flows[nested->element.flow]);
		text_add(text,
			 field->offset < size || is_flexible ? "\n" : " (not in this size)\n");
	}
}

/* The kernel logs a KFD request by its number alone. */
static uint32_t complete(uint32_t request)
{
	const struct abi_request *known = abi_ioctl(KFDT_KFD, request);

	if (request >= ABI_REQUEST_NUMBERS || !known)
		return request;
	return _IOC((uint32_t)known->direction, ABI_KFD_TYPE, request, (uint32_t)known->size);
}

void text_add_request(struct text *text, uint32_t request)
{
	enum kfdt_device device = KFDT_NO_DEVICE;
	const struct abi_request *known;

	request = complete(request);
	if (_IOC_TYPE(request) == ABI_KFD_TYPE)
		device = KFDT_KFD;
	else if (_IOC_TYPE(request) == ABI_DRM_TYPE)
		device = KFDT_DRM;
	known = abi_ioctl(device, request);

	text_printf(text, "%s  ", known ? known->name : "unknown");
	add_macro(text, request);
	if (abi_is_file_request(request))
		text_add(text, ", which the kernel answers for any file\n");
	else if (!device)
		text_add(text, ", whose type is neither KFD's 'K' nor DRM's 'd'\n");
	else if (!known)
		text_printf(text, ", a number that this kfdtrace has no %s request for\n",
			    device == KFDT_KFD ? "KFD" : "DRM");
	else if (device == KFDT_DRM)
		text_add(text, " on a render node\n");
	else if (_IOC_NR(request) >= ABI_KFD_FIRST_OUT_OF_TREE)
		text_add(text, " on /dev/kfd, in AMD's out-of-tree driver only\n");
	else
		text_add(text, " on /dev/kfd\n");
	if (!known || !known->fields)
		return;

	if (!abi_size_is_known(known, _IOC_SIZE(request)))
		text_printf(text,
			    "No header gives it %u bytes; the driver goes by the number alone.\n",
			    _IOC_SIZE(request));
	add_layout(text, known, _IOC_SIZE(request));
}
