/* The words, numbers and symbols of an expression. */
#ifndef VXSI_OPS_ARITHMETIC_TOKENS_H
#define VXSI_OPS_ARITHMETIC_TOKENS_H

#include "base/status.h"

typedef enum vxsi_token_kind {
    VXSI_TOKEN_END,
    VXSI_TOKEN_NUMBER,
    VXSI_TOKEN_NAME,
    VXSI_TOKEN_SYMBOL
} vxsi_token_kind;

enum { VXSI_TOKEN_SHOWN = 40 }; /* the most of a token that a message repeats */

typedef struct vxsi_token {
    vxsi_token_kind kind;
    const char *text;
    int size;        /* it is ASCII, so both bytes and characters */
    uint32_t column; /* in characters, from 1 */
    double number;
} vxsi_token;

/* Moves on to the next token. Start with one of size 0 at column 1. After a failure the column is
 * that of the fault. */
vxs_status vxsi_token_advance(vxsi_token *token);

bool vxsi_token_is(const vxsi_token *token, const char *text);

#endif
