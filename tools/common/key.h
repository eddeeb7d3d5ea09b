/* Typed keys. One declaration gives a step's key, or an option, its parsing, checks and help. */
#ifndef TOOLS_COMMON_KEY_H
#define TOOLS_COMMON_KEY_H

#include "text.h"

#include <math.h>
#include <voxspan/transform.h>

/* Each names the member of key_value that it fills in. */
typedef enum key_type {
    KEY_TEXT,        /* text */
    KEY_SELECTOR,    /* text */
    KEY_FLAG,        /* given: an option with no value */
    KEY_YES_NO,      /* choice: 1 or 0 */
    KEY_CHOICE,      /* choice */
    KEY_INTEGER,     /* integer */
    KEY_SIZE,        /* integer: bytes, as 512M or 8G */
    KEY_NUMBER,      /* length.value */
    KEY_LENGTH,      /* length */
    KEY_LENGTHS,     /* vector: one length for all three axes, or one for each */
    KEY_LENGTH_PAIR, /* the first two of vector: one length for x and y, or one for each */
    KEY_VECTOR,      /* vector */
    KEY_INTERVAL,    /* the first two of vector, the lesser first */
    KEY_PIXELS /* the first two of vector: a width and a height, or 0 for one that is left out */
} key_type;

typedef struct key_range {
    double min, max;
    bool excludes_min;
} key_range;

#define ABOVE(min) (&(const key_range){(min), INFINITY, true})
#define AT_LEAST(min) (&(const key_range){(min), INFINITY, false})
#define BETWEEN(min, max) (&(const key_range){(min), (max), false})

/* A list of these ends with a NULL word. */
typedef struct key_choice {
    const char *word;
    int meaning;
    bool is_alias; /* accepted, but not listed */
} key_choice;

typedef enum file_role { NOT_A_FILE, FILE_READ, FILE_WRITTEN } file_role;

/* A list of these ends with a NULL name. */
typedef struct key_spec {
    const char *name;
    const char *help;     /* what the value is, as a noun phrase */
    const char *fallback; /* the default, as a user would write it */
    const char *shown_as; /* stands for the value in help; NULL: the type's own placeholder */
    const key_range *range;
    const key_choice *choices;
    key_type type;
    file_role file;   /* of a step's key whose value names a file, for --frames to fill in */
    uint32_t kinds;   /* of a step's key: the VXS_HOLDS_ bits of the items it suits; 0: all */
    bool is_numbered; /* a file name whose last run of # is for the step to fill in */
    bool required;
    bool positional; /* the word after the step's name; first in the list, and named in capitals */
    bool of_lengths; /* a vector whose parts may end in vx */
    bool or_scalar;  /* a vector for which one part may stand for all three */
} key_spec;

typedef struct key_value {
    bool given;
    bool varies;      /* its text has a #, so each frame fills in the rest */
    const char *text; /* as written; NULL if there is neither a value nor a default */
    int choice;
    int64_t integer;
    vxs_length length;
    vxs_length vector[3];
} key_value;

/* Fails as bad usage. */
bool key_parse(const key_spec *key, const char *text, key_value *value);

/* Whether its value is one number, or several between commas. */
bool key_is_numeric(const key_spec *key);

/* The three numbers of a vector. */
void key_numbers(const key_value *value, double numbers[3]);

/* Such as "sigma=LENGTH", "--split N" or "FILE". */
short_text key_synopsis(const key_spec *key);

/* What the key accepts, such as "a number above 0". */
short_text key_expectation(const key_spec *key);

/* The first word in the list with that meaning. */
const char *choice_word(const key_choice *choices, int meaning);

#endif
