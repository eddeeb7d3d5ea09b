/* Finding names in a list that may be long, and may repeat them. */
#ifndef TOOLS_COMMON_NAMES_H
#define TOOLS_COMMON_NAMES_H

#include <stddef.h>
#include <stdint.h>

#define NOT_NAMED SIZE_MAX

/* Free the entries. The names stay the list's. */
typedef struct name_index {
    struct named_position *entries;
    size_t count;
} name_index;

name_index index_names(const void *list, size_t count,
                       const char *(*name_at)(const void *list, size_t position));

/* How many have that name, before a position. */
size_t count_named(const name_index *names, const char *name, size_t end);

/* The position of the one with that name which so many others precede, or NOT_NAMED. */
size_t find_named(const name_index *names, const char *name, size_t earlier);

#endif
