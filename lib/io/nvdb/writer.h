/* Building a grid's buffer, and packing it into a file. */
#ifndef VXSI_IO_NVDB_WRITER_H
#define VXSI_IO_NVDB_WRITER_H

#include "io/nvdb/summary.h"

/* The cubes of one side that hold something, in tree order. */
typedef struct vxsi_nvdb_cubes {
    vxs_coord *origins;
    size_t count, capacity;
    size_t latest; /* spares most look-ups the search */
} vxsi_nvdb_cubes;

typedef struct vxsi_nvdb_writer {
    const vxs_grid *grid;
    vxs_grid_desc desc; /* whose elements may be narrower than the type's */
    const vxsi_nvdb_type *type;
    vxsi_nvdb_shape shape;
    const vxsi_threads *threads;
    const vxs_write_options *options;
    double progress_start, progress_share;

    size_t leaf_count;
    vxs_coord *origins;
    /* The root's entries, the upper nodes and the lower nodes. */
    vxsi_nvdb_cubes cubes[VXS_LEVELS];
    /* For the root, the upper nodes and the lower nodes: the first one, and each one's summary. */
    uint64_t offsets[VXS_LEVELS];
    vxsi_nvdb_summary *summaries[VXS_LEVELS];

    uint8_t *buffer;
    uint64_t size; /* so far */
    vxsi_nvdb_tree tree;
    double error;
} vxsi_nvdb_writer;

/* Allocates the buffer, with that many spare bytes, and fills in the branches' tiles. */
vxs_status vxsi_nvdb_begin_tree(vxsi_nvdb_writer *writer, uint64_t spare);
vxs_status vxsi_nvdb_add_leaves(vxsi_nvdb_writer *writer);
/* Links the branches, and stores their boxes and statistics. */
void vxsi_nvdb_finish_tree(vxsi_nvdb_writer *writer);

/* Makes the node at that offset a child of the node of that level which lies around it. */
void vxsi_nvdb_link(vxsi_nvdb_writer *writer, int level, vxs_coord origin, uint64_t offset,
                    const vxsi_nvdb_summary *summary);

/* Copies count of the grid's elements, widened to the type's, to places stride bytes apart. */
void vxsi_nvdb_widen(const vxsi_nvdb_writer *writer, const uint8_t *elements, uint32_t count,
                     uint8_t *stored, size_t stride);

/* The fraction is of this grid's work. */
static inline vxs_status vxsi_nvdb_report(const vxsi_nvdb_writer *writer, double fraction)
{
    return vxsi_progress_report(&writer->options->progress,
                                writer->progress_start + writer->progress_share * fraction);
}

/* Appends the finished buffer as a payload. */
vxs_status vxsi_nvdb_pack(const vxsi_nvdb_writer *writer, vxsi_sink *sink);

#endif
