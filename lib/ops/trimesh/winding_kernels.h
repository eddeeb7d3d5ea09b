/* Winding numbers on lattices of points, and which side of the solid they are on. */
#ifndef VXSI_OPS_TRIMESH_WINDING_KERNELS_H
#define VXSI_OPS_TRIMESH_WINDING_KERNELS_H

#include "grid/marks.h"
#include "ops/trimesh/boundary_winding.h"
#include "ops/trimesh/crossings.h"

typedef struct vxsi_winder {
    vxsi_bvh_view tree;
    vxsi_rim rim;
    bool even_odd;
} vxsi_winder;

/* Negative inside. A point in the plane of a flat sheet has a half, and stays outside. */
VXSI_FN float vxsi_outsideness(const vxsi_winder *winder, float winding)
{
    float folded = winding - (winder->even_odd ? 2 * floorf(fmaf(winding, 0.5F, 0.5F)) : 0);
    return 0.5001F - fabsf(folded);
}

/* How much outsideness changes between two samples, apart from the jumps at faces. */
VXSI_FN float vxsi_smooth_change(float from, float to)
{
    return to - from - floorf(to - from + 0.5F);
}

/* More than the coarse sum of a rim is ever off by. */
#define VXSI_DOUBT 0.15F

VXSI_FN void vxsi_set_probe(vxsi_probes *probes, uint32_t i, const vxsi_samples *samples,
                            uint32_t sample)
{
    probes->x[VXSI_OWN(i)] = samples->first.x + (int)(sample >> 6) * samples->spacing;
    probes->y[VXSI_OWN(i)] = samples->first.y + (int)(sample >> 3 & 7) * samples->spacing;
    probes->z[VXSI_OWN(i)] = samples->first.z + (int)(sample & 7) * samples->spacing;
}

/* Sums the rim as vxsi_sum_rim does, as finely as it takes to tell the probes' sides. */
VXSI_FN uint32_t vxsi_probe_rim(const vxsi_rim *rim, vxsi_probes *probes, uint32_t count,
                                double margin)
{
    uint32_t near = 0;
    for (int fine = 0; fine < 2; fine++) {
        near |= vxsi_sum_rim(rim, probes, count, fine ? VXSI_SNAP : margin,
                             fine ? VXSI_RIM_FINE : VXSI_RIM_COARSE);
        uint32_t doubt = 0;
        VXSI_TEAM_FOR (i, count) {
            doubt |= fabsf(vxsi_smooth_change(0.5F, probes->sums[VXSI_OWN(i)])) < VXSI_DOUBT;
        }
        if (!vxsi_team_any(doubt) || near & VXSI_BESIDE) {
            break;
        }
    }
    return near;
}

/* The weight of a parabola's point 0, 1 or 2, which are at 0, 3.5 and 7, at a place. */
VXSI_FN float vxsi_parabola_weight(uint32_t point, uint32_t place)
{
    float t = (float)(int)place * (2.0F / 7) - 1;
    return point == 1 ? 1 - t * t : 0.5F * t * (point ? t + 1 : t - 1);
}

/* The parabolas through 27 probes, at the voxels with one x. */
typedef struct vxsi_probe_plane {
    float at[9];
} vxsi_probe_plane;

VXSI_FN vxsi_probe_plane vxsi_probe_plane_at(const vxsi_probes *probes, uint32_t x)
{
    vxsi_probe_plane plane;
    VXSI_UNROLL
    for (uint32_t i = 0; i < 9; i++) {
        plane.at[i] = vxsi_parabola_weight(0, x) * vxsi_team_read(probes->sums, i) +
                      vxsi_parabola_weight(1, x) * vxsi_team_read(probes->sums, 9 + i) +
                      vxsi_parabola_weight(2, x) * vxsi_team_read(probes->sums, 18 + i);
    }
    return plane;
}

/* Adds the interpolated probes to a cube. At a curtain the true sum jumps by a whole number, the
 * same all down a column; if there are columns, they have coarse sums for the lowest samples. */
VXSI_FN void vxsi_interpolate_rim(const vxsi_probes *probes, const vxsi_probes *columns,
                                  float *windings)
{
    for (uint32_t x = 0; x < 8; x++) {
        vxsi_probe_plane plane = vxsi_probe_plane_at(probes, x);
        for (uint32_t y = 0; y < 8; y++) {
            float column[3];
            VXSI_UNROLL
            for (uint32_t z = 0; z < 3; z++) {
                column[z] = vxsi_parabola_weight(0, y) * plane.at[z] +
                            vxsi_parabola_weight(1, y) * plane.at[3 + z] +
                            vxsi_parabola_weight(2, y) * plane.at[6 + z];
            }
            float jump =
                columns
                    ? floorf(vxsi_team_read(columns[x / 4].sums, x % 4 * 8 + y) - column[0] + 0.5F)
                    : 0;
            VXSI_TEAM_FOR (z, 8) {
                windings[x * 64 + y * 8 + z] += jump + vxsi_parabola_weight(0, z) * column[0] +
                                                vxsi_parabola_weight(1, z) * column[1] +
                                                vxsi_parabola_weight(2, z) * column[2];
            }
        }
    }
    vxsi_team_sync();
}

/* Away from the rim, its part is smooth but for those jumps, and few probes give it for a cube. */
VXSI_FN bool vxsi_add_smooth_rim(const vxsi_rim *rim, const vxsi_samples *samples, float *windings)
{
    vxsi_probes probes;
    VXSI_TEAM_FOR (i, 32) {
        double step = 3.5 * samples->spacing;
        probes.x[VXSI_OWN(i)] = samples->first.x + (int)(i / 9 % 3) * step;
        probes.y[VXSI_OWN(i)] = samples->first.y + (int)(i / 3 % 3) * step;
        probes.z[VXSI_OWN(i)] = samples->first.z + (int)(i % 3) * step;
    }
    uint32_t near = vxsi_probe_rim(rim, &probes, 32, 10 * samples->spacing);
    if (near & VXSI_BESIDE) {
        return false;
    }
    vxsi_probes columns[2];
    if (near) {
        float middle = vxsi_team_read(probes.sums, VXSI_CENTRE);
        VXSI_TEAM_FOR (i, 32) {
            probes.sums[VXSI_OWN(i)] =
                middle + vxsi_smooth_change(middle, probes.sums[VXSI_OWN(i)]);
        }
        for (uint32_t half = 0; half < 2; half++) {
            VXSI_TEAM_FOR (i, 32) {
                vxsi_set_probe(&columns[half], i, samples, (32 * half + i) * 8);
            }
            vxsi_sum_rim(rim, &columns[half], 32, VXSI_SNAP, VXSI_RIM_COARSE);
        }
    }
    vxsi_interpolate_rim(&probes, near ? columns : NULL, windings);
    return true;
}

/* Cubes of 8 samples a side: the leaves' voxels, or the middles of one level's slots. */
typedef struct vxsi_cubes {
    const vxs_coord *parents; /* the origins of the leaves or nodes; NULL: the lattice's points */
    vxsi_lattice lattice;
    uint32_t bits;  /* log2 of the cubes along a parent's side */
    uint32_t shift; /* log2 of the samples' spacing */
    uint64_t first;
} vxsi_cubes;

VXSI_FN vxs_coord vxsi_cube_corner(const vxsi_cubes *cubes, uint64_t item)
{
    uint64_t cube = cubes->first + item;
    return cubes->parents ? vxsi_cube_origin(cubes->parents[cube >> 3 * cubes->bits],
                                             (uint32_t)cube, cubes->shift + 3, cubes->bits)
                          : vxsi_lattice_point(&cubes->lattice, cube);
}

typedef struct vxsi_wind_cubes_args {
    vxsi_winder winder;
    vxsi_cubes cubes;
    float *sides; /* each sample's outsideness */
} vxsi_wind_cubes_args;

VXSI_TEAM_KERNEL(wind_cubes, const vxsi_wind_cubes_args *args, uint64_t item)
{
    const vxsi_rim *rim = &args->winder.rim;
    vxs_coord corner = vxsi_cube_corner(&args->cubes, item);
    int32_t spacing = 1 << args->cubes.shift;
    int32_t middle = spacing / 2;
    vxsi_samples samples = vxsi_samples_from(
        vxs_double3_of(corner.x + middle, corner.y + middle, corner.z + middle), spacing, 8);
    float *values = args->sides + item * VXS_LEAF_VOXELS;
    vxsi_count_crossings(&args->winder.tree, &samples, values);
    if (rim->counts[0] && !vxsi_add_smooth_rim(rim, &samples, values)) {
        for (uint32_t row = 0; row < VXS_LEAF_VOXELS; row += 32) {
            vxsi_probes probes;
            VXSI_TEAM_FOR (i, 32) {
                vxsi_set_probe(&probes, i, &samples, row + i);
            }
            vxsi_probe_rim(rim, &probes, 32, VXSI_SNAP);
            VXSI_TEAM_FOR (i, 32) {
                values[row + i] += probes.sums[VXSI_OWN(i)];
            }
        }
    }
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        values[i] = vxsi_outsideness(&args->winder, values[i]);
    }
}

typedef struct vxsi_mark_sides_args {
    vxsi_marks marks;
    vxsi_cubes cubes;
    const float *sides;
} vxsi_mark_sides_args;

/* An item is a slot's sample. It needs a child if a cap may pass through it. */
VXSI_ITEM_KERNEL(mark_sides, const vxsi_mark_sides_args *args, uint64_t item)
{
    uint32_t sample = item % VXS_LEAF_VOXELS;
    float side = args->sides[item];
    float change = 0;
    VXSI_UNROLL
    for (uint32_t stride = 1; stride < VXS_LEAF_VOXELS; stride *= 8) {
        uint32_t place = sample / stride % 8;
        change +=
            vxsi_max(fabsf(vxsi_smooth_change(side, args->sides[item - (place ? stride : 0)])),
                     fabsf(vxsi_smooth_change(side, args->sides[item + (place < 7 ? stride : 0)])));
    }
    if (side < change) {
        vxs_coord corner = vxsi_cube_corner(&args->cubes, item / VXS_LEAF_VOXELS);
        vxsi_mark(&args->marks, vxsi_cube_origin(corner, sample, args->cubes.shift, 3),
                  side > -change ? VXSI_MARK_CHILD : VXSI_MARK_INSIDE);
    }
}

#endif
