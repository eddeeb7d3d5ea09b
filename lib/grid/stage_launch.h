/* Launches over the slots of a level in the making. */
#ifndef VXSI_GRID_STAGE_LAUNCH_H
#define VXSI_GRID_STAGE_LAUNCH_H

#include "grid/builder.h"
#include "grid/stage_slots.h"

/* Makes groups of that many slots the launch's items, shared out evenly, and declares them. The
 * member's roots must be set. */
static inline void vxsi_marks_slots(vxsi_launch *launch, vxsi_stage_slots *member,
                                    const vxsi_stage *stage, uint32_t group)
{
    uint64_t slots = stage->level == VXSI_LEVEL_ROOT
                         ? vxsi_lattice_count(&member->roots)
                         : vxsi_slot_count(stage->topology, stage->level);
    launch->items = vxsi_shares_even(launch->devices, (slots + group - 1) / group);
    vxsi_binds_first(launch, &member->first, &launch->items);
    vxsi_writes_marks(launch, &member->marks, stage);
    vxsi_reads(launch, &member->nodes, stage->topology->nodes[stage->level]);
}

#endif
