/* The words of a command line, gathered into the values of a list of keys. Every failure here is
 * bad usage. */
#ifndef TOOLS_COMMON_ARGUMENTS_H
#define TOOLS_COMMON_ARGUMENTS_H

#include "key.h"
#include "suggest.h"

enum { MAX_KEYS = 40 };

typedef struct arguments {
    const key_spec *keys; /* may be NULL */
    key_value values[MAX_KEYS];
    bool may_vary; /* a number with a # is left for --frames to fill in */
} arguments;

size_t key_count(const key_spec *keys);

/* The key that a word such as "name" or "name=value" names, or NULL. */
const key_spec *find_key(const key_spec *keys, const char *word);

void offer_keys(suggestion *closest, const key_spec *keys);

/* Gives one of the list's keys its value. */
bool arguments_set(arguments *into, const key_spec *key, const char *text);

/* Takes a word of the form key=value. */
bool arguments_take_pair(arguments *into, const char *word);

/* Takes the option at the cursor, which find_key has found, and its value, from a list of words
 * that ends with NULL. A later option overrides an earlier one. */
bool arguments_take_option(arguments *into, const key_spec *key, char ***cursor);

/* Fills in the defaults, and fails if a required key is missing. */
bool arguments_complete(arguments *into);

/* The value of a key, which must be in the list. */
const key_value *argument(const arguments *from, const char *name);

#endif
