/* Reading a tree. One thread finds where the nodes lie, which takes no decompression; then tasks
 * decode them, each through a cursor of its own. */
#ifndef VXSI_IO_VDB_READER_H
#define VXSI_IO_VDB_READER_H

#include "device/host_memory.h"
#include "io/part.h"
#include "io/vdb/nodes.h"

#include <voxspan/draft.h>

typedef struct vxsi_vdb_tile_list {
    vxs_tile *tiles;
    uint8_t *values;
    size_t count;
} vxsi_vdb_tile_list;

/* An upper or lower node: where its masks and values lie, and later its tiles. */
typedef struct vxsi_vdb_branch {
    uint64_t offset, end;
    vxs_coord origin;
    int level;
    size_t first_leaf, leaf_count; /* of a lower node, which ends with its leaves' masks */
    vxsi_vdb_tile_list found;
    size_t first_tile;
} vxsi_vdb_branch;

typedef struct vxsi_vdb_topology {
    vxsi_claim claim; /* for the lists. Without a device mesh, a walk only counts the leaves */
    const vxs_progress *progress;
    const vxsi_source *source;
    vxsi_vdb_coding coding;
    vxs_coord *origins;
    vxs_mask *masks;
    size_t leaf_count;
    vxsi_vdb_branch *branches;
    size_t branch_count, branch_capacity;
    vxsi_vdb_tile_list all_tiles; /* those that differ from inactive background */
    size_t tile_capacity, value_capacity;
    bool keeps_halves; /* the draft is of halves, as the file's leaves are */
    uint64_t *starts;  /* of the leaves' buffers, if the file has others between them; or NULL */
} vxsi_vdb_topology;

#define VXSI_VDB_TOPOLOGY __attribute__((cleanup(vxsi_vdb_topology_free))) vxsi_vdb_topology
void vxsi_vdb_topology_free(vxsi_vdb_topology *topology);

/* Fills in a topology that has only its claim and progress, but for what decoding does, and leaves
 * the cursor at the first leaf buffer. */
vxs_status vxsi_vdb_walk_topology(vxsi_cursor *cursor, const vxsi_vdb_tree *tree,
                                  vxsi_vdb_topology *topology);

/* Fills in origins, masks and all_tiles. */
vxs_status vxsi_vdb_decode_branches(vxsi_vdb_topology *topology);

/* In place of that, keeps and decodes only what the box reaches. The cursor is at the first leaf
 * buffer. If leaves are left out, this moves it, and fills in starts. */
vxs_status vxsi_vdb_decode_part(vxsi_cursor *cursor, vxsi_vdb_topology *topology,
                                const vxsi_clip_box *box);

/* Passes over the buffers of that many leaves. */
vxs_status vxsi_vdb_skip_leaves(vxsi_cursor *cursor, const vxsi_vdb_coding *coding, uint64_t count,
                                const vxs_progress *progress);

/* Fills in this process's leaves, from a cursor at the first leaf buffer. */
vxs_status vxsi_vdb_read_leaves(vxsi_cursor *cursor, const vxsi_vdb_topology *topology,
                                vxs_draft *draft);

#endif
