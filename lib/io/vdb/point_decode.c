/* Decoding a point grid's attributes. Each page, or run of bare arrays, is a task that writes
 * straight to its leaves' places in the columns. */
#include "io/codec.h"
#include "io/message.h"
#include "io/vdb/point_reader.h"

/* OpenVDB pads fewer bytes than this before it compresses them. */
enum { PADDED_BYTES = 128, BLOSC_SIZE_OFFSET = 4 };

/* The plain bytes are yours to free. */
static vxs_status inflate_chunk(const uint8_t *chunk, size_t size, uint64_t offset,
                                size_t plain_size, uint8_t **plain)
{
    uint32_t stated = 0;
    if (size >= BLOSC_SIZE_OFFSET + sizeof stated) {
        memcpy(&stated, chunk + BLOSC_SIZE_OFFSET, sizeof stated);
    }
    plain_size = plain_size < PADDED_BYTES && stated == PADDED_BYTES ? PADDED_BYTES : plain_size;
    *plain = vxsi_allocate_undefined(plain_size);
    return *plain ? vxsi_decompress(VXS_CODEC_BLOSC, chunk, size, offset, *plain, plain_size)
                  : VXS_ERROR_MEMORY;
}

static int compare_code(const void *code, const void *string)
{
    uint32_t a = *(const uint32_t *)code, b = ((const vxsi_point_string *)string)->code;
    return (a > b) - (a < b);
}

static vxs_status look_up_strings(const vxsi_point_descriptor *descriptor, uint32_t *values,
                                  size_t count, uint64_t offset)
{
    const vxsi_point_string *strings = descriptor->strings;
    for (size_t i = 0; i < count; i++) {
        uint32_t code = values[i];
        const vxsi_point_string *found =
            code < descriptor->string_count && strings[code].code == code
                ? &strings[code]
                : bsearch(&code, strings, descriptor->string_count, sizeof *strings, compare_code);
        if (!found) {
            return VXSI_FAIL_DAMAGED(offset, "a point has string %u, which its grid lacks", code);
        }
        values[i] = found->position;
    }
    return VXS_OK;
}

static void decode_groups(const vxsi_point_leaf *leaf, uint32_t slot, const uint8_t *stored,
                          bool is_uniform)
{
    for (uint32_t i = 0; i < leaf->descriptor->group_count; i++) {
        const vxsi_point_group *group = &leaf->descriptor->groups[i];
        uint8_t *values = group->column->values + leaf->first_point;
        uint32_t bit = group->number % VXSI_GROUPS_PER_ARRAY;
        for (size_t point = 0; group->slot == slot && point < leaf->point_count; point++) {
            values[point] = stored[is_uniform ? 0 : point] >> bit & 1;
        }
    }
}

static vxs_status decode_values(const vxsi_point_leaf *leaf, const vxsi_point_field *field,
                                const uint8_t *stored, bool is_uniform, uint64_t offset)
{
    const vxsi_point_column *column = field->column;
    uint8_t *values = column->values + leaf->first_point * column->array->element_size;
    size_t count = (size_t)leaf->point_count * column->stride, decoded = is_uniform ? 1 : count;
    size_t size = vxsi_point_value_size(field->type);
    vxsi_point_decode(field->type, stored, decoded, values);
    if (field->type->method == VXSI_POINT_STRINGS) {
        VXSI_TRY(look_up_strings(leaf->descriptor, (void *)values, decoded, offset));
    }
    if (decoded < count) {
        vxsi_repeat(values + size, count - 1, values, size);
    }
    return VXS_OK;
}

/* The bytes begin with the array's flag, if it has one. */
static vxs_status decode_array(const vxsi_point_leaf *leaf, uint32_t slot,
                               const vxsi_point_array *array, const uint8_t *stored,
                               uint64_t offset)
{
    const vxsi_point_field *field = &leaf->descriptor->fields[slot];
    VXSI_FREED uint8_t *plain = NULL;
    if (vxsi_point_array_has_flag(array)) {
        uint64_t size = (uint64_t)array->length * array->stride * field->type->stored_size;
        uint8_t is_compressed = *stored++;
        if (is_compressed > 1 || (!is_compressed && size != array->bytes)) {
            return VXSI_FAIL_DAMAGED(offset, "the attribute %s has the wrong size or flag",
                                     vxsi_quote(field->name).text);
        }
        VXSI_TRY(is_compressed ? inflate_chunk(stored, array->bytes, offset, size, &plain)
                               : VXS_OK);
        stored = plain ? plain : stored;
    }
    bool is_uniform = array->storage & VXSI_ARRAY_UNIFORM;
    if (field->column) {
        return decode_values(leaf, field, stored, is_uniform, offset);
    }
    decode_groups(leaf, slot, stored, is_uniform);
    return VXS_OK;
}

static bool is_wanted(const vxsi_point_leaf *leaf, uint32_t slot)
{
    const vxsi_point_column *column = leaf->descriptor->fields[slot].column;
    return leaf->point_count && !(column && column->flaw);
}

static vxs_status decode_piece(void *context, uint64_t number)
{
    const vxsi_point_reader *reader = context;
    const vxsi_point_piece *piece = &reader->layout.pieces[number];
    VXSI_CURSOR cursor =
        vxsi_cursor_at(&reader->file->source, piece->offset, piece->offset + piece->bytes, 0);
    VXSI_FREED uint8_t *plain = NULL;
    const uint8_t *next = NULL;
    VXSI_TRY(vxsi_cursor_take(&cursor, piece->bytes, &next));
    if (piece->plain_bytes) {
        VXSI_TRY(inflate_chunk(next, piece->bytes, piece->offset, piece->plain_bytes, &plain));
        next = plain;
    }
    for (size_t i = piece->first_leaf; i < piece->end_leaf; i++) {
        const vxsi_point_leaf *leaf = &reader->layout.leaves[i];
        const vxsi_point_array *array = vxsi_point_array_of(&reader->layout, leaf, piece->slot);
        if (array && is_wanted(leaf, piece->slot)) {
            VXSI_TRY(decode_array(leaf, piece->slot, array, next, piece->offset));
        }
        next += array ? array->bytes + vxsi_point_array_has_flag(array) : 0;
    }
    return VXS_OK;
}

/* Each thread holds a piece as it is stored, and as it is decompressed. */
static uint64_t scratch_bytes(const vxsi_point_layout *layout)
{
    uint64_t largest = 0;
    for (size_t i = 0; i < layout->piece_count; i++) {
        largest = VXSI_MAX(largest, layout->pieces[i].bytes + layout->pieces[i].plain_bytes);
    }
    return largest * VXSI_MIN(layout->claim.devices->threads.count, layout->piece_count);
}

vxs_status vxsi_point_decode_columns(vxsi_point_reader *reader)
{
    const vxsi_point_layout *layout = &reader->layout;
    VXSI_CLAIM scratch = {layout->claim.devices, 0};
    VXSI_TRY(vxsi_claim_scratch(&scratch, scratch_bytes(layout)));
    return vxsi_point_tasks(&scratch.devices->threads, layout->progress, (double[]){0.1, 0.8},
                            layout->piece_count, decode_piece, reader);
}
