/* Operations on which voxels are active, and on how they are stored. No value changes. */
#ifndef VOXSPAN_TOPOLOGY_H
#define VOXSPAN_TOPOLOGY_H

#include <voxspan/grid.h>

VXS_BEGIN_DECLS

typedef struct vxs_dilate_options {
    size_t struct_size;
    uint32_t neighbours; /* 6 (faces), 18 (and edges) or 26 (and corners); 0: six */
    vxs_progress progress;
} vxs_dilate_options;

/* Activates the neighbours of active voxels and tiles, steps times over. */
VXS_API vxs_status vxs_grid_dilate(const vxs_grid *grid, uint32_t steps,
                                   const vxs_dilate_options *options, vxs_grid **result);

/* Turns every active tile into leaves. */
VXS_API vxs_status vxs_grid_voxelize(const vxs_grid *grid, vxs_grid **result);

VXS_END_DECLS

#endif
