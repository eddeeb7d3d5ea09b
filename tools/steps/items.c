#include "groups.h"

#include "../grids/describe.h"
#include "../trimeshes/arrays.h"

static const key_spec select_keys[] = {
    {"A,B", "the grids to keep, in this order", .type = KEY_SELECTOR, .positional = true},
    {0},
};

static bool keep_grids(const step *self, const item *chosen, item *result)
{
    (void)self;
    for (size_t i = 0; i < chosen->count; i++) {
        item_append(result, vxs_grid_retain(chosen->grids[i]));
    }
    return true;
}

static bool merge(const step *self, const item *a, const item *b, item *result)
{
    if (a->trimesh) {
        vxs_trimesh *const parts[] = {a->trimesh, b->trimesh};
        return join_trimeshes(parts, 2, &result->trimesh);
    }
    return keep_grids(self, a, result) && keep_grids(self, b, result);
}

static const key_spec rename_keys[] = {
    {"NAME", "the new name", .positional = true},
    GRID_KEY,
    {0},
};

static vxs_status rename_grid(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_grid_desc desc = describe_grid(grid);
    desc.name = step_value(self, "NAME")->text;
    return relabel_grid(grid, desc, result);
}

enum { VECTORS_ONLY = 0x100 };

static const key_choice type_choices[] = {
    {.word = "float", .meaning = VXS_TYPE_FLOAT},
    {.word = "double", .meaning = VXS_TYPE_DOUBLE},
    {.word = "half", .meaning = VXS_TYPE_HALF},
    {.word = "int32", .meaning = VXS_TYPE_INT32},
    {.word = "int64", .meaning = VXS_TYPE_INT64},
    {.word = "bool", .meaning = VXS_TYPE_BOOL},
    {.word = "mask", .meaning = VXS_TYPE_MASK},
    {.word = "vec3s", .meaning = VXS_TYPE_FLOAT | VECTORS_ONLY},
    {.word = "vec3f", .meaning = VXS_TYPE_FLOAT | VECTORS_ONLY, .is_alias = true},
    {.word = "vec3d", .meaning = VXS_TYPE_DOUBLE | VECTORS_ONLY},
    {.word = "vec3i", .meaning = VXS_TYPE_INT32 | VECTORS_ONLY},
    {0},
};

static const key_spec cast_keys[] = {
    {"TYPE", "the element type", .type = KEY_CHOICE, .choices = type_choices, .positional = true},
    GRID_KEY,
    {0},
};

static bool can_cast(const step *self, const vxs_grid_desc *desc)
{
    return desc->type != VXS_TYPE_BYTES &&
           (desc->channels == 3 || !(step_value(self, "TYPE")->choice & VECTORS_ONLY));
}

static const grid_requirement castable_grids = {
    can_cast, .description = "a numeric grid (of vectors, for a vec3 type)"};

static vxs_status cast(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    return vxs_grid_cast(grid, (vxs_type)(step_value(self, "TYPE")->choice & ~VECTORS_ONLY),
                         result);
}

const step_type item_steps[] = {
    {"--select", "keep some grids of the top item", select_keys, .on_item = keep_grids},
    {"--rename", "rename grids", rename_keys, .on_grid = rename_grid},
    {"--merge", "join the top two items into one", .takes = ANY_KIND, .combine = merge},
    {"--cast", "change the value type", cast_keys, .on_grid = cast, .requirement = &castable_grids,
     .leaf_microseconds = 1},
    {0},
};
