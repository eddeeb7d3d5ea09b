/* Grids for the tests of labels and distances, with their values in plain arrays. */
#ifndef TEST_OPS_LABELS_SCANS_H
#define TEST_OPS_LABELS_SCANS_H

#include "../../support/samples.h"

typedef struct scan {
    vxs_grid *grid;
    vxs_box box; /* if the grid records none, one with a layer of zeros around all else */
    size_t count;
    size_t sides[3], strides[3];
    double *values; /* z fastest */
} scan;

typedef struct scan_recipe {
    uint64_t seed;
    vxs_box box;
    bool is_unbounded; /* no box is recorded */
    vxs_type type;
    double background;
    const vxs_transform *transform;
    double zeros;   /* the share of blocks that are 0 */
    int32_t block;  /* the side of those; 0: one voxel */
    int32_t values; /* the other blocks are from -values to values, but not 0; 0: all are 1 */
} scan_recipe;

scan random_scan(vxs_device_mesh *device_mesh, scan_recipe recipe);

/* The same with the given values. */
scan scan_of_values(vxs_device_mesh *device_mesh, scan_recipe recipe, const double *values);

/* The grid with that box recorded. */
vxs_grid *with_box(const vxs_grid *grid, vxs_box box);

scan scan_of_grid(vxs_grid *grid, vxs_box box);

/* Calls check with scans of every type and shape, and with grids that have tiles of every kind. */
void for_varied_scans(vxs_device_mesh *device_mesh, void (*check)(const scan *input));

/* Records the result, and checks its type, its metadata, and that it is active where the input is
 * not 0. Gives its values. */
const double *read_result(const scan *input, vxs_grid *result, vxs_type type);

/* Checks that an operation refuses the grids that have no foreground. */
void check_refusals(vxs_device_mesh *device_mesh, vxs_status (*operation)(const vxs_grid *grid),
                    const char *step_for_level_sets);

#endif
