#include "thickness.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/interrupt.h"
#include "../grids/describe.h"
#include "groups.h"

#include <string.h>
#include <voxspan/thickness.h>

char *thickness_name_of(const vxs_grid *level_set)
{
    const char *own = describe_grid(level_set).name;
    size_t size = strlen(own) + sizeof "_" THICKNESS_NAME;
    char *name = allocate(size, 1);
    (void)snprintf(name, size, "%s_" THICKNESS_NAME, own);
    return name;
}

bool is_thickness(const vxs_grid *grid)
{
    const char *name = describe_grid(grid).name;
    const char *last_word = strrchr(name, '_');
    return strcmp(last_word ? last_word + 1 : name, THICKNESS_NAME) == 0;
}

static size_t count_level_sets(const item *top)
{
    size_t count = 0;
    for (size_t i = 0; i < top->count; i++) {
        count += describe_grid(top->grids[i]).grid_class == VXS_CLASS_LEVEL_SET;
    }
    return count;
}

vxs_status measure_thickness(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    (void)self;
    return vxs_level_set_thickness(grid, CANCELLABLE(vxs_thickness_options), result);
}

/* Where an earlier thickness of that name is, or else a new place at the end. */
static vxs_grid **place_for(item *top, const char *name)
{
    for (size_t i = 0; i < top->count; i++) {
        vxs_grid_desc desc = describe_grid(top->grids[i]);
        if (desc.grid_class != VXS_CLASS_LEVEL_SET && strcmp(desc.name, name) == 0) {
            return &top->grids[i];
        }
    }
    item_append(top, NULL);
    return &top->grids[top->count - 1];
}

static bool store(item *top, const vxs_grid *level_set, const vxs_grid *measured)
{
    char *own = thickness_name_of(level_set);
    const char *name = count_level_sets(top) > 1 ? own : describe_grid(measured).name;
    vxs_grid *named = NULL;
    bool ok = succeeded(vxs_grid_edit_metadata(measured, "name", NULL, name, &named));
    if (ok) {
        vxs_grid **place = place_for(top, name);
        vxs_grid_release(*place);
        *place = named;
    }
    free(own);
    return ok;
}

bool add_thickness(const step *self, item *top)
{
    item before = {0};
    item measured = {0};
    bool ok =
        item_copy(&before, top) && item_copy(&measured, top) && replace_each_grid(self, &measured);
    for (size_t i = 0; ok && i < before.count; i++) {
        ok = measured.grids[i] == before.grids[i] || store(top, before.grids[i], measured.grids[i]);
    }
    item_clear(&before);
    item_clear(&measured);
    return ok;
}
