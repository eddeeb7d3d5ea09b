/* Device memory. Reusing it needs no waiting: see order.h. */
#ifndef VXSI_DEVICE_POOL_H
#define VXSI_DEVICE_POOL_H

#include "backend/backend.h"
#include "device/order.h"
#include "device/shares.h"

enum { VXSI_SLOT_CLASSES = 24 };

struct vxsi_range {
    vxsi_mapping mapping;
    vxsi_range *next;
    bool is_shared_page;
    uint64_t carved_bytes; /* of a shared page */
    uint32_t live_slots;
    vxsi_piece pieces[]; /* one a segment, which a shared page does not use; then the extents */
};

/* One device's shared pages, the one being carved first, and their free slots. */
typedef struct vxsi_slot_pool {
    vxsi_range *pages;
    vxsi_piece *free_slots[VXSI_SLOT_CLASSES];
} vxsi_slot_pool;

/* Of one physical device. */
typedef struct vxsi_account {
    uint64_t budget;
    uint64_t headroom; /* free memory left to the driver and NCCL */
    uint64_t resident_bytes;
} vxsi_account;

typedef struct vxsi_pool {
    vxsi_range *idle;           /* most recently used first */
    vxsi_slot_pool *slot_pools; /* for the devices of this process */
    vxsi_extent *wanted;        /* likewise: the request being served */
    uint64_t used_bytes, peak_bytes;
    uint64_t high_water; /* like peak_bytes, but reset only by trimming */
    uint64_t mapped_bytes;
    uint64_t claimed_bytes; /* see host_memory.h */
    uint8_t *idle_staging;
    vxsi_account *accounts;
    bool warned_of_overflow;
} vxsi_pool;

vxs_status vxsi_pool_start(vxs_device_mesh *devices);

/* Waits for the devices, and frees everything. It may follow a start that failed. */
void vxsi_pool_stop(vxs_device_mesh *devices);

/* For each device of this process that has a share of the bytes, sets its piece to at least that
 * many. Each is a multiple of 256 bytes, and so aligned. The pieces are NULL before, and those
 * that are set must be given back even after a failure. */
vxs_status vxsi_pool_take(vxs_device_mesh *devices, vxsi_shares bytes, vxsi_piece **pieces);

void vxsi_pool_give(vxs_device_mesh *devices, vxsi_piece *const *pieces);

/* Unmaps all that is not in use. */
void vxsi_pool_trim(vxs_device_mesh *devices);

/* The rest is in budget.c. */

vxs_status vxsi_pool_set_budgets(vxs_device_mesh *devices);

/* Fails, with the bytes needed and free, unless that many more could be taken. */
vxs_status vxsi_pool_require(vxs_device_mesh *devices, uint64_t bytes);

/* The same for an estimate, which may be of any size. */
vxs_status vxsi_pool_require_about(vxs_device_mesh *devices, double bytes);

/* Those ask each rank for its share of them. This asks the present rank for all. */
vxs_status vxsi_pool_require_here(vxs_device_mesh *devices, uint64_t bytes);

/* The same for ordinary host memory. It unmaps idle ranges if the limit needs that. */
vxs_status vxsi_pool_require_host(vxs_device_mesh *devices, uint64_t bytes);

/* Whether that many more would fit easily, and without overflow. All ranks find the same. */
bool vxsi_pool_has_plenty(const vxs_device_mesh *devices, uint64_t bytes);

/* Decides how much of each segment overflows to the host. fits_budget is set if none does, and
 * max_memory holds even counting idle ranges. */
vxs_status vxsi_pool_plan(vxs_device_mesh *devices, vxsi_mapping *mapping, bool *fits_budget);

/* Maps what was planned, or unmaps it, and keeps the accounts. */
vxs_status vxsi_pool_map(vxs_device_mesh *devices, vxsi_mapping *mapping);
void vxsi_pool_unmap(vxs_device_mesh *devices, vxsi_mapping *mapping);

#endif
