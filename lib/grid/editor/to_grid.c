/* From the editor's tree to a grid, through a draft. */
#include "base/options.h"
#include "grid/draft.h"
#include "grid/editor/tree.h"
#include "grid/grid.h"
#include "kernel/cells.h"

#include <string.h>

enum { BATCH_BYTES = 4 << 20 };

/* The tree's leaves, in tree order, and its tiles. While the arrays are NULL it only counts. */
typedef struct listing {
    const vxs_editor *editor;
    uint64_t leaf_count, tile_count;
    const vxsi_node **leaves;
    vxs_coord *origins;
    vxs_mask *masks;
    vxs_tile *tiles;
    unsigned char *tile_values;
} listing;

static void release_listing(const listing *list)
{
    free(list->leaves);
    free(list->origins);
    free(list->masks);
    free(list->tiles);
    free(list->tile_values);
}

static void list_leaf(listing *list, const vxsi_node *leaf)
{
    uint64_t ordinal = list->leaf_count++;
    if (!list->leaves) {
        return;
    }
    list->leaves[ordinal] = leaf;
    list->origins[ordinal] = leaf->origin;
    for (uint32_t voxel = 0; voxel < VXS_LEAF_VOXELS; voxel++) {
        uint64_t active = vxsi_node_get(list->editor, leaf, voxel).active;
        list->masks[ordinal].words[voxel / 64] |= active << voxel % 64;
    }
}

static void list_tile(listing *list, const vxsi_node *node, uint32_t slot)
{
    const vxs_editor *editor = list->editor;
    vxsi_paint paint = vxsi_node_get(editor, node, slot);
    if (vxsi_paint_equal(editor, paint, vxsi_editor_background(editor))) {
        return;
    }
    uint64_t position = list->tile_count++;
    if (!list->tiles) {
        return;
    }
    uint32_t shift = vxsi_depth_shift(node->depth);
    vxs_coord origin = vxsi_cube_origin(node->origin, slot, shift, vxsi_depth_bits(node->depth));
    list->tiles[position] = (vxs_tile){origin, 1U << shift, paint.active};
    memcpy(list->tile_values + position * editor->value_size, paint.value, editor->value_size);
}

static void list_node(listing *list, const vxsi_node *node)
{
    if (node->depth == VXSI_DEPTH_LEAF) {
        list_leaf(list, node);
        return;
    }
    uint32_t slots = vxsi_depth_slots(node->depth);
    for (uint32_t slot = 0; slot < slots; slot++) {
        if (node->children[slot]) {
            list_node(list, node->children[slot]);
        } else {
            list_tile(list, node, slot);
        }
    }
}

typedef struct keyed_entry {
    uint64_t key;
    const vxsi_node *node;
} keyed_entry;

static int compare_keys(const void *a, const void *b)
{
    uint64_t key_a = ((const keyed_entry *)a)->key;
    uint64_t key_b = ((const keyed_entry *)b)->key;
    return (key_a > key_b) - (key_a < key_b);
}

static vxs_status list_tree(listing *list)
{
    const vxs_editor *editor = list->editor;
    VXSI_FREED keyed_entry *entries = NULL;
    VXSI_TRY(VXSI_NEW(entries, editor->root_count));
    size_t count = 0;
    listing totals = {.editor = editor};
    for (size_t i = 0; i < editor->bucket_count; i++) {
        for (const vxsi_node *node = editor->buckets[i]; node; node = node->next) {
            entries[count++] = (keyed_entry){vxsi_root_key(node->origin), node};
            list_node(&totals, node);
        }
    }
    qsort(entries, count, sizeof *entries, compare_keys);

    list->leaves = vxsi_allocate(totals.leaf_count, sizeof(vxsi_node *));
    list->tile_values = vxsi_allocate(totals.tile_count, editor->value_size);
    if (!list->leaves || !list->tile_values) {
        return VXS_ERROR_MEMORY;
    }
    VXSI_TRY(VXSI_NEW(list->origins, totals.leaf_count));
    VXSI_TRY(VXSI_NEW(list->masks, totals.leaf_count));
    VXSI_TRY(VXSI_NEW(list->tiles, totals.tile_count));
    for (size_t i = 0; i < count; i++) {
        list_node(list, entries[i].node);
    }
    return VXS_OK;
}

static void copy_channel(const vxs_editor *editor, const vxsi_node *leaf, uint32_t channel,
                         unsigned char *elements)
{
    size_t size = editor->desc->desc.element_size;
    for (uint32_t voxel = 0; voxel < VXS_LEAF_VOXELS; voxel++) {
        const unsigned char *value = vxsi_node_get(editor, leaf, voxel).value;
        memcpy(elements + voxel * size, value + channel * size, size);
    }
}

static vxs_status write_values(const listing *list, const vxs_progress *progress, vxs_draft *draft)
{
    const vxs_grid_desc *desc = &list->editor->desc->desc;
    size_t leaf_bytes = (size_t)VXS_LEAF_VOXELS * desc->element_size;
    uint64_t batch = VXSI_MIN(vxsi_divide_up(BATCH_BYTES, leaf_bytes), list->leaf_count);
    VXSI_FREED unsigned char *elements = NULL;
    VXSI_TRY(VXSI_NEW(elements, batch * leaf_bytes));
    for (uint64_t first = 0; first < list->leaf_count; first += batch) {
        VXSI_TRY(vxsi_progress_report(progress, (double)first / (double)list->leaf_count));
        uint64_t count = VXSI_MIN(batch, list->leaf_count - first);
        for (uint32_t channel = 0; channel < desc->channels; channel++) {
            for (uint64_t i = 0; i < count; i++) {
                copy_channel(list->editor, list->leaves[first + i], channel,
                             elements + i * leaf_bytes);
            }
            VXSI_TRY(vxs_draft_write_values(draft, channel, first, count, elements));
        }
    }
    return VXS_OK;
}

vxs_status vxs_editor_to_grid(const vxs_editor *editor, vxs_device_mesh *device_mesh,
                              const vxs_to_grid_options *options, vxs_grid **grid)
{
    VXSI_CLEAR_OUTPUT(grid);
    VXSI_REQUIRE_POINTER(editor);
    VXSI_REQUIRE_POINTER(device_mesh);
    VXSI_START(vxs_to_grid_options, ours, options);
    __attribute__((cleanup(release_listing))) listing list = {.editor = editor};
    VXSI_TRY(list_tree(&list));

    vxs_layout layout = {.struct_size = sizeof layout,
                         .leaf_count = list.leaf_count,
                         .origins = list.origins,
                         .masks = list.masks,
                         .tile_count = list.tile_count,
                         .tiles = list.tiles,
                         .tile_values = list.tile_values};
    VXSI_OWNED(vxs_draft) draft = NULL;
    VXSI_TRY(vxs_draft_from_layout(device_mesh, &editor->desc->desc, &layout, &draft));
    VXSI_TRY(write_values(&list, &ours.progress, draft));
    return vxsi_grid_deliver(vxsi_draft_finish(&draft, grid), &ours.progress, grid);
}
