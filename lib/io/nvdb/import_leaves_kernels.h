/* Turning a leaf's stored values, codes or indices into a grid's elements. */
#ifndef VXSI_IO_NVDB_IMPORT_LEAVES_KERNELS_H
#define VXSI_IO_NVDB_IMPORT_LEAVES_KERNELS_H

#include "io/nvdb/import_input.h"
#include "io/nvdb/quantize_kernels.h"
#include "kernel/element.h"

typedef struct vxsi_nvdb_read_leaves_args {
    vxsi_nvdb_input input;
    bool is_level_set;
    uint32_t kept_width; /* if not 0, the first channel gets codes of this width */
    vxsi_leaf_scale *scales;
    vxs_mask *masks;
    uint8_t *channels[VXSI_NVDB_MOST_CHANNELS];
} vxsi_nvdb_read_leaves_args;

VXSI_FN uint64_t vxsi_nvdb_leaf_states(const uint8_t *leaf, uint32_t x)
{
    return vxsi_nvdb_load(leaf + offsetof(vxsi_nvdb_leaf, active) + (size_t)x * 8, 8);
}

/* The first index of an index grid's leaf, and whether only its active voxels have one. */
VXSI_FN uint64_t vxsi_nvdb_first_index(const uint8_t *leaf, uint32_t type, uint32_t version,
                                       bool *active_only)
{
    uint64_t second_word = vxsi_nvdb_load(leaf + sizeof(vxsi_nvdb_leaf) + 8, 8);
    *active_only = type == VXSI_NVDB_ON_INDEX;
    /* 32.4 has the first index in the second word, which later leaves of this type leave zero. */
    if (!*active_only &&
        (version < VXSI_NVDB_VERSION(5, 0) || (version < VXSI_NVDB_VERSION(6, 0) && second_word))) {
        *active_only = leaf[offsetof(vxsi_nvdb_leaf, flags)] & VXSI_NVDB_LEAF_ACTIVE_ONLY;
        return second_word;
    }
    return vxsi_nvdb_load(leaf + sizeof(vxsi_nvdb_leaf), 8);
}

/* Stores the channel's values or, if there is no channel, the indices themselves. */
VXSI_FN void vxsi_nvdb_read_indices(const vxsi_nvdb_read_leaves_args *args, uint64_t number,
                                    const uint8_t *leaf, uint64_t offset)
{
    const vxsi_nvdb_input *input = &args->input;
    uint32_t size = input->type.element_size;
    bool active_only = false;
    uint64_t next = vxsi_nvdb_first_index(leaf, input->tree_type, input->version, &active_only);
    for (uint32_t x = 0; x < 8; x++) {
        uint64_t indexed = active_only ? vxsi_nvdb_leaf_states(leaf, x) : UINT64_MAX;
        VXSI_TEAM_FOR (i, 64) {
            uint64_t bit = (uint64_t)1 << i;
            uint64_t index = indexed & bit ? next + vxsi_popcount(indexed & (bit - 1)) : 0;
            const uint8_t *value =
                input->channel ? vxsi_nvdb_look_up(input, index, offset, VXSI_NVDB_FAULT_LEAF_INDEX)
                               : NULL;
            for (uint32_t c = 0; c < input->type.channels; c++) {
                vxsi_nvdb_store(args->channels[c] + (number * VXS_LEAF_VOXELS + x * 64 + i) * size,
                                size, value ? vxsi_nvdb_element(&input->type, value, c) : index);
            }
        }
        next += vxsi_popcount(indexed);
    }
}

VXSI_FN vxsi_quantizer vxsi_nvdb_quantizer_of(const uint8_t *leaf, uint32_t width)
{
    const uint8_t *scale = leaf + sizeof(vxsi_nvdb_leaf);
    vxsi_quantizer quantizer = {vxsi_nvdb_load_float(scale + offsetof(vxsi_nvdb_scale, minimum)),
                                vxsi_nvdb_load_float(scale + offsetof(vxsi_nvdb_scale, quantum)),
                                width};
    return quantizer;
}

VXSI_FN void vxsi_nvdb_keep_codes(const vxsi_nvdb_read_leaves_args *args, uint64_t number,
                                  const uint8_t *leaf, uint32_t width)
{
    vxsi_quantizer stored = vxsi_nvdb_quantizer_of(leaf, width);
    vxsi_packer packer =
        vxsi_packer_of(vxsi_nvdb_quantizer_of(leaf, args->kept_width),
                       vxsi_bits_float((uint32_t)args->input.background[0]), args->is_level_set,
                       args->channels[0] + (number << (6 + args->kept_width)));
    VXSI_TEAM_FOR (run, VXS_LEAF_VOXELS / VXSI_PACKED_RUN) {
        for (uint32_t place = VXSI_PACKED_RUN * run; place < VXSI_PACKED_RUN * (run + 1); place++) {
            uint32_t voxel = vxsi_voxel_at_place(place);
            vxsi_pack(&packer, place, vxsi_nvdb_leaf_states(leaf, voxel / 64) >> voxel % 64 & 1,
                      vxsi_nvdb_code_at(leaf, stored, voxel));
        }
    }
    vxsi_leaf_scale scale = vxsi_packed_scale(&packer);
    if (VXSI_LANE == 0) {
        args->scales[number] = scale;
    }
}

VXSI_FN void vxsi_nvdb_read_codes(const vxsi_nvdb_read_leaves_args *args, uint64_t number,
                                  const uint8_t *leaf, uint32_t width)
{
    vxsi_quantizer quantizer = vxsi_nvdb_quantizer_of(leaf, width);
    float background = vxsi_bits_float((uint32_t)args->input.background[0]);
    float *values = (float *)args->channels[0] + number * VXS_LEAF_VOXELS;
    for (uint32_t row = 0; row < VXS_LEAF_VOXELS; row += 32) {
        uint32_t active = (uint32_t)(vxsi_nvdb_leaf_states(leaf, row / 64) >> row % 64);
        uint32_t codes[VXSI_SHARE];
        VXSI_TEAM_FOR (i, 32) {
            codes[VXSI_OWN(i)] = vxsi_nvdb_code_at(leaf, quantizer, row + i);
        }
        float *own = values + row;
        VXSI_TEAM_FOR (i, 32) {
            float value = vxsi_canonical(vxsi_code_value(quantizer, codes[VXSI_OWN(i)]));
            float restored =
                vxsi_restored(value, quantizer.quantum, background, args->is_level_set);
            own[i] = active >> i & 1 ? value : restored;
        }
    }
}

/* De-interleaves the channels. The size is an element's, or 0 if it must be widened. */
VXSI_FN void vxsi_nvdb_split(const vxsi_nvdb_read_leaves_args *args, uint32_t size, uint64_t number,
                             const uint8_t *body)
{
    const vxsi_nvdb_type *type = &args->input.type;
    uint32_t to_size = size ? size : type->element_size;
    for (uint32_t c = 0; c < type->channels; c++) {
        uint8_t *elements = args->channels[c] + number * VXS_LEAF_VOXELS * to_size;
        VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
            const uint8_t *value = body + (size_t)i * args->input.layout.value_size;
            vxsi_nvdb_store(elements + (size_t)i * to_size, to_size,
                            size ? vxsi_nvdb_load(value + (size_t)c * size, size)
                                 : vxsi_nvdb_element(type, value, c));
        }
    }
}

VXSI_FN void vxsi_nvdb_read_values(const vxsi_nvdb_read_leaves_args *args, uint64_t number,
                                   const uint8_t *body)
{
    const vxsi_nvdb_type *type = &args->input.type;
    uint32_t size = type->element_size;
    uint8_t *elements = args->channels[0] + number * VXS_LEAF_VOXELS * size;
    if (size == 1) {
        const uint8_t *bits = type->code == VXSI_NVDB_BOOL ? body : body - sizeof(vxs_mask);
        VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
            elements[i] = bits[i / 8] >> i % 8 & 1;
        }
    } else if (type->stored_size != size) {
        vxsi_nvdb_split(args, 0, number, body);
    } else if (type->channels == 1) {
        vxsi_leaf_copy(elements, body, size);
    } else if (size == 4) {
        vxsi_nvdb_split(args, 4, number, body);
    } else {
        vxsi_nvdb_split(args, 8, number, body);
    }
}

VXSI_TEAM_KERNEL(nvdb_read_leaves, const vxsi_nvdb_read_leaves_args *args, uint64_t item)
{
    const vxsi_nvdb_input *input = &args->input;
    vxsi_nvdb_node node = input->nodes[item];
    uint64_t number = node.number - input->first_number;
    const uint8_t *leaf = vxsi_nvdb_node_bytes(input, item);
    uint64_t moved = (vxsi_nvdb_load(leaf, 4) ^ (uint32_t)node.origin.x) |
                     (vxsi_nvdb_load(leaf + 4, 4) ^ (uint32_t)node.origin.y) |
                     (vxsi_nvdb_load(leaf + 8, 4) ^ (uint32_t)node.origin.z);
    if (moved >> 3) {
        vxsi_nvdb_note_fault(input, node.offset, VXSI_NVDB_FAULT_ELSEWHERE);
    }
    VXSI_TEAM_FOR (x, 8) {
        args->masks[number].words[x] = vxsi_nvdb_leaf_states(leaf, x);
    }
    if (vxsi_nvdb_is_index(input->tree_type)) {
        vxsi_nvdb_read_indices(args, number, leaf, node.offset);
    } else if (!vxsi_nvdb_is_quantized(input->tree_type)) {
        vxsi_nvdb_read_values(args, number, leaf + input->layout.leaf.body);
    } else {
        uint32_t width = vxsi_nvdb_width(input->tree_type, leaf[offsetof(vxsi_nvdb_leaf, flags)]);
        if (width > VXSI_NVDB_MOST_WIDTH) {
            vxsi_nvdb_note_fault(input, node.offset, VXSI_NVDB_FAULT_WIDTH);
        } else if (vxsi_nvdb_quantized_size(width) > node.size) {
            vxsi_nvdb_note_fault(input, node.offset, VXSI_NVDB_FAULT_SIZE);
        } else if (!args->kept_width) {
            vxsi_nvdb_read_codes(args, number, leaf, width);
        } else if (vxsi_nvdb_quantizer_of(leaf, width).quantum < 0) {
            vxsi_nvdb_note_fault(input, node.offset, VXSI_NVDB_FAULT_QUANTUM);
        } else {
            vxsi_nvdb_keep_codes(args, number, leaf, width);
        }
    }
}

#endif
