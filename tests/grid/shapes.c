#include "../support/samples.h"

#include <float.h>

/* The exact signed distance from a point relative to the centre. */
typedef double distance_function(const double point[3], const double *size);

static double length(double x, double y, double z)
{
    return sqrt(x * x + y * y + z * z);
}

static double to_sphere(const double p[3], const double *radius)
{
    return length(p[0], p[1], p[2]) - *radius;
}

static double to_box(const double p[3], const double *size)
{
    double past[3];
    for (int axis = 0; axis < 3; axis++) {
        past[axis] = fabs(p[axis]) - size[axis] / 2;
    }
    double most = fmax(past[0], fmax(past[1], past[2]));
    return most <= 0 ? most : length(fmax(past[0], 0), fmax(past[1], 0), fmax(past[2], 0));
}

static double to_torus(const double p[3], const double *radii)
{
    return hypot(hypot(p[0], p[2]) - radii[0], p[1]) - radii[1];
}

/* Two ends, then the radius. */
static double to_capsule(const double p[3], const double *s)
{
    double axis[] = {s[3] - s[0], s[4] - s[1], s[5] - s[2]};
    double q[] = {p[0] - s[0], p[1] - s[1], p[2] - s[2]};
    double along = (q[0] * axis[0] + q[1] * axis[1] + q[2] * axis[2]) /
                   pow(length(axis[0], axis[1], axis[2]), 2);
    along = fmin(fmax(along, 0), 1);
    return length(q[0] - along * axis[0], q[1] - along * axis[1], q[2] - along * axis[2]) - s[6];
}

/* Two ends, then their radii. The outline is walked in the plane through the axis. */
static double to_cone(const double p[3], const double *s)
{
    double height = length(s[3] - s[0], s[4] - s[1], s[5] - s[2]);
    double near = length(p[0] - s[0], p[1] - s[1], p[2] - s[2]);
    double far = length(p[0] - s[3], p[1] - s[4], p[2] - s[5]);
    double up = (near * near - far * far + height * height) / (2 * height);
    double out = sqrt(fmax(near * near - up * up, 0)), least = HUGE_VAL;
    const double outline[4][2] = {{0, 0}, {s[6], 0}, {s[7], height}, {0, height}};
    for (int i = 0; i < 3; i++) {
        const double side[] = {
            outline[i][0], outline[i][1], 0, outline[i + 1][0], outline[i + 1][1], 0, 0};
        least = fmin(least, to_capsule((double[]){out, up, 0}, side));
    }
    return up > 0 && up < height && out < s[6] + (s[7] - s[6]) * up / height ? -least : least;
}

typedef struct shape {
    distance_function *distance;
    const double *size;
    vxs_shape_options options;
    int32_t reach;  /* in voxels from the centre, past the band */
    int32_t stride; /* of the samples along x and y; 0: every voxel */
} shape;

static void check_voxel(const test_model *model, const shape *solid, vxs_coord at)
{
    double voxel_size = solid->options.voxel_size;
    const double *center = solid->options.center;
    double band = solid->options.band != 0 ? solid->options.band : 3;
    double point[] = {at.x * voxel_size - center[0], at.y * voxel_size - center[1],
                      at.z * voxel_size - center[2]};
    double distance = solid->distance(point, solid->size) / voxel_size;
    double value = (double)test_float_at(model, at);
    bool active = test_model_at(model, at).active;
    /* A few roundings to float of a distance within the band. */
    double tolerance = 4 * (double)FLT_EPSILON * band;
    bool is_a_close_call = fabs(fabs(distance) - band) < tolerance && fabs(distance) != band;
    double background = (double)*(const float *)model->desc.background;
    CHECK_THAT((is_a_close_call || active == (fabs(distance) < band)) &&
                   (active ? fabs(value / voxel_size - distance) <= tolerance
                           : value == copysign(background, distance)),
               "voxel (%d, %d, %d), %.9g voxels from the surface, is %.9g with state %d", at.x,
               at.y, at.z, distance, value / voxel_size, active);
}

static void check_shape(const vxs_grid *grid, const char *name, shape solid)
{
    double voxel_size = solid.options.voxel_size;
    vxs_grid_desc desc = test_grid_desc(grid);
    CHECK_STRING(desc.name, name);
    CHECK_EQUAL(desc.grid_class, VXS_CLASS_LEVEL_SET);
    CHECK_EXACT(desc.transform->matrix[0][0], voxel_size);
    CHECK_EXACT(*(const float *)desc.background,
                (float)((solid.options.band != 0 ? solid.options.band : 3) * voxel_size));
    test_record_grid(grid);
    if (!test_is_first_machine()) {
        return;
    }
    const test_model *model = test_model_read(grid);
    vxs_coord middle = {(int32_t)(solid.options.center[0] / voxel_size),
                        (int32_t)(solid.options.center[1] / voxel_size),
                        (int32_t)(solid.options.center[2] / voxel_size)};
    int32_t stride = solid.stride ? solid.stride : 1;
    for (int32_t x = -solid.reach; x <= solid.reach; x += stride) {
        for (int32_t y = -solid.reach; y <= solid.reach; y += stride) {
            for (int32_t z = -solid.reach; z <= solid.reach; z++) {
                check_voxel(model, &solid, (vxs_coord){middle.x + x, middle.y + y, middle.z + z});
            }
        }
    }
    for (size_t leaf = 0; leaf < model->leaf_count; leaf++) {
        CHECK_THAT(memcmp(&model->masks[leaf], &(vxs_mask){{0}}, sizeof(vxs_mask)) != 0,
                   "leaf %zu has no active voxel", leaf);
    }
}

static void check_sphere(vxs_device_mesh *device_mesh, double radius, shape solid)
{
    solid.options.struct_size = sizeof solid.options;
    solid.distance = to_sphere;
    solid.size = &radius;
    test_context("radius %g", radius);
    check_shape(MAKE_GRID(vxs_shape_sphere, device_mesh, radius, &solid.options),
                solid.options.name ? solid.options.name : "sphere", solid);
}

static void a_sphere_is_its_distance(vxs_device_mesh *device_mesh)
{
    check_sphere(device_mesh, 20, (shape){.options = {.voxel_size = 1}, .reach = 26});
    check_sphere(device_mesh, 1.23,
                 (shape){.options = {.voxel_size = 0.1, .band = 1.5, .center = {0.31, -12.7, 0.05}},
                         .reach = 17});
    check_sphere(device_mesh, 0.4,
                 (shape){.options = {.voxel_size = 2, .band = 10, .name = "speck"}, .reach = 13});
}

static void a_sphere_is_as_exact_far_from_the_origin(vxs_device_mesh *device_mesh)
{
    check_sphere(
        device_mesh, 9.5,
        (shape){.options = {.voxel_size = 1, .center = {2e9 + 0.25, -2e9, 1e6}}, .reach = 15});
}

static void the_inside_of_a_large_sphere_is_tiles(vxs_device_mesh *device_mesh)
{
    check_sphere(
        device_mesh, 125.3,
        (shape){.options = {.voxel_size = 1, .center = {64, 64, -64}}, .reach = 132, .stride = 6});
}

static void a_box_is_its_distance(vxs_device_mesh *device_mesh)
{
    static const double sizes[][3] = {{10, 9.1, 7}, {11, 0.1, 3}};
    vxs_shape_options options =
        SIZED(vxs_shape_options, .voxel_size = 0.25, .center = {0.5, 0, -0.1});
    for (size_t i = 0; i < TEST_COUNT(sizes); i++) {
        check_shape(MAKE_GRID(vxs_shape_box, device_mesh, sizes[i], &options), "box",
                    (shape){to_box, sizes[i], options, .reach = 27});
    }
}

static void a_torus_is_its_distance(vxs_device_mesh *device_mesh)
{
    static const double radii[] = {8.1, 3.2};
    vxs_shape_options options =
        SIZED(vxs_shape_options, .voxel_size = 0.5, .band = 2, .center = {-1, 2.2, 3});
    check_shape(MAKE_GRID(vxs_shape_torus, device_mesh, radii[0], radii[1], &options), "torus",
                (shape){to_torus, radii, options, .reach = 27});
}

static void a_capsule_is_its_distance(vxs_device_mesh *device_mesh)
{
    static const double size[] = {-12, 3, -7.5, 14, -9, 11, 8.3};
    vxs_shape_options options = SIZED(vxs_shape_options, .voxel_size = 1, .center = {4090, 0, 0.5});
    check_shape(MAKE_GRID(vxs_shape_capsule, device_mesh, size, size + 3, size[6], &options),
                "capsule", (shape){to_capsule, size, options, .reach = 28});
    static const double origin[3] = {0};
    check_shape(MAKE_GRID(vxs_shape_capsule, device_mesh, origin, origin, size[6], &options),
                "capsule", (shape){to_sphere, &size[6], options, .reach = 14});
}

static void a_cylinder_is_its_distance(vxs_device_mesh *device_mesh)
{
    static const double radii[][2] = {{6.3, 6.3}, {9.1, 0}, {2.2, 8.4}};
    vxs_shape_options options = SIZED(vxs_shape_options, .voxel_size = 1, .center = {0.3, 0, 0.5});
    for (size_t i = 0; i < TEST_COUNT(radii); i++) {
        const double size[] = {-6, 3, -4.5, 7, -4, 5, radii[i][0], radii[i][1]};
        check_shape(
            MAKE_GRID(vxs_shape_cylinder, device_mesh, size, size + 3, size[6], size[7], &options),
            "cylinder", (shape){to_cone, size, options, .reach = 21});
    }
}

static void bad_sizes_are_refused(vxs_device_mesh *device_mesh)
{
    static const double bad[] = {0, -1, (double)NAN, HUGE_VAL};
    static const double ones[] = {1, 1, 1};
    const vxs_shape_options unit = SIZED(vxs_shape_options, .voxel_size = 1);
    vxs_grid *grid = test_alloc(1, 1);
#define CHECK_REFUSED(function, words, ...)                                                        \
    CHECK_ERROR(function(device_mesh, __VA_ARGS__, &grid), VXS_ERROR_ARGUMENT, words)
    for (size_t i = 0; i < TEST_COUNT(bad); i++) {
        test_context("%g", bad[i]);
        CHECK_REFUSED(vxs_shape_sphere, "radius", bad[i], &unit);
        CHECK_REFUSED(vxs_shape_sphere, "voxel", 5,
                      &SIZED(vxs_shape_options, .voxel_size = bad[i]));
        CHECK_REFUSED(vxs_shape_sphere, "band", 5,
                      &SIZED(vxs_shape_options, .voxel_size = 1, .band = i ? bad[i] : 1));
        CHECK_REFUSED(vxs_shape_box, "", (double[]){1, 1, bad[i]}, &unit);
        CHECK_REFUSED(vxs_shape_torus, "", bad[i], 1, &unit);
        CHECK_REFUSED(vxs_shape_torus, "", 5, bad[i], &unit);
        CHECK_REFUSED(vxs_shape_capsule, "radius", ones, ones, bad[i], &unit);
        CHECK_REFUSED(vxs_shape_cylinder, "radi", ones, (double[3]){0}, 0, bad[i], &unit);
    }
    CHECK_REFUSED(vxs_shape_cylinder, "between the ends", ones, ones, 1, 1, &unit);
    CHECK_REFUSED(vxs_shape_sphere, "voxel", 5, NULL);
    CHECK_REFUSED(vxs_shape_sphere, "", 5,
                  &SIZED(vxs_shape_options, .voxel_size = 1, .center = {0, (double)NAN}));
    CHECK_REFUSED(vxs_shape_capsule, "", ones, (double[]){0, 0, (double)NAN}, 1, &unit);
    CHECK_ERROR(vxs_shape_sphere(device_mesh, 3e9, &unit, &grid), VXS_ERROR_RANGE, "");
    CHECK_ERROR(vxs_shape_sphere(
                    device_mesh, 5,
                    &SIZED(vxs_shape_options, .voxel_size = 1, .center = {INT32_MAX - 6}), &grid),
                VXS_ERROR_RANGE, "");
    CHECK(!grid);
}

TEST_MAIN(TEST(a_sphere_is_its_distance), TEST(a_sphere_is_as_exact_far_from_the_origin),
          TEST_LARGE(the_inside_of_a_large_sphere_is_tiles), TEST(a_box_is_its_distance),
          TEST(a_torus_is_its_distance), TEST(a_capsule_is_its_distance),
          TEST(a_cylinder_is_its_distance), TEST(bad_sizes_are_refused))
