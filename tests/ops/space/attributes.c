/* Attributes of vertices: keeping, moving, joining and sampling them. */
#include "../../support/attributes.h"

static const float CORNERS[] = {0, 0, 0, 1, 0, 0, 0, 1, 0};

static vxs_trimesh *triangle_at(vxs_device_mesh *device_mesh, double x)
{
    return MAKE_TRIMESH(vxs_trimesh_create, device_mesh,
                        &SIZED(vxs_trimesh_data, .vertex_count = 3, .triangle_count = 1,
                               .origin = {x}, .positions = CORNERS,
                               .triangles = (uint32_t[]){0, 1, 2}, .line_count = 1,
                               .lines = &(vxs_line){{2, 0}, {1, 3}}));
}

static void setting_and_removing_leave_the_source_alone(vxs_device_mesh *device_mesh)
{
    vxs_trimesh *one =
        test_with_attribute(triangle_at(device_mesh, 0), PLAIN("a"), (float[]){1, 2, 3});
    vxs_trimesh *two =
        test_with_attribute(one, PLAIN("b", .type = VXS_TYPE_INT8), (int8_t[]){4, 5, 6});
    vxs_trimesh *changed =
        test_with_attribute(two, PLAIN("a", .type = VXS_TYPE_DOUBLE), (double[]){7, 8, 9});
    vxs_trimesh *fewer = MAKE_TRIMESH(vxs_trimesh_remove_attribute, changed, 0);
    CHECK(vxs_trimesh_attribute_count(one) == 1 && vxs_trimesh_attribute_count(changed) == 2);
    CHECK_VALUES(two, PLAIN("a"), float, 1, 2, 3);
    CHECK_VALUES(changed, PLAIN("a", .type = VXS_TYPE_DOUBLE), double, 7, 8, 9);
    CHECK_VALUES(fewer, PLAIN("b", .type = VXS_TYPE_INT8), int8_t, 4, 5, 6);
    uint64_t next = 0;
    for (uint32_t device = 0; device < test_describe(device_mesh).device_count; device++) {
        vxs_segment segment = {.struct_size = sizeof segment};
        CHECK_OK(vxs_trimesh_attribute_segment(changed, 0, device, &segment));
        CHECK_EQUAL(segment.first, next);
        next += segment.count;
    }
    CHECK_EQUAL(next, 3);
    CHECK_ERROR(vxs_trimesh_find_attribute(fewer, "a", &(size_t){0}), VXS_ERROR_ARGUMENT,
                "the vertices have: b");
}

static void faulty_attributes_are_refused(vxs_device_mesh *device_mesh)
{
    const struct {
        vxs_attribute desc;
        const char *words;
    } faults[] = {{PLAIN(""), "needs a name"},
                  {PLAIN("a", .type = VXS_TYPE_MASK), "type of numbers"},
                  {PLAIN("a", .channels = 1025), "the limit"},
                  {VECTOR("a", .type = VXS_TYPE_INT32), "suit its role"},
                  {COLOR(2), "suit its role"},
                  {PLAIN("a", .type = VXS_TYPE_UINT32, .role = VXS_ROLE_STRING, .string_count = 1,
                         .strings = (const char *[]){"x"}),
                   "picks string 1"}};
    for (size_t i = 0; i < TEST_COUNT(faults); i++) {
        vxs_attribute desc = faults[i].desc;
        desc.struct_size = sizeof desc;
        CHECK_ERROR(vxs_trimesh_set_attribute(triangle_at(device_mesh, 0), &desc,
                                              (uint32_t[9]){0, 0, 1}, VXS_MEMORY_HOST,
                                              &(vxs_trimesh *){NULL}),
                    VXS_ERROR_ARGUMENT, faults[i].words);
    }
}

static void a_copy_on_other_devices_has_everything(vxs_device_mesh *device_mesh)
{
    vxs_device_mesh *cpu =
        test_make_device_mesh(&SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU));
    vxs_trimesh *source = test_with_every_attribute(triangle_at(cpu, 5), 1);
    vxs_trimesh *copy = MAKE_TRIMESH(vxs_trimesh_copy, source, device_mesh, NULL);
    test_check_same_attributes(MAKE_TRIMESH(vxs_trimesh_copy, copy, cpu, NULL), source);
    float positions[9];
    CHECK_OK(vxs_trimesh_read(copy, VXS_TRIMESH_POSITIONS, 0, 3, positions, VXS_MEMORY_HOST));
    CHECK_BYTES(positions, CORNERS, sizeof positions);
    vxs_trimesh_info info = test_trimesh_info(copy);
    CHECK(vxs_trimesh_device_mesh(copy) == device_mesh && info.origin[0] == 5 &&
          info.line_count == 1 && info.triangle_count == 1);
}

static void attributes_move_by_role(vxs_device_mesh *device_mesh)
{
    const vxs_attribute normal = PLAIN("n", .channels = 3, .role = VXS_ROLE_NORMAL);
    const vxs_attribute place =
        PLAIN("p", .type = VXS_TYPE_DOUBLE, .channels = 3, .role = VXS_ROLE_POSITION);
    vxs_trimesh *point =
        test_with_attribute(test_points(device_mesh, CORNERS, 1), VECTOR("v"), (float[]){1, 2, 3});
    point = test_with_attribute(point, normal, (float[]){6, 4, 0});
    point = test_with_attribute(point, place, (double[]){1, 2, 1 + 0x1p-40});
    point = test_with_attribute(point, COLOR(3), (float[]){1, 2, 3});
    vxs_trimesh *moved = MAKE_TRIMESH(
        vxs_trimesh_transform, point,
        &SIZED(vxs_motion, .scale = {2, 1, 1}, .rotate = {0, 0, 90}, .translate = {10, 20, 30}),
        NULL);
    CHECK_VALUES(moved, VECTOR("v"), float, -2, 2, 3);
    CHECK_VALUES(moved, normal, float, -0.8F, 0.6F, 0);
    CHECK_VALUES(moved, place, double, 8, 22, 31 + 0x1p-40);
    CHECK_VALUES(moved, COLOR(3), float, 1, 2, 3);
    vxs_trimesh *flipped = MAKE_TRIMESH(vxs_trimesh_flip, point, NULL);
    CHECK_VALUES(flipped, normal, float, -6, -4, 0);
    CHECK_VALUES(flipped, VECTOR("v"), float, 1, 2, 3);
}

static vxs_trimesh *join(const vxs_trimesh *a, const vxs_trimesh *b)
{
    const vxs_trimesh *parts[] = {test_points(vxs_trimesh_device_mesh(a), NULL, 0), a, b};
    return MAKE_TRIMESH(vxs_trimesh_join, parts, 3, NULL);
}

static void joining_renumbers_and_shifts(vxs_device_mesh *device_mesh)
{
    vxs_trimesh *whole = join(triangle_at(device_mesh, 100), triangle_at(device_mesh, 104));
    float positions[18];
    uint32_t corners[6];
    vxs_line lines[2];
    CHECK_OK(vxs_trimesh_read(whole, VXS_TRIMESH_POSITIONS, 0, 6, positions, VXS_MEMORY_HOST));
    CHECK_OK(vxs_trimesh_read(whole, VXS_TRIMESH_TRIANGLES, 0, 2, corners, VXS_MEMORY_HOST));
    CHECK_OK(vxs_trimesh_read(whole, VXS_TRIMESH_LINES, 0, 2, lines, VXS_MEMORY_HOST));
    CHECK_EXACT(test_trimesh_info(whole).origin[0], 100);
    CHECK_BYTES(positions, ((float[]){0, 0, 0, 1, 0, 0, 0, 1, 0, 4, 0, 0, 5, 0, 0, 4, 1, 0}),
                sizeof positions);
    CHECK_BYTES(corners, ((uint32_t[]){0, 1, 2, 3, 4, 5}), sizeof corners);
    CHECK_BYTES(lines, ((vxs_line[]){{{2, 0}, {1, 3}}, {{5, 3}, {1, 3}}}), sizeof lines);
    CHECK_STRING(test_take_warnings(), "");
    join(whole, triangle_at(device_mesh, 1e7 + 0.25));
    CHECK(strstr(test_take_warnings(), "rounded by up to 0.25"));
}

static void joining_loses_no_attribute(vxs_device_mesh *device_mesh)
{
    const vxs_attribute group = PLAIN("wet", .type = VXS_TYPE_BOOL, .role = VXS_ROLE_GROUP);
    vxs_trimesh *bare = test_points(device_mesh, CORNERS, 1),
                *a = test_points(device_mesh, CORNERS, 2);
    a = test_with_attribute(a, COLOR(3, .type = VXS_TYPE_UINT8), (uint8_t[]){255, 0, 0, 0, 255, 0});
    a = test_with_attribute(a, PLAIN("id", .type = VXS_TYPE_UINT32), (uint32_t[]){UINT32_MAX, 2});
    a = test_with_attribute(a, PLAIN("age", .type = VXS_TYPE_INT32), (int32_t[]){INT32_MAX, 2});
    vxs_trimesh *b = test_with_attribute(bare, COLOR(4), (float[]){0.5F, 0, 0, 0.25F});
    b = test_with_attribute(b, PLAIN("id", .type = VXS_TYPE_INT8), (int8_t[]){-1});
    b = test_with_attribute(test_with_attribute(b, PLAIN("age"), (float[]){0.5F}), group,
                            (uint8_t[]){1});
    vxs_trimesh *whole = join(a, b);
    CHECK_STRING(test_take_warnings(), "");
    whole = join(whole, bare);
    CHECK(strstr(test_take_warnings(),
                 "only some parts have the attribute 'Cd'; the others get white"));
    CHECK_VALUES(whole, COLOR(4), float, 1, 0, 0, 1, 0, 1, 0, 1, 0.5F, 0, 0, 0.25F, 1, 1, 1, 1);
    CHECK_VALUES(whole, PLAIN("id", .type = VXS_TYPE_INT64), int64_t, UINT32_MAX, 2, -1, 0);
    CHECK_VALUES(whole, PLAIN("age", .type = VXS_TYPE_DOUBLE), double, INT32_MAX, 2, 0.5, 0);
    CHECK_VALUES(whole, group, uint8_t, 0, 0, 1, 0);
    const vxs_trimesh *unlike[] = {a, test_with_attribute(bare, VECTOR("age"), CORNERS)};
    CHECK_ERROR(vxs_trimesh_join(unlike, 2, NULL, &(vxs_trimesh *){NULL}), VXS_ERROR_ARGUMENT,
                "'age' is plain with 1 channel in one part");
}

#define STRINGS(...)                                                                               \
    PLAIN("s", .type = VXS_TYPE_UINT32, .role = VXS_ROLE_STRING,                                   \
          .strings = (const char *[]){__VA_ARGS__},                                                \
          .string_count = TEST_COUNT(((const char *[]){__VA_ARGS__})))

static void joining_merges_strings(vxs_device_mesh *device_mesh)
{
    vxs_trimesh *two = test_points(device_mesh, CORNERS, 2);
    vxs_trimesh *a = test_with_attribute(two, STRINGS("sand", "foam"), (uint32_t[]){1, 0});
    vxs_trimesh *b = test_with_attribute(two, STRINGS("air", "foam", "air"), (uint32_t[]){1, 2});
    const vxs_trimesh *parts[] = {a, two, b};
    test_check_same_attributes(MAKE_TRIMESH(vxs_trimesh_join, parts, 3, NULL),
                               test_with_attribute(test_points(device_mesh, (float[18]){0}, 6),
                                                   STRINGS("sand", "foam", "air", ""),
                                                   (uint32_t[]){1, 0, 3, 3, 1, 2}));
}

static vxs_trimesh *sample(const test_model *model, const float *positions, uint64_t count,
                           vxs_device_mesh *device_mesh)
{
    return MAKE_TRIMESH(vxs_trimesh_sample_grid, test_points(device_mesh, positions, count),
                        test_model_grid(model, device_mesh), NULL);
}

/* Linear in the world, and so in any affine index space. */
static double wind(const double at[3], int channel)
{
    return (channel + 1) * at[0] - 2 * at[1] + channel * at[2];
}

static test_model *wind_model(const vxs_transform *transform, bool is_staggered)
{
    test_model *model = test_model_create(
        &SIZED(vxs_grid_desc, .name = "vel", .channels = 3, .transform = transform,
               .grid_class = is_staggered ? VXS_CLASS_STAGGERED : VXS_CLASS_UNKNOWN));
    vxs_box box = test_cube(-10, 10);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        float value[3];
        for (int c = 0; c < 3; c++) {
            double index[3] = {at.x, at.y, at.z}, world[3];
            index[c] -= is_staggered ? 0.5 : 0;
            for (int r = 0; r < 3; r++) {
                const double *row = transform->matrix[r];
                world[r] = row[0] * index[0] + row[1] * index[1] + row[2] * index[2] + row[3];
            }
            value[c] = (float)wind(world, c);
        }
        test_model_set(model, at, value, true);
    }
    return model;
}

static float *random_positions(size_t count, double reach)
{
    float *positions = test_alloc(3 * count, sizeof(float));
    test_random random = {count};
    for (size_t i = 0; i < 3 * count; i++) {
        positions[i] = (float)test_random_real(&random, -reach, reach);
    }
    return positions;
}

static void a_linear_velocity_is_sampled_exactly(vxs_device_mesh *device_mesh)
{
    enum { COUNT = 500 };
    vxs_transform turned = vxs_transform_uniform(0.5);
    CHECK_OK(vxs_transform_moved(
        &turned,
        &SIZED(vxs_motion, .scale = {1, -2, 1.5}, .rotate = {20, 30, 40}, .translate = {0.3}),
        &turned));
    const float *positions = random_positions(COUNT, 2);
    for (int is_staggered = 0; is_staggered < 2; is_staggered++) {
        const float *values = test_attribute_values(
            sample(wind_model(&turned, is_staggered), positions, COUNT, device_mesh),
            VECTOR("vel"));
        for (size_t i = 0; i < 3 * (size_t)COUNT; i++) {
            const float *at = positions + i / 3 * 3;
            CHECK_NEAR(values[i], wind((double[]){at[0], at[1], at[2]}, (int)(i % 3)), 5e-6);
        }
        test_record_bytes(values, sizeof(float[COUNT][3]));
    }
}

/* The manual's rule, by brute force. False if no active voxel is near. */
static bool expected_sample(const test_model *model, const float at[3], uint32_t channel,
                            double *value)
{
    vxs_coord low = {(int32_t)floorf(at[0]), (int32_t)floorf(at[1]), (int32_t)floorf(at[2])};
    vxs_box box =
        test_box_grown((vxs_box){low, {low.x + 1, low.y + 1, low.z + 1}}, (vxs_coord){3, 3, 3});
    double sum = 0, weights = 0, least = INFINITY, heaviest = 0;
    *value = test_model_number(model, model->desc.background, channel);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord xyz = test_box_coord(box, i);
        test_voxel voxel = test_model_at(model, xyz);
        double x = fabs(xyz.x - (double)at[0]), y = fabs(xyz.y - (double)at[1]),
               z = fabs(xyz.z - (double)at[2]);
        double weight = voxel.active * fmax(1 - x, 0) * fmax(1 - y, 0) * fmax(1 - z, 0);
        if (voxel.active &&
            (weight > heaviest || (weights == 0 && x * x + y * y + z * z < least))) {
            *value = test_model_number(model, voxel.value, channel);
            least = x * x + y * y + z * z;
            heaviest = weight;
        }
        sum += weight * test_model_number(model, voxel.value, channel);
        weights += weight;
    }
    *value = weights > 0 && vxs_type_info_of(model->desc.type)->kind == VXS_KIND_REAL
                 ? sum / weights
                 : *value;
    return isfinite(least);
}

static void only_active_voxels_are_sampled(vxs_device_mesh *device_mesh)
{
    enum { COUNT = 200 };
    const test_recipe recipes[] = {
        {.seed = 1, .channels = 5, .active_tiles = 8, .inactive_tiles = 8},
        {.seed = 2, .type = VXS_TYPE_HALF, .channels = 1},
        {.seed = 3, .type = VXS_TYPE_DOUBLE, .channels = 2},
        {.seed = 4, .type = VXS_TYPE_INT32, .channels = 1, .active_tiles = 8}};
    const float *positions = random_positions(COUNT, 19);
    for (const test_recipe *recipe = recipes; recipe < recipes + TEST_COUNT(recipes); recipe++) {
        test_model *model = test_model_random(recipe);
        model->desc.name = "a";
        vxs_type type = recipe->type == VXS_TYPE_HALF ? VXS_TYPE_FLOAT : recipe->type;
        size_t size = vxs_type_info_of(type)->size, count = (size_t)COUNT * recipe->channels;
        const char *values =
            test_attribute_values(sample(model, positions, COUNT, device_mesh),
                                  PLAIN("a", .type = type, .channels = recipe->channels));
        test_record_bytes(values, count * size);
        bool all_are_near = true;
        for (size_t i = 0; test_is_first_machine() && i < count; i++) {
            double expected = 0;
            all_are_near &= expected_sample(model, positions + i / recipe->channels * 3,
                                            (uint32_t)(i % recipe->channels), &expected);
            CHECK_NEAR(vxs_type_to_double(type, values + i * size), expected, 1e-5);
        }
        const char *warnings = test_take_warnings();
        CHECK(all_are_near || strstr(warnings, "get its background"));
    }
}

static void fog_fades_where_a_color_does_not(vxs_device_mesh *device_mesh)
{
    const float positions[] = {0.75F, 0, 0, 0, -3, 0};
    test_model *fog =
        test_model_create(&SIZED(vxs_grid_desc, .name = "density", .grid_class = VXS_CLASS_FOG));
    test_model *color = test_model_create(&SIZED(vxs_grid_desc, .name = "Cd", .channels = 3));
    test_model_set(fog, (vxs_coord){0}, &(float){1}, true);
    test_model_set(color, (vxs_coord){0}, (float[]){1, 0.5F, 0}, true);
    CHECK_VALUES(sample(fog, positions, 2, device_mesh), PLAIN("density"), float, 0.25F, 0);
    CHECK_VALUES(sample(color, positions, 2, device_mesh), COLOR(3), float, 1, 0.5F, 0, 1, 0.5F, 0);
    CHECK_STRING(test_take_warnings(), "");
}

/* A soft spot on one face of the box, and a sharp stripe across the others. */
static double paint(const double at[3])
{
    double squared = at[0] * at[0] + at[1] * at[1];
    return at[2] > 0 ? 0.2 + 0.8 * exp(-squared / 30) : fabs(at[0] + 0.4 * at[1]) < 3 ? 1 : 0.2;
}

static vxs_grid *painted_grid(vxs_device_mesh *device_mesh)
{
    test_model *model = test_model_create(&SIZED(vxs_grid_desc, .name = "Cd", .channels = 3));
    vxs_box box = {{-17, -17, -5}, {17, 17, 5}};
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        test_model_set(model, at, (float[3]){(float)paint((double[]){at.x, at.y, at.z})}, true);
    }
    return test_model_grid(model, device_mesh);
}

/* The largest difference between the red at the middle of a triangle and the grid's there. */
static double color_error(const vxs_trimesh *mesh, const vxs_grid *colors)
{
    vxs_trimesh_info info = test_trimesh_info(mesh);
    const float *shown = test_attribute_values(mesh, COLOR(3));
    float *positions = test_alloc(3 * info.vertex_count, sizeof(float));
    float *middles = test_alloc(3 * info.triangle_count, sizeof(float));
    size_t corner_count = 3 * info.triangle_count;
    uint32_t *corners = test_alloc(corner_count, sizeof(uint32_t));
    CHECK_OK(vxs_trimesh_read(mesh, VXS_TRIMESH_POSITIONS, 0, info.vertex_count, positions,
                              VXS_MEMORY_HOST));
    CHECK_OK(vxs_trimesh_read(mesh, VXS_TRIMESH_TRIANGLES, 0, info.triangle_count, corners,
                              VXS_MEMORY_HOST));
    test_record_bytes(positions, 3 * info.vertex_count * sizeof(float));
    for (size_t i = 0; i < 3 * corner_count; i++) {
        middles[i / 9 * 3 + i % 3] += positions[3 * (size_t)corners[i / 3] + i % 3] / 3;
    }
    const float *exact = test_attribute_values(
        MAKE_TRIMESH(vxs_trimesh_sample_grid,
                     test_points(vxs_trimesh_device_mesh(mesh), middles, info.triangle_count),
                     colors, NULL),
        COLOR(3));
    double most = 0;
    for (size_t i = 0; i < corner_count; i += 3) {
        float sum = shown[3 * (size_t)corners[i]] + shown[3 * (size_t)corners[i + 1]] +
                    shown[3 * (size_t)corners[i + 2]];
        most = fmax(most, fabs((double)(sum / 3 - exact[i])));
    }
    return most;
}

static void a_small_mesh_still_shows_its_colors(vxs_device_mesh *device_mesh)
{
    const vxs_grid *box = MAKE_GRID(vxs_shape_box, device_mesh, (double[]){30.5, 30.5, 6.5},
                                    &SIZED(vxs_shape_options, .voxel_size = 1));
    const vxs_grid *colors = painted_grid(device_mesh);
    vxs_meshing_options options = {
        .struct_size = sizeof options, .attribute_count = 1, .attributes = &colors};
    vxs_trimesh *full = MAKE_TRIMESH(vxs_grid_to_trimesh, box, &options);
    options.tolerance.value = 0.2;
    vxs_trimesh *small = MAKE_TRIMESH(vxs_grid_to_trimesh, box, &options);
    CHECK(test_trimesh_info(small).triangle_count < test_trimesh_info(full).triangle_count / 3);
    CHECK(color_error(small, colors) < color_error(full, colors) + 0.05);
    options.triangles = 150;
    CHECK(test_trimesh_info(MAKE_TRIMESH(vxs_grid_to_trimesh, box, &options)).triangle_count <=
          150);
}

TEST_MAIN(TEST(setting_and_removing_leave_the_source_alone), TEST(faulty_attributes_are_refused),
          TEST(a_copy_on_other_devices_has_everything), TEST(attributes_move_by_role),
          TEST(joining_renumbers_and_shifts), TEST(joining_loses_no_attribute),
          TEST(joining_merges_strings), TEST(a_linear_velocity_is_sampled_exactly),
          TEST(only_active_voxels_are_sampled), TEST(fog_fades_where_a_color_does_not),
          TEST_LARGE(a_small_mesh_still_shows_its_colors))
