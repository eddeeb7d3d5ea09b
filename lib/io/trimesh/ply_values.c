#include "io/trimesh/ply_values.h"

#include "kernel/element.h"

#include <errno.h>

static uint8_t *place_of(vxsi_ply_slot slot, size_t size)
{
    return slot.column->values + slot.vertex * slot.column->vertex_bytes + slot.channel * size;
}

static void store_number(vxsi_ply_slot slot, double number)
{
    const vxs_attribute *desc = &slot.column->attribute->desc;
    const vxs_type_info *type = vxs_type_info_of(desc->type);
    double end = desc->role == VXS_ROLE_STRING ? (double)desc->string_count : type->max + 1;
    if (type->kind != VXS_KIND_REAL &&
        !(number >= type->min && number < end && number == (double)(int64_t)number)) {
        vxsi_column_spoil(slot.column, VXSI_PLY_MISFIT);
    }
    vxsi_element_cast(place_of(slot, type->size), desc->type, &number, VXS_TYPE_DOUBLE);
}

static inline __attribute__((always_inline)) void copy_values(vxsi_ply_slot slot, size_t size,
                                                              bool big_endian, const uint8_t *bytes,
                                                              size_t stride, uint64_t count)
{
    uint8_t *to = place_of(slot, size);
    size_t step = slot.column->vertex_bytes;
    for (uint64_t i = 0; i < count; i++) {
        memcpy(to + i * step, &(uint64_t){vxsi_ply_bits(bytes + i * stride, size, big_endian)},
               size);
    }
}

void vxsi_ply_store_bytes(vxsi_ply_slot slot, const vxsi_ply_type *type, bool big_endian,
                          const uint8_t *bytes, size_t stride, uint64_t count)
{
    const vxs_attribute *desc = &slot.column->attribute->desc;
    if (desc->type != type->own || desc->role == VXS_ROLE_STRING) {
        for (uint64_t i = 0; i < count; i++, slot.vertex++) {
            store_number(slot, vxsi_ply_decode(type, bytes + i * stride, big_endian));
        }
    } else if (type->size == 4) {
        copy_values(slot, 4, big_endian, bytes, stride, count);
    } else if (type->size == 1) {
        copy_values(slot, 1, big_endian, bytes, stride, count);
    } else {
        copy_values(slot, type->size, big_endian, bytes, stride, count);
    }
}

/* A double would round it. An unsigned one keeps its bits, as it does in a binary file. */
static bool store_long_integer(vxsi_ply_slot slot, vxsi_text *text)
{
    char *word = vxsi_skip_blanks(text->rest), *end = NULL;
    errno = 0;
    uint64_t bits = *word == '-' ? (uint64_t)strtoll(word, &end, 10) : strtoull(word, &end, 10);
    if (errno || !vxsi_ends_word(*end)) {
        return false;
    }
    memcpy(place_of(slot, sizeof bits), &bits, sizeof bits);
    text->rest = end;
    return true;
}

void vxsi_ply_store_word(vxsi_ply_slot slot, vxsi_text *text)
{
    vxs_type type = slot.column->attribute->desc.type;
    double number = 0;
    if (type == VXS_TYPE_INT64 && store_long_integer(slot, text)) {
        return;
    }
    bool is_real = type == VXS_TYPE_FLOAT || type == VXS_TYPE_DOUBLE;
    if ((is_real ? vxsi_text_real(text, &number) : vxsi_text_whole_number(text, &number)) !=
        VXS_OK) {
        vxsi_column_spoil(slot.column, VXSI_PLY_MISFIT);
    } else if (type == VXS_TYPE_FLOAT) {
        memcpy(place_of(slot, sizeof(float)), &(float){vxsi_canonical((float)number)},
               sizeof(float));
    } else {
        store_number(slot, number);
    }
}
