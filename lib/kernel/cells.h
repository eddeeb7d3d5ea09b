/* Coordinates of slots, cells and voxels. A cell is an aligned 8-cube: a leaf, or part of a tile.
 */
#ifndef VXSI_KERNEL_CELLS_H
#define VXSI_KERNEL_CELLS_H

#include "kernel/math.h"
#include "kernel/portable.h"

/* A leaf's neighbour table holds the refs of the 3x3x3 cells around it, z fastest. An entry
 * names a leaf or a tile, so a stencil never descends the tree, and sees the right sign inside a
 * level set. */
enum { VXSI_NEIGHBOURS = 27, VXSI_CENTRE = 13, VXSI_FIRST_STORED_TILE = 2 };

VXSI_FN int vxsi_neighbour(int dx, int dy, int dz)
{
    return VXSI_CENTRE + 9 * dx + 3 * dy + dz;
}

VXSI_FN vxs_coord vxsi_neighbour_step(int neighbour)
{
    return vxs_coord_of(neighbour / 9 - 1, neighbour / 3 % 3 - 1, neighbour % 3 - 1);
}

VXSI_FN vxs_coord vxsi_axis_step(int axis, int32_t length)
{
    return vxs_coord_of(axis == 0 ? length : 0, axis == 1 ? length : 0, axis == 2 ? length : 0);
}

/* Faces are numbered by axis, the lower one first. */
VXSI_FN vxs_coord vxsi_face_step(int face)
{
    return vxsi_axis_step(face / 2, face % 2 ? 1 : -1);
}

/* Position (u, v) on a face of a cube whose last position along each axis is last. */
VXSI_FN vxs_coord vxsi_on_face(int face, int32_t last, int32_t u, int32_t v)
{
    int32_t depth = face % 2 ? last : 0;
    return face / 2 == 0   ? vxs_coord_of(depth, u, v)
           : face / 2 == 1 ? vxs_coord_of(u, depth, v)
                           : vxs_coord_of(u, v, depth);
}

VXSI_FN int32_t vxsi_coord_along(vxs_coord at, int axis)
{
    return axis == 0 ? at.x : axis == 1 ? at.y : at.z;
}

VXSI_FN vxs_coord vxsi_coord_sum(vxs_coord a, vxs_coord b)
{
    return vxs_coord_of(a.x + b.x, a.y + b.y, a.z + b.z);
}

/* Moves a coordinate by unit times a step. False if that leaves the 32-bit range. */
VXSI_FN bool vxsi_coord_move(vxs_coord *at, vxs_coord step, int32_t unit)
{
    int64_t x = (int64_t)at->x + (int64_t)step.x * unit;
    int64_t y = (int64_t)at->y + (int64_t)step.y * unit;
    int64_t z = (int64_t)at->z + (int64_t)step.z * unit;
    *at = vxs_coord_of((int32_t)x, (int32_t)y, (int32_t)z);
    return x == at->x && y == at->y && z == at->z;
}

VXSI_FN uint64_t vxsi_hash_coord(vxs_coord at)
{
    return vxsi_hash64(vxsi_hash64((uint64_t)(uint32_t)at.x << 32 | (uint32_t)at.y) +
                       (uint32_t)at.z);
}

VXSI_FN bool vxsi_box_holds(vxs_box box, vxs_coord at)
{
    return at.x >= box.min.x && at.x <= box.max.x && at.y >= box.min.y && at.y <= box.max.y &&
           at.z >= box.min.z && at.z <= box.max.z;
}

/* Whether it holds all of the aligned cube of side 2^shift at an origin. */
VXSI_FN bool vxsi_box_holds_cube(vxs_box box, vxs_coord origin, uint32_t shift)
{
    int32_t last = (1 << shift) - 1;
    return vxsi_box_holds(box, origin) &&
           vxsi_box_holds(box, vxsi_coord_sum(origin, vxs_coord_of(last, last, last)));
}

VXSI_FN int32_t vxsi_clamp_int(int32_t value, int32_t least, int32_t most)
{
    return value < least ? least : value > most ? most : value;
}

/* The box's voxel that is nearest to another. */
VXSI_FN vxs_coord vxsi_box_clamp(vxs_box box, vxs_coord at)
{
    return vxs_coord_of(vxsi_clamp_int(at.x, box.min.x, box.max.x),
                        vxsi_clamp_int(at.y, box.min.y, box.max.y),
                        vxsi_clamp_int(at.z, box.min.z, box.max.z));
}

/* Which of a leaf's 64 voxels with the given x are in a box. */
VXSI_FN uint64_t vxsi_slab_in_box(vxs_box box, vxs_coord origin, uint32_t x)
{
    uint64_t rows = 0;
    uint64_t row = 0;
    for (int32_t i = 0; i < 8; i++) {
        rows |= (uint64_t)(origin.y + i >= box.min.y && origin.y + i <= box.max.y) << 8 * i;
        row |= (uint64_t)(origin.z + i >= box.min.z && origin.z + i <= box.max.z) << i;
    }
    return origin.x + (int32_t)x >= box.min.x && origin.x + (int32_t)x <= box.max.x ? rows * row
                                                                                    : 0;
}

/* The inverse of vxsi_cube_offset, from the parent's origin. */
VXSI_FN vxs_coord vxsi_cube_origin(vxs_coord parent, uint32_t offset, uint32_t shift, uint32_t bits)
{
    uint32_t last = (1U << bits) - 1;
    return vxsi_coord_sum(parent, vxs_coord_of((int32_t)((offset >> 2 * bits & last) << shift),
                                               (int32_t)((offset >> bits & last) << shift),
                                               (int32_t)((offset & last) << shift)));
}

VXSI_FN vxs_coord vxsi_voxel_coord(vxs_coord leaf_origin, uint32_t offset)
{
    return vxsi_cube_origin(leaf_origin, offset, 0, 3);
}

/* log2 of the slots along the side of an upper or a lower node. */
VXSI_FN uint32_t vxsi_node_bits(int level)
{
    return level == VXSI_LEVEL_UPPER ? 5U : 4U;
}

/* nodes holds the origins of the level's nodes; the root level has none. */
VXSI_FN vxs_coord vxsi_slot_origin(const vxsi_index *index, const vxs_coord *nodes, int level,
                                   uint64_t slot)
{
    if (level == VXSI_LEVEL_ROOT) {
        return vxsi_key_origin(index->keys[slot]);
    }
    uint32_t bits = vxsi_node_bits(level);
    return vxsi_cube_origin(nodes[slot >> 3 * bits], (uint32_t)slot, vxsi_slot_shift(level), bits);
}

/* The cell some cells away. Beyond the 32-bit range lies background. */
VXSI_FN vxsi_ref vxsi_find_cell(const vxsi_index *index, vxs_coord origin, vxs_coord cells)
{
    return vxsi_coord_move(&origin, cells, 8) ? vxsi_index_find(index, origin)
                                              : VXSI_REF_BACKGROUND;
}

VXSI_FN bool vxsi_is_leaf(vxsi_ref ref)
{
    return !(ref & VXSI_REF_TILE);
}

VXSI_FN bool vxsi_is_active_tile(vxsi_ref ref)
{
    return ref >= (VXSI_REF_TILE | VXSI_REF_ACTIVE);
}

/* 64 voxels' states: those with the given x. */
VXSI_FN uint64_t vxsi_cell_states(const vxsi_span *masks, vxsi_ref ref, uint32_t x)
{
    if (vxsi_is_leaf(ref)) {
        return ((const vxs_mask *)vxsi_span_at(masks, ref, sizeof(vxs_mask)))->words[x];
    }
    return vxsi_is_active_tile(ref) ? UINT64_MAX : 0;
}

/* A cell of a float channel: a leaf's values, or if that is NULL, one value throughout. */
typedef struct vxsi_cell {
    const float *leaf;
    float tile;
} vxsi_cell;

VXSI_FN vxsi_cell vxsi_cell_of(const vxsi_channel_view *channel, vxsi_ref ref)
{
    vxsi_cell cell = {NULL, 0};
    if (vxsi_is_leaf(ref)) {
        cell.leaf =
            (const float *)vxsi_span_at(&channel->leaves, ref, VXS_LEAF_VOXELS * sizeof(float));
    } else {
        cell.tile = ((const float *)channel->tiles)[vxsi_ref_tile(ref)];
    }
    return cell;
}

VXSI_FN float vxsi_cell_value(vxsi_cell cell, uint32_t offset)
{
    return cell.leaf ? cell.leaf[offset] : cell.tile;
}

VXSI_FN vxsi_quad vxsi_cell_quad(vxsi_cell cell, uint32_t offset)
{
    return cell.leaf ? vxsi_quad_load(cell.leaf + offset) : vxsi_quad_of(cell.tile);
}

/* A box of voxels or cells, numbered from 0 with z fastest, or x. */
typedef struct vxsi_lattice {
    vxs_coord origin;
    uint32_t shift; /* log2 of the spacing */
    uint64_t size[3];
    uint64_t x_fastest; /* a whole word, so that no stale padding reaches a launch */
} vxsi_lattice;

/* The aligned cubes of side 2^shift that overlap a box. */
VXSI_FN vxsi_lattice vxsi_lattice_over(vxs_box box, uint32_t shift, bool x_fastest)
{
    int32_t align = -(1 << shift);
    vxs_coord origin = vxs_coord_of(box.min.x & align, box.min.y & align, box.min.z & align);
    vxsi_lattice lattice = {origin,
                            shift,
                            {((uint64_t)((int64_t)box.max.x - origin.x) >> shift) + 1,
                             ((uint64_t)((int64_t)box.max.y - origin.y) >> shift) + 1,
                             ((uint64_t)((int64_t)box.max.z - origin.z) >> shift) + 1},
                            x_fastest};
    return lattice;
}

VXSI_FN uint64_t vxsi_lattice_count(const vxsi_lattice *lattice)
{
    return lattice->size[0] * lattice->size[1] * lattice->size[2];
}

VXSI_FN vxs_coord vxsi_lattice_point(const vxsi_lattice *lattice, uint64_t number)
{
    uint64_t row = lattice->x_fastest ? lattice->size[0] : lattice->size[2];
    uint32_t fast = (uint32_t)(number % row) << lattice->shift;
    uint32_t middle = (uint32_t)(number / row % lattice->size[1]) << lattice->shift;
    uint32_t slow = (uint32_t)(number / row / lattice->size[1]) << lattice->shift;
    return vxs_coord_of(
        (int32_t)((uint32_t)lattice->origin.x + (lattice->x_fastest ? fast : slow)),
        (int32_t)((uint32_t)lattice->origin.y + middle),
        (int32_t)((uint32_t)lattice->origin.z + (lattice->x_fastest ? slow : fast)));
}

VXSI_FN uint64_t vxsi_lattice_number(const vxsi_lattice *lattice, vxs_coord at)
{
    uint64_t x = ((uint32_t)at.x - (uint32_t)lattice->origin.x) >> lattice->shift;
    uint64_t y = ((uint32_t)at.y - (uint32_t)lattice->origin.y) >> lattice->shift;
    uint64_t z = ((uint32_t)at.z - (uint32_t)lattice->origin.z) >> lattice->shift;
    return lattice->x_fastest ? (z * lattice->size[1] + y) * lattice->size[0] + x
                              : (x * lattice->size[1] + y) * lattice->size[2] + z;
}

VXSI_FN int vxsi_tile_level(uint32_t side)
{
    return side == 8 ? VXSI_LEVEL_LOWER : side == 128 ? VXSI_LEVEL_UPPER : VXSI_LEVEL_ROOT;
}

/* The value at a position within 8 voxels of a leaf, counted from its origin. */
VXSI_FN float vxsi_value_around(const vxsi_channel_view *channel, const vxsi_ref *around,
                                vxs_coord at)
{
    return vxsi_cell_value(
        vxsi_cell_of(channel, around[vxsi_neighbour(at.x >> 3, at.y >> 3, at.z >> 3)]),
        vxs_voxel_offset(at));
}

#endif
