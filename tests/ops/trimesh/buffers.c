/* Making, reading and measuring trimeshes. */
#include "conversion.h"

typedef struct buffer {
    const void *elements;
    uint64_t count;
    size_t size;
} buffer;

static vxs_trimesh_data with_everything(void)
{
    vxs_trimesh_data data = soup_data(soup_ball(3, 20));
    float *numbers = test_alloc(4 * data.vertex_count, sizeof *numbers);
    for (size_t i = 0; i < 4 * data.vertex_count; i++) {
        numbers[i] = (float)i / 8;
    }
    data.radii = numbers;
    data.normals = numbers + data.vertex_count;
    data.origin[1] = 7654321.123456;
    return data;
}

static buffer buffer_of(const vxs_trimesh_data *data, vxs_trimesh_buffer which)
{
    const buffer all[] = {
        [VXS_TRIMESH_POSITIONS] = {data->positions, data->vertex_count, sizeof(float[3])},
        [VXS_TRIMESH_TRIANGLES] = {data->triangles, data->triangle_count, sizeof(uint32_t[3])},
        [VXS_TRIMESH_NORMALS] = {data->normals, data->vertex_count, sizeof(float[3])},
        [VXS_TRIMESH_RADII] = {data->radii, data->vertex_count, sizeof(float)}};
    return all[which];
}

static void *in_memory(vxs_device_mesh *device_mesh, vxs_memory memory, buffer from)
{
    return test_buffer_create(device_mesh, memory, from.elements, from.count * from.size).data;
}

static void buffers_come_back_through_either_memory(vxs_device_mesh *device_mesh)
{
    const vxs_trimesh_data data = with_everything();
    for (vxs_memory memory = VXS_MEMORY_HOST; memory <= VXS_MEMORY_DEVICE; memory++) {
        vxs_trimesh_data given = data;
        given.memory = memory;
        given.positions = in_memory(device_mesh, memory, buffer_of(&data, VXS_TRIMESH_POSITIONS));
        given.triangles = in_memory(device_mesh, memory, buffer_of(&data, VXS_TRIMESH_TRIANGLES));
        given.normals = in_memory(device_mesh, memory, buffer_of(&data, VXS_TRIMESH_NORMALS));
        given.radii = in_memory(device_mesh, memory, buffer_of(&data, VXS_TRIMESH_RADII));
        vxs_trimesh *trimesh = make_trimesh(device_mesh, &given);
        for (vxs_trimesh_buffer which = VXS_TRIMESH_POSITIONS; which <= VXS_TRIMESH_RADII;
             which++) {
            buffer expected = buffer_of(&data, which);
            for (uint64_t first = 0; first <= 7; first += 7) {
                uint64_t count = expected.count - 2 * first;
                test_buffer found =
                    test_buffer_create(device_mesh, memory, NULL, count * expected.size);
                CHECK_OK(vxs_trimesh_read(trimesh, which, first, count, found.data, memory));
                CHECK_BYTES(test_buffer_read(found),
                            (const char *)expected.elements + first * expected.size, found.size);
            }
        }
    }
}

static void a_trimesh_describes_itself_while_a_reference_lasts(vxs_device_mesh *device_mesh)
{
    vxs_trimesh_data data = with_everything();
    data.normals = NULL;
    vxs_trimesh *first = NULL;
    CHECK_OK(vxs_trimesh_create(device_mesh, &data, &first));
    vxs_trimesh *second = own_trimesh(vxs_trimesh_retain(first));
    vxs_trimesh_release(first);
    vxs_trimesh_release(NULL);
    vxs_trimesh_info desc = {.struct_size = sizeof desc};
    CHECK_OK(vxs_trimesh_describe(second, &desc));
    CHECK_EQUAL(desc.vertex_count, 20 * 9 + 2);
    CHECK_EQUAL(desc.triangle_count, 20 * 18);
    CHECK_EXACT(desc.origin[1], data.origin[1]);
    CHECK(desc.has_radii && !desc.has_normals);
    CHECK(vxs_trimesh_device_mesh(second) == device_mesh);
}

static void segments_cover_each_buffer_in_order(vxs_device_mesh *device_mesh)
{
    vxs_trimesh_data data = with_everything();
    vxs_trimesh *trimesh = make_trimesh(device_mesh, &data);
    vxs_device_mesh_info info = test_describe(device_mesh);
    vxs_segment run = {.struct_size = sizeof run};
    for (vxs_trimesh_buffer which = VXS_TRIMESH_POSITIONS; which <= VXS_TRIMESH_RADII; which++) {
        buffer expected = buffer_of(&data, which);
        uint64_t covered = 0;
        for (uint32_t device = 0; device < info.device_count; device++) {
            CHECK_OK(vxs_trimesh_segment(trimesh, which, device, &run));
            CHECK_EQUAL(run.first, covered);
            CHECK_EQUAL(run.data != NULL, run.count > 0);
            if (run.count && info.backend == VXS_BACKEND_CPU) {
                CHECK_BYTES(run.data, (const char *)expected.elements + covered * expected.size,
                            run.count * expected.size);
            }
            covered += run.count;
        }
        CHECK_EQUAL(covered, expected.count);
    }
    CHECK_ERROR(vxs_trimesh_segment(trimesh, VXS_TRIMESH_POSITIONS, info.device_count, &run),
                VXS_ERROR_ARGUMENT, "device");
}

static void check_bad_data(vxs_device_mesh *device_mesh, const vxs_trimesh_data *data,
                           const char *words)
{
    vxs_trimesh *trimesh = (vxs_trimesh *)&trimesh;
    CHECK_ERROR(vxs_trimesh_create(device_mesh, data, &trimesh), VXS_ERROR_ARGUMENT, words);
    CHECK(!trimesh);
}

/* Each fault is there twice, on different devices. */
static void the_first_bad_element_is_named(vxs_device_mesh *device_mesh)
{
    static const float bad[] = {NAN, INFINITY, -INFINITY, -1};
    for (size_t i = 0; i < TEST_COUNT(bad); i++) {
        vxs_trimesh_data data = with_everything();
        ((float *)data.radii)[57] = ((float *)data.radii)[170] = bad[i];
        check_bad_data(device_mesh, &data, "57");
        if (!isfinite(bad[i])) {
            data.radii = NULL;
            ((float *)data.positions)[3 * 41 + i] = ((float *)data.positions)[3 * 181] = bad[i];
            check_bad_data(device_mesh, &data, "41");
        }
    }
    vxs_trimesh_data data = with_everything();
    ((uint32_t *)data.triangles)[3 * 123 + 2] = (uint32_t)data.vertex_count;
    ((uint32_t *)data.triangles)[3 * 359] = UINT32_MAX;
    check_bad_data(device_mesh, &data, "123");
}

static void bad_arguments_are_refused(vxs_device_mesh *device_mesh)
{
    const vxs_trimesh_data good = soup_data(soup_cube(1));
    vxs_trimesh_data bad[6] = {good, good, good, good, good, good};
    bad[0].positions = NULL;
    bad[1].triangles = NULL;
    bad[2].origin[2] = NAN;
    bad[3].vertex_count = VXS_MAX_VERTICES + 1ULL;
    bad[4].triangle_count = VXS_MAX_TRIANGLES + 1ULL;
    bad[5].struct_size = 0;
    for (size_t i = 0; i < TEST_COUNT(bad); i++) {
        test_context("data %zu", i);
        vxs_trimesh *trimesh = NULL;
        CHECK_ERROR(vxs_trimesh_create(device_mesh, &bad[i], &trimesh),
                    i == 3 || i == 4 ? VXS_ERROR_RANGE : VXS_ERROR_ARGUMENT, "");
    }
    check_bad_data(NULL, &good, "NULL");
    vxs_trimesh *cube = make_trimesh(device_mesh, &good);
    float room[3 * 9];
    static const struct {
        vxs_trimesh_buffer buffer;
        uint64_t first, count;
    } reads[] = {{VXS_TRIMESH_POSITIONS, 0, 9},
                 {VXS_TRIMESH_TRIANGLES, 12, 1},
                 {VXS_TRIMESH_POSITIONS, UINT64_MAX, 2},
                 {VXS_TRIMESH_NORMALS, 0, 1},
                 {VXS_TRIMESH_RADII + 1, 0, 1}};
    for (size_t i = 0; i < TEST_COUNT(reads); i++) {
        test_context("read %zu", i);
        CHECK_ERROR(vxs_trimesh_read(cube, reads[i].buffer, reads[i].first, reads[i].count, room,
                                     VXS_MEMORY_HOST),
                    VXS_ERROR_ARGUMENT, "");
    }
    CHECK_ERROR(vxs_trimesh_measure(cube, NULL), VXS_ERROR_ARGUMENT, "NULL");
    CHECK_ERROR(vxs_trimesh_measure(cube, &(vxs_trimesh_measures){0}), VXS_ERROR_ARGUMENT,
                "struct_size");
}

static void measures_keep_their_precision_far_from_the_origin(vxs_device_mesh *device_mesh)
{
    soup *torus = soup_moved(soup_tilted(soup_torus(3, 1, 24), 0.5), POINT(900, 0, -700));
    torus->origin = POINT(4e6 + 0.125, -5e6, 17);
    vxs_trimesh *trimesh = soup_trimesh(device_mesh, torus);
    vxs_trimesh_measures found = trimesh_statistics(trimesh);
    torus = soup_read(trimesh);
    CHECK_NEAR(found.area, soup_area(torus), 1e-6 * found.area);
    CHECK_NEAR(found.volume, soup_volume(torus), 1e-6 * found.volume);
    point bounds[2];
    soup_bounds(torus, &bounds[0], &bounds[1]);
    for (int i = 0; i < 2; i++) {
        const double *end = i ? found.max : found.min;
        CHECK_EXACT(norm(minus(POINT(end[0], end[1], end[2]), plus(bounds[i], torus->origin))), 0);
    }
}

static void flaws_are_counted(vxs_device_mesh *device_mesh)
{
    soup *cube = soup_cube(2);
    soup *turned = soup_copy(cube);
    soup_turn_face(turned, 5);
    soup *repeated = soup_copy(cube);
    soup_add(repeated, POINT(1, 1, 1), POINT(1, 1, 1), POINT(1, 1, -1));
    soup *straight = soup_copy(cube);
    soup_add(straight, POINT(3, 0, 0), POINT(4, 1, 0), POINT(6, 3, 0));
    const struct {
        soup *shape;
        uint64_t open, non_manifold, misoriented, degenerate;
    } table[] = {{cube, 0, 0, 0, 0},
                 {soup_part(cube, 2, 10), 4, 0, 0, 0},
                 {soup_joined(cube, soup_moved(cube, POINT(2, 2, 0))), 0, 1, 0, 0},
                 {soup_joined(cube, cube), 0, 18, 0, 0},
                 {turned, 0, 0, 3, 0},
                 {repeated, 0, 0, 0, 1},
                 {straight, 3, 0, 0, 1},
                 {soup_bowl(5, 40, 7), 40, 0, 0, 0}};
    for (size_t i = 0; i < 2 * TEST_COUNT(table); i++) {
        test_context("shape %zu, unwelded %zu", i / 2, i % 2);
        table[i / 2].shape->unwelded = i % 2;
        vxs_trimesh_measures found =
            trimesh_statistics(soup_trimesh(device_mesh, table[i / 2].shape));
        CHECK_EQUAL(found.open_edges, table[i / 2].open);
        CHECK_EQUAL(found.non_manifold_edges, table[i / 2].non_manifold);
        CHECK_EQUAL(found.misoriented_edges, table[i / 2].misoriented);
        CHECK_EQUAL(found.degenerate_triangles, table[i / 2].degenerate);
    }
    CHECK_EXACT(trimesh_statistics(soup_trimesh(device_mesh, soup_inside_out(cube))).volume, -8);
}

static void bounds_are_those_of_the_vertices_in_use(vxs_device_mesh *device_mesh)
{
    vxs_trimesh_data data = soup_data(soup_box(POINT(1, 2, 3), POINT(4, 6, 8)));
    data.triangle_count = 2;
    vxs_trimesh_measures found = trimesh_statistics(make_trimesh(device_mesh, &data));
    CHECK_BYTES(found.min, ((double[]){1, 2, 3}), sizeof found.min);
    CHECK_BYTES(found.max, ((double[]){1, 6, 8}), sizeof found.max);
    CHECK_EXACT(found.area, 20);
    data.triangle_count = 0;
    CHECK_EXACT(trimesh_statistics(make_trimesh(device_mesh, &data)).max[0], 4);
    found = trimesh_statistics(make_trimesh(device_mesh, &SIZED(vxs_trimesh_data, .origin = {5})));
    CHECK_BYTES(&found, &SIZED(vxs_trimesh_measures, .area = 0), sizeof found);
}

TEST_MAIN(TEST(buffers_come_back_through_either_memory),
          TEST_LARGE(a_trimesh_describes_itself_while_a_reference_lasts),
          TEST(segments_cover_each_buffer_in_order), TEST(the_first_bad_element_is_named),
          TEST_LARGE(bad_arguments_are_refused),
          TEST(measures_keep_their_precision_far_from_the_origin), TEST(flaws_are_counted),
          TEST(bounds_are_those_of_the_vertices_in_use))
