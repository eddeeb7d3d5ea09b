/* Flattens any grid to the one float a voxel that a picture shows, cleaned of what cannot be shown.
 * One reduction then finds how far its matter (fog, or the inside of a surface) reaches along the
 * camera's side planes, which places the camera, and a histogram, which sets the density so that no
 * outlier counts. */
#include "device/collective.h"
#include "ops/render/render.h"

vxs_status vxsi_require_numbers(const vxs_grid *grid, const char *what)
{
    VXSI_REQUIRE(grid->desc->type != VXS_TYPE_BYTES,
                 "%s holds raw bytes, and a picture needs numbers", what);
    return VXS_OK;
}

static vxs_status flatten(const vxs_grid *grid, vxsi_flatten_field_args args, bool tiles,
                          vxs_array *to)
{
    const vxsi_topology *topology = grid->topology;
    vxsi_launch launch = VXSI_LAUNCH(flatten_field, &args, topology->devices,
                                     vxsi_shares_times(&to->shares, tiles ? 1 : VXS_LEAF_VOXELS));
    for (uint32_t c = 0; c < args.channel_count; c++) {
        vxsi_reads(&launch, &args.channels[c],
                   tiles ? grid->channels[c].tiles : grid->channels[c].leaves);
    }
    vxsi_reads(&launch, &args.masks, tiles ? NULL : topology->masks);
    vxsi_reads(&launch, &args.tiles, tiles ? topology->tiles : NULL);
    vxsi_writes(&launch, &args.field, to);
    return vxsi_run(&launch);
}

vxs_status vxsi_field_create(const vxs_grid *grid, vxsi_field_rule rule, vxs_grid **field)
{
    const vxs_grid_desc *from = grid->desc;
    vxsi_flatten_field_args args = {.rule = rule,
                                    .type = from->type,
                                    .element_size = from->element_size,
                                    .channel_count = VXSI_MIN(from->channels, VXS_VIEW_CHANNELS)};
    vxsi_flatten_field_args on_host = args;
    for (size_t c = 0; c < args.channel_count; c++) {
        on_host.channels[c] = (const char *)from->background + c * from->element_size;
    }
    float background = vxsi_field_value(rule, vxsi_flattened(&on_host, 0), false);
    vxs_grid_desc to = {
        .struct_size = sizeof to, .background = &background, .transform = from->transform};

    VXSI_OWNED(vxsi_desc) desc = NULL;
    VXSI_OWNED(vxs_grid) made = NULL;
    VXSI_TRY(vxsi_desc_create(&to, &desc));
    VXSI_TRY(vxsi_grid_create(grid->topology, desc, &made));
    VXSI_TRY(vxsi_grid_create_leaves(made));
    VXSI_TRY(vxsi_tiles_create(grid->topology, sizeof(float), &made->channels[0].tiles));
    VXSI_TRY(flatten(grid, args, true, made->channels[0].tiles));
    VXSI_TRY(flatten(grid, args, false, made->channels[0].leaves));
    VXSI_MOVE(*field, made);
    return VXS_OK;
}

static vxs_status reduce(const vxs_grid *field, vxsi_reduce_field_args args, uint64_t *totals)
{
    const vxsi_topology *topology = field->topology;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(topology->devices, VXSI_BINS, VXSI_REACH_DIRECTIONS, &reduction));

    vxsi_reduce_field_args tiles = args;
    VXSI_EVEN_LAUNCH(over_tiles, reduce_field, &tiles, topology->devices,
                     vxsi_stored_tile_count(topology));
    vxsi_reduces(&over_tiles, &tiles.totals, reduction);
    vxsi_reads(&over_tiles, &tiles.field, field->channels[0].tiles);
    vxsi_reads(&over_tiles, &tiles.tiles, topology->tiles);
    VXSI_TRY(vxsi_run(&over_tiles));

    vxsi_launch over_slabs = VXSI_LAUNCH(reduce_field, &args, topology->devices,
                                         vxsi_shares_times(&topology->leaves, 8));
    vxsi_reduces(&over_slabs, &args.totals, reduction);
    vxsi_reads(&over_slabs, &args.field, field->channels[0].leaves);
    vxsi_reads(&over_slabs, &args.origins, topology->origins);
    VXSI_TRY(vxsi_run(&over_slabs));
    return vxsi_reduction_end(reduction, totals);
}

static double bin_middle(uint32_t bin)
{
    return (double)vxsi_bits_float((2 * bin + 1) << (VXSI_BIN_SHIFT - 1));
}

static void summarise_histogram(const uint64_t *bins, vxsi_field_summary *summary)
{
    double count = 0;
    for (uint32_t bin = 0; bin < VXSI_BINS; bin++) {
        count += (double)bins[bin];
    }
    summary->occupied = count;
    /* Too few to be a feature: a line of voxels across the whole. */
    double outliers = fmin(cbrt(count), count / 4);
    double sum = 0;
    double squares = 0;
    double above = 0;
    for (uint32_t bin = VXSI_BINS; bin--;) {
        above += (double)bins[bin];
        if (bins[bin] && above > outliers) {
            summary->greatest = fmax(summary->greatest, bin_middle(bin));
            sum += above * bin_middle(bin);
            squares += above * bin_middle(bin) * bin_middle(bin);
            above = outliers = 0;
        }
    }
    if (sum > 0) {
        summary->typical = squares / sum;
        summary->voxels = sum / summary->typical;
    }
}

vxs_status vxsi_summarise_field(const vxs_grid *field, bool is_surface, const vxs_double3 *normals,
                                vxsi_field_summary *summary)
{
    vxsi_reduce_field_args args = {.is_surface = is_surface,
                                   .background = vxsi_background_of(field)};
    for (int i = 0; i < VXSI_REACH_DIRECTIONS; i++) {
        if (i < 6) {
            args.directions[i] = vxsi_axis_vector(i % 3, i < 3 ? -1 : 1);
        } else if (normals) {
            args.directions[i] = normals[i - 6];
        }
    }
    uint64_t totals[VXSI_BINS + VXSI_REACH_DIRECTIONS];
    const uint64_t *maxima = totals + VXSI_BINS;
    VXSI_TRY(reduce(field, args, totals));
    *summary = (vxsi_field_summary){.found = maxima[0] != 0};
    if (!summary->found) {
        return VXS_OK;
    }
    double middle[3];
    for (int axis = 0; axis < 3; axis++) {
        summary->low[axis] = -vxsi_unordered(maxima[axis]);
        summary->high[axis] = vxsi_unordered(maxima[3 + axis]);
        middle[axis] = (summary->low[axis] + summary->high[axis]) / 2;
    }
    for (int i = 0; i < VXSI_SIDE_PLANES; i++) {
        summary->reaches[i] =
            vxsi_unordered(maxima[6 + i]) - vxsi_dot(args.directions[6 + i], vxsi_load3(middle));
    }
    summarise_histogram(totals, summary);
    return VXS_OK;
}
