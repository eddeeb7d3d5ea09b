#include "operands.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/interrupt.h"
#include "../common/names.h"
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
    *field = vxs_grid_retain(self->given_field);
    bool ok =
        *field || (path ? field_from_file(self, path, field) : field_from_item(self, top, field));
    if (ok && describe_grid(*field).type != VXS_TYPE_FLOAT) {
        vxs_grid *stored = *field;
        ok = succeeded(vxs_grid_cast(stored, VXS_TYPE_FLOAT, CANCELLABLE(vxs_cast_options), field));
        vxs_grid_release(stored);
    }
    return ok;
}

typedef struct chosen_grids {
    const item *from;
    const selection *among;
} chosen_grids;

static const char *name_of_chosen(const void *list, size_t number)
{
    const chosen_grids *chosen = list;
    return describe_grid(chosen->from->grids[chosen->among->positions[number]]).name;
}

/* Numbers are places in the two selections, whose names these are. */
static bool find_partner_by_name(const name_index names[2], const char *name, size_t number,
                                 size_t *partner)
{
    size_t wanted = count_named(&names[0], name, SIZE_MAX);
    size_t present = count_named(&names[1], name, SIZE_MAX);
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
    *partner = find_named(&names[1], name, present > 1 ? count_named(&names[0], name, number) : 0);
    return true;
}

bool pair_grids(const item *a, const selection *chosen, const item *b, const selection *offered,
                const vxs_grid **partners)
{
    const chosen_grids sides[2] = {{a, chosen}, {b, offered}};
    name_index names[2] = {index_names(&sides[0], chosen->count, name_of_chosen),
                           index_names(&sides[1], offered->count, name_of_chosen)};
    bool *used = allocate(b->count, sizeof *used);
    bool ok = true;
    for (size_t i = 0; ok && i < chosen->count; i++) {
        size_t partner = 0;
        ok = offered->count == 1 ||
             find_partner_by_name(names, name_of_chosen(&sides[0], i), i, &partner);
        partners[i] = b->grids[offered->positions[partner]];
        used[offered->positions[partner]] = true;
    }
    for (size_t i = 0; ok && i < b->count; i++) {
        if (!used[i]) {
            print_message(MESSAGE_WARNING,
                          "grid '%s' of the top item has no partner, and is dropped",
                          describe_grid(b->grids[i]).name);
        }
    }
    free(used);
    free(names[0].entries);
    free(names[1].entries);
    return ok;
}
