/* The tree of an expression, folded as it is built. */
#ifndef VXSI_OPS_ARITHMETIC_TERMS_H
#define VXSI_OPS_ARITHMETIC_TERMS_H

#include "base/memory.h"
#include "ops/arithmetic/program.h"

typedef enum vxsi_term_kind {
    VXSI_TERM_NUMBER,
    VXSI_TERM_POSITION,
    VXSI_TERM_INPUT,
    VXSI_TERM_OPERATION
} vxsi_term_kind;

/* One float at each voxel. */
typedef struct vxsi_term {
    vxsi_term_kind kind;
    vxsi_position_sum sum; /* of a position, or with no coordinates, of a number */
    uint32_t input;
    float seed; /* of a noise */
    vxsi_opcode opcode;
    uint32_t operand_count;
    uint32_t operands[3];
    uint32_t length; /* the instructions that it takes */
    uint32_t depth;  /* the stack that they use */
} vxsi_term;

/* Terms refer to each other by their ids, which index this array. Start it zeroed, and free at. */
typedef struct vxsi_terms {
    vxsi_term *at;
    size_t count, capacity;
} vxsi_terms;

/* Adds a number, a position or an input. */
vxs_status vxsi_term_add(vxsi_terms *terms, vxsi_term term, uint32_t *id);

/* Adds an operation, or what it folds to. Fails if that takes too many instructions. A noise's
 * fourth operand is its seed. */
vxs_status vxsi_term_apply(vxsi_terms *terms, vxsi_opcode opcode, const uint32_t *operands,
                           uint32_t count, uint32_t *id);

/* Fails if a table of the program, or its stack, is too small. */
vxs_status vxsi_term_compile(const vxsi_terms *terms, uint32_t id, vxsi_program *program);

#endif
