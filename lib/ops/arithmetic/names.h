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
    VXSI_MEANS_VALUE,
    VXSI_MEANS_WORLD,
    VXSI_MEANS_INDEX,
    VXSI_MEANS_PI
} vxsi_meaning;

enum { VXSI_MAX_ARGUMENTS = 8 };

typedef struct vxsi_name {
    const char *text;
    vxsi_meaning meaning;
    uint32_t which;       /* the opcode or the axis */
    uint32_t least, most; /* arguments; 0 for a variable */
} vxsi_name;

/* Fails, with a suggestion, if there is none. */
vxs_status vxsi_find_name(const vxsi_token *token, const vxsi_name **name);

#endif
