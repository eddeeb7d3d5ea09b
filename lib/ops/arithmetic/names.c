#include "ops/arithmetic/names.h"

#include "base/memory.h"

static const vxsi_name names[] = {
    {"v", VXSI_MEANS_VALUE, 0, 0, 0},
    {"x", VXSI_MEANS_WORLD, 0, 0, 0},
    {"y", VXSI_MEANS_WORLD, 1, 0, 0},
    {"z", VXSI_MEANS_WORLD, 2, 0, 0},
    {"i", VXSI_MEANS_INDEX, 0, 0, 0},
    {"j", VXSI_MEANS_INDEX, 1, 0, 0},
    {"k", VXSI_MEANS_INDEX, 2, 0, 0},
    {"pi", VXSI_MEANS_PI, 0, 0, 0},
    {"frame", VXSI_MEANS_FRAME, 0, 0, 0},
    {"abs", VXSI_MEANS_OPERATION, VXSI_OP_ABS, 1, 1},
    {"sign", VXSI_MEANS_OPERATION, VXSI_OP_SIGN, 1, 1},
    {"floor", VXSI_MEANS_OPERATION, VXSI_OP_FLOOR, 1, 1},
    {"ceil", VXSI_MEANS_OPERATION, VXSI_OP_CEIL, 1, 1},
    {"round", VXSI_MEANS_OPERATION, VXSI_OP_ROUND, 1, 1},
    {"fract", VXSI_MEANS_OPERATION, VXSI_OP_FRACT, 1, 1},
    {"sqrt", VXSI_MEANS_OPERATION, VXSI_OP_SQRT, 1, 1},
    {"exp", VXSI_MEANS_OPERATION, VXSI_OP_EXP, 1, 1},
    {"log", VXSI_MEANS_OPERATION, VXSI_OP_LOG, 1, 1},
    {"log2", VXSI_MEANS_OPERATION, VXSI_OP_LOG2, 1, 1},
    {"log10", VXSI_MEANS_OPERATION, VXSI_OP_LOG10, 1, 1},
    {"sin", VXSI_MEANS_OPERATION, VXSI_OP_SIN, 1, 1},
    {"cos", VXSI_MEANS_OPERATION, VXSI_OP_COS, 1, 1},
    {"tan", VXSI_MEANS_OPERATION, VXSI_OP_TAN, 1, 1},
    {"asin", VXSI_MEANS_OPERATION, VXSI_OP_ASIN, 1, 1},
    {"acos", VXSI_MEANS_OPERATION, VXSI_OP_ACOS, 1, 1},
    {"tanh", VXSI_MEANS_OPERATION, VXSI_OP_TANH, 1, 1},
    {"atan", VXSI_MEANS_ATAN, VXSI_OP_ATAN2, 1, 2},
    {"atan2", VXSI_MEANS_OPERATION, VXSI_OP_ATAN2, 2, 2},
    {"isnan", VXSI_MEANS_OPERATION, VXSI_OP_IS_NAN, 1, 1},
    {"isfinite", VXSI_MEANS_OPERATION, VXSI_OP_IS_FINITE, 1, 1},
    {"mod", VXSI_MEANS_OPERATION, VXSI_OP_MOD, 2, 2},
    {"pow", VXSI_MEANS_OPERATION, VXSI_OP_POW, 2, 2},
    {"hypot", VXSI_MEANS_OPERATION, VXSI_OP_HYPOT, 2, 3},
    {"min", VXSI_MEANS_CHAIN, VXSI_OP_MIN, 2, VXSI_MAX_ARGUMENTS},
    {"max", VXSI_MEANS_CHAIN, VXSI_OP_MAX, 2, VXSI_MAX_ARGUMENTS},
    {"smin", VXSI_MEANS_OPERATION, VXSI_OP_SMOOTH_MIN, 3, 3},
    {"smax", VXSI_MEANS_OPERATION, VXSI_OP_SMOOTH_MAX, 3, 3},
    {"noise", VXSI_MEANS_NOISE, VXSI_OP_NOISE, 1, 4},
    {"mix", VXSI_MEANS_OPERATION, VXSI_OP_MIX, 3, 3},
    {"lerp", VXSI_MEANS_OPERATION, VXSI_OP_MIX, 3, 3},
    {"smoothstep", VXSI_MEANS_OPERATION, VXSI_OP_SMOOTHSTEP, 3, 3},
    {"clamp", VXSI_MEANS_CLAMP, 0, 3, 3},
    {"vec", VXSI_MEANS_VECTOR, 0, 3, 3},
    {"length", VXSI_MEANS_LENGTH, 0, 1, 1},
    {"dot", VXSI_MEANS_DOT, 0, 2, 2},
};

/* What other languages call things, where no spelling would find ours. */
static const char *const synonyms[][2] = {
    {"ln", "log"},         {"if", "c ? a : b"}, {"and", "&&"},       {"or", "||"},
    {"not", "!"},          {"mag", "length"},   {"norm", "length"},  {"arcsin", "asin"},
    {"arccos", "acos"},    {"arctan", "atan"},  {"value", "v"},      {"smoothmin", "smin"},
    {"smoothmax", "smax"}, {"perlin", "noise"}, {"simplex", "noise"}};

enum { FAR = VXSI_SPELLING_FAR, SHORTEST_GUESS = 3 };

static bool same_letter(char a, char b)
{
    return (a | ' ') == (b | ' ');
}

int vxsi_spelling_distance(const vxsi_token *token, const char *known)
{
    const char *typed = token->text;
    size_t ours = strlen(known);
    size_t theirs = (size_t)token->size;
    bool too_short = ours < SHORTEST_GUESS || theirs < SHORTEST_GUESS - 1;
    for (; ours && theirs && same_letter(*known, *typed); known++, typed++) {
        ours--;
        theirs--;
    }
    bool is_prefix = !ours || !theirs;
    while (ours && theirs && same_letter(known[ours - 1], typed[theirs - 1])) {
        ours--;
        theirs--;
    }
    if (too_short || !(ours + theirs)) {
        return ours + theirs ? FAR : 0;
    }
    bool swapped = ours == 2 && theirs == 2 && same_letter(known[0], typed[1]) &&
                   same_letter(known[1], typed[0]);
    return swapped || (ours <= 1 && theirs <= 1) ? 1 : is_prefix ? 2 : FAR;
}

const vxsi_name *vxsi_own_name(const vxsi_token *token)
{
    for (size_t i = 0; i < VXSI_COUNT_OF(names); i++) {
        if (vxsi_token_is(token, names[i].text)) {
            return &names[i];
        }
    }
    return NULL;
}

const char *vxsi_nearest_own_name(const vxsi_token *token)
{
    const char *nearest = NULL;
    int least = FAR;
    for (size_t i = 0; i < VXSI_COUNT_OF(names); i++) {
        if (vxsi_spelling_distance(token, names[i].text) < least) {
            least = vxsi_spelling_distance(token, names[i].text);
            nearest = names[i].text;
        }
    }
    for (size_t i = 0; i < VXSI_COUNT_OF(synonyms); i++) {
        nearest = vxsi_token_is(token, synonyms[i][0]) ? synonyms[i][1] : nearest;
    }
    return nearest;
}

vxs_status vxsi_fail_unknown_name(const vxsi_token *token)
{
    const char *nearest = vxsi_nearest_own_name(token);
    int shown = VXSI_MIN(token->size, VXSI_TOKEN_SHOWN);
    const char *after = token->text + token->size;
    VXSI_REQUIRE(nearest || after[strspn(after, " \t")] != '(', "unknown function '%.*s'", shown,
                 token->text);
    VXSI_REQUIRE(nearest, "unknown name '%.*s'; the variables are v, x, y, z, i, j and k", shown,
                 token->text);
    return VXSI_FAIL(VXS_ERROR_ARGUMENT, "unknown name '%.*s'; did you mean '%s'?", shown,
                     token->text, nearest);
}
