/* The two NRRD formats, and writing them. */
#include "io/dense/nrrd.h"

#include "base/c_locale.h"

#include <float.h>
#include <stdarg.h>
#include <stdio.h>

enum { LONGEST_PIECE = 256 };

static __attribute__((format(printf, 2, 3))) void put(vxsi_bytes *text, const char *format, ...)
{
    char piece[LONGEST_PIECE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(piece, sizeof piece, format, arguments);
    va_end(arguments);
    vxsi_bytes_put(text, piece, strlen(piece));
}

/* A column of the matrix in LPS, with the fewest digits that read back exactly. */
static void put_column(vxsi_bytes *text, const vxs_transform *transform, int column)
{
    for (int row = 0; row < 3; row++) {
        double number = transform->matrix[row][column] * (row < 2 ? -1 : 1) + 0.0;
        char digits[LONGEST_PIECE / 4];
        for (int count = DBL_DIG; count <= DBL_DECIMAL_DIG; count++) {
            snprintf(digits, sizeof digits, "%.*g", count, number);
            if (strtod(digits, NULL) == number) {
                break;
            }
        }
        put(text, "%s%s%s", row ? "," : " (", digits, row == 2 ? ")" : "");
    }
}

/* Everything up to the blank line or the data file's name. */
static vxs_status put_fields(vxsi_bytes *text, const vxsi_dense_output *output)
{
    VXSI_TRY(vxsi_dense_require_affine(output));
    VXSI_USE_C_LOCALE;
    vxsi_number_type number = output->number;
    number.kind = (char)(number.kind == 'b' ? 'u' : number.kind);
    const vxsi_nrrd_type *type = vxsi_nrrd_types;
    while (!vxsi_same_number_type(type->number, number)) {
        type++;
    }
    bool is_vector = output->desc.channels > 1;
    put(text, VXSI_NRRD_MAGIC "%d\ntype: %.*s\ndimension: %d\nspace: left-posterior-superior\n",
        is_vector ? 5 : 4, (int)strcspn(type->names, "|"), type->names, 3 + is_vector);
    put(text, "sizes:%s %" PRIu64 " %" PRIu64 " %" PRIu64 "\nspace directions:%s",
        is_vector ? " 3" : "", output->size[0], output->size[1], output->size[2],
        is_vector ? " none" : "");
    for (int column = 0; column < 3; column++) {
        put_column(text, &output->transform, column);
    }
    put(text, "\nkinds:%s domain domain domain\nendian: little\nencoding: %s\nspace origin:",
        is_vector ? " vector" : "", output->options->codec == VXS_CODEC_ZIP ? "gzip" : "raw");
    put_column(text, &output->transform, 3);
    /* The components stay in RAS. */
    put(text, "\n%s", is_vector ? "measurement frame: (-1,0,0) (0,-1,0) (0,0,1)\n" : "");
    return text->status;
}

static vxs_status write_attached(vxsi_sink *sink, vxs_grid *const *grids, size_t grid_count,
                                 const vxs_write_options *options)
{
    vxsi_dense_output output;
    VXSI_BYTES header = {0};
    VXSI_TRY(vxsi_dense_plan(&vxsi_nrrd_format, grids, grid_count, options, &output));
    VXSI_TRY(put_fields(&header, &output));
    put(&header, "\n");
    VXSI_TRY(header.status);
    VXSI_TRY(vxsi_sink_write(sink, 0, header.data, header.size));
    return vxsi_dense_write(sink, &output, NULL, 0);
}

/* The header's path with another extension, and a zero byte. */
static vxs_status name_data_file(const char *header_path, vxs_codec codec, vxsi_bytes *path)
{
    const char *old = vxsi_nhdr_format.extension;
    size_t length = strlen(header_path);
    bool replaces = vxsi_has_extension(header_path, old);
    vxsi_bytes_put(path, header_path, length - (replaces ? strlen(old) : 0));
    put(path, "%s", codec == VXS_CODEC_ZIP ? ".raw.gz" : ".raw");
    VXSI_PUT(path, char, 0);
    return path->status;
}

static vxs_status write_detached(vxsi_sink *sink, vxs_grid *const *grids, size_t grid_count,
                                 const vxs_write_options *options)
{
    VXSI_REQUIRE(sink->target, ".nhdr is two files, so it needs a folder to lie in; use .nrrd");
    VXSI_BYTES path_bytes = {0};
    VXSI_TRY(name_data_file(sink->target, options->codec, &path_bytes));
    const char *path = (const char *)path_bytes.data, *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    VXSI_REQUIRE(!strpbrk(name, "%\r\n"),
                 "a header cannot name a data file with a percent sign or a line break");
    vxsi_dense_output output;
    VXSI_BYTES header = {0};
    VXSI_TRY(vxsi_dense_plan(&vxsi_nhdr_format, grids, grid_count, options, &output));
    VXSI_TRY(put_fields(&header, &output));
    put(&header, "data file: ./");
    vxsi_bytes_put(&header, name, strlen(name));
    put(&header, "\n");
    VXSI_TRY(header.status);
    VXSI_TRY(vxsi_sink_write(sink, 0, header.data, header.size));
    VXSI_TRY(vxsi_with_path(vxsi_sink_open_companion(sink, path), path));
    return vxsi_with_path(vxsi_dense_write(sink->companion, &output, NULL, 0), path);
}

#define NRRD_FORMAT                                                                                \
    VXSI_DENSE_FORMAT, .magic = VXSI_NRRD_MAGIC, .magic_size = sizeof VXSI_NRRD_MAGIC - 1,         \
                       .codecs = {[VXS_CODEC_ZIP] = true}, .list = vxsi_nrrd_list

const vxsi_format vxsi_nrrd_format = {NRRD_FORMAT, .extension = ".nrrd", .write = write_attached};
const vxsi_format vxsi_nhdr_format = {NRRD_FORMAT, .extension = ".nhdr", .write = write_detached};
