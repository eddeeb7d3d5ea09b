/* Empty-space skipping for level sets: a hierarchical DDA that finds the next cube with a sign
 * change from bit masks alone, without reading voxel values.
 *
 * One loop steps through 128-cubes, 32-cubes, leaves and cut cubes, so that a warp stays
 * together. Each leaf also has two planes around its surface; without them, grazing rays took a
 * third of the time. */
#ifndef VOXSPAN_VIEW_SKIP_H
#define VOXSPAN_VIEW_SKIP_H

#include "walk.h"

/* The DDA's state on one axis of a 4096-cube, mirrored so that the coordinate increases. */
typedef struct vxsi_dda_axis {
    int32_t mirror;    /* 4095 or 0 */
    int32_t start, at; /* within a slot that is being crossed whole, at may lag behind the ray */
    float offset, speed, t_delta;
} vxsi_dda_axis;

VXSI_INLINE vxsi_dda_axis vxsi_dda_axis_of(int32_t voxel, float offset, float direction,
                                           float t_delta)
{
    int32_t mirror = direction < 0 ? 4095 : 0;
    int32_t start = (voxel & 4095) ^ mirror;
    vxsi_dda_axis axis = {mirror, start, start, mirror ? 1 - offset : offset, VXSI_SIZE(direction),
                          t_delta};
    return axis;
}

/* The distance at which the ray leaves its slot on this axis. last is the slot's side minus 1. */
VXSI_INLINE float vxsi_dda_exit(const vxsi_dda_axis *axis, int32_t last)
{
    return ((float)((axis->at | last) + 1 - axis->start) - axis->offset) * axis->t_delta;
}

/* Advances the coordinate to where the ray is at that distance, but not out of the slot. */
VXSI_INLINE void vxsi_dda_advance(vxsi_dda_axis *axis, int32_t last, float length)
{
    int32_t reached = axis->start + (int32_t)(axis->offset + length * axis->speed);
    reached = VXSI_GREATER(reached, axis->at);
    axis->at = VXSI_LESSER(reached, axis->at | last);
}

VXSI_INLINE void vxsi_dda_finish(vxsi_dda_axis *axis, int32_t last, float length, int32_t *voxel,
                                 float *offset)
{
    vxsi_dda_advance(axis, last, length);
    int32_t whole = axis->at - axis->start;
    float part = axis->offset - (float)whole + length * axis->speed;
    part = axis->mirror ? 1 - part : part;
    part = VXSI_GREATER(part, 0);
    *offset = VXSI_LESSER(part, VXSI_UNDER_ONE);
    *voxel = vxsi_wrapping_sum(*voxel, axis->mirror ? -whole : whole);
}

/* The ray's coordinate at that distance, relative to its leaf's origin. */
VXSI_INLINE float vxsi_dda_in_leaf(const vxsi_dda_axis *axis, float length)
{
    float mirrored = (float)(axis->start - (axis->at & ~7)) + axis->offset + length * axis->speed;
    return axis->mirror ? 8 - mirrored : mirrored;
}

/* Whether a ray from a point in a leaf enters the leaf's slab within *length. If so, *length
 * becomes the distance to the slab. */
VXSI_INLINE int vxsi_intersect_slab(vxsi_surface_slab slab, vxs_float3 from, vxs_float3 direction,
                                    float *length)
{
    float height = slab.x * from.x + slab.y * from.y + slab.z * from.z + slab.at_origin;
    float slope = slab.x * direction.x + slab.y * direction.y + slab.z * direction.z;
    float gap = VXSI_SIZE(height) - 1;
    float approach = height < 0 ? slope : -slope;
    if (gap > 0 && gap > approach * *length) {
        return 0;
    }
    *length = gap > 0 ? gap / approach : 0;
    return 1;
}

/* The cached masks of the nodes that the ray is in. */
typedef struct vxsi_mask_cache {
    const vxsi_index_word *upper, *lower;
    uint64_t blocks;
    const vxs_mask *cut;
    vxsi_ref leaf;
} vxsi_mask_cache;

/* Whether the surface may pass through the aligned cube of side 2^shift at a coordinate: 128, 32, 8
 * or 1. If so, the masks within that cube are cached. All sizes share one code path, so GPU threads
 * at different levels do not diverge. */
VXSI_INLINE int vxsi_enter_slot(const vxs_view *view, vxsi_mask_cache *masks, vxs_coord at,
                                uint32_t shift)
{
    /* Hexadecimal digit n is log2 of the slots along a node, for a shift of n. */
    uint32_t slot = vxsi_cube_offset(at, shift, 0x50204003U >> 4 * shift & 7);
    const vxsi_index_word *word = (shift == 7 ? masks->upper : masks->lower) + (slot >> 6);
    uint64_t bits =
        shift == 5 ? masks->blocks : *(shift ? &word->child : &masks->cut->words[slot >> 6]);
    bits <<= ~slot & 63;
    if (!(bits >> 63) || !(shift & 2)) {
        return (int)(bits >> 63);
    }
    uint32_t child = word->child_rank + vxsi_popcount(bits) - 1;
    if (shift == 7) {
        masks->lower = view->index.words[VXSI_LEVEL_LOWER] + (size_t)child * 64;
        masks->blocks = view->cut_blocks[child];
        return 1;
    }
    masks->cut = (const vxs_mask *)vxsi_span_at(&view->cut_cubes, child, sizeof(vxs_mask));
    masks->leaf = child;
    return 1;
}

/* Moves the walk to the first cut cube in its 4096-cube and returns 1, or out of that cube. */
VXSI_INLINE int vxsi_skip_in_root_slot(vxs_walk *walk)
{
    const vxs_view *view = walk->accessor.view;
    const vxsi_heading *heading = &walk->heading;
    vxs_position *at = &walk->position;
    vxsi_dda_axis x =
        vxsi_dda_axis_of(at->voxel.x, at->offset.x, heading->direction.x, heading->t_delta.x);
    vxsi_dda_axis y =
        vxsi_dda_axis_of(at->voxel.y, at->offset.y, heading->direction.y, heading->t_delta.y);
    vxsi_dda_axis z =
        vxsi_dda_axis_of(at->voxel.z, at->offset.z, heading->direction.z, heading->t_delta.z);
    vxsi_accessor_find(&walk->accessor, at->voxel);
    vxsi_ref root = walk->accessor.upper;
    uint32_t shift = root & VXSI_REF_TILE ? 12 : 7;
    const vxsi_index_word *upper = view->index.words[VXSI_LEVEL_UPPER];
    upper = shift == 7 ? upper + (size_t)root * 512 : upper;
    vxsi_mask_cache masks = {upper, upper, 0, 0, 0};
    float most = (float)(walk->rest.t_max - walk->rest.t_min);
    float length = 0;
    int32_t last = 0;
    int found = 0;
    for (int goes_on = 1; goes_on;) {
        vxs_coord slot = vxs_coord_of(x.at ^ x.mirror, y.at ^ y.mirror, z.at ^ z.mirror);
        last = (1 << shift) - 1;
        vxs_float3 exits = vxs_float3_of(vxsi_dda_exit(&x, last), vxsi_dda_exit(&y, last),
                                         vxsi_dda_exit(&z, last));
        float exit = vxsi_shortest(exits);
        int enters = shift < 12 && vxsi_enter_slot(view, &masks, slot, shift);
        if (enters && shift == 3) {
            float ahead = VXSI_GREATER(exit - length, 0);
            enters = vxsi_intersect_slab(view->slabs[masks.leaf],
                                         vxs_float3_of(vxsi_dda_in_leaf(&x, length),
                                                       vxsi_dda_in_leaf(&y, length),
                                                       vxsi_dda_in_leaf(&z, length)),
                                         heading->direction, &ahead);
            length += enters ? ahead : 0;
        }
        if (enters) {
            vxsi_dda_advance(&x, last, length);
            vxsi_dda_advance(&y, last, length);
            vxsi_dda_advance(&z, last, length);
            found = !shift;
            goes_on = !found;
            shift = shift > 3 ? shift - 2 : 0;
        } else {
            int by_x = exits.x == exit;
            int by_y = !by_x && exits.y == exit;
            int32_t next = ((by_x ? x.at : by_y ? y.at : z.at) | last) + 1;
            x.at = by_x ? next : x.at;
            y.at = by_y ? next : y.at;
            z.at = by_x || by_y ? z.at : next;
            length = VXSI_GREATER(exit, length);
            goes_on = next < 4096 && length < most;
            shift = next & 7 ? 0 : next & 31 ? 3 : next & 127 ? 5 : 7;
        }
    }
    vxsi_dda_finish(&x, last, length, &at->voxel.x, &at->offset.x);
    vxsi_dda_finish(&y, last, length, &at->voxel.y, &at->offset.y);
    vxsi_dda_finish(&z, last, length, &at->voxel.z, &at->offset.z);
    vxsi_walk_advance(walk, length);
    return found;
}

/* For a view with cut cubes: advances the walk to the next one, and gives the segment of the ray
 * that starts there. */
VXSI_INLINE int vxsi_skip_to_cut_cube(vxs_walk *walk, vxs_ray_segment *segment)
{
    int found = 0;
    while (!found && walk->rest.t_min < walk->rest.t_max) {
        found = vxsi_skip_in_root_slot(walk);
    }
    segment->start = walk->position;
    segment->voxels = VXSI_LONGEST_DRIFT;
    vxsi_place_segment(walk, walk->rest.t_min, segment);
    return found && segment->voxels > 0;
}

#endif
