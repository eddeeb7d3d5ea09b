#include "grid/editor/tree.h"

#include <string.h>

enum { SLOT_UNWRITTEN = 0, SLOT_INACTIVE, SLOT_ACTIVE };

bool vxsi_paint_equal(const vxs_editor *editor, vxsi_paint a, vxsi_paint b)
{
    return a.active == b.active && memcmp(a.value, b.value, editor->value_size) == 0;
}

static size_t child_slots(int depth)
{
    return depth == VXSI_DEPTH_LEAF ? 0 : vxsi_depth_slots(depth);
}

uint64_t vxsi_node_bytes(const vxs_editor *editor, int depth)
{
    return sizeof(vxsi_node) + child_slots(depth) * sizeof(vxsi_node *) +
           (vxsi_depth_slots(depth) + 1) * (1 + editor->value_size);
}

vxsi_node *vxsi_node_allocate(const vxs_editor *editor, int depth)
{
    vxsi_node *node = vxsi_allocate(vxsi_node_bytes(editor, depth), 1);
    if (node) {
        vxsi_node **children = (vxsi_node **)(node + 1);
        node->depth = depth;
        node->children = depth == VXSI_DEPTH_LEAF ? NULL : children;
        node->states = (uint8_t *)(children + child_slots(depth));
        node->values = node->states + vxsi_depth_slots(depth) + 1;
    }
    return node;
}

static void store(const vxs_editor *editor, vxsi_node *node, uint32_t entry, vxsi_paint paint)
{
    node->states[entry] = paint.active ? SLOT_ACTIVE : SLOT_INACTIVE;
    memcpy(node->values + entry * editor->value_size, paint.value, editor->value_size);
}

void vxsi_node_start(const vxs_editor *editor, vxsi_node *node, vxs_coord origin, vxsi_paint tile)
{
    node->next = NULL;
    node->origin = origin;
    store(editor, node, vxsi_depth_slots(node->depth), tile);
}

void vxsi_node_release(vxsi_node *node)
{
    while (node) {
        vxsi_node *next = node->next;
        size_t slots = child_slots(node->depth);
        for (size_t slot = 0; slot < slots; slot++) {
            vxsi_node_release(node->children[slot]);
        }
        free(node);
        node = next;
    }
}

vxsi_paint vxsi_node_get(const vxs_editor *editor, const vxsi_node *node, uint32_t slot)
{
    uint32_t entry = node->states[slot] == SLOT_UNWRITTEN ? vxsi_depth_slots(node->depth) : slot;
    return (vxsi_paint){node->values + entry * editor->value_size,
                        node->states[entry] == SLOT_ACTIVE};
}

void vxsi_node_set(const vxs_editor *editor, vxsi_node *node, uint32_t slot, vxsi_paint paint)
{
    if (vxsi_node_child(node, slot)) {
        vxsi_node_release(node->children[slot]);
        node->children[slot] = NULL;
    }
    store(editor, node, slot, paint);
}

static vxsi_node **bucket_of(const vxs_editor *editor, uint64_t key)
{
    /* Fibonacci hashing: the product's top bits depend on all three axes. */
    uint64_t hash = key * 0x9e3779b97f4a7c15U;
    return &editor->buckets[hash >> (64 - __builtin_ctzll(editor->bucket_count))];
}

vxsi_node *vxsi_root_find(const vxs_editor *editor, vxs_coord at)
{
    uint64_t key = vxsi_root_key(at);
    vxsi_node *entry = editor->bucket_count ? *bucket_of(editor, key) : NULL;
    while (entry && vxsi_root_key(entry->origin) != key) {
        entry = entry->next;
    }
    return entry;
}

void vxsi_root_insert(vxs_editor *editor, vxsi_node *entry)
{
    vxsi_node **bucket = bucket_of(editor, vxsi_root_key(entry->origin));
    entry->next = *bucket;
    *bucket = entry;
    editor->root_count++;
}

vxs_status vxsi_root_reserve(vxs_editor *editor, uint64_t more)
{
    size_t count = VXSI_MAX(editor->bucket_count, 16);
    while (count < editor->root_count + more) {
        count *= 2;
    }
    if (count == editor->bucket_count) {
        return VXS_OK;
    }
    vxs_editor grown = *editor;
    grown.bucket_count = count;
    grown.root_count = 0;
    grown.buckets = vxsi_allocate(count, sizeof(vxsi_node *));
    if (!grown.buckets) {
        return VXS_ERROR_MEMORY;
    }
    for (size_t i = 0; i < editor->bucket_count; i++) {
        for (vxsi_node *entry = editor->buckets[i], *next = NULL; entry; entry = next) {
            next = entry->next;
            vxsi_root_insert(&grown, entry);
        }
    }
    free(editor->buckets);
    *editor = grown;
    return VXS_OK;
}
