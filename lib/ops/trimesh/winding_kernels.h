/* Counting the faces that rays cross, and winding numbers on lattices of points; see winding.c. */
#ifndef VXSI_OPS_TRIMESH_WINDING_KERNELS_H
#define VXSI_OPS_TRIMESH_WINDING_KERNELS_H

#include "geometry/bvh_walk.h"
#include "grid/marks.h"
#include "ops/trimesh/boundary_winding.h"

/* A cube of points, z fastest. */
typedef struct vxsi_samples {
    vxs_double3 first;
    double spacing; /* a power of two */
    uint32_t side;
} vxsi_samples;

/* They are moved off the snapped positions, so that no ray hits a vertex. */
VXSI_FN vxsi_samples vxsi_samples_from(vxs_double3 first, double spacing, uint32_t side)
{
    vxsi_samples samples = {
        vxsi_add_scaled(first, VXSI_SNAP, vxs_double3_of(0x1.3p-5, 0x1.bp-6, 0x1.1p-6)), spacing,
        side};
    return samples;
}

/* The first and the last column along an axis that are within a box. */
typedef struct vxsi_columns {
    float first, last;
} vxsi_columns;

typedef struct vxsi_beam {
    float corner[3];
    float per_spacing, last;
} vxsi_beam;

VXSI_FN vxsi_columns vxsi_columns_in(const vxsi_beam *beam, const vxsi_boxes *boxes, int axis,
                                     uint32_t box)
{
    vxsi_columns columns = {
        vxsi_max(ceilf((boxes->least[axis][box] - beam->corner[axis]) * beam->per_spacing), 0),
        vxsi_min(floorf((boxes->most[axis][box] - beam->corner[axis]) * beam->per_spacing),
                 beam->last)};
    return columns;
}

VXSI_FN bool vxsi_beam_overlaps(const vxsi_beam *beam, const vxsi_boxes *boxes, uint32_t box)
{
    vxsi_columns x = vxsi_columns_in(beam, boxes, 0, box);
    vxsi_columns y = vxsi_columns_in(beam, boxes, 1, box);
    return (x.first <= x.last) & (y.first <= y.last) & (boxes->most[2][box] >= beam->corner[2]);
}

/* Counts a piece for each sample of a column that is below it. */
VXSI_FN void vxsi_cross_column(const vxsi_face_piece *piece, const vxsi_face *face,
                               const vxsi_samples *samples, uint32_t column_x, uint32_t column_y,
                               float *counts)
{
    double x = samples->first.x + column_x * samples->spacing;
    double y = samples->first.y + column_y * samples->spacing;
    vxs_double3 a = face->corners[0];
    vxs_double3 b = face->corners[1];
    vxs_double3 c = face->corners[2];
    double at_a = vxsi_orientation(b.x - x, b.y - y, c.x - x, c.y - y);
    double at_b = vxsi_orientation(c.x - x, c.y - y, a.x - x, a.y - y);
    double at_c = vxsi_orientation(a.x - x, a.y - y, b.x - x, b.y - y);
    if (((at_a < 0) != (at_b < 0)) | ((at_a < 0) != (at_c < 0))) {
        return;
    }
    double z = a.z + (at_b * (b.z - a.z) + at_c * (c.z - a.z)) / (at_a + at_b + at_c);
    if (piece->is_whole || vxsi_piece_owns(piece->id, *face, vxs_double3_of(x, y, z))) {
        float *column = counts + (size_t)(column_x * samples->side + column_y) * samples->side;
        for (uint32_t k = 0; k < samples->side; k++) {
            column[k] += samples->first.z + k * samples->spacing >= z ? 0.0F
                         : at_a < 0                                   ? -1.0F
                                                                      : 1.0F;
        }
    }
}

/* The signed count of faces above each sample. The tests are exact, so no ray slips between two
 * faces, and the count jumps just where the boundary's part does. */
VXSI_FN void vxsi_count_crossings(const vxsi_bvh_view *bvh, const vxsi_samples *samples,
                                  float *counts)
{
    vxsi_beam beam = {{(float)samples->first.x, (float)samples->first.y, (float)samples->first.z},
                      (float)(1 / samples->spacing),
                      (float)(samples->side - 1)};
    VXSI_TEAM_FOR (i, samples->side * samples->side * samples->side) {
        counts[i] = 0;
    }
    vxsi_team_sync();
    uint32_t hits = 0;
    for (vxsi_walk walk = vxsi_walk_from(&bvh->boxes); walk.level >= 0; vxsi_walk_on(&walk, hits)) {
        const vxsi_boxes *boxes = vxsi_walk_boxes(&bvh->boxes, &walk);
        VXSI_VOTE(hits, i, vxsi_beam_overlaps(&beam, boxes, i));
        for (uint32_t left = walk.level ? 0 : hits; left; left &= left - 1) {
            uint32_t box = vxsi_lowest_bit(left);
            const vxsi_face_piece *piece = bvh->pieces + vxsi_walk_primitive(&walk, box);
            vxsi_columns x = vxsi_columns_in(&beam, boxes, 0, box);
            vxsi_columns y = vxsi_columns_in(&beam, boxes, 1, box);
            uint32_t rows = (uint32_t)(y.last - y.first) + 1;
            VXSI_TEAM_FOR (i, ((uint32_t)(x.last - x.first) + 1) * rows) {
                vxsi_cross_column(piece, bvh->faces + piece->id.face, samples,
                                  (uint32_t)x.first + i / rows, (uint32_t)y.first + i % rows,
                                  counts);
            }
            vxsi_team_sync();
        }
    }
}

typedef struct vxsi_winding_view {
    vxsi_bvh_view bvh;
    vxsi_boundary_view boundary;
    bool even_odd;
} vxsi_winding_view;

/* Negative inside. A point in the plane of a flat sheet has a winding number of a half, and stays
 * outside. */
VXSI_FN float vxsi_outsideness(const vxsi_winding_view *mesh, float winding)
{
    float folded = winding - (mesh->even_odd ? 2 * floorf(fmaf(winding, 0.5F, 0.5F)) : 0);
    return 0.5001F - fabsf(folded);
}

/* How much outsideness changes between two samples, apart from the jumps at faces. */
VXSI_FN float vxsi_smooth_change(float from, float to)
{
    return to - from - floorf(to - from + 0.5F);
}

/* A bound on the error of the coarse sum over the boundary. */
#define VXSI_COARSE_ERROR 0.15F

VXSI_FN void vxsi_set_probe(vxsi_probes *probes, uint32_t i, const vxsi_samples *samples,
                            uint32_t sample)
{
    probes->x[VXSI_OWN(i)] = samples->first.x + (int)(sample >> 6) * samples->spacing;
    probes->y[VXSI_OWN(i)] = samples->first.y + (int)(sample >> 3 & 7) * samples->spacing;
    probes->z[VXSI_OWN(i)] = samples->first.z + (int)(sample & 7) * samples->spacing;
}

/* Sums the boundary as vxsi_sum_boundary does, as finely as it takes to tell the probes' sides. */
VXSI_FN uint32_t vxsi_probe_boundary(const vxsi_boundary_view *boundary, vxsi_probes *probes,
                                     uint32_t count, double margin)
{
    uint32_t near = 0;
    for (int fine = 0; fine < 2; fine++) {
        near |= vxsi_sum_boundary(boundary, probes, count, fine ? VXSI_SNAP : margin,
                                  fine ? VXSI_FINE_RADII : VXSI_COARSE_RADII);
        uint32_t uncertain = 0;
        VXSI_TEAM_FOR (i, count) {
            uncertain |=
                fabsf(vxsi_smooth_change(0.5F, probes->sums[VXSI_OWN(i)])) < VXSI_COARSE_ERROR;
        }
        if (!vxsi_team_any(uncertain) || near & VXSI_BESIDE) {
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

/* Adds the interpolated probes to a cube. Below a boundary edge the true sum jumps by a whole
 * number, the same all down a column. The columns, if given, have coarse sums for the lowest
 * samples, which show those jumps. */
VXSI_FN void vxsi_interpolate_boundary(const vxsi_probes *probes, const vxsi_probes *columns,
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

/* Away from the boundary, its part is smooth but for those jumps, and 27 probes give it for a
 * cube. */
VXSI_FN bool vxsi_add_smooth_boundary(const vxsi_boundary_view *boundary,
                                      const vxsi_samples *samples, float *windings)
{
    vxsi_probes probes;
    VXSI_TEAM_FOR (i, 32) {
        double step = 3.5 * samples->spacing;
        probes.x[VXSI_OWN(i)] = samples->first.x + (int)(i / 9 % 3) * step;
        probes.y[VXSI_OWN(i)] = samples->first.y + (int)(i / 3 % 3) * step;
        probes.z[VXSI_OWN(i)] = samples->first.z + (int)(i % 3) * step;
    }
    uint32_t near = vxsi_probe_boundary(boundary, &probes, 32, 10 * samples->spacing);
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
            vxsi_sum_boundary(boundary, &columns[half], 32, VXSI_SNAP, VXSI_COARSE_RADII);
        }
    }
    vxsi_interpolate_boundary(&probes, near ? columns : NULL, windings);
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

typedef struct vxsi_sample_winding_args {
    vxsi_winding_view mesh;
    vxsi_cubes cubes;
    float *sides; /* each sample's outsideness */
} vxsi_sample_winding_args;

VXSI_TEAM_KERNEL(sample_winding, const vxsi_sample_winding_args *args, uint64_t item)
{
    const vxsi_boundary_view *boundary = &args->mesh.boundary;
    vxs_coord corner = vxsi_cube_corner(&args->cubes, item);
    int32_t spacing = 1 << args->cubes.shift;
    int32_t middle = spacing / 2;
    vxsi_samples samples = vxsi_samples_from(
        vxs_double3_of(corner.x + middle, corner.y + middle, corner.z + middle), spacing, 8);
    float *values = args->sides + item * VXS_LEAF_VOXELS;
    vxsi_count_crossings(&args->mesh.bvh, &samples, values);
    if (boundary->counts[0] && !vxsi_add_smooth_boundary(boundary, &samples, values)) {
        for (uint32_t row = 0; row < VXS_LEAF_VOXELS; row += 32) {
            vxsi_probes probes;
            VXSI_TEAM_FOR (i, 32) {
                vxsi_set_probe(&probes, i, &samples, row + i);
            }
            vxsi_probe_boundary(boundary, &probes, 32, VXSI_SNAP);
            VXSI_TEAM_FOR (i, 32) {
                values[row + i] += probes.sums[VXSI_OWN(i)];
            }
        }
    }
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        values[i] = vxsi_outsideness(&args->mesh, values[i]);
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
