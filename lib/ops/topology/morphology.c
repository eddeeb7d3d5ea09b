/* Binary dilation and erosion of a grid's active set, by the steps of field/grow.c. Only states
 * change, never values. Eroding a grid with no stored tiles makes only new masks. A scan has
 * values everywhere, so it is those that are dilated and eroded, by ops/filter. */
#include "base/options.h"
#include "field/grow.h"
#include "grid/remap.h"
#include "grid/scan.h"
#include "grid/voxels.h"
#include "ops/filter/filtering.h"
#include "ops/topology/pruner.h"

#include <voxspan/topology.h>

/* Steps beyond the box's sides change nothing more. */
static vxs_status filter_scan(const vxs_grid *grid, vxs_box box, vxsi_filter filter, int axes,
                              vxs_grid **result)
{
    int32_t radii[3];
    uint64_t across = 0;
    for (int axis = 0; axis < 3; axis++) {
        int64_t side = (int64_t)vxsi_coord_along(box.max, axis) - vxsi_coord_along(box.min, axis);
        radii[axis] = (int32_t)VXSI_MIN(VXSI_MIN(side, (int64_t)filter.steps), INT32_MAX - 8);
        across += (uint64_t)side;
    }
    filter.radius = (vxs_coord){radii[0], radii[1], radii[2]};
    filter.steps = axes == 3 ? 0 : (uint32_t)VXSI_MIN(filter.steps, across);
    filter.by_edges = axes == 2;
    filter.box = &box;
    filter.is_scan = true;
    return vxsi_filter_grid(grid, &filter, result);
}

vxs_status vxs_grid_dilate(const vxs_grid *grid, uint32_t steps,
                           const vxs_morphology_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    VXSI_OPTIONS(vxs_morphology_options, ours, options);
    int axes = 0;
    VXSI_TRY(vxsi_axes_of_neighbours(ours.neighbours, &axes));
    if (steps == 0) {
        return vxsi_grid_unchanged(grid, result);
    }
    vxsi_scan scan;
    VXSI_TRY(vxsi_scan_of(grid, ours.edge, &scan));
    if (scan.is_scan) {
        vxsi_filter filter = {VXSI_FILTER_MAXIMUM, .steps = steps, .progress = &ours.progress};
        return filter_scan(grid, scan.box, filter, axes, result);
    }
    int32_t radius = (int32_t)VXSI_MIN(steps, INT32_MAX);
    vxsi_grow_job job = {.growth = {.radius = {radius, radius, radius}, .axes = axes},
                         .progress = &ours.progress};
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_TRY(vxsi_grow(grid, &job, &topology));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    return vxsi_grid_remap(grid, topology, result);
}

/* From both sides, this many steps can empty a cell. */
enum { HALF_A_CELL = 4, CELL = 8 };

/* Whether the active set is too thin, or too small, to hold the octahedron that a survivor needs.
 */
static vxs_status will_vanish(const vxsi_topology *topology, uint32_t steps, bool *vanishes)
{
    uint64_t active = 0;
    vxs_box box;
    VXSI_TRY(vxsi_count_active(topology, &active, &box));
    *vanishes = (double)active < 4.0 / 3 * steps * steps * steps;
    for (int axis = 0; axis < 3; axis++) {
        *vanishes |= (int64_t)vxsi_coord_along(box.max, axis) - vxsi_coord_along(box.min, axis) <
                     2 * (int64_t)steps;
    }
    return VXS_OK;
}

/* The grid's own leaves and tiles, with nothing active. */
static vxs_status deactivate(const vxs_grid *grid, vxsi_topology **topology)
{
    VXSI_OWNED(vxsi_pruner) pruner = NULL;
    VXSI_OWNED(vxs_array) masks = NULL;
    VXSI_TRY(vxsi_pruner_create(grid, &pruner));
    pruner->deactivates = true;
    VXSI_TRY(vxsi_pruner_build(pruner, topology));
    VXSI_TRY(vxsi_array_create_zeroed((*topology)->devices, (*topology)->leaves, sizeof(vxs_mask),
                                      &masks));
    vxsi_array_replace(&(*topology)->masks, &masks);
    return VXS_OK;
}

static vxs_status classify_leaves(const vxs_grid *grid, const vxsi_topology *topology,
                                  vxs_array **leaf_marks)
{
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, 1, leaf_marks));
    vxsi_classify_eroded_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(classify_eroded, &args, topology);
    vxsi_reads_index(&launch, &args.original, grid->topology);
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_reads(&launch, &args.masks, topology->masks);
    vxsi_writes(&launch, &args.leaf_marks, *leaf_marks);
    return vxsi_run(&launch);
}

/* Replaces the topology. */
static vxs_status shrink(const vxs_grid *grid, int32_t radius, int axes, vxsi_topology **topology)
{
    vxsi_growth growth = {{radius, radius, radius}, axes, false};
    VXSI_OWNED(vxsi_topology) next = NULL;
    if (vxsi_stored_tile_count(grid->topology)) {
        VXSI_OWNED(vxs_array) leaf_marks = NULL;
        VXSI_TRY(classify_leaves(grid, *topology, &leaf_marks));
        VXSI_TRY(
            vxsi_shrink_step(*topology, growth, leaf_marks, vxsi_value_size(grid->desc), &next));
    } else {
        VXSI_TRY(vxsi_topology_with_new_masks(*topology, &next));
        VXSI_TRY(vxsi_dilate_masks(grid->topology, (*topology)->masks, growth, true, next->masks));
    }
    vxsi_topology_release(*topology);
    VXSI_MOVE(*topology, next);
    return VXS_OK;
}

static vxs_status erode(const vxs_grid *grid, uint32_t steps, int axes,
                        const vxs_progress *progress, vxsi_topology **topology)
{
    VXSI_OWNED(vxsi_topology) current = vxsi_topology_retain(grid->topology);
    for (uint32_t done = 0; done < steps;) {
        VXSI_TRY(vxsi_progress_report(progress, (double)done / steps));
        uint32_t left = steps - done;
        bool vanishes = false;
        VXSI_TRY(left > CELL && done % CELL == 0 ? will_vanish(current, left, &vanishes) : VXS_OK);
        if (vanishes) {
            return deactivate(grid, topology);
        }
        uint32_t radius = axes == 3 ? VXSI_MIN(left, CELL) : 1;
        VXSI_TRY(shrink(grid, (int32_t)radius, axes, &current));
        done += radius;
    }
    /* A step of nothing turns the cells that the last one emptied back into tiles. */
    if (steps >= HALF_A_CELL && vxsi_stored_tile_count(grid->topology)) {
        VXSI_TRY(shrink(grid, 0, 3, &current));
    }
    VXSI_MOVE(*topology, current);
    return VXS_OK;
}

vxs_status vxs_grid_erode(const vxs_grid *grid, uint32_t steps,
                          const vxs_morphology_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    int axes = 0;
    VXSI_OPTIONS(vxs_morphology_options, ours, options);
    VXSI_TRY(vxsi_axes_of_neighbours(ours.neighbours, &axes));
    if (steps == 0) {
        return vxsi_grid_unchanged(grid, result);
    }
    vxsi_scan scan;
    VXSI_TRY(vxsi_scan_of(grid, ours.edge, &scan));
    if (scan.is_scan) {
        vxsi_filter filter = {VXSI_FILTER_MINIMUM, .steps = steps, .progress = &ours.progress};
        return filter_scan(grid, scan.box, filter, axes, result);
    }
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_OWNED(vxs_grid) eroded = NULL;
    VXSI_TRY(erode(grid, steps, axes, &ours.progress, &topology));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    if (topology->serial == grid->topology->serial && grid->desc->type != VXS_TYPE_MASK) {
        VXSI_TRY(vxsi_grid_derive(grid, topology, &eroded));
        vxsi_grid_share_channels(eroded, grid);
    } else {
        VXSI_TRY(vxsi_grid_remap(grid, topology, &eroded));
    }
    if (grid->desc->grid_class != VXS_CLASS_LEVEL_SET) {
        VXSI_MOVE(*result, eroded);
        return VXS_OK;
    }
    /* Its inactive voxels now hold distances, which a level set's may not. */
    vxs_grid_desc desc = *eroded->desc;
    vxsi_warn(grid->topology->devices, "grid '%s' is no longer a level set", desc.name);
    desc.grid_class = VXS_CLASS_UNKNOWN;
    return vxs_grid_relabel(eroded, &desc, result);
}
