/* Prefix sums and sorts on each device, and reductions across devices. */
#ifndef VXSI_DEVICE_COLLECTIVE_H
#define VXSI_DEVICE_COLLECTIVE_H

#include "device/launch.h"
#include "kernel/expansion.h"
#include "kernel/totals.h"

/* An exclusive prefix sum of each device's share of uint64_t, in place. If totals is not NULL, the
 * host waits for each share's sum. */
vxs_status vxsi_prefix_sum(vxs_array *values, vxsi_share_table **totals);

/* Two such sums, with one wait. */
vxs_status vxsi_prefix_sum_pair(vxs_array *values, vxsi_share_table **totals, vxs_array *others,
                                vxsi_share_table **other_totals);

/* Runs a kernel twice: to count each item's elements, and to write them into a new array. */
vxs_status vxsi_run_expanding(vxsi_launch *launch, vxsi_expansion *member, size_t element_size,
                              vxs_array **elements);

/* The order of the leader's uint64_t keys by their lowest bits, as a uint32_t for each. Equal keys
 * keep their order. The keys are overwritten. */
vxs_status vxsi_sort(vxs_array *keys, uint32_t bits, vxs_array **order);

/* Every device holds the whole array. Each ORs the others' copies of its run into its own. Runs
 * are merged 8 bytes at a time, so all but the last must be a multiple of that. */
vxs_status vxsi_reduce_scatter_or(vxs_array *array, vxsi_shares runs);

/* Every device holds the whole array. Each then has the OR of them all, perhaps in a new array. */
vxs_status vxsi_all_reduce_or(vxs_array **array);

/* Integer sums and maxima over all devices: begin, declare it in launches, then end. */
typedef struct vxsi_reduction {
    vxs_array *stripes;
    uint32_t sum_count, max_count;
} vxsi_reduction;

void vxsi_reduction_release(vxsi_reduction *reduction);
VXSI_DEFINE_OWNED(vxsi_reduction, vxsi_reduction_release)

vxs_status vxsi_reduction_begin(vxs_device_mesh *devices, uint32_t sum_count, uint32_t max_count,
                                vxsi_reduction **reduction);

void vxsi_reduces(vxsi_launch *launch, vxsi_totals *member, vxsi_reduction *reduction);

/* Waits for the sums and then the maxima, combined by NCCL or by copies. */
vxs_status vxsi_reduction_end(vxsi_reduction *reduction, uint64_t *totals);

/* A wide sum from totals.h, divided by a count that is not 0. */
double vxsi_wide_quotient(const uint64_t digits[VXSI_WIDE_DIGITS], uint64_t count);

#endif
