/* The variables and functions that an expression may name. */
#ifndef VXSI_OPS_ARITHMETIC_NAMES_H
#define VXSI_OPS_ARITHMETIC_NAMES_H

#include "ops/arithmetic/program.h"
#include "ops/arithmetic/tokens.h"

typedef enum vxsi_meaning {
    VXSI_MEANS_OPERATION, /* of all the arguments */
    VXSI_MEANS_CHAIN,     /* the operation on the first two, then on that and the next */
    VXSI_MEANS_CLAMP,
    VXSI_MEANS_ATAN,
    VXSI_MEANS_VECTOR,
    VXSI_MEANS_LENGTH,
    VXSI_MEANS_DOT,
    VXSI_MEANS_NOISE,
    VXSI_MEANS_VALUE,
    VXSI_MEANS_WORLD,
    VXSI_MEANS_INDEX,
    VXSI_MEANS_FRAME,
    VXSI_MEANS_PI
} vxsi_meaning;

enum { VXSI_MAX_ARGUMENTS = 8 };

typedef struct vxsi_name {
    const char *text;
    vxsi_meaning meaning;
    uint32_t which;       /* the opcode or the axis */
    uint32_t least, most; /* arguments; 0 for a variable */
} vxsi_name;

/* NULL if the language has no such name. */
const vxsi_name *vxsi_own_name(const vxsi_token *token);

/* 0 for another case, 1 for one slip of the fingers, 2 if one begins the other, or else far. */
enum { VXSI_SPELLING_FAR = 3 };
int vxsi_spelling_distance(const vxsi_token *token, const char *known);

/* What an unknown name may have meant, or NULL. */
const char *vxsi_nearest_own_name(const vxsi_token *token);

vxs_status vxsi_fail_unknown_name(const vxsi_token *token);

#endif
