/* Turning stored values, codes and indices into a grid's elements. */
#include "io/nvdb/reader.h"

#include <float.h>
#include <math.h>

VXS_INLINE void split_as(const vxsi_nvdb_type *type, uint32_t stored_size, uint32_t size,
                         const uint8_t *stored, uint32_t count, uint8_t *elements, size_t stride)
{
    for (size_t channel = 0; channel < type->channels; channel++) {
        for (size_t i = 0; i < count; i++) {
            uint64_t element = 0;
            memcpy(&element, stored + (i * type->channels + channel) * stored_size, stored_size);
            if (stored_size == 2 && type->code == VXSI_NVDB_INT16) {
                element = (uint64_t)(int16_t)element;
            } else if (size == 1) {
                element = element != 0;
            }
            memcpy(elements + channel * stride + i * size, &element, size);
        }
    }
}

/* Parts the channels of count values, and widens what our grids have no type for. */
static void split(const vxsi_nvdb_type *type, const uint8_t *stored, uint32_t count,
                  uint8_t *elements, size_t stride)
{
    if (type->stored_size != type->element_size || type->element_size < 4) {
        split_as(type, type->stored_size, type->element_size, stored, count, elements, stride);
    } else if (type->channels == 1) {
        memcpy(elements, stored, (size_t)count * type->element_size);
    } else if (type->element_size == 4) {
        split_as(type, 4, 4, stored, count, elements, stride);
    } else {
        split_as(type, 8, 8, stored, count, elements, stride);
    }
}

/* Copies the channel's value at an index or, if there is no channel, the index itself. */
static vxs_status look_up(const vxsi_nvdb_reader *reader, uint64_t node, uint64_t index,
                          uint8_t *stored)
{
    const vxsi_nvdb_entry *entry = reader->entry;
    if (entry->value_type == entry->tree_type) {
        memcpy(stored, &index, sizeof index);
        return VXS_OK;
    }
    if (index >= entry->channel_count) {
        return VXSI_NVDB_DAMAGED(&entry->payload, node,
                                 "index %" PRIu64 " is past the channel's %" PRIu64 " values",
                                 index, entry->channel_count);
    }
    size_t size = (size_t)entry->value_type->stored_size * entry->value_type->channels;
    memcpy(stored, reader->buffer + entry->channel_offset + index * size, size);
    return VXS_OK;
}

vxs_status vxsi_nvdb_decode_tile(const vxsi_nvdb_reader *reader, uint64_t offset, bool active,
                                 uint8_t *value)
{
    const vxsi_nvdb_type *type = reader->entry->value_type;
    uint8_t stored[VXSI_NVDB_LARGEST_VALUE] = {active};
    if (vxsi_nvdb_is_index(reader->header.type)) {
        VXSI_TRY(look_up(reader, offset, vxsi_nvdb_word(reader, offset), stored));
    } else if (type->code != VXSI_NVDB_MASK) {
        memcpy(stored, reader->buffer + offset, reader->shape.value_size);
    }
    split(type, stored, 1, value, type->element_size);
    return VXS_OK;
}

static vxs_status decode_indices(const vxsi_nvdb_reader *reader, uint64_t offset, uint8_t *elements,
                                 size_t stride)
{
    const vxsi_nvdb_type *type = reader->entry->value_type;
    vxsi_nvdb_leaf leaf = vxsi_nvdb_leaf_at(reader, offset);
    uint64_t next = vxsi_nvdb_word(reader, offset + sizeof leaf);
    uint64_t second_word = vxsi_nvdb_word(reader, offset + sizeof leaf + sizeof next);
    bool active_only = reader->header.type == VXSI_NVDB_ON_INDEX;
    /* 32.4 has the first index in the second word, which later leaves of this type leave zero. */
    uint32_t version = reader->header.version;
    if (!active_only &&
        (version < VXSI_NVDB_VERSION(5, 0) || (version < VXSI_NVDB_VERSION(6, 0) && second_word))) {
        next = second_word;
        active_only = leaf.flags & VXSI_NVDB_LEAF_ACTIVE_ONLY;
    }
    uint8_t stored[VXS_LEAF_VOXELS * VXSI_NVDB_LARGEST_VALUE];
    size_t size = (size_t)type->stored_size * type->channels;
    for (uint32_t i = 0; i < VXS_LEAF_VOXELS; i++) {
        uint64_t index = !active_only || vxs_mask_test(&leaf.active, i) ? next++ : 0;
        VXSI_TRY(look_up(reader, offset, index, stored + i * size));
    }
    split(type, stored, VXS_LEAF_VOXELS, elements, stride);
    return VXS_OK;
}

/* Codes only come near the background, which inactive values mostly are; in a level set, with
 * either sign. */
static void restore_background(const vxsi_nvdb_reader *reader, const vxs_mask *active,
                               float quantum, float *values)
{
    float background = 0;
    memcpy(&background, reader->buffer + reader->root + reader->shape.background,
           sizeof background);
    float reach = quantum + 4 * FLT_EPSILON * fabsf(background);
    bool mirrored = reader->header.grid_class == VXS_CLASS_LEVEL_SET;
    for (uint32_t i = 0; i < VXS_LEAF_VOXELS; i++) {
        float nearest = mirrored && values[i] < 0 ? -background : background;
        if (!vxs_mask_test(active, i) && fabsf(values[i] - nearest) <= reach) {
            values[i] = nearest;
        }
    }
}

static void decode_codes(const vxsi_nvdb_reader *reader, uint64_t offset, uint8_t *elements)
{
    vxsi_nvdb_leaf leaf = vxsi_nvdb_leaf_at(reader, offset);
    vxsi_nvdb_scale scale;
    memcpy(&scale, reader->buffer + offset + sizeof leaf, sizeof scale);
    uint32_t width = vxsi_nvdb_width(reader->header.type, leaf.flags);
    uint32_t top = (1U << (1U << width)) - 1;
    float values[VXS_LEAF_VOXELS];
    for (uint32_t i = 0; i < VXS_LEAF_VOXELS; i++) {
        uint32_t bit = i << width;
        uint16_t pair = 0;
        memcpy(&pair, reader->buffer + offset + VXSI_NVDB_CODES + bit / 16 * sizeof pair,
               sizeof pair);
        values[i] = (float)((uint32_t)pair >> bit % 16 & top) * scale.quantum + scale.minimum;
    }
    restore_background(reader, &leaf.active, scale.quantum, values);
    memcpy(elements, values, sizeof values);
}

vxs_status vxsi_nvdb_decode_leaf(const vxsi_nvdb_reader *reader, uint64_t offset, uint8_t *elements,
                                 size_t stride)
{
    uint32_t code = reader->header.type;
    const uint8_t *body = reader->buffer + offset + reader->shape.leaf.body;
    if (vxsi_nvdb_is_index(code)) {
        return decode_indices(reader, offset, elements, stride);
    }
    if (vxsi_nvdb_is_quantized(code)) {
        decode_codes(reader, offset, elements);
    } else if (code == VXSI_NVDB_BOOL || code == VXSI_NVDB_MASK) {
        const uint8_t *bits = code == VXSI_NVDB_BOOL ? body : body - sizeof(vxs_mask);
        for (uint32_t i = 0; i < VXS_LEAF_VOXELS; i++) {
            elements[i] = vxsi_nvdb_bit(bits, i);
        }
    } else {
        split(reader->entry->value_type, body, VXS_LEAF_VOXELS, elements, stride);
    }
    return VXS_OK;
}
