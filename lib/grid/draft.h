/* Drafts, for the code that fills them in. */
#ifndef VXSI_GRID_DRAFT_H
#define VXSI_GRID_DRAFT_H

#include "base/status.h"

#include <voxspan/draft.h>

VXSI_DEFINE_OWNED(vxs_draft, vxs_draft_release)

/* Commits a draft that is VXSI_OWNED, and clears its pointer. */
static inline vxs_status vxsi_draft_finish(vxs_draft **draft, vxs_grid **grid)
{
    vxs_draft *finished = NULL;
    VXSI_MOVE(finished, *draft);
    return vxs_draft_commit(finished, grid);
}

/* The array of one channel's leaves. */
vxs_array *vxsi_draft_leaves(vxs_draft *draft, uint32_t channel);

#endif
