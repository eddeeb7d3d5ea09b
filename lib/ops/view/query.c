/* Batches of samples and rays, through the same view.h that callers use. The first device does the
 * work, since the caller's arrays are on its side. Without P2P, samples fetch the leaves that they
 * need as ghosts. Rays go anywhere, so each call gathers the whole grid, and keeps no copy. */
#include "base/options.h"
#include "base/transform.h"
#include "device/user_memory.h"
#include "ops/view/query_kernels.h"
#include "ops/view/view.h"

#include <voxspan/query.h>

#include <float.h>

/* Without P2P, each of a run's points might bring a few leaves to the leader. */
enum { GHOSTED_RUN = 1 << 16, STAGED_RUN = 1 << 20 };

typedef struct batch {
    const vxs_grid *grid;
    uint64_t count, run_length;
    vxs_memory memory;
    void *stream;
    const void *inputs;
    size_t input_size;
    vxs_status (*answer)(const struct batch *job, uint64_t first, const vxs_array *inputs);

    vxsi_query_points probes;
    float *values;
    vxs_float3 *gradients;

    const vxsi_scene *scene;
    float iso;
    vxs_hit *hits;
} batch;

static vxs_status answer_runs(const batch *job)
{
    for (uint64_t first = 0; first < job->count; first += job->run_length) {
        VXSI_OWNED(vxs_array) inputs = NULL;
        VXSI_TRY(vxsi_import(job->grid->topology->devices,
                             vxsi_place_at(job->inputs, first * job->input_size, job->memory),
                             vxsi_shares_leader(VXSI_MIN(job->run_length, job->count - first)),
                             true, job->input_size, &inputs));
        VXSI_TRY(job->answer(job, first, inputs));
    }
    return VXS_OK;
}

static vxs_status run_batch(const batch *job)
{
    vxs_device_mesh *devices = job->grid->topology->devices;
    if (job->memory == VXS_MEMORY_HOST) {
        return vxsi_finish(devices, answer_runs(job));
    }
    VXSI_TRY(vxsi_order_follow_stream(devices, VXSI_LEADER, job->stream));
    vxs_status status = answer_runs(job);
    status = status == VXS_OK ? vxsi_order_lead_stream(devices, VXSI_LEADER, job->stream) : status;
    return status == VXS_OK ? status : vxsi_finish(devices, status);
}

static uint64_t run_length(const vxs_grid *grid, vxs_memory memory)
{
    return vxsi_usable_in_place(grid->topology->devices, memory) ? (uint64_t)1 << 32 : STAGED_RUN;
}

/* One of the outputs: values or gradients, as the kernel decides. */
static vxs_status probe(const batch *job, VXSI_VARIANT(vxsi_probe_args) kernel,
                        const vxs_array *points, vxsi_reach reach, vxsi_place to, size_t size)
{
    const vxs_grid *grid = job->grid;
    vxs_device_mesh *devices = grid->topology->devices;
    VXSI_OWNED(vxs_array) results = NULL;
    VXSI_TRY(vxsi_export_begin(devices, to, vxsi_array_count(points), size, &results));
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        vxsi_probe_args args = {.probes = job->probes, .channel = c};
        vxsi_launch launch = VXSI_VARIANT_LAUNCH(kernel, &args, devices, points->shares);
        vxsi_reads(&launch, &args.probes.points, points);
        vxsi_reads_values(&launch, &args.view, grid, reach);
        vxsi_writes(&launch, &args.results, results);
        VXSI_TRY(vxsi_run(&launch));
    }
    return vxsi_export_end(results, to);
}

static bool is_float(const batch *job)
{
    return vxsi_storage_of(job->grid) == VXSI_STORED_FLOATS;
}

static VXSI_VARIANT(vxsi_probe_args) value_kernel(const batch *job)
{
    if (job->probes.interpolation != VXS_INTERPOLATION_TRILINEAR) {
        return is_float(job) ? VXSI_KERNEL(probe_values) : VXSI_KERNEL(probe_compact_values);
    }
    if (vxsi_storage_of(job->grid) == VXSI_STORED_8_BITS) {
        return VXSI_KERNEL(probe_8_bit_trilinear);
    }
    return is_float(job) ? VXSI_KERNEL(probe_trilinear) : VXSI_KERNEL(probe_compact_trilinear);
}

static VXSI_VARIANT(vxsi_probe_args) gradient_kernel(const batch *job)
{
    return is_float(job) ? VXSI_KERNEL(probe_gradients) : VXSI_KERNEL(probe_compact_gradients);
}

static vxs_status require_samples(const vxs_grid *grid, const char *operation)
{
    VXSI_REQUIRE(vxsi_storage_of(grid) != VXSI_STORED_OTHERWISE,
                 "%s needs a grid of floats or halves; cast this one first", operation);
    return VXS_OK;
}

static vxs_status sample_run(const batch *job, uint64_t first, const vxs_array *points)
{
    const vxsi_topology *topology = job->grid->topology;
    VXSI_OWNED(vxsi_ghost_plan) plan = NULL;
    vxsi_request_probes_args args = {.probes = job->probes,
                                     .map = vxsi_transform_map(job->grid->desc->transform)};
    vxsi_launch launch = VXSI_LAUNCH(request_probes, &args, topology->devices, points->shares);
    vxsi_reads(&launch, &args.probes.points, points);
    VXSI_TRY(vxsi_plan_ghosts(&launch, &args.requests, topology, &plan));

    vxsi_reach reach = {topology, plan};
    size_t size = job->grid->desc->channels * sizeof(float);
    if (job->values) {
        VXSI_TRY(probe(job, value_kernel(job), points, reach,
                       vxsi_place_at(job->values, first * size, job->memory), size));
    }
    return job->gradients
               ? probe(job, gradient_kernel(job), points, reach,
                       vxsi_place_at(job->gradients, first * 3 * size, job->memory), 3 * size)
               : VXS_OK;
}

vxs_status vxs_grid_sample(const vxs_grid *grid, uint64_t count, const void *points,
                           const vxs_sample_options *options, float *values, vxs_float3 *gradients)
{
    VXSI_ENTER_ANY_GRID(grid);
    vxs_sample_options ours;
    VXSI_TRY(VXSI_STRUCT_IN(ours, options));
    VXSI_TRY(vxsi_check_memory(ours.memory));
    VXSI_TRY(require_samples(grid, "sampling"));
    VXSI_REQUIRE(grid->desc->channels <= VXS_VIEW_CHANNELS,
                 "sampling takes up to %d channels, but the grid has %u", VXS_VIEW_CHANNELS,
                 grid->desc->channels);
    VXSI_REQUIRE(points || !count, "the points are NULL");
    VXSI_REQUIRE((unsigned)ours.interpolation <= VXS_INTERPOLATION_TRIQUADRATIC,
                 "unknown kind of interpolation");
    bool are_doubles = ours.point_type == VXS_TYPE_DOUBLE;
    VXSI_REQUIRE(are_doubles || ours.point_type == VXS_TYPE_FLOAT,
                 "points must be floats or doubles");
    bool in_place = grid->topology->devices->all_peers;
    batch job = {.grid = grid,
                 .count = count,
                 .run_length = in_place ? run_length(grid, ours.memory) : GHOSTED_RUN,
                 .memory = ours.memory,
                 .stream = ours.stream,
                 .inputs = points,
                 .input_size = are_doubles ? sizeof(vxs_double3) : sizeof(vxs_float3),
                 .answer = sample_run,
                 .probes = {NULL, are_doubles, ours.in_index_space, ours.interpolation},
                 .gradients = gradients};
    job.values = values;
    return run_batch(&job);
}

static vxs_status cast_run(const batch *job, uint64_t first, const vxs_array *rays)
{
    vxsi_place to = vxsi_place_at(job->hits, first * sizeof(vxs_hit), job->memory);
    VXSI_OWNED(vxs_array) hits = NULL;
    VXSI_TRY(vxsi_export_begin(rays->devices, to, vxsi_array_count(rays), sizeof(vxs_hit), &hits));
    vxsi_cast_rays_args args = {.count = vxsi_array_count(rays), .iso = job->iso};
    vxsi_launch launch = VXSI_VARIANT_LAUNCH(
        is_float(job) ? VXSI_KERNEL(cast_rays) : VXSI_KERNEL(cast_compact_rays), &args,
        rays->devices, vxsi_shares_leader(vxsi_divide_up(args.count, 32)));
    vxsi_reads_scene(&launch, &args.view, job->scene);
    vxsi_reads(&launch, &args.rays, rays);
    vxsi_writes(&launch, &args.hits, hits);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_export_end(hits, to);
}

vxs_status vxs_grid_cast_rays(const vxs_grid *grid, uint64_t count, const vxs_ray *rays,
                              const vxs_ray_options *options, vxs_hit *hits)
{
    VXSI_ENTER_ANY_GRID(grid);
    vxs_ray_options ours;
    VXSI_TRY(VXSI_STRUCT_IN(ours, options));
    VXSI_TRY(vxsi_check_memory(ours.memory));
    VXSI_TRY(require_samples(grid, "casting rays"));
    VXSI_REQUIRE(grid->desc->channels == 1, "casting rays needs one channel, but the grid has %u",
                 grid->desc->channels);
    VXSI_REQUIRE(grid->desc->transform->kind == VXS_TRANSFORM_AFFINE,
                 "rays bend in a frustum's index space; resample the grid first");
    VXSI_REQUIRE(fabs(ours.iso) <= FLT_MAX, "the iso-value must be finite as a float");
    VXSI_REQUIRE((rays && hits) || !count, "the rays or the hits are NULL");
    VXSI_OWNED(vxsi_scene) scene = NULL;
    VXSI_TRY(vxsi_scene_create(grid, &scene));
    batch job = {.grid = grid,
                 .count = count,
                 .run_length = run_length(grid, ours.memory),
                 .memory = ours.memory,
                 .stream = ours.stream,
                 .inputs = rays,
                 .input_size = sizeof(vxs_ray),
                 .answer = cast_run,
                 .scene = scene,
                 .iso = (float)ours.iso,
                 .hits = hits};
    return run_batch(&job);
}
