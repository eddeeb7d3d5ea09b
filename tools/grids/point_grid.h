/* What `info` and --info say about a point grid. */
#ifndef TOOLS_GRIDS_POINT_GRID_H
#define TOOLS_GRIDS_POINT_GRID_H

#include "../common/json.h"

#include <voxspan/point_grids.h>

vxs_trimesh_labels labels_of(const vxs_trimesh *points);

/* Its name, metadata and transform. The last may be NULL. */
vxs_grid_desc describe_point_grid(const vxs_trimesh *points);

/* An object like a grid's, with a member "points". */
bool json_point_grid(json_writer *json, const vxs_trimesh *points);

bool print_point_grid(size_t position, const vxs_trimesh *points);

#endif
