/* From a node's values to its bytes. Values are compared as bits, so -0 and NaN survive. */
#include "io/codec.h"
#include "io/vdb/nodes.h"

/* The values here are as the node's array stores them: halves, under half storage. */
typedef struct inactive_plan {
    vxsi_vdb_mode mode;
    const uint8_t *a, *b;
    const uint64_t *selection;
    uint64_t holders[2][VXSI_VDB_MOST_WORDS];
} inactive_plan;

/* Moves the slots that hold this value from the mask remaining to the mask holders. */
VXSI_INLINE void take_matches(uint64_t *remaining, uint64_t *holders, size_t slots,
                              const uint8_t *values, const uint8_t *value, size_t size)
{
    for (size_t word = 0; word < slots / 64; word++) {
        holders[word] =
            remaining[word]
                ? remaining[word] & vxsi_vdb_matches(values + 64 * word * size, value, size)
                : 0;
        remaining[word] &= ~holders[word];
    }
}

static const uint8_t *first_value(const uint64_t *mask, size_t slots, const uint8_t *values,
                                  size_t size)
{
    for (size_t word = 0; word < slots / 64; word++) {
        if (mask[word]) {
            return values + vxsi_vdb_lowest_slot(word, mask[word]) * size;
        }
    }
    return NULL;
}

/* Finds up to three different inactive values, and which slots hold the first two. */
static void find_inactive(const vxsi_vdb_node *node, const uint8_t *values, size_t size,
                          const uint8_t *found[3], inactive_plan *plan)
{
    uint64_t remaining[VXSI_VDB_MOST_WORDS];
    for (size_t word = 0; word < node->slots / 64; word++) {
        remaining[word] = ~(node->active[word] | (node->children ? node->children[word] : 0));
    }
    found[0] = first_value(remaining, node->slots, values, size);
    for (size_t i = 0; i < 2 && found[i]; i++) {
        VXSI_VDB_WITH_SIZE(size, take_matches, remaining, plan->holders[i], node->slots, values,
                           found[i]);
        found[i + 1] = first_value(remaining, node->slots, values, size);
    }
}

/* Whether a stored value will be read back as this full-width one. */
static bool reads_as(const vxsi_vdb_coding *coding, const uint8_t *stored, const uint8_t *value)
{
    uint8_t wide[VXSI_VDB_LARGEST_VALUE];
    if (coding->narrow) {
        vxsi_vdb_widen(coding->type, stored, 1, wide);
    }
    return memcmp(coding->narrow ? wide : stored, value, coding->value_size) == 0;
}

static void plan_inactive(const vxsi_vdb_coding *coding, const vxsi_vdb_node *node,
                          const uint8_t *values, inactive_plan *plan)
{
    const uint8_t *found[3] = {NULL, NULL, NULL};
    find_inactive(node, values, coding->stored_size, found, plan);
    /* The background can only be the selected value. */
    bool swap = found[0] && reads_as(coding, found[0], coding->background);
    plan->a = found[swap];
    plan->b = found[!swap];
    plan->selection = plan->holders[!swap];
    if (found[2]) {
        plan->mode = VXSI_VDB_ALL_STORED;
    } else if (!plan->a) {
        plan->mode = VXSI_VDB_BACKGROUND;
    } else if (plan->b && !reads_as(coding, plan->b, coding->background)) {
        plan->mode = VXSI_VDB_A_OR_B;
    } else if (reads_as(coding, plan->a, coding->minus_background)) {
        plan->mode = plan->b ? VXSI_VDB_MINUS_BACKGROUND_OR_BACKGROUND : VXSI_VDB_MINUS_BACKGROUND;
    } else {
        plan->mode = plan->b ? VXSI_VDB_A_OR_BACKGROUND : VXSI_VDB_A;
    }
}

static void put_full_width(vxsi_bytes *bytes, const vxsi_vdb_coding *coding, const uint8_t *stored)
{
    uint8_t wide[VXSI_VDB_LARGEST_VALUE];
    if (coding->narrow) {
        vxsi_vdb_widen(coding->type, stored, 1, wide);
    }
    vxsi_bytes_put(bytes, coding->narrow ? wide : stored, coding->value_size);
}

/* Packs the active values, and returns their size in bytes. */
VXSI_INLINE size_t gather(uint8_t *packed, const uint64_t *active, size_t slots,
                          const uint8_t *values, size_t size)
{
    size_t used = 0;
    for (size_t word = 0; word < slots / 64; word++) {
        for (uint64_t bits = active[word]; bits; bits &= bits - 1, used += size) {
            memcpy(packed + used, values + vxsi_vdb_lowest_slot(word, bits) * size, size);
        }
    }
    return used;
}

static vxs_status put_chunk(vxsi_bytes *bytes, const vxsi_vdb_coding *coding, const uint8_t *plain,
                            size_t size)
{
    size_t compressed_size = 0;
    if (coding->codec != VXS_CODEC_NONE && !(coding->narrow && size == 0)) {
        VXSI_TRY(vxsi_bytes_reserve(bytes, sizeof(int64_t) + size));
        VXSI_TRY(vxsi_compress(coding->codec, plain, size,
                               bytes->data + bytes->size + sizeof(int64_t), &compressed_size));
        VXSI_PUT(bytes, int64_t, compressed_size ? (int64_t)compressed_size : -(int64_t)size);
        bytes->size += compressed_size;
    }
    if (!compressed_size) {
        vxsi_bytes_put(bytes, plain, size);
    }
    return bytes->status;
}

vxs_status vxsi_vdb_encode_values(vxsi_bytes *bytes, const vxsi_vdb_coding *coding,
                                  const vxsi_vdb_node *node)
{
    const uint8_t *values = node->values;
    if (coding->narrow) {
        uint8_t *halves = node->scratch + node->slots * coding->value_size;
        VXSI_TRY(vxsi_vdb_narrow(coding->type, values, node->slots, halves));
        values = halves;
    }
    inactive_plan plan;
    plan_inactive(coding, node, values, &plan);
    VXSI_PUT(bytes, uint8_t, plan.mode);
    if (plan.mode == VXSI_VDB_ALL_STORED) {
        return put_chunk(bytes, coding, values, node->slots * coding->stored_size);
    }
    if (vxsi_vdb_mode_has_a(plan.mode)) {
        put_full_width(bytes, coding, plan.a);
    }
    if (plan.mode == VXSI_VDB_A_OR_B) {
        put_full_width(bytes, coding, plan.b);
    }
    if (vxsi_vdb_mode_selects(plan.mode)) {
        vxsi_bytes_put(bytes, plan.selection, node->slots / 8);
    }
    size_t size = VXSI_VDB_WITH_SIZE(coding->stored_size, gather, node->scratch, node->active,
                                     node->slots, values);
    return put_chunk(bytes, coding, node->scratch, size);
}
