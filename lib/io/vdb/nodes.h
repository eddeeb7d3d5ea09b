/* The nodes of a .vdb tree, and the coding of one node's values. */
#ifndef VXSI_IO_VDB_NODES_H
#define VXSI_IO_VDB_NODES_H

#include "io/vdb/vdb.h"
#include "kernel/cells.h"

enum {
    VXSI_VDB_UPPER_SLOTS = 32768,
    VXSI_VDB_LOWER_SLOTS = 4096,
    VXSI_VDB_MOST_WORDS = VXSI_VDB_UPPER_SLOTS / 64,
    VXSI_VDB_LARGEST_VALUE = 24
};

/* The byte that says what a node's inactive slots hold. A and B are values that follow it. Where
 * two are named, a mask follows too, whose set bits select the second. */
typedef enum vxsi_vdb_mode {
    VXSI_VDB_BACKGROUND = 0,
    VXSI_VDB_MINUS_BACKGROUND = 1,
    VXSI_VDB_A = 2,
    VXSI_VDB_MINUS_BACKGROUND_OR_BACKGROUND = 3,
    VXSI_VDB_A_OR_BACKGROUND = 4,
    VXSI_VDB_A_OR_B = 5,
    VXSI_VDB_ALL_STORED = 6
} vxsi_vdb_mode;

static inline bool vxsi_vdb_mode_has_a(unsigned mode)
{
    return mode == VXSI_VDB_A || mode == VXSI_VDB_A_OR_BACKGROUND || mode == VXSI_VDB_A_OR_B;
}

static inline bool vxsi_vdb_mode_selects(unsigned mode)
{
    return mode >= VXSI_VDB_MINUS_BACKGROUND_OR_BACKGROUND && mode <= VXSI_VDB_A_OR_B;
}

/* Calls function(arguments..., size) with a constant size, so that its copies become moves. */
#define VXSI_VDB_WITH_SIZE(size, function, ...)                                                    \
    ((size) == 4    ? function(__VA_ARGS__, 4)                                                     \
     : (size) == 2  ? function(__VA_ARGS__, 2)                                                     \
     : (size) == 8  ? function(__VA_ARGS__, 8)                                                     \
     : (size) == 6  ? function(__VA_ARGS__, 6)                                                     \
     : (size) == 12 ? function(__VA_ARGS__, 12)                                                    \
                    : function(__VA_ARGS__, size))

static inline size_t vxsi_vdb_lowest_slot(size_t word, uint64_t bits)
{
    return 64 * word + (size_t)__builtin_ctzll(bits);
}

static inline bool vxsi_vdb_bit(const uint64_t *mask, size_t slot)
{
    return mask[slot / 64] >> slot % 64 & 1;
}

static inline void vxsi_vdb_set_bit(uint64_t *mask, size_t slot, bool bit)
{
    mask[slot / 64] |= (uint64_t)bit << slot % 64;
}

static inline size_t vxsi_vdb_count_bits(const uint64_t *mask, size_t slots)
{
    size_t count = 0;
    for (size_t word = 0; word < slots / 64; word++) {
        count += vxsi_popcount(mask[word]);
    }
    return count;
}

/* Which of 64 values have the same bytes as the one given. */
VXSI_INLINE uint64_t vxsi_vdb_matches(const uint8_t *values, const uint8_t *value, size_t size)
{
    uint8_t equal[64];
    for (size_t i = 0; i < 64; i++) {
        /* Unlike memcmp, a comparison of integers is vectorised. */
        uint32_t difference = 0;
        for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
            uint32_t parts[2] = {0, 0};
            memcpy(&parts[0], values + i * size + at, VXSI_MIN(size - at, sizeof *parts));
            memcpy(&parts[1], value + at, VXSI_MIN(size - at, sizeof *parts));
            difference |= parts[0] ^ parts[1];
        }
        equal[i] = difference == 0;
    }
    uint64_t bits = 0;
    for (size_t i = 0; i < 64; i += 8) {
        uint64_t eight = 0;
        memcpy(&eight, equal + i, sizeof eight);
        /* The product has the low bit of each byte in its top byte. */
        bits |= (eight * 0x0102040810204080U) >> 56 << i;
    }
    return bits;
}

/* The number of slots in an upper or lower node. */
static inline size_t vxsi_vdb_slots(int level)
{
    return level == VXSI_LEVEL_UPPER ? VXSI_VDB_UPPER_SLOTS : VXSI_VDB_LOWER_SLOTS;
}

static inline vxs_codec vxsi_vdb_codec_of(const vxsi_vdb_tree *tree)
{
    if (tree->flags & VXSI_VDB_FLAG_BLOSC) {
        return VXS_CODEC_BLOSC;
    }
    return tree->flags & VXSI_VDB_FLAG_ZIP ? VXS_CODEC_ZIP : VXS_CODEC_NONE;
}

/* Whether half storage changes anything for this type. */
static inline bool vxsi_vdb_can_narrow(const vxsi_vdb_type *type)
{
    return type->element == VXS_TYPE_FLOAT || type->element == VXS_TYPE_DOUBLE;
}

/* All that decides how the values of one tree's nodes are stored. */
typedef struct vxsi_vdb_coding {
    const vxsi_vdb_type *type;
    vxs_codec codec;
    bool active_only;
    bool is_old;
    bool narrow;        /* value arrays hold halves */
    size_t value_size;  /* in memory, and in the file outside value arrays */
    size_t stored_size; /* in value arrays */
    uint8_t background[VXSI_VDB_LARGEST_VALUE];
    uint8_t minus_background[VXSI_VDB_LARGEST_VALUE];
} vxsi_vdb_coding;

vxsi_vdb_coding vxsi_vdb_coding_of(const vxsi_vdb_tree *tree, const void *background);

/* Converts count values to or from halves. Narrowing fails if a finite one would not stay so. */
vxs_status vxsi_vdb_narrow(const vxsi_vdb_type *type, const uint8_t *values, size_t count,
                           uint8_t *halves);
void vxsi_vdb_widen(const vxsi_vdb_type *type, const uint8_t *halves, size_t count,
                    uint8_t *values);

/* One node. Its values have their channels side by side. */
typedef struct vxsi_vdb_node {
    size_t slots;
    const uint64_t *active;
    const uint64_t *children; /* NULL for a leaf */
    uint8_t *values;          /* when decoding, NULL passes over them without decompressing */
    uint8_t *scratch;         /* room for the values twice over */
} vxsi_vdb_node;

/* Allocates values and scratch for the node's slots, as one block that is yours to free. */
vxs_status vxsi_vdb_node_allocate(vxsi_vdb_node *node, const vxsi_vdb_coding *coding,
                                  uint8_t **block);

vxs_status vxsi_vdb_decode_values(vxsi_cursor *cursor, const vxsi_vdb_coding *coding,
                                  const vxsi_vdb_node *node);
vxs_status vxsi_vdb_encode_values(vxsi_bytes *bytes, const vxsi_vdb_coding *coding,
                                  const vxsi_vdb_node *node);

/* Copies a leaf between three channels, as a grid has them, and values that lie side by side. */
void vxsi_vdb_split_channels(void *const *channels, uint64_t leaf, size_t element_size,
                             const uint8_t *values);
void vxsi_vdb_join_channels(void *const *channels, uint64_t leaf, size_t element_size,
                            uint8_t *values);

#endif
