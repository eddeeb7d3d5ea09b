/* The kernels that write and read NanoVDB's buffers. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_NANOVDB_H
#define VXSI_KERNEL_AREAS_NANOVDB_H

#ifdef VXSI_KERNEL_CODE
#include "kernel/nanovdb/read_branches.h"
#include "kernel/nanovdb/read_leaves.h"
#include "kernel/nanovdb/write_branches.h"
#include "kernel/nanovdb/write_leaves.h"
#endif

/* clang-format off */
#define VXSI_KERNELS_nanovdb(ITEM, TEAM, LIGHT, STENCIL) \
    /* codes.h, summary.h */ \
    TEAM(nvdb_choose_widths) ITEM(nvdb_sum_words) ITEM(nvdb_fold) \
    /* write_leaves.h, write_branches.h */ \
    TEAM(nvdb_write_leaves) TEAM(nvdb_write_branches) ITEM(nvdb_write_entries) \
    /* read_branches.h, read_leaves.h */ \
    ITEM(nvdb_sort_slots) ITEM(nvdb_list_children) ITEM(nvdb_mark) ITEM(nvdb_read_tiles) \
    TEAM(nvdb_read_leaves)
/* clang-format on */

#endif
