#include "ops/filter/filtering.h"

#include "field/grow.h"
#include "grid/collapse.h"
#include "grid/remap.h"
#include "ops/filter/separable_kernels.h"
#include "ops/filter/weigh.h"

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
    vxsi_placed weights = {0};
    VXSI_OWNED(vxs_array) samples = NULL;
    VXSI_TRY(vxsi_weights_of(mask, filtered, &samples, &weights));
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        VXSI_TRY(vxsi_weigh_change(filtered, c, (vxsi_placed){grid->topology, grid->channels[c]},
                                   weights, 0));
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
    VXSI_TRY(filter->kind == VXSI_FILTER_MEDIAN ? vxsi_filter_median(&work, &filtered)
                                                : vxsi_filter_separable(&work, &filtered));
    VXSI_TRY(filter->mask ? apply_mask(grid, filter->mask, filtered) : VXS_OK);
    /* Tiles were split wherever they might change. Those that did not become tiles again. */
    if (vxsi_stored_tile_count(grid->topology)) {
        return vxsi_grid_collapse_filled(filtered, grid->topology, result);
    }
    VXSI_MOVE(*result, filtered);
    return VXS_OK;
}
