#include "groups.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../grids/describe.h"

#include <string.h>

const step_group step_groups[] = {
    {"Files", file_steps},         {"Items", item_steps},
    {"Shapes", shape_steps},       {"Surfaces", surface_steps},
    {"Particles", particle_steps}, {"Level sets", level_set_steps},
    {"Solids", csg_steps},         {"Motion", motion_steps},
    {"Values", filter_steps},      {"Values", arithmetic_steps},
    {"Values", operator_steps},    {"Topology", keep_steps},
    {"Topology", topology_steps},  {"Labels", label_steps},
    {"Space", transform_steps},    {"Caches", cache_steps},
    {"Reports", report_steps},     {"Pictures", picture_steps},
    {"Pictures", layer_steps},     {0},
};

const step_type *find_step_type(const char *name)
{
    for (const step_group *group = step_groups; group->title; group++) {
        for (const step_type *type = group->steps; type->name; type++) {
            if (strcmp(type->name, name) == 0) {
                return type;
            }
        }
    }
    return NULL;
}

/* What vdb_tool, or everyday speech, calls a step. These are suggested, and never accepted. */
static const struct {
    const char *word, *step;
} other_names[] = {
    {"read", "-i"},
    {"input", "-i"},
    {"write", "-o"},
    {"output", "-o"},
    {"cube", "--box"},
    {"cylinder", "--capsule"},
    {"mesh2ls", "--sdf"},
    {"points2ls", "--sdf"},
    {"iso2ls", "--sdf"},
    {"ls2mesh", "--mesh"},
    {"ls2fog", "--fog"},
    {"hollow", "--shell"},
    {"grow", "--offset"},
    {"shrink", "--offset"},
    {"expand", "--redistance"},
    {"intersection", "--intersect"},
    {"subtract", "--difference"},
    {"enright", "--advect"},
    {"gauss", "--blur"},
    {"gaussian", "--blur"},
    {"soften", "--blur"},
    {"sum", "--add"},
    {"length", "--magnitude"},
    {"crop", "--clip"},
    {"segment", "--components"},
    {"print", "--info"},
    {"volume", "--measure"},
};

void offer_steps(suggestion *closest)
{
    for (size_t i = 0; i < COUNT_OF(other_names); i++) {
        if (strcmp(closest->word + strspn(closest->word, "-"), other_names[i].word) == 0) {
            closest->best = other_names[i].step;
            closest->distance = 0;
        }
    }
    for (const step_group *group = step_groups; group->title; group++) {
        for (const step_type *type = group->steps; type->name; type++) {
            suggestion_offer(closest, type->name);
        }
    }
}

const grid_requirement float_grids = {"a float or vec3s grid (--cast float makes one)",
                                      .is_float = true};
const grid_requirement level_sets = {A_LEVEL_SET, .is_level_set = true, .channels = 1};

vxs_status note_if_class_lost(vxs_status status, const vxs_grid *grid, vxs_grid *const *result,
                              const char *alternative)
{
    if (status == VXS_OK && describe_grid(grid).grid_class == VXS_CLASS_LEVEL_SET) {
        vxs_grid_desc made = describe_grid(*result);
        if (made.grid_class != VXS_CLASS_LEVEL_SET && made.channels == 1) {
            print_message(MESSAGE_NOTE, SDF_STEP " makes a level set of the result; %s",
                          alternative);
        }
    }
    return status;
}

const key_choice scheme_choices[] = {
    {.word = "weno5", .meaning = VXS_SCHEME_WENO5},
    {.word = "upwind", .meaning = VXS_SCHEME_UPWIND},
    {0},
};

const field_keys mask_keys = {.file = "mask", .grid = "mask-grid"};

const key_spec grid_key_only[] = {GRID_KEY, {0}};
