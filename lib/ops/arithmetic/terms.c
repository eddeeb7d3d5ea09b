/* Builds an expression's tree, folding constants and sums of coordinates as it goes, and then emits
 * instructions. The operand that needs the most stack is computed first (Sethi-Ullman order). */
#include "ops/arithmetic/terms.h"

vxs_status vxsi_term_add(vxsi_terms *terms, vxsi_term term, uint32_t *id)
{
    term.length += term.kind == VXSI_TERM_POSITION;
    VXSI_TRY(vxsi_reserve(&terms->at, &terms->capacity, terms->count + 1, sizeof term));
    *id = (uint32_t)terms->count;
    terms->at[terms->count++] = term;
    return VXS_OK;
}

/* Folding */

static bool is_sum(const vxsi_term *term)
{
    return term->kind == VXSI_TERM_POSITION ||
           (term->kind == VXSI_TERM_NUMBER && isfinite(term->sum.number));
}

static bool is_in_voxels(const vxsi_term *term)
{
    const float *weights = term->sum.of_world;
    return is_sum(term) && weights[0] == 0 && weights[1] == 0 && weights[2] == 0;
}

static vxsi_term position_sum(vxsi_position_sum a, float sign, const vxsi_position_sum *b)
{
    a.number += (double)sign * b->number;
    for (size_t axis = 0; axis < 3; axis++) {
        a.of_index[axis] += (double)sign * b->of_index[axis];
        a.of_world[axis] += sign * b->of_world[axis];
    }
    return (vxsi_term){VXSI_TERM_POSITION, .sum = a};
}

/* Plain arithmetic keeps its doubles, for the sake of the positions that it may be added to. */
static double fold(vxsi_opcode opcode, const double numbers[3])
{
    switch (opcode) {
    case VXSI_OP_ADD:
        return numbers[0] + numbers[1];
    case VXSI_OP_SUBTRACT:
        return numbers[0] - numbers[1];
    case VXSI_OP_MULTIPLY:
        return numbers[0] * numbers[1];
    case VXSI_OP_DIVIDE:
        return numbers[0] / numbers[1];
    case VXSI_OP_NEGATE:
        return -numbers[0];
    default:
        return (double)vxsi_operate(opcode, (float)numbers[0], (float)numbers[1],
                                    (float)numbers[2]);
    }
}

/* The operands that take instructions, the deepest first, as their positions among the operands. */
static uint32_t order_operands(const vxsi_terms *terms, const vxsi_term *term, uint32_t order[3])
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < term->operand_count; i++) {
        const vxsi_term *operand = &terms->at[term->operands[i]];
        if (operand->length) {
            uint32_t slot = count++;
            for (; slot && terms->at[term->operands[order[slot - 1]]].depth < operand->depth;
                 slot--) {
                order[slot] = order[slot - 1];
            }
            order[slot] = i;
        }
    }
    return count;
}

static vxs_status add_operation(vxsi_terms *terms, vxsi_opcode opcode, const uint32_t *operands,
                                uint32_t count, uint32_t *id)
{
    vxsi_term term = {VXSI_TERM_OPERATION, .opcode = opcode, .operand_count = count, .length = 1};
    memcpy(term.operands, operands, count * sizeof *operands);
    uint32_t order[3];
    uint32_t computed = order_operands(terms, &term, order);
    for (uint32_t i = 0; i < computed; i++) {
        const vxsi_term *operand = &terms->at[operands[order[i]]];
        term.length += operand->length;
        term.depth = VXSI_MAX(term.depth, i + operand->depth);
    }
    VXSI_REQUIRE(term.length <= VXS_MAX_EXPRESSION_OPERATIONS,
                 "an expression has at most %d operations", VXS_MAX_EXPRESSION_OPERATIONS);
    return vxsi_term_add(terms, term, id);
}

static vxs_status add_noise(vxsi_terms *terms, const uint32_t operands[4], uint32_t *id)
{
    float numbers[4];
    bool constant = true;
    for (size_t i = 0; i < 4; i++) {
        numbers[i] = (float)terms->at[operands[i]].sum.number;
        constant = constant && terms->at[operands[i]].kind == VXSI_TERM_NUMBER;
    }
    VXSI_REQUIRE(terms->at[operands[3]].kind == VXSI_TERM_NUMBER,
                 "a noise's seed must be the same everywhere, such as 7 or frame");
    float seed = vxsi_canonical(numbers[3]);
    if (constant) {
        double value = (double)vxsi_noise(numbers[0], numbers[1], numbers[2], seed);
        return vxsi_term_add(terms, (vxsi_term){.sum.number = value}, id);
    }
    VXSI_TRY(add_operation(terms, VXSI_OP_NOISE, operands, 3, id));
    terms->at[*id].seed = seed;
    return VXS_OK;
}

vxs_status vxsi_term_apply(vxsi_terms *terms, vxsi_opcode opcode, const uint32_t *operands,
                           uint32_t count, uint32_t *id)
{
    if (opcode == VXSI_OP_NOISE) {
        return add_noise(terms, operands, id);
    }
    double numbers[3] = {0, 0, 0};
    bool constant = true;
    for (uint32_t i = 0; i < count; i++) {
        numbers[i] = terms->at[operands[i]].sum.number;
        constant = constant && terms->at[operands[i]].kind == VXSI_TERM_NUMBER;
    }
    if (constant) {
        return vxsi_term_add(terms, (vxsi_term){.sum.number = fold(opcode, numbers)}, id);
    }
    const vxsi_term *a = &terms->at[operands[0]];
    const vxsi_term *b = &terms->at[operands[count > 1]];
    if (opcode == VXSI_OP_NEGATE && is_sum(a)) {
        return vxsi_term_add(terms, position_sum((vxsi_position_sum){0}, -1, &a->sum), id);
    }
    if ((opcode == VXSI_OP_ADD || opcode == VXSI_OP_SUBTRACT) && is_sum(a) && is_sum(b)) {
        return vxsi_term_add(terms, position_sum(a->sum, opcode == VXSI_OP_ADD ? 1 : -1, &b->sum),
                             id);
    }
    if (opcode >= VXSI_OP_LESS && opcode <= VXSI_OP_UNEQUAL && is_in_voxels(a) && is_in_voxels(b)) {
        /* Floats cannot tell far voxels apart, but their difference is exact. */
        uint32_t sides[2];
        VXSI_TRY(vxsi_term_add(terms, position_sum(a->sum, -1, &b->sum), &sides[0]));
        VXSI_TRY(vxsi_term_add(terms, (vxsi_term){.kind = VXSI_TERM_NUMBER}, &sides[1]));
        return add_operation(terms, opcode, sides, 2, id);
    }
    if (opcode == VXSI_OP_POW && b->kind == VXSI_TERM_NUMBER && numbers[1] == 2) {
        return add_operation(terms, VXSI_OP_SQUARE, operands, 1, id);
    }
    return add_operation(terms, opcode, operands, count, id);
}

/* Instructions */

typedef struct writer {
    const vxsi_terms *terms;
    vxsi_program *program;
    uint32_t constant_count, position_count;
} writer;

static vxs_status find_constant(writer *self, float number, uint8_t *source)
{
    float *constants = self->program->constants;
    uint32_t i = 0;
    while (i < self->constant_count && vxsi_float_bits(constants[i]) != vxsi_float_bits(number)) {
        i++;
    }
    VXSI_REQUIRE(i < VXSI_PROGRAM_CONSTANTS, "an expression has at most %d different numbers",
                 VXSI_PROGRAM_CONSTANTS);
    constants[i] = number;
    self->constant_count = VXSI_MAX(self->constant_count, i + 1);
    *source = (uint8_t)i;
    return VXS_OK;
}

static bool same_position(const vxsi_position_sum *a, const vxsi_position_sum *b)
{
    bool same = a->number == b->number;
    for (size_t axis = 0; axis < 3; axis++) {
        same = same && a->of_index[axis] == b->of_index[axis] &&
               a->of_world[axis] == b->of_world[axis];
    }
    return same;
}

static vxs_status find_position(writer *self, const vxsi_position_sum *sum, uint8_t *position)
{
    uint32_t i = 0;
    while (i < self->position_count && !same_position(&self->program->positions[i], sum)) {
        i++;
    }
    VXSI_REQUIRE(i < VXSI_PROGRAM_POSITIONS,
                 "an expression has at most %d different sums of a position and a number",
                 VXSI_PROGRAM_POSITIONS);
    self->program->positions[i] = *sum;
    self->position_count = VXSI_MAX(self->position_count, i + 1);
    *position = (uint8_t)i;
    return VXS_OK;
}

/* Leaves the term in the accumulator, and the stack alone below the given height. */
static vxs_status write_term(writer *self, const vxsi_term *term, uint32_t height)
{
    vxsi_program *program = self->program;
    vxsi_instruction instruction = {
        (uint8_t)term->opcode, {VXSI_FROM_NOWHERE, VXSI_FROM_NOWHERE, VXSI_FROM_NOWHERE}, 0, 0};
    if (term->kind == VXSI_TERM_POSITION) {
        instruction.opcode = VXSI_OP_POSITION;
        VXSI_TRY(find_position(self, &term->sum, &instruction.entry));
    }
    VXSI_TRY(term->opcode == VXSI_OP_NOISE ? find_constant(self, term->seed, &instruction.entry)
                                           : VXS_OK);
    for (uint32_t i = 0; i < term->operand_count; i++) {
        const vxsi_term *operand = &self->terms->at[term->operands[i]];
        instruction.sources[i] = (uint8_t)(VXSI_FROM_INPUT + operand->input);
        if (operand->kind == VXSI_TERM_NUMBER) {
            VXSI_TRY(find_constant(self, (float)operand->sum.number, &instruction.sources[i]));
        }
    }
    uint32_t order[3];
    uint32_t computed = order_operands(self->terms, term, order);
    for (uint32_t i = 0; i < computed; i++) {
        bool last = i + 1 == computed;
        VXSI_TRY(write_term(self, &self->terms->at[term->operands[order[i]]], height + i));
        program->instructions[program->length - 1].saved_at = (uint8_t)(last ? 0 : height + i + 1);
        instruction.sources[order[i]] =
            (uint8_t)(last ? VXSI_FROM_ACCUMULATOR : VXSI_FROM_STACK + height + i);
    }
    program->instructions[program->length++] = instruction;
    return VXS_OK;
}

vxs_status vxsi_term_compile(const vxsi_terms *terms, uint32_t id, vxsi_program *program)
{
    const vxsi_term *term = &terms->at[id];
    vxsi_term copy = {VXSI_TERM_OPERATION, .opcode = VXSI_OP_COPY, .operand_count = 1,
                      .operands = {id}};
    VXSI_REQUIRE(term->depth <= VXSI_PROGRAM_STACK,
                 "an expression may hold at most %d partial results at once", VXSI_PROGRAM_STACK);
    return write_term(&(writer){terms, program, 0, 0}, term->length ? term : &copy, 0);
}
