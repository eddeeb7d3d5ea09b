/* A vxs_view as an argument of the library's own kernels, and the acceleration structure that it
 * holds for rays. */
#ifndef VXSI_OPS_VIEW_VIEW_H
#define VXSI_OPS_VIEW_VIEW_H

#include "grid/quantize.h"

typedef struct vxsi_acceleration {
    vxs_array *tile_values, *extent, *leaf_bounds, *cut_cubes, *slabs, *cut_blocks;
} vxsi_acceleration;

/* Builds it, unless the grid has one already or cannot be sampled. The grid keeps it. */
vxs_status vxsi_build_acceleration(const vxs_grid *grid);

/* Its arrays are NULL where it has not been built. */
static inline vxsi_acceleration vxsi_acceleration_of(const vxs_grid *grid)
{
    return grid->cache ? *(const vxsi_acceleration *)grid->cache : (vxsi_acceleration){0};
}

/* A grid that rays may cross anywhere. Where some pair of devices lacks P2P, its values are
 * gathered on the leader, and only the leader can trace it. The grid must outlive the scene. */
typedef struct vxsi_scene {
    const vxs_grid *grid;
    /* The leaves, masks and cut cubes are references: to the grid's own, given P2P. */
    vxsi_channel channels[VXS_VIEW_CHANNELS];
    vxs_array *masks; /* only if it is quantised */
    vxs_array *cut_cubes;
} vxsi_scene;

vxs_status vxsi_scene_create(const vxs_grid *grid, vxsi_scene **scene);
void vxsi_scene_release(vxsi_scene *scene);
VXSI_DEFINE_OWNED(vxsi_scene, vxsi_scene_release)

/* Shares items among the devices that can trace it. */
vxsi_shares vxsi_scene_shares(const vxsi_scene *scene, uint64_t count);

/* Declares a view for sampling and rays. It has masks only if its values depend on them. */
void vxsi_reads_scene(vxsi_launch *launch, vxs_view *view, const vxsi_scene *scene);

#endif
