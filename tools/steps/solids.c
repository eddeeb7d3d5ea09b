#include "groups.h"

#include "../common/interrupt.h"

static const key_spec blend_keys[] = {
    {"blend", "the width of a rounded seam", .type = KEY_LENGTH, .range = AT_LEAST(0)},
    GRID_KEY,
    {0},
};

static vxs_status combine(const step *self, vxs_csg operation, const vxs_grid *a, const vxs_grid *b,
                          vxs_grid **result)
{
    vxs_csg_options options = {.struct_size = sizeof options, .progress = cancellable_progress()};
    if (operation != VXS_CSG_XOR) {
        options.blend = step_value(self, "blend")->length;
    }
    return vxs_level_set_combine(a, b, operation, &options, result);
}

static vxs_status unite(const step *self, const vxs_grid *a, const vxs_grid *b, vxs_grid **result)
{
    return combine(self, VXS_CSG_UNION, a, b, result);
}

static vxs_status intersect(const step *self, const vxs_grid *a, const vxs_grid *b,
                            vxs_grid **result)
{
    return combine(self, VXS_CSG_INTERSECTION, a, b, result);
}

static vxs_status subtract(const step *self, const vxs_grid *a, const vxs_grid *b,
                           vxs_grid **result)
{
    return combine(self, VXS_CSG_DIFFERENCE, a, b, result);
}

static vxs_status exclude(const step *self, const vxs_grid *a, const vxs_grid *b, vxs_grid **result)
{
    return combine(self, VXS_CSG_XOR, a, b, result);
}

#define TWO_SOLIDS .requirement = &level_sets, .partner_requirement = &level_sets

const step_type solid_steps[] = {
    {"--union", "what is in either of the top two items", blend_keys, .on_pair = unite, TWO_SOLIDS},
    {"--intersect", "what is in both", blend_keys, .on_pair = intersect, TWO_SOLIDS},
    {"--difference", "the earlier item without the top one", blend_keys, .on_pair = subtract,
     TWO_SOLIDS},
    {"--xor", "what is in just one of them", grid_key_only, .on_pair = exclude, TWO_SOLIDS},
    {0},
};
