/* The level set of the solid in which an expression is negative. Slots are tested by interval
 * arithmetic from the root down, so the cost follows the surface. The expression is evaluated in
 * the leaves that are left, a little past the box, and distances are measured from those values
 * (smooth.c). The box cuts the solid last, so its faces are exact. */
#include "base/options.h"
#include "base/transform.h"
#include "field/band.h"
#include "field/distance/distance.h"
#include "grid/stage_launch.h"
#include "grid/voxels.h"
#include "ops/arithmetic/evaluate.h"
#include "ops/arithmetic/extent.h"
#include "ops/arithmetic/implicit_kernels.h"
#include "ops/arithmetic/smooth.h"
#include "ops/levelset/placing.h"

#include <voxspan/level_set.h>
#include <voxspan/shapes.h>

/* While distances are measured, a leaf has at least its values and its sites. */
enum {
    LEAST_LEAF_BYTES = 3 * VXS_LEAF_VOXELS * sizeof(float),
    FEW_SAMPLES = 16,
    MANY_SAMPLES = 1024
};

/* In voxels: how far beyond the box the solid goes on at least, until the box cuts it. */
enum { BOX_MARGIN = 4 };

static vxs_status mark(const vxsi_stage *stage, const void *context)
{
    vxsi_mark_implicit_args args = *(const vxsi_mark_implicit_args *)context;
    vxsi_launch launch =
        VXSI_LAUNCH(mark_implicit, &args, stage->topology->devices, (vxsi_shares){0});
    vxsi_marks_slots(&launch, &args.slots, stage, VXSI_BLOCK_SLOTS);
    return vxsi_run(&launch);
}

static vxs_status find_domain(const vxs_implicit_options *options, vxs_box *domain)
{
    int32_t ends[2][3];
    for (int axis = 0; axis < 3; axis++) {
        VXSI_REQUIRE(options->min[axis] < options->max[axis],
                     "the box's min must be below its max on each axis");
        double low = floor(options->min[axis] / options->voxel_size) - BOX_MARGIN;
        double high = ceil(options->max[axis] / options->voxel_size) + BOX_MARGIN;
        if (!(low >= -0x1p20 && high <= 0x1p20)) {
            return VXSI_FAIL(
                VXS_ERROR_RANGE,
                "the box reaches over a million voxels from the origin, where an expression's "
                "floats cannot place a surface; use larger voxels, or move the result afterwards");
        }
        ends[0][axis] = (int32_t)low & ~7;
        ends[1][axis] = (int32_t)high | 7;
    }
    *domain = (vxs_box){{ends[0][0], ends[0][1], ends[0][2]}, {ends[1][0], ends[1][1], ends[1][2]}};
    return VXS_OK;
}

/* A rough estimate settles most cases. Marking a solid that does not fit could take minutes. */
static vxs_status require_room(vxs_device_mesh *devices, const vxsi_program *program,
                               vxs_box domain)
{
    double leaves = 0;
    VXSI_TRY(vxsi_estimate_leaves(program, domain, FEW_SAMPLES, &leaves));
    if (vxsi_pool_require_about(devices, 2 * leaves * LEAST_LEAF_BYTES) == VXS_OK) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_estimate_leaves(program, domain, MANY_SAMPLES, &leaves));
    return vxsi_pool_require_about(devices, leaves * LEAST_LEAF_BYTES);
}

/* The expression's own values near its surface, and tiles of the right sign elsewhere. */
static vxs_status sample(vxs_device_mesh *devices, const vxs_expression *expression,
                         const vxs_implicit_options *options, vxs_box domain, vxs_grid **values)
{
    vxsi_mark_implicit_args marking = {.program = expression->programs[0], .domain = domain};
    vxs_transform transform = vxs_transform_uniform(options->voxel_size);
    vxs_map map = vxsi_transform_map(&transform);
    vxsi_positions_to_index_space(&marking.program, &map);
    vxs_box around = vxsi_solid_extent(&marking.program, marking.domain);
    vxsi_coord_move(&around.min, (vxs_coord){1, 1, 1}, -VXSI_IMPLICIT_REACH);
    vxsi_coord_move(&around.max, (vxs_coord){1, 1, 1}, VXSI_IMPLICIT_REACH);
    marking.slots.roots = vxsi_lattice_over(around, vxsi_slot_shift(VXSI_LEVEL_ROOT), false);
    VXSI_TRY(require_room(devices, &marking.program, marking.domain));

    VXSI_OWNED(vxsi_topology) topology = NULL;
    vxsi_topology_spec spec = {.mark = mark, .context = &marking, .value_bytes = sizeof(float)};
    VXSI_TRY(vxsi_topology_build(devices, &spec, &topology));
    vxsi_placing placing = {.voxel_size = options->voxel_size, .band = options->band};
    VXSI_TRY(vxsi_placed_grid(&placing, "implicit", topology, values));
    VXSI_TRY(vxsi_evaluate_positions(expression, *values));
    vxsi_make_finite_args args = {.background = vxsi_background_of(*values)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(make_finite, &args, topology);
    vxsi_writes(&launch, &args.leaves, (*values)->channels[0].leaves);
    return vxsi_run(&launch);
}

static vxs_status band_leaves_box(const vxs_implicit_options *options, const vxs_grid *solid,
                                  bool *leaves)
{
    uint64_t active = 0;
    vxs_box band;
    VXSI_TRY(vxsi_count_active(solid->topology, &active, &band));
    *leaves = false;
    for (int axis = 0; active && axis < 3; axis++) {
        *leaves |= vxsi_coord_along(band.min, axis) * options->voxel_size < options->min[axis] ||
                   vxsi_coord_along(band.max, axis) * options->voxel_size > options->max[axis];
    }
    return VXS_OK;
}

static vxs_status cut_to_box(const vxs_implicit_options *options, vxsi_overhang overhang,
                             vxs_grid **solid)
{
    bool leaves = overhang == VXSI_OVERHANGS;
    VXSI_TRY(overhang == VXSI_MAY_OVERHANG ? band_leaves_box(options, *solid, &leaves) : VXS_OK);
    if (!leaves) {
        return VXS_OK;
    }
    vxs_shape_options shape = {
        .struct_size = sizeof shape, .voxel_size = options->voxel_size, .band = options->band};
    double size[3];
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = options->max[axis] - options->min[axis];
        shape.center[axis] = options->min[axis] + size[axis] / 2;
    }
    VXSI_OWNED(vxs_grid) box = NULL;
    VXSI_OWNED(vxs_grid) cut = NULL;
    VXSI_TRY(vxs_shape_box((*solid)->topology->devices, size, &shape, &box));
    VXSI_TRY(vxs_level_set_combine(*solid, box, VXS_CSG_INTERSECTION, NULL, &cut));
    vxsi_grid_replace(solid, &cut);
    return VXS_OK;
}

/* The voxels that are certainly within the box. */
static vxs_box inner_box(const vxs_implicit_options *options)
{
    int32_t low[3], high[3];
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = (int32_t)ceil(options->min[axis] / options->voxel_size) + 1;
        high[axis] = (int32_t)floor(options->max[axis] / options->voxel_size) - 1;
    }
    return (vxs_box){{low[0], low[1], low[2]}, {high[0], high[1], high[2]}};
}

static vxs_status build(vxs_device_mesh *devices, const vxs_expression *expression,
                        const vxs_implicit_options *options, vxs_grid **solid)
{
    vxs_box domain = {{0, 0, 0}, {0, 0, 0}};
    VXSI_TRY(find_domain(options, &domain));
    VXSI_TRY(sample(devices, expression, options, domain, solid));
    VXSI_TRY(vxsi_progress_report(&options->progress, 0.3));
    vxsi_overhang overhang = VXSI_MAY_OVERHANG;
    vxsi_distance_job job = {.background = vxsi_background_of(*solid),
                             .never_distances = true,
                             .progress = &options->progress,
                             .progress_start = 0.3,
                             .progress_share = 0.6};
    VXSI_TRY(vxsi_models_serve(options->band)
                 ? vxsi_measure_by_models(solid, domain, inner_box(options), &overhang)
                 : vxsi_band_measure(solid, &job));
    VXSI_TRY(vxsi_progress_report(&options->progress, 0.9));
    return cut_to_box(options, overhang, solid);
}

vxs_status vxs_level_set_from_expression(vxs_device_mesh *device_mesh,
                                         const vxs_expression *expression,
                                         const vxs_implicit_options *options, vxs_grid **grid)
{
    VXSI_CLEAR_OUTPUT(grid);
    VXSI_ENTER(device_mesh);
    VXSI_REQUIRE_POINTER(expression);
    VXSI_START(vxs_implicit_options, ours, options);
    VXSI_TRY(vxsi_check_voxel_size(ours.voxel_size));
    VXSI_TRY(vxsi_resolve_band(&ours.band));
    VXSI_REQUIRE(!expression->reads_value, "there is no grid for v to read; use x, y and z");
    VXSI_REQUIRE(!expression->named_count && !expression->is_open,
                 "a solid's expression can read no grid; use x, y and z");
    VXSI_REQUIRE(vxs_expression_channels(expression, 1) == 1,
                 "a solid needs one number at each point, not three");
    VXSI_REQUIRE(!vxsi_is_comparison(expression),
                 "a comparison is 0 or 1, and a solid is where the expression is below 0; write a "
                 "< b as a - b, && as max() and || as min()");
    VXSI_OWNED(vxs_grid) solid = NULL;
    vxs_status status = build(device_mesh, expression, &ours, &solid);
    if (status == VXS_ERROR_MEMORY) {
        return VXSI_FAIL(status,
                         "%s; the solid has too much surface for voxels of %g, so use larger "
                         "voxels or a smaller box",
                         vxs_last_error(), ours.voxel_size);
    }
    VXSI_TRY(status);
    if (!vxsi_leaf_count(solid->topology)) {
        vxsi_warn(device_mesh,
                  "the expression is below 0 at no voxel of the box, so the level set is empty");
    }
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*grid, solid);
    return VXS_OK;
}
