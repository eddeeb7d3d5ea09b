/* Wall thickness, as the diameter of an inscribed ball.
 *
 * From each voxel just under the surface, a ball that touches the surface there grows until it
 * touches it elsewhere: the shrinking-ball method, over the sites of field/distance. If its
 * contacts face each other, it measures a wall. If not, it is only squeezed into a convex edge, a
 * corner or a fillet, and it rolls up the medial axis, always the steepest way, until they do. It
 * never shrinks or jumps, so the edge of a fin ends in the fin and the edge of a block in the
 * block. The sites are a voxel apart, so a small ball can seem held where it is not; it is tried a
 * little farther on, and goes on from there if it has gained more than a wall allows.
 *
 * Three things keep the cost to the surface. Searches cull by domes (domes.h). A ball's reading
 * serves all the voxels of its leaf that it touches, which are more the larger it is. And a ball
 * that comes upon the way of an earlier one takes its reading. All of that stays within one leaf,
 * so nothing depends on how the leaves are divided. The rest of the band takes the nearest reading.
 *
 * A ball may go anywhere, so every device has a copy of the sites, at 8 bytes each. */
#include "base/options.h"
#include "device/collective.h"
#include "field/distance/extend.h"
#include "field/distance/slope.h"
#include "field/distance/surface.h"
#include "field/redistance.h"
#include "geometry/bvh.h"
#include "ops/thickness/dome_kernels.h"
#include "ops/thickness/thickness_kernels.h"

#include <voxspan/thickness.h>

/* A gradient beside the surface reads values this many voxels from it. */
enum { LEAST_BAND = 2 };

/* In voxels, by the trilinear value. That is not quite 0 at a true site in a crease. */
static const double DEEPEST_SITE = 0.2;

/* What every device needs to find the nearest site to any point. */
typedef struct site_copies {
    const vxsi_sites *source;
    vxs_array *sites, *starts, *domes;
} site_copies;

/* Also says how much room each leaf's sites need. */
static vxs_status weed_sites(const vxs_grid *grid, vxsi_sites *sites, vxs_array **room)
{
    vxsi_topology *topology = grid->topology;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(uint64_t), room));
    vxsi_weed_sites_args args = {.least_value = -DEEPEST_SITE * vxsi_voxel_of(grid)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(weed_sites, &args, topology);
    vxsi_reads_channel(&launch, &args.values, grid->channels[0],
                       vxsi_reach_neighbours(&launch, topology));
    vxsi_reads(&launch, &args.neighbours, topology->neighbours);
    vxsi_writes(&launch, &args.packed, sites->packed);
    vxsi_writes(&launch, &args.counts, sites->counts);
    vxsi_writes(&launch, &args.room, *room);
    VXSI_TRY(vxsi_run(&launch));
    vxsi_array_replace(&sites->leaves, &(vxs_array *){NULL});
    vxsi_array_replace(&sites->nodes, &(vxs_array *){NULL});
    return vxsi_sites_index(sites);
}

/* The starts come in as the room for each leaf's sites. */
static vxs_status line_up_sites(const vxsi_sites *source, vxs_array **sites, vxs_array **starts)
{
    const vxsi_topology *topology = source->topology;
    VXSI_FREED vxsi_share_table *totals = NULL;
    vxsi_line_up_sites_args args = {0};
    VXSI_TRY(vxsi_prefix_sum(*starts, &totals));
    VXSI_TRY(vxsi_array_create(topology->devices, vxsi_shares_of(totals), sizeof(vxsi_packed_site),
                               sites));
    vxsi_launch copying = VXSI_LEAF_LAUNCH(line_up_sites, &args, topology);
    vxsi_reads(&copying, &args.packed, source->packed);
    vxsi_reads(&copying, &args.counts, source->counts);
    vxsi_binds_first(&copying, &args.first, &(*sites)->shares);
    vxsi_writes(&copying, &args.starts, *starts);
    vxsi_writes(&copying, &args.sites, *sites);
    VXSI_TRY(vxsi_run(&copying));
    VXSI_TRY(vxsi_make_replica(sites));
    return vxsi_make_replica(starts);
}

static void reads_copies(vxsi_launch *launch, vxsi_dome_view *view, const site_copies *copies)
{
    const vxsi_sites *source = copies->source;
    double shortest = HUGE_VAL;
    double longest = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        double side = (source->most[axis] - source->least[axis] + 4) *
                      (double)vxsi_float3_at(source->layout.metric.sides, axis);
        shortest = fmin(shortest, side);
        longest = fmax(longest, side);
    }
    *view = (vxsi_dome_view){.bvh = source->layout,
                             .padding = (float)(0x1p-21 * longest),
                             .largest = (float)(shortest / 2)};
    vxsi_reads(launch, &view->bvh.boxes.nodes, source->nodes);
    vxsi_reads(launch, &view->bvh.leaves, source->leaves);
    vxsi_reads(launch, &view->sites, copies->sites);
    vxsi_reads(launch, &view->starts, copies->starts);
    vxsi_reads(launch, &view->domes, copies->domes);
}

/* Each device fits its own, which takes less time than to send them. */
static vxs_status fit_domes(const site_copies *copies, vxs_array **domes)
{
    const vxsi_sites *source = copies->source;
    vxs_device_mesh *devices = source->topology->devices;
    uint64_t nodes = vxsi_share(&source->nodes->shares, VXSI_LEADER);
    VXSI_TRY(vxsi_array_create_zeroed(devices, vxsi_shares_each(devices, nodes), sizeof(vxsi_domes),
                                      domes));
    vxsi_fit_domes_args args = {.leaf_count = source->leaf_count};
    vxsi_launch fitting =
        VXSI_LAUNCH(fit_domes, &args, devices, vxsi_shares_each(devices, nodes * VXSI_BVH_WIDTH));
    reads_copies(&fitting, &args.view, copies);
    vxsi_writes(&fitting, &args.domes, *domes);
    VXSI_TRY(vxsi_run(&fitting));
    vxsi_launch bounding =
        VXSI_LAUNCH(bound_domes, &args, devices, vxsi_shares_each(devices, source->leaf_count));
    reads_copies(&bounding, &args.view, copies);
    vxsi_writes(&bounding, &args.domes, *domes);
    return vxsi_run(&bounding);
}

static vxs_status measure_walls(const vxs_grid *grid, const site_copies *copies, vxs_grid *readings)
{
    vxsi_topology *topology = grid->topology;
    vxsi_band_units units = vxsi_band_units_of(grid);
    vxsi_measure_walls_args args = {.per_value = units.per_voxel, .voxel = units.voxel};
    VXSI_TRY(vxsi_grid_create_leaves(readings));
    vxsi_launch launch = VXSI_LEAF_LAUNCH(measure_walls, &args, topology);
    reads_copies(&launch, &args.view, copies);
    vxsi_reads_channel(&launch, &args.values, grid->channels[0],
                       vxsi_reach_neighbours(&launch, topology));
    vxsi_reads(&launch, &args.neighbours, topology->neighbours);
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_writes(&launch, &args.masks, readings->topology->masks);
    vxsi_writes(&launch, &args.leaves, readings->channels[0].leaves);
    return vxsi_run(&launch);
}

static vxs_status create_readings(const vxs_grid *grid, vxs_grid **readings)
{
    vxs_grid_desc desc = {
        .struct_size = sizeof desc, .name = "thickness", .transform = grid->desc->transform};
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_TRY(vxsi_topology_with_new_masks(grid->topology, &topology));
    VXSI_TRY(vxsi_grid_create_changed(topology, &desc, readings));
    return vxsi_grid_create_blank_tiles(*readings);
}

/* A grid whose active voxels are those just under the surface. */
static vxs_status take_readings(const vxs_grid *grid, const vxs_progress *progress,
                                vxs_grid **readings)
{
    VXSI_OWNED(vxsi_surface) surface = NULL;
    VXSI_OWNED(vxs_array) sites = NULL;
    VXSI_OWNED(vxs_array) starts = NULL;
    VXSI_OWNED(vxs_array) domes = NULL;
    VXSI_TRY(vxsi_surface_create(grid, (vxsi_site_request){0}, &surface));
    VXSI_TRY(weed_sites(grid, surface->sites, &starts));
    VXSI_TRY(line_up_sites(surface->sites, &sites, &starts));
    vxsi_array_replace(&surface->sites->packed, &(vxs_array *){NULL});
    VXSI_TRY(fit_domes(&(site_copies){surface->sites, sites, starts, NULL}, &domes));
    VXSI_TRY(vxsi_progress_report(progress, 0.2));
    VXSI_TRY(create_readings(grid, readings));
    return measure_walls(grid, &(site_copies){surface->sites, sites, starts, domes}, *readings);
}

static vxs_status fill_band(const vxs_grid *grid, const vxs_grid *readings, vxs_grid **result)
{
    VXSI_OWNED(vxsi_extension) extension = NULL;
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_TRY(vxsi_extension_create(readings, &extension));
    VXSI_TRY(vxsi_topology_with_new_masks(grid->topology, &topology));
    vxsi_band_units units = vxsi_band_units_of(grid);
    float longest = VXSI_MAX(units.sides[0], VXSI_MAX(units.sides[1], units.sides[2]));
    VXSI_TRY(vxsi_extension_fill(extension, topology, vxsi_band_voxels(grid) + 3 * (double)longest,
                                 result));
    vxsi_keep_band_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(keep_band, &args, topology);
    vxsi_reads(&launch, &args.band, grid->topology->masks);
    vxsi_writes(&launch, &args.masks, topology->masks);
    vxsi_writes(&launch, &args.leaves, (*result)->channels[0].leaves);
    return vxsi_run(&launch);
}

vxs_status vxs_level_set_thickness(const vxs_grid *grid, const vxs_thickness_options *options,
                                   vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    VXSI_START(vxs_thickness_options, ours, options);
    VXSI_TRY(vxsi_require_level_set(grid, "measuring thickness"));
    VXSI_OWNED(vxs_grid) prepared = NULL;
    VXSI_OWNED(vxs_grid) readings = NULL;
    VXSI_OWNED(vxs_grid) filled = NULL;
    VXSI_TRY(vxsi_band_prepare(grid, LEAST_BAND, &prepared));
    VXSI_TRY(vxsi_band_unscale(&prepared, &(bool){false}));
    VXSI_TRY(take_readings(prepared, &ours.progress, &readings));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 0.8));
    VXSI_TRY(fill_band(prepared, readings, &filled));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, filled);
    return VXS_OK;
}
