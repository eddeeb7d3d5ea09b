/* For a marking kernel that tests every slot of a level in the making; see stage_launch.h. */
#ifndef VXSI_GRID_STAGE_SLOTS_H
#define VXSI_GRID_STAGE_SLOTS_H

#include "grid/marks.h"

typedef struct vxsi_stage_slots {
    vxsi_marks marks;
    vxsi_lattice roots; /* the root has no slots yet, so these are tried */
    const vxs_coord *nodes;
    uint64_t first; /* this device's first item */
} vxsi_stage_slots;

VXSI_FN vxs_coord vxsi_stage_origin(const vxsi_stage_slots *slots, uint64_t slot)
{
    int level = slots->marks.level;
    return level == VXSI_LEVEL_ROOT
               ? vxsi_lattice_point(&slots->roots, slot)
               : vxsi_slot_origin(&slots->marks.index, slots->nodes, level, slot);
}

VXSI_FN void vxsi_stage_mark(const vxsi_stage_slots *slots, uint64_t slot, uint32_t mark)
{
    if (slots->marks.level == VXSI_LEVEL_ROOT) {
        vxsi_mark_root(&slots->marks, vxsi_stage_origin(slots, slot), mark);
    } else {
        vxsi_mark_slot(&slots->marks, slot, mark);
    }
}

#endif
