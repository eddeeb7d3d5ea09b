/* The words, numbers and symbols of an expression. */
#ifndef VXSI_OPS_ARITHMETIC_TOKENS_H
#define VXSI_OPS_ARITHMETIC_TOKENS_H

#include "base/status.h"

typedef enum vxsi_token_kind {
    VXSI_TOKEN_END,
    VXSI_TOKEN_NUMBER,
    VXSI_TOKEN_NAME,
    VXSI_TOKEN_GRID, /* an @, and a name, a name in quotes, or a position */
    VXSI_TOKEN_SYMBOL
} vxsi_token_kind;

enum { VXSI_TOKEN_SHOWN = 40 }; /* the most of a token that a message repeats */

typedef struct vxsi_token {
    vxsi_token_kind kind;
    const char *text;
    int size;        /* in bytes */
    uint32_t column; /* in characters, from 1 */
    double number;
} vxsi_token;

/* Moves on to the next token. Start with one of size 0 at column 1. After a failure the column is
 * that of the fault. */
vxs_status vxsi_token_advance(vxsi_token *token);

bool vxsi_token_is(const vxsi_token *token, const char *text);

/* The letters, digits and underscores that the text begins with. */
size_t vxsi_word_size(const char *text);

/* Whether that many bytes make a name that needs no quotes. */
bool vxsi_is_identifier(const char *text, size_t size);

#endif
