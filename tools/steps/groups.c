#include "groups.h"

#include "../grids/describe.h"

#include <string.h>

const step_group step_groups[] = {
    {"Files", file_steps},
    {"Items", item_steps},
    {"Shapes", shape_steps},
    {"Values", value_steps},
    {"Topology", topology_steps},
    {"Reports", report_steps},
    {0},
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

void offer_steps(suggestion *closest)
{
    for (const step_group *group = step_groups; group->title; group++) {
        for (const step_type *type = group->steps; type->name; type++) {
            suggestion_offer(closest, type->name);
        }
    }
}

static bool is_float(const step *self, const vxs_grid_desc *desc)
{
    (void)self;
    return desc->type == VXS_TYPE_FLOAT;
}

const grid_requirement float_grids = {is_float, "a float or vec3s grid (--cast float makes one)"};

const key_spec grid_key_only[] = {GRID_KEY, {0}};

static vxs_status update_text(vxs_metadata *metadata, const char *name, const char *old_text,
                              const char *text)
{
    const vxs_metadata_entry entry = {name, "string", text, strlen(text)};
    bool is_stale = vxs_metadata_find(metadata, name) && strcmp(old_text, text) != 0;
    return is_stale ? vxs_metadata_set(metadata, &entry) : VXS_OK;
}

vxs_status relabel_grid(const vxs_grid *grid, vxs_grid_desc desc, vxs_grid **result)
{
    vxs_grid_desc old = describe_grid(grid);
    vxs_metadata *metadata = NULL;
    vxs_status status = vxs_metadata_create(desc.metadata, &metadata);
    if (status == VXS_OK) {
        status = update_text(metadata, "name", old.name, desc.name);
    }
    if (status == VXS_OK) {
        status =
            update_text(metadata, "class", class_word(old.grid_class), class_word(desc.grid_class));
    }
    if (status == VXS_OK) {
        desc.metadata = metadata;
        status = vxs_grid_relabel(grid, &desc, result);
    }
    vxs_metadata_release(metadata);
    return status;
}
