/* How many elements of an array, or items of a launch, each device has.
 *
 * Shares are a small value, whatever the number of devices: a rule, or else a view of a table.
 * An array keeps a copy of its table, so array->shares lasts as long as the array. Zeroed shares
 * give nothing to any device. */
#ifndef VXSI_DEVICE_SHARES_H
#define VXSI_DEVICE_SHARES_H

#include "base/memory.h"

#include <voxspan/device_mesh.h>

/* Filled in for one device after another, and released by free. */
typedef struct vxsi_share_table {
    uint64_t length;
    uint64_t firsts[]; /* one more than the length */
} vxsi_share_table;

typedef struct vxsi_shares {
    const vxsi_share_table *table;
    uint32_t first_device, device_count; /* without a table, those that have any */
    uint64_t least;                      /* what each of them has */
    uint32_t larger_count;               /* so many of the first have one more */
    uint64_t factor;                     /* of all that, or of the table */
} vxsi_shares;

static inline uint64_t vxsi_share(const vxsi_shares *shares, uint32_t device)
{
    const vxsi_share_table *table = shares->table;
    uint32_t nth = device - shares->first_device;
    uint64_t count = 0;
    if (table && device < table->length) {
        count = table->firsts[device + 1] - table->firsts[device];
    } else if (nth < shares->device_count) {
        count = shares->least + (nth < shares->larger_count);
    }
    return vxsi_size_product(count, shares->factor);
}

/* The elements on the devices before this one. */
uint64_t vxsi_shares_first(const vxsi_shares *shares, uint32_t device);

static inline uint64_t vxsi_shares_total(const vxsi_shares *shares)
{
    return vxsi_shares_first(shares, UINT32_MAX);
}

/* The device that has an element. */
uint32_t vxsi_shares_owner(const vxsi_shares *shares, uint64_t element);

uint64_t vxsi_shares_largest(const vxs_device_mesh *devices, const vxsi_shares *shares);

bool vxsi_shares_equal(const vxs_device_mesh *devices, const vxsi_shares *a, const vxsi_shares *b);

vxsi_shares vxsi_shares_even(const vxs_device_mesh *devices, uint64_t count);

/* The whole count on every device, on one, or on the leader. */
vxsi_shares vxsi_shares_each(const vxs_device_mesh *devices, uint64_t count);
vxsi_shares vxsi_shares_on(uint32_t device, uint64_t count);
vxsi_shares vxsi_shares_leader(uint64_t count);

vxsi_shares vxsi_shares_times(const vxsi_shares *shares, uint64_t factor);

/* An empty table with room for every device. */
vxs_status vxsi_share_table_create(const vxs_device_mesh *devices, vxsi_share_table **table);

static inline void vxsi_share_table_add(vxsi_share_table *table, uint64_t count)
{
    table->firsts[table->length + 1] = table->firsts[table->length] + count;
    table->length++;
}

static inline vxsi_shares vxsi_shares_of(const vxsi_share_table *table)
{
    return (vxsi_shares){.table = table, .factor = 1};
}

/* How many groups of that size each share makes, a part of one included. */
vxs_status vxsi_shares_in_groups(const vxs_device_mesh *devices, const vxsi_shares *shares,
                                 uint64_t size, vxsi_share_table **table);

/* The count, for each device that has any share. */
vxs_status vxsi_shares_for_holders(const vxs_device_mesh *devices, const vxsi_shares *shares,
                                   uint64_t count, vxsi_share_table **table);

/* What each share has in [first, first + length). */
vxs_status vxsi_shares_within(const vxs_device_mesh *devices, const vxsi_shares *shares,
                              uint64_t first, uint64_t length, vxsi_share_table **table);

/* Partitions leaves into runs that are even, as far as each device's memory budget allows. If it
 * does, and ends is not NULL, each run ends at that fraction of the leaves instead. */
vxs_status vxsi_shares_of_leaves(const vxs_device_mesh *devices, uint64_t count,
                                 uint64_t leaf_bytes, const double *ends, vxsi_share_table **table);

/* The ends that would even out the work, taking it to be uniform within each share. There
 * must be some. */
void vxsi_shares_balance(const vxs_device_mesh *devices, const vxsi_shares *shares,
                         const uint64_t *work, double *ends);

#endif
