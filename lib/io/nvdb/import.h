/* A grid from a NanoVDB buffer that is not trusted. A level at a time, a kernel lists the offsets
 * of the children, and the host checks them before the next kernel follows them. */
#ifndef VXSI_IO_NVDB_IMPORT_H
#define VXSI_IO_NVDB_IMPORT_H

#include "io/nvdb/buffer.h"
#include "io/nvdb/import_input.h"

/* What the header and the blind data say of a grid. A channel is known to lie in the buffer. */
typedef struct vxsi_nvdb_contents {
    const vxsi_nvdb_type *tree_type;
    const vxsi_nvdb_type *value_type; /* another for a channel of an index grid */
    uint64_t channel_offset, channel_count;
} vxsi_nvdb_contents;

typedef struct vxsi_nvdb_request {
    vxsi_nvdb_memory memory;
    uint64_t size;
    vxsi_nvdb_contents contents;
    vxs_grid_desc desc; /* the name, class and transform */
    const vxs_progress *progress;
    bool ignore_checksum;
} vxsi_nvdb_request;

/* A failure with VXS_ERROR_FORMAT sets the offset of the damage. */
vxs_status vxsi_nvdb_import_grid(const vxsi_nvdb_request *request, uint64_t *damage,
                                 vxs_grid **grid);

/* The rest is for import*.c. */

/* One level's nodes, in tree order. The root's are those of its entries that hold tiles. */
typedef struct vxsi_nvdb_nodes {
    uint64_t count;
    uint32_t size; /* of the largest */
    vxsi_nvdb_node *list;
    vxs_array *array; /* the same, on the devices that read them */
    vxs_array *kinds; /* for each word of a branch */
} vxsi_nvdb_nodes;

typedef struct vxsi_nvdb_import {
    const vxsi_nvdb_request *request;
    const vxsi_nvdb_memory *memory;
    vxsi_nvdb_header header;
    vxsi_nvdb_input input; /* what is the same for every run */
    vxs_array *channel;
    vxsi_reduction *faults;
    uint64_t damage;

    uint64_t root;
    uint32_t entry_count;
    uint64_t *claimed; /* a bit for every 32 bytes that belong to a node */
    vxsi_nvdb_nodes levels[VXSI_LEVELS + 1];
} vxsi_nvdb_import;

#define VXSI_NVDB_FAIL_AT(job, offset, ...)                                                        \
    ((job)->damage = (offset), VXSI_FAIL(VXS_ERROR_FORMAT, __VA_ARGS__))

static inline uint64_t vxsi_nvdb_root_entry(const vxsi_nvdb_import *job, uint64_t position)
{
    return job->root + job->input.layout.nodes[VXSI_LEVEL_ROOT].body +
           position * job->input.layout.entry_size;
}

/* Points at bytes of the buffer or, if that is in device memory, at a copy to be freed. */
vxs_status vxsi_nvdb_on_host(const vxsi_nvdb_import *job, uint64_t offset, uint64_t size,
                             const uint8_t **bytes, uint8_t **copy);

/* Runs a launch, which has declared all but its input, over a level's nodes. */
vxs_status vxsi_nvdb_read_level(const vxsi_nvdb_import *job, int level, const vxsi_launch *declared,
                                vxsi_nvdb_input *input);

/* Fails unless the node lies in the buffer, apart from all that were claimed before. */
vxs_status vxsi_nvdb_claim(vxsi_nvdb_import *job, uint64_t link, uint64_t node, uint64_t size);

/* Each of these needs those before it. The last also needs the leaves to have been read. */
vxs_status vxsi_nvdb_find_root(vxsi_nvdb_import *job);
vxs_status vxsi_nvdb_check_head(vxsi_nvdb_import *job);
vxs_status vxsi_nvdb_walk(vxsi_nvdb_import *job);
vxs_status vxsi_nvdb_check_tail(vxsi_nvdb_import *job);

#endif
