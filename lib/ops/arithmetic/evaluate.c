/* Launches the interpreter of expressions.
 *
 * The compiled program (program.h) travels in the kernel's arguments. An interpreter runs each
 * instruction over a whole leaf, so decoding costs little: 16 registers a lane on the GPU, and a
 * vectorised loop on the CPU. Positions, and the functions that compute in doubles, have a second
 * kernel, which keeps their registers out of the first. A tile must get the bits that a leaf of its
 * value would. */
#include "ops/arithmetic/evaluate.h"

#include "base/transform.h"
#include "base/watch.h"
#include "field/redistance.h"
#include "grid/voxels.h"
#include "ops/arithmetic/calculate_kernels.h"
#include "ops/arithmetic/named.h"

#include <voxspan/topology.h>

/* One channel of an expression's result. */
typedef struct pass {
    const vxsi_evaluation *work;
    const vxsi_program *program;
    vxsi_channel inputs[VXSI_PROGRAM_INPUTS];
    vxsi_channel inactive; /* the values that those get; NULL: 0 */
    bool is_everywhere;    /* they are computed instead */
} pass;

/* Only a vector's channels see each other. */
static void set_inputs(vxsi_channel inputs[3], const vxs_grid *grid, uint32_t channel)
{
    uint32_t channels = grid->desc->channels;
    for (uint32_t i = 0; i < 3; i++) {
        inputs[i] = grid->channels[channels == 3 ? i : channel % channels];
    }
}

static pass pass_of(const vxsi_evaluation *work, uint32_t channel, uint32_t channels)
{
    const vxs_expression *expression = work->expression;
    pass made = {work, &expression->programs[channels == 3 ? channel : 0],
                 .is_everywhere = work->inactive >= VXSI_INACTIVE_COMPUTED};
    if (expression->reads_value) {
        set_inputs(made.inputs, work->grid, channel);
    }
    for (uint32_t i = 0; i < expression->named_count; i++) {
        set_inputs(made.inputs + expression->named[i].first_input, expression->named[i].grid, 0);
    }
    if (work->inactive == VXSI_INACTIVE_KEPT) {
        made.inactive = work->grid->channels[channel];
    }
    return made;
}

/* Writes either the leaves, or the masks and leaf_marks of a condition. */
static vxs_status evaluate_leaves(const pass *job, vxs_array *leaves, vxs_array *selected,
                                  vxs_array *leaf_marks)
{
    const vxs_grid *grid = job->work->grid;
    const vxs_expression *expression = job->work->expression;
    vxsi_calc_args args = {.program = *job->program};
    if (expression->reads_position) {
        args.map = vxsi_transform_map(grid->desc->transform);
        vxsi_positions_to_index_space(&args.program, &args.map);
    }
    vxsi_launch launch = VXSI_VARIANT_LEAF_LAUNCH(expression->is_heavy ? VXSI_KERNEL(calc_heavy)
                                                                       : VXSI_KERNEL(calc_light),
                                                  &args, grid->topology);
    for (uint32_t i = 0; i < VXSI_VALUE_INPUTS + 3 * expression->input_groups; i++) {
        vxsi_reads(&launch, &args.inputs[i], job->inputs[i].leaves);
    }
    vxsi_reads(&launch, &args.masks, job->is_everywhere ? NULL : grid->topology->masks);
    vxsi_reads(&launch, &args.origins, grid->topology->origins);
    vxsi_reads(&launch, &args.inactive, job->inactive.leaves);
    vxsi_writes(&launch, &args.leaves, leaves);
    vxsi_writes(&launch, &args.selected, selected);
    vxsi_writes(&launch, &args.leaf_marks, leaf_marks);
    return vxsi_run(&launch);
}

static vxs_status evaluate_tiles(const pass *job, vxs_array **tiles)
{
    const vxsi_topology *topology = job->work->grid->topology;
    if (job->inactive.tiles && !vxsi_stored_tile_count(topology)) {
        *tiles = vxsi_array_retain(job->inactive.tiles);
        return VXS_OK;
    }
    VXSI_TRY(vxsi_tiles_create(topology, sizeof(float), tiles));
    vxsi_calc_tiles_args args = {.is_everywhere = job->is_everywhere,
                                 .negates_inside = job->work->negates_inside,
                                 .program = *job->program};
    vxsi_launch launch = VXSI_LAUNCH(calc_tiles, &args, topology->devices, (*tiles)->shares);
    for (uint32_t i = 0; i < VXSI_VALUE_INPUTS + 3 * job->work->expression->input_groups; i++) {
        vxsi_reads(&launch, &args.inputs[i], job->inputs[i].tiles);
    }
    vxsi_reads(&launch, &args.stored, topology->tiles);
    vxsi_reads(&launch, &args.inactive, job->inactive.tiles);
    vxsi_writes(&launch, &args.tiles, *tiles);
    return vxsi_run(&launch);
}

/* The inactive voxels take their values from a first pass that has no coordinates. */
static vxs_status evaluate_leaves_twice(pass job, vxs_array *leaves)
{
    vxsi_program at_origin = *job.program;
    for (size_t i = 0; i < VXSI_PROGRAM_POSITIONS; i++) {
        at_origin.positions[i] = (vxsi_position_sum){.number = at_origin.positions[i].number};
    }
    pass first = job;
    first.program = &at_origin;
    VXSI_OWNED(vxs_array) inactive = NULL;
    VXSI_TRY(vxsi_leaves_create(job.work->grid->topology, sizeof(float), &inactive));
    VXSI_TRY(evaluate_leaves(&first, inactive, NULL, NULL));
    job.is_everywhere = false;
    job.inactive.leaves = inactive;
    return evaluate_leaves(&job, leaves, NULL, NULL);
}

vxs_status vxsi_evaluate_into(const vxsi_evaluation *work, const vxs_progress *progress,
                              vxs_grid *result)
{
    uint32_t channels = result->desc->channels;
    VXSI_TRY(vxsi_grid_create_leaves(result));
    for (uint32_t c = 0; c < channels; c++) {
        const pass job = pass_of(work, c, channels);
        vxs_array *leaves = result->channels[c].leaves;
        VXSI_TRY(evaluate_tiles(&job, &result->channels[c].tiles));
        VXSI_TRY(work->inactive == VXSI_INACTIVE_AT_ORIGIN
                     ? evaluate_leaves_twice(job, leaves)
                     : evaluate_leaves(&job, leaves, NULL, NULL));
        VXSI_TRY(vxsi_progress_report(progress, (c + 1.0) / channels));
    }
    return VXS_OK;
}

vxs_status vxsi_evaluate_condition(const vxsi_evaluation *work, vxs_array *selected,
                                   vxs_array *leaf_marks, vxs_array **answers)
{
    const pass job = pass_of(work, 0, 1);
    VXSI_TRY(evaluate_tiles(&job, answers));
    return evaluate_leaves(&job, NULL, selected, leaf_marks);
}

vxs_status vxsi_evaluate_positions(const vxs_expression *expression, vxs_grid *grid)
{
    const vxsi_evaluation work = {expression, grid, VXSI_INACTIVE_COMPUTED, false};
    const pass job = pass_of(&work, 0, 1);
    VXSI_TRY(vxsi_activate_all(grid->topology->masks));
    return evaluate_leaves(&job, grid->channels[0].leaves, NULL, NULL);
}

/* Nothing says that the result's band is closed, or that its values are distances. */
vxs_status vxsi_describe_result(const vxs_grid *grid, uint32_t channels, vxsi_desc **described)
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
    VXSI_OWNED(vxs_expression) gathered = NULL;
    VXSI_OWNED(vxsi_desc) desc = NULL;
    VXSI_OWNED(vxs_grid) computed = NULL;
    VXSI_TRY(vxsi_gather_named(expression, source, false, &gathered));
    VXSI_TRY(vxsi_describe_result(source, channels, &desc));
    VXSI_TRY(vxsi_grid_create(source->topology, desc, &computed));
    vxsi_inactive inactive =
        channels == source->desc->channels ? VXSI_INACTIVE_KEPT : VXSI_INACTIVE_ZERO;
    VXSI_TRY(vxsi_evaluate_into(&(vxsi_evaluation){gathered, source, inactive, false}, progress,
                                computed));
    vxsi_grid_replace(result, &computed);
    return VXS_OK;
}

vxs_status vxsi_split_tiles(vxs_grid **grid)
{
    const vxsi_topology *topology = (*grid)->topology;
    if (!vxsi_stored_tile_count(topology)) {
        return VXS_OK;
    }
    uint64_t active = 0;
    VXSI_TRY(vxsi_count_active(topology, &active, NULL));
    vxs_status status = vxsi_pool_require(
        topology->devices, vxsi_size_product(active, vxsi_value_size((*grid)->desc)));
    if (status != VXS_OK) {
        return VXSI_FAIL(
            status,
            "%s; an expression that reads a position or samples a grid turns tiles into leaves",
            vxs_last_error());
    }
    VXSI_OWNED(vxs_grid) split = NULL;
    VXSI_TRY(vxs_grid_voxelize(*grid, NULL, &split));
    vxsi_grid_replace(grid, &split);
    return VXS_OK;
}
