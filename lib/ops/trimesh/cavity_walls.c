/* Filling cavities, with exact distances where their walls were. */
#include "device/collective.h"
#include "field/band.h"
#include "ops/levelset/cavities.h"
#include "ops/trimesh/cavity_walls_kernels.h"
#include "ops/trimesh/solid.h"

static vxs_status keep_outer_faces(const vxs_grid *grid, const vxs_array *filled, vxs_array **faces)
{
    const vxsi_topology *topology = grid->topology;
    vxs_device_mesh *devices = topology->devices;
    uint64_t count = vxsi_array_count(*faces);
    VXSI_OWNED(vxs_array) votes = NULL;
    VXSI_TRY(vxsi_make_replica(faces));
    VXSI_TRY(
        vxsi_array_create(devices, vxsi_shares_each(devices, count), sizeof(uint64_t), &votes));
    vxsi_poll_faces_args poll = {0};
    vxsi_launch polling = VXSI_ARRAY_LAUNCH(poll_faces, &poll, votes);
    vxsi_reads(&polling, &poll.faces, *faces);
    vxsi_reads_index(&polling, &poll.index, topology);
    vxsi_binds_first(&polling, &poll.first, &topology->leaves);
    vxsi_binds_count(&polling, &poll.count, &topology->leaves);
    vxsi_reads(&polling, &poll.values, grid->channels[0].leaves);
    vxsi_reads(&polling, &poll.filled, filled);
    vxsi_writes(&polling, &poll.votes, votes);
    VXSI_TRY(vxsi_run(&polling));
    VXSI_TRY(vxsi_reduce_scatter_or(votes, vxsi_shares_leader(count)));

    VXSI_OWNED(vxs_array) kept = NULL;
    vxsi_keep_outer_faces_args keep = {0};
    vxsi_launch keeping = VXSI_LAUNCH(keep_outer_faces, &keep, devices, vxsi_shares_leader(count));
    vxsi_reads(&keeping, &keep.faces, *faces);
    vxsi_reads(&keeping, &keep.votes, votes);
    VXSI_TRY(vxsi_run_expanding(&keeping, &keep.kept, sizeof(vxsi_face), &kept));
    vxsi_array_replace(faces, &kept);
    return VXS_OK;
}

vxs_status vxsi_fill_solid_cavities(const vxsi_solid_mesh *solid, vxsi_boundary *boundary,
                                    vxs_grid **grid)
{
    VXSI_OWNED(vxs_array) filled = NULL;
    VXSI_TRY(vxsi_turn_cavities(grid, NULL, &filled));
    if (!filled) {
        return VXS_OK;
    }
    VXSI_OWNED(vxs_grid) sides = vxs_grid_retain(*grid);
    VXSI_OWNED(vxsi_bvh) tree = NULL;
    VXSI_TRY(boundary->faces ? VXS_OK : vxsi_find_boundary(solid, boundary));
    VXSI_TRY(keep_outer_faces(sides, filled, &boundary->faces));
    VXSI_TRY(vxsi_bvh_create(boundary->faces, solid->curve, &tree));
    VXSI_TRY(vxsi_measure_distances(solid, tree, sides, grid, NULL));
    VXSI_TRY(vxsi_cap_holes(solid, sides, grid));
    return vxsi_band_prune(grid, true);
}
