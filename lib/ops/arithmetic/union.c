/* Unites topologies from their indices, 64 slots at a time. Where only plain tiles overlap, the
 * result depends just on which of them are inside tiles, so a table from the host has the mark. */
#include "ops/arithmetic/union.h"

#include "grid/builder.h"
#include "ops/arithmetic/union_kernels.h"

typedef struct uniting {
    const vxsi_union *job;
    uint8_t plain_marks[VXSI_PLAIN_MARKS];
} uniting;

/* Each operand's background, and its inside tile. */
typedef struct plain_values {
    float at[VXS_MAX_EXPRESSION_GRIDS][VXSI_FIRST_STORED_TILE][VXS_MAX_CHANNELS];
} plain_values;

static vxs_status read_plain_values(const vxsi_union *job, plain_values *plain)
{
    for (uint32_t i = 0; i < job->count; i++) {
        for (uint32_t c = 0; c < job->operands[i]->desc->channels; c++) {
            float both[VXSI_FIRST_STORED_TILE] = {0};
            VXSI_TRY(vxsi_array_get(job->operands[i]->channels[c].tiles, 0, VXSI_FIRST_STORED_TILE,
                                    vxsi_place_at(both, 0, VXS_MEMORY_HOST)));
            plain->at[i][0][c] = both[0];
            plain->at[i][1][c] = both[1];
        }
    }
    return VXS_OK;
}

static uint32_t plain_bits(const vxsi_union *job, const plain_values *plain, uint32_t insides,
                           uint32_t channel)
{
    const float *values[VXS_MAX_EXPRESSION_GRIDS];
    for (uint32_t i = 0; i < VXS_MAX_EXPRESSION_GRIDS; i++) {
        values[i] = plain->at[i][insides >> i & 1];
    }
    return vxsi_float_bits(job->compute(job->context, channel, values));
}

/* The result needs a tile of its own only if it is neither the background nor minus that. */
static uint8_t plain_mark(const vxsi_union *job, const plain_values *plain, uint32_t insides)
{
    bool is_background = true;
    bool is_inside = true;
    for (uint32_t c = 0; c < job->channels; c++) {
        uint32_t change = plain_bits(job, plain, insides, c) ^ plain_bits(job, plain, 0, c);
        is_background &= change == 0;
        is_inside &= change == 0x80000000U;
    }
    return is_background ? 0 : is_inside ? VXSI_MARK_INSIDE : VXSI_MARK_STORED;
}

static vxs_status mark(const vxsi_stage *stage, const void *context)
{
    const uniting *work = context;
    const vxsi_union *job = work->job;
    vxsi_union_marks_args args = {.count = job->count};
    memcpy(args.plain_marks, work->plain_marks, sizeof args.plain_marks);
    bool at_root = stage->level == VXSI_LEVEL_ROOT;
    uint64_t keys = 0;
    for (uint32_t i = 0; i < job->count; i++) {
        keys += job->operands[i]->topology->key_count;
    }
    vxsi_launch launch = VXSI_VARIANT_LAUNCH(
        at_root ? VXSI_KERNEL(mark_union_root) : VXSI_KERNEL(mark_union_words), &args,
        stage->topology->devices,
        vxsi_shares_leader(at_root ? keys : vxsi_word_count(stage->topology, stage->level)));
    for (uint32_t i = 0; i < job->count; i++) {
        vxsi_reads_index(&launch, &args.operands[i], job->operands[i]->topology);
    }
    vxsi_reads(&launch, &args.nodes, stage->topology->nodes[stage->level]);
    vxsi_writes_marks(&launch, &args.marks, stage);
    return vxsi_run(&launch);
}

/* Adds the states of two operands, from the given one on. */
static vxs_status add_states(const vxsi_union *job, uint32_t first, vxsi_topology *topology,
                             vxs_array *refs)
{
    vxsi_union_masks_args args = {.adds = first > 0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(union_masks, &args, topology);
    for (uint32_t i = 0; i < 2; i++) {
        const vxsi_topology *operand = job->operands[VXSI_MIN(first + i, job->count - 1)]->topology;
        vxsi_reads_index(&launch, &args.operands[i], operand);
        vxsi_reads_masks(&launch, &args.states[i],
                         vxsi_reach_around(&launch, topology, operand, (vxs_coord){0}));
    }
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_writes(&launch, &args.masks, topology->masks);
    vxsi_writes(&launch, &args.refs, refs);
    return vxsi_run(&launch);
}

vxs_status vxsi_unite(const vxsi_union *job, vxsi_topology **topology, vxs_array **refs)
{
    vxs_device_mesh *devices = job->operands[0]->topology->devices;
    uniting work = {job, {0}};
    plain_values plain = {0};
    VXSI_TRY(job->compute ? read_plain_values(job, &plain) : VXS_OK);
    for (uint32_t insides = 1; job->compute && insides < 1U << job->count; insides++) {
        work.plain_marks[insides] = plain_mark(job, &plain, insides);
    }
    vxsi_topology_spec spec = {
        .mark = mark, .context = &work, .value_bytes = job->channels * sizeof(float)};
    VXSI_TRY(vxsi_topology_build(devices, &spec, topology));
    VXSI_TRY(refs ? vxsi_array_create(devices, (*topology)->leaves, 2 * sizeof(vxsi_ref), refs)
                  : VXS_OK);
    for (uint32_t first = 0; first < job->count; first += 2) {
        VXSI_TRY(add_states(job, first, *topology, refs ? *refs : NULL));
    }
    return VXS_OK;
}
