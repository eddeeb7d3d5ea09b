/* A grid's values at a trimesh's vertices. */
#ifndef VXSI_OPS_SPACE_SAMPLE_TRIMESH_H
#define VXSI_OPS_SPACE_SAMPLE_TRIMESH_H

#include "geometry/attributes.h"

/* Fails unless the grid can be sampled on those devices. A NULL name is the grid's. */
vxs_status vxsi_describe_samples(const vxs_grid *grid, const vxs_device_mesh *devices,
                                 const char *name, vxs_attribute *attribute);

/* Gives a trimesh in the making that attribute. It may warn of vertices far from the grid. */
vxs_status vxsi_add_samples(vxs_trimesh *trimesh, const vxs_grid *grid, const char *name,
                            bool warns);

#endif
