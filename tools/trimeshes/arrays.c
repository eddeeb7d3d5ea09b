#include "arrays.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "summary.h"

#include <math.h>
#include <string.h>

/* Joining may move a vertex by this share of its part's reach without a warning. */
static const double harmless_rounding = 1e-5;

typedef struct host_arrays {
    vxs_trimesh_info desc;
    float *positions;
    uint32_t *triangles;
    float *normals; /* these two are NULL unless desc has them */
    float *radii;
} host_arrays;

static host_arrays allocate_arrays(vxs_trimesh_info desc)
{
    return (host_arrays){
        .desc = desc,
        .positions = allocate(desc.vertex_count, 3 * sizeof(float)),
        .triangles = allocate(desc.triangle_count, 3 * sizeof(uint32_t)),
        .normals = desc.has_normals ? allocate(desc.vertex_count, 3 * sizeof(float)) : NULL,
        .radii = desc.has_radii ? allocate(desc.vertex_count, sizeof(float)) : NULL};
}

static void free_arrays(host_arrays *arrays)
{
    free(arrays->positions);
    free(arrays->triangles);
    free(arrays->normals);
    free(arrays->radii);
}

static bool read_buffer(const vxs_trimesh *from, vxs_trimesh_buffer buffer, uint64_t count,
                        void *elements)
{
    return !count || succeeded(vxs_trimesh_read(from, buffer, 0, count, elements, VXS_MEMORY_HOST));
}

/* Fills the arrays that are there, from the given vertex and triangle on. */
static bool read_arrays(const vxs_trimesh *from, const host_arrays *to, uint64_t vertex,
                        uint64_t triangle)
{
    vxs_trimesh_info desc = describe_trimesh(from);
    uint64_t count = desc.vertex_count;
    return read_buffer(from, VXS_TRIMESH_POSITIONS, count, to->positions + 3 * vertex) &&
           read_buffer(from, VXS_TRIMESH_TRIANGLES, desc.triangle_count,
                       to->triangles + 3 * triangle) &&
           (!to->normals ||
            read_buffer(from, VXS_TRIMESH_NORMALS, count, to->normals + 3 * vertex)) &&
           (!to->radii || read_buffer(from, VXS_TRIMESH_RADII, count, to->radii + vertex));
}

static bool all_have(const char *what, size_t having, size_t count)
{
    if (having && having < count) {
        print_message(MESSAGE_WARNING, "only some parts have %s, so they are dropped", what);
    }
    return having && having == count;
}

static vxs_trimesh_info describe_joined(vxs_trimesh *const *parts, size_t count)
{
    vxs_trimesh_info joined = {0};
    size_t filled = 0;
    size_t with_normals = 0;
    size_t with_radii = 0;
    for (size_t i = 0; i < count; i++) {
        vxs_trimesh_info part = describe_trimesh(parts[i]);
        if (!part.vertex_count) {
            continue;
        }
        if (!filled++) {
            memcpy(joined.origin, part.origin, sizeof joined.origin);
        }
        joined.vertex_count += part.vertex_count;
        joined.triangle_count += part.triangle_count;
        with_normals += part.has_normals;
        with_radii += part.has_radii;
    }
    joined.has_normals = all_have("normals", with_normals, filled);
    joined.has_radii = all_have("radii", with_radii, filled);
    return joined;
}

static void move_to_origin(const vxs_trimesh_info *part, const double origin[3], float *positions)
{
    double reach = 0;
    double rounding = 0;
    for (uint64_t i = 0; i < 3 * part->vertex_count; i++) {
        double exact = part->origin[i % 3] - origin[i % 3] + (double)positions[i];
        reach = fmax(reach, fabs((double)positions[i]));
        positions[i] = (float)exact;
        rounding = fmax(rounding, fabs((double)positions[i] - exact));
    }
    if (part->vertex_count > 1 && rounding > harmless_rounding * reach) {
        print_message(MESSAGE_WARNING,
                      "the parts are so far apart that positions are rounded by up to %.2g",
                      rounding);
    }
}

static bool gather_parts(vxs_trimesh *const *parts, size_t count, const host_arrays *all)
{
    uint64_t vertex = 0;
    uint64_t triangle = 0;
    for (size_t i = 0; i < count; i++) {
        vxs_trimesh_info part = describe_trimesh(parts[i]);
        if (!read_arrays(parts[i], all, vertex, triangle)) {
            return false;
        }
        move_to_origin(&part, all->desc.origin, all->positions + 3 * vertex);
        for (uint64_t corner = 0; corner < 3 * part.triangle_count; corner++) {
            all->triangles[3 * triangle + corner] += (uint32_t)vertex;
        }
        vertex += part.vertex_count;
        triangle += part.triangle_count;
    }
    return true;
}

bool join_trimeshes(vxs_trimesh *const *parts, size_t count, vxs_trimesh **joined)
{
    if (count == 1) {
        *joined = vxs_trimesh_retain(parts[0]);
        return true;
    }
    host_arrays all = allocate_arrays(describe_joined(parts, count));
    vxs_trimesh_data data = {.struct_size = sizeof data,
                             .vertex_count = all.desc.vertex_count,
                             .triangle_count = all.desc.triangle_count,
                             .positions = all.positions,
                             .triangles = all.triangles,
                             .normals = all.normals,
                             .radii = all.radii};
    memcpy(data.origin, all.desc.origin, sizeof data.origin);
    bool ok = gather_parts(parts, count, &all) &&
              succeeded(vxs_trimesh_create(vxs_trimesh_device_mesh(parts[0]), &data, joined));
    free_arrays(&all);
    return ok;
}

static void widen(double *largest, double a, double b)
{
    *largest = fmax(*largest, fabs(a - b));
}

static void compare_vertices(const host_arrays *a, uint64_t first, const host_arrays *b,
                             uint64_t second, trimesh_difference *difference)
{
    for (uint64_t axis = 0; axis < 3; axis++) {
        widen(&difference->positions, a->desc.origin[axis] + (double)a->positions[3 * first + axis],
              b->desc.origin[axis] + (double)b->positions[3 * second + axis]);
        if (a->normals && b->normals) {
            widen(&difference->normals, (double)a->normals[3 * first + axis],
                  (double)b->normals[3 * second + axis]);
        }
    }
    if (a->radii && b->radii) {
        widen(&difference->radii, (double)a->radii[first], (double)b->radii[second]);
    }
}

bool compare_trimeshes(vxs_trimesh *const sides[2], trimesh_difference *difference)
{
    host_arrays a = allocate_arrays(describe_trimesh(sides[0]));
    host_arrays b = allocate_arrays(describe_trimesh(sides[1]));
    bool ok = read_arrays(sides[0], &a, 0, 0) && read_arrays(sides[1], &b, 0, 0);
    uint64_t corners = 3 * a.desc.triangle_count;
    *difference = (trimesh_difference){0};
    for (uint64_t i = 0; ok && i < (corners ? corners : a.desc.vertex_count); i++) {
        compare_vertices(&a, corners ? a.triangles[i] : i, &b, corners ? b.triangles[i] : i,
                         difference);
    }
    free_arrays(&a);
    free_arrays(&b);
    return ok;
}
