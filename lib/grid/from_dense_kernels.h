/* Kernels that make a dense array sparse, one slab of it at a time. */
#ifndef VXSI_GRID_FROM_DENSE_KERNELS_H
#define VXSI_GRID_FROM_DENSE_KERNELS_H

#include "grid/dense_cell.h"
#include "grid/marks.h"
#include "kernel/element.h"

/* Some whole planes of the array. They hold whole cells, except at the array's own faces. */
typedef struct vxsi_slab {
    vxs_box box;
    vxsi_lattice voxels;
    const char *values;
    const char *background; /* a whole value */
    vxs_type type;
    uint32_t channel_count, element_size;
    double tolerance;
} vxsi_slab;

VXSI_FN const char *vxsi_slab_value(const vxsi_slab *slab, vxs_coord at)
{
    return slab->values +
           vxsi_lattice_number(&slab->voxels, at) * slab->channel_count * slab->element_size;
}

VXSI_FN bool vxsi_slab_is_active(const vxsi_slab *slab, vxs_coord at)
{
    bool active = false;
    for (size_t c = 0; c < slab->channel_count && !active && vxsi_box_holds(slab->box, at); c++) {
        size_t offset = c * slab->element_size;
        active =
            vxsi_element_distance(vxsi_slab_value(slab, at) + offset, slab->background + offset,
                                  slab->type, slab->element_size) > slab->tolerance;
    }
    return active;
}

/* A whole cell of floats needs none of the tests above, so its loops are vectorised. */
VXSI_FN bool vxsi_is_plain_cell(const vxsi_slab *slab, vxs_coord origin)
{
    return slab->type == VXS_TYPE_FLOAT && slab->channel_count == 1 && slab->tolerance <= FLT_MAX &&
           fabsf(*(const float *)(const void *)slab->background) <= FLT_MAX &&
           vxsi_box_holds_cube(slab->box, origin, 3);
}

/* NaN does. */
VXSI_FN bool vxsi_stands_out(float value, float background, double tolerance)
{
    return !(fabs((double)value - (double)background) <= tolerance);
}

VXSI_FN bool vxsi_plain_cell_is_occupied(const vxsi_slab *slab, vxs_coord origin)
{
    const float *values = (const float *)(const void *)vxsi_slab_value(slab, origin);
    float background = *(const float *)(const void *)slab->background;
    uint32_t found = vxsi_stands_out(values[0], background, slab->tolerance);
    for (uint32_t first = 0; first < VXS_LEAF_VOXELS && !found; first += 32) {
        VXSI_TEAM_FOR (i, 32) {
            found |= vxsi_stands_out(values[vxsi_dense_step(&slab->voxels, first + i)], background,
                                     slab->tolerance);
        }
        found = vxsi_team_any(found);
    }
    return found;
}

VXSI_FN bool vxsi_cell_is_occupied(const vxsi_slab *slab, vxs_coord origin)
{
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        if (vxsi_team_any(vxsi_slab_is_active(slab, vxsi_voxel_coord(origin, i)))) {
            return true;
        }
    }
    return false;
}

/* For a team. */
VXSI_FN bool vxsi_leaf_holds(const float *values, float value)
{
    uint32_t found = 0;
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        found |= values[i] == value;
    }
    return vxsi_team_any(found);
}

/* Each lane reads back only what it wrote. */
VXSI_FN void vxsi_fill_plain_leaf(const vxsi_slab *slab, vxs_coord origin, float *values,
                                  vxs_mask *mask)
{
    float background = *(const float *)(const void *)slab->background;
    double tolerance = slab->tolerance;
    vxsi_move_dense_cell(&slab->voxels, values, vxsi_slab_value(slab, origin), true);
    if (tolerance == 0 && !vxsi_leaf_holds(values, background)) {
        VXSI_TEAM_FOR (x, 8) {
            mask->words[x] = UINT64_MAX;
        }
        return;
    }
    for (uint32_t x = 0; x < 8; x++, values += 64) {
        uint32_t low = 0, high = 0;
        VXSI_VOTE(low, i, vxsi_stands_out(values[i], background, tolerance));
        VXSI_VOTE(high, i, vxsi_stands_out(values[32 + i], background, tolerance));
        VXSI_TEAM_FOR (i, ~(low & high) ? 64U : 0U) {
            values[i] = vxsi_stands_out(values[i], background, tolerance) ? values[i] : background;
        }
        if (VXSI_LANE == 0) {
            mask->words[x] = (uint64_t)high << 32 | low;
        }
    }
}

typedef struct vxsi_find_dense_cells_args {
    vxsi_slab slab;
    vxsi_lattice cells; /* of the whole array */
    uint64_t first_cell;
    uint8_t *occupied;
} vxsi_find_dense_cells_args;

VXSI_TEAM_KERNEL(find_dense_cells, const vxsi_find_dense_cells_args *args, uint64_t item)
{
    vxs_coord origin = vxsi_lattice_point(&args->cells, args->first_cell + item);
    bool occupied = vxsi_is_plain_cell(&args->slab, origin)
                        ? vxsi_plain_cell_is_occupied(&args->slab, origin)
                        : vxsi_cell_is_occupied(&args->slab, origin);
    if (VXSI_LANE == 0) {
        args->occupied[args->first_cell + item] = occupied;
    }
}

typedef struct vxsi_mark_dense_cells_args {
    vxsi_marks marks;
    vxsi_lattice cells;
    const uint8_t *occupied;
} vxsi_mark_dense_cells_args;

VXSI_ITEM_KERNEL(mark_dense_cells, const vxsi_mark_dense_cells_args *args, uint64_t cell)
{
    if (args->occupied[cell]) {
        vxsi_mark(&args->marks, vxsi_lattice_point(&args->cells, cell), VXSI_MARK_CHILD);
    }
}

typedef struct vxsi_fill_dense_leaves_args {
    vxsi_slab slab;
    vxs_box cell_box; /* holds the origins of the slab's cells */
    const vxs_coord *origins;
    vxs_mask *masks;
    char *channels[VXS_MAX_CHANNELS];
} vxsi_fill_dense_leaves_args;

VXSI_TEAM_KERNEL(fill_dense_leaves, const vxsi_fill_dense_leaves_args *args, uint64_t leaf)
{
    const vxsi_slab *slab = &args->slab;
    uint32_t size = slab->element_size;
    vxs_coord origin = args->origins[leaf];
    if (vxsi_is_plain_cell(slab, origin)) {
        vxsi_fill_plain_leaf(slab, origin,
                             (float *)(void *)args->channels[0] + leaf * VXS_LEAF_VOXELS,
                             &args->masks[leaf]);
        return;
    }
    for (uint32_t x = 0; x < 8 && vxsi_box_holds(args->cell_box, origin); x++) {
        uint64_t states = 0;
        VXSI_TEAM_FOR (bit, 64) {
            uint32_t offset = x * 64 + bit;
            vxs_coord at = vxsi_voxel_coord(origin, offset);
            bool active = vxsi_slab_is_active(slab, at);
            const char *value = active ? vxsi_slab_value(slab, at) : slab->background;
            for (size_t c = 0; c < slab->channel_count; c++) {
                vxsi_element_copy(args->channels[c] + (leaf * VXS_LEAF_VOXELS + offset) * size,
                                  value + c * size, size);
            }
            states |= vxsi_team_ballot(active, bit);
        }
        if (VXSI_LANE == 0) {
            args->masks[leaf].words[x] = states;
        }
    }
}

#endif
