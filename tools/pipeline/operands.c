#include "operands.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../grids/describe.h"

#include <string.h>

static candidate field_candidate(const field_keys *keys, const char *name, const char *type_name,
                                 bool readable)
{
    bool is_vector = strncmp(type_name, "vec", 3) == 0;
    return (candidate){name, readable && (keys->may_be_vector || !is_vector)};
}

static bool choose_field(const step *self, const char *source, const candidate *candidates,
                         size_t count, size_t *position)
{
    const field_keys *keys = self->type->field;
    const char *needed = keys->may_be_vector ? "a grid of numbers or vectors" : "a scalar grid";
    selection chosen = {0};
    bool ok =
        select_candidates(step_value(self, keys->grid)->text, candidates, count, needed, &chosen) &&
        (chosen.count || FAIL("%s: %s= needs %s, and there is none", source, keys->file, needed)) &&
        (chosen.count == 1 ||
         FAIL("%s: %zu grids could be the %s; pick one with %s=NAME or %s=@%zu", source,
              chosen.count, keys->file, keys->grid, keys->grid, chosen.positions[0]));
    *position = ok ? chosen.positions[0] : 0;
    free(chosen.positions);
    return ok;
}

static bool field_from_file(const step *self, const char *path, vxs_grid **field)
{
    input_file input;
    bool ok = input_open(path, &input);
    candidate *candidates = allocate(input.count, sizeof *candidates);
    for (size_t i = 0; ok && i < input.count; i++) {
        const vxs_file_grid_info *entry = &input.entries[i];
        candidates[i] =
            field_candidate(self->type->field, entry->name, entry->type_name, entry->readable);
    }
    size_t position = 0;
    ok = ok && choose_field(self, path, candidates, input.count, &position) &&
         input_read(&input, position, self->device_mesh, field);
    free(candidates);
    input_close(&input);
    return ok;
}

static bool field_from_item(const step *self, const item *top, vxs_grid **field)
{
    candidate *candidates = allocate(top->count, sizeof *candidates);
    for (size_t i = 0; i < top->count; i++) {
        vxs_grid_desc desc = describe_grid(top->grids[i]);
        candidates[i] = field_candidate(self->type->field, desc.name, type_word(&desc).text, true);
    }
    size_t position = 0;
    bool ok = choose_field(self, "the top item", candidates, top->count, &position);
    *field = ok ? vxs_grid_retain(top->grids[position]) : NULL;
    free(candidates);
    return ok;
}

const char *field_path(const step *self)
{
    const field_keys *keys = self->type->field;
    const char *path = step_value(self, keys->file)->text;
    return path && keys->builtin && strcmp(path, keys->builtin) == 0 ? NULL : path;
}

bool load_field(const step *self, const item *top, vxs_grid **field)
{
    const char *path = field_path(self);
    if (!path && !step_value(self, self->type->field->grid)->given) {
        return true;
    }
    bool ok = path ? field_from_file(self, path, field) : field_from_item(self, top, field);
    if (ok && describe_grid(*field).type != VXS_TYPE_FLOAT) {
        vxs_grid *stored = *field;
        ok = succeeded(vxs_grid_cast(stored, VXS_TYPE_FLOAT, NULL, field));
        vxs_grid_release(stored);
    }
    return ok;
}

static bool is_named(const vxs_grid *grid, const char *name)
{
    return strcmp(describe_grid(grid).name, name) == 0;
}

/* The number of grids so named among the first few of a selection. */
static size_t count_named(const item *from, const selection *among, size_t few, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < few; i++) {
        count += is_named(from->grids[among->positions[i]], name);
    }
    return count;
}

static bool find_partner_by_name(const item *a, const selection *chosen, size_t number,
                                 const item *b, const selection *offered, size_t *position)
{
    const char *name = describe_grid(a->grids[chosen->positions[number]]).name;
    size_t wanted = count_named(a, chosen, chosen->count, name);
    size_t present = count_named(b, offered, offered->count, name);
    if (!present) {
        return FAIL("grid '%s' has no partner of that name in the top item; --select one there for "
                    "all, or leave it out with grid=",
                    name);
    }
    if (present > 1 && present != wanted) {
        return FAIL("cannot pair %zu named '%s' with %zu so named in the top item; use --select or "
                    "--rename",
                    wanted, name, present);
    }
    size_t earlier = present > 1 ? count_named(a, chosen, number, name) : 0;
    for (size_t i = 0, seen = 0; seen <= earlier; i++) {
        *position = offered->positions[i];
        seen += is_named(b->grids[*position], name);
    }
    return true;
}

bool pair_grids(const item *a, const selection *chosen, const item *b, const selection *offered,
                const vxs_grid **partners)
{
    bool *used = allocate(b->count, sizeof *used);
    bool ok = true;
    for (size_t i = 0; ok && i < chosen->count; i++) {
        size_t position = offered->positions[0];
        ok = offered->count == 1 || find_partner_by_name(a, chosen, i, b, offered, &position);
        partners[i] = b->grids[position];
        used[position] = true;
    }
    for (size_t i = 0; ok && i < b->count; i++) {
        if (!used[i]) {
            print_message(MESSAGE_WARNING,
                          "grid '%s' of the top item has no partner, and is dropped",
                          describe_grid(b->grids[i]).name);
        }
    }
    free(used);
    return ok;
}
