#include "groups.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/interrupt.h"
#include "../grids/describe.h"

#include <string.h>
#include <voxspan/arithmetic.h>

static vxs_arithmetic_options arithmetic_options(vxs_edge edge)
{
    return (vxs_arithmetic_options){sizeof(vxs_arithmetic_options), cancellable_progress(), edge};
}

/* Two grids */

static const key_choice operations[] = {
    {.word = "--add", .meaning = VXS_ARITHMETIC_ADD},
    {.word = "--multiply", .meaning = VXS_ARITHMETIC_MULTIPLY},
    {.word = "--min", .meaning = VXS_ARITHMETIC_MIN},
    {.word = "--max", .meaning = VXS_ARITHMETIC_MAX},
};

static vxs_status combine(const step *self, const vxs_grid *a, const vxs_grid *b, vxs_grid **result)
{
    const key_choice *operation = operations;
    while (strcmp(operation->word, self->type->name) != 0) {
        operation++;
    }
    vxs_arithmetic_options options = arithmetic_options(step_edge(self));
    vxs_status status =
        vxs_grid_combine(a, b, (vxs_arithmetic)operation->meaning, &options, result);
    return note_if_class_lost(status, a, result, "--union joins solids");
}

/* Expressions */

enum { SHOWN_BEFORE = 40, SHOWN_AFTER = 20 };

static const char *text_of(const step *self)
{
    return step_value(self, "EXPR")->text;
}

static const vxs_expression *expression_of(const step *self)
{
    return self->prepared;
}

/* Shows the text around a column, and a mark under it. */
static void point_at(const char *text, uint32_t column)
{
    char shown[4 * (SHOWN_BEFORE + SHOWN_AFTER) + 1] = "";
    size_t size = 0;
    uint32_t first = column > SHOWN_BEFORE ? column - SHOWN_BEFORE : 1;
    for (uint32_t at = 0; *text && size + 1 < sizeof shown; text++) {
        at += (*text & 0xc0) != 0x80;
        if (at >= first && at < column + SHOWN_AFTER) {
            shown[size++] = (char)(strchr("\t\r\n", *text) ? ' ' : *text);
        }
    }
    print_message(MESSAGE_NOTE, "  %s", shown);
    print_message(MESSAGE_NOTE, "  %*s^", (int)(column - first), "");
}

static bool compile(const step *self, vxs_expression_scope scope, vxs_expression **expression)
{
    uint32_t column = 0;
    scope.struct_size = sizeof scope;
    scope.frame = (double)self->frame;
    if (vxs_expression_compile_in(text_of(self), &scope, &column, expression) == VXS_OK) {
        return true;
    }
    print_message(column ? MESSAGE_USAGE : MESSAGE_ERROR, "%s", vxs_last_error());
    if (column) {
        point_at(text_of(self), column);
    }
    return false;
}

/* Before any file is read, a name may be a grid's. */
static bool check_expression(const step *self, bool needs_one_answer)
{
    vxs_expression *expression = NULL;
    vxs_expression_scope scope = {.has_frame = true, .is_open = !self->type->create};
    bool ok = compile(self, scope, &expression) &&
              (!needs_one_answer || vxs_expression_is_condition(expression, 1) ||
               vxs_expression_is_condition(expression, 3) ||
               BAD_USAGE("a condition needs one answer, and this has three"));
    vxs_expression_release(expression);
    return ok;
}

static bool check_formula(const step *self)
{
    return check_expression(self, false);
}

static bool check_condition(const step *self)
{
    return check_expression(self, true);
}

/* Every grid that it acts on sees the item as it was before the step. */
static bool edit_with_expression(const step *self, item *top,
                                 bool (*edit)(const step *self, item *top))
{
    vxs_expression *expression = NULL;
    vxs_expression_scope scope = {.grids = (const vxs_grid *const *)top->grids,
                                  .grid_count = top->count,
                                  .has_frame = self->run != NULL};
    bool ok = compile(self, scope, &expression);
    step prepared = *self;
    prepared.prepared = expression;
    ok = ok && edit(&prepared, top);
    vxs_expression_release(expression);
    return ok;
}

static bool suits_expression(const step *self, const vxs_grid_desc *desc)
{
    return is_float_or_scan(desc) && vxs_expression_channels(expression_of(self), desc->channels);
}

static bool suits_condition(const step *self, const vxs_grid_desc *desc)
{
    return suits_expression(self, desc) &&
           vxs_expression_is_condition(expression_of(self), desc->channels);
}

static const grid_requirement calc_grids = {
    "a grid that suits the expression (v.x and length(v) need "
    "vec3s; --cast float converts other types)",
    .is_met = suits_expression};

static const grid_requirement keep_grids = {
    "a float grid (--cast float makes one), or a vec3s grid under a "
    "condition on v.x, v.y, v.z or length(v)",
    .is_met = suits_condition};

static const key_spec calc_keys[] = {
    {"EXPR", "a formula in v, x y z, i j k and grids' names, such as 'density * sqrt(v)'",
     .positional = true},
    {"into", "the grid to add or replace, in place of changing each", .type = KEY_TEXT},
    EDGE_KEY,
    GRID_KEY,
    {0},
};

static const key_spec keep_keys[] = {
    {"EXPR", "a condition on v, x y z, i j k and grids' names, such as 'v > 0.1 && y < 2'",
     .positional = true},
    GRID_KEY,
    {0},
};

static vxs_status calculate(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_arithmetic_options options = arithmetic_options(step_edge(self));
    vxs_status status = vxs_grid_calculate(grid, expression_of(self), &options, result);
    return note_if_class_lost(status, grid, result, OFFSET_INSTEAD);
}

/* The first grid of that name, or else the count. */
static size_t find_grid(const item *top, const char *name, size_t position)
{
    while (position < top->count && strcmp(describe_grid(top->grids[position]).name, name) != 0) {
        position++;
    }
    return position;
}

static bool select_one(const step *self, const item *top, size_t *position)
{
    candidate *candidates = allocate(top->count, sizeof *candidates);
    for (size_t i = 0; i < top->count; i++) {
        candidates[i] = (candidate){describe_grid(top->grids[i]).name, true};
    }
    selection chosen = {0};
    bool ok =
        select_candidates(step_value(self, "grid")->text, candidates, top->count, "a grid",
                          &chosen) &&
        (chosen.count == 1 || FAIL("into= makes one grid, and grid= picks %zu", chosen.count));
    *position = ok ? chosen.positions[0] : 0;
    free(chosen.positions);
    free(candidates);
    return ok;
}

/* The grid that is v and gives the transform: that of grid=, one named v, the target, or the only
 * one. */
static bool find_source(const step *self, const item *top, size_t target, size_t *source)
{
    bool reads_value = vxs_expression_reads_value(expression_of(self));
    if (is_given(self, "grid")) {
        return select_one(self, top, source);
    }
    *source = reads_value ? find_grid(top, "v", 0) : top->count;
    *source = *source < top->count ? *source : top->count == 1 ? 0 : target;
    return *source < top->count ||
           (!reads_value && vxs_expression_grid_count(expression_of(self))) ||
           FAIL("%s; pick one with grid=, or read a grid by its name",
                reads_value ? "it is not clear which grid is v"
                            : "it is not clear on which grid's voxels to compute");
}

static void note_if_of_level_sets(const item *top, const vxs_grid *result)
{
    bool all = describe_grid(result).channels == 1;
    for (size_t i = 0; i < top->count; i++) {
        all &= describe_grid(top->grids[i]).grid_class == VXS_CLASS_LEVEL_SET;
    }
    if (all) {
        print_message(MESSAGE_NOTE, SDF_STEP " makes a level set of the result");
    }
}

static bool calculate_into(const step *self, item *top)
{
    const char *name = step_value(self, "into")->text;
    size_t target = find_grid(top, name, 0);
    size_t source = 0;
    if (find_grid(top, name, target + 1) < top->count) {
        return FAIL("into=%s could replace any of several grids; give a new name, or --rename them",
                    name);
    }
    vxs_arithmetic_options options = arithmetic_options(step_edge(self));
    vxs_grid *result = NULL;
    if (!find_source(self, top, target, &source) ||
        !succeeded(vxs_grid_calculate_new(source < top->count ? top->grids[source] : NULL,
                                          expression_of(self), name, &options, &result))) {
        return false;
    }
    note_if_of_level_sets(top, result);
    if (target == top->count) {
        item_append(top, NULL);
    }
    vxs_grid_release(top->grids[target]);
    top->grids[target] = result;
    return true;
}

static bool calculate_each(const step *self, item *top)
{
    bool is_aimed = is_given(self, "grid") || top->count == 1 ||
                    vxs_expression_reads_value(expression_of(self)) ||
                    !vxs_expression_grid_count(expression_of(self));
    return is_aimed
               ? replace_each_grid(self, top)
               : BAD_USAGE(
                     "this would overwrite every grid with one result; name it with into=NAME");
}

static bool edit_by_formula(const step *self, item *top)
{
    return edit_with_expression(self, top,
                                is_given(self, "into") ? calculate_into : calculate_each);
}

static bool edit_by_condition(const step *self, item *top)
{
    return edit_with_expression(self, top, replace_each_grid);
}

static vxs_status keep(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_arithmetic_options options = arithmetic_options(VXS_EDGE_DEFAULT);
    vxs_status status = vxs_grid_keep(grid, expression_of(self), &options, result);
    if (status == VXS_OK && describe_grid(grid).grid_class == VXS_CLASS_LEVEL_SET) {
        print_message(MESSAGE_NOTE, "the solid's inside is gone too, and --sdf cannot restore it; "
                                    "--clip and --intersect cut a solid");
    }
    return status;
}

static const key_spec implicit_keys[] = {
    {"EXPR", "a formula in x, y and z that is below 0 inside the solid", .positional = true},
    {"min", "the lower corner of a box that cuts the solid off", .type = KEY_VECTOR,
     .or_scalar = true, .of_lengths = true, .required = true},
    {"max", "its upper corner", .type = KEY_VECTOR, .or_scalar = true, .of_lengths = true,
     .required = true},
    VOXEL_KEY,
    BAND_KEY,
    {0},
};

static vxs_status implicit(const step *self, vxs_grid **result)
{
    vxs_implicit_options options = {.struct_size = sizeof options,
                                    .progress = cancellable_progress(),
                                    .voxel_size = step_number(self, "voxel"),
                                    .band = step_number(self, "band")};
    world_vector(self, "min", options.min);
    world_vector(self, "max", options.max);
    vxs_expression_scope scope = {sizeof scope, .has_frame = self->run != NULL,
                                  .frame = (double)self->frame};
    vxs_expression *expression = NULL;
    vxs_status status = vxs_expression_compile_in(text_of(self), &scope, NULL, &expression);
    status = status == VXS_OK
                 ? vxs_level_set_from_expression(self->device_mesh, expression, &options, result)
                 : status;
    vxs_expression_release(expression);
    return status;
}

static const key_spec pair_keys[] = {EDGE_KEY, GRID_KEY, {0}};

#define TWO_GRIDS                                                                                  \
    pair_keys, .on_pair = combine, .requirement = &float_grids, .partner_requirement = &float_grids

const step_type arithmetic_steps[] = {
    {"--calc", "give active voxels, or all of a scan, an expression's value", calc_keys,
     .check = check_formula, .edit = edit_by_formula, .on_grid = calculate,
     .requirement = &calc_grids},
    {"--implicit", "the level set of the solid in which an expression is below 0", implicit_keys,
     .check = check_formula, .create = implicit,
     .example = "--implicit x^2+y^2/4+z^2-9 min=-8 max=8 voxel=0.25 -o egg.vdb"},
    {"--add", "the sum of the top two items", TWO_GRIDS},
    {"--multiply", "their product", TWO_GRIDS},
    {"--min", "their minimum at each voxel", TWO_GRIDS},
    {"--max", "their maximum at each voxel", TWO_GRIDS},
    {0},
};

const step_type keep_steps[] = {
    {"--keep", "keep the active voxels at which a condition holds", keep_keys,
     .check = check_condition, .edit = edit_by_condition, .on_grid = keep,
     .requirement = &keep_grids},
    {0},
};
