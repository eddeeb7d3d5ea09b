/* Every level-set operation that makes a grid, behind one call, for what holds of them all. */
#ifndef TEST_LEVELSET_OPERATIONS_H
#define TEST_LEVELSET_OPERATIONS_H

#include "solids.h"

/* Those that differ only by an option are in that option's order. */
typedef enum test_operation {
    TEST_UNION,
    TEST_INTERSECTION,
    TEST_DIFFERENCE,
    TEST_XOR,
    TEST_BLEND,
    TEST_REDISTANCE,
    TEST_TO_FOG,
    TEST_NORMALIZE, /* from here on, voxels must be cubes */
    TEST_GROW,
    TEST_SHRINK,
    TEST_SHELL,
    TEST_OPEN,
    TEST_CLOSE,
    TEST_CURVATURE,
    TEST_LAPLACIAN,
    TEST_GAUSSIAN,
    TEST_MEDIAN,
    TEST_MASKED,
    TEST_CARRY,
    TEST_INFLATE,
    TEST_MORPH,
    TEST_OPERATIONS
} test_operation;

typedef struct test_job {
    const vxs_grid *grid, *other, *velocity, *mask;
    double unit; /* the world length that all others are multiples of */
    vxs_progress progress;
} test_job;

/* Two overlapping balls of 6 and 5 units, in voxels of one unit. */
test_job test_small_job(vxs_device_mesh *device_mesh, double unit, double band);

/* Also names the operation in test_context. */
vxs_status test_apply(test_operation operation, const test_job *job, vxs_grid **result);

#endif
