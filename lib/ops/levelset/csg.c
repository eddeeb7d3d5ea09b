/* Constructive solid geometry on level sets: a union is the minimum of two distances, and the other
 * operations follow by negation. A blend is the quadratic smooth minimum, for which both bands are
 * widened first and the result is redistanced.
 *
 * The two indices are combined 64 slots at a time, so a leaf under the other operand's inside tile
 * is never made. Without a blend, coincident faces are welded, so that they leave no gap or
 * film. */
#include "base/options.h"
#include "field/redistance.h"
#include "grid/stencil_pass.h"
#include "ops/levelset/conform.h"
#include "ops/levelset/csg_kernels.h"

typedef struct combination {
    const vxs_grid *operands[2];
    vxs_csg operation;
    float blend;
} combination;

static bool stays_inside_first(vxs_csg operation)
{
    return operation == VXS_CSG_INTERSECTION || operation == VXS_CSG_DIFFERENCE;
}

static vxs_status mark(const vxsi_stage *stage, const void *context)
{
    const combination *work = context;
    const vxsi_topology *a = work->operands[0]->topology;
    const vxsi_topology *b = work->operands[1]->topology;
    bool at_root = stage->level == VXSI_LEVEL_ROOT;
    vxsi_csg_marks_args args = {.operation = work->operation};
    vxsi_launch launch = VXSI_VARIANT_LAUNCH(
        at_root ? VXSI_KERNEL(mark_csg_root) : VXSI_KERNEL(mark_csg_words), &args, a->devices,
        vxsi_shares_leader(at_root ? (uint64_t)a->key_count + b->key_count
                                   : vxsi_word_count(stage->topology, stage->level)));
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads(&launch, &args.nodes, stage->topology->nodes[stage->level]);
    vxsi_reads_index(&launch, &args.operands[0], a);
    vxsi_reads_index(&launch, &args.operands[1], b);
    return vxsi_run(&launch);
}

/* The combined values, on leaves whose masks are still undefined. */
static vxs_status combine(const combination *work, vxs_grid **grid)
{
    const vxs_grid *a = work->operands[0];
    VXSI_OWNED(vxsi_topology) topology = NULL;
    vxsi_topology_spec spec = {.mark = mark, .context = work, .value_bytes = sizeof(float)};
    VXSI_TRY(vxsi_topology_build(a->topology->devices, &spec, &topology));
    VXSI_TRY(vxsi_grid_derive(a, topology, grid));
    VXSI_TRY(vxsi_grid_create_leaves(*grid));
    VXSI_TRY(vxsi_grid_create_tiles(*grid, NULL));

    bool complements = stays_inside_first(work->operation);
    vxsi_combine_leaves_args args = {.background = vxsi_background_of(a),
                                     .sign = complements ? -1 : 1,
                                     .blend = work->blend,
                                     .per_blend = isnormal(work->blend) ? 1 / work->blend : 0,
                                     .exclusive = work->operation == VXS_CSG_XOR};
    args.operands[0].sign = args.sign;
    args.operands[1].sign = work->operation == VXS_CSG_INTERSECTION ? -1 : 1;
    vxsi_launch launch = VXSI_LEAF_LAUNCH(combine_leaves, &args, topology);
    for (size_t i = 0; i < 2; i++) {
        const vxs_grid *operand = work->operands[i];
        args.operands[i].background = VXSI_MIN(vxsi_background_of(operand), args.background);
        vxsi_reads_index(&launch, &args.operands[i].index, operand->topology);
        vxsi_reads_channel(&launch, &args.operands[i].channel, operand->channels[0],
                           vxsi_reach_around(&launch, topology, operand->topology, (vxs_coord){0}));
    }
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_writes(&launch, &args.leaves, (*grid)->channels[0].leaves);
    return vxsi_run(&launch);
}

static vxs_status weld_and_prune(vxs_grid **grid, const vxs_array *leaf_marks)
{
    vxsi_weld_args args = {.epsilon = (float)(1e-4 * vxsi_voxel_of(*grid))};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(weld, &args, (*grid)->topology);
    VXSI_TRY(vxsi_stencil_update(&launch, &args.stencil, *grid, NULL));
    return vxsi_band_drop_leaves(grid, leaf_marks);
}

vxs_status vxs_level_set_combine(const vxs_grid *a, const vxs_grid *b, vxs_csg operation,
                                 const vxs_csg_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(a);
    vxs_csg_options ours;
    double blend = 0;
    VXSI_TRY(VXSI_STRUCT_IN(ours, options));
    VXSI_REQUIRE((unsigned)operation <= VXS_CSG_XOR, "unknown CSG operation");
    VXSI_REQUIRE_POINTER(b);
    VXSI_TRY(vxsi_require_level_set(a, "CSG"));
    VXSI_TRY(vxsi_require_level_set(b, "CSG"));
    VXSI_TRY(vxsi_require_field(a, b, 1, "the second level set"));
    VXSI_TRY(vxsi_length_in_voxels(a, ours.blend, "the blend", &blend));
    VXSI_REQUIRE(blend >= 0, "the blend must not be negative");
    VXSI_REQUIRE(blend == 0 || operation != VXS_CSG_XOR, "xor takes no blend");

    /* On a blended surface, either distance may be as large as the blend. */
    VXSI_OWNED(vxs_grid) first = NULL;
    VXSI_OWNED(vxs_grid) second = NULL;
    VXSI_OWNED(vxs_grid) combined = NULL;
    VXSI_TRY(vxsi_progress_report(&ours.progress, 0));
    VXSI_TRY(vxsi_band_prepare(a, blend > 0 ? blend + 2 : 0, &first));
    VXSI_TRY(
        vxsi_level_set_conform(first, b, stays_inside_first(operation), &ours.progress, &second));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 0.5));
    VXSI_TRY(combine(&(combination){{first, second}, operation, (float)(blend * vxsi_voxel_of(a))},
                     &combined));
    VXSI_OWNED(vxs_array) leaf_marks = NULL;
    VXSI_TRY(vxsi_band_trim(combined, (vxsi_trimming){.all_voxels = true}, &leaf_marks));
    VXSI_TRY(blend > 0 ? vxsi_band_rebuild(&combined, vxsi_background_of(a))
                       : weld_and_prune(&combined, leaf_marks));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, combined);
    return VXS_OK;
}
