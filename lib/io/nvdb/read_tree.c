/* Following a buffer's offsets to its tiles and leaves. */
#include "io/nvdb/reader.h"

typedef struct root_entry {
    vxs_coord origin;
    uint64_t offset;
} root_entry;

#define DAMAGED(offset, ...) VXSI_NVDB_DAMAGED(&reader->entry->payload, offset, __VA_ARGS__)

static vxs_status check_place(const vxsi_nvdb_reader *reader, uint64_t link, uint64_t node,
                              uint64_t size)
{
    if (node < sizeof reader->header || !vxsi_nvdb_holds(&reader->entry->payload, node, size)) {
        return DAMAGED(link, "a node lies outside the grid");
    }
    return node % VXSI_NVDB_ALIGNMENT ? DAMAGED(link, "a node is misaligned") : VXS_OK;
}

/* No byte may belong to two nodes, so a walk takes time and memory in proportion to the buffer. */
static vxs_status claim(vxsi_nvdb_reader *reader, uint64_t link, uint64_t node, uint64_t size)
{
    VXSI_TRY(check_place(reader, link, node, size));
    uint64_t end = (node + size) / VXSI_NVDB_ALIGNMENT;
    for (uint64_t unit = node / VXSI_NVDB_ALIGNMENT; unit < end;) {
        uint64_t count = VXSI_MIN(end - unit, 64 - unit % 64);
        uint64_t bits = UINT64_MAX >> (64 - count) << unit % 64;
        if (reader->claimed[unit / 64] & bits) {
            return DAMAGED(link, "a node is shared, or overlaps another");
        }
        reader->claimed[unit / 64] |= bits;
        unit += count;
    }
    return VXS_OK;
}

static vxs_status add_tile(vxsi_nvdb_reader *reader, int level, vxs_coord origin, bool active,
                           uint64_t value)
{
    VXSI_TRY(vxsi_reserve(&reader->tiles, &reader->tile_capacity, reader->tile_count + 1,
                          sizeof *reader->tiles));
    reader->tiles[reader->tile_count++] =
        (struct vxsi_nvdb_found_tile){{origin, 1U << vxs_slot_shift(level), active}, value};
    return VXS_OK;
}

static bool is_background(const vxsi_nvdb_reader *reader, uint64_t value)
{
    return reader->header.type == VXSI_NVDB_MASK ||
           memcmp(reader->buffer + value, reader->buffer + reader->root + reader->shape.background,
                  reader->shape.value_size) == 0;
}

static vxs_status add_leaf(vxsi_nvdb_reader *reader, uint64_t link, uint64_t node, vxs_coord origin)
{
    VXSI_TRY(check_place(reader, link, node, reader->shape.leaf.size));
    vxsi_nvdb_leaf leaf = vxsi_nvdb_leaf_at(reader, node);
    if (reader->header.type == VXSI_NVDB_FPN &&
        vxsi_nvdb_width(VXSI_NVDB_FPN, leaf.flags) > VXSI_NVDB_MOST_WIDTH) {
        return DAMAGED(node, "a leaf's codes have more than 16 bits");
    }
    VXSI_TRY(claim(reader, link, node, vxsi_nvdb_leaf_size(reader, node)));
    if ((leaf.low.x & ~7) != origin.x || (leaf.low.y & ~7) != origin.y ||
        (leaf.low.z & ~7) != origin.z) {
        return DAMAGED(node, "the leaf at (%d, %d, %d) says that it is elsewhere", origin.x,
                       origin.y, origin.z);
    }
    VXSI_TRY(vxsi_reserve(&reader->leaves, &reader->leaf_capacity, reader->leaf_count + 1,
                          sizeof *reader->leaves));
    reader->leaves[reader->leaf_count++] = node;
    return VXS_OK;
}

static vxs_coord slot_origin(int level, vxs_coord origin, uint32_t slot)
{
    uint32_t bits = vxsi_nvdb_slot_bits(level);
    uint32_t last = (1U << bits) - 1;
    uint32_t shift = vxs_slot_shift(level);
    return vxs_coord_of(origin.x + (int32_t)(slot >> 2 * bits << shift),
                        origin.y + (int32_t)((slot >> bits & last) << shift),
                        origin.z + (int32_t)((slot & last) << shift));
}

/* The origin comes from the parent, since NanoVDB leaves none in a branch with no active voxel. */
/* NOLINTNEXTLINE(misc-no-recursion): two levels deep */
static vxs_status walk_branch(vxsi_nvdb_reader *reader, int level, uint64_t link, uint64_t node,
                              vxs_coord origin)
{
    VXSI_TRY(claim(reader, link, node, reader->shape.nodes[level].size));
    reader->branch_counts[level]++;
    const uint8_t *active_mask = reader->buffer + node + sizeof(vxsi_nvdb_branch);
    const uint8_t *child_mask = reader->buffer + node + vxsi_nvdb_child_mask(level);
    for (uint32_t slot = 0; slot < vxsi_nvdb_slots(level); slot++) {
        uint64_t place = vxsi_nvdb_slot(reader, level, node, slot);
        bool active = vxsi_nvdb_bit(active_mask, slot);
        if (vxsi_nvdb_bit(child_mask, slot)) {
            uint64_t child = node + vxsi_nvdb_word(reader, place);
            vxs_coord at = slot_origin(level, origin, slot);
            VXSI_TRY(level == VXS_LEVEL_LOWER ? add_leaf(reader, place, child, at)
                                              : walk_branch(reader, level + 1, place, child, at));
        } else if (active || !is_background(reader, place)) {
            VXSI_TRY(add_tile(reader, level, slot_origin(level, origin, slot), active, place));
        }
    }
    return VXS_OK;
}

vxs_status vxsi_nvdb_find_root(vxsi_nvdb_reader *reader)
{
    uint64_t tree = offsetof(vxsi_nvdb_header, tree);
    reader->root = tree + reader->header.tree.offsets[VXSI_NVDB_ROOT];
    VXSI_TRY(check_place(reader, tree, reader->root, reader->shape.nodes[VXS_LEVEL_ROOT].size));
    vxsi_nvdb_root root;
    memcpy(&root, reader->buffer + reader->root, sizeof root);
    reader->entry_count = root.entry_count;
    VXSI_TRY(VXSI_NEW(reader->claimed, reader->header.size / VXSI_NVDB_ALIGNMENT / 64 + 1));
    return claim(reader, reader->root, reader->root,
                 vxsi_nvdb_root_entry(reader, root.entry_count) - reader->root);
}

static int compare_entries(const void *a, const void *b)
{
    uint64_t first = vxs_root_key(((const root_entry *)a)->origin);
    uint64_t second = vxs_root_key(((const root_entry *)b)->origin);
    return (first > second) - (first < second);
}

static vxs_status sort_entries(const vxsi_nvdb_reader *reader, root_entry *entries)
{
    for (uint32_t i = 0; i < reader->entry_count; i++) {
        uint64_t offset = vxsi_nvdb_root_entry(reader, i);
        uint64_t key = vxsi_nvdb_word(reader, offset + VXSI_NVDB_ENTRY_KEY);
        vxs_coord origin = {(int32_t)(key >> 42 << 12), (int32_t)(key >> 21 << 12),
                            (int32_t)(key << 12)};
        if (vxsi_nvdb_root_key(origin) != key) {
            return DAMAGED(offset, "a root key names no place");
        }
        entries[i] = (root_entry){origin, offset};
    }
    qsort(entries, reader->entry_count, sizeof *entries, compare_entries);
    for (uint32_t i = 1; i < reader->entry_count; i++) {
        if (compare_entries(&entries[i - 1], &entries[i]) == 0) {
            return DAMAGED(VXSI_MAX(entries[i - 1].offset, entries[i].offset),
                           "a root key is repeated");
        }
    }
    return VXS_OK;
}

vxs_status vxsi_nvdb_walk(vxsi_nvdb_reader *reader)
{
    VXSI_FREED root_entry *entries = NULL;
    VXSI_TRY(VXSI_NEW(entries, reader->entry_count));
    VXSI_TRY(sort_entries(reader, entries));
    for (uint32_t i = 0; i < reader->entry_count; i++) {
        uint64_t offset = entries[i].offset;
        uint64_t child = vxsi_nvdb_word(reader, offset + VXSI_NVDB_ENTRY_CHILD);
        bool active = (uint32_t)vxsi_nvdb_word(reader, offset + VXSI_NVDB_ENTRY_STATE) != 0;
        uint64_t value = offset + reader->shape.entry_value;
        if (child) {
            VXSI_TRY(walk_branch(reader, VXS_LEVEL_UPPER, offset + VXSI_NVDB_ENTRY_CHILD,
                                 reader->root + child, entries[i].origin));
        } else if (active || !is_background(reader, value)) {
            VXSI_TRY(add_tile(reader, VXS_LEVEL_ROOT, entries[i].origin, active, value));
        }
    }
    const uint32_t *counts = reader->header.tree.node_counts;
    if (counts[VXSI_NVDB_LEAVES] != reader->leaf_count ||
        counts[VXSI_NVDB_LOWERS] != reader->branch_counts[VXS_LEVEL_LOWER] ||
        counts[VXSI_NVDB_UPPERS] != reader->branch_counts[VXS_LEVEL_UPPER]) {
        return DAMAGED(offsetof(vxsi_nvdb_header, tree.node_counts),
                       "the tree does not have as many nodes as it says");
    }
    return VXS_OK;
}
