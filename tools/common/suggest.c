#include "suggest.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_WORD = 40, SHORTEST_PREFIX = 3 };

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* The letters to add, drop, replace or swap. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size)
{
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a_size; i++) {
        for (size_t j = 0; j <= b_size; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
                                 cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1])) {
                cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
            }
        }
    }
    return cost[a_size][b_size];
}

void suggestion_offer(suggestion *closest, const char *candidate)
{
    const char *typed = closest->word + strspn(closest->word, "-");
    const char *known = candidate + strspn(candidate, "-");
    size_t typed_size = strcspn(typed, "=");
    size_t known_size = strlen(known);
    if (typed_size > LONGEST_WORD || known_size > LONGEST_WORD) {
        return;
    }
    size_t distance = edit_distance(typed, typed_size, known, known_size);
    bool is_close = (distance <= (typed_size + 2) / 3 && distance < known_size) ||
                    (typed_size >= SHORTEST_PREFIX && strncasecmp(typed, known, typed_size) == 0);
    if (is_close && (!closest->best || distance < closest->distance)) {
        closest->best = candidate;
        closest->distance = distance;
    }
}

short_text suggestion_text(const suggestion *closest, const char *otherwise)
{
    return closest->best ? short_format("; did you mean '%s'?", closest->best)
                         : short_format("%s", otherwise);
}
