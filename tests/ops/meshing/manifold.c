#include "manifold.h"

#include <stdlib.h>

static void *read_buffer(const vxs_trimesh *trimesh, vxs_trimesh_buffer buffer, size_t count)
{
    void *elements = test_alloc(count + 1, 3 * sizeof(float));
    CHECK_OK(vxs_trimesh_read(trimesh, buffer, 0, count, elements, VXS_MEMORY_HOST));
    return elements;
}

static vxs_trimesh_info describe(const vxs_trimesh *trimesh)
{
    vxs_trimesh_info desc = {.struct_size = sizeof desc};
    CHECK_OK(vxs_trimesh_describe(trimesh, &desc));
    return desc;
}

test_surface test_surface_of(const vxs_trimesh *trimesh)
{
    vxs_trimesh_info desc = describe(trimesh);
    return (test_surface){
        desc.vertex_count,
        desc.triangle_count,
        {desc.origin[0], desc.origin[1], desc.origin[2]},
        read_buffer(trimesh, VXS_TRIMESH_POSITIONS, desc.vertex_count),
        read_buffer(trimesh, VXS_TRIMESH_TRIANGLES, desc.triangle_count),
        desc.has_normals ? read_buffer(trimesh, VXS_TRIMESH_NORMALS, desc.vertex_count) : NULL};
}

void test_surface_vertex(const test_surface *surface, size_t vertex, double world[3])
{
    for (int axis = 0; axis < 3; axis++) {
        world[axis] = surface->origin[axis] + (double)surface->positions[vertex][axis];
    }
}

static double side_of(const test_surface *surface, size_t triangle, int corner, int axis)
{
    const uint32_t *corners = surface->triangles[triangle];
    return (double)surface->positions[corners[corner]][axis % 3] -
           (double)surface->positions[corners[0]][axis % 3];
}

void test_surface_facing(const test_surface *surface, size_t triangle, double normal[3])
{
    for (int i = 0; i < 3; i++) {
        normal[i] = side_of(surface, triangle, 1, i + 1) * side_of(surface, triangle, 2, i + 2) -
                    side_of(surface, triangle, 1, i + 2) * side_of(surface, triangle, 2, i + 1);
    }
}

static int compare_positions(const void *first, const void *second)
{
    const float *a = first;
    const float *b = second;
    int axis = a[0] != b[0] ? 0 : a[1] != b[1] ? 1 : 2;
    return (a[axis] > b[axis]) - (a[axis] < b[axis]);
}

/* Leaves the positions sorted. */
static void check_vertices(const test_surface *surface)
{
    for (size_t vertex = 0; vertex < surface->vertex_count; vertex++) {
        const float *at = surface->positions[vertex];
        CHECK(isfinite(at[0]) && isfinite(at[1]) && isfinite(at[2]));
        if (surface->normals) {
            const float *normal = surface->normals[vertex];
            CHECK_NEAR(hypotf(hypotf(normal[0], normal[1]), normal[2]), 1, 1e-6);
        }
    }
    qsort(surface->positions, surface->vertex_count, sizeof *surface->positions, compare_positions);
    for (size_t i = 1; i < surface->vertex_count; i++) {
        const float *at = surface->positions[i];
        CHECK_THAT(compare_positions(surface->positions[i - 1], at),
                   "two vertices are at (%.9g, %.9g, %.9g)", (double)at[0], (double)at[1],
                   (double)at[2]);
    }
}

/* The far side of one of a vertex's triangles. */
typedef struct rim {
    uint32_t from, to;
} rim;

/* The rims must make one cycle, in which no neighbour comes twice. */
static void check_fan(size_t vertex, const rim *rims, size_t count)
{
    CHECK_THAT(count >= 3, "vertex %zu has %zu triangles", vertex, count);
    size_t at = 0;
    for (size_t step = 1; step <= count; step++) {
        uint32_t neighbour = rims[at].to;
        size_t matches = 0;
        for (size_t i = 0; i < count; i++) {
            if (rims[i].from == neighbour) {
                at = i;
                matches++;
            }
        }
        CHECK_THAT(matches == 1, "the edge from vertex %zu to %u is in %zu triangles", vertex,
                   neighbour, matches);
        CHECK_THAT((at == 0) == (step == count), "vertex %zu has more than one fan", vertex);
    }
}

void test_check_manifold(const vxs_trimesh *trimesh)
{
    test_surface surface = test_surface_of(trimesh);
    size_t corner_count = 3 * surface.triangle_count;
    size_t *starts = test_alloc(surface.vertex_count + 1, sizeof *starts);
    rim *rims = test_alloc(corner_count + 1, sizeof *rims);
    for (size_t i = 0; i < corner_count; i++) {
        CHECK(surface.triangles[i / 3][i % 3] < surface.vertex_count);
        starts[surface.triangles[i / 3][i % 3]]++;
    }
    for (size_t vertex = 0; vertex < surface.vertex_count; vertex++) {
        starts[vertex + 1] += starts[vertex];
    }
    for (size_t i = 0; i < corner_count; i++) {
        const uint32_t *corners = surface.triangles[i / 3];
        rims[--starts[corners[i % 3]]] = (rim){corners[(i + 1) % 3], corners[(i + 2) % 3]};
    }
    for (size_t vertex = 0; vertex < surface.vertex_count; vertex++) {
        check_fan(vertex, rims + starts[vertex], starts[vertex + 1] - starts[vertex]);
    }
    for (size_t triangle = 0; triangle < surface.triangle_count; triangle++) {
        double normal[3];
        test_surface_facing(&surface, triangle, normal);
        CHECK_THAT(normal[0] != 0 || normal[1] != 0 || normal[2] != 0, "triangle %zu has no area",
                   triangle);
    }
    check_vertices(&surface);
}

double test_trimesh_volume(const vxs_trimesh *trimesh)
{
    test_surface surface = test_surface_of(trimesh);
    double volume = 0;
    for (size_t triangle = 0; triangle < surface.triangle_count; triangle++) {
        double normal[3];
        test_surface_facing(&surface, triangle, normal);
        for (int axis = 0; axis < 3; axis++) {
            volume +=
                normal[axis] * (double)surface.positions[surface.triangles[triangle][0]][axis];
        }
    }
    return volume / 6;
}

int64_t test_euler_characteristic(const vxs_trimesh *trimesh)
{
    vxs_trimesh_info desc = describe(trimesh);
    return (int64_t)desc.vertex_count - (int64_t)desc.triangle_count / 2;
}

void test_record_trimesh(const vxs_trimesh *trimesh)
{
    test_surface surface = test_surface_of(trimesh);
    test_record_bytes(surface.origin, sizeof surface.origin);
    test_record_bytes(surface.positions, surface.vertex_count * sizeof *surface.positions);
    test_record_bytes(surface.triangles, surface.triangle_count * sizeof *surface.triangles);
    if (surface.normals) {
        test_record_bytes(surface.normals, surface.vertex_count * sizeof *surface.normals);
    }
}

static void release_trimesh(void *trimesh)
{
    vxs_trimesh_release(trimesh);
}

vxs_trimesh *test_mesh_grid(const vxs_grid *grid, const vxs_meshing_options *options)
{
    vxs_trimesh *trimesh = NULL;
    CHECK_OK(vxs_grid_to_trimesh(grid, options, &trimesh));
    test_defer(release_trimesh, trimesh);
    return trimesh;
}

vxs_device_mesh *test_cpu_device_mesh(void)
{
    return test_make_device_mesh(&SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU));
}
