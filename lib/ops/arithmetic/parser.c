/* Parses an expression by recursive descent, with precedence climbing for infix operators. Only
 * nesting recurses, so its limit bounds the host's stack too. */
#include "grid/grid.h"
#include "ops/arithmetic/expression.h"
#include "ops/arithmetic/names.h"
#include "ops/arithmetic/scope.h"

typedef struct parser {
    vxsi_token token;
    vxsi_terms *terms;
    uint32_t nesting;
    const vxs_expression_scope *scope;
    vxs_expression *expression;
} parser;

typedef struct infix {
    const char *text;
    int precedence; /* the higher, the tighter */
    vxsi_opcode opcode;
    bool reversed;
} infix;

enum { LEVEL_OR, LEVEL_AND, LEVEL_EQUALITY, LEVEL_ORDER, LEVEL_SUM, LEVEL_PRODUCT };

static const infix infixes[] = {
    {"||", LEVEL_OR, VXSI_OP_OR, false},           {"&&", LEVEL_AND, VXSI_OP_AND, false},
    {"==", LEVEL_EQUALITY, VXSI_OP_EQUAL, false},  {"!=", LEVEL_EQUALITY, VXSI_OP_UNEQUAL, false},
    {"<", LEVEL_ORDER, VXSI_OP_LESS, false},       {"<=", LEVEL_ORDER, VXSI_OP_AT_MOST, false},
    {">", LEVEL_ORDER, VXSI_OP_LESS, true},        {">=", LEVEL_ORDER, VXSI_OP_AT_MOST, true},
    {"+", LEVEL_SUM, VXSI_OP_ADD, false},          {"-", LEVEL_SUM, VXSI_OP_SUBTRACT, false},
    {"*", LEVEL_PRODUCT, VXSI_OP_MULTIPLY, false}, {"/", LEVEL_PRODUCT, VXSI_OP_DIVIDE, false},
    {"%", LEVEL_PRODUCT, VXSI_OP_MOD, false},
};

typedef vxs_status rule(parser *self, vxsi_subexpression *parsed);
static rule parse_choice, parse_signed;

static bool sees(const parser *self, const char *text)
{
    return vxsi_token_is(&self->token, text);
}

static vxs_status fail_expecting(const parser *self, const char *wanted)
{
    const vxsi_token *token = &self->token;
    VXSI_REQUIRE(token->kind != VXSI_TOKEN_END, "expected %s, but the expression ends", wanted);
    return VXSI_FAIL(VXS_ERROR_ARGUMENT, "expected %s, not '%.*s'", wanted,
                     VXSI_MIN(token->size, VXSI_TOKEN_SHOWN), token->text);
}

static vxs_status expect(parser *self, const char *text, const char *wanted)
{
    return sees(self, text) ? vxsi_token_advance(&self->token) : fail_expecting(self, wanted);
}

/* Passes the token that opens a level, and parses what follows it. */
static vxs_status parse_nested(parser *self, rule *inner, vxsi_subexpression *parsed)
{
    VXSI_REQUIRE(self->nesting++ < VXS_MAX_EXPRESSION_NESTING,
                 "an expression nests at most %d deep", VXS_MAX_EXPRESSION_NESTING);
    VXSI_TRY(vxsi_token_advance(&self->token));
    VXSI_TRY(inner(self, parsed));
    self->nesting--;
    return VXS_OK;
}

/* Subexpressions */

static vxs_status subexpression_of(parser *self, vxsi_term term, vxsi_subexpression *parsed)
{
    *parsed = (vxsi_subexpression){0};
    VXSI_TRY(vxsi_term_add(self->terms, term, &parsed->terms[0]));
    parsed->terms[1] = parsed->terms[2] = parsed->terms[0];
    return VXS_OK;
}

static vxs_status number(parser *self, double value, vxsi_subexpression *parsed)
{
    return subexpression_of(self, (vxsi_term){.sum.number = value}, parsed);
}

/* The operation on each channel. The result may be one of the operands. */
static vxs_status apply(parser *self, uint32_t opcode, const vxsi_subexpression *operands,
                        uint32_t count, vxsi_subexpression *result)
{
    vxsi_subexpression applied = {0};
    for (size_t c = 0; c < 3; c++) {
        uint32_t terms[4] = {0};
        for (uint32_t i = 0; i < count; i++) {
            terms[i] = operands[i].terms[c];
            applied.width = VXSI_MAX(applied.width, operands[i].width);
            applied.needs_vector |= operands[i].needs_vector;
            applied.is_open |= operands[i].is_open;
        }
        VXSI_TRY(
            vxsi_term_apply(self->terms, (vxsi_opcode)opcode, terms, count, &applied.terms[c]));
    }
    *result = applied;
    return VXS_OK;
}

static vxs_status chain(parser *self, uint32_t opcode, const vxsi_subexpression *operands,
                        uint32_t count, vxsi_subexpression *result)
{
    *result = operands[0];
    for (uint32_t i = 1; i < count; i++) {
        VXSI_TRY(apply(self, opcode, (vxsi_subexpression[]){*result, operands[i]}, 2, result));
    }
    return VXS_OK;
}

static vxs_status take_apart(vxsi_subexpression vector, vxsi_subexpression parts[3])
{
    VXSI_REQUIRE(vector.width >= VXSI_WIDTH_GRID || vector.is_open,
                 "this needs a vector, such as v or vec(x, y, z), and has a single number");
    for (size_t c = 0; c < 3; c++) {
        uint32_t term = vector.terms[c];
        parts[c] = (vxsi_subexpression){VXSI_WIDTH_ONE,
                                        {term, term, term},
                                        vector.needs_vector ||
                                            (vector.width == VXSI_WIDTH_GRID && !vector.is_open),
                                        false};
    }
    return VXS_OK;
}

static vxs_status inputs(parser *self, uint32_t first, vxsi_width width, vxsi_subexpression *parsed)
{
    *parsed = (vxsi_subexpression){.width = width};
    for (uint32_t c = 0; c < 3; c++) {
        vxsi_term term = {VXSI_TERM_INPUT, .input = first + (width == VXSI_WIDTH_ONE ? 0 : c)};
        VXSI_TRY(vxsi_term_add(self->terms, term, &parsed->terms[c]));
    }
    return VXS_OK;
}

/* Takes a vector or three numbers, and perhaps a seed. */
static vxs_status noise(parser *self, vxsi_subexpression *arguments, uint32_t count,
                        vxsi_subexpression *parsed)
{
    VXSI_TRY(count % 2 ? number(self, 0, &arguments[count++]) : VXS_OK);
    arguments[3] = arguments[count - 1];
    VXSI_REQUIRE(
        count == 4 || take_apart(arguments[0], arguments) == VXS_OK,
        "noise needs a point, as in noise(x, y, z) or noise(x, y, 0), and then may have a seed");
    return apply(self, VXSI_OP_NOISE, arguments, 4, parsed);
}

/* arguments has room for four, whatever their count. */
static vxs_status evaluate(parser *self, const vxsi_name *name, vxsi_subexpression *arguments,
                           uint32_t count, vxsi_subexpression *parsed)
{
    vxsi_term position = {.kind = VXSI_TERM_POSITION};
    switch (name->meaning) {
    case VXSI_MEANS_VALUE:
        self->expression->reads_value = true;
        return inputs(self, 0, VXSI_WIDTH_GRID, parsed);
    case VXSI_MEANS_FRAME:
        VXSI_REQUIRE(self->scope->has_frame,
                     "there is no frame outside a sequence; add --frames, or write the number");
        return number(self, self->scope->frame, parsed);
    case VXSI_MEANS_NOISE:
        return noise(self, arguments, count, parsed);
    case VXSI_MEANS_WORLD:
        position.sum.of_world[name->which] = 1;
        return subexpression_of(self, position, parsed);
    case VXSI_MEANS_INDEX:
        position.sum.of_index[name->which] = 1;
        return subexpression_of(self, position, parsed);
    case VXSI_MEANS_PI:
        return number(self, VXSI_HALF_TURN, parsed);
    case VXSI_MEANS_CHAIN:
        return chain(self, name->which, arguments, count, parsed);
    case VXSI_MEANS_CLAMP:
        VXSI_TRY(apply(self, VXSI_OP_MAX, arguments, 2, &arguments[1]));
        return apply(self, VXSI_OP_MIN, arguments + 1, 2, parsed);
    case VXSI_MEANS_ATAN:
        VXSI_TRY(count == 1 ? number(self, 1, &arguments[1]) : VXS_OK);
        return apply(self, name->which, arguments, 2, parsed);
    case VXSI_MEANS_VECTOR:
        *parsed = (vxsi_subexpression){.width = VXSI_WIDTH_THREE};
        for (size_t c = 0; c < 3; c++) {
            parsed->terms[c] = arguments[c].terms[c];
            parsed->needs_vector |= arguments[c].needs_vector;
        }
        return VXS_OK;
    case VXSI_MEANS_LENGTH:
        VXSI_TRY(take_apart(arguments[0], arguments));
        return apply(self, VXSI_OP_HYPOT, arguments, 3, parsed);
    case VXSI_MEANS_DOT:
        VXSI_TRY(apply(self, VXSI_OP_MULTIPLY, arguments, 2, parsed));
        VXSI_TRY(take_apart(*parsed, arguments));
        return chain(self, VXSI_OP_ADD, arguments, 3, parsed);
    default:
        VXSI_TRY(name->which == VXSI_OP_HYPOT && count == 2 ? number(self, 0, &arguments[count++])
                                                            : VXS_OK);
        return apply(self, name->which, arguments, count, parsed);
    }
}

/* The grammar, from the tightest rule to the loosest */

static vxs_status check_argument_count(const vxsi_name *name, uint32_t count)
{
    bool fits = count >= name->least && count <= name->most;
    VXSI_REQUIRE(fits || name->least == name->most, "%s takes from %u to %u arguments", name->text,
                 name->least, name->most);
    VXSI_REQUIRE(fits, "%s takes %u argument%s", name->text, name->least,
                 name->least == 1 ? "" : "s");
    return VXS_OK;
}

static vxs_status parse_name(parser *self, vxsi_subexpression *parsed)
{
    const vxsi_name *name = vxsi_own_name(&self->token);
    uint32_t start = self->token.column;
    vxsi_subexpression arguments[VXSI_MAX_ARGUMENTS + 1] = {0};
    uint32_t count = 0;
    if (!name) {
        return vxsi_fail_unknown_name(&self->token);
    }
    if (!name->most && vxsi_scope_has(self->scope, &self->token)) {
        self->expression->hiding_name = name->text;
    }
    VXSI_TRY(vxsi_token_advance(&self->token));
    if (name->most) {
        VXSI_TRY(sees(self, "(") ? VXS_OK : fail_expecting(self, "'(' after a function"));
        do {
            VXSI_TRY(parse_nested(self, parse_choice, &arguments[count++]));
        } while (sees(self, ",") && count <= name->most);
        VXSI_TRY(count > name->most ? VXS_OK : expect(self, ")", "an operator, ',' or ')'"));
    }
    uint32_t next = self->token.column;
    self->token.column = start;
    VXSI_TRY(check_argument_count(name, count));
    VXSI_TRY(evaluate(self, name, arguments, count, parsed));
    self->token.column = next;
    return VXS_OK;
}

static vxs_status name_grid(vxs_expression *expression, const vxs_grid *grid, uint32_t *first_input)
{
    const vxs_grid_desc *desc = grid->desc;
    VXSI_REQUIRE(desc->type != VXS_TYPE_BYTES && (desc->channels == 1 || desc->channels == 3),
                 "'%s' holds neither numbers nor vectors of three", desc->name);
    uint32_t i = 0;
    while (i < expression->named_count && expression->named[i].grid != grid) {
        i++;
    }
    VXSI_REQUIRE(i < VXS_MAX_EXPRESSION_GRIDS,
                 "an expression reads at most %d grids; compute a part of it first",
                 VXS_MAX_EXPRESSION_GRIDS);
    *first_input = VXSI_VALUE_INPUTS + 3 * i;
    if (i == expression->named_count) {
        expression->named[expression->named_count++] =
            (vxsi_named_grid){vxs_grid_retain(grid), *first_input, 0};
    }
    return VXS_OK;
}

static vxs_status parse_grid(parser *self, vxsi_subexpression *parsed)
{
    if (self->scope->is_open) {
        VXSI_TRY(inputs(self, VXSI_VALUE_INPUTS, VXSI_WIDTH_ONE, parsed));
        parsed->is_open = self->expression->is_open = true;
        return vxsi_token_advance(&self->token);
    }
    const vxs_grid *grid = NULL;
    uint32_t first = 0;
    VXSI_TRY(vxsi_scope_find(self->scope, &self->token, &grid));
    VXSI_TRY(name_grid(self->expression, grid, &first));
    VXSI_TRY(
        inputs(self, first, grid->desc->channels == 3 ? VXSI_WIDTH_THREE : VXSI_WIDTH_ONE, parsed));
    return vxsi_token_advance(&self->token);
}

static vxs_status parse_primary(parser *self, vxsi_subexpression *parsed)
{
    if (self->token.kind == VXSI_TOKEN_NUMBER) {
        VXSI_TRY(number(self, self->token.number, parsed));
        return vxsi_token_advance(&self->token);
    }
    if (vxsi_scope_claims(self->scope, &self->token)) {
        return parse_grid(self, parsed);
    }
    if (self->token.kind == VXSI_TOKEN_NAME) {
        return parse_name(self, parsed);
    }
    VXSI_TRY(sees(self, "(") ? VXS_OK : fail_expecting(self, "a number, a name or '('"));
    VXSI_TRY(parse_nested(self, parse_choice, parsed));
    return expect(self, ")", "an operator or ')'");
}

static vxs_status parse_power(parser *self, vxsi_subexpression *parsed)
{
    VXSI_TRY(parse_primary(self, parsed));
    vxsi_subexpression parts[3];
    if (sees(self, ".")) {
        VXSI_TRY(take_apart(*parsed, parts));
        VXSI_TRY(vxsi_token_advance(&self->token));
        if (!sees(self, "x") && !sees(self, "y") && !sees(self, "z")) {
            return fail_expecting(self, "x, y or z");
        }
        *parsed = parts[*self->token.text - 'x'];
        VXSI_TRY(vxsi_token_advance(&self->token));
    }
    if (!sees(self, "^") && !sees(self, "**")) {
        return VXS_OK;
    }
    parts[0] = *parsed;
    VXSI_TRY(parse_nested(self, parse_signed, &parts[1]));
    return apply(self, VXSI_OP_POW, parts, 2, parsed);
}

static vxs_status parse_signed(parser *self, vxsi_subexpression *parsed)
{
    if (!sees(self, "-") && !sees(self, "+") && !sees(self, "!")) {
        return parse_power(self, parsed);
    }
    char sign = *self->token.text;
    VXSI_TRY(parse_nested(self, parse_signed, parsed));
    if (sign == '!') {
        vxsi_subexpression sides[2] = {*parsed};
        VXSI_TRY(number(self, 0, &sides[1]));
        return apply(self, VXSI_OP_EQUAL, sides, 2, parsed);
    }
    return sign == '-' ? apply(self, VXSI_OP_NEGATE, parsed, 1, parsed) : VXS_OK;
}

static const infix *find_infix(const parser *self, int least_precedence)
{
    for (size_t i = 0; i < VXSI_COUNT_OF(infixes); i++) {
        if (infixes[i].precedence >= least_precedence && sees(self, infixes[i].text)) {
            return &infixes[i];
        }
    }
    return NULL;
}

static vxs_status parse_infixes(parser *self, int least_precedence, vxsi_subexpression *parsed)
{
    VXSI_TRY(parse_signed(self, parsed));
    int previous = LEVEL_OR;
    for (const infix *next; (next = find_infix(self, least_precedence));
         previous = next->precedence) {
        VXSI_REQUIRE(next->precedence != previous ||
                         (previous != LEVEL_ORDER && previous != LEVEL_EQUALITY),
                     "comparisons do not chain; write 'a < b && b < c'");
        vxsi_subexpression sides[2];
        sides[next->reversed] = *parsed;
        VXSI_TRY(vxsi_token_advance(&self->token));
        VXSI_TRY(parse_infixes(self, next->precedence + 1, &sides[!next->reversed]));
        VXSI_TRY(apply(self, next->opcode, sides, 2, parsed));
    }
    return VXS_OK;
}

static vxs_status parse_choice(parser *self, vxsi_subexpression *parsed)
{
    VXSI_TRY(parse_infixes(self, LEVEL_OR, parsed));
    if (!sees(self, "?")) {
        return VXS_OK;
    }
    vxsi_subexpression operands[3] = {*parsed};
    VXSI_TRY(parse_nested(self, parse_choice, &operands[1]));
    VXSI_TRY(sees(self, ":") ? VXS_OK : fail_expecting(self, "an operator or ':'"));
    VXSI_TRY(parse_nested(self, parse_choice, &operands[2]));
    return apply(self, VXSI_OP_CHOOSE, operands, 3, parsed);
}

static vxs_status parse_whole(parser *self, vxsi_subexpression *parsed)
{
    VXSI_TRY(vxsi_token_advance(&self->token));
    VXSI_TRY(parse_choice(self, parsed));
    VXSI_REQUIRE(!sees(self, ","), "a comma only separates arguments; write a half as 0.5, and "
                                   "three results as vec(a, b, c)");
    VXSI_REQUIRE(!sees(self, ")"), "this ')' closes nothing");
    return self->token.kind == VXSI_TOKEN_END ? VXS_OK : fail_expecting(self, "an operator");
}

vxs_status vxsi_parse_expression(const char *text, const vxs_expression_scope *scope,
                                 vxsi_terms *terms, uint32_t *column, vxs_expression *expression,
                                 vxsi_subexpression *parsed)
{
    parser self = {.token = {.text = text, .column = 1},
                   .terms = terms,
                   .scope = scope,
                   .expression = expression};
    vxs_status status = parse_whole(&self, parsed);
    *column = self.token.column;
    return status;
}
