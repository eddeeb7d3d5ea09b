/* The steps that all filters share. The active set is dilated by the radius, and active tiles are
 * split where they touch something different. With edge=nearest, that growth is cut back to the
 * box. The filter then runs: separable.c, or a stencil. A mask blends the result with
 * the original, and only after that do the split tiles that came out unchanged become tiles
 * again. A scan that fills much of its box needs none of that, and gets a leaf at every cell. */
#include "ops/filter/filtering.h"

#include "field/grow.h"
#include "grid/collapse.h"
#include "grid/remap.h"
#include "grid/scan.h"
#include "grid/stencil_pass.h"
#include "ops/filter/extremum_kernels.h"
#include "ops/filter/mask.h"
#include "ops/filter/median_kernels.h"
#include "ops/filter/separable_kernels.h"

/* The window of radius 2 has a network of its own, if each axis has that radius or none. */
static VXSI_VARIANT(vxsi_median_args) median_kernel(vxs_coord radius)
{
    int32_t radii = 1 << radius.x | 1 << radius.y | 1 << radius.z;
    return radii < 4          ? VXSI_KERNEL(median)
           : (radii | 1) == 5 ? VXSI_KERNEL(median_of_125)
                              : VXSI_KERNEL(large_median);
}

static vxs_status run_stencil(const vxsi_filtering *job, uint32_t channel, vxs_grid *grid)
{
    const vxsi_filter *filter = job->filter;
    vxsi_median_args args = {.radius = filter->steps ? (vxs_coord){1, 1, 1} : filter->radius,
                             .box = filter->box ? *filter->box : (vxs_box){{0}, {0}},
                             .unbounded = filter->box ? 0 : UINT32_MAX,
                             .negation = filter->kind == VXSI_FILTER_MINIMUM ? 1U << 31 : 0};
    vxsi_launch launch = VXSI_VARIANT_LEAF_LAUNCH(!filter->steps     ? median_kernel(filter->radius)
                                                  : filter->by_edges ? VXSI_KERNEL(extremum_of_19)
                                                                     : VXSI_KERNEL(extremum_of_7),
                                                  &args, job->topology);
    VXSI_OWNED(vxs_array) leaves = NULL;
    VXSI_TRY(vxsi_stencil_pass(&launch, &args.stencil, grid, channel, job->masks, &leaves));
    vxsi_array_replace(&grid->channels[channel].leaves, &leaves);
    return VXS_OK;
}

static vxs_status filter_by_stencil(const vxsi_filtering *job, vxs_grid **filtered)
{
    uint32_t channels = job->grid->desc->channels;
    if (job->topology->serial == job->grid->topology->serial) {
        VXSI_TRY(vxsi_grid_derive(job->grid, job->topology, filtered));
        vxsi_grid_share_channels(*filtered, job->grid);
    } else {
        VXSI_TRY(vxsi_grid_remap(job->grid, job->topology, filtered));
    }
    uint64_t passes = (uint64_t)channels * VXSI_MAX(job->filter->steps, 1);
    for (uint64_t pass = 0; pass < passes; pass++) {
        VXSI_TRY(
            vxsi_progress_report(job->filter->progress, (double)(pass + 1) / (double)(passes + 2)));
        VXSI_TRY(run_stencil(job, (uint32_t)(pass % channels), *filtered));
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

static vxs_status filter_voxels(const vxsi_filtering *job, vxs_grid **result)
{
    const vxs_grid *grid = job->grid;
    const vxsi_filter *filter = job->filter;
    VXSI_OWNED(vxs_grid) filtered = NULL;
    VXSI_TRY(filter->kind == VXSI_FILTER_MEDIAN || filter->steps
                 ? filter_by_stencil(job, &filtered)
                 : vxsi_filter_separable(job, &filtered));
    VXSI_TRY(filter->mask ? apply_mask(grid, filter->mask, filtered) : VXS_OK);
    /* Tiles were split wherever they might change. Those that did not become tiles again. */
    if (vxsi_stored_tile_count(grid->topology)) {
        return vxsi_grid_collapse_filled(filtered, grid->topology, result);
    }
    VXSI_MOVE(*result, filtered);
    return VXS_OK;
}

/* Of a scan's cells: with so many leaves, it is quicker to filter all than to find those that
 * change. */
static double least_dense_share(const vxsi_filter *filter)
{
    return VXSI_MAX(filter->radius.x, VXSI_MAX(filter->radius.y, filter->radius.z)) > 8 ? 0.3
                                                                                        : 0.75;
}

vxs_status vxsi_filter_values(const vxs_grid *grid, const vxsi_filter *filter, vxs_grid **result)
{
    VXSI_OWNED(vxsi_topology) grown = NULL;
    VXSI_TRY(vxsi_progress_report(filter->progress, 0));
    VXSI_TRY(filter->is_scan ? vxsi_scan_leaves_throughout(grid, *filter->box,
                                                           least_dense_share(filter), &grown)
                             : VXS_OK);
    if (grown) {
        return filter_voxels(&(vxsi_filtering){grid, filter, grown, grown->masks, true}, result);
    }
    VXSI_TRY(vxsi_grow(grid, &(vxsi_grow_job){.growth = {filter->radius, 3, true}}, &grown));
    vxsi_filtering work = {grid, filter, grown, grown->masks, false};
    VXSI_OWNED(vxsi_topology) confined = NULL;
    VXSI_OWNED(vxs_array) masks = NULL;
    if (filter->box) {
        VXSI_TRY(confine(&work, &confined, &masks));
        work.topology = confined;
        work.masks = masks;
    }
    return filter_voxels(&work, result);
}
