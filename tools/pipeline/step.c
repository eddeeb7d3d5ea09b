#include "step.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/interrupt.h"
#include "../grids/describe.h"
#include "clouds.h"
#include "early_read.h"
#include "kinds.h"
#include "operands.h"

#include <math.h>
#include <string.h>

bool step_begin(step *self, const char *name, const char *positional)
{
    const step_type *type = find_step_type(name);
    *self = (step){.type = type, .arguments = {.keys = type->keys, .may_vary = true}};
    console_set_subject(type->name);
    return !positional || arguments_set(&self->arguments, &type->keys[0], positional);
}

bool check_not_both(const step *self, const char *first, const char *second)
{
    return !(is_given(self, first) && is_given(self, second)) ||
           BAD_USAGE("give %s= or %s=, not both", first, second);
}

bool succeeded_on(const vxs_grid *grid, vxs_status status)
{
    return is_ok(status) || FAIL("grid '%s': %s", describe_grid(grid).name, vxs_last_error());
}

bool inherits_voxel(const step *self)
{
    return self->type->create && !is_given(self, "voxel");
}

step with_voxel(const step *self, double voxel)
{
    step sized = *self;
    if (inherits_voxel(self)) {
        sized.arguments.values[find_key(self->type->keys, "voxel") - self->type->keys]
            .length.value = voxel;
    }
    return sized;
}

size_t step_inputs(const step *self, size_t depth)
{
    const step_type *type = self->type;
    if (type->create || type->load) {
        return inherits_voxel(self);
    }
    if (type->reorders) {
        return type->reorders->inputs;
    }
    if (find_key(type->keys, "all") && step_value(self, "all")->choice) {
        return depth ? depth : 1;
    }
    return type->combine || type->on_pair ? 2 : 1;
}

size_t step_outputs(const step *self)
{
    return self->type->reorders ? self->type->reorders->outputs : 1 + (size_t)inherits_voxel(self);
}

const char *selector_of(const step *self)
{
    const key_spec *keys = self->type->keys;
    if (keys && keys[0].positional && keys[0].type == KEY_SELECTOR) {
        return self->arguments.values[0].text;
    }
    return find_key(keys, "grid") ? step_value(self, "grid")->text : NULL;
}

const key_choice edge_choices[] = {
    {.word = "nearest", .meaning = VXS_EDGE_NEAREST},
    {.word = "background", .meaning = VXS_EDGE_BACKGROUND},
    {0},
};

bool is_float_or_scan(const vxs_grid_desc *desc)
{
    return desc->type == VXS_TYPE_FLOAT ||
           (desc->type != VXS_TYPE_BYTES && vxs_metadata_find(desc->metadata, VXS_DENSE_MIN));
}

static bool satisfies(const step *self, const grid_requirement *wanted, const vxs_grid_desc *desc)
{
    return (!wanted->is_float || is_float_or_scan(desc)) &&
           (!wanted->is_level_set || desc->grid_class == VXS_CLASS_LEVEL_SET) &&
           (!wanted->channels || desc->channels == wanted->channels) &&
           (!wanted->is_met || wanted->is_met(self, desc));
}

static bool is_sampled(const step *self, const item *top, size_t position)
{
    const char *key = self->type->samples_key;
    return key && selector_names(step_value(self, key)->text,
                                 describe_grid(top->grids[position]).name, position);
}

/* The grids that a step samples are not also acted on, unless no other will do. */
static void pass_over_sampled(const step *self, const item *top, candidate *candidates)
{
    bool has_others = false;
    for (size_t i = 0; i < top->count; i++) {
        has_others |= candidates[i].suitable && !is_sampled(self, top, i);
    }
    for (size_t i = 0; has_others && i < top->count; i++) {
        candidates[i].suitable &= !is_sampled(self, top, i);
    }
}

static bool choose_grids(const step *self, const grid_requirement *requirement,
                         const char *selector, const item *top, selection *chosen)
{
    const char *description = requirement ? requirement->description : "a grid";
    candidate *candidates = allocate(top->count, sizeof *candidates);
    for (size_t i = 0; i < top->count; i++) {
        vxs_grid_desc desc = describe_grid(top->grids[i]);
        /* The step's own mask or velocity is left alone, unless it is asked for. */
        bool is_field = top->grids[i] == self->field && !selector && top->count > 1;
        candidates[i] = (candidate){
            desc.name, !is_field && (!requirement || satisfies(self, requirement, &desc))};
    }
    if (!selector) {
        pass_over_sampled(self, top, candidates);
    }
    bool ok = select_candidates(selector, candidates, top->count, description, chosen);
    free(candidates);
    /* A file of no grids can still be converted and listed. */
    return ok && (chosen->count || (self->type->report && !requirement) ||
                  FAIL("nothing to act on: it needs %s", description));
}

static bool act_on_grids(const step *self, const vxs_grid *const *grids, size_t count,
                         vxs_grid **result)
{
    const char *name = describe_grid(grids[0]).name;
    if (count == 2) {
        return is_ok(self->type->on_pair(self, grids[0], grids[1], result)) ||
               FAIL("grids '%s' and '%s': %s", name, describe_grid(grids[1]).name,
                    vxs_last_error());
    }
    return count == 1 ? succeeded_on(grids[0], self->type->on_grid(self, grids[0], result))
                      : is_ok(self->type->on_all(self, grids, count, result)) ||
                            FAIL("grid '%s' and %zu others: %s", name, count - 1, vxs_last_error());
}

/* The table, if there is one, has a row for each chosen grid: room for itself, and its partners.
 * Each grid is released as soon as it is replaced, to keep the peak low. */
static bool replace_grids(const step *self, item *top, const selection *chosen,
                          const vxs_grid **table, size_t width)
{
    for (size_t i = 0; i < chosen->count; i++) {
        vxs_grid **grid = &top->grids[chosen->positions[i]];
        const vxs_grid *alone = NULL, **row = table ? table + i * width : &alone;
        vxs_grid *result = NULL;
        row[0] = *grid;
        if (!not_interrupted() || !act_on_grids(self, row, width, &result)) {
            return false;
        }
        vxs_grid_release(*grid);
        *grid = result;
    }
    return true;
}

/* Which grids suit the step may depend on its field. */
bool replace_each_grid(const step *self, item *top)
{
    step with_field = *self;
    selection chosen = {0};
    const field_keys *keys = self->type->field;
    bool ok = (!keys || (load_field(self, top, &with_field.field) &&
                         (!keys->check || keys->check(&with_field)))) &&
              choose_grids(&with_field, self->type->requirement, selector_of(self), top, &chosen) &&
              replace_grids(&with_field, top, &chosen, NULL, 1);
    free(chosen.positions);
    vxs_grid_release(with_field.field);
    return ok;
}

/* Fills in one column of the table that replace_grids takes. */
static bool find_partners(const step *self, item *a, const selection *chosen, const item *b,
                          const vxs_grid **column, size_t width)
{
    selection offered = {0};
    const vxs_grid **partners = allocate(chosen->count, sizeof(const vxs_grid *));
    bool ok = choose_grids(self, self->type->partner_requirement, NULL, b, &offered) &&
              pair_grids(a, chosen, b, &offered, partners) && item_inherit_metadata(a, b->metadata);
    for (size_t i = 0; i < chosen->count; i++) {
        column[i * width] = partners[i];
    }
    free(offered.positions);
    free(partners);
    return ok;
}

static bool replace_with_partners(const step *self, item *items, size_t count)
{
    selection chosen = {0};
    bool ok = choose_grids(self, self->type->requirement, selector_of(self), items, &chosen);
    const vxs_grid **table = allocate(chosen.count * count, sizeof(const vxs_grid *));
    for (size_t i = 1; ok && i < count; i++) {
        ok = find_partners(self, items, &chosen, &items[i], table + i, count);
    }
    ok = ok && (count == 1 || replace_grids(self, items, &chosen, table, count));
    free(chosen.positions);
    free(table);
    return ok;
}

/* Without a selector, the chosen grids are in order. */
static void warn_of_dropped_grids(const step *self, const item *top, const selection *chosen)
{
    for (size_t i = 0, kept = 0; i < top->count; i++) {
        if (kept < chosen->count && chosen->positions[kept] == i) {
            kept++;
        } else if (!is_sampled(self, top, i)) {
            print_message(MESSAGE_WARNING, "grid '%s' is dropped: it is not %s",
                          describe_grid(top->grids[i]).name, self->type->requirement->description);
        }
    }
}

static bool pass_grids(const step *self, const item *top, const selection *chosen, item *result)
{
    if (!self->type->report && self->type->requirement && !selector_of(self)) {
        warn_of_dropped_grids(self, top, chosen);
    }
    step with_top = *self;
    with_top.top = top;
    item part = {0};
    item_append_chosen(&part, top, chosen);
    bool ok = item_inherit_metadata(&part, top->metadata) &&
              (self->type->report ? self->type->report(&with_top, &part)
                                  : self->type->on_item(&with_top, &part, result));
    item_clear(&part);
    return ok;
}

static bool replace_trimesh(const step *self, item *top)
{
    vxs_trimesh *replacement = NULL;
    bool ok = false;
    if (self->type->on_trimesh) {
        ok = succeeded(self->type->on_trimesh(self, top->trimesh, &replacement));
    } else {
        item_append(top, NULL);
        ok = self->type->from_trimesh(self, top->trimesh, &top->grids[0]);
    }
    vxs_trimesh_release(top->trimesh);
    top->trimesh = replacement;
    return ok;
}

/* The side that all the item's voxels share. */
static bool find_voxel(const item *below, double *voxel)
{
    bool is_shared = below->count > 0;
    for (size_t i = 0; i < below->count; i++) {
        vxs_grid_desc desc = describe_grid(below->grids[i]);
        double sides[3];
        vxs_transform_voxel_size(desc.transform, sides);
        *voxel = i ? *voxel : sides[0];
        for (int axis = 0; axis < 3; axis++) {
            is_shared &= desc.transform->kind == VXS_TRANSFORM_AFFINE &&
                         fabs(sides[axis] / *voxel - 1) < 1e-6;
        }
    }
    return is_shared || FAIL("voxel= is required, since the item below has no single voxel size");
}

/* The new item goes above those that the step has read. */
static bool create_item(const step *self, item *items, size_t count)
{
    double voxel = 0;
    items[count] = (item){0};
    if (count && !find_voxel(items, &voxel)) {
        return false;
    }
    step sized = with_voxel(self, voxel);
    item_append(&items[count], NULL);
    return succeeded(self->type->create(&sized, &items[count].grids[0]));
}

static bool reorder(const reordering *order, item *items)
{
    item copies[COUNT_OF(order->sources)] = {{0}};
    bool ok = true;
    for (size_t i = 0; i < order->outputs; i++) {
        ok = ok && item_copy(&copies[i], &items[order->sources[i]]);
    }
    for (size_t i = 0; i < order->inputs; i++) {
        item_clear(&items[i]);
    }
    memcpy(items, copies, order->outputs * sizeof *copies);
    return ok;
}

static bool act(const step *self, item *items, size_t count, item *result)
{
    const step_type *type = self->type;
    if (type->create) {
        return create_item(self, items, count);
    }
    if (type->reorders) {
        return reorder(type->reorders, items);
    }
    if (type->load) {
        return load_item(self, result);
    }
    if (type->combine) {
        return type->combine(self, items, count, result);
    }
    if (items->trimesh && type->on_item) {
        return type->on_item(self, items, result);
    }
    if (items->trimesh) {
        return type->report ? type->report(self, items) : replace_trimesh(self, items);
    }
    if (type->edit) {
        return type->edit(self, items);
    }
    if (type->on_grid) {
        return replace_each_grid(self, items);
    }
    if (type->on_pair) {
        return replace_with_partners(self, items, count);
    }
    selection chosen = {0};
    bool ok = choose_grids(self, type->requirement, selector_of(self), items, &chosen) &&
              pass_grids(self, items, &chosen, result);
    free(chosen.positions);
    return ok;
}

bool step_run_plain(const step *self, item *items, size_t count)
{
    const step_type *type = self->type;
    uint32_t *kinds = allocate(count + 1, sizeof *kinds);
    for (size_t i = 0; i < count; i++) {
        kinds[i] = item_kinds(&items[i]);
    }
    item result = {0};
    bool ok = propagate_kinds(self, kinds, count) && act(self, items, count, &result);
    free(kinds);
    if (type->on_pair) {
        for (size_t i = 1; i < count; i++) {
            item_clear(&items[i]);
        }
    } else if (type->load || type->on_item || type->combine) {
        for (size_t i = 0; i < count; i++) {
            ok = ok && item_inherit_metadata(&result, items[i].metadata);
            item_clear(&items[i]);
        }
        items[0] = result;
    }
    return ok;
}

bool step_run(const step *self, item *items, size_t count)
{
    return (meets_clouds(self, items, count) ? run_with_clouds : step_run_plain)(self, items,
                                                                                 count);
}
