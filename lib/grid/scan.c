#include "grid/scan.h"

#include "base/boxes.h"
#include "device/collective.h"
#include "grid/collapse.h"
#include "grid/remap.h"
#include "grid/scan_kernels.h"
#include "grid/voxels.h"

/* The aligned cubes of side 2^shift that a box reaches, or UINT64_MAX. */
static uint64_t cube_count(vxs_box box, uint32_t shift)
{
    vxsi_lattice cubes = vxsi_lattice_over(box, shift, false);
    return vxsi_size_product(vxsi_size_product(cubes.size[0], cubes.size[1]), cubes.size[2]);
}

vxs_status vxsi_scan_of(const vxs_grid *grid, vxs_edge edge, vxsi_scan *scan)
{
    const vxs_grid_desc *desc = grid->desc;
    *scan = (vxsi_scan){0};
    VXSI_REQUIRE((unsigned)edge <= VXS_EDGE_BACKGROUND, "unknown edge rule");
    bool is_recorded = vxsi_recorded_scan_box(grid, &scan->box);
    if (edge == VXS_EDGE_BACKGROUND || (edge == VXS_EDGE_DEFAULT && !is_recorded) ||
        desc->grid_class == VXS_CLASS_LEVEL_SET || desc->type == VXS_TYPE_MASK ||
        desc->type == VXS_TYPE_BYTES) {
        return VXS_OK;
    }
    uint64_t count = 0;
    vxs_box active;
    VXSI_TRY(vxsi_count_active(grid->topology, &count, &active));
    scan->box = is_recorded ? scan->box : active;
    scan->is_scan = count ? vxsi_box_contains(scan->box, active) : is_recorded;
    if (!scan->is_scan && is_recorded && edge == VXS_EDGE_DEFAULT) {
        vxsi_warn(grid->topology->devices,
                  "'%s' has active voxels beyond its scan's box, so it is taken as sparse, as with "
                  "edge=background; clip it to the box to make it a scan again",
                  desc->name);
    }
    scan->is_all_active = count == cube_count(scan->box, 0);
    for (int axis = 0; axis < 3 && count; axis++) {
        scan->touches_box |=
            vxsi_coord_along(active.min, axis) == vxsi_coord_along(scan->box.min, axis) ||
            vxsi_coord_along(active.max, axis) == vxsi_coord_along(scan->box.max, axis);
    }
    return VXS_OK;
}

/* The same leaves and tiles, with just the voxels in the box active in the leaves. It counts the
 * leaves that miss the box. */
static vxs_status active_in(const vxsi_topology *source, vxs_box box, vxsi_topology **topology,
                            uint64_t *missing)
{
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_topology_with_new_masks(source, topology));
    VXSI_TRY(vxsi_reduction_begin(source->devices, 1, 0, &reduction));
    vxsi_activate_box_args args = {.box = box};
    vxsi_launch launch =
        VXSI_LAUNCH(activate_box, &args, source->devices, vxsi_shares_times(&source->leaves, 8));
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads(&launch, &args.origins, source->origins);
    vxsi_writes(&launch, &args.words, (*topology)->masks);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_reduction_end(reduction, missing);
}

/* The grid's own topology, active throughout the box, if its leaves are just the cells of that. */
static vxs_status dense_topology(const vxs_grid *grid, vxs_box box, vxsi_topology **topology)
{
    if (vxsi_leaf_count(grid->topology) != cube_count(box, 3) ||
        vxsi_stored_tile_count(grid->topology)) {
        return VXS_OK;
    }
    uint64_t missing = 0;
    VXSI_OWNED(vxsi_topology) filled = NULL;
    VXSI_TRY(active_in(grid->topology, box, &filled, &missing));
    if (!missing) {
        VXSI_MOVE(*topology, filled);
    }
    return VXS_OK;
}

typedef struct filling {
    const vxs_grid *source;
    vxs_box box, with_margin;
    vxsi_margin margin;
    bool only_leaves;
} filling;

static vxs_status mark_filled(const vxsi_stage *stage, const void *context)
{
    const filling *work = context;
    uint64_t items = stage->level == VXSI_LEVEL_ROOT
                         ? cube_count(work->with_margin, vxsi_slot_shift(VXSI_LEVEL_ROOT))
                         : vxsi_slot_count(stage->topology, stage->level);
    vxsi_mark_filled_args args = {
        .box = work->box, .with_margin = work->with_margin, .only_leaves = work->only_leaves};
    vxsi_launch launch =
        VXSI_LAUNCH(mark_filled, &args, stage->topology->devices, vxsi_shares_leader(items));
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads_index(&launch, &args.source, work->source->topology);
    vxsi_reads(&launch, &args.nodes, stage->topology->nodes[stage->level]);
    return vxsi_run(&launch);
}

/* A face of the box may need a leaf at each of its cells. */
static vxs_status require_faces(const filling *work)
{
    vxsi_lattice cells = vxsi_lattice_over(work->with_margin, 3, false);
    double least = (double)VXSI_MIN(cells.size[0], VXSI_MIN(cells.size[1], cells.size[2]));
    double face = (double)cells.size[0] * (double)cells.size[1] * (double)cells.size[2] / least;
    return vxsi_pool_require_about(work->source->topology->devices,
                                   face * VXS_LEAF_VOXELS *
                                       (double)vxsi_value_size(work->source->desc));
}

static vxs_status build_filled(const filling *work, vxsi_topology **topology)
{
    vxsi_topology_spec spec = {
        .mark = mark_filled, .context = work, .value_bytes = vxsi_value_size(work->source->desc)};
    VXSI_OWNED(vxsi_topology) built = NULL;
    VXSI_TRY(require_faces(work));
    VXSI_TRY(vxsi_topology_build(work->source->topology->devices, &spec, &built));
    return active_in(built, work->with_margin, topology, &(uint64_t){0});
}

vxs_status vxsi_scan_leaves_throughout(const vxs_grid *grid, vxs_box box, double least_share,
                                       vxsi_topology **topology)
{
    VXSI_TRY(dense_topology(grid, box, topology));
    bool is_worthwhile =
        vxsi_leaf_count(grid->topology) >= least_share * (double)cube_count(box, 3) &&
        !vxsi_stored_tile_count(grid->topology);
    return !*topology && is_worthwhile
               ? build_filled(&(filling){grid, box, box, VXSI_NO_MARGIN, true}, topology)
               : VXS_OK;
}

static vxs_status fill_channel(const filling *work, uint32_t channel, vxs_grid *filled)
{
    const vxsi_topology *source = work->source->topology;
    vxsi_topology *topology = filled->topology;
    vxsi_channel from = work->source->channels[channel];
    vxsi_channel *to = &filled->channels[channel];
    uint32_t size = filled->desc->element_size;
    vxsi_fill_box_args args = {.box = work->box,
                               .is_linear = work->margin == VXSI_MARGIN_LINEAR,
                               .is_positive = work->margin == VXSI_MARGIN_POSITIVE,
                               .element_size = size};
    memcpy(&args.outside, (const char *)filled->desc->background + (size_t)channel * size, size);

    vxsi_fill_box_args tiles = args;
    VXSI_TRY(vxsi_tiles_create(topology, size, &to->tiles));
    vxsi_launch over_tiles =
        VXSI_LAUNCH(fill_box_tiles, &tiles, topology->devices, to->tiles->shares);
    vxsi_reads_index(&over_tiles, &tiles.index, source);
    vxsi_reads(&over_tiles, &tiles.source.tiles, from.tiles);
    vxsi_reads(&over_tiles, &tiles.stored, topology->tiles);
    vxsi_writes(&over_tiles, &tiles.result, to->tiles);
    VXSI_TRY(vxsi_run(&over_tiles));

    int32_t reach = args.is_linear ? 2 : work->margin != VXSI_NO_MARGIN;
    vxsi_launch launch = VXSI_LEAF_LAUNCH(fill_box, &args, topology);
    vxsi_reads_index(&launch, &args.index, source);
    vxsi_reads_channel(
        &launch, &args.source, from,
        vxsi_reach_around(&launch, topology, source, (vxs_coord){reach, reach, reach}));
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_reads(&launch, &args.masks, topology->masks);
    vxsi_writes(&launch, &args.result, to->leaves);
    return vxsi_run(&launch);
}

vxs_status vxsi_scan_fill(vxs_grid **grid, vxs_box box, vxsi_margin margin, const float *outside)
{
    filling work = {*grid, box, box, margin, false};
    const vxs_coord step = {1, 1, 1};
    if (margin != VXSI_NO_MARGIN && (!vxsi_coord_move(&work.with_margin.min, step, -1) ||
                                     !vxsi_coord_move(&work.with_margin.max, step, 1))) {
        return vxsi_fail_beyond_range();
    }
    vxs_grid_desc desc = *(*grid)->desc;
    desc.background = outside ? outside : desc.background;
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_OWNED(vxsi_desc) described = NULL;
    VXSI_OWNED(vxs_grid) filled = NULL;
    VXSI_TRY(build_filled(&work, &topology));
    VXSI_TRY(vxsi_desc_create(&desc, &described));
    VXSI_TRY(vxsi_grid_create(topology, described, &filled));
    VXSI_TRY(vxsi_grid_create_leaves(filled));
    for (uint32_t c = 0; c < desc.channels; c++) {
        VXSI_TRY(fill_channel(&work, c, filled));
    }
    vxsi_grid_replace(grid, &filled);
    return VXS_OK;
}

/* Replaces the grid with its channels on a topology that differs only in its masks. */
static vxs_status with_masks(vxs_grid **grid, vxsi_topology *topology)
{
    VXSI_OWNED(vxs_grid) masked = NULL;
    VXSI_TRY(vxsi_grid_derive(*grid, topology, &masked));
    vxsi_grid_share_channels(masked, *grid);
    vxsi_grid_replace(grid, &masked);
    return VXS_OK;
}

vxs_status vxsi_scan_activate(vxs_grid **grid, const vxsi_scan *scan)
{
    if (!scan->is_scan || scan->is_all_active) {
        return VXS_OK;
    }
    VXSI_OWNED(vxsi_topology) dense = NULL;
    VXSI_TRY(dense_topology(*grid, scan->box, &dense));
    return dense ? with_masks(grid, dense) : vxsi_scan_fill(grid, scan->box, VXSI_NO_MARGIN, NULL);
}

vxs_status vxsi_scan_crop(vxs_grid **grid, vxs_box box)
{
    VXSI_TRY(vxsi_scan_fill(grid, box, VXSI_NO_MARGIN, NULL));
    return vxsi_scan_settle(grid, box, true);
}

vxs_status vxsi_scan_enclose(vxs_grid **grid, vxs_edge edge, float iso, bool inside_is_below)
{
    vxsi_scan scan;
    VXSI_TRY(vxsi_scan_of(*grid, edge, &scan));
    float background = vxsi_background_of(*grid);
    bool reaches_box = scan.touches_box || (inside_is_below ? background < iso : background > iso);
    return scan.is_scan && reaches_box
               ? vxsi_scan_fill(grid, scan.box, VXSI_NO_MARGIN, &(float){NAN})
               : VXS_OK;
}

typedef struct settling {
    const vxs_grid *grid;
    const vxs_array *leaf_marks;
} settling;

static void reads_tiles(vxsi_launch *launch, vxsi_settle_args *args, const vxs_grid *grid)
{
    args->channel_count = grid->desc->channels;
    args->element_size = grid->desc->element_size;
    args->is_float = grid->desc->type == VXS_TYPE_FLOAT;
    for (uint32_t c = 0; c < args->channel_count; c++) {
        vxsi_reads(launch, &args->tiles[c], grid->channels[c].tiles);
    }
}

static vxs_status mark_settled(const vxsi_stage *stage, const void *context)
{
    const settling *work = context;
    const vxsi_topology *topology = work->grid->topology;
    VXSI_TRY(vxsi_apply_leaf_marks(stage, topology, work->leaf_marks));
    vxsi_settle_args args = {0};
    VXSI_EVEN_LAUNCH(launch, settle_tiles, &args, topology->devices,
                     vxsi_stored_tile_count(topology));
    reads_tiles(&launch, &args, work->grid);
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads(&launch, &args.stored, topology->tiles);
    return vxsi_run(&launch);
}

static vxs_status settle_leaves(vxs_grid *grid, vxs_box box, vxs_array *leaf_marks, uint64_t *empty)
{
    const vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(topology->devices, 1, 0, &reduction));
    vxsi_settle_args args = {.box = box};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(settle_leaves, &args, topology);
    reads_tiles(&launch, &args, grid);
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        vxsi_writes(&launch, &args.leaves[c], grid->channels[c].leaves);
    }
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_writes(&launch, &args.masks, topology->masks);
    vxsi_writes(&launch, &args.leaf_marks, leaf_marks);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_reduction_end(reduction, empty);
}

vxs_status vxsi_scan_settle(vxs_grid **grid, vxs_box box, bool was_filled)
{
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_OWNED(vxs_array) leaf_marks = NULL;
    uint64_t empty = 0;
    VXSI_TRY(vxsi_topology_with_new_masks((*grid)->topology, &topology));
    VXSI_TRY(with_masks(grid, topology));
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, 1, &leaf_marks));
    VXSI_TRY(settle_leaves(*grid, box, leaf_marks, &empty));
    if (!empty && !(was_filled && vxsi_stored_tile_count(topology))) {
        return VXS_OK;
    }
    VXSI_OWNED(vxs_grid) sparse = NULL;
    vxsi_topology_spec spec = {.mark = mark_settled, .context = &(settling){*grid, leaf_marks}};
    VXSI_TRY(was_filled ? vxsi_grid_rebuild(*grid, spec, &sparse)
                        : vxsi_grid_collapse(*grid, leaf_marks, &sparse));
    vxsi_grid_replace(grid, &sparse);
    return VXS_OK;
}
