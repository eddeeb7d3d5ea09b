#include "groups.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/interrupt.h"
#include "../grids/describe.h"
#include "../grids/point_grid.h"

#include <math.h>
#include <string.h>
#include <voxspan/statistics.h>

static const key_spec select_keys[] = {
    {"A,B", "the grids to keep, in this order", .type = KEY_SELECTOR, .positional = true},
    {0},
};

static bool keep_grids(const step *self, const item *chosen, item *result)
{
    (void)self;
    item_append_all(result, chosen);
    return true;
}

static const key_spec merge_keys[] = {
    {"all", "whether to join every item on the stack", .type = KEY_YES_NO, .fallback = "no"},
    {0},
};

static bool merge(const step *self, const item *items, size_t count, item *result)
{
    const vxs_trimesh **parts = allocate(count, sizeof(vxs_trimesh *));
    for (size_t i = 0; i < count; i++) {
        parts[i] = items[i].trimesh;
        keep_grids(self, &items[i], result);
    }
    bool ok =
        !items->trimesh ||
        succeeded(vxs_trimesh_join(parts, count, CANCELLABLE(vxs_join_options), &result->trimesh));
    free(parts);
    return ok;
}

static const reordering duplicating = {1, 2, {0, 0}};
static const reordering swapping = {2, 2, {1, 0}};
static const reordering dropping = {.inputs = 1};

static const key_spec rename_keys[] = {
    {"NAME", "the new name", .positional = true},
    GRID_KEY,
    {0},
};

static vxs_status rename_grid(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    return vxs_grid_edit_metadata(grid, "name", NULL, step_value(self, "NAME")->text, result);
}

static vxs_status rename_cloud(const step *self, const vxs_trimesh *points, vxs_trimesh **result)
{
    vxs_trimesh_labels labels = labels_of(points);
    labels.name = step_value(self, "NAME")->text;
    return vxs_trimesh_relabel(points, &labels, result);
}

enum { VECTORS_ONLY = 0x100, MOST_TYPES = 32 };

static const key_choice vector_choices[] = {
    {.word = "vec3s", .meaning = VXS_TYPE_FLOAT | VECTORS_ONLY},
    {.word = "vec3f", .meaning = VXS_TYPE_FLOAT | VECTORS_ONLY, .is_alias = true},
    {.word = "vec3d", .meaning = VXS_TYPE_DOUBLE | VECTORS_ONLY},
    {.word = "vec3i", .meaning = VXS_TYPE_INT32 | VECTORS_ONLY},
    {0},
};

static key_choice type_choices[MOST_TYPES + COUNT_OF(vector_choices)];

/* The table of steps is static, so the library's types are listed in it before main begins. */
static __attribute__((constructor)) void list_type_choices(void)
{
    key_choice *next = type_choices;
    for (int type = 0; type < MOST_TYPES; type++) {
        const vxs_type_info *info = vxs_type_info_of((vxs_type)type);
        if (info && info->kind != VXS_KIND_BYTES) {
            *next++ = (key_choice){.word = info->name, .meaning = type};
        }
    }
    memcpy(next, vector_choices, sizeof vector_choices);
}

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

/* Whether a cast would saturate a number from low to high, or round a finite one to infinity. */
static bool overflows(const vxs_type_info *to, double low, double high)
{
    if (to->kind == VXS_KIND_INTEGER) {
        return trunc(low) < to->min || high >= to->max + 1;
    }
    /* Rounding overflows from halfway between the greatest value and the next power of two. */
    double limit = to->max / 2 + ldexp(1, ilogb(to->max));
    double largest = fmax(high, -low);
    return to->kind == VXS_KIND_REAL && isfinite(largest) && largest >= limit;
}

static void warn_of_underflow(const vxs_statistics *found, uint32_t channels)
{
    double largest = 0;
    for (uint32_t c = 0; found->active_voxels && c < channels; c++) {
        largest = fmax(largest, fmax(found->max[c], -found->min[c]));
    }
    if (largest > 0 && largest <= 0x1p-25) {
        print_message(MESSAGE_WARNING, "values no larger than %g do not fit the type, and become 0",
                      largest);
    }
}

static vxs_status cast(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_type type = (vxs_type)(step_value(self, "TYPE")->choice & ~VECTORS_ONLY);
    vxs_grid_desc desc = describe_grid(grid);
    vxs_statistics found = {.struct_size = sizeof found};
    vxs_status status = vxs_grid_statistics(grid, &found);
    bool is_integer = vxs_type_info_of(type)->kind == VXS_KIND_INTEGER;
    for (uint32_t c = 0; status == VXS_OK && type != desc.type && c < desc.channels; c++) {
        double background = element_at(desc.type, desc.background, c);
        double low = fmin(found.min[c], background), high = fmax(found.max[c], background);
        if (overflows(vxs_type_info_of(type), low, high)) {
            print_message(MESSAGE_WARNING,
                          "values as large as %g do not fit the type, and become %s",
                          fmax(high, -low), is_integer ? "its largest" : "infinite");
            break;
        }
        if (is_integer && found.active_voxels && isnan(found.mean[c])) {
            print_message(MESSAGE_WARNING, "NaN becomes 0");
            break;
        }
    }
    if (status == VXS_OK && type == VXS_TYPE_HALF) {
        warn_of_underflow(&found, desc.channels);
    }
    return status == VXS_OK ? vxs_grid_cast(grid, type, CANCELLABLE(vxs_cast_options), result)
                            : status;
}

const step_type item_steps[] = {
    {"--select", "keep some grids of the top item", select_keys, .on_item = keep_grids,
     .takes_clouds = true, .cost = COST_NONE},
    {"--rename", "rename grids", rename_keys, .takes = VXS_HOLDS_GRIDS | VXS_HOLDS_POINTS,
     .on_grid = rename_grid, .on_trimesh = rename_cloud, .takes_clouds = true, .cost = COST_NONE},
    {"--merge", "join the top two items into one", merge_keys, .takes = ANY_KIND, .combine = merge,
     .takes_clouds = true, .cost = COST_NONE},
    {"--dup", "push a copy of the top item", .takes = ANY_KIND, .reorders = &duplicating,
     .cost = COST_NONE,
     .example = "--sphere radius=5 voxel=0.2 --dup --offset -1 --difference -o hollow.vdb"},
    {"--swap", "exchange the top two items", .takes = ANY_KIND, .reorders = &swapping,
     .cost = COST_NONE,
     .example = "--sphere radius=4 voxel=0.2 --box size=7 --swap --difference -o cage.vdb"},
    {"--drop", "discard the top item", .takes = ANY_KIND, .reorders = &dropping, .cost = COST_NONE,
     .example = "--box size=7 voxel=0.5 --dup --mesh -o box.stl --drop -o box.vdb"},
    {"--cast", "change the value type", cast_keys, .on_grid = cast, .requirement = &castable_grids},
    {0},
};
