/* Preparing a simulation's frames for a renderer: coarser copies, and frames in between. */
#ifndef VOXSPAN_CACHES_H
#define VOXSPAN_CACHES_H

#include <voxspan/grid.h>

VXS_BEGIN_DECLS

enum { VXS_MAX_MIPS = 16 };

typedef struct vxs_mips_options {
    size_t struct_size;
    vxs_progress progress;
    vxs_edge edge;
} vxs_mips_options;

/* Makes count grids, each with voxels twice as large as the last, named NAME_mip1 and so on. After
 * a failure they are all NULL.
 *
 * A new voxel fills the space of eight old ones and takes their mean, so fog keeps its mass. A
 * staggered vector takes the mean over each face. A level set comes back as a distance field with
 * the same band width in voxels. Labels, and integers and bools that are not scans, take the value
 * nearest to the new voxel's centre. */
VXS_API vxs_status vxs_grid_mips(const vxs_grid *grid, uint32_t count,
                                 const vxs_mips_options *options, vxs_grid **mips);

/* The grids of one moment. */
typedef struct vxs_frame {
    const vxs_grid *const *grids;
    size_t count;
} vxs_frame;

typedef struct vxs_interpolate_options {
    size_t struct_size;
    vxs_progress progress;
    /* The name of a vector grid, in world units per unit of time. NULL: "vel", "velocity" or "v",
     * in any letter case. */
    const char *velocity;
    /* The time from one frame to the other, in that unit. 0 blends in place, and needs no velocity.
     * NULL: the time in which the velocity best carries one frame onto the other. */
    const double *duration;
    double *used_duration; /* if not NULL, receives that time; 0 at a fraction of 0 or 1 */
} vxs_interpolate_options;

/* The state at a fraction of the way from one frame to the next. The first is advected forward and
 * the second backward, each by its own velocity, and the two are blended. Fog gets
 * the blend of their masses. A fraction of 0 or 1
 * gives that frame's own grids. results needs room for the grids of both frames, and count receives
 * how many it holds, for you to release.
 *
 * Grids are paired by name, and those that share a name in order. A result has the voxels and the
 * metadata of the first of its pair. A grid that is the same in both frames stays as it is, and one
 * without a partner fades. Labels, and integers and bools that are not scans, come from the nearer
 * frame, as does a level set without a partner. */
VXS_API vxs_status vxs_frames_interpolate(vxs_frame first, vxs_frame second, double fraction,
                                          const vxs_interpolate_options *options,
                                          vxs_grid **results, size_t *count);

VXS_END_DECLS

#endif
