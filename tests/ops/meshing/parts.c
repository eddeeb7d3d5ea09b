#include "parts.h"

double test_dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* From the distances to three pairs of faces at right angles. */
static double within_all(double a, double b, double c)
{
    double beyond[3] = {fmax(a, 0), fmax(b, 0), fmax(c, 0)};
    return sqrt(test_dot(beyond, beyond)) + fmin(fmax(a, fmax(b, c)), 0);
}

double test_part_box(const test_part *solid, const double at[3])
{
    double inset = solid->radius;
    return within_all(fabs(at[0]) - solid->half[0] + inset, fabs(at[1]) - solid->half[1] + inset,
                      fabs(at[2]) - solid->half[2] + inset) -
           inset;
}

double test_part_bracket(const test_part *solid, const double at[3])
{
    double outline = -within_all(-at[0], -at[1], -HUGE_VAL);
    double legs = HUGE_VAL;
    for (int cut = 0; cut < 2; cut++) {
        legs = fmin(legs, within_all(fabs(at[cut] + solid->half[cut] / 2) - solid->half[cut] / 2,
                                     fabs(at[1 - cut]) - solid->half[1 - cut],
                                     fabs(at[2]) - solid->half[2]));
    }
    return legs > 0 ? legs : fmax(test_part_box(solid, at), outline);
}

double test_part_cylinder(const test_part *solid, const double at[3])
{
    return within_all(hypot(at[0], at[1]) - solid->radius, fabs(at[2]) - solid->half[2], -HUGE_VAL);
}

double test_part_torus(const test_part *solid, const double at[3])
{
    return hypot(hypot(at[0], at[1]) - solid->half[0] + solid->radius, at[2]) - solid->radius;
}

double test_part_wedge(const test_part *solid, const double at[3])
{
    const double *half = solid->half;
    double x = at[0] + half[0];
    double y = fabs(at[1]) - half[1];
    double side[2] = {2 * half[0], -half[1]};
    double along =
        fmin(fmax((x * side[0] + y * side[1]) / (side[0] * side[0] + side[1] * side[1]), 0), 1);
    double outline = fmin(hypot(x, fmax(y, 0)), hypot(x - along * side[0], y - along * side[1]));
    bool inside = x > 0 && y * side[0] < x * side[1];
    return within_all(inside ? -outline : outline, fabs(at[2]) - half[2], -HUGE_VAL);
}

test_part test_part_placed(test_part solid, uint64_t seed)
{
    test_random random = {seed};
    for (int axis = 0; axis < 3; axis++) {
        solid.axes[axis][axis] = 1;
        solid.centre[axis] += seed ? test_random_real(&random, -1, 1) : 0;
    }
    for (int turn = 0; turn < 3 && seed; turn++) {
        double angle = test_random_real(&random, 0, 6.28);
        for (int axis = 0; axis < 3; axis++) {
            double *u = &solid.axes[axis][turn];
            double *v = &solid.axes[axis][(turn + 1) % 3];
            double turned = *u * cos(angle) - *v * sin(angle);
            *v = *u * sin(angle) + *v * cos(angle);
            *u = turned;
        }
    }
    return solid;
}

double test_part_distance(const test_part *solid, const double world[3])
{
    double from[3] = {world[0] - solid->centre[0], world[1] - solid->centre[1],
                      world[2] - solid->centre[2]};
    double local[3] = {test_dot(from, solid->axes[0]), test_dot(from, solid->axes[1]),
                       test_dot(from, solid->axes[2])};
    return solid->distance(solid, local);
}

vxs_grid *test_band_of_values(vxs_device_mesh *device_mesh, const float *values, vxs_box bounds)
{
    float background = (float)TEST_PART_BAND;
    vxs_grid_desc desc =
        SIZED(vxs_grid_desc, .grid_class = VXS_CLASS_LEVEL_SET, .background = &background);
    return MAKE_GRID(vxs_grid_from_dense, device_mesh, &desc, &SIZED(vxs_dense, .box = bounds),
                     values);
}

vxs_grid *test_part_grid(vxs_device_mesh *device_mesh, const test_part *solid)
{
    int32_t reach = (int32_t)(sqrt(test_dot(solid->half, solid->half)) + TEST_PART_BAND + 2);
    vxs_box bounds = test_cube(-reach, reach);
    float *values = test_alloc(test_box_volume(bounds), sizeof *values);
    for (size_t i = 0; i < test_box_volume(bounds); i++) {
        vxs_coord at = test_box_coord(bounds, i);
        values[i] = (float)fmin(
            fmax(test_part_distance(solid, (double[]){at.x, at.y, at.z}), -TEST_PART_BAND),
            TEST_PART_BAND);
    }
    return test_band_of_values(device_mesh, values, bounds);
}
