/* SPDX-License-Identifier: MIT */
/* Programs on the driver's own functions, for --kernel. */
#ifndef EBPF_DRIVER_H
#define EBPF_DRIVER_H

#endif
