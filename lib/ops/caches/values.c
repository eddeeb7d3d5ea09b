#include "ops/caches/values.h"

#include "grid/scan_values.h"
#include "ops/arithmetic/expression.h"

static bool is_real(const vxs_grid *grid)
{
    return vxs_type_info_of(grid->desc->type)->kind == VXS_KIND_REAL;
}

bool vxsi_can_blend(const vxs_grid *grid)
{
    bool is_whole_scan = vxs_type_info_of(grid->desc->type)->kind == VXS_KIND_INTEGER &&
                         vxs_metadata_find(grid->desc->metadata, VXS_DENSE_MIN);
    return (is_real(grid) || is_whole_scan) && !vxsi_holds_labels(grid);
}

vxs_type vxsi_blended_type(const vxs_grid *grid)
{
    return is_real(grid) ? grid->desc->type : VXS_TYPE_FLOAT;
}

vxs_status vxsi_cast_to(vxs_grid **grid, vxs_type type)
{
    VXSI_OWNED(vxs_grid) cast = NULL;
    if ((*grid)->desc->type != type) {
        VXSI_TRY(vxs_grid_cast(*grid, type, NULL, &cast));
        vxsi_grid_replace(grid, &cast);
    }
    return VXS_OK;
}

vxs_status vxsi_relabel(vxs_grid **grid, vxs_grid_desc desc)
{
    VXSI_OWNED(vxs_grid) relabelled = NULL;
    VXSI_TRY(vxs_grid_relabel(*grid, &desc, &relabelled));
    vxsi_grid_replace(grid, &relabelled);
    return VXS_OK;
}

static vxs_status compile(vxsi_formula formula, vxs_expression **expression)
{
    const vxs_expression_scope scope = {sizeof scope, &formula.other, formula.other != NULL,
                                        .has_frame = true, .frame = formula.number};
    return vxs_expression_compile_in(formula.text, &scope, NULL, expression);
}

vxs_status vxsi_apply_formula(const vxs_grid *grid, vxsi_formula formula, vxs_grid **result)
{
    VXSI_OWNED(vxs_expression) expression = NULL;
    VXSI_TRY(compile(formula, &expression));
    return vxs_grid_calculate(grid, expression, NULL, result);
}

vxs_status vxsi_unite_by_formula(const vxs_grid *grid, vxsi_formula formula, vxs_grid **result)
{
    VXSI_OWNED(vxs_expression) expression = NULL;
    VXSI_TRY(compile(formula, &expression));
    return vxs_grid_calculate_new(grid, expression, grid->desc->name, NULL, result);
}

vxs_status vxsi_clear_inactive(const vxs_grid *grid, vxs_grid **result)
{
    VXSI_OWNED(vxs_expression) always = NULL;
    VXSI_TRY(vxs_expression_compile("1", NULL, &always));
    return vxs_grid_keep(grid, always, NULL, result);
}
