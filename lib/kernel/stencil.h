/* A stencil kernel is a function from the values around one voxel to its new value. The back end
 * stages those values, calls it for the voxels of a mask, and writes whole leaves.
 *
 * It reads one channel, or three if its stencil is a vxsi_vector_stencil. It writes one, or three
 * if it returns vxsi_components.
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
    vxsi_channel_view source;
    const float *own; /* this device's segment of the source */
    const vxsi_ref *neighbours;
    const vxs_coord *origins;
    const vxs_mask *masks; /* the voxels to compute */
    float *results[3];
    /* By default the other voxels keep their values, which needs one channel in and one out. */
    bool fills_rest;
    float rest;
} vxsi_stencil;

/* In place of that, for a kernel that reads three channels. */
typedef struct vxsi_vector_stencil {
    vxsi_stencil first;
    vxsi_channel_view other_sources[2];
    const float *other_owns[2];
} vxsi_vector_stencil;

typedef struct vxsi_components {
    float at[3];
} vxsi_components;

/* The numbers of channels that a kernel reads and writes, as constants. */
#define VXSI_STENCIL_INPUTS(args) (sizeof((args).stencil) == sizeof(vxsi_stencil) ? 1 : 3)
#define VXSI_STENCIL_OUTPUTS(kernel, args)                                                         \
    (sizeof(kernel(&(args), *(const vxsi_patch *)NULL)) == sizeof(float) ? 1 : 3)

VXSI_FN const vxsi_channel_view *vxsi_stencil_source(const vxsi_stencil *stencil, int channel)
{
    return channel ? &((const vxsi_vector_stencil *)stencil)->other_sources[channel - 1]
                   : &stencil->source;
}

VXSI_FN const float *vxsi_stencil_own(const vxsi_stencil *stencil, int channel)
{
    return channel ? ((const vxsi_vector_stencil *)stencil)->other_owns[channel - 1] : stencil->own;
}

typedef struct vxsi_patch {
    const float *centre;
    int x_stride, y_stride;
    vxs_coord at;
    uint64_t voxel; /* its position in this device's segment of any channel */
    int channel_stride;
} vxsi_patch;

/* A kernel is given the patch of its first channel. */
VXSI_FN vxsi_patch vxsi_patch_of_channel(vxsi_patch patch, int channel)
{
    patch.centre += (ptrdiff_t)channel * patch.channel_stride;
    return patch;
}

VXSI_FN float vxsi_at(vxsi_patch patch, int dx, int dy, int dz)
{
    return patch.centre[dx * patch.x_stride + dy * patch.y_stride + dz];
}

VXSI_FN float vxsi_along(vxsi_patch patch, int axis, int distance)
{
    return vxsi_at(patch, axis == 0 ? distance : 0, axis == 1 ? distance : 0,
                   axis == 2 ? distance : 0);
}

VXSI_FN float vxsi_second_difference(vxsi_patch patch, int axis)
{
    float centre = vxsi_at(patch, 0, 0, 0);
    return (vxsi_along(patch, axis, -1) - centre) + (vxsi_along(patch, axis, 1) - centre);
}

/* Four times the mixed derivative over the two axes other than this one. */
VXSI_FN float vxsi_mixed_difference(vxsi_patch patch, int axis)
{
    int x = axis != 0;
    int y = axis != 1;
    int z = axis != 2;
    int flipped_y = axis == 2 ? -1 : y;
    return (vxsi_at(patch, x, y, z) - vxsi_at(patch, x, flipped_y, -z)) +
           (vxsi_at(patch, -x, -y, -z) - vxsi_at(patch, -x, -flipped_y, z));
}

#endif
