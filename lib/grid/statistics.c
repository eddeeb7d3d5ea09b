/* Counts, bounding box, extrema and means of the active voxels. A mean is a fixed-point sum that
 * is rounded once, so it does not depend on the devices; see kernel/totals.h. */
#include "base/options.h"
#include "device/collective.h"
#include "grid/statistics_kernels.h"
#include "grid/voxels.h"

#include <voxspan/statistics.h>

static vxs_status reduce_extent(const vxsi_topology *topology, vxsi_reduction *reduction)
{
    vxsi_leaf_extent_args leaves = {0};
    vxsi_launch over_leaves = VXSI_LEAF_LAUNCH(leaf_extent, &leaves, topology);
    vxsi_reduces(&over_leaves, &leaves.totals, reduction);
    vxsi_reads(&over_leaves, &leaves.origins, topology->origins);
    vxsi_reads(&over_leaves, &leaves.masks, topology->masks);
    VXSI_TRY(vxsi_run(&over_leaves));

    vxsi_tile_extent_args tiles = {0};
    VXSI_EVEN_LAUNCH(over_tiles, tile_extent, &tiles, topology->devices,
                     vxsi_stored_tile_count(topology));
    vxsi_reduces(&over_tiles, &tiles.totals, reduction);
    vxsi_reads(&over_tiles, &tiles.tiles, topology->tiles);
    return vxsi_run(&over_tiles);
}

static vxs_status reduce_channel(const vxs_grid *grid, uint32_t channel, vxsi_reduction *reduction)
{
    const vxsi_topology *topology = grid->topology;
    vxsi_channel_totals to = {
        .channel = channel, .type = grid->desc->type, .element_size = grid->desc->element_size};
    vxsi_leaf_values_args leaves = {.to = to};
    vxsi_launch over_leaves = VXSI_LEAF_LAUNCH(leaf_values, &leaves, topology);
    vxsi_reduces(&over_leaves, &leaves.to.totals, reduction);
    vxsi_reads(&over_leaves, &leaves.masks, topology->masks);
    vxsi_reads(&over_leaves, &leaves.leaves, grid->channels[channel].leaves);
    VXSI_TRY(vxsi_run(&over_leaves));

    vxsi_tile_values_args tiles = {.to = to};
    VXSI_EVEN_LAUNCH(over_tiles, tile_values, &tiles, topology->devices,
                     vxsi_stored_tile_count(topology));
    vxsi_reduces(&over_tiles, &tiles.to.totals, reduction);
    vxsi_reads(&over_tiles, &tiles.tiles, topology->tiles);
    vxsi_reads(&over_tiles, &tiles.elements, grid->channels[channel].tiles);
    return vxsi_run(&over_tiles);
}

static vxs_coord decode_corner(const uint64_t *maxima, uint32_t complement)
{
    uint32_t flip = complement ^ 0x80000000U;
    return (vxs_coord){(int32_t)((uint32_t)maxima[0] ^ flip), (int32_t)((uint32_t)maxima[1] ^ flip),
                       (int32_t)((uint32_t)maxima[2] ^ flip)};
}

static vxs_box decode_box(const uint64_t *maxima)
{
    return (vxs_box){decode_corner(maxima + VXSI_MAX_BOX_LOW, UINT32_MAX),
                     decode_corner(maxima + VXSI_MAX_BOX_HIGH, 0)};
}

vxs_status vxsi_count_active(const vxsi_topology *topology, uint64_t *count, vxs_box *box)
{
    uint64_t totals[VXSI_EXTENT_SUMS + VXSI_EXTENT_MAXIMA];
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(
        vxsi_reduction_begin(topology->devices, VXSI_EXTENT_SUMS, VXSI_EXTENT_MAXIMA, &reduction));
    VXSI_TRY(reduce_extent(topology, reduction));
    VXSI_TRY(vxsi_reduction_end(reduction, totals));
    *count = totals[VXSI_SUM_VOXELS];
    if (box) {
        *box = decode_box(totals + VXSI_EXTENT_SUMS);
    }
    return VXS_OK;
}

static double decode_mean(const uint64_t *sums, uint64_t count)
{
    bool high = sums[VXSI_SUM_HIGH_INFINITIES];
    bool low = sums[VXSI_SUM_LOW_INFINITIES];
    if (!count || sums[VXSI_SUM_NANS] || (high && low)) {
        return (double)NAN;
    }
    if (high || low) {
        return high ? HUGE_VAL : -HUGE_VAL;
    }
    return vxsi_wide_quotient(sums + VXSI_SUM_WIDE, count);
}

vxs_status vxs_grid_statistics(const vxs_grid *grid, vxs_statistics *statistics)
{
    VXSI_ENTER_GRID(grid);
    uint32_t channels = grid->desc->type == VXS_TYPE_BYTES ? 0 : grid->desc->channels;
    uint32_t sum_count = VXSI_EXTENT_SUMS + channels * VXSI_CHANNEL_SUMS;
    uint32_t max_count = VXSI_EXTENT_MAXIMA + channels * VXSI_CHANNEL_MAXIMA;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_FREED uint64_t *sums = NULL;
    VXSI_TRY(VXSI_NEW(sums, sum_count + max_count));
    VXSI_TRY(vxsi_reduction_begin(grid->topology->devices, sum_count, max_count, &reduction));
    VXSI_TRY(reduce_extent(grid->topology, reduction));
    for (uint32_t c = 0; c < channels; c++) {
        VXSI_TRY(reduce_channel(grid, c, reduction));
    }
    VXSI_TRY(vxsi_reduction_end(reduction, sums));

    const uint64_t *maxima = sums + sum_count;
    vxs_statistics ours = {.active_voxels = sums[VXSI_SUM_VOXELS],
                           .active_tiles = sums[VXSI_SUM_TILES],
                           .leaves = vxsi_leaf_count(grid->topology),
                           .bbox = decode_box(maxima)};
    for (size_t c = 0; c < VXS_MAX_CHANNELS; c++) {
        ours.min[c] = ours.max[c] = ours.mean[c] = (double)NAN;
    }
    for (size_t c = 0; c < channels; c++) {
        const uint64_t *extrema = maxima + VXSI_EXTENT_MAXIMA + c * VXSI_CHANNEL_MAXIMA;
        if (extrema[VXSI_MAX_HIGHEST]) {
            ours.min[c] = vxsi_unordered(~extrema[VXSI_MAX_LOWEST]);
            ours.max[c] = vxsi_unordered(extrema[VXSI_MAX_HIGHEST]);
        }
        ours.mean[c] =
            decode_mean(sums + VXSI_EXTENT_SUMS + c * VXSI_CHANNEL_SUMS, ours.active_voxels);
    }
    return VXSI_STRUCT_OUT(statistics, ours);
}

vxs_status vxs_grid_border_fraction(const vxs_grid *grid, double *fraction)
{
    VXSI_REQUIRE_POINTER(fraction);
    VXSI_ENTER_GRID(grid);
    const vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(topology->devices, 1, 0, &reduction));
    vxsi_count_borders_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(count_borders, &args, topology);
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads(&launch, &args.neighbours, topology->neighbours);
    vxsi_binds_first(&launch, &args.first, &topology->leaves);
    vxsi_binds_count(&launch, &args.count, &topology->leaves);
    VXSI_TRY(vxsi_run(&launch));
    uint64_t borders = 0;
    VXSI_TRY(vxsi_reduction_end(reduction, &borders));
    *fraction = (double)borders / VXSI_MAX(vxsi_leaf_count(topology), 1);
    return VXS_OK;
}
