/* Kernels on a level set's interior: its area and volume, and its fog. */
#ifndef VXSI_OPS_LEVELSET_INTERIOR_KERNELS_H
#define VXSI_OPS_LEVELSET_INTERIOR_KERNELS_H

#include "field/band_units.h"
#include "kernel/totals.h"

/* Three sums. The volume is the voxels inside, plus a correction from the cubes that the surface
 * cuts. That and the area are in fixed point, so that they have no order to depend on. */
enum { VXSI_INSIDE_VOXELS, VXSI_VOLUME_CORRECTION, VXSI_AREA, VXSI_MEASURE_SUMS };
#define VXSI_MEASURE_UNITS 0x1p24

/* The fraction of a tetrahedron where a linear function is below 0, and its derivative by that
 * iso-value. */
typedef struct vxsi_cut {
    double fraction, rate;
} vxsi_cut;

VXSI_FN void vxsi_order_doubles(double *low, double *high)
{
    double least = vxsi_min_double(*low, *high);
    *high = vxsi_max_double(*low, *high);
    *low = least;
}

/* From the function's values at the corners. */
VXSI_FN vxsi_cut vxsi_cut_tetrahedron(double a, double b, double c, double d)
{
    vxsi_order_doubles(&a, &b);
    vxsi_order_doubles(&c, &d);
    vxsi_order_doubles(&a, &c);
    vxsi_order_doubles(&b, &d);
    vxsi_order_doubles(&b, &c);
    vxsi_cut cut = {d < 0 ? 1.0 : 0.0, 0};
    if (a < 0 && b >= 0) {
        cut.rate = 3 * a * a / ((b - a) * (c - a) * (d - a));
        cut.fraction = -a * cut.rate / 3;
    } else if (c < 0 && d >= 0) {
        cut.rate = 3 * d * d / ((d - a) * (d - b) * (d - c));
        cut.fraction = 1 - d * cut.rate / 3;
    } else if (b < 0 && c >= 0) {
        double gap = b - a;
        double cubic = ((c - a) + (d - b)) / ((c - b) * (d - b)) * b * b;
        double span = (c - a) * (d - a);
        cut.rate = 3 * (gap - 2 * b - cubic) / span;
        cut.fraction = (gap * gap - 3 * gap * b + 3 * b * b + cubic * b) / span;
    }
    return cut;
}

typedef struct vxsi_measure_leaves_args {
    vxsi_totals totals;
    vxsi_channel_view values;
    const vxsi_ref *neighbours;
    vxsi_band_units units;
} vxsi_measure_leaves_args;

typedef struct vxsi_measured {
    double volume, area; /* in units of one voxel's volume */
} vxsi_measured;

/* Adds the tetrahedron whose edges lead along the given axes, and then the third, to the far
 * corner. */
VXSI_FN void vxsi_measure_tetrahedron(vxsi_measured *sum, const vxsi_band_units *units,
                                      const float corners[8], int first, int second)
{
    double a = (double)(corners[0] * units->per_voxel);
    double b = (double)(corners[4 >> first] * units->per_voxel);
    double c = (double)(corners[4 >> first | 4 >> second] * units->per_voxel);
    double d = (double)(corners[7] * units->per_voxel);
    vxsi_cut cut = vxsi_cut_tetrahedron(a, b, c, d);
    double slope = sqrt((b - a) * (b - a) * (double)units->weights[first] +
                        (c - b) * (c - b) * (double)units->weights[second] +
                        (d - c) * (d - c) * (double)units->weights[3 - first - second]);
    sum->volume += cut.fraction / 6;
    sum->area += cut.rate * slope / 6;
}

VXSI_FN uint64_t vxsi_fixed_point(double measure)
{
    return fabs(measure) < 16 ? (uint64_t)(int64_t)floor(measure * VXSI_MEASURE_UNITS + 0.5) : 0;
}

VXSI_TEAM_KERNEL(measure_leaves, const vxsi_measure_leaves_args *args, uint64_t leaf)
{
    const vxsi_ref *around = args->neighbours + leaf * VXSI_NEIGHBOURS;
    vxsi_cell own = vxsi_cell_of(&args->values, around[VXSI_CENTRE]);
    uint64_t sums[VXSI_MEASURE_SUMS] = {0, 0, 0};
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        float corners[8];
        uint32_t inside = 0;
        VXSI_UNROLL
        for (uint32_t corner = 0; corner < 8; corner++) {
            vxs_coord at =
                vxsi_cube_origin(vxsi_voxel_coord(vxs_coord_of(0, 0, 0), i), corner, 0, 1);
            int neighbour = vxsi_neighbour(at.x >> 3, at.y >> 3, at.z >> 3);
            vxsi_cell cell =
                neighbour == VXSI_CENTRE ? own : vxsi_cell_of(&args->values, around[neighbour]);
            corners[corner] = vxsi_cell_value(cell, vxs_voxel_offset(at));
            inside += corners[corner] < 0;
        }
        sums[VXSI_INSIDE_VOXELS] += corners[0] < 0;
        if (inside % 8) {
            vxsi_measured cube = {inside / -8.0, 0};
            VXSI_UNROLL
            for (int path = 0; path < 6; path++) {
                vxsi_measure_tetrahedron(&cube, &args->units, corners, path / 2,
                                         (path / 2 + 1 + path % 2) % 3);
            }
            sums[VXSI_VOLUME_CORRECTION] += vxsi_fixed_point(cube.volume);
            sums[VXSI_AREA] += vxsi_fixed_point(cube.area);
        }
    }
    VXSI_UNROLL
    for (uint32_t word = 0; word < VXSI_MEASURE_SUMS; word++) {
        uint64_t sum = vxsi_team_sum(sums[word]);
        vxsi_total_add(&args->totals, leaf, word, VXSI_LANE == 0 ? sum : 0);
    }
}

typedef struct vxsi_measure_tiles_args {
    vxsi_totals totals;
    const vxsi_index_word *words;
    uint32_t shift;
    uint64_t first;
} vxsi_measure_tiles_args;

VXSI_ITEM_KERNEL(measure_tiles, const vxsi_measure_tiles_args *args, uint64_t item)
{
    vxsi_total_add(&args->totals, item, VXSI_INSIDE_VOXELS,
                   (uint64_t)vxsi_popcount(args->words[args->first + item].flag)
                       << 3 * args->shift);
}

typedef struct vxsi_fog_leaves_args {
    const float *distances;
    float *densities;
    vxs_mask *masks;
    uint8_t *leaf_marks;
    float background;
} vxsi_fog_leaves_args;

VXSI_TEAM_KERNEL(fog_leaves, const vxsi_fog_leaves_args *args, uint64_t leaf)
{
    const float *distances = args->distances + leaf * VXS_LEAF_VOXELS;
    uint32_t thin = 0;
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        float density = distances[i] < 0 ? vxsi_min(-distances[i] / args->background, 1) : 0;
        args->densities[leaf * VXS_LEAF_VOXELS + i] = density;
        thin |= density < 1;
    }
    uint64_t any_inside = 0;
    for (size_t x = 0; x < 8; x++) {
        uint64_t inside = vxsi_inside_states(distances + x * 64);
        any_inside |= inside;
        if (VXSI_LANE == 0) {
            args->masks[leaf].words[x] = inside;
        }
    }
    uint32_t leaf_mark = vxsi_team_any(thin) ? VXSI_MARK_CHILD : VXSI_MARK_ACTIVE;
    if (VXSI_LANE == 0) {
        args->leaf_marks[leaf] = (uint8_t)(any_inside ? leaf_mark : (uint32_t)VXSI_MARK_BACKGROUND);
    }
}

#endif
