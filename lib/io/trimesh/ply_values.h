/* From a PLY file's numbers to an attribute's. */
#ifndef VXSI_IO_TRIMESH_PLY_VALUES_H
#define VXSI_IO_TRIMESH_PLY_VALUES_H

#include "io/trimesh/ply.h"

static inline uint64_t vxsi_ply_bits(const uint8_t *bytes, size_t size, bool big_endian)
{
    uint64_t bits = 0;
    memcpy(&bits, bytes, size);
    return big_endian ? __builtin_bswap64(bits) >> (64 - 8 * size) : bits;
}

static inline double vxsi_ply_decode(const vxsi_ply_type *type, const uint8_t *bytes,
                                     bool big_endian)
{
    uint64_t bits = type->size == 4   ? vxsi_ply_bits(bytes, 4, big_endian)
                    : type->size == 1 ? vxsi_ply_bits(bytes, 1, big_endian)
                    : type->size == 8 ? vxsi_ply_bits(bytes, 8, big_endian)
                                      : vxsi_ply_bits(bytes, 2, big_endian);
    if (type->kind != VXSI_PLY_REAL) {
        uint64_t sign = UINT64_C(1) << (8 * type->size - 1);
        return type->kind == VXSI_PLY_SIGNED ? (double)(int64_t)((bits ^ sign) - sign)
                                             : (double)bits;
    }
    float narrow = 0;
    double wide = 0;
    memcpy(&narrow, &bits, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return type->size == sizeof narrow ? narrow : wide;
}

/* One reason serves for both faults, so that it does not depend on which thread comes first. */
#define VXSI_PLY_MISFIT "it has a value that its type cannot hold, or lists of different lengths"

/* One channel of a column, from some vertex on. A value that it cannot hold spoils the column. */
typedef struct vxsi_ply_slot {
    vxsi_column *column;
    uint64_t vertex;
    uint32_t channel;
} vxsi_ply_slot;

/* Stores the values of count vertices, which lie a stride apart in a binary file. */
void vxsi_ply_store_bytes(vxsi_ply_slot slot, const vxsi_ply_type *type, bool big_endian,
                          const uint8_t *bytes, size_t stride, uint64_t count);

/* Stores the line's next word. */
void vxsi_ply_store_word(vxsi_ply_slot slot, vxsi_text *text);

#endif
