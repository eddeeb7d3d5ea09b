/* Copies within this process. Those to the host that fall in one round share a single wait. */
#ifndef VXSI_DEVICE_LOCAL_COPY_H
#define VXSI_DEVICE_LOCAL_COPY_H

#include "device/array.h"

/* vxsi_copy_bytes between places that are both in this process, and within a round. */
vxs_status vxsi_copy_here(vxs_device_mesh *devices, vxsi_place to, vxsi_place from, uint64_t bytes);

/* Completes its copies to the host so far, after work that had this outcome. */
vxs_status vxsi_finish_downloads(vxs_device_mesh *devices, vxs_status status);

#endif
