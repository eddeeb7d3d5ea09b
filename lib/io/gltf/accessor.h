/* An accessor: an array of numbers or vectors in a buffer. All its bounds are checked when it is
 * opened, and any thread may then read any element. */
#ifndef VXSI_IO_GLTF_ACCESSOR_H
#define VXSI_IO_GLTF_ACCESSOR_H

#include "io/gltf/gltf.h"

#ifdef HAVE_GLTF

typedef struct vxsi_accessor {
    const uint8_t *bytes; /* NULL if it is zeros */
    uint64_t count, stride;
    uint64_t type;
    size_t size, width; /* of a number, and how many an element has */
    bool is_index, is_normalized;

    /* Elements that replace those. Their indices rise. */
    const uint8_t *sparse_indices, *sparse_values;
    uint64_t sparse_count;
    size_t sparse_index_size;
} vxsi_accessor;

/* A width of 1 asks for indices, which are unsigned; 3 or 4 for vectors of any type. */
vxs_status vxsi_accessor_open(vxsi_gltf *gltf, const json_t *index, size_t width,
                              vxsi_accessor *accessor);

/* For 1 to 4 numbers of any type. */
vxs_status vxsi_accessor_open_values(vxsi_gltf *gltf, const json_t *index, size_t width,
                                     vxsi_accessor *accessor);

const uint8_t *vxsi_sparse_element(const vxsi_accessor *accessor, uint64_t element);

static inline const uint8_t *vxsi_accessor_element(const vxsi_accessor *accessor, uint64_t element)
{
    static const uint8_t zeros[4 * sizeof(float)] = {0};
    const uint8_t *found = accessor->sparse_count ? vxsi_sparse_element(accessor, element) : NULL;
    return found ? found : accessor->bytes ? accessor->bytes + element * accessor->stride : zeros;
}

static inline uint32_t vxsi_load_unsigned(const uint8_t *at, size_t size)
{
    if (size == sizeof(uint32_t)) {
        uint32_t value = 0;
        memcpy(&value, at, sizeof value);
        return value;
    }
    return size == 1 ? at[0] : at[0] | (uint32_t)at[1] << 8;
}

static inline uint32_t vxsi_accessor_index(const vxsi_accessor *accessor, uint64_t element)
{
    return vxsi_load_unsigned(vxsi_accessor_element(accessor, element), accessor->size);
}

void vxsi_accessor_vector(const vxsi_accessor *accessor, uint64_t element, double *vector);

#endif
#endif
