#include "groups.h"

#include "../common/console.h"
#include "../common/interrupt.h"
#include "../grids/describe.h"
#include "../trimeshes/arrays.h"

#include <math.h>
#include <voxspan/statistics.h>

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

static const grid_requirement castable_grids = {"a numeric grid (of vectors, for a vec3 type)",
                                                .is_met = can_cast};

/* The least magnitude that does not fit. */
static double limit_of(vxs_type type)
{
    switch (type) {
    case VXS_TYPE_HALF:
        return 65520;
    case VXS_TYPE_FLOAT:
        return 0x1.ffffffp127;
    case VXS_TYPE_INT32:
        return 0x1p31;
    case VXS_TYPE_INT64:
        return 0x1p63;
    default:
        return HUGE_VAL;
    }
}

static vxs_status cast(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_type type = (vxs_type)(step_value(self, "TYPE")->choice & ~VECTORS_ONLY);
    vxs_grid_desc desc = describe_grid(grid);
    vxs_statistics found = {.struct_size = sizeof found};
    vxs_status status = vxs_grid_statistics(grid, &found);
    bool is_integer = type == VXS_TYPE_INT32 || type == VXS_TYPE_INT64;
    for (uint32_t c = 0; status == VXS_OK && type != desc.type && c < desc.channels; c++) {
        double background = element_at(desc.type, desc.background, c);
        double largest = fmax(fmax(found.max[c], -found.min[c] - is_integer), fabs(background));
        if (largest >= limit_of(type) && (is_integer || isfinite(largest))) {
            print_message(MESSAGE_WARNING,
                          "values as large as %g do not fit the type, and become %s", largest,
                          is_integer ? "its largest" : "infinite");
            break;
        }
        if (is_integer && found.active_voxels && isnan(found.mean[c])) {
            print_message(MESSAGE_WARNING, "NaN becomes 0");
            break;
        }
    }
    return status == VXS_OK ? vxs_grid_cast(grid, type, CANCELLABLE(vxs_cast_options), result)
                            : status;
}

const step_type item_steps[] = {
    {"--select", "keep some grids of the top item", select_keys, .on_item = keep_grids},
    {"--rename", "rename grids", rename_keys, .on_grid = rename_grid},
    {"--merge", "join the top two items into one", .takes = ANY_KIND, .combine = merge},
    {"--cast", "change the value type", cast_keys, .on_grid = cast, .requirement = &castable_grids},
    {0},
};
