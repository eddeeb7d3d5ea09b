/* Reading a grid: its payload, then its tree and checksum, then its values. */
#ifndef VXSI_IO_NVDB_READER_H
#define VXSI_IO_NVDB_READER_H

#include "io/message.h"
#include "io/nvdb/nvdb.h"

/* Where a buffer is in its file. A payload may hold several in a row. */
typedef struct vxsi_nvdb_payload {
    const vxsi_source *source;
    uint64_t offset, end;
    uint64_t plain_size;
    uint64_t start, size; /* of the buffer, in the decoded payload */
    uint32_t codec;
} vxsi_nvdb_payload;

/* Adds the place of a fault, which is at that offset in the buffer, to the message. */
void vxsi_nvdb_locate_fault(const vxsi_nvdb_payload *payload, uint64_t offset);
#define VXSI_NVDB_DAMAGED(payload, offset, ...)                                                    \
    (vxsi_set_error(__VA_ARGS__), vxsi_nvdb_locate_fault(payload, offset),                         \
     (vxs_status)VXS_ERROR_FORMAT)

static inline bool vxsi_nvdb_holds(const vxsi_nvdb_payload *payload, uint64_t offset, uint64_t size)
{
    return offset <= payload->size && size <= payload->size - offset;
}

/* Decodes a range that the buffer holds, and as little else as the codec allows. */
vxs_status vxsi_nvdb_unpack(const vxsi_nvdb_payload *payload, const vxsi_threads *threads,
                            uint64_t offset, uint64_t size, void *destination);

/* The file's details are one of these for each listed grid. */
typedef struct vxsi_nvdb_entry {
    vxsi_nvdb_payload payload;
    const vxsi_nvdb_type *tree_type;
    const vxsi_nvdb_type *value_type; /* another for a channel of an index grid */
    uint64_t channel_offset, channel_count;
    uint32_t unread_blinds;
} vxsi_nvdb_entry;

typedef struct vxsi_nvdb_reader {
    const vxsi_nvdb_entry *entry;
    const vxsi_threads *threads;
    const uint8_t *buffer; /* unaligned */
    vxsi_nvdb_header header;
    vxsi_nvdb_shape shape;
    uint64_t root;
    uint32_t entry_count;

    /* What the walk finds. The leaves are in tree order. */
    uint64_t *claimed; /* a bit for every 32 bytes that belong to a node */
    uint64_t branch_counts[VXS_LEVELS];
    size_t leaf_count, leaf_capacity, tile_count, tile_capacity;
    uint64_t *leaves;
    struct vxsi_nvdb_found_tile {
        vxs_tile tile;
        uint64_t value;
    } * tiles;
} vxsi_nvdb_reader;

static inline uint64_t vxsi_nvdb_word(const vxsi_nvdb_reader *reader, uint64_t offset)
{
    uint64_t word = 0;
    memcpy(&word, reader->buffer + offset, sizeof word);
    return word;
}

static inline uint64_t vxsi_nvdb_root_entry(const vxsi_nvdb_reader *reader, uint64_t position)
{
    return reader->root + reader->shape.nodes[VXS_LEVEL_ROOT].body +
           position * reader->shape.entry_size;
}

static inline uint64_t vxsi_nvdb_slot(const vxsi_nvdb_reader *reader, int level, uint64_t node,
                                      uint32_t slot)
{
    return node + reader->shape.nodes[level].body + (uint64_t)slot * reader->shape.slot_size;
}

static inline vxsi_nvdb_leaf vxsi_nvdb_leaf_at(const vxsi_nvdb_reader *reader, uint64_t offset)
{
    vxsi_nvdb_leaf leaf;
    memcpy(&leaf, reader->buffer + offset, sizeof leaf);
    return leaf;
}

static inline uint32_t vxsi_nvdb_leaf_size(const vxsi_nvdb_reader *reader, uint64_t offset)
{
    if (reader->header.type != VXSI_NVDB_FPN) {
        return reader->shape.leaf.size;
    }
    uint8_t flags = vxsi_nvdb_leaf_at(reader, offset).flags;
    return vxsi_nvdb_quantized_size(vxsi_nvdb_width(VXSI_NVDB_FPN, flags));
}

/* Each of these needs those before it. After the walk, every node is known to lie in the buffer. */
vxs_status vxsi_nvdb_find_root(vxsi_nvdb_reader *reader);
vxs_status vxsi_nvdb_check_head(const vxsi_nvdb_reader *reader);
vxs_status vxsi_nvdb_walk(vxsi_nvdb_reader *reader);
vxs_status vxsi_nvdb_check_tail(const vxsi_nvdb_reader *reader);

/* The value of a tile or of the background, which is stored at that offset, as our grid has it. */
vxs_status vxsi_nvdb_decode_tile(const vxsi_nvdb_reader *reader, uint64_t offset, bool active,
                                 uint8_t *value);

/* A leaf's 512 elements of each channel, which are stride bytes apart. */
vxs_status vxsi_nvdb_decode_leaf(const vxsi_nvdb_reader *reader, uint64_t offset, uint8_t *elements,
                                 size_t stride);

#endif
