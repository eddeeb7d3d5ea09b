/* A grid's description, checked, complete and owning all that it points to. */
#ifndef VXSI_GRID_DESC_H
#define VXSI_GRID_DESC_H

#include "base/status.h"

#include <voxspan/grid.h>

typedef struct vxsi_desc {
    vxs_grid_desc desc;
    uint32_t references;
    char *name;
    void *background;
    vxs_metadata *metadata;
    vxs_transform transform;
    bool describes_changed_grid;
} vxsi_desc;

vxs_status vxsi_desc_create(const vxs_grid_desc *theirs, vxsi_desc **desc);
vxsi_desc *vxsi_desc_retain(vxsi_desc *desc);
void vxsi_desc_release(vxsi_desc *desc);
VXSI_DEFINE_OWNED(vxsi_desc, vxsi_desc_release)

/* The same for the result of an operation: without half storage, or what a file said of itself. */
vxs_status vxsi_desc_create_changed(const vxs_grid_desc *theirs, vxsi_desc **desc);

/* Of a complete description. */
size_t vxsi_value_size(const vxs_grid_desc *desc);

/* 0 for VXS_TYPE_BYTES. */
uint32_t vxsi_type_size(vxs_type type);

/* Two values, to be freed: the background, then minus the background as .vdb defines it. */
vxs_status vxsi_desc_plain_tiles(const vxs_grid_desc *desc, char **values);

#endif
