/* A topology: the index, which every device has, and the leaves' origins, masks and neighbour
 * tables, which are partitioned. Once built and given its masks it never changes, so grids share
 * it. It holds fewer than 2^31 leaves and 2^30 stored tiles.
 *
 * A leaf is named by its ordinal in tree order, not by a device and an offset. The neighbour
 * table is therefore the same for every partition, and ghosts need no table of their own. */
#ifndef VXSI_GRID_TOPOLOGY_H
#define VXSI_GRID_TOPOLOGY_H

#include "device/ghosts.h"
#include "device/host_memory.h"

#include <voxspan/grid.h>

enum { VXSI_CACHED_PLANS = 6, VXSI_FEW_KEYS = 64 };

/* What a reach is around each leaf: some cells, or the image under an affine map. */
typedef struct vxsi_reach_shape {
    vxs_coord cells;
    uint32_t is_mapped;
    double map[3][4];
} vxsi_reach_shape;

typedef struct vxsi_cached_plan {
    uint64_t source_serial;
    vxsi_reach_shape shape;
    vxsi_ghost_plan *plan;
} vxsi_cached_plan;

typedef struct vxsi_topology {
    vxs_device_mesh *devices;
    uint32_t references;
    uint64_t serial;

    vxs_array *keys;
    vxs_array *words[VXSI_LEVELS];
    vxs_array *nodes[VXSI_LEVELS]; /* the origins of upper and of lower nodes */
    vxs_array *tiles;              /* a vxs_tile for each stored tile */
    uint32_t key_count;
    uint64_t host_keys[VXSI_FEW_KEYS]; /* the root again, unless it has more */
    vxsi_index_word host_root_word;
    uint32_t child_counts[VXSI_LEVELS];
    uint32_t first_tile[VXSI_LEVELS + 1]; /* the last is the length of a channel's tiles */
    bool is_blank[VXSI_LEVELS];           /* all the level's tiles are background */

    vxsi_shares leaves; /* those of the origins */
    vxs_array *origins;
    vxs_array *masks;
    vxs_array *neighbours;

    vxsi_cached_plan plans[VXSI_CACHED_PLANS]; /* most recent first; guarded by the lock */
} vxsi_topology;

vxs_status vxsi_topology_create(vxs_device_mesh *devices, vxsi_topology **topology);
vxsi_topology *vxsi_topology_retain(vxsi_topology *topology);
void vxsi_topology_release(vxsi_topology *topology);
VXSI_DEFINE_OWNED(vxsi_topology, vxsi_topology_release)

/* A topology with the same leaves and tiles, and new masks whose contents are undefined. */
vxs_status vxsi_topology_with_new_masks(const vxsi_topology *source, vxsi_topology **topology);

static inline uint32_t vxsi_leaf_count(const vxsi_topology *topology)
{
    return topology->child_counts[VXSI_LEVEL_LOWER];
}

static inline uint32_t vxsi_tile_count(const vxsi_topology *topology)
{
    return topology->first_tile[VXSI_LEVELS];
}

static inline uint32_t vxsi_stored_tile_count(const vxsi_topology *topology)
{
    return vxsi_tile_count(topology) - topology->first_tile[VXSI_LEVEL_ROOT];
}

/* Known as soon as the level above is built. */
uint64_t vxsi_slot_count(const vxsi_topology *topology, int level);

static inline uint64_t vxsi_word_count(const vxsi_topology *topology, int level)
{
    return vxsi_divide_up(vxsi_slot_count(topology, level), 64);
}

/* A launch with one item for each leaf, on the leaf's device. */
#define VXSI_LEAF_LAUNCH(name, arguments, topology)                                                \
    VXSI_LAUNCH(name, arguments, (topology)->devices, (topology)->leaves)

#define VXSI_VARIANT_LEAF_LAUNCH(variant, arguments, topology)                                     \
    VXSI_VARIANT_LAUNCH(variant, arguments, (topology)->devices, (topology)->leaves)

/* A launch whose items any device can do, shared out evenly. first is bound to the first one's. */
#define VXSI_EVEN_LAUNCH(launch, name, arguments, device_mesh, count)                              \
    vxsi_launch launch =                                                                           \
        VXSI_LAUNCH(name, arguments, device_mesh, vxsi_shares_even(device_mesh, count));           \
    vxsi_binds_first(&(launch), &(arguments)->first, &(launch).items)

void vxsi_reads_index(vxsi_launch *launch, vxsi_index *member, const vxsi_topology *topology);

/* A copy of the index on the host. */
typedef struct vxsi_host_index {
    vxsi_index index;
    uint64_t *keys;
    vxsi_index_word *words[VXSI_LEVELS];
    vxs_coord *nodes[VXSI_LEVELS];
    vxsi_claim claim;
} vxsi_host_index;

vxs_status vxsi_host_index_create(const vxsi_topology *topology, vxsi_host_index **copy);
void vxsi_host_index_release(vxsi_host_index *copy);
VXSI_DEFINE_OWNED(vxsi_host_index, vxsi_host_index_release)

#endif
