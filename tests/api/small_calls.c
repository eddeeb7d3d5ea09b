/* Functions that other tests reach only through larger ones. */
#include "one_rank.h"

#include "../io/files.h"
#include "../support/samples.h"

#include <fcntl.h>
#include <unistd.h>

#define CHECK_VECTOR(vector, at_x, at_y, at_z)                                                     \
    (CHECK_NEAR((vector).x, at_x, 1e-5), CHECK_NEAR((vector).y, at_y, 1e-5),                       \
     CHECK_NEAR((vector).z, at_z, 1e-5))

static void release_view(void *grid)
{
    (void)vxs_grid_release_view(grid, 0, NULL);
}

/* The values x^2 + 2 y - 3 z, in voxels that a quarter turn about z and a scale of 2 place. */
static vxs_view view_of_a_parabola(void)
{
    vxs_transform transform = {.matrix = {{0, -2, 0, 10}, {2, 0, 0, 20}, {0, 0, 2, 30}}};
    test_model *model = test_model_create(&SIZED(vxs_grid_desc, .transform = &transform));
    vxs_box box = test_cube(0, 7);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        test_model_set(model, at, &(float){(float)(at.x * at.x + 2 * at.y - 3 * at.z)}, true);
    }
    vxs_grid *grid = test_model_grid(model, test_cpu(1));
    vxs_view view = {.struct_size = sizeof view};
    CHECK_OK(vxs_grid_acquire_view(grid, 0, NULL, &view));
    test_defer(release_view, grid);
    return view;
}

static void each_sampler_fits_a_parabola_in_its_own_way(void)
{
    vxs_view view = view_of_a_parabola();
    vxs_accessor accessor = vxs_accessor_of(&view);
    vxs_position at = vxs_position_of(vxs_double3_of(3.75, 2.5, 4.25));
    CHECK_VECTOR(vxs_position_nearest(at), 4, 3, 4);
    CHECK_EXACT(vxs_sample_nearest(&accessor, 0, at), 16 + 6 - 12);
    CHECK_EXACT(vxs_sample_triquadratic(&accessor, 0, at), 3.75 * 3.75 + 5 - 12.75);
    CHECK_VECTOR(vxs_gradient_nearest(&accessor, 0, at), 8, 2, -3);
    CHECK_VECTOR(vxs_gradient_trilinear(&accessor, 0, at), 16 - 9, 2, -3);
    CHECK_VECTOR(vxs_gradient_triquadratic(&accessor, 0, at), 7.5, 2, -3);
    CHECK_VECTOR(vxs_gradient_smooth(&accessor, 0, at), 7.5, 2, -3);
    CHECK_VECTOR(vxs_position_index(vxs_position_staggered(at, 0)), 4.25, 2.5, 4.25);
    CHECK_VECTOR(vxs_position_index(vxs_position_staggered(at, 1)), 3.75, 3, 4.25);
    CHECK_VECTOR(vxs_position_index(vxs_position_staggered(at, 2)), 3.75, 2.5, 4.75);
}

static void a_map_takes_points_directions_and_gradients(void)
{
    vxs_map map = view_of_a_parabola().map;
    CHECK_VECTOR(vxs_map_to_index(&map, vxs_double3_of(6, 22, 36)), 1, 2, 3);
    CHECK_VECTOR(vxs_map_direction_to_index(&map, vxs_double3_of(-4, 2, 6)), 1, 2, 3);
    vxs_position at = vxs_position_of(vxs_double3_of(1, 2, 3));
    CHECK_VECTOR(vxs_map_gradient_to_world(&map, at, vxs_float3_of(2, 4, 6)), -2, 1, 3);
}

static void a_voxel_has_its_place_in_a_leaf(void)
{
    CHECK_EQUAL(vxs_voxel_offset(vxs_coord_of(9, 18, 3)), 64 + 2 * 8 + 3);
    CHECK_EQUAL(vxs_voxel_offset(vxs_coord_of(-1, -8, INT32_MAX)), 7 * 64 + 7);
}

static void a_ray_is_clipped_to_a_box(void)
{
    vxs_double3 low = vxs_double3_of(1, -1, -1);
    vxs_double3 high = vxs_double3_of(5, 1, 1);
    vxs_double3 back = vxs_double3_of(-2, 0, 0);
    vxs_ray through = vxs_ray_clip(vxs_ray_of(vxs_double3_of(9, 0, 0), back), low, high);
    CHECK_EXACT(through.t_min, 2);
    CHECK_EXACT(through.t_max, 4);
    vxs_ray beside = vxs_ray_clip(vxs_ray_of(vxs_double3_of(9, 2, 0), back), low, high);
    CHECK(beside.t_min >= beside.t_max);
}

static void an_expression_says_what_it_gives(void)
{
    /* For grids of one, two and three channels. */
    static const struct {
        const char *text;
        uint32_t channels[3];
        bool is_condition[3];
    } cases[] = {{"2 * v", {1, 2, 3}, {true, false, false}},
                 {"x > 0", {1, 2, 3}, {true, true, true}},
                 {"length(v) > 1", {0, 0, 1}, {false, false, true}},
                 {"vec(x, y, z)", {3, 0, 3}, {false, false, false}}};
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        vxs_expression *expression = NULL;
        CHECK_OK(vxs_expression_compile(cases[i].text, NULL, &expression));
        for (uint32_t c = 0; c < 3; c++) {
            test_context("%s, on %u channels", cases[i].text, c + 1);
            CHECK_EQUAL(vxs_expression_channels(expression, c + 1), cases[i].channels[c]);
            CHECK_EQUAL(vxs_expression_is_condition(expression, c + 1), cases[i].is_condition[c]);
        }
        CHECK_EQUAL(vxs_expression_grid_count(expression), 0);
        vxs_expression_release(expression);
    }
}

static void a_png_has_its_width_and_height(void)
{
    const uint8_t pixels[3 * 2 * 4] = {0};
    test_enter_folder();
    CHECK_ERROR(vxs_image_write_png("a.png", 0, 2, pixels), VXS_ERROR_ARGUMENT, "sides");
#ifdef HAVE_PNG
    CHECK_OK(vxs_image_write_png("a.png", 3, 2, pixels));
    const char head[] = "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\3\0\0\0\2\x08";
    CHECK_BYTES(test_load("a.png").data, head, sizeof head - 1);
    int descriptor = open("b", O_WRONLY | O_CREAT, 0600);
    CHECK_OK(vxs_image_write_png_with("a picture", 3, 2, pixels,
                                      &SIZED(vxs_png_options, .descriptor = &descriptor)));
    close(descriptor);
    CHECK_EQUAL(test_load("b").size, test_load("a.png").size);
    CHECK_BYTES(test_load("b").data, test_load("a.png").data, test_load("a.png").size);
#else
    CHECK_ERROR(vxs_image_write_png("a.png", 3, 2, pixels), VXS_ERROR_UNSUPPORTED, "libpng");
#endif
}

static void a_descriptor_stands_for_a_path(void)
{
    test_enter_folder();
    vxs_device_mesh *cpu =
        test_make_device_mesh(&SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU));
    vxs_grid *grid = test_one_voxel(cpu, (vxs_coord){1, 2, 3}, 4);
    int descriptor = open("b", O_RDWR | O_CREAT, 0600);
    vxs_write_options options =
        SIZED(vxs_write_options, .format = ".vdb", .descriptor = &descriptor);
    CHECK_OK(vxs_file_write_grids("a.vdb", 1, &grid, NULL));
    CHECK_OK(vxs_file_write_grids("a stream", 1, &grid, &options));
    CHECK_ERROR(vxs_file_write_grids("a stream", 1, &grid, &options), VXS_ERROR_ARGUMENT, "empty");
    CHECK_EQUAL(test_load("b").size, test_load("a.vdb").size);
    CHECK_BYTES(test_load("b").data, test_load("a.vdb").data, test_load("a.vdb").size);
    vxs_file *file = NULL;
    CHECK_OK(vxs_file_open_descriptor(".vdb", descriptor, &file));
    close(descriptor);
    CHECK_EXACT(test_grid_statistics(MAKE_GRID(vxs_file_read_grid, file, 0, cpu, NULL)).max[0], 4);
    vxs_file_release(file);
}

static void claims_count_against_the_memory_limit(void)
{
    vxs_device_mesh *cpu = test_make_device_mesh(
        &SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU, .max_memory = 3 << 20));
    vxs_array *array = NULL;
    CHECK_OK(vxs_device_mesh_claim(cpu, 2 << 20));
    CHECK_ERROR(vxs_device_mesh_claim(cpu, 2 << 20), VXS_ERROR_MEMORY, "limit");
    CHECK_ERROR(vxs_array_create(cpu, 2 << 20, 1, NULL, &array), VXS_ERROR_MEMORY, "limit");
    vxs_device_mesh_unclaim(cpu, 2 << 20);
    test_make_array(cpu, 2 << 20, 1, NULL);
}

static void count_release(void *releases)
{
    ++*(int *)releases;
}

static void a_transport_is_released_with_its_device_mesh(void)
{
    int releases = 0;
    vxs_transport transport =
        SIZED(vxs_transport, .rank_count = 1, .machine_rank_count = 1, .user = &releases,
              .reduce = reduce_alone, .exchange = exchange_alone, .release = count_release);
    vxs_device_mesh_options options = SIZED(vxs_device_mesh_options, .backend = 1000, .split = 2);
    vxs_device_mesh *device_mesh = NULL;
    CHECK_ERROR(vxs_device_mesh_create_across(&transport, &options, &device_mesh),
                VXS_ERROR_ARGUMENT, "back end");
    options.backend = VXS_BACKEND_CPU;
    CHECK_OK(vxs_device_mesh_create_across(&transport, &options, &device_mesh));
    CHECK_EQUAL(test_describe(device_mesh).device_count, 2);
    CHECK_EQUAL(releases, 0);
    vxs_device_mesh_release(device_mesh);
    CHECK_EQUAL(releases, 1);
}

static void calls_without_a_status_take_a_null_handle_as_empty(void)
{
    vxs_editor_release(NULL);
    vxs_expression_release(NULL);
    vxs_file_release(NULL);
    vxs_trimesh_release(NULL);
    vxs_bytes_release(NULL);
    vxs_device_mesh_reset_peak(NULL);
    vxs_metadata_remove(NULL, "a");
    CHECK(!vxs_grid_retain(NULL) && !vxs_grid_device_mesh(NULL) && !vxs_grid_leaf_count(NULL));
    CHECK(!vxs_trimesh_retain(NULL) && !vxs_trimesh_device_mesh(NULL));
    CHECK(!vxs_file_grid_count(NULL) && !vxs_file_metadata(NULL));
    CHECK(!vxs_metadata_count(NULL) && !vxs_metadata_at(NULL, 0) && !vxs_metadata_find(NULL, "a"));
    CHECK(!vxs_expression_reads_value(NULL) && !vxs_expression_grid_count(NULL));
    CHECK(!vxs_expression_channels(NULL, 1) && !vxs_expression_is_condition(NULL, 1));
}

TEST_MAIN(TEST_PLAIN(each_sampler_fits_a_parabola_in_its_own_way),
          TEST_PLAIN(a_map_takes_points_directions_and_gradients),
          TEST_PLAIN(a_voxel_has_its_place_in_a_leaf), TEST_PLAIN(a_ray_is_clipped_to_a_box),
          TEST_PLAIN(an_expression_says_what_it_gives), TEST_PLAIN(a_png_has_its_width_and_height),
          TEST_PLAIN(a_descriptor_stands_for_a_path),
          TEST_PLAIN(claims_count_against_the_memory_limit),
          TEST_PLAIN(a_transport_is_released_with_its_device_mesh),
          TEST_PLAIN(calls_without_a_status_take_a_null_handle_as_empty))
