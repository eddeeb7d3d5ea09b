/* Separable filters, with one pass along each axis. The Gaussian, the mean and the tent are
 * centre + sum of weight * (value - centre). In that form a constant stays exactly constant, and so
 * agrees with its tile. The minimum and the maximum compare integer keys.
 *
 * A pass looks its cells up in the index, since a chain of neighbour entries would end at the first
 * tile. The first two passes run on a workspace, which adds the cells that they could change and a
 * later pass reads. With edge=nearest, each pass clamps its coordinate to the box. */
#include "grid/builder.h"
#include "grid/remap.h"
#include "kernel/math.h"
#include "ops/filter/filtering.h"
#include "ops/filter/separable_kernels.h"

typedef struct passes {
    const vxs_grid *grid;
    const vxsi_filter *filter;
    vxs_coord cells;
    vxsi_topology *grown;
    const vxs_array *masks;   /* of its voxels to compute */
    vxsi_topology *workspace; /* the grown leaves, and the others that the first two passes need */
} passes;

static double relative_weight(const vxsi_filter *filter, int axis, int32_t distance)
{
    if (filter->kind == VXSI_FILTER_MEAN || distance == 0) {
        return 1;
    }
    double scaled = distance / filter->widths[axis];
    return filter->kind == VXSI_FILTER_TENT ? 1 - scaled : vxsi_exp(-0.5 * scaled * scaled);
}

/* By distance, from 0 to the radius. */
static vxs_status upload_weights(vxs_device_mesh *devices, const vxsi_filter *filter, int axis,
                                 vxs_array **array)
{
    int32_t radius = vxsi_coord_along(filter->radius, axis);
    VXSI_FREED float *weights = NULL;
    VXSI_TRY(VXSI_NEW(weights, (uint64_t)radius + 1));
    double total = 1;
    for (int32_t distance = 1; distance <= radius; distance++) {
        total += 2 * relative_weight(filter, axis, distance);
    }
    for (int32_t distance = 0; distance <= radius; distance++) {
        weights[distance] = (float)(relative_weight(filter, axis, distance) / total);
    }
    return vxsi_replica_upload(devices, weights, (uint64_t)radius + 1, sizeof(float), array);
}

static vxs_status mark_workspace(const vxsi_stage *stage, const void *context)
{
    const passes *work = context;
    vxsi_mark_workspace_args args = {.cells = work->cells};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(mark_workspace, &args, work->grown);
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads_index(&launch, &args.source, work->grid->topology);
    vxsi_reads_index(&launch, &args.result, work->grown);
    vxsi_reads(&launch, &args.origins, work->grown->origins);
    return vxsi_run(&launch);
}

static bool is_extremum(const vxsi_filter *filter)
{
    return filter->kind == VXSI_FILTER_MINIMUM || filter->kind == VXSI_FILTER_MAXIMUM;
}

static vxs_status filter_axis(const passes *work, uint32_t channel, int axis, vxsi_channel from,
                              vxs_array **leaves)
{
    const vxsi_topology *original = work->grid->topology;
    const vxsi_topology *source = axis == 0 ? original : work->workspace;
    vxsi_topology *domain = axis == 2 ? work->grown : work->workspace;
    vxsi_filter_axis_args args = {.radius = vxsi_coord_along(work->filter->radius, axis),
                                  .axis = axis,
                                  .first = INT32_MIN,
                                  .last = INT32_MAX,
                                  .negation =
                                      work->filter->kind == VXSI_FILTER_MINIMUM ? 1U << 31 : 0};
    VXSI_TRY(
        vxsi_progress_report(work->filter->progress,
                             (3.0 * channel + axis + 1) / (3.0 * work->grid->desc->channels + 1)));
    VXSI_OWNED(vxs_array) weights = NULL;
    VXSI_TRY(is_extremum(work->filter)
                 ? VXS_OK
                 : upload_weights(domain->devices, work->filter, axis, &weights));
    VXSI_TRY(vxsi_leaves_create(domain, sizeof(float), leaves));
    vxsi_launch launch =
        VXSI_VARIANT_LEAF_LAUNCH(is_extremum(work->filter) ? VXSI_KERNEL(extremum_along_axis)
                                 : work->filter->box       ? VXSI_KERNEL(filter_axis_within)
                                                           : VXSI_KERNEL(filter_axis),
                                 &args, domain);
    if (work->filter->box) {
        args.first = vxsi_coord_along(work->filter->box->min, axis);
        args.last = vxsi_coord_along(work->filter->box->max, axis);
    }
    vxs_coord cells = vxsi_axis_step(axis, vxsi_coord_along(work->cells, axis));
    vxsi_reads_index(&launch, &args.index, source);
    vxsi_reads_channel(&launch, &args.source, from,
                       vxsi_reach_around(&launch, domain, source, cells));
    vxsi_reads(&launch, &args.origins, domain->origins);
    vxsi_reads(&launch, &args.weights, weights);
    vxsi_writes(&launch, &args.result, *leaves);
    if (axis == 2) {
        vxsi_reads(&launch, &args.masks, work->masks);
        vxsi_reads_index(&launch, &args.original_index, original);
        vxsi_reads_channel(&launch, &args.original, work->grid->channels[channel],
                           vxsi_reach_around(&launch, domain, original, (vxs_coord){0}));
    }
    return vxsi_run(&launch);
}

static vxs_status filter_channel(const passes *work, uint32_t channel, vxsi_channel *result)
{
    VXSI_OWNED(vxs_array) tiles = NULL;
    VXSI_OWNED(vxs_array) leaves = NULL;
    VXSI_OWNED(vxs_array) next = NULL;
    VXSI_TRY(vxsi_remap_tiles(work->grid, channel, work->workspace, &tiles));
    VXSI_TRY(filter_axis(work, channel, 0, work->grid->channels[channel], &leaves));
    VXSI_TRY(filter_axis(work, channel, 1, (vxsi_channel){leaves, tiles}, &next));
    vxsi_array_replace(&leaves, &next);
    VXSI_TRY(filter_axis(work, channel, 2, (vxsi_channel){leaves, tiles}, &result->leaves));
    return vxsi_remap_tiles(work->grid, channel, work->grown, &result->tiles);
}

vxs_status vxsi_filter_separable(const vxsi_filtering *job, vxs_grid **filtered)
{
    const vxs_grid *grid = job->grid;
    vxs_coord radius = job->filter->radius;
    passes work = {.grid = grid,
                   .filter = job->filter,
                   .cells = {(radius.x + 7) / 8, (radius.y + 7) / 8, (radius.z + 7) / 8},
                   .grown = job->topology,
                   .masks = job->masks};
    vxsi_topology_spec spec = {.mark = mark_workspace,
                               .context = &work,
                               .sources = {work.grown},
                               .similar = work.grown,
                               .keep_leaves = true,
                               .value_bytes = vxsi_value_size(grid->desc),
                               .index_only = true};
    VXSI_OWNED(vxsi_topology) workspace = NULL;
    VXSI_TRY(job->is_dense ? VXS_OK : vxsi_topology_build(work.grown->devices, &spec, &workspace));
    work.workspace = job->is_dense ? work.grown : workspace;
    VXSI_TRY(vxsi_grid_derive(grid, work.grown, filtered));
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        VXSI_TRY(filter_channel(&work, c, &(*filtered)->channels[c]));
    }
    return VXS_OK;
}
