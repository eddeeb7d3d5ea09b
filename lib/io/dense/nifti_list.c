/* What a NIfTI header says. */
#include "io/dense/nifti.h"

#ifdef HAVE_NIFTI

#include "base/transform.h"
#include "io/dense/input.h"
#include "io/dense/text.h"

enum { MOST_EXTENSION_BYTES = 1 << 24 };

typedef union any_header {
    nifti_1_header one;
    nifti_2_header two;
    uint32_t size;
    char bytes[sizeof(nifti_2_header)];
} any_header;

const vxsi_nifti_type vxsi_nifti_types[] = {
    {DT_UINT8, {'u', 1}},   {DT_INT8, {'i', 1}},    {DT_UINT16, {'u', 2}}, {DT_INT16, {'i', 2}},
    {DT_UINT32, {'u', 4}},  {DT_INT32, {'i', 4}},   {DT_UINT64, {'u', 8}}, {DT_INT64, {'i', 8}},
    {DT_FLOAT32, {'f', 4}}, {DT_FLOAT64, {'f', 8}}, {DT_RGB24, {'u', 1}},  {0, {0, 0}}};

const char *const vxsi_nifti_time_units[8] = {"", "s", "ms", "us", "Hz", "ppm", "rad/s", ""};

static void widen_header(const nifti_1_header *from, nifti_2_header *to)
{
    bool countable = from->vox_offset >= 0 && from->vox_offset < 0x1p62F;
    *to = (nifti_2_header){.sizeof_hdr = from->sizeof_hdr,
                           .vox_offset = countable ? (int64_t)from->vox_offset : -1};
    VXSI_NIFTI_COPY_HEADER; /* NOLINT(bugprone-signed-char-misuse,cert-str34-c): only low bits count
                             */
}

static vxs_status read_header(vxsi_dense_input *input, vxsi_dense_array *array,
                              nifti_2_header *header)
{
    any_header any = {.bytes = ""};
    VXSI_TRY(vxsi_dense_input_read(input, any.bytes, sizeof any.size));
    array->big_endian = any.size > UINT16_MAX;
    uint32_t size = array->big_endian ? __builtin_bswap32(any.size) : any.size;
    if (size != sizeof any.one && size != sizeof any.two) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "not a NIfTI file");
    }
    VXSI_TRY(vxsi_dense_input_read(input, any.bytes + sizeof any.size, size - sizeof any.size));
    bool is_one = size == sizeof any.one;
    const char *magic = is_one ? any.one.magic : any.two.magic;
    if (memcmp(magic, is_one ? VXSI_NIFTI_MAGIC_1 : VXSI_NIFTI_MAGIC_2,
               sizeof VXSI_NIFTI_MAGIC_1) != 0) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "this is %s header, whose values are in an .img file",
                         memcmp(magic, "ni", 2) == 0 ? "a NIfTI pair's" : "at most an Analyze");
    }
    /* Some writers leave the rest of NIfTI-2's magic number zero. */
    if (!is_one && magic[4] && memcmp(magic, VXSI_NIFTI_MAGIC_2, sizeof any.two.magic) != 0) {
        return VXSI_FAIL_DAMAGED((uint64_t)8,
                                 "the line endings were converted, as if it were text");
    }
    if (array->big_endian) {
        is_one ? nifti_swap_as_nifti1(&any.one) : nifti_swap_as_nifti2(&any.two);
    }
    if (is_one) {
        widen_header(&any.one, header);
    } else {
        *header = any.two;
    }
    return VXS_OK;
}

#define FIELD_OFFSET(header, field)                                                                \
    (uint64_t)((header)->sizeof_hdr == sizeof(nifti_1_header) ? offsetof(nifti_1_header, field)    \
                                                              : offsetof(nifti_2_header, field))

static vxs_status take_type(const nifti_2_header *header, vxsi_dense_array *array)
{
    const vxsi_nifti_type *type = vxsi_nifti_types;
    while (type->code && type->code != header->datatype) {
        type++;
    }
    if (!type->code) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "the NIfTI datatype %d (%s) is not supported",
                         header->datatype, nifti_datatype_string(header->datatype));
    }
    array->number = type->number;
    if (header->datatype == DT_RGB24) {
        array->channels = 3;
        vxsi_note_text(array, FACT_COMPONENTS, VXSI_COLOURS);
        return VXS_OK;
    }
    array->slope = header->scl_slope;
    array->intercept = isfinite(header->scl_inter) ? header->scl_inter : 0;
    array->scaled =
        isfinite(array->slope) && array->slope != 0 && (array->slope != 1 || array->intercept != 0);
    if (array->scaled && array->number.kind != 'f') {
        VXSI_NOTE(array, FACT_NIFTI_SCALE, array->slope, array->intercept);
    }
    return VXS_OK;
}

static vxs_status take_shape(const nifti_2_header *header, vxsi_dense_array *array)
{
    if (header->dim[0] < 1 || header->dim[0] > 7) {
        return VXSI_FAIL_DAMAGED(FIELD_OFFSET(header, dim), "%" PRId64 " dimensions, not 1 to 7",
                                 header->dim[0]);
    }
    uint64_t lengths[8] = {1, 1, 1, 1, 1, 1, 1, 1};
    for (int axis = 1; axis <= header->dim[0]; axis++) {
        int64_t length = header->dim[axis];
        if (length < (axis <= 3)) {
            return VXSI_FAIL_DAMAGED(FIELD_OFFSET(header, dim), "dim[%d] is %" PRId64, axis,
                                     length);
        }
        lengths[axis] = (uint64_t)VXSI_MAX(length, 1);
    }
    memcpy(array->size, lengths + 1, sizeof array->size);
    if (lengths[VXSI_NIFTI_VECTOR_AXIS] == 3 && lengths[6] == 1 && lengths[7] == 1 &&
        array->channels == 1 && header->intent_code != NIFTI_INTENT_SYMMATRIX) {
        array->channels = 3;
        array->channel_axis = 3;
        array->volumes = lengths[4];
        array->volume_run = vxsi_dense_voxel_count(array);
    } else {
        for (int axis = 4; axis < 8; axis++) {
            array->volumes = vxsi_size_product(array->volumes, lengths[axis]);
        }
        if (header->dim[0] > 3 && (header->dim[0] > 4 || array->volumes == 1)) {
            VXSI_NOTE(array, FACT_NIFTI_SHAPE, (double)header->dim[0], (double)lengths[4],
                      (double)lengths[5], (double)lengths[6]);
        }
    }
    if (header->dim[0] < 3) {
        vxsi_note_flag(array, FACT_FLAT);
    }
    return VXS_OK;
}

static const char *unit_of(const nifti_2_header *header)
{
    int code = XYZT_TO_SPACE(header->xyzt_units);
    return code == NIFTI_UNITS_METER    ? "m"
           : code == NIFTI_UNITS_MM     ? "mm"
           : code == NIFTI_UNITS_MICRON ? "um"
                                        : "";
}

/* In millimetres. Without the sform it is the qform, and without that the bare spacing. */
static vxs_transform transform_of(const nifti_2_header *header, bool uses_sform)
{
    vxs_transform transform = vxs_transform_uniform(1);
    double sides[3];
    for (int axis = 0; axis < 3; axis++) {
        double side = fabs(header->pixdim[axis + 1]);
        sides[axis] = axis < header->dim[0] || side > 0 ? side : 1;
        transform.matrix[axis][axis] = sides[axis];
    }
    nifti_dmat44 rotation = nifti_quatern_to_dmat44(
        header->quatern_b, header->quatern_c, header->quatern_d, header->qoffset_x,
        header->qoffset_y, header->qoffset_z, 1, 1, 1, header->pixdim[0] < 0 ? -1 : 1);
    double scale = vxsi_unit_named(unit_of(header)).scale;
    for (int column = 0; column < 4; column++) {
        const double sform[3] = {header->srow_x[column], header->srow_y[column],
                                 header->srow_z[column]};
        for (int row = 0; row < 3; row++) {
            double *entry = &transform.matrix[row][column];
            if (uses_sform) {
                *entry = sform[row];
            } else if (header->qform_code > 0) {
                *entry = rotation.m[row][column] * (column < 3 ? sides[column] : 1);
            }
            *entry = *entry * scale + 0.0; /* which turns -0 into 0 */
        }
    }
    return transform;
}

vxs_transform vxsi_nifti_compose(const double matrix[4][4], const vxs_transform *transform)
{
    vxs_transform product = vxs_transform_uniform(1);
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++) {
            product.matrix[row][column] = column == 3 ? matrix[row][3] : 0;
            for (int i = 0; i < 3; i++) {
                product.matrix[row][column] += matrix[row][i] * transform->matrix[i][column];
            }
        }
    }
    return product;
}

static void note_qform(const nifti_2_header *header, vxsi_dense_array *array)
{
    vxs_transform qform = transform_of(header, false), inverse = vxs_transform_uniform(1);
    vxsi_dense_output whole = {.transform = array->transform};
    memcpy(whole.size, array->size, sizeof whole.size);
    if (vxs_transform_check(&qform) != VXS_OK || vxs_transform_check(&array->transform) != VXS_OK ||
        vxsi_dense_keeps_place(&whole, &qform)) {
        return;
    }
    double matrix[4][4] = {[3][3] = 1};
    memcpy(matrix, qform.matrix, sizeof qform.matrix);
    vxsi_transform_invert(&array->transform, inverse.matrix);
    vxs_transform relation = vxsi_nifti_compose((const double(*)[4])matrix, &inverse);
    memcpy(matrix, relation.matrix, sizeof relation.matrix);
    vxsi_note_numbers(array, FACT_NIFTI_QFORM, (const double *)matrix);
}

static void take_place(const nifti_2_header *header, vxsi_dense_array *array)
{
    static const char *const spaces[] = {"Talairach", "MNI 152", "template"};
    int code = header->sform_code > 0 ? header->sform_code : header->qform_code;
    array->transform = transform_of(header, header->sform_code > 0);
    vxsi_note_text(array, FACT_UNIT, unit_of(header));
    VXSI_NOTE(array, FACT_NIFTI_CODES, VXSI_MAX(header->qform_code, 0),
              VXSI_MAX(header->sform_code, 0));
    if (code >= NIFTI_XFORM_TALAIRACH) {
        vxsi_note_text(array, FACT_NIFTI_SPACE, spaces[VXSI_MIN(code - NIFTI_XFORM_TALAIRACH, 2)]);
    }
    if (header->sform_code > 0 && header->qform_code > 0) {
        note_qform(header, array);
    }
}

static void take_intent(const nifti_2_header *header, vxsi_dense_array *array)
{
    int code = header->intent_code;
    bool has_vectors = array->channel_axis;
    bool has_labels = code == NIFTI_INTENT_LABEL || code == NIFTI_INTENT_NEURONAME;
    if (has_labels) {
        vxsi_note_flag(array, FACT_LABELS);
    } else if (has_vectors && code == NIFTI_INTENT_DISPVECT) {
        vxsi_note_text(array, FACT_VECTOR_TYPE, VXSI_DISPLACEMENTS);
    } else if (has_vectors && code == NIFTI_INTENT_VECTOR) {
        vxsi_note_text(array, FACT_COMPONENTS, VXSI_UNTURNED_LPS);
    } else if (has_vectors && code == NIFTI_INTENT_RGB_VECTOR) {
        vxsi_note_text(array, FACT_COMPONENTS, VXSI_COLOURS);
    } else if (code) {
        VXSI_NOTE(array, FACT_NIFTI_INTENT, code, header->intent_p1, header->intent_p2,
                  header->intent_p3);
    }
    if (has_labels || has_vectors) {
        VXSI_NOTE(array, FACT_NIFTI_KIND, code);
    }
    vxsi_note_field(array, FACT_NIFTI_INTENT_NAME, header->intent_name, sizeof header->intent_name);
}

static void take_timing(const nifti_2_header *header, vxsi_dense_array *array)
{
    const char *unit = vxsi_nifti_time_units[XYZT_TO_TIME(header->xyzt_units) / 8];
    vxsi_note_text(array, FACT_TIME_UNIT, unit);
    bool has_step = header->pixdim[4] != 1 && header->pixdim[4] != 0;
    if (isfinite(header->pixdim[4]) && isfinite(header->toffset) &&
        (has_step || header->toffset != 0 || (array->volumes > 1 && *unit))) {
        VXSI_NOTE(array, FACT_TIME, header->toffset, header->pixdim[4]);
    }
    if (header->dim_info) {
        VXSI_NOTE(array, FACT_NIFTI_ENCODING, (unsigned char)header->dim_info);
    }
    if (header->slice_code || header->slice_duration != 0) {
        VXSI_NOTE(array, FACT_NIFTI_SLICES, header->slice_code, (double)header->slice_start,
                  (double)header->slice_end, header->slice_duration);
    }
}

/* Adds a line to the text. The size is 0 if no extension follows. */
static vxs_status read_extension(vxsi_dense_input *input, bool big_endian, uint64_t room,
                                 vxsi_bytes *text, uint32_t *size)
{
    uint32_t words[2];
    VXSI_TRY(vxsi_dense_input_read(input, words, sizeof words));
    *size = big_endian ? __builtin_bswap32(words[0]) : words[0];
    if (*size < sizeof words || *size > room) {
        *size = 0;
        return VXS_OK;
    }
    VXSI_FREED uint8_t *bytes = NULL;
    size_t length = *size - sizeof words;
    VXSI_TRY(VXSI_NEW(bytes, length));
    VXSI_TRY(vxsi_dense_input_read(input, bytes, length));
    /* The padding comes back when it is written. */
    for (size_t least = length - VXSI_MIN(length, 15U); length > least && !bytes[length - 1];) {
        length--;
    }
    vxsi_put_format(text, "%u:", big_endian ? __builtin_bswap32(words[1]) : words[1]);
    vxsi_put_escaped(text, bytes, length);
    vxsi_put_text(text, "\n");
    return text->status;
}

static vxs_status take_extensions(vxsi_dense_input *input, uint64_t room, vxsi_dense_array *array)
{
    uint8_t extender[VXSI_NIFTI_EXTENDER_BYTES];
    VXSI_TRY(vxsi_dense_input_read(input, extender, sizeof extender));
    if (extender[0] && room > MOST_EXTENSION_BYTES) {
        array->caveat = "its extensions take over 16 MiB, and are left out";
        return VXS_OK;
    }
    VXSI_BYTES text = {0};
    for (uint32_t size = extender[0]; size && room >= 2 * sizeof size; room -= size) {
        VXSI_TRY(read_extension(input, array->big_endian, room, &text, &size));
    }
    vxsi_note_field(array, FACT_NIFTI_EXTENSIONS, (const char *)text.data, text.size);
    return VXS_OK;
}

vxs_status vxsi_nifti_list(vxs_file *file)
{
    vxsi_dense_array *array = NULL;
    VXSI_TRY(vxsi_dense_begin(file, &array));
    array->packing = file->format->always_compressed ? VXSI_GZIP : VXSI_RAW;
    VXSI_DENSE_INPUT input = vxsi_dense_input_at(&file->source, 0, array->packing, 1);
    nifti_2_header header;
    VXSI_TRY(read_header(&input, array, &header));
    VXSI_TRY(take_type(&header, array));
    VXSI_TRY(take_shape(&header, array));
    if (header.vox_offset < 0) {
        return VXSI_FAIL_DAMAGED(FIELD_OFFSET(&header, vox_offset), "vox_offset is no offset");
    }
    /* The standard takes a smaller offset to mean the least possible. */
    int64_t least = header.sizeof_hdr + VXSI_NIFTI_EXTENDER_BYTES;
    int64_t start = VXSI_MAX(header.vox_offset, least);
    *(array->packing == VXSI_GZIP ? &array->skip : &array->offset) = (uint64_t)start;
    VXSI_TRY(take_extensions(&input, (uint64_t)(start - least), array));
    take_place(&header, array);
    take_intent(&header, array);
    take_timing(&header, array);
    vxsi_note_field(array, FACT_DESCRIPTION, header.descrip, sizeof header.descrip);
    vxsi_note_field(array, FACT_NIFTI_AUX_FILE, header.aux_file, sizeof header.aux_file);
    if (header.cal_min != 0 || header.cal_max != 0) {
        VXSI_NOTE(array, FACT_NIFTI_RANGE, header.cal_min, header.cal_max);
    }
    return vxsi_dense_list(file);
}

#endif
