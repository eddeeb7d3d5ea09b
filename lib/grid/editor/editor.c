/* The public calls of the editor, which change the tree in tree.h on the host. */
#include "grid/editor/tree.h"

#include <string.h>

VXSI_DEFINE_OWNED(vxs_editor, vxs_editor_release)

vxs_status vxs_editor_create(const vxs_grid_desc *desc, vxs_editor **editor)
{
    VXSI_CLEAR_OUTPUT(editor);
    VXSI_OWNED(vxs_editor) made = NULL;
    VXSI_TRY(VXSI_NEW(made, 1));
    VXSI_TRY(vxsi_desc_create(desc, &made->desc));
    made->value_size = vxsi_value_size(&made->desc->desc);
    made->host_memory = vxsi_host_total_bytes();
    VXSI_MOVE(*editor, made);
    return VXS_OK;
}

void vxs_editor_release(vxs_editor *editor)
{
    if (!editor) {
        return;
    }
    for (size_t i = 0; i < editor->bucket_count; i++) {
        vxsi_node_release(editor->buckets[i]);
    }
    free(editor->buckets);
    vxsi_desc_release(editor->desc);
    free(editor);
}

/* The deepest node that holds a coordinate, or NULL. */
static vxsi_node *find_node(const vxs_editor *editor, vxs_coord at)
{
    vxsi_node *deepest = NULL;
    for (vxsi_node *node = vxsi_root_find(editor, at); node;
         node = vxsi_node_child(node, vxsi_node_slot_at(node, at))) {
        deepest = node;
    }
    return deepest;
}

vxs_status vxs_editor_set_voxel(vxs_editor *editor, vxs_coord coord, const void *value, bool active)
{
    VXSI_REQUIRE_POINTER(editor);
    VXSI_REQUIRE_POINTER(value);
    vxsi_paint paint = {value, active};
    vxsi_node *node = find_node(editor, coord);
    if (node && node->depth == VXSI_DEPTH_LEAF) {
        vxsi_node_set(editor, node, vxs_voxel_offset(coord), paint);
        return VXS_OK;
    }
    return vxsi_editor_paint(editor, (vxs_box){coord, coord}, paint);
}

vxs_status vxs_editor_fill_box(vxs_editor *editor, vxs_box box, const void *value, bool active)
{
    VXSI_REQUIRE_POINTER(editor);
    VXSI_REQUIRE_POINTER(value);
    return vxsi_editor_paint(editor, box, (vxsi_paint){value, active});
}

vxs_status vxs_editor_get_voxel(const vxs_editor *editor, vxs_coord coord, void *value,
                                bool *active)
{
    VXSI_REQUIRE_POINTER(editor);
    const vxsi_node *node = find_node(editor, coord);
    vxsi_paint paint = node ? vxsi_node_get(editor, node, vxsi_node_slot_at(node, coord))
                            : vxsi_editor_background(editor);
    if (value) {
        memcpy(value, paint.value, editor->value_size);
    }
    if (active) {
        *active = paint.active;
    }
    return VXS_OK;
}
