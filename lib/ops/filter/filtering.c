/* The steps that all filters share. The active set is dilated by the radius, and active tiles are
 * split where they touch something different. With edge=nearest, that growth is cut back to the
 * box. The filter then runs: separable.c, or the median's stencil. A mask blends the result with
 * the original, and only after that do the split tiles that came out unchanged become tiles
 * again. */
#include "ops/filter/filtering.h"

#include "field/grow.h"
#include "grid/collapse.h"
#include "grid/remap.h"
#include "grid/stencil_pass.h"
#include "ops/filter/mask.h"
#include "ops/filter/median_kernels.h"
#include "ops/filter/separable_kernels.h"

static vxs_status filter_median(const vxsi_filtering *job, vxs_grid **filtered)
{
    const vxsi_filter *filter = job->filter;
    uint32_t channels = job->grid->desc->channels;
    VXSI_TRY(vxsi_grid_remap(job->grid, job->topology, filtered));
    for (uint32_t c = 0; c < channels; c++) {
        VXSI_TRY(vxsi_progress_report(filter->progress, (c + 1.0) / (channels + 2)));
        vxsi_median_args args = {.radius = filter->radius, .unbounded = UINT32_MAX};
        if (filter->box) {
            args.box = *filter->box;
            args.unbounded = 0;
        }
        bool is_large = args.radius.x > 1 || args.radius.y > 1 || args.radius.z > 1;
        vxsi_launch launch = VXSI_VARIANT_LEAF_LAUNCH(
            is_large ? VXSI_KERNEL(large_median) : VXSI_KERNEL(median), &args, job->topology);
        VXSI_OWNED(vxs_array) leaves = NULL;
        VXSI_TRY(vxsi_stencil_pass(&launch, &args.stencil, *filtered, c, job->masks, &leaves));
        vxsi_array_replace(&(*filtered)->channels[c].leaves, &leaves);
    }
    return VXS_OK;
}

static vxs_status mark_leaves_in_box(const vxsi_stage *stage, const void *context)
{
    const vxsi_filtering *work = context;
    vxsi_mark_leaves_in_box_args args = {.box = *work->filter->box};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(mark_leaves_in_box, &args, work->topology);
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads(&launch, &args.origins, work->topology->origins);
    return vxsi_run(&launch);
}

/* Undoes the growth outside the box. masks gets the active voxels within it. */
static vxs_status confine(const vxsi_filtering *work, vxsi_topology **confined, vxs_array **masks)
{
    const vxsi_topology *original = work->grid->topology;
    vxsi_topology_spec spec = {.mark = mark_leaves_in_box,
                               .context = work,
                               .sources = {original},
                               .keep_leaves = true,
                               .value_bytes = vxsi_value_size(work->grid->desc)};
    VXSI_TRY(vxsi_topology_build(original->devices, &spec, confined));
    vxsi_topology *topology = *confined;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(vxs_mask), masks));
    VXSI_TRY(vxsi_remap_masks(work->topology, topology, *masks));
    VXSI_TRY(vxsi_remap_masks(original, topology, topology->masks));
    vxsi_confine_masks_args args = {.box = *work->filter->box};
    vxsi_launch launch = VXSI_LAUNCH(confine_masks, &args, topology->devices,
                                     vxsi_shares_times(&topology->leaves, 8));
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_writes(&launch, &args.grown, *masks);
    vxsi_writes(&launch, &args.states, topology->masks);
    return vxsi_run(&launch);
}

static vxs_status apply_mask(const vxs_grid *grid, const vxs_grid *mask, vxs_grid *filtered)
{
    vxsi_sparse_channel weights = {0};
    VXSI_OWNED(vxs_array) samples = NULL;
    VXSI_TRY(vxsi_mask_weights(mask, filtered, &samples, &weights));
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        VXSI_TRY(vxsi_blend_by_mask(
            filtered, c, (vxsi_sparse_channel){grid->topology, grid->channels[c]}, weights));
    }
    return VXS_OK;
}

vxs_status vxsi_filter_values(const vxs_grid *grid, const vxsi_filter *filter, vxs_grid **result)
{
    VXSI_OWNED(vxsi_topology) grown = NULL;
    VXSI_TRY(vxsi_progress_report(filter->progress, 0));
    VXSI_TRY(vxsi_grow(grid, &(vxsi_grow_job){.growth = {filter->radius, 3, true}}, &grown));
    vxsi_filtering work = {grid, filter, grown, grown->masks};
    VXSI_OWNED(vxsi_topology) confined = NULL;
    VXSI_OWNED(vxs_array) masks = NULL;
    if (filter->box) {
        VXSI_TRY(confine(&work, &confined, &masks));
        work.topology = confined;
        work.masks = masks;
    }
    VXSI_OWNED(vxs_grid) filtered = NULL;
    VXSI_TRY(filter->kind == VXSI_FILTER_MEDIAN ? filter_median(&work, &filtered)
                                                : vxsi_filter_separable(&work, &filtered));
    VXSI_TRY(filter->mask ? apply_mask(grid, filter->mask, filtered) : VXS_OK);
    /* Tiles were split wherever they might change. Those that did not become tiles again. */
    if (vxsi_stored_tile_count(grid->topology)) {
        return vxsi_grid_collapse_filled(filtered, grid->topology, result);
    }
    VXSI_MOVE(*result, filtered);
    return VXS_OK;
}
