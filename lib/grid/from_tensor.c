/* Scans from tensors, by the rules of dense files, and the tensor that a grid would fill. */
#include "base/boxes.h"
#include "base/options.h"
#include "device/host_memory.h"
#include "device/user_memory.h"
#include "grid/scan_box.h"
#include "grid/tensor.h"
#include "grid/voxels.h"
#include "kernel/element.h"

#include <inttypes.h>

/* The tensor's values in the grid's type, with no gaps. */
typedef struct packed {
    vxs_tensor tensor;
    bool x_fastest;
    vxs_array *array;
    void *host;
    vxsi_claim claim;
} packed;

static void free_packed(packed *self)
{
    vxs_array_release(self->array);
    free(self->host);
    vxsi_claim_release(&self->claim);
    *self = (packed){.claim = {self->claim.devices, 0}};
}

static bool has_no_gaps(const vxs_tensor *tensor, bool first_is_fastest)
{
    int64_t step = 1;
    for (uint32_t i = 0; i < tensor->axes; i++) {
        uint32_t axis = first_is_fastest ? i : tensor->axes - 1 - i;
        if (tensor->shape[axis] > 1 && tensor->strides[axis] != step) {
            return false;
        }
        step *= (int64_t)tensor->shape[axis];
    }
    return true;
}

static vxs_status make_room(vxs_device_mesh *devices, packed *self)
{
    vxs_tensor *tensor = &self->tensor;
    uint64_t count = 1, size = vxs_type_info_of((vxs_type)tensor->type)->size;
    for (uint32_t i = 0; i < tensor->axes; i++) {
        uint32_t axis = self->x_fastest ? i : tensor->axes - 1 - i;
        tensor->strides[axis] = (int64_t)count;
        count *= tensor->shape[axis];
    }
    if (tensor->memory == VXS_MEMORY_DEVICE || vxsi_usable_in_place(devices, tensor->memory)) {
        VXSI_TRY(vxsi_array_create(devices, vxsi_shares_leader(count), size, &self->array));
        tensor->data = vxsi_array_data(self->array, VXSI_LEADER);
        return vxsi_array_expose(self->array, VXSI_LEADER);
    }
    VXSI_TRY(vxsi_claim_scratch(&self->claim, count * size));
    tensor->data = self->host = vxsi_allocate(count, size);
    return self->host ? VXS_OK : VXS_ERROR_MEMORY;
}

static vxs_status pack_as(vxs_device_mesh *devices, const vxs_tensor *tensor, vxs_type type,
                          packed *self, bool *is_exact)
{
    free_packed(self);
    self->tensor = *tensor;
    self->tensor.type = (int)type;
    self->x_fastest = tensor->axes <= 3 && !has_no_gaps(tensor, false) && has_no_gaps(tensor, true);
    *is_exact = true;
    if (tensor->type == (int)type && has_no_gaps(tensor, self->x_fastest)) {
        return VXS_OK;
    }
    VXSI_TRY(make_room(devices, self));
    return vxs_tensor_copy(devices, tensor, &self->tensor, NULL, is_exact);
}

static vxs_status pack(vxs_device_mesh *devices, const vxs_tensor *tensor, packed *self)
{
    bool is_exact = false;
    vxs_type usual = tensor->type == VXS_TYPE_DOUBLE ? VXS_TYPE_DOUBLE : VXS_TYPE_FLOAT;
    vxs_type exact = tensor->type == VXS_TENSOR_UINT64 ? VXS_TYPE_INT64 : (vxs_type)tensor->type;
    VXSI_TRY(pack_as(devices, tensor, usual, self, &is_exact));
    VXSI_TRY(is_exact ? VXS_OK : pack_as(devices, tensor, exact, self, &is_exact));
    return is_exact
               ? VXS_OK
               : VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                           "some values fit neither a float nor an int64, and would be changed");
}

/* NULL for a real type, and for an unknown one. */
static const char *whole_type_name(int type)
{
    const vxs_type_info *info = vxs_type_info_of((vxs_type)type);
    if (type == VXS_TENSOR_UINT64) {
        return "uint64";
    }
    return info && (info->kind == VXS_KIND_INTEGER || type == VXS_TYPE_BOOL) ? info->name : NULL;
}

static vxs_status note_scan(const vxs_tensor *tensor, vxs_box box, vxs_metadata *metadata)
{
    const char *type = whole_type_name(tensor->type);
    VXSI_TRY(type ? vxs_metadata_set(metadata, &(vxs_metadata_entry){VXS_DENSE_TYPE, "string", type,
                                                                     strlen(type)})
                  : VXS_OK);
    VXSI_TRY(tensor->axes == 2 ? vxs_metadata_set(metadata, &(vxs_metadata_entry){VXSI_DENSE_FLAT,
                                                                                  "bool", "\1", 1})
                               : VXS_OK);
    return vxsi_record_scan_box(metadata, box);
}

static vxs_status check_shape(const vxs_tensor *tensor, vxs_box *box, uint32_t *channels)
{
    VXSI_REQUIRE(tensor->axes >= 2,
                 "the array is %u-dimensional; a volume has 3 axes, or 2 for one slice, or 4 with "
                 "channels last",
                 tensor->axes);
    uint64_t shape[VXS_TENSOR_AXES] = {1, 1, 1, 1};
    for (uint32_t axis = 0; axis < tensor->axes; axis++) {
        shape[axis] = tensor->shape[axis];
        VXSI_REQUIRE(shape[axis] && shape[axis] <= INT32_MAX,
                     "the array has an axis of %" PRIu64 " voxels; it must have 1 to %d",
                     shape[axis], INT32_MAX);
    }
    VXSI_REQUIRE(shape[3] <= VXS_MAX_CHANNELS,
                 "the last of 4 axes is the channels, and a grid has at most %d, not %" PRIu64,
                 VXS_MAX_CHANNELS, shape[3]);
    *box = (vxs_box){.max = {(int32_t)shape[0] - 1, (int32_t)shape[1] - 1, (int32_t)shape[2] - 1}};
    *channels = (uint32_t)shape[3];
    return VXS_OK;
}

vxs_status vxsi_make_background(double number, vxs_type type, uint32_t channels, void *value)
{
    const vxs_type_info *info = vxs_type_info_of(type);
    for (size_t c = 0; c < channels; c++) {
        vxsi_element_cast((char *)value + c * info->size, type, &number, VXS_TYPE_DOUBLE);
    }
    double stored = vxsi_element_number(value, type);
    VXSI_REQUIRE(isfinite(stored), "the background is too large for a float");
    VXSI_REQUIRE(info->kind == VXS_KIND_REAL || stored == number,
                 "the values need the type %s, which cannot hold the background", info->name);
    return VXS_OK;
}

static vxs_status build(vxs_device_mesh *devices, const vxs_tensor *tensor, vxs_grid_desc desc,
                        vxs_dense dense, double number, vxs_grid **grid)
{
    __attribute__((cleanup(free_packed))) packed values = {.claim = {devices, 0}};
    VXSI_TRY(pack(devices, tensor, &values));
    _Alignas(double) uint8_t background[VXS_MAX_CHANNELS * sizeof(double)] = {0};
    desc.type = (vxs_type)values.tensor.type;
    desc.background = background;
    desc.half_storage = tensor->type == VXS_TYPE_HALF &&
                        vxsi_half_to_float(vxsi_float_to_half((float)number)) == (float)number;
    VXSI_TRY(vxsi_make_background(number, desc.type, desc.channels, background));
    dense.x_fastest = values.x_fastest;
    return vxs_grid_from_dense(devices, &desc, &dense, values.tensor.data, grid);
}

vxs_status vxs_grid_from_tensor(vxs_device_mesh *device_mesh, const vxs_tensor *tensor,
                                const vxs_from_tensor_options *options, vxs_grid **grid)
{
    VXSI_CLEAR_OUTPUT(grid);
    VXSI_ENTER(device_mesh);
    VXSI_START(vxs_from_tensor_options, ours, options);
    VXSI_REQUIRE(isfinite(ours.background), "the background must be finite");
    uint64_t count = 0;
    VXSI_TRY(vxsi_check_tensor(tensor, &count));
    VXSI_OWNED(vxs_metadata) metadata = NULL;
    VXSI_TRY(vxs_metadata_create(NULL, &metadata));
    vxs_grid_desc desc = {.struct_size = sizeof desc,
                          .grid_class = ours.grid_class,
                          .transform = ours.transform,
                          .metadata = metadata};
    vxs_dense dense = {.struct_size = sizeof dense,
                       .progress = ours.progress,
                       .memory = tensor->memory,
                       .tolerance = ours.tolerance};
    VXSI_TRY(check_shape(tensor, &dense.box, &desc.channels));
    VXSI_TRY(ours.no_box ? VXS_OK : note_scan(tensor, dense.box, metadata));
    desc.name = ours.name ? ours.name : desc.channels > 1 ? "vector" : "density";
    return build(device_mesh, tensor, desc, dense, ours.background, grid);
}

static int first_type(const vxs_grid_desc *desc)
{
    const vxs_metadata_entry *entry = vxs_metadata_find(desc->metadata, VXS_DENSE_TYPE);
    for (int type = 0; entry && type <= VXS_TENSOR_UINT64; type++) {
        if (whole_type_name(type) && strcmp(entry->value, whole_type_name(type)) == 0) {
            return type;
        }
    }
    bool has_halves = desc->half_storage && desc->type == VXS_TYPE_FLOAT &&
                      vxs_metadata_find(desc->metadata, VXS_DENSE_MIN);
    return (int)(has_halves ? VXS_TYPE_HALF : desc->type);
}

vxs_status vxs_grid_tensor_form(const vxs_grid *grid, vxs_tensor_form *form)
{
    VXSI_ENTER_ANY_GRID(grid);
    vxs_tensor_form ours = {.box = {.max = {-1, -1, -1}}, .type = first_type(grid->desc)};
    uint64_t active = 0;
    vxs_box used, recorded;
    VXSI_TRY(vxsi_count_active(grid->topology, &active, &used));
    if (vxsi_recorded_scan_box(grid, &recorded)) {
        ours.box = active ? vxsi_box_union(used, recorded) : recorded;
    } else if (active) {
        ours.box = used;
    }
    ours.is_flat = ours.box.min.z == ours.box.max.z && grid->desc->channels == 1 &&
                   vxs_metadata_find(grid->desc->metadata, VXSI_DENSE_FLAT);
    return VXSI_STRUCT_OUT(form, ours);
}
