#include "ops/levelset/conform.h"

#include "grid/voxels.h"
#include "ops/levelset/redistance.h"
#include "ops/sample.h"

#include <voxspan/shapes.h>

/* In voxels of either grid: far enough that a cut does not show in any sample near the first. */
static const double CLIP_MARGIN = 8;

typedef struct mapping {
    const vxsi_topology *source;
    vxsi_affine to_source, from_source;
} mapping;

static bool is_identity(vxsi_affine map)
{
    bool same = true;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++) {
            same &= fabs(map.rows[row][column] - (row == column)) <= (column < 3 ? 1e-6 : 1e-5);
        }
    }
    return same;
}

static vxs_status run_marks(const vxsi_stage *stage, const mapping *work, vxsi_kernel kernel,
                            vxsi_shares items, const vxs_array *origins)
{
    vxsi_mapped_marks_args args = {.to_source = work->to_source, .from_source = work->from_source};
    vxsi_launch launch = VXSI_LAUNCH(mark_mapped_leaves, &args, work->source->devices, items);
    launch.kernel = kernel;
    vxsi_binds_first(&launch, &args.first, &launch.items);
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads_index(&launch, &args.source, work->source);
    vxsi_reads(&launch, &args.origins, origins);
    return vxsi_run(&launch);
}

static vxs_status mark(const vxsi_stage *stage, const void *context)
{
    const mapping *work = context;
    const vxsi_topology *source = work->source;
    bool at_root = stage->level == VXS_LEVEL_ROOT;
    VXSI_TRY(
        run_marks(stage, work, VXSI_KERNEL_mark_mapped_leaves, source->leaves, source->origins));
    return run_marks(
        stage, work, at_root ? VXSI_KERNEL_mark_mapped_root : VXSI_KERNEL_mark_mapped_slots,
        vxsi_shares_even(source->devices,
                         vxsi_slot_count(at_root ? source : stage->topology, stage->level)),
        stage->topology->nodes[stage->level]);
}

static double longest_side(const vxs_transform *transform)
{
    double sides[3];
    vxs_transform_voxel_size(transform, sides);
    return VXSI_MAX(sides[0], VXSI_MAX(sides[1], sides[2]));
}

/* Replaces the grid with its samples under another transform, made a distance field again. */
static vxs_status resample(vxs_grid **grid, const vxs_transform *transform, float background)
{
    /* Both ends of any new edge that the surface crosses must be sampled within the old band. */
    VXSI_OWNED(vxs_grid) source = NULL;
    double reach = longest_side(transform) + sqrt(3) * longest_side((*grid)->desc->transform);
    VXSI_TRY(vxsi_band_prepare(*grid, reach / vxsi_voxel_of(*grid), &source));

    vxs_grid_desc desc = *source->desc;
    desc.transform = transform;
    mapping work = {source->topology, vxsi_affine_between(transform, source->desc->transform),
                    vxsi_affine_between(source->desc->transform, transform)};
    VXSI_OWNED(vxsi_desc) described = NULL;
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_OWNED(vxs_grid) sampled = NULL;
    vxsi_blueprint blueprint = {.mark = mark, .context = &work, .value_bytes = sizeof(float)};
    VXSI_TRY(vxsi_desc_create_changed(&desc, &described));
    VXSI_TRY(vxsi_topology_build(source->topology->devices, &blueprint, &topology));
    VXSI_TRY(vxsi_grid_create(topology, described, &sampled));
    VXSI_TRY(vxsi_grid_create_tiles(sampled, NULL));
    VXSI_TRY(vxsi_sample_channel(sampled, true, source, 0, &sampled->channels[0].leaves));
    vxsi_grid_replace(grid, &sampled);
    VXSI_TRY(vxsi_band_settle(grid, true));
    return vxsi_band_repair(grid, background);
}

/* A box, in the other's index space, that holds the grid's band and little of the space outside the
 * other's. Says whether it leaves out any of the other. */
static vxs_status find_overlap(const vxs_grid *other, const vxs_grid *grid, double centre[3],
                               double size[3], bool *cuts)
{
    uint64_t active[2] = {0, 0};
    vxs_box ours;
    vxs_box theirs;
    VXSI_TRY(vxsi_count_active(grid->topology, &active[0], &ours));
    VXSI_TRY(vxsi_count_active(other->topology, &active[1], &theirs));
    ours = active[0] ? ours : (vxs_box){{0, 0, 0}, {0, 0, 0}};
    vxsi_affine map = vxsi_affine_between(grid->desc->transform, other->desc->transform);
    for (int axis = 0; axis < 3 && active[1]; axis++) {
        double middle =
            (vxsi_mapped(&map, axis, ours.min, 0) + vxsi_mapped(&map, axis, ours.max, 0)) / 2;
        double reach = CLIP_MARGIN;
        for (int k = 0; k < 3; k++) {
            double side = (double)vxsi_coord_along(ours.max, k) - vxsi_coord_along(ours.min, k);
            reach += fabs(map.rows[axis][k]) * (side / 2 + CLIP_MARGIN);
        }
        double first = vxsi_coord_along(theirs.min, axis) - CLIP_MARGIN;
        double last = vxsi_coord_along(theirs.max, axis) + CLIP_MARGIN;
        double low = VXSI_MIN(VXSI_MAX(middle - reach, first), last - 1);
        double high = VXSI_MAX(VXSI_MIN(middle + reach, last), first + 1);
        *cuts |= low > first + CLIP_MARGIN || high < last - CLIP_MARGIN;
        centre[axis] = (low + high) / 2;
        size[axis] = high - low;
    }
    return VXS_OK;
}

/* Cuts away the parts of the other solid that are far from the grid's. */
static vxs_status clip(vxs_grid **other, const vxs_grid *grid)
{
    double voxel = vxsi_voxel_of(*other);
    double size[3] = {0};
    bool cuts = false;
    vxs_shape_options options = {.struct_size = sizeof options, .voxel_size = voxel};
    VXSI_TRY(find_overlap(*other, grid, options.center, size, &cuts));
    if (!cuts) {
        return VXS_OK;
    }
    for (int axis = 0; axis < 3; axis++) {
        options.center[axis] *= voxel;
        size[axis] *= voxel;
    }
    VXSI_OWNED(vxs_grid) box = NULL;
    VXSI_OWNED(vxs_grid) aligned = NULL;
    VXSI_OWNED(vxs_grid) clipped = NULL;
    VXSI_TRY(vxs_shape_box(grid->topology->devices, size, &options, &box));
    VXSI_TRY(vxs_grid_relabel(box, (*other)->desc, &aligned));
    VXSI_TRY(vxs_level_set_combine(*other, aligned, VXS_CSG_INTERSECTION, NULL, &clipped));
    vxsi_grid_replace(other, &clipped);
    return VXS_OK;
}

/* A large change of scale is made by factors of two, so that no band is ever many voxels wide. */
static vxs_status approach_scale(vxs_grid **other, const vxs_grid *grid, bool only_nearby,
                                 const vxs_progress *progress)
{
    for (;;) {
        VXSI_TRY(vxsi_progress_report(progress, 0));
        VXSI_TRY(only_nearby ? clip(other, grid) : VXS_OK);
        vxs_transform scaled = *(*other)->desc->transform;
        double factor = 1;
        if (vxsi_voxel_of(*other) > 2.5 * longest_side(grid->desc->transform)) {
            factor = 0.5;
        } else if (2.5 * longest_side(&scaled) < vxsi_voxel_of(grid)) {
            factor = 2;
        } else {
            return VXS_OK;
        }
        for (int i = 0; i < 9; i++) {
            scaled.matrix[i / 3][i % 3] *= factor;
        }
        VXSI_TRY(resample(other, &scaled, (float)(4 * longest_side(&scaled))));
    }
}

vxs_status vxsi_level_set_conform(const vxs_grid *grid, const vxs_grid *other, bool only_nearby,
                                  const vxs_progress *progress, vxs_grid **conformed)
{
    if (is_identity(vxsi_affine_between(grid->desc->transform, other->desc->transform))) {
        return vxsi_band_prepare(other, vxsi_band_voxels(grid), conformed);
    }
    VXSI_TRY(vxsi_grid_unchanged(other, conformed));
    VXSI_TRY(approach_scale(conformed, grid, only_nearby, progress));
    return resample(conformed, grid->desc->transform, vxsi_background_of(grid));
}
