/* For sharp meshes: grades every voxel by its roughness, so that few crossings need search for a
 * plane, and those try only voxels that can give one; see planes.c. */
#ifndef VXSI_OPS_MESHING_ROUGHNESS_KERNELS_H
#define VXSI_OPS_MESHING_ROUGHNESS_KERNELS_H

#include "field/cubes.h"
#include "kernel/stencil.h"
#include "kernel/team.h"

/* Roughness is the sum of the sizes of the second differences, over the slope: in a distance field,
 * the curvature in voxels. Grade 0 ends here, and each further one at sqrt(2) times the last. */
#define VXSI_FLAT_ROUGHNESS 0.035F

enum {
    VXSI_KINKED_GRADE = 5, /* from 0.14: some voxel beside any crease is so rough */
    VXSI_USELESS_GRADE,    /* from 0.2: a gradient says nothing about a face */
    VXSI_TOP_GRADE = 8
};

typedef struct VXSI_ALIGNED(16) vxsi_slab_grades {
    uint64_t within[VXSI_TOP_GRADE]; /* the voxels of each grade or less */
    uint64_t donors;                 /* those that may lend their tangent planes */
    uint32_t best_donor;             /* the least grade of any, in the leaf up to this slab */
    uint32_t has_kink;               /* likewise */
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

/* The square of the roughness, in units of the flat one. It is negative if the end of the band may
 * hide a curve. */
VXSI_LIGHT_KERNEL(measure_roughness, float, const vxsi_measure_roughness_args *args,
                  vxsi_patch patch)
{
    float bend = 0;
    float steepest = 0;
    float slopes[3];
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        slopes[axis] = (vxsi_along(patch, axis, 1) - vxsi_along(patch, axis, -1)) / 2;
        bend += fabsf(vxsi_second_difference(patch, axis));
        steepest = vxsi_max(steepest, fabsf(slopes[axis]));
    }
    /* Scaled first, so that no square leaves the range of floats. */
    float scale = 1 / vxsi_max(steepest, 0x1p-126F);
    float x = slopes[0] * scale;
    float y = slopes[1] * scale;
    float z = slopes[2] * scale;
    float ratio = bend * scale * (1 / VXSI_FLAT_ROUGHNESS);
    float square = ratio * ratio / vxsi_max(x * x + y * y + z * z, 1);
    square = steepest > 0 && square < 0x1p20F ? vxsi_max(square, 0x1p-20F) : 0x1p20F;
    return fabsf(vxsi_at(patch, 0, 0, 0)) + steepest + bend / 2 < args->band ? square : -square;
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
    uint32_t best = VXSI_TOP_GRADE;
    bool kinked = false;
    for (uint32_t x = 0; x < 8; x++) {
        vxsi_slab_grades grades = {{0}, 0, 0, 0};
        uint64_t in_band = 0;
        for (uint32_t half = 0; half < 64; half += 32) {
            const float *squares = args->roughness + leaf * VXS_LEAF_VOXELS + 64 * x + half;
            uint32_t votes = 0;
            VXSI_VOTE(votes, bit, squares[bit] > 0);
            in_band |= (uint64_t)votes << half;
            VXSI_UNROLL
            for (uint32_t grade = 0; grade < VXSI_TOP_GRADE; grade++) {
                VXSI_VOTE(votes, bit, fabsf(squares[bit]) < (float)(1U << grade));
                grades.within[grade] |= (uint64_t)votes << half;
            }
        }
        /* In noise, a voxel here and there is flat by chance. */
        uint64_t usable = grades.within[VXSI_USELESS_GRADE - 1];
        grades.donors = usable & in_band & vxsi_beside(usable);
        VXSI_UNROLL
        for (uint32_t grade = 0; grade < VXSI_USELESS_GRADE; grade++) {
            best = grade < best && grades.donors & grades.within[grade] ? grade : best;
        }
        kinked |= (in_band & ~grades.within[VXSI_KINKED_GRADE - 1]) != 0;
        grades.best_donor = best;
        grades.has_kink = kinked;
        if (VXSI_LANE == 0) {
            args->grades[8 * leaf + x] = grades;
        }
    }
}

#endif
