/* Mends a band whose surface is right, but some of whose values measure a surface that is buried or
 * gone. Such a value is too small, so it is raised to the distance to the sites that remain. Only
 * leaves near the flaw are searched, and a value that is nearly right keeps its bits. */
#include "field/distance/raise.h"

#include "field/distance/raise_kernels.h"
#include "field/distance/surface.h"
#include "field/hops.h"
#include "grid/stencil_pass.h"

/* What has left the values short. */
typedef enum flaw { OVERLAPS, CREASES, FLIPPED_VOXELS, FILMS } flaw;

static float sign_of(vxsi_side side)
{
    return side == VXSI_BOTH_SIDES ? 0.0F : side == VXSI_INSIDE ? -1.0F : 1.0F;
}

static vxs_status straighten_creases(vxs_grid *grid, vxsi_side side)
{
    vxsi_band_units units = vxsi_band_units_of(grid);
    vxsi_straighten_creases_args args = {.background = units.background,
                                         .scale = side == VXSI_INSIDE ? units.per_voxel
                                                                      : -units.per_voxel};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(straighten_creases, &args, grid->topology);
    return vxsi_stencil_update(&launch, &args.stencil, grid, NULL);
}

uint32_t vxsi_raised_hops(const vxs_grid *grid)
{
    return (uint32_t)ceil((vxsi_band_voxels(grid) + VXSI_SITE_MARGIN) / 8 - 0.01);
}

/* Values within a band of a flagged leaf may change, and need the sites within another band. */
static vxs_status raise_around(vxs_grid **grid, const vxs_array *flags, vxsi_side side, flaw kind)
{
    vxsi_topology *topology = (*grid)->topology;
    double band = vxsi_band_voxels(*grid);
    uint32_t cells = vxsi_raised_hops(*grid);
    VXSI_OWNED(vxs_array) hops = NULL;
    VXSI_TRY(vxsi_count_hops(topology, flags, 2 * cells, &hops));
    if (!hops) {
        return VXS_OK;
    }
    VXSI_OWNED(vxsi_surface) surface = NULL;
    VXSI_OWNED(vxsi_ghost_plan) plan = NULL;
    vxsi_site_request request = {.hops = hops,
                                 .most_hops = 2 * cells,
                                 .doubtful_hops = kind == FLIPPED_VOXELS || kind == FILMS ? 2 : 0,
                                 .film_side = kind == FILMS ? sign_of(side) : 0};
    VXSI_TRY(kind == CREASES ? straighten_creases(*grid, side) : VXS_OK);
    VXSI_TRY(vxsi_surface_create(*grid, request, &surface));
    vxsi_raise_distances_args args = {.most_hops = cells,
                                      .units = vxsi_band_units_of(*grid),
                                      .reach = (float)(band + vxsi_disc_slack(surface)),
                                      .side = sign_of(side),
                                      .keeps_creases = kind == CREASES};
    VXSI_TRY(vxsi_plan_search(surface->sites, topology, args.reach, NULL, NULL, &plan));
    vxsi_launch launch = VXSI_LEAF_LAUNCH(raise_distances, &args, topology);
    vxsi_reads_sites(&launch, &args.view, surface->sites, plan);
    vxsi_reads(&launch, &args.interfaces, surface->interfaces);
    vxsi_reads(&launch, &args.hops, hops);
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_writes(&launch, &args.leaves, (*grid)->channels[0].leaves);
    VXSI_TRY(vxsi_run(&launch));
    vxsi_surface_release(surface);
    surface = NULL;
    return vxsi_band_prune(grid, false);
}

vxs_status vxsi_band_raise(vxs_grid **grid, vxsi_side side, bool keeps_creases)
{
    VXSI_OWNED(vxs_array) flags = NULL;
    VXSI_TRY(vxsi_find_shallow_leaves(*grid, side, &flags));
    return raise_around(grid, flags, side, keeps_creases ? CREASES : OVERLAPS);
}

vxs_status vxsi_band_erase_traces(vxs_grid **grid, vxsi_side side, const vxs_array *flipped)
{
    return raise_around(grid, flipped, side, FLIPPED_VOXELS);
}

vxs_status vxsi_band_erase_films(vxs_grid **grid, vxsi_side side, const vxs_array *flags)
{
    return raise_around(grid, flags, side, FILMS);
}
