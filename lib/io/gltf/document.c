/* The JSON of a .gltf or .glb file. A quick pass checks the limits and finds the memory to claim,
 * before Jansson builds anything. It also keeps data URIs from Jansson, which would take many times
 * longer over them than decoding does. Each is replaced by its offset in the text. */
#include "io/gltf/gltf.h"

#ifdef HAVE_GLTF

#include "base/c_locale.h"

#include <stdio.h>

#define STAND_IN "data:@"

enum { DEEPEST = 128, MOST_VALUES = 1 << 24, LONGEST_MIB = 256 };

static vxs_status read_chunk_header(vxsi_cursor *cursor, vxsi_glb_chunk *chunk)
{
    VXSI_TRY(VXSI_READ(cursor, *chunk));
    return vxsi_cursor_expect(cursor, chunk->length);
}

static vxs_status find_chunks(vxsi_gltf *gltf, uint64_t *offset)
{
    const vxsi_source *source = &gltf->scene.soup->source;
    VXSI_CURSOR cursor = vxsi_cursor_at(source, 0, source->size, 0);
    vxsi_glb_header header;
    vxsi_glb_chunk chunk;
    VXSI_TRY(VXSI_READ(&cursor, header));
    if (memcmp(header.magic, "glTF", 4) != 0) {
        return VXSI_FAIL_FORMAT("not a .glb file%s",
                                header.magic[0] == '{' ? " (it is JSON; rename it to .gltf)" : "");
    }
    if (header.version != 2) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "it is glTF %" PRIu32 ", and only 2 is supported",
                         header.version);
    }
    if (header.length > source->size) {
        return VXSI_FAIL_FORMAT("truncated: the header counts %" PRIu32 " bytes", header.length);
    }
    VXSI_TRY(read_chunk_header(&cursor, &chunk));
    if (memcmp(chunk.type, "JSON", 4) != 0) {
        return VXSI_FAIL_DAMAGED(cursor.offset - sizeof chunk, "the first chunk is not JSON");
    }
    *offset = cursor.offset;
    gltf->text_size = chunk.length;
    cursor.offset += chunk.length;
    if (cursor.offset + sizeof chunk <= header.length) {
        VXSI_TRY(read_chunk_header(&cursor, &chunk));
        gltf->chunk_offset = memcmp(chunk.type, "BIN", 4) == 0 ? cursor.offset : 0;
        gltf->chunk_size = chunk.length;
    }
    return VXS_OK;
}

static vxs_status read_text(vxsi_gltf *gltf)
{
    vxsi_soup *soup = gltf->scene.soup;
    uint64_t offset = 0;
    if (soup->file->format == &vxsi_glb_format) {
        VXSI_TRY(find_chunks(gltf, &offset));
    } else {
        VXSI_TRY(vxsi_soup_read_header(soup, NULL));
        gltf->text_size = soup->source.size;
    }
    VXSI_TRY(VXSI_SOUP_NEW(soup, gltf->text, gltf->text_size + 1));
    VXSI_TRY(vxsi_source_read(&soup->source, offset, gltf->text, gltf->text_size));
    /* Some programs pad the chunk with zeros. */
    while (gltf->text_size && !gltf->text[gltf->text_size - 1]) {
        gltf->text_size--;
    }
    return strlen(gltf->text) == gltf->text_size
               ? VXS_OK
               : VXSI_FAIL_DAMAGED(offset + strlen(gltf->text), "JSON cannot have a zero byte");
}

typedef struct outline {
    vxsi_soup *soup;
    VXSI_LIST(char) text; /* for Jansson */
    uint64_t values, objects;
    int64_t depth;
    size_t given;
    vxs_status status;
} outline;

static void free_outline(outline *self)
{
    free(self->text.items);
}

static vxs_status keep(outline *self, const char *text, size_t size)
{
    if (self->text.count + size > (size_t)LONGEST_MIB << 20) {
        return VXSI_FAIL_FORMAT("the JSON has more than %d MiB beside its data URIs, the limit",
                                LONGEST_MIB);
    }
    VXSI_TRY(VXSI_EXTEND(self->soup, self->text, size));
    if (size) {
        memcpy(self->text.items + self->text.count - size, text, size);
    }
    return VXS_OK;
}

/* The closing quote of a string, or the end of the text. */
static const char *find_quote(const char *at, bool *has_escapes)
{
    for (*has_escapes = false; *(at += strcspn(at, "\"\\")) == '\\'; at += at[1] ? 2 : 1) {
        *has_escapes = true;
    }
    return at;
}

static vxs_status count_mark(outline *self, char mark)
{
    bool opens = mark == '{' || mark == '[';
    self->depth += opens - (mark == '}' || mark == ']');
    self->objects += opens;
    self->values += opens || mark == ',';
    if (self->depth > DEEPEST) {
        return VXSI_FAIL_FORMAT("the JSON nests more than %d deep, the limit", DEEPEST);
    }
    return self->values <= MOST_VALUES
               ? VXS_OK
               : VXSI_FAIL_FORMAT("the JSON has more than %d values, the limit", MOST_VALUES);
}

static vxs_status make_outline(outline *self, const char *text)
{
    size_t mark_length = strlen(VXSI_BYTE_ORDER_MARK);
    const char *kept = text + (strncmp(text, VXSI_BYTE_ORDER_MARK, mark_length) ? 0 : mark_length);
    for (const char *at = kept; *(at += strcspn(at, "\"{}[],"));) {
        if (*at != '"') {
            VXSI_TRY(count_mark(self, *at++));
            continue;
        }
        bool has_escapes = false;
        const char *start = at + 1, *end = find_quote(start, &has_escapes);
        if (!has_escapes && strncmp(start, "data:", strlen("data:")) == 0) {
            char stand_in[32];
            snprintf(stand_in, sizeof stand_in, STAND_IN "%td", start - text);
            VXSI_TRY(keep(self, kept, (size_t)(start - kept)));
            VXSI_TRY(keep(self, stand_in, strlen(stand_in)));
            kept = end;
        }
        at = end + (*end != 0);
    }
    return keep(self, kept, strlen(kept));
}

const char *vxsi_gltf_data_uri(const vxsi_gltf *gltf, const char *uri, size_t *length)
{
    if (strncmp(uri, STAND_IN, strlen(STAND_IN)) == 0) {
        uint64_t offset = strtoull(uri + strlen(STAND_IN), NULL, 10);
        uri = gltf->text + VXSI_MIN(offset, gltf->text_size);
    }
    *length = (size_t)(strchrnul(uri, '"') - uri);
    return strncmp(uri, "data:", strlen("data:")) == 0 ? uri : NULL;
}

static size_t give(void *buffer, size_t room, void *context)
{
    enum { REPORT_BYTES = 1 << 18 };
    outline *self = context;
    size_t size = VXSI_MIN(room, self->text.count - self->given);
    if (self->status == VXS_OK && self->given % REPORT_BYTES < size) {
        self->status = vxsi_progress_report(&self->soup->progress,
                                            (double)self->given / (double)self->text.count);
    }
    if (self->status != VXS_OK || !size) {
        return 0;
    }
    memcpy(buffer, self->text.items + self->given, size);
    self->given += size;
    return size;
}

/* A repeated key would give a file two meanings. */
static vxs_status parse(outline *self, json_t **json)
{
    enum { VALUE_BYTES = 128, OBJECT_BYTES = 256 }; /* what Jansson takes, at most */
    VXSI_TRY(vxsi_soup_claim(self->soup,
                             (int64_t)(VALUE_BYTES * self->values + OBJECT_BYTES * self->objects +
                                       2 * self->text.count)));
    VXSI_USE_C_LOCALE;
    json_error_t error;
    *json = json_load_callback(
        give, self, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
    if (*json || self->status != VXS_OK) {
        return self->status;
    }
    if (!error.text[0] || json_error_code(&error) == json_error_out_of_memory) {
        return VXSI_FAIL(VXS_ERROR_MEMORY, "out of memory in Jansson");
    }
    return VXSI_FAIL_FORMAT("line %d: bad JSON: %s", error.line, vxsi_quote(error.text).text);
}

vxs_status vxsi_gltf_read_document(vxsi_gltf *gltf)
{
    __attribute__((cleanup(free_outline))) outline self = {.soup = gltf->scene.soup};
    vxsi_soup_begin_phase(self.soup, 0.2);
    VXSI_TRY(read_text(gltf));
    VXSI_TRY(make_outline(&self, gltf->text));
    return parse(&self, &gltf->json);
}

#endif
