/* A slicer knows a 3MF mesh's neighbours by index alone, and sees a crack wherever vertices were
 * split, as in many PLY and OBJ files. Those are welded on the host before writing. A closed mesh
 * only passes through in batches. */
#include "io/3mf/package.h"

#ifdef HAVE_3MF

#include <float.h>

enum { BATCH_TRIANGLES = 1 << 18 };

static vxs_status find_open_edges(const vxs_trimesh *trimesh, bool *is_open)
{
    uint64_t vertices = vxsi_vertex_count(trimesh), triangles = vxsi_triangle_count(trimesh);
    VXSI_CLAIM claim = {vxs_trimesh_device_mesh(trimesh), 0};
    VXSI_FREED uint64_t *sums = NULL;
    VXSI_FREED vxsi_corners *batch = NULL;
    VXSI_TRY(vxsi_claim_resize(&claim, vertices * sizeof *sums));
    VXSI_TRY(VXSI_NEW(sums, vertices));
    VXSI_TRY(VXSI_NEW(batch, VXSI_MIN(triangles, (uint64_t)BATCH_TRIANGLES)));
    for (uint64_t first = 0; first < triangles; first += BATCH_TRIANGLES) {
        uint64_t count = VXSI_MIN(triangles - first, (uint64_t)BATCH_TRIANGLES);
        VXSI_TRY(
            vxs_trimesh_read(trimesh, VXS_TRIMESH_TRIANGLES, first, count, batch, VXS_MEMORY_HOST));
        VXSI_TRY(vxsi_sum_neighbours(batch, count, sums));
    }
    for (uint64_t i = 0; i < vertices; i++) {
        *is_open |= sums[i] != 0;
    }
    return VXS_OK;
}

static vxs_status load_shape(const vxs_trimesh *trimesh, const vxsi_shape *shape, float *floats,
                             vxsi_scene *scene)
{
    VXSI_TRY(VXSI_NEW(scene->positions.items, shape->vertex_count));
    VXSI_TRY(VXSI_NEW(scene->triangles.items, shape->triangle_count));
    VXSI_TRY(vxs_trimesh_read(trimesh, VXS_TRIMESH_POSITIONS, 0, shape->vertex_count, floats,
                              VXS_MEMORY_HOST));
    for (uint64_t i = 0; i < 3 * shape->vertex_count; i++) {
        scene->positions.items[i / 3][i % 3] = floats[i];
    }
    return vxs_trimesh_read(trimesh, VXS_TRIMESH_TRIANGLES, 0, shape->triangle_count,
                            scene->triangles.items, VXS_MEMORY_HOST);
}

/* CAD programs write one corner's 0 as both 0 and 1e-16. A slicer closes such cracks only in STL,
 * so positions are compared at the precision that floats have at the far end of the mesh. */
static double coarsest_step(const float *coordinates, uint64_t count)
{
    float largest = 0;
    for (uint64_t i = 0; i < count; i++) {
        largest = VXSI_MAX(largest, fabsf(coordinates[i]));
    }
    return largest > 0 ? ldexp(FLT_EPSILON, ilogbf(largest)) : 0;
}

static vxs_status weld(const vxs_trimesh *trimesh, vxs_trimesh **welded)
{
    __attribute__((cleanup(vxsi_scene_free)))
    vxsi_scene scene = {.devices = vxs_trimesh_device_mesh(trimesh)};
    vxsi_shape shape = {.vertex_count = vxsi_vertex_count(trimesh),
                        .triangle_count = vxsi_triangle_count(trimesh)};
    VXSI_CLAIM claim = {scene.devices, 0};
    VXSI_FREED float *floats = NULL;
    VXSI_TRY(vxsi_claim_resize(&claim,
                               shape.vertex_count * (sizeof(vxsi_position) + 3 * sizeof *floats) +
                                   shape.triangle_count * sizeof(vxsi_corners)));
    VXSI_TRY(VXSI_NEW(floats, 3 * shape.vertex_count));
    VXSI_TRY(load_shape(trimesh, &shape, floats, &scene));
    VXSI_TRY(vxsi_close_seams(&scene, &shape, coarsest_step(floats, 3 * shape.vertex_count)));
    VXSI_TRY(vxsi_drop_unused_vertices(&scene, &shape));
    for (uint64_t i = 0; i < 3 * shape.vertex_count; i++) {
        floats[i] = (float)scene.positions.items[i / 3][i % 3];
    }
    vxs_trimesh_data data = {.struct_size = sizeof data,
                             .vertex_count = shape.vertex_count,
                             .triangle_count = shape.triangle_count,
                             .positions = floats,
                             .triangles = scene.triangles.items[0]};
    memcpy(data.origin, trimesh->origin, sizeof data.origin);
    return vxs_trimesh_create(scene.devices, &data, welded);
}

vxs_status vxsi_3mf_weld(const vxs_trimesh *trimesh, vxs_trimesh **welded)
{
    bool is_open = false;
    VXSI_TRY(find_open_edges(trimesh, &is_open));
    *welded = is_open ? NULL : vxs_trimesh_retain(trimesh);
    return is_open ? weld(trimesh, welded) : VXS_OK;
}

#endif
