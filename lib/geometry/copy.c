/* Copying a trimesh to another device mesh, through two halves of a staging buffer. */
#include "base/options.h"
#include "device/host_memory.h"
#include "device/user_memory.h"
#include "geometry/attributes.h"
#include "geometry/labels.h"

typedef struct copying {
    vxs_device_mesh *devices;
    const vxs_progress *progress;
    vxsi_staging staging;
    uint64_t half; /* of its bytes */
    uint64_t batches;
    uint64_t bytes_done, bytes;
} copying;

static vxs_status create_like(vxs_device_mesh *devices, const vxs_array *model, vxs_array **array)
{
    VXSI_ENTER(devices);
    return vxsi_array_create(devices, vxsi_shares_even(devices, vxsi_array_count(model)),
                             model->element_size, array);
}

/* The copy of the batch before must end before its half of the staging is filled again. */
static vxs_status upload(vxs_array *array, uint64_t first, uint64_t count, const uint8_t *staged)
{
    VXSI_ENTER(array->devices);
    VXSI_TRY(vxsi_order_drain(array->devices));
    return vxsi_array_put(array, first, count, vxsi_place_at(staged, 0, VXS_MEMORY_HOST));
}

static vxs_status copy_array(copying *self, const vxs_array *from, vxs_array **to)
{
    uint64_t run = self->half / from->element_size;
    VXSI_TRY(create_like(self->devices, from, to));
    for (uint64_t first = 0; first < vxsi_array_count(from); first += run) {
        uint64_t count = VXSI_MIN(run, vxsi_array_count(from) - first);
        uint8_t *staged = self->staging.data + self->batches++ % 2 * self->half;
        VXSI_TRY(vxs_array_read(from, first, count, staged, VXS_MEMORY_HOST));
        VXSI_TRY(upload(*to, first, count, staged));
        self->bytes_done += count * from->element_size;
        VXSI_TRY(
            vxsi_progress_report(self->progress, (double)self->bytes_done / (double)self->bytes));
    }
    return VXS_OK;
}

static vxs_status copy_attribute(copying *self, const vxsi_attribute *from, vxs_trimesh *to)
{
    VXSI_OWNED(vxsi_attribute) copy = NULL;
    VXSI_TRY(vxsi_attribute_create(&from->desc, &copy));
    VXSI_TRY(copy_array(self, from->values, &copy->values));
    return vxsi_trimesh_share_attribute(to, copy);
}

static const vxs_array *offsets_of(const vxs_trimesh *trimesh)
{
    return trimesh->labels ? trimesh->labels->offsets : NULL;
}

static vxs_status copy_arrays(copying *self, const vxs_trimesh *from, vxs_trimesh *to)
{
    for (int buffer = 0; buffer < VXSI_TRIMESH_BUFFERS; buffer++) {
        VXSI_TRY(from->buffers[buffer]
                     ? copy_array(self, from->buffers[buffer], &to->buffers[buffer])
                     : VXS_OK);
    }
    for (size_t i = 0; i < from->attribute_count; i++) {
        VXSI_TRY(copy_attribute(self, from->attributes[i], to));
    }
    VXSI_TRY(offsets_of(from) ? copy_array(self, offsets_of(from), &to->labels->offsets) : VXS_OK);
    VXSI_ENTER(self->devices);
    return vxsi_finish(self->devices, VXS_OK);
}

static uint64_t array_bytes(const vxs_array *array)
{
    return array ? vxsi_array_count(array) * array->element_size : 0;
}

static uint64_t trimesh_bytes(const vxs_trimesh *trimesh)
{
    uint64_t bytes = array_bytes(offsets_of(trimesh));
    for (int buffer = 0; buffer < VXSI_TRIMESH_BUFFERS; buffer++) {
        bytes += array_bytes(trimesh->buffers[buffer]);
    }
    for (size_t i = 0; i < trimesh->attribute_count; i++) {
        bytes += array_bytes(trimesh->attributes[i]->values);
    }
    return bytes;
}

static void end_copying(copying *self)
{
    vxsi_staging_release(&self->staging);
}

static vxs_status copy_across(const vxs_trimesh *trimesh, vxs_device_mesh *devices,
                              const vxs_progress *progress, vxs_trimesh **copy)
{
    VXSI_TRY(vxsi_trimesh_create_bare(trimesh, copy));
    __attribute__((cleanup(end_copying)))
    copying self = {devices, progress, .bytes = trimesh_bytes(trimesh)};
    self.half = VXSI_MIN(vxsi_round_up(self.bytes + 1, 8), (uint64_t)VXSI_BATCH_BYTES);
    VXSI_TRY(vxsi_staging_create(devices, 2 * self.half, &self.staging));
    return copy_arrays(&self, trimesh, *copy);
}

vxs_status vxs_trimesh_copy(const vxs_trimesh *trimesh, vxs_device_mesh *device_mesh,
                            const vxs_copy_options *options, vxs_trimesh **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_REQUIRE_POINTER(trimesh);
    VXSI_REQUIRE_POINTER(device_mesh);
    VXSI_START(vxs_copy_options, ours, options);
    VXSI_OWNED(vxs_trimesh) copy = NULL;
    if (device_mesh == vxs_trimesh_device_mesh(trimesh)) {
        copy = vxs_trimesh_retain(trimesh);
    } else {
        VXSI_TRY(copy_across(trimesh, device_mesh, &ours.progress, &copy));
    }
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, copy);
    return VXS_OK;
}
