/* The small and unsigned integers of scans, for formats that have only int32 and int64. */
#include "grid/grid.h"
#include "io/format.h"

static vxs_type wide_type(const vxs_grid_desc *desc)
{
    const vxs_type_info *info = vxs_type_info_of(desc->type);
    if (desc->type == VXS_TYPE_UINT32) {
        return desc->channels == 1 ? VXS_TYPE_INT64 : VXS_TYPE_DOUBLE;
    }
    return info->kind == VXS_KIND_INTEGER && info->size < sizeof(int32_t) ? VXS_TYPE_INT32
                                                                          : desc->type;
}

vxs_status vxsi_widen_for_tree(const vxs_grid *grid, vxs_grid **wide)
{
    vxs_grid_desc desc = *grid->desc;
    if (wide_type(&desc) == desc.type) {
        *wide = vxs_grid_retain(grid);
        return VXS_OK;
    }
    VXSI_OWNED(vxs_grid) cast = NULL;
    VXSI_OWNED(vxs_metadata) metadata = NULL;
    VXSI_TRY(vxs_grid_cast(grid, wide_type(&desc), NULL, &cast));
    VXSI_TRY(vxs_metadata_create(desc.metadata, &metadata));
    if (!vxs_metadata_find(metadata, VXS_DENSE_TYPE)) {
        const char *name = vxs_type_info_of(desc.type)->name;
        VXSI_TRY(vxs_metadata_set(
            metadata, &(vxs_metadata_entry){VXSI_NARROW_TYPE, "string", name, strlen(name)}));
    }
    desc.metadata = metadata;
    return vxs_grid_relabel(cast, &desc, wide);
}
