/* Dense copies of grids, and other help for the tests of solids. */
#ifndef TEST_LEVELSET_DENSE_H
#define TEST_LEVELSET_DENSE_H

#include "solids.h"

/* Every value in the box, z fastest. */
float *test_dense_values(const vxs_grid *grid, vxs_box box);

typedef struct test_warnings {
    int count;
    char last[512];
} test_warnings;

/* A device mesh like the machine's, whose warnings are kept. */
vxs_device_mesh *test_listening_device_mesh(test_warnings **warnings);

/* Progress that cancels once it has been reported as many times as the counter says. */
vxs_progress test_countdown(int *reports_left);

#endif
