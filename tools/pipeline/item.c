#include "item.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/interrupt.h"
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

void item_append_cloud(item *to, vxs_trimesh *points)
{
    cloud *clouds = reallocarray(to->clouds, to->cloud_count + 1, sizeof *clouds);
    if (!clouds) {
        exit_out_of_memory();
    }
    to->clouds = clouds;
    to->clouds[to->cloud_count++] = (cloud){points, to->count};
}

vxs_file_entry *item_entries(const item *held)
{
    vxs_file_entry *entries = allocate(held->count + held->cloud_count, sizeof *entries);
    for (size_t grids = 0, clouds = 0; grids < held->count || clouds < held->cloud_count;) {
        vxs_file_entry *next = &entries[grids + clouds];
        if (clouds < held->cloud_count &&
            (held->clouds[clouds].place <= grids || grids == held->count)) {
            next->points = held->clouds[clouds++].points;
        } else {
            next->grid = held->grids[grids++];
        }
    }
    return entries;
}

void item_append_all(item *to, const item *from)
{
    vxs_file_entry *entries = item_entries(from);
    for (size_t i = 0; i < from->count + from->cloud_count; i++) {
        if (entries[i].points) {
            item_append_cloud(to, vxs_trimesh_retain(entries[i].points));
        } else {
            item_append(to, vxs_grid_retain(entries[i].grid));
        }
    }
    free(entries);
}

void item_append_chosen(item *to, const item *from, const selection *chosen)
{
    for (size_t i = 0; i < chosen->count; i++) {
        size_t position = chosen->positions[i];
        if (position < from->count) {
            item_append(to, vxs_grid_retain(from->grids[position]));
        } else {
            item_append_cloud(to, vxs_trimesh_retain(from->clouds[position - from->count].points));
        }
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
    item_append_all(to, from);
    to->trimesh = from->trimesh ? vxs_trimesh_retain(from->trimesh) : NULL;
    return item_inherit_metadata(to, from->metadata);
}

bool item_copy_onto(item *to, const item *from, vxs_device_mesh *device_mesh)
{
    bool ok = item_inherit_metadata(to, from->metadata) &&
              (!from->trimesh ||
               succeeded(vxs_trimesh_copy(from->trimesh, device_mesh, CANCELLABLE(vxs_copy_options),
                                          &to->trimesh)));
    for (size_t i = 0; ok && i < from->count; i++) {
        item_append(to, NULL);
        ok = succeeded(vxs_grid_copy(from->grids[i], device_mesh, CANCELLABLE(vxs_copy_options),
                                     &to->grids[i]));
    }
    for (size_t i = 0; ok && i < from->cloud_count; i++) {
        item_append_cloud(to, NULL);
        to->clouds[i].place = from->clouds[i].place;
        ok = succeeded(vxs_trimesh_copy(from->clouds[i].points, device_mesh,
                                        CANCELLABLE(vxs_copy_options), &to->clouds[i].points));
    }
    return ok;
}

void item_clear(item *held)
{
    for (size_t i = 0; i < held->count; i++) {
        vxs_grid_release(held->grids[i]);
    }
    for (size_t i = 0; i < held->cloud_count; i++) {
        vxs_trimesh_release(held->clouds[i].points);
    }
    free(held->clouds);
    free(held->grids);
    vxs_trimesh_release(held->trimesh);
    vxs_metadata_release(held->metadata);
    *held = (item){0};
}
