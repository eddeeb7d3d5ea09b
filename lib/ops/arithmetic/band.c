/* Beyond its band a level set holds the background in place of a distance. Arithmetic must not put
 * the result's surface there, so the band is widened first, or the operation fails.
 *
 * An expression is tried on the band's edge. If it changes a sign there, it is tried again with
 * distances from beyond the band for v, which shows how far out its last change of sign lies. A
 * wider band has other positions, so this repeats. A sum needs only the ranges of its operands.
 *
 * Level sets that an expression names are tried with the least and with a great distance beyond
 * their bands, and are widened until both give the same signs. */
#include "ops/arithmetic/band.h"

#include "device/collective.h"
#include "field/grow.h"
#include "field/redistance.h"
#include "ops/arithmetic/band_kernels.h"
#include "ops/arithmetic/evaluate.h"
#include "ops/arithmetic/named.h"
#include "ops/arithmetic/pair.h"

#include <voxspan/statistics.h>

/* A band's cost grows with the cube of its width, so more than this has to be asked for. */
enum { MOST_ADDED_VOXELS = 128 };

enum { OUTSIDE, INSIDE };
enum { POSITIVE, NEGATIVE };

#define BEYOND_BAND "this moves the surface beyond its band"
#define REMEDIES                                                                                   \
    "use an offset (--offset, with mask= to vary it), or first widen the band (--redistance "      \
    "band=); to compute other values than a surface's, give the grid another class"

static bool has_band(const vxs_grid *grid)
{
    return vxsi_is_surface(grid->desc) && vxsi_background_of(grid) > 0;
}

static double band_of(const vxs_grid *grid)
{
    return (double)vxsi_background_of(grid);
}

static double longest_side(const vxs_grid *grid)
{
    double sides[3];
    vxs_transform_voxel_size(grid->desc->transform, sides);
    return fmax(sides[0], fmax(sides[1], sides[2]));
}

static double widest_band(const vxs_grid *grid)
{
    return fmin(vxsi_band_voxels(grid) + MOST_ADDED_VOXELS, VXSI_MAX_BAND_VOXELS) *
           vxsi_voxel_of(grid);
}

/* The band that has active voxels on both sides of a surface at that distance, and some to spare.
 */
static double band_around(const vxs_grid *grid, double distance)
{
    return distance + 2 * longest_side(grid);
}

/* Inward, a band need reach no further than the solid is deep, which only widening shows. */
static double next_band(const vxs_grid *grid, double widest)
{
    return band_of(grid) < 0.999 * widest ? fmin(2 * band_of(grid), widest) : (double)INFINITY;
}

static vxs_status widen(vxs_grid **grid, double band, double widest, const vxs_progress *progress)
{
    VXSI_REQUIRE(band <= widest, BEYOND_BAND ", and beyond one of %.0f voxels; " REMEDIES,
                 widest / vxsi_voxel_of(*grid));
    VXSI_TRY(vxsi_progress_report(progress, 0));
    VXSI_OWNED(vxs_grid) wider = NULL;
    vxs_status status = vxsi_require_level_set(*grid, "widening it");
    status = status ? status : vxsi_band_prepare(*grid, band / vxsi_voxel_of(*grid), &wider);
    if (status != VXS_OK) {
        return VXSI_FAIL(status, BEYOND_BAND ": %s; " REMEDIES, vxs_last_error());
    }
    vxsi_grid_replace(grid, &wider);
    return VXS_OK;
}

/* Expressions */

/* On each side of the surface, the largest distance at which the result has each sign, or 0. */
typedef struct signs {
    double farthest[2][2];
} signs;

static bool reads_value(const vxs_expression *expression)
{
    return expression->reads_value && vxs_expression_channels(expression, 1) == 1;
}

static vxs_status survey(const vxs_grid *grid, const vxs_expression *expression,
                         const vxs_array *skipped, signs *found)
{
    VXSI_OWNED(vxs_grid) result = NULL;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_evaluate(grid, expression, NULL, &result));
    VXSI_TRY(vxsi_reduction_begin(grid->topology->devices, 0, VXSI_SIGN_WORDS, &reduction));
    vxsi_survey_signs_args args = {.threshold = vxsi_is_comparison(expression) ? 0.5F : 0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(survey_signs, &args, grid->topology);
    vxsi_reads(&launch, &args.values, grid->channels[0].leaves);
    vxsi_reads(&launch, &args.results, result->channels[0].leaves);
    vxsi_reads(&launch, &args.masks, grid->topology->masks);
    vxsi_reads(&launch, &args.skipped, skipped);
    vxsi_reduces(&launch, &args.farthest, reduction);
    VXSI_TRY(vxsi_run(&launch));
    uint64_t words[VXSI_SIGN_WORDS];
    VXSI_TRY(vxsi_reduction_end(reduction, words));
    for (size_t i = 0; i < VXSI_SIGN_WORDS; i++) {
        found->farthest[i / 2][i % 2] = (double)vxsi_bits_float((uint32_t)words[i]);
    }
    return VXS_OK;
}

static vxs_status survey_edge(const vxs_grid *grid, const vxs_expression *expression, signs *found)
{
    vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxs_array) core = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(vxs_mask), &core));
    VXSI_TRY(vxsi_dilate_masks(topology, topology->masks, VXSI_GROW_BY_FACES, true, core));
    return survey(grid, expression, core, found);
}

static vxs_status survey_beyond(const vxs_grid *grid, const vxs_expression *expression,
                                signs *found)
{
    VXSI_OWNED(vxs_grid) probe = NULL;
    VXSI_TRY(vxsi_grid_derive(grid, grid->topology, &probe));
    VXSI_TRY(vxsi_grid_create_leaves(probe));
    probe->channels[0].tiles = vxsi_array_retain(grid->channels[0].tiles);
    vxsi_scatter_distances_args args = {.background = vxsi_background_of(grid)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(scatter_distances, &args, grid->topology);
    vxsi_reads(&launch, &args.values, grid->channels[0].leaves);
    vxsi_reads(&launch, &args.origins, grid->topology->origins);
    vxsi_writes(&launch, &args.distances, probe->channels[0].leaves);
    VXSI_TRY(vxsi_run(&launch));
    return survey(probe, expression, NULL, found);
}

static vxs_status fill_sides(vxs_grid **grid, float outside, float inside)
{
    vxsi_topology *topology = (*grid)->topology;
    vxs_grid_desc desc = *(*grid)->desc;
    desc.background = &outside;
    VXSI_OWNED(vxs_grid) filled = NULL;
    VXSI_TRY(vxsi_grid_create_changed(topology, &desc, &filled));
    VXSI_TRY(vxsi_grid_create_leaves(filled));
    vxsi_channel *channel = &filled->channels[0];
    VXSI_TRY(vxsi_tiles_create(topology, sizeof(float), &channel->tiles));
    vxsi_fill_sides_args args = {.outside = outside, .inside = inside};
    vxsi_launch leaves = VXSI_LEAF_LAUNCH(fill_leaf_sides, &args, topology);
    vxsi_reads(&leaves, &args.values, (*grid)->channels[0].leaves);
    vxsi_reads(&leaves, &args.masks, topology->masks);
    vxsi_writes(&leaves, &args.filled, channel->leaves);
    VXSI_TRY(vxsi_run(&leaves));

    args = (vxsi_fill_sides_args){.outside = outside, .inside = inside};
    vxsi_launch tiles = VXSI_ARRAY_LAUNCH(fill_tile_sides, &args, channel->tiles);
    vxsi_reads(&tiles, &args.values, (*grid)->channels[0].tiles);
    vxsi_reads(&tiles, &args.stored, topology->tiles);
    vxsi_writes(&tiles, &args.filled, channel->tiles);
    VXSI_TRY(vxsi_run(&tiles));
    vxsi_grid_replace(grid, &filled);
    return VXS_OK;
}

/* What an expression does on one side, from the band's edge on. */
typedef struct outlook {
    int sign;           /* at the greatest distances */
    double last_change; /* the distance of the last change of sign: 0 if none, or infinite */
} outlook;

static outlook outlook_of(const signs *edge, const signs *beyond, int side)
{
    const double *near = edge->farthest[side];
    const double farthest[] = {fmax(near[POSITIVE], beyond->farthest[side][POSITIVE]),
                               fmax(near[NEGATIVE], beyond->farthest[side][NEGATIVE])};
    int sign = farthest[side] >= farthest[!side] ? side : !side;
    bool is_filled = side == INSIDE && near[POSITIVE] == 0 && near[NEGATIVE] == 0;
    double last = 4 * farthest[!sign] > farthest[sign] ? (double)INFINITY : farthest[!sign];
    return (outlook){sign, is_filled ? 0 : last};
}

static float value_with_sign(const vxs_grid *grid, const vxs_expression *expression, int sign)
{
    float background = vxsi_background_of(grid);
    return vxsi_is_comparison(expression) ? (float)(sign == POSITIVE)
           : sign == POSITIVE             ? background
                                          : -background;
}

/* The widening so far. */
typedef struct search {
    double widest;
    double shortfall; /* of the last band, on the outside */
    bool done;
} search;

/* The band to try next. A surface that recedes as fast as the band follows has no end. */
static vxs_status choose_band(const vxs_grid *grid, const outlook sides[2], search *state,
                              double *band)
{
    double reach = fmax(sides[OUTSIDE].last_change, band_of(grid));
    double shortfall = reach - band_of(grid);
    VXSI_REQUIRE(shortfall < fmax(0.75 * state->shortfall, band_of(grid) / 4),
                 BEYOND_BAND ", with no end in sight; " REMEDIES);
    state->shortfall = shortfall > 0 ? shortfall : (double)INFINITY;
    *band = fmax(sides[OUTSIDE].last_change > 0 ? band_around(grid, reach) : 0,
                 sides[INSIDE].last_change > 0 ? next_band(grid, state->widest) : 0);
    return VXS_OK;
}

static vxs_status try_band(vxs_grid **grid, const vxs_expression *expression,
                           const vxs_progress *progress, search *state)
{
    signs edge;
    signs beyond;
    VXSI_TRY(survey_edge(*grid, expression, &edge));
    bool is_solid = !vxsi_is_comparison(expression) && edge.farthest[INSIDE][POSITIVE] == 0;
    state->done = is_solid && edge.farthest[OUTSIDE][NEGATIVE] == 0;
    if (state->done) {
        return VXS_OK;
    }
    VXSI_TRY(survey_beyond(*grid, expression, &beyond));
    const outlook sides[] = {outlook_of(&edge, &beyond, OUTSIDE),
                             outlook_of(&edge, &beyond, INSIDE)};
    /* Both signs without end, and no solid within: a pattern on the band, such as v * sin(x). */
    state->done = isinf(sides[OUTSIDE].last_change) && !is_solid;
    if (state->done) {
        return VXS_OK;
    }
    double band = 0;
    VXSI_TRY(choose_band(*grid, sides, state, &band));
    state->done = band == 0;
    return state->done ? fill_sides(grid, value_with_sign(*grid, expression, sides[OUTSIDE].sign),
                                    value_with_sign(*grid, expression, sides[INSIDE].sign))
                       : widen(grid, band, state->widest, progress);
}

vxs_status vxsi_fit_band_to_expression(vxs_grid **grid, const vxs_expression *expression,
                                       const vxs_progress *progress)
{
    if (!has_band(*grid) || !reads_value(expression)) {
        return VXS_OK;
    }
    search state = {widest_band(*grid), (double)INFINITY, false};
    while (!state.done) {
        VXSI_TRY(try_band(grid, expression, progress, &state));
    }
    return VXS_OK;
}

/* Named level sets */

typedef struct trial {
    const vxs_expression *expression;
    const vxs_grid *model;
    uint32_t channels;
    bool is_union;
    double widest;
} trial;

/* A decay reaches 0 only by underflow, which is no change of sign. */
static bool may_decay(const vxs_expression *expression)
{
    return vxsi_expression_uses(expression, VXSI_OP_POW, VXSI_OP_EXP);
}

/* Each has its own, so that they do not cancel. */
static float far_distance(const trial *work, uint32_t number)
{
    return (float)(work->widest * (2 + number / 16.0));
}

/* Whether even the widest bands would leave the sign of the background open, as in a - b. */
static bool is_endless(const trial *work)
{
    const vxs_expression *expression = work->expression;
    const float *inputs[VXSI_PROGRAM_INPUTS] = {0};
    float results[3][3] = {{0}};
    bool differ = false;
    for (uint32_t way = 0; way < 3; way++) {
        float distances[VXS_MAX_EXPRESSION_GRIDS];
        const float *values[VXS_MAX_EXPRESSION_GRIDS];
        for (uint32_t i = 0; i < expression->named_count; i++) {
            const vxs_grid *grid = expression->named[i].grid;
            distances[i] = way ? far_distance(work, way == 1 ? i : expression->named_count - i)
                               : (float)work->widest;
            values[i] = has_band(grid) ? &distances[i] : grid->desc->background;
        }
        vxsi_point_inputs(expression, values, inputs);
        for (uint32_t c = 0; c < VXSI_MIN(work->channels, 3); c++) {
            results[way][c] = vxsi_run_program(&expression->programs[c], inputs, 0);
            differ |= vxsi_signs_differ(results[0][c], results[way][c], may_decay(expression));
        }
    }
    return differ;
}

/* The near distance is a voxel short of the band, so that the result's surface has one to spare. */
static vxs_status evaluate_beyond(const trial *work, bool is_far, vxs_grid **result)
{
    VXSI_OWNED(vxs_expression) filled = NULL;
    VXSI_OWNED(vxs_expression) gathered = NULL;
    VXSI_OWNED(vxsi_desc) desc = NULL;
    VXSI_TRY(vxsi_expression_copy(work->expression, NULL, &filled));
    for (uint32_t i = 0; i < filled->named_count; i++) {
        vxs_grid **grid = &filled->named[i].grid;
        float distance =
            is_far ? far_distance(work, i)
                   : (float)fmax(band_of(*grid) - longest_side(*grid), band_of(*grid) / 2);
        VXSI_TRY(has_band(*grid) ? fill_sides(grid, distance, -distance) : VXS_OK);
    }
    VXSI_TRY(vxsi_gather_named(filled, work->model, work->is_union, &gathered));
    VXSI_TRY(vxsi_describe_result(work->model, work->channels, &desc));
    VXSI_TRY(vxsi_grid_create(work->model->topology, desc, result));
    vxsi_inactive inactive = work->is_union ? VXSI_INACTIVE_COMPUTED : VXSI_INACTIVE_ZERO;
    return vxsi_evaluate_into(&(vxsi_evaluation){gathered, work->model, inactive, false}, NULL,
                              *result);
}

static vxs_status count_unlike_leaves(const trial *work, uint64_t *count)
{
    VXSI_OWNED(vxs_grid) near = NULL;
    VXSI_OWNED(vxs_grid) far = NULL;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(evaluate_beyond(work, false, &near));
    VXSI_TRY(evaluate_beyond(work, true, &far));
    VXSI_TRY(vxsi_reduction_begin(near->topology->devices, 1, 0, &reduction));
    for (uint32_t c = 0; c < work->channels; c++) {
        vxsi_compare_signs_args args = {.zero_is_positive = may_decay(work->expression)};
        vxsi_launch launch = VXSI_LEAF_LAUNCH(compare_signs, &args, near->topology);
        vxsi_reads(&launch, &args.first, near->channels[c].leaves);
        vxsi_reads(&launch, &args.second, far->channels[c].leaves);
        vxsi_reduces(&launch, &args.unlike, reduction);
        VXSI_TRY(vxsi_run(&launch));
    }
    return vxsi_reduction_end(reduction, count);
}

vxs_status vxsi_widen_named_bands(vxs_expression *expression, const vxs_grid *model,
                                  uint32_t channels, bool is_union, const vxs_progress *progress,
                                  bool *widened)
{
    trial work = {expression, model, channels, is_union, 0};
    for (uint32_t i = 0; i < expression->named_count; i++) {
        vxsi_named_grid *named = &expression->named[i];
        named->widest =
            named->widest == 0 && has_band(named->grid) ? widest_band(named->grid) : named->widest;
        work.widest = fmax(work.widest, named->widest);
    }
    uint64_t unlike = 0;
    if (work.widest > 0 && is_union && is_endless(&work)) {
        vxsi_warn(model->topology->devices,
                  "beyond its band a level set is read as its background, not as a distance; "
                  "--redistance band= widens it");
    } else if (work.widest > 0) {
        VXSI_TRY(count_unlike_leaves(&work, &unlike));
    }
    *widened = unlike > 0;
    for (uint32_t i = 0; *widened && i < expression->named_count; i++) {
        vxsi_named_grid *named = &expression->named[i];
        VXSI_TRY(named->widest > 0 ? widen(&named->grid, next_band(named->grid, named->widest),
                                           named->widest, progress)
                                   : VXS_OK);
    }
    return VXS_OK;
}

/* Sums */

/* Of the active values and 0. */
static vxs_status range_of(const vxs_grid *grid, double *least, double *most)
{
    vxs_statistics statistics = {.struct_size = sizeof statistics};
    VXSI_TRY(vxs_grid_statistics(grid, &statistics));
    *least = fmin(statistics.min[0], 0);
    *most = fmax(statistics.max[0], 0);
    return VXS_OK;
}

/* A field moves the surface outward by its least value at most, and inward by its greatest. */
static vxs_status fit_band_to_field(vxs_grid **grid, const vxs_grid *field,
                                    const vxs_progress *progress)
{
    double widest = widest_band(*grid);
    double side = longest_side(*grid);
    double least = 0;
    double most = 0;
    VXSI_TRY(range_of(field, &least, &most));
    double outward = -fmin(least, (double)vxsi_background_of(field));
    double inward = fmax(most, (double)vxsi_background_of(field));
    if (outward > 0 && outward + side > band_of(*grid)) {
        VXSI_TRY(widen(grid, band_around(*grid, outward), widest, progress));
    }
    while (inward > 0 && inward + side > band_of(*grid)) {
        VXSI_TRY(range_of(*grid, &least, &most));
        if (side - least < band_of(*grid)) {
            break;
        }
        VXSI_TRY(widen(grid, fmin(next_band(*grid, widest), band_around(*grid, inward)), widest,
                       progress));
    }
    return VXS_OK;
}

/* The sign of a sum of distances is unknown where they are clamped on opposite sides. Beside any
 * such place, an active voxel has one clamped value and one within a voxel of that. */
static vxs_status bands_suffice(const vxs_grid *a, const vxs_grid *b, bool *suffice)
{
    double band = fmin(band_of(a), band_of(b));
    double least = 0;
    double most = 0;
    VXSI_OWNED(vxs_grid) product = NULL;
    VXSI_TRY(vxsi_pair(a, b, VXS_ARITHMETIC_MULTIPLY, NULL, &product));
    VXSI_TRY(range_of(product, &least, &most));
    *suffice = -least <= band * fmax(band - 1.01 * longest_side(a), 0);
    return VXS_OK;
}

static vxs_status fit_bands_to_each_other(vxs_grid **a, vxs_grid **b, const vxs_progress *progress)
{
    double widest = fmax(widest_band(*a), widest_band(*b));
    bool suffice = false;
    VXSI_TRY(bands_suffice(*a, *b, &suffice));
    while (!suffice) {
        double band = next_band(band_of(*a) < band_of(*b) ? *a : *b, widest);
        VXSI_TRY(widen(a, band, widest, progress));
        VXSI_TRY(widen(b, band, widest, progress));
        VXSI_TRY(bands_suffice(*a, *b, &suffice));
    }
    return VXS_OK;
}

vxs_status vxsi_fit_bands_to_sum(vxs_grid **a, vxs_grid **b, const vxs_progress *progress)
{
    if ((*a)->desc->channels != 1 || (*b)->desc->channels != 1) {
        return VXS_OK;
    }
    if (has_band(*a) && has_band(*b)) {
        return fit_bands_to_each_other(a, b, progress);
    }
    return has_band(*a)   ? fit_band_to_field(a, *b, progress)
           : has_band(*b) ? fit_band_to_field(b, *a, progress)
                          : VXS_OK;
}
