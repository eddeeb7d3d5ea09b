#include "kinds.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "operands.h"

short_text kinds_text(uint32_t kinds)
{
    static const struct {
        uint32_t kind;
        const char *word;
    } words[] = {{VXS_HOLDS_GRIDS, "grids"},
                 {VXS_HOLDS_TRIANGLES, "triangles"},
                 {VXS_HOLDS_POINTS, "points"},
                 {VXS_HOLDS_LINES, "lines"}};
    /* Beside triangles, lines are only an addition. */
    kinds &= kinds & VXS_HOLDS_TRIANGLES ? ~(uint32_t)VXS_HOLDS_LINES : ~0U;
    short_text list = {""};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (kinds & words[i].kind) {
            short_append(&list, "%s%s", *list.text ? " or " : "", words[i].word);
        }
    }
    return list;
}

const char *conversion_steps(uint32_t present, uint32_t wanted)
{
    if (wanted & VXS_HOLDS_GRIDS) {
        return "--sdf";
    }
    if (wanted & VXS_HOLDS_TRIANGLES) {
        return present & VXS_HOLDS_GRIDS ? "--mesh" : "--sdf and --mesh";
    }
    return NULL;
}

static bool narrow_by_inputs(const step_type *type, const uint32_t *inputs, size_t count,
                             uint32_t *kinds)
{
    uint32_t takes = type->takes ? type->takes : VXS_HOLDS_GRIDS;
    *kinds = takes;
    for (size_t i = 0; i < count; i++) {
        if (!(inputs[i] & takes)) {
            return BAD_USAGE("it needs %s, and the %s item holds %s; run %s first",
                             kinds_text(takes).text, i + 1 < count ? "earlier" : "top",
                             kinds_text(inputs[i]).text, conversion_steps(inputs[i], takes));
        }
        if (!(inputs[i] & *kinds)) {
            return BAD_USAGE("one item cannot hold both %s and %s", kinds_text(*kinds).text,
                             kinds_text(inputs[i]).text);
        }
        *kinds &= inputs[i];
    }
    return true;
}

static bool narrow_by_keys(const arguments *given, uint32_t *kinds)
{
    const char *narrowing_key = NULL;
    uint32_t present = *kinds;
    for (size_t i = 0; i < key_count(given->keys); i++) {
        const key_spec *key = &given->keys[i];
        if (!given->values[i].given || !key->kinds || !(*kinds & ~key->kinds)) {
            continue;
        }
        if (!(key->kinds & present)) {
            return BAD_USAGE("%s= is for %s, not for %s", key->name, kinds_text(key->kinds).text,
                             kinds_text(present).text);
        }
        if (!(key->kinds & *kinds)) {
            return BAD_USAGE("%s= is for %s, and does not go with %s=", key->name,
                             kinds_text(key->kinds).text, narrowing_key);
        }
        *kinds &= key->kinds;
        narrowing_key = key->name;
    }
    return true;
}

static bool check_field_file(const step *self)
{
    const char *path = self->type->field ? field_path(self) : NULL;
    return !path || (file_kinds(path) & VXS_HOLDS_GRIDS) ||
           BAD_USAGE("%s= needs a file of grids, and %s holds %s", self->type->field->file, path,
                     kinds_text(file_kinds(path)).text);
}

/* What a step does with clouds depends on their names and number, so it is checked when it runs. */
static bool leads_to_clouds(const step_type *type, const uint32_t *kinds, size_t count)
{
    uint32_t any = 0;
    bool all_fit = type->combine;
    for (size_t i = 0; i < count; i++) {
        any |= kinds[i];
        all_fit = all_fit && kinds[i] & VDB_KINDS;
    }
    return any & MAY_HOLD_CLOUDS || (all_fit && any & VXS_HOLDS_GRIDS && any & VXS_HOLDS_POINTS);
}

bool propagate_kinds(const step *self, uint32_t *kinds, size_t count)
{
    const step_type *type = self->type;
    if (type->reorders) {
        const uint32_t before[2] = {kinds[0], kinds[count - 1]};
        for (size_t i = 0; i < type->reorders->outputs; i++) {
            kinds[i] = before[type->reorders->sources[i]];
        }
        return true;
    }
    if (type->load && !self->device_mesh && may_hold_clouds(step_path(self), step_format(self))) {
        uint32_t held = VDB_KINDS;
        kinds[0] = VXS_HOLDS_GRIDS | MAY_HOLD_CLOUDS;
        return narrow_by_keys(&self->arguments, &held);
    }
    if (!self->device_mesh && !inherits_voxel(self) && leads_to_clouds(type, kinds, count)) {
        bool keeps = type->report || !(type->gives & VXS_HOLDS_TRIANGLES);
        kinds[0] = keeps ? VXS_HOLDS_GRIDS | MAY_HOLD_CLOUDS : type->gives;
        return check_field_file(self);
    }
    if (inherits_voxel(self)) {
        kinds[1] = VXS_HOLDS_GRIDS;
        return (kinds[0] & VXS_HOLDS_GRIDS) ||
               BAD_USAGE("voxel= is required, since the item below holds %s",
                         kinds_text(kinds[0]).text);
    }
    uint32_t taken = 0;
    bool ok = narrow_by_inputs(type, kinds, count, &taken) &&
              (!type->check_kinds || type->check_kinds(self, &taken)) &&
              narrow_by_keys(&self->arguments, &taken) && check_field_file(self);
    kinds[0] = type->gives ? type->gives : taken;
    return ok;
}
