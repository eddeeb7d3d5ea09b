/* Values in a file of their own, which a header names. */
#include "io/dense/output.h"
#include "io/dense/text.h"

#include <limits.h>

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
    return vxsi_source_open(&((vxsi_dense_array *)file->details)->detached, resolved);
}

vxs_status vxsi_dense_open_companion(vxsi_sink *sink, const vxsi_format *format,
                                     const char *extension, vxsi_bytes *name)
{
    VXSI_REQUIRE(sink->target, "%s is two files, so it needs a folder to lie in; use %s",
                 format->extension, format == &vxsi_nhdr_format ? ".nrrd" : ".mha");
    bool replaces = vxsi_has_extension(sink->target, format->extension);
    VXSI_BYTES bytes = {0};
    vxsi_bytes_put(&bytes, sink->target,
                   strlen(sink->target) - (replaces ? strlen(format->extension) : 0));
    vxsi_bytes_put(&bytes, extension, strlen(extension) + 1);
    VXSI_TRY(bytes.status);
    const char *path = (const char *)bytes.data, *slash = strrchr(path, '/');
    VXSI_REQUIRE(!strpbrk(slash ? slash : path, "%\r\n"),
                 "a header cannot name a data file with a percent sign or a line break");
    vxsi_put_text(name, slash ? slash + 1 : path);
    return vxsi_with_path(vxsi_sink_open_companion(sink, path), path);
}
