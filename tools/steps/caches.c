#include "groups.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../grids/point_grid.h"

#include <string.h>

static const key_choice entry_types[] = {
    {"string", 0, false}, {"bool", 1, false},   {"int32", 2, false},
    {"int64", 3, false},  {"half", 4, false},   {"float", 5, false},
    {"double", 6, false}, {"vec2i", 7, false},  {"vec2s", 8, false},
    {"vec2d", 9, false},  {"vec3i", 10, false}, {"vec3s", 11, false},
    {"vec3d", 12, false}, {"vec4i", 13, false}, {"vec4s", 14, false},
    {"vec4d", 15, false}, {"mat4s", 16, false}, {"mat4d", 17, false},
    {"int", 2, true},     {"vec3f", 11, true},  {0},
};

static const key_spec meta_keys[] = {
    {"NAME=VALUE", "the entry; NAME= removes it", .positional = true},
    {"type", "its type; by default the one that it has, or that the value suggests",
     .type = KEY_CHOICE, .choices = entry_types},
    GRID_KEY,
    {0},
};

typedef struct entry_edit {
    char *name; /* free it */
    const char *type, *text;
} entry_edit;

static entry_edit edit_of(const step *self)
{
    const char *word = self->arguments.values[0].text;
    size_t length = strcspn(word, "=");
    entry_edit edit = {.name = memcpy(allocate(length + 1, 1), word, length)};
    if (is_given(self, "type")) {
        edit.type = choice_word(entry_types, step_value(self, "type")->choice);
    }
    edit.text = edit.type || word[length + 1] ? word + length + 1 : NULL;
    return edit;
}

static bool check_meta(const step *self)
{
    if (!strchr(self->arguments.values[0].text, '=')) {
        return BAD_USAGE("'%s': expected NAME=VALUE, or NAME= to remove the entry",
                         self->arguments.values[0].text);
    }
    entry_edit edit = edit_of(self);
    vxs_metadata *trial = NULL;
    bool ok = succeeded(vxs_metadata_create(NULL, &trial)) &&
              (vxs_metadata_edit(trial, edit.name, edit.type, edit.text) == VXS_OK ||
               BAD_USAGE("%s", vxs_last_error()));
    vxs_metadata_release(trial);
    free(edit.name);
    return ok;
}

static vxs_status edit_metadata(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    entry_edit edit = edit_of(self);
    vxs_status status = vxs_grid_edit_metadata(grid, edit.name, edit.type, edit.text, result);
    free(edit.name);
    return status;
}

static vxs_status edit_cloud_metadata(const step *self, const vxs_trimesh *points,
                                      vxs_trimesh **result)
{
    entry_edit edit = edit_of(self);
    vxs_trimesh_labels labels = labels_of(points);
    vxs_metadata *metadata = NULL;
    vxs_status status = vxs_metadata_create(labels.metadata, &metadata);
    status =
        status == VXS_OK ? vxs_metadata_edit(metadata, edit.name, edit.type, edit.text) : status;
    labels.metadata = metadata;
    labels.name = strcmp(edit.name, "name") == 0 ? edit.text : labels.name;
    status = status == VXS_OK ? vxs_trimesh_relabel(points, &labels, result) : status;
    vxs_metadata_release(metadata);
    free(edit.name);
    return status;
}

const step_type cache_steps[] = {
    {"--meta", "set or remove a metadata entry of grids", meta_keys, check_meta,
     .takes = VXS_HOLDS_GRIDS | VXS_HOLDS_POINTS, .on_grid = edit_metadata,
     .on_trimesh = edit_cloud_metadata, .takes_clouds = true, .cost = COST_NONE,
     .example = "--sphere radius=5 voxel=0.5 --meta gravity=0,-9.8,0 -o tagged.vdb"},
    {0},
};
