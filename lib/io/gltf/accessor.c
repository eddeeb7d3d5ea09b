#include "io/gltf/accessor.h"

#ifdef HAVE_GLTF

/* What lies after an offset in a buffer view. */
typedef struct span {
    const uint8_t *bytes;
    uint64_t size, stride;
} span;

/* A compressed view may have a plain copy to fall back on, and then its buffer has bytes. */
static vxs_status check_plain(const vxsi_gltf *gltf, const json_t *view)
{
    static const char *const names[] = {"EXT_meshopt_compression", "KHR_meshopt_compression"};
    size_t number = 0;
    const json_t *buffer = NULL;
    VXSI_TRY(vxsi_gltf_entry(gltf, "buffers", json_object_get(view, "buffer"), &number, &buffer));
    for (size_t i = 0; i < VXSI_COUNT_OF(names); i++) {
        if (vxsi_gltf_extension(view, names[i]) && !json_object_get(buffer, "uri")) {
            return VXSI_FAIL_COMPRESSED(names[i]);
        }
    }
    return VXS_OK;
}

static vxs_status read_view(vxsi_gltf *gltf, const json_t *view, span *found)
{
    enum { LONGEST_STRIDE = 252 };
    const vxsi_gltf_buffer *buffer = NULL;
    uint64_t offset = 0;
    VXSI_TRY(check_plain(gltf, view));
    VXSI_TRY(vxsi_gltf_whole(view, "byteOffset", 0, &offset));
    VXSI_TRY(vxsi_gltf_whole(view, "byteLength", VXSI_GLTF_REQUIRED, &found->size));
    VXSI_TRY(vxsi_gltf_whole(view, "byteStride", 0, &found->stride));
    if (found->stride > LONGEST_STRIDE) {
        return VXSI_FAIL_FORMAT("byteStride is more than %d", LONGEST_STRIDE);
    }
    VXSI_TRY(vxsi_gltf_buffer_at(gltf, json_object_get(view, "buffer"), &buffer));
    if (offset + found->size > buffer->size) {
        return VXSI_FAIL_FORMAT("it runs past the end of its buffer");
    }
    found->bytes = buffer->bytes + offset;
    return VXS_OK;
}

/* Finds count elements of a size by an object's bufferView and byteOffset. Without a stride to
 * fill in, they lie end to end. */
static vxs_status locate(vxsi_gltf *gltf, const json_t *object, uint64_t count, size_t size,
                         const uint8_t **bytes, uint64_t *stride)
{
    size_t number = 0;
    const json_t *view = NULL;
    span found = {0};
    uint64_t offset = 0;
    VXSI_TRY(vxsi_gltf_whole(object, "byteOffset", 0, &offset));
    VXSI_TRY(vxsi_gltf_entry(gltf, "bufferViews", json_object_get(object, "bufferView"), &number,
                             &view));
    VXSI_TRY(vxsi_gltf_within(read_view(gltf, view, &found), "bufferViews", number));
    uint64_t step = stride && found.stride ? found.stride : size;
    if (step < size) {
        return VXSI_FAIL_FORMAT("its elements are longer than its view's byteStride");
    }
    if (offset + (count ? (count - 1) * step + size : 0) > found.size) {
        return VXSI_FAIL_FORMAT("its %" PRIu64 " elements run past the end of bufferViews[%zu]",
                                count, number);
    }
    *bytes = found.bytes + offset;
    if (stride) {
        *stride = step;
    }
    return VXS_OK;
}

static vxs_status read_type(const json_t *object, bool is_index, uint64_t *type, size_t *size)
{
    VXSI_TRY(vxsi_gltf_whole(object, "componentType", VXSI_GLTF_REQUIRED, type));
    bool is_unsigned =
        *type == VXSI_GLTF_UINT8 || *type == VXSI_GLTF_UINT16 || *type == VXSI_GLTF_UINT32;
    bool is_signed =
        *type == VXSI_GLTF_INT8 || *type == VXSI_GLTF_INT16 || *type == VXSI_GLTF_FLOAT;
    *size = *type <= VXSI_GLTF_UINT8 ? 1 : *type <= VXSI_GLTF_UINT16 ? 2 : 4;
    return is_unsigned || (is_signed && !is_index)
               ? VXS_OK
               : VXSI_FAIL_FORMAT("componentType %" PRIu64 " is not a type of %s", *type,
                                  is_index ? "index" : "number");
}

static uint32_t sparse_index(const vxsi_accessor *self, uint64_t place)
{
    return vxsi_load_unsigned(self->sparse_indices + place * self->sparse_index_size,
                              self->sparse_index_size);
}

static vxs_status read_sparse(vxsi_gltf *gltf, const json_t *sparse, vxsi_accessor *self)
{
    const json_t *indices = json_object_get(sparse, "indices");
    uint64_t count = 0;
    VXSI_TRY(vxsi_gltf_whole(sparse, "count", VXSI_GLTF_REQUIRED, &count));
    VXSI_TRY(read_type(indices, true, &(uint64_t){0}, &self->sparse_index_size));
    VXSI_TRY(locate(gltf, indices, count, self->sparse_index_size, &self->sparse_indices, NULL));
    VXSI_TRY(locate(gltf, json_object_get(sparse, "values"), count, self->width * self->size,
                    &self->sparse_values, NULL));
    VXSI_TRY(vxsi_gltf_spend(gltf, count));
    for (uint64_t i = 0; i < count; i++) {
        if (sparse_index(self, i) >= self->count ||
            (i && sparse_index(self, i) <= sparse_index(self, i - 1))) {
            return VXSI_FAIL_FORMAT("its sparse indices must rise, and stay below its count");
        }
    }
    self->sparse_count = count;
    return VXS_OK;
}

static vxs_status read_accessor(vxsi_gltf *gltf, const json_t *entry, vxsi_accessor *self)
{
    const char *wanted = vxsi_gltf_type_name(self->width);
    const char *type = json_string_value(json_object_get(entry, "type"));
    const json_t *sparse = json_object_get(entry, "sparse");
    if (!type || strcmp(type, wanted) != 0) {
        return VXSI_FAIL_FORMAT("its type is not %s", wanted);
    }
    VXSI_TRY(read_type(entry, self->is_index, &self->type, &self->size));
    VXSI_TRY(vxsi_gltf_whole(entry, "count", VXSI_GLTF_REQUIRED, &self->count));
    self->is_normalized = json_is_true(json_object_get(entry, "normalized"));
    if (json_object_get(entry, "bufferView")) {
        VXSI_TRY(locate(gltf, entry, self->count, self->width * self->size, &self->bytes,
                        &self->stride));
    }
    return sparse ? read_sparse(gltf, sparse, self) : VXS_OK;
}

static vxs_status open_entry(vxsi_gltf *gltf, const json_t *index, vxsi_accessor *accessor)
{
    size_t number = 0;
    const json_t *entry = NULL;
    VXSI_TRY(vxsi_gltf_entry(gltf, "accessors", index, &number, &entry));
    return vxsi_gltf_within(read_accessor(gltf, entry, accessor), "accessors", number);
}

vxs_status vxsi_accessor_open(vxsi_gltf *gltf, const json_t *index, size_t width,
                              vxsi_accessor *accessor)
{
    *accessor = (vxsi_accessor){.width = width, .is_index = width == 1};
    return open_entry(gltf, index, accessor);
}

vxs_status vxsi_accessor_open_values(vxsi_gltf *gltf, const json_t *index, size_t width,
                                     vxsi_accessor *accessor)
{
    *accessor = (vxsi_accessor){.width = width};
    return open_entry(gltf, index, accessor);
}

const uint8_t *vxsi_sparse_element(const vxsi_accessor *accessor, uint64_t element)
{
    for (uint64_t low = 0, high = accessor->sparse_count; low < high;) {
        uint64_t middle = low + (high - low) / 2, index = sparse_index(accessor, middle);
        if (index == element) {
            return accessor->sparse_values + middle * accessor->width * accessor->size;
        }
        low = index < element ? middle + 1 : low;
        high = index < element ? high : middle;
    }
    return NULL;
}

static double load_integer(const vxsi_accessor *self, const uint8_t *at)
{
    double value = vxsi_load_unsigned(at, self->size);
    double values = (double)(UINT64_C(1) << 8 * self->size), largest = values - 1;
    if (self->type == VXSI_GLTF_INT8 || self->type == VXSI_GLTF_INT16) {
        largest = values / 2 - 1;
        value -= value > largest ? values : 0;
    }
    return self->is_normalized ? VXSI_MAX(value / largest, -1) : value;
}

void vxsi_accessor_vector(const vxsi_accessor *accessor, uint64_t element, double *vector)
{
    const uint8_t *at = vxsi_accessor_element(accessor, element);
    for (size_t i = 0; i < accessor->width; i++, at += accessor->size) {
        if (accessor->type == VXSI_GLTF_FLOAT) {
            float value = 0;
            memcpy(&value, at, sizeof value);
            vector[i] = value;
        } else {
            vector[i] = load_integer(accessor, at);
        }
    }
}

#endif
