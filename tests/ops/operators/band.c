/* The operators across the whole band of a level set, against the exact derivatives of solids. */
#include "reference.h"

typedef double distance_to(const double at[3]);

static double sphere(const double at[3])
{
    return hypot(hypot(at[0], at[1]), at[2]) - 10;
}

static double cavity(const double at[3])
{
    return -sphere(at);
}

/* A cylinder, along no axis. */
static double cylinder(const double at[3])
{
    return hypot(0.8 * at[0] - 0.6 * at[1], at[2]) - 6;
}

static double torus(const double at[3])
{
    return hypot(hypot(at[0], at[2]) - 14, at[1]) - 5;
}

static double cube(const double at[3])
{
    double x = fabs(at[0]) - 6;
    double y = fabs(at[1]) - 6;
    double z = fabs(at[2]) - 6;
    return hypot(hypot(fmax(x, 0), fmax(y, 0)), fmax(z, 0)) + fmin(fmax(x, fmax(y, z)), 0);
}

static double gentle_sphere(const double at[3])
{
    return sphere((double[]){at[0] + 60, at[1] + 40, at[2] + 30}) - 68;
}

typedef struct solid {
    const char *name;
    distance_to *distance;
    const vxs_transform *transform;
    double band;                /* in the world */
    double slope;               /* of the values */
    double curvature, gradient; /* the errors allowed */
} solid;

#define AFFINE(...)                                                                                \
    {                                                                                              \
        .kind = VXS_TRANSFORM_AFFINE, .matrix = { __VA_ARGS__ }                                    \
    }
static const vxs_transform cubes = AFFINE({0.5, 0, 0, 0.1}, {0, 0.5, 0, 0.2}, {0, 0, 0.5, 0});
static const vxs_transform turned = AFFINE(
    {1. / 3, -1. / 6, 1. / 3, 0}, {1. / 3, 1. / 3, -1. / 6, 0}, {-1. / 6, 1. / 3, 1. / 3, 0});
static const vxs_transform bricks = AFFINE({0.5, 0, 0, 0}, {0, -0.6, 0, 0}, {0, 0, 1, 0.3});
static const vxs_transform slices = AFFINE({0.4, 0, 0, 0}, {0, 0.4, 0, 0}, {0, 0, 1.2, 0.3});
static const vxs_transform sheared = AFFINE({0.5, 0.2, 0, 0}, {0, 0.5, 0.1, 0}, {0, 0, 0.5, 0});

enum { REACH = 31, MARGIN = 4 };

static void world_of(const solid *shape, vxs_coord at, double world[3])
{
    vxs_transform_to_world(shape->transform, (double[]){at.x, at.y, at.z}, world);
}

/* The solid's band within a box, every voxel of which is stored. */
static vxs_grid *level_set_of(vxs_device_mesh *device_mesh, const solid *shape)
{
    float background = (float)(shape->band * shape->slope);
    test_model *model =
        test_model_create(&SIZED(vxs_grid_desc, .transform = shape->transform,
                                 .grid_class = VXS_CLASS_LEVEL_SET, .background = &background));
    vxs_box box = test_cube(-REACH - 1, REACH);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        double world[3];
        world_of(shape, test_box_coord(box, i), world);
        float value = (float)(shape->slope * shape->distance(world));
        bool active = fabsf(value) < background;
        value = active ? value : copysignf(background, value);
        test_model_set(model, test_box_coord(box, i), &value, active);
    }
    return test_model_grid(model, device_mesh);
}

/* The gradient of the exact distance, and half its Laplacian, by differences too fine to err. */
static double exact_at(const solid *shape, const double world[3], double normal[3])
{
    const double step = 1e-3;
    double mean = 0;
    for (int axis = 0; axis < 3; axis++) {
        double lower[] = {world[0], world[1], world[2]};
        double upper[] = {world[0], world[1], world[2]};
        lower[axis] -= step;
        upper[axis] += step;
        normal[axis] = (shape->distance(upper) - shape->distance(lower)) / (2 * step);
        mean += (shape->distance(upper) + shape->distance(lower) - 2 * shape->distance(world)) /
                (2 * step * step);
    }
    return mean;
}

static const test_model *operated(test_operator kind, const vxs_grid *grid)
{
    vxs_grid *result = MAKE_GRID(test_operate, kind, grid);
    test_record_grid(result);
    CHECK(isfinite(test_grid_statistics(result).mean[0]));
    CHECK_EQUAL(test_grid_statistics(result).active_voxels,
                test_grid_statistics(grid).active_voxels);
    return test_model_read(result);
}

static double component(const test_model *model, vxs_coord at, int channel)
{
    return test_model_number(model, test_model_at(model, at).value, (uint32_t)channel);
}

/* Whether a cube's edges are far enough that only one face matters. */
static bool faces_cube(const double world[3])
{
    return (fabs(world[0]) > 3) + (fabs(world[1]) > 3) + (fabs(world[2]) > 3) == 1;
}

static void check_solid(vxs_device_mesh *device_mesh, const solid *shape)
{
    const vxs_grid *grid = level_set_of(device_mesh, shape);
    const test_model *gradient = operated(TEST_GRADIENT, grid);
    const test_model *curvature = operated(TEST_MEAN_CURVATURE, grid);
    const test_model *laplacian = operated(TEST_SCALAR_LAPLACIAN, grid);
    vxs_box box = test_cube(MARGIN - REACH, REACH - MARGIN);
    double worst[3] = {0};
    for (size_t i = 0; test_is_first_machine() && i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        double world[3];
        double normal[3];
        world_of(shape, at, world);
        if (!test_model_at(curvature, at).active ||
            (shape->distance == cube && !faces_cube(world))) {
            continue;
        }
        double mean = exact_at(shape, world, normal);
        worst[0] = fmax(worst[0], fabs(component(curvature, at, 0) - mean));
        worst[1] = fmax(worst[1], fabs(component(laplacian, at, 0) / (2 * shape->slope) - mean));
        for (int c = 0; c < 3; c++) {
            worst[2] = fmax(worst[2], fabs(component(gradient, at, c) / shape->slope - normal[c]));
        }
    }
    test_context("%s", shape->name);
    CHECK_NEAR(worst[0], 0, shape->curvature);
    CHECK_NEAR(worst[1], 0, shape->curvature);
    CHECK_NEAR(worst[2], 0, shape->gradient);
}

static void solids_have_their_exact_derivatives(vxs_device_mesh *device_mesh)
{
    static const solid solids[] = {
        {"sphere", sphere, &cubes, 1.5, 1, 0.0002, 0.001},
        {"cavity", cavity, &cubes, 1.5, 1, 0.0002, 0.001},
        {"gentle sphere", gentle_sphere, &cubes, 1.5, 1, 2e-05, 0.0001},
        {"cylinder", cylinder, &cubes, 1.5, 1, 0.0005, 0.003},
        {"torus", torus, &cubes, 1.5, 1, 0.002, 0.005},
        {"cube", cube, &cubes, 1.5, 1, 1e-05, 1e-05},
        {"turned cube", cube, &turned, 1.5, 1, 1e-05, 1e-05},
        {"band of 2", sphere, &cubes, 1, 1, 0.0002, 0.001},
        {"band of 2 on a torus", torus, &turned, 1, 1, 0.004, 0.005},
        {"band of 1.5", sphere, &cubes, 0.75, 1, 0.001, 0.002},
        {"turned", sphere, &turned, 1.5, 1, 0.0002, 0.002},
        {"bricks", sphere, &bricks, 1.5, 1, 0.002, 0.003},
        {"slices", sphere, &slices, 1.2, 1, 0.008, 0.005},
        {"sheared", sphere, &sheared, 1.5, 1, 0.0002, 0.002},
        {"steep", sphere, &cubes, 1.5, 1000, 0.0002, 0.001},
        {"shallow", sphere, &cubes, 1.5, 0.01, 0.0002, 0.001},
    };
    for (size_t i = 0; i < TEST_COUNT(solids); i++) {
        check_solid(device_mesh, &solids[i]);
    }
}

static vxs_grid *ball(vxs_device_mesh *device_mesh, double scale)
{
    return MAKE_GRID(vxs_shape_sphere, device_mesh, 10 * scale,
                     &SIZED(vxs_shape_options, .voxel_size = 0.5 * scale));
}

static void curvature_follows_the_scale_of_the_world(vxs_device_mesh *device_mesh)
{
    const double scales[] = {1e-25, 1, 1e25};
    for (size_t i = 0; i < TEST_COUNT(scales); i++) {
        vxs_statistics found = test_grid_statistics(
            MAKE_GRID(vxs_grid_mean_curvature, ball(device_mesh, scales[i]), NULL));
        CHECK_NEAR(found.min[0] * scales[i], 1 / 11.5, 5e-4);
        CHECK_NEAR(found.max[0] * scales[i], 1 / 8.5, 5e-4);
    }
}

static void a_staggered_gradient_is_the_normal_on_each_face(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = MAKE_GRID(vxs_grid_gradient, ball(device_mesh, 1),
                               &SIZED(vxs_gradient_options, .staggered = true));
    test_record_grid(grid);
    const test_model *found = test_model_read(grid);
    vxs_box box = test_cube(-23, 23);
    for (size_t i = 0; test_is_first_machine() && i < 3 * test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i / 3);
        double face[] = {at.x, at.y, at.z};
        face[i % 3] -= 0.5;
        if (test_model_at(found, at).active) {
            CHECK_NEAR(component(found, at, (int)(i % 3)),
                       face[i % 3] / hypot(hypot(face[0], face[1]), face[2]), 2e-3);
        }
    }
}

/* Near the surface, a level set gets the bits of any other grid. Further out, no crease is much
 * sharper than a voxel, and no slope steeper than a distance's. */
static void creases_stay_within_bounds(vxs_device_mesh *device_mesh)
{
    const solid shape = {"cube", cube, &turned, 1.5, 1, 0, 0};
    const vxs_grid *grid = level_set_of(device_mesh, &shape);
    vxs_grid_desc fog = test_grid_desc(grid);
    fog.grid_class = VXS_CLASS_FOG;
    const test_model *values = test_model_read(grid);
    const test_model *plain =
        operated(TEST_MEAN_CURVATURE, MAKE_GRID(vxs_grid_relabel, grid, &fog));
    const test_model *curvature = operated(TEST_MEAN_CURVATURE, grid);
    const test_model *length = operated(TEST_MAGNITUDE, MAKE_GRID(vxs_grid_gradient, grid, NULL));
    vxs_box box = test_cube(-REACH, REACH);
    for (size_t i = 0; test_is_first_machine() && i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        if (fabsf(test_float_at(values, at)) < 0.75F) {
            CHECK_EXACT(test_float_at(curvature, at), test_float_at(plain, at));
        } else if (test_float_at(curvature, at) != test_float_at(plain, at)) {
            CHECK_NEAR(test_float_at(curvature, at), 1.75, 2.25);
            CHECK_NEAR(test_float_at(length, at), 0.75, 0.26);
        }
    }
}

TEST_MAIN(TEST_LARGE(solids_have_their_exact_derivatives),
          TEST(curvature_follows_the_scale_of_the_world),
          TEST(a_staggered_gradient_is_the_normal_on_each_face),
          TEST_LARGE(creases_stay_within_bounds))
