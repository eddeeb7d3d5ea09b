/* NIfTI-1 and NIfTI-2 in one file. Only those calls of nifticlib are used that work on the caller's
 * structs: the others open paths, or print when they cannot allocate. */
#include "io/dense/input.h"

#ifdef HAVE_NIFTI

#include "base/transform.h"

#include <nifti2_io.h>

#define MAGIC_1 "n+1"
#define MAGIC_2 "n+2\0\r\n\032\n"
enum { EXTENDER_BYTES = 4, VECTOR_AXIS = 5 };

typedef union any_header {
    nifti_1_header one;
    nifti_2_header two;
    uint32_t size;
    char bytes[sizeof(nifti_2_header) + EXTENDER_BYTES];
} any_header;

static const struct datatype {
    int code;
    vxsi_number_type number;
} datatypes[] = {{DT_UINT8, {'u', 1}},   {DT_INT8, {'i', 1}},   {DT_UINT16, {'u', 2}},
                 {DT_INT16, {'i', 2}},   {DT_UINT32, {'u', 4}}, {DT_INT32, {'i', 4}},
                 {DT_UINT64, {'u', 8}},  {DT_INT64, {'i', 8}},  {DT_FLOAT32, {'f', 4}},
                 {DT_FLOAT64, {'f', 8}}, {DT_UINT8, {'b', 1}},  {DT_RGB24, {'u', 1}}};

/* The fields that reading needs. */
static nifti_2_header widen_header(const nifti_1_header *one)
{
    bool countable = one->vox_offset >= 0 && one->vox_offset < 0x1p62F;
    nifti_2_header two = {.sizeof_hdr = one->sizeof_hdr,
                          .datatype = one->datatype,
                          .vox_offset = countable ? (int64_t)one->vox_offset : -1,
                          .scl_slope = one->scl_slope,
                          .scl_inter = one->scl_inter,
                          .qform_code = one->qform_code,
                          .sform_code = one->sform_code,
                          .quatern_b = one->quatern_b,
                          .quatern_c = one->quatern_c,
                          .quatern_d = one->quatern_d,
                          .qoffset_x = one->qoffset_x,
                          .qoffset_y = one->qoffset_y,
                          .qoffset_z = one->qoffset_z,
                          .xyzt_units = (unsigned char)one->xyzt_units};
    for (int i = 0; i < 8; i++) {
        two.dim[i] = one->dim[i];
        two.pixdim[i] = one->pixdim[i];
    }
    for (int i = 0; i < 4; i++) {
        two.srow_x[i] = one->srow_x[i];
        two.srow_y[i] = one->srow_y[i];
        two.srow_z[i] = one->srow_z[i];
    }
    return two;
}

static vxs_status read_header(const vxs_file *file, vxsi_dense_array *array, nifti_2_header *header)
{
    __attribute__((cleanup(vxsi_dense_input_close))) vxsi_dense_input input =
        vxsi_dense_input_at(&file->source, 0, array->packing, 1);
    any_header any = {.bytes = ""};
    VXSI_TRY(vxsi_dense_input_read(&input, any.bytes, sizeof any.size));
    array->big_endian = any.size > UINT16_MAX;
    uint32_t size = array->big_endian ? __builtin_bswap32(any.size) : any.size;
    if (size != sizeof any.one && size != sizeof any.two) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "not a NIfTI file");
    }
    VXSI_TRY(vxsi_dense_input_read(&input, any.bytes + sizeof any.size, size - sizeof any.size));
    bool is_one = size == sizeof any.one;
    const char *magic = is_one ? any.one.magic : any.two.magic;
    if (memcmp(magic, is_one ? MAGIC_1 : MAGIC_2, sizeof MAGIC_1) != 0) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "this is %s header, whose values are in an .img file",
                         memcmp(magic, "ni", 2) == 0 ? "a NIfTI pair's" : "at most an Analyze");
    }
    /* Some writers leave the rest of NIfTI-2's magic number zero. */
    if (!is_one && magic[4] && memcmp(magic, MAGIC_2, sizeof any.two.magic) != 0) {
        return VXSI_FAIL_DAMAGED((uint64_t)8,
                                 "the line endings were converted, as if it were text");
    }
    if (array->big_endian) {
        is_one ? nifti_swap_as_nifti1(&any.one) : nifti_swap_as_nifti2(&any.two);
    }
    *header = is_one ? widen_header(&any.one) : any.two;
    return VXS_OK;
}

#define FIELD_OFFSET(header, field)                                                                \
    (uint64_t)((header)->sizeof_hdr == sizeof(nifti_1_header) ? offsetof(nifti_1_header, field)    \
                                                              : offsetof(nifti_2_header, field))

static vxs_status take_type(const nifti_2_header *header, vxsi_dense_array *array)
{
    for (size_t i = 0; i < VXSI_COUNT_OF(datatypes) && !array->number.size; i++) {
        array->number = datatypes[i].code == header->datatype ? datatypes[i].number : array->number;
    }
    if (!array->number.size) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "the NIfTI datatype %d (%s) is not supported",
                         header->datatype, nifti_datatype_string(header->datatype));
    }
    array->channels = header->datatype == DT_RGB24 ? 3 : 1;
    array->slope = header->scl_slope;
    array->intercept = isfinite(header->scl_inter) ? header->scl_inter : 0;
    array->scaled = header->datatype != DT_RGB24 && isfinite(array->slope) && array->slope != 0 &&
                    (array->slope != 1 || array->intercept != 0);
    return VXS_OK;
}

static vxs_status take_shape(const nifti_2_header *header, vxsi_dense_array *array)
{
    if (header->dim[0] < 1 || header->dim[0] > 7) {
        return VXSI_FAIL_DAMAGED(FIELD_OFFSET(header, dim), "%" PRId64 " dimensions, not 1 to 7",
                                 header->dim[0]);
    }
    for (int axis = 1; axis <= header->dim[0]; axis++) {
        int64_t length = header->dim[axis];
        if (length < (axis <= 3)) {
            return VXSI_FAIL_DAMAGED(FIELD_OFFSET(header, dim), "dim[%d] is %" PRId64, axis,
                                     length);
        }
        if (axis <= 3) {
            array->size[axis - 1] = (uint64_t)length;
        } else if (axis == VECTOR_AXIS && length == 3 && array->channels == 1) {
            array->channels = 3;
            array->channel_axis = 3;
        } else if (length > 1) {
            return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                             "dim[%d] is %" PRId64 "%s; only one volume of numbers or of 3-vectors "
                             "can be read",
                             axis, length, axis == 4 ? ", a time axis" : "");
        }
    }
    return VXS_OK;
}

/* In millimetres. The sform comes before the qform, and that before the bare spacing. */
static vxs_transform transform_of(const nifti_2_header *header)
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
    int units = XYZT_TO_SPACE(header->xyzt_units);
    double scale = units == NIFTI_UNITS_METER ? 1e3 : units == NIFTI_UNITS_MICRON ? 1e-3 : 1;
    for (int column = 0; column < 4; column++) {
        const double sform[3] = {header->srow_x[column], header->srow_y[column],
                                 header->srow_z[column]};
        for (int row = 0; row < 3; row++) {
            double *entry = &transform.matrix[row][column];
            if (header->sform_code > 0) {
                *entry = sform[row];
            } else if (header->qform_code > 0) {
                *entry = rotation.m[row][column] * (column < 3 ? sides[column] : 1);
            }
            *entry = *entry * scale + 0.0; /* which turns -0 into 0 */
        }
    }
    return transform;
}

static vxs_status list_nifti(vxs_file *file)
{
    vxsi_dense_array *array = NULL;
    VXSI_TRY(vxsi_dense_begin(file, &array));
    array->packing = file->format->always_compressed ? VXSI_GZIP : VXSI_RAW;
    nifti_2_header header;
    VXSI_TRY(read_header(file, array, &header));
    VXSI_TRY(take_type(&header, array));
    VXSI_TRY(take_shape(&header, array));
    if (header.vox_offset < 0) {
        return VXSI_FAIL_DAMAGED(FIELD_OFFSET(&header, vox_offset), "vox_offset is no offset");
    }
    /* The standard takes a smaller offset to mean the least possible. */
    uint64_t start = (uint64_t)VXSI_MAX(header.vox_offset, header.sizeof_hdr + EXTENDER_BYTES);
    *(array->packing == VXSI_GZIP ? &array->skip : &array->offset) = start;
    array->transform = transform_of(&header);
    return vxsi_dense_list(file);
}

static void place_image(const vxs_transform *transform, nifti_image *image)
{
    double sides[3], unused[6];
    vxs_transform_voxel_size(transform, sides);
    image->dx = sides[0];
    image->dy = sides[1];
    image->dz = sides[2];
    image->sform_code = NIFTI_XFORM_SCANNER_ANAT;
    memcpy(image->sto_xyz.m, transform->matrix, sizeof transform->matrix);
    image->qfac = 1;
    if (!vxsi_transform_is_orthogonal(transform)) {
        return;
    }
    nifti_dmat44 rotation = {{{0}}};
    for (int i = 0; i < 9; i++) {
        rotation.m[i / 3][i % 3] = transform->matrix[i / 3][i % 3] / sides[i % 3];
    }
    nifti_dmat44_to_quatern(rotation, &image->quatern_b, &image->quatern_c, &image->quatern_d,
                            unused, unused + 1, unused + 2, unused + 3, unused + 4, unused + 5,
                            &image->qfac);
    image->qform_code = NIFTI_XFORM_SCANNER_ANAT;
    image->qoffset_x = transform->matrix[0][3];
    image->qoffset_y = transform->matrix[1][3];
    image->qoffset_z = transform->matrix[2][3];
}

static bool fits_version_1(const vxsi_dense_output *output)
{
    vxs_transform stored = output->transform;
    bool fits = true;
    for (int row = 0; row < 3; row++) {
        fits &= output->size[row] <= INT16_MAX;
        for (int column = 0; column < 4; column++) {
            stored.matrix[row][column] = (float)stored.matrix[row][column];
        }
    }
    return fits && vxsi_dense_keeps_place(output, &stored);
}

static vxs_status write_nifti(vxsi_sink *sink, vxs_grid *const *grids, size_t grid_count,
                              const vxs_write_options *options)
{
    const vxsi_format *format =
        options->codec == VXS_CODEC_ZIP ? &vxsi_nii_gz_format : &vxsi_nii_format;
    vxsi_dense_output output;
    VXSI_TRY(vxsi_dense_plan(format, grids, grid_count, options, &output));
    VXSI_TRY(vxsi_dense_require_affine(&output));
    output.channel_slowest = true;
    bool is_one = fits_version_1(&output), is_vector = output.desc.channels > 1;
    size_t size = (is_one ? sizeof(nifti_1_header) : sizeof(nifti_2_header)) + EXTENDER_BYTES;
    nifti_image image = {.ndim = is_vector ? VECTOR_AXIS : 3,
                         .nx = (int64_t)output.size[0],
                         .ny = (int64_t)output.size[1],
                         .nz = (int64_t)output.size[2],
                         .nt = 1,
                         .nu = output.desc.channels,
                         .nv = 1,
                         .nw = 1,
                         .dt = 1,
                         .du = 1,
                         .dv = 1,
                         .dw = 1,
                         .nbyper = output.number.size,
                         .scl_slope = 1,
                         .xyz_units = NIFTI_UNITS_MM,
                         .intent_code = is_vector ? NIFTI_INTENT_VECTOR : NIFTI_INTENT_NONE,
                         .nifti_type = is_one ? NIFTI_FTYPE_NIFTI1_1 : NIFTI_FTYPE_NIFTI2_1,
                         .iname_offset = (int64_t)size};
    for (size_t i = 0; i < VXSI_COUNT_OF(datatypes) && !image.datatype; i++) {
        image.datatype =
            vxsi_same_number_type(datatypes[i].number, output.number) ? datatypes[i].code : 0;
    }
    place_image(&output.transform, &image);
    any_header any = {.bytes = ""};
    if (is_one ? nifti_convert_nim2n1hdr(&image, &any.one)
               : nifti_convert_nim2n2hdr(&image, &any.two)) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "nifticlib cannot make a header for this grid");
    }
    if (!is_one) {
        memcpy(any.two.magic, MAGIC_2, sizeof any.two.magic);
    }
    return vxsi_dense_write(sink, &output, any.bytes, size);
}

#define NIFTI_FORMAT VXSI_DENSE_FORMAT, .list = list_nifti, .write = write_nifti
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
