/* Kernels that dilate the active set by up to one cell. To erode it, they dilate its complement. */
#ifndef VXSI_FIELD_GROW_KERNELS_H
#define VXSI_FIELD_GROW_KERNELS_H

#include "field/growth.h"
#include "grid/marks.h"
#include "kernel/element.h"

#include <voxspan/grid.h>

VXSI_FN bool vxsi_growth_reaches(vxsi_growth growth, vxs_coord step)
{
    return step.x * step.x + step.y * step.y + step.z * step.z <= growth.axes &&
           (growth.radius.x || !step.x) && (growth.radius.y || !step.y) &&
           (growth.radius.z || !step.z);
}

/* Bit i: whether position i of 8 is within the radius of the cell on that side. */
VXSI_FN uint32_t vxsi_near_side(int32_t side, int32_t radius)
{
    return side == 0 ? 0xffU : side < 0 ? (1U << radius) - 1 : 0xff00U >> radius & 0xffU;
}

typedef struct vxsi_choose_new_leaves_args {
    vxsi_growth growth;
    const vxs_mask *masks;
    const vxsi_ref *neighbours;
    uint32_t *wanted; /* a bit for each neighbour that must become a leaf */
    bool shrinks;
} vxsi_choose_new_leaves_args;

VXSI_ITEM_KERNEL(choose_new_leaves, const vxsi_choose_new_leaves_args *args, uint64_t leaf)
{
    vxsi_growth growth = args->growth;
    uint64_t planes[3] = {0, 0, 0};
    VXSI_UNROLL
    for (int x = 0; x < 8; x++) {
        uint64_t states = args->shrinks ? ~args->masks[leaf].words[x] : args->masks[leaf].words[x];
        planes[0] |= x < growth.radius.x ? states : 0;
        planes[1] |= states;
        planes[2] |= x >= 8 - growth.radius.x ? states : 0;
    }
    uint32_t wanted = 0;
    VXSI_UNROLL
    for (int i = 0; i < VXSI_NEIGHBOURS; i++) {
        vxs_coord step = vxsi_neighbour_step(i);
        uint32_t ys = vxsi_near_side(step.y, growth.radius.y);
        uint64_t rows = ys ? UINT64_MAX << 8 * vxsi_lowest_bit(ys) &
                                 UINT64_MAX >> 8 * (7 - vxsi_highest_bit(ys))
                           : 0;
        bool reached =
            vxsi_growth_reaches(growth, step) &&
            planes[step.x + 1] & rows & vxsi_each_byte(vxsi_near_side(step.z, growth.radius.z));
        vxsi_ref ref = args->neighbours[leaf * VXSI_NEIGHBOURS + (uint64_t)i];
        bool grown_into = vxsi_is_active_tile(ref) ? growth.split_tiles : reached;
        wanted |= (args->shrinks ? reached && vxsi_is_active_tile(ref) : grown_into) ? 1U << i : 0;
    }
    args->wanted[leaf] = wanted & ~(1U << VXSI_CENTRE);
}

typedef struct vxsi_mark_new_leaves_args {
    vxsi_marks marks;
    const vxs_coord *origins;
    const vxsi_ref *neighbours;
    const uint32_t *wanted;
    const uint8_t *leaf_marks; /* NULL if the leaves are all kept */
} vxsi_mark_new_leaves_args;

VXSI_ITEM_KERNEL(mark_new_leaves, const vxsi_mark_new_leaves_args *args, uint64_t leaf)
{
    vxs_coord origin = args->origins[leaf];
    if (args->leaf_marks) {
        vxsi_mark(&args->marks, origin, args->leaf_marks[leaf]);
    }
    /* Above the lower level, cells in the leaf's own node need no marks of their own. */
    bool at_face = false;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        at_face |= ((uint32_t)vxsi_coord_along(origin, axis) + 8) % 128 < 16;
    }
    uint32_t wanted = at_face || args->marks.level == VXSI_LEVEL_LOWER ? args->wanted[leaf] : 0;
    for (; wanted; wanted &= wanted - 1) {
        uint32_t i = vxsi_lowest_bit(wanted);
        if (args->leaf_marks || !vxsi_is_leaf(args->neighbours[leaf * VXSI_NEIGHBOURS + i])) {
            vxsi_mark_leaf_near(&args->marks, origin, vxsi_neighbour_step((int)i));
        }
    }
}

typedef struct vxsi_mark_tile_faces_args {
    vxsi_marks marks;
    vxsi_growth growth;
    vxsi_index source;
    const vxs_tile *tiles;
    const char *values[VXS_MAX_CHANNELS];
    uint32_t element_size;  /* of those values, which are each channel's tiles */
    uint32_t channel_count; /* 0: active tiles all count as alike */
    uint32_t first_tile;
    uint32_t bits; /* log2 of the cells along a tile's side */
    uint64_t first;
    bool shrinks;
    bool only_values; /* an inactive tile of equal values counts as alike too */
} vxsi_mark_tile_faces_args;

/* Asks for a leaf at a cell on a tile's face, if an inactive tile beyond that face reaches it. */
VXSI_FN void vxsi_mark_eroded_cell(const vxsi_mark_tile_faces_args *args, vxs_coord cell, int axis,
                                   int32_t outward)
{
    VXSI_ROLLED
    for (int i = 0; i < VXSI_NEIGHBOURS; i++) {
        vxs_coord step = vxsi_neighbour_step(i);
        if (vxsi_coord_along(step, axis) == outward && vxsi_growth_reaches(args->growth, step)) {
            vxsi_ref ref = vxsi_find_cell(&args->source, cell, step);
            if (!vxsi_is_leaf(ref) && !vxsi_is_active_tile(ref)) {
                vxsi_mark(&args->marks, cell, VXSI_MARK_CHILD);
                return;
            }
        }
    }
}

VXSI_FN bool vxsi_tile_values_match(const vxsi_mark_tile_faces_args *args, vxsi_ref ref,
                                    uint64_t stored)
{
    bool match = !vxsi_is_leaf(ref);
    for (uint32_t c = 0; c < args->channel_count && match; c++) {
        const char *values = args->values[c];
        match = vxsi_element_same(values + (uint64_t)vxsi_ref_tile(ref) * args->element_size,
                                  values + (VXSI_FIRST_STORED_TILE + stored) * args->element_size,
                                  args->element_size);
    }
    return match;
}

/* An item is one cell of one face of a tile. If the cell across that face is unlike the tile, the
 * active set grows into its layer, and values change in the layers on both sides. */
VXSI_ITEM_KERNEL(mark_tile_faces, const vxsi_mark_tile_faces_args *args, uint64_t item)
{
    uint64_t number = args->first + item;
    uint64_t face = number >> 2 * args->bits;
    uint64_t stored = args->first_tile + face / 6;
    vxs_tile tile = args->tiles[stored];
    if (!tile.active) {
        return;
    }
    int axis = (int)(face % 3);
    int32_t outward = face % 2 ? 1 : -1;
    int32_t last = (1 << args->bits) - 1;
    vxs_coord cell = vxsi_coord_sum(tile.origin, vxsi_axis_step(axis, outward > 0 ? 8 * last : 0));
    cell = vxsi_coord_sum(cell,
                          vxsi_axis_step((axis + 1) % 3, 8 * (int32_t)(number & (uint32_t)last)));
    cell = vxsi_coord_sum(
        cell, vxsi_axis_step((axis + 2) % 3, 8 * (int32_t)(number >> args->bits & (uint32_t)last)));
    if (args->shrinks) {
        vxsi_mark_eroded_cell(args, cell, axis, outward);
        return;
    }
    vxsi_ref across = vxsi_find_cell(&args->source, cell, vxsi_axis_step(axis, outward));
    bool alike = (vxsi_is_active_tile(across) || args->only_values) &&
                 vxsi_tile_values_match(args, across, stored);
    /* An active tile across checks its own sides, but nobody checks an inactive one's. */
    for (int i = 0; i < VXSI_NEIGHBOURS && alike && !vxsi_is_active_tile(across); i++) {
        vxs_coord step = vxsi_neighbour_step(i);
        alike = vxsi_coord_along(step, axis) != outward ||
                vxsi_tile_values_match(args, vxsi_find_cell(&args->source, cell, step), stored);
    }
    for (int i = 0; i < VXSI_NEIGHBOURS && !alike; i++) {
        vxs_coord step = vxsi_neighbour_step(i);
        if (vxsi_coord_along(step, axis) != -outward &&
            (vxsi_is_active_tile(vxsi_find_cell(&args->source, cell, step))
                 ? args->growth.split_tiles
                 : vxsi_growth_reaches(args->growth, step))) {
            vxsi_mark_leaf_near(&args->marks, cell, step);
        }
    }
}

/* Dilates a row of three cells' states, for one x, into the middle one along z. */
VXSI_FN uint64_t vxsi_dilate_z(const uint64_t row[3], int32_t radius)
{
    uint64_t states = row[1];
    for (int32_t shift = 1; shift <= radius; shift++) {
        uint64_t high = vxsi_each_byte(0xffU << shift);
        uint64_t low = vxsi_each_byte(0xffU >> shift);
        states |= (row[1] << shift & high) | (row[0] >> (8 - shift) & ~high) |
                  (row[1] >> shift & low) | (row[2] << (8 - shift) & ~low);
    }
    return states;
}

VXSI_FN uint64_t vxsi_dilate_y(uint64_t below, uint64_t middle, uint64_t above, int32_t radius)
{
    uint64_t states = middle;
    for (int32_t shift = 8; shift <= 8 * radius; shift += 8) {
        states |= middle << 1 << (shift - 1) | below >> (64 - shift) | middle >> 1 >> (shift - 1) |
                  above << (64 - shift);
    }
    return states;
}

/* Dilates 3x3 cells' states, for one x, into the middle one, along at most that many axes. */
VXSI_FN uint64_t vxsi_dilate_plane(const uint64_t plane[9], vxs_coord radius, int axes)
{
    if (axes == 0) {
        return plane[4];
    }
    uint64_t middle = vxsi_dilate_z(plane + 3, radius.z);
    if (axes == 1) {
        return middle | vxsi_dilate_y(plane[1], plane[4], plane[7], radius.y);
    }
    return vxsi_dilate_y(vxsi_dilate_z(plane, radius.z), middle, vxsi_dilate_z(plane + 6, radius.z),
                         radius.y);
}

typedef struct vxsi_grow_masks_args {
    vxsi_growth growth;
    vxsi_span before;
    const vxsi_ref *neighbours;
    vxs_mask *masks;
    uint64_t flip; /* all ones to shrink */
} vxsi_grow_masks_args;

/* An item is one x of a leaf. */
VXSI_ITEM_KERNEL(grow_masks, const vxsi_grow_masks_args *args, uint64_t item)
{
    vxsi_growth growth = args->growth;
    const vxsi_ref *around = args->neighbours + item / 8 * VXSI_NEIGHBOURS;
    int32_t x = (int32_t)(item % 8);
    uint64_t here[9];
    uint64_t beside[9] = {0};
    VXSI_UNROLL
    for (int i = 0; i < 9; i++) {
        here[i] = args->flip ^ vxsi_cell_states(&args->before, around[9 + i], (uint32_t)x);
    }
    for (int32_t other = x - growth.radius.x; other <= x + growth.radius.x; other++) {
        VXSI_UNROLL
        for (int i = 0; i < 9; i++) {
            if (other != x && (growth.axes > 1 || i == 4)) {
                beside[i] |=
                    args->flip ^ vxsi_cell_states(&args->before, around[9 + 9 * (other >> 3) + i],
                                                  (uint32_t)other & 7);
            }
        }
    }
    args->masks[item / 8].words[x] =
        args->flip ^ (vxsi_dilate_plane(here, growth.radius, growth.axes) |
                      vxsi_dilate_plane(beside, growth.radius, growth.axes - 1));
}

#endif
