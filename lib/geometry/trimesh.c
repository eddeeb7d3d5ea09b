/* Triangle meshes and point clouds on a device mesh: creating, checking and reading them.
 * Positions are floats relative to an origin in doubles, so a small mesh far from the world's
 * origin keeps its precision. */
#include "geometry/trimesh.h"

#include "base/options.h"
#include "device/collective.h"
#include "device/user_memory.h"
#include "geometry/attributes.h"
#include "geometry/labels.h"
#include "geometry/trimesh_kernels.h"

#include <inttypes.h>

static const size_t ELEMENT_BYTES[VXSI_TRIMESH_BUFFERS] = {
    3 * sizeof(float), 3 * sizeof(uint32_t), 3 * sizeof(float), sizeof(float), sizeof(vxs_line)};

size_t vxsi_trimesh_element_bytes(vxs_trimesh_buffer buffer)
{
    return ELEMENT_BYTES[buffer];
}

/* Floats may lose four bits to the distance from the world's origin. */
static const double FARTHEST_WITHOUT_ORIGIN = 16;

vxs_status vxsi_trimesh_create(vxs_device_mesh *devices, vxsi_shares vertices,
                               vxsi_shares triangles, vxs_trimesh **trimesh)
{
    uint64_t vertex_count = vxsi_shares_total(&vertices);
    uint64_t triangle_count = vxsi_shares_total(&triangles);
    if (vertex_count > VXS_MAX_VERTICES || triangle_count > VXS_MAX_TRIANGLES) {
        return VXSI_FAIL(VXS_ERROR_RANGE,
                         "%" PRIu64 " vertices and %" PRIu64
                         " triangles are more than a trimesh can hold",
                         vertex_count, triangle_count);
    }
    VXSI_OWNED(vxs_trimesh) created = NULL;
    VXSI_TRY(VXSI_NEW(created, 1));
    created->references = 1;
    for (int buffer = VXS_TRIMESH_POSITIONS; buffer <= VXS_TRIMESH_TRIANGLES; buffer++) {
        VXSI_TRY(vxsi_array_create(devices, buffer == VXS_TRIMESH_POSITIONS ? vertices : triangles,
                                   ELEMENT_BYTES[buffer], &created->buffers[buffer]));
    }
    VXSI_MOVE(*trimesh, created);
    return VXS_OK;
}

vxs_status vxsi_trimesh_add_buffer(vxs_trimesh *trimesh, vxs_trimesh_buffer buffer)
{
    const vxs_array *positions = trimesh->buffers[VXS_TRIMESH_POSITIONS];
    return vxsi_array_create(positions->devices, positions->shares, ELEMENT_BYTES[buffer],
                             &trimesh->buffers[buffer]);
}

vxs_status vxsi_trimesh_add_lines(vxs_trimesh *trimesh, const vxs_line *lines, uint64_t count,
                                  vxs_memory memory)
{
    vxs_device_mesh *devices = vxs_trimesh_device_mesh(trimesh);
    vxs_array **array = &trimesh->buffers[VXS_TRIMESH_LINES];
    if (count > VXS_MAX_LINES) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "%" PRIu64 " lines are more than a trimesh can hold",
                         count);
    }
    if (!count) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_even(devices, count), sizeof *lines, array));
    return vxsi_array_put(*array, 0, count, vxsi_place_at(lines, 0, memory));
}

vxs_status vxsi_bound_vertices(const vxs_array *positions, const vxs_array *radii,
                               const vxs_array *triangles, vxsi_bounds *bounds)
{
    uint64_t found[VXSI_BOUND_WORDS];
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(positions->devices, 0, VXSI_BOUND_WORDS, &reduction));
    vxsi_bound_vertices_args args = {0};
    vxsi_launch launch =
        VXSI_LAUNCH(bound_vertices, &args, positions->devices,
                    triangles ? vxsi_shares_times(&triangles->shares, 3) : positions->shares);
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads(&launch, &args.positions, positions);
    vxsi_reads(&launch, &args.radii, radii);
    vxsi_reads(&launch, &args.corners, triangles);
    vxsi_binds_first(&launch, &args.first, &positions->shares);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_TRY(vxsi_reduction_end(reduction, found));
    VXSI_REQUIRE(!found[VXSI_BAD_POSITION], "the position of vertex %" PRIu64 " is not finite",
                 ~found[VXSI_BAD_POSITION]);
    VXSI_REQUIRE(!found[VXSI_BAD_RADIUS],
                 "the radius of vertex %" PRIu64 " is negative or not finite",
                 ~found[VXSI_BAD_RADIUS]);
    for (int axis = 0; axis < 3; axis++) {
        bool any = found[VXSI_GREATEST];
        bounds->min[axis] = any ? vxsi_unordered(~found[VXSI_LEAST + axis]) : 0;
        bounds->max[axis] = any ? vxsi_unordered(found[VXSI_GREATEST + axis]) : 0;
    }
    return VXS_OK;
}

void vxsi_choose_origin(const vxsi_bounds *bounds, double origin[3])
{
    double size = 0;
    for (int axis = 0; axis < 3; axis++) {
        size = VXSI_MAX(size, bounds->max[axis] - bounds->min[axis]);
    }
    /* A multiple of a power of two subtracts exactly, and prints shortly. */
    int exponent = 0;
    frexp(size, &exponent);
    double unit = ldexp(1, VXSI_MAX(exponent - 2, -1000));
    for (int axis = 0; axis < 3; axis++) {
        double middle = bounds->min[axis] / 2 + bounds->max[axis] / 2;
        double rounded =
            size > 0 && fabs(middle) < unit * 0x1p52 ? round(middle / unit) * unit : middle;
        origin[axis] = fabs(middle) > FARTHEST_WITHOUT_ORIGIN * size ? rounded : 0;
    }
}

static vxs_status check_corners(const vxs_trimesh *trimesh)
{
    const vxs_array *triangles = trimesh->buffers[VXS_TRIMESH_TRIANGLES];
    uint64_t fault = 0;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(triangles->devices, 0, 1, &reduction));
    vxsi_check_corners_args args = {.vertex_count = vxsi_vertex_count(trimesh)};
    vxsi_launch launch = VXSI_LAUNCH(check_corners, &args, triangles->devices,
                                     vxsi_shares_times(&triangles->shares, 3));
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads(&launch, &args.corners, triangles);
    vxsi_binds_first(&launch, &args.first, &triangles->shares);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_TRY(vxsi_reduction_end(reduction, &fault));
    VXSI_REQUIRE(!fault,
                 "triangle %" PRIu64 " has an index out of range: there are %" PRIu64 " vertices",
                 ~fault, args.vertex_count);
    return VXS_OK;
}

static vxs_status check_lines(const vxs_trimesh *trimesh)
{
    const vxs_array *lines = trimesh->buffers[VXS_TRIMESH_LINES];
    uint64_t fault = 0;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(lines->devices, 0, 1, &reduction));
    vxsi_check_lines_args args = {.vertex_count = vxsi_vertex_count(trimesh)};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(check_lines, &args, lines);
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads(&launch, &args.lines, lines);
    vxsi_binds_first(&launch, &args.first, &lines->shares);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_TRY(vxsi_reduction_end(reduction, &fault));
    VXSI_REQUIRE(!fault,
                 "line %" PRIu64 " has an unknown cap, or an index out of range: there are %" PRIu64
                 " vertices",
                 ~fault, args.vertex_count);
    return VXS_OK;
}

static vxs_status fill(vxs_trimesh *trimesh, const vxs_trimesh_data *data)
{
    const void *sources[VXSI_TRIMESH_BUFFERS] = {data->positions, data->triangles, data->normals,
                                                 data->radii};
    memcpy(trimesh->origin, data->origin, sizeof trimesh->origin);
    for (vxs_trimesh_buffer buffer = 0; buffer <= VXS_TRIMESH_RADII; buffer++) {
        if (sources[buffer]) {
            VXSI_TRY(trimesh->buffers[buffer] ? VXS_OK : vxsi_trimesh_add_buffer(trimesh, buffer));
            vxs_array *array = trimesh->buffers[buffer];
            VXSI_TRY(vxsi_array_put(array, 0, vxsi_array_count(array),
                                    vxsi_place_at(sources[buffer], 0, data->memory)));
        }
    }
    vxsi_bounds bounds;
    VXSI_TRY(vxsi_bound_vertices(trimesh->buffers[VXS_TRIMESH_POSITIONS],
                                 trimesh->buffers[VXS_TRIMESH_RADII], NULL, &bounds));
    VXSI_TRY(vxsi_trimesh_add_lines(trimesh, data->lines, data->line_count, data->memory));
    VXSI_TRY(data->line_count ? check_lines(trimesh) : VXS_OK);
    return check_corners(trimesh);
}

vxs_status vxs_trimesh_create(vxs_device_mesh *device_mesh, const vxs_trimesh_data *data,
                              vxs_trimesh **trimesh)
{
    VXSI_CLEAR_OUTPUT(trimesh);
    VXSI_ENTER(device_mesh);
    vxs_trimesh_data ours;
    VXSI_REQUIRE_POINTER(data);
    VXSI_TRY(VXSI_STRUCT_IN(ours, data));
    VXSI_TRY(vxsi_check_memory(ours.memory));
    VXSI_REQUIRE(ours.positions || !ours.vertex_count, "the positions are NULL");
    VXSI_REQUIRE(ours.triangles || !ours.triangle_count, "the triangles are NULL");
    VXSI_REQUIRE(ours.lines || !ours.line_count, "the lines are NULL");
    VXSI_REQUIRE(isfinite(ours.origin[0]) && isfinite(ours.origin[1]) && isfinite(ours.origin[2]),
                 "the origin must be finite");
    VXSI_OWNED(vxs_trimesh) created = NULL;
    VXSI_TRY(vxsi_trimesh_create(device_mesh, vxsi_shares_even(device_mesh, ours.vertex_count),
                                 vxsi_shares_even(device_mesh, ours.triangle_count), &created));
    VXSI_TRY(vxsi_finish(device_mesh, fill(created, &ours)));
    VXSI_MOVE(*trimesh, created);
    return VXS_OK;
}

vxs_trimesh *vxs_trimesh_retain(const vxs_trimesh *trimesh)
{
    vxs_trimesh *shared = (vxs_trimesh *)trimesh;
    if (shared) {
        vxsi_retain(&shared->references);
    }
    return shared;
}

void vxs_trimesh_release(vxs_trimesh *trimesh)
{
    if (trimesh && vxsi_drop(&trimesh->references)) {
        for (int buffer = 0; buffer < VXSI_TRIMESH_BUFFERS; buffer++) {
            vxs_array_release(trimesh->buffers[buffer]);
        }
        for (size_t i = 0; i < trimesh->attribute_count; i++) {
            vxsi_attribute_release(trimesh->attributes[i]);
        }
        vxsi_labels_release(trimesh->labels);
        free(trimesh->attributes);
        free(trimesh);
    }
}

vxs_device_mesh *vxs_trimesh_device_mesh(const vxs_trimesh *trimesh)
{
    return trimesh ? trimesh->buffers[VXS_TRIMESH_POSITIONS]->devices : NULL;
}

vxs_status vxs_trimesh_describe(const vxs_trimesh *trimesh, vxs_trimesh_info *info)
{
    VXSI_REQUIRE_POINTER(trimesh);
    vxs_trimesh_info ours = {.vertex_count = vxsi_vertex_count(trimesh),
                             .triangle_count = vxsi_triangle_count(trimesh),
                             .has_normals = trimesh->buffers[VXS_TRIMESH_NORMALS],
                             .has_radii = trimesh->buffers[VXS_TRIMESH_RADII],
                             .line_count = vxsi_line_count(trimesh)};
    memcpy(ours.origin, trimesh->origin, sizeof ours.origin);
    return VXSI_STRUCT_OUT(info, ours);
}

static vxs_status check_buffer(const vxs_trimesh *trimesh, vxs_trimesh_buffer buffer)
{
    VXSI_REQUIRE(trimesh, "the trimesh is NULL");
    VXSI_REQUIRE((unsigned)buffer < VXSI_TRIMESH_BUFFERS, "unknown trimesh buffer");
    VXSI_REQUIRE(trimesh->buffers[buffer], "the trimesh has no %s",
                 buffer == VXS_TRIMESH_NORMALS ? "normals"
                 : buffer == VXS_TRIMESH_RADII ? "radii"
                                               : "lines");
    return VXS_OK;
}

vxs_status vxs_trimesh_read(const vxs_trimesh *trimesh, vxs_trimesh_buffer buffer, uint64_t first,
                            uint64_t count, void *elements, vxs_memory memory)
{
    VXSI_TRY(check_buffer(trimesh, buffer));
    return vxs_array_read(trimesh->buffers[buffer], first, count, elements, memory);
}

vxs_status vxs_trimesh_segment(const vxs_trimesh *trimesh, vxs_trimesh_buffer buffer,
                               uint32_t device, vxs_segment *segment)
{
    VXSI_TRY(check_buffer(trimesh, buffer));
    return vxs_array_segment(trimesh->buffers[buffer], device, segment);
}
