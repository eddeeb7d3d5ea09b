/* A buffer's bytes: a GLB file's binary chunk, a data URI, or a file in or below the folder. */
#include "io/gltf/gltf.h"

#ifdef HAVE_GLTF

#include <limits.h>

enum { READ_BYTES = 1 << 20, GROUPS_PER_TASK = 1 << 16 };

typedef struct transfer {
    vxsi_gltf_buffer *buffer;
    const vxsi_source *source;
    uint64_t offset;
    const char *text;
    uint8_t digits[256]; /* base64's values, and more than 63 for other characters */
} transfer;

static vxs_status check_size(const vxsi_gltf_buffer *buffer, uint64_t size)
{
    return buffer->size <= size ? VXS_OK
                                : VXSI_FAIL_FORMAT("truncated: it has %" PRIu64
                                                   " bytes, and its byteLength is %" PRIu64,
                                                   size, buffer->size);
}

static vxs_status allocate(vxsi_soup *soup, vxsi_gltf_buffer *buffer)
{
    /* Base64 gives three bytes at a time. */
    VXSI_TRY(VXSI_SOUP_NEW(soup, buffer->owned, buffer->size + 2));
    buffer->bytes = buffer->owned;
    return VXS_OK;
}

static vxs_status read_piece(void *context, uint64_t piece)
{
    const transfer *job = context;
    uint64_t first = piece * READ_BYTES;
    return vxsi_source_read(job->source, job->offset + first, job->buffer->owned + first,
                            VXSI_MIN(job->buffer->size - first, (uint64_t)READ_BYTES));
}

static vxs_status read_from(vxsi_soup *soup, const vxsi_source *source, uint64_t offset,
                            vxsi_gltf_buffer *buffer)
{
    if (source->memory) {
        buffer->bytes = source->memory + offset;
        return VXS_OK;
    }
    VXSI_TRY(allocate(soup, buffer));
    return vxsi_soup_run(soup, soup->reported, vxsi_divide_up(buffer->size, READ_BYTES), read_piece,
                         &(transfer){buffer, source, .offset = offset});
}

static vxs_status decode_piece(void *context, uint64_t piece)
{
    const transfer *job = context;
    uint64_t size = job->buffer->size, letters = vxsi_divide_up(4 * size, 3);
    uint64_t end = VXSI_MIN((piece + 1) * GROUPS_PER_TASK, vxsi_divide_up(size, 3));
    const unsigned char *text = (const unsigned char *)job->text;
    uint8_t *to = job->buffer->owned;
    uint32_t seen = 0;
    for (uint64_t group = piece * GROUPS_PER_TASK; group < end; group++) {
        const unsigned char *from = text + 4 * group;
        uint32_t a = job->digits[from[0]], b = job->digits[from[1]];
        uint32_t c = 4 * group + 2 < letters ? job->digits[from[2]] : 0;
        uint32_t d = 4 * group + 3 < letters ? job->digits[from[3]] : 0;
        seen |= a | b | c | d;
        to[3 * group] = (uint8_t)(a << 2 | b >> 4);
        to[3 * group + 1] = (uint8_t)(b << 4 | c >> 2);
        to[3 * group + 2] = (uint8_t)(c << 6 | d);
    }
    return seen < 64 ? VXS_OK : VXSI_FAIL_FORMAT("its data URI has what is not base64");
}

static vxs_status decode_uri(vxsi_soup *soup, const char *uri, size_t length,
                             vxsi_gltf_buffer *buffer)
{
    static const char mark[] = ";base64,";
    const char *text = memmem(uri, length, mark, strlen(mark)), *end = uri + length;
    if (!text) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "its data URI is not in base64");
    }
    transfer job = {buffer, .text = text + strlen(mark)};
    while (end[-1] == '=') {
        end--;
    }
    VXSI_TRY(check_size(buffer, (uint64_t)(end - job.text) * 3 / 4));
    VXSI_TRY(allocate(soup, buffer));
    memset(job.digits, UINT8_MAX, sizeof job.digits);
    for (uint8_t i = 0; i < 64; i++) {
        job.digits[(unsigned char)VXSI_BASE64[i]] = i;
    }
    return vxsi_soup_run(soup, soup->reported, vxsi_divide_up(buffer->size, 3 * GROUPS_PER_TASK),
                         decode_piece, &job);
}

/* By its words alone, so that a message never tells what exists elsewhere. */
static bool leaves_folder(const char *name)
{
    int64_t depth = *name == '/' || name[strcspn(name, ":/")] == ':' ? -1 : 0;
    for (size_t length = 0; depth >= 0 && *name; name += length + (name[length] == '/')) {
        length = strcspn(name, "/");
        bool is_dots = length <= 2 && strspn(name, ".") >= length;
        depth += is_dots ? -(length == 2) : 1;
    }
    return depth < 0;
}

static vxs_status resolve(const char *beside, const char *name, char resolved[PATH_MAX])
{
    VXSI_FREED char *path = vxsi_path_beside(beside, name);
    VXSI_TRY(path ? VXS_OK : VXS_ERROR_MEMORY);
    return realpath(path, resolved) ? VXS_OK : VXSI_FAIL_SYSTEM("cannot open");
}

static vxs_status find_file(const vxs_file *file, const char *uri, char path[PATH_MAX])
{
    VXSI_FREED char *name = vxsi_duplicate(uri, strlen(uri));
    VXSI_TRY(name ? vxsi_unescape_path(name) : VXS_ERROR_MEMORY);
    if (leaves_folder(name)) {
        return VXSI_FAIL_FORMAT("a buffer is read only from in or below the file's folder");
    }
    if (file->in_memory) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "a separate buffer is read only when the file is opened by its path and "
                         "extension");
    }
    char folder[PATH_MAX];
    VXSI_TRY(resolve(file->path, ".", folder));
    VXSI_TRY(resolve(file->path, name, path));
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length])
               ? VXS_OK
               : VXSI_FAIL_FORMAT("a symbolic link leads out of the file's folder");
}

static vxs_status read_file(vxsi_gltf *gltf, const char *uri, vxsi_gltf_buffer *buffer)
{
    char path[PATH_MAX];
    __attribute__((cleanup(vxsi_source_close))) vxsi_source source = {.descriptor = -1};
    VXSI_TRY(find_file(gltf->scene.soup->file, uri, path));
    VXSI_TRY(vxsi_source_open(&source, path));
    VXSI_TRY(check_size(buffer, source.size));
    gltf->scene.input_bytes += buffer->size;
    return read_from(gltf->scene.soup, &source, 0, buffer);
}

static vxs_status load(vxsi_gltf *gltf, const json_t *entry, vxsi_gltf_buffer *buffer)
{
    vxsi_soup *soup = gltf->scene.soup;
    const json_t *member = json_object_get(entry, "uri");
    const char *uri = json_string_value(member);
    VXSI_TRY(vxsi_gltf_whole(entry, "byteLength", VXSI_GLTF_REQUIRED, &buffer->size));
    if (!member && buffer == gltf->buffers && gltf->chunk_offset) {
        VXSI_TRY(check_size(buffer, gltf->chunk_size));
        return read_from(soup, &soup->source, gltf->chunk_offset, buffer);
    }
    if (!uri || strlen(uri) != json_string_length(member)) {
        return VXSI_FAIL_FORMAT("it has no uri, and is not a binary chunk");
    }
    size_t length = 0;
    const char *data = vxsi_gltf_data_uri(gltf, uri, &length);
    if (data) {
        return decode_uri(soup, data, length, buffer);
    }
    vxs_status status = read_file(gltf, uri, buffer);
    return status == VXS_OK ? status
                            : VXSI_FAIL(status, "%s: %s", vxsi_quote(uri).text, vxs_last_error());
}

vxs_status vxsi_gltf_buffer_at(vxsi_gltf *gltf, const json_t *index,
                               const vxsi_gltf_buffer **buffer)
{
    size_t number = 0;
    const json_t *entry = NULL;
    VXSI_TRY(vxsi_gltf_entry(gltf, "buffers", index, &number, &entry));
    vxsi_gltf_buffer *found = &gltf->buffers[number];
    *buffer = found;
    return found->bytes ? VXS_OK : vxsi_gltf_within(load(gltf, entry, found), "buffers", number);
}

#endif
