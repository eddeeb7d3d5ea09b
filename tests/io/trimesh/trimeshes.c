#include "trimeshes.h"

enum { BOTH = VXS_HOLDS_TRIANGLES | VXS_HOLDS_POINTS };

const test_form test_forms[TEST_FORMS] = {{"a.obj", VXS_ENCODING_DEFAULT, BOTH},
                                          {"a.OFF", VXS_ENCODING_TEXT, BOTH},
                                          {"text.ply", VXS_ENCODING_TEXT, BOTH},
                                          {"little.ply", VXS_ENCODING_DEFAULT, BOTH},
                                          {"big.ply", VXS_ENCODING_BIG_ENDIAN, BOTH},
                                          {"text.stl", VXS_ENCODING_TEXT, VXS_HOLDS_TRIANGLES},
                                          {"binary.stl", VXS_ENCODING_DEFAULT, VXS_HOLDS_TRIANGLES},
                                          {"a.xyz", VXS_ENCODING_DEFAULT, VXS_HOLDS_POINTS},
                                          {"a.csv", VXS_ENCODING_DEFAULT, VXS_HOLDS_POINTS},
                                          {"a.tsv", VXS_ENCODING_DEFAULT, VXS_HOLDS_POINTS},
                                          {"a.pts", VXS_ENCODING_DEFAULT, VXS_HOLDS_POINTS}};

static test_warnings *warnings;

vxs_device_mesh *test_begin_trimesh_case(void)
{
    test_enter_folder();
    return test_listening_device_mesh(&warnings);
}

const char *test_take_warning(void)
{
    size_t size = sizeof warnings->latest;
    char *taken = memcpy(test_alloc(1, size), warnings->latest, size);
    warnings->latest[0] = 0;
    return taken;
}

static void drop_trimesh(void *trimesh)
{
    vxs_trimesh_release(trimesh);
}

vxs_trimesh *test_keep_trimesh(vxs_device_mesh *device_mesh, const vxs_trimesh_data *data)
{
    vxs_trimesh *trimesh = NULL;
    CHECK_OK(vxs_trimesh_create(device_mesh, data, &trimesh));
    test_defer(drop_trimesh, trimesh);
    return trimesh;
}

vxs_status test_write_form(const test_form *form, const vxs_trimesh *trimesh)
{
    test_context("%s", form->path);
    return vxs_file_write_trimesh(form->path, trimesh,
                                  &SIZED(vxs_write_options, .encoding = form->encoding));
}

static const void *copy_buffer(const vxs_trimesh *trimesh, vxs_trimesh_buffer buffer,
                               uint64_t count)
{
    void *elements = test_alloc(count + 1, 3 * sizeof(float));
    CHECK_OK(vxs_trimesh_read(trimesh, buffer, 0, count, elements, VXS_MEMORY_HOST));
    return elements;
}

vxs_status test_try_trimesh(const char *path, vxs_device_mesh *device_mesh, vxs_trimesh_data *data)
{
    return test_try_trimesh_with(path, device_mesh, NULL, data);
}

vxs_status test_try_trimesh_with(const char *path, vxs_device_mesh *device_mesh,
                                 const vxs_read_options *options, vxs_trimesh_data *data)
{
    vxs_file *file = NULL;
    vxs_trimesh *trimesh = NULL;
    vxs_status status = vxs_file_open(path, &file);
    if (status == VXS_OK) {
        status = vxs_file_read_trimesh(file, device_mesh, options, &trimesh);
    }
    vxs_file_release(file);
    if (status == VXS_OK && data) {
        vxs_trimesh_info desc = {.struct_size = sizeof desc};
        CHECK_OK(vxs_trimesh_describe(trimesh, &desc));
        uint64_t count = desc.vertex_count;
        *data = SIZED(
            vxs_trimesh_data, .vertex_count = count, .triangle_count = desc.triangle_count,
            .origin = {desc.origin[0], desc.origin[1], desc.origin[2]},
            .positions = copy_buffer(trimesh, VXS_TRIMESH_POSITIONS, count),
            .triangles = copy_buffer(trimesh, VXS_TRIMESH_TRIANGLES, desc.triangle_count),
            .normals = desc.has_normals ? copy_buffer(trimesh, VXS_TRIMESH_NORMALS, count) : NULL,
            .radii = desc.has_radii ? copy_buffer(trimesh, VXS_TRIMESH_RADII, count) : NULL);
    }
    vxs_trimesh_release(trimesh);
    return status;
}

vxs_trimesh_data test_load_trimesh(const char *path, vxs_device_mesh *device_mesh)
{
    vxs_trimesh_data data = {0};
    CHECK_OK(test_try_trimesh(path, device_mesh, &data));
    return data;
}

vxs_trimesh_data test_parse_trimesh(const char *path, const char *text,
                                    vxs_device_mesh *device_mesh)
{
    test_context("%s: %s", path, text);
    test_save(path, text, strlen(text));
    return test_load_trimesh(path, device_mesh);
}

static void check_same_buffer(const void *values, const void *expected, uint64_t words)
{
    CHECK_EQUAL(values && words, expected && words);
    if (values && words) {
        CHECK_BYTES(values, expected, words * sizeof(float));
    }
}

void test_check_same_data(const vxs_trimesh_data *data, const vxs_trimesh_data *expected)
{
    CHECK_EQUAL(data->vertex_count, expected->vertex_count);
    CHECK_EQUAL(data->triangle_count, expected->triangle_count);
    CHECK_BYTES(data->origin, expected->origin, sizeof data->origin);
    check_same_buffer(data->positions, expected->positions, 3 * data->vertex_count);
    check_same_buffer(data->triangles, expected->triangles, 3 * data->triangle_count);
    check_same_buffer(data->normals, expected->normals, 3 * data->vertex_count);
    check_same_buffer(data->radii, expected->radii, data->vertex_count);
}

void test_area_vector(const vxs_trimesh_data *data, uint64_t triangle, double area[3])
{
    double sides[2][4];
    const uint32_t *corners = data->triangles + 3 * triangle;
    for (size_t i = 0; i < 8; i++) {
        size_t side = i / 4, axis = i % 4 % 3;
        sides[side][i % 4] = (double)data->positions[3 * (size_t)corners[1 + side] + axis] -
                             data->positions[3 * (size_t)corners[0] + axis];
    }
    for (int axis = 0; axis < 3; axis++) {
        area[(axis + 2) % 3] =
            sides[0][axis] * sides[1][axis + 1] - sides[0][axis + 1] * sides[1][axis];
    }
}
