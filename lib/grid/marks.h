/* How an operation tells the topology builder what it needs. Its marking kernel runs once for
 * each level of the index, from the root down, and marks the same things each time. */
#ifndef VXSI_GRID_MARKS_H
#define VXSI_GRID_MARKS_H

#include "kernel/atomic.h"
#include "kernel/cells.h"

/* What a slot holds. Marks are ORed. A slot becomes a child if it is marked as one, or as both
 * background and something else, since only a child can hold both. An unmarked slot is
 * background. */
enum {
    VXSI_MARK_CHILD = 1,
    VXSI_MARK_STORED = 2, /* an inactive tile with a value of its own */
    VXSI_MARK_INSIDE = 4,
    VXSI_MARK_ACTIVE = VXSI_MARK_STORED | VXSI_MARK_INSIDE,
    VXSI_MARK_BACKGROUND = 8,
    VXSI_MARK_KINDS = 4
};

/* At the root the words are a fault word, then a hash table of keys with their marks below them.
 * Further down they are VXSI_MARK_KINDS masks for each word of the index. */
enum { VXSI_FAULT_TABLE_FULL = 1, VXSI_FAULT_RANGE = 2, VXSI_ROOT_PROBES = 64 };

typedef struct vxsi_marks {
    vxsi_index index; /* complete above this level */
    int level;
    uint32_t table_bits;
    uint64_t *words;
} vxsi_marks;

VXSI_FN void vxsi_mark_root(const vxsi_marks *marks, vxs_coord at, uint32_t mark)
{
    uint64_t key = vxsi_root_key(at);
    uint64_t last = ((uint64_t)1 << marks->table_bits) - 1;
    uint64_t start = key * 0x9e3779b97f4a7c15U >> (64 - marks->table_bits);
    for (uint32_t probe = 0; probe < VXSI_ROOT_PROBES; probe++) {
        uint64_t *entry = marks->words + 1 + ((start + probe) & last);
        uint64_t held = vxsi_peek(entry);
        if (!held) {
            held = vxsi_atomic_claim(entry, key << VXSI_MARK_KINDS | mark);
        }
        if (!held || held >> VXSI_MARK_KINDS == key) {
            if (held && (held & mark) != mark) {
                vxsi_atomic_or(entry, mark);
            }
            return;
        }
    }
    vxsi_set_bits(marks->words, VXSI_FAULT_TABLE_FULL);
}

/* Marks a slot of the upper or lower level. */
VXSI_FN void vxsi_mark_slot(const vxsi_marks *marks, uint64_t slot, uint32_t mark)
{
    VXSI_UNROLL
    for (uint32_t kind = 0; kind < VXSI_MARK_KINDS; kind++) {
        if (mark >> kind & 1) {
            vxsi_set_bits(marks->words + (slot >> 6) * VXSI_MARK_KINDS + kind,
                          (uint64_t)1 << (slot & 63));
        }
    }
}

/* Marks this level's slot around a coordinate, unless a larger tile covers it. */
VXSI_FN void vxsi_mark(const vxsi_marks *marks, vxs_coord at, uint32_t mark)
{
    if (marks->level == VXSI_LEVEL_ROOT) {
        vxsi_mark_root(marks, at, mark);
        return;
    }
    vxsi_ref node = vxsi_index_descend(&marks->index, at, marks->level - 1);
    if (!(node & VXSI_REF_TILE)) {
        vxsi_mark_slot(marks, vxsi_node_slot(marks->level, node, at), mark);
    }
}

/* Marks what the slot of a given level holds, and the path down to it. Nodes that would hold
 * nothing but background, or nothing but inside, become one tile. */
VXSI_FN void vxsi_mark_content(const vxsi_marks *marks, vxs_coord at, int level, uint32_t mark)
{
    if (marks->level <= level) {
        bool needs_path = marks->level < level && (mark & VXSI_MARK_STORED);
        vxsi_mark(marks, at, needs_path ? (uint32_t)VXSI_MARK_CHILD : mark);
    }
}

/* Asks for a leaf some cells away. The build fails if that is beyond the 32-bit range. */
VXSI_FN void vxsi_mark_leaf_near(const vxsi_marks *marks, vxs_coord origin, vxs_coord cells)
{
    if (vxsi_coord_move(&origin, cells, 8)) {
        vxsi_mark(marks, origin, VXSI_MARK_CHILD);
    } else if (marks->level == VXSI_LEVEL_ROOT) {
        vxsi_set_bits(marks->words, VXSI_FAULT_RANGE);
    }
}

VXSI_FN uint32_t vxsi_mark_of(vxsi_ref ref)
{
    if (vxsi_is_leaf(ref)) {
        return VXSI_MARK_CHILD;
    }
    if (vxsi_ref_tile(ref) >= VXSI_FIRST_STORED_TILE) {
        return vxsi_is_active_tile(ref) ? VXSI_MARK_ACTIVE : VXSI_MARK_STORED;
    }
    return ref == VXSI_REF_INSIDE ? VXSI_MARK_INSIDE : VXSI_MARK_BACKGROUND;
}

/* The index word for one word's marks, without its ranks. */
VXSI_FN vxsi_index_word vxsi_resolve_marks(const uint64_t kinds[VXSI_MARK_KINDS])
{
    uint64_t child = kinds[0] | (kinds[3] & (kinds[1] | kinds[2]));
    vxsi_index_word word = {child, 0, 0, kinds[1] & ~child, kinds[2] & ~child};
    return word;
}

#endif
