/* The caller's arrays as arguments of launches: in place where that is possible, else copied.
 * A call that uses these ends with vxsi_finish. */
#ifndef VXSI_DEVICE_USER_MEMORY_H
#define VXSI_DEVICE_USER_MEMORY_H

#include "device/array.h"

/* Arrays that must be copied are worked through in pieces of about this size. */
enum { VXSI_STAGING_BYTES = 32 << 20 };

vxs_status vxsi_check_memory(vxs_memory memory);

/* Checks the arguments of a copy between a run of an array's elements and the caller's memory. */
vxs_status vxsi_check_run(const vxs_array *array, uint64_t first, uint64_t count, const void *data,
                          vxs_memory memory);

/* Whether every device can use the caller's memory where it is. */
bool vxsi_usable_in_place(const vxs_device_mesh *devices, vxs_memory memory);

/* An input: each device's share of it in turn or, if whole, each share from its start. */
vxs_status vxsi_import(vxs_device_mesh *devices, vxsi_place from, vxsi_shares shares, bool whole,
                       size_t element_size, vxs_array **array);

/* An output for the leader to write, and then its round_buffers. */
vxs_status vxsi_export_begin(vxs_device_mesh *devices, vxsi_place to, uint64_t count,
                             size_t element_size, vxs_array **array);
vxs_status vxsi_export_end(const vxs_array *array, vxsi_place to);

#endif
