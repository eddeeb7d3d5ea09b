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

void vxsi_attribute_release(vxsi_attribute *attribute);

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

#endif
