/* Setting a grid's metadata entries, some of which stand for its name and its class. */
#include "grid/entries.h"

#include <strings.h>

const char *const vxsi_class_names[] = {[VXS_CLASS_UNKNOWN] = "unknown",
                                        [VXS_CLASS_LEVEL_SET] = "level set",
                                        [VXS_CLASS_FOG] = "fog volume",
                                        [VXS_CLASS_STAGGERED] = "staggered"};

/* A grid from a file has the entry, and any other needs none. */
static vxs_status relabel(const vxs_grid *grid, vxs_grid_desc desc, const char *name,
                          const char *text, vxs_grid **result)
{
    VXSI_OWNED(vxs_metadata) metadata = NULL;
    VXSI_TRY(vxs_metadata_create(desc.metadata, &metadata));
    if (vxs_metadata_find(metadata, name)) {
        VXSI_TRY(
            vxs_metadata_set(metadata, &(vxs_metadata_entry){name, "string", text, strlen(text)}));
    }
    desc.metadata = metadata;
    return vxs_grid_relabel(grid, &desc, result);
}

vxs_status vxsi_grid_with_class(const vxs_grid *grid, vxs_grid_class grid_class, vxs_grid **result)
{
    vxs_grid_desc desc = *grid->desc;
    desc.grid_class = grid_class;
    return grid_class == grid->desc->grid_class
               ? vxs_grid_relabel(grid, &desc, result)
               : relabel(grid, desc, "class", vxsi_class_names[grid_class], result);
}

static vxs_status parse_class(const char *text, vxs_grid_class *grid_class)
{
    text = strcmp(text, "level-set") == 0 ? vxsi_class_names[VXS_CLASS_LEVEL_SET]
           : strcmp(text, "fog") == 0     ? vxsi_class_names[VXS_CLASS_FOG]
                                          : text;
    for (*grid_class = 0; *grid_class <= VXS_CLASS_STAGGERED; ++*grid_class) {
        if (strcasecmp(text, vxsi_class_names[*grid_class]) == 0) {
            return VXS_OK;
        }
    }
    return VXSI_FAIL(VXS_ERROR_ARGUMENT, "the class must be level-set, fog, staggered or unknown");
}

static bool is_among(const char *text, const char *const *words)
{
    while (*words && strcmp(text, *words) != 0) {
        words++;
    }
    return *words;
}

static vxs_status check_not_computed(const char *name, const char *text)
{
    static const char *const computed[] = {"file_bbox_max",  "file_bbox_min",    "file_compression",
                                           "file_mem_bytes", "file_voxel_count", NULL};
    VXSI_REQUIRE(!is_among(name, computed), "%s is computed whenever a .vdb file is written", name);
    VXSI_REQUIRE(strcmp(name, "is_saved_as_half_float") != 0,
                 "%s follows from how the file is written; choose that with half=", name);
    VXSI_REQUIRE(!text || strncmp(name, "file_", strlen("file_")) != 0,
                 "names that begin with file_ describe a stored file, and operations drop them; "
                 "choose another");
    return VXS_OK;
}

static vxs_status check_word(const char *name, const char *text)
{
    static const char *const vector_types[] = {"invariant",
                                               "covariant",
                                               "covariant normalize",
                                               "contravariant relative",
                                               "contravariant absolute",
                                               NULL};
    VXSI_REQUIRE(strcmp(name, "vector_type") != 0 || is_among(text, vector_types),
                 "vector_type must be invariant, covariant, covariant normalize, contravariant "
                 "relative or contravariant absolute");
    return strcmp(name, "class") == 0 ? parse_class(text, &(vxs_grid_class){0}) : VXS_OK;
}

/* The type that OpenVDB or Voxspan expects under that name, or NULL. */
static const char *fixed_type(const char *name)
{
    static const char *const types[][2] = {
        {"name", "string"},         {"class", "string"},        {"creator", "string"},
        {"vector_type", "string"},  {"is_local_space", "bool"}, {VXS_DENSE_LABELS, "bool"},
        {VXS_DENSE_TYPE, "string"}, {VXS_DENSE_MIN, "vec3i"},   {VXS_DENSE_MAX, "vec3i"}};
    for (size_t i = 0; i < VXSI_COUNT_OF(types); i++) {
        if (strcmp(name, types[i][0]) == 0) {
            return types[i][1];
        }
    }
    return NULL;
}

vxs_status vxs_metadata_edit(vxs_metadata *metadata, const char *name, const char *type,
                             const char *text)
{
    VXSI_REQUIRE_POINTER(metadata);
    VXSI_REQUIRE(name && *name, "a metadata entry needs a name");
    VXSI_TRY(check_not_computed(name, text));
    if (!text) {
        vxs_metadata_remove(metadata, name);
        return VXS_OK;
    }
    const char *fixed = fixed_type(name);
    VXSI_REQUIRE(!type || !fixed || strcmp(type, fixed) == 0, "%s always has the type %s", name,
                 fixed);
    VXSI_TRY(check_word(name, text));
    const vxs_metadata_entry *old = vxs_metadata_find(metadata, name);
    if (type || fixed || !old) {
        return vxsi_metadata_parse(metadata, name, type ? type : fixed, text);
    }
    vxs_status status = vxsi_metadata_parse(metadata, name, old->type, text);
    return status == VXS_ERROR_ARGUMENT
               ? VXSI_FAIL(status, "%s; an entry keeps its type unless another is given (type=)",
                           vxs_last_error())
               : status;
}

vxs_status vxs_grid_edit_metadata(const vxs_grid *grid, const char *name, const char *type,
                                  const char *text, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_REQUIRE_POINTER(grid);
    vxs_grid_desc desc = *grid->desc;
    VXSI_OWNED(vxs_metadata) metadata = NULL;
    VXSI_TRY(vxs_metadata_create(desc.metadata, &metadata));
    VXSI_TRY(vxs_metadata_edit(metadata, name, type, text));
    if (strcmp(name, "class") == 0) {
        VXSI_TRY(parse_class(text ? text : "unknown", &desc.grid_class));
        return vxsi_grid_with_class(grid, desc.grid_class, result);
    }
    if (strcmp(name, "name") == 0) {
        desc.name = text ? text : "";
        return relabel(grid, desc, name, desc.name, result);
    }
    desc.metadata = metadata;
    return vxs_grid_relabel(grid, &desc, result);
}
