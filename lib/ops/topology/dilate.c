#include "base/options.h"
#include "field/grow.h"
#include "grid/remap.h"

#include <voxspan/topology.h>

vxs_status vxs_grid_dilate(const vxs_grid *grid, uint32_t steps,
                           const vxs_morphology_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    vxs_morphology_options ours;
    VXSI_TRY(VXSI_STRUCT_IN(ours, options));
    int axes = 0;
    VXSI_TRY(vxsi_axes_of_neighbours(ours.neighbours, &axes));
    if (steps == 0) {
        return vxsi_grid_unchanged(grid, result);
    }
    int32_t radius = (int32_t)VXSI_MIN(steps, INT32_MAX);
    vxsi_grow_job job = {.growth = {.radius = {radius, radius, radius}, .axes = axes},
                         .progress = &ours.progress};
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_TRY(vxsi_grow(grid, &job, &topology));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    return vxsi_grid_remap(grid, topology, result);
}
