#include "device/shares.h"

#include "device/device_mesh.h"

/* A step holds its input and up to five times as much again. */
enum { WORKING_SET = 6 };

uint64_t vxsi_shares_first(const vxsi_shares *shares, uint32_t device)
{
    const vxsi_share_table *table = shares->table;
    uint64_t before =
        VXSI_MIN(device - VXSI_MIN(shares->first_device, device), shares->device_count);
    uint64_t first = table ? table->firsts[VXSI_MIN(device, table->length)]
                           : before * shares->least + VXSI_MIN(before, shares->larger_count);
    return vxsi_size_product(first, shares->factor);
}

uint32_t vxsi_shares_owner(const vxsi_shares *shares, uint64_t element)
{
    uint32_t low = shares->first_device;
    uint32_t count = shares->table ? (uint32_t)shares->table->length : shares->device_count;
    while (count > 1) {
        uint32_t half = count / 2;
        low += vxsi_shares_first(shares, low + half) <= element ? half : 0;
        count -= half;
    }
    return low;
}

uint64_t vxsi_shares_largest(const vxs_device_mesh *devices, const vxsi_shares *shares)
{
    uint64_t largest = 0;
    for (uint32_t d = 0; d < devices->count; d++) {
        largest = VXSI_MAX(largest, vxsi_share(shares, d));
    }
    return largest;
}

bool vxsi_shares_equal(const vxs_device_mesh *devices, const vxsi_shares *a, const vxsi_shares *b)
{
    bool equal = true;
    for (uint32_t d = 0; d < devices->count && equal; d++) {
        equal = vxsi_share(a, d) == vxsi_share(b, d);
    }
    return equal;
}

vxsi_shares vxsi_shares_even(const vxs_device_mesh *devices, uint64_t count)
{
    vxsi_shares shares = vxsi_shares_each(devices, count / devices->count);
    shares.larger_count = (uint32_t)(count % devices->count);
    return shares;
}

vxsi_shares vxsi_shares_each(const vxs_device_mesh *devices, uint64_t count)
{
    return (vxsi_shares){.device_count = devices->count, .least = count, .factor = 1};
}

vxsi_shares vxsi_shares_on(uint32_t device, uint64_t count)
{
    return (vxsi_shares){.first_device = device, .device_count = 1, .least = count, .factor = 1};
}

vxsi_shares vxsi_shares_leader(uint64_t count)
{
    return vxsi_shares_on(VXSI_LEADER, count);
}

vxsi_shares vxsi_shares_times(const vxsi_shares *shares, uint64_t factor)
{
    vxsi_shares product = *shares;
    product.factor = vxsi_size_product(shares->factor, factor);
    return product;
}

vxs_status vxsi_share_table_create(const vxs_device_mesh *devices, vxsi_share_table **table)
{
    *table = vxsi_allocate(1, sizeof **table + (devices->count + 1) * sizeof(uint64_t));
    return *table ? VXS_OK : VXS_ERROR_MEMORY;
}

vxs_status vxsi_shares_in_groups(const vxs_device_mesh *devices, const vxsi_shares *shares,
                                 uint64_t size, vxsi_share_table **table)
{
    VXSI_TRY(vxsi_share_table_create(devices, table));
    for (uint32_t d = 0; d < devices->count; d++) {
        vxsi_share_table_add(*table, vxsi_divide_up(vxsi_share(shares, d), size));
    }
    return VXS_OK;
}

vxs_status vxsi_shares_for_holders(const vxs_device_mesh *devices, const vxsi_shares *shares,
                                   uint64_t count, vxsi_share_table **table)
{
    VXSI_TRY(vxsi_share_table_create(devices, table));
    for (uint32_t d = 0; d < devices->count; d++) {
        vxsi_share_table_add(*table, vxsi_share(shares, d) ? count : 0);
    }
    return VXS_OK;
}

vxs_status vxsi_shares_within(const vxs_device_mesh *devices, const vxsi_shares *shares,
                              uint64_t first, uint64_t length, vxsi_share_table **table)
{
    VXSI_TRY(vxsi_share_table_create(devices, table));
    for (uint32_t d = 0; d < devices->count; d++) {
        uint64_t count = vxsi_share(shares, d);
        vxsi_share_table_add(*table, VXSI_MIN(count - VXSI_MIN(first, count), length));
    }
    return VXS_OK;
}

typedef struct vessel {
    uint64_t capacity, held;
} vessel;

/* Water-filling: raises all shares equally, each up to its capacity, until the count is placed. */
static void fill(vessel *vessels, uint32_t device_count, uint64_t count)
{
    while (count) {
        uint64_t open = 0;
        for (uint32_t d = 0; d < device_count; d++) {
            open += vessels[d].held < vessels[d].capacity;
        }
        uint64_t level = VXSI_MAX(count / VXSI_MAX(open, 1), 1);
        for (uint32_t d = 0; d < device_count; d++) {
            uint64_t added =
                VXSI_MIN(VXSI_MIN(level, count), vessels[d].capacity - vessels[d].held);
            vessels[d].held += added;
            count -= added;
        }
    }
}

vxs_status vxsi_shares_of_leaves(const vxs_device_mesh *devices, uint64_t count,
                                 uint64_t leaf_bytes, const double *ends, vxsi_share_table **table)
{
    const vxsi_backend *backend = devices->backend;
    uint64_t worth_using = VXSI_MAX(count / devices->options.min_leaves_per_device, 1);
    uint32_t used = (uint32_t)VXSI_MIN(worth_using, devices->count);
    VXSI_FREED vessel *vessels = NULL;
    VXSI_TRY(VXSI_NEW(vessels, devices->count));
    uint64_t total = 0;
    for (uint32_t d = 0; d < devices->count && (d < used || total < count); d++) {
        uint64_t budget = devices->pool.accounts[backend->devices[d].unit].budget / backend->split;
        vessels[d].capacity = VXSI_MIN(budget / WORKING_SET / leaf_bytes, UINT32_MAX) + 1;
        total += vessels[d].capacity;
    }
    /* Beyond the total capacity, every device is overloaded in the same proportion. */
    for (uint32_t d = 0; d < devices->count && total && total < count; d++) {
        vessels[d].capacity = vxsi_divide_up(vessels[d].capacity * count, total);
    }
    fill(vessels, devices->count, count);
    for (uint32_t d = 0; d < devices->count && ends; d++) {
        double share = (ends[d] - (d ? ends[d - 1] : 0)) * (double)count;
        ends = share < (double)vessels[d].capacity ? ends : NULL;
    }
    VXSI_TRY(vxsi_share_table_create(devices, table));
    for (uint32_t d = 0; d < devices->count; d++) {
        vxsi_share_table_add(*table, ends
                                         ? (uint64_t)(ends[d] * (double)count) - (*table)->firsts[d]
                                         : vessels[d].held);
    }
    return VXS_OK;
}

void vxsi_shares_balance(const vxs_device_mesh *devices, const vxsi_shares *shares,
                         const uint64_t *work, double *ends)
{
    uint64_t total = 0, before = 0;
    for (uint32_t d = 0; d < devices->count; d++) {
        total += work[d];
    }
    for (uint32_t d = 0, holder = 0; d + 1 < devices->count; d++) {
        uint64_t wanted = total * (d + 1) / devices->count;
        for (; before + work[holder] <= wanted; holder++) {
            before += work[holder];
        }
        double part = (double)(wanted - before) / (double)work[holder];
        ends[d] = ((double)vxsi_shares_first(shares, holder) +
                   part * (double)vxsi_share(shares, holder)) /
                  (double)vxsi_shares_total(shares);
    }
    ends[devices->count - 1] = 1;
}
