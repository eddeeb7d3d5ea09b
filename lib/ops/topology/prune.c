#include "base/options.h"
#include "grid/remap.h"
#include "ops/topology/fates.h"

#include <voxspan/topology.h>

static vxs_status classify_leaves(vxsi_fates *fates)
{
    const vxs_grid *grid = fates->grid;
    const vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxs_array) judged = NULL;
    VXSI_OWNED(vxs_array) ends = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, 1, &judged));
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, 2 * vxsi_value_size(grid->desc),
                               &ends));
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        vxsi_leaf_fates_args args = {.allowed = fates->allowed};
        vxsi_launch launch = VXSI_LEAF_LAUNCH(leaf_fates, &args, topology);
        vxsi_reads_pruned_channel(&launch, &args.channel, fates, c);
        vxsi_reads(&launch, &args.masks, topology->masks);
        vxsi_reads(&launch, &args.leaves, grid->channels[c].leaves);
        vxsi_writes(&launch, &args.ends, ends);
        vxsi_writes(&launch, &args.fates, judged);
        VXSI_TRY(vxsi_run(&launch));
    }
    VXSI_TRY(vxsi_array_gather(judged, &fates->children[VXSI_LEVEL_LOWER]));
    return vxsi_array_gather(ends, &fates->ends[VXSI_LEVEL_LOWER]);
}

static vxs_status classify_tiles(vxsi_fates *fates)
{
    const vxsi_topology *topology = fates->grid->topology;
    vxsi_shares tiles = vxsi_shares_leader(vxsi_tile_count(topology));
    VXSI_TRY(vxsi_array_create(topology->devices, tiles, 1, &fates->tiles));
    for (uint32_t c = 0; c < fates->grid->desc->channels; c++) {
        vxsi_tile_fates_args args = {0};
        vxsi_launch launch = VXSI_LAUNCH(tile_fates, &args, topology->devices, tiles);
        vxsi_reads_pruned_channel(&launch, &args.channel, fates, c);
        vxsi_reads(&launch, &args.stored, topology->tiles);
        vxsi_writes(&launch, &args.fates, fates->tiles);
        VXSI_TRY(vxsi_run(&launch));
    }
    return VXS_OK;
}

static vxs_status store_merged(const vxsi_fates *fates, uint32_t channel, vxs_grid *pruned)
{
    const vxsi_topology *topology = pruned->topology;
    vxsi_store_merged_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(store_merged, &args, topology->devices,
                                     vxsi_shares_leader(vxsi_stored_tile_count(topology)));
    vxsi_reads_pruned_channel(&launch, &args.channel, fates, channel);
    vxsi_reads_index(&launch, &args.source, fates->grid->topology);
    for (int level = 0; level < VXSI_LEVELS; level++) {
        vxsi_reads(&launch, &args.ends[level], fates->ends[level]);
    }
    vxsi_reads(&launch, &args.stored, topology->tiles);
    vxsi_writes(&launch, &args.tiles, pruned->channels[channel].tiles);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_array_broadcast(pruned->channels[channel].tiles);
}

vxs_status vxs_grid_prune(const vxs_grid *grid, const vxs_prune_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    VXSI_START(vxs_prune_options, ours, options);
    VXSI_REQUIRE(ours.tolerance >= 0 && isfinite(ours.tolerance),
                 "the tolerance must be a finite number, and not negative");
    VXSI_TRY(ours.tolerance > 0 ? vxsi_require_float(grid, "pruning with a tolerance") : VXS_OK);
    VXSI_OWNED(vxsi_fates) fates = NULL;
    VXSI_TRY(vxsi_fates_create(grid, &fates));
    /* A flattened piece of a band would be no distance, and could change its sign. */
    if (grid->desc->grid_class != VXS_CLASS_LEVEL_SET) {
        fates->tolerance = ours.tolerance;
        fates->allowed |= VXSI_FATE_ACTIVE;
    }
    fates->allowed |= VXSI_FATE_INACTIVE;
    VXSI_TRY(classify_leaves(fates));
    VXSI_TRY(classify_tiles(fates));

    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_OWNED(vxs_grid) pruned = NULL;
    VXSI_TRY(vxsi_fates_apply(fates, &topology));
    VXSI_TRY(vxsi_grid_remap(grid, topology, &pruned));
    for (uint32_t c = 0; c < grid->desc->channels && vxsi_stored_tile_count(topology); c++) {
        VXSI_TRY(store_merged(fates, c, pruned));
    }
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, pruned);
    return VXS_OK;
}
