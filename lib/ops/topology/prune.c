/* Pruning: leaves and nodes whose voxels share one state, and one value to within a tolerance,
 * become tiles. No value may move by more than the tolerance. pruner.c does the part above the
 * leaves. */
#include "base/options.h"
#include "grid/remap.h"
#include "ops/topology/pruner.h"

#include <voxspan/topology.h>

static vxs_status classify_leaves(vxsi_pruner *pruner)
{
    const vxs_grid *grid = pruner->grid;
    const vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxs_array) kinds = NULL;
    VXSI_OWNED(vxs_array) ranges = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, 1, &kinds));
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, 2 * vxsi_value_size(grid->desc),
                               &ranges));
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        vxsi_leaf_tile_kinds_args args = {.allowed = pruner->allowed};
        vxsi_launch launch = VXSI_LEAF_LAUNCH(leaf_tile_kinds, &args, topology);
        vxsi_reads_pruned_channel(&launch, &args.channel, pruner, c);
        vxsi_reads(&launch, &args.masks, topology->masks);
        vxsi_reads(&launch, &args.leaves, grid->channels[c].leaves);
        vxsi_writes(&launch, &args.ranges, ranges);
        vxsi_writes(&launch, &args.kinds, kinds);
        VXSI_TRY(vxsi_run(&launch));
    }
    VXSI_TRY(vxsi_array_gather(kinds, &pruner->children[VXSI_LEVEL_LOWER]));
    return vxsi_array_gather(ranges, &pruner->ranges[VXSI_LEVEL_LOWER]);
}

static vxs_status classify_tiles(vxsi_pruner *pruner)
{
    const vxsi_topology *topology = pruner->grid->topology;
    vxsi_shares tiles = vxsi_shares_leader(vxsi_tile_count(topology));
    VXSI_TRY(vxsi_array_create(topology->devices, tiles, 1, &pruner->tiles));
    for (uint32_t c = 0; c < pruner->grid->desc->channels; c++) {
        vxsi_stored_tile_kinds_args args = {0};
        vxsi_launch launch = VXSI_LAUNCH(stored_tile_kinds, &args, topology->devices, tiles);
        vxsi_reads_pruned_channel(&launch, &args.channel, pruner, c);
        vxsi_reads(&launch, &args.stored, topology->tiles);
        vxsi_writes(&launch, &args.kinds, pruner->tiles);
        VXSI_TRY(vxsi_run(&launch));
    }
    return VXS_OK;
}

static vxs_status store_merged(const vxsi_pruner *pruner, uint32_t channel, vxs_grid *pruned)
{
    const vxsi_topology *topology = pruned->topology;
    vxsi_store_merged_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(store_merged, &args, topology->devices,
                                     vxsi_shares_leader(vxsi_stored_tile_count(topology)));
    vxsi_reads_pruned_channel(&launch, &args.channel, pruner, channel);
    vxsi_reads_index(&launch, &args.source, pruner->grid->topology);
    for (int level = 0; level < VXSI_LEVELS; level++) {
        vxsi_reads(&launch, &args.ranges[level], pruner->ranges[level]);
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
    VXSI_OWNED(vxsi_pruner) pruner = NULL;
    VXSI_TRY(vxsi_pruner_create(grid, &pruner));
    /* A flattened piece of a band would be no distance, and could change its sign. */
    if (grid->desc->grid_class != VXS_CLASS_LEVEL_SET) {
        pruner->tolerance = ours.tolerance;
        pruner->allowed |= VXSI_TILE_KIND_ACTIVE;
    }
    pruner->allowed |= VXSI_TILE_KIND_INACTIVE;
    VXSI_TRY(classify_leaves(pruner));
    VXSI_TRY(classify_tiles(pruner));

    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_OWNED(vxs_grid) pruned = NULL;
    VXSI_TRY(vxsi_pruner_build(pruner, &topology));
    VXSI_TRY(vxsi_grid_remap(grid, topology, &pruned));
    for (uint32_t c = 0; c < grid->desc->channels && vxsi_stored_tile_count(topology); c++) {
        VXSI_TRY(store_merged(pruner, c, pruned));
    }
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, pruned);
    return VXS_OK;
}
