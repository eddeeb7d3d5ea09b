/* Quantised grids. Each leaf's values become codes between its least and its greatest, as in
 * NanoVDB, and the grid shares its topology and tiles with the floats that it came from.
 *
 * Only views can read the codes. So that no operation takes them for floats, a channel's usual
 * leaves are an empty array that refuses every launch. */
#include "grid/quantize.h"

#include "base/options.h"
#include "base/transform.h"
#include "device/collective.h"
#include "grid/quantize_kernels.h"

#include <voxspan/quantize.h>

static const char refusal[] =
    "a quantised grid can only be viewed, sampled and traced; cast it to float first";

vxs_status vxsi_require_unquantized(const vxs_grid *grid)
{
    VXSI_REQUIRE(!grid->codes.width, "%s", refusal);
    return VXS_OK;
}

vxs_status vxsi_codes_create(vxs_grid *grid, uint32_t channel, uint32_t width, vxs_array **scales)
{
    const vxsi_topology *topology = grid->topology;
    vxs_array **stand_in = &grid->channels[channel].leaves;
    grid->codes.width = width;
    grid->codes.restores_inside = grid->desc->grid_class == VXS_CLASS_LEVEL_SET;
    VXSI_TRY(vxsi_array_create(topology->devices, vxsi_shares_leader(0),
                               VXS_LEAF_VOXELS * sizeof(float), stand_in));
    (*stand_in)->refusal = refusal;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, (size_t)64 << width,
                               &grid->codes.leaves[channel]));
    return vxsi_array_create(topology->devices, topology->leaves, sizeof(vxsi_leaf_scale), scales);
}

vxs_status vxsi_codes_finish(vxs_grid *grid, uint32_t channel, vxs_array *scales)
{
    const vxsi_topology *topology = grid->topology;
    vxs_array **table = &grid->codes.scales[channel];
    vxsi_list_scales_args args = {.leaf_count = vxsi_leaf_count(topology)};
    VXSI_OWNED(vxs_array) of_leaves = NULL;
    VXSI_TRY(vxsi_array_replicate(scales, &of_leaves));
    VXSI_TRY(vxsi_replica_create(topology->devices, args.leaf_count + vxsi_tile_count(topology),
                                 sizeof(vxsi_leaf_scale), table));
    vxsi_launch launch = VXSI_LAUNCH(list_scales, &args, topology->devices, (*table)->shares);
    vxsi_reads(&launch, &args.of_leaves, of_leaves);
    vxsi_reads(&launch, &args.tiles, grid->channels[channel].tiles);
    vxsi_writes(&launch, &args.table, *table);
    return vxsi_run(&launch);
}

vxsi_viewed vxsi_viewed_of(const vxs_grid *grid)
{
    vxsi_viewed arrays = {.masks = grid->codes.width ? grid->topology->masks : NULL};
    for (uint32_t c = 0; c < VXS_VIEW_CHANNELS; c++) {
        arrays.leaves[c] = grid->codes.width ? grid->codes.leaves[c] : grid->channels[c].leaves;
    }
    return arrays;
}

uint32_t vxsi_storage_of(const vxs_grid *grid)
{
    if (grid->desc->type == VXS_TYPE_FLOAT) {
        return grid->codes.width ? grid->codes.width : VXSI_STORED_FLOATS;
    }
    return grid->desc->type == VXS_TYPE_HALF ? VXSI_STORED_HALVES : VXSI_STORED_OTHERWISE;
}

void vxsi_reads_viewed(vxsi_launch *launch, vxs_view *view, const vxs_grid *grid,
                       const vxsi_viewed *arrays, vxsi_reach reach)
{
    const vxs_grid_desc *desc = grid->desc;
    uint32_t storage = vxsi_storage_of(grid);
    *view = (vxs_view){.struct_size = sizeof *view,
                       .channel_count = VXSI_MIN(desc->channels, VXS_VIEW_CHANNELS),
                       .element_size = desc->element_size,
                       .is_staggered = vxsi_is_staggered(desc),
                       .is_float = storage == VXSI_STORED_FLOATS,
                       .can_sample = storage != VXSI_STORED_OTHERWISE,
                       .map = vxsi_transform_map(desc->transform),
                       .storage = storage,
                       .restores_inside = grid->codes.restores_inside,
                       .leaf_count = (uint32_t)vxsi_leaf_count(grid->topology)};
    vxsi_reads_index(launch, &view->index, grid->topology);
    for (uint32_t c = 0; c < view->channel_count && arrays->leaves[c]; c++) {
        vxsi_reads_channel(launch, &view->channels[c],
                           (vxsi_channel){arrays->leaves[c], grid->channels[c].tiles}, reach);
        if (grid->codes.width) {
            vxsi_reads(launch, &view->scales[c], grid->codes.scales[c]);
        }
    }
    if (arrays->masks) {
        vxsi_reads_span(launch, &view->masks, arrays->masks, reach.plan);
    }
}

void vxsi_reads_values(vxsi_launch *launch, vxs_view *view, const vxs_grid *grid, vxsi_reach reach)
{
    vxsi_viewed arrays = vxsi_viewed_of(grid);
    vxsi_reads_viewed(launch, view, grid, &arrays, reach);
}

vxs_status vxsi_dequantize(const vxs_grid *grid, vxs_grid **result)
{
    vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxs_grid) floats = NULL;
    VXSI_TRY(vxsi_grid_create(topology, grid->described, &floats));
    VXSI_TRY(vxsi_grid_create_leaves(floats));
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        floats->channels[c].tiles = vxsi_array_retain(grid->channels[c].tiles);
        vxsi_dequantize_args args = {.channel = c};
        vxsi_launch launch = VXSI_LEAF_LAUNCH(dequantize, &args, topology);
        vxsi_reads_values(&launch, &args.view, grid, (vxsi_reach){topology, NULL});
        vxsi_writes(&launch, &args.values, floats->channels[c].leaves);
        VXSI_TRY(vxsi_run(&launch));
    }
    VXSI_MOVE(*result, floats);
    return VXS_OK;
}

vxs_status vxsi_fail_to_quantize(const vxs_grid *grid, uint64_t ordinal, float low, float high)
{
    vxs_coord at = {0};
    VXSI_TRY(vxsi_array_get(grid->topology->origins, ordinal, 1,
                            vxsi_place_at(&at, 0, VXS_MEMORY_HOST)));
    if (isfinite(low) && isfinite(high)) {
        vxsi_set_error("values from %g to %g are too far apart to be quantised", (double)low,
                       (double)high);
    } else {
        vxsi_set_error("NaN and infinities cannot be quantised");
    }
    return VXSI_FAIL(VXS_ERROR_RANGE, "%s, in the leaf at (%d, %d, %d)", vxs_last_error(), at.x,
                     at.y, at.z);
}

static vxs_status check_leaves(const vxs_grid *grid, const vxs_array *scales, uint64_t bad_leaf)
{
    vxsi_leaf_scale range = {0, 0};
    if (!bad_leaf) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_array_get(scales, ~bad_leaf, 1, vxsi_place_at(&range, 0, VXS_MEMORY_HOST)));
    return vxsi_fail_to_quantize(grid, ~bad_leaf, range.minimum, range.quantum);
}

static vxs_status quantize_channel(const vxs_grid *grid, uint32_t channel, uint32_t width,
                                   vxs_grid *made, double *error)
{
    vxsi_topology *topology = grid->topology;
    uint64_t totals[VXSI_QUANTIZE_TOTALS];
    VXSI_OWNED(vxs_array) scales = NULL;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    made->channels[channel].tiles = vxsi_array_retain(grid->channels[channel].tiles);
    VXSI_TRY(vxsi_codes_create(made, channel, width, &scales));
    VXSI_TRY(vxsi_reduction_begin(topology->devices, 0, VXSI_QUANTIZE_TOTALS, &reduction));
    vxsi_quantize_args args = {.width = width, .is_level_set = made->codes.restores_inside};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(quantize, &args, topology);
    vxsi_binds_first(&launch, &args.first_ordinal, &topology->leaves);
    vxsi_reads(&launch, &args.values, grid->channels[channel].leaves);
    vxsi_reads(&launch, &args.background, grid->channels[channel].tiles);
    vxsi_reads(&launch, &args.masks, topology->masks);
    vxsi_writes(&launch, &args.codes, made->codes.leaves[channel]);
    vxsi_writes(&launch, &args.scales, scales);
    vxsi_reduces(&launch, &args.totals, reduction);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_TRY(vxsi_reduction_end(reduction, totals));
    VXSI_TRY(check_leaves(grid, scales, totals[VXSI_QUANTIZE_BAD_LEAF]));
    *error = fmax(*error, vxsi_bits_double(totals[VXSI_QUANTIZE_ERROR]));
    return vxsi_codes_finish(made, channel, scales);
}

vxs_status vxs_grid_quantize(const vxs_grid *grid, vxs_quantize bits,
                             const vxs_quantize_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    VXSI_START(vxs_quantize_options, ours, options);
    VXSI_REQUIRE(bits >= VXS_QUANTIZE_4 && bits <= VXS_QUANTIZE_16,
                 "a grid is quantised to VXS_QUANTIZE_4, VXS_QUANTIZE_8 or VXS_QUANTIZE_16");
    VXSI_TRY(vxsi_require_float(grid, "quantising"));
    VXSI_REQUIRE(grid->desc->channels <= VXS_VIEW_CHANNELS,
                 "quantising takes up to %d channels, but the grid has %u", VXS_VIEW_CHANNELS,
                 grid->desc->channels);
    double error = 0;
    uint32_t width = VXSI_STORED_4_BITS + (uint32_t)(bits - VXS_QUANTIZE_4);
    VXSI_OWNED(vxs_grid) made = NULL;
    VXSI_TRY(vxsi_grid_create_changed(grid->topology, grid->desc, &made));
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        VXSI_TRY(quantize_channel(grid, c, width, made, &error));
    }
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    if (ours.error) {
        *ours.error = error;
    }
    VXSI_MOVE(*result, made);
    return VXS_OK;
}

vxs_quantize vxs_grid_quantization(const vxs_grid *grid)
{
    uint32_t width = grid ? grid->codes.width : 0;
    return width ? (vxs_quantize)(VXS_QUANTIZE_4 + width - VXSI_STORED_4_BITS) : VXS_QUANTIZE_NONE;
}
