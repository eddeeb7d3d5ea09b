#include "operations.h"

test_job test_small_job(vxs_device_mesh *device_mesh, double unit, double band)
{
    const vxs_transform *voxels = test_transform(unit, 0, 0);
    test_field mask = {.channels = 1,
                       .rows = {{0.125 / unit, 0, 0, 0.5}},
                       .transform = test_transform(8 * unit, 0.4, unit),
                       .reach = 16 * unit};
    test_field velocity = mask;
    velocity.channels = 3;
    memcpy(velocity.rows, (double[3][4]){{0, -0.125, 0, unit}, {0.125}}, sizeof velocity.rows);
    const test_solid *ball = test_ball(0.3 * unit, -0.2 * unit, 0.1 * unit, 6 * unit);
    const test_solid *other = test_ball(3.4 * unit, 1.1 * unit, 0.2 * unit, 5 * unit);
    return (test_job){.grid = test_sampled(device_mesh, ball, voxels, band),
                      .other = test_sampled(device_mesh, other, voxels, band),
                      .velocity = test_field_grid(device_mesh, &velocity),
                      .mask = test_field_grid(device_mesh, &mask),
                      .unit = unit};
}

static const char *const names[TEST_OPERATIONS] = {
    "union",     "intersection", "difference", "xor",    "blend", "redistance", "to fog",
    "normalize", "grow",         "shrink",     "shell",  "open",  "close",      "curvature",
    "laplacian", "gaussian",     "median",     "masked", "carry", "inflate",    "morph"};

vxs_status test_apply(test_operation operation, const test_job *job, vxs_grid **result)
{
    const vxs_grid *grid = job->grid;
    vxs_length length = WORLD(1.25 * job->unit);
    vxs_csg_options csg = SIZED(vxs_csg_options, .progress = job->progress);
    vxs_offset_options offset = SIZED(vxs_offset_options, .progress = job->progress);
    vxs_smooth_options smooth = SIZED(vxs_smooth_options, .progress = job->progress);
    vxs_evolve_options evolve = SIZED(vxs_evolve_options, .progress = job->progress);
    test_context("%s, in units of %g", names[operation], job->unit);
    switch (operation) {
    case TEST_UNION:
    case TEST_INTERSECTION:
    case TEST_DIFFERENCE:
    case TEST_XOR:
        return vxs_level_set_combine(grid, job->other, (vxs_csg)operation, &csg, result);
    case TEST_BLEND:
        csg.blend = length;
        return vxs_level_set_combine(grid, job->other, VXS_CSG_UNION, &csg, result);
    case TEST_REDISTANCE:
        return vxs_level_set_redistance(
            grid, &SIZED(vxs_redistance_options, .progress = job->progress), result);
    case TEST_TO_FOG:
        return vxs_level_set_to_fog(grid, NULL, result);
    case TEST_NORMALIZE:
        return vxs_level_set_normalize(grid, NULL, result);
    case TEST_GROW:
        return vxs_level_set_offset(grid, length, &offset, result);
    case TEST_SHRINK:
        return vxs_level_set_offset(grid, WORLD(-length.value), &offset, result);
    case TEST_SHELL:
        return vxs_level_set_shell(grid, WORLD(2 * length.value),
                                   &SIZED(vxs_shell_options, .progress = job->progress), result);
    case TEST_OPEN:
        return vxs_level_set_open(grid, length, &offset, result);
    case TEST_CLOSE:
        return vxs_level_set_close(grid, length, &offset, result);
    case TEST_MASKED:
        smooth.mask = job->mask;
        return vxs_level_set_smooth(grid, &smooth, result);
    case TEST_CARRY:
        return vxs_level_set_advect(grid, &SIZED(vxs_flow, .field = job->velocity), 0.25, &evolve,
                                    result);
    case TEST_INFLATE:
        return vxs_level_set_advect(grid,
                                    &SIZED(vxs_flow, .kind = VXS_FLOW_NORMAL, .speed = job->unit),
                                    0.75, &evolve, result);
    case TEST_MORPH:
        return vxs_level_set_morph(grid, job->other, 0.25, &evolve, result);
    default:
        smooth.method = (vxs_smoothing)(operation - TEST_CURVATURE);
        return vxs_level_set_smooth(grid, &smooth, result);
    }
}
