/* A whole job, from a shape to a file and back. */
#ifndef TEST_GPU_JOB_H
#define TEST_GPU_JOB_H

#include "../io/files.h"

enum { TEST_JOB_GRIDS = 4 };

/* A sphere classed as fog, its dilation, the blur of that, and the blur read back from a file. */
typedef struct test_job {
    vxs_grid *grids[TEST_JOB_GRIDS];
    vxs_statistics statistics[TEST_JOB_GRIDS];
    test_bytes file;
} test_job;

test_job test_run_job(vxs_device_mesh *device_mesh);

/* Fails unless the grids, their statistics and the file have the same bytes in both. */
void test_check_job(const test_job *job, const test_job *expected);

#endif
