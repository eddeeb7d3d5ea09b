/* Narrowing a tree to the nodes that a box reaches. The format has no table of where its leaves'
 * buffers lie, so those before the last that is wanted are passed over, without decompressing. */
#include "io/vdb/reader.h"

enum { LEAVES_PER_REPORT = 16384 };

/* Numbers the leaves anew, and lists the numbers that they have in the file. */
static vxs_status keep_branches(vxsi_vdb_topology *topology, const vxsi_clip_box *box)
{
    size_t kept = 0, leaves = 0;
    for (size_t i = 0; i < topology->branch_count; i++) {
        vxsi_vdb_branch branch = topology->branches[i];
        if (vxsi_clip_reaches(box, branch.origin, vxsi_slot_shift(branch.level - 1))) {
            topology->branches[kept++] = branch;
            leaves += branch.leaf_count;
        }
    }
    topology->branch_count = kept;
    VXSI_TRY(
        vxsi_claim_resize(&topology->claim, topology->claim.bytes + leaves * sizeof(uint64_t)));
    VXSI_TRY(VXSI_NEW(topology->starts, leaves));
    topology->leaf_count = 0;
    for (vxsi_vdb_branch *branch = topology->branches; kept--; branch++) {
        for (size_t i = 0; i < branch->leaf_count; i++) {
            topology->starts[topology->leaf_count++] = branch->first_leaf + i;
        }
        branch->first_leaf = topology->leaf_count - branch->leaf_count;
    }
    return VXS_OK;
}

static void keep_leaves(vxsi_vdb_topology *topology, const vxsi_clip_box *box)
{
    size_t kept = 0;
    for (size_t i = 0; i < topology->leaf_count; i++) {
        if (vxsi_clip_reaches(box, topology->origins[i], 3)) {
            topology->origins[kept] = topology->origins[i];
            topology->masks[kept] = topology->masks[i];
            topology->starts[kept++] = topology->starts[i];
        }
    }
    topology->leaf_count = kept;
}

/* Turns the leaves' numbers in the file into their offsets. */
static vxs_status locate_leaves(vxsi_cursor *cursor, vxsi_vdb_topology *topology)
{
    uint64_t passed = 0;
    for (size_t i = 0; i < topology->leaf_count; i++) {
        uint64_t number = topology->starts[i];
        bool reports = number / LEAVES_PER_REPORT != passed / LEAVES_PER_REPORT;
        VXSI_TRY(reports ? vxsi_progress_report(topology->progress, 0) : VXS_OK);
        VXSI_TRY(
            vxsi_vdb_skip_leaves(cursor, &topology->coding, number - passed, topology->progress));
        topology->starts[i] = cursor->offset;
        passed = number;
    }
    return VXS_OK;
}

vxs_status vxsi_vdb_decode_part(vxsi_cursor *cursor, vxsi_vdb_topology *topology,
                                const vxsi_clip_box *box)
{
    size_t in_file = topology->leaf_count;
    VXSI_TRY(keep_branches(topology, box));
    VXSI_TRY(vxsi_vdb_decode_branches(topology));
    keep_leaves(topology, box);
    if (topology->leaf_count < in_file) {
        return locate_leaves(cursor, topology);
    }
    free(topology->starts);
    topology->starts = NULL;
    return VXS_OK;
}
