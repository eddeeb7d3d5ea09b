/* Repairs the places where signs and faces disagree. The winding number closes a hole with a cap
 * that has no faces. So each change of sign that no exposed face explains becomes a small square,
 * and a last pass lowers the distances to those, keeping every sign. The reverse, a face with no
 * change of sign, is a wall thinner than a voxel, and is counted for a warning. */
#include "device/collective.h"
#include "field/band.h"
#include "grid/stencil_pass.h"
#include "ops/trimesh/caps_kernels.h"
#include "ops/trimesh/solid.h"

static vxs_status list_caps(const vxs_grid *sides, const vxs_grid *grid, vxsi_voxel_scale scale,
                            vxs_array **caps)
{
    vxsi_topology *topology = grid->topology;
    vxsi_list_caps_args args = {.scale = scale, .per_side = 0.5F / vxsi_background_of(sides)};
    vxsi_launch launch =
        VXSI_LAUNCH(list_caps, &args, topology->devices, vxsi_shares_times(&topology->leaves, 8));
    vxsi_reach reach = vxsi_reach_neighbours(&launch, topology);
    vxsi_reads_channel(&launch, &args.values, grid->channels[0], reach);
    vxsi_reads_channel(&launch, &args.sides, sides->channels[0], reach);
    vxsi_reads(&launch, &args.neighbours, topology->neighbours);
    vxsi_reads(&launch, &args.origins, topology->origins);
    VXSI_OWNED(vxs_array) found = NULL;
    VXSI_TRY(vxsi_run_expanding(&launch, &args.faces, sizeof(vxsi_face), &found));
    return vxsi_array_gather(found, caps);
}

static vxsi_voxel_scale scale_of(const vxs_grid *grid)
{
    return (vxsi_voxel_scale){(float)vxsi_voxel_of(grid), vxsi_background_of(grid)};
}

vxs_status vxsi_heal_seams(const vxsi_solid_mesh *solid, vxs_grid *grid)
{
    VXSI_OWNED(vxs_array) masks = NULL;
    VXSI_TRY(vxsi_mask_faces(solid, grid->topology, &masks));
    vxsi_heal_seams_args args = {.scale = scale_of(grid)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(heal_seams, &args, grid->topology);
    return vxsi_stencil_update(&launch, &args.stencil, grid, masks);
}

vxs_status vxsi_cap_holes(const vxsi_solid_mesh *solid, const vxs_grid *sides, vxs_grid **grid)
{
    VXSI_OWNED(vxs_array) caps = NULL;
    VXSI_OWNED(vxsi_bvh) bvh = NULL;
    VXSI_TRY(list_caps(sides, *grid, scale_of(*grid), &caps));
    if (!vxsi_array_count(caps)) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_bvh_create(caps, solid->morton, &bvh));
    return vxsi_lower_distances(solid, bvh, grid);
}

vxs_status vxsi_count_lost_walls(const vxs_grid *grid, uint64_t *count)
{
    vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(topology->devices, 1, 0, &reduction));
    vxsi_count_lost_walls_args args = {.voxel = (float)vxsi_voxel_of(grid)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(count_lost_walls, &args, topology);
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads(&launch, &args.leaves, grid->channels[0].leaves);
    vxsi_reads_channel(&launch, &args.values, grid->channels[0],
                       vxsi_reach_neighbours(&launch, topology));
    vxsi_reads(&launch, &args.neighbours, topology->neighbours);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_reduction_end(reduction, count);
}
