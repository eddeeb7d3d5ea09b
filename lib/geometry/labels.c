/* The name, metadata and voxels of a trimesh. */
#include "geometry/labels.h"

#include "base/options.h"
#include "geometry/attributes.h"

#include <string.h>

void vxsi_labels_release(vxsi_labels *labels)
{
    if (labels) {
        for (int buffer = 0; buffer < VXSI_TRIMESH_BUFFERS; buffer++) {
            vxs_metadata_release(labels->storage[buffer]);
        }
        vxs_metadata_release(labels->metadata);
        vxs_metadata_release(labels->descriptor);
        vxs_array_release(labels->offsets);
        free(labels->name);
        free(labels);
    }
}

static vxs_status replace_metadata(vxs_metadata **ours, const vxs_metadata *theirs)
{
    vxs_metadata_release(*ours);
    *ours = NULL;
    return theirs ? vxs_metadata_create(theirs, ours) : VXS_OK;
}

vxs_status vxsi_trimesh_set_labels(vxs_trimesh *trimesh, const vxs_trimesh_labels *labels)
{
    VXSI_TRY(trimesh->labels ? VXS_OK : VXSI_NEW(trimesh->labels, 1));
    vxsi_labels *ours = trimesh->labels;
    free(ours->name);
    ours->name = labels->name ? vxsi_duplicate(labels->name, strlen(labels->name)) : NULL;
    VXSI_TRY(ours->name || !labels->name ? VXS_OK : VXS_ERROR_MEMORY);
    ours->has_transform = labels->transform != NULL;
    if (labels->transform) {
        ours->transform = *labels->transform;
    }
    return replace_metadata(&ours->metadata, labels->metadata);
}

static vxs_trimesh_labels public_part(const vxsi_labels *labels)
{
    if (!labels) {
        return (vxs_trimesh_labels){0};
    }
    return (vxs_trimesh_labels){.name = labels->name,
                                .metadata = labels->metadata,
                                .transform = labels->has_transform ? &labels->transform : NULL};
}

vxs_status vxsi_trimesh_copy_labels(const vxs_trimesh *from, vxs_trimesh *to)
{
    const vxsi_labels *theirs = from->labels;
    vxsi_labels_release(to->labels);
    to->labels = NULL;
    if (!theirs) {
        return VXS_OK;
    }
    vxs_trimesh_labels named = public_part(theirs);
    VXSI_TRY(vxsi_trimesh_set_labels(to, &named));
    for (int buffer = 0; buffer < VXSI_TRIMESH_BUFFERS; buffer++) {
        VXSI_TRY(replace_metadata(&to->labels->storage[buffer], theirs->storage[buffer]));
    }
    to->labels->offsets = theirs->offsets ? vxsi_array_retain(theirs->offsets) : NULL;
    return replace_metadata(&to->labels->descriptor, theirs->descriptor);
}

vxs_status vxs_trimesh_describe_labels(const vxs_trimesh *trimesh, vxs_trimesh_labels *labels)
{
    VXSI_REQUIRE_POINTER(trimesh);
    vxs_trimesh_labels ours = public_part(trimesh->labels);
    return VXSI_STRUCT_OUT(labels, ours);
}

vxs_status vxs_trimesh_relabel(const vxs_trimesh *trimesh, const vxs_trimesh_labels *labels,
                               vxs_trimesh **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_TRIMESH(trimesh);
    vxs_trimesh_labels ours;
    VXSI_REQUIRE_POINTER(labels);
    VXSI_TRY(VXSI_STRUCT_IN(ours, labels));
    VXSI_TRY(ours.transform ? vxs_transform_check(ours.transform) : VXS_OK);
    VXSI_OWNED(vxs_trimesh) copy = NULL;
    VXSI_TRY(vxsi_trimesh_share(trimesh, &copy));
    VXSI_TRY(vxsi_trimesh_set_labels(copy, &ours));
    VXSI_MOVE(*result, copy);
    return VXS_OK;
}
