/* The view of a grid, and the accessor that reads its voxels. */
#ifndef VOXSPAN_VIEW_ACCESSOR_H
#define VOXSPAN_VIEW_ACCESSOR_H

#include "codes.h"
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
    uint32_t is_float;   /* and not quantised */
    uint32_t can_sample; /* floats, halves or quantised. Any other view's samples are NaN */
    vxs_map map;
    /* The rest is private. */
    vxsi_index index;
    vxsi_span masks;
    vxsi_channel_view channels[VXS_VIEW_CHANNELS];
    uint32_t storage;         /* VXSI_STORED_FLOATS and so on */
    uint32_t restores_inside; /* it was quantised as a level set; see vxsi_restored */
    uint32_t leaf_count;
    const vxsi_leaf_scale
        *scales[VXS_VIEW_CHANNELS]; /* if quantised: the leaves', then the tiles' */
    /* For rays, and NULL unless the grid can be sampled. Like the other pointers, these are in the
     * memory of the view's device. */
    const float *tile_values; /* the first channel's tiles, as floats */
    const vxs_box *extent;    /* outside this, all is background */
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
    uint32_t is_float, storage; /* the view's, or constants for which a kernel is compiled */
    vxs_coord last;
    uint32_t unused;             /* all ones until the first read */
    vxsi_ref upper, lower, leaf; /* each the node around last, or a tile of that size or more */
} vxs_accessor;

/* An accessor for float channels alone, where there is no whole view. */
VXSI_INLINE vxs_accessor vxsi_accessor_over(const vxsi_index *index,
                                            const vxsi_channel_view *channels)
{
    vxs_accessor accessor = {0, index, channels, 1, VXSI_STORED_FLOATS, {0, 0, 0}, ~0U, 0, 0, 0};
    return accessor;
}

/* An accessor that has read nothing yet. The view must stay where it is while this is in use. */
VXSI_INLINE vxs_accessor vxs_accessor_of(const vxs_view *view)
{
    vxs_accessor accessor = vxsi_accessor_over(&view->index, view->channels);
    accessor.view = view;
    accessor.is_float = view->is_float != 0;
    accessor.storage = view->storage;
    return accessor;
}

/* Halves or codes, as the view says. */
enum { VXSI_STORED_COMPACTLY = VXSI_STORED_FLOATS + 1 };

/* Given a constant, this spares a kernel the code and the registers for other kinds of storage. */
VXSI_INLINE void vxsi_accessor_expect(vxs_accessor *accessor, uint32_t storage)
{
    accessor->is_float = storage == VXSI_STORED_FLOATS;
    accessor->storage = storage == VXSI_STORED_COMPACTLY ? accessor->storage : storage;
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

/* The address of one channel's element at a coordinate, for a grid of any type. It is NULL for a
 * quantised grid, which has no such elements. */
VXSI_INLINE const void *vxs_accessor_element(vxs_accessor *accessor, uint32_t channel, vxs_coord at)
{
    if (accessor->storage >= VXSI_STORED_4_BITS && accessor->storage <= VXSI_STORED_16_BITS) {
        return 0;
    }
    return vxsi_ref_element(&accessor->channels[channel], vxsi_accessor_find(accessor, at),
                            vxs_voxel_offset(at), accessor->view->element_size);
}

/* A tile's minimum is its value, and its quantum is 0. */
VXSI_INLINE vxsi_leaf_scale vxsi_scale_of(const vxs_view *view, uint32_t channel, vxsi_ref ref)
{
    uint32_t as_tile = view->leaf_count + vxsi_ref_tile(ref);
    return view->scales[channel][VXSI_LESSER(ref, as_tile)];
}

/* What a decoded value stands for if its voxel is inactive. */
VXSI_INLINE float vxsi_restored_in(const vxs_view *view, uint32_t channel, float quantum,
                                   float value)
{
    return vxsi_restored(value, quantum, *(const float *)view->channels[channel].tiles,
                         view->restores_inside != 0);
}

/* A voxel of a leaf or tile, in a view that is not of floats. */
VXSI_INLINE float vxsi_decode_voxel(const vxs_view *view, uint32_t storage, uint32_t channel,
                                    vxsi_ref ref, vxs_coord at)
{
    const vxsi_channel_view *values = &view->channels[channel];
    if (storage == VXSI_STORED_OTHERWISE) {
        return vxsi_not_a_number();
    }
    if (storage == VXSI_STORED_HALVES) {
        return vxsi_half_to_float(
            *(const unsigned short *)vxsi_ref_element(values, ref, vxs_voxel_offset(at), 2));
    }
    vxsi_leaf_scale scale = vxsi_scale_of(view, channel, ref);
    if (ref & VXSI_REF_TILE) {
        return scale.minimum;
    }
    const char *leaf = (const char *)vxsi_span_at(&values->leaves, ref, (size_t)64 << storage);
    uint32_t bit = vxsi_code_place(at) << storage;
    float quantum = vxsi_magnitude(scale.quantum);
    float value = vxsi_scaled_code(vxsi_code_in(vxsi_pair_at(leaf, bit), storage, bit), quantum,
                                   scale.minimum);
    return vxsi_scale_restores(scale) &&
                   !vxsi_ref_is_active(&view->masks, ref, vxs_voxel_offset(at))
               ? vxsi_restored_in(view, channel, quantum, value)
               : value;
}

/* The value at a coordinate in the leaf or tile that covers it. */
VXSI_INLINE float vxsi_accessor_value(const vxs_accessor *accessor, uint32_t channel, vxsi_ref ref,
                                      vxs_coord at)
{
    if (!accessor->is_float) {
        return vxsi_decode_voxel(accessor->view, accessor->storage, channel, ref, at);
    }
    return *(const float *)vxsi_ref_element(&accessor->channels[channel], ref, vxs_voxel_offset(at),
                                            sizeof(float));
}

/* One channel's value at a coordinate, or NaN unless the view can be sampled. */
VXSI_INLINE float vxs_accessor_float(vxs_accessor *accessor, uint32_t channel, vxs_coord at)
{
    return vxsi_accessor_value(accessor, channel, vxsi_accessor_find(accessor, at), at);
}

#endif
