/* A grid from a NanoVDB buffer that is not trusted. A level at a time, a kernel lists the offsets
 * of the children, and the host checks them before the next kernel follows them. */
#ifndef VXSI_IO_NVDB_IMPORT_H
#define VXSI_IO_NVDB_IMPORT_H

#include "base/watch.h"
#include "device/host_memory.h"
#include "io/nvdb/import_input.h"
#include "io/nvdb/payload.h"
#include "io/part.h"

/* What the header and the blind data say of a grid. A channel is known to lie in the buffer. */
typedef struct vxsi_nvdb_contents {
    const vxsi_nvdb_type *tree_type;
    const vxsi_nvdb_type *value_type; /* another for a channel of an index grid */
    uint64_t channel_offset, channel_count;
    uint64_t first_leaf; /* where the header says that it is, which nothing relies on */
} vxsi_nvdb_contents;

typedef struct vxsi_nvdb_request {
    vxs_device_mesh *devices;
    const vxsi_nvdb_payload *payload;
    vxsi_nvdb_contents contents;
    vxs_grid_desc desc; /* the name, class and transform */
    const vxs_progress *progress;
    bool ignore_checksum;
    bool keeps_codes;             /* of a quantised grid */
    const vxs_read_options *part; /* if not NULL, only what its box reaches is wanted */
} vxsi_nvdb_request;

vxs_status vxsi_nvdb_import_grid(const vxsi_nvdb_request *request, vxs_grid **grid);

/* The rest is for import*.c. */

/* One level's nodes, by offset once they are checked. The root's are those of its entries that hold
 * tiles. */
typedef struct vxsi_nvdb_nodes {
    uint64_t count;
    uint32_t size; /* of the largest */
    vxsi_nvdb_node *list;
    vxsi_shares shares; /* of their numbers, among the devices that read them */
    vxs_array *kinds;   /* for each word of a branch, in tree order */
} vxsi_nvdb_nodes;

typedef struct vxsi_nvdb_import {
    const vxsi_nvdb_request *request;
    vxsi_guard guard;
    vxsi_claim claim; /* for the lists */
    vxsi_nvdb_decoder decoder;
    vxsi_nvdb_memory memory; /* holds the first bytes of the buffer, or all */
    uint64_t held;
    uint8_t *start; /* those bytes, if they were read from a file */

    vxsi_nvdb_header header;
    vxsi_nvdb_input input; /* what is the same for every run */
    vxs_array *channel;
    vxsi_reduction *faults;

    uint64_t root;
    uint32_t entry_count;
    uint64_t *claimed; /* a bit for every 32 bytes that belong to a node */
    vxsi_nvdb_nodes levels[VXSI_LEVELS + 1];
    vxsi_clip_box reach; /* of the request's part */
    bool lacks_nodes;    /* which lie beyond that */
} vxsi_nvdb_import;

#define VXSI_NVDB_FAIL_AT(job, ...) VXSI_NVDB_DAMAGED((job)->request->payload, __VA_ARGS__)

static inline uint64_t vxsi_nvdb_root_entry(const vxsi_nvdb_import *job, uint64_t position)
{
    return job->root + job->input.layout.nodes[VXSI_LEVEL_ROOT].body +
           position * job->input.layout.entry_size;
}

/* Fills in memory and held. */
vxs_status vxsi_nvdb_hold_start(vxsi_nvdb_import *job);

/* Copies a small range of the buffer to the host. */
vxs_status vxsi_nvdb_fetch(vxsi_nvdb_import *job, uint64_t offset, uint64_t size, void *to);

/* Hands over a range of the buffer a window at a time, in order. Copies from one may be queued. */
typedef vxs_status vxsi_nvdb_take(void *context, uint64_t offset, uint64_t size, vxsi_place window);
vxs_status vxsi_nvdb_pass(vxsi_nvdb_import *job, uint64_t first, uint64_t size,
                          const vxs_progress *progress, vxsi_nvdb_take *take, void *context);

/* The same for runs of whole nodes. They are sorted by offset, and do not overlap. */
typedef struct vxsi_nvdb_sweep {
    const vxsi_nvdb_node *nodes;
    uint64_t count;
    uint32_t largest;
    bool copies; /* a visit copies its run, which must therefore be short */
    const vxs_progress *progress;
    vxs_status (*visit)(void *context, const vxsi_nvdb_node *nodes, uint64_t count,
                        vxsi_place first);
    void *context;
} vxsi_nvdb_sweep;

vxs_status vxsi_nvdb_run_sweep(vxsi_nvdb_import *job, const vxsi_nvdb_sweep *sweep);

/* The bytes from the start of a run to its end. */
static inline uint64_t vxsi_nvdb_span(const vxsi_nvdb_node *nodes, uint64_t count)
{
    return nodes[count - 1].offset + nodes[count - 1].size - nodes->offset;
}

/* A list that counts against the memory limit until the job ends. */
vxs_status vxsi_nvdb_new_nodes(vxsi_nvdb_import *job, uint64_t count, vxsi_nvdb_node **list);

/* Runs a launch, which has declared all but its input, over a level's nodes. */
vxs_status vxsi_nvdb_read_level(vxsi_nvdb_import *job, int level, const vxsi_launch *declared,
                                vxsi_nvdb_input *input);

/* Fails unless the node lies in the buffer, apart from all that were claimed before. */
vxs_status vxsi_nvdb_claim(vxsi_nvdb_import *job, uint64_t link, uint64_t node, uint64_t size);

/* Each of these needs those before it. The last also needs the leaves to have been read. */
vxs_status vxsi_nvdb_find_root(vxsi_nvdb_import *job);
vxs_status vxsi_nvdb_check_head(vxsi_nvdb_import *job);
vxs_status vxsi_nvdb_walk(vxsi_nvdb_import *job);
vxs_status vxsi_nvdb_check_tail(vxsi_nvdb_import *job);

#endif
