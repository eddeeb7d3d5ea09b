/* What reading and writing .nvdb share. */
#ifndef VXSI_IO_NVDB_NVDB_H
#define VXSI_IO_NVDB_NVDB_H

#include "base/threads.h"
#include "io/format.h"
#include "io/nvdb/file_layout.h"

enum {
    VXSI_NVDB_MOST_GRIDS = 1 << 16,
    VXSI_NVDB_MOST_BLINDS = 256,
    VXSI_NVDB_MOST_EXPANSION = 1100, /* deflate reaches 1,032 and LZ4 255 */
    VXSI_NVDB_BLOCK_BYTES = 1 << 20  /* of a blosc frame, as NanoVDB writes it */
};

/* The start of a c-blosc frame. The offset of each block follows, unless the bytes are stored. */
typedef struct vxsi_nvdb_frame {
    uint8_t version, codec_version, flags, type_size;
    uint32_t plain_size, block_size, size;
} vxsi_nvdb_frame;

enum { VXSI_NVDB_FRAME_STORED = 2, VXSI_NVDB_FRAME_UNSPLIT = 16 };

vxs_status vxsi_nvdb_list(vxs_file *file);
vxs_status vxsi_nvdb_read(const vxs_file *file, size_t position, vxs_device_mesh *device_mesh,
                          const vxs_read_options *options, vxs_grid **grid);
vxs_status vxsi_nvdb_write(vxsi_sink *sink, vxs_grid *const *grids, size_t grid_count,
                           const vxs_write_options *options);

#endif
