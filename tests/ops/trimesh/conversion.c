/* From soups to the library and back. */
#include "conversion.h"

#include <stdlib.h>

static const char *latest_warnings;

typedef struct numbered_corner {
    float position[3];
    uint32_t number;
} numbered_corner;

static int compare_corners(const void *first, const void *second)
{
    const float *a = ((const numbered_corner *)first)->position;
    const float *b = ((const numbered_corner *)second)->position;
    for (int axis = 0; axis < 3; axis++) {
        if (a[axis] != b[axis]) {
            return a[axis] < b[axis] ? -1 : 1;
        }
    }
    return 0;
}

vxs_trimesh_data soup_data(const soup *from)
{
    size_t count = 3 * from->count;
    numbered_corner *corners = test_alloc(count, sizeof *corners);
    for (uint32_t i = 0; i < count; i++) {
        point at = from->faces[i / 3].corners[i % 3];
        corners[i] = (numbered_corner){{(float)at.x, (float)at.y, (float)at.z}, i};
    }
    if (!from->unwelded) {
        qsort(corners, count, sizeof *corners, compare_corners);
    }
    float *positions = test_alloc(count, sizeof corners->position);
    uint32_t *triangles = test_alloc(count, sizeof *triangles);
    uint32_t vertices = 0;
    for (size_t i = 0; i < count; i++) {
        if (from->unwelded || i == 0 || compare_corners(&corners[i - 1], &corners[i]) != 0) {
            memcpy(positions + 3 * (size_t)vertices++, corners[i].position,
                   sizeof corners->position);
        }
        triangles[corners[i].number] = vertices - 1;
    }
    return SIZED(vxs_trimesh_data, .vertex_count = vertices, .triangle_count = from->count,
                 .origin = {from->origin.x, from->origin.y, from->origin.z}, .positions = positions,
                 .triangles = triangles);
}

static void release_trimesh(void *trimesh)
{
    vxs_trimesh_release(trimesh);
}

vxs_trimesh *own_trimesh(vxs_trimesh *trimesh)
{
    CHECK(trimesh);
    test_defer(release_trimesh, trimesh);
    return trimesh;
}

vxs_trimesh *make_trimesh(vxs_device_mesh *device_mesh, const vxs_trimesh_data *data)
{
    vxs_trimesh *trimesh = NULL;
    CHECK_OK(vxs_trimesh_create(device_mesh, data, &trimesh));
    return own_trimesh(trimesh);
}

vxs_trimesh *soup_trimesh(vxs_device_mesh *device_mesh, const soup *from)
{
    vxs_trimesh_data data = soup_data(from);
    return make_trimesh(device_mesh, &data);
}

soup *soup_read(const vxs_trimesh *trimesh)
{
    vxs_trimesh_info desc = {.struct_size = sizeof desc};
    CHECK_OK(vxs_trimesh_describe(trimesh, &desc));
    float(*positions)[3] = test_alloc(desc.vertex_count, sizeof *positions);
    uint32_t *triangles = test_alloc(3 * desc.triangle_count, sizeof *triangles);
    CHECK_OK(vxs_trimesh_read(trimesh, VXS_TRIMESH_POSITIONS, 0, desc.vertex_count, positions,
                              VXS_MEMORY_HOST));
    CHECK_OK(vxs_trimesh_read(trimesh, VXS_TRIMESH_TRIANGLES, 0, desc.triangle_count, triangles,
                              VXS_MEMORY_HOST));
    soup *made = soup_empty();
    made->origin = POINT(desc.origin[0], desc.origin[1], desc.origin[2]);
    made->count = made->capacity = desc.triangle_count;
    made->faces = test_alloc(made->count, sizeof(triangle));
    for (size_t i = 0; i < 3 * made->count; i++) {
        const float *at = positions[triangles[i]];
        made->faces[i / 3].corners[i % 3] = POINT((double)at[0], (double)at[1], (double)at[2]);
    }
    return made;
}

vxs_trimesh_measures trimesh_statistics(const vxs_trimesh *trimesh)
{
    vxs_trimesh_measures statistics = {.struct_size = sizeof statistics};
    CHECK_OK(vxs_trimesh_measure(trimesh, &statistics));
    test_record_bytes(&statistics, sizeof statistics);
    return statistics;
}

vxs_grid *convert_with(vxs_device_mesh *device_mesh, const soup *from, vxs_sdf_options options)
{
    if (options.voxel_size == 0 && options.resolution == 0) {
        options.voxel_size = 1;
    }
    vxs_trimesh *trimesh = soup_trimesh(device_mesh, from);
    test_take_warnings();
    vxs_grid *grid = MAKE_GRID(vxs_level_set_from_trimesh, trimesh, &options);
    latest_warnings = test_take_warnings();
    test_record_level_set(grid);
    test_record_bytes(latest_warnings, strlen(latest_warnings));
    return grid;
}

vxs_grid *convert(vxs_device_mesh *device_mesh, const soup *from)
{
    return CONVERT(device_mesh, from, .voxel_size = 1);
}

uint64_t piece_count(const vxs_grid *grid)
{
    uint64_t count = 0;
    CHECK_OK(vxs_grid_components(grid, &SIZED(vxs_components_options, .neighbours = 26), 0, NULL,
                                 &count));
    return count;
}

static const char *const warning_words[] = {"turned", "capped", "thinner than a voxel",
                                            "narrower than a voxel", "enclose nothing"};

const char *latest_warning(unsigned kind)
{
    return strstr(latest_warnings, warning_words[__builtin_ctz(kind)]);
}

void check_warnings_at(const char *file, int line, unsigned due, unsigned allowed)
{
    for (size_t i = 0; i < TEST_COUNT(warning_words); i++) {
        const char *given = latest_warning(1U << i);
        if ((given != NULL) != (due >> i & 1) && !(allowed >> i & 1)) {
            const char *shown = given ? given : latest_warnings;
            test_fail_at(file, line, "\"%s\" is %s the warnings: %.*s", warning_words[i],
                         given ? "among" : "missing from", (int)strcspn(shown, "\n"), shown);
        }
    }
}
