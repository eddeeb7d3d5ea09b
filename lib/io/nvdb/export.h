/* A grid as a NanoVDB buffer, in the form that old and new libraries both read. */
#ifndef VXSI_IO_NVDB_EXPORT_H
#define VXSI_IO_NVDB_EXPORT_H

#include "io/nvdb/buffer.h"
#include "io/nvdb/export_stats_kernels.h"

#include <voxspan/io.h>

typedef struct vxsi_nvdb_export {
    /* The caller sets these. The work is a share of what the progress covers. */
    const vxs_grid *grid;
    const vxs_write_options *options;
    double progress_start, progress_share;

    /* Describing sets these. The type's elements may be wider than the grid's. */
    const vxsi_nvdb_type *type;
    vxs_grid_class grid_class;
    vxsi_nvdb_tree_layout layout;

    /* Planning sets these. */
    uint64_t offsets[VXSI_LEVELS + 1]; /* of the root, and of the first node of each level below */
    vxsi_shares leaf_bytes;
    vxs_array *widths, *leaf_offsets; /* for FpN */
    uint64_t size;

    /* Writing sets these. */
    vxsi_nvdb_memory memory;
    vxsi_nvdb_stats all;
    uint64_t totals[VXSI_NVDB_TOTALS];
    vxsi_nvdb_header header;
    double error; /* the most that quantising moved an active value */
} vxsi_nvdb_export;

#define VXSI_NVDB_EXPORT __attribute__((cleanup(vxsi_nvdb_export_free))) vxsi_nvdb_export
void vxsi_nvdb_export_free(vxsi_nvdb_export *job);

/* Fails if NanoVDB cannot hold such a grid. Touches no device. */
vxs_status vxsi_nvdb_export_describe(vxsi_nvdb_export *job);

/* Describes the grid, and finds the buffer's size. */
vxs_status vxsi_nvdb_export_plan(vxsi_nvdb_export *job);

/* Writes every byte of the planned buffer, after the stream's work. Blocks until it is done. */
vxs_status vxsi_nvdb_export_write(vxsi_nvdb_export *job, void *buffer, vxs_memory memory,
                                  void *stream);

/* These two are for export.c. The second needs all the nodes and root entries to be written. */
uint64_t vxsi_nvdb_long_name_bytes(const char *name);
vxs_status vxsi_nvdb_export_header(vxsi_nvdb_export *job);

#endif
