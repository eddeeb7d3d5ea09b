/* Constructive solid geometry on level sets: a union is the minimum of two distances, and the other
 * operations follow by negation. Where the operands' surfaces coincide, their values would still
 * describe a film with no thickness, so the distances there are measured again.
 *
 * A blend is the quadratic smooth minimum, limited to where a ball of twice the blend's radius
 * cannot reach. Alone, that minimum would also swell faces that lie flush.
 *
 * The two indices are combined 64 slots at a time, so a leaf under the other operand's inside tile
 * is never made. Without a blend, coincident faces are welded, so that they leave no gap or
 * film. */
#include "base/options.h"
#include "field/distance/raise.h"
#include "field/redistance.h"
#include "grid/stencil_pass.h"
#include "grid/voxels.h"
#include "ops/levelset/conform.h"
#include "ops/levelset/csg_kernels.h"
#include "ops/levelset/offset.h"

/* In voxels. Surfaces closer than this coincide, and leave no solid or gap between them. */
static const double FILM_THICKNESS = 0.02;

/* In blends. Farther than this from either surface, the smooth minimum is the plain one. */
static const float SEAM_RADIUS = 1.25F;

typedef struct combination {
    const vxs_grid *operands[2];
    vxs_csg operation;
    float blend; /* if not 0, the result is only the smooth union near the seam */
} combination;

static bool stays_inside_first(vxs_csg operation)
{
    return operation == VXS_CSG_INTERSECTION || operation == VXS_CSG_DIFFERENCE;
}

static vxs_status mark(const vxsi_stage *stage, const void *context)
{
    const combination *work = context;
    if (work->blend > 0) {
        return vxsi_mark_coords(stage, work->operands[0]->topology->origins);
    }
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
static vxs_status combine(const combination *work, vxs_grid **grid, vxs_array **films)
{
    const vxs_grid *a = work->operands[0];
    VXSI_OWNED(vxsi_topology) topology = NULL;
    vxsi_topology_spec spec = {
        .mark = mark, .context = work, .similar = a->topology, .value_bytes = sizeof(float)};
    VXSI_TRY(vxsi_topology_build(a->topology->devices, &spec, &topology));
    VXSI_TRY(vxsi_grid_derive(a, topology, grid));
    VXSI_TRY(vxsi_grid_create_leaves(*grid));
    VXSI_TRY(vxsi_grid_create_tiles(*grid, NULL));
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, 1, films));

    bool complements = stays_inside_first(work->operation);
    vxsi_combine_leaves_args args = {.background = vxsi_background_of(a),
                                     .sign = complements ? -1 : 1,
                                     .blend = work->blend,
                                     .per_blend = isnormal(work->blend) ? 1 / work->blend : 0,
                                     .seam_radius =
                                         SEAM_RADIUS * work->blend + (float)vxsi_voxel_of(a),
                                     .film = (float)(FILM_THICKNESS * vxsi_voxel_of(a)),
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
    vxsi_writes(&launch, &args.flags, *films);
    vxsi_writes(&launch, &args.leaves, (*grid)->channels[0].leaves);
    return vxsi_run(&launch);
}

/* For operands of one index space, with plain tiles. */
static vxs_status combine_sharply(const vxs_grid *a, const vxs_grid *b, vxs_csg operation,
                                  vxs_grid **result)
{
    VXSI_OWNED(vxs_array) films = NULL;
    VXSI_OWNED(vxs_array) leaf_marks = NULL;
    VXSI_TRY(combine(&(combination){{a, b}, operation, 0}, result, &films));
    VXSI_TRY(vxsi_band_trim(*result, true, &leaf_marks));
    vxsi_weld_args args = {.epsilon = (float)(1e-4 * vxsi_voxel_of(a))};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(weld, &args, (*result)->topology);
    VXSI_TRY(vxsi_stencil_update(&launch, &args.stencil, *result, NULL));
    vxsi_side side = operation == VXS_CSG_XOR     ? VXSI_BOTH_SIDES
                     : operation == VXS_CSG_UNION ? VXSI_INSIDE
                                                  : VXSI_OUTSIDE;
    VXSI_TRY(vxsi_band_erase_films(result, side, films, leaf_marks));
    return operation == VXS_CSG_UNION ? VXS_OK : vxsi_band_clear_if_consumed(result);
}

/* The part near the seam of the smooth union of the operands, or of their complements. */
static vxs_status combine_smoothly(const vxs_grid *a, const vxs_grid *b, vxs_csg operation,
                                   double blend, vxs_grid **result)
{
    double band = vxsi_band_voxels(a) + (double)SEAM_RADIUS * blend + 1;
    VXSI_OWNED(vxs_grid) first = NULL;
    VXSI_OWNED(vxs_grid) second = NULL;
    VXSI_OWNED(vxs_array) films = NULL;
    VXSI_TRY(vxsi_band_prepare(a, band, &first));
    VXSI_TRY(vxsi_band_prepare(b, band, &second));
    VXSI_TRY(combine(&(combination){{first, second}, operation, (float)(blend * vxsi_voxel_of(a))},
                     result, &films));
    VXSI_TRY(vxsi_band_set_background(*result, vxsi_background_of(a)));
    VXSI_TRY(vxsi_band_prune(result, true));
    return vxsi_band_remeasure(result, vxsi_background_of(a));
}

/* Adds a fillet to a union: what both the smooth union and the closing hold. The other operations
 * are unions of complements, so they lose one. */
static vxs_status round_seam(const vxs_grid *a, const vxs_grid *b, vxs_csg operation, double blend,
                             vxs_grid **sharp)
{
    bool adds = operation == VXS_CSG_UNION;
    VXSI_OWNED(vxs_grid) smooth = NULL;
    VXSI_OWNED(vxs_grid) rolled = NULL;
    VXSI_OWNED(vxs_grid) fillet = NULL;
    VXSI_OWNED(vxs_grid) blended = NULL;
    VXSI_TRY(combine_smoothly(a, b, operation, blend, &smooth));
    VXSI_TRY(vxsi_offset_and_return(*sharp, (adds ? 2 : -2) * blend, NULL, &rolled));
    VXSI_TRY(
        combine_sharply(smooth, rolled, adds ? VXS_CSG_INTERSECTION : VXS_CSG_DIFFERENCE, &fillet));
    VXSI_TRY(combine_sharply(*sharp, fillet, adds ? VXS_CSG_UNION : VXS_CSG_DIFFERENCE, &blended));
    vxsi_grid_replace(sharp, &blended);
    return VXS_OK;
}

vxs_status vxs_level_set_combine(const vxs_grid *a, const vxs_grid *b, vxs_csg operation,
                                 const vxs_csg_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(a);
    double blend = 0;
    VXSI_OPTIONS(vxs_csg_options, ours, options);
    VXSI_REQUIRE((unsigned)operation <= VXS_CSG_XOR, "unknown CSG operation");
    VXSI_REQUIRE_POINTER(b);
    VXSI_TRY(vxsi_require_level_set(a, "CSG"));
    VXSI_TRY(vxsi_require_level_set(b, "CSG"));
    VXSI_TRY(vxsi_require_field(a, b, 1, "the second level set"));
    VXSI_TRY(vxsi_length_in_voxels(a, ours.blend, "the blend", &blend));
    VXSI_REQUIRE(blend >= 0, "the blend must not be negative");
    VXSI_REQUIRE(blend == 0 || operation != VXS_CSG_XOR, "xor takes no blend");

    VXSI_OWNED(vxs_grid) first = NULL;
    VXSI_OWNED(vxs_grid) second = NULL;
    VXSI_OWNED(vxs_grid) combined = NULL;
    VXSI_TRY(vxsi_progress_report(&ours.progress, 0));
    VXSI_TRY(vxsi_band_prepare(a, 0, &first));
    VXSI_TRY(
        vxsi_level_set_conform(first, b, stays_inside_first(operation), &ours.progress, &second));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 0.5));
    VXSI_TRY(combine_sharply(first, second, operation, &combined));
    VXSI_TRY(blend > 0 ? round_seam(first, second, operation, blend, &combined) : VXS_OK);
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, combined);
    return VXS_OK;
}
