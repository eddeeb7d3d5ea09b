/* One pass over the values gives each leaf a mask. Usually that is all, and the foreground shares
 * the grid's index. A new one is built if tiles or the background take part, or if many leaves hold
 * only zeros, so that later work and the result are as sparse as the foreground. */
#include "ops/labels/foreground.h"

#include "device/collective.h"
#include "grid/builder.h"
#include "ops/labels/foreground_kernels.h"

/* One leaf in this many may be empty before a new index is worth building. */
enum { TOLERATED_EMPTY = 8 };

/* A background that is not 0 may fill this many cubes of side 4096. */
enum { MOST_ROOT_TILES = 1 << 22 };

static vxsi_zero_test zero_test_of(const vxs_grid_desc *desc)
{
    uint32_t unused = 64 - 8 * desc->element_size;
    bool has_sign = vxs_type_info_of(desc->type)->kind == VXS_KIND_REAL;
    return (vxsi_zero_test){UINT64_MAX >> (unused + has_sign), desc->element_size};
}

static bool background_is_foreground(const vxs_grid_desc *desc)
{
    vxsi_zero_test zero = zero_test_of(desc);
    return vxsi_is_nonzero(desc->background, 0, zero.size, zero.bits);
}

vxs_status vxsi_foreground_bounds(const vxs_grid *grid, const char *operation, const char *advice,
                                  vxsi_scan *bounds)
{
    const vxs_grid_desc *desc = grid->desc;
    VXSI_REQUIRE(desc->type != VXS_TYPE_BYTES && desc->channels == 1,
                 "%s needs a grid of numbers with one channel", operation);
    VXSI_REQUIRE(!vxsi_is_surface(desc), "%s needs a mask or a label map, not a level set; %s",
                 operation, advice);
    VXSI_TRY(vxsi_scan_of(grid, VXS_EDGE_DEFAULT, bounds));
    if (!bounds->is_scan) {
        VXSI_REQUIRE(
            !background_is_foreground(desc),
            "%s needs a background of 0, or a scan's box: the voxels that are not 0 have no end",
            operation);
        bounds->box =
            (vxs_box){{INT32_MIN, INT32_MIN, INT32_MIN}, {INT32_MAX, INT32_MAX, INT32_MAX}};
    }
    return VXS_OK;
}

typedef struct search {
    const vxs_grid *grid;
    vxs_box box;
    vxsi_foreground_form form;
    bool has_tiles;       /* some may be other than 0 */
    vxsi_topology *found; /* the grid's, with the foreground of its leaves as masks */
} search;

static vxs_status find_in_leaves(const search *work, uint64_t totals[VXSI_LEAF_TOTALS])
{
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(work->found->devices, VXSI_LEAF_TOTALS, 0, &reduction));
    vxsi_find_foreground_args args = {.zero = zero_test_of(work->grid->desc), .box = work->box};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(find_foreground, &args, work->found);
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads(&launch, &args.origins, work->found->origins);
    vxsi_reads(&launch, &args.leaves, work->grid->channels[0].leaves);
    vxsi_writes(&launch, &args.masks, work->found->masks);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_reduction_end(reduction, totals);
}

static vxs_status mark_tiles(const vxsi_stage *stage, const search *work)
{
    const vxs_grid *grid = work->grid;
    bool is_root = stage->level == VXSI_LEVEL_ROOT;
    vxsi_mark_foreground_tiles_args args = {
        .zero = zero_test_of(grid->desc),
        .box = work->box,
        .roots = vxsi_lattice_over(work->box, vxsi_slot_shift(VXSI_LEVEL_ROOT), false),
        .over_lattice = is_root && background_is_foreground(grid->desc),
        .keep_tiles = work->form == VXSI_FOREGROUND_WITH_TILES};
    uint64_t count = args.over_lattice ? vxsi_lattice_count(&args.roots)
                                       : vxsi_slot_count(is_root ? grid->topology : stage->topology,
                                                         stage->level);
    if (args.over_lattice && count > MOST_ROOT_TILES) {
        return VXSI_FAIL(
            VXS_ERROR_MEMORY,
            "out of memory: the scan's box is too large for a background that is not 0");
    }
    VXSI_EVEN_LAUNCH(launch, mark_foreground_tiles, &args, work->found->devices, count);
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads_index(&launch, &args.source, grid->topology);
    vxsi_reads(&launch, &args.tiles, grid->channels[0].tiles);
    vxsi_reads(&launch, &args.nodes, stage->topology->nodes[stage->level]);
    return vxsi_run(&launch);
}

static vxs_status mark(const vxsi_stage *stage, const void *context)
{
    const search *work = context;
    vxsi_mark_foreground_leaves_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(mark_foreground_leaves, &args, work->found);
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads(&launch, &args.origins, work->found->origins);
    vxsi_reads(&launch, &args.masks, work->found->masks);
    VXSI_TRY(vxsi_run(&launch));
    return work->has_tiles ? mark_tiles(stage, work) : VXS_OK;
}

static vxs_status rebuild(const search *work, size_t value_bytes, vxsi_topology **foreground)
{
    vxsi_topology_spec spec = {.mark = mark, .context = work, .value_bytes = value_bytes};
    VXSI_TRY(vxsi_topology_build(work->found->devices, &spec, foreground));
    vxsi_foreground_masks_args args = {.box = work->box};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(foreground_masks, &args, *foreground);
    vxsi_reads_index(&launch, &args.index, work->found);
    vxsi_reads_masks(&launch, &args.found,
                     vxsi_reach_around(&launch, *foreground, work->found, (vxs_coord){0, 0, 0}));
    vxsi_reads(&launch, &args.origins, (*foreground)->origins);
    vxsi_writes(&launch, &args.masks, (*foreground)->masks);
    return vxsi_run(&launch);
}

vxs_status vxsi_foreground(const vxs_grid *grid, vxs_box box, vxsi_foreground_form form,
                           size_t value_bytes, vxsi_topology **foreground)
{
    VXSI_OWNED(vxsi_topology) found = NULL;
    VXSI_TRY(vxsi_topology_with_new_masks(grid->topology, &found));
    /* A tile of minus the background is true in a grid of bools. */
    search work = {.grid = grid,
                   .box = box,
                   .form = form,
                   .has_tiles = vxsi_stored_tile_count(found) ||
                                grid->desc->type == VXS_TYPE_BOOL ||
                                background_is_foreground(grid->desc),
                   .found = found};
    uint64_t totals[VXSI_LEAF_TOTALS];
    VXSI_TRY(find_in_leaves(&work, totals));
    if (work.has_tiles || totals[VXSI_OUTSIDE_LEAVES] ||
        totals[VXSI_EMPTY_LEAVES] > vxsi_leaf_count(found) / TOLERATED_EMPTY) {
        return rebuild(&work, value_bytes, foreground);
    }
    VXSI_MOVE(*foreground, found);
    return VXS_OK;
}

vxs_status vxsi_foreground_result(const vxs_grid *source, vxsi_topology *foreground, bool is_labels,
                                  vxs_grid **result)
{
    VXSI_OWNED(vxs_metadata) metadata = NULL;
    VXSI_TRY(vxs_metadata_create(source->desc->metadata, &metadata));
    vxs_metadata_remove(metadata, VXS_DENSE_LABELS);
    const vxs_metadata_entry flag = {VXS_DENSE_LABELS, "bool", &(uint8_t){1}, 1};
    VXSI_TRY(is_labels ? vxs_metadata_set(metadata, &flag) : VXS_OK);
    vxs_grid_desc desc = *source->desc;
    desc.type = is_labels ? VXS_TYPE_INT32 : VXS_TYPE_FLOAT;
    desc.element_size = 0;
    desc.background = NULL;
    desc.grid_class = VXS_CLASS_UNKNOWN;
    desc.metadata = metadata;
    return vxsi_grid_create_changed(foreground, &desc, result);
}
