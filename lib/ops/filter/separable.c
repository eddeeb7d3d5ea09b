#include "ops/filter/separable.h"

#include "grid/carry.h"
#include "grid/collapse.h"
#include "kernel/filter.h"
#include "ops/topology/grow.h"

typedef struct filtering {
    const vxs_grid *grid;
    const vxsi_separable *filter;
    vxs_coord cells;
    vxsi_topology *grown;
    const vxs_array *masks;   /* of its voxels to compute */
    vxsi_topology *workspace; /* the grown leaves, and the others that the first two passes need */
} filtering;

static vxs_status mark_workspace(const vxsi_stage *stage, const void *context)
{
    const filtering *work = context;
    vxsi_mark_workspace_args args = {.cells = work->cells};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(mark_workspace, &args, work->grown);
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads_index(&launch, &args.source, work->grid->topology);
    vxsi_reads_index(&launch, &args.result, work->grown);
    vxsi_reads(&launch, &args.origins, work->grown->origins);
    return vxsi_run(&launch);
}

static vxs_status mark_leaves_in_box(const vxsi_stage *stage, const void *context)
{
    const filtering *work = context;
    vxsi_mark_leaves_in_box_args args = {.box = *work->filter->box};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(mark_leaves_in_box, &args, work->grown);
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads(&launch, &args.origins, work->grown->origins);
    return vxsi_run(&launch);
}

/* Undoes the growth outside the box. masks gets the active voxels within it. */
static vxs_status confine(const filtering *work, vxsi_topology **confined, vxs_array **masks)
{
    const vxsi_topology *original = work->grid->topology;
    vxsi_blueprint blueprint = {.mark = mark_leaves_in_box,
                                .context = work,
                                .sources = {original},
                                .keep_leaves = true,
                                .value_bytes = vxsi_value_size(work->grid->desc)};
    VXSI_TRY(vxsi_topology_build(original->devices, &blueprint, confined));
    vxsi_topology *topology = *confined;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(vxs_mask), masks));
    VXSI_TRY(vxsi_carry_masks(work->grown, topology, *masks));
    VXSI_TRY(vxsi_carry_masks(original, topology, topology->masks));
    vxsi_confine_masks_args args = {.box = *work->filter->box};
    vxsi_launch launch = VXSI_LAUNCH(confine_masks, &args, topology->devices,
                                     vxsi_shares_times(&topology->leaves, 8));
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_writes(&launch, &args.grown, *masks);
    vxsi_writes(&launch, &args.states, topology->masks);
    return vxsi_run(&launch);
}

static vxs_status filter_axis(const filtering *work, uint32_t channel, int axis, vxsi_channel from,
                              vxs_array **leaves)
{
    const vxsi_topology *original = work->grid->topology;
    const vxsi_topology *source = axis == 0 ? original : work->workspace;
    vxsi_topology *domain = axis == 2 ? work->grown : work->workspace;
    vxsi_filter_axis_args args = {.radius = vxsi_coord_along(work->filter->radius, axis),
                                  .axis = axis};
    VXSI_TRY(
        vxsi_progress_report(work->filter->progress,
                             (3.0 * channel + axis + 1) / (3.0 * work->grid->desc->channels + 1)));
    VXSI_OWNED(vxs_array) weights = NULL;
    VXSI_TRY(vxsi_replica_upload(domain->devices, work->filter->weights[axis],
                                 (uint64_t)args.radius + 1, sizeof(float), &weights));
    VXSI_TRY(vxsi_leaves_create(domain, sizeof(float), leaves));
    vxsi_launch launch = VXSI_LEAF_LAUNCH(filter_axis, &args, domain);
    if (work->filter->box) {
        launch.kernel = VXSI_KERNEL_filter_axis_within;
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

static vxs_status filter_channel(const filtering *work, uint32_t channel, vxsi_channel *result)
{
    VXSI_OWNED(vxs_array) tiles = NULL;
    VXSI_OWNED(vxs_array) leaves = NULL;
    VXSI_OWNED(vxs_array) next = NULL;
    VXSI_TRY(vxsi_carry_tiles(work->grid, channel, work->workspace, &tiles));
    VXSI_TRY(filter_axis(work, channel, 0, work->grid->channels[channel], &leaves));
    VXSI_TRY(filter_axis(work, channel, 1, (vxsi_channel){leaves, tiles}, &next));
    vxsi_array_replace(&leaves, &next);
    VXSI_TRY(filter_axis(work, channel, 2, (vxsi_channel){leaves, tiles}, &result->leaves));
    return vxsi_carry_tiles(work->grid, channel, work->grown, &result->tiles);
}

vxs_status vxsi_filter_separable(const vxs_grid *grid, const vxsi_separable *filter,
                                 vxs_grid **result)
{
    vxs_coord radius = filter->radius;
    VXSI_OWNED(vxsi_topology) grown = NULL;
    VXSI_OWNED(vxsi_topology) workspace = NULL;
    VXSI_OWNED(vxs_grid) filtered = NULL;
    VXSI_TRY(vxsi_progress_report(filter->progress, 0));
    VXSI_TRY(vxsi_grow(grid, &(vxsi_grow_job){.growth = {radius, 3, true}}, &grown));
    filtering work = {
        grid,  filter,       {(radius.x + 7) / 8, (radius.y + 7) / 8, (radius.z + 7) / 8},
        grown, grown->masks, NULL};
    VXSI_OWNED(vxsi_topology) confined = NULL;
    VXSI_OWNED(vxs_array) masks = NULL;
    if (filter->box) {
        VXSI_TRY(confine(&work, &confined, &masks));
        work.grown = confined;
        work.masks = masks;
    }
    vxsi_blueprint blueprint = {.mark = mark_workspace,
                                .context = &work,
                                .sources = {work.grown},
                                .keep_leaves = true,
                                .value_bytes = vxsi_value_size(grid->desc),
                                .index_only = true};
    VXSI_TRY(vxsi_topology_build(grown->devices, &blueprint, &workspace));
    work.workspace = workspace;
    VXSI_TRY(vxsi_grid_derive(grid, work.grown, &filtered));
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        VXSI_TRY(filter_channel(&work, c, &filtered->channels[c]));
    }
    /* Tiles were split wherever they might change. Those that did not become tiles again. */
    if (vxsi_stored_tile_count(grid->topology)) {
        return vxsi_grid_collapse_filled(filtered, grid->topology, result);
    }
    VXSI_MOVE(*result, filtered);
    return VXS_OK;
}
