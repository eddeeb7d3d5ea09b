/* The editor's mutable tree on the host.
 *
 * Every depth has the same kind of node, a cube of slots: a root entry has one slot of side 4096,
 * an upper node 32^3 of side 128, a lower node 16^3 of side 8, and a leaf 8^3 voxels. */
#ifndef VXSI_GRID_EDITOR_TREE_H
#define VXSI_GRID_EDITOR_TREE_H

#include "base/memory.h"
#include "grid/desc.h"

#include <voxspan/editor.h>

enum { VXSI_DEPTH_LEAF = VXSI_LEVELS, VXSI_DEPTHS };

/* A value and state, over a slot of any side. */
typedef struct vxsi_paint {
    const void *value;
    bool active;
} vxsi_paint;

/* One allocation. A slot shows the tile that the node replaced until it is written, so splitting a
 * tile touches none of a large node's pages. */
typedef struct vxsi_node {
    struct vxsi_node *next; /* in a bucket of the root map, or among an edit's spare nodes */
    vxs_coord origin;
    int depth;
    struct vxsi_node **children; /* NULL in a leaf */
    uint8_t *states;             /* this and values have one more entry, for the replaced tile */
    unsigned char *values;
} vxsi_node;

struct vxs_editor {
    vxsi_desc *desc;
    size_t value_size;
    uint64_t host_memory;
    vxsi_node **buckets; /* a hash table of root entries */
    size_t bucket_count; /* zero or a power of two */
    size_t root_count;
};

/* log2 of the side of a slot. */
static inline uint32_t vxsi_depth_shift(int depth)
{
    return depth == VXSI_DEPTH_LEAF ? 0 : vxsi_slot_shift(depth);
}

/* log2 of the number of slots along a node's edge. */
static inline uint32_t vxsi_depth_bits(int depth)
{
    return depth == VXSI_LEVEL_ROOT    ? 0U
           : depth == VXSI_LEVEL_UPPER ? 5U
           : depth == VXSI_LEVEL_LOWER ? 4U
                                       : 3U;
}

static inline uint32_t vxsi_depth_slots(int depth)
{
    return 1U << 3 * vxsi_depth_bits(depth);
}

static inline uint32_t vxsi_node_slot_at(const vxsi_node *node, vxs_coord at)
{
    return vxsi_cube_offset(at, vxsi_depth_shift(node->depth), vxsi_depth_bits(node->depth));
}

static inline vxsi_node *vxsi_node_child(const vxsi_node *node, uint32_t slot)
{
    return node->children ? node->children[slot] : NULL;
}

static inline vxsi_paint vxsi_editor_background(const vxs_editor *editor)
{
    return (vxsi_paint){editor->desc->desc.background, false};
}

bool vxsi_paint_equal(const vxs_editor *editor, vxsi_paint a, vxsi_paint b);

uint64_t vxsi_node_bytes(const vxs_editor *editor, int depth);

/* A node to be passed to vxsi_node_start, or NULL with the message set. */
vxsi_node *vxsi_node_allocate(const vxs_editor *editor, int depth);

/* Makes a new node stand for the tile at that origin. */
void vxsi_node_start(const vxs_editor *editor, vxsi_node *node, vxs_coord origin, vxsi_paint tile);

/* Frees a node, those below it, and those that follow it through next. */
void vxsi_node_release(vxsi_node *node);

/* What a slot without a child holds. */
vxsi_paint vxsi_node_get(const vxs_editor *editor, const vxsi_node *node, uint32_t slot);

/* Paints a whole slot, freeing any child. */
void vxsi_node_set(const vxs_editor *editor, vxsi_node *node, uint32_t slot, vxsi_paint paint);

/* The root entry that holds a coordinate, or NULL. */
vxsi_node *vxsi_root_find(const vxs_editor *editor, vxs_coord at);

/* Makes room to insert that many more entries. */
vxs_status vxsi_root_reserve(vxs_editor *editor, uint64_t more);

void vxsi_root_insert(vxs_editor *editor, vxsi_node *entry);

/* Paints a box, wholly or, on failure, not at all. */
vxs_status vxsi_editor_paint(vxs_editor *editor, vxs_box box, vxsi_paint paint);

#endif
