/* Writing a tree: a plan of its nodes, then its topology, then its leaves. */
#ifndef VXSI_IO_VDB_WRITER_H
#define VXSI_IO_VDB_WRITER_H

#include "device/host_memory.h"
#include "io/stream.h"
#include "io/vdb/nodes.h"

typedef struct vxsi_vdb_range {
    size_t first, end;
} vxsi_vdb_range;

/* An upper or lower node. A lower node's children are leaves; an upper node's are the branches
 * that follow it. */
typedef struct vxsi_vdb_planned_branch {
    vxs_coord origin;
    int level;
    vxsi_vdb_range children;
    vxsi_vdb_range tiles;
} vxsi_vdb_planned_branch;

typedef struct vxsi_vdb_plan {
    const vxs_grid *grid;
    const vxsi_threads *threads;
    vxs_progress progress;
    vxsi_vdb_coding coding; /* with the background as the file will hold it */
    vxsi_vdb_coding exact;  /* with the background as the grid has it */
    bool widens;            /* the grid has halves, and the tree floats */
    vxsi_claim claim;       /* for the lists below */
    size_t leaf_count;
    vxs_coord *origins;
    vxs_mask *masks;
    vxs_tile *tiles; /* none is inactive background */
    uint8_t *tile_values;
    size_t tile_count, root_tile_count;
    vxsi_vdb_planned_branch *branches; /* in the order of the file */
    size_t branch_count, branch_capacity;
    size_t upper_count;
} vxsi_vdb_plan;

/* The slot of an upper or lower node in which a coordinate lies. */
static inline size_t vxsi_vdb_slot_of(int level, vxs_coord at)
{
    return vxsi_cube_offset(at, vxsi_slot_shift(level), vxsi_node_bits(level));
}

/* Fills in a zeroed plan, but for its progress. Free it even after a failure. */
vxs_status vxsi_vdb_plan_tree(vxsi_vdb_plan *plan, const vxs_grid *grid, const vxsi_vdb_tree *tree);
void vxsi_vdb_plan_free(vxsi_vdb_plan *plan);

/* In place of the first, for a tree of leaves alone: makes room for the plan's count of them, and
 * once their origins and masks are filled in, groups them. */
vxs_status vxsi_vdb_plan_leaves(vxsi_vdb_plan *plan, vxs_device_mesh *devices,
                                const vxsi_vdb_tree *tree);
vxs_status vxsi_vdb_plan_branches(vxsi_vdb_plan *plan);

vxsi_vdb_summary vxsi_vdb_summarize(const vxsi_vdb_plan *plan);

vxs_status vxsi_vdb_write_topology(vxsi_stream *stream, vxsi_vdb_plan *plan);
vxs_status vxsi_vdb_write_leaves(vxsi_stream *stream, const vxsi_vdb_plan *plan);

typedef struct vxsi_vdb_leaf_writer {
    const vxsi_vdb_plan *plan;
    uint64_t piece_leaves; /* depends on the type alone */
    uint64_t batch;        /* in pieces */
    uint8_t *staged;       /* NULL where the grid's own arrays are read in place */
    void *channels[3];     /* at the batch's first leaf */
    uint64_t begin, end;   /* the ordinals that this process holds */
    uint64_t first;        /* that of the batch's first leaf */
} vxsi_vdb_leaf_writer;

/* The two functions of vxsi_pieces, on such a writer. They leave out other ranks' leaves. */
vxs_status vxsi_vdb_fetch_leaves(void *context, uint64_t first_piece);
vxs_status vxsi_vdb_encode_leaves(void *context, uint64_t piece, vxsi_bytes *bytes);

vxs_status vxsi_vdb_write_shares(vxsi_stream *stream, vxsi_vdb_leaf_writer *writer);

#endif
