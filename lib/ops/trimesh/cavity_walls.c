/* Fills the closed cavities of a converted mesh. The voxels just in front of each exposed face
 * vote on whether it looked into a cavity, and the nearest decides. The distances are then measured
 * again without those faces, so they stay exact. */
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
    vxsi_vote_on_faces_args vote = {0};
    vxsi_launch voting = VXSI_ARRAY_LAUNCH(vote_on_faces, &vote, votes);
    vxsi_reads(&voting, &vote.faces, *faces);
    vxsi_reads_index(&voting, &vote.index, topology);
    vxsi_binds_first(&voting, &vote.first, &topology->leaves);
    vxsi_binds_count(&voting, &vote.count, &topology->leaves);
    vxsi_reads(&voting, &vote.values, grid->channels[0].leaves);
    vxsi_reads(&voting, &vote.filled, filled);
    vxsi_writes(&voting, &vote.votes, votes);
    VXSI_TRY(vxsi_run(&voting));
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

vxs_status vxsi_fill_solid_cavities(const vxsi_solid_mesh *solid, const vxs_grid *sides,
                                    const vxs_array *hops, vxs_grid **grid)
{
    VXSI_OWNED(vxs_array) filled = NULL;
    VXSI_TRY(vxsi_turn_cavities(grid, NULL, &filled));
    if (!filled) {
        return VXS_OK;
    }
    VXSI_OWNED(vxs_array) faces = NULL;
    VXSI_OWNED(vxs_array) sheets = NULL;
    VXSI_OWNED(vxsi_bvh) bvh = NULL;
    VXSI_OWNED(vxs_grid) measured = NULL;
    VXSI_TRY(vxsi_find_exposed_faces(solid, sides, hops, UINT32_MAX, &faces, &sheets));
    VXSI_TRY(keep_outer_faces(*grid, filled, &faces));
    VXSI_TRY(vxsi_bvh_create(faces, solid->morton, &bvh));
    VXSI_TRY(vxsi_placed_grid(&solid->placing, solid->name, (*grid)->topology, &measured));
    VXSI_TRY(vxsi_measure_distances(solid, bvh, (vxsi_measuring){.sides = *grid}, measured));
    VXSI_TRY(vxsi_cap_holes(solid, *grid, NULL, &measured));
    vxsi_grid_replace(grid, &measured);
    return vxsi_band_prune(grid, true);
}
