/* Writing every byte of the upper nodes, the lower nodes and the root's entries. They are the nodes
 * and keys of the grid's index, in the same order. */
#ifndef VXSI_IO_NVDB_EXPORT_BRANCHES_KERNELS_H
#define VXSI_IO_NVDB_EXPORT_BRANCHES_KERNELS_H

#include "io/nvdb/export_stats_kernels.h"

#include <float.h>

typedef struct vxsi_nvdb_write_branches_args {
    vxsi_nvdb_output output;
    vxsi_nvdb_level of;
    const vxsi_nvdb_stats *node_stats; /* of this level's nodes */
    vxsi_nvdb_tree_layout layout;
    uint64_t children_at; /* from this level's first node to the next level's */
    bool is_quantized;
} vxsi_nvdb_write_branches_args;

VXSI_FN vxsi_nvdb_value vxsi_nvdb_tile_value(const vxsi_nvdb_write_branches_args *args,
                                             vxsi_ref ref)
{
    vxsi_nvdb_value value = vxsi_nvdb_value_at(&args->of.tiles, vxsi_ref_tile(ref));
    if (args->is_quantized && !(fabsf(vxsi_bits_float((uint32_t)value.words[0])) <= FLT_MAX)) {
        vxsi_total_max(&args->of.totals, 0, VXSI_NVDB_TOTAL_BAD_TILE, 1);
    }
    return value;
}

/* From a node to one of its children. */
VXSI_FN uint64_t vxsi_nvdb_link(const vxsi_nvdb_write_branches_args *args, uint64_t node,
                                uint32_t child)
{
    int level = args->of.level;
    uint64_t offset = level == VXSI_LEVEL_LOWER
                          ? args->of.children[child].offset
                          : (uint64_t)child * args->layout.nodes[level + 1].size;
    return args->children_at + offset - node * args->layout.nodes[level].size;
}

VXSI_FN void vxsi_nvdb_write_branch_head(const vxsi_nvdb_write_branches_args *args, uint64_t number,
                                         uint8_t *node)
{
    const vxsi_nvdb_stats *stats = &args->node_stats[number];
    const vxsi_nvdb_node_layout *fields = &args->layout.nodes[args->of.level];
    vxs_box box = stats->box;
    if (!stats->count) {
        /* An empty box that still tells where the node is. */
        box.max = args->of.nodes[number];
        box.min = vxsi_coord_sum(box.max, vxs_coord_of(1, 1, 1));
    }
    vxsi_nvdb_store_coord(node, box.min);
    vxsi_nvdb_store_coord(node + sizeof box.min, box.max);
    vxsi_nvdb_store(node + offsetof(vxsi_nvdb_branch, flags), 8,
                    stats->count ? VXSI_NVDB_NODE_HAS_BOX : VXSI_NVDB_NODE_SKIP);
    vxsi_nvdb_clear(node, fields->min, fields->body);
    vxsi_nvdb_stats_store(stats, &args->layout, fields, node);
}

VXSI_FN void vxsi_nvdb_store_slot(uint8_t *slot, uint32_t size, const vxsi_nvdb_value *value)
{
    VXSI_UNROLL
    for (uint32_t i = 0; i < VXSI_NVDB_MOST_CHANNELS; i++) {
        if (i * 8 < size) {
            vxsi_nvdb_store(slot + (size_t)i * 8, 8, value->words[i]);
        }
    }
}

/* An item is 64 slots. */
VXSI_TEAM_KERNEL(nvdb_write_branches, const vxsi_nvdb_write_branches_args *args, uint64_t item)
{
    int level = args->of.level;
    uint32_t words = vxsi_nvdb_slots(level) / 64;
    uint64_t number = args->output.first + item / words;
    uint64_t own = item % words;
    uint64_t position = number * words + own;
    vxsi_index_word word = args->of.index.words[level][position];
    uint8_t *node = vxsi_nvdb_output_node(&args->output, number);
    uint32_t size = args->layout.slot_size;
    uint8_t *slots = node + args->layout.nodes[level].body + own * 64 * size;
    vxsi_nvdb_value background = vxsi_nvdb_tile_value(args, VXSI_REF_BACKGROUND);
    vxsi_nvdb_value inside = vxsi_nvdb_tile_value(args, VXSI_REF_INSIDE);
    VXSI_TEAM_FOR (i, 64) {
        uint8_t *slot = slots + (size_t)i * size;
        if ((word.child | word.stored) >> i & 1) {
            vxsi_ref ref = vxsi_index_slot(&args->of.index, level, position * 64 + i);
            vxsi_nvdb_value value = {{0, 0, 0, 0}};
            if (vxsi_is_leaf(ref)) {
                value.words[0] = vxsi_nvdb_link(args, number, ref);
            } else {
                value = vxsi_nvdb_tile_value(args, ref);
            }
            vxsi_nvdb_store_slot(slot, size, &value);
        } else if (word.flag >> i & 1) {
            vxsi_nvdb_store_slot(slot, size, &inside);
        } else {
            vxsi_nvdb_store_slot(slot, size, &background);
        }
    }
    if (VXSI_LANE == 0) {
        vxsi_nvdb_store(node + sizeof(vxsi_nvdb_branch) + own * 8, 8, word.stored & word.flag);
        vxsi_nvdb_store(node + vxsi_nvdb_child_mask(level) + own * 8, 8, word.child);
        if (own == 0) {
            vxsi_nvdb_write_branch_head(args, number, node);
        }
    }
}

VXSI_ITEM_KERNEL(nvdb_write_entries, const vxsi_nvdb_write_branches_args *args, uint64_t item)
{
    uint64_t slot = args->output.first + item;
    uint8_t *entry = vxsi_nvdb_output_node(&args->output, slot);
    vxsi_ref ref = vxsi_index_slot(&args->of.index, VXSI_LEVEL_ROOT, slot);
    vxsi_nvdb_store(entry + VXSI_NVDB_ENTRY_KEY, 8,
                    vxsi_nvdb_root_key(vxsi_key_origin(args->of.index.keys[slot])));
    vxsi_nvdb_store(entry + VXSI_NVDB_ENTRY_CHILD, 8,
                    vxsi_is_leaf(ref) ? vxsi_nvdb_link(args, 0, ref) : 0);
    vxsi_nvdb_clear(entry, VXSI_NVDB_ENTRY_STATE, args->layout.entry_size);
    if (!vxsi_is_leaf(ref)) {
        vxsi_nvdb_store(entry + VXSI_NVDB_ENTRY_STATE, 4, vxsi_is_active_tile(ref));
        vxsi_nvdb_store_value(entry + args->layout.entry_value, args->layout.value_size,
                              vxsi_nvdb_tile_value(args, ref));
    }
}

#endif
