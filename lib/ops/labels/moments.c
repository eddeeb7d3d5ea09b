/* Measures the regions of a label map. Each device sums the counts and coordinates of its voxels in
 * a hash table of labels, and the host merges the tables. All sums are exact integers, so neither
 * the order nor the split can change them. A table that proves too small is made again, larger. */
#include "base/options.h"
#include "base/vector.h"
#include "device/collective.h"
#include "ops/labels/foreground.h"
#include "ops/labels/moments_kernels.h"

#include <voxspan/labels.h>

enum { FIRST_TABLE_BITS = 12, TABLE_GROWTH_BITS = 2 };

static void uses_table(vxsi_launch *launch, vxsi_moments_args *args, const vxs_grid *grid,
                       vxs_array *table, vxsi_reduction *faults)
{
    args->type = grid->desc->type;
    args->element_size = grid->desc->element_size;
    args->table_bits = vxsi_lowest_bit(vxsi_share(&table->shares, VXSI_LEADER));
    vxsi_reduces(launch, &args->faults, faults);
    vxsi_reads_index(launch, &args->index, grid->topology);
    vxsi_writes(launch, &args->table, table);
}

static vxs_status fill_table(const vxs_grid *grid, vxsi_topology *foreground, vxs_array *table,
                             uint64_t faults[VXSI_LABEL_FAULTS])
{
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(table->devices, 0, VXSI_LABEL_FAULTS, &reduction));
    vxsi_moments_args args = {0};
    vxsi_launch leaves = VXSI_LEAF_LAUNCH(sum_leaves, &args, foreground);
    uses_table(&leaves, &args, grid, table, reduction);
    vxsi_reads_channel(
        &leaves, &args.source, grid->channels[0],
        vxsi_reach_around(&leaves, foreground, grid->topology, (vxs_coord){0, 0, 0}));
    vxsi_reads(&leaves, &args.origins, foreground->origins);
    vxsi_reads(&leaves, &args.masks, foreground->masks);
    VXSI_TRY(vxsi_run(&leaves));

    args = (vxsi_moments_args){0};
    VXSI_EVEN_LAUNCH(tiles, sum_tiles, &args, table->devices, vxsi_stored_tile_count(foreground));
    uses_table(&tiles, &args, grid, table, reduction);
    vxsi_reads(&tiles, &args.source.tiles, grid->channels[0].tiles);
    vxsi_reads(&tiles, &args.tiles, foreground->tiles);
    VXSI_TRY(vxsi_run(&tiles));
    return vxsi_reduction_end(reduction, faults);
}

/* Each device's share of the list has an entry for each label that it met. */
static vxs_status list_moments(const vxs_grid *grid, const vxs_progress *progress, vxs_array **list)
{
    vxs_device_mesh *devices = grid->topology->devices;
    VXSI_OWNED(vxsi_topology) foreground = NULL;
    vxsi_scan bounds;
    VXSI_TRY(
        vxsi_foreground_bounds(grid, "measuring regions", "--measure gives its volume", &bounds));
    VXSI_TRY(vxsi_foreground(grid, bounds.box, VXSI_FOREGROUND_WITH_TILES, 0, &foreground));
    for (uint32_t bits = FIRST_TABLE_BITS;; bits += TABLE_GROWTH_BITS) {
        VXSI_OWNED(vxs_array) table = NULL;
        uint64_t faults[VXSI_LABEL_FAULTS];
        VXSI_TRY(vxsi_progress_report(progress, 0.25));
        VXSI_TRY(vxsi_array_create_zeroed(devices, vxsi_shares_each(devices, (uint64_t)1 << bits),
                                          sizeof(vxsi_moments), &table));
        VXSI_TRY(fill_table(grid, foreground, table, faults));
        if (faults[VXSI_TABLE_IS_FULL]) {
            continue;
        }
        VXSI_REQUIRE(!faults[VXSI_BAD_LABEL],
                     "labels must be whole numbers of at most 64 bits, but a voxel holds %.9g; "
                     "--label numbers the regions of a mask",
                     vxsi_unordered(faults[VXSI_BAD_LABEL]));
        vxsi_list_moments_args args = {0};
        vxsi_launch launch = VXSI_ARRAY_LAUNCH(list_moments, &args, table);
        vxsi_reads(&launch, &args.table, table);
        return vxsi_run_expanding(&launch, &args.list, sizeof(vxsi_moments), list);
    }
}

typedef struct sort_key {
    uint64_t label; /* with its sign flipped, so that it sorts as unsigned */
    uint64_t entry;
} sort_key;

/* A radix sort, which unlike qsort can be cancelled. There is room for twice the keys, and the
 * pointer moves to the half that ends up sorted. */
static vxs_status sort_by_label(const vxsi_moments *entries, uint64_t count, sort_key **keys)
{
    sort_key *spare = *keys + count;
    uint64_t varying = 0;
    for (uint64_t i = 0; i < count; i++) {
        (*keys)[i] = (sort_key){entries[i].label ^ (uint64_t)1 << 63, i};
        varying |= entries[i].label ^ entries[0].label;
    }
    for (uint32_t shift = 0; shift < 64 && varying >> shift; shift += 8) {
        sort_key *from = *keys;
        uint64_t places[257] = {0};
        VXSI_TRY(vxsi_poll());
        for (uint64_t i = 0; i < count; i++) {
            places[(from[i].label >> shift & 255) + 1]++;
        }
        for (int digit = 0; digit < 256; digit++) {
            places[digit + 1] += places[digit];
        }
        for (uint64_t i = 0; i < count; i++) {
            spare[places[from[i].label >> shift & 255]++] = from[i];
        }
        *keys = spare;
        spare = from;
    }
    return VXS_OK;
}

static void merge(vxsi_moments *sum, const vxsi_moments *other)
{
    sum->voxels += other->voxels;
    for (int axis = 0; axis < 3; axis++) {
        sum->high[axis] += other->high[axis];
        sum->low[axis] += other->low[axis];
        sum->inverted_min[axis] = VXSI_MAX(sum->inverted_min[axis], other->inverted_min[axis]);
        sum->max[axis] = VXSI_MAX(sum->max[axis], other->max[axis]);
    }
}

static vxs_coord corner_of(const uint32_t words[3], uint32_t flipped)
{
    return vxs_coord_of((int32_t)(words[0] ^ flipped), (int32_t)(words[1] ^ flipped),
                        (int32_t)(words[2] ^ flipped));
}

static double voxel_volume(const vxs_transform *transform)
{
    vxs_double3 rows[3];
    for (int i = 0; i < 3; i++) {
        const double *row = transform->matrix[i];
        rows[i] = (vxs_double3){row[0], row[1], row[2]};
    }
    return fabs(vxsi_dot(rows[0], vxsi_cross(rows[1], rows[2])));
}

static vxs_region region_of(const vxsi_moments *sum, const vxs_transform *transform)
{
    vxs_region region = {
        .label = (int64_t)sum->label,
        .voxels = sum->voxels,
        .volume = (double)sum->voxels * voxel_volume(transform),
        .bbox = {corner_of(sum->inverted_min, 0x7fffffffU), corner_of(sum->max, 0x80000000U)}};
    double mean[3];
    for (int axis = 0; axis < 3; axis++) {
        int64_t high = (int64_t)(sum->high[axis] + (sum->low[axis] >> 32));
        mean[axis] =
            ((double)high * 0x1p32 + (double)(uint32_t)sum->low[axis]) / (double)sum->voxels;
    }
    vxs_transform_to_world(transform, mean, region.centroid);
    return region;
}

vxs_status vxs_grid_regions(const vxs_grid *grid, const vxs_regions_options *options,
                            uint64_t capacity, vxs_region *regions, uint64_t *count)
{
    VXSI_ENTER_GRID(grid);
    VXSI_REQUIRE_POINTER(count);
    VXSI_REQUIRE(regions || !capacity, "%s: regions is NULL", __func__);
    VXSI_START(vxs_regions_options, ours, options);
    VXSI_REQUIRE(grid->desc->transform->kind == VXS_TRANSFORM_AFFINE,
                 "measuring regions needs voxels of one size, not a frustum; resample it first");
    VXSI_OWNED(vxs_array) list = NULL;
    VXSI_CLAIM claim = {grid->topology->devices, 0};
    VXSI_FREED vxsi_moments *entries = NULL;
    VXSI_FREED sort_key *room = NULL;
    VXSI_TRY(list_moments(grid, &ours.progress, &list));
    uint64_t length = vxsi_array_count(list);
    VXSI_TRY(vxsi_claim_scratch(&claim, length * (sizeof *entries + 2 * sizeof *room)));
    VXSI_TRY(VXSI_NEW(entries, length + 1));
    VXSI_TRY(VXSI_NEW(room, 2 * length + 1));
    VXSI_TRY(vxsi_array_get(list, 0, length, vxsi_place_at(entries, 0, VXS_MEMORY_HOST)));
    sort_key *keys = room;
    VXSI_TRY(sort_by_label(entries, length, &keys));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    *count = 0;
    for (uint64_t i = 0; i < length; ++*count) {
        vxsi_moments sum = entries[keys[i++].entry];
        while (i < length && entries[keys[i].entry].label == sum.label) {
            merge(&sum, &entries[keys[i++].entry]);
        }
        if (*count < capacity) {
            regions[*count] = region_of(&sum, grid->desc->transform);
        }
    }
    return VXS_OK;
}
