/* The bytes of NanoVDB's buffers and files, for the host and for devices. A buffer is one grid,
 * and each of its parts begins at a multiple of 32 bytes:
 *
 *   header | root, root entries | upper nodes | lower nodes | leaves | blind data
 *
 * A file is a row of segments. A payload is one buffer or several, and may be compressed:
 *
 *   segment header | for each grid: record, name | for each grid: payload */
#ifndef VXSI_IO_NVDB_LAYOUT_H
#define VXSI_IO_NVDB_LAYOUT_H

#include <voxspan/grid.h>

#include <assert.h>

/* "NanoVDB" and a digit: 0 begins a segment or a buffer, 1 a buffer and 2 a segment. */
#define VXSI_NVDB_MAGIC(digit) (0x304244566F6E614EULL + ((uint64_t)(digit) << 56))
#define VXSI_NVDB_VERSION(minor, patch) (32U << 21 | (uint32_t)(minor) << 10 | (uint32_t)(patch))
#define VXSI_NVDB_WRITTEN_VERSION VXSI_NVDB_VERSION(4, 2)
#define VXSI_NVDB_NO_CRC 0xFFFFFFFFU

enum {
    VXSI_NVDB_ALIGNMENT = 32,
    VXSI_NVDB_NAME_BYTES = 256,
    VXSI_NVDB_LONGEST_NAME = 1 << 16,
    VXSI_NVDB_MOST_CHANNELS = 4,
    VXSI_NVDB_CHECKED_FROM = 16, /* the first byte of a buffer that its checksum covers */
    VXSI_NVDB_WIDTH_SHIFT = 5,   /* an FpN leaf's codes have 1 << (flags >> this) bits */
    VXSI_NVDB_MOST_WIDTH = 4
};

typedef enum vxsi_nvdb_type_code {
    VXSI_NVDB_FLOAT = 1,
    VXSI_NVDB_DOUBLE = 2,
    VXSI_NVDB_INT16 = 3,
    VXSI_NVDB_INT32 = 4,
    VXSI_NVDB_INT64 = 5,
    VXSI_NVDB_VEC3F = 6,
    VXSI_NVDB_VEC3D = 7,
    VXSI_NVDB_MASK = 8,
    VXSI_NVDB_HALF = 9,
    VXSI_NVDB_UINT32 = 10,
    VXSI_NVDB_BOOL = 11,
    VXSI_NVDB_RGBA8 = 12,
    VXSI_NVDB_FP4 = 13,
    VXSI_NVDB_FP8 = 14,
    VXSI_NVDB_FP16 = 15,
    VXSI_NVDB_FPN = 16,
    VXSI_NVDB_VEC4F = 17,
    VXSI_NVDB_VEC4D = 18,
    VXSI_NVDB_INDEX = 19,
    VXSI_NVDB_ON_INDEX = 20,
    VXSI_NVDB_INDEX_MASK = 21,
    VXSI_NVDB_ON_INDEX_MASK = 22,
    VXSI_NVDB_POINT_INDEX = 23,
    VXSI_NVDB_VEC3U8 = 24,
    VXSI_NVDB_VEC3U16 = 25,
    VXSI_NVDB_UINT8 = 26
} vxsi_nvdb_type_code;

/* The classes below these have the numbers of vxs_grid_class. */
enum { VXSI_NVDB_CLASS_POINT_INDEX = 4, VXSI_NVDB_CLASS_POINT_DATA = 5 };

enum { VXSI_NVDB_BLIND_NAME = 3 }; /* the class of blind data that holds a long name */

/* A grid's flags. */
enum {
    VXSI_NVDB_HAS_LONG_NAME = 1,
    VXSI_NVDB_HAS_BOXES = 2,
    VXSI_NVDB_HAS_STATISTICS = 4 | 8 | 16, /* extremes, means and deviations */
    VXSI_NVDB_BREADTH_FIRST = 32
};

/* A node's flags. The last is for the index leaves of 32.4. */
enum { VXSI_NVDB_NODE_SKIP = 1, VXSI_NVDB_NODE_HAS_BOX = 2, VXSI_NVDB_LEAF_ACTIVE_ONLY = 16 };

/* The order of a tree's offsets and counts. */
enum { VXSI_NVDB_LEAVES = 0, VXSI_NVDB_LOWERS = 1, VXSI_NVDB_UPPERS = 2, VXSI_NVDB_ROOT = 3 };

/* world = matrix . index + translation */
typedef struct vxsi_nvdb_map {
    float float_matrix[3][3], float_inverse[3][3], float_translation[3], float_taper;
    double matrix[3][3], inverse[3][3], translation[3], taper;
} vxsi_nvdb_map;

typedef struct vxsi_nvdb_tree {
    uint64_t offsets[4]; /* from this struct to the first node of each kind */
    uint32_t node_counts[3];
    uint32_t active_tiles[3]; /* in lower nodes, upper nodes and the root */
    uint64_t active_voxels;
} vxsi_nvdb_tree;

typedef struct vxsi_nvdb_header {
    uint64_t magic;
    uint32_t head_crc, tail_crc;
    uint32_t version, flags, grid_index, grid_count;
    uint64_t size;
    char name[VXSI_NVDB_NAME_BYTES];
    vxsi_nvdb_map map;
    double world_box[2][3];
    double voxel_size[3];
    uint32_t grid_class, type;
    uint64_t blind_offset; /* of the first descriptor */
    uint32_t blind_count;
    uint32_t spare[5];
    vxsi_nvdb_tree tree;
} vxsi_nvdb_header;

/* Describes an array that follows the tree. */
typedef struct vxsi_nvdb_blind {
    uint64_t offset; /* from this struct, modulo 2^64 */
    uint64_t count;
    uint32_t value_size; /* flags, up to 32.4 */
    uint32_t semantic, data_class, type;
    char name[VXSI_NVDB_NAME_BYTES];
} vxsi_nvdb_blind;

/* The background, the statistics and the entries follow. */
typedef struct vxsi_nvdb_root {
    vxs_box box;
    uint32_t entry_count;
} vxsi_nvdb_root;

/* Places in a root entry. A child's offset counts from its parent; 0 marks a tile. */
enum { VXSI_NVDB_ENTRY_KEY = 0, VXSI_NVDB_ENTRY_CHILD = 8, VXSI_NVDB_ENTRY_STATE = 16 };

/* An upper or lower node. Its active mask, child mask, statistics and slots follow. */
typedef struct vxsi_nvdb_branch {
    vxs_box box; /* the node's origin is the low corner, rounded down */
    uint64_t flags;
} vxsi_nvdb_branch;

typedef struct vxsi_nvdb_leaf {
    vxs_coord low;
    uint8_t extent[3]; /* the high corner less the low one */
    uint8_t flags;
    vxs_mask active;
} vxsi_nvdb_leaf;

/* Follows a quantised leaf's mask. A value is code * quantum + minimum. */
typedef struct vxsi_nvdb_scale {
    float minimum, quantum;
    uint16_t min, max, mean, deviation; /* as codes */
} vxsi_nvdb_scale;

enum { VXSI_NVDB_CODES = sizeof(vxsi_nvdb_leaf) + sizeof(vxsi_nvdb_scale) };

static_assert(sizeof(vxsi_nvdb_header) == 736 && sizeof(vxsi_nvdb_blind) == 288 &&
                  sizeof(vxsi_nvdb_root) == 28 && sizeof(vxsi_nvdb_branch) == 32 &&
                  VXSI_NVDB_CODES == 96,
              "these structs are the buffer's bytes");

typedef struct vxsi_nvdb_type {
    char name[16]; /* of the type that reading gives, if any */
    uint32_t code;
    vxs_type element;      /* in our grid */
    uint32_t element_size; /* likewise */
    uint32_t stored_size;  /* of an element in a tile or a blind array; 0 if we cannot read it */
    uint32_t channels;
} vxsi_nvdb_type;

/* Offsets in one kind of node. The body is its entries, slots or values. */
typedef struct vxsi_nvdb_node_layout {
    uint32_t min, max, mean, deviation, body;
    uint32_t size; /* for the root, without its entries; for FpN, without the codes */
} vxsi_nvdb_node_layout;

/* What depends on the type. */
typedef struct vxsi_nvdb_tree_layout {
    uint32_t value_size;  /* of a tile's value */
    uint32_t moment_size; /* of a mean or a deviation */
    uint32_t background, entry_value, entry_size, slot_size;
    vxsi_nvdb_node_layout nodes[VXSI_LEVELS], leaf;
} vxsi_nvdb_tree_layout;

VXSI_INLINE uint32_t vxsi_nvdb_align(uint32_t offset, uint32_t unit)
{
    return (offset + unit - 1) / unit * unit;
}

VXSI_INLINE uint32_t vxsi_nvdb_slots(int level)
{
    return level == VXSI_LEVEL_UPPER ? 32768U : 4096U;
}

VXSI_INLINE uint32_t vxsi_nvdb_child_mask(int level)
{
    return (uint32_t)sizeof(vxsi_nvdb_branch) + vxsi_nvdb_slots(level) / 8;
}

VXSI_INLINE uint64_t vxsi_nvdb_root_key(vxs_coord at)
{
    return (uint64_t)((uint32_t)at.x >> 12) << 42 | (uint64_t)((uint32_t)at.y >> 12) << 21 |
           (uint32_t)at.z >> 12;
}

VXSI_INLINE int vxsi_nvdb_is_quantized(uint32_t type)
{
    return type >= VXSI_NVDB_FP4 && type <= VXSI_NVDB_FPN;
}

VXSI_INLINE int vxsi_nvdb_is_index(uint32_t type)
{
    return type == VXSI_NVDB_INDEX || type == VXSI_NVDB_ON_INDEX;
}

/* A quantised leaf's codes have 1 << width bits, and begin at the low end of each byte. */
VXSI_INLINE uint32_t vxsi_nvdb_width(uint32_t type, uint8_t leaf_flags)
{
    return type == VXSI_NVDB_FPN ? (uint32_t)leaf_flags >> VXSI_NVDB_WIDTH_SHIFT
                                 : 2 + type - VXSI_NVDB_FP4;
}

VXSI_INLINE uint32_t vxsi_nvdb_quantized_size(uint32_t width)
{
    return VXSI_NVDB_CODES + ((uint32_t)VXS_LEAF_VOXELS / 8 << width);
}

VXSI_INLINE vxsi_nvdb_node_layout vxsi_nvdb_node_layout_from(const vxsi_nvdb_tree_layout *layout,
                                                             uint32_t min, uint32_t body_size)
{
    vxsi_nvdb_node_layout fields;
    fields.min = min;
    fields.max = min + layout->value_size;
    fields.mean = vxsi_nvdb_align(fields.max + layout->value_size, layout->moment_size);
    fields.deviation = fields.mean + layout->moment_size;
    fields.body = vxsi_nvdb_align(fields.deviation + layout->moment_size, VXSI_NVDB_ALIGNMENT);
    fields.size = fields.body + body_size;
    return fields;
}

VXSI_INLINE vxsi_nvdb_tree_layout vxsi_nvdb_tree_layout_of(const vxsi_nvdb_type *stored)
{
    uint32_t type = stored->code;
    uint32_t element_size = stored->stored_size;
    int is_bit = type == VXSI_NVDB_BOOL || type == VXSI_NVDB_MASK;
    vxsi_nvdb_tree_layout layout;
    layout.value_size = element_size * stored->channels;
    layout.moment_size = is_bit || element_size == 8 ? element_size : 4;
    layout.background = vxsi_nvdb_align(sizeof(vxsi_nvdb_root), element_size);
    layout.entry_value = vxsi_nvdb_align(VXSI_NVDB_ENTRY_STATE + 4, element_size);
    layout.entry_size =
        vxsi_nvdb_align(layout.entry_value + layout.value_size, VXSI_NVDB_ALIGNMENT);
    layout.slot_size = vxsi_nvdb_align(layout.value_size, 8);
    layout.nodes[VXSI_LEVEL_ROOT] =
        vxsi_nvdb_node_layout_from(&layout, layout.background + layout.value_size, 0);
    for (int level = VXSI_LEVEL_UPPER; level < VXSI_LEVELS; level++) {
        uint32_t slots = vxsi_nvdb_slots(level);
        layout.nodes[level] = vxsi_nvdb_node_layout_from(
            &layout, vxsi_nvdb_child_mask(level) + slots / 8, slots * layout.slot_size);
    }
    layout.leaf = vxsi_nvdb_node_layout_from(&layout, sizeof(vxsi_nvdb_leaf),
                                             VXS_LEAF_VOXELS * layout.value_size);
    if (vxsi_nvdb_is_quantized(type)) {
        layout.leaf.size = type == VXSI_NVDB_FPN
                               ? (uint32_t)VXSI_NVDB_CODES
                               : vxsi_nvdb_quantized_size(vxsi_nvdb_width(type, 0));
    } else if (is_bit || vxsi_nvdb_is_index(type)) {
        /* These have no statistics, but a mask of values, nothing, or two words of offsets. */
        layout.leaf.body = sizeof(vxsi_nvdb_leaf);
        layout.leaf.size = type == VXSI_NVDB_BOOL ? 160 : 96;
    }
    return layout;
}

enum { VXSI_NVDB_FRAME_BYTES = 1 << 30 }; /* of a buffer, in each blosc frame */

enum { VXSI_NVDB_CODEC_NONE = 0, VXSI_NVDB_CODEC_ZIP = 1, VXSI_NVDB_CODEC_BLOSC = 2 };

typedef struct vxsi_nvdb_segment {
    uint64_t magic;
    uint32_t version;
    uint16_t grid_count;
    uint16_t codec;
} vxsi_nvdb_segment;

typedef struct vxsi_nvdb_record {
    uint64_t buffer_size, payload_size, name_hash, active_voxels;
    uint32_t type, grid_class;
    double world_box[2][3];
    vxs_box box;
    double voxel_size[3];
    uint32_t name_size; /* with the zero byte */
    uint32_t node_counts[4];
    uint32_t active_tiles[3];
    uint16_t codec, padding;
    uint32_t version;
} vxsi_nvdb_record;

static_assert(sizeof(vxsi_nvdb_segment) == 16 && sizeof(vxsi_nvdb_record) == 176,
              "these structs are the file's bytes");

#endif
