#include "groups.h"

#include "../common/console.h"
#include "../common/interrupt.h"
#include "../grids/describe.h"

#include <string.h>
#include <voxspan/advect.h>

static const key_choice order_choices[] = {
    {.word = "1", .meaning = 1},
    {.word = "2", .meaning = 2},
    {.word = "3", .meaning = 3},
    {0},
};

/* clang-format off */
#define EVOLVE_KEYS \
    SCHEME_KEY, \
    {"order", "the Runge-Kutta order; by default 3, but fog takes 2, and 4 where a path curves", \
     .type = KEY_CHOICE, .choices = order_choices}, \
    {"cfl", "the time step, as a fraction of the CFL limit", .type = KEY_NUMBER, \
     .range = &(const key_range){0, 1, true}, .fallback = "1"}, \
    GRID_KEY
/* clang-format on */

static vxs_evolve_options evolve_options(const step *self)
{
    vxs_scheme scheme = (vxs_scheme)step_value(self, "scheme")->choice;
    return (vxs_evolve_options){.struct_size = sizeof(vxs_evolve_options),
                                .scheme =
                                    step_value(self, "scheme")->given ? scheme : VXS_SCHEME_DEFAULT,
                                .time_order = (uint32_t)step_value(self, "order")->choice,
                                .cfl = step_number(self, "cfl"),
                                .progress = cancellable_progress()};
}

static const key_spec advect_keys[] = {
    {"time", "the duration; a negative one runs backward", .type = KEY_NUMBER, .required = true},
    {"field", "a velocity, or a scalar speed along the normal", .shown_as = "enright|FILE",
     .file = FILE_READ},
    {"field-grid", "the field's grid, in that file or else in the top item", .type = KEY_SELECTOR,
     .shown_as = "NAME"},
    {"speed", "a constant outward speed, added to a scalar field", .type = KEY_LENGTH},
    {"start", "the Enright field's time at the start", .type = KEY_NUMBER},
    EVOLVE_KEYS,
    {0},
};

static const char enright[] = "enright";

static bool is_enright(const step *self)
{
    const char *field = step_value(self, "field")->text;
    return field && strcmp(field, enright) == 0;
}

static bool has_field(const step *self)
{
    return step_value(self, "field")->given || step_value(self, "field-grid")->given;
}

static bool check_advect(const step *self)
{
    bool has_speed = step_value(self, "speed")->given;
    if (is_enright(self)) {
        return !(has_speed || step_value(self, "field-grid")->given) ||
               BAD_USAGE("field=enright takes no %s=", has_speed ? "speed" : "field-grid");
    }
    if (step_value(self, "start")->given) {
        return BAD_USAGE("start= needs field=enright, the only field that changes with time");
    }
    return has_speed || has_field(self) ||
           BAD_USAGE("it needs field=enright, field=FILE, field-grid=NAME or speed=");
}

static bool is_velocity(const vxs_grid *field)
{
    return field && describe_grid(field).channels > 1;
}

static bool check_flow(const step *self)
{
    return !(is_velocity(self->field) && step_value(self, "speed")->given) ||
           FAIL("grid '%s' is a velocity, and speed= adds only to a scalar field",
                describe_grid(self->field).name);
}

static const field_keys flow_keys = {"field", "field-grid", enright, .may_be_vector = true,
                                     .check = check_flow};

static bool can_be_advected(const step *self, const vxs_grid_desc *desc)
{
    if (desc->grid_class == VXS_CLASS_LEVEL_SET || !is_velocity(self->field)) {
        return desc->grid_class == VXS_CLASS_LEVEL_SET && desc->channels == 1;
    }
    return desc->type == VXS_TYPE_FLOAT;
}

static const grid_requirement advected_grids = {
    A_LEVEL_SET ", or a float grid under a velocity grid", .is_met = can_be_advected};

static vxs_status advect_fog(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_evolve_options shared = evolve_options(self);
    vxs_advect_options options = {.struct_size = sizeof options,
                                  .time_order = shared.time_order,
                                  .cfl = shared.cfl,
                                  .progress = shared.progress};
    return vxs_grid_advect(grid, self->field, step_number(self, "time"), &options, result);
}

static vxs_status advect(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    if (describe_grid(grid).grid_class != VXS_CLASS_LEVEL_SET) {
        return advect_fog(self, grid, result);
    }
    vxs_length speed = step_value(self, "speed")->length;
    double unit = speed.in_voxels ? shortest_voxel_side(describe_grid(grid).transform) : 1;
    vxs_flow flow = {.struct_size = sizeof flow,
                     .kind = is_enright(self)           ? VXS_FLOW_ENRIGHT
                             : is_velocity(self->field) ? VXS_FLOW_VELOCITY
                                                        : VXS_FLOW_NORMAL,
                     .field = self->field,
                     .speed = speed.value * unit,
                     .start_time = step_number(self, "start")};
    vxs_evolve_options options = evolve_options(self);
    return vxs_level_set_advect(grid, &flow, step_number(self, "time"), &options, result);
}

static const key_spec morph_keys[] = {
    {"time", "the duration; in 1, the surface moves at most its band's half-width",
     .type = KEY_NUMBER, .range = AT_LEAST(0), .required = true},
    EVOLVE_KEYS,
    {0},
};

static vxs_status morph(const step *self, const vxs_grid *a, const vxs_grid *b, vxs_grid **result)
{
    vxs_evolve_options options = evolve_options(self);
    return vxs_level_set_morph(a, b, step_number(self, "time"), &options, result);
}

const step_type motion_steps[] = {
    {"--advect", "advect a level set or fog, or move a surface along its normal", advect_keys,
     check_advect, .on_grid = advect, .requirement = &advected_grids, .field = &flow_keys,
     .cost = COST_HEAVY},
    {"--morph", "move the earlier item's surface toward the top one's", morph_keys,
     .on_pair = morph, .requirement = &level_sets, .partner_requirement = &level_sets,
     .cost = COST_HEAVY},
    {0},
};
