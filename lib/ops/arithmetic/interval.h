/* Interval arithmetic: bounds on what a program gives anywhere in a box of voxels, as it is
 * computed in floats. Most operations rise or fall with each operand, so they are run on the ends.
 */
#ifndef VXSI_OPS_ARITHMETIC_INTERVAL_H
#define VXSI_OPS_ARITHMETIC_INTERVAL_H

#include "ops/arithmetic/program.h"

#include <float.h>

/* The values that are not NaN. There is none if low is above high. */
typedef struct vxsi_interval {
    float low, high;
    bool has_nan;
} vxsi_interval;

VXSI_FN vxsi_interval vxsi_between(float low, float high, bool has_nan)
{
    vxsi_interval range = {low, high, has_nan};
    return range;
}

VXSI_FN vxsi_interval vxsi_just(float value)
{
    return value != value ? vxsi_between(INFINITY, -INFINITY, true)
                          : vxsi_between(value, value, false);
}

VXSI_FN vxsi_interval vxsi_anything(void)
{
    return vxsi_between(-INFINITY, INFINITY, true);
}

VXSI_FN vxsi_interval vxsi_either(vxsi_interval a, vxsi_interval b)
{
    return vxsi_between(vxsi_min(a.low, b.low), vxsi_max(a.high, b.high), a.has_nan || b.has_nan);
}

VXSI_FN bool vxsi_may_be_false(vxsi_interval a)
{
    return a.low <= 0 && a.high >= 0;
}

VXSI_FN bool vxsi_may_be_true(vxsi_interval a)
{
    return a.has_nan || a.low != 0 || a.high != 0;
}

VXSI_FN vxsi_interval vxsi_truth(bool may_be_false, bool may_be_true)
{
    return vxsi_between(may_be_false ? 0 : 1, may_be_true ? 1 : 0, false);
}

VXSI_FN vxsi_interval vxsi_magnitudes(vxsi_interval a)
{
    return a.low > a.high ? a
                          : vxsi_between(vxsi_max(vxsi_max(a.low, -a.high), 0),
                                         vxsi_max(-a.low, a.high), a.has_nan);
}

/* What lies outside a function's domain becomes NaN. */
VXSI_FN vxsi_interval vxsi_within_domain(vxsi_interval a, float low, float high)
{
    return vxsi_between(vxsi_max(a.low, low), vxsi_min(a.high, high),
                        a.has_nan || a.low < low || a.high > high);
}

VXSI_FN vxsi_interval vxsi_at_corners(uint32_t opcode, const vxsi_interval *operands)
{
    vxsi_interval range = vxsi_just(NAN);
    uint32_t varying = 0;
    range.has_nan = false;
    for (uint32_t i = 0; i < 3; i++) {
        if (operands[i].low > operands[i].high) {
            return vxsi_just(NAN);
        }
        varying |= (uint32_t)(operands[i].low < operands[i].high) << i;
        range.has_nan |=
            operands[i].has_nan || !vxsi_float_is_finite(operands[i].high - operands[i].low);
    }
    VXSI_ROLLED
    for (uint32_t corner = 0; corner <= varying; corner++) {
        if (corner & ~varying) {
            continue;
        }
        float value = vxsi_operate(opcode, corner & 1 ? operands[0].high : operands[0].low,
                                   corner & 2 ? operands[1].high : operands[1].low,
                                   corner & 4 ? operands[2].high : operands[2].low);
        range = vxsi_either(range, value != value ? vxsi_anything() : vxsi_just(value));
    }
    /* A series may stray by its last bit. Beyond the floats, it gives infinity. */
    if (opcode > VXSI_OP_POSITION) {
        range.low = vxsi_min(range.low, FLT_MAX);
        range.high = vxsi_max(range.high, -FLT_MAX);
        range.low -= 0x1p-20F * fabsf(range.low);
        range.high += 0x1p-20F * fabsf(range.high);
    }
    return range;
}

/* Whether the interval may hold the start plus a whole number of periods. */
VXSI_FN bool vxsi_spans_phase(vxsi_interval a, double start, double period)
{
    double low = ((double)a.low - start) / period, high = ((double)a.high - start) / period;
    double slack = 0x1p-40 * (1 + fabs(low) + fabs(high));
    return !(floor(high + slack) < low - slack);
}

/* For the operations whose result is a truth, or that take one. */
VXSI_FN vxsi_interval vxsi_bound_logic(uint32_t opcode, vxsi_interval a, vxsi_interval b,
                                       vxsi_interval c)
{
    bool has_nan = a.has_nan || b.has_nan;
    bool may_equal = a.low <= b.high && b.low <= a.high;
    bool may_differ = has_nan || a.low != b.high || a.high != b.low;
    switch (opcode) {
    case VXSI_OP_LESS:
        return vxsi_truth(has_nan || a.high >= b.low, a.low < b.high);
    case VXSI_OP_AT_MOST:
        return vxsi_truth(has_nan || a.high > b.low, a.low <= b.high);
    case VXSI_OP_EQUAL:
        return vxsi_truth(may_differ, may_equal);
    case VXSI_OP_UNEQUAL:
        return vxsi_truth(may_equal, may_differ);
    case VXSI_OP_AND:
        return vxsi_truth(vxsi_may_be_false(a) || vxsi_may_be_false(b),
                          vxsi_may_be_true(a) && vxsi_may_be_true(b));
    case VXSI_OP_OR:
        return vxsi_truth(vxsi_may_be_false(a) && vxsi_may_be_false(b),
                          vxsi_may_be_true(a) || vxsi_may_be_true(b));
    case VXSI_OP_IS_NAN:
        return vxsi_truth(a.low <= a.high, a.has_nan);
    case VXSI_OP_IS_FINITE:
        return vxsi_truth(a.has_nan || !vxsi_float_is_finite(a.high - a.low), a.low <= a.high);
    default:
        return !vxsi_may_be_true(a) ? c : !vxsi_may_be_false(a) ? b : vxsi_either(b, c);
    }
}

/* Narrows the operands to where the power rises or falls with each. False if there is no such. */
VXSI_FN bool vxsi_tame_power(vxsi_interval *base, vxsi_interval power)
{
    if (power.has_nan || (base->has_nan && vxsi_may_be_false(power))) {
        return false;
    }
    if (base->low > 0 || power.low != power.high || base->low == -INFINITY) {
        return base->low > 0;
    }
    if (floorf(power.low) != power.low) {
        *base = vxsi_within_domain(*base, 0, INFINITY);
    } else if (2 * floorf(power.low / 2) == power.low) {
        *base = vxsi_magnitudes(*base);
    } else {
        return power.low > 0 || base->high < 0;
    }
    return true;
}

/* NOLINTNEXTLINE(readability-function-cognitive-complexity): a case for each operation */
VXSI_FN vxsi_interval vxsi_bound_operation(uint32_t opcode, vxsi_interval operands[3])
{
    const vxsi_interval a = operands[0], b = operands[1], c = operands[2];
    vxsi_interval besides = vxsi_between(INFINITY, -INFINITY, false); /* the ends' results */
    double phase = opcode == VXSI_OP_SIN ? VXSI_HALF_TURN / 2 : 0;
    switch (opcode) {
    case VXSI_OP_LESS:
    case VXSI_OP_AT_MOST:
    case VXSI_OP_EQUAL:
    case VXSI_OP_UNEQUAL:
    case VXSI_OP_AND:
    case VXSI_OP_OR:
    case VXSI_OP_IS_NAN:
    case VXSI_OP_IS_FINITE:
    case VXSI_OP_CHOOSE:
        return vxsi_bound_logic(opcode, a, b, c);
    case VXSI_OP_DIVIDE:
        besides = vxsi_may_be_false(b) ? vxsi_anything() : besides;
        break;
    case VXSI_OP_HYPOT:
        besides =
            a.has_nan || b.has_nan || c.has_nan ? vxsi_between(INFINITY, INFINITY, true) : besides;
        operands[0] = vxsi_magnitudes(a);
        operands[1] = vxsi_magnitudes(b);
        operands[2] = vxsi_magnitudes(c);
        break;
    case VXSI_OP_ABS:
    case VXSI_OP_SQUARE:
        operands[0] = vxsi_magnitudes(a);
        break;
    case VXSI_OP_SQRT:
    case VXSI_OP_LOG:
    case VXSI_OP_LOG2:
    case VXSI_OP_LOG10:
        operands[0] = vxsi_within_domain(a, 0, INFINITY);
        break;
    case VXSI_OP_ASIN:
    case VXSI_OP_ACOS:
        operands[0] = vxsi_within_domain(a, -1, 1);
        break;
    case VXSI_OP_SIN:
    case VXSI_OP_COS:
        besides.high = vxsi_spans_phase(a, phase, 2 * VXSI_HALF_TURN) ? 1 : -INFINITY;
        besides.low =
            vxsi_spans_phase(a, phase + VXSI_HALF_TURN, 2 * VXSI_HALF_TURN) ? -1 : INFINITY;
        break;
    case VXSI_OP_TAN:
        besides =
            vxsi_spans_phase(a, VXSI_HALF_TURN / 2, VXSI_HALF_TURN) ? vxsi_anything() : besides;
        break;
    case VXSI_OP_FRACT:
        besides = floorf(a.low) != floorf(a.high) ? vxsi_between(0, 1, false) : besides;
        break;
    case VXSI_OP_MOD:
        if (b.low != b.high || vxsi_spans_phase(a, 0, fabs((double)b.low))) {
            besides = vxsi_between(vxsi_min(b.low, 0), vxsi_max(b.high, 0), vxsi_may_be_false(b));
        }
        break;
    case VXSI_OP_ATAN2:
        besides = (vxsi_may_be_false(a) && b.low <= 0) || a.has_nan || b.has_nan
                      ? vxsi_between(-3.1416F, 3.1416F, false)
                      : besides;
        break;
    case VXSI_OP_POW:
        besides = vxsi_tame_power(&operands[0], b) ? besides : vxsi_anything();
        break;
    case VXSI_OP_SMOOTHSTEP:
        if ((a.low <= b.high && b.low <= a.high) || a.has_nan || b.has_nan || c.has_nan) {
            besides = vxsi_between(0, 1, true);
        }
        break;
    default:
        break;
    }
    vxsi_interval range = vxsi_at_corners(opcode, operands);
    if (opcode == VXSI_OP_MIX) { /* which rounds twice */
        float slack = 0x1p-22F * vxsi_magnitudes(a).high * (1 + vxsi_magnitudes(c).high);
        besides = vxsi_float_is_finite(slack)
                      ? vxsi_between(range.low - slack, range.high + slack, false)
                      : vxsi_anything();
    }
    if (opcode == VXSI_OP_SMOOTH_MIN || opcode == VXSI_OP_SMOOTH_MAX) { /* rounded to its width */
        float slack = 0x1p-21F * vxsi_max(c.high, 0) + FLT_MIN;
        besides = vxsi_float_is_finite(slack)
                      ? vxsi_between(range.low - slack, range.high + slack, false)
                      : vxsi_anything();
    }
    return vxsi_either(range, besides);
}

VXSI_FN vxsi_interval vxsi_noise_at_corners(vxsi_interval x, vxsi_interval y, vxsi_interval z,
                                            float seed)
{
    float low = INFINITY, high = -INFINITY;
#ifdef __CUDACC__
    VXSI_ROLLED
#else
#pragma omp simd reduction(min : low) reduction(max : high)
#endif
    for (uint32_t corner = 0; corner < 8; corner++) {
        float value = vxsi_noise(corner & 1 ? x.high : x.low, corner & 2 ? y.high : y.low,
                                 corner & 4 ? z.high : z.low, seed);
        low = vxsi_min(low, value);
        high = vxsi_max(high, value);
    }
    return vxsi_between(low, high, false);
}

/* A function strays from the values at a box's corners by at most an eighth of its greatest second
 * derivative, times the square of the diagonal. */
VXSI_FN vxsi_interval vxsi_bound_noise(const vxsi_interval at[3], float seed)
{
    float slack = 1e-5F;
    float farthest = 0;
    bool has_nan = false;
    for (int axis = 0; axis < 3; axis++) {
        float side = at[axis].high - at[axis].low;
        slack += VXSI_NOISE_BEND / 8 * side * side;
        farthest += vxsi_magnitudes(at[axis]).high;
        has_nan |= at[axis].has_nan;
    }
    if (!(slack < 1.5F && farthest < 1e9F)) {
        return vxsi_between(-1, 1, has_nan || !(farthest < VXSI_NOISE_RANGE));
    }
    vxsi_interval range = vxsi_noise_at_corners(at[0], at[1], at[2], seed);
    return vxsi_between(vxsi_max(range.low - slack, -1), vxsi_min(range.high + slack, 1), has_nan);
}

VXSI_FN vxsi_interval vxsi_bound_position(const vxsi_position_sum *sum, const double low[3],
                                          const double high[3])
{
    double ends[2][3];
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        ends[0][axis] = sum->of_index[axis] < 0 ? high[axis] : low[axis];
        ends[1][axis] = sum->of_index[axis] < 0 ? low[axis] : high[axis];
    }
    return vxsi_between((float)vxsi_position_of_index(sum, ends[0][0], ends[0][1], ends[0][2]),
                        (float)vxsi_position_of_index(sum, ends[1][0], ends[1][1], ends[1][2]),
                        false);
}

/* The program's positions are in terms of the index. Each input that it reads has one value, and
 * inputs is NULL if it reads none. */
VXSI_FN vxsi_interval vxsi_bound_program(const vxsi_program *program, const float *const *inputs,
                                         const double low[3], const double high[3])
{
    vxsi_interval held[VXSI_FROM_NOWHERE + 1 - VXSI_FROM_STACK] = {{0, 0, false}};
    vxsi_interval *accumulator = &held[VXSI_FROM_ACCUMULATOR - VXSI_FROM_STACK];
    for (uint32_t step = 0; step < program->length; step++) {
        const vxsi_instruction *next = &program->instructions[step];
        vxsi_interval operands[3];
        VXSI_UNROLL
        for (int i = 0; i < 3; i++) {
            uint32_t source = next->sources[i];
            operands[i] = source < VXSI_FROM_INPUT ? vxsi_just(program->constants[source])
                          : source < VXSI_FROM_STACK
                              ? vxsi_just(inputs ? *inputs[source - VXSI_FROM_INPUT] : 0)
                              : held[source - VXSI_FROM_STACK];
        }
        *accumulator = next->opcode == VXSI_OP_POSITION
                           ? vxsi_bound_position(&program->positions[next->entry], low, high)
                       : next->opcode == VXSI_OP_NOISE
                           ? vxsi_bound_noise(operands, program->constants[next->entry])
                           : vxsi_bound_operation(next->opcode, operands);
        if (next->saved_at) {
            held[next->saved_at - 1] = *accumulator;
        }
    }
    return *accumulator;
}

#endif
