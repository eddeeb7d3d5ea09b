#include "io/3mf/archive.h"

#ifdef HAVE_3MF

#include <errno.h>
#include <zip.h>

enum { MOST_PARTS = 1 << 16, FREE_BYTES = 16 << 20, LARGEST_RATIO = 200, LARGEST_PART_GIB = 256 };

typedef struct named_part {
    char *key; /* as make_key gives it */
    size_t index;
} named_part;

struct vxsi_archive {
    vxsi_soup *soup;
    zip_t *zip;
    named_part *parts; /* by key, since libzip searches its whole list to ignore letter case */
    size_t count;
    uint64_t unpacked; /* the sizes of all the parts begun */

    uint64_t offset; /* libzip's, in the source */
    vxs_status source_status;
    zip_error_t source_error;

    zip_file_t *file;
    uint64_t left;
    double share; /* of the archive, for each byte of that file */
    double done;
};

static zip_int64_t read_source(vxsi_archive *self, void *data, uint64_t size)
{
    const vxsi_source *source = &self->soup->source;
    size = VXSI_MIN(size, source->size - self->offset);
    vxs_status status = vxsi_source_read(source, self->offset, data, size);
    if (status != VXS_OK) {
        self->source_status = status;
        zip_error_set(&self->source_error, ZIP_ER_READ, EIO);
        return -1;
    }
    self->offset += size;
    return (zip_int64_t)size;
}

static zip_int64_t seek_source(vxsi_archive *self, void *data, uint64_t size)
{
    zip_int64_t offset = zip_source_seek_compute_offset(self->offset, self->soup->source.size, data,
                                                        size, &self->source_error);
    self->offset = offset < 0 ? self->offset : (uint64_t)offset;
    return offset < 0 ? -1 : 0;
}

static zip_int64_t describe_source(const vxsi_archive *self, zip_stat_t *facts)
{
    zip_stat_init(facts);
    facts->size = self->soup->source.size;
    facts->valid = ZIP_STAT_SIZE;
    return sizeof *facts;
}

static zip_int64_t serve(void *user, void *data, zip_uint64_t size, zip_source_cmd_t command)
{
    vxsi_archive *self = user;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_READ:
        return read_source(self, data, size);
    case ZIP_SOURCE_SEEK:
        return seek_source(self, data, size);
    case ZIP_SOURCE_TELL:
        return (zip_int64_t)self->offset;
    case ZIP_SOURCE_STAT:
        return describe_source(self, data);
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&self->source_error, data, size);
    default:
        return 0;
    }
}

static vxs_status fail_with(const vxsi_archive *self, zip_error_t *error)
{
    if (self->source_status != VXS_OK) {
        return self->source_status;
    }
    switch (zip_error_code_zip(error)) {
    case ZIP_ER_MEMORY:
        return VXSI_FAIL(VXS_ERROR_MEMORY, "out of memory in libzip");
    case ZIP_ER_NOZIP:
        return VXSI_FAIL_FORMAT("truncated, or not a 3MF file: it does not end as a zip archive");
    default:
        return VXSI_FAIL_FORMAT("the archive is damaged (%s)", zip_error_strerror(error));
    }
}

/* Defined only by libzip's stand-in, in a program that was linked with -static. */
extern const char vxsi_lacks_libzip __attribute__((weak, visibility("hidden")));

static vxs_status open_zip(vxsi_archive *self)
{
    if (&vxsi_lacks_libzip) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "reading 3MF needs libzip, which had no static "
                                                "library; link this program without -static");
    }
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *source = zip_source_function_create(serve, self, &error);
    self->zip = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : NULL;
    vxs_status status = self->zip ? VXS_OK : fail_with(self, &error);
    if (!self->zip) {
        zip_source_free(source);
    }
    zip_error_fini(&error);
    return status;
}

/* Programs differ in whether they escape a name or begin it with a slash. Free it on failure too.
 */
static vxs_status make_key(const char *name, char **key)
{
    name += strspn(name, "/\\");
    name += strncmp(name, "./", 2) == 0 ? 2 : 0;
    *key = vxsi_duplicate(name, strlen(name));
    VXSI_TRY(*key ? vxsi_unescape_path(*key) : VXS_ERROR_MEMORY);
    for (char *at = *key; *at; at++) {
        *at = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
    }
    return VXS_OK;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const named_part *)a)->key, ((const named_part *)b)->key);
}

static vxs_status list_parts(vxsi_archive *self)
{
    uint64_t count = (uint64_t)zip_get_num_entries(self->zip, 0);
    if (count > MOST_PARTS) {
        return VXSI_FAIL_FORMAT("the archive has more than %d parts, the limit", MOST_PARTS);
    }
    VXSI_TRY(VXSI_NEW(self->parts, count));
    self->count = count;
    for (size_t i = 0; i < count; i++) {
        self->parts[i].index = i;
        VXSI_TRY(make_key(vxsi_archive_name(self, i), &self->parts[i].key));
    }
    qsort(self->parts, count, sizeof *self->parts, compare_keys);
    return VXS_OK;
}

vxs_status vxsi_archive_open(vxsi_soup *soup, vxsi_archive **archive)
{
    VXSI_TRY(VXSI_NEW(*archive, 1));
    (*archive)->soup = soup;
    VXSI_TRY(open_zip(*archive));
    return list_parts(*archive);
}

static void close_file(vxsi_archive *self)
{
    if (self->file) {
        zip_fclose(self->file);
        self->file = NULL;
    }
}

void vxsi_archive_release(vxsi_archive *archive)
{
    if (!archive) {
        return;
    }
    close_file(archive);
    if (archive->zip) {
        zip_discard(archive->zip);
    }
    for (size_t i = 0; i < archive->count; i++) {
        free(archive->parts[i].key);
    }
    free(archive->parts);
    free(archive);
}

size_t vxsi_archive_count(const vxsi_archive *archive)
{
    return archive->count;
}

const char *vxsi_archive_name(const vxsi_archive *archive, size_t part)
{
    const char *name = zip_get_name(archive->zip, archive->parts[part].index, ZIP_FL_ENC_RAW);
    return name ? name : "";
}

vxs_status vxsi_archive_find(const vxsi_archive *archive, const char *uri, size_t *part)
{
    VXSI_FREED char *key = NULL;
    VXSI_TRY(make_key(uri, &key));
    const named_part wanted = {key, 0}, *parts = archive->parts;
    const named_part *found = bsearch(&wanted, parts, archive->count, sizeof wanted, compare_keys);
    *part = found ? (size_t)(found - parts) : VXSI_NO_PART;
    if (found && ((*part > 0 && compare_keys(found - 1, found) == 0) ||
                  (*part + 1 < archive->count && compare_keys(found + 1, found) == 0))) {
        return VXSI_FAIL_FORMAT("the archive has two parts named %s", vxsi_quote(uri).text);
    }
    return VXS_OK;
}

vxs_status vxsi_archive_require(const vxsi_archive *archive, const char *uri, size_t *part)
{
    VXSI_TRY(vxsi_archive_find(archive, uri, part));
    return *part != VXSI_NO_PART
               ? VXS_OK
               : VXSI_FAIL_FORMAT("the archive has no part %s", vxsi_quote(uri).text);
}

static vxs_status check_part(const vxsi_archive *self, const zip_stat_t *facts)
{
    if (facts->encryption_method != ZIP_EM_NONE) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "it is encrypted");
    }
    if (facts->comp_method != ZIP_CM_STORE && facts->comp_method != ZIP_CM_DEFLATE) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "it has compression method %d, and 3MF allows only deflate",
                         facts->comp_method);
    }
    if (facts->size > (uint64_t)LARGEST_PART_GIB << 30) {
        return VXSI_FAIL_FORMAT("it unpacks to more than %d GiB, the limit", LARGEST_PART_GIB);
    }
    if (self->unpacked + facts->size > FREE_BYTES + LARGEST_RATIO * self->soup->source.size) {
        return VXSI_FAIL_FORMAT("the archive unpacks to %s, and the limit is %d MiB plus %d times "
                                "its size",
                                vxsi_format_size(self->unpacked + facts->size).text,
                                FREE_BYTES >> 20, LARGEST_RATIO);
    }
    return VXS_OK;
}

vxs_status vxsi_archive_begin(vxsi_archive *archive, size_t part)
{
    close_file(archive);
    zip_stat_t facts;
    if (zip_stat_index(archive->zip, archive->parts[part].index, 0, &facts) != 0) {
        return fail_with(archive, zip_get_error(archive->zip));
    }
    VXSI_TRY(check_part(archive, &facts));
    archive->unpacked += facts.size;
    archive->left = facts.size;
    archive->share =
        (double)facts.comp_size / (double)archive->soup->source.size / ((double)facts.size + 1);
    archive->file = zip_fopen_index(archive->zip, archive->parts[part].index, 0);
    return archive->file ? VXS_OK : fail_with(archive, zip_get_error(archive->zip));
}

vxs_status vxsi_archive_read(vxsi_archive *archive, void *bytes, size_t room, size_t *count)
{
    zip_int64_t given = zip_fread(archive->file, bytes, room);
    if (given < 0) {
        return fail_with(archive, zip_file_get_error(archive->file));
    }
    *count = (size_t)given;
    /* The limits were checked against the stated size. */
    if (*count > archive->left || (!*count && archive->left)) {
        return VXSI_FAIL_FORMAT("the archive is damaged (the part is not of its stated size)");
    }
    archive->left -= *count;
    archive->done += archive->share * (double)*count;
    return vxsi_progress_report(&archive->soup->progress, VXSI_MIN(archive->done, 1));
}

#endif
