/* Parallel primitives: prefix sum, radix sort, and a reduce-scatter of bit masks.
 *
 * The prefix sum is hierarchical: sum within groups, sum the groups' totals, and add those back.
 * The sort is a stable least-significant-digit radix sort, 8 bits a pass. All work on integers,
 * so their results are the same on any device. */
#include "device/collective.h"
#include "device/collective_kernels.h"

/* Leaves each device with its share's sum, if it has a share.
 * NOLINTNEXTLINE(misc-no-recursion): each level is many times shorter */
static vxs_status queue_prefix_sum(vxs_array *values, vxs_array **totals)
{
    vxs_device_mesh *devices = values->devices;
    VXSI_FREED vxsi_share_table *groups = NULL;
    VXSI_OWNED(vxs_array) sums = NULL;
    VXSI_TRY(vxsi_shares_in_groups(devices, &values->shares, VXSI_PREFIX_SUM_GROUP, &groups));
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_of(groups), sizeof(uint64_t), &sums));
    vxsi_prefix_sum_groups_args within = {0};
    vxsi_launch summing = VXSI_ARRAY_LAUNCH(prefix_sum_groups, &within, sums);
    vxsi_writes(&summing, &within.values, values);
    vxsi_binds_count(&summing, &within.count, &values->shares);
    vxsi_writes(&summing, &within.group_sums, sums);
    VXSI_TRY(vxsi_run(&summing));
    if (vxsi_shares_largest(devices, &sums->shares) <= 1) {
        VXSI_MOVE(*totals, sums);
        return VXS_OK;
    }
    VXSI_TRY(queue_prefix_sum(sums, totals));
    vxsi_prefix_sum_offsets_args across = {0};
    vxsi_launch offsetting = VXSI_LAUNCH(prefix_sum_offsets, &across, devices, values->shares);
    vxsi_writes(&offsetting, &across.values, values);
    vxsi_reads(&offsetting, &across.group_offsets, sums);
    return vxsi_run(&offsetting);
}

/* Puts each device's sum, or 0, where its share will end. */
static vxs_status fetch_totals(const vxs_array *sums, vxsi_share_table **totals)
{
    VXSI_TRY(vxsi_share_table_create(sums->devices, totals));
    for (uint32_t d = 0; d < sums->devices->count; d++) {
        VXSI_TRY(vxsi_array_download(sums, d, &(*totals)->firsts[d + 1]));
    }
    return VXS_OK;
}

static void accumulate(const vxs_device_mesh *devices, vxsi_share_table *totals)
{
    while (totals->length < devices->count) {
        vxsi_share_table_add(totals, totals->firsts[totals->length + 1]);
    }
}

vxs_status vxsi_prefix_sum(vxs_array *values, vxsi_share_table **totals)
{
    VXSI_OWNED(vxs_array) sums = NULL;
    VXSI_TRY(queue_prefix_sum(values, &sums));
    if (totals) {
        VXSI_TRY(VXSI_IN_ONE_ROUND(values->devices, fetch_totals(sums, totals)));
        accumulate(values->devices, *totals);
    }
    return VXS_OK;
}

vxs_status vxsi_prefix_sum_pair(vxs_array *values, vxsi_share_table **totals, vxs_array *others,
                                vxsi_share_table **other_totals)
{
    vxs_device_mesh *devices = values->devices;
    VXSI_OWNED(vxs_array) sums = NULL;
    VXSI_OWNED(vxs_array) other_sums = NULL;
    VXSI_TRY(queue_prefix_sum(values, &sums));
    VXSI_TRY(queue_prefix_sum(others, &other_sums));
    vxsi_round_begin(devices);
    vxs_status status = fetch_totals(sums, totals);
    VXSI_TRY(vxsi_round_end(devices,
                            status == VXS_OK ? fetch_totals(other_sums, other_totals) : status));
    accumulate(devices, *totals);
    accumulate(devices, *other_totals);
    return VXS_OK;
}

vxs_status vxsi_run_expanding(vxsi_launch *launch, vxsi_expansion *member, size_t element_size,
                              vxs_array **elements)
{
    VXSI_FREED vxsi_share_table *totals = NULL;
    VXSI_OWNED(vxs_array) offsets = NULL;
    VXSI_TRY(vxsi_array_create(launch->devices, launch->items, sizeof(uint64_t), &offsets));
    member->counting = true;
    vxsi_writes(launch, &member->offsets, offsets);
    VXSI_TRY(vxsi_run(launch));
    VXSI_TRY(vxsi_prefix_sum(offsets, &totals));
    VXSI_TRY(vxsi_array_create(launch->devices, vxsi_shares_of(totals), element_size, elements));
    member->counting = false;
    vxsi_writes(launch, &member->elements, *elements);
    return vxsi_array_count(*elements) ? vxsi_run(launch) : VXS_OK;
}

static vxs_status fetch_others(const vxs_array *array, const vxsi_shares *runs,
                               const vxsi_shares *words, vxs_array *others)
{
    vxs_device_mesh *devices = array->devices;
    for (uint32_t d = 0; d < devices->count; d++) {
        uint64_t count = vxsi_share(words, d);
        for (uint32_t row = 0; count && row < devices->count - 1; row++) {
            vxsi_place from =
                vxsi_place_in(array, row < d ? row : row + 1, vxsi_shares_first(runs, d));
            VXSI_TRY(vxsi_copy_bytes(devices, vxsi_place_in(others, d, row * count), from,
                                     count * sizeof(uint64_t)));
        }
    }
    return VXS_OK;
}

vxs_status vxsi_reduce_scatter_or(vxs_array *array, vxsi_shares runs)
{
    vxs_device_mesh *devices = array->devices;
    if (devices->count == 1) {
        return VXS_OK;
    }
    vxsi_shares bytes = vxsi_shares_times(&runs, array->element_size);
    VXSI_FREED vxsi_share_table *table = NULL;
    VXSI_TRY(vxsi_shares_in_groups(devices, &bytes, sizeof(uint64_t), &table));
    vxsi_shares words = vxsi_shares_of(table);
    vxsi_or_words_args args = {.other_count = devices->count - 1};
    VXSI_OWNED(vxs_array) others = NULL;
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_times(&words, args.other_count),
                               sizeof(uint64_t), &others));
    VXSI_TRY(VXSI_IN_ONE_ROUND(devices, fetch_others(array, &runs, &words, others)));
    vxsi_launch launch = VXSI_LAUNCH(or_words, &args, devices, words);
    vxsi_writes(&launch, &args.words, array);
    vxsi_binds_first(&launch, &args.first, &words);
    vxsi_binds_count(&launch, &args.count, &words);
    vxsi_reads(&launch, &args.others, others);
    return vxsi_run(&launch);
}

/* Up to this size, each device merges everything, which saves a launch and its wait. */
enum { MOST_MERGED_WHOLE_BYTES = 512 << 10 };

vxs_status vxsi_all_reduce_or(vxs_array **array)
{
    vxs_device_mesh *devices = (*array)->devices;
    uint64_t count = vxsi_share(&(*array)->shares, VXSI_LEADER);
    uint64_t bytes = vxsi_array_bytes(*array, VXSI_LEADER);
    uint64_t words = vxsi_divide_up(bytes, sizeof(uint64_t));
    if (devices->count == 1 || !devices->all_peers || bytes > UINT32_MAX) {
        VXSI_TRY(vxsi_reduce_scatter_or(*array, vxsi_shares_leader(count)));
        return vxsi_array_broadcast(*array);
    }
    bool is_whole = bytes <= MOST_MERGED_WHOLE_BYTES;
    vxsi_shares runs = (is_whole ? vxsi_shares_each : vxsi_shares_even)(devices, words);
    VXSI_OWNED(vxs_array) merged = NULL;
    VXSI_TRY(vxsi_array_create(devices, is_whole ? (*array)->shares : runs,
                               is_whole ? (*array)->element_size : sizeof(uint64_t), &merged));
    vxsi_or_peers_args args = {.copy_count = devices->count};
    vxsi_launch launch = VXSI_LAUNCH(or_peers, &args, devices, runs);
    vxsi_reads_span(&launch, &args.copies, *array, NULL);
    vxsi_writes(&launch, &args.merged, merged);
    if (!is_whole) {
        vxsi_binds_first(&launch, &args.first, &runs);
    }
    VXSI_TRY(vxsi_run(&launch));
    if (!is_whole) {
        return vxsi_all_gather_in_place(merged, *array);
    }
    vxsi_array_replace(array, &merged);
    return VXS_OK;
}

enum { FEW_KEYS = 1 << 20, SHORT_GROUP = 256, LONG_GROUP = 2048 };

/* Moves the keys to the spare array, and replaces the order. */
static vxs_status sort_digit(const vxs_array *keys, uint32_t shift, vxs_array *spare,
                             vxs_array **order)
{
    vxs_device_mesh *devices = keys->devices;
    vxsi_sort_digit_args args = {.count = vxsi_array_count(keys), .shift = shift};
    /* A team takes its keys 32 at a time, so few keys need short groups to fill a GPU. */
    args.group_size = vxsi_on_cpu(devices) || args.count > FEW_KEYS ? LONG_GROUP : SHORT_GROUP;
    args.group_count = vxsi_divide_up(args.count, args.group_size);
    VXSI_OWNED(vxs_array) histogram = NULL;
    VXSI_OWNED(vxs_array) sorted = NULL;
    VXSI_TRY(vxsi_array_create_zeroed(devices, vxsi_shares_leader(args.group_count * VXSI_DIGITS),
                                      sizeof(uint64_t), &histogram));
    VXSI_TRY(vxsi_array_create(devices, keys->shares, sizeof(uint32_t), &sorted));
    vxsi_launch launch =
        VXSI_LAUNCH(sort_digit, &args, devices, vxsi_shares_leader(args.group_count));
    vxsi_reads(&launch, &args.keys, keys);
    vxsi_writes(&launch, &args.histogram, histogram);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_TRY(vxsi_prefix_sum(histogram, NULL));
    vxsi_reads(&launch, &args.order, *order);
    vxsi_writes(&launch, &args.sorted_keys, spare);
    vxsi_writes(&launch, &args.sorted_order, sorted);
    VXSI_TRY(vxsi_run(&launch));
    vxsi_array_replace(order, &sorted);
    return VXS_OK;
}

vxs_status vxsi_sort(vxs_array *keys, uint32_t bits, vxs_array **order)
{
    VXSI_OWNED(vxs_array) spare = NULL;
    VXSI_TRY(vxsi_array_create(keys->devices, keys->shares, sizeof(uint64_t), &spare));
    vxs_array *buffers[] = {keys, spare};
    for (uint32_t pass = 0; pass * VXSI_DIGIT_BITS < bits; pass++) {
        VXSI_TRY(
            sort_digit(buffers[pass % 2], pass * VXSI_DIGIT_BITS, buffers[1 - pass % 2], order));
    }
    return VXS_OK;
}
