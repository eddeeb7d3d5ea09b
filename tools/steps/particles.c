/* Steps on the attributes of points. */
#include "groups.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/interrupt.h"

#include <string.h>
#include <voxspan/surface.h>

static const key_spec splat_keys[] = {
    {"NAMES", "the attributes, with commas between them", .positional = true},
    {"voxel", "the voxel size", .type = KEY_NUMBER, .range = ABOVE(0)},
    {"resolution", "voxels along the longest side, in place of voxel=", .type = KEY_NUMBER,
     .range = AT_LEAST(1)},
    {"radius", "how far a point reaches; by default 3 times its own radius, else 2vx",
     .type = KEY_LENGTH, .range = ABOVE(0)},
    {"grid", "the point grid to take, if the item has several", .type = KEY_SELECTOR,
     .kinds = VXS_HOLDS_GRIDS},
    {0},
};

static bool check_splat(const step *self)
{
    return check_not_both(self, "voxel", "resolution") &&
           (is_given(self, "voxel") || is_given(self, "resolution") ||
            BAD_USAGE("it needs voxel= or resolution=, the size of the voxels"));
}

static bool splat(const step *self, const item *chosen, item *result)
{
    const vxs_splat_options options = {.struct_size = sizeof options,
                                       .progress = cancellable_progress(),
                                       .voxel_size = step_number(self, "voxel"),
                                       .resolution = step_number(self, "resolution"),
                                       .radius = step_value(self, "radius")->length};
    const char *text = step_value(self, "NAMES")->text;
    size_t room = strlen(text) + 1, count = 0;
    char *list = memcpy(allocate(room, 1), text, room);
    const char **names = allocate(room, sizeof *names);
    for (char *rest = list; rest;) {
        names[count++] = strsep(&rest, ",");
    }
    vxs_grid **grids = allocate(count, sizeof(vxs_grid *));
    bool ok = succeeded(vxs_trimesh_splat(chosen->trimesh, count, names, &options, grids));
    for (size_t i = 0; ok && i < count; i++) {
        item_append(result, grids[i]);
    }
    free(grids);
    free(names);
    free(list);
    return ok;
}

const step_type particle_steps[] = {
    {"--splat", "grids from the attributes of points", splat_keys, check_splat,
     .takes = TRIMESH_KINDS, .gives = VXS_HOLDS_GRIDS, .on_item = splat, .cost = COST_HEAVY,
     .example = "--sphere radius=4 voxel=1 --mesh normals=yes --splat N voxel=0.7 -o splat.vdb"},
    {0},
};
