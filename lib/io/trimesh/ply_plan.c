/* The properties that stand for a trimesh's attributes in a PLY file. They get names and types that
 * other programs take, and a colour is also given as the bytes that those look for. */
#include "io/trimesh/ply_plan.h"

#include <stdio.h>
#include <strings.h>

enum { LONGEST_STEM = 48 };

static const char *const COLOR_NAMES[] = {"red", "green", "blue", "alpha"};

static bool is_taken(const vxsi_ply_plan *plan, size_t count, const char *name)
{
    char lower[sizeof plan->values->name];
    snprintf(lower, sizeof lower, "%s", name);
    bool found =
        vxsi_is_one_of(vxsi_lower_case(lower), " x y z nx ny nz normal_x normal_y normal_z "
                                               "radius red green blue alpha ");
    for (size_t i = 0; !found && i < count; i++) {
        found = strcasecmp(plan->values[i].name, name) == 0;
    }
    return found;
}

static void make_stem(const char *name, char stem[LONGEST_STEM])
{
    snprintf(stem, LONGEST_STEM, "%s", name);
    for (char *at = stem; *at; at++) {
        bool is_letter = (*at >= 'a' && *at <= 'z') || (*at >= 'A' && *at <= 'Z');
        *at = (char)(is_letter || vxsi_is_digit(*at) ? *at : '_');
    }
    for (char *at = stem; (at = strstr(at, "end_header"));) {
        *at = 'E';
    }
}

static void name_channel(const vxs_attribute *desc, const char *stem, vxsi_ply_value *value)
{
    size_t room = sizeof value->name;
    if (desc->channels == 1) {
        snprintf(value->name, room, "%s", stem);
    } else if (desc->role == VXS_ROLE_COLOR) {
        snprintf(value->name, room, "%s_%c", stem, "rgba"[value->channel]);
    } else if (desc->role == VXS_ROLE_PLAIN || desc->role == VXS_ROLE_STRING) {
        snprintf(value->name, room, "%s_%u", stem, value->channel);
    } else {
        snprintf(value->name, room, "%s%s%c", stem, stem[1] ? "_" : "", "xyz"[value->channel]);
    }
}

/* Names the values after the plan's last. False if one of the names is taken. */
static bool try_names(const vxsi_ply_plan *plan, const vxs_attribute *desc, const char *stem)
{
    bool is_free = true;
    for (uint32_t c = 0; is_free && c < desc->channels; c++) {
        name_channel(desc, stem, &plan->values[plan->count + c]);
        is_free = !is_taken(plan, plan->count, plan->values[plan->count + c].name);
    }
    return is_free;
}

static void name_values(const vxsi_ply_plan *plan, const vxs_attribute *desc)
{
    char stem[LONGEST_STEM], other[LONGEST_STEM + 16];
    make_stem(desc->name, stem);
    bool is_named = try_names(plan, desc, stem);
    for (uint32_t number = plan->values[plan->count].attribute; !is_named; number++) {
        snprintf(other, sizeof other, "a%u_%s", number, stem);
        is_named = try_names(plan, desc, other);
    }
}

/* Few programs read PLY with 64-bit integers, so doubles stand in if they hold every value. */
static vxs_status choose_type(const vxsi_attribute *attribute, const vxsi_ply_type **type)
{
    enum { RUN_VALUES = 1 << 19 };
    *type = vxsi_ply_type_for(attribute->desc.type);
    if (attribute->desc.type != VXS_TYPE_INT64) {
        return VXS_OK;
    }
    uint64_t total = vxsi_array_count(attribute->values),
             run = RUN_VALUES / attribute->desc.channels;
    VXSI_FREED int64_t *values = NULL;
    VXSI_TRY(VXSI_NEW(values, VXSI_MIN(run, total) * attribute->desc.channels));
    bool fits = true;
    for (uint64_t first = 0; fits && first < total; first += run) {
        uint64_t count = VXSI_MIN(run, total - first);
        VXSI_TRY(vxs_array_read(attribute->values, first, count, values, VXS_MEMORY_HOST));
        for (uint64_t i = 0; i < count * attribute->desc.channels; i++) {
            fits &= values[i] >= -(INT64_C(1) << 53) && values[i] <= INT64_C(1) << 53;
        }
    }
    *type = fits ? vxsi_ply_type_for(VXS_TYPE_DOUBLE) : *type;
    return VXS_OK;
}

static void list_values(const vxsi_ply_plan *plan, const vxs_attribute *desc, uint32_t attribute,
                        const vxsi_ply_type *type)
{
    for (uint32_t c = 0; c < desc->channels; c++) {
        plan->values[plan->count + c] =
            (vxsi_ply_value){.type = type,
                             .own = desc->type,
                             .attribute = attribute,
                             .channel = c,
                             .offset = c * vxs_type_info_of(desc->type)->size};
    }
}

static void add_color_bytes(vxsi_ply_plan *plan, const vxs_attribute *desc, uint32_t attribute)
{
    list_values(plan, desc, attribute, vxsi_ply_type_for(VXS_TYPE_UINT8));
    for (uint32_t c = 0; c < desc->channels; c++) {
        vxsi_ply_value *value = &plan->values[plan->count++];
        snprintf(value->name, sizeof value->name, "%s", COLOR_NAMES[c]);
        value->is_preview = desc->type != VXS_TYPE_UINT8;
    }
}

static vxs_status add_attribute(vxsi_ply_plan *plan, const vxs_trimesh *trimesh, uint32_t position)
{
    const vxsi_attribute *attribute = trimesh->attributes[position];
    bool is_main_color = attribute == vxsi_main_color(trimesh);
    if (!is_main_color || attribute->desc.type != VXS_TYPE_UINT8) {
        const vxsi_ply_type *type = NULL;
        VXSI_TRY(choose_type(attribute, &type));
        list_values(plan, &attribute->desc, position, type);
        name_values(plan, &attribute->desc);
        plan->count += attribute->desc.channels;
    }
    if (is_main_color) {
        add_color_bytes(plan, &attribute->desc, position);
    }
    return VXS_OK;
}

vxs_status vxsi_ply_plan_attributes(const vxs_trimesh *trimesh, vxsi_ply_plan *plan)
{
    enum { OTHER_VALUES = 16 }; /* the position, normal, radius and colour bytes, and to spare */
    size_t count = 0;
    for (size_t i = 0; i < trimesh->attribute_count; i++) {
        count += trimesh->attributes[i]->desc.channels;
    }
    if (count > VXSI_PLY_MOST_VALUES - OTHER_VALUES) {
        return VXSI_FAIL(VXS_ERROR_RANGE,
                         "the attributes have %zu channels in all, and the limit for .ply is %d; "
                         "leave some out",
                         count, VXSI_PLY_MOST_VALUES - OTHER_VALUES);
    }
    VXSI_TRY(VXSI_NEW(plan->values, count + OTHER_VALUES));
    for (uint32_t i = 0; i < trimesh->attribute_count; i++) {
        VXSI_TRY(add_attribute(plan, trimesh, i));
    }
    return VXS_OK;
}
