#include "device/collective.h"
#include "device/sort_kernels.h"

/* Moves the keys to the spare array, and replaces the order. */
static vxs_status sort_digit(const vxs_array *keys, uint32_t shift, vxs_array *spare,
                             vxs_array **order)
{
    vxs_device_mesh *devices = keys->devices;
    vxsi_sort_digit_args args = {.count = vxsi_array_count(keys), .shift = shift};
    args.group_count = vxsi_divide_up(args.count, VXSI_SORT_GROUP);
    VXSI_OWNED(vxs_array) tallies = NULL;
    VXSI_OWNED(vxs_array) sorted = NULL;
    VXSI_TRY(vxsi_array_create_zeroed(devices, vxsi_shares_leader(args.group_count * VXSI_DIGITS),
                                      sizeof(uint64_t), &tallies));
    VXSI_TRY(vxsi_array_create(devices, keys->shares, sizeof(uint32_t), &sorted));
    vxsi_launch launch =
        VXSI_LAUNCH(sort_digit, &args, devices, vxsi_shares_leader(args.group_count));
    vxsi_reads(&launch, &args.keys, keys);
    vxsi_writes(&launch, &args.tallies, tallies);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_TRY(vxsi_prefix_sum(tallies, NULL));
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
