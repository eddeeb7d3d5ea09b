/* How many elements of an array, or items of a launch, each device has. */
#ifndef VXSI_DEVICE_SHARES_H
#define VXSI_DEVICE_SHARES_H

#include <voxspan/device_mesh.h>

typedef struct vxsi_shares {
    uint64_t counts[VXS_MAX_DEVICES];
} vxsi_shares;

/* The elements on the devices before this one; for VXS_MAX_DEVICES, on all. */
uint64_t vxsi_shares_first(const vxsi_shares *shares, uint32_t device);

vxsi_shares vxsi_shares_even(const vxs_device_mesh *devices, uint64_t count);

/* The whole count on every device. */
vxsi_shares vxsi_shares_each(const vxs_device_mesh *devices, uint64_t count);

/* The whole count on the leader. */
vxsi_shares vxsi_shares_leader(uint64_t count);

vxsi_shares vxsi_shares_times(const vxsi_shares *shares, uint64_t factor);

/* Partitions leaves into runs that are even, as far as each device's memory budget allows. */
vxsi_shares vxsi_shares_of_leaves(const vxs_device_mesh *devices, uint64_t count,
                                  uint64_t leaf_bytes);

#endif
