/* SPDX-License-Identifier: MIT */
/* The DRM numbers that code acts on. The rest are only in the tables. */
#ifndef ABI_DRM_H
#define ABI_DRM_H

#define DRM_MAJOR_NUMBER 226
#define DRM_FIRST_RENDER_MINOR 128
#define DRM_RENDER_PATH "/dev/dri/renderD"

enum drm_request {
	DRM_VERSION = 0x00,
	DRM_GET_CLIENT = 0x05,
	DRM_AMDGPU_INFO_QUERY = 0x45,
};

#endif
