#include "grid/scan_box.h"

#include "base/boxes.h"
#include "grid/voxels.h"

static bool read_corner(const vxs_metadata *metadata, const char *name, vxs_coord *corner)
{
    const vxs_metadata_entry *entry = vxs_metadata_find(metadata, name);
    bool usable = entry && strcmp(entry->type, "vec3i") == 0 && entry->size == sizeof *corner;
    if (usable) {
        memcpy(corner, entry->value, sizeof *corner);
    }
    return usable;
}

bool vxsi_recorded_scan_box(const vxs_grid *grid, vxs_box *box)
{
    const vxs_metadata *metadata = grid->desc->metadata;
    return read_corner(metadata, VXS_DENSE_MIN, &box->min) &&
           read_corner(metadata, VXS_DENSE_MAX, &box->max) && !vxsi_box_is_empty(*box);
}

vxs_status vxsi_scan_box(const vxs_grid *grid, bool active_only, vxs_box *box, bool *found)
{
    *found = !active_only && vxsi_recorded_scan_box(grid, box);
    if (!*found) {
        uint64_t active = 0;
        VXSI_ENTER_GRID(grid);
        VXSI_TRY(vxsi_count_active(grid->topology, &active, box));
        *found = active;
    }
    return VXS_OK;
}

vxs_status vxsi_record_scan_box(vxs_metadata *metadata, vxs_box box)
{
    VXSI_TRY(vxs_metadata_set(
        metadata, &(vxs_metadata_entry){VXS_DENSE_MIN, "vec3i", &box.min, sizeof box.min}));
    return vxs_metadata_set(
        metadata, &(vxs_metadata_entry){VXS_DENSE_MAX, "vec3i", &box.max, sizeof box.max});
}
