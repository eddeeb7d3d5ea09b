/* Which options each format honours. */
#include "base/options.h"
#include "io/codec.h"
#include "io/dense/dense.h"
#include "io/format.h"
#include "io/message.h"
#include "io/part.h"
#include "io/trimesh/table.h"

#include <math.h>

static vxs_status check_raw_options(const vxsi_format *format, const vxs_read_options *options)
{
    bool for_raw = options->size || options->type || options->big_endian || options->offset;
    VXSI_REQUIRE(format == &vxsi_raw_format || !for_raw,
                 "%s has a header, so it takes no size, type, endian or offset", format->extension);
    VXSI_REQUIRE(!options->type || vxsi_number_type_named(options->type).size,
                 "%s is not a type of number", vxsi_quote(options->type).text);
    for (int axis = 0; options->size && axis < 3; axis++) {
        VXSI_REQUIRE(options->size[axis] >= 1 && options->size[axis] <= INT32_MAX,
                     "the size must be whole numbers from 1 to %d", INT32_MAX);
    }
    return VXS_OK;
}

static vxs_status resolve_grid_options(const vxsi_format *format, vxs_read_options *options)
{
    static const vxs_length least[3] = {{-HUGE_VAL, true}, {-HUGE_VAL, true}, {-HUGE_VAL, true}};
    static const vxs_length most[3] = {{HUGE_VAL, true}, {HUGE_VAL, true}, {HUGE_VAL, true}};
    bool has_box = options->min || options->max;
    VXSI_REQUIRE(format->holds & VXS_HOLDS_GRIDS || !(has_box || options->grid_class),
                 "%s holds no grids, so it takes no class, min or max", format->extension);
    VXSI_REQUIRE(!options->grid_class || (unsigned)*options->grid_class <= VXS_CLASS_STAGGERED,
                 "unknown grid class");
    if (!has_box) {
        return VXS_OK;
    }
    options->min = options->min ? options->min : least;
    options->max = options->max ? options->max : most;
    return vxsi_check_clip_corners(options->min, options->max);
}

vxs_status vxsi_resolve_read_options(const vxsi_format *format, const vxs_read_options *theirs,
                                     vxs_read_options *ours)
{
    VXSI_TRY(VXSI_STRUCT_IN(*ours, theirs));
    VXSI_REQUIRE(format->has_checksum || !ours->ignore_checksum, "%s has no checksum to ignore",
                 format->extension);
    bool for_dense = ours->background != 0 || ours->tolerance != 0 || ours->voxel_size ||
                     ours->origin || ours->axes != VXS_AXES_XYZ;
    VXSI_REQUIRE(format->is_dense || !for_dense,
                 "%s is not a dense format, so it takes no background, tolerance, voxel size, "
                 "origin or axes",
                 format->extension);
    VXSI_REQUIRE((unsigned)ours->axes <= VXS_AXES_ZYX, "%d is not an order of axes",
                 (int)ours->axes);
    VXSI_TRY(check_raw_options(format, ours));
    VXSI_TRY(resolve_grid_options(format, ours));
    VXSI_REQUIRE(format->has_columns || !ours->columns, "%s is not a table, so it takes no columns",
                 format->extension);
    VXSI_TRY(ours->columns ? vxsi_check_columns(ours->columns) : VXS_OK);
    VXSI_REQUIRE(isfinite(ours->background), "the background must be finite");
    VXSI_REQUIRE(ours->tolerance >= 0, "the tolerance must be a number, and not negative");
    for (int axis = 0; axis < 3; axis++) {
        VXSI_REQUIRE(!ours->voxel_size ||
                         (ours->voxel_size[axis] > 0 && isfinite(ours->voxel_size[axis])),
                     "the voxel size must be positive");
        VXSI_REQUIRE(!ours->origin || isfinite(ours->origin[axis]), "the origin must be finite");
    }
    return VXS_OK;
}

/* Replaces the default by a real encoding. */
static vxs_status resolve_encoding(const vxsi_format *format, vxs_encoding *encoding)
{
    static const char *const names[VXSI_ENCODINGS] = {NULL, "text", "binary", "big-endian"};
    VXSI_REQUIRE((unsigned)*encoding < VXSI_ENCODINGS, "%d is not an encoding", (int)*encoding);
    if (*encoding == VXS_ENCODING_DEFAULT) {
        *encoding =
            format->encodings[VXS_ENCODING_BINARY] ? VXS_ENCODING_BINARY : VXS_ENCODING_TEXT;
    }
    VXSI_REQUIRE(format->encodings[*encoding], "%s has no %s encoding", format->extension,
                 names[*encoding]);
    return VXS_OK;
}

static vxs_status resolve_codec(const vxsi_format *format, vxs_codec *codec)
{
    static const char *const names[VXSI_CODECS] = {NULL, "none", "zip", "blosc"};
    VXSI_REQUIRE((unsigned)*codec < VXSI_CODECS, "%d is not a codec", (int)*codec);
    if (*codec == VXS_CODEC_DEFAULT) {
        *codec = format->default_codec;
    }
    if (*codec == VXS_CODEC_DEFAULT && !format->codecs[VXS_CODEC_BLOSC]) {
        *codec = format->codecs[VXS_CODEC_ZIP] ? VXS_CODEC_ZIP : VXS_CODEC_NONE;
    }
    VXSI_REQUIRE(*codec == VXS_CODEC_DEFAULT || format->codecs[*codec] ||
                     (*codec == VXS_CODEC_NONE && !format->always_compressed),
                 "%s has no codec %s", format->extension, names[*codec]);
    return vxsi_codec_resolve(codec);
}

static vxs_status check_quantizing(const vxsi_format *format, const vxs_write_options *options)
{
    VXSI_REQUIRE((unsigned)options->quantize <= VXS_QUANTIZE_AUTO, "%d is not a way to quantise",
                 (int)options->quantize);
    VXSI_REQUIRE(format->quantizes || options->quantize == VXS_QUANTIZE_NONE,
                 "%s cannot be quantised; .nvdb can", format->extension);
    if (options->quantize != VXS_QUANTIZE_AUTO) {
        VXSI_REQUIRE(options->max_error == 0,
                     "a largest error (max-error=) goes only with automatic quantising");
        return VXS_OK;
    }
    VXSI_REQUIRE(options->max_error > 0 && isfinite(options->max_error),
                 "automatic quantising needs a positive largest error (max-error=)");
    return VXS_OK;
}

vxs_status vxsi_resolve_write_options(const vxsi_format *format, const vxs_write_options *theirs,
                                      vxs_write_options *ours)
{
    const char *extension = format->extension;
    VXSI_TRY(VXSI_STRUCT_IN(*ours, theirs));
    VXSI_TRY(resolve_encoding(format, &ours->encoding));
    VXSI_TRY(resolve_codec(format, &ours->codec));
    VXSI_REQUIRE((unsigned)ours->half <= VXS_HALF_NO, "%d is not a choice of half storage",
                 (int)ours->half);
    VXSI_REQUIRE(format->holds_half || ours->half != VXS_HALF_YES, "%s has no half storage",
                 extension);
    VXSI_REQUIRE(format->holds & VXS_HOLDS_GRIDS || !vxs_metadata_count(ours->metadata),
                 "%s holds no metadata", extension);
    VXSI_REQUIRE(format->is_dense || !ours->active_box,
                 "%s is not a dense format, so it has no box", extension);
    VXSI_REQUIRE((unsigned)ours->axes <= VXS_AXES_ZYX, "%d is not an order of axes",
                 (int)ours->axes);
    VXSI_REQUIRE(format->is_dense || ours->axes == VXS_AXES_XYZ,
                 "%s is not a dense format, so it has no order of axes", extension);
    VXSI_REQUIRE(format == &vxsi_vdb_format || !ours->lenient,
                 "%s has no limits that strict=no would lift", extension);
    return check_quantizing(format, ours);
}

vxs_status vxs_file_check_input(const char *path, const vxs_read_options *options)
{
    VXSI_REQUIRE_POINTER(path);
    vxs_read_options ours;
    const vxsi_format *format = NULL;
    VXSI_TRY(vxsi_with_path(vxsi_find_format(path, &format), path));
    return vxsi_with_path(vxsi_resolve_read_options(format, options, &ours), path);
}

vxs_status vxsi_find_output_format(const char *path, const vxs_write_options *options,
                                   const vxsi_format **format)
{
    vxs_write_options ours;
    VXSI_TRY(VXSI_STRUCT_IN(ours, options));
    return vxsi_find_format(ours.format ? ours.format : path, format);
}

vxs_status vxs_file_check_output(const char *path, const vxs_write_options *options)
{
    VXSI_REQUIRE_POINTER(path);
    vxs_write_options ours;
    const vxsi_format *format = NULL;
    VXSI_TRY(vxsi_with_path(vxsi_find_output_format(path, options, &format), path));
    return vxsi_with_path(vxsi_resolve_write_options(format, options, &ours), path);
}
