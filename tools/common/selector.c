#include "selector.h"

#include "allocate.h"
#include "console.h"
#include "suggest.h"

#include <string.h>

typedef struct term {
    const char *noun;
    char *text; /* without its escapes */
    bool by_position;
    size_t position;
} term;

/* Moves the cursor past one term, or to NULL after the last. The text must have room for it. */
static bool read_term(const char **cursor, term *next)
{
    const char *at = *cursor;
    size_t size = 0;
    next->by_position = *at == '@';
    for (; *at && *at != ','; at++) {
        if (*at == '\\' && !*++at) {
            return false;
        }
        next->text[size++] = *at;
    }
    next->text[size] = '\0';
    *cursor = *at ? at + 1 : NULL;
    if (!next->by_position) {
        return true;
    }
    next->position = strtoul(next->text + 1, NULL, 10);
    return size > 1 && strspn(next->text + 1, "0123456789") == size - 1;
}

bool selector_is_valid(const char *selector)
{
    term next = {.text = allocate(strlen(selector) + 1, 1)};
    bool valid = true;
    while (valid && selector) {
        valid = read_term(&selector, &next);
    }
    free(next.text);
    return valid;
}

static bool means(const term *wanted, const char *name, size_t position)
{
    return wanted->by_position ? position == wanted->position : strcmp(name, wanted->text) == 0;
}

bool selector_names(const char *selector, const char *name, size_t position)
{
    term next = {.text = allocate(selector ? strlen(selector) + 1 : 0, 1)};
    bool found = false;
    while (!found && selector && read_term(&selector, &next)) {
        found = means(&next, name, position);
    }
    free(next.text);
    return found;
}

static bool fail_unmatched(const term *wanted, const candidate *candidates, size_t count)
{
    if (wanted->by_position) {
        return FAIL("there is no %s %s: positions start at @0, and the %s count is %zu",
                    wanted->noun, wanted->text, wanted->noun, count);
    }
    suggestion closest = {.word = wanted->text};
    for (size_t i = 0; i < count; i++) {
        suggestion_offer(&closest, candidates[i].name);
    }
    return FAIL("no %s is named '%s'%s", wanted->noun, wanted->text,
                suggestion_text(&closest, "").text);
}

static bool choose_term(const term *wanted, const candidate *candidates, size_t count,
                        const char *requirement, bool *is_chosen, selection *chosen)
{
    bool matched = false;
    bool suited = false;
    for (size_t i = 0; i < count; i++) {
        if (means(wanted, candidates[i].name, i)) {
            matched = true;
            suited |= candidates[i].suitable;
            if (candidates[i].suitable && !is_chosen[i]) {
                is_chosen[i] = true;
                chosen->positions[chosen->count++] = i;
            }
        }
    }
    if (!matched) {
        return fail_unmatched(wanted, candidates, count);
    }
    return suited || FAIL("%s '%s' is not %s", wanted->noun, wanted->text, requirement);
}

bool select_candidates(const char *selector, const candidate *candidates, size_t count,
                       const char *requirement, selection *chosen)
{
    return select_named("grid", selector, candidates, count, requirement, chosen);
}

bool select_named(const char *noun, const char *selector, const candidate *candidates, size_t count,
                  const char *requirement, selection *chosen)
{
    *chosen = (selection){.positions = allocate(count, sizeof *chosen->positions)};
    if (!selector) {
        for (size_t i = 0; i < count; i++) {
            if (candidates[i].suitable) {
                chosen->positions[chosen->count++] = i;
            }
        }
        return true;
    }
    term next = {noun, .text = allocate(strlen(selector) + 1, 1)};
    bool *is_chosen = allocate(count, sizeof *is_chosen);
    bool ok = true;
    while (ok && selector) {
        ok = read_term(&selector, &next) &&
             choose_term(&next, candidates, count, requirement, is_chosen, chosen);
    }
    free(is_chosen);
    free(next.text);
    return ok;
}
