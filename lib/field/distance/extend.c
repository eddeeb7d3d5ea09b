/* Extends a grid's values outward from its active set, as a nearest-neighbour fill. The sites are
 * the centres of the active voxels on that set's border, so distances are exact and Euclidean. No
 * active value changes. */
#include "field/distance/extend.h"

#include "base/options.h"
#include "base/transform.h"
#include "field/band.h"
#include "field/distance/extend_kernels.h"
#include "field/distance/sites.h"
#include "field/grow.h"
#include "grid/collapse.h"
#include "grid/remap.h"
#include "grid/scan.h"

#include <voxspan/topology.h>

/* Absorbs the rounding of a distance that is meant to be whole voxels. */
static const double REACH_SLACK = 1e-6;

struct vxsi_extension {
    vxs_grid *source;
    vxsi_sites *sites;
};

void vxsi_extension_release(vxsi_extension *extension)
{
    if (extension) {
        vxs_grid_release(extension->source);
        vxsi_sites_release(extension->sites);
        free(extension);
    }
}

/* The grid with leaves wherever an active tile borders on something else. */
static vxs_status expose_tiles(const vxs_grid *grid, vxs_grid **exposed)
{
    if (!vxsi_stored_tile_count(grid->topology)) {
        return vxsi_grid_unchanged(grid, exposed);
    }
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_TRY(vxsi_grow(grid, &(vxsi_grow_job){.growth = {{0, 0, 0}, 3, true}}, &topology));
    return vxsi_grid_remap(grid, topology, exposed);
}

static vxs_status find_border(const vxs_grid *grid, vxsi_sites **sites)
{
    VXSI_TRY(vxsi_sites_create(grid, sites));
    vxsi_border_sites_args args = {.metric = (*sites)->layout.metric};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(border_sites, &args, grid->topology);
    vxsi_reads_masks(&launch, &args.masks, vxsi_reach_neighbours(&launch, grid->topology));
    vxsi_reads(&launch, &args.neighbours, grid->topology->neighbours);
    vxsi_writes(&launch, &args.sites, (*sites)->packed);
    vxsi_writes(&launch, &args.counts, (*sites)->counts);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_sites_index(*sites);
}

vxs_status vxsi_extension_create(const vxs_grid *grid, vxsi_extension **extension)
{
    VXSI_TRY(VXSI_NEW(*extension, 1));
    VXSI_TRY(expose_tiles(grid, &(*extension)->source));
    return find_border((*extension)->source, &(*extension)->sites);
}

const vxsi_topology *vxsi_extension_source(const vxsi_extension *extension)
{
    return extension->source->topology;
}

/* The result holds the source's values and states so far. */
static vxs_status copy_from_nearest(const vxs_grid *source, const vxsi_sites *sites, float reach,
                                    vxs_grid *result, vxs_array **leaf_marks)
{
    vxsi_topology *topology = result->topology;
    VXSI_OWNED(vxsi_ghost_plan) plan = NULL;
    VXSI_OWNED(vxs_array) voxels = NULL;
    VXSI_TRY(vxsi_plan_search(sites, topology, reach, NULL, NULL, &plan));
    VXSI_TRY(vxsi_leaves_create(topology, sizeof(uint64_t), &voxels));
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, 1, leaf_marks));
    vxsi_nearest_active_args search = {.reach = reach};
    vxsi_launch searching = VXSI_LEAF_LAUNCH(nearest_active, &search, topology);
    vxsi_reads_sites(&searching, &search.view, sites, plan);
    vxsi_reads_index(&searching, &search.source, source->topology);
    vxsi_reads(&searching, &search.origins, topology->origins);
    vxsi_writes(&searching, &search.masks, topology->masks);
    vxsi_writes(&searching, &search.voxels, voxels);
    vxsi_writes(&searching, &search.leaf_marks, *leaf_marks);
    VXSI_TRY(vxsi_run(&searching));
    for (uint32_t c = 0; c < source->desc->channels; c++) {
        vxsi_copy_nearest_args args = {.element_size = source->desc->element_size};
        vxsi_launch launch = VXSI_LEAF_LAUNCH(copy_nearest, &args, topology);
        vxsi_reads_span(&launch, &args.source, source->channels[c].leaves, plan);
        vxsi_reads(&launch, &args.voxels, voxels);
        vxsi_writes(&launch, &args.leaves, result->channels[c].leaves);
        VXSI_TRY(vxsi_run(&launch));
    }
    return VXS_OK;
}

static vxs_status fill(const vxsi_extension *extension, vxsi_topology *topology, double reach,
                       vxs_grid **result, vxs_array **leaf_marks)
{
    const vxs_grid *source = extension->source;
    VXSI_TRY(vxsi_remap_masks(source->topology, topology, topology->masks));
    VXSI_TRY(vxsi_grid_remap(source, topology, result));
    return copy_from_nearest(source, extension->sites, (float)reach, *result, leaf_marks);
}

vxs_status vxsi_extension_fill(const vxsi_extension *extension, vxsi_topology *topology,
                               double reach, vxs_grid **result)
{
    VXSI_OWNED(vxs_array) leaf_marks = NULL;
    return fill(extension, topology, reach, result, &leaf_marks);
}

static vxs_status extend(const vxs_grid *grid, double voxels, const vxs_progress *progress,
                         vxs_grid **result)
{
    VXSI_OWNED(vxsi_extension) extension = NULL;
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_OWNED(vxs_grid) filled = NULL;
    VXSI_OWNED(vxs_array) leaf_marks = NULL;
    VXSI_TRY(vxsi_extension_create(grid, &extension));
    VXSI_TRY(vxsi_shell_topology(&(vxsi_shell){.sites = extension->sites, .high = voxels},
                                 vxsi_value_size(grid->desc), &topology));
    VXSI_TRY(vxsi_progress_report(progress, 0.3));
    VXSI_TRY(fill(extension, topology, voxels, &filled, &leaf_marks));
    return vxsi_grid_collapse(filled, leaf_marks, result);
}

vxs_status vxs_grid_extend(const vxs_grid *grid, vxs_length distance,
                           const vxs_extend_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    VXSI_START(vxs_extend_options, ours, options);
    double voxels = 0;
    VXSI_REQUIRE(vxsi_transform_is_orthogonal(grid->desc->transform),
                 "extending needs voxels whose edges are at right angles; resample the grid first");
    VXSI_REQUIRE(
        grid->desc->grid_class != VXS_CLASS_LEVEL_SET,
        "extending would spoil a level set's distances; redistance it to a wider band instead");
    VXSI_TRY(vxsi_length_in_voxels(grid, distance, "the distance", &voxels));
    VXSI_REQUIRE(voxels >= 0, "the distance must not be negative");
    vxsi_scan scan;
    VXSI_OWNED(vxs_grid) extended = NULL;
    VXSI_TRY(vxsi_scan_of(grid, VXS_EDGE_DEFAULT, &scan));
    VXSI_TRY(extend(grid, fmin(voxels * (1 + REACH_SLACK), VXSI_ANY_DISTANCE), &ours.progress,
                    &extended));
    VXSI_TRY(scan.is_scan ? vxsi_scan_crop(&extended, scan.box) : VXS_OK);
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, extended);
    return VXS_OK;
}
