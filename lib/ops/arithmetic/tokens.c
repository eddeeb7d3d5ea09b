#include "ops/arithmetic/tokens.h"

#include "base/c_locale.h"
#include "base/memory.h"

#include <voxspan/arithmetic.h>

#include <math.h>
#include <string.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static const char NO_BREAK_SPACE[] = "\u00a0";

/* What comes along when a formula is pasted from a document. */
static const struct {
    const char *characters[5];
    const char *advice;
} lookalikes[] = {
    {{"\u2212", "\u2010", "\u2011", "\u2013", "\u2014"}, "a typographic minus or dash; type '-'"},
    {{"\u2018", "\u2019", "\u201c", "\u201d"},
     "a curly quote; put straight quotes around the expression, and none in it"},
    {{"'", "\""}, "a quote, which has no place here; a grid is read as @\"my grid\""},
    {{"\u00d7", "\u00b7", "\u22c5", "\u2217"}, "a typographic multiplication sign; type '*'"},
    {{"\u00f7"}, "a typographic division sign; type '/'"},
    {{"\u2264", "\u2265", "\u2260"}, "a typographic comparison; type '<=', '>=' or '!='"},
    {{"\u00b2", "\u00b3"}, "a superscript; type '^' and the power"},
    {{"\u03c0"}, "a Greek letter; type 'pi'"},
    {{"="}, "no operator; compare with '==', and write no assignment (--calc has into=)"},
    {{"&", "|"}, "no operator; type '&&' for and, '||' for or, or abs()"},
    {{"[", "]", "{", "}"}, "a bracket; use parentheses, v.x for a part, or vec(a, b, c)"},
};

static bool begins_with(const char *text, const char *start)
{
    return start && strncmp(text, start, strlen(start)) == 0;
}

static vxs_status refuse_character(const char *text)
{
    for (size_t i = 0; i < VXSI_COUNT_OF(lookalikes); i++) {
        for (size_t j = 0; j < VXSI_COUNT_OF(lookalikes[i].characters); j++) {
            const char *character = lookalikes[i].characters[j];
            VXSI_REQUIRE(!begins_with(text, character), "%s is %s", character,
                         lookalikes[i].advice);
        }
    }
    VXSI_REQUIRE(*text != '@', "'@' needs a grid after it, as in @density, @\"my grid\" or @0");
    VXSI_REQUIRE(*text > ' ' && *text <= '~', "this character is not printable ASCII");
    return VXSI_FAIL(VXS_ERROR_ARGUMENT, "'%c' has no meaning in an expression", *text);
}

static size_t number_size(const char *text)
{
    size_t size = strspn(text, DIGITS);
    size += text[size] == '.' ? 1 + strspn(text + size + 1, DIGITS) : 0;
    if (text[size] == 'e' || text[size] == 'E') {
        size_t start = size + 1 + (text[size + 1] == '+' || text[size + 1] == '-');
        size_t digits = strspn(text + start, DIGITS);
        size = digits ? start + digits : size;
    }
    return size;
}

static vxs_status read_number(vxsi_token *token)
{
    VXSI_FREED char *text = vxsi_duplicate(token->text, (size_t)token->size);
    VXSI_TRY(text ? VXS_OK : VXS_ERROR_MEMORY);
    VXSI_USE_C_LOCALE;
    token->number = strtod(text, NULL);
    VXSI_REQUIRE(isfinite((float)token->number), "this number is too large for a float");
    return VXS_OK;
}

static size_t symbol_size(const char *text)
{
    static const char *const pairs[] = {"<=", ">=", "==", "!=", "&&", "||", "**"};
    for (size_t i = 0; i < VXSI_COUNT_OF(pairs); i++) {
        if (begins_with(text, pairs[i])) {
            return 2;
        }
    }
    return strchr("+-*/%^<>!?:(),.", *text) != NULL;
}

size_t vxsi_word_size(const char *text)
{
    return strspn(text, LETTERS DIGITS);
}

bool vxsi_is_identifier(const char *text, size_t size)
{
    return strspn(text, LETTERS) && vxsi_word_size(text) >= size;
}

/* 0 if the @ has no name, or its quote no end. */
static size_t grid_size(const char *text)
{
    if (text[1] == '"' || text[1] == '\'') {
        const char *end = strchr(text + 2, text[1]);
        return end ? (size_t)(end - text) + 1 : 0;
    }
    size_t size = strspn(text + 1, DIGITS);
    size = size ? size : vxsi_word_size(text + 1);
    return size ? 1 + size : 0;
}

static size_t count_characters(const char *text, size_t size)
{
    size_t count = 0;
    for (size_t i = 0; i < size; i++) {
        count += (text[i] & 0xc0) != 0x80;
    }
    return count;
}

vxs_status vxsi_token_advance(vxsi_token *token)
{
    const char *text = token->text + token->size;
    size_t column = token->column + count_characters(token->text, (size_t)token->size);
    for (; *text && (strchr(" \t\r\n", *text) || begins_with(text, NO_BREAK_SPACE)); column++) {
        text += *text == NO_BREAK_SPACE[0] ? strlen(NO_BREAK_SPACE) : 1;
    }
    size_t size = 0;
    if (!*text) {
        token->kind = VXSI_TOKEN_END;
    } else if (strspn(text + (*text == '.'), DIGITS)) {
        token->kind = VXSI_TOKEN_NUMBER;
        size = number_size(text);
    } else if (strchr(LETTERS, *text)) {
        token->kind = VXSI_TOKEN_NAME;
        size = vxsi_word_size(text);
    } else if (*text == '@') {
        token->kind = VXSI_TOKEN_GRID;
        size = grid_size(text);
    } else {
        token->kind = VXSI_TOKEN_SYMBOL;
        size = symbol_size(text);
    }
    token->column = VXS_MAX_EXPRESSION_LENGTH + 1;
    VXSI_REQUIRE(column + count_characters(text, size) <= token->column,
                 "an expression has at most %d characters", VXS_MAX_EXPRESSION_LENGTH);
    token->text = text;
    token->size = (int)size;
    token->column = (uint32_t)column;
    VXSI_TRY(*text && !size ? refuse_character(text) : VXS_OK);
    return token->kind == VXSI_TOKEN_NUMBER ? read_number(token) : VXS_OK;
}

bool vxsi_token_is(const vxsi_token *token, const char *text)
{
    return strlen(text) == (size_t)token->size && begins_with(token->text, text);
}
