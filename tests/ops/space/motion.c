/* Moving transforms, grids and trimeshes. */
#include "spaces.h"

/* It takes (x, y, z) to (10 - 4 y, 2 x, z). */
static const vxs_motion quarter_turn = {sizeof(vxs_motion), {2, 4, 1}, {0, 0, 90}, {10, 0, 0}};

static void rotations_are_exact_and_in_order(void)
{
    vxs_transform moved;
    vxs_transform unit = vxs_transform_uniform(1);
    CHECK_OK(vxs_transform_moved(&unit, &SIZED(vxs_motion, .rotate = {90, -270, 720}), &moved));
    const double turned[3][4] = {{0, 1, 0, 0}, {0, 0, -1, 0}, {-1, 0, 0, 0}};
    CHECK_BYTES(moved.matrix, turned, sizeof turned);
    for (int degrees = -400; degrees < 400; degrees += 7) {
        CHECK_OK(vxs_transform_moved(&unit, &SIZED(vxs_motion, .rotate = {0, 0, degrees}), &moved));
        CHECK_NEAR(moved.matrix[0][0], cos(degrees * acos(-1) / 180), 2e-15);
        CHECK_NEAR(moved.matrix[1][0], sin(degrees * acos(-1) / 180), 2e-15);
    }
    CHECK_ERROR(vxs_transform_moved(&unit, &SIZED(vxs_motion, .scale = {1, 0, 1}), &moved),
                VXS_ERROR_ARGUMENT, "scale");
    CHECK_ERROR(vxs_transform_moved(&unit, &SIZED(vxs_motion, .rotate = {NAN}), &moved),
                VXS_ERROR_ARGUMENT, "finite");
}

static void cubes_keep_square_axes_and_the_origin(void)
{
    vxs_transform cubes;
    vxs_transform own = {.matrix = {{0, -4, 0, 1}, {2, 0, 0, 2}, {0, 0, 3, 3}}};
    CHECK_OK(vxs_transform_cubic(&own, VOXELS(3), &cubes));
    const vxs_transform turned = {.matrix = {{0, -6, 0, 1}, {6, 0, 0, 2}, {0, 0, 6, 3}}};
    CHECK_BYTES(cubes.matrix, turned.matrix, sizeof cubes.matrix);
    own.matrix[2][0] = 1;
    CHECK_OK(vxs_transform_cubic(&own, WORLD(5), &cubes));
    const vxs_transform upright = {.matrix = {{5, 0, 0, 1}, {0, 5, 0, 2}, {0, 0, 5, 3}}};
    CHECK_BYTES(cubes.matrix, upright.matrix, sizeof cubes.matrix);
}

static void a_grid_of_any_type_shares_its_voxels(vxs_device_mesh *device_mesh)
{
    test_model *model = test_model_random(
        &(test_recipe){.seed = 1, .type = VXS_TYPE_INT32, .channels = 3, .active_tiles = 4096});
    vxs_grid *source = test_model_grid(model, device_mesh);
    uint64_t used = test_describe(device_mesh).used_bytes;
    vxs_grid *grid = MAKE_GRID(vxs_grid_transform, source, &quarter_turn, NULL, NULL);
    CHECK_EQUAL(test_describe(device_mesh).used_bytes, used);
    test_check_grid(grid, model);
    const double matrix[3][4] = {{0, -4, 0, 10}, {2, 0, 0, 0}, {0, 0, 1, 0}};
    CHECK_BYTES(test_grid_desc(grid).transform->matrix, matrix, sizeof matrix);
}

static vxs_grid *of_vector_type(const vxs_grid *grid, const char *type)
{
    vxs_metadata *metadata = test_make_metadata(NULL);
    CHECK_OK(vxs_metadata_set(metadata,
                              &(vxs_metadata_entry){"vector_type", "string", type, strlen(type)}));
    vxs_grid_desc desc = test_grid_desc(grid);
    desc.metadata = metadata;
    return MAKE_GRID(vxs_grid_relabel, grid, &desc);
}

static void vectors_follow_their_type(vxs_device_mesh *device_mesh)
{
    const float value[3] = {4, 4, 2};
    test_model *model = test_model_create(&SIZED(vxs_grid_desc, .channels = 3));
    test_model_set(model, (vxs_coord){-1, 0, 0}, value, true);
    test_model_add_tile(model, (vxs_tile){{4096, 0, 0}, 4096, true}, value);
    vxs_grid *source = test_model_grid(model, device_mesh);
    const struct {
        const char *type;
        double expected[3];
    } types[] = {{"invariant", {4, 4, 2}},
                 {"covariant", {-1, 2, 2}},
                 {"covariant normalize", {-1.0 / 3, 2.0 / 3, 2.0 / 3}},
                 {"contravariant relative", {-16, 8, 2}},
                 {"contravariant absolute", {-6, 8, 2}}};
    for (size_t i = 0; i < TEST_COUNT(types); i++) {
        test_context("%s", types[i].type);
        vxs_grid *grid = MAKE_GRID(vxs_grid_transform, of_vector_type(source, types[i].type),
                                   &quarter_turn, NULL, NULL);
        test_record_grid(grid);
        check_vector(grid, (vxs_coord){-1, 0, 0}, types[i].expected, 1e-7);
        check_vector(grid, (vxs_coord){5000, 9, 9}, types[i].expected, 1e-7);
        CHECK_EXACT(test_float_at(test_model_read(grid), (vxs_coord){-2, 0, 0}), 0);
    }
}

/* The velocity (y, 0, 0), turned by 90 degrees about z, is (0, -x, 0). */
static void a_staggered_velocity_turns(vxs_device_mesh *device_mesh)
{
    test_field shear = {.channels = 3, .rows = {{0, 1, 0, 0}}, .staggered = true};
    vxs_grid *grid =
        MAKE_GRID(vxs_grid_transform,
                  of_vector_type(test_field_grid(device_mesh, &shear), "contravariant relative"),
                  &SIZED(vxs_motion, .rotate = {0, 0, 90}), test_transform(4, 0, 0), NULL);
    test_record_grid(grid);
    CHECK_EQUAL(test_grid_desc(grid).grid_class, VXS_CLASS_STAGGERED);
    check_vector(grid, (vxs_coord){2, 1, 0}, (const double[]){0, -8, 0}, 1e-5);
}

static void release_trimesh(void *trimesh)
{
    vxs_trimesh_release(trimesh);
}

static void a_mirrored_trimesh_still_faces_outward(vxs_device_mesh *device_mesh)
{
    const float corners[] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1};
    const uint32_t faces[] = {0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3};
    vxs_trimesh *source = NULL;
    vxs_trimesh *moved = NULL;
    CHECK_OK(vxs_trimesh_create(device_mesh,
                                &SIZED(vxs_trimesh_data, .vertex_count = 4, .triangle_count = 4,
                                       .origin = {0, 1e9, 0}, .positions = corners,
                                       .triangles = faces, .normals = corners),
                                &source));
    test_defer(release_trimesh, source);
    vxs_motion mirror = quarter_turn;
    mirror.scale[2] = -3;
    CHECK_OK(vxs_trimesh_transform(source, &mirror, NULL, &moved));
    test_defer(release_trimesh, moved);
    vxs_trimesh_measures measured = {.struct_size = sizeof measured};
    CHECK_OK(vxs_trimesh_measure(moved, &measured));
    CHECK_NEAR(measured.volume, 4, 1e-6);
    CHECK_EXACT(measured.min[0], 6 - 4e9);
    CHECK_EXACT(measured.min[2], -3);
    float normal[3];
    CHECK_OK(vxs_trimesh_read(moved, VXS_TRIMESH_NORMALS, 2, 1, normal, VXS_MEMORY_HOST));
    CHECK(normal[0] == -1 && normal[1] == 0 && normal[2] == 0);
    mirror.scale[2] = 1e39;
    CHECK_ERROR(vxs_trimesh_transform(source, &mirror, NULL, &moved), VXS_ERROR_ARGUMENT,
                "not finite");
}

static void flipping_turns_faces_and_normals_and_moves_nothing(vxs_device_mesh *device_mesh)
{
    const float corners[] = {0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 3}, radii[] = {1, 2, 3, 4};
    const uint32_t faces[] = {0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3};
    vxs_trimesh *source = NULL;
    vxs_trimesh *flipped = NULL;
    CHECK_OK(vxs_trimesh_create(device_mesh,
                                &SIZED(vxs_trimesh_data, .vertex_count = 4, .triangle_count = 4,
                                       .origin = {0, 1e9, 0}, .positions = corners,
                                       .triangles = faces, .normals = corners, .radii = radii),
                                &source));
    vxs_status status = vxs_trimesh_flip(source, NULL, &flipped);
    vxs_trimesh_release(source);
    CHECK_OK(status);
    test_defer(release_trimesh, flipped);
    vxs_trimesh_measures measured = {.struct_size = sizeof measured};
    CHECK_OK(vxs_trimesh_measure(flipped, &measured));
    CHECK_NEAR(measured.volume, -1, 1e-6);
    CHECK_EXACT(measured.max[1], 1e9 + 2);
    CHECK_EQUAL(measured.open_edges + measured.misoriented_edges, 0);
    float values[12];
    CHECK_OK(vxs_trimesh_read(flipped, VXS_TRIMESH_POSITIONS, 0, 4, values, VXS_MEMORY_HOST));
    CHECK_BYTES(values, corners, sizeof corners);
    CHECK_OK(vxs_trimesh_read(flipped, VXS_TRIMESH_RADII, 0, 4, values, VXS_MEMORY_HOST));
    CHECK_BYTES(values, radii, sizeof radii);
    CHECK_OK(vxs_trimesh_read(flipped, VXS_TRIMESH_NORMALS, 0, 4, values, VXS_MEMORY_HOST));
    for (size_t i = 0; i < TEST_COUNT(values); i++) {
        CHECK(values[i] == -corners[i]);
    }
}

TEST_MAIN(TEST_PLAIN(rotations_are_exact_and_in_order),
          TEST_PLAIN(cubes_keep_square_axes_and_the_origin),
          TEST(a_grid_of_any_type_shares_its_voxels), TEST(vectors_follow_their_type),
          TEST(a_staggered_velocity_turns), TEST(a_mirrored_trimesh_still_faces_outward),
          TEST(flipping_turns_faces_and_normals_and_moves_nothing))
