/* Gives a grid's active voxels an expression's values, or keeps those at which it holds. Any other
 * grids that it names are only sampled. */
#include "base/options.h"
#include "grid/collapse.h"
#include "grid/remap.h"
#include "grid/scan.h"
#include "grid/scan_values.h"
#include "ops/arithmetic/band.h"
#include "ops/arithmetic/calculate_kernels.h"
#include "ops/arithmetic/evaluate.h"
#include "ops/arithmetic/named.h"

/* Checks the arguments, and gives the grid in floats and the expression with its grids prepared. */
static vxs_status prepare(const vxs_grid *grid, const vxs_expression *expression,
                          vxs_arithmetic_options *options, vxs_grid **source,
                          vxs_expression **prepared)
{
    VXSI_TRY(vxsi_require_float_or_scan(grid, "an expression"));
    uint32_t channels = grid->desc->channels;
    VXSI_REQUIRE(vxs_expression_channels(expression, channels),
                 "the expression needs a vector grid, and this one has %u channel%s", channels,
                 channels == 1 ? "" : "s");
    VXSI_TRY(vxsi_check_label_constants(expression, grid));
    VXSI_TRY(vxsi_progress_report(&options->progress, 0));
    VXSI_TRY(vxsi_expression_copy(expression, grid, prepared));
    VXSI_TRY(vxsi_prepare_named(*prepared, grid, true, options));
    return vxsi_as_floats(grid, "an expression", source);
}

static bool varies_across_tiles(const vxs_expression *expression)
{
    return expression->reads_position || expression->named_count;
}

/* Splits the grid's tiles if it must, and widens the named level sets until they reach its voxels.
 */
static vxs_status fit_together(vxs_grid **grid, vxs_expression *expression,
                               const vxs_progress *progress)
{
    uint32_t channels = vxs_expression_channels(expression, (*grid)->desc->channels);
    VXSI_TRY(varies_across_tiles(expression) ? vxsi_split_tiles(grid) : VXS_OK);
    for (bool widened = true; widened;) {
        VXSI_TRY(vxsi_widen_named_bands(expression, *grid, channels, false, progress, &widened));
    }
    return VXS_OK;
}

static void warn_of_lost_class(const vxs_grid *grid)
{
    if (grid->desc->grid_class == VXS_CLASS_LEVEL_SET) {
        vxsi_warn(grid->topology->devices, "grid '%s' is no longer a level set", grid->desc->name);
    }
}

/* A scan's background follows the expression, so that what was empty still is. One of 0 stays,
 * since other programs take that for empty space. */
static vxs_status settle_scan(const vxs_grid *source, const vxs_expression *expression, vxs_box box,
                              vxs_grid **result)
{
    const vxs_grid_desc *desc = source->desc;
    float background = (float)vxs_type_to_double(desc->type, desc->background);
    if (background != 0 && desc->channels == 1 && (*result)->desc->channels == 1 &&
        !varies_across_tiles(expression)) {
        const float *inputs[VXSI_PROGRAM_INPUTS] = {&background, &background, &background};
        float computed = vxsi_run_program(&expression->programs[0], inputs, 0);
        VXSI_TRY(isfinite(computed) ? vxsi_scan_fill(result, box, VXSI_NO_MARGIN, &computed)
                                    : VXS_OK);
    }
    return vxsi_scan_settle(result, box, true);
}

vxs_status vxs_grid_calculate(const vxs_grid *grid, const vxs_expression *expression,
                              const vxs_arithmetic_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_REQUIRE_POINTER(expression);
    VXSI_ENTER_GRID(grid);
    VXSI_OPTIONS(vxs_arithmetic_options, ours, options);

    vxsi_scan scan;
    VXSI_OWNED(vxs_grid) computed = NULL;
    VXSI_OWNED(vxs_expression) prepared = NULL;
    VXSI_TRY(vxsi_scan_of(grid, ours.edge, &scan));
    VXSI_TRY(prepare(grid, expression, &ours, &computed, &prepared));
    VXSI_TRY(vxsi_scan_activate(&computed, &scan));
    VXSI_TRY(fit_together(&computed, prepared, &ours.progress));
    VXSI_TRY(vxsi_fit_band_to_expression(&computed, prepared, &ours.progress));
    warn_of_lost_class(grid);
    VXSI_TRY(vxsi_evaluate(computed, prepared, &ours.progress, &computed));
    VXSI_TRY(scan.is_scan ? settle_scan(grid, prepared, scan.box, &computed) : VXS_OK);
    VXSI_TRY(vxsi_check_still_labels(NULL, &computed));
    VXSI_TRY(vxsi_require_exact_labels(grid, computed));
    VXSI_TRY(vxsi_check_named_labels(expression, &computed));
    VXSI_MOVE(*result, computed);
    return VXS_OK;
}

/* Keeping */

typedef struct selection {
    const vxsi_topology *topology;
    const vxs_array *leaf_marks; /* of the leaves */
    const vxs_array *answers;    /* of the tiles */
} selection;

static vxs_status mark_selected(const vxsi_stage *stage, const void *context)
{
    const selection *work = context;
    VXSI_TRY(vxsi_apply_leaf_marks(stage, work->topology, work->leaf_marks));
    vxsi_mark_selected_tiles_args args = {0};
    VXSI_EVEN_LAUNCH(launch, mark_selected_tiles, &args, work->topology->devices,
                     vxsi_stored_tile_count(work->topology));
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads(&launch, &args.stored, work->topology->tiles);
    vxsi_reads(&launch, &args.answers, work->answers);
    return vxsi_run(&launch);
}

/* The topology of the voxels at which the condition holds. */
static vxs_status select_voxels(const vxs_grid *grid, const vxs_expression *expression,
                                vxsi_topology **topology)
{
    vxs_device_mesh *devices = grid->topology->devices;
    VXSI_OWNED(vxsi_topology) selected = NULL;
    VXSI_OWNED(vxs_array) leaf_marks = NULL;
    VXSI_OWNED(vxs_array) answers = NULL;
    VXSI_OWNED(vxs_expression) gathered = NULL;
    VXSI_TRY(vxsi_gather_named(expression, grid, false, &gathered));
    const vxsi_evaluation work = {gathered, grid, VXSI_INACTIVE_ZERO, false};
    VXSI_TRY(vxsi_topology_with_new_masks(grid->topology, &selected));
    VXSI_TRY(vxsi_array_create(devices, selected->leaves, 1, &leaf_marks));
    VXSI_TRY(vxsi_evaluate_condition(&work, selected->masks, leaf_marks, &answers));
    vxsi_topology_spec spec = {.mark = mark_selected,
                               .context = &(selection){selected, leaf_marks, answers},
                               .value_bytes = vxsi_value_size(grid->desc)};
    VXSI_TRY(vxsi_topology_build(devices, &spec, topology));
    return vxsi_remap_masks(selected, *topology, (*topology)->masks);
}

static vxs_status copy_selected(const vxs_grid *source, uint32_t channel, vxs_grid *kept)
{
    vxsi_topology *topology = kept->topology;
    vxsi_copy_selected_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(copy_selected, &args, topology);
    vxsi_reads_index(&launch, &args.index, source->topology);
    vxsi_reads_channel(&launch, &args.source, source->channels[channel],
                       vxsi_reach_around(&launch, topology, source->topology, (vxs_coord){0}));
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_reads(&launch, &args.masks, topology->masks);
    vxsi_writes(&launch, &args.leaves, kept->channels[channel].leaves);
    return vxsi_run(&launch);
}

/* The grid's own values, of any type, at the topology's active voxels. */
static vxs_status keep_values(const vxs_grid *grid, vxsi_topology *topology, vxs_grid **kept)
{
    vxsi_coding coding;
    VXSI_OWNED(vxs_grid) source = NULL;
    VXSI_OWNED(vxsi_desc) desc = NULL;
    VXSI_TRY(vxsi_encode_to_move(grid, &coding, &source));
    VXSI_TRY(vxsi_describe_result(source, source->desc->channels, &desc));
    VXSI_TRY(vxsi_grid_create(topology, desc, kept));
    VXSI_TRY(vxsi_grid_create_leaves(*kept));
    for (uint32_t c = 0; c < source->desc->channels; c++) {
        VXSI_TRY(vxsi_remap_tiles(source, c, topology, &(*kept)->channels[c].tiles));
        VXSI_TRY(copy_selected(source, c, *kept));
    }
    VXSI_TRY(vxsi_decode(&coding, kept));
    return vxsi_note_selected(grid, kept);
}

vxs_status vxs_grid_keep(const vxs_grid *grid, const vxs_expression *expression,
                         const vxs_arithmetic_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_REQUIRE_POINTER(expression);
    VXSI_ENTER_GRID(grid);
    VXSI_OPTIONS(vxs_arithmetic_options, ours, options);
    uint32_t channels = grid->desc->channels;
    VXSI_REQUIRE(!vxs_expression_channels(expression, channels) ||
                     vxs_expression_is_condition(expression, channels),
                 "the condition has an answer for each channel; use v.x, v.y, v.z or length(v)");

    VXSI_OWNED(vxs_grid) source = NULL;
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_OWNED(vxs_grid) kept = NULL;
    VXSI_OWNED(vxs_expression) prepared = NULL;
    VXSI_TRY(prepare(grid, expression, &ours, &source, &prepared));
    VXSI_TRY(fit_together(&source, prepared, &ours.progress));
    VXSI_TRY(select_voxels(source, prepared, &topology));
    warn_of_lost_class(grid);
    VXSI_TRY(keep_values(grid, topology, &kept));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, kept);
    return VXS_OK;
}
