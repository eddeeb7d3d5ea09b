/* A compiled expression. Each instruction leaves its result in the accumulator, and names up to
 * three operands, so constants and voxels need no instruction to load them, and a chain never uses
 * the stack. */
#ifndef VXSI_OPS_ARITHMETIC_PROGRAM_H
#define VXSI_OPS_ARITHMETIC_PROGRAM_H

#include "ops/arithmetic/noise.h"

#include <voxspan/arithmetic.h>

/* Each operation, as a function of the floats a, b and c. The first four are vxs_arithmetic's. */
/* clang-format off */
#define VXSI_PAIR_OPERATIONS(DO) \
    DO(ADD, a + b) \
    DO(MULTIPLY, a * b) \
    DO(MIN, vxsi_least(a, b)) \
    DO(MAX, vxsi_greatest(a, b))

#define VXSI_LIGHT_OPERATIONS(DO) \
    VXSI_PAIR_OPERATIONS(DO) \
    DO(COPY, a) \
    DO(SUBTRACT, a - b) \
    DO(DIVIDE, a / b) \
    DO(NEGATE, -a) \
    DO(SQUARE, a * a) \
    DO(LESS, a < b ? 1.0F : 0.0F) \
    DO(AT_MOST, a <= b ? 1.0F : 0.0F) \
    DO(EQUAL, a == b ? 1.0F : 0.0F) \
    DO(UNEQUAL, a != b ? 1.0F : 0.0F) \
    DO(AND, a != 0 && b != 0 ? 1.0F : 0.0F) \
    DO(OR, a != 0 || b != 0 ? 1.0F : 0.0F) \
    DO(CHOOSE, a != 0 ? b : c) \
    DO(ABS, fabsf(a)) \
    DO(SIGN, fabsf(a) > 0 ? copysignf(1, a) : a) \
    DO(FLOOR, floorf(a)) \
    DO(CEIL, ceilf(a)) \
    DO(ROUND, truncf(a + copysignf(0.49999997F, a))) \
    DO(FRACT, vxsi_min(VXSI_UNDER_ONE, a - floorf(a))) \
    DO(SQRT, sqrtf(a)) \
    DO(MIX, fmaf(c, b, fmaf(-c, a, a))) \
    DO(IS_NAN, a != a ? 1.0F : 0.0F) \
    DO(IS_FINITE, vxsi_float_is_finite(a) ? 1.0F : 0.0F)

/* These need many registers, so they have a kernel of their own. */
#define VXSI_HEAVY_OPERATIONS(DO) \
    DO(SMOOTHSTEP, vxsi_smoothstep(a, b, c)) \
    DO(SMOOTH_MIN, vxsi_smooth_least(a, b, c)) \
    DO(SMOOTH_MAX, -vxsi_smooth_least(-a, -b, c)) \
    DO(MOD, vxsi_modulo(a, b)) \
    DO(POW, vxsi_power(a, b)) \
    DO(EXP, (float)vxsi_exp2_double(VXSI_LOG2_OF_E * (double)a)) \
    DO(LOG, (float)(VXSI_LOG_OF_TWO * vxsi_log2_double((double)a))) \
    DO(LOG2, (float)vxsi_log2_double((double)a)) \
    DO(LOG10, (float)(0.3010299956639812 * vxsi_log2_double((double)a))) \
    DO(SIN, vxsi_sine(a)) \
    DO(COS, vxsi_cosine(a)) \
    DO(TAN, vxsi_tangent(a)) \
    DO(ASIN, vxsi_atan2((double)a, vxsi_other_leg(a))) \
    DO(ACOS, vxsi_atan2(vxsi_other_leg(a), (double)a)) \
    DO(ATAN2, vxsi_atan2((double)a, (double)b)) \
    DO(TANH, vxsi_tanh(a)) \
    DO(HYPOT, vxsi_hypotenuse(a, b, c))

#define VXSI_OPCODE(name, formula) VXSI_OP_##name,
typedef enum vxsi_opcode {
    VXSI_LIGHT_OPERATIONS(VXSI_OPCODE)
    VXSI_OP_POSITION, /* has no operand. It is heavy too */
    VXSI_OP_NOISE,    /* has a seed besides its operands */
    VXSI_HEAVY_OPERATIONS(VXSI_OPCODE)
} vxsi_opcode;
/* clang-format on */

enum {
    VXSI_PROGRAM_CONSTANTS = 128,
    VXSI_VALUE_INPUTS = 3, /* the channels of v. Those of the named grids follow */
    VXSI_PROGRAM_INPUTS = VXSI_VALUE_INPUTS + 3 * VXS_MAX_EXPRESSION_GRIDS,
    VXSI_PROGRAM_STACK = 10, /* a tree that needs more has too many operations */
    VXSI_PROGRAM_POSITIONS = 32
};

/* Where an operand is. Sources below the first of these number the constants. */
enum {
    VXSI_FROM_INPUT = VXSI_PROGRAM_CONSTANTS,
    VXSI_FROM_STACK = VXSI_FROM_INPUT + VXSI_PROGRAM_INPUTS,
    VXSI_FROM_ACCUMULATOR = VXSI_FROM_STACK + VXSI_PROGRAM_STACK,
    VXSI_FROM_NOWHERE
};

typedef struct vxsi_instruction {
    uint8_t opcode;
    uint8_t sources[3];
    uint8_t entry;    /* the number of a position's sum, or of the constant that seeds a noise */
    uint8_t saved_at; /* the height on the stack that also gets the result, from 1; or 0 */
} vxsi_instruction;

/* A sum of coordinates and a number, which is taken in doubles and rounded once. */
typedef struct vxsi_position_sum {
    double number;
    double of_index[3];
    float of_world[3]; /* whole numbers */
} vxsi_position_sum;

VXSI_FN double vxsi_position_of_index(const vxsi_position_sum *sum, double i, double j, double k)
{
    return fma(sum->of_index[2], k,
               fma(sum->of_index[1], j, fma(sum->of_index[0], i, sum->number)));
}

typedef struct vxsi_program {
    uint32_t length;
    vxsi_instruction instructions[VXS_MAX_EXPRESSION_OPERATIONS];
    float constants[VXSI_PROGRAM_CONSTANTS];
    vxsi_position_sum positions[VXSI_PROGRAM_POSITIONS];
} vxsi_program;

#define VXSI_RETURN_FORMULA(name, formula)                                                         \
    case VXSI_OP_##name:                                                                           \
        return formula;

VXSI_FN float vxsi_operate(uint32_t opcode, float a, float b, float c)
{
    switch (opcode) {
        VXSI_LIGHT_OPERATIONS(VXSI_RETURN_FORMULA)
        VXSI_HEAVY_OPERATIONS(VXSI_RETURN_FORMULA)
    default:
        return 0;
    }
}

/* The result for one element of each input, at index 0. */
VXSI_FN float vxsi_run_program(const vxsi_program *program, const float *const *inputs,
                               uint64_t element)
{
    float held[VXSI_FROM_NOWHERE + 1 - VXSI_FROM_STACK] = {0};
    float *accumulator = &held[VXSI_FROM_ACCUMULATOR - VXSI_FROM_STACK];
    for (uint32_t step = 0; step < program->length; step++) {
        const vxsi_instruction *next = &program->instructions[step];
        float operands[3];
        VXSI_UNROLL
        for (int i = 0; i < 3; i++) {
            uint32_t source = next->sources[i];
            operands[i] = source < VXSI_FROM_INPUT   ? program->constants[source]
                          : source < VXSI_FROM_STACK ? inputs[source - VXSI_FROM_INPUT][element]
                                                     : held[source - VXSI_FROM_STACK];
        }
        *accumulator =
            next->opcode == VXSI_OP_POSITION ? (float)program->positions[next->entry].number
            : next->opcode == VXSI_OP_NOISE
                ? vxsi_noise(operands[0], operands[1], operands[2], program->constants[next->entry])
                : vxsi_operate(next->opcode, operands[0], operands[1], operands[2]);
        if (next->saved_at) {
            held[next->saved_at - 1] = *accumulator;
        }
    }
    return vxsi_canonical(*accumulator);
}

VXSI_FN float vxsi_operate_pair(uint32_t opcode, float a, float b)
{
    switch (opcode) {
        VXSI_PAIR_OPERATIONS(VXSI_RETURN_FORMULA)
    default:
        return 0;
    }
}

#endif
