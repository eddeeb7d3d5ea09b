/* For sharp meshes: grades every voxel by its roughness, so that few crossings need search for a
 * plane, and those try only voxels that can give one; see planes.c. */
#ifndef VXSI_OPS_MESHING_ROUGHNESS_KERNELS_H
#define VXSI_OPS_MESHING_ROUGHNESS_KERNELS_H

#include "field/cubes.h"
#include "kernel/stencil.h"
#include "kernel/team.h"

/* Roughness is the sum of the sizes of the second differences, over the slope: in a distance field,
 * the curvature in voxels. These are the limits of the grades. */
enum { VXSI_GRADES = 7, VXSI_FLAT_GRADE = 1 };

VXSI_FN float vxsi_grade_limit(uint32_t grade)
{
    const float limits[VXSI_GRADES] = {0.004F, 0.035F, 0.07F, 0.14F, 0.2F, 0.28F, 0.4F};
    return limits[grade];
}

/* The roughest grade of a donor for an edge of a grade beyond the flat one: about half as rough. */
VXSI_FN uint32_t vxsi_donor_grade(uint32_t grade)
{
    return grade < 4 ? 1 : grade < 6 ? 2 : grade - 3;
}

/* How far the gradient turns within three voxels that span a crease of 20 degrees, less a margin.
 */
#define VXSI_KINK 0.28F

/* The bits of what measure_roughness finds. Below these is the grade. */
enum { VXSI_IN_BAND = 3, VXSI_KINKED, VXSI_FINDINGS };

typedef struct VXSI_ALIGNED(16) vxsi_slab_grades {
    uint64_t within[VXSI_GRADES]; /* the voxels of each grade or less */
    uint64_t donors;              /* those that may lend their tangent planes */
    uint64_t kinked;
    uint64_t best_donor; /* the least grade of any, in the leaf up to this slab */
} vxsi_slab_grades;

typedef struct vxsi_find_mixed_leaves_args {
    const vxs_mask *sides;
    uint32_t *kinds;
} vxsi_find_mixed_leaves_args;

enum { VXSI_HAS_INSIDE = 1, VXSI_HAS_OUTSIDE = 2 };

VXSI_ITEM_KERNEL(find_mixed_leaves, const vxsi_find_mixed_leaves_args *args, uint64_t leaf)
{
    uint32_t kinds = 0;
    VXSI_UNROLL
    for (uint32_t x = 0; x < 8; x++) {
        uint64_t inside = args->sides[leaf].words[x];
        kinds |= (inside ? VXSI_HAS_INSIDE : 0U) | (~inside ? VXSI_HAS_OUTSIDE : 0U);
    }
    args->kinds[leaf] = kinds;
}

typedef struct vxsi_choose_graded_args {
    vxsi_side_view view;
    vxsi_span kinds;
    vxs_mask *masks;
} vxsi_choose_graded_args;

/* Only a leaf with the surface in it or in a neighbour is graded. */
VXSI_ITEM_KERNEL(choose_graded, const vxsi_choose_graded_args *args, uint64_t leaf)
{
    const uint32_t both = VXSI_HAS_INSIDE | VXSI_HAS_OUTSIDE;
    uint32_t kinds = 0;
    for (uint32_t i = 0; i < VXSI_NEIGHBOURS && kinds != both; i++) {
        vxsi_ref ref = vxsi_around_slab(&args->view, 8 * leaf)[i];
        kinds |= vxsi_is_leaf(ref)
                     ? *(const uint32_t *)vxsi_span_at(&args->kinds, ref, sizeof kinds)
                 : vxsi_tile_is_within(&args->view.sides, ref) ? (uint32_t)VXSI_HAS_INSIDE
                                                               : (uint32_t)VXSI_HAS_OUTSIDE;
    }
    VXSI_UNROLL
    for (uint32_t x = 0; x < 8; x++) {
        args->masks[leaf].words[x] = kinds == both ? UINT64_MAX : 0;
    }
}

typedef struct vxsi_measure_roughness_args {
    vxsi_stencil stencil;
    float band; /* where a level set's values end */
} vxsi_measure_roughness_args;

/* The findings are the lowest bits of the result. A voxel is not in the band if its end could hide
 * a curve. */
VXSI_STENCIL_KERNEL(measure_roughness, float, VXSI_CROSS, 2,
                    const vxsi_measure_roughness_args *args, vxsi_patch patch)
{
    float bend = 0;
    float steepest = 0;
    float slopes[3];
    float turns[3];
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float behind = vxsi_along(patch, axis, -1);
        float ahead = vxsi_along(patch, axis, 1);
        slopes[axis] = (ahead - behind) / 2;
        turns[axis] = (vxsi_along(patch, axis, 2) - ahead) + (vxsi_along(patch, axis, -2) - behind);
        bend += fabsf(vxsi_second_difference(patch, axis));
        steepest = vxsi_max(steepest, fabsf(slopes[axis]));
    }
    /* Scaled first, so that no square leaves the range of floats. */
    float scale = 1 / vxsi_max(steepest, 0x1p-126F);
    float slope = 0;
    float turn = 0;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        slope += slopes[axis] * scale * (slopes[axis] * scale);
        turn += turns[axis] * scale * (turns[axis] * scale);
    }
    float square = bend * scale * (bend * scale);
    uint32_t grade = VXSI_GRADES;
    VXSI_UNROLL
    for (uint32_t i = 0; i < VXSI_GRADES; i++) {
        grade -= square < vxsi_grade_limit(i) * vxsi_grade_limit(i) * slope;
    }
    uint32_t in_band = fabsf(vxsi_at(patch, 0, 0, 0)) + steepest + bend / 2 < args->band;
    uint32_t kinked = (uint32_t) !(vxsi_max(turn, square) < VXSI_KINK * VXSI_KINK * slope);
    return vxsi_bits_float(vxsi_float_bits(1) | grade | in_band << VXSI_IN_BAND |
                           kinked << VXSI_KINKED);
}

typedef struct vxsi_grade_voxels_args {
    const vxs_mask *masks;
    const float *roughness;
    vxsi_slab_grades *grades;
} vxsi_grade_voxels_args;

/* The voxels of a slab that have a neighbour in it along y or z among the given ones. */
VXSI_FN uint64_t vxsi_beside(uint64_t voxels)
{
    return voxels << 8 | voxels >> 8 | (voxels << 1 & ~VXSI_SLAB_LOW_Z) |
           (voxels & ~VXSI_SLAB_LOW_Z) >> 1;
}

VXSI_TEAM_KERNEL(grade_voxels, const vxsi_grade_voxels_args *args, uint64_t leaf)
{
    uint32_t best = VXSI_GRADES;
    if (!args->masks[leaf].words[0]) {
        VXSI_TEAM_FOR (x, 8) {
            vxsi_slab_grades none = {{0}, 0, 0, best};
            args->grades[8 * leaf + x] = none;
        }
        return;
    }
    for (uint32_t x = 0; x < 8; x++) {
        vxsi_slab_grades grades = {{0}, 0, 0, 0};
        uint64_t bits[VXSI_FINDINGS];
        VXSI_UNROLL
        for (uint32_t i = 0; i < VXSI_FINDINGS; i++) {
            const float *found = args->roughness + leaf * VXS_LEAF_VOXELS + 64 * x;
            uint32_t low = 0;
            uint32_t high = 0;
            VXSI_VOTE(low, bit, vxsi_float_bits(found[bit]) >> i & 1);
            VXSI_VOTE(high, bit, vxsi_float_bits(found[32 + bit]) >> i & 1);
            bits[i] = low | (uint64_t)high << 32;
        }
        uint64_t within = 0;
        VXSI_UNROLL
        for (uint32_t grade = 0; grade < VXSI_GRADES; grade++) {
            within |= (grade & 1 ? bits[0] : ~bits[0]) & (grade & 2 ? bits[1] : ~bits[1]) &
                      (grade & 4 ? bits[2] : ~bits[2]);
            grades.within[grade] = within;
        }
        grades.kinked = bits[VXSI_KINKED];
        /* In noise, a voxel here and there is flat by chance. */
        uint64_t usable = grades.within[vxsi_donor_grade(VXSI_GRADES)];
        grades.donors = usable & bits[VXSI_IN_BAND] & vxsi_beside(usable);
        VXSI_UNROLL
        for (uint32_t grade = 0; grade < VXSI_GRADES; grade++) {
            best = grade < best && grades.donors & grades.within[grade] ? grade : best;
        }
        grades.best_donor = best;
        if (VXSI_LANE == 0) {
            args->grades[8 * leaf + x] = grades;
        }
    }
}

#endif
