/* All-reduce of integer sums and maxima: by NCCL between GPUs, and otherwise by copies to the
 * host and the transport. Integers make the result independent of the order in which devices are
 * combined. */
#include "device/cluster.h"
#include "device/collective.h"
#include "device/collective_kernels.h"
#include "device/links.h"

#include <math.h>
#include <string.h>

void vxsi_reduction_release(vxsi_reduction *reduction)
{
    if (reduction) {
        vxs_array_release(reduction->stripes);
        free(reduction);
    }
}

vxs_status vxsi_reduction_begin(vxs_device_mesh *devices, uint32_t sum_count, uint32_t max_count,
                                vxsi_reduction **reduction)
{
    VXSI_OWNED(vxsi_reduction) created = NULL;
    VXSI_TRY(VXSI_NEW(created, 1));
    *created = (vxsi_reduction){NULL, sum_count, max_count};
    VXSI_TRY(vxsi_array_create_zeroed(devices, vxsi_shares_each(devices, VXSI_STRIPES),
                                      (sum_count + max_count) * sizeof(uint64_t),
                                      &created->stripes));
    VXSI_MOVE(*reduction, created);
    return VXS_OK;
}

void vxsi_reduces(vxsi_launch *launch, vxsi_totals *member, vxsi_reduction *reduction)
{
    member->sum_count = reduction->sum_count;
    member->width = reduction->sum_count + reduction->max_count;
    vxsi_writes(launch, &member->stripes, reduction->stripes);
}

/* Creates and proves the communicators. Unless NCCL was asked for by name, copies serve if that
 * fails. */
static vxs_status prepare_nccl(vxs_device_mesh *devices)
{
    vxsi_backend *backend = devices->backend;
    void *communicator = NULL;
    vxs_status status = backend->ops->communicator(
        backend, backend->devices[devices->first_local].unit, &communicator);
    if (status == VXS_OK && !devices->has_proven_nccl) {
        VXSI_TRY(vxsi_order_drain(devices));
        status = vxsi_prove_nccl(backend, devices, 0, backend->unit_count);
        devices->has_proven_nccl = status == VXS_OK;
    }
    if (status == VXS_ERROR_DEVICE && !devices->cluster &&
        devices->options.reductions == VXS_REDUCTIONS_AUTO) {
        vxsi_warn(devices, "%s; reductions will use copies", vxs_last_error());
        backend->reductions = VXS_REDUCTIONS_COPIES;
        return VXS_OK;
    }
    return status;
}

static vxs_status barrier_before_reduce(const vxsi_reduction *reduction)
{
    vxsi_cluster *cluster = reduction->stripes->devices->cluster;
    uint64_t shape = (uint64_t)reduction->sum_count << 32 | (uint64_t)reduction->max_count << 8;
    return cluster ? vxsi_cluster_barrier(cluster, VXSI_BARRIER_REDUCE | shape, VXS_OK) : VXS_OK;
}

/* NCCL has one rank a GPU, so it combines the first logical device of each, then the second. */
static vxs_status reduce_across_gpus(vxsi_reduction *reduction)
{
    vxs_device_mesh *devices = reduction->stripes->devices;
    vxsi_backend *backend = devices->backend;
    VXSI_TRY(vxsi_order_drain(devices)); /* so that the deadline times nothing but NCCL */
    VXSI_TRY(barrier_before_reduce(reduction));
    for (uint32_t layer = 0; layer < backend->split; layer++) {
        uint32_t members[VXSI_MAX_GPUS];
        uint64_t *words[VXSI_MAX_GPUS];
        for (uint32_t unit = 0; unit < devices->local_count / backend->split; unit++) {
            members[unit] = devices->first_local + unit * backend->split + layer;
            words[unit] = vxsi_array_data(reduction->stripes, members[unit]);
        }
        vxs_status status = backend->ops->all_reduce(backend, members, words, reduction->sum_count,
                                                     reduction->max_count);
        if (status != VXS_OK) {
            return vxsi_finish(devices, status);
        }
    }
    return VXS_OK;
}

/* The first stripes of so many of this process's devices. */
static vxs_status download_parts(const vxsi_reduction *reduction, uint32_t count, uint64_t *parts)
{
    vxs_device_mesh *devices = reduction->stripes->devices;
    size_t width = reduction->sum_count + reduction->max_count;
    for (uint32_t d = 0; d < count; d++) {
        VXSI_TRY(vxsi_copy_bytes(devices, vxsi_private_place(parts + d * width),
                                 vxsi_place_in(reduction->stripes, devices->first_local + d, 0),
                                 width * sizeof *parts));
    }
    return VXS_OK;
}

vxs_status vxsi_reduction_end(vxsi_reduction *reduction, uint64_t *totals)
{
    vxs_device_mesh *devices = reduction->stripes->devices;
    const vxsi_backend *backend = devices->backend;
    uint32_t width = reduction->sum_count + reduction->max_count;
    vxsi_fold_totals_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(fold_totals, &args, devices, vxsi_shares_each(devices, width));
    vxsi_reduces(&launch, &args.totals, reduction);
    VXSI_TRY(vxsi_run(&launch));

    VXSI_TRY(backend->reductions == VXS_REDUCTIONS_NCCL ? prepare_nccl(devices) : VXS_OK);
    bool by_nccl = backend->reductions == VXS_REDUCTIONS_NCCL;
    VXSI_TRY(by_nccl ? reduce_across_gpus(reduction) : VXS_OK);

    uint32_t part_count = by_nccl ? backend->split : devices->local_count;
    VXSI_FREED uint64_t *parts = NULL;
    VXSI_TRY(VXSI_NEW(parts, (uint64_t)part_count * width));
    VXSI_TRY(VXSI_IN_ONE_ROUND(devices, download_parts(reduction, part_count, parts)));
    memset(totals, 0, width * sizeof *totals);
    for (const uint64_t *part = parts; part_count--; part += width) {
        for (uint32_t i = 0; i < width; i++) {
            totals[i] =
                i < reduction->sum_count ? totals[i] + part[i] : VXSI_MAX(totals[i], part[i]);
        }
    }
    if (!devices->cluster || by_nccl) {
        return VXS_OK;
    }
    VXSI_TRY(barrier_before_reduce(reduction));
    return vxsi_transport_all_reduce(devices->cluster, totals, reduction->sum_count,
                                     reduction->max_count);
}

__extension__ typedef unsigned __int128 wide_unsigned;

/* Propagates the carries of the digits or of their negation, and says if the sum is negative. */
static bool normalise_digits(const uint64_t *digits, bool negate, uint32_t *normalised)
{
    int64_t carry = 0;
    for (int i = 0; i < VXSI_WIDE_DIGITS; i++) {
        carry += (int64_t)(negate ? 0 - digits[i] : digits[i]);
        normalised[i] = (uint32_t)carry;
        carry = (carry - normalised[i]) / ((int64_t)1 << 32);
    }
    return carry < 0;
}

double vxsi_wide_quotient(const uint64_t digits[VXSI_WIDE_DIGITS], uint64_t count)
{
    uint32_t normalised[VXSI_WIDE_DIGITS];
    bool negative = normalise_digits(digits, false, normalised);
    normalise_digits(digits, negative, normalised);
    /* Long division, until the quotient has more bits than a double. */
    wide_unsigned quotient = 0;
    wide_unsigned remainder = 0;
    int position = VXSI_WIDE_DIGITS;
    while (position > 0 && !(quotient >> 64)) {
        remainder = remainder << 32 | normalised[--position];
        quotient = quotient << 32 | remainder / count;
        remainder %= count;
    }
    double magnitude =
        ldexp((double)(quotient | (remainder != 0)), 32 * position + VXSI_WIDE_LOWEST_EXPONENT);
    return negative ? -magnitude : magnitude;
}
