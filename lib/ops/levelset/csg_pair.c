/* Combines two level sets for the cost of their overlap and one copy.
 *
 * The result's topology is settled before any value is written. The two indices are combined 64
 * slots at a time, so a leaf under the other operand's inside tile is never made. Only where both
 * have a leaf are their values read, to learn whether any of the band is left. One pass then writes
 * the values and the masks, and merely copies the leaves that one operand has. */
#include "grid/collapse.h"
#include "grid/voxels.h"
#include "ops/levelset/csg.h"
#include "ops/levelset/csg_pair_kernels.h"

typedef struct combination {
    const vxs_grid *operands[2];
    vxs_csg operation;
    const vxs_array *overlap_marks; /* for the first operand's leaves */
} combination;

/* For a launch over the domain's leaves. */
static void reads_operands(vxsi_launch *launch, vxsi_operands *member, const combination *work,
                           vxsi_topology *domain)
{
    member->background = vxsi_background_of(work->operands[0]);
    member->overlap_limit = work->operation == VXS_CSG_XOR ? INFINITY : -INFINITY;
    member->of[0].sign = vxsi_stays_inside_first(work->operation) ? -1 : 1;
    member->of[1].sign = work->operation == VXS_CSG_INTERSECTION ? -1 : 1;
    for (size_t i = 0; i < 2; i++) {
        const vxs_grid *operand = work->operands[i];
        member->of[i].background = VXSI_MIN(vxsi_background_of(operand), member->background);
        vxsi_reads_index(launch, &member->of[i].index, operand->topology);
        vxsi_reads_channel(launch, &member->of[i].channel, operand->channels[0],
                           vxsi_reach_around(launch, domain, operand->topology, (vxs_coord){0}));
    }
    vxsi_reads(launch, &member->origins, domain->origins);
}

static vxs_status survey_overlap(const combination *work, vxs_array **leaf_marks)
{
    vxsi_topology *topology = work->operands[0]->topology;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, 1, leaf_marks));
    vxsi_survey_overlap_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(survey_overlap, &args, topology);
    reads_operands(&launch, &args.pair, work, topology);
    vxsi_writes(&launch, &args.leaf_marks, *leaf_marks);
    return vxsi_run(&launch);
}

static uint64_t items_at(const vxs_grid *operand, int level)
{
    return level == VXSI_LEVEL_ROOT ? operand->topology->key_count
                                    : vxsi_word_count(operand->topology, level);
}

static vxs_status mark_from_level(const vxsi_stage *stage, const combination *work, int level)
{
    vxsi_csg_marks_args args = {.first_items = items_at(work->operands[0], level),
                                .level = level,
                                .operation = work->operation};
    vxsi_launch launch = VXSI_VARIANT_LAUNCH(
        level == VXSI_LEVEL_ROOT ? VXSI_KERNEL(mark_csg_root) : VXSI_KERNEL(mark_csg_words), &args,
        stage->topology->devices,
        vxsi_shares_leader(args.first_items + items_at(work->operands[1], level)));
    vxsi_writes_marks(&launch, &args.marks, stage);
    for (size_t i = 0; i < 2; i++) {
        vxsi_reads_index(&launch, &args.operands[i], work->operands[i]->topology);
        vxsi_reads(&launch, &args.nodes[i], work->operands[i]->topology->nodes[level]);
    }
    return vxsi_run(&launch);
}

/* A node is marked by all that it would hold, so that a uniform one becomes a tile. */
static vxs_status mark(const vxsi_stage *stage, const void *context)
{
    const combination *work = context;
    for (int level = stage->level; level < VXSI_LEVELS; level++) {
        VXSI_TRY(mark_from_level(stage, work, level));
    }
    return vxsi_apply_leaf_marks(stage, work->operands[0]->topology, work->overlap_marks);
}

vxs_status vxsi_combine_sharply(const vxs_grid *a, const vxs_grid *b, vxs_csg operation,
                                vxs_grid **result)
{
    combination work = {{a, b}, operation, NULL};
    VXSI_OWNED(vxs_array) overlap_marks = NULL;
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_TRY(survey_overlap(&work, &overlap_marks));
    work.overlap_marks = overlap_marks;
    vxsi_topology_spec spec = {
        .mark = mark, .context = &work, .similar = a->topology, .value_bytes = sizeof(float)};
    VXSI_TRY(vxsi_topology_build(a->topology->devices, &spec, &topology));
    vxsi_combine_leaves_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(combine_leaves, &args, topology);
    reads_operands(&launch, &args.pair, &work, topology);
    return vxsi_run_csg(&launch, &args.out, a, topology, operation, result);
}

vxs_status vxsi_blend_leaves(const vxs_grid *a, const vxs_grid *b, vxs_csg operation, float blend,
                             float seam_radius, vxs_grid **result)
{
    VXSI_OWNED(vxsi_topology) topology = NULL;
    vxsi_topology_spec spec = {.mark = vxsi_mark_coords,
                               .context = a->topology->origins,
                               .similar = a->topology,
                               .value_bytes = sizeof(float)};
    VXSI_TRY(vxsi_topology_build(a->topology->devices, &spec, &topology));
    VXSI_TRY(vxsi_grid_derive(a, topology, result));
    VXSI_TRY(vxsi_grid_create_leaves(*result));
    VXSI_TRY(vxsi_grid_create_tiles(*result, NULL));
    vxsi_blend_leaves_args args = {
        .blend = blend, .per_blend = isnormal(blend) ? 1 / blend : 0, .seam_radius = seam_radius};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(blend_leaves, &args, topology);
    reads_operands(&launch, &args.pair, &(combination){{a, b}, operation, NULL}, topology);
    vxsi_writes(&launch, &args.leaves, (*result)->channels[0].leaves);
    return vxsi_run(&launch);
}
