/* What listing, reading and writing .nvdb files share. */
#ifndef VXSI_IO_NVDB_NVDB_H
#define VXSI_IO_NVDB_NVDB_H

#include "io/format.h"
#include "io/message.h"
#include "io/nvdb/export.h"
#include "io/nvdb/import.h"

enum {
    VXSI_NVDB_MOST_GRIDS = 1 << 16,
    VXSI_NVDB_MOST_BLINDS = 256,
    VXSI_NVDB_MOST_EXPANSION = 1100 /* deflate reaches 1,032 and LZ4 255 */
};

vxs_status vxsi_nvdb_list(vxs_file *file);
vxs_status vxsi_nvdb_read(const vxs_file *file, size_t position, vxs_device_mesh *device_mesh,
                          const vxs_read_options *options, vxs_grid **grid);
vxs_status vxsi_nvdb_write(const vxsi_format *format, vxsi_sink *sink, vxs_grid *const *grids,
                           size_t grid_count, const vxs_write_options *options);

/* The file's details are one of these for each listed grid. */
typedef struct vxsi_nvdb_entry {
    vxsi_nvdb_payload payload;
    vxsi_nvdb_contents contents;
    uint32_t unread_blinds;
} vxsi_nvdb_entry;

/* Lists buffers in a row, as far as the grid at that position. The source gives only their size. */
vxs_status vxsi_nvdb_list_memory(vxs_file *file, const vxsi_nvdb_memory *memory, size_t position);

/* Warns of a type or a class that the buffer does not keep. */
void vxsi_nvdb_warn_of_changes(const vxsi_nvdb_export *job);

#endif
