/* Joins trimeshes end to end. Each part is adjusted on the devices that hold it, and then copied
 * into its run of the whole, which is divided evenly. */
#include "geometry/join.h"

#include "base/options.h"
#include "device/collective.h"
#include "geometry/join_kernels.h"

/* Joining may move a vertex by this share of its part's reach without a warning. */
static const double HARMLESS_ROUNDING = 1e-5;

vxs_status vxsi_put_part(vxs_array *whole, uint64_t first, const vxs_array *part)
{
    for (uint32_t d = 0; d < part->devices->count; d++) {
        uint64_t count = vxsi_share(&part->shares, d);
        VXSI_TRY(count ? vxsi_array_put(whole, first, count, vxsi_place_in(part, d, 0)) : VXS_OK);
        first += count;
    }
    return VXS_OK;
}

static vxs_status check_rounding(const vxs_trimesh *part, const uint64_t found[VXSI_PART_WORDS])
{
    double rounding = vxsi_bits_double(found[VXSI_PART_ROUNDING]);
    VXSI_REQUIRE(isfinite(rounding), "the parts are too far apart for floats to hold them");
    if (vxsi_vertex_count(part) > 1 &&
        rounding > HARMLESS_ROUNDING * vxsi_bits_double(found[VXSI_PART_REACH])) {
        vxsi_warn(vxs_trimesh_device_mesh(part),
                  "the parts are so far apart that positions are rounded by up to %.2g", rounding);
    }
    return VXS_OK;
}

static vxs_status shift_positions(const vxs_trimesh *part, const double origin[3], vxs_array **to)
{
    vxs_array *from = part->buffers[VXS_TRIMESH_POSITIONS];
    vxsi_shift_positions_args args = {.shift = {part->origin[0] - origin[0],
                                                part->origin[1] - origin[1],
                                                part->origin[2] - origin[2]}};
    if (args.shift[0] == 0 && args.shift[1] == 0 && args.shift[2] == 0) {
        *to = vxsi_array_retain(from);
        return VXS_OK;
    }
    uint64_t found[VXSI_PART_WORDS];
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_array_create(from->devices, from->shares, from->element_size, to));
    VXSI_TRY(vxsi_reduction_begin(from->devices, 0, VXSI_PART_WORDS, &reduction));
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(shift_positions, &args, from);
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads(&launch, &args.from, from);
    vxsi_writes(&launch, &args.to, *to);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_TRY(vxsi_reduction_end(reduction, found));
    return check_rounding(part, found);
}

static vxs_status shift_indices(const vxs_array *from, uint32_t index_count, uint64_t shift,
                                vxs_array **to)
{
    VXSI_TRY(vxsi_array_create(from->devices, from->shares, from->element_size, to));
    vxsi_shift_indices_args args = {.shift = (uint32_t)shift, .index_count = index_count};
    vxsi_launch launch =
        VXSI_LAUNCH(shift_indices, &args, from->devices, vxsi_shares_times(&from->shares, 3));
    vxsi_reads(&launch, &args.from, from);
    vxsi_writes(&launch, &args.to, *to);
    return vxsi_run(&launch);
}

static vxs_status fit_buffer(const vxs_trimesh *part, vxs_trimesh_buffer buffer,
                             const vxs_trimesh *whole, uint64_t first_vertex, vxs_array **fitted)
{
    if (buffer == VXS_TRIMESH_POSITIONS) {
        return shift_positions(part, whole->origin, fitted);
    }
    if (first_vertex && (buffer == VXS_TRIMESH_TRIANGLES || buffer == VXS_TRIMESH_LINES)) {
        return shift_indices(part->buffers[buffer], buffer == VXS_TRIMESH_LINES ? 2 : 3,
                             first_vertex, fitted);
    }
    *fitted = vxsi_array_retain(part->buffers[buffer]);
    return VXS_OK;
}

static uint64_t count_of(const vxs_trimesh *part, vxs_trimesh_buffer buffer)
{
    return part->buffers[buffer] ? vxsi_array_count(part->buffers[buffer]) : 0;
}

static uint64_t total_of(const vxsi_joining *job, vxs_trimesh_buffer buffer)
{
    uint64_t total = 0;
    for (size_t i = 0; i < job->count; i++) {
        total += count_of(job->parts[i], buffer);
    }
    return total;
}

static vxs_status fill_buffer(const vxsi_joining *job, vxs_trimesh_buffer buffer)
{
    for (uint64_t i = 0, first = 0, first_vertex = 0; i < job->count; i++) {
        const vxs_trimesh *part = job->parts[i];
        if (count_of(part, buffer)) {
            VXSI_OWNED(vxs_array) fitted = NULL;
            VXSI_TRY(fit_buffer(part, buffer, job->whole, first_vertex, &fitted));
            VXSI_TRY(vxsi_put_part(job->whole->buffers[buffer], first, fitted));
        }
        first += count_of(part, buffer);
        first_vertex += vxsi_vertex_count(part);
    }
    return VXS_OK;
}

/* No normal or radius could stand for a missing one without changing the shape. */
static bool keeps_buffer(const vxsi_joining *job, vxs_trimesh_buffer buffer)
{
    uint64_t total = total_of(job, buffer);
    if (buffer != VXS_TRIMESH_NORMALS && buffer != VXS_TRIMESH_RADII) {
        return total || buffer != VXS_TRIMESH_LINES;
    }
    bool all_have = total == total_of(job, VXS_TRIMESH_POSITIONS);
    if (total && !all_have) {
        vxsi_warn(vxs_trimesh_device_mesh(job->parts[0]),
                  "only some parts have %s, so they are dropped",
                  buffer == VXS_TRIMESH_NORMALS ? "normals" : "radii");
    }
    return all_have;
}

static vxs_status join_parts(vxsi_joining *job)
{
    vxs_device_mesh *devices = vxs_trimesh_device_mesh(job->parts[0]);
    if (total_of(job, VXS_TRIMESH_POSITIONS) > VXS_MAX_VERTICES ||
        total_of(job, VXS_TRIMESH_TRIANGLES) > VXS_MAX_TRIANGLES ||
        total_of(job, VXS_TRIMESH_LINES) > VXS_MAX_LINES) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "the parts are more than one trimesh can hold");
    }
    VXSI_TRY(vxsi_trimesh_create_bare(job->parts[0], &job->whole));
    for (vxs_trimesh_buffer buffer = 0; buffer <= VXS_TRIMESH_LINES; buffer++) {
        if (keeps_buffer(job, buffer)) {
            VXSI_TRY(vxsi_array_create(devices, vxsi_shares_even(devices, total_of(job, buffer)),
                                       vxsi_trimesh_element_bytes(buffer),
                                       &job->whole->buffers[buffer]));
            VXSI_TRY(fill_buffer(job, buffer));
        }
    }
    return vxsi_join_attributes(job);
}

static vxs_status list_parts(const vxs_trimesh *const *parts, size_t count, vxsi_joining *job)
{
    job->parts = vxsi_allocate(count, sizeof(vxs_trimesh *));
    VXSI_TRY(job->parts ? VXS_OK : VXS_ERROR_MEMORY);
    for (size_t i = 0; i < count; i++) {
        VXSI_REQUIRE(parts[i], "part %zu is NULL", i);
        VXSI_REQUIRE(vxs_trimesh_device_mesh(parts[i]) == vxs_trimesh_device_mesh(parts[0]),
                     "part %zu is on another device mesh than the first", i);
        job->parts[job->count] = parts[i];
        job->count += vxsi_vertex_count(parts[i]) > 0;
    }
    return VXS_OK;
}

static void end_joining(vxsi_joining *job)
{
    free((void *)job->parts);
    vxs_trimesh_release(job->whole);
}

vxs_status vxs_trimesh_join(const vxs_trimesh *const *parts, size_t count,
                            const vxs_join_options *options, vxs_trimesh **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_REQUIRE_POINTER(parts);
    VXSI_REQUIRE(count, "there is no part to join");
    VXSI_ENTER_TRIMESH(parts[0]);
    VXSI_START(vxs_join_options, ours, options);
    __attribute__((cleanup(end_joining))) vxsi_joining job = {0};
    VXSI_TRY(list_parts(parts, count, &job));
    if (job.count < 2) {
        job.whole = vxs_trimesh_retain(job.count ? job.parts[0] : parts[0]);
    } else {
        VXSI_TRY(vxsi_finish(vxs_trimesh_device_mesh(parts[0]), join_parts(&job)));
    }
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, job.whole);
    return VXS_OK;
}
