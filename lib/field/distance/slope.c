/* A field may hold distances without being a level set in its own units: an array in voxels, one
 * cut off and scaled to 1, or a level set that was multiplied. Its sharp edges can be found only
 * once it is divided by its slope. That is measured on a few hundred leaves, chosen by their
 * origins so that the split does not matter. */
#include "field/distance/slope.h"

#include "device/collective.h"
#include "field/distance/slope_kernels.h"

enum { SAMPLED_LEAVES = 256 };

/* The slope of distances, as measured, is this close to 1 and varies no more than this. */
static const double SLOPE_TOLERANCE = 0.01;

static vxs_status sample(const vxs_grid *grid, uint64_t totals[VXSI_SLOPE_SUMS + 1])
{
    const vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(topology->devices, VXSI_SLOPE_SUMS, 1, &reduction));
    vxsi_sample_slopes_args args = {.units = vxsi_band_units_of(grid)};
    while ((args.skip_mask + 1) * SAMPLED_LEAVES * 2 < vxsi_leaf_count(topology)) {
        args.skip_mask = 2 * args.skip_mask + 1;
    }
    vxsi_launch launch = VXSI_LEAF_LAUNCH(sample_slopes, &args, topology);
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_reads(&launch, &args.leaves, grid->channels[0].leaves);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_reduction_end(reduction, totals);
}

/* 0 unless a third of the voxels near the surface are flat, and agree. */
static double common_slope(const uint64_t totals[VXSI_SLOPE_SUMS])
{
    double count = (double)totals[VXSI_SLOPE_WEIGHTS];
    if (count < 256 || 3 * totals[VXSI_FLAT_VOXELS] < totals[VXSI_NEAR_VOXELS]) {
        return 0;
    }
    double mean = (double)totals[VXSI_LEVELS_SUM] / count;
    double variance = (double)totals[VXSI_LEVEL_SQUARES] / count - mean * mean;
    double allowed = 2 * SLOPE_TOLERANCE * (1 << (23 - VXSI_LEVEL_SHIFT));
    return variance > allowed * allowed
               ? 0
               : (double)vxsi_bits_float((uint32_t)((mean + 0.5) * (1 << VXSI_LEVEL_SHIFT)));
}

static vxs_status unscale_array(vxsi_unscale_values_args args, const vxs_array *from, vxs_array *to)
{
    vxsi_launch launch =
        VXSI_LAUNCH(unscale_values, &args, from->devices,
                    vxsi_shares_times(&from->shares, from->element_size / sizeof(float)));
    vxsi_reads(&launch, &args.from, from);
    vxsi_writes(&launch, &args.to, to);
    return vxsi_run(&launch);
}

static vxs_status unscale(const vxs_grid *grid, vxsi_unscale_values_args args, vxs_grid **result)
{
    vxs_grid_desc desc = *grid->desc;
    desc.background = &args.background;
    VXSI_TRY(vxsi_grid_create_changed(grid->topology, &desc, result));
    VXSI_TRY(vxsi_grid_create_leaves(*result));
    vxsi_channel *channel = &(*result)->channels[0];
    VXSI_TRY(vxsi_tiles_create(grid->topology, sizeof(float), &channel->tiles));
    VXSI_TRY(unscale_array(args, grid->channels[0].tiles, channel->tiles));
    return unscale_array(args, grid->channels[0].leaves, channel->leaves);
}

vxs_status vxsi_band_unscale(vxs_grid **grid, bool *are_distances)
{
    uint64_t totals[VXSI_SLOPE_SUMS + 1];
    VXSI_TRY(sample(*grid, totals));
    double slope = common_slope(totals);
    *are_distances = slope > 0;
    if (slope == 0 || fabs(slope - 1) < SLOPE_TOLERANCE) {
        return VXS_OK;
    }
    vxsi_unscale_values_args args = {.factor = (float)(1 / slope),
                                     .old_background = vxsi_background_of(*grid)};
    args.background = vxsi_bits_float((uint32_t)totals[VXSI_SLOPE_SUMS]) * args.factor;
    VXSI_OWNED(vxs_grid) unscaled = NULL;
    VXSI_TRY(unscale(*grid, args, &unscaled));
    vxsi_grid_replace(grid, &unscaled);
    return VXS_OK;
}
