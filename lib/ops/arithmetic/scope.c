#include "ops/arithmetic/scope.h"

#include "grid/grid.h"
#include "ops/arithmetic/names.h"

#include <stdio.h>

enum { MOST_LISTED = 6, SPELLING_ROOM = VXSI_TOKEN_SHOWN + 4 };

static const char *name_at(const vxs_expression_scope *scope, size_t position)
{
    return scope->grids[position]->desc->name;
}

/* Without its @ and quotes. */
static vxsi_token bare_name(const vxsi_token *token)
{
    vxsi_token name = *token;
    if (token->kind == VXSI_TOKEN_GRID) {
        int quotes = strchr("'\"", token->text[1]) != NULL;
        name.text += 1 + quotes;
        name.size -= 1 + 2 * quotes;
    }
    return name;
}

/* The first position of that name, from the given one on, or else the count. */
static size_t find_from(const vxs_expression_scope *scope, const vxsi_token *name, size_t position)
{
    while (position < scope->grid_count && !vxsi_token_is(name, name_at(scope, position))) {
        position++;
    }
    return position;
}

bool vxsi_scope_has(const vxs_expression_scope *scope, const vxsi_token *token)
{
    return find_from(scope, token, 0) < scope->grid_count;
}

static void take_dotted_name(const vxs_expression_scope *scope, vxsi_token *token)
{
    vxsi_token longer = *token;
    while (longer.text[longer.size] == '.' && vxsi_word_size(longer.text + longer.size + 1)) {
        longer.size += 1 + (int)vxsi_word_size(longer.text + longer.size + 1);
        vxsi_token name = bare_name(&longer);
        *token = scope->is_open || vxsi_scope_has(scope, &name) ? longer : *token;
    }
}

bool vxsi_scope_claims(const vxs_expression_scope *scope, vxsi_token *token)
{
    if (token->kind == VXSI_TOKEN_NAME) {
        const vxsi_name *own = vxsi_own_name(token);
        const char *after = token->text + token->size;
        after += strspn(after, " \t\r\n");
        if (*after == '(' || (own && (!own->most || vxsi_word_size(after)))) {
            return false;
        }
        take_dotted_name(scope, token);
        return !own || scope->is_open || vxsi_scope_has(scope, token);
    }
    if (token->kind == VXSI_TOKEN_GRID && vxsi_is_identifier(token->text + 1, 1)) {
        take_dotted_name(scope, token);
    }
    return token->kind == VXSI_TOKEN_GRID;
}

/* How an expression reads that grid. */
static const char *spell(const vxs_expression_scope *scope, size_t position,
                         char text[SPELLING_ROOM])
{
    const char *name = name_at(scope, position);
    size_t size = strlen(name);
    vxsi_token token = {.text = name, .size = (int)VXSI_MIN(size, VXSI_TOKEN_SHOWN)};
    if (!size || size > VXSI_TOKEN_SHOWN || strchr(name, '"') ||
        find_from(scope, &token, find_from(scope, &token, 0) + 1) < scope->grid_count) {
        snprintf(text, SPELLING_ROOM, "@%zu", position);
    } else if (vxsi_is_identifier(name, size)) {
        snprintf(text, SPELLING_ROOM, "%s%.*s", vxsi_own_name(&token) ? "@" : "", token.size, name);
    } else {
        snprintf(text, SPELLING_ROOM, "@\"%.*s\"", token.size, name);
    }
    return text;
}

static vxs_status fail_listing(const vxs_expression_scope *scope, const vxsi_token *token)
{
    char list[MOST_LISTED * (SPELLING_ROOM + 2)] = "";
    for (size_t i = 0, used = 0; i < VXSI_MIN(scope->grid_count, MOST_LISTED); i++) {
        used += (size_t)snprintf(list + used, sizeof list - used, "%s%s", i ? ", " : "",
                                 spell(scope, i, (char[SPELLING_ROOM]){0}));
    }
    return VXSI_FAIL(VXS_ERROR_ARGUMENT, "unknown name '%.*s'; the grids are %s%s",
                     VXSI_MIN(token->size, VXSI_TOKEN_SHOWN), token->text, list,
                     scope->grid_count > MOST_LISTED ? " and more" : "");
}

static vxs_status fail_unknown(const vxs_expression_scope *scope, const vxsi_token *token)
{
    const vxsi_token name = bare_name(token);
    bool is_bare = token->kind == VXSI_TOKEN_NAME;
    int least = VXSI_SPELLING_FAR;
    size_t nearest = 0;
    for (size_t i = 0; i < scope->grid_count; i++) {
        int distance = vxsi_spelling_distance(&name, name_at(scope, i));
        nearest = distance < least ? i : nearest;
        least = VXSI_MIN(least, distance);
    }
    VXSI_REQUIRE(least == VXSI_SPELLING_FAR, "unknown name '%.*s'; did you mean '%s'?",
                 VXSI_MIN(token->size, VXSI_TOKEN_SHOWN), token->text,
                 spell(scope, nearest, (char[SPELLING_ROOM]){0}));
    if (is_bare && (!scope->grid_count || vxsi_nearest_own_name(token))) {
        return vxsi_fail_unknown_name(token);
    }
    VXSI_REQUIRE(scope->grid_count, "there is no grid to read here; use x, y and z");
    return fail_listing(scope, token);
}

vxs_status vxsi_scope_find(const vxs_expression_scope *scope, const vxsi_token *token,
                           const vxs_grid **grid)
{
    const vxsi_token name = bare_name(token);
    bool is_position = token->kind == VXSI_TOKEN_GRID && strspn(token->text + 1, "0123456789");
    size_t position = is_position ? strtoul(name.text, NULL, 10) : find_from(scope, &name, 0);
    if (position >= scope->grid_count) {
        return fail_unknown(scope, token);
    }
    size_t twin = is_position ? scope->grid_count : find_from(scope, &name, position + 1);
    VXSI_REQUIRE(twin == scope->grid_count,
                 "several grids are named '%.*s'; read one by its position, such as @%zu or @%zu",
                 VXSI_MIN(name.size, VXSI_TOKEN_SHOWN), name.text, position, twin);
    *grid = scope->grids[position];
    return VXS_OK;
}
