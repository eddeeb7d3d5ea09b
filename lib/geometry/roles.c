/* The roles that attributes have by custom, where a file or a grid gives only a name. */
#include "geometry/attributes.h"

#include <string.h>
#include <strings.h>

static const struct {
    const char *name;
    vxs_role role;
} customs[] = {
    {"v", VXS_ROLE_VECTOR},     {"vel", VXS_ROLE_VECTOR},     {"velocity", VXS_ROLE_VECTOR},
    {"accel", VXS_ROLE_VECTOR}, {"force", VXS_ROLE_VECTOR},   {"acceleration", VXS_ROLE_VECTOR},
    {"N", VXS_ROLE_NORMAL},     {"normal", VXS_ROLE_NORMAL},  {"normals", VXS_ROLE_NORMAL},
    {"Cd", VXS_ROLE_COLOR},     {"color", VXS_ROLE_COLOR},    {"colour", VXS_ROLE_COLOR},
    {"rest", VXS_ROLE_PLAIN},   {"scale", VXS_ROLE_PLAIN},    {"uv", VXS_ROLE_PLAIN},
    {"uvw", VXS_ROLE_PLAIN},    {"rotation", VXS_ROLE_PLAIN}, {"size", VXS_ROLE_PLAIN},
};

vxs_role vxsi_customary_role(vxs_attribute desc)
{
    for (size_t i = 0; i < VXSI_COUNT_OF(customs); i++) {
        desc.role = strcasecmp(desc.name, customs[i].name) == 0 ? customs[i].role : desc.role;
    }
    return vxsi_suits_role(&desc) ? desc.role : VXS_ROLE_PLAIN;
}

const char *vxs_role_name(vxs_role role)
{
    static const char *const names[] = {"plain", "vector", "normal", "position",
                                        "color", "group",  "string"};
    return (unsigned)role < VXSI_COUNT_OF(names) ? names[role] : NULL;
}

const vxsi_attribute *vxsi_main_color(const vxs_trimesh *trimesh)
{
    const vxsi_attribute *color = NULL;
    for (size_t i = 0; i < trimesh->attribute_count; i++) {
        const vxs_attribute *desc = &trimesh->attributes[i]->desc;
        if (desc->role == VXS_ROLE_COLOR && (!color || strcmp(desc->name, VXSI_COLOR_NAME) == 0)) {
            color = trimesh->attributes[i];
        }
    }
    return color;
}
