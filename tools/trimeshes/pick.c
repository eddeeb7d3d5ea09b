#include "pick.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/selector.h"
#include "summary.h"

#include <string.h>

static bool mark_picked(const vxs_trimesh *trimesh, const char *selector, bool *is_picked)
{
    size_t count = vxs_trimesh_attribute_count(trimesh);
    candidate *candidates = allocate(count, sizeof *candidates);
    for (size_t i = 0; i < count; i++) {
        candidates[i] = (candidate){describe_attribute(trimesh, i).name, true};
    }
    selection chosen = {0};
    bool ok = select_named("attribute", selector, candidates, count, "", &chosen);
    for (size_t i = 0; i < chosen.count; i++) {
        is_picked[chosen.positions[i]] = true;
    }
    free(chosen.positions);
    free(candidates);
    return ok;
}

bool pick_attributes(const vxs_trimesh *trimesh, const char *selector, vxs_trimesh **picked)
{
    bool *is_picked = allocate(vxs_trimesh_attribute_count(trimesh), sizeof *is_picked);
    bool ok =
        (selector && strcmp(selector, "none") == 0) || mark_picked(trimesh, selector, is_picked);
    *picked = vxs_trimesh_retain(trimesh);
    for (size_t i = vxs_trimesh_attribute_count(trimesh); ok && i-- > 0;) {
        if (!is_picked[i]) {
            vxs_trimesh *before = *picked;
            ok = succeeded(vxs_trimesh_remove_attribute(before, i, picked));
            vxs_trimesh_release(before);
        }
    }
    free(is_picked);
    return ok;
}
