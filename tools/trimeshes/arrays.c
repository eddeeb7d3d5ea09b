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
    vxs_line *lines;
    float *normals; /* these two are NULL unless desc has them */
    float *radii;
    host_buffer block; /* holds them all */
} host_arrays;

/* Release the block even if this fails. */
static bool allocate_arrays(const vxs_trimesh *beside, vxs_trimesh_info desc, host_arrays *arrays)
{
    uint64_t vertices = desc.vertex_count;
    uint64_t floats = vertices * (3U + (desc.has_normals ? 3U : 0U) + desc.has_radii);
    *arrays = (host_arrays){.desc = desc};
    if (!host_buffer_create(vxs_trimesh_device_mesh(beside),
                            floats + 3 * desc.triangle_count +
                                desc.line_count * (sizeof(vxs_line) / sizeof(float)),
                            sizeof(float), &arrays->block)) {
        return false;
    }
    arrays->positions = arrays->block.data;
    arrays->normals = desc.has_normals ? arrays->positions + 3 * vertices : NULL;
    arrays->radii = desc.has_radii ? arrays->positions + floats - vertices : NULL;
    arrays->triangles = (uint32_t *)arrays->block.data + floats;
    arrays->lines = (void *)(arrays->triangles + 3 * desc.triangle_count);
    return true;
}

static bool create_trimesh(vxs_device_mesh *device_mesh, const host_arrays *arrays,
                           vxs_trimesh **trimesh)
{
    vxs_trimesh_data data = {.struct_size = sizeof data,
                             .vertex_count = arrays->desc.vertex_count,
                             .triangle_count = arrays->desc.triangle_count,
                             .positions = arrays->positions,
                             .triangles = arrays->triangles,
                             .normals = arrays->normals,
                             .radii = arrays->radii,
                             .line_count = arrays->desc.line_count,
                             .lines = arrays->lines};
    memcpy(data.origin, arrays->desc.origin, sizeof data.origin);
    return succeeded(vxs_trimesh_create(device_mesh, &data, trimesh));
}

/* NULL if the trimesh has no such buffer. */
static void *buffer_in_place(const vxs_trimesh *trimesh, vxs_trimesh_buffer buffer)
{
    vxs_segment segment = {.struct_size = sizeof segment};
    return vxs_trimesh_segment(trimesh, buffer, 0, &segment) == VXS_OK ? segment.data : NULL;
}

bool upload_trimesh(const vxs_trimesh *trimesh, vxs_device_mesh *device_mesh, vxs_trimesh **copy)
{
    const host_arrays arrays = {.desc = describe_trimesh(trimesh),
                                .positions = buffer_in_place(trimesh, VXS_TRIMESH_POSITIONS),
                                .triangles = buffer_in_place(trimesh, VXS_TRIMESH_TRIANGLES),
                                .normals = buffer_in_place(trimesh, VXS_TRIMESH_NORMALS),
                                .radii = buffer_in_place(trimesh, VXS_TRIMESH_RADII),
                                .lines = buffer_in_place(trimesh, VXS_TRIMESH_LINES)};
    return create_trimesh(device_mesh, &arrays, copy);
}

static bool read_buffer(const vxs_trimesh *from, vxs_trimesh_buffer buffer, uint64_t count,
                        void *elements)
{
    return !count || succeeded(vxs_trimesh_read(from, buffer, 0, count, elements, VXS_MEMORY_HOST));
}

/* Fills the arrays that are there, from the given vertex, triangle and line on. */
static bool read_arrays(const vxs_trimesh *from, const host_arrays *to, uint64_t vertex,
                        uint64_t triangle, uint64_t line)
{
    vxs_trimesh_info desc = describe_trimesh(from);
    uint64_t count = desc.vertex_count;
    return read_buffer(from, VXS_TRIMESH_POSITIONS, count, to->positions + 3 * vertex) &&
           read_buffer(from, VXS_TRIMESH_TRIANGLES, desc.triangle_count,
                       to->triangles + 3 * triangle) &&
           read_buffer(from, VXS_TRIMESH_LINES, desc.line_count, to->lines + line) &&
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
        joined.line_count += part.line_count;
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
    uint64_t line = 0;
    for (size_t i = 0; i < count; i++) {
        vxs_trimesh_info part = describe_trimesh(parts[i]);
        if (!read_arrays(parts[i], all, vertex, triangle, line)) {
            return false;
        }
        move_to_origin(&part, all->desc.origin, all->positions + 3 * vertex);
        for (uint64_t corner = 0; corner < 3 * part.triangle_count; corner++) {
            all->triangles[3 * triangle + corner] += (uint32_t)vertex;
        }
        for (uint64_t end = line + part.line_count; line < end; line++) {
            all->lines[line].vertices[0] += (uint32_t)vertex;
            all->lines[line].vertices[1] += (uint32_t)vertex;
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
    host_arrays all;
    bool ok = allocate_arrays(parts[0], describe_joined(parts, count), &all) &&
              gather_parts(parts, count, &all) &&
              create_trimesh(vxs_trimesh_device_mesh(parts[0]), &all, joined);
    host_buffer_release(&all.block);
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
    host_arrays a;
    host_arrays b = {0};
    bool ok = allocate_arrays(sides[0], describe_trimesh(sides[0]), &a) &&
              allocate_arrays(sides[1], describe_trimesh(sides[1]), &b) &&
              read_arrays(sides[0], &a, 0, 0, 0) && read_arrays(sides[1], &b, 0, 0, 0);
    uint64_t corners = 3 * a.desc.triangle_count;
    *difference = (trimesh_difference){0};
    for (uint64_t i = 0; ok && i < (corners ? corners : a.desc.vertex_count); i++) {
        compare_vertices(&a, corners ? a.triangles[i] : i, &b, corners ? b.triangles[i] : i,
                         difference);
    }
    for (uint64_t i = 0; ok && i < 2 * a.desc.line_count; i++) {
        compare_vertices(&a, a.lines[i / 2].vertices[i % 2], &b, b.lines[i / 2].vertices[i % 2],
                         difference);
        difference->caps |= a.lines[i / 2].caps[i % 2] != b.lines[i / 2].caps[i % 2];
    }
    host_buffer_release(&a.block);
    host_buffer_release(&b.block);
    return ok;
}
