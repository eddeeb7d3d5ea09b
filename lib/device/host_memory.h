/* Host memory that the device mesh knows of: buffers that count against its limit, and staging. */
#ifndef VXSI_DEVICE_HOST_MEMORY_H
#define VXSI_DEVICE_HOST_MEMORY_H

#include "device/device_mesh.h"

/* Room under max_memory for host buffers whose size follows the input. Claim it before allocating,
 * and not from a parallel task. Buffers of a few MiB in all need none. */
typedef struct vxsi_claim {
    vxs_device_mesh *devices;
    uint64_t bytes;
} vxsi_claim;

/* `VXSI_CLAIM claim = {devices, 0};` is given up when its scope ends. */
#define VXSI_CLAIM __attribute__((cleanup(vxsi_claim_release))) vxsi_claim

/* Fails, with the bytes needed and free, unless the claim can have that size. */
vxs_status vxsi_claim_resize(vxsi_claim *claim, uint64_t bytes);
void vxsi_claim_release(vxsi_claim *claim);

/* For working buffers that grow with the threads: claims all but the first few MiB. */
static inline vxs_status vxsi_claim_scratch(vxsi_claim *claim, uint64_t bytes)
{
    enum { UNCLAIMED_BYTES = 8 << 20 };
    return bytes > UNCLAIMED_BYTES ? vxsi_claim_resize(claim, bytes - UNCLAIMED_BYTES) : VXS_OK;
}

/* A buffer for copies to and from the devices. For GPUs a large one is pinned, so a copy from it
 * is still running when its call returns. Its contents start undefined. */
typedef struct vxsi_staging {
    vxsi_claim claim;
    uint8_t *data;
    uint64_t bytes;
    bool is_pinned;
} vxsi_staging;

#define VXSI_STAGING __attribute__((cleanup(vxsi_staging_release))) vxsi_staging

/* The size of a batch on its way between a file and the devices. Staging for two needs no claim. */
enum { VXSI_BATCH_BYTES = 8 << 20 };

vxs_status vxsi_staging_create(vxs_device_mesh *devices, uint64_t bytes, vxsi_staging *staging);

/* Waits for the copies that may still read it. */
void vxsi_staging_release(vxsi_staging *staging);

/* Frees the pinned buffer that is kept for the next file. */
void vxsi_staging_trim(vxs_device_mesh *devices);

#endif
