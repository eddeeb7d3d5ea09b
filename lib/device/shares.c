#include "device/shares.h"

#include "device/device_mesh.h"

/* A step holds its input and up to five times as much again. */
enum { WORKING_SET = 6 };

uint64_t vxsi_shares_first(const vxsi_shares *shares, uint32_t device)
{
    uint64_t first = 0;
    for (uint32_t d = 0; d < device; d++) {
        first += shares->counts[d];
    }
    return first;
}

static vxsi_shares spread(uint32_t device_count, uint64_t count)
{
    vxsi_shares shares = {{0}};
    for (uint32_t d = 0; d < device_count; d++) {
        shares.counts[d] = count / device_count + (d < count % device_count);
    }
    return shares;
}

vxsi_shares vxsi_shares_even(const vxs_device_mesh *devices, uint64_t count)
{
    return spread(devices->count, count);
}

vxsi_shares vxsi_shares_each(const vxs_device_mesh *devices, uint64_t count)
{
    vxsi_shares shares = {{0}};
    for (uint32_t d = 0; d < devices->count; d++) {
        shares.counts[d] = count;
    }
    return shares;
}

vxsi_shares vxsi_shares_leader(uint64_t count)
{
    return spread(1, count);
}

vxsi_shares vxsi_shares_times(const vxsi_shares *shares, uint64_t factor)
{
    vxsi_shares product;
    for (uint32_t d = 0; d < VXS_MAX_DEVICES; d++) {
        product.counts[d] = vxsi_size_product(shares->counts[d], factor);
    }
    return product;
}

/* Water-filling: raises all shares equally, each up to its capacity, until the count is placed. */
static vxsi_shares fill(uint32_t device_count, const uint64_t *capacities, uint64_t count)
{
    vxsi_shares shares = {{0}};
    while (count) {
        uint64_t open = 0;
        for (uint32_t d = 0; d < device_count; d++) {
            open += shares.counts[d] < capacities[d];
        }
        uint64_t level = VXSI_MAX(count / VXSI_MAX(open, 1), 1);
        for (uint32_t d = 0; d < device_count; d++) {
            uint64_t added = VXSI_MIN(VXSI_MIN(level, count), capacities[d] - shares.counts[d]);
            shares.counts[d] += added;
            count -= added;
        }
    }
    return shares;
}

vxsi_shares vxsi_shares_of_leaves(const vxs_device_mesh *devices, uint64_t count,
                                  uint64_t leaf_bytes)
{
    const vxsi_backend *backend = devices->backend;
    uint64_t worth_using = VXSI_MAX(count / devices->options.min_leaves_per_device, 1);
    uint32_t used = (uint32_t)VXSI_MIN(worth_using, devices->count);
    uint64_t capacities[VXS_MAX_DEVICES] = {0};
    uint64_t total = 0;
    for (uint32_t d = 0; d < devices->count && (d < used || total < count); d++) {
        uint64_t budget = devices->pool.budget[backend->devices[d].unit] / backend->split;
        capacities[d] = VXSI_MIN(budget / WORKING_SET / leaf_bytes, UINT32_MAX) + 1;
        total += capacities[d];
    }
    /* Beyond the total capacity, every device is overloaded in the same proportion. */
    for (uint32_t d = 0; d < devices->count && total && total < count; d++) {
        capacities[d] = vxsi_divide_up(capacities[d] * count, total);
    }
    return fill(devices->count, capacities, count);
}
