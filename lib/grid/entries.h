/* The metadata entries that stand for a grid's own properties. */
#ifndef VXSI_GRID_ENTRIES_H
#define VXSI_GRID_ENTRIES_H

#include "grid/grid.h"

/* As .vdb files have them, in the order of vxs_grid_class. */
extern const char *const vxsi_class_names[VXS_CLASS_STAGGERED + 1];

/* The same voxels with another class. An entry that names the old one is changed too. */
vxs_status vxsi_grid_with_class(const vxs_grid *grid, vxs_grid_class grid_class, vxs_grid **result);

/* Sets an entry of a .vdb type from text. Without a type, the text decides. */
vxs_status vxsi_metadata_parse(vxs_metadata *metadata, const char *name, const char *type,
                               const char *text);

#endif
