/* One pass of a stable radix sort. */
#ifndef VXSI_DEVICE_SORT_KERNELS_H
#define VXSI_DEVICE_SORT_KERNELS_H

#include "kernel/team.h"

enum { VXSI_SORT_GROUP = 2048, VXSI_DIGIT_BITS = 8, VXSI_DIGITS = 1 << VXSI_DIGIT_BITS };

typedef struct vxsi_sort_digit_args {
    const uint64_t *keys;
    const uint32_t *order; /* NULL: 0, 1, 2 and so on */
    uint64_t count, group_count;
    uint32_t shift;
    uint64_t *tallies;     /* by digit and then group: zero, or else their scan */
    uint64_t *sorted_keys; /* NULL while they are being tallied */
    uint32_t *sorted_order;
} vxsi_sort_digit_args;

VXSI_TEAM_KERNEL(sort_digit, const vxsi_sort_digit_args *args, uint64_t group)
{
    for (uint32_t row = 0; row < VXSI_SORT_GROUP; row += VXSI_LANES) {
        uint64_t i = group * VXSI_SORT_GROUP + row + VXSI_LANE;
        bool live = i < args->count;
        uint64_t key = live ? args->keys[i] : 0;
        uint32_t digit = (uint32_t)(key >> args->shift) % VXSI_DIGITS;
        uint32_t peers = vxsi_team_peers(live ? digit : (uint32_t)VXSI_DIGITS);
        uint32_t before = vxsi_popcount(peers & ((1U << VXSI_LANE) - 1));
        uint64_t *tally = args->tallies + digit * args->group_count + group;
        uint64_t place = *tally + before;
        vxsi_team_sync();
        if (live && !before) {
            *tally = place + vxsi_popcount(peers);
        }
        vxsi_team_sync();
        if (live && args->sorted_keys) {
            args->sorted_keys[place] = key;
            args->sorted_order[place] = args->order ? args->order[i] : (uint32_t)i;
        }
    }
}

#endif
