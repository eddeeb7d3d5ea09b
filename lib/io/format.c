/* The choice of a format. */
#include "io/format.h"

#include "io/message.h"

#include <strings.h>
#include <unistd.h>

static const vxsi_format *const formats[] = {
    &vxsi_vdb_format,      &vxsi_nvdb_format,     &vxsi_npy_format,      &vxsi_nrrd_format,
    &vxsi_nhdr_format,     &vxsi_vol_format,      &vxsi_nii_format,      &vxsi_nii_gz_format,
    &vxsi_mha_format,      &vxsi_mhd_format,      &vxsi_mrc_formats[0],  &vxsi_mrc_formats[1],
    &vxsi_mrc_formats[2],  &vxsi_mrc_formats[3],  &vxsi_mrc_formats[4],  &vxsi_mrc_formats[5],
    &vxsi_mrc_formats[6],  &vxsi_tiff_formats[0], &vxsi_tiff_formats[1], &vxsi_tiff_formats[2],
    &vxsi_tiff_formats[3], &vxsi_tiff_formats[4], &vxsi_tiff_formats[5], &vxsi_raw_format,
    &vxsi_obj_format,      &vxsi_ply_format,      &vxsi_stl_format,      &vxsi_off_format,
    &vxsi_3mf_format,      &vxsi_glb_format,      &vxsi_gltf_format,     &vxsi_xyz_format,
    &vxsi_csv_format,      &vxsi_tsv_format,      &vxsi_pts_format,      NULL};

#define DICOM_ADVICE "convert its folder to NIfTI with dcm2niix"

/* What people mistake for a volume or a trimesh, by some of its first bytes. */
static const struct lookalike {
    size_t offset;
    const char *magic;
    const char *description;
} lookalikes[] = {
    {0, "version https://git-lfs", "a Git LFS pointer; `git lfs pull` fetches the real file"},
    {0, "\x1f\x8b", "compressed with gzip; decompress it first"},
    {0, "PK\x03\x04", "a zip archive; unpack it first, or rename it if it is 3MF"},
    {128, "DICM", "a DICOM file; " DICOM_ADVICE},
    {208, "MAP ", "an MRC file; rename it"},
};

static const char *const dicom_extensions[] = {".dcm", ".dicom", ".ima", "DICOMDIR"};

enum { HEAD_BYTES = 256 };

bool vxsi_has_extension(const char *path, const char *extension)
{
    size_t length = strlen(path);
    size_t tail = strlen(extension);
    return length >= tail && strcasecmp(path + length - tail, extension) == 0;
}

vxs_status vxsi_find_format(const char *path, const vxsi_format **format)
{
    for (size_t i = 0; formats[i]; i++) {
        if (vxsi_has_extension(path, formats[i]->extension)) {
            *format = formats[i];
            return formats[i]->missing ? VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "%s", formats[i]->missing)
                                       : VXS_OK;
        }
    }
    for (size_t i = 0; i < VXSI_COUNT_OF(dicom_extensions); i++) {
        if (vxsi_has_extension(path, dicom_extensions[i])) {
            return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "DICOM is not supported; " DICOM_ADVICE);
        }
    }
    vxsi_set_error("unknown file extension; the known ones are:");
    for (size_t i = 0; formats[i]; i++) {
        vxsi_set_error("%s %s", vxs_last_error(), formats[i]->extension);
    }
    return VXS_ERROR_ARGUMENT;
}

bool vxsi_is_numbered(const char *path)
{
    const char *slash = strrchr(path, '/');
    const vxsi_format *format = NULL;
    return strchr(slash ? slash : path, '#') && vxsi_find_format(path, &format) == VXS_OK &&
           format->write_numbered && access(path, F_OK) != 0;
}

vxs_status vxs_file_format_holds(const char *path, uint32_t *holds)
{
    VXSI_REQUIRE_POINTER(holds);
    *holds = 0;
    VXSI_REQUIRE_POINTER(path);
    const vxsi_format *format = NULL;
    VXSI_TRY(vxsi_with_path(vxsi_find_format(path, &format), path));
    *holds = format->holds;
    return VXS_OK;
}

static const char *describe_kinds(uint32_t kinds)
{
    switch (kinds & ~(uint32_t)VXS_HOLDS_LINES) {
    case VXS_HOLDS_GRIDS:
        return "grids";
    case VXS_HOLDS_GRIDS | VXS_HOLDS_POINTS:
        return "grids or points";
    case VXS_HOLDS_TRIANGLES:
        return "triangles";
    case VXS_HOLDS_POINTS:
        return "points";
    default:
        return "triangles or points";
    }
}

vxs_status vxsi_check_holds(const vxsi_format *format, uint32_t kinds)
{
    if (format->holds & kinds) {
        return VXS_OK;
    }
    vxsi_set_error("%s holds %s, not %s; the formats for those are:", format->extension,
                   describe_kinds(format->holds), describe_kinds(kinds));
    for (size_t i = 0; formats[i]; i++) {
        if (formats[i]->holds & kinds) {
            vxsi_set_error("%s %s", vxs_last_error(), formats[i]->extension);
        }
    }
    return VXS_ERROR_ARGUMENT;
}

static bool begins_as(const vxsi_format *format, const char *head)
{
    return format->magic && memcmp(head, format->magic, format->magic_size) == 0;
}

vxs_status vxsi_identify_format(const char *path, const vxsi_source *source,
                                const vxsi_format **format)
{
    char head[HEAD_BYTES] = "";
    VXSI_CURSOR cursor = vxsi_cursor_at(source, 0, source->size, 0);
    VXSI_TRY(vxsi_cursor_read(&cursor, head, VXSI_MIN(sizeof head, source->size)));
    vxs_status status = vxsi_find_format(path, format);
    if (status == VXS_ERROR_UNSUPPORTED ||
        (status == VXS_OK && (begins_as(*format, head) || *format == &vxsi_raw_format))) {
        return status;
    }
    for (size_t i = 0; i < VXSI_COUNT_OF(lookalikes); i++) {
        const struct lookalike *other = &lookalikes[i];
        /* Past a file's start, the letters may be those of a comment or a name. */
        if ((!other->offset || status != VXS_OK ||
             ((*format)->holds & VXS_HOLDS_GRIDS && (*format)->magic)) &&
            strncmp(head + other->offset, other->magic, strlen(other->magic)) == 0) {
            if (status == VXS_OK) {
                vxsi_set_error("not a %s file", (*format)->extension);
            }
            return VXSI_FAIL(VXS_ERROR_FORMAT, "%s (it is %s)", vxs_last_error(),
                             other->description);
        }
    }
    for (size_t i = 0; formats[i]; i++) {
        /* Several extensions may share a reader. */
        if (begins_as(formats[i], head) &&
            (status != VXS_OK || formats[i]->list != (*format)->list || !(*format)->list)) {
            return VXSI_FAIL(VXS_ERROR_FORMAT, "wrong file extension: this is a %s file; rename it",
                             formats[i]->extension);
        }
    }
    return status == VXS_OK ? VXS_OK : VXS_ERROR_FORMAT;
}
