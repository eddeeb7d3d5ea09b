/* Checking and listing an array that a header has described. */
#include "grid/desc.h"
#include "grid/scan_box.h"
#include "io/dense/facts.h"
#include "io/dense/input.h"

#include <stdio.h>

enum { DEFLATE_GREATEST_RATIO = 1032, MOST_COPIED_FACT_BYTES = 1 << 26, ENTRY_BYTES = 64 };
enum { MOST_COPIED_ENTRIES = 1 << 24 };

vxs_status vxsi_dense_begin(vxs_file *file, vxsi_dense_array **array)
{
    VXSI_TRY(VXSI_NEW(*array, 1));
    **array = (vxsi_dense_array){.size = {1, 1, 1},
                                 .channels = 1,
                                 .volumes = 1,
                                 .transform = vxs_transform_uniform(1),
                                 .detached.descriptor = -1,
                                 .cache = {.process = getpid(), .lock = PTHREAD_MUTEX_INITIALIZER}};
    file->details = *array;
    return vxs_metadata_create(NULL, &(*array)->facts);
}

void vxsi_dense_close(void *details)
{
    vxsi_dense_array *array = details;
    vxsi_source_close(&array->detached);
    vxs_metadata_release(array->facts);
    vxsi_bytes_free(&array->cache.values);
    if (array->cache.paused) {
        vxsi_dense_input_close(array->cache.paused);
    }
    free(array->cache.paused);
    free(array->decoder_details);
}

const vxsi_source *vxsi_dense_source(const vxs_file *file)
{
    const vxsi_dense_array *array = file->details;
    return array->detached.size ? &array->detached : &file->source;
}

uint64_t vxsi_dense_voxel_count(const vxsi_dense_array *array)
{
    return vxsi_size_product(vxsi_size_product(array->size[0], array->size[1]), array->size[2]);
}

uint64_t vxsi_dense_byte_count(const vxsi_dense_array *array)
{
    return vxsi_size_product(vxsi_size_product(vxsi_dense_voxel_count(array), array->volumes),
                             (uint64_t)array->channels * array->number.size);
}

static vxs_status check_shape(const vxsi_dense_array *array)
{
    for (int axis = 0; axis < 3; axis++) {
        if (!array->size[axis] || array->size[axis] > INT32_MAX) {
            return VXSI_FAIL(VXS_ERROR_FORMAT,
                             "the array has an axis of %" PRIu64 " voxels; it must have 1 to %d",
                             array->size[axis], INT32_MAX);
        }
    }
    if (!array->volumes || array->volumes > VXSI_DENSE_MOST_VOLUMES) {
        return VXSI_FAIL(VXS_ERROR_FORMAT,
                         "the array has %" PRIu64 " volumes; it must have 1 to %d", array->volumes,
                         VXSI_DENSE_MOST_VOLUMES);
    }
    return VXS_OK;
}

static vxs_status check_room(const vxsi_dense_array *array, const vxsi_source *source)
{
    uint64_t stored = source->size - VXSI_MIN(array->offset, source->size), room = stored;
    if (array->packing == VXSI_TEXT) {
        room = vxsi_size_product((stored + 1) / 2, array->number.size);
    } else if (array->packing != VXSI_RAW) {
        room = vxsi_size_product(stored, DEFLATE_GREATEST_RATIO);
    }
    room = VXSI_MIN(room, (uint64_t)INT64_MAX);
    if (array->skip > room || vxsi_dense_byte_count(array) > room - array->skip) {
        return VXSI_FAIL(VXS_ERROR_FORMAT,
                         "truncated or damaged: the header declares %" PRIu64 " x %" PRIu64
                         " x %" PRIu64 " values of %" PRIu64 " bytes, which the %" PRIu64
                         " bytes from byte %" PRIu64 " on cannot hold",
                         array->size[0], array->size[1], array->size[2],
                         array->volumes * array->channels * array->number.size, stored,
                         array->offset);
    }
    return VXS_OK;
}

/* In a long series with a large header, the bulky facts go with the first volume alone. */
static bool is_copied(const vxsi_dense_array *array, uint64_t volume,
                      const vxs_metadata_entry *entry)
{
    enum { ALWAYS_COPIED = 64, SMALL = 256 };
    uint64_t count = vxs_metadata_count(array->facts);
    uint64_t bytes = (ENTRY_BYTES + strlen(entry->name) + entry->size) * array->volumes;
    bool is_bulky = entry->size > SMALL || (vxsi_noted_key(entry) && count > ALWAYS_COPIED);
    return !volume || !is_bulky || bytes * count <= MOST_COPIED_FACT_BYTES;
}

vxs_status vxsi_dense_metadata(const vxsi_dense_array *array, uint64_t volume, bool reversed,
                               vxs_metadata **metadata)
{
    vxs_box box = {.max = {(int32_t)array->size[reversed ? 2 : 0] - 1, (int32_t)array->size[1] - 1,
                           (int32_t)array->size[reversed ? 0 : 2] - 1}};
    VXSI_TRY(vxs_metadata_create(NULL, metadata));
    for (size_t i = 0; i < vxs_metadata_count(array->facts); i++) {
        const vxs_metadata_entry *entry = vxs_metadata_at(array->facts, i);
        VXSI_TRY(is_copied(array, volume, entry) ? vxs_metadata_set(*metadata, entry) : VXS_OK);
    }
    VXSI_TRY(array->volumes > 1 ? vxsi_set_volume_fact(*metadata, volume, array->volumes) : VXS_OK);
    return vxsi_record_scan_box(*metadata, box);
}

static vxs_status list_volume(const vxsi_dense_array *array, uint64_t volume,
                              vxsi_listed_grid *listed)
{
    static const char *const type_names[2][2] = {{"float", "vec3s"}, {"double", "vec3d"}};
    bool is_vector = array->channels > 1;
    const char *type_name = type_names[vxsi_dense_grid_type(array) == VXS_TYPE_DOUBLE][is_vector];
    char name[32];
    snprintf(name, sizeof name, "%s_%" PRIu64, is_vector ? "vector" : "density", volume);
    bool placed = vxs_transform_check(&array->transform) == VXS_OK;
    *listed = (vxsi_listed_grid){
        .name = vxsi_duplicate(name, array->volumes > 1 ? strlen(name) : strcspn(name, "_")),
        .type_name = vxsi_duplicate(type_name, strlen(type_name)),
        .readable = true,
        .transform = placed ? array->transform : vxs_transform_uniform(1)};
    VXSI_TRY(listed->name && listed->type_name ? VXS_OK : VXS_ERROR_MEMORY);
    return vxsi_dense_metadata(array, volume, false, &listed->metadata);
}

vxs_status vxsi_dense_list(vxs_file *file)
{
    vxsi_dense_array *array = file->details;
    VXSI_TRY(array->facts_status);
    VXSI_TRY(check_shape(array));
    VXSI_TRY(array->decoder ? VXS_OK : check_room(array, vxsi_dense_source(file)));
    VXSI_TRY(vxsi_finish_facts(array));
    if (vxs_metadata_count(array->facts) * array->volumes > MOST_COPIED_ENTRIES) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "the header's keys times its volumes exceed %d",
                         MOST_COPIED_ENTRIES);
    }
    VXSI_TRY(VXSI_NEW(file->grids, array->volumes));
    file->grid_count = array->volumes;
    for (uint64_t volume = 0; volume < array->volumes; volume++) {
        VXSI_TRY(list_volume(array, volume, &file->grids[volume]));
    }
    return VXS_OK;
}
