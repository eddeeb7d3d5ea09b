/* The root of a topology in the making. Its keys are few, so the devices hash them, and the host
 * sorts them. */
#ifndef VXSI_GRID_ROOT_H
#define VXSI_GRID_ROOT_H

#include "grid/topology.h"

/* What the devices' hash tables held; see marks.h. */
typedef struct vxsi_root_entries {
    uint64_t *entries; /* a key above its marks */
    size_t count, capacity;
    uint64_t faults;
} vxsi_root_entries;

void vxsi_root_entries_free(const vxsi_root_entries *found);
#define VXSI_ROOT_ENTRIES __attribute__((cleanup(vxsi_root_entries_free))) vxsi_root_entries

/* Waits for a table from each device. The same wait reads a replica, unless that is NULL. */
vxs_status vxsi_root_read(const vxs_array *tables, vxsi_root_entries *found,
                          const vxs_array *replica, void *host);

/* Gives a topology that has no root yet another's. */
void vxsi_root_share(vxsi_topology *topology, const vxsi_topology *other);

/* Gives a topology the root that the entries make, and says whether it had that one already. */
vxs_status vxsi_root_set(vxsi_topology *topology, vxsi_root_entries *found, bool *had_it);

#endif
