/* A run of a buffer's nodes, as a kernel reads them. Each is known to lie in the buffer, apart from
 * the others; what it holds is not trusted. */
#ifndef VXSI_IO_NVDB_IMPORT_INPUT_H
#define VXSI_IO_NVDB_IMPORT_INPUT_H

#include "io/nvdb/bytes.h"
#include "kernel/totals.h"

/* An upper node, a lower node, a leaf, or a root entry that holds a tile. */
typedef struct vxsi_nvdb_node {
    uint64_t offset;
    uint64_t link;    /* the offset of the slot that names it */
    vxs_coord origin; /* from the parent: NanoVDB leaves none in a branch with no active voxel */
    uint32_t size;    /* of an FpN leaf, the most that it may have */
    uint64_t number;  /* among its level's, in tree order */
} vxsi_nvdb_node;

typedef struct vxsi_nvdb_input {
    const uint8_t *bytes; /* of the buffer, from the run's first node on */
    const vxsi_nvdb_node *nodes;
    uint64_t first_number; /* of all the device's nodes */
    int level;             /* VXSI_LEVELS for leaves */

    uint32_t tree_type, version;
    vxsi_nvdb_tree_layout layout;
    vxsi_nvdb_type type;    /* of the values, which for an index grid may be a channel's */
    const uint8_t *channel; /* NULL if the values are in the tree */
    uint64_t channel_count;
    uint64_t background[VXSI_NVDB_MOST_CHANNELS], inside[VXSI_NVDB_MOST_CHANNELS];
    vxsi_totals faults;
} vxsi_nvdb_input;

typedef enum vxsi_nvdb_fault {
    VXSI_NVDB_FAULT_TILE_INDEX,
    VXSI_NVDB_FAULT_WIDTH,
    VXSI_NVDB_FAULT_SIZE,
    VXSI_NVDB_FAULT_ELSEWHERE,
    VXSI_NVDB_FAULT_LEAF_INDEX,
    VXSI_NVDB_FAULT_QUANTUM,
    VXSI_NVDB_FAULT_KINDS = 8
} vxsi_nvdb_fault;

/* The offset is a multiple of 8, which leaves room for the kind. The complement lets a maximum
 * find the earliest fault. */
VXSI_FN void vxsi_nvdb_note_fault(const vxsi_nvdb_input *input, uint64_t offset,
                                  vxsi_nvdb_fault fault)
{
    vxsi_total_max(&input->faults, 0, 0, ~(offset + (uint64_t)fault));
}

VXSI_FN const uint8_t *vxsi_nvdb_node_bytes(const vxsi_nvdb_input *input, uint64_t in_run)
{
    return input->bytes + (input->nodes[in_run].offset - input->nodes[0].offset);
}

/* One element of a stored value, widened to what our grids have a type for. */
VXSI_FN uint64_t vxsi_nvdb_element(const vxsi_nvdb_type *type, const uint8_t *value, uint32_t c)
{
    uint64_t element = vxsi_nvdb_load(value + (size_t)c * type->stored_size, type->stored_size);
    if (type->code == VXSI_NVDB_INT16) {
        return element & 0x8000U ? element | 0xffff0000U : element;
    }
    return type->element_size == 1 ? (uint64_t)(element != 0) : element;
}

/* The channel's value at an index. A bad one is a fault at that offset, and gives the first. */
VXSI_FN const uint8_t *vxsi_nvdb_look_up(const vxsi_nvdb_input *input, uint64_t index,
                                         uint64_t offset, vxsi_nvdb_fault fault)
{
    if (index >= input->channel_count) {
        vxsi_nvdb_note_fault(input, offset, fault);
        index = 0;
    }
    return input->channel + index * input->type.stored_size * input->type.channels;
}

#endif
