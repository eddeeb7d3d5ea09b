/* The attributes of a trimesh's vertices. */
#ifndef VXSI_GEOMETRY_ATTRIBUTES_H
#define VXSI_GEOMETRY_ATTRIBUTES_H

#include "geometry/trimesh.h"

#include <voxspan/attributes.h>

/* Trimeshes share it, and nothing changes it once its trimesh is finished. */
struct vxsi_attribute {
    uint32_t references;
    vxs_attribute desc; /* complete, and owning all that it points to */
    vxs_array *values;  /* with the positions' shares; an element is all of a vertex's */
};

/* The name that a file's colours get. */
#define VXSI_COLOR_NAME "Cd"

/* One with a checked copy of the description, and no values yet. */
vxs_status vxsi_attribute_create(const vxs_attribute *desc, vxsi_attribute **attribute);

void vxsi_attribute_release(vxsi_attribute *attribute);
VXSI_DEFINE_OWNED(vxsi_attribute, vxsi_attribute_release)

/* Of one vertex's values. */
static inline size_t vxsi_attribute_bytes(const vxs_attribute *desc)
{
    return (size_t)desc->channels * vxs_type_info_of(desc->type)->size;
}

bool vxsi_suits_role(const vxs_attribute *desc);

/* The role that its name suggests, or else its own; plain if that does not suit its type. */
vxs_role vxsi_customary_role(vxs_attribute desc);

/* For a format with one colour: the one named Cd, or else the first, or NULL. */
const vxsi_attribute *vxsi_main_color(const vxs_trimesh *trimesh);

/* Gives a trimesh in the making an attribute with undefined values, which stay the trimesh's. It
 * replaces any of the same name. The positions must have their shares. */
vxs_status vxsi_trimesh_add_attribute(vxs_trimesh *trimesh, const vxs_attribute *desc,
                                      vxs_array **values);

/* The same with another's attribute, whose vertices have the same shares. */
vxs_status vxsi_trimesh_share_attribute(vxs_trimesh *trimesh, vxsi_attribute *attribute);

/* NULL if there is none. */
vxsi_attribute *vxsi_find_attribute(const vxs_trimesh *trimesh, const char *name);

/* A trimesh in the making that shares all that another has. */
vxs_status vxsi_trimesh_share(const vxs_trimesh *trimesh, vxs_trimesh **copy);

/* The same, but for its arrays and attributes: it has none. */
vxs_status vxsi_trimesh_create_bare(const vxs_trimesh *trimesh, vxs_trimesh **bare);

#endif
