/* Empty-space skipping for level sets: a hierarchical DDA that finds the next cube with a sign
 * change from bit masks alone, without reading voxel values. */
#ifndef VOXSPAN_VIEW_SKIP_H
#define VOXSPAN_VIEW_SKIP_H

#include "walk.h"

/* The DDA's state on one axis of a 4096-cube, mirrored so that the coordinate increases. */
typedef struct vxsi_climb {
    int32_t mirror;    /* 4095 or 0 */
    int32_t start, at; /* within a slot that is being crossed whole, at may lag behind the ray */
    float offset, speed, pace;
} vxsi_climb;

VXSI_INLINE vxsi_climb vxsi_climb_of(int32_t voxel, float offset, float direction, float pace)
{
    int32_t mirror = direction < 0 ? 4095 : 0;
    int32_t start = (voxel & 4095) ^ mirror;
    vxsi_climb climb = {mirror, start, start, mirror ? 1 - offset : offset, VXSI_SIZE(direction),
                        pace};
    return climb;
}

/* The distance at which the ray leaves its slot on this axis. last is the slot's side minus 1. */
VXSI_INLINE float vxsi_climb_exit(const vxsi_climb *climb, int32_t last)
{
    return ((float)((climb->at | last) + 1 - climb->start) - climb->offset) * climb->pace;
}

/* Advances the coordinate to where the ray is at that distance, but not out of the slot. */
VXSI_INLINE void vxsi_climb_catch_up(vxsi_climb *climb, int32_t last, float length)
{
    int32_t reached = climb->start + (int32_t)(climb->offset + length * climb->speed);
    reached = VXSI_GREATER(reached, climb->at);
    climb->at = VXSI_LESSER(reached, climb->at | last);
}

VXSI_INLINE void vxsi_climb_end(vxsi_climb *climb, int32_t last, float length, int32_t *voxel,
                                float *offset)
{
    vxsi_climb_catch_up(climb, last, length);
    int32_t whole = climb->at - climb->start;
    float part = climb->offset - (float)whole + length * climb->speed;
    part = climb->mirror ? 1 - part : part;
    part = VXSI_GREATER(part, 0);
    *offset = VXSI_LESSER(part, VXSI_UNDER_ONE);
    *voxel = vxsi_wrapping_sum(*voxel, climb->mirror ? -whole : whole);
}

/* The ray's coordinate at that distance, relative to its leaf's origin. */
VXSI_INLINE float vxsi_climb_in_leaf(const vxsi_climb *climb, float length)
{
    float risen = (float)(climb->start - (climb->at & ~7)) + climb->offset + length * climb->speed;
    return climb->mirror ? 8 - risen : risen;
}

/* Whether a ray from a point in a leaf enters the leaf's slab within *length. If so, *length
 * becomes the distance to the slab. */
VXSI_INLINE int vxsi_meets_slab(vxsi_surface_slab slab, vxs_float3 from, vxs_float3 direction,
                                float *length)
{
    float height = slab.x * from.x + slab.y * from.y + slab.z * from.z + slab.at_origin;
    float rise = slab.x * direction.x + slab.y * direction.y + slab.z * direction.z;
    float gap = VXSI_SIZE(height) - 1;
    float closing = height < 0 ? rise : -rise;
    if (gap > 0 && gap > closing * *length) {
        return 0;
    }
    *length = gap > 0 ? gap / closing : 0;
    return 1;
}

/* The cached masks of the nodes that the ray is in. */
typedef struct vxsi_masks_at_hand {
    const vxsi_index_word *upper, *lower;
    uint64_t blocks;
    const vxs_mask *cut;
    vxsi_ref leaf;
} vxsi_masks_at_hand;

/* Whether the surface may pass through the aligned cube of side 2^shift at a coordinate: 128, 32, 8
 * or 1. If so, the masks within that cube are cached. All sizes share one code path, so GPU threads
 * at different levels do not diverge. */
VXSI_INLINE int vxsi_open_slot(const vxs_view *view, vxsi_masks_at_hand *masks, vxs_coord at,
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
    vxsi_climb x = vxsi_climb_of(at->voxel.x, at->offset.x, heading->direction.x, heading->pace.x);
    vxsi_climb y = vxsi_climb_of(at->voxel.y, at->offset.y, heading->direction.y, heading->pace.y);
    vxsi_climb z = vxsi_climb_of(at->voxel.z, at->offset.z, heading->direction.z, heading->pace.z);
    vxsi_accessor_find(&walk->accessor, at->voxel);
    vxsi_ref root = walk->accessor.upper;
    uint32_t shift = root & VXSI_REF_TILE ? 12 : 7;
    const vxsi_index_word *upper = view->index.words[VXSI_LEVEL_UPPER];
    upper = shift == 7 ? upper + (size_t)root * 512 : upper;
    vxsi_masks_at_hand masks = {upper, upper, 0, 0, 0};
    float most = (float)(walk->rest.t_max - walk->rest.t_min);
    float length = 0;
    int32_t last = 0;
    int found = 0;
    for (int goes_on = 1; goes_on;) {
        vxs_coord slot = vxs_coord_of(x.at ^ x.mirror, y.at ^ y.mirror, z.at ^ z.mirror);
        last = (1 << shift) - 1;
        vxs_float3 exits = vxs_float3_of(vxsi_climb_exit(&x, last), vxsi_climb_exit(&y, last),
                                         vxsi_climb_exit(&z, last));
        float exit = vxsi_shortest(exits);
        int opens = shift < 12 && vxsi_open_slot(view, &masks, slot, shift);
        if (opens && shift == 3) {
            float ahead = VXSI_GREATER(exit - length, 0);
            opens = vxsi_meets_slab(view->slabs[masks.leaf],
                                    vxs_float3_of(vxsi_climb_in_leaf(&x, length),
                                                  vxsi_climb_in_leaf(&y, length),
                                                  vxsi_climb_in_leaf(&z, length)),
                                    heading->direction, &ahead);
            length += opens ? ahead : 0;
        }
        if (opens) {
            vxsi_climb_catch_up(&x, last, length);
            vxsi_climb_catch_up(&y, last, length);
            vxsi_climb_catch_up(&z, last, length);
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
    vxsi_climb_end(&x, last, length, &at->voxel.x, &at->offset.x);
    vxsi_climb_end(&y, last, length, &at->voxel.y, &at->offset.y);
    vxsi_climb_end(&z, last, length, &at->voxel.z, &at->offset.z);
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
