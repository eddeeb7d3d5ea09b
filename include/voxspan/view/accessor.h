/* The view of a grid, and the accessor that reads its voxels. */
#ifndef VOXSPAN_VIEW_ACCESSOR_H
#define VOXSPAN_VIEW_ACCESSOR_H

#include "layout.h"
#include "space.h"

/* The least and the greatest of some values. NaN counts as 0. */
typedef struct VXSI_ALIGNED(8) vxsi_value_bounds {
    float least, greatest;
} vxsi_value_bounds;

/* The region between two parallel planes. A point p, relative to the leaf's origin, is in it if
 * |x*p.x + y*p.y + z*p.z + at_origin| <= 1. */
typedef struct VXSI_ALIGNED(16) vxsi_surface_slab {
    float x, y, z, at_origin;
} vxsi_surface_slab;

/* A plain struct, to be passed to a kernel by value. See vxs_grid_acquire_view. */
typedef struct vxs_view {
    size_t struct_size;
    uint32_t channel_count;
    uint32_t element_size;
    uint32_t is_staggered;
    uint32_t is_float; /* samples, rays and vxs_accessor_float need this, and do not check it */
    vxs_map map;
    /* The rest is private. */
    vxsi_index index;
    vxsi_span masks;
    vxsi_channel_view channels[VXS_VIEW_CHANNELS];
    /* For rays, and NULL unless the grid is of floats. Like the other pointers, these are in the
     * memory of the view's device. */
    const vxs_box *extent; /* outside this, all is background */
    const vxsi_value_bounds
        *leaf_bounds; /* the first channel, from each leaf's origin to 8 beyond */
    /* These three are set only for a level set whose surface lies wholly in leaves. A cut cube is a
     * cell of 2x2x2 voxels in which the sign changes. Each leaf has a vxs_mask of its cut cubes and
     * a slab that bounds the surface in them. Each lower node has one bit per block of 32^3 voxels,
     * set if the block has a cut cube. */
    vxsi_span cut_cubes;
    const vxsi_surface_slab *slabs;
    const uint64_t *cut_blocks;
} vxs_view;

/* Where a point in the world lies among the voxels. */
VXSI_INLINE vxs_position vxs_view_locate(const vxs_view *view, vxs_double3 world)
{
    return vxs_position_of(vxs_map_to_index(&view->map, world));
}

/* Caches the nodes of its last read, like OpenVDB's ValueAccessor. Use one per thread. */
typedef struct vxs_accessor {
    /* All is private. */
    const vxs_view *view;
    const vxsi_index *index;
    const vxsi_channel_view *channels;
    vxs_coord last;
    uint32_t unused;             /* all ones until the first read */
    vxsi_ref upper, lower, leaf; /* each the node around last, or a tile of that size or more */
} vxs_accessor;

/* An accessor for channel values alone, where there is no whole view. */
VXSI_INLINE vxs_accessor vxsi_accessor_over(const vxsi_index *index,
                                            const vxsi_channel_view *channels)
{
    vxs_accessor accessor = {0, index, channels, {0, 0, 0}, ~0U, 0, 0, 0};
    return accessor;
}

/* An accessor that has read nothing yet. The view must stay where it is while this is in use. */
VXSI_INLINE vxs_accessor vxs_accessor_of(const vxs_view *view)
{
    vxs_accessor accessor = vxsi_accessor_over(&view->index, view->channels);
    accessor.view = view;
    return accessor;
}

/* Descends to a level. The cached nodes below that level are then stale. */
VXSI_INLINE vxsi_ref vxsi_accessor_descend(vxs_accessor *accessor, vxs_coord at, int level)
{
    uint32_t moved = ((uint32_t)at.x ^ (uint32_t)accessor->last.x) |
                     ((uint32_t)at.y ^ (uint32_t)accessor->last.y) |
                     ((uint32_t)at.z ^ (uint32_t)accessor->last.z) | accessor->unused;
    accessor->last = at;
    accessor->unused = 0;
    if (moved >> 12) {
        accessor->upper = vxsi_index_descend(accessor->index, at, VXSI_LEVEL_ROOT);
    }
    if (level >= VXSI_LEVEL_UPPER && moved >> 7) {
        accessor->lower = vxsi_index_enter(accessor->index, VXSI_LEVEL_UPPER, accessor->upper, at);
    }
    if (level >= VXSI_LEVEL_LOWER && moved >> 3) {
        accessor->leaf = vxsi_index_enter(accessor->index, VXSI_LEVEL_LOWER, accessor->lower, at);
    }
    return level == VXSI_LEVEL_LOWER   ? accessor->leaf
           : level == VXSI_LEVEL_UPPER ? accessor->lower
                                       : accessor->upper;
}

/* The same without moving the accessor, so that several such reads need not wait for each other. */
VXSI_INLINE vxsi_ref vxsi_accessor_peek(const vxs_accessor *accessor, vxs_coord at, int level)
{
    vxs_accessor copy = *accessor;
    return vxsi_accessor_descend(&copy, at, level);
}

/* The leaf or tile that covers a coordinate. */
VXSI_INLINE vxsi_ref vxsi_accessor_find(vxs_accessor *accessor, vxs_coord at)
{
    return vxsi_accessor_descend(accessor, at, VXSI_LEVEL_LOWER);
}

/* Whether the voxel at a coordinate is active, in a leaf or in a tile. */
VXSI_INLINE int vxs_accessor_is_active(vxs_accessor *accessor, vxs_coord at)
{
    return vxsi_ref_is_active(&accessor->view->masks, vxsi_accessor_find(accessor, at),
                              vxs_voxel_offset(at));
}

/* The address of one channel's element at a coordinate, for a grid of any type. */
VXSI_INLINE const void *vxs_accessor_element(vxs_accessor *accessor, uint32_t channel, vxs_coord at)
{
    return vxsi_ref_element(&accessor->channels[channel], vxsi_accessor_find(accessor, at),
                            vxs_voxel_offset(at), accessor->view->element_size);
}

/* One channel's value at a coordinate, for a float grid. */
VXSI_INLINE float vxs_accessor_float(vxs_accessor *accessor, uint32_t channel, vxs_coord at)
{
    return *(const float *)vxsi_ref_element(&accessor->channels[channel],
                                            vxsi_accessor_find(accessor, at), vxs_voxel_offset(at),
                                            sizeof(float));
}

#endif
