/* The bytes of a NanoVDB file:
 *
 *   segment header | for each grid: record, name | for each grid: payload | next segment
 *
 * A payload is a buffer, or several, perhaps compressed. */
#ifndef VXSI_IO_NVDB_FILE_LAYOUT_H
#define VXSI_IO_NVDB_FILE_LAYOUT_H

#include "io/nvdb/buffer_layout.h"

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
