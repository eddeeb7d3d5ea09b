#include "difference.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "summary.h"

#include <math.h>
#include <string.h>

enum { BUFFERS = VXS_TRIMESH_LINES + 1 };

/* What has been read of one trimesh. */
typedef struct side {
    const vxs_trimesh *trimesh;
    vxs_trimesh_info desc;
    vxs_attribute attribute;
    host_buffer buffers[BUFFERS], values;
} side;

static bool load(side *self, vxs_trimesh_buffer buffer, uint64_t count, size_t size)
{
    host_buffer *to = &self->buffers[buffer];
    return !count || (host_buffer_create(vxs_trimesh_device_mesh(self->trimesh), count, size, to) &&
                      succeeded(vxs_trimesh_read(self->trimesh, buffer, 0, count, to->data,
                                                 VXS_MEMORY_HOST)));
}

static bool load_indices(side *self, const vxs_trimesh *trimesh)
{
    self->trimesh = trimesh;
    self->desc = describe_trimesh(trimesh);
    return load(self, VXS_TRIMESH_TRIANGLES, self->desc.triangle_count, 3 * sizeof(uint32_t)) &&
           load(self, VXS_TRIMESH_LINES, self->desc.line_count, sizeof(vxs_line));
}

static bool load_vertices(side *self)
{
    uint64_t count = self->desc.vertex_count;
    return load(self, VXS_TRIMESH_POSITIONS, count, 3 * sizeof(float)) &&
           load(self, VXS_TRIMESH_NORMALS, self->desc.has_normals * count, 3 * sizeof(float)) &&
           load(self, VXS_TRIMESH_RADII, self->desc.has_radii * count, sizeof(float));
}

static bool load_attribute(side *self, size_t position)
{
    uint64_t count = self->desc.vertex_count;
    self->attribute = describe_attribute(self->trimesh, position);
    size_t size = (size_t)self->attribute.channels * vxs_type_info_of(self->attribute.type)->size;
    return !count || (host_buffer_create(vxs_trimesh_device_mesh(self->trimesh), count, size,
                                         &self->values) &&
                      succeeded(vxs_trimesh_read_attribute(self->trimesh, position, 0, count,
                                                           self->values.data, VXS_MEMORY_HOST)));
}

static void release_sides(side sides[2])
{
    for (side *self = sides; self < sides + 2; self++) {
        for (int buffer = 0; buffer < BUFFERS; buffer++) {
            host_buffer_release(&self->buffers[buffer]);
        }
        host_buffer_release(&self->values);
    }
}

/* The ends of lines are numbered first, and then the corners of triangles or the points. */
static uint64_t use_count(const side *self)
{
    uint64_t corners = 3 * self->desc.triangle_count;
    return 2 * self->desc.line_count + (corners ? corners : self->desc.vertex_count);
}

static uint64_t used_vertex(const side *self, uint64_t use)
{
    const vxs_line *lines = self->buffers[VXS_TRIMESH_LINES].data;
    const uint32_t *corners = self->buffers[VXS_TRIMESH_TRIANGLES].data;
    uint64_t ends = 2 * self->desc.line_count;
    return lines && use < ends ? lines[use / 2].vertices[use % 2]
           : corners           ? corners[use - ends]
                               : use - ends;
}

static double buffer_gap(const side sides[2], vxs_trimesh_buffer buffer, uint64_t width)
{
    const float *a = sides[0].buffers[buffer].data, *b = sides[1].buffers[buffer].data;
    bool is_placed = buffer == VXS_TRIMESH_POSITIONS;
    double largest = 0;
    for (uint64_t use = 0; a && b && use < use_count(sides); use++) {
        uint64_t first = used_vertex(&sides[0], use), second = used_vertex(&sides[1], use);
        for (uint64_t axis = 0; axis < width; axis++) {
            double x = is_placed * sides[0].desc.origin[axis] + (double)a[width * first + axis];
            double y = is_placed * sides[1].desc.origin[axis] + (double)b[width * second + axis];
            largest = fmax(largest, fabs(x - y));
        }
    }
    return largest;
}

static bool caps_differ(const side sides[2])
{
    const vxs_line *a = sides[0].buffers[VXS_TRIMESH_LINES].data,
                   *b = sides[1].buffers[VXS_TRIMESH_LINES].data;
    bool differ = false;
    for (uint64_t i = 0; a && b && i < sides->desc.line_count; i++) {
        differ |= a[i].caps[0] != b[i].caps[0] || a[i].caps[1] != b[i].caps[1];
    }
    return differ;
}

bool compare_trimeshes(vxs_trimesh *const sides[2], trimesh_difference *difference)
{
    side both[2] = {{0}};
    bool ok = load_indices(&both[0], sides[0]) && load_vertices(&both[0]) &&
              load_indices(&both[1], sides[1]) && load_vertices(&both[1]);
    *difference =
        ok ? (trimesh_difference){buffer_gap(both, VXS_TRIMESH_POSITIONS, 3),
                                  buffer_gap(both, VXS_TRIMESH_NORMALS, 3),
                                  buffer_gap(both, VXS_TRIMESH_RADII, 1), caps_differ(both)}
           : (trimesh_difference){0};
    release_sides(both);
    return ok;
}

static double value_gap(const side sides[2], const void *a, const void *b, size_t size)
{
    vxs_type type = sides->attribute.type;
    if (sides->attribute.role == VXS_ROLE_STRING) {
        return strcmp(sides[0].attribute.strings[*(const uint32_t *)a],
                      sides[1].attribute.strings[*(const uint32_t *)b]) == 0
                   ? 0
                   : HUGE_VAL;
    }
    if (memcmp(a, b, size) == 0) {
        return 0;
    }
    double x = vxs_type_to_double(type, a), y = vxs_type_to_double(type, b);
    if (isnan(x) || isnan(y)) {
        return isnan(x) && isnan(y) ? 0 : HUGE_VAL;
    }
    return fmax(fabs(x - y), type == VXS_TYPE_INT64); /* doubles may round two integers to one */
}

static double attribute_gap(const side sides[2])
{
    const char *a = sides[0].values.data, *b = sides[1].values.data;
    size_t size = vxs_type_info_of(sides->attribute.type)->size,
           bytes = size * sides->attribute.channels;
    double largest = 0;
    for (uint64_t use = 0; a && b && use < use_count(sides); use++) {
        uint64_t first = used_vertex(&sides[0], use), second = used_vertex(&sides[1], use);
        for (size_t at = 0; at < bytes; at += size) {
            largest = fmax(largest,
                           value_gap(sides, a + first * bytes + at, b + second * bytes + at, size));
        }
    }
    return largest;
}

bool compare_attribute_values(vxs_trimesh *const sides[2], const size_t positions[2],
                              double *largest)
{
    side both[2] = {{0}};
    bool ok = load_indices(&both[0], sides[0]) && load_attribute(&both[0], positions[0]) &&
              load_indices(&both[1], sides[1]) && load_attribute(&both[1], positions[1]);
    *largest = ok ? attribute_gap(both) : 0;
    release_sides(both);
    return ok;
}
