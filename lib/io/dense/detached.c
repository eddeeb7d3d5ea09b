/* Values in a file of their own, which a header names. */
#include "io/dense/output.h"
#include "io/dense/text.h"
#include "io/pair.h"

#include <limits.h>
#include <sys/stat.h>

static bool has_path(const vxsi_source *source, const char *path)
{
    struct stat opened, named;
    return fstat(source->descriptor, &opened) == 0 && stat(path, &named) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

/* A header from a stranger must not turn the user's other files into a volume. */
vxs_status vxsi_dense_open_detached(const vxs_file *file, const char *name)
{
    if (file->in_memory) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "a header in memory or in a stream cannot refer to a file");
    }
    if (strchr(name, '%') && strchr(name, ' ')) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "values in a series of files are not supported");
    }
    char folder[PATH_MAX], joined[PATH_MAX], resolved[PATH_MAX];
    if (!realpath(file->path, folder)) {
        return VXSI_FAIL_SYSTEM("cannot find the header's folder");
    }
    size_t length = (size_t)(strrchr(folder, '/') + 1 - folder);
    folder[length] = 0;
    if (snprintf(joined, sizeof joined, "%s%s", folder, name) >= (int)sizeof joined) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "the path is too long");
    }
    bool inside = name[0] != '/' && !strstr(joined, "/../");
    if (inside && !realpath(joined, resolved)) {
        return VXSI_FAIL_SYSTEM("cannot open");
    }
    if (!inside || strncmp(resolved, folder, length) != 0) {
        return VXSI_FAIL(
            VXS_ERROR_FORMAT,
            "only a relative path to a file in or below the header's folder is allowed");
    }
    VXSI_TRY(vxsi_source_open(&((vxsi_dense_array *)file->details)->detached, resolved));
    /* A writer replaces the header before the data. */
    return has_path(&file->source, file->path)
               ? VXS_OK
               : VXSI_FAIL(VXS_ERROR_IO, "the header was replaced while it was being opened");
}

/* Whether a file is there that is not the data of the header which is being replaced. */
static vxs_status is_taken(const vxsi_sink *sink, const vxsi_format *format, const char *path,
                           bool *taken)
{
    *taken = stat(path, &(struct stat){0}) == 0;
    VXSI_PAIR_LOCK(lock);
    VXSI_TRY(*taken ? vxsi_pair_lock_take(&lock, sink->target) : VXS_OK);
    VXSI_OWNED(vxs_file) older = NULL;
    vxs_status status = *taken ? vxs_file_open(sink->target, &older) : VXS_OK;
    if (older && older->format == format) {
        *taken = !has_path(&((vxsi_dense_array *)older->details)->detached, path);
    }
    return status == VXS_ERROR_MEMORY ? status : VXS_OK;
}

static vxs_status name_data(vxsi_bytes *path, const char *header, size_t left_off,
                            const char *extension)
{
    path->size = 0;
    vxsi_bytes_put(path, header, strlen(header) - left_off);
    vxsi_bytes_put(path, extension, strlen(extension) + 1);
    return path->status;
}

vxs_status vxsi_dense_open_companion(vxsi_sink *sink, const vxsi_format *format,
                                     const char *extension, vxsi_bytes *name)
{
    if (sink->discards) {
        return vxsi_sink_open_companion(sink, NULL, 0);
    }
    VXSI_REQUIRE(sink->target, "%s is two files, so it needs a folder to lie in; use %s",
                 format->extension, format == &vxsi_nhdr_format ? ".nrrd" : ".mha");
    bool replaces = vxsi_has_extension(sink->target, format->extension);
    bool taken = false;
    VXSI_BYTES bytes = {0};
    VXSI_TRY(name_data(&bytes, sink->target, replaces ? strlen(format->extension) : 0, extension));
    VXSI_TRY(is_taken(sink, format, (const char *)bytes.data, &taken));
    VXSI_TRY(taken ? name_data(&bytes, sink->target, 0, extension) : VXS_OK);
    const char *path = (const char *)bytes.data, *slash = strrchr(path, '/');
    VXSI_REQUIRE(!strpbrk(slash ? slash : path, "%\r\n"),
                 "a header cannot name a data file with a percent sign or a line break");
    size_t offset = name->size;
    vxsi_put_text(name, slash ? slash + 1 : path);
    return vxsi_with_path(vxsi_sink_open_companion(sink, path, offset), path);
}
