/* Selectors: grid names and @POSITIONs between commas. A backslash escapes the next character. */
#ifndef TOOLS_COMMON_SELECTOR_H
#define TOOLS_COMMON_SELECTOR_H

#include <stdbool.h>
#include <stddef.h>

typedef struct candidate {
    const char *name;
    bool suitable;
} candidate;

/* Positions among the candidates, each at most once. Free positions. */
typedef struct selection {
    size_t count;
    size_t *positions;
} selection;

bool selector_is_valid(const char *selector);

/* The suitable candidates that the selector names, in its order; with NULL, all that are suitable.
 * Fails if a term finds none, and then says that the step needs what requirement describes. */
bool select_candidates(const char *selector, const candidate *candidates, size_t count,
                       const char *requirement, selection *chosen);

/* The same for things that messages call by another noun than "grid". */
bool select_named(const char *noun, const char *selector, const candidate *candidates, size_t count,
                  const char *requirement, selection *chosen);

/* Whether a term of the selector, which may be NULL, means that name or position. */
bool selector_names(const char *selector, const char *name, size_t position);

#endif
