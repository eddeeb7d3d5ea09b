#include "ops/arithmetic/expression.h"

#include "base/float_mode.h"

static vxs_status compile(const char *text, uint32_t *column, vxs_expression *expression)
{
    vxsi_terms terms = {0};
    vxsi_subexpression parsed = {0};
    vxs_status status = vxsi_parse_expression(text, &terms, column, &parsed);
    for (size_t c = 0; c < VXSI_COUNT_OF(expression->programs) && status == VXS_OK; c++) {
        vxsi_program *program = &expression->programs[c];
        *column = 1;
        status = vxsi_term_compile(&terms, parsed.terms[c], program);
        for (uint32_t i = 0; i < program->length; i++) {
            expression->reads_position |= program->instructions[i].opcode == VXSI_OP_POSITION;
            expression->is_heavy |= program->instructions[i].opcode >= VXSI_OP_POSITION;
        }
    }
    expression->width = parsed.width;
    expression->needs_vector = parsed.needs_vector;
    free(terms.at);
    return status;
}

vxs_status vxs_expression_compile(const char *text, uint32_t *column, vxs_expression **expression)
{
    uint32_t unwanted = 0;
    column = column ? column : &unwanted;
    *column = 0;
    VXSI_CLEAR_OUTPUT(expression);
    VXSI_REQUIRE_POINTER(text);
    VXSI_FREED vxs_expression *compiled = NULL;
    VXSI_TRY(VXSI_NEW(compiled, 1));
    uint32_t fault = 0;
    VXSI_STANDARD_FLOAT_MODE;
    vxs_status status = compile(text, &fault, compiled);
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
    free(expression);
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
