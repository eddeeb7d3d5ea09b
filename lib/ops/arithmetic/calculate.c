/* Evaluates an expression at every active voxel, or keeps the voxels at which it holds.
 *
 * The compiled program (program.h) travels in the kernel's arguments. An interpreter runs each
 * instruction over a whole leaf, so decoding costs little: 16 registers a lane on the GPU, and a
 * vectorised loop on the CPU. Positions, and the functions that compute in doubles, have a second
 * kernel, which keeps their registers out of the first. A tile must get the bits that a leaf of its
 * value would. */
#include "base/options.h"
#include "base/transform.h"
#include "field/redistance.h"
#include "grid/collapse.h"
#include "grid/remap.h"
#include "grid/scan.h"
#include "grid/scan_values.h"
#include "grid/voxels.h"
#include "ops/arithmetic/band.h"
#include "ops/arithmetic/calculate_kernels.h"
#include "ops/arithmetic/expression.h"

#include <voxspan/topology.h>

/* One channel of an expression's result. */
typedef struct evaluation {
    const vxs_expression *expression;
    const vxs_grid *grid;
    uint32_t channel;
    bool keeps_inactive; /* or else inactive voxels become 0 */
} evaluation;

static const vxsi_program *program_of(const evaluation *work)
{
    bool has_three = vxs_expression_channels(work->expression, work->grid->desc->channels) == 3;
    return &work->expression->programs[has_three ? work->channel : 0];
}

/* Only a vector's channels see each other. */
static const vxsi_channel *input_of(const evaluation *work, uint32_t input)
{
    uint32_t channels = work->grid->desc->channels;
    return &work->grid->channels[channels == 3 ? input : work->channel % channels];
}

void vxsi_positions_to_index_space(vxsi_program *program, const vxs_map *map)
{
    for (size_t i = 0; i < VXSI_PROGRAM_POSITIONS && !map->is_frustum; i++) {
        vxsi_position_sum *sum = &program->positions[i];
        for (size_t row = 0; row < 3; row++) {
            sum->number += (double)sum->of_world[row] * map->to_world[row][3];
            for (size_t axis = 0; axis < 3; axis++) {
                sum->of_index[axis] += (double)sum->of_world[row] * map->to_world[row][axis];
            }
        }
    }
}

/* Writes either the leaves, or the masks and leaf_marks of a condition. */
static vxs_status evaluate_leaves(const evaluation *work, vxs_array *leaves, vxs_array *selected,
                                  vxs_array *leaf_marks)
{
    const vxs_grid *grid = work->grid;
    vxsi_calc_args args = {.program = *program_of(work)};
    if (work->expression->reads_position) {
        args.map = vxsi_transform_map(grid->desc->transform);
        vxsi_positions_to_index_space(&args.program, &args.map);
    }
    vxsi_launch launch = VXSI_VARIANT_LEAF_LAUNCH(
        work->expression->is_heavy ? VXSI_KERNEL(calc_heavy) : VXSI_KERNEL(calc_light), &args,
        grid->topology);
    for (uint32_t i = 0; i < VXSI_PROGRAM_INPUTS; i++) {
        const vxs_array *input = input_of(work, i)->leaves;
        vxsi_reads(&launch, &args.inputs[i], input == leaves ? NULL : input);
    }
    vxsi_reads(&launch, &args.masks, grid->topology->masks);
    vxsi_reads(&launch, &args.origins, grid->topology->origins);
    vxsi_reads(&launch, &args.inactive,
               work->keeps_inactive ? grid->channels[work->channel].leaves : NULL);
    vxsi_writes(&launch, &args.leaves, leaves);
    vxsi_writes(&launch, &args.selected, selected);
    vxsi_writes(&launch, &args.leaf_marks, leaf_marks);
    return vxsi_run(&launch);
}

vxs_status vxsi_evaluate_positions(const vxs_expression *expression, vxs_grid *grid)
{
    VXSI_TRY(vxsi_activate_all(grid->topology->masks));
    return evaluate_leaves(&(evaluation){expression, grid, 0, false}, grid->channels[0].leaves,
                           NULL, NULL);
}

static vxs_status evaluate_tiles(const evaluation *work, vxs_array **tiles)
{
    const vxsi_topology *topology = work->grid->topology;
    vxs_array *inactive = work->keeps_inactive ? work->grid->channels[work->channel].tiles : NULL;
    if (inactive && !vxsi_stored_tile_count(topology)) {
        *tiles = vxsi_array_retain(inactive);
        return VXS_OK;
    }
    VXSI_TRY(vxsi_tiles_create(topology, sizeof(float), tiles));
    vxsi_calc_tiles_args args = {.program = *program_of(work)};
    vxsi_launch launch = VXSI_LAUNCH(calc_tiles, &args, topology->devices, (*tiles)->shares);
    for (uint32_t i = 0; i < VXSI_PROGRAM_INPUTS; i++) {
        vxsi_reads(&launch, &args.inputs[i], input_of(work, i)->tiles);
    }
    vxsi_reads(&launch, &args.stored, topology->tiles);
    vxsi_reads(&launch, &args.inactive, inactive);
    vxsi_writes(&launch, &args.tiles, *tiles);
    return vxsi_run(&launch);
}

/* Turns active tiles into leaves if the expression varies across them. */
static vxs_status split_tiles(vxs_grid **grid, const vxs_expression *expression)
{
    const vxsi_topology *topology = (*grid)->topology;
    if (!expression->reads_position || !vxsi_stored_tile_count(topology)) {
        return VXS_OK;
    }
    uint64_t active = 0;
    VXSI_TRY(vxsi_count_active(topology, &active, NULL));
    vxs_status status = vxsi_pool_require(
        topology->devices, vxsi_size_product(active, vxsi_value_size((*grid)->desc)));
    if (status != VXS_OK) {
        return VXSI_FAIL(status, "%s; an expression that reads a position turns tiles into leaves",
                         vxs_last_error());
    }
    VXSI_OWNED(vxs_grid) split = NULL;
    VXSI_TRY(vxs_grid_voxelize(*grid, NULL, &split));
    vxsi_grid_replace(grid, &split);
    return VXS_OK;
}

/* Such a number may stand for several labels. */
static bool has_large_constant(const vxs_expression *expression)
{
    bool found = false;
    for (size_t i = 0; i < VXSI_PROGRAM_CONSTANTS; i++) {
        found |= fabs((double)expression->programs[0].constants[i]) >= VXSI_EXACT_INTEGERS;
    }
    return found;
}

/* Checks the arguments, and gives the grid in floats. */
static vxs_status prepare(const vxs_grid *grid, const vxs_expression *expression,
                          const vxs_progress *progress, vxs_grid **source)
{
    VXSI_TRY(vxsi_require_float_or_scan(grid, "an expression"));
    uint32_t channels = grid->desc->channels;
    VXSI_REQUIRE(vxs_expression_channels(expression, channels),
                 "the expression needs a vector grid, and this one has %u channel%s", channels,
                 channels == 1 ? "" : "s");
    VXSI_TRY(has_large_constant(expression) ? vxsi_require_exact_labels(grid, NULL) : VXS_OK);
    VXSI_TRY(vxsi_progress_report(progress, 0));
    return vxsi_as_floats(grid, "an expression", source);
}

static void warn_of_lost_class(const vxs_grid *grid)
{
    if (grid->desc->grid_class == VXS_CLASS_LEVEL_SET) {
        vxsi_warn(grid->topology->devices, "grid '%s' is no longer a level set", grid->desc->name);
    }
}

/* Nothing says that the result's band is closed, or that its values are distances. */
static vxs_status describe(const vxs_grid *grid, uint32_t channels, vxsi_desc **described)
{
    vxs_grid_desc desc = *grid->desc;
    if (desc.grid_class == VXS_CLASS_LEVEL_SET) {
        desc.grid_class = VXS_CLASS_UNKNOWN;
    }
    if (channels != desc.channels) {
        desc.channels = channels;
        desc.background = NULL;
        desc.grid_class = VXS_CLASS_UNKNOWN;
    }
    VXSI_TRY(vxsi_desc_create_changed(&desc, described));
    if (channels != grid->desc->channels) {
        vxs_metadata_remove((*described)->metadata, "vector_type");
    }
    return VXS_OK;
}

vxs_status vxsi_evaluate(const vxs_grid *source, const vxs_expression *expression,
                         const vxs_progress *progress, vxs_grid **result)
{
    uint32_t channels = vxs_expression_channels(expression, source->desc->channels);
    VXSI_OWNED(vxsi_desc) desc = NULL;
    VXSI_OWNED(vxs_grid) computed = NULL;
    VXSI_TRY(describe(source, channels, &desc));
    VXSI_TRY(vxsi_grid_create(source->topology, desc, &computed));
    VXSI_TRY(vxsi_grid_create_leaves(computed));
    for (uint32_t c = 0; c < channels; c++) {
        evaluation work = {expression, source, c, channels == source->desc->channels};
        VXSI_TRY(evaluate_tiles(&work, &computed->channels[c].tiles));
        VXSI_TRY(evaluate_leaves(&work, computed->channels[c].leaves, NULL, NULL));
        VXSI_TRY(vxsi_progress_report(progress, (c + 1.0) / channels));
    }
    vxsi_grid_replace(result, &computed);
    return VXS_OK;
}

/* A scan's background follows the expression, so that what was empty still is. One of 0 stays,
 * since other programs take that for empty space. */
static vxs_status settle_scan(const vxs_grid *source, const vxs_expression *expression, vxs_box box,
                              vxs_grid **result)
{
    const vxs_grid_desc *desc = source->desc;
    float background = (float)vxs_type_to_double(desc->type, desc->background);
    if (background != 0 && desc->channels == 1 && (*result)->desc->channels == 1 &&
        !expression->reads_position) {
        const vxsi_calc_tiles_args args = {.inputs = {&background, &background, &background},
                                           .program = expression->programs[0]};
        float computed = vxsi_calc_tile(&args, 0);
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
    VXSI_TRY(vxsi_scan_of(grid, ours.edge, &scan));
    VXSI_TRY(prepare(grid, expression, &ours.progress, &computed));
    VXSI_TRY(vxsi_scan_activate(&computed, &scan));
    VXSI_TRY(split_tiles(&computed, expression));
    VXSI_TRY(vxsi_fit_band_to_expression(&computed, expression, &ours.progress));
    warn_of_lost_class(grid);
    VXSI_TRY(vxsi_evaluate(computed, expression, &ours.progress, &computed));
    VXSI_TRY(scan.is_scan ? settle_scan(grid, expression, scan.box, &computed) : VXS_OK);
    VXSI_TRY(vxsi_check_still_labels(NULL, &computed));
    VXSI_TRY(vxsi_require_exact_labels(grid, computed));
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
    evaluation work = {expression, grid, 0, false};
    VXSI_TRY(vxsi_topology_with_new_masks(grid->topology, &selected));
    VXSI_TRY(vxsi_array_create(devices, selected->leaves, 1, &leaf_marks));
    VXSI_TRY(evaluate_tiles(&work, &answers));
    VXSI_TRY(evaluate_leaves(&work, NULL, selected->masks, leaf_marks));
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
    VXSI_TRY(describe(source, source->desc->channels, &desc));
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
    VXSI_TRY(prepare(grid, expression, &ours.progress, &source));
    VXSI_TRY(split_tiles(&source, expression));
    VXSI_TRY(select_voxels(source, expression, &topology));
    warn_of_lost_class(grid);
    VXSI_TRY(keep_values(grid, topology, &kept));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, kept);
    return VXS_OK;
}
