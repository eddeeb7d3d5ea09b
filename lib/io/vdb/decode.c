/* From a node's bytes to its values. */
#include "io/codec.h"
#include "io/message.h"
#include "io/vdb/nodes.h"

/* No codec adds more than this to twice the size of its input. */
enum { CHUNK_SLACK = 1024 };

typedef struct inactive_values {
    uint8_t mode;
    uint8_t unselected[VXSI_VDB_LARGEST_VALUE];
    uint8_t selected[VXSI_VDB_LARGEST_VALUE];
    uint64_t selection[VXSI_VDB_MOST_WORDS];
} inactive_values;

static vxs_status read_inactive(vxsi_cursor *cursor, const vxsi_vdb_coding *coding, size_t slots,
                                inactive_values *inactive)
{
    VXSI_TRY(VXSI_READ(cursor, inactive->mode));
    unsigned mode = inactive->mode;
    if (mode > VXSI_VDB_ALL_STORED) {
        return VXSI_FAIL_DAMAGED(cursor->offset - 1, "a node has the unknown mode %u", mode);
    }
    memcpy(inactive->unselected,
           mode == VXSI_VDB_BACKGROUND ? coding->background : coding->minus_background,
           sizeof inactive->unselected);
    memcpy(inactive->selected, coding->background, sizeof inactive->selected);
    if (vxsi_vdb_mode_has_a(mode)) {
        VXSI_TRY(vxsi_cursor_read(cursor, inactive->unselected, coding->value_size));
    }
    if (mode == VXSI_VDB_A_OR_B) {
        VXSI_TRY(vxsi_cursor_read(cursor, inactive->selected, coding->value_size));
    }
    return vxsi_vdb_mode_selects(mode) ? vxsi_cursor_read(cursor, inactive->selection, slots / 8)
                                       : VXS_OK;
}

/* Sets compressed_size to 0 for a chunk that is stored as it is. */
static vxs_status read_chunk_size(vxsi_cursor *cursor, const vxsi_vdb_coding *coding, size_t size,
                                  size_t *compressed_size)
{
    *compressed_size = 0;
    if (coding->codec == VXS_CODEC_NONE || (coding->narrow && size == 0)) {
        return VXS_OK;
    }
    int64_t stated = 0;
    VXSI_TRY(VXSI_READ(cursor, stated));
    if (stated > 0 ? (uint64_t)stated > 2 * size + CHUNK_SLACK : stated != -(int64_t)size) {
        return VXSI_FAIL_DAMAGED(cursor->offset - sizeof stated,
                                 "a chunk of %zu bytes states its size as %" PRId64, size, stated);
    }
    *compressed_size = stated > 0 ? (size_t)stated : 0;
    return VXS_OK;
}

/* Copies values, step bytes apart, to the slots that the mask names. */
VXSI_INLINE void scatter(uint8_t *values, const uint64_t *mask, size_t slots, const uint8_t *from,
                         size_t step, size_t size)
{
    for (size_t word = 0; word < slots / 64; word++) {
        for (uint64_t bits = mask[word]; bits; bits &= bits - 1, from += step) {
            memcpy(values + vxsi_vdb_lowest_slot(word, bits) * size, from, size);
        }
    }
}

static void expand(const vxsi_vdb_node *node, const inactive_values *inactive,
                   const uint8_t *active_values, size_t size)
{
    vxsi_repeat(node->values, node->slots, inactive->unselected, size);
    if (vxsi_vdb_mode_selects(inactive->mode)) {
        VXSI_VDB_WITH_SIZE(size, scatter, node->values, inactive->selection, node->slots,
                           inactive->selected, 0);
    }
    VXSI_VDB_WITH_SIZE(size, scatter, node->values, node->active, node->slots, active_values, size);
}

/* Reads the values of the node's active slots, or of all if it has no such mask. */
static vxs_status read_chunk(vxsi_cursor *cursor, const vxsi_vdb_coding *coding,
                             const vxsi_vdb_node *node, const inactive_values *inactive)
{
    size_t count = node->active ? vxsi_vdb_count_bits(node->active, node->slots) : node->slots;
    size_t size = count * coding->stored_size;
    size_t compressed_size = 0;
    VXSI_TRY(read_chunk_size(cursor, coding, size, &compressed_size));
    size_t chunk_size = compressed_size ? compressed_size : size;
    if (!node->values) {
        return vxsi_cursor_skip(cursor, chunk_size);
    }
    const uint8_t *stored = NULL;
    VXSI_TRY(vxsi_cursor_take(cursor, chunk_size, &stored));
    if (compressed_size && size) {
        VXSI_TRY(vxsi_decompress(coding->codec, stored, chunk_size, cursor->offset - chunk_size,
                                 node->scratch, size));
        stored = node->scratch;
    }
    if (coding->narrow) {
        uint8_t *wide = node->scratch + node->slots * coding->value_size;
        vxsi_vdb_widen(coding->type, stored, count, wide);
        stored = wide;
    }
    if (!node->active || count == node->slots) {
        memcpy(node->values, stored, count * coding->value_size);
    } else {
        expand(node, inactive, stored, coding->value_size);
    }
    return VXS_OK;
}

/* An old node has a value for each slot without a child. */
static vxs_status decode_old_values(vxsi_cursor *cursor, const vxsi_vdb_coding *coding,
                                    vxsi_vdb_node node)
{
    inactive_values others = {.mode = VXSI_VDB_BACKGROUND};
    uint64_t childless[VXSI_VDB_MOST_WORDS];
    for (size_t word = 0; word < node.slots / 64; word++) {
        childless[word] = node.children ? ~node.children[word] : UINT64_MAX;
    }
    node.active = childless;
    return read_chunk(cursor, coding, &node, &others);
}

vxs_status vxsi_vdb_decode_values(vxsi_cursor *cursor, const vxsi_vdb_coding *coding,
                                  const vxsi_vdb_node *node)
{
    if (coding->is_old) {
        return decode_old_values(cursor, coding, *node);
    }
    inactive_values inactive;
    VXSI_TRY(read_inactive(cursor, coding, node->slots, &inactive));
    vxsi_vdb_node stored = *node;
    stored.active =
        coding->active_only && inactive.mode != VXSI_VDB_ALL_STORED ? node->active : NULL;
    return read_chunk(cursor, coding, &stored, &inactive);
}
