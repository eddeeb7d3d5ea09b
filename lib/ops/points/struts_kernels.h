/* Kernels that set up struts, and mark and fill the leaves of their union; see struts.c. */
#ifndef VXSI_OPS_POINTS_STRUTS_KERNELS_H
#define VXSI_OPS_POINTS_STRUTS_KERNELS_H

#include "field/band_units.h"
#include "kernel/totals.h"
#include "ops/points/strut.h"

typedef struct vxsi_note_ends_args {
    const vxs_line *lines;
    uint64_t *ends; /* a bit for each vertex */
} vxsi_note_ends_args;

VXSI_ITEM_KERNEL(note_ends, const vxsi_note_ends_args *args, uint64_t item)
{
    uint32_t vertex = args->lines[item / 2].vertices[item % 2];
    vxsi_set_bits(args->ends + vertex / 64, (uint64_t)1 << vertex % 64);
}

/* In voxels. Flat ends overlap by this, so that those which meet leave no gap on a plane of voxels.
 */
#define VXSI_FLAT_OVERLAP 0.002

VXSI_FN void vxsi_set_axes(vxsi_strut *strut, vxs_float3 along)
{
    vxs_float3 other = fabsf(along.x) < 0.5F ? vxs_float3_of(1, 0, 0) : vxs_float3_of(0, 1, 0);
    strut->axes[0] = along;
    strut->axes[1] = vxsi_float3_unit(vxsi_float3_cross(along, other));
    strut->axes[2] = vxsi_float3_cross(along, strut->axes[1]);
}

VXSI_FN vxsi_strut vxsi_strut_between(vxsi_ball a, vxsi_ball b, const uint16_t caps[2])
{
    vxs_double3 along = vxs_double3_of(b.x - a.x, b.y - a.y, b.z - a.z);
    double length = sqrt(along.x * along.x + along.y * along.y + along.z * along.z);
    double narrowing = a.radius - b.radius;
    bool is_swept = (caps[0] == VXS_CAP_ROUND && caps[1] == VXS_CAP_ROUND) || length < 1e-6;
    if (is_swept && length <= fabs(narrowing) * (1 + 1e-6) + 1e-6) {
        a = b = narrowing < 0 ? b : a;
        a.radius = b.radius = caps[0] == VXS_CAP_FLAT && caps[1] == VXS_CAP_FLAT ? 0 : a.radius;
        along = vxs_double3_of(1, 0, 0);
        narrowing = length = 0;
    }
    double per_length = length > 0 ? 1 / length : 1;
    double overlap = is_swept ? 0 : VXSI_FLAT_OVERLAP + 0x1p-21 * length;
    double before = caps[0] == VXS_CAP_FLAT ? overlap : 0,
           after = caps[1] == VXS_CAP_FLAT ? overlap : 0;
    vxsi_strut strut;
    strut.from[0] = a.x - before * per_length * along.x;
    strut.from[1] = a.y - before * per_length * along.y;
    strut.from[2] = a.z - before * per_length * along.z;
    vxsi_set_axes(&strut,
                  vxs_float3_of((float)(along.x * per_length), (float)(along.y * per_length),
                                (float)(along.z * per_length)));
    strut.length = (float)(before + length + after);
    strut.radii[0] = (float)a.radius;
    strut.radii[1] = (float)b.radius;
    strut.lean = is_swept && narrowing != 0
                     ? (float)(narrowing / sqrt(length * length - narrowing * narrowing))
                     : 0;
    VXSI_UNROLL
    for (int end = 0; end < 2; end++) {
        strut.caps[end] = is_swept                     ? (uint16_t)VXS_CAP_ROUND
                          : caps[end] == VXS_CAP_ROUND ? (uint16_t)VXS_CAP_BALL
                                                       : caps[end];
    }
    return strut;
}

enum {
    VXSI_STRUT_COUNT, /* without the vertices that are ends of lines */
    VXSI_THIN_STRUTS,
    VXSI_FLAT_STRUTS,
    VXSI_STRUT_LEAVES, /* were they apart */
    VXSI_STRUT_CELLS,  /* the same with the cells inside them */
    VXSI_STRUT_EXTRAS,
    VXSI_STRUT_SUMS,
    VXSI_THICKEST_STRUT = VXSI_STRUT_SUMS, /* the bits of its radius */
    VXSI_MOST_STRUT_LEAVES,
    VXSI_STRUT_TOTALS
};

/* In voxels. A strut of this radius holds a chain of voxels, whichever way it runs. */
#define VXSI_THINNEST_STRUT 0.87F

typedef struct vxsi_set_up_struts_args {
    vxsi_totals totals;
    vxsi_balls balls;
    const vxs_line *lines;
    uint64_t line_count; /* any further items are vertices */
    const uint64_t *ends;
    vxsi_strut *struts;
    uint64_t *extra_counts;
} vxsi_set_up_struts_args;

VXSI_FN double vxsi_capsule_cells(double radius, double length)
{
    return radius > 0 ? radius * radius * (4.19 * radius + 3.15 * length) / VXS_LEAF_VOXELS : 0;
}

/* A cell's voxels reach 5.25 from its centre, on average over all directions. */
VXSI_FN void vxsi_total_strut(const vxsi_totals *totals, uint64_t item, const vxsi_strut *strut,
                              double band)
{
    double radius = (double)vxsi_widest(strut), length = (double)strut->length;
    double cells = vxsi_capsule_cells(radius + (band + 5.25), length);
    double leaves =
        vxsi_min_double(cells - vxsi_capsule_cells(radius - (band + 5.25), length), 4e9);
    vxsi_total_add(totals, item, VXSI_STRUT_COUNT, 1);
    vxsi_total_add(totals, item, VXSI_THIN_STRUTS, vxsi_widest(strut) < VXSI_THINNEST_STRUT);
    vxsi_total_add(totals, item, VXSI_FLAT_STRUTS,
                   strut->caps[0] == VXS_CAP_FLAT || strut->caps[1] == VXS_CAP_FLAT);
    vxsi_total_add(totals, item, VXSI_STRUT_LEAVES, (uint64_t)leaves);
    vxsi_total_add(totals, item, VXSI_STRUT_CELLS, (uint64_t)vxsi_min_double(cells, 1e12));
    vxsi_total_max(totals, item, VXSI_MOST_STRUT_LEAVES, (uint64_t)leaves);
    vxsi_total_max(totals, item, VXSI_THICKEST_STRUT, vxsi_float_bits(vxsi_widest(strut)));
}

VXSI_ITEM_KERNEL(set_up_struts, const vxsi_set_up_struts_args *args, uint64_t item)
{
    uint32_t vertex = (uint32_t)(item - args->line_count);
    vxs_line line = {{vertex, vertex}, {VXS_CAP_ROUND, VXS_CAP_ROUND}};
    line = item < args->line_count ? args->lines[item] : line;
    vxsi_strut strut = vxsi_strut_between(vxsi_ball_at(&args->balls, line.vertices[0]),
                                          vxsi_ball_at(&args->balls, line.vertices[1]), line.caps);
    if (item >= args->line_count && args->ends[vertex / 64] >> vertex % 64 & 1) {
        strut.radii[0] = strut.radii[1] = 0;
    } else {
        vxsi_total_strut(&args->totals, item, &strut, args->balls.band);
    }
    args->struts[item] = strut;
    args->extra_counts[item] = vxsi_extra_strut_items(&strut, args->balls.band);
    vxsi_total_add(&args->totals, item, VXSI_STRUT_EXTRAS, args->extra_counts[item]);
}

typedef struct vxsi_visit_struts_args {
    vxsi_marks marks; /* or a table of samples */
    vxsi_listing listing;
    vxsi_jobs jobs;
    const vxsi_strut *struts;
    double band;
    uint64_t first;
    uint64_t spacing_bits; /* a sample takes one cell of each cube that is this many bits wider */
} vxsi_visit_struts_args;

typedef enum vxsi_visit { VXSI_TO_MARK, VXSI_TO_LIST, VXSI_TO_SAMPLE } vxsi_visit;

VXSI_FN vxs_coord vxsi_sampled_cell(vxs_coord cube, uint64_t bits)
{
    uint64_t hash = vxsi_hash64(vxsi_hash_coord(cube)), last = ((uint64_t)1 << bits) - 1;
    return vxs_coord_of(cube.x + 8 * (int32_t)(hash & last),
                        cube.y + 8 * (int32_t)(hash >> 21 & last),
                        cube.z + 8 * (int32_t)(hash >> 42 & last));
}

/* Returns how many more cubes of the row need no visit, since they are outside too, or are under a
 * larger tile. So a thick strut costs its surface. */
VXSI_FN int32_t vxsi_visit_cube(const vxsi_visit_struts_args *args, vxsi_visit visit,
                                const vxsi_strut *strut, uint32_t number, vxs_coord origin,
                                uint32_t shift)
{
    origin = visit == VXSI_TO_SAMPLE ? vxsi_sampled_cell(origin, args->spacing_bits) : origin;
    shift = visit == VXSI_TO_MARK ? shift : 3;
    float distance = vxsi_cube_distance(strut, origin, shift);
    float reach = vxsi_cube_reach(strut, (float)args->band, shift);
    uint32_t mark = distance < -reach ? VXSI_MARK_INSIDE : VXSI_MARK_CHILD;
    if (distance <= reach && visit == VXSI_TO_MARK) {
        vxsi_mark(&args->marks, origin, mark);
    } else if (distance <= reach && visit == VXSI_TO_LIST) {
        vxsi_list_solid(&args->listing, vxsi_index_find(&args->listing.index, origin), number);
    } else if (distance <= reach) {
        vxsi_mark_sample(&args->marks, origin, mark);
    }
    float hidden_below =
        visit == VXSI_TO_LIST
            ? reach
            : 2 * vxsi_cube_reach(strut, (float)args->band, vxsi_slot_shift(VXSI_LEVEL_UPPER));
    float spare = vxsi_max(distance - reach, -distance - hidden_below);
    return visit != VXSI_TO_SAMPLE && shift == 3 && spare > 8 ? (int32_t)(spare * 0.124F) : 0;
}

/* An item takes every step'th row of its strut's slabs. A sample has one item for each strut. */
VXSI_FN void vxsi_visit_strut(const vxsi_visit_struts_args *args, vxsi_visit visit, uint64_t item,
                              uint32_t shift)
{
    uint32_t first = 0;
    uint32_t number = vxsi_solid_of_job(&args->jobs, item, &first);
    const vxsi_strut strut = args->struts[number];
    uint64_t step = visit == VXSI_TO_SAMPLE ? 1 : 1 + vxsi_extra_strut_items(&strut, args->band);
    vxsi_slabs slabs = vxsi_slabs_of(&strut, args->band, shift);
    for (uint64_t i = first; i < (uint64_t)slabs.count * slabs.rows; i += step) {
        int32_t slab = slabs.first + (int32_t)(i / slabs.rows), rows[2], places[2];
        vxsi_slab_range(&slabs, slab, 1, rows);
        vxsi_slab_range(&slabs, slab, 2, places);
        int32_t row = rows[0] + (int32_t)(i % slabs.rows);
        for (int32_t place = places[0]; row <= rows[1] && place <= places[1]; place++) {
            place += vxsi_visit_cube(args, visit, &strut, number,
                                     vxsi_slab_cube(&slabs, slab, row, place), shift);
        }
    }
}

VXSI_ITEM_KERNEL(mark_struts, const vxsi_visit_struts_args *args, uint64_t item)
{
    vxsi_visit_strut(args, VXSI_TO_MARK, args->first + item, vxsi_slot_shift(args->marks.level));
}

VXSI_ITEM_KERNEL(list_struts, const vxsi_visit_struts_args *args, uint64_t item)
{
    vxsi_visit_strut(args, VXSI_TO_LIST, item, 3);
}

VXSI_ITEM_KERNEL(sample_struts, const vxsi_visit_struts_args *args, uint64_t item)
{
    vxsi_visit_strut(args, VXSI_TO_SAMPLE, item, 3 + (uint32_t)args->spacing_bits);
}

typedef struct vxsi_unite_struts_args {
    vxsi_band_units units;
    float band;
    const vxsi_strut *struts;
    const vxs_coord *origins;
    const uint64_t *ends;
    const uint32_t *lists;
    float *leaves;
} vxsi_unite_struts_args;

/* A plane of voxels is skipped if its bounding disc is beyond the band of the strut's line. */
VXSI_FN void vxsi_add_strut(float least[8][VXSI_LANE_VOXELS], const vxsi_strut *strut,
                            vxsi_strut_kind kind, vxs_coord origin, float band)
{
    const vxs_float3 *axes = strut->axes;
    vxs_float3 corner = vxsi_in_strut(strut, origin, 0);
    float along[VXSI_LANE_VOXELS], u[VXSI_LANE_VOXELS], v[VXSI_LANE_VOXELS];
    VXSI_SIMD
    for (uint32_t i = 0; i < VXSI_LANE_VOXELS; i++) {
        int32_t voxel = (int32_t)(i * VXSI_LANES + VXSI_LANE);
        float y = (float)(voxel >> 3), z = (float)(voxel & 7);
        along[i] = corner.x + y * axes[0].y + z * axes[0].z;
        u[i] = corner.y + y * axes[1].y + z * axes[1].z;
        v[i] = corner.z + y * axes[2].y + z * axes[2].z;
    }
    float reach = vxsi_widest(strut) + band + 4.96F;
    vxs_float3 middle = vxs_float3_of(corner.x + 3.5F * (axes[0].y + axes[0].z),
                                      corner.y + 3.5F * (axes[1].y + axes[1].z),
                                      corner.z + 3.5F * (axes[2].y + axes[2].z));
    VXSI_GPU_UNROLL
    for (int plane = 0; plane < 8; plane++) {
        vxs_float3 step =
            vxsi_float3_scale(vxs_float3_of(axes[0].x, axes[1].x, axes[2].x), (float)plane);
        vxs_float3 centre = vxsi_float3_plus(middle, 1, step);
        centre.x = vxsi_max(vxsi_max(-centre.x, centre.x - strut->length), 0);
        if (vxsi_float3_square(centre) < reach * reach) {
            VXSI_SIMD
            for (uint32_t i = 0; i < VXSI_LANE_VOXELS; i++) {
                least[plane][i] = vxsi_min(vxsi_strut_distance(strut, kind, along[i] + step.x,
                                                               u[i] + step.y, v[i] + step.z),
                                           least[plane][i]);
            }
        }
    }
}

/* One loop for each kind, so that none has a branch in it. */
VXSI_TEAM_KERNEL(unite_struts, const vxsi_unite_struts_args *args, uint64_t leaf)
{
    float least[8][VXSI_LANE_VOXELS];
    VXSI_GPU_UNROLL
    for (uint32_t i = 0; i < 8 * VXSI_LANE_VOXELS; i++) {
        least[i / VXSI_LANE_VOXELS][i % VXSI_LANE_VOXELS] = FLT_MAX;
    }
    vxs_coord origin = args->origins[leaf];
    for (uint64_t place = leaf ? args->ends[leaf - 1] : 0; place < args->ends[leaf]; place++) {
        const vxsi_strut strut = args->struts[args->lists[place]];
        vxsi_strut_kind kind = vxsi_kind_of_strut(&strut);
        if (kind == VXSI_STRUT_CAPSULE) {
            vxsi_add_strut(least, &strut, VXSI_STRUT_CAPSULE, origin, args->band);
        } else if (kind == VXSI_STRUT_SWEPT) {
            vxsi_add_strut(least, &strut, VXSI_STRUT_SWEPT, origin, args->band);
        } else {
            vxsi_add_strut(least, &strut, VXSI_STRUT_CAPPED, origin, args->band);
        }
    }
    VXSI_GPU_UNROLL
    for (uint64_t plane = 0; plane < 8; plane++) {
        float *values = args->leaves + leaf * VXS_LEAF_VOXELS + plane * 64 + VXSI_LANE;
        VXSI_SIMD
        for (uint32_t i = 0; i < VXSI_LANE_VOXELS; i++) {
            values[i * VXSI_LANES] =
                vxsi_band_value(&args->units, fabsf(least[plane][i]), least[plane][i] < 0);
        }
    }
}

#endif
