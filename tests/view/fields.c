#include "fields.h"

#include <stdlib.h>

vxs_double3 test_random_point(test_random *random, double low, double high)
{
    double x = test_random_real(random, low, high);
    double y = test_random_real(random, low, high);
    return vxs_double3_of(x, y, test_random_real(random, low, high));
}

double test_length(vxs_double3 vector)
{
    return sqrt(vector.x * vector.x + vector.y * vector.y + vector.z * vector.z);
}

vxs_double3 test_moved(vxs_double3 a, double scale, vxs_double3 b)
{
    return vxs_double3_of(a.x + scale * b.x, a.y + scale * b.y, a.z + scale * b.z);
}

vxs_double3 test_random_direction(test_random *random)
{
    vxs_double3 d = test_random_point(random, -1, 1);
    double *parts[3] = {&d.x, &d.y, &d.z};
    int32_t first = test_random_int(random, 0, 2);
    for (int32_t zeros = test_random_int(random, -1, 2); zeros > 0; zeros--) {
        *parts[(first + zeros) % 3] = copysign(0, *parts[(first + zeros) % 3]);
    }
    double length = test_length(d);
    return vxs_double3_of(d.x / length, d.y / length, d.z / length);
}

vxs_double3 test_to_world(const vxs_transform *transform, vxs_double3 index)
{
    double world[3];
    vxs_transform_to_world(transform, (double[]){index.x, index.y, index.z}, world);
    return vxs_double3_of(world[0], world[1], world[2]);
}

/* Of the voxel some steps from the one below, at u beyond that one. */
static double weight(vxs_interpolation interpolation, int step, double u, bool derivative)
{
    if (interpolation == VXS_INTERPOLATION_NEAREST) {
        int from_nearest = step - (u >= 0.5);
        return !derivative ? from_nearest == 0 : abs(from_nearest) == 1 ? from_nearest / 2.0 : 0;
    }
    const double linear[2][4] = {{0, 1 - u, u, 0}, {0, -1, 1, 0}};
    const double quadratic[2][4] = {{u * (u - 1) / 2, (1 - u) * (1 + u), u * (u + 1) / 2, 0},
                                    {u - 0.5, -2 * u, u + 0.5, 0}};
    return (interpolation == VXS_INTERPOLATION_TRILINEAR ? linear
                                                         : quadratic)[derivative][step + 1];
}

double test_model_sample(const test_model *model, uint32_t channel, vxs_double3 index,
                         vxs_interpolation interpolation, int axis)
{
    const double at[3] = {index.x, index.y, index.z};
    double weights[3][4];
    int32_t below[3];
    for (int a = 0; a < 3; a++) {
        below[a] = (int32_t)floor(at[a]);
        for (int step = -1; step <= 2; step++) {
            weights[a][step + 1] = weight(interpolation, step, at[a] - below[a], a == axis);
        }
    }
    double sum = 0;
    for (int i = 0; i < 64; i++) {
        double product = weights[0][i / 16] * weights[1][i / 4 % 4] * weights[2][i % 4];
        if (product != 0) {
            vxs_coord voxel = {below[0] + i / 16 - 1, below[1] + i / 4 % 4 - 1,
                               below[2] + i % 4 - 1};
            sum += product * test_model_number(model, test_model_at(model, voxel).value, channel);
        }
    }
    return sum;
}

vxs_device_mesh *test_cpu(uint32_t split)
{
    return test_make_device_mesh(
        &SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU, .split = split));
}

static void release_view(void *grid)
{
    vxs_grid_release_view(grid, 0, NULL);
}

const vxs_view *test_view(vxs_grid *grid)
{
    vxs_view *view = test_alloc(1, sizeof *view);
    view->struct_size = sizeof *view;
    CHECK_OK(vxs_grid_acquire_view(grid, 0, NULL, view));
    test_defer(release_view, grid);
    return view;
}
