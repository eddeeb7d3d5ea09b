/* What encoding and decoding share: moving values about, and changing their width and sign. */
#include "io/vdb/nodes.h"

#include "grid/desc.h"
#include "kernel/half.h"

#include <math.h>

vxsi_vdb_coding vxsi_vdb_coding_of(const vxsi_vdb_tree *tree, const void *background)
{
    const vxsi_vdb_type *type = tree->type;
    vxsi_vdb_coding coding = {.type = type,
                              .codec = vxsi_vdb_codec_of(tree),
                              .active_only = tree->flags & VXSI_VDB_FLAG_ACTIVE_ONLY,
                              .is_old = tree->is_old,
                              .narrow = tree->half_suffix && vxsi_vdb_can_narrow(type),
                              .value_size = (size_t)type->element_size * type->channels};
    coding.stored_size = coding.narrow ? sizeof(uint16_t) * type->channels : coding.value_size;
    memcpy(coding.background, background, coding.value_size);
    memcpy(coding.minus_background, background, coding.value_size);
    for (size_t at = 0; at < coding.value_size; at += type->element_size) {
        vxsi_negate_element(vxsi_vdb_is_bits(type) ? VXS_TYPE_BOOL : type->element,
                            coding.minus_background + at);
    }
    return coding;
}

vxs_status vxsi_vdb_narrow(const vxsi_vdb_type *type, const uint8_t *values, size_t count,
                           uint8_t *halves)
{
    enum { HALF_MAGNITUDE = 0x7FFF, HALF_INFINITY = 0x7C00 };
    bool doubles = type->element == VXS_TYPE_DOUBLE;
    for (size_t i = 0, elements = count * type->channels; i < elements; i++) {
        double wide = 0;
        float single = 0;
        if (doubles) {
            memcpy(&wide, values + i * sizeof wide, sizeof wide);
            single = (float)wide;
        } else {
            memcpy(&single, values + i * sizeof single, sizeof single);
        }
        uint16_t half = vxsi_float_to_half(single);
        if ((half & HALF_MAGNITUDE) == HALF_INFINITY) {
            wide = doubles ? wide : (double)single;
            if (isfinite(wide)) {
                return VXSI_FAIL(VXS_ERROR_RANGE,
                                 "the value %g overflows half storage, which ends at 65504", wide);
            }
        }
        memcpy(halves + i * sizeof half, &half, sizeof half);
    }
    return VXS_OK;
}

void vxsi_vdb_widen(const vxsi_vdb_type *type, const uint8_t *halves, size_t count, uint8_t *values)
{
    bool doubles = type->element == VXS_TYPE_DOUBLE;
    for (size_t i = 0, elements = count * type->channels; i < elements; i++) {
        uint16_t half = 0;
        memcpy(&half, halves + i * sizeof half, sizeof half);
        float single = vxsi_half_to_float(half);
        if (doubles) {
            double wide = (double)single;
            memcpy(values + i * sizeof wide, &wide, sizeof wide);
        } else {
            memcpy(values + i * sizeof single, &single, sizeof single);
        }
    }
}

vxs_status vxsi_vdb_node_allocate(vxsi_vdb_node *node, const vxsi_vdb_coding *coding,
                                  uint8_t **block)
{
    size_t size = node->slots * coding->value_size;
    VXSI_TRY(VXSI_NEW(*block, 3 * size));
    node->values = *block;
    node->scratch = *block + size;
    return VXS_OK;
}

VXSI_INLINE void copy_strided(uint8_t *to, size_t to_stride, const uint8_t *from,
                              size_t from_stride, size_t size)
{
    for (size_t i = 0; i < VXS_LEAF_VOXELS; i++) {
        memcpy(to + i * to_stride * size, from + i * from_stride * size, size);
    }
}

void vxsi_vdb_split_channels(void *const *channels, uint64_t leaf, size_t element_size,
                             const uint8_t *values)
{
    for (size_t channel = 0; channel < 3; channel++) {
        uint8_t *elements = (uint8_t *)channels[channel] + leaf * VXS_LEAF_VOXELS * element_size;
        VXSI_VDB_WITH_SIZE(element_size, copy_strided, elements, 1, values + channel * element_size,
                           3);
    }
}

void vxsi_vdb_join_channels(void *const *channels, uint64_t leaf, size_t element_size,
                            uint8_t *values)
{
    for (size_t channel = 0; channel < 3; channel++) {
        const uint8_t *elements =
            (const uint8_t *)channels[channel] + leaf * VXS_LEAF_VOXELS * element_size;
        VXSI_VDB_WITH_SIZE(element_size, copy_strided, values + channel * element_size, 3, elements,
                           1);
    }
}
