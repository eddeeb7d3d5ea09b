/* What the tests of arithmetic share. */
#ifndef TEST_OPS_ARITHMETIC_COMMON_H
#define TEST_OPS_ARITHMETIC_COMMON_H

#include "../../support/samples.h"

/* These last until the end of the case. */
vxs_expression *compiled(const char *text);
vxs_expression *compiled_in(const char *text, const vxs_expression_scope *scope);
vxs_grid *calculated(const vxs_grid *grid, const char *text);
vxs_grid *kept(const vxs_grid *grid, const char *text);
vxs_grid *classed(const vxs_grid *grid, vxs_grid_class grid_class);

float value_at(const vxs_grid *grid, vxs_coord at);

/* A lone channel stands for them all. */
float channel_at(const test_model *model, vxs_coord at, uint32_t channel);

/* Gives a voxel's channels, and returns its state. */
typedef bool reference(const test_model *const inputs[2], int variant, vxs_coord at, float *value);

/* Records the grid, and compares it with the reference at every voxel of its own leaves and the
 * inputs', around the corners of all their tiles, and at random places of every scale. */
void check_against(const vxs_grid *grid, reference *expect, const test_model *const inputs[2],
                   int variant);

/* Under each memory limit that is too low, the work fails and leaves nothing behind. */
typedef vxs_status work_on(const vxs_grid *a, const vxs_grid *b,
                           const vxs_arithmetic_options *options, vxs_grid **result);
void check_memory_limits(work_on *work);

/* It can be cancelled at each report. */
void check_cancelling(vxs_device_mesh *device_mesh, work_on *work);

#endif
