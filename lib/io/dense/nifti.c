/* The two NIfTI formats, and writing them. */
#include "io/dense/nifti.h"

#ifdef HAVE_NIFTI

#include "base/transform.h"
#include "io/dense/text.h"
#include "kernel/element.h"

enum { EXTENSION_UNIT = 16 };

/* Metadata may come from anywhere, so a number is clamped to its field. */
static int16_t to_short(double number)
{
    return (int16_t)vxsi_saturate(number, INT16_MIN, INT16_MAX);
}

static void put_field(vxsi_dense_output *output, vxsi_fact fact, char *field, size_t size)
{
    const char *text = vxsi_take_text(output, fact);
    size_t length = strnlen(text, size);
    if (text[length]) {
        VXSI_DENSE_WARN(output, "holds only the first %zu bytes of %s", size,
                        vxsi_quote(text).text);
    }
    for (size_t i = 0; i < length; i++) {
        field[i] = (char)(text[i] == '\n' ? ' ' : text[i]);
    }
}

static vxs_status put_type(vxsi_dense_output *output, nifti_2_header *header)
{
    double scale[2] = {1, 0};
    output->scaled =
        vxsi_take_numbers(output, FACT_NIFTI_SCALE, scale) && output->desc.type == VXS_TYPE_FLOAT;
    output->slope = scale[0];
    output->intercept = scale[1];
    VXSI_TRY(vxsi_dense_choose_number(output, VXSI_USUAL_NUMBERS));
    const vxsi_nifti_type *type = vxsi_nifti_types;
    while (!vxsi_same_number_type(type->number, output->number)) {
        type++;
    }
    bool is_rgb = output->desc.channels == 3 && type->code == DT_UINT8 && !output->scaled &&
                  vxsi_fact_is(output, FACT_COMPONENTS, VXSI_COLOURS) &&
                  !vxsi_find_fact(output, FACT_NIFTI_KIND);
    output->channel_slowest = output->desc.channels == 3 && !is_rgb;
    header->datatype = (int16_t)(is_rgb ? DT_RGB24 : type->code);
    header->bitpix = (int16_t)(is_rgb ? 24 : 8 * output->number.size);
    header->scl_slope = output->scaled ? output->slope : 1;
    header->scl_inter = output->scaled ? output->intercept : 0;
    return VXS_OK;
}

static void put_shape(vxsi_dense_output *output, nifti_2_header *header)
{
    for (int axis = 1; axis < 8; axis++) {
        header->dim[axis] = axis <= 3 ? (int64_t)output->size[axis - 1] : 1;
        header->pixdim[axis] = 1;
    }
    header->dim[0] = output->volumes > 1 ? 4 : vxsi_is_flat(output) ? 2 : 3;
    header->dim[4] = (int64_t)output->volumes;
    double shape[4];
    if (output->channel_slowest) {
        header->dim[0] = VXSI_NIFTI_VECTOR_AXIS;
        header->dim[VXSI_NIFTI_VECTOR_AXIS] = 3;
    } else if (vxsi_take_numbers(output, FACT_NIFTI_SHAPE, shape)) {
        int64_t rest = (int64_t)output->volumes;
        header->dim[0] = vxsi_saturate(shape[0], 4, 7);
        for (int axis = 4; axis < header->dim[0]; axis++) {
            int64_t length = vxsi_saturate(shape[axis - 3], 1, rest);
            header->dim[axis] = rest % length ? 1 : length;
            rest /= header->dim[axis];
        }
        header->dim[header->dim[0]] = rest;
    }
}

/* Returns what the world's lengths are divided by. */
static double put_unit(vxsi_dense_output *output, nifti_2_header *header)
{
    const vxs_metadata_entry *entry = vxsi_find_fact(output, FACT_UNIT);
    vxsi_unit world = vxsi_unit_named(entry                                      ? entry->value
                                      : vxsi_find_fact(output, FACT_NIFTI_CODES) ? ""
                                                                                 : "mm");
    if (world.millimetres == 0) {
        return 1;
    }
    vxsi_take_flag(output, FACT_UNIT);
    double length = world.scale * world.millimetres;
    header->xyzt_units = length < 1      ? NIFTI_UNITS_MICRON
                         : length >= 1e3 ? NIFTI_UNITS_METER
                                         : NIFTI_UNITS_MM;
    return vxsi_unit_divisor(world, vxsi_unit_named(length < 1      ? "um"
                                                    : length >= 1e3 ? "m"
                                                                    : "mm"));
}

/* Returns whether the qform can hold the transform. */
static bool put_qform(const vxs_transform *transform, double divisor, nifti_2_header *header)
{
    double sides[3], quaternion[3], unused[6], mirror = 1;
    vxs_transform_voxel_size(transform, sides);
    nifti_dmat44 rotation = {{{0}}};
    for (int i = 0; i < 9; i++) {
        header->pixdim[1 + i % 3] = sides[i % 3] / divisor;
        rotation.m[i / 3][i % 3] = transform->matrix[i / 3][i % 3] / sides[i % 3];
    }
    header->pixdim[0] = 1;
    if (!vxsi_transform_is_orthogonal(transform)) {
        return false;
    }
    nifti_dmat44_to_quatern(rotation, quaternion, quaternion + 1, quaternion + 2, unused,
                            unused + 1, unused + 2, unused + 3, unused + 4, unused + 5, &mirror);
    header->pixdim[0] = mirror;
    header->quatern_b = quaternion[0];
    header->quatern_c = quaternion[1];
    header->quatern_d = quaternion[2];
    header->qoffset_x = transform->matrix[0][3] / divisor;
    header->qoffset_y = transform->matrix[1][3] / divisor;
    header->qoffset_z = transform->matrix[2][3] / divisor;
    return true;
}

/* Whether pixdim alone places the voxels. */
static bool is_bare(const vxs_transform *transform)
{
    bool bare = true;
    for (int i = 0; i < 12; i++) {
        double entry = transform->matrix[i / 4][i % 4];
        bare &= i / 4 == i % 4 ? entry > 0 : entry == 0;
    }
    return bare;
}

static void put_place(vxsi_dense_output *output, nifti_2_header *header)
{
    const vxs_transform *sform = &output->transform;
    double divisor = put_unit(output, header), relation[4][4];
    double codes[2] = {NIFTI_XFORM_SCANNER_ANAT, NIFTI_XFORM_SCANNER_ANAT};
    vxsi_take_numbers(output, FACT_NIFTI_CODES, codes);
    vxsi_take_flag(output, FACT_NIFTI_SPACE);
    header->qform_code = VXSI_MAX(to_short(codes[0]), 0);
    header->sform_code = VXSI_MAX(to_short(codes[1]), 0);
    if (!header->qform_code && !header->sform_code && !is_bare(sform)) {
        header->qform_code = header->sform_code = NIFTI_XFORM_SCANNER_ANAT;
    }
    vxs_transform qform = *sform;
    if (vxsi_take_numbers(output, FACT_NIFTI_QFORM, (double *)relation) && header->sform_code) {
        qform = vxsi_nifti_compose((const double(*)[4])relation, sform);
    }
    if (vxs_transform_check(&qform) != VXS_OK || !put_qform(&qform, divisor, header)) {
        put_qform(sform, divisor, header);
        header->sform_code = header->sform_code ? header->sform_code : header->qform_code;
        header->qform_code = 0;
    }
    for (int column = 0; column < 4; column++) {
        header->srow_x[column] = sform->matrix[0][column] / divisor;
        header->srow_y[column] = sform->matrix[1][column] / divisor;
        header->srow_z[column] = sform->matrix[2][column] / divisor;
    }
}

/* ITK takes the components of displacements to be RAS, and those of other vectors to be LPS. */
static int vector_intent(vxsi_dense_output *output, double in_file)
{
    if (*vxsi_take_vector_type(output)) {
        return NIFTI_INTENT_DISPVECT;
    }
    if (vxsi_fact_is(output, FACT_COMPONENTS, VXSI_COLOURS)) {
        return NIFTI_INTENT_RGB_VECTOR;
    }
    return in_file == NIFTI_INTENT_NONE ? NIFTI_INTENT_NONE : NIFTI_INTENT_VECTOR;
}

static void put_intent(vxsi_dense_output *output, nifti_2_header *header)
{
    double intent[4] = {0}, kind = -1;
    vxsi_take_numbers(output, FACT_NIFTI_KIND, &kind);
    /* Those from 1004 on tell what the fifth axis holds, so they need all of it. */
    bool has_intent = vxsi_take_numbers(output, FACT_NIFTI_INTENT, intent) &&
                      (intent[0] < NIFTI_INTENT_GENMATRIX || vxsi_holds(output, VXSI_SAME_SERIES));
    if (has_intent) {
        header->intent_code = to_short(intent[0]);
        header->intent_p1 = intent[1];
        header->intent_p2 = intent[2];
        header->intent_p3 = intent[3];
    } else if (output->channel_slowest) {
        header->intent_code = vector_intent(output, kind);
    } else if (vxsi_take_flag(output, FACT_LABELS)) {
        header->intent_code = kind == NIFTI_INTENT_NEURONAME ? (int)kind : NIFTI_INTENT_LABEL;
    }
    put_field(output, FACT_NIFTI_INTENT_NAME, header->intent_name, sizeof header->intent_name);
}

static void put_timing(vxsi_dense_output *output, nifti_2_header *header)
{
    double start = 0, step = 1, encoding = 0, slices[4] = {0};
    const char *unit = "";
    vxsi_take_time(output, &start, &step, &unit);
    header->toffset = start;
    header->pixdim[4] = step;
    for (int code = 1; *unit && code < 8; code++) {
        header->xyzt_units |= strcmp(unit, vxsi_nifti_time_units[code]) == 0 ? 8 * code : 0;
    }
    vxsi_take_numbers(output, FACT_NIFTI_ENCODING, &encoding);
    vxsi_take_numbers(output, FACT_NIFTI_SLICES, slices);
    header->dim_info = (char)to_short(encoding);
    header->slice_code = to_short(slices[0]);
    header->slice_start = to_short(slices[1]);
    header->slice_end = to_short(slices[2]);
    header->slice_duration = slices[3];
}

/* Those of AFNI and CIFTI repeat the geometry and statistics, and would overrule the header's. */
static bool is_stale(const vxsi_dense_output *output, unsigned long code)
{
    bool same = vxsi_holds(output, VXSI_UNTOUCHED | VXSI_SAME_PLACE | VXSI_SAME_SERIES);
    return !same && (code == NIFTI_ECODE_AFNI || code == NIFTI_ECODE_CIFTI);
}

static vxs_status put_extensions(vxsi_dense_output *output, vxsi_bytes *bytes)
{
    static const uint8_t zeros[EXTENSION_UNIT];
    for (const char *line = vxsi_take_text(output, FACT_NIFTI_EXTENSIONS); *line;) {
        char *colon = NULL;
        unsigned long code = strtoul(line, &colon, 10);
        VXSI_BYTES content = {0};
        line = vxsi_put_unescaped(&content, colon + (*colon == ':'));
        VXSI_TRY(content.status);
        size_t used = 2 * sizeof(uint32_t) + content.size,
               size = vxsi_round_up(used, EXTENSION_UNIT);
        if (is_stale(output, code)) {
            VXSI_DENSE_WARN(output, "gets no extension of code %lu, which no longer fits the scan",
                            code);
            continue;
        }
        VXSI_PUT(bytes, uint32_t, size);
        VXSI_PUT(bytes, uint32_t, code);
        vxsi_bytes_put(bytes, content.data, content.size);
        vxsi_bytes_put(bytes, zeros, size - used);
    }
    return bytes->status;
}

static bool fits_version_1(const nifti_2_header *header)
{
    bool fits = true;
    for (int axis = 1; axis < 8; axis++) {
        fits &= header->dim[axis] <= INT16_MAX;
    }
    return fits;
}

static void narrow_header(const nifti_2_header *from, nifti_1_header *to)
{
    *to = (nifti_1_header){.sizeof_hdr = sizeof *to, .regular = 'r', .magic = VXSI_NIFTI_MAGIC_1};
    VXSI_NIFTI_COPY_HEADER;
}

static vxs_status check_floats(const vxsi_dense_output *output, const nifti_2_header *header)
{
    vxs_transform stored = output->transform;
    vxsi_dense_output in_file = *output;
    for (int column = 0; column < 4; column++) {
        const double exact[3] = {header->srow_x[column], header->srow_y[column],
                                 header->srow_z[column]};
        for (int row = 0; row < 3; row++) {
            in_file.transform.matrix[row][column] = exact[row];
            stored.matrix[row][column] = (float)exact[row];
        }
    }
    if (vxs_transform_check(&stored) != VXS_OK) {
        return VXSI_FAIL(VXS_ERROR_RANGE,
                         "NIfTI-1 holds its transform in floats, which cannot express this one");
    }
    if (!vxsi_dense_keeps_place(&in_file, &stored)) {
        VXSI_DENSE_WARN(output,
                        "holds its transform in floats, which moves the voxels of %s; "
                        ".nrrd keeps it",
                        vxsi_quote(output->desc.name).text);
    }
    return VXS_OK;
}

/* All that comes before the values. ITK opens only version 1. */
static vxs_status put_prefix(vxsi_dense_output *output, nifti_2_header *header, vxsi_bytes *bytes)
{
    VXSI_BYTES extensions = {0};
    VXSI_TRY(put_extensions(output, &extensions));
    size_t rest = VXSI_NIFTI_EXTENDER_BYTES + extensions.size;
    if (fits_version_1(header)) {
        VXSI_TRY(check_floats(output, header));
        nifti_1_header narrow;
        narrow_header(header, &narrow);
        narrow.vox_offset = (float)(sizeof narrow + rest);
        VXSI_REQUIRE((size_t)narrow.vox_offset == sizeof narrow + rest,
                     "the extensions are too long");
        vxsi_bytes_put(bytes, &narrow, sizeof narrow);
    } else {
        header->vox_offset = (int64_t)(sizeof *header + rest);
        memcpy(header->magic, VXSI_NIFTI_MAGIC_2, sizeof header->magic);
        vxsi_bytes_put(bytes, header, sizeof *header);
    }
    VXSI_PUT(bytes, uint32_t, extensions.size > 0);
    vxsi_bytes_put(bytes, extensions.data, extensions.size);
    return bytes->status;
}

static vxs_status write_nifti(const vxsi_format *format, vxsi_sink *sink, vxs_grid *const *grids,
                              size_t grid_count, const vxs_write_options *options)
{
    vxsi_dense_output output;
    nifti_2_header header = {.sizeof_hdr = sizeof header};
    VXSI_TRY(vxsi_dense_plan(format, grids, grid_count, options, &output));
    VXSI_TRY(vxsi_dense_require_affine(&output));
    VXSI_TRY(put_type(&output, &header));
    put_shape(&output, &header);
    put_place(&output, &header);
    put_intent(&output, &header);
    put_timing(&output, &header);
    put_field(&output, FACT_DESCRIPTION, header.descrip, sizeof header.descrip);
    put_field(&output, FACT_NIFTI_AUX_FILE, header.aux_file, sizeof header.aux_file);
    double range[2] = {0, 0};
    vxsi_take_numbers(&output, FACT_NIFTI_RANGE, range);
    header.cal_min = range[0];
    header.cal_max = range[1];
    vxsi_warn_of_unnamed_space(&output);
    VXSI_BYTES prefix = {0};
    VXSI_TRY(put_prefix(&output, &header, &prefix));
    return vxsi_dense_write(sink, &output, prefix.data, prefix.size);
}

#define NIFTI_FORMAT                                                                               \
    VXSI_DENSE_FORMAT, .holds_series = true, .list = vxsi_nifti_list, .write = write_nifti
#else
#define NIFTI_FORMAT                                                                               \
    VXSI_DENSE_FORMAT, .missing = "NIfTI needs nifticlib, and this Voxspan was built without it"
#endif

const vxsi_format vxsi_nii_format = {NIFTI_FORMAT, .extension = ".nii"};

const vxsi_format vxsi_nii_gz_format = {NIFTI_FORMAT,
                                        .extension = ".nii.gz",
                                        .magic = "\x1f\x8b",
                                        .magic_size = 2,
                                        .codecs = {[VXS_CODEC_ZIP] = true},
                                        .always_compressed = true};
