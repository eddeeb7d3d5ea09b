#include "dense.h"

#include <stdio.h>

float *test_dense_values(const vxs_grid *grid, vxs_box box)
{
    float *values = test_alloc(test_box_volume(box), sizeof *values);
    CHECK_OK(vxs_grid_to_dense(grid, &SIZED(vxs_dense, .box = box), values, NULL));
    return values;
}

static void keep_warning(void *user, const char *message)
{
    test_warnings *warnings = user;
    warnings->count++;
    snprintf(warnings->last, sizeof warnings->last, "%s", message);
}

vxs_device_mesh *test_listening_device_mesh(test_warnings **warnings)
{
    *warnings = test_alloc(1, sizeof **warnings);
    return test_make_device_mesh(&SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU,
                                        .warn = keep_warning, .user = *warnings));
}

static bool count_down(void *reports_left, double fraction)
{
    return fraction >= 0 && fraction <= 1 && (*(int *)reports_left)-- > 0;
}

vxs_progress test_countdown(int *reports_left)
{
    return (vxs_progress){count_down, reports_left};
}
