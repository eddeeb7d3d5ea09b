/* Repairs the places where signs and faces disagree. The winding number closes a hole with a cap
 * that has no faces. So each change of sign that no exposed face explains becomes a small square,
 * and a last pass lowers the distances to those, keeping every sign. */
#include "device/collective.h"
#include "field/redistance.h"
#include "grid/stencil_pass.h"
#include "ops/trimesh/caps_kernels.h"
#include "ops/trimesh/solid.h"

static vxs_status list_caps(const vxs_grid *sides, const vxs_grid *grid, const vxs_array *hops,
                            vxsi_voxel_scale scale, vxs_array **caps)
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
    vxsi_reads(&launch, &args.hops, hops);
    VXSI_OWNED(vxs_array) found = NULL;
    VXSI_TRY(vxsi_run_expanding(&launch, &args.faces, sizeof(vxsi_face), &found));
    return vxsi_array_gather(found, caps);
}

static vxsi_voxel_scale scale_of(const vxs_grid *grid)
{
    return (vxsi_voxel_scale){(float)vxsi_voxel_of(grid), vxsi_background_of(grid)};
}

vxs_status vxsi_prepare_caps(vxs_grid **sides)
{
    VXSI_TRY(vxsi_band_cover_sign_changes(sides));
    vxsi_smooth_sides_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(smooth_sides, &args, (*sides)->topology);
    return vxsi_stencil_update(&launch, &args.stencil, *sides, NULL);
}

static vxs_status heal_seams(const vxsi_solid_mesh *solid, bool inward, vxs_grid *grid)
{
    const vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxs_array) all = NULL;
    VXSI_OWNED(vxs_array) turned = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(vxs_mask), &all));
    VXSI_TRY(vxsi_activate_all(all));
    vxsi_turn_strays_args turn = {.scale = scale_of(grid), .inward = inward};
    vxsi_launch turning = VXSI_LEAF_LAUNCH(turn_strays, &turn, topology);
    VXSI_TRY(vxsi_stencil_pass(&turning, &turn.stencil, grid, 0, all, &turned));

    vxsi_heal_seams_args args = {.reach = solid->contact + VXSI_TOUCH, .voxel = turn.scale.voxel};
    vxsi_launch launch =
        VXSI_LAUNCH(heal_seams, &args, topology->devices, vxsi_shares_times(&topology->leaves, 16));
    vxsi_reads_bvh(&launch, &args.bvh, solid->bvh);
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_reads(&launch, &args.turned, turned);
    vxsi_writes(&launch, &args.values, grid->channels[0].leaves);
    return vxsi_run(&launch);
}

/* In turn, since the voxels of a seam are on both sides, and would swap. */
vxs_status vxsi_heal_seams(const vxsi_solid_mesh *solid, vxs_grid *grid)
{
    VXSI_TRY(heal_seams(solid, true, grid));
    return solid->may_have_sheets ? heal_seams(solid, false, grid) : VXS_OK;
}

vxs_status vxsi_cap_holes(const vxsi_solid_mesh *solid, const vxs_grid *sides,
                          const vxs_array *hops, vxs_grid **grid)
{
    VXSI_OWNED(vxs_array) caps = NULL;
    VXSI_OWNED(vxsi_bvh) bvh = NULL;
    VXSI_TRY(list_caps(sides, *grid, hops, scale_of(*grid), &caps));
    if (!vxsi_array_count(caps)) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_bvh_create(caps, solid->morton, &bvh));
    return vxsi_lower_distances(solid, bvh, grid);
}
