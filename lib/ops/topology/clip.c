/* Clips a grid to a box. The slots of the grid's own nodes are tested against the box by their
 * corners, from the root down, so the cost follows the grid however large the box is. Voxels
 * outside become background. A level set instead takes the greater of its value and the signed
 * distance to the box, which closes the cut. */
#include "ops/topology/clip.h"

#include "base/options.h"
#include "base/transform.h"
#include "field/redistance.h"
#include "grid/builder.h"
#include "grid/remap.h"
#include "grid/scan.h"
#include "ops/topology/clip_kernels.h"
#include "ops/topology/pruner.h"

#include <voxspan/topology.h>

/* In voxels: a face this close to a plane of centres passes through it. */
static const double SNAP = 1e-5;

typedef struct clipping {
    const vxsi_topology *source;
    vxsi_clip_box box;
} clipping;

/* The index axis that alone moves a world coordinate, or -1. */
static int aligned_axis(const vxs_transform *transform, int world_axis)
{
    const double *row = transform->matrix[world_axis];
    int count = (row[0] != 0) + (row[1] != 0) + (row[2] != 0);
    if (transform->kind != VXS_TRANSFORM_AFFINE || count != 1) {
        return -1;
    }
    return row[0] != 0 ? 0 : row[1] != 0 ? 1 : 2;
}

static void narrow(vxsi_faces *faces, int axis, double bound, bool is_low)
{
    if (is_low) {
        faces->low[axis] = VXSI_MAX(faces->low[axis], bound);
    } else {
        faces->high[axis] = VXSI_MIN(faces->high[axis], bound);
    }
}

static void widen(vxsi_faces *faces, const double point[3])
{
    for (int axis = 0; axis < 3; axis++) {
        faces->low[axis] = fmin(faces->low[axis], point[axis]);
        faces->high[axis] = fmax(faces->high[axis], point[axis]);
    }
}

static void add_face(vxsi_clip_box *box, const vxs_transform *transform, int axis,
                     vxs_length position, bool is_low)
{
    int along = position.in_voxels ? axis : aligned_axis(transform, axis);
    double bound = position.value;
    if (along < 0) {
        const double *sides = box->index.unit;
        double slack = SNAP * VXSI_MIN(sides[0], VXSI_MIN(sides[1], sides[2]));
        narrow(&box->world, axis, is_low ? bound - slack : bound + slack, is_low);
        box->oblique = true;
        return;
    }
    if (!position.in_voxels) {
        const double *row = transform->matrix[axis];
        bound = (bound - row[3]) / row[along];
        bound = fabs(bound - round(bound)) <= SNAP ? round(bound) : bound;
        is_low = is_low == (row[along] > 0);
    }
    narrow(&box->index, along, bound, is_low);
}

vxs_status vxsi_check_clip_corners(const vxs_length min[3], const vxs_length max[3])
{
    for (int axis = 0; axis < 3; axis++) {
        VXSI_REQUIRE(!isnan(min[axis].value) && !isnan(max[axis].value),
                     "a corner of the box is NaN (not a number)");
        VXSI_REQUIRE(min[axis].in_voxels != max[axis].in_voxels ||
                         min[axis].value <= max[axis].value,
                     "the box's min is above its max along %c", "xyz"[axis]);
    }
    return VXS_OK;
}

static vxs_status place_box(const vxs_transform *transform, const vxs_length min[3],
                            const vxs_length max[3], vxsi_clip_box *box)
{
    const vxsi_faces none = {
        {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}, {HUGE_VAL, HUGE_VAL, HUGE_VAL}, {1, 1, 1}};
    *box = (vxsi_clip_box){.index = none, .world = none, .map = vxsi_transform_map(transform)};
    vxs_transform_voxel_size(transform, box->index.unit);
    VXSI_TRY(vxsi_check_clip_corners(min, max));
    for (int axis = 0; axis < 3; axis++) {
        add_face(box, transform, axis, min[axis], true);
        add_face(box, transform, axis, max[axis], false);
    }
    return VXS_OK;
}

static vxs_status mark(const vxsi_stage *stage, const void *context)
{
    const clipping *work = context;
    uint64_t items = stage->level == VXSI_LEVEL_ROOT
                         ? work->source->key_count
                         : vxsi_word_count(stage->topology, stage->level);
    vxsi_mark_clipped_args args = {.box = work->box};
    vxsi_launch launch =
        VXSI_LAUNCH(mark_clipped, &args, work->source->devices, vxsi_shares_leader(items));
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads_index(&launch, &args.source, work->source);
    vxsi_reads(&launch, &args.nodes, stage->topology->nodes[stage->level]);
    return vxsi_run(&launch);
}

/* All of the grid's cells that the box reaches, as leaves where it cuts them. */
static vxs_status remap_cells(const vxs_grid *grid, const vxsi_clip_box *box, vxs_grid **remapped)
{
    vxsi_topology_spec spec = {.mark = mark, .context = &(clipping){grid->topology, *box}};
    return vxsi_grid_rebuild(grid, spec, remapped);
}

static vxs_status clip_voxels(const vxs_grid *grid, vxsi_clip_box *box, vxs_grid **clipped)
{
    for (int axis = 0; axis < 3; axis++) {
        bool holds_centres = ceil(box->index.low[axis]) <= box->index.high[axis];
        box->index.low[axis] = holds_centres ? ceil(box->index.low[axis]) : HUGE_VAL;
        box->index.high[axis] = floor(box->index.high[axis]);
    }
    VXSI_TRY(remap_cells(grid, box, clipped));
    const vxsi_topology *topology = (*clipped)->topology;
    VXSI_OWNED(vxs_array) outside = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(vxs_mask), &outside));
    vxsi_find_clipped_args args = {.box = *box};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(find_clipped, &args, topology);
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_writes(&launch, &args.outside, outside);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_erase_voxels(*clipped, outside);
}

/* However thin the band, it must hold the voxels on both sides of a face. */
static double margin_for(const vxsi_clip_box *box, double background)
{
    const double *sides = box->index.unit;
    return VXSI_MAX(background, 1.001 * VXSI_MAX(sides[0], VXSI_MAX(sides[1], sides[2])));
}

vxs_status vxsi_clip_repairs(const vxs_grid *grid, const vxsi_clip_box *box, bool *repairs)
{
    uint64_t count = vxsi_stored_tile_count(grid->topology);
    *repairs = false;
    if (!count || grid->desc->grid_class != VXS_CLASS_LEVEL_SET) {
        return VXS_OK;
    }
    VXSI_ENTER_GRID(grid);
    VXSI_FREED vxs_tile *tiles = NULL;
    VXSI_TRY(VXSI_NEW(tiles, count));
    VXSI_TRY(vxsi_array_download(grid->topology->tiles, VXSI_LEADER, tiles));
    for (uint64_t i = 0; i < count && !*repairs; i++) {
        *repairs = vxsi_clip_reaches(box, tiles[i].origin, vxsi_lowest_bit(tiles[i].side));
    }
    return VXS_OK;
}

static vxs_status clip_solid(const vxs_grid *grid, vxsi_clip_box *box, vxs_grid **clipped)
{
    VXSI_TRY(vxsi_require_signed_field(grid, "clipping a solid"));
    vxsi_clip_solid_args args = {.background = (double)vxsi_background_of(grid)};
    box->margin = margin_for(box, args.background);
    args.box = *box;
    VXSI_OWNED(vxs_grid) prepared = NULL;
    bool repairs = false;
    VXSI_TRY(vxsi_clip_repairs(grid, box, &repairs));
    if (repairs) {
        VXSI_TRY(vxsi_require_level_set(grid, "clipping a solid"));
        VXSI_TRY(vxsi_band_prepare(grid, 0, &prepared));
    }
    VXSI_TRY(remap_cells(prepared ? prepared : grid, box, clipped));
    vxsi_launch launch = VXSI_LEAF_LAUNCH(clip_solid, &args, (*clipped)->topology);
    vxsi_reads(&launch, &args.origins, (*clipped)->topology->origins);
    vxsi_writes(&launch, &args.leaves, (*clipped)->channels[0].leaves);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_band_prune(clipped, true);
}

/* Cuts a scan's box to the faces in index space. False if nothing is left of it. */
static bool crop(vxs_box *scan, const vxsi_clip_box *box)
{
    int32_t *lows[] = {&scan->min.x, &scan->min.y, &scan->min.z};
    int32_t *highs[] = {&scan->max.x, &scan->max.y, &scan->max.z};
    for (int axis = 0; axis < 3; axis++) {
        double room = box->margin / box->index.unit[axis];
        double low = VXSI_MAX(ceil(box->index.low[axis] - room), *lows[axis]);
        double high = VXSI_MIN(floor(box->index.high[axis] + room), *highs[axis]);
        if (low > high) {
            return false;
        }
        *lows[axis] = (int32_t)low;
        *highs[axis] = (int32_t)high;
    }
    return true;
}

static vxs_status crop_scan_box(const vxs_grid *grid, const vxsi_clip_box *box, vxs_grid **result)
{
    vxs_box scan;
    bool found = false;
    VXSI_TRY(vxsi_scan_box(grid, false, &scan, &found));
    VXSI_OWNED(vxsi_desc) described = NULL;
    VXSI_TRY(vxsi_desc_create_changed(grid->desc, &described));
    VXSI_TRY(vxsi_keep_file_type(grid->desc, described->metadata));
    vxs_metadata_remove(described->metadata, VXS_DENSE_MIN);
    vxs_metadata_remove(described->metadata, VXS_DENSE_MAX);
    VXSI_TRY(found && crop(&scan, box) ? vxsi_record_scan_box(described->metadata, scan) : VXS_OK);
    VXSI_TRY(vxsi_grid_create(grid->topology, described, result));
    vxsi_grid_share_channels(*result, grid);
    return VXS_OK;
}

/* A scan has no empty voxels to put beyond oblique faces. So those become the faces of the least
 * box of voxels around them. */
static void square_up(const vxs_transform *transform, vxs_box scan, vxsi_clip_box *box)
{
    vxsi_faces world = {{HUGE_VAL, HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}, {0}};
    vxsi_faces index = world;
    for (int corner = 0; corner < 8; corner++) {
        double at[3] = {corner & 1 ? scan.max.x : scan.min.x, corner & 2 ? scan.max.y : scan.min.y,
                        corner & 4 ? scan.max.z : scan.min.z};
        vxs_transform_to_world(transform, at, at);
        widen(&world, at);
    }
    for (int corner = 0; corner < 8; corner++) {
        double at[3];
        for (int axis = 0; axis < 3; axis++) {
            at[axis] = corner >> axis & 1 ? fmin(world.high[axis], box->world.high[axis])
                                          : fmax(world.low[axis], box->world.low[axis]);
        }
        vxs_transform_to_index(transform, at, at);
        widen(&index, at);
    }
    for (int axis = 0; axis < 3; axis++) {
        bool misses =
            world.low[axis] > box->world.high[axis] || world.high[axis] < box->world.low[axis];
        narrow(&box->index, axis, misses ? HUGE_VAL : index.low[axis] - SNAP, true);
        narrow(&box->index, axis, index.high[axis] + SNAP, false);
    }
    box->oblique = false;
}

vxs_status vxsi_clip_reach(const vxs_grid_desc *desc, const vxs_box *scan, const vxs_length min[3],
                           const vxs_length max[3], vxsi_clip_box *box)
{
    VXSI_TRY(place_box(desc->transform, min, max, box));
    if (desc->grid_class == VXS_CLASS_LEVEL_SET) {
        box->margin = margin_for(box, vxs_type_to_double(desc->type, desc->background));
    } else if (box->oblique && scan) {
        square_up(desc->transform, *scan, box);
    } else if (vxs_metadata_find(desc->metadata, VXS_DENSE_MIN)) {
        /* Only all the voxels show whether it is still a scan, and so whether oblique faces cut. */
        box->oblique = false;
    }
    return VXS_OK;
}

vxs_status vxs_grid_clip(const vxs_grid *grid, const vxs_length min[3], const vxs_length max[3],
                         const vxs_clip_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    VXSI_START(vxs_clip_options, ours, options);
    VXSI_REQUIRE_POINTER(min);
    VXSI_REQUIRE_POINTER(max);
    vxsi_clip_box box;
    VXSI_TRY(place_box(grid->desc->transform, min, max, &box));
    vxsi_scan scan;
    VXSI_TRY(vxsi_scan_of(grid, box.oblique ? ours.edge : VXS_EDGE_BACKGROUND, &scan));
    if (scan.is_scan) {
        square_up(grid->desc->transform, scan.box, &box);
    }
    VXSI_OWNED(vxs_grid) clipped = NULL;
    VXSI_TRY(grid->desc->grid_class == VXS_CLASS_LEVEL_SET ? clip_solid(grid, &box, &clipped)
                                                           : clip_voxels(grid, &box, &clipped));
    if (vxs_metadata_find(grid->desc->metadata, VXS_DENSE_MIN)) {
        return vxsi_grid_deliver(crop_scan_box(clipped, &box, result), &ours.progress, result);
    }
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, clipped);
    return VXS_OK;
}
