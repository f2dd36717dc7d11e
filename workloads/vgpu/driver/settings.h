/* SPDX-License-Identifier: MIT */
/* What the launcher tells the driver: the transport's name, then GPUS_SETTING and a number. */
#ifndef VGPU_SETTINGS_H
#define VGPU_SETTINGS_H

#define SETTINGS_VARIABLE "KFDTRACE_VIRTUAL"
#define GPUS_SETTING ",gpus=" /* left out for one GPU */
#define GPU_LIMIT 8

#endif
