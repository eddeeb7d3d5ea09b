#include "ops/levelset/conform.h"

#include "ops/levelset/redistance.h"
#include "ops/sample.h"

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

/* A large change of scale is made by factors of two, so that no band is ever many voxels wide. */
static vxs_status approach_scale(vxs_grid **other, const vxs_grid *grid)
{
    for (;;) {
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

vxs_status vxsi_level_set_conform(const vxs_grid *grid, const vxs_grid *other, vxs_grid **conformed)
{
    if (is_identity(vxsi_affine_between(grid->desc->transform, other->desc->transform))) {
        return vxsi_band_prepare(other, (double)vxsi_background_of(grid) / vxsi_voxel_of(grid),
                                 conformed);
    }
    VXSI_TRY(vxsi_grid_unchanged(other, conformed));
    VXSI_TRY(approach_scale(conformed, grid));
    return resample(conformed, grid->desc->transform, vxsi_background_of(grid));
}
