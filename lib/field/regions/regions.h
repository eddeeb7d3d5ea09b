/* The connected regions of a set of voxels and tiles. They are joined on the leader, which holds
 * 64 bytes for each connected part of a leaf and 4 for each slot of the index.
 *
 * Region 0 is whatever connects to infinity, or has been dropped. The others are "the regions". */
#ifndef VXSI_FIELD_REGIONS_REGIONS_H
#define VXSI_FIELD_REGIONS_REGIONS_H

#include "field/regions/members.h"
#include "grid/builder.h"
#include "grid/grid.h"

typedef struct vxsi_regions {
    vxsi_topology *topology;
    vxsi_members numbering; /* without its pointers */
    vxs_array *first_parts, *parts, *links;
    vxsi_share_table *part_shares; /* how many of the parts each device's leaves have */
    uint64_t count;
} vxsi_regions;

void vxsi_regions_release(vxsi_regions *regions);
VXSI_DEFINE_OWNED(vxsi_regions, vxsi_regions_release)

/* voxels has a mask for each leaf. A step to a neighbour moves along at most that many axes. */
vxs_status vxsi_regions_label(vxsi_topology *topology, vxs_array *voxels, vxsi_tile_set tiles,
                              int axes, vxsi_regions **regions);

/* For a launch on the leader. */
void vxsi_uses_regions(vxsi_launch *launch, vxsi_members *member, const vxsi_regions *regions);

#define VXSI_REGIONS_LAUNCH(launch, name, arguments, regions, count)                               \
    vxsi_launch launch =                                                                           \
        VXSI_LAUNCH(name, arguments, (regions)->topology->devices, vxsi_shares_leader(count));     \
    vxsi_uses_regions(&(launch), &(arguments)->members, regions)

/* Keeps the regions that hold one of the seed voxels, or else those that hold none. */
vxs_status vxsi_regions_keep(vxsi_regions *regions, vxs_array *seeds, bool with_seeds);

/* A new list on the host, largest first and then in tree order. Not for background tiles. The
 * claim is for the list. */
vxs_status vxsi_regions_list(const vxsi_regions *regions, vxsi_claim *claim, vxsi_region **list);

/* Fills in a new channel of int32 for the topology: the number of each voxel's region in that list,
 * from 1, or 0 for none. There must be fewer than 2^31 regions. */
vxs_status vxsi_regions_paint(const vxsi_regions *regions, vxsi_channel *channel);

/* Drops the first regions of that list. */
vxs_status vxsi_regions_drop(vxsi_regions *regions, const vxsi_region *list, uint64_t count);

/* The regions' tiles: a bit on the leader for each slot of a level. */
vxs_status vxsi_regions_tiles(const vxsi_regions *regions, int level, vxs_array **words);

/* The regions' voxels: a mask for each leaf, cut into the given shares. */
vxs_status vxsi_regions_voxels(const vxsi_regions *regions, vxsi_shares shares, vxs_array **masks);

/* Marks the regions' tiles, in a topology that keeps the nodes of theirs. */
vxs_status vxsi_regions_mark_tiles(const vxsi_stage *stage, const vxsi_regions *regions,
                                   uint32_t mark);

#endif
