/* Encoding the leaves into the buffer, a batch at a time. */
#include "io/nvdb/quantize.h"
#include "io/nvdb/writer.h"
#include "io/tasks.h"
#include "kernel/half.h"

#include <voxspan/read.h>

typedef struct leaf_batch {
    vxsi_nvdb_writer *writer;
    uint64_t first, count;
    size_t leaf_bytes, stride; /* of one channel: a leaf's, and the batch's */
    uint8_t *elements;
    vxs_mask *masks;
    vxsi_nvdb_codes *codes; /* NULL unless quantising */
    struct encoded_leaf {
        uint64_t offset;
        vxsi_nvdb_summary summary;
    } * leaves;
} leaf_batch;

static void free_batch(leaf_batch *batch)
{
    free(batch->elements);
    free(batch->masks);
    free(batch->codes);
    free(batch->leaves);
}

void vxsi_nvdb_widen(const vxsi_nvdb_writer *writer, const uint8_t *elements, uint32_t count,
                     uint8_t *stored, size_t stride)
{
    size_t size = writer->desc.element_size;
    vxs_type from = writer->desc.type;
    if (from == writer->type->element && stride == size) {
        memcpy(stored, elements, count * size);
        return;
    }
    for (const uint8_t *end = elements + count * size; elements < end; elements += size) {
        if (from == VXS_TYPE_HALF) {
            uint16_t half = 0;
            memcpy(&half, elements, sizeof half);
            memcpy(stored, &(float){vxsi_half_to_float(half)}, sizeof(float));
        } else if (from == VXS_TYPE_INT32) {
            int32_t integer = 0;
            memcpy(&integer, elements, sizeof integer);
            memcpy(stored, &(double){integer}, sizeof(double));
        } else if (from == VXS_TYPE_FLOAT) {
            memcpy(stored, elements, sizeof(float));
        } else {
            memcpy(stored, elements, sizeof(double));
        }
        stored += stride;
    }
}

static uint64_t task_end(const leaf_batch *batch, uint64_t task)
{
    return VXSI_MIN((task + 1) * VXSI_NVDB_TASK_LEAVES, batch->count);
}

static vxs_status quantize_leaves(void *context, uint64_t task)
{
    const leaf_batch *batch = context;
    const vxsi_nvdb_writer *writer = batch->writer;
    vxsi_nvdb_quantizer quantizer = {writer->type->code,
                                     writer->desc.grid_class == VXS_CLASS_LEVEL_SET,
                                     writer->options->max_error};
    for (uint64_t i = task * VXSI_NVDB_TASK_LEAVES; i < task_end(batch, task); i++) {
        float values[VXS_LEAF_VOXELS];
        memcpy(values, batch->elements + i * batch->leaf_bytes, sizeof values);
        vxs_status status =
            vxsi_nvdb_quantize(&quantizer, values, &batch->masks[i], &batch->codes[i]);
        if (status != VXS_OK) {
            vxs_coord at = writer->origins[batch->first + i];
            return VXSI_FAIL(status, "%s, in the leaf at (%d, %d, %d)", vxs_last_error(), at.x,
                             at.y, at.z);
        }
    }
    return VXS_OK;
}

/* Stores all that follows the leaf's mask. */
static vxsi_nvdb_summary encode_values(const leaf_batch *batch, uint64_t i, uint8_t *leaf)
{
    const vxsi_nvdb_writer *writer = batch->writer;
    const vxsi_nvdb_type *type = writer->type;
    const vxs_mask *active = &batch->masks[i];
    vxs_coord origin = writer->origins[batch->first + i];
    const uint8_t *elements = batch->elements + i * batch->leaf_bytes;
    uint8_t *body = leaf + writer->shape.leaf.body;
    if (batch->codes) {
        float values[VXS_LEAF_VOXELS];
        vxsi_nvdb_codes_values(&batch->codes[i], values);
        vxsi_nvdb_summary summary = vxsi_nvdb_summarize_leaf(type, origin, active, values);
        vxsi_nvdb_codes_store(&batch->codes[i], &summary, active, leaf);
        return summary;
    }
    if (type->stored_size == 1) {
        for (uint32_t bit = 0; type->code == VXSI_NVDB_BOOL && bit < VXS_LEAF_VOXELS; bit++) {
            body[bit / 8] |= (uint8_t)((elements[bit] != 0) << bit % 8);
        }
        return vxsi_nvdb_summarize_leaf(type, origin, active, elements);
    }
    for (size_t channel = 0; channel < type->channels; channel++) {
        vxsi_nvdb_widen(writer, elements + channel * batch->stride, VXS_LEAF_VOXELS,
                        body + channel * type->stored_size, writer->shape.value_size);
    }
    vxsi_nvdb_summary summary = vxsi_nvdb_summarize_leaf(type, origin, active, body);
    vxsi_nvdb_summary_store(&summary, &writer->shape, &writer->shape.leaf, leaf);
    return summary;
}

static vxs_status encode_leaves(void *context, uint64_t task)
{
    const leaf_batch *batch = context;
    const vxsi_nvdb_writer *writer = batch->writer;
    for (uint64_t i = task * VXSI_NVDB_TASK_LEAVES; i < task_end(batch, task); i++) {
        struct encoded_leaf *encoded = &batch->leaves[i];
        encoded->summary = encode_values(batch, i, writer->buffer + encoded->offset);
        vxsi_nvdb_leaf leaf = {.low = writer->origins[batch->first + i], .active = batch->masks[i]};
        if (encoded->summary.count) {
            vxs_box box = encoded->summary.box;
            leaf.low = box.min;
            leaf.extent[0] = (uint8_t)(box.max.x - box.min.x);
            leaf.extent[1] = (uint8_t)(box.max.y - box.min.y);
            leaf.extent[2] = (uint8_t)(box.max.z - box.min.z);
            leaf.flags = VXSI_NVDB_NODE_HAS_BOX;
        }
        if (writer->type->code == VXSI_NVDB_FPN) {
            leaf.flags |= (uint8_t)(batch->codes[i].width << VXSI_NVDB_WIDTH_SHIFT);
        }
        memcpy(writer->buffer + encoded->offset, &leaf, sizeof leaf);
    }
    return VXS_OK;
}

static vxs_status add_batch(leaf_batch *batch)
{
    vxsi_nvdb_writer *writer = batch->writer;
    VXSI_TRY(vxs_grid_read_leaves(writer->grid, batch->first, batch->count, NULL, batch->masks));
    for (uint32_t channel = 0; channel < writer->type->channels; channel++) {
        VXSI_TRY(vxs_grid_read_values(writer->grid, channel, batch->first, batch->count,
                                      batch->elements + channel * batch->stride));
    }
    uint64_t tasks = vxsi_divide_up(batch->count, VXSI_NVDB_TASK_LEAVES);
    VXSI_TRY(batch->codes ? vxsi_run_tasks(writer->threads, tasks, quantize_leaves, batch)
                          : VXS_OK);
    for (uint64_t i = 0; i < batch->count; i++) {
        batch->leaves[i].offset = writer->size;
        if (batch->codes) {
            writer->size += vxsi_nvdb_quantized_size(batch->codes[i].width);
            writer->error = VXSI_MAX(writer->error, batch->codes[i].error);
        } else {
            writer->size += writer->shape.leaf.size;
        }
    }
    VXSI_TRY(vxsi_run_tasks(writer->threads, tasks, encode_leaves, batch));
    for (uint64_t i = 0; i < batch->count; i++) {
        vxsi_nvdb_link(writer, VXS_LEVEL_LOWER, writer->origins[batch->first + i],
                       batch->leaves[i].offset, &batch->leaves[i].summary);
    }
    return VXS_OK;
}

vxs_status vxsi_nvdb_add_leaves(vxsi_nvdb_writer *writer)
{
    uint64_t total = writer->leaf_count;
    uint64_t capacity = VXSI_MIN(vxsi_batch_tasks(writer->threads) * VXSI_NVDB_TASK_LEAVES, total);
    __attribute__((cleanup(free_batch))) leaf_batch batch = {
        .writer = writer, .leaf_bytes = (size_t)VXS_LEAF_VOXELS * writer->desc.element_size};
    batch.stride = capacity * batch.leaf_bytes;
    VXSI_TRY(VXSI_NEW(batch.elements, batch.stride * writer->type->channels));
    VXSI_TRY(VXSI_NEW(batch.masks, capacity));
    VXSI_TRY(VXSI_NEW(batch.leaves, capacity));
    VXSI_TRY(vxsi_nvdb_is_quantized(writer->type->code) ? VXSI_NEW(batch.codes, capacity) : VXS_OK);
    for (; batch.first < total; batch.first += capacity) {
        VXSI_TRY(vxsi_nvdb_report(writer, 0.5 * (double)batch.first / (double)total));
        batch.count = VXSI_MIN(capacity, total - batch.first);
        VXSI_TRY(add_batch(&batch));
    }
    if (writer->type->code == VXSI_NVDB_FPN && writer->error > writer->options->max_error) {
        /* The factor makes three digits round up, so that the figure will do as a limit. */
        return VXSI_FAIL(VXS_ERROR_RANGE,
                         "a largest error of %g is out of reach; the least that 16 bits allow is "
                         "%.3g",
                         writer->options->max_error, writer->error * 1.006);
    }
    return VXS_OK;
}
