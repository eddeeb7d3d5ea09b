/* A grid as a NanoVDB buffer, in the form that old and new libraries both read. */
#ifndef VXSI_IO_NVDB_EXPORT_H
#define VXSI_IO_NVDB_EXPORT_H

#include "device/host_memory.h"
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
    vxsi_share_table *quantized_bytes; /* their table, if the leaves' widths differ */
    vxs_array *widths, *leaf_offsets;  /* for FpN */
    uint64_t size;

    /* Surveying sets these. */
    vxsi_nvdb_memory memory;           /* the caller's buffer, or none on the host for a file */
    vxs_array *leaf_stats;             /* on the leaves' devices */
    vxs_array *stats[VXSI_LEVELS + 1]; /* of each level's nodes, on the first device */
    vxs_array *codes;                  /* the quantised leaves of a file */
    vxsi_reduction *reduction;
    vxsi_nvdb_stats all;
    uint64_t totals[VXSI_NVDB_TOTALS];
    vxsi_nvdb_header header;
    vxsi_claim claim;
    uint8_t *head, *tail; /* the bytes before the upper nodes, and those after the leaves */
    double error;         /* the most that quantising moved an active value */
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

/* In place of that, for a file: a survey, then any ranges of the buffer, then a last check. A range
 * goes to the host, which has room for a margin on either side of it. */
vxs_status vxsi_nvdb_export_survey(vxsi_nvdb_export *job);
uint32_t vxsi_nvdb_export_margin(const vxsi_nvdb_export *job);
vxs_status vxsi_nvdb_export_range(vxsi_nvdb_export *job, uint64_t first, uint64_t size,
                                  uint8_t *to);
vxs_status vxsi_nvdb_export_check_tiles(vxsi_nvdb_export *job);

/* These two are for export.c. The second needs the root's entries to be in the head. */
uint64_t vxsi_nvdb_long_name_bytes(const char *name);
vxs_status vxsi_nvdb_export_header(vxsi_nvdb_export *job);

#endif
