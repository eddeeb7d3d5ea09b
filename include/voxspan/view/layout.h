/* The memory layout of a grid, and look-ups in its index: the tree's internal nodes.
 *
 * A grid is VDB's tree in flat arrays with no pointers. Each level of the index is a row of slots,
 * 64 to a word. A slot is a child or a tile, and a child's number is its rank among the children.
 *
 *   keys      | k0 | k1 | ...            sorted; one slot for each 4096-cube in use
 *   words[0]  root slots                 child n owns upper slots [32768 n, 32768 (n + 1))
 *   words[1]  upper slots, 128-cubes     child n owns lower slots [4096 n, 4096 (n + 1))
 *   words[2]  lower slots, 8-cubes       child n is the leaf with ordinal n
 *
 *   masks     | device 0's leaves ... | device 1's leaves ... |    512 bits a leaf
 *   values    | device 0's leaves ... | device 1's leaves ... |    512 elements a leaf, a channel
 *   tiles     | background | inside | stored tiles ... |           1 element a tile, a channel
 *
 * z varies fastest at every level. Every device has its own copy of the index and the tiles. */
#ifndef VOXSPAN_VIEW_LAYOUT_H
#define VOXSPAN_VIEW_LAYOUT_H

#include "numbers.h"

enum { VXS_MAX_DEVICES = 1024, VXS_LEAF_VOXELS = 512, VXS_VIEW_CHANNELS = 3 };
enum { VXSI_SPAN_RUNS = 32 };
enum { VXSI_LEVEL_ROOT = 0, VXSI_LEVEL_UPPER = 1, VXSI_LEVEL_LOWER = 2, VXSI_LEVELS = 3 };

/* Both corners are inside the box. */
typedef struct vxs_box {
    vxs_coord min, max;
} vxs_box;

/* Voxel (x, y, z) of a leaf is bit 8 y + z of word x. */
typedef struct vxs_mask {
    uint64_t words[8];
} vxs_mask;

/* What covers a coordinate: a leaf's ordinal, or VXSI_REF_TILE with a position among the tiles. */
typedef uint32_t vxsi_ref;

#define VXSI_REF_TILE 0x80000000U
#define VXSI_REF_ACTIVE 0x40000000U
#define VXSI_REF_BACKGROUND VXSI_REF_TILE
#define VXSI_REF_INSIDE (VXSI_REF_TILE | 1U) /* inactive, and minus the background */

typedef struct VXSI_ALIGNED(16) vxsi_index_word {
    uint64_t child;
    uint32_t child_rank; /* children in the level's earlier words */
    uint32_t stored_rank;
    uint64_t stored; /* tiles with a value of their own */
    uint64_t flag;   /* of a stored tile: active. Of another: inside */
} vxsi_index_word;

typedef struct vxsi_index {
    const uint64_t *keys;
    const vxsi_index_word *words[VXSI_LEVELS];
    uint32_t key_count;
    uint32_t first_tile[VXSI_LEVELS]; /* the position of each level's first stored tile */
} vxsi_index;

/* For 32 consecutive leaves: which are in this device's halo, and how many earlier leaves are. */
typedef struct VXSI_ALIGNED(8) vxsi_ghost_word {
    uint32_t present;
    uint32_t rank;
} vxsi_ghost_word;

/* An array with one element per leaf, as one device sees it. It has a run for each segment of the
 * device's peer group, and one for all those before it, and after it, if there are any. */
typedef struct vxsi_span {
    const char *own; /* this device's segment again, so that most look-ups need no search */
    uint32_t own_first, own_count;
    const char *ghosts; /* copies of leaves whose segments this device cannot read */
    const vxsi_ghost_word *ghost_map;
    const char *bases[VXSI_SPAN_RUNS]; /* NULL for a run of those */
    uint32_t ends[VXSI_SPAN_RUNS];     /* the ordinal after each run's last */
} vxsi_span;

typedef struct vxsi_channel_view {
    vxsi_span leaves;
    const void *tiles;
} vxsi_channel_view;

/* log2 of the side of a level's slots. */
VXSI_INLINE uint32_t vxsi_slot_shift(int level)
{
    return level == VXSI_LEVEL_ROOT ? 12U : level == VXSI_LEVEL_UPPER ? 7U : 3U;
}

/* Keys sort as signed x, then y, then z. */
VXSI_INLINE uint64_t vxsi_root_key(vxs_coord at)
{
    return (uint64_t)(((uint32_t)at.x ^ 0x80000000U) >> 12) << 40 |
           (uint64_t)(((uint32_t)at.y ^ 0x80000000U) >> 12) << 20 |
           (((uint32_t)at.z ^ 0x80000000U) >> 12);
}

/* The lowest corner of the 4096-cube with that key. */
VXSI_INLINE vxs_coord vxsi_key_origin(uint64_t key)
{
    return vxs_coord_of((int32_t)((uint32_t)(key >> 40) << 12 ^ 0x80000000U),
                        (int32_t)((uint32_t)(key >> 20) << 12 ^ 0x80000000U),
                        (int32_t)((uint32_t)key << 12 ^ 0x80000000U));
}

/* A coordinate's offset among the (2^bits)^3 cubes of side 2^shift that share its parent. */
VXSI_INLINE uint32_t vxsi_cube_offset(vxs_coord at, uint32_t shift, uint32_t bits)
{
    uint32_t last = (1U << bits) - 1;
    return ((uint32_t)at.x >> shift & last) << 2 * bits | ((uint32_t)at.y >> shift & last) << bits |
           ((uint32_t)at.z >> shift & last);
}

/* A voxel's place in its leaf, from 0 to 511, z fastest. */
VXSI_INLINE uint32_t vxs_voxel_offset(vxs_coord at)
{
    return vxsi_cube_offset(at, 0, 3);
}

/* The upper or lower slot for a coordinate, given the child one level up that holds it. */
VXSI_INLINE uint64_t vxsi_node_slot(int level, uint32_t node, vxs_coord at)
{
    return level == VXSI_LEVEL_UPPER ? (uint64_t)node << 15 | vxsi_cube_offset(at, 7, 5)
                                     : (uint64_t)node << 12 | vxsi_cube_offset(at, 3, 4);
}

/* A slot's child number, or its tile. */
VXSI_INLINE vxsi_ref vxsi_index_slot(const vxsi_index *index, int level, uint64_t slot)
{
    const vxsi_index_word *word = &index->words[level][slot >> 6];
    uint64_t bit = (uint64_t)1 << (slot & 63);
    uint64_t child = word->child;
    uint32_t child_rank = word->child_rank;
    if (child & bit) {
        return child_rank + vxsi_popcount(child & (bit - 1));
    }
    if (!(word->stored & bit)) {
        return word->flag & bit ? VXSI_REF_INSIDE : VXSI_REF_BACKGROUND;
    }
    return VXSI_REF_TILE | (word->flag & bit ? VXSI_REF_ACTIVE : 0) |
           (index->first_tile[level] + word->stored_rank + vxsi_popcount(word->stored & (bit - 1)));
}

/* The root slot that holds a coordinate, or key_count if none does. */
VXSI_INLINE uint32_t vxsi_index_root_slot(const vxsi_index *index, vxs_coord at)
{
    uint64_t key = vxsi_root_key(at);
    uint32_t low = 0;
    uint32_t count = index->key_count;
    VXSI_VIEW_ROLLED
    while (count > 1) {
        uint32_t half = count / 2;
        low += index->keys[low + half] <= key ? half : 0;
        count -= half;
    }
    return count && index->keys[low] == key ? low : index->key_count;
}

/* One level down: a node's child at a coordinate, or its tile there. A tile stays as it is. */
VXSI_INLINE vxsi_ref vxsi_index_enter(const vxsi_index *index, int level, vxsi_ref node,
                                      vxs_coord at)
{
    return node & VXSI_REF_TILE ? node
                                : vxsi_index_slot(index, level, vxsi_node_slot(level, node, at));
}

/* Descends as far as the given level: the child there, or a tile found on the way. */
VXSI_INLINE vxsi_ref vxsi_index_descend(const vxsi_index *index, vxs_coord at, int level)
{
    uint32_t slot = vxsi_index_root_slot(index, at);
    vxsi_ref ref = slot == index->key_count ? VXSI_REF_BACKGROUND
                                            : vxsi_index_slot(index, VXSI_LEVEL_ROOT, slot);
    ref = level >= VXSI_LEVEL_UPPER ? vxsi_index_enter(index, VXSI_LEVEL_UPPER, ref, at) : ref;
    return level >= VXSI_LEVEL_LOWER ? vxsi_index_enter(index, VXSI_LEVEL_LOWER, ref, at) : ref;
}

/* The leaf or tile that covers a coordinate. */
VXSI_INLINE vxsi_ref vxsi_index_find(const vxsi_index *index, vxs_coord at)
{
    return vxsi_index_descend(index, at, VXSI_LEVEL_LOWER);
}

/* A tile's position in each channel's tiles. */
VXSI_INLINE uint32_t vxsi_ref_tile(vxsi_ref ref)
{
    return ref & ~(VXSI_REF_TILE | VXSI_REF_ACTIVE);
}

/* The address of a leaf's element, which is leaf_bytes long. */
VXSI_INLINE const void *vxsi_span_at(const vxsi_span *span, uint32_t ordinal, size_t leaf_bytes)
{
    uint32_t run = 0;
    uint32_t first = 0;
    vxsi_ghost_word word;
    if (ordinal - span->own_first < span->own_count) {
        return span->own + (ordinal - span->own_first) * leaf_bytes;
    }
    VXSI_VIEW_ROLLED
    while (ordinal >= span->ends[run]) {
        first = span->ends[run++];
    }
    if (span->bases[run]) {
        return span->bases[run] + (ordinal - first) * leaf_bytes;
    }
    word = span->ghost_map[ordinal >> 5];
    return span->ghosts +
           (word.rank + vxsi_popcount(word.present & ((1U << (ordinal & 31)) - 1))) * leaf_bytes;
}

/* Whether the voxel at that place in a leaf is active. */
VXSI_INLINE int vxs_mask_test(const vxs_mask *mask, uint32_t offset)
{
    return (int)(mask->words[offset >> 6] >> (offset & 63) & 1);
}

/* Whether the voxel at an offset in a leaf or tile is active. */
VXSI_INLINE int vxsi_ref_is_active(const vxsi_span *masks, vxsi_ref ref, uint32_t offset)
{
    if (ref & VXSI_REF_TILE) {
        return (ref & VXSI_REF_ACTIVE) != 0;
    }
    return vxs_mask_test((const vxs_mask *)vxsi_span_at(masks, ref, sizeof(vxs_mask)), offset);
}

/* The address of that voxel's element. */
VXSI_INLINE const void *vxsi_ref_element(const vxsi_channel_view *channel, vxsi_ref ref,
                                         uint32_t offset, size_t element_size)
{
    if (ref & VXSI_REF_TILE) {
        return (const char *)channel->tiles + vxsi_ref_tile(ref) * element_size;
    }
    return (const char *)vxsi_span_at(&channel->leaves, ref, VXS_LEAF_VOXELS * element_size) +
           offset * element_size;
}

#endif
