/* A grid's description, checked, complete and owning all that it points to. */
#ifndef VXSI_GRID_DESC_H
#define VXSI_GRID_DESC_H

#include "base/status.h"

#include <voxspan/grid.h>

VXSI_DEFINE_OWNED(vxs_metadata, vxs_metadata_release)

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

/* The same for the result of an operation: drops half storage and the metadata that described a
 * stored file, such as file_bbox_min. */
vxs_status vxsi_desc_create_changed(const vxs_grid_desc *theirs, vxsi_desc **desc);

/* Puts VXS_DENSE_TYPE back into such a result's metadata, if it only selects the source's values.
 */
vxs_status vxsi_keep_file_type(const vxs_grid_desc *source, vxs_metadata *metadata);

/* The bytes of one value, over all its channels. */
size_t vxsi_value_size(const vxs_grid_desc *desc);

/* Whether it is a vector whose parts lie on the voxels' faces. */
static inline bool vxsi_is_staggered(const vxs_grid_desc *desc)
{
    return desc->grid_class == VXS_CLASS_STAGGERED && desc->channels == 3;
}

/* Whether it is a level set, with the one channel that a surface needs. */
static inline bool vxsi_is_surface(const vxs_grid_desc *desc)
{
    return desc->grid_class == VXS_CLASS_LEVEL_SET && desc->channels == 1;
}

/* Negates an element as .vdb does: integers wrap, and a bool is inverted. Bytes and masks stay. */
void vxsi_negate_element(vxs_type type, void *element);

/* The values of the two implicit tiles: the background, and its negation. Free them. */
vxs_status vxsi_desc_plain_tiles(const vxs_grid_desc *desc, char **values);

#endif
