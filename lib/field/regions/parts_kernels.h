/* The connected parts of one leaf, and the voxels that they touch in the cells around it. */
#ifndef VXSI_FIELD_REGIONS_PARTS_KERNELS_H
#define VXSI_FIELD_REGIONS_PARTS_KERNELS_H

#include "field/growth.h"
#include "grid/marks.h"

/* 8 by 8 states with their neighbours along z, and along y. */
VXSI_FN uint64_t vxsi_with_columns(uint64_t states)
{
    return states | (states << 1 & vxsi_each_byte(0xfe)) | (states >> 1 & vxsi_each_byte(0x7f));
}

VXSI_FN uint64_t vxsi_with_rows(uint64_t states)
{
    return states | states << 8 | states >> 8;
}

/* The same by steps that move along at most that many axes. */
VXSI_FN uint64_t vxsi_with_neighbours(uint64_t states, int axes)
{
    return axes == 0   ? states
           : axes == 1 ? vxsi_with_rows(states) | vxsi_with_columns(states)
                       : vxsi_with_rows(vxsi_with_columns(states));
}

/* Moves the part that holds the lowest voxel out of the rest. False if there is none. */
VXSI_FN bool vxsi_flood_fill_part(vxs_mask *rest, vxs_mask *part, int axes)
{
    uint64_t found = 0;
    VXSI_UNROLL
    for (int x = 0; x < 8; x++) {
        part->words[x] = found ? 0 : rest->words[x] & (0 - rest->words[x]);
        found |= part->words[x];
    }
    for (uint64_t added = found; added;) {
        added = 0;
        VXSI_UNROLL
        for (int x = 0; x < 8; x++) {
            uint64_t own = part->words[x];
            uint64_t beside = part->words[x > 0 ? x - 1 : x] | part->words[x < 7 ? x + 1 : x];
            uint64_t near =
                vxsi_with_neighbours(own, axes) | vxsi_with_neighbours(beside, axes - 1);
            part->words[x] = own | (near & rest->words[x]);
            added |= part->words[x] ^ own;
        }
    }
    VXSI_UNROLL
    for (int x = 0; x < 8; x++) {
        rest->words[x] ^= part->words[x];
    }
    return found != 0;
}

typedef struct vxsi_split_leaves_args {
    const vxs_mask *masks;
    uint64_t *first_parts;
    vxs_mask *parts; /* NULL: count them into first_parts instead */
    int axes;
} vxsi_split_leaves_args;

VXSI_ITEM_KERNEL(split_leaves, const vxsi_split_leaves_args *args, uint64_t leaf)
{
    vxs_mask rest = args->masks[leaf];
    vxs_mask part;
    uint64_t count = 0;
    for (; vxsi_flood_fill_part(&rest, &part, args->axes); count++) {
        if (args->parts) {
            args->parts[args->first_parts[leaf] + count] = part;
        }
    }
    if (!args->parts) {
        args->first_parts[leaf] = count;
    }
}

/* The voxels on a face, in an order that opposite faces share. */
VXSI_FN uint64_t vxsi_face_states(const vxs_mask *mask, int face)
{
    uint32_t depth = face % 2 ? 7 : 0;
    if (face / 2 == 0) {
        return mask->words[depth];
    }
    uint64_t states = 0;
    VXSI_UNROLL
    for (uint32_t x = 0; x < 8; x++) {
        states |= face / 2 == 1 ? (mask->words[x] >> 8 * depth & 0xff) << 8 * x
                                : (mask->words[x] >> depth & vxsi_each_byte(1)) << x;
    }
    return states;
}

/* The face across which a step leaves a cell: that of the first axis along which it moves. */
VXSI_FN int vxsi_face_of_step(vxs_coord step)
{
    int axis = step.x ? 0 : step.y ? 1 : 2;
    return 2 * axis + (vxsi_coord_along(step, axis) > 0);
}

VXSI_FN int vxsi_step_axes(vxs_coord step)
{
    return step.x * step.x + step.y * step.y + step.z * step.z;
}

/* The voxels that a part touches in the cell a step away, as states on that cell's facing face. */
VXSI_FN uint64_t vxsi_touched_states(const vxs_mask *part, vxs_coord step, int axes)
{
    int face = vxsi_face_of_step(step);
    uint64_t states = vxsi_face_states(part, face);
    int32_t row = face / 2 == 0 ? step.y : 0;
    int32_t column = face / 2 == 2 ? 0 : step.z;
    states = row > 0 ? states >> 56 : row < 0 ? states << 56 : states;
    states = column > 0   ? states >> 7 & vxsi_each_byte(1)
             : column < 0 ? states << 7 & vxsi_each_byte(0x80)
                          : states;
    int spare = axes - vxsi_step_axes(step);
    if (spare && (row || column)) {
        return row ? vxsi_with_columns(states) : vxsi_with_rows(states);
    }
    return vxsi_with_neighbours(states, spare);
}

#endif
