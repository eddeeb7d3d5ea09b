/* For kernels in which each solid, a ball or a strut, goes to the leaves that it reaches. */
#ifndef VXSI_OPS_POINTS_SCATTER_H
#define VXSI_OPS_POINTS_SCATTER_H

#include "grid/marks.h"
#include "kernel/team.h"

/* Each solid has one item, and a large one has extra items, which follow all the first ones. */
typedef struct vxsi_jobs {
    uint64_t count;               /* of solids */
    const uint64_t *first_extras; /* for each; NULL if none has any */
} vxsi_jobs;

/* An item's solid, and the item's place among that solid's. */
VXSI_FN uint32_t vxsi_solid_of_job(const vxsi_jobs *jobs, uint64_t item, uint32_t *place)
{
    *place = 0;
    if (item < jobs->count) {
        return (uint32_t)item;
    }
    uint64_t extra = item - jobs->count;
    uint64_t number = 0;
    for (uint64_t count = jobs->count; count > 1; count -= count / 2) {
        number += jobs->first_extras[number + count / 2] <= extra ? count / 2 : 0;
    }
    *place = (uint32_t)(1 + extra - jobs->first_extras[number]);
    return (uint32_t)number;
}

/* A list of solids for each of this device's leaves, in no order, while it is being made. */
typedef struct vxsi_listing {
    vxsi_index index;
    uint64_t first, count; /* this device's leaves */
    uint64_t *ends;        /* of their lists so far */
    uint32_t *lists;       /* NULL: only count */
} vxsi_listing;

/* Does nothing for a tile, or for another device's leaf. */
VXSI_FN void vxsi_list_solid(const vxsi_listing *listing, vxsi_ref ref, uint32_t number)
{
    uint64_t leaf = ref - listing->first;
    if (leaf < listing->count) {
        uint64_t place = vxsi_atomic_increment(listing->ends + leaf);
        if (listing->lists) {
            listing->lists[place] = number;
        }
    }
}

/* Marks a cell in a table that is laid out as the root level's. */
VXSI_FN void vxsi_mark_sample(const vxsi_marks *table, vxs_coord cell, uint32_t mark)
{
    vxsi_mark_root(table,
                   vxs_coord_of((int32_t)((uint32_t)cell.x << 9), (int32_t)((uint32_t)cell.y << 9),
                                (int32_t)((uint32_t)cell.z << 9)),
                   mark);
}

/* A lane's voxels among the 64 with one x. */
#define VXSI_LANE_VOXELS (64 / VXSI_LANES)

#endif
