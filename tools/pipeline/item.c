#include "item.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../trimeshes/summary.h"

uint32_t item_kinds(const item *held)
{
    return held->trimesh ? trimesh_kinds(held->trimesh) : VXS_HOLDS_GRIDS;
}

void item_append(item *to, vxs_grid *grid)
{
    vxs_grid **grids = reallocarray(to->grids, to->count + 1, sizeof(vxs_grid *));
    if (!grids) {
        exit_out_of_memory();
    }
    to->grids = grids;
    to->grids[to->count++] = grid;
}

void item_append_chosen(item *to, const item *from, const selection *chosen)
{
    for (size_t i = 0; i < chosen->count; i++) {
        item_append(to, vxs_grid_retain(from->grids[chosen->positions[i]]));
    }
}

bool item_inherit_metadata(item *to, const vxs_metadata *from)
{
    bool ok = to->metadata || succeeded(vxs_metadata_create(NULL, &to->metadata));
    for (size_t i = 0; ok && i < vxs_metadata_count(from); i++) {
        const vxs_metadata_entry *entry = vxs_metadata_at(from, i);
        ok = vxs_metadata_find(to->metadata, entry->name) ||
             succeeded(vxs_metadata_set(to->metadata, entry));
    }
    return ok;
}

bool item_copy(item *to, const item *from)
{
    for (size_t i = 0; i < from->count; i++) {
        item_append(to, vxs_grid_retain(from->grids[i]));
    }
    to->trimesh = from->trimesh ? vxs_trimesh_retain(from->trimesh) : NULL;
    return item_inherit_metadata(to, from->metadata);
}

void item_clear(item *held)
{
    for (size_t i = 0; i < held->count; i++) {
        vxs_grid_release(held->grids[i]);
    }
    free(held->grids);
    vxs_trimesh_release(held->trimesh);
    vxs_metadata_release(held->metadata);
    *held = (item){0};
}
