/* Recursive descent. Only nesting recurses, so its limit bounds the host's stack too. */
#include "ops/arithmetic/expression.h"
#include "ops/arithmetic/names.h"

typedef struct parser {
    vxsi_token token;
    vxsi_terms *terms;
    uint32_t nesting;
} parser;

typedef struct infix {
    const char *text;
    int rank; /* the higher, the tighter */
    vxsi_opcode opcode;
    bool reversed;
} infix;

enum { RANK_OR, RANK_AND, RANK_EQUALITY, RANK_ORDER, RANK_SUM, RANK_PRODUCT };

static const infix infixes[] = {
    {"||", RANK_OR, VXSI_OP_OR, false},           {"&&", RANK_AND, VXSI_OP_AND, false},
    {"==", RANK_EQUALITY, VXSI_OP_EQUAL, false},  {"!=", RANK_EQUALITY, VXSI_OP_UNEQUAL, false},
    {"<", RANK_ORDER, VXSI_OP_LESS, false},       {"<=", RANK_ORDER, VXSI_OP_AT_MOST, false},
    {">", RANK_ORDER, VXSI_OP_LESS, true},        {">=", RANK_ORDER, VXSI_OP_AT_MOST, true},
    {"+", RANK_SUM, VXSI_OP_ADD, false},          {"-", RANK_SUM, VXSI_OP_SUBTRACT, false},
    {"*", RANK_PRODUCT, VXSI_OP_MULTIPLY, false}, {"/", RANK_PRODUCT, VXSI_OP_DIVIDE, false},
    {"%", RANK_PRODUCT, VXSI_OP_MOD, false},
};

typedef vxs_status rule(parser *self, vxsi_phrase *phrase);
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
static vxs_status parse_nested(parser *self, rule *inner, vxsi_phrase *phrase)
{
    VXSI_REQUIRE(self->nesting++ < VXS_MAX_EXPRESSION_NESTING,
                 "an expression nests at most %d deep", VXS_MAX_EXPRESSION_NESTING);
    VXSI_TRY(vxsi_token_advance(&self->token));
    VXSI_TRY(inner(self, phrase));
    self->nesting--;
    return VXS_OK;
}

/* Phrases */

static vxs_status phrase_of(parser *self, vxsi_term term, vxsi_phrase *phrase)
{
    *phrase = (vxsi_phrase){0};
    VXSI_TRY(vxsi_term_add(self->terms, term, &phrase->terms[0]));
    phrase->terms[1] = phrase->terms[2] = phrase->terms[0];
    return VXS_OK;
}

static vxs_status number(parser *self, double value, vxsi_phrase *phrase)
{
    return phrase_of(self, (vxsi_term){.sum.number = value}, phrase);
}

/* The operation on each channel. The result may be one of the operands. */
static vxs_status apply(parser *self, uint32_t opcode, const vxsi_phrase *operands, uint32_t count,
                        vxsi_phrase *result)
{
    vxsi_phrase applied = {0};
    for (size_t c = 0; c < 3; c++) {
        uint32_t terms[3] = {0, 0, 0};
        for (uint32_t i = 0; i < count; i++) {
            terms[i] = operands[i].terms[c];
            applied.width = VXSI_MAX(applied.width, operands[i].width);
            applied.needs_vector |= operands[i].needs_vector;
        }
        VXSI_TRY(
            vxsi_term_apply(self->terms, (vxsi_opcode)opcode, terms, count, &applied.terms[c]));
    }
    *result = applied;
    return VXS_OK;
}

static vxs_status chain(parser *self, uint32_t opcode, const vxsi_phrase *operands, uint32_t count,
                        vxsi_phrase *result)
{
    *result = operands[0];
    for (uint32_t i = 1; i < count; i++) {
        VXSI_TRY(apply(self, opcode, (vxsi_phrase[]){*result, operands[i]}, 2, result));
    }
    return VXS_OK;
}

static vxs_status take_apart(vxsi_phrase vector, vxsi_phrase parts[3])
{
    VXSI_REQUIRE(vector.width >= VXSI_WIDTH_GRID,
                 "this needs a vector, such as v or vec(x, y, z), and has a single number");
    for (size_t c = 0; c < 3; c++) {
        uint32_t term = vector.terms[c];
        parts[c] = (vxsi_phrase){VXSI_WIDTH_ONE,
                                 vector.needs_vector || vector.width == VXSI_WIDTH_GRID,
                                 {term, term, term}};
    }
    return VXS_OK;
}

/* arguments has room for three, whatever their count. */
static vxs_status evaluate(parser *self, const vxsi_name *name, vxsi_phrase *arguments,
                           uint32_t count, vxsi_phrase *phrase)
{
    vxsi_term place = {.kind = VXSI_TERM_PLACE};
    switch (name->meaning) {
    case VXSI_MEANS_VALUE:
        *phrase = (vxsi_phrase){.width = VXSI_WIDTH_GRID};
        for (uint32_t c = 0; c < 3; c++) {
            VXSI_TRY(vxsi_term_add(self->terms, (vxsi_term){VXSI_TERM_INPUT, .input = c},
                                   &phrase->terms[c]));
        }
        return VXS_OK;
    case VXSI_MEANS_WORLD:
        place.sum.of_world[name->which] = 1;
        return phrase_of(self, place, phrase);
    case VXSI_MEANS_INDEX:
        place.sum.of_index[name->which] = 1;
        return phrase_of(self, place, phrase);
    case VXSI_MEANS_PI:
        return number(self, VXSI_HALF_TURN, phrase);
    case VXSI_MEANS_CHAIN:
        return chain(self, name->which, arguments, count, phrase);
    case VXSI_MEANS_CLAMP:
        VXSI_TRY(apply(self, VXSI_OP_MAX, arguments, 2, &arguments[1]));
        return apply(self, VXSI_OP_MIN, arguments + 1, 2, phrase);
    case VXSI_MEANS_ATAN:
        VXSI_TRY(count == 1 ? number(self, 1, &arguments[1]) : VXS_OK);
        return apply(self, name->which, arguments, 2, phrase);
    case VXSI_MEANS_VECTOR:
        *phrase = (vxsi_phrase){.width = VXSI_WIDTH_THREE};
        for (size_t c = 0; c < 3; c++) {
            phrase->terms[c] = arguments[c].terms[c];
            phrase->needs_vector |= arguments[c].needs_vector;
        }
        return VXS_OK;
    case VXSI_MEANS_LENGTH:
        VXSI_TRY(take_apart(arguments[0], arguments));
        return apply(self, VXSI_OP_HYPOT, arguments, 3, phrase);
    case VXSI_MEANS_DOT:
        VXSI_TRY(apply(self, VXSI_OP_MULTIPLY, arguments, 2, phrase));
        VXSI_TRY(take_apart(*phrase, arguments));
        return chain(self, VXSI_OP_ADD, arguments, 3, phrase);
    default:
        VXSI_TRY(name->which == VXSI_OP_HYPOT && count == 2 ? number(self, 0, &arguments[count++])
                                                            : VXS_OK);
        return apply(self, name->which, arguments, count, phrase);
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

static vxs_status parse_name(parser *self, vxsi_phrase *phrase)
{
    const vxsi_name *name = NULL;
    uint32_t start = self->token.column;
    vxsi_phrase arguments[VXSI_MAX_ARGUMENTS + 1] = {0};
    uint32_t count = 0;
    VXSI_TRY(vxsi_find_name(&self->token, &name));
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
    VXSI_TRY(evaluate(self, name, arguments, count, phrase));
    self->token.column = next;
    return VXS_OK;
}

static vxs_status parse_primary(parser *self, vxsi_phrase *phrase)
{
    if (self->token.kind == VXSI_TOKEN_NUMBER) {
        VXSI_TRY(number(self, self->token.number, phrase));
        return vxsi_token_advance(&self->token);
    }
    if (self->token.kind == VXSI_TOKEN_NAME) {
        return parse_name(self, phrase);
    }
    VXSI_TRY(sees(self, "(") ? VXS_OK : fail_expecting(self, "a number, a name or '('"));
    VXSI_TRY(parse_nested(self, parse_choice, phrase));
    return expect(self, ")", "an operator or ')'");
}

static vxs_status parse_power(parser *self, vxsi_phrase *phrase)
{
    VXSI_TRY(parse_primary(self, phrase));
    vxsi_phrase parts[3];
    if (sees(self, ".")) {
        VXSI_TRY(take_apart(*phrase, parts));
        VXSI_TRY(vxsi_token_advance(&self->token));
        if (!sees(self, "x") && !sees(self, "y") && !sees(self, "z")) {
            return fail_expecting(self, "x, y or z");
        }
        *phrase = parts[*self->token.text - 'x'];
        VXSI_TRY(vxsi_token_advance(&self->token));
    }
    if (!sees(self, "^") && !sees(self, "**")) {
        return VXS_OK;
    }
    parts[0] = *phrase;
    VXSI_TRY(parse_nested(self, parse_signed, &parts[1]));
    return apply(self, VXSI_OP_POW, parts, 2, phrase);
}

static vxs_status parse_signed(parser *self, vxsi_phrase *phrase)
{
    if (!sees(self, "-") && !sees(self, "+") && !sees(self, "!")) {
        return parse_power(self, phrase);
    }
    char sign = *self->token.text;
    VXSI_TRY(parse_nested(self, parse_signed, phrase));
    if (sign == '!') {
        vxsi_phrase sides[2] = {*phrase};
        VXSI_TRY(number(self, 0, &sides[1]));
        return apply(self, VXSI_OP_EQUAL, sides, 2, phrase);
    }
    return sign == '-' ? apply(self, VXSI_OP_NEGATE, phrase, 1, phrase) : VXS_OK;
}

static const infix *find_infix(const parser *self, int least_rank)
{
    for (size_t i = 0; i < VXSI_COUNT_OF(infixes); i++) {
        if (infixes[i].rank >= least_rank && sees(self, infixes[i].text)) {
            return &infixes[i];
        }
    }
    return NULL;
}

static vxs_status parse_infixes(parser *self, int least_rank, vxsi_phrase *phrase)
{
    VXSI_TRY(parse_signed(self, phrase));
    int previous = RANK_OR;
    for (const infix *next; (next = find_infix(self, least_rank)); previous = next->rank) {
        VXSI_REQUIRE(next->rank != previous ||
                         (previous != RANK_ORDER && previous != RANK_EQUALITY),
                     "comparisons do not chain; write 'a < b && b < c'");
        vxsi_phrase sides[2];
        sides[next->reversed] = *phrase;
        VXSI_TRY(vxsi_token_advance(&self->token));
        VXSI_TRY(parse_infixes(self, next->rank + 1, &sides[!next->reversed]));
        VXSI_TRY(apply(self, next->opcode, sides, 2, phrase));
    }
    return VXS_OK;
}

static vxs_status parse_choice(parser *self, vxsi_phrase *phrase)
{
    VXSI_TRY(parse_infixes(self, RANK_OR, phrase));
    if (!sees(self, "?")) {
        return VXS_OK;
    }
    vxsi_phrase operands[3] = {*phrase};
    VXSI_TRY(parse_nested(self, parse_choice, &operands[1]));
    VXSI_TRY(sees(self, ":") ? VXS_OK : fail_expecting(self, "an operator or ':'"));
    VXSI_TRY(parse_nested(self, parse_choice, &operands[2]));
    return apply(self, VXSI_OP_CHOOSE, operands, 3, phrase);
}

static vxs_status parse_whole(parser *self, vxsi_phrase *phrase)
{
    VXSI_TRY(vxsi_token_advance(&self->token));
    VXSI_TRY(parse_choice(self, phrase));
    VXSI_REQUIRE(!sees(self, ","), "a comma only separates arguments; write a half as 0.5, and "
                                   "three results as vec(a, b, c)");
    VXSI_REQUIRE(!sees(self, ")"), "this ')' closes nothing");
    return self->token.kind == VXSI_TOKEN_END ? VXS_OK : fail_expecting(self, "an operator");
}

vxs_status vxsi_parse_expression(const char *text, vxsi_terms *terms, uint32_t *column,
                                 vxsi_phrase *phrase)
{
    parser self = {.token = {.text = text, .column = 1}, .terms = terms};
    vxs_status status = parse_whole(&self, phrase);
    *column = self.token.column;
    return status;
}
