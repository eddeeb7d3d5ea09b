/* Binary dilation and erosion of the active set, by 6, 18 or 26 neighbours. Erosion is dilation of
 * the complement.
 *
 * A step reaches at most one cell (the 8 by 8 by 8 voxels of a leaf), so it reads only a leaf's 26
 * neighbours. It first builds a topology with a leaf in each cell that will change, and then
 * dilates the bit masks with shifts. Tiles stay tiles wherever the step cannot change them. */
#include "field/grow.h"

#include "field/grow_kernels.h"
#include "grid/builder.h"
#include "grid/collapse.h"
#include "grid/remap.h"
#include "grid/voxels.h"

/* One step, of at most a cell. */
typedef struct step {
    const vxsi_topology *source;
    const vxs_grid *grid; /* whose tiles' values are compared, or NULL */
    vxsi_growth growth;
    const vxs_array *leaf_marks;
    const vxs_array *wanted;
    const double *ends;
    bool shrinks;
    bool only_values;
} step;

static vxs_status mark_tile_faces(const vxsi_stage *stage, const step *work, int level)
{
    const vxsi_topology *source = work->source;
    uint64_t tiles = source->first_tile[level + 1] - source->first_tile[level];
    vxsi_mark_tile_faces_args args = {
        .growth = work->growth,
        .shrinks = work->shrinks,
        .only_values = work->only_values,
        .channel_count = work->grid ? work->grid->desc->channels : 0,
        .element_size = work->grid ? (uint32_t)work->grid->channels[0].tiles->element_size : 0,
        .first_tile = source->first_tile[level] - VXSI_FIRST_STORED_TILE,
        .bits = vxsi_slot_shift(level) - vxsi_slot_shift(VXSI_LEVEL_LOWER)};
    VXSI_EVEN_LAUNCH(launch, mark_tile_faces, &args, source->devices, 6 * tiles << 2 * args.bits);
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads_index(&launch, &args.source, source);
    vxsi_reads(&launch, &args.tiles, source->tiles);
    for (uint32_t c = 0; work->grid && c < args.channel_count; c++) {
        vxsi_reads(&launch, &args.values[c], work->grid->channels[c].tiles);
    }
    return vxsi_run(&launch);
}

static vxs_status mark(const vxsi_stage *stage, const void *context)
{
    const step *work = context;
    const vxsi_topology *source = work->source;
    vxsi_mark_new_leaves_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(mark_new_leaves, &args, source);
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads(&launch, &args.origins, source->origins);
    vxsi_reads(&launch, &args.neighbours, source->neighbours);
    vxsi_reads(&launch, &args.wanted, work->wanted);
    vxsi_reads(&launch, &args.leaf_marks, work->shrinks ? NULL : work->leaf_marks);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_TRY(work->shrinks ? vxsi_apply_leaf_marks(stage, source, work->leaf_marks) : VXS_OK);
    for (int level = 0; level < VXSI_LEVELS && vxsi_stored_tile_count(source); level++) {
        VXSI_TRY(mark_tile_faces(stage, work, level));
    }
    return VXS_OK;
}

vxs_status vxsi_dilate_masks(vxsi_topology *topology, const vxs_array *before, vxsi_growth growth,
                             bool shrinks, vxs_array *after)
{
    vxsi_grow_masks_args args = {.growth = growth, .flip = shrinks ? UINT64_MAX : 0};
    vxsi_launch launch =
        VXSI_LAUNCH(grow_masks, &args, topology->devices, vxsi_shares_times(&topology->leaves, 8));
    vxsi_reads_span(&launch, &args.before, before, vxsi_reach_neighbours(&launch, topology).plan);
    vxsi_reads(&launch, &args.neighbours, topology->neighbours);
    vxsi_writes(&launch, &args.masks, after);
    return vxsi_run(&launch);
}

static vxs_status grow_masks(const step *work, vxsi_topology *topology)
{
    VXSI_OWNED(vxs_array) before = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(vxs_mask), &before));
    VXSI_TRY(vxsi_remap_masks(work->source, topology, before));
    return vxsi_dilate_masks(topology, before, work->growth, work->shrinks, topology->masks);
}

static vxs_status build(const step *work, size_t value_bytes, vxsi_topology **topology)
{
    vxsi_topology_spec spec = {.mark = mark,
                               .context = work,
                               .sources = {work->source},
                               .similar = work->source,
                               .keep_leaves = !work->leaf_marks,
                               .value_bytes = value_bytes,
                               .ends = work->ends};
    return vxsi_topology_build(work->source->devices, &spec, topology);
}

vxs_status vxsi_add_leaves(const vxsi_topology *source, const vxs_array *wanted,
                           const vxs_array *leaf_marks, const double *ends,
                           vxsi_topology **topology)
{
    return build(
        &(step){.source = source, .leaf_marks = leaf_marks, .wanted = wanted, .ends = ends},
        sizeof(float), topology);
}

static vxs_status take_step(step *work, size_t value_bytes, vxsi_topology **topology)
{
    const vxsi_topology *source = work->source;
    VXSI_OWNED(vxs_array) wanted = NULL;
    VXSI_TRY(vxsi_array_create(source->devices, source->leaves, sizeof(uint32_t), &wanted));
    vxsi_choose_new_leaves_args args = {.growth = work->growth, .shrinks = work->shrinks};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(choose_new_leaves, &args, source);
    vxsi_reads(&launch, &args.masks, source->masks);
    vxsi_reads(&launch, &args.neighbours, source->neighbours);
    vxsi_writes(&launch, &args.wanted, wanted);
    VXSI_TRY(vxsi_run(&launch));
    work->wanted = wanted;
    return build(work, value_bytes, topology);
}

vxs_status vxsi_shrink_step(const vxsi_topology *source, vxsi_growth growth,
                            const vxs_array *leaf_marks, size_t value_bytes,
                            vxsi_topology **topology)
{
    step work = {.source = source, .growth = growth, .leaf_marks = leaf_marks, .shrinks = true};
    VXSI_TRY(take_step(&work, value_bytes, topology));
    return grow_masks(&work, *topology);
}

vxs_status vxsi_axes_of_neighbours(uint32_t neighbours, int *axes)
{
    VXSI_REQUIRE(!neighbours || neighbours == 6 || neighbours == 18 || neighbours == 26,
                 "neighbours must be 6, 18 or 26, not %u", neighbours);
    *axes = neighbours == 26 ? 3 : neighbours == 18 ? 2 : 1;
    return VXS_OK;
}

static int32_t next_radius(int32_t *left, int32_t largest)
{
    int32_t radius = VXSI_MIN(*left, largest);
    *left -= radius;
    return radius;
}

vxs_status vxsi_check_growth(const vxs_grid *grid, vxs_coord radius, uint64_t least_bytes,
                             bool *grows)
{
    uint64_t active = 0;
    vxs_box box;
    VXSI_TRY(vxsi_count_active(grid->topology, &active, &box));
    *grows = active != 0;
    if (!*grows) {
        return VXS_OK;
    }
    if (!vxsi_coord_move(&box.min, radius, -1) || !vxsi_coord_move(&box.max, radius, 1)) {
        return vxsi_fail_beyond_range();
    }
    return vxsi_pool_require(grid->topology->devices, least_bytes);
}

static vxs_status check_large_growth(const vxs_grid *grid, vxsi_growth growth, bool *grows)
{
    /* Even one voxel becomes a box or an octahedron of more than this. */
    uint64_t bytes = vxsi_value_size(grid->desc) * (growth.axes == 3 ? 8 : 1);
    for (int axis = 0; axis < 3; axis++) {
        bytes = vxsi_size_product(bytes, (uint64_t)vxsi_coord_along(growth.radius, axis));
    }
    return vxsi_check_growth(grid, growth.radius, bytes, grows);
}

vxs_status vxsi_grow(const vxs_grid *grid, const vxsi_grow_job *job, vxsi_topology **topology)
{
    vxs_coord left = job->growth.radius;
    int32_t longest = VXSI_MAX(left.x, VXSI_MAX(left.y, left.z));
    int32_t stride = job->growth.axes == 3 ? 8 : 1;
    bool grows = true;
    VXSI_TRY(longest > 8 ? check_large_growth(grid, job->growth, &grows) : VXS_OK);

    VXSI_OWNED(vxsi_topology) current = vxsi_topology_retain(grid->topology);
    step work = {.grid = job->growth.split_tiles ? grid : NULL,
                 .growth = job->growth,
                 .only_values = job->only_values};
    int64_t done = 0;
    do {
        VXSI_TRY(vxsi_progress_report(job->progress, (double)done / VXSI_MAX(longest, 1)));
        work.source = current;
        work.growth.radius.x = next_radius(&left.x, stride);
        work.growth.radius.y = next_radius(&left.y, stride);
        work.growth.radius.z = next_radius(&left.z, stride);
        VXSI_OWNED(vxsi_topology) next = NULL;
        VXSI_TRY(take_step(&work, vxsi_value_size(grid->desc), &next));
        VXSI_TRY(grow_masks(&work, next));
        vxsi_topology_release(current);
        VXSI_MOVE(current, next);
        /* After the first step, leaves lie between all unlike tiles. */
        work.grid = NULL;
        done += stride;
    } while (done < longest && grows);
    VXSI_MOVE(*topology, current);
    return VXS_OK;
}
