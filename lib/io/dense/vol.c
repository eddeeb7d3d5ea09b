/* Mitsuba's .vol: cells that fill an upright box, with x fastest. */
#include "io/dense/output.h"

#include <float.h>
#include <math.h>

#define MAGIC "VOL\3"

enum { ENCODING_FLOAT = 1, ENCODING_HALF = 2, ENCODING_BYTE = 3 };

typedef struct vol_header {
    char magic[4];
    uint32_t encoding;
    uint32_t size[3];
    uint32_t channels;
    float min[3], max[3];
} vol_header;

static vxs_transform transform_of(const vol_header *header)
{
    double sides[3], errors[3];
    int best = 0;
    for (int axis = 0; axis < 3; axis++) {
        double min = header->min[axis], max = header->max[axis];
        sides[axis] = (max - min) / header->size[axis];
        errors[axis] = (fabs(min) + fabs(max)) * (FLT_EPSILON / 2) / header->size[axis];
        best = errors[axis] < errors[best] ? axis : best;
    }
    /* Rounding the corners to floats must not stop cubes being cubes. */
    bool cubic = true;
    for (int axis = 0; axis < 3; axis++) {
        cubic &= fabs(sides[axis] - sides[best]) <= errors[axis] + errors[best];
    }
    vxs_transform transform = vxs_transform_uniform(1);
    for (int axis = 0; axis < 3; axis++) {
        transform.matrix[axis][axis] = sides[cubic ? best : axis];
        transform.matrix[axis][3] = header->min[axis] + transform.matrix[axis][axis] / 2;
    }
    return transform;
}

static vxs_status list_vol(vxs_file *file)
{
    VXSI_CURSOR cursor = vxsi_cursor_at(&file->source, 0, file->source.size, 0);
    vol_header header;
    VXSI_TRY(VXSI_READ(&cursor, header));
    if (memcmp(header.magic, MAGIC, sizeof header.magic) != 0) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "not a Mitsuba .vol file of version 3");
    }
    if (header.encoding < ENCODING_FLOAT || header.encoding > ENCODING_BYTE) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "encoding %u is not 1 (float), 2 (half) or 3 (byte)", header.encoding);
    }
    if (header.channels != 1 && header.channels != 3) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "the file has %u channels, not 1 or 3",
                         header.channels);
    }
    static const vxsi_number_type numbers[] = {
        [ENCODING_FLOAT] = {'f', 4}, [ENCODING_HALF] = {'f', 2}, [ENCODING_BYTE] = {'u', 1}};
    vxsi_dense_array *array = NULL;
    VXSI_TRY(vxsi_dense_begin(file, &array));
    for (int axis = 0; axis < 3; axis++) {
        array->size[axis] = header.size[axis];
    }
    array->channels = header.channels;
    array->number = numbers[header.encoding];
    array->scaled = header.encoding == ENCODING_BYTE;
    array->slope = 1.0 / UINT8_MAX;
    array->transform = transform_of(&header);
    array->offset = sizeof header;
    return vxsi_dense_list(file);
}

static vxs_status write_vol(const vxsi_format *format, vxsi_sink *sink, vxs_grid *const *grids,
                            size_t grid_count, const vxs_write_options *options)
{
    vxsi_dense_output output;
    VXSI_TRY(vxsi_dense_plan(format, grids, grid_count, options, &output));
    VXSI_TRY(vxsi_dense_require_affine(&output));
    VXSI_TRY(vxsi_dense_choose_number(&output, "f4"));
    vol_header header = {.encoding = ENCODING_FLOAT, .channels = output.desc.channels};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    vxs_transform upright = vxsi_dense_upright(&output);
    for (int axis = 0; axis < 3; axis++) {
        double centre = upright.matrix[axis][3], side = upright.matrix[axis][axis];
        header.size[axis] = (uint32_t)output.size[axis];
        header.min[axis] = (float)(centre - side / 2);
        header.max[axis] = (float)(centre + side * (header.size[axis] - 0.5));
    }
    vxs_transform stored = transform_of(&header);
    if (vxs_transform_check(&stored) != VXS_OK) {
        return VXSI_FAIL(VXS_ERROR_RANGE, ".vol holds its box in floats, which cannot express it");
    }
    if (vxsi_dense_keeps_place(&output, &upright) && !vxsi_dense_keeps_place(&output, &stored)) {
        VXSI_DENSE_WARN(&output, "holds its box in floats, which moves the voxels of %s",
                        vxsi_quote(output.desc.name).text);
    }
    return vxsi_dense_write(sink, &output, &header, sizeof header);
}

const vxsi_format vxsi_vol_format = {VXSI_DENSE_FORMAT, .extension = ".vol",
                                     .magic = MAGIC,    .magic_size = sizeof MAGIC - 1,
                                     .list = list_vol,  .write = write_vol};
