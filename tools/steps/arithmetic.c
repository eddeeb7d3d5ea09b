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

/* Each text is compiled once, and serves every grid and frame until the command ends. */
typedef struct compiled {
    struct compiled *earlier;
    vxs_expression *expression;
    char text[];
} compiled;

static compiled *latest;

static const char *text_of(const step *self)
{
    return step_value(self, "EXPR")->text;
}

static const vxs_expression *expression_of(const step *self)
{
    const compiled *known = latest;
    while (known && strcmp(known->text, text_of(self)) != 0) {
        known = known->earlier;
    }
    return known ? known->expression : NULL;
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

static bool compile(const step *self)
{
    const char *text = text_of(self);
    vxs_expression *expression = NULL;
    uint32_t column = 0;
    if (expression_of(self)) {
        return true;
    }
    if (vxs_expression_compile(text, &column, &expression) != VXS_OK) {
        print_message(column ? MESSAGE_USAGE : MESSAGE_ERROR, "%s", vxs_last_error());
        if (column) {
            point_at(text, column);
        }
        return false;
    }
    compiled *added = allocate(1, sizeof *added + strlen(text) + 1);
    added->earlier = latest;
    added->expression = expression;
    memcpy(added->text, text, strlen(text) + 1);
    latest = added;
    return true;
}

static bool compile_condition(const step *self)
{
    return compile(self) && (vxs_expression_is_condition(expression_of(self), 1) ||
                             vxs_expression_is_condition(expression_of(self), 3) ||
                             BAD_USAGE("a condition needs one answer, and this has three"));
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
    {"EXPR", "a formula in v, x y z and i j k, such as 'v > 0 ? sqrt(v) : 0'", .positional = true},
    EDGE_KEY,
    GRID_KEY,
    {0},
};

static const key_spec keep_keys[] = {
    {"EXPR", "a condition on v, x y z and i j k, such as 'v > 0.1 && y < 2'", .positional = true},
    GRID_KEY,
    {0},
};

static vxs_status calculate(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_arithmetic_options options = arithmetic_options(step_edge(self));
    vxs_status status = vxs_grid_calculate(grid, expression_of(self), &options, result);
    return note_if_class_lost(status, grid, result, OFFSET_INSTEAD);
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
    return vxs_level_set_from_expression(self->device_mesh, expression_of(self), &options, result);
}

static const key_spec pair_keys[] = {EDGE_KEY, GRID_KEY, {0}};

#define TWO_GRIDS                                                                                  \
    pair_keys, .on_pair = combine, .requirement = &float_grids, .partner_requirement = &float_grids

const step_type arithmetic_steps[] = {
    {"--calc", "give active voxels, or all of a scan, an expression's value", calc_keys,
     .check = compile, .on_grid = calculate, .requirement = &calc_grids},
    {"--implicit", "the level set of the solid in which an expression is below 0", implicit_keys,
     .check = compile, .create = implicit,
     .example = "--implicit x^2+y^2/4+z^2-9 min=-8 max=8 voxel=0.25 -o egg.vdb"},
    {"--add", "the sum of the top two items", TWO_GRIDS},
    {"--multiply", "their product", TWO_GRIDS},
    {"--min", "their minimum at each voxel", TWO_GRIDS},
    {"--max", "their maximum at each voxel", TWO_GRIDS},
    {0},
};

const step_type keep_steps[] = {
    {"--keep", "keep the active voxels at which a condition holds", keep_keys,
     .check = compile_condition, .on_grid = keep, .requirement = &keep_grids},
    {0},
};
