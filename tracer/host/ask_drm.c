/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <xf86drm.h>

#include "host/ask.h"

void ask_render_node(json_object *answer, const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);
	drmVersion *version = fd < 0 ? NULL : drmGetVersion(fd);
	drmDevice *device;
	char numbers[48];

	if (!version) {
		answer_error(answer, "%s", strerror(errno));
		return;
	}
	snprintf(numbers, sizeof(numbers), "%d.%d.%d", version->version_major,
		 version->version_minor, version->version_patchlevel);
	json_object_object_add(answer, "driver", json_new_string(version->name));
	json_object_object_add(answer, "version", json_new_string(numbers));
	if (drmGetDevice2(fd, 0, &device) == 0 && device->bustype == DRM_BUS_PCI) {
		const drmPciBusInfo *pci = device->businfo.pci;

		json_object_object_add(answer, "pci",
				       new_pci_address(pci->domain, pci->bus, pci->dev, pci->func));
	}
}
