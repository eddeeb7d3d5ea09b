#include "groups.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/interrupt.h"
#include "../grids/describe.h"
#include "../grids/point_grid.h"

#include <string.h>
#include <voxspan/caches.h>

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

static const key_spec mips_keys[] = {
    {"N", "the number of halvings", .type = KEY_INTEGER, .range = BETWEEN(1, VXS_MAX_MIPS),
     .positional = true},
    EDGE_KEY,
    GRID_KEY,
    {0},
};

static bool is_mip_of(const vxs_grid *grid, const vxs_grid *original)
{
    const char *name = describe_grid(grid).name, *stem = describe_grid(original).name;
    size_t length = strlen(stem);
    if (strncmp(name, stem, length) != 0 || strncmp(name + length, "_mip", strlen("_mip")) != 0) {
        return false;
    }
    const char *level = name + length + strlen("_mip");
    return *level && !level[strspn(level, "0123456789")];
}

static bool is_mip_among(const vxs_grid *grid, const item *originals)
{
    bool found = false;
    for (size_t i = 0; i < originals->count; i++) {
        found |= is_mip_of(grid, originals->grids[i]);
    }
    return found;
}

static bool choose_originals(const step *self, const item *top, item *originals)
{
    candidate *candidates = allocate(top->count, sizeof *candidates);
    for (size_t i = 0; i < top->count; i++) {
        candidates[i] =
            (candidate){describe_grid(top->grids[i]).name, !is_mip_among(top->grids[i], top)};
    }
    selection chosen = {0};
    bool ok = select_candidates(step_value(self, "grid")->text, candidates, top->count,
                                "an original, but a mip", &chosen) &&
              (chosen.count || FAIL("nothing to act on: it needs a grid"));
    item_append_chosen(originals, top, &chosen);
    free(chosen.positions);
    free(candidates);
    return ok;
}

static void drop_old_mips(item *top, const item *originals)
{
    size_t kept = 0;
    for (size_t i = 0; i < top->count; i++) {
        if (is_mip_among(top->grids[i], originals)) {
            vxs_grid_release(top->grids[i]);
        } else {
            top->grids[kept++] = top->grids[i];
        }
    }
    top->count = kept;
}

static bool add_mips(const step *self, item *top)
{
    const vxs_mips_options options = {sizeof options, cancellable_progress(), step_edge(self)};
    uint32_t count = (uint32_t)step_value(self, "N")->integer;
    item originals = {0};
    bool ok = choose_originals(self, top, &originals);
    drop_old_mips(top, &originals);
    for (size_t i = 0; ok && i < originals.count; i++) {
        vxs_grid *mips[VXS_MAX_MIPS];
        ok = succeeded_on(originals.grids[i],
                          vxs_grid_mips(originals.grids[i], count, &options, mips));
        for (uint32_t level = 0; ok && level < count; level++) {
            item_append(top, mips[level]);
        }
    }
    item_clear(&originals);
    return ok;
}

static const key_spec interpolate_keys[] = {
    {"T", "the fraction of the way from the lower item to the top one", .type = KEY_NUMBER,
     .range = BETWEEN(0, 1), .positional = true},
    {"field-grid", "the velocity's name in the items; by default vel, velocity or v",
     .shown_as = "NAME"},
    {"duration", "the time between the items; 0 blends in place; by default the one that fits best",
     .type = KEY_NUMBER},
    {"fps", "frames a second, for a velocity per second, in place of duration=", .type = KEY_NUMBER,
     .range = ABOVE(0)},
    {0},
};

static bool check_interpolate(const step *self)
{
    return check_not_both(self, "duration", "fps");
}

static vxs_frame frame_of(const item *held)
{
    return (vxs_frame){(const vxs_grid *const *)held->grids, held->count};
}

static bool interpolate(const step *self, const item *items, size_t count, item *result)
{
    (void)count;
    double fraction = step_number(self, "T");
    double duration =
        is_given(self, "fps") ? 1 / step_number(self, "fps") : step_number(self, "duration");
    bool is_known = is_given(self, "fps") || is_given(self, "duration");
    const vxs_interpolate_options options = {sizeof options, cancellable_progress(),
                                             step_value(self, "field-grid")->text,
                                             is_known ? &duration : NULL, &duration};
    result->grids = allocate(items[0].count + items[1].count, sizeof(vxs_grid *));
    bool ok = succeeded(vxs_frames_interpolate(frame_of(&items[0]), frame_of(&items[1]), fraction,
                                               &options, result->grids, &result->count));
    if (ok && !is_known && fraction > 0 && fraction < 1) {
        print_message(MESSAGE_NOTE,
                      "the frames fit duration=%.3g best; give duration= or fps= if you know it",
                      duration);
    }
    return ok && item_inherit_metadata(result, items[fraction == 1].metadata);
}

const step_type cache_steps[] = {
    {"--meta", "set or remove a metadata entry of grids", meta_keys, check_meta,
     .takes = VXS_HOLDS_GRIDS | VXS_HOLDS_POINTS, .on_grid = edit_metadata,
     .on_trimesh = edit_cloud_metadata, .takes_clouds = true, .cost = COST_NONE,
     .example = "--sphere radius=5 voxel=0.5 --meta gravity=0,-9.8,0 -o tagged.vdb"},
    {"--mips", "add N halvings of each grid, named NAME_mip1 and so on", mips_keys,
     .edit = add_mips, .free_keys = "N",
     .example =
         "--sphere radius=5 voxel=0.25 --dup --fog --rename density --merge --mips 2 -o mips.vdb"},
    {"--interpolate", "the state between the top two items, along their velocity", interpolate_keys,
     check_interpolate, .combine = interpolate, .cost = COST_HEAVY,
     .example = "--sphere radius=3 voxel=0.5 --fog --calc vec(1,0,0) into=vel --dup --transform "
                "translate=8,0,0 "
                "--interpolate 0.5 -o between.vdb"},
    {0},
};
