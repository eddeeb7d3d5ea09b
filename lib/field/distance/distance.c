/* Distances, offsets and closest points of a level set, from the nearest of its surface's sites.
 *
 * A value that agrees with the computed distance is kept, since it may be exact where the sites are
 * only close. A field that already is a distance therefore keeps its bits, however often it is
 * redistanced, and an offset within the band only subtracts. Signs always come from the source. */
#include "field/distance/distance.h"

#include "base/options.h"
#include "device/collective.h"
#include "field/distance/distance_kernels.h"
#include "field/distance/slope.h"
#include "field/distance/surface.h"
#include "field/redistance.h"
#include "field/sample.h"

/* Beyond any distance within the 32-bit range, and still small enough to square. */
static const double FARTHEST = 1e15;

static vxsi_shell shell_of(const vxs_grid *grid, const vxsi_distance_job *job,
                           const vxsi_surface *surface)
{
    double first = job->offset * (job->mask ? job->mask_range[0] : 1);
    double last = job->offset * (job->mask ? job->mask_range[1] : 1);
    double band = (double)job->background / vxsi_voxel_of(grid) + vxsi_disc_slack(surface);
    return (vxsi_shell){surface->sites, fmax(fmin(first, last), -FARTHEST) - band,
                        fmin(fmax(first, last), FARTHEST) + band, grid->channels[0].tiles, NULL};
}

static vxs_status fill_shell(const vxs_grid *grid, const vxsi_distance_job *job,
                             const vxsi_surface *surface, const vxs_array *hops, vxs_grid *result)
{
    vxsi_topology *domain = result->topology;
    vxsi_shell shell = shell_of(grid, job, surface);
    vxsi_signed_distances_args args = {
        .largest_kept = job->never_distances ? 0 : vxsi_background_of(grid),
        .units = vxsi_band_units_of(result),
        .least = (float)fmax(shell.low, -shell.high),
        .reach = (float)fmax(shell.high, -shell.low),
        .covered = shell.low > 0 ? -job->background : job->background,
        .offset = (float)(job->offset * vxsi_voxel_of(grid)),
        .has_mask = job->mask != NULL};
    VXSI_OWNED(vxsi_ghost_plan) plan = NULL;
    VXSI_OWNED(vxsi_ghost_plan) mask_plan = NULL;
    VXSI_TRY(vxsi_plan_search(surface->sites, domain, args.reach, NULL, NULL, &plan));
    vxsi_launch launch = VXSI_LEAF_LAUNCH(signed_distances, &args, domain);
    if (job->mask) {
        args.to_mask = vxsi_affine_between(grid->desc->transform, job->mask->desc->transform);
        VXSI_TRY(vxsi_plan_search(surface->sites, domain, args.reach, job->mask->topology,
                                  &args.to_mask, &mask_plan));
        vxsi_reads_index(&launch, &args.mask_index, job->mask->topology);
        vxsi_reads_channel(&launch, &args.mask, job->mask->channels[0],
                           (vxsi_reach){job->mask->topology, mask_plan});
    }
    vxsi_reach in_place = vxsi_reach_around(&launch, domain, grid->topology, (vxs_coord){0});
    vxsi_reads_sites(&launch, &args.view, surface->sites, plan);
    vxsi_reads_index(&launch, &args.index, grid->topology);
    if (result != grid) {
        vxsi_reads_channel(&launch, &args.source, grid->channels[0], in_place);
    }
    vxsi_reads_span(&launch, &args.interfaces, surface->interfaces, in_place.plan);
    vxsi_reads(&launch, &args.origins, domain->origins);
    vxsi_reads(&launch, &args.hops, hops);
    vxsi_writes(&launch, &args.leaves, result->channels[0].leaves);
    return vxsi_run(&launch);
}

static vxs_status report(const vxsi_distance_job *job, double fraction)
{
    return vxsi_progress_report(job->progress,
                                job->progress_start + job->progress_share * fraction);
}

static vxs_status measure(const vxs_grid *grid, const vxsi_distance_job *job, vxs_grid **result)
{
    VXSI_OWNED(vxsi_surface) surface = NULL;
    VXSI_OWNED(vxs_array) sides = NULL;
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_TRY(report(job, 0));
    VXSI_TRY(vxsi_surface_create(grid, (vxsi_site_request){.never_distances = job->never_distances},
                                 &surface));
    VXSI_TRY(vxsi_array_replicate(surface->sides, &sides));
    VXSI_TRY(report(job, 0.25));
    vxsi_shell shell = shell_of(grid, job, surface);
    shell.leaf_sides = sides;
    VXSI_TRY(vxsi_shell_topology(&shell, sizeof(float), &topology));
    VXSI_TRY(report(job, 0.4));
    VXSI_TRY(vxsi_grid_derive(grid, topology, result));
    VXSI_TRY(vxsi_band_set_background(*result, job->background));
    VXSI_TRY(vxsi_grid_create_leaves(*result));
    return fill_shell(grid, job, surface, NULL, *result);
}

vxs_status vxsi_band_measure(vxs_grid **grid, const vxsi_distance_job *job)
{
    VXSI_OWNED(vxs_grid) measured = NULL;
    VXSI_TRY(job->never_distances ? VXS_OK : vxsi_band_unscale(grid, &(bool){false}));
    VXSI_TRY(measure(*grid, job, &measured));
    vxsi_grid_replace(grid, &measured);
    VXSI_TRY(vxsi_band_prune(grid, true));
    return report(job, 1);
}

vxs_status vxsi_band_measure_flagged(vxs_grid *grid, const vxs_array *hops)
{
    vxsi_distance_job job = {.background = vxsi_background_of(grid), .never_distances = true};
    vxsi_site_request request = {.never_distances = true, .hops = hops, .most_hops = 1};
    VXSI_OWNED(vxsi_surface) surface = NULL;
    VXSI_TRY(vxsi_surface_create(grid, request, &surface));
    return fill_shell(grid, &job, surface, hops, grid);
}

static vxs_status find_closest_points(const vxs_grid *grid, vxs_grid *points)
{
    vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxsi_surface) surface = NULL;
    VXSI_OWNED(vxsi_ghost_plan) plan = NULL;
    VXSI_TRY(vxsi_surface_create(grid, (vxsi_site_request){0}, &surface));
    VXSI_REQUIRE(surface->sites->leaf_count || !vxsi_leaf_count(topology),
                 "the level set has no surface, so no point is closest");
    vxsi_closest_points_args args = {.reach = (float)FARTHEST};
    memcpy(args.to_world.rows, grid->desc->transform->matrix, sizeof args.to_world.rows);
    VXSI_TRY(vxsi_plan_search(surface->sites, topology, args.reach, NULL, NULL, &plan));
    VXSI_TRY(vxsi_grid_create_leaves(points));
    vxsi_launch launch = VXSI_LEAF_LAUNCH(closest_points, &args, topology);
    vxsi_reads_sites(&launch, &args.view, surface->sites, plan);
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_reads(&launch, &args.masks, topology->masks);
    for (uint32_t c = 0; c < 3; c++) {
        vxsi_writes(&launch, &args.points[c], points->channels[c].leaves);
    }
    return vxsi_run(&launch);
}

vxs_status vxs_level_set_closest_points(const vxs_grid *grid,
                                        const vxs_closest_point_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    VXSI_START(vxs_closest_point_options, ours, options);
    VXSI_TRY(vxsi_require_level_set(grid, "finding closest points"));
    VXSI_OWNED(vxs_grid) prepared = NULL;
    VXSI_OWNED(vxs_grid) points = NULL;
    VXSI_TRY(vxsi_band_prepare(grid, 0, &prepared));
    VXSI_TRY(vxsi_band_unscale(&prepared, &(bool){false}));
    vxs_grid_desc desc = *grid->desc;
    desc.channels = 3;
    desc.grid_class = VXS_CLASS_UNKNOWN;
    desc.background = NULL;
    VXSI_TRY(vxsi_grid_create_changed(prepared->topology, &desc, &points));
    /* Tells a reader of .vdb files that the vectors move with the grid as positions do. */
    static const char POSITIONS[] = "contravariant absolute";
    VXSI_TRY(vxs_metadata_set(
        points->described->metadata,
        &(vxs_metadata_entry){"vector_type", "string", POSITIONS, sizeof POSITIONS - 1}));
    VXSI_TRY(vxsi_grid_create_blank_tiles(points));
    VXSI_TRY(find_closest_points(prepared, points));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, points);
    return VXS_OK;
}
