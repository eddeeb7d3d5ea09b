#include "names.h"

#include "allocate.h"

#include <string.h>

typedef struct named_position {
    const char *name;
    size_t position;
} named_position;

static int compare(const void *left, const void *right)
{
    const named_position *a = left;
    const named_position *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

name_index index_names(const void *list, size_t count,
                       const char *(*name_at)(const void *list, size_t position))
{
    name_index names = {allocate(count, sizeof *names.entries), count};
    for (size_t i = 0; i < count; i++) {
        names.entries[i] = (named_position){name_at(list, i), i};
    }
    qsort(names.entries, count, sizeof *names.entries, compare);
    return names;
}

static size_t lower_bound(const name_index *names, named_position wanted)
{
    size_t low = 0;
    for (size_t high = names->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare(&names->entries[middle], &wanted) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

size_t count_named(const name_index *names, const char *name, size_t end)
{
    return lower_bound(names, (named_position){name, end}) -
           lower_bound(names, (named_position){name, 0});
}

size_t find_named(const name_index *names, const char *name, size_t earlier)
{
    size_t at = lower_bound(names, (named_position){name, 0}) + earlier;
    return at < names->count && strcmp(names->entries[at].name, name) == 0
               ? names->entries[at].position
               : NOT_NAMED;
}
