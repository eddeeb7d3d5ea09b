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

/* What measure_roughness notes in the lowest bits of its result. */
enum { VXSI_IN_BAND = 1, VXSI_KINKED = 2 };

typedef struct VXSI_ALIGNED(16) vxsi_slab_grades {
    uint64_t within[VXSI_GRADES]; /* the voxels of each grade or less */
    uint64_t donors;              /* those that may lend their tangent planes */
    uint64_t kinked;
    uint64_t best_donor; /* the least grade of any, in the leaf up to this slab */
} vxsi_slab_grades;

typedef struct vxsi_fill_masks_args {
    uint64_t *words;
} vxsi_fill_masks_args;

VXSI_ITEM_KERNEL(fill_masks, const vxsi_fill_masks_args *args, uint64_t slab)
{
    args->words[slab] = UINT64_MAX;
}

typedef struct vxsi_measure_roughness_args {
    vxsi_stencil stencil;
    float band; /* where a level set's values end */
} vxsi_measure_roughness_args;

/* The square of the roughness, and two flags. A voxel is not in the band if its end could hide a
 * curve. */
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
    float square = bend * scale * (bend * scale) / slope;
    square = square < 1 ? vxsi_max(square, 0x1p-40F) : 1;
    bool in_band = fabsf(vxsi_at(patch, 0, 0, 0)) + steepest + bend / 2 < args->band;
    bool kinked = (turn > VXSI_KINK * VXSI_KINK * slope) | (square > VXSI_KINK * VXSI_KINK);
    return vxsi_bits_float((vxsi_float_bits(square) & ~3U) | (in_band ? VXSI_IN_BAND : 0U) |
                           (kinked ? VXSI_KINKED : 0U));
}

typedef struct vxsi_grade_voxels_args {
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
    for (uint32_t x = 0; x < 8; x++) {
        vxsi_slab_grades grades = {{0}, 0, 0, 0};
        uint64_t in_band = 0;
        for (uint32_t half = 0; half < 64; half += 32) {
            const float *squares = args->roughness + leaf * VXS_LEAF_VOXELS + 64 * x + half;
            uint32_t votes = 0;
            VXSI_VOTE(votes, bit, (vxsi_float_bits(squares[bit]) & VXSI_IN_BAND) != 0);
            in_band |= (uint64_t)votes << half;
            VXSI_VOTE(votes, bit, (vxsi_float_bits(squares[bit]) & VXSI_KINKED) != 0);
            grades.kinked |= (uint64_t)votes << half;
            VXSI_UNROLL
            for (uint32_t grade = 0; grade < VXSI_GRADES; grade++) {
                float limit = vxsi_grade_limit(grade) * vxsi_grade_limit(grade);
                VXSI_VOTE(votes, bit, squares[bit] < limit);
                grades.within[grade] |= (uint64_t)votes << half;
            }
        }
        /* In noise, a voxel here and there is flat by chance. */
        uint64_t usable = grades.within[vxsi_donor_grade(VXSI_GRADES)];
        grades.donors = usable & in_band & vxsi_beside(usable);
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
