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

static bool append_thickness(const vxs_grid *level_set, bool is_one_of_several, item *to)
{
    vxs_grid *measured = NULL;
    if (!succeeded_on(level_set, vxs_level_set_thickness(
                                     level_set, CANCELLABLE(vxs_thickness_options), &measured))) {
        return false;
    }
    char *own = thickness_name_of(level_set);
    vxs_grid_desc desc = describe_grid(measured);
    desc.name = is_one_of_several ? own : desc.name;
    item_append(to, NULL);
    bool ok = succeeded(relabel_grid(measured, desc, &to->grids[to->count - 1]));
    vxs_grid_release(measured);
    free(own);
    return ok;
}

static bool is_replaced(const vxs_grid *grid, const item *added)
{
    vxs_grid_desc desc = describe_grid(grid);
    bool found = false;
    for (size_t i = 0; i < added->count; i++) {
        found = found || strcmp(desc.name, describe_grid(added->grids[i]).name) == 0;
    }
    return found && desc.grid_class != VXS_CLASS_LEVEL_SET;
}

bool add_thickness(const step *self, const item *chosen, item *result)
{
    const item *top = self->top;
    item added = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < chosen->count; i++) {
        ok = append_thickness(chosen->grids[i], count_level_sets(top) > 1, &added);
    }
    for (size_t i = 0; ok && i < top->count; i++) {
        if (!is_replaced(top->grids[i], &added)) {
            item_append(result, vxs_grid_retain(top->grids[i]));
        }
    }
    ok = ok && item_copy(result, &added);
    item_clear(&added);
    return ok;
}
