/* A new grid from an expression over several. They are brought to one transform and to the union of
 * their topologies, and the interpreter then reads them all in one pass. Inactive values are
 * computed too, since a level set's inside is one of those. */
#include "base/boxes.h"
#include "base/options.h"
#include "grid/scan.h"
#include "ops/arithmetic/band.h"
#include "ops/arithmetic/evaluate.h"
#include "ops/arithmetic/interval.h"
#include "ops/arithmetic/named.h"
#include "ops/arithmetic/union.h"

typedef struct calculation {
    vxs_expression *expression; /* v is among its named grids */
    const char *name;
    uint32_t channels;
    vxsi_scan scan; /* of the result */
    vxsi_inactive inactive;
    float background[3];
} calculation;

/* The transform */

/* A level set only bounds what the others hold, and nothing can be resampled into a frustum. */
enum { RANK_FRUSTUM, RANK_LEVEL_SET, RANK_PLAIN, RANK_SCAN, RANKS };

static int rank_of(const vxs_grid *grid)
{
    vxs_box box;
    return grid->desc->transform->kind != VXS_TRANSFORM_AFFINE ? RANK_FRUSTUM
           : grid->desc->grid_class == VXS_CLASS_LEVEL_SET     ? RANK_LEVEL_SET
           : vxsi_recorded_scan_box(grid, &box)                ? RANK_SCAN
                                                               : RANK_PLAIN;
}

static double voxel_volume(const vxs_grid *grid)
{
    double sides[3];
    vxs_transform_voxel_size(grid->desc->transform, sides);
    return sides[0] * sides[1] * sides[2];
}

static const vxs_grid *leader_of(const vxs_expression *expression)
{
    const vxs_grid *leader = expression->named[0].grid;
    for (uint32_t i = 1; i < expression->named_count; i++) {
        const vxs_grid *grid = expression->named[i].grid;
        int ahead = rank_of(grid) - rank_of(leader);
        bool is_finer = voxel_volume(grid) < 0.9999 * voxel_volume(leader);
        leader = ahead > 0 || (ahead == 0 && is_finer) ? grid : leader;
    }
    return leader;
}

/* A large coarse grid may fit on a fine one's voxels, and take long to get there, although the
 * others and the result then do not. About half of each of its leaves is taken to be in use. */
static vxs_status require_room(const calculation *work, const vxs_grid *leader)
{
    double leaves = 0;
    uint32_t channels = work->channels;
    for (uint32_t i = 0; i < work->expression->named_count; i++) {
        const vxs_grid *grid = work->expression->named[i].grid;
        double growth = voxel_volume(grid) / voxel_volume(leader);
        bool grows = growth > 2 && rank_of(grid) > RANK_LEVEL_SET;
        leaves = grows ? fmax(leaves, vxsi_leaf_count(grid->topology) * growth / 2) : leaves;
        channels += grid->desc->channels;
    }
    vxs_status status = vxsi_pool_require_about(
        leader->topology->devices, leaves * channels * VXS_LEAF_VOXELS * sizeof(float));
    return status == VXS_ERROR_MEMORY
               ? VXSI_FAIL(status,
                           "%s; the result would have the fine voxels of '%s', so pick a coarser "
                           "grid with grid=, or clip the others",
                           vxs_last_error(), leader->desc->name)
               : status;
}

/* The background */

static float compute_plain(const void *context, uint32_t channel, const float *const *values)
{
    const vxs_expression *expression = context;
    const float *inputs[VXSI_PROGRAM_INPUTS] = {0};
    vxsi_point_inputs(expression, values, inputs);
    return vxsi_run_program(&expression->programs[channel], inputs, 0);
}

static bool varies_in_space(vxsi_program program, const float *const *inputs)
{
    const vxs_map map = {.to_world = {{1}, {0, 1}, {0, 0, 1}}};
    vxsi_positions_to_index_space(&program, &map);
    vxsi_interval range = vxsi_bound_program(&program, inputs, (double[]){-1e9, -1e9, -1e9},
                                             (double[]){1e9, 1e9, 1e9});
    return range.has_nan || !(range.high - range.low <= 1e-4F * fabsf(range.low));
}

/* Empty space stays empty unless the expression gives it one value. A level set's sides must get
 * their signs in any case. */
static void choose_background(calculation *work, bool must_be_zero)
{
    const vxs_expression *expression = work->expression;
    const float *values[VXS_MAX_EXPRESSION_GRIDS] = {0};
    const float *inputs[VXSI_PROGRAM_INPUTS] = {0};
    bool may_vary = !expression->reads_position;
    for (uint32_t i = 0; i < expression->named_count; i++) {
        values[i] = expression->named[i].grid->desc->background;
        may_vary |= vxsi_is_surface(expression->named[i].grid->desc);
    }
    vxsi_point_inputs(expression, values, inputs);
    for (uint32_t c = 0; c < work->channels; c++) {
        work->background[c] = compute_plain(expression, c, values);
        must_be_zero |= !isfinite(work->background[c]) ||
                        (!may_vary && varies_in_space(expression->programs[c], inputs));
    }
    work->inactive = must_be_zero                 ? VXSI_INACTIVE_ZERO
                     : expression->reads_position ? VXSI_INACTIVE_AT_ORIGIN
                                                  : VXSI_INACTIVE_COMPUTED;
    if (must_be_zero) {
        memset(work->background, 0, sizeof work->background);
    }
}

/* The voxels */

/* Every voxel of a scan is data. If the leader is one, so is the result, in a box around them all.
 */
static vxs_status activate_operands(calculation *work, const vxs_grid *leader, vxs_edge edge)
{
    VXSI_TRY(vxsi_scan_of(leader, edge, &work->scan));
    for (uint32_t i = 0; i < work->expression->named_count; i++) {
        vxs_grid **grid = &work->expression->named[i].grid;
        vxsi_scan scan;
        VXSI_TRY(vxsi_scan_of(*grid, edge, &scan));
        VXSI_TRY(vxsi_scan_activate(grid, &scan));
        VXSI_TRY(work->expression->reads_position ? vxsi_split_tiles(grid) : VXS_OK);
        if (scan.is_scan && work->scan.is_scan) {
            work->scan.box = vxsi_box_union(work->scan.box, scan.box);
        }
    }
    return VXS_OK;
}

/* The grid that lends the result its class and metadata. */
static const vxs_grid *model_of(const calculation *work)
{
    const vxs_grid *model = NULL;
    int best = -1;
    for (uint32_t i = 0; i < work->expression->named_count; i++) {
        const vxs_grid *grid = work->expression->named[i].grid;
        int rank = rank_of(grid) + RANKS * (grid->desc->channels == work->channels);
        model = rank > best ? grid : model;
        best = VXSI_MAX(best, rank);
    }
    return model;
}

static vxs_status describe(const calculation *work, vxsi_desc **described)
{
    VXSI_OWNED(vxsi_desc) lent = NULL;
    VXSI_TRY(vxsi_describe_result(model_of(work), work->channels, &lent));
    vxs_metadata_remove(lent->metadata, VXS_DENSE_MIN);
    vxs_metadata_remove(lent->metadata, VXS_DENSE_MAX);
    VXSI_TRY(work->scan.is_scan ? vxsi_record_scan_box(lent->metadata, work->scan.box) : VXS_OK);
    vxs_grid_desc desc = lent->desc;
    desc.name = work->name;
    desc.background = work->background;
    return vxsi_desc_create_changed(&desc, described);
}

/* The result, with no arrays yet. Grids that share a topology keep it. */
static vxs_status begin_result(const calculation *work, vxs_grid **result)
{
    const vxs_expression *expression = work->expression;
    vxsi_topology *first = expression->named[0].grid->topology;
    vxsi_union job = {.count = expression->named_count,
                      .channels = work->channels,
                      .compute = work->inactive == VXSI_INACTIVE_ZERO ? NULL : compute_plain,
                      .context = expression};
    bool is_shared = true;
    for (uint32_t i = 0; i < job.count; i++) {
        job.operands[i] = expression->named[i].grid;
        is_shared &= job.operands[i]->topology == first;
    }
    VXSI_OWNED(vxsi_topology) united = NULL;
    VXSI_OWNED(vxsi_desc) desc = NULL;
    VXSI_TRY(is_shared ? VXS_OK : vxsi_unite(&job, &united, NULL));
    VXSI_TRY(describe(work, &desc));
    return vxsi_grid_create(united ? united : first, desc, result);
}

static vxs_status crop_to_scan(vxs_box box, vxs_grid **result)
{
    vxs_box active;
    bool is_active = false;
    VXSI_TRY(vxsi_scan_box(*result, true, &active, &is_active));
    return is_active && !vxsi_box_contains(box, active) ? vxsi_scan_crop(result, box)
                                                        : vxsi_scan_settle(result, box, true);
}

static vxs_status calculate_several(calculation *work, const vxs_grid *leader,
                                    const vxs_arithmetic_options *options, vxs_grid **result)
{
    VXSI_TRY(activate_operands(work, leader, options->edge));
    /* Other programs take a scan's 0 for empty space. */
    bool must_be_zero =
        work->scan.is_scan && vxs_type_to_double(leader->desc->type, leader->desc->background) == 0;
    for (bool widened = true; widened;) {
        vxsi_grid_replace(result, &(vxs_grid *){NULL});
        choose_background(work, must_be_zero);
        VXSI_TRY(begin_result(work, result));
        VXSI_TRY(vxsi_widen_named_bands(work->expression, *result, work->channels, true,
                                        &options->progress, &widened));
    }
    VXSI_OWNED(vxs_expression) gathered = NULL;
    VXSI_TRY(vxsi_gather_named(work->expression, *result, true, &gathered));
    bool is_new = (*result)->topology != work->expression->named[0].grid->topology;
    VXSI_TRY(vxsi_evaluate_into(&(vxsi_evaluation){gathered, *result, work->inactive, is_new},
                                &options->progress, *result));
    return work->scan.is_scan ? crop_to_scan(work->scan.box, result) : VXS_OK;
}

static vxs_status calculate_one(const calculation *work, const vxs_arithmetic_options *options,
                                vxs_grid **result)
{
    vxs_grid **grid = &work->expression->named[0].grid;
    vxs_grid_desc desc = *(*grid)->desc;
    desc.name = work->name;
    VXSI_OWNED(vxs_grid) renamed = NULL;
    VXSI_TRY(vxs_grid_relabel(*grid, &desc, &renamed));
    vxsi_grid_replace(grid, &renamed);
    return vxs_grid_calculate(*grid, work->expression, options, result);
}

/* Makes v the first of the named grids, if it is read or there is no other. */
static vxs_status name_value(vxs_expression *expression, const vxs_grid *grid)
{
    if (!expression->reads_value && expression->named_count) {
        return VXS_OK;
    }
    VXSI_REQUIRE(grid, "the expression needs a grid, for v or for its voxels");
    VXSI_REQUIRE(expression->named_count < VXS_MAX_EXPRESSION_GRIDS,
                 "an expression reads at most %d grids; compute a part of it first",
                 VXS_MAX_EXPRESSION_GRIDS);
    uint32_t channels = grid->desc->channels;
    VXSI_REQUIRE(channels == 1 || channels == 3 || !expression->named_count,
                 "'%s' holds neither numbers nor vectors of three", grid->desc->name);
    memmove(expression->named + 1, expression->named,
            expression->named_count++ * sizeof *expression->named);
    expression->named[0] = (vxsi_named_grid){vxs_grid_retain(grid), 0, 0};
    return VXS_OK;
}

vxs_status vxs_grid_calculate_new(const vxs_grid *grid, const vxs_expression *expression,
                                  const char *name, const vxs_arithmetic_options *options,
                                  vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_REQUIRE_POINTER(expression);
    VXSI_REQUIRE_POINTER(name);
    VXSI_OWNED(vxs_expression) given = NULL;
    VXSI_TRY(vxsi_expression_copy(expression, grid, &given));
    VXSI_TRY(name_value(given, grid));
    const vxs_grid *leader = grid ? grid : leader_of(given);
    VXSI_ENTER_GRID(leader);
    VXSI_START(vxs_arithmetic_options, ours, options);

    VXSI_OWNED(vxs_expression) prepared = NULL;
    VXSI_OWNED(vxs_grid) computed = NULL;
    VXSI_TRY(vxsi_expression_copy(given, NULL, &prepared));
    calculation work = {prepared, name,
                        .channels =
                            vxs_expression_channels(expression, grid ? grid->desc->channels : 1)};
    VXSI_REQUIRE(work.channels, "the expression takes v apart, and it is not a vector");
    VXSI_TRY(require_room(&work, leader));
    VXSI_TRY(vxsi_prepare_named(prepared, leader, false, &ours));
    VXSI_TRY(prepared->named_count == 1 ? calculate_one(&work, &ours, &computed)
                                        : calculate_several(&work, leader, &ours, &computed));
    VXSI_TRY(vxsi_check_named_labels(given, &computed));
    VXSI_MOVE(*result, computed);
    return VXS_OK;
}
