/* The syntax of a NRRD header. */
#include "io/dense/nrrd.h"

#include <math.h>

#define BLANKS " \t\r"

static const char *const key_names[NRRD_KEYS] = {
    [NRRD_TYPE] = "type",
    [NRRD_DIMENSION] = "dimension",
    [NRRD_SIZES] = "sizes",
    [NRRD_ENCODING] = "encoding",
    [NRRD_ENDIAN] = "endian",
    [NRRD_DATA_FILE] = "data file|datafile",
    [NRRD_LINE_SKIP] = "line skip|lineskip",
    [NRRD_BYTE_SKIP] = "byte skip|byteskip",
    [NRRD_KINDS] = "kinds",
    [NRRD_SPACE] = "space",
    [NRRD_SPACE_DIRECTIONS] = "space directions|spacedirections",
    [NRRD_SPACE_ORIGIN] = "space origin|spaceorigin",
    [NRRD_SPACE_UNITS] = "space units|spaceunits",
    [NRRD_MEASUREMENT_FRAME] = "measurement frame|measurementframe",
    [NRRD_SPACINGS] = "spacings",
    [NRRD_AXIS_MINS] = "axis mins|axismins",
    [NRRD_AXIS_MAXS] = "axis maxs|axismaxs",
    [NRRD_CENTERS] = "centers|centerings",
    [NRRD_UNITS] = "units",
    [NRRD_CONTENT] = "content",
    [NRRD_LABELS] = "labels",
    [NRRD_THICKNESSES] = "thicknesses",
    [NRRD_SAMPLE_UNITS] = "sample units|sampleunits",
    [NRRD_OLD_MIN] = "old min|oldmin",
    [NRRD_OLD_MAX] = "old max|oldmax"};

static const char ignored_keys[] =
    "number|block size|blocksize|min|max|space dimension|spacedimension";

vxs_status vxsi_nrrd_with_field(const vxsi_nrrd_header *header, vxsi_nrrd_key key,
                                vxs_status status)
{
    int length = (int)strcspn(key_names[key], "|");
    if (!header->values[key]) {
        return VXSI_FAIL(status,
                         "the header, which ends at byte %" PRIu64 ", has no field \"%.*s\"",
                         header->end, length, key_names[key]);
    }
    return VXSI_FAIL(status, "field \"%.*s\" at byte %td: %s", length, key_names[key],
                     header->values[key] - header->text, vxs_last_error());
}

static vxs_status take_pair(vxsi_dense_array *array, const char *line, char *separator)
{
    *separator = 0;
    vxsi_note_key(array, line, separator + 2);
    return array->facts_status;
}

static vxs_status take_line(vxsi_nrrd_header *header, vxsi_dense_array *array, char *line)
{
    uint64_t offset = (uint64_t)(line - header->text);
    char *colon = strchr(line, ':'), *pair = strstr(line, ":=");
    if (*line == '#') {
        return VXS_OK;
    }
    if (!colon) {
        return VXSI_FAIL_DAMAGED(offset, "the header's line %s is not a field",
                                 vxsi_quote(line).text);
    }
    char text[32];
    snprintf(text, sizeof text, "%.*s", (int)(colon - line), line);
    const char *name = vxsi_trim(text);
    for (vxsi_nrrd_key key = 0; key < NRRD_KEYS && colon != pair; key++) {
        if (vxsi_is_among(name, key_names[key])) {
            if (header->values[key]) {
                return VXSI_FAIL_DAMAGED(offset, "the field %s is repeated", vxsi_quote(name).text);
            }
            header->values[key] = vxsi_trim(colon + 1);
            return VXS_OK;
        }
    }
    /* A pair's key may hold colons. A misspelt field would misplace the volume. */
    if (pair) {
        return take_pair(array, line, pair);
    }
    return vxsi_is_among(name, ignored_keys)
               ? VXS_OK
               : VXSI_FAIL_DAMAGED(offset, "NRRD has no field %s", vxsi_quote(name).text);
}

static vxs_status check_magic(const char *line)
{
    size_t length = strlen(VXSI_NRRD_MAGIC);
    if (strncmp(line, VXSI_NRRD_MAGIC, length) != 0 || !line[length]) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "not a NRRD file");
    }
    if (line[length] < '1' || line[length] > '5') {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "the NRRD version is not one of 1 to 5");
    }
    return VXS_OK;
}

vxs_status vxsi_nrrd_read_header(const vxs_file *file, vxsi_nrrd_header *header)
{
    size_t size = VXSI_MIN(file->source.size, (uint64_t)VXSI_DENSE_MOST_HEADER_BYTES);
    VXSI_CURSOR cursor = vxsi_cursor_at(&file->source, 0, file->source.size, 0);
    VXSI_TRY(VXSI_NEW(header->text, size + 1));
    VXSI_TRY(vxsi_cursor_read(&cursor, header->text, size));
    char *text = header->text, *end = text + size;
    char *first = text + (strncmp(text, VXSI_BYTE_ORDER_MARK, 3) == 0 ? 3 : 0);
    VXSI_TRY(check_magic(first));
    char ending = vxsi_line_ending(first);
    for (char *next = first; next < end;) {
        char *line = next, *stop = memchr(line, ending, (size_t)(end - line));
        stop = stop ? stop : end;
        if (memchr(line, 0, (size_t)(stop - line))) {
            return VXSI_FAIL_DAMAGED((uint64_t)(line - text),
                                     "binary data, where the header needs a field or a blank line");
        }
        *stop = 0;
        next = VXSI_MIN(stop + 1, end);
        header->end = (uint64_t)(next - text);
        char *content = vxsi_trim(line);
        if (!*content && file->format != &vxsi_nhdr_format) {
            return VXS_OK;
        }
        VXSI_TRY(*content && line != first ? take_line(header, file->details, content) : VXS_OK);
        /* File names follow this, up to the end. */
        if (header->values[NRRD_DATA_FILE] &&
            vxsi_is_among(header->values[NRRD_DATA_FILE], "LIST|LIST 1|LIST 2|LIST 3")) {
            return VXSI_NRRD_FAIL(header, NRRD_DATA_FILE, VXS_ERROR_UNSUPPORTED,
                                  "values in a list of files are not supported");
        }
    }
    if (size < file->source.size) {
        return VXSI_FAIL_DAMAGED((uint64_t)size, "the header is longer than the limit of %d bytes",
                                 VXSI_DENSE_MOST_HEADER_BYTES);
    }
    return header->values[NRRD_DATA_FILE]
               ? VXS_OK
               : VXSI_FAIL(VXS_ERROR_FORMAT,
                           "truncated: the header ends at byte %zu, with no values after it and no "
                           "field \"data file\"",
                           size);
}

vxs_status vxsi_nrrd_words(const vxsi_nrrd_header *header, vxsi_nrrd_key key, size_t count,
                           const char **words)
{
    for (size_t i = 0; i < count; i++) {
        words[i] = "";
    }
    char *at = header->values[key];
    if (!at) {
        return VXS_OK;
    }
    size_t found = 0;
    for (; *at; found++, at += strspn(at, BLANKS)) {
        const char *closer = *at == '(' ? ")" : *at == '"' ? "\"" : NULL;
        char *word = at + (closer != NULL);
        at = word + strcspn(word, closer ? closer : BLANKS);
        if (closer && !*at) {
            return VXSI_NRRD_FAIL(header, key, VXS_ERROR_FORMAT, "a closing %s is missing", closer);
        }
        if (*at) {
            *at++ = 0;
        }
        if (found < count) {
            words[found] = word;
        }
    }
    return found == count ? VXS_OK
                          : VXSI_NRRD_FAIL(header, key, VXS_ERROR_FORMAT,
                                           "it has %zu entries, not %zu", found, count);
}

vxs_status vxsi_nrrd_numbers(const vxsi_nrrd_header *header, vxsi_nrrd_key key, size_t count,
                             double *numbers)
{
    const char *words[VXSI_NRRD_MOST_AXES];
    VXSI_TRY(vxsi_nrrd_words(header, key, count, words));
    for (size_t i = 0; i < count; i++) {
        char *end = NULL;
        numbers[i] = header->values[key] ? strtod(words[i], &end) : (double)NAN;
        if (end && (*end || end == words[i])) {
            return VXSI_NRRD_FAIL(header, key, VXS_ERROR_FORMAT, "%s is not a number",
                                  vxsi_quote(words[i]).text);
        }
    }
    return VXS_OK;
}

vxs_status vxsi_nrrd_integers(const vxsi_nrrd_header *header, vxsi_nrrd_key key, size_t count,
                              int64_t least, int64_t *integers)
{
    double numbers[VXSI_NRRD_MOST_AXES];
    VXSI_TRY(vxsi_nrrd_numbers(header, key, count, numbers));
    for (size_t i = 0; i < count; i++) {
        double number = header->values[key] ? numbers[i] : 0;
        if (!(number >= (double)least && number < 0x1p53) || number != floor(number)) {
            return VXSI_NRRD_FAIL(header, key, VXS_ERROR_FORMAT,
                                  "%g is not a whole number from %" PRId64 " to 2^53", number,
                                  least);
        }
        integers[i] = (int64_t)number;
    }
    return VXS_OK;
}
