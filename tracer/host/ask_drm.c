/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <xf86drm.h>

#include "host/ask.h"

void ask_render_node(json_object *answer, const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);
	drmVersion *version = fd < 0 ? NULL : drmGetVersion(fd);
	drmDevice *device;
	char numbers[48];

	/* An MI300 has a node for each partition that it could have, and refuses those not in use.
	 */
	if (fd < 0 && errno == ENOENT && access(path, F_OK) == 0) {
		json_object_object_add(answer, "note", json_new_string("an unused partition"));
		return;
	}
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
