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

vxs_status vxsi_heal_seams(const vxsi_solid_mesh *solid, const vxs_array *hops, vxs_grid *grid)
{
    VXSI_OWNED(vxs_array) masks = NULL;
    VXSI_TRY(vxsi_mask_faces(solid, grid->topology, hops, &masks));
    vxsi_heal_seams_args args = {.scale = scale_of(grid)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(heal_seams, &args, grid->topology);
    return vxsi_stencil_update(&launch, &args.stencil, grid, masks);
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
