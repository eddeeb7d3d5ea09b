/* The sum, product, minimum or maximum of two grids, voxel by voxel. Grids that share a topology
 * keep it, so the result's inside tile may come out as any value, not only minus the background.
 * Otherwise the result has the union of their topologies (union.c), and the two are read in place.
 * A second grid with another transform is resampled first, and a level set's band is widened to
 * hold a sum's surface (band.c). */
#include "ops/arithmetic/pair.h"

#include "base/boxes.h"
#include "base/options.h"
#include "grid/scan.h"
#include "grid/scan_values.h"
#include "ops/arithmetic/band.h"
#include "ops/arithmetic/named.h"
#include "ops/arithmetic/pair_kernels.h"
#include "ops/arithmetic/union.h"

typedef struct pairing {
    const vxs_grid *operands[2];
    uint32_t opcode;
    uint32_t channels;
} pairing;

/* A lone channel goes with each of the other grid's. */
static uint32_t channel_for(const vxs_grid *grid, uint32_t channel)
{
    return grid->desc->channels == 1 ? 0 : channel;
}

static vxsi_channel channel_of(const pairing *work, size_t operand, uint32_t channel)
{
    return work->operands[operand]->channels[channel_for(work->operands[operand], channel)];
}

static float operate(const pairing *work, float a, float b)
{
    return vxsi_canonical(vxsi_operate_pair(work->opcode, a, b));
}

static float compute_plain(const void *context, uint32_t channel, const float *const *values)
{
    const pairing *work = context;
    return operate(work, values[0][channel_for(work->operands[0], channel)],
                   values[1][channel_for(work->operands[1], channel)]);
}

static float background_of(const vxs_grid *grid, uint32_t channel)
{
    return ((const float *)grid->desc->background)[channel_for(grid, channel)];
}

static void reads_indices(vxsi_launch *launch, vxsi_index members[2], const pairing *work)
{
    vxsi_reads_index(launch, &members[0], work->operands[0]->topology);
    vxsi_reads_index(launch, &members[1], work->operands[1]->topology);
}

static vxsi_reach reach_of(vxsi_launch *launch, vxsi_topology *united, const vxs_grid *operand)
{
    return vxsi_reach_around(launch, united, operand->topology, (vxs_coord){0});
}

static vxs_status pair_tiles(const pairing *work, uint32_t channel, vxs_grid *grid)
{
    const vxsi_topology *topology = grid->topology;
    vxs_array **tiles = &grid->channels[channel].tiles;
    VXSI_TRY(vxsi_tiles_create(topology, sizeof(float), tiles));
    vxsi_pair_tiles_args args = {.opcode = work->opcode,
                                 .alike = topology == work->operands[0]->topology};
    vxsi_launch launch = VXSI_LAUNCH(pair_tiles, &args, topology->devices, (*tiles)->shares);
    reads_indices(&launch, args.operands, work);
    vxsi_reads(&launch, &args.values[0], channel_of(work, 0, channel).tiles);
    vxsi_reads(&launch, &args.values[1], channel_of(work, 1, channel).tiles);
    vxsi_reads(&launch, &args.stored, topology->tiles);
    vxsi_writes(&launch, &args.tiles, *tiles);
    return vxsi_run(&launch);
}

static vxs_status pair_alike(const pairing *work, uint32_t channel, vxs_grid *grid)
{
    vxsi_pair_alike_args args = {.opcode = work->opcode};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(pair_alike, &args, grid->topology);
    vxsi_reads(&launch, &args.values[0], channel_of(work, 0, channel).leaves);
    vxsi_reads(&launch, &args.values[1], channel_of(work, 1, channel).leaves);
    vxsi_writes(&launch, &args.leaves, grid->channels[channel].leaves);
    return vxsi_run(&launch);
}

static vxs_status pair_apart(const pairing *work, uint32_t channel, const vxs_array *refs,
                             vxs_grid *grid)
{
    vxsi_pair_apart_args args = {.opcode = work->opcode};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(pair_apart, &args, grid->topology);
    for (size_t i = 0; i < 2; i++) {
        vxsi_reads_channel(&launch, &args.values[i], channel_of(work, i, channel),
                           reach_of(&launch, grid->topology, work->operands[i]));
    }
    vxsi_reads(&launch, &args.refs, refs);
    vxsi_writes(&launch, &args.leaves, grid->channels[channel].leaves);
    return vxsi_run(&launch);
}

static bool picks_of_level_sets(const pairing *work)
{
    return (work->opcode == VXSI_OP_MIN || work->opcode == VXSI_OP_MAX) &&
           work->operands[1]->desc->grid_class == VXS_CLASS_LEVEL_SET;
}

/* The least or greatest of two level sets changes sign only where one of them does, so its band is
 * closed. Its inactive values are plus or minus the background only if theirs are the same. */
static vxs_grid_class class_of(const pairing *work)
{
    const vxs_grid *a = work->operands[0];
    const vxs_grid *b = work->operands[1];
    vxs_grid_class first = a->desc->grid_class;
    bool other_is_level_set = b->desc->grid_class == VXS_CLASS_LEVEL_SET;
    if (first != VXS_CLASS_LEVEL_SET) {
        bool same_kind = work->channels == a->desc->channels && !other_is_level_set;
        return same_kind || first == VXS_CLASS_STAGGERED ? first : VXS_CLASS_UNKNOWN;
    }
    bool stays = picks_of_level_sets(work) && background_of(a, 0) == background_of(b, 0);
    return stays ? first : VXS_CLASS_UNKNOWN;
}

static void warn_if_class_lost(const pairing *work)
{
    const vxs_grid *a = work->operands[0];
    if (a->desc->grid_class == VXS_CLASS_LEVEL_SET && class_of(work) != VXS_CLASS_LEVEL_SET) {
        vxsi_warn(
            a->topology->devices, "grid '%s' is no longer a level set%s", a->desc->name,
            picks_of_level_sets(work)
                ? ", since the backgrounds differ; a union or an intersection would keep it one"
                : "");
    }
}

/* Two scans make one that covers both. */
static vxs_status widen_scan_box(const pairing *work, vxs_metadata *metadata)
{
    vxs_box boxes[2];
    for (size_t i = 0; i < 2; i++) {
        bool found = vxs_metadata_find(work->operands[i]->desc->metadata, VXS_DENSE_MIN);
        VXSI_TRY(found ? vxsi_scan_box(work->operands[i], false, &boxes[i], &found) : VXS_OK);
        if (!found) {
            return VXS_OK;
        }
    }
    return vxsi_record_scan_box(metadata, vxsi_box_union(boxes[0], boxes[1]));
}

static vxs_status describe(const pairing *work, vxsi_desc **described)
{
    float background[VXS_MAX_CHANNELS];
    for (uint32_t c = 0; c < work->channels; c++) {
        background[c] =
            operate(work, background_of(work->operands[0], c), background_of(work->operands[1], c));
    }
    vxs_grid_desc desc = *work->operands[0]->desc;
    desc.channels = work->channels;
    desc.background = background;
    desc.grid_class = class_of(work);
    VXSI_TRY(vxsi_desc_create_changed(&desc, described));
    return widen_scan_box(work, (*described)->metadata);
}

static vxs_status check_operands(const vxs_grid *a, const vxs_grid *b)
{
    VXSI_REQUIRE(a->topology->devices == b->topology->devices,
                 "the second grid is on another device mesh; move it first");
    VXSI_TRY(vxsi_require_float_or_scan(a, "arithmetic"));
    VXSI_TRY(vxsi_require_float_or_scan(b, "arithmetic"));
    uint32_t ours = a->desc->channels;
    uint32_t theirs = b->desc->channels;
    VXSI_REQUIRE(ours == theirs || ours == 1 || theirs == 1,
                 "a grid of %u channels cannot be combined with one of %u", ours, theirs);
    return vxsi_require_alike_staggered(a, b);
}

/* Drops what the second grid has beyond the box of a scan that was the first. */
static vxs_status confine_to_scan(const vxs_grid *a, const vxs_grid *b, vxs_edge edge,
                                  vxs_grid **combined)
{
    vxsi_scan scan;
    vxs_box other;
    VXSI_TRY(vxsi_scan_of(a, edge, &scan));
    if (!scan.is_scan) {
        return VXS_OK;
    }
    vxsi_recorded_scan_box(*combined, &scan.box);
    bool is_active = false;
    VXSI_TRY(vxsi_scan_box(b, true, &other, &is_active));
    return is_active && !vxsi_box_contains(scan.box, other)
               ? vxsi_scan_crop(combined, scan.box)
               : vxsi_scan_settle(combined, scan.box, false);
}

vxs_status vxsi_pair(const vxs_grid *a, const vxs_grid *b, vxs_arithmetic operation,
                     const vxs_progress *progress, vxs_grid **result)
{
    VXSI_OWNED(vxsi_topology) united = NULL;
    VXSI_OWNED(vxs_array) refs = NULL;
    VXSI_OWNED(vxsi_desc) desc = NULL;
    VXSI_OWNED(vxs_grid) combined = NULL;
    pairing work = {.operands = {a, b},
                    .opcode = operation,
                    .channels = VXSI_MAX(a->desc->channels, b->desc->channels)};
    const vxsi_union job = {{a, b}, 2, work.channels, compute_plain, &work};
    VXSI_TRY(a->topology == b->topology ? VXS_OK : vxsi_unite(&job, &united, &refs));
    VXSI_TRY(describe(&work, &desc));
    VXSI_TRY(vxsi_grid_create(united ? united : a->topology, desc, &combined));
    VXSI_TRY(vxsi_grid_create_leaves(combined));
    for (uint32_t c = 0; c < work.channels; c++) {
        VXSI_TRY(pair_tiles(&work, c, combined));
        VXSI_TRY(united ? pair_apart(&work, c, refs, combined) : pair_alike(&work, c, combined));
        VXSI_TRY(vxsi_progress_report(progress, (c + 1.0) / work.channels));
    }
    VXSI_MOVE(*result, combined);
    return VXS_OK;
}

vxs_status vxs_grid_combine(const vxs_grid *a, const vxs_grid *b, vxs_arithmetic operation,
                            const vxs_arithmetic_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_REQUIRE_POINTER(b);
    VXSI_ENTER_GRID(a);
    VXSI_OPTIONS(vxs_arithmetic_options, ours, options);
    VXSI_REQUIRE((unsigned)operation <= VXS_ARITHMETIC_MAX, "unknown arithmetic operation");
    VXSI_TRY(check_operands(a, b));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 0));

    VXSI_OWNED(vxs_grid) first = NULL;
    VXSI_OWNED(vxs_grid) second = NULL;
    VXSI_OWNED(vxs_grid) combined = NULL;
    VXSI_TRY(vxsi_as_floats(a, "arithmetic", &first));
    VXSI_TRY(vxsi_as_floats(b, "arithmetic", &second));
    VXSI_TRY(vxsi_conform(a, &ours, &second));
    if (operation == VXS_ARITHMETIC_ADD) {
        VXSI_TRY(vxsi_fit_bands_to_sum(&first, &second, &ours.progress));
    }
    warn_if_class_lost(&(pairing){.operands = {first, second}, .opcode = operation});
    VXSI_TRY(vxsi_pair(first, second, operation, &ours.progress, &combined));
    VXSI_TRY(confine_to_scan(first, second, ours.edge, &combined));
    VXSI_TRY(vxsi_check_still_labels(b, &combined));
    VXSI_TRY(vxsi_require_exact_labels(a, combined));
    VXSI_TRY(vxsi_require_exact_labels(b, combined));
    VXSI_MOVE(*result, combined);
    return VXS_OK;
}
