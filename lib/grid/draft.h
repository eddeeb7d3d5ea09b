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

/* The ordinals of the leaves that this process holds. */
void vxsi_draft_own_leaves(const vxs_draft *draft, uint64_t *first, uint64_t *end);

#endif
