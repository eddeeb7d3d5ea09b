#include "clouds.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../grids/describe.h"
#include "../grids/point_grid.h"
#include "kinds.h"

#include <string.h>

bool meets_clouds(const step *self, const item *items, size_t count)
{
    uint32_t any = 0;
    bool has_clouds = false, all_fit = self->type->combine;
    for (size_t i = 0; i < count; i++) {
        has_clouds = has_clouds || items[i].cloud_count;
        any |= item_kinds(&items[i]);
        all_fit = all_fit && item_kinds(&items[i]) & VDB_KINDS;
    }
    return !self->type->reorders && !self->type->create &&
           (has_clouds || (all_fit && (any & VDB_KINDS) == VDB_KINDS));
}

static const char *name_at(const item *held, size_t position)
{
    return position < held->count
               ? describe_grid(held->grids[position]).name
               : describe_point_grid(held->clouds[position - held->count].points).name;
}

/* The grids and clouds of those kinds that the step's selector names, or else all of them. */
static bool choose(const step *self, const item *top, uint32_t kinds, selection *chosen)
{
    size_t count = top->count + top->cloud_count;
    candidate *candidates = allocate(count, sizeof *candidates);
    for (size_t i = 0; i < count; i++) {
        candidates[i] = (candidate){name_at(top, i),
                                    kinds & (i < top->count ? VXS_HOLDS_GRIDS : VXS_HOLDS_POINTS)};
    }
    bool ok = select_candidates(selector_of(self), candidates, count,
                                kinds & VXS_HOLDS_GRIDS ? "a volume" : "a point grid", chosen);
    free(candidates);
    return ok;
}

static size_t count_clouds(const item *top, const selection *chosen)
{
    size_t count = 0;
    for (size_t i = 0; i < chosen->count; i++) {
        count += chosen->positions[i] >= top->count;
    }
    return count;
}

/* The same step with another value of grid=, which may be NULL. */
static step with_selector(const step *self, const char *selector)
{
    step changed = *self;
    const key_spec *key = find_key(self->type->keys, "grid");
    if (key) {
        changed.arguments.values[key - self->type->keys] =
            (key_value){.given = selector, .text = selector};
    }
    return changed;
}

static bool writes_file(const step *self)
{
    return self->type == find_step_type("-o");
}

/* Of grids and points, those that the step, its keys and its file allow. */
static uint32_t allowed_kinds(const step *self)
{
    const key_spec *keys = self->type->keys;
    uint32_t kinds = (self->type->takes ? self->type->takes : VXS_HOLDS_GRIDS) & VDB_KINDS;
    kinds &= writes_file(self) ? file_kinds(OUTPUT_NAME(self)) : kinds;
    for (size_t i = 0; i < key_count(keys); i++) {
        if (self->arguments.values[i].given && strcmp(keys[i].name, "grid") != 0 && keys[i].kinds) {
            kinds &= keys[i].kinds;
        }
    }
    return kinds;
}

static void warn_of_clouds(const item *held, const char *fate)
{
    for (size_t i = 0; i < held->cloud_count; i++) {
        print_message(MESSAGE_WARNING, "the points '%s' are %s", name_at(held, held->count + i),
                      fate);
    }
}

static void move_clouds(item *to, item *from)
{
    to->clouds = from->clouds;
    to->cloud_count = from->cloud_count;
    from->clouds = NULL;
    from->cloud_count = 0;
}

static bool run_on_grids(const step *self, item *items, size_t count)
{
    item waiting = {0};
    for (size_t i = 1; i < count; i++) {
        warn_of_clouds(&items[i], "dropped with their item");
    }
    move_clouds(&waiting, items);
    bool ok = step_run_plain(self, items, count);
    if (!items->trimesh) {
        move_clouds(items, &waiting);
    } else if (ok) {
        warn_of_clouds(&waiting, "dropped: one item cannot hold them and a mesh");
    }
    item_clear(&waiting);
    return ok;
}

/* What a step has made of a cloud takes its place. */
static void replace_cloud(item *top, size_t number, const item *made)
{
    vxs_file_entry *entries = item_entries(top);
    item result = {.metadata = top->metadata};
    for (size_t i = 0, clouds = 0; i < top->count + top->cloud_count; i++) {
        if (entries[i].grid) {
            item_append(&result, vxs_grid_retain(entries[i].grid));
        } else if (clouds++ != number) {
            item_append_cloud(&result, vxs_trimesh_retain(entries[i].points));
        } else {
            if (made->trimesh) {
                item_append_cloud(&result, vxs_trimesh_retain(made->trimesh));
            }
            item_append_all(&result, made);
        }
    }
    free(entries);
    top->metadata = NULL;
    item_clear(top);
    *top = result;
}

static bool run_on_cloud(const step *self, item *top, const selection *chosen)
{
    if (chosen->count > 1) {
        return BAD_USAGE("it takes one cloud, and there are %zu; pick one, as with %s%s",
                         chosen->count, find_key(self->type->keys, "grid") ? "grid=" : "--select ",
                         name_at(top, chosen->positions[0]));
    }
    size_t number = chosen->positions[0] - top->count;
    step plain = with_selector(self, NULL);
    item alone = {.trimesh = vxs_trimesh_retain(top->clouds[number].points)};
    bool ok = item_inherit_metadata(&alone, top->metadata) && step_run_plain(&plain, &alone, 1);
    if (ok && !self->type->report) {
        replace_cloud(top, number, &alone);
    }
    item_clear(&alone);
    return ok;
}

/* A file without room for part of the item says so, unless grid= has picked. */
static void warn_of_omissions(const step *self, const item *top, bool takes_cloud)
{
    if (!writes_file(self) || selector_of(self)) {
        return;
    }
    for (size_t i = 0; takes_cloud && i < top->count; i++) {
        print_message(MESSAGE_WARNING, "grid '%s' is left out; .vdb holds points and volumes",
                      name_at(top, i));
    }
    if (!takes_cloud) {
        warn_of_clouds(top, "left out; .vdb holds points and volumes");
    }
}

/* The grids have the first claim on a step that could take either. */
static bool run_on_either(const step *self, item *items, size_t count)
{
    uint32_t kinds = allowed_kinds(self);
    if (count == 1 && !(kinds & VXS_HOLDS_POINTS) && !items->count) {
        uint32_t held = VXS_HOLDS_POINTS;
        return propagate_kinds(self, &held, 1) && FAIL("nothing to act on: it needs a grid");
    }
    selection chosen = {0};
    bool ok = count > 1 || choose(self, items, kinds ? kinds : VXS_HOLDS_GRIDS, &chosen);
    bool takes_cloud = ok && chosen.count && count_clouds(items, &chosen) == chosen.count;
    ok =
        ok && (takes_cloud ? run_on_cloud(self, items, &chosen) : run_on_grids(self, items, count));
    if (ok) {
        warn_of_omissions(self, items, takes_cloud);
    }
    free(chosen.positions);
    return ok;
}

/* The positions of the chosen grids as a selector, for you to free. */
static char *grid_selector(const item *top, const selection *chosen)
{
    enum { TERM_BYTES = 24 };
    char *selector = allocate(chosen->count + 1, TERM_BYTES), *end = selector;
    for (size_t i = 0; i < chosen->count; i++) {
        if (chosen->positions[i] < top->count) {
            end += snprintf(end, TERM_BYTES, "%s@%zu", *selector ? "," : "", chosen->positions[i]);
        }
    }
    return selector;
}

static bool replace_each(const step *self, item *top, const selection *chosen)
{
    char *selector = grid_selector(top, chosen);
    step on_grids = with_selector(self, selector_of(self) ? selector : NULL);
    bool ok = !*selector || run_on_grids(&on_grids, top, 1);
    for (size_t i = 0; ok && i < chosen->count; i++) {
        if (chosen->positions[i] >= top->count) {
            vxs_trimesh **points = &top->clouds[chosen->positions[i] - top->count].points;
            vxs_trimesh *old = *points;
            *points = NULL;
            ok = self->type->on_trimesh(self, old, points) == VXS_OK ||
                 FAIL("grid '%s': %s", describe_point_grid(old).name, vxs_last_error());
            vxs_trimesh_release(old);
        }
    }
    free(selector);
    return ok;
}

static bool pass_both(const step *self, item *top, const selection *chosen)
{
    item part = {0}, result = {0};
    if (selector_of(self)) {
        item_append_chosen(&part, top, chosen);
    } else {
        item_append_all(&part, top);
    }
    bool ok = item_inherit_metadata(&part, top->metadata) &&
              (self->type->report ? self->type->report(self, &part)
                                  : self->type->on_item(self, &part, &result) &&
                                        item_inherit_metadata(&result, top->metadata));
    if (!self->type->report) {
        item_clear(top);
        *top = result;
    }
    item_clear(&part);
    return ok;
}

static bool run_on_both(const step *self, item *top)
{
    selection chosen = {0};
    bool ok = choose(self, top, VDB_KINDS, &chosen) &&
              (self->type->on_trimesh ? replace_each : pass_both)(self, top, &chosen);
    free(chosen.positions);
    return ok;
}

static bool is_one_cloud(const item *held)
{
    return held->trimesh || (!held->count && held->cloud_count == 1);
}

static void make_trimesh(item *held)
{
    if (held->cloud_count) {
        held->trimesh = held->clouds[--held->cloud_count].points;
    }
}

/* Clouds alone become one cloud. Beside grids, each stays itself. */
static bool combine(const step *self, item *items, size_t count)
{
    bool only_clouds = true;
    for (size_t i = 0; i < count; i++) {
        only_clouds = only_clouds && is_one_cloud(&items[i]);
    }
    for (size_t i = 0; only_clouds && i < count; i++) {
        make_trimesh(&items[i]);
    }
    if (only_clouds) {
        return step_run_plain(self, items, count);
    }
    item result = {0};
    bool ok = true;
    for (item *next = items; next < items + count; next++) {
        ok = ok && (item_kinds(next) & VDB_KINDS ||
                    BAD_USAGE("one item cannot hold both grids and triangles"));
        if (next->trimesh) {
            item_append_cloud(&result, vxs_trimesh_retain(next->trimesh));
        }
        item_append_all(&result, next);
        ok = ok && item_inherit_metadata(&result, next->metadata);
        item_clear(next);
    }
    items[0] = result;
    return ok;
}

bool run_with_clouds(const step *self, item *items, size_t count)
{
    const step_type *type = self->type;
    if (type->takes_clouds && type->combine) {
        return combine(self, items, count);
    }
    bool has_room = !writes_file(self) || file_kinds(OUTPUT_NAME(self)) == VDB_KINDS;
    return type->takes_clouds && has_room ? run_on_both(self, items)
                                          : run_on_either(self, items, count);
}
