#include "ops/arithmetic/expression.h"

#include "base/float_mode.h"
#include "base/options.h"
#include "grid/grid.h"

bool vxsi_expression_uses(const vxs_expression *expression, vxsi_opcode first, vxsi_opcode last)
{
    bool uses = false;
    for (size_t c = 0; c < VXSI_COUNT_OF(expression->programs); c++) {
        const vxsi_program *program = &expression->programs[c];
        for (uint32_t i = 0; i < program->length; i++) {
            uses |=
                program->instructions[i].opcode >= first && program->instructions[i].opcode <= last;
        }
    }
    return uses;
}

bool vxsi_is_comparison(const vxs_expression *expression)
{
    const vxsi_program *program = &expression->programs[0];
    uint8_t last = program->instructions[program->length - 1].opcode;
    return last >= VXSI_OP_LESS && last <= VXSI_OP_OR;
}

static vxs_status compile(const char *text, const vxs_expression_scope *scope, uint32_t *column,
                          vxs_expression *expression)
{
    vxsi_terms terms = {0};
    vxsi_subexpression parsed = {0};
    vxs_status status = vxsi_parse_expression(text, scope, &terms, column, expression, &parsed);
    for (size_t c = 0; c < VXSI_COUNT_OF(expression->programs) && status == VXS_OK; c++) {
        *column = 1;
        status = vxsi_term_compile(&terms, parsed.terms[c], &expression->programs[c]);
    }
    expression->reads_position =
        vxsi_expression_uses(expression, VXSI_OP_POSITION, VXSI_OP_POSITION);
    expression->is_heavy = vxsi_expression_uses(expression, VXSI_OP_POSITION, VXSI_OP_HYPOT);
    expression->input_groups = expression->named_count;
    expression->width = parsed.width;
    expression->needs_vector = parsed.needs_vector;
    free(terms.at);
    return status;
}

static vxs_status read_scope(const vxs_expression_scope *theirs, vxs_expression_scope *scope)
{
    VXSI_TRY(VXSI_STRUCT_IN(*scope, theirs));
    VXSI_REQUIRE(scope->grids || !scope->grid_count, "the scope's grids is NULL");
    for (size_t i = 0; i < scope->grid_count; i++) {
        VXSI_REQUIRE(scope->grids[i], "the scope's grid %zu is NULL", i);
    }
    return VXS_OK;
}

vxs_status vxs_expression_compile(const char *text, uint32_t *column, vxs_expression **expression)
{
    return vxs_expression_compile_in(text, NULL, column, expression);
}

vxs_status vxs_expression_compile_in(const char *text, const vxs_expression_scope *scope,
                                     uint32_t *column, vxs_expression **expression)
{
    uint32_t unwanted = 0;
    column = column ? column : &unwanted;
    *column = 0;
    VXSI_CLEAR_OUTPUT(expression);
    VXSI_REQUIRE_POINTER(text);
    vxs_expression_scope ours;
    VXSI_TRY(read_scope(scope, &ours));
    VXSI_OWNED(vxs_expression) compiled = NULL;
    VXSI_TRY(VXSI_NEW(compiled, 1));
    uint32_t fault = 0;
    VXSI_STANDARD_FLOAT_MODE;
    vxs_status status = compile(text, &ours, &fault, compiled);
    if (status == VXS_ERROR_ARGUMENT) {
        *column = fault;
        return VXSI_FAIL(status, "column %u: %s", fault, vxs_last_error());
    }
    VXSI_TRY(status);
    VXSI_MOVE(*expression, compiled);
    return VXS_OK;
}

void vxs_expression_release(vxs_expression *expression)
{
    for (uint32_t i = 0; expression && i < expression->named_count; i++) {
        vxs_grid_release(expression->named[i].grid);
    }
    free(expression);
}

static void read_as_value(vxs_expression *expression, vxsi_named_grid named)
{
    for (size_t c = 0; c < VXSI_COUNT_OF(expression->programs); c++) {
        vxsi_program *program = &expression->programs[c];
        for (uint32_t i = 0; i < 3 * program->length; i++) {
            uint8_t *source = &program->instructions[i / 3].sources[i % 3];
            uint32_t channel = (uint32_t)*source - VXSI_FROM_INPUT - named.first_input;
            *source = channel < named.grid->desc->channels ? (uint8_t)(VXSI_FROM_INPUT + channel)
                                                           : *source;
        }
    }
    expression->reads_value = true;
}

vxs_status vxsi_expression_copy(const vxs_expression *expression, const vxs_grid *grid,
                                vxs_expression **copy)
{
    VXSI_TRY(VXSI_NEW(*copy, 1));
    **copy = *expression;
    (*copy)->named_count = 0;
    for (uint32_t i = 0; i < expression->named_count; i++) {
        vxsi_named_grid named = expression->named[i];
        if (named.grid == grid) {
            read_as_value(*copy, named);
        } else {
            (*copy)->named[(*copy)->named_count++] =
                (vxsi_named_grid){vxs_grid_retain(named.grid), named.first_input, named.widest};
        }
    }
    return VXS_OK;
}

bool vxs_expression_reads_value(const vxs_expression *expression)
{
    return expression && expression->reads_value;
}

uint32_t vxs_expression_grid_count(const vxs_expression *expression)
{
    return expression ? expression->named_count : 0;
}

uint32_t vxs_expression_channels(const vxs_expression *expression, uint32_t channels)
{
    if (!expression || (expression->needs_vector && channels != 3)) {
        return 0;
    }
    if (expression->width == VXSI_WIDTH_THREE) {
        return channels == 1 || channels == 3 ? 3 : 0;
    }
    return expression->width == VXSI_WIDTH_ONE ? 1 : channels;
}

bool vxs_expression_is_condition(const vxs_expression *expression, uint32_t channels)
{
    return expression && (expression->width == VXSI_WIDTH_ANY ||
                          vxs_expression_channels(expression, channels) == 1);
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
