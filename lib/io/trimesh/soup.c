/* From the vertices and faces that a parser gathers to a trimesh. Polygons are triangulated
 * last, since a face may come before its vertices. Positions stay doubles until an origin is
 * chosen. */
#include "io/trimesh/soup.h"

#include "geometry/trimesh.h"
#include "io/message.h"

/* Of the whole of reading, for progress. */
static const double PARSING_SHARE = 0.9;

typedef struct waiting_polygon {
    uint64_t first_corner, corner_count;
} waiting_polygon;

static vxs_status check_range(const char *what, double value)
{
    if (!isfinite(value)) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "%s is %s", what, isnan(value) ? "NaN" : "infinite");
    }
    if (fabs(value) >= VXSI_FLOAT_OVERFLOW) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "%s of %g is too large", what, value);
    }
    return VXS_OK;
}

vxs_status vxsi_soup_add_vertex(vxsi_soup *soup, const double position[3])
{
    for (int axis = 0; axis < 3; axis++) {
        VXSI_TRY(check_range("a coordinate", position[axis]));
    }
    if (vxsi_soup_vertex_count(soup) == VXS_MAX_VERTICES) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "more vertices than a trimesh can hold");
    }
    vxsi_bytes_put(&soup->positions, position, 3 * sizeof *position);
    return soup->positions.status;
}

vxs_status vxsi_soup_add_radius(vxsi_soup *soup, double radius)
{
    VXSI_TRY(check_range("a radius", radius));
    if (radius < 0) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "the radius %g is negative", radius);
    }
    VXSI_PUT(&soup->radii, float, radius);
    return soup->radii.status;
}

vxs_status vxsi_put_normal(vxsi_bytes *normals, const double normal[3])
{
    bool known = true;
    for (int axis = 0; axis < 3; axis++) {
        known = known && fabs(normal[axis]) < VXSI_FLOAT_OVERFLOW;
    }
    for (int axis = 0; axis < 3; axis++) {
        VXSI_PUT(normals, float, known ? normal[axis] : 0);
    }
    return normals->status;
}

vxs_status vxsi_check_index(double index, uint64_t count)
{
    if (!(index >= 0 && index < (double)VXSI_MIN(count, VXS_MAX_VERTICES))) {
        return VXSI_FAIL(VXS_ERROR_FORMAT,
                         "the index %.17g is out of range: there are %" PRIu64 " vertices", index,
                         count);
    }
    if ((uint32_t)index != index) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "the index %.17g is not a whole number", index);
    }
    return VXS_OK;
}

vxs_status vxsi_soup_end_face(vxsi_soup *soup)
{
    vxsi_bytes *corners = &soup->corners;
    VXSI_TRY(corners->status);
    waiting_polygon polygon = {soup->face_start / sizeof(uint32_t),
                               (corners->size - soup->face_start) / sizeof(uint32_t)};
    size_t triangles = polygon.corner_count < 3 ? 0 : polygon.corner_count - 2;
    if (polygon.first_corner / 3 + triangles > VXS_MAX_TRIANGLES) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "more triangles than a trimesh can hold");
    }
    soup->face_start += triangles * 3 * sizeof(uint32_t);
    if (triangles > 1) {
        VXSI_TRY(vxsi_bytes_reserve(corners, soup->face_start - corners->size));
        vxsi_bytes_put(&soup->polygons, &polygon, sizeof polygon);
    }
    corners->size = soup->face_start;
    return soup->polygons.status;
}

vxs_status vxsi_soup_report(const vxsi_soup *soup, uint64_t offset)
{
    return vxsi_progress_report(soup->progress,
                                PARSING_SHARE * (double)offset / (double)soup->file->source.size);
}

static vxs_status triangulate_polygons(vxsi_soup *soup)
{
    const waiting_polygon *polygons = (const void *)soup->polygons.data;
    uint32_t *corners = (void *)soup->corners.data;
    size_t count = soup->polygons.size / sizeof *polygons;
    VXSI_BYTES scratch = {0};
    for (size_t i = 0; i < count; i++) {
        if (i % VXSI_SOUP_ELEMENTS_PER_REPORT == 0) {
            double rest = (1 - PARSING_SHARE) * (double)i / (double)count;
            VXSI_TRY(vxsi_progress_report(soup->progress, PARSING_SHARE + rest));
        }
        VXSI_TRY(vxsi_triangulate((const void *)soup->positions.data,
                                  corners + polygons[i].first_corner,
                                  (uint32_t)polygons[i].corner_count, &scratch));
    }
    return VXS_OK;
}

/* A stray vertex that no triangle uses must not cost the others their precision. */
static vxsi_bounds bound_vertices_in_use(const vxsi_soup *soup)
{
    const double *world = (const void *)soup->positions.data;
    const uint32_t *corners = (const void *)soup->corners.data;
    size_t corner_count = soup->corners.size / sizeof *corners;
    size_t count = corner_count ? corner_count : vxsi_soup_vertex_count(soup);
    vxsi_bounds bounds = {0};
    for (size_t i = 0; i < count; i++) {
        const double *at = world + 3 * (corner_count ? corners[i] : i);
        for (int axis = 0; axis < 3; axis++) {
            bounds.min[axis] = i ? VXSI_MIN(bounds.min[axis], at[axis]) : at[axis];
            bounds.max[axis] = i ? VXSI_MAX(bounds.max[axis], at[axis]) : at[axis];
        }
    }
    return bounds;
}

/* Turns the positions into floats from an origin, in place. */
static void narrow_positions(vxsi_soup *soup, double origin[3])
{
    vxsi_bounds bounds = bound_vertices_in_use(soup);
    vxsi_choose_origin(&bounds, origin);
    const double *world = (const void *)soup->positions.data;
    size_t count = soup->positions.size / sizeof *world;
    for (size_t i = 0; i < count; i++) {
        float position = (float)(world[i] - origin[i % 3]);
        memcpy(soup->positions.data + i * sizeof position, &position, sizeof position);
    }
}

static void free_soup(vxsi_soup *soup)
{
    vxsi_bytes_free(&soup->positions);
    vxsi_bytes_free(&soup->normals);
    vxsi_bytes_free(&soup->radii);
    vxsi_bytes_free(&soup->corners);
    vxsi_bytes_free(&soup->polygons);
}

vxs_status vxsi_read_trimesh(const vxs_file *file, vxs_device_mesh *device_mesh,
                             const vxs_progress *progress, vxs_trimesh **trimesh)
{
    __attribute__((cleanup(free_soup)))
    vxsi_soup soup = {.file = file, .device_mesh = device_mesh, .progress = progress};
    VXSI_TRY(vxsi_progress_report(progress, 0));
    VXSI_TRY(file->format->parse_trimesh(&soup));
    VXSI_TRY(triangulate_polygons(&soup));
    vxs_trimesh_data data = {.struct_size = sizeof data,
                             .vertex_count = vxsi_soup_vertex_count(&soup),
                             .triangle_count = soup.corners.size / (3 * sizeof(uint32_t)),
                             .positions = (const void *)soup.positions.data,
                             .triangles = (const void *)soup.corners.data,
                             .normals = (const void *)soup.normals.data,
                             .radii = (const void *)soup.radii.data};
    narrow_positions(&soup, data.origin);
    VXSI_OWNED(vxs_trimesh) created = NULL;
    VXSI_TRY(vxsi_as_damage(vxs_trimesh_create(device_mesh, &data, &created)));
    VXSI_TRY(vxsi_progress_report(progress, 1));
    VXSI_MOVE(*trimesh, created);
    return VXS_OK;
}
