#include "step.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/interrupt.h"
#include "../grids/describe.h"

size_t step_inputs(const step_type *type)
{
    if (type->create || type->load) {
        return 0;
    }
    return type->combine ? 2 : 1;
}

/* The step's first selector, which may be positional. */
static const char *selector_of(const step *self)
{
    for (size_t i = 0; i < key_count(self->type->keys); i++) {
        if (self->type->keys[i].type == KEY_SELECTOR) {
            return self->arguments.values[i].text;
        }
    }
    return NULL;
}

static bool choose_grids(const step *self, const item *top, selection *chosen)
{
    const grid_requirement *requirement = self->type->requirement;
    const char *description = requirement ? requirement->description : "a grid";
    candidate *candidates = allocate(top->count, sizeof *candidates);
    for (size_t i = 0; i < top->count; i++) {
        vxs_grid_desc desc = describe_grid(top->grids[i]);
        candidates[i] = (candidate){desc.name, !requirement || requirement->is_met(self, &desc)};
    }
    bool ok = select_candidates(selector_of(self), candidates, top->count, description, chosen);
    free(candidates);
    /* A file of no grids can still be converted and listed. */
    return ok && (chosen->count || self->type->report ||
                  FAIL("nothing to act on: it needs %s", description));
}

/* Each grid is released as soon as it is replaced, to keep the peak low. */
static bool replace_grids(const step *self, item *top, const selection *chosen)
{
    for (size_t i = 0; i < chosen->count; i++) {
        vxs_grid **grid = &top->grids[chosen->positions[i]];
        vxs_grid *result = NULL;
        if (!not_interrupted()) {
            return false;
        }
        if (self->type->on_grid(self, *grid, &result) != VXS_OK) {
            return FAIL("grid '%s': %s", describe_grid(*grid).name, vxs_last_error());
        }
        vxs_grid_release(*grid);
        *grid = result;
    }
    return true;
}

static bool pass_grids(const step *self, const item *top, const selection *chosen, item *result)
{
    item part = {0};
    item_append_chosen(&part, top, chosen);
    bool ok = item_inherit_metadata(&part, top->metadata) &&
              (self->type->report ? self->type->report(self, &part)
                                  : self->type->on_item(self, &part, result));
    item_clear(&part);
    return ok;
}

static bool act(const step *self, item *items, item *result)
{
    const step_type *type = self->type;
    if (type->create) {
        item_append(result, NULL);
        return succeeded(type->create(self, &result->grids[0]));
    }
    if (type->load) {
        return type->load(self, result);
    }
    if (type->combine) {
        return type->combine(self, &items[0], &items[1], result);
    }
    selection chosen = {0};
    bool ok = choose_grids(self, items, &chosen) &&
              (type->on_grid ? replace_grids(self, items, &chosen)
                             : pass_grids(self, items, &chosen, result));
    free(chosen.positions);
    return ok;
}

bool step_run(const step *self, item *items)
{
    item result = {0};
    bool ok = act(self, items, &result);
    if (!self->type->on_grid && !self->type->report) {
        for (size_t i = 0; i < step_inputs(self->type); i++) {
            ok = ok && item_inherit_metadata(&result, items[i].metadata);
            item_clear(&items[i]);
        }
        items[0] = result;
    }
    return ok;
}
