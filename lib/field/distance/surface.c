/* Takes points of a level set's surface from its band, to well under a voxel. They come in three
 * ways.
 *
 * - Where the field is smooth, each voxel on the surface takes one Newton step to it.
 * - Sharp edges, corners and parts thinner than a voxel are not between the voxels' signs, but the
 *   distances around them still point at them. Voxels up to two away that hold exact distances give
 *   their closest points. Each is checked against the distances of the 64 voxels around it, since
 *   no point of the surface can be nearer to a voxel than that voxel's value.
 * - Wherever else the sign changes, the linear crossing serves, as it does for the mesher.
 *
 * So any field with the right signs has sites, and a true distance field has accurate ones. */
#include "field/distance/surface.h"

#include "field/band.h"
#include "field/distance/surface_kernels.h"
#include "grid/stencil_pass.h"

void vxsi_surface_release(vxsi_surface *surface)
{
    if (surface) {
        vxsi_sites_release(surface->sites);
        vxs_array_release(surface->interfaces);
        vxs_array_release(surface->sides);
        free(surface);
    }
}

static vxsi_voxel_traits_args traits_args(const vxs_grid *grid)
{
    vxsi_voxel_traits_args args = {.stencil.fills_rest = true, .units = vxsi_band_units_of(grid)};
    for (int axis = 0; axis < 3; axis++) {
        args.per_side[axis] = 1 / args.units.sides[axis];
    }
    return args;
}

/* Values that are not distances have no sharp features to tell from tight curves. */
static vxs_status find_traits(const vxs_grid *grid, bool never_distances, vxs_array **traits)
{
    vxsi_voxel_traits_args args = traits_args(grid);
    args.most_bend = never_distances ? 0.3F : 0.18F;
    vxsi_launch launch = VXSI_LEAF_LAUNCH(voxel_traits, &args, grid->topology);
    return vxsi_stencil_pass(&launch, &args.stencil, grid, 0, NULL, traits);
}

vxs_status vxsi_find_shallow_leaves(const vxs_grid *grid, vxsi_side side, vxs_array **flags)
{
    const vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxs_array) values = NULL;
    vxsi_voxel_traits_args each = traits_args(grid);
    vxsi_launch over_voxels = VXSI_LEAF_LAUNCH(shallow_values, &each, topology);
    VXSI_TRY(vxsi_stencil_pass(&over_voxels, &each.stencil, grid, 0, NULL, &values));
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, 1, flags));
    vxsi_find_shallow_args args = {.side = side == VXSI_INSIDE ? -1 : 1};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(find_shallow, &args, topology);
    vxsi_reads(&launch, &args.values, values);
    vxsi_writes(&launch, &args.flags, *flags);
    return vxsi_run(&launch);
}

vxs_status vxsi_surface_create(const vxs_grid *grid, vxsi_site_request request,
                               vxsi_surface **surface)
{
    vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxs_array) traits = NULL;
    VXSI_TRY(find_traits(grid, request.never_distances, &traits));
    VXSI_TRY(VXSI_NEW(*surface, 1));
    vxsi_surface *made = *surface;
    VXSI_TRY(vxsi_sites_create(grid, &made->sites));
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(vxsi_interface),
                               &made->interfaces));
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, 1, &made->sides));
    vxsi_surface_sites_args args = {.metric = made->sites->layout.metric,
                                    .per_voxel = vxsi_band_units_of(grid).per_voxel,
                                    .may_be_distances = !request.never_distances,
                                    .most_hops = request.most_hops,
                                    .doubtful_hops = request.doubtful_hops,
                                    .film_side = request.film_side};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(surface_sites, &args, topology);
    vxsi_reach reach = vxsi_reach_neighbours(&launch, topology);
    vxsi_reads_channel(&launch, &args.values, grid->channels[0], reach);
    vxsi_reads_span(&launch, &args.traits, traits, reach.plan);
    vxsi_reads(&launch, &args.neighbours, topology->neighbours);
    vxsi_reads(&launch, &args.hops, request.hops);
    vxsi_writes(&launch, &args.sites, made->sites->packed);
    vxsi_writes(&launch, &args.counts, made->sites->counts);
    vxsi_writes(&launch, &args.interfaces, made->interfaces);
    vxsi_writes(&launch, &args.sides, made->sides);
    VXSI_TRY(vxsi_run(&launch));
    vxsi_array_replace(&traits, &(vxs_array *){NULL});
    return vxsi_sites_index(made->sites);
}
