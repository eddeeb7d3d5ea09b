/* Where a crack could not be welded, as beside very short edges, its faces may overshoot and
 * enclose a few voxels. Such an island, or void, takes the side of the voxels around it. */
#include "ops/trimesh/solid.h"
#include "ops/trimesh/specks_kernels.h"

vxs_status vxsi_remove_specks(const vxsi_boundary_bvh *boundary, vxs_grid *sides)
{
    vxsi_topology *topology = sides->topology;
    vxsi_shares slices = vxsi_shares_times(&topology->leaves, 8);
    VXSI_OWNED(vxs_array) specks = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(vxs_mask), &specks));
    vxsi_find_specks_args find = {0};
    vxsi_launch finding = VXSI_LAUNCH(find_specks, &find, topology->devices, slices);
    vxsi_reads_boundary(&finding, &find.boundary, boundary);
    vxsi_reads_channel(&finding, &find.sides, sides->channels[0],
                       vxsi_reach_neighbours(&finding, topology));
    vxsi_reads(&finding, &find.neighbours, topology->neighbours);
    vxsi_reads(&finding, &find.origins, topology->origins);
    vxsi_writes(&finding, &find.specks, specks);
    VXSI_TRY(vxsi_run(&finding));

    vxsi_turn_specks_args turn = {0};
    vxsi_launch turning = VXSI_LAUNCH(turn_specks, &turn, topology->devices, slices);
    vxsi_reads(&turning, &turn.specks, specks);
    vxsi_writes(&turning, &turn.sides, sides->channels[0].leaves);
    return vxsi_run(&turning);
}
