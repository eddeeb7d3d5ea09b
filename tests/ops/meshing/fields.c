/* Meshes of arbitrary fields, against the crossings that a model has. */
#include "../../support/samples.h"
#include "crossings.h"

#include <float.h>

static bool is_inside(const test_model *model, vxs_coord at, const vxs_meshing_options *options)
{
    float value = test_float_at(model, at);
    return options->inside == VXS_INSIDE_BELOW ? value < (float)options->iso
                                               : value > (float)options->iso;
}

static vxs_coord stepped(vxs_coord at, int axis)
{
    return (vxs_coord){at.x + (axis == 0), at.y + (axis == 1), at.z + (axis == 2)};
}

static size_t count_crossings(const test_model *model, vxs_box box,
                              const vxs_meshing_options *options)
{
    size_t count = 0;
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        bool inside = is_inside(model, at, options);
        for (int axis = 0; axis < 3; axis++) {
            count += inside != is_inside(model, stepped(at, axis), options);
        }
    }
    return count;
}

/* Each vertex is on a cut edge, where the line between its ends' values meets the iso-value. */
static void check_crossings(const test_surface *surface, const test_model *model,
                            const vxs_meshing_options *options)
{
    for (size_t vertex = 0; vertex < surface->vertex_count; vertex++) {
        double at[3];
        test_surface_vertex(surface, vertex, at);
        vxs_coord start = {(int32_t)floor(at[0]), (int32_t)floor(at[1]), (int32_t)floor(at[2])};
        CHECK_EQUAL((at[0] != start.x) + (at[1] != start.y) + (at[2] != start.z), 1);
        int axis = at[0] != start.x ? 0 : at[1] != start.y ? 1 : 2;
        vxs_coord end = stepped(start, axis);
        CHECK(is_inside(model, start, options) != is_inside(model, end, options));
        double from = (double)test_float_at(model, start);
        double rise = (double)test_float_at(model, end) - from;
        CHECK_NEAR(at[axis] - floor(at[axis]), isfinite(rise) ? (options->iso - from) / rise : 0.5,
                   0.001);
    }
}

/* The model's surface must lie within the box. */
static vxs_trimesh *check_model(vxs_device_mesh *device_mesh, const test_model *model, vxs_box box,
                                const vxs_meshing_options *options)
{
    vxs_trimesh *trimesh = test_mesh_grid(test_model_grid(model, device_mesh), options);
    test_record_trimesh(trimesh);
    if (test_is_first_machine()) {
        test_surface surface = test_surface_of(trimesh);
        test_check_manifold(trimesh);
        check_crossings(&surface, model, options);
        if (surface.triangle_count < 100000) {
            test_check_no_crossings(trimesh);
        }
        CHECK_EQUAL(surface.vertex_count,
                    count_crossings(model, test_box_grown(box, (vxs_coord){1, 1, 1}), options));
        bool hollow = is_inside(model, (vxs_coord){INT32_MAX, 0, 0}, options);
        CHECK(hollow ? test_trimesh_volume(trimesh) < 0 : test_trimesh_volume(trimesh) > 0);
    }
    return trimesh;
}

static vxs_meshing_options options_of(double iso, vxs_inside inside)
{
    return SIZED(vxs_meshing_options, .iso = iso, .inside = inside, .normals = true);
}

static void random_leaves_and_tiles_give_manifolds(vxs_device_mesh *device_mesh)
{
    for (uint64_t seed = 1; seed <= 4; seed++) {
        test_context("seed %d", (int)seed);
        test_model *model =
            test_model_random(&(test_recipe){.seed = seed, .active_tiles = 8, .inactive_tiles = 8});
        vxs_meshing_options options =
            options_of(seed < 3 ? 0.25 : -0.5, seed % 2 ? VXS_INSIDE_BELOW : VXS_INSIDE_ABOVE);
        check_model(device_mesh, model, test_cube(-16, 15), &options);
    }
}

static test_model *model_from(const float *palette, int32_t count, vxs_box box, uint64_t seed)
{
    test_random random = {seed};
    test_model *model = test_float_model(0);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        test_model_set(model, test_box_coord(box, i),
                       &palette[test_random_int(&random, 0, count - 1)], i % 3);
    }
    return model;
}

static void values_equal_to_the_iso_value_are_outside(vxs_device_mesh *device_mesh)
{
    static const float palette[] = {0, 1, 2, 2};
    test_model *model = model_from(palette, TEST_COUNT(palette), test_cube(-9, 4), 5);
    for (vxs_inside inside = VXS_INSIDE_BELOW; inside <= VXS_INSIDE_ABOVE; inside++) {
        vxs_meshing_options options = options_of(1, inside);
        check_model(device_mesh, model, test_cube(-9, 4), &options);
    }
}

static void wild_values_give_finite_vertices(vxs_device_mesh *device_mesh)
{
    static const float palette[] = {NAN, INFINITY, -INFINITY, FLT_MAX, -FLT_MAX, 1e-44F, -1e-44F,
                                    0,   -0.0F,    1,         -1,      1,        -1,     1};
    test_model *model = model_from(palette, TEST_COUNT(palette), test_cube(-7, 4), 6);
    for (vxs_inside inside = VXS_INSIDE_BELOW; inside <= VXS_INSIDE_ABOVE; inside++) {
        vxs_meshing_options options = options_of(0, inside);
        check_model(device_mesh, model, test_cube(-7, 4), &options);
    }
}

/* Two cubes that share a face, with every choice of their twelve corners, along each axis. */
static void every_pair_of_cubes_is_manifold(void)
{
    enum { PAIRS = 1 << 12, SIDE = 64 };
    vxs_device_mesh *device_mesh = test_cpu_device_mesh();
    for (int axis = 0; axis < 3; axis++) {
        test_model *model = test_float_model(0);
        for (int32_t i = 0; i < 12 * PAIRS; i++) {
            int32_t pair = i / 12;
            int32_t corner = i % 12;
            int32_t at[3] = {pair % 16 * 4 + corner / 4, pair / 16 % 16 * 4 + corner / 2 % 2,
                             pair / 256 * 4 + corner % 2};
            test_model_set(model, (vxs_coord){at[axis], at[(axis + 1) % 3], at[(axis + 2) % 3]},
                           &(float){(float)(pair >> corner & 1)}, true);
        }
        vxs_meshing_options options = options_of(0.5, VXS_INSIDE_ABOVE);
        check_model(device_mesh, model, test_cube(0, SIDE - 1), &options);
    }
}

/* What the mesh of a solid cube of voxels encloses, when it passes halfway to their neighbours. */
static double bevelled_volume(double side)
{
    return side * side * side - 12 * (side - 1) / 8 - 8 * (1.0 / 8 - 1.0 / 48);
}

static void a_lone_tile_is_a_bevelled_cube(vxs_device_mesh *device_mesh)
{
    static const vxs_tile tiles[] = {{{0, 0, 0}, 8, true},
                                     {{-8, 120, 4088}, 8, false},
                                     {{INT32_MAX - 7, INT32_MAX - 7, INT32_MIN + 8}, 8, true}};
    for (size_t i = 0; i < TEST_COUNT(tiles); i++) {
        test_model *model = test_float_model(0);
        test_model_add_tile(model, tiles[i], &(float){1});
        vxs_trimesh *trimesh = test_mesh_grid(test_model_grid(model, device_mesh),
                                              &SIZED(vxs_meshing_options, .iso = 0.5));
        test_record_trimesh(trimesh);
        test_check_manifold(trimesh);
        CHECK_NEAR(test_trimesh_volume(trimesh), bevelled_volume(8), 1e-9);
    }
}

/* A large tile, with small ones and leaves against its faces, edges and corners. */
static void tiles_of_unlike_sizes_meet_without_cracks(vxs_device_mesh *device_mesh)
{
    static const vxs_coord small[] = {{-8, 0, 0},    {-8, -8, 64},  {-8, -8, -8}, {128, 128, 128},
                                      {128, 40, 40}, {40, 128, -8}, {128, 48, 48}};
    test_model *model = test_float_model(0);
    test_model_add_tile(model, (vxs_tile){{0, 0, 0}, 128, true}, &(float){1});
    for (size_t i = 0; i < TEST_COUNT(small); i++) {
        test_model_add_tile(model, (vxs_tile){small[i], 8, i % 2}, &(float){0.75F + (float)i});
    }
    test_model_set(model, (vxs_coord){64, -1, 64}, &(float){2}, true);
    test_model_set(model, (vxs_coord){128, 128, 0}, &(float){2}, false);
    vxs_meshing_options options =
        SIZED(vxs_meshing_options, .iso = 0.5, .inside = VXS_INSIDE_ABOVE);
    vxs_trimesh *trimesh = check_model(device_mesh, model, test_cube(-8, 135), &options);
    /* What touches only along an edge or at a corner is a part of its own. */
    CHECK_EQUAL(test_euler_characteristic(trimesh), 2 * 6);
}

static void a_hollow_in_a_root_tile_is_found(vxs_device_mesh *device_mesh)
{
    test_model *model = test_float_model(1);
    test_model_add_tile(model, (vxs_tile){{-4096, 0, 0}, 4096, true}, &(float){2});
    test_model_add_tile(model, (vxs_tile){{0, 8, 8}, 8, true}, &(float){0});
    vxs_meshing_options options = options_of(0.5, VXS_INSIDE_ABOVE);
    vxs_trimesh *trimesh = check_model(device_mesh, model, test_cube(0, 15), &options);
    CHECK_EQUAL(test_euler_characteristic(trimesh), 2);
}

/* Ties and near ties, in two clumps that leave floats few bits for a voxel. */
static void distant_clumps_keep_their_vertices_apart(vxs_device_mesh *device_mesh)
{
    static const int32_t distances[] = {8000, 100000, 1000000};
    static const float palette[] = {0, 1e-9F, -1e-9F, 1, 1, -1};
    vxs_transform skewed = {.matrix = {{0.3, 0.1, 0, 5}, {-0.1, 0.3, 0.05, 0}, {0, 0.02, 0.3, 0}}};
    test_random random = {7};
    for (size_t i = 0; i < 2 * TEST_COUNT(distances); i++) {
        test_model *model =
            test_model_create(&SIZED(vxs_grid_desc, .transform = i % 2 ? &skewed : NULL));
        for (size_t voxel = 0; voxel < 1024; voxel++) {
            int32_t low = voxel < 512 ? -3 : distances[i / 2];
            test_model_set(model, test_leaf_coord((vxs_coord){low, low, low}, voxel % 512),
                           &palette[test_random_int(&random, 0, TEST_COUNT(palette) - 1)], true);
        }
        vxs_trimesh *trimesh = test_mesh_grid(test_model_grid(model, device_mesh), NULL);
        test_record_trimesh(trimesh);
        test_check_manifold(trimesh);
    }
}

/* A triangle in the plane z = 0, and another with that first corner and two more. */
static size_t crossings_with(uint32_t first, uint32_t second, const float a[3], const float b[3])
{
    float positions[6][3] = {{0, 0, 0},    {4, 0, 0},          {0, 4, 0},
                             {-1, -1, -1}, {a[0], a[1], a[2]}, {b[0], b[1], b[2]}};
    uint32_t triangles[2][3] = {{0, 1, 2}, {first, second, 5}};
    return test_count_crossings(&(test_surface){6, 2, {0}, positions, triangles, NULL});
}

static void the_checker_finds_crossings(void)
{
    CHECK_EQUAL(crossings_with(3, 4, (float[]){2, 2, 1}, (float[]){2, 1, -1}), 1);
    CHECK_EQUAL(crossings_with(3, 4, (float[]){1, 1, 0}, (float[]){2, 1, -1}), 1);
    CHECK_EQUAL(crossings_with(3, 4, (float[]){1, 1, -1e-6F}, (float[]){2, 1, -1}), 0);
    CHECK_EQUAL(crossings_with(0, 4, (float[]){1, 1, 1}, (float[]){1, 1, -1}), 1);
    CHECK_EQUAL(crossings_with(0, 4, (float[]){-1, 1, 1}, (float[]){-1, 1, -1}), 0);
    CHECK_EQUAL(crossings_with(0, 4, (float[]){9, 9, 0}, (float[]){-1, 9, 0}), 1);
    CHECK_EQUAL(crossings_with(0, 4, (float[]){-9, 9, 0}, (float[]){-1, 9, 0}), 0);
    CHECK_EQUAL(crossings_with(1, 0, (float[]){0, 0, 0}, (float[]){9, 1, 0}), 1);
    CHECK_EQUAL(crossings_with(1, 0, (float[]){0, 0, 0}, (float[]){9, -1, 0}), 0);
}

TEST_MAIN(TEST_PLAIN(the_checker_finds_crossings), TEST(random_leaves_and_tiles_give_manifolds),
          TEST(values_equal_to_the_iso_value_are_outside), TEST(wild_values_give_finite_vertices),
          TEST_PLAIN(every_pair_of_cubes_is_manifold), TEST(a_lone_tile_is_a_bevelled_cube),
          TEST_LARGE(tiles_of_unlike_sizes_meet_without_cracks),
          TEST(a_hollow_in_a_root_tile_is_found),
          TEST_LARGE(distant_clumps_keep_their_vertices_apart))
