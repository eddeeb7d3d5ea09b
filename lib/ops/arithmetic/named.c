#include "ops/arithmetic/named.h"

#include "base/transform.h"
#include "base/watch.h"
#include "field/sample.h"
#include "grid/remap.h"
#include "grid/scan_box.h"
#include "grid/scan_values.h"

#include <voxspan/resample.h>

/* Progress runs from 0 to 1 again after resampling, so until then only cancelling is passed on. */
static bool report_start(void *progress, double fraction)
{
    (void)fraction;
    return vxsi_progress_report(progress, 0) == VXS_OK;
}

vxs_status vxsi_conform(const vxs_grid *model, vxs_arithmetic_options *options, vxs_grid **grid)
{
    const vxs_transform *onto = model->desc->transform;
    if (vxsi_transform_same(onto, (*grid)->desc->transform)) {
        return VXS_OK;
    }
    VXSI_REQUIRE(onto->kind == VXS_TRANSFORM_AFFINE,
                 "'%s' cannot be resampled into a frustum; resample '%s' first",
                 (*grid)->desc->name, model->desc->name);
    vxs_resample_options resampling = {
        sizeof resampling, {report_start, &options->progress}, .edge = options->edge};
    VXSI_OWNED(vxs_grid) conformed = NULL;
    VXSI_TRY(vxs_grid_resample(*grid, onto, &resampling, &conformed));
    vxsi_grid_replace(grid, &conformed);
    return VXS_OK;
}

vxs_status vxsi_require_alike_staggered(const vxs_grid *a, const vxs_grid *b)
{
    bool staggered = a->desc->grid_class == VXS_CLASS_STAGGERED;
    VXSI_REQUIRE(staggered == (b->desc->grid_class == VXS_CLASS_STAGGERED),
                 "'%s' is staggered and '%s' is not, so their values lie half a voxel apart; give "
                 "them one class to combine them anyway",
                 (staggered ? a : b)->desc->name, (staggered ? b : a)->desc->name);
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

vxs_status vxsi_check_label_constants(const vxs_expression *expression, const vxs_grid *grid)
{
    return has_large_constant(expression) ? vxsi_require_exact_labels(grid, NULL) : VXS_OK;
}

vxs_status vxsi_check_named_labels(const vxs_expression *expression, vxs_grid **result)
{
    for (uint32_t i = 0; i < expression->named_count; i++) {
        VXSI_TRY(vxsi_check_still_labels(expression->named[i].grid, result));
        VXSI_TRY(vxsi_require_exact_labels(expression->named[i].grid, *result));
    }
    return VXS_OK;
}

/* vector, if not NULL, is a vector that is read besides the named grids. */
static vxs_status check_named(const vxs_expression *expression, const vxs_grid *model,
                              const vxs_grid *vector)
{
    VXSI_REQUIRE(!expression->is_open,
                 "the expression was compiled in an open scope, so it has no grids to read");
    for (uint32_t i = 0; i < expression->named_count; i++) {
        const vxs_grid *grid = expression->named[i].grid;
        VXSI_REQUIRE(grid->topology->devices == model->topology->devices,
                     "'%s' is on another device mesh; move it first", grid->desc->name);
        VXSI_TRY(vxsi_check_label_constants(expression, grid));
        if (grid->desc->channels == 3) {
            VXSI_TRY(vector ? vxsi_require_alike_staggered(vector, grid) : VXS_OK);
            vector = grid;
        }
    }
    return VXS_OK;
}

static void warn_of_hidden_grid(vxs_expression *expression, const vxs_grid *model)
{
    const char *name = expression->hiding_name;
    if (name && expression->named_count &&
        !(strcmp(name, "v") == 0 && strcmp(model->desc->name, "v") == 0)) {
        vxsi_warn(model->topology->devices,
                  "'%s' is the built-in variable here; write @%s for the grid of that name", name,
                  name);
    }
    expression->hiding_name = NULL;
}

static vxs_status make_floats(vxs_grid **grid)
{
    vxs_box box;
    VXSI_OWNED(vxs_grid) floats = NULL;
    if ((*grid)->desc->type != VXS_TYPE_FLOAT) {
        VXSI_TRY(vxsi_recorded_scan_box(*grid, &box)
                     ? vxsi_as_floats(*grid, "an expression", &floats)
                     : vxs_grid_cast(*grid, VXS_TYPE_FLOAT, NULL, &floats));
        vxsi_grid_replace(grid, &floats);
    }
    return VXS_OK;
}

/* Whether plain trilinear samples are what resampling would give. */
static bool needs_no_filter(const vxs_grid *grid, const vxs_grid *model)
{
    const vxs_transform *from = grid->desc->transform, *onto = model->desc->transform;
    vxs_box box;
    double sides[3];
    vxs_transform_voxel_size(onto, sides);
    return from->kind == VXS_TRANSFORM_AFFINE && onto->kind == VXS_TRANSFORM_AFFINE &&
           !vxsi_recorded_scan_box(grid, &box) && !vxsi_holds_labels(grid) &&
           !(vxsi_is_staggered(grid->desc) && vxsi_is_staggered(model->desc)) &&
           fmax(sides[0], fmax(sides[1], sides[2])) <= vxsi_transform_shortest_side(from);
}

vxs_status vxsi_prepare_named(vxs_expression *expression, const vxs_grid *model, bool may_sample,
                              vxs_arithmetic_options *options)
{
    VXSI_TRY(check_named(expression, model,
                         expression->reads_value && model->desc->channels == 3 ? model : NULL));
    warn_of_hidden_grid(expression, model);
    for (uint32_t i = 0; i < expression->named_count; i++) {
        vxs_grid **grid = &expression->named[i].grid;
        VXSI_TRY(make_floats(grid));
        VXSI_TRY(may_sample && needs_no_filter(*grid, model) ? VXS_OK
                                                             : vxsi_conform(model, options, grid));
    }
    return VXS_OK;
}

/* Only the active voxels get values. */
static vxs_status sample_onto(const vxs_grid *grid, const vxs_grid *model, vxs_grid **sampled)
{
    VXSI_TRY(vxsi_grid_derive(grid, model->topology, sampled));
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        VXSI_TRY(vxsi_sample_channel(model, false, grid, c, &(*sampled)->channels[c].leaves));
    }
    return vxsi_grid_create_blank_tiles(*sampled);
}

static vxs_status share_leaves(const vxs_grid *grid, vxsi_topology *topology, vxs_grid **shared)
{
    VXSI_TRY(vxsi_grid_derive(grid, topology, shared));
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        (*shared)->channels[c].leaves = vxsi_array_retain(grid->channels[c].leaves);
        VXSI_TRY(vxsi_remap_tiles(grid, c, topology, &(*shared)->channels[c].tiles));
    }
    return VXS_OK;
}

static vxs_status gather(vxs_grid **grid, const vxs_grid *model, bool is_union)
{
    const vxsi_topology *own = (*grid)->topology;
    vxsi_topology *topology = model->topology;
    bool is_aligned = vxsi_transform_same((*grid)->desc->transform, model->desc->transform);
    if (is_aligned && own == topology) {
        return VXS_OK;
    }
    /* A union that has no more leaves than an operand has that one's, in the same order. */
    bool has_leaves = is_union && vxsi_shares_equal(own->devices, &own->leaves, &topology->leaves);
    VXSI_OWNED(vxs_grid) moved = NULL;
    VXSI_TRY(!is_aligned  ? sample_onto(*grid, model, &moved)
             : has_leaves ? share_leaves(*grid, topology, &moved)
                          : vxsi_grid_remap(*grid, topology, &moved));
    vxsi_grid_replace(grid, &moved);
    return VXS_OK;
}

vxs_status vxsi_gather_named(const vxs_expression *expression, const vxs_grid *model, bool is_union,
                             vxs_expression **gathered)
{
    VXSI_TRY(vxsi_expression_copy(expression, NULL, gathered));
    for (uint32_t i = 0; i < expression->named_count; i++) {
        VXSI_TRY(gather(&(*gathered)->named[i].grid, model, is_union));
    }
    return VXS_OK;
}

void vxsi_point_inputs(const vxs_expression *expression, const float *const *values,
                       const float *inputs[VXSI_PROGRAM_INPUTS])
{
    for (uint32_t i = 0; i < 3 * expression->named_count; i++) {
        vxsi_named_grid named = expression->named[i / 3];
        inputs[named.first_input + i % 3] = values[i / 3] + i % 3 % named.grid->desc->channels;
    }
}
