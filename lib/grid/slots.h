/* Launches over the slots of a level set's index. */
#ifndef VXSI_GRID_SLOTS_H
#define VXSI_GRID_SLOTS_H

#include "grid/grid.h"
#include "grid/slot_signs.h"

/* Makes one level's slots the launch's items, shared out evenly, and declares them. */
static inline void vxsi_reads_slots(vxsi_launch *launch, vxsi_signed_slots *member,
                                    const vxsi_topology *topology, const vxs_array *tiles,
                                    int level)
{
    member->level = level;
    launch->items = vxsi_shares_even(launch->devices, vxsi_slot_count(topology, level));
    vxsi_binds_first(launch, &member->first, &launch->items);
    vxsi_reads_index(launch, &member->index, topology);
    vxsi_reads(launch, &member->nodes, topology->nodes[level]);
    vxsi_reads(launch, &member->tiles, tiles);
}

/* The same to find changes of sign, which need a tile this large or larger that is not background.
 */
static inline void vxsi_reads_sign_changes(vxsi_launch *launch, vxsi_signed_slots *member,
                                           const vxsi_topology *topology, const vxs_array *tiles,
                                           int level)
{
    bool is_blank = level != VXSI_LEVEL_ROOT;
    for (int larger = 0; larger <= level; larger++) {
        is_blank &= topology->is_blank[larger];
    }
    vxsi_reads_slots(launch, member, topology, tiles, level);
    launch->items = is_blank ? (vxsi_shares){0} : launch->items;
}

#endif
