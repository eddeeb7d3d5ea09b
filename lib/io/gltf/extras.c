/* Reading COLOR_0, and the attributes whose names begin with an underscore. */
#include "io/gltf/extras.h"

#ifdef HAVE_GLTF

#include "io/trimesh/columns.h"

/* 0 for a matrix, or a faulty accessor. */
static uint32_t width_of(const vxsi_gltf *gltf, const json_t *index)
{
    const json_t *entry = NULL;
    if (vxsi_gltf_entry(gltf, "accessors", index, &(size_t){0}, &entry) != VXS_OK) {
        return 0;
    }
    const char *type = json_string_value(json_object_get(entry, "type"));
    for (uint32_t width = 1; type && width <= 4; width++) {
        if (strcmp(type, vxsi_gltf_type_name(width)) == 0) {
            return width;
        }
    }
    return 0;
}

typedef struct extra_list {
    const char *keys[VXSI_GLTF_MOST_EXTRAS];
    uint32_t widths[VXSI_GLTF_MOST_EXTRAS];
    size_t count;
    const char *left_out;
} extra_list;

static const char *name_of_key(const char *key)
{
    return *key == '_' ? key + 1 : VXSI_COLOR_NAME;
}

static void note_extra(extra_list *list, const char *key, uint32_t width)
{
    size_t i = 0;
    while (i < list->count && strcmp(name_of_key(list->keys[i]), name_of_key(key)) != 0) {
        i++;
    }
    if (i == VXSI_GLTF_MOST_EXTRAS || width < (*key == '_' ? 1U : 3U) ||
        (i < list->count && strcmp(list->keys[i], key) != 0)) {
        list->left_out = key;
        return;
    }
    list->count = VXSI_MAX(list->count, i + 1);
    list->keys[i] = key;
    list->widths[i] = VXSI_MAX(list->widths[i], width);
}

static void note_primitive(const vxsi_gltf *gltf, const json_t *primitive, extra_list *list)
{
    json_t *attributes = json_object_get(primitive, "attributes");
    for (void *at = json_object_iter(attributes); at; at = json_object_iter_next(attributes, at)) {
        const char *key = json_object_iter_key(at);
        if (strcmp(key, "COLOR_0") == 0 || (*key == '_' && key[1])) {
            note_extra(list, key, width_of(gltf, json_object_iter_value(at)));
        }
    }
}

vxs_status vxsi_gltf_list_extras(vxsi_gltf *gltf)
{
    extra_list list = {0};
    const json_t *meshes = json_object_get(gltf->json, "meshes");
    for (size_t i = 0; i < json_array_size(meshes); i++) {
        const json_t *primitives = json_object_get(json_array_get(meshes, i), "primitives");
        for (size_t k = 0; k < json_array_size(primitives); k++) {
            note_primitive(gltf, json_array_get(primitives, k), &list);
        }
    }
    for (size_t i = 0; i < list.count; i++) {
        vxs_attribute desc = {.name = name_of_key(list.keys[i]), .channels = list.widths[i]};
        desc.role = vxsi_customary_role(desc);
        VXSI_TRY(vxsi_soup_add_column(gltf->scene.soup, &desc));
        gltf->extra_keys[i] = list.keys[i];
        gltf->scene.extra_width += list.widths[i];
    }
    if (list.left_out) {
        VXSI_SOUP_WARN(gltf->scene.soup,
                       "the attribute %s is left out: only %d scalars and vectors are read",
                       vxsi_quote(list.left_out).text, VXSI_GLTF_MOST_EXTRAS);
    }
    return VXS_OK;
}

/* A faulty attribute does not keep the shape from being read. */
vxs_status vxsi_gltf_open_extras(vxsi_gltf *gltf, const json_t *primitive, uint64_t vertex_count,
                                 vxsi_extra_accessors *extras)
{
    for (size_t i = 0; i < gltf->scene.soup->column_count; i++) {
        const json_t *index =
            json_object_get(json_object_get(primitive, "attributes"), gltf->extra_keys[i]);
        vxsi_column *column = &gltf->scene.soup->columns[i];
        vxsi_accessor *accessor = &extras->accessors[i];
        uint32_t width = index ? width_of(gltf, index) : 0;
        vxs_status status =
            width ? vxsi_accessor_open_values(gltf, index, width, accessor) : VXS_OK;
        VXSI_TRY(status == VXS_ERROR_FORMAT ? VXS_OK : status);
        if (index && (!width || status != VXS_OK || accessor->count != vertex_count)) {
            vxsi_column_spoil(column, "its accessor is faulty");
            accessor->width = 0;
        }
    }
    return VXS_OK;
}

void vxsi_gltf_read_extras(const vxsi_soup *soup, const vxsi_extra_accessors *extras,
                           uint64_t index, float *row)
{
    for (size_t i = 0; i < soup->column_count; i++) {
        const vxs_attribute *desc = &soup->columns[i].attribute->desc;
        const vxsi_accessor *accessor = &extras->accessors[i];
        double values[4];
        if (accessor->width) {
            vxsi_accessor_vector(accessor, index, values);
        }
        for (uint32_t c = 0; c < desc->channels; c++) {
            if (c < accessor->width && accessor->type == VXSI_GLTF_UINT32 && values[c] > 0x1p24) {
                vxsi_column_spoil(&soup->columns[i], "floats would round its integers");
            }
            *row++ = c < accessor->width ? (float)values[c] : (float)(desc->role == VXS_ROLE_COLOR);
        }
    }
}

#endif
