#include "grid/desc.h"

#include "base/options.h"
#include "device/device_mesh.h"

#include <string.h>

size_t vxsi_value_size(const vxs_grid_desc *desc)
{
    return (size_t)desc->channels * desc->element_size;
}

static vxs_status complete_type(vxs_grid_desc *desc)
{
    VXSI_REQUIRE(vxs_type_info_of(desc->type), "unknown value type");
    VXSI_REQUIRE((unsigned)desc->grid_class <= VXS_CLASS_STAGGERED, "unknown grid class");
    VXSI_REQUIRE(desc->channels <= VXS_MAX_CHANNELS, "a grid has at most %d channels, not %u",
                 VXS_MAX_CHANNELS, desc->channels);
    if (desc->type == VXS_TYPE_MASK) {
        VXSI_REQUIRE(desc->channels <= 1, "a mask has one channel, not %u", desc->channels);
        desc->background = NULL;
    }
    uint32_t size = vxs_type_info_of(desc->type)->size;
    VXSI_REQUIRE(!size || !desc->element_size || desc->element_size == size,
                 "an element size of %u does not suit the type, whose size is %u",
                 desc->element_size, size);
    desc->channels = VXSI_MAX(desc->channels, 1);
    desc->element_size = size ? size : desc->element_size;
    VXSI_REQUIRE(desc->element_size >= 1 && desc->element_size <= VXS_MAX_ELEMENT_SIZE,
                 "the element size must be from 1 to %d bytes", VXS_MAX_ELEMENT_SIZE);
    return VXS_OK;
}

vxs_status vxsi_desc_create(const vxs_grid_desc *theirs, vxsi_desc **desc)
{
    VXSI_OWNED(vxsi_desc) created = NULL;
    VXSI_TRY(VXSI_NEW(created, 1));
    created->references = 1;
    vxs_grid_desc *ours = &created->desc;
    VXSI_TRY(VXSI_STRUCT_IN(*ours, theirs));
    VXSI_TRY(complete_type(ours));
    created->transform = ours->transform ? *ours->transform : vxs_transform_uniform(1);
    VXSI_TRY(vxs_transform_check(&created->transform));
    VXSI_TRY(vxs_metadata_create(ours->metadata, &created->metadata));
    created->name = vxsi_duplicate(ours->name, ours->name ? strlen(ours->name) : 0);
    created->background = ours->background ? vxsi_duplicate(ours->background, vxsi_value_size(ours))
                                           : vxsi_allocate(1, vxsi_value_size(ours));
    if (!created->name || !created->background) {
        return VXS_ERROR_MEMORY;
    }
    ours->name = created->name;
    ours->background = created->background;
    ours->transform = &created->transform;
    ours->metadata = created->metadata;
    VXSI_MOVE(*desc, created);
    return VXS_OK;
}

vxs_status vxsi_desc_create_changed(const vxs_grid_desc *theirs, vxsi_desc **desc)
{
    static const char file_prefix[] = "file_";
    VXSI_TRY(vxsi_desc_create(theirs, desc));
    vxs_metadata *metadata = (*desc)->metadata;
    for (size_t i = vxs_metadata_count(metadata); i-- > 0;) {
        const char *name = vxs_metadata_at(metadata, i)->name;
        if (strncmp(name, file_prefix, sizeof file_prefix - 1) == 0 ||
            strcmp(name, "is_saved_as_half_float") == 0 || strcmp(name, "class") == 0 ||
            strcmp(name, VXS_DENSE_TYPE) == 0) {
            vxs_metadata_remove(metadata, name);
        }
    }
    (*desc)->desc.half_storage = false;
    (*desc)->describes_changed_grid = true;
    return VXS_OK;
}

vxs_status vxsi_keep_file_type(const vxs_grid_desc *source, vxs_metadata *metadata)
{
    const vxs_metadata_entry *type = vxs_metadata_find(source->metadata, VXS_DENSE_TYPE);
    return type ? vxs_metadata_set(metadata, type) : VXS_OK;
}

vxsi_desc *vxsi_desc_retain(vxsi_desc *desc)
{
    vxsi_retain(&desc->references);
    return desc;
}

void vxsi_desc_release(vxsi_desc *desc)
{
    if (desc && vxsi_drop(&desc->references)) {
        vxs_metadata_release(desc->metadata);
        free(desc->background);
        free(desc->name);
        free(desc);
    }
}

vxs_status vxsi_desc_plain_tiles(const vxs_grid_desc *desc, char **values)
{
    size_t value_size = vxsi_value_size(desc);
    VXSI_TRY(VXSI_NEW(*values, 2 * value_size));
    memcpy(*values, desc->background, value_size);
    unsigned char *inside = memcpy(*values + value_size, desc->background, value_size);
    for (size_t channel = 0; channel < desc->channels; channel++) {
        vxsi_negate_element(desc->type, inside + channel * desc->element_size);
    }
    return VXS_OK;
}
