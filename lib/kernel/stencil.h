/* A stencil kernel is a function from the values around one voxel to its new value. The back end
 * stages those values, calls it for the voxels of a mask, and writes whole leaves.
 *
 * Keep it free of branches and loops, other than ?: and VXSI_UNROLL, so the CPU can vectorise it.
 */
#ifndef VXSI_KERNEL_STENCIL_H
#define VXSI_KERNEL_STENCIL_H

#include "kernel/cells.h"
#include "kernel/math.h"

enum { VXSI_MAX_STENCIL_RADIUS = 4 };

/* Which of the voxels within its radius a stencil reads. */
typedef enum vxsi_stencil_shape { VXSI_CROSS, VXSI_BOX } vxsi_stencil_shape;

/* The first member of a stencil kernel's arguments, named stencil. */
typedef struct vxsi_stencil {
    vxs_channel_view source;
    const float *own; /* this device's segment of the source */
    const vxs_ref *neighbours;
    const vxs_coord *origins;
    const vxs_mask *masks; /* the voxels to compute */
    float *result;
    bool zero_rest; /* the other voxels become 0; by default they keep their values */
} vxsi_stencil;

typedef struct vxsi_patch {
    const float *centre;
    int x_stride, y_stride;
    vxs_coord at;
    uint64_t voxel; /* its position in this device's segment of any channel */
} vxsi_patch;

VXSI_FN float vxsi_at(vxsi_patch patch, int dx, int dy, int dz)
{
    return patch.centre[dx * patch.x_stride + dy * patch.y_stride + dz];
}

VXSI_FN float vxsi_along(vxsi_patch patch, int axis, int distance)
{
    return vxsi_at(patch, axis == 0 ? distance : 0, axis == 1 ? distance : 0,
                   axis == 2 ? distance : 0);
}

#endif
