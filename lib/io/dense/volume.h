/* One volume's values, for threads that each take their own part.
 *
 * Plain numbers are read where they lie in the file. Any others are first loaded, in order, into a
 * ring of planes. */
#ifndef VXSI_IO_DENSE_VOLUME_H
#define VXSI_IO_DENSE_VOLUME_H

#include "device/host_memory.h"
#include "io/dense/input.h"

enum { VXSI_MOST_PLANE_DECODERS = 32 };

typedef struct vxsi_dense_volume {
    /* Set these, and zero the rest. */
    const vxs_file *file;
    uint64_t number;
    vxs_device_mesh *devices;
    const vxs_progress *progress;

    uint64_t size[3];   /* from the fastest axis to the slowest */
    bool is_direct;     /* it needs no ring, and can be read twice */
    vxsi_source cached; /* its size is 0 unless the values come from the array's cache */
    /* Planar channels each have their own input. In the file they alternate, run numbers each. */
    vxsi_dense_input inputs[VXSI_DENSE_MOST_CHANNELS];
    uint32_t input_count;
    uint64_t run;
    void *decoders[VXSI_MOST_PLANE_DECODERS];
    vxsi_claim claim;
    uint8_t *ring; /* ring_planes for each input in turn */
    uint64_t ring_planes, loaded_planes;
} vxsi_dense_volume;

/* Close it even after a failure. */
vxs_status vxsi_volume_open(vxsi_dense_volume *self);
void vxsi_volume_close(vxsi_dense_volume *self);

/* For a volume that is not direct. */
vxs_status vxsi_volume_make_ring(vxsi_dense_volume *self, uint64_t planes);

/* Loads the planes up to the end over the oldest ones. With a decoder it does so in parallel. */
vxs_status vxsi_volume_load(vxsi_dense_volume *self, uint64_t end);

/* Some voxels that follow each other in the file, and where their values go. */
typedef struct vxsi_voxel_run {
    uint64_t first, count;
    vxs_type type;
    void *values; /* with their channels side by side */
} vxsi_voxel_run;

/* Runs on any thread, once for each voxel of the ring. Counts the values that round. */
vxs_status vxsi_volume_get(const vxsi_dense_volume *self, vxsi_voxel_run run, uint64_t *rounded);

/* Goes to the end, which verifies checksums, and counts the bytes that were left. */
vxs_status vxsi_volume_finish(vxsi_dense_volume *self, uint64_t *unused);

#endif
