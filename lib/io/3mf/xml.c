#include "io/3mf/xml.h"

#ifdef HAVE_3MF

#include "io/trimesh/decimal.h"

#include <expat.h>
#include <malloc.h>

enum { DEEPEST = 64, LONGEST_URI = 1024, CHUNK_BYTES = 128 << 10, PARSER_MIB = 16 };

/* Expat keeps a whole tag, and every name that it has seen, so its memory is capped. Its allocator
 * has no context but the thread. */
static _Thread_local struct {
    size_t bytes;
    vxs_status status; /* expat carries on after some failures */
} heap;

static void *resize_block(void *block, size_t size)
{
    size_t before = malloc_usable_size(block);
    if (size > (size_t)PARSER_MIB << 20 || heap.bytes - before + size > (size_t)PARSER_MIB << 20) {
        heap.status = VXS_ERROR_FORMAT;
        return NULL;
    }
    void *resized = realloc(block, VXSI_MAX(size, 1));
    heap.bytes += resized ? malloc_usable_size(resized) - before : 0;
    heap.status = resized ? heap.status : VXS_ERROR_MEMORY;
    return resized;
}

static void *allocate_block(size_t size)
{
    return resize_block(NULL, size);
}

static void free_block(void *block)
{
    heap.bytes -= malloc_usable_size(block);
    free(block);
}

typedef struct document {
    const vxsi_xml_reader *reader;
    XML_Parser parser;
    vxs_status status;
    int depth;
    int kinds[DEEPEST + 1];
} document;

/* Expat may still call a handler or two after it is stopped. */
static void note(document *self, vxs_status status)
{
    if (status != VXS_OK) {
        self->status = status;
        if (status != VXS_ERROR_CANCELLED) {
            vxsi_set_error("line %lu: %s", (unsigned long)XML_GetCurrentLineNumber(self->parser),
                           vxs_last_error());
        }
        XML_StopParser(self->parser, XML_FALSE);
    }
}

static void on_open(void *user, const char *name, const char **attributes)
{
    document *self = user;
    if (self->status != VXS_OK) {
        return;
    }
    if (self->depth == DEEPEST) {
        note(self, VXSI_FAIL_FORMAT("elements nest more than %d deep, the limit", DEEPEST));
        return;
    }
    int parent = self->kinds[self->depth++], *kind = &self->kinds[self->depth];
    *kind = 0;
    if (parent) {
        note(self, self->reader->open(self->reader->context, parent, name, attributes, kind));
    }
}

static void on_close(void *user, const char *name)
{
    (void)name;
    document *self = user;
    self->depth -= self->status == VXS_OK;
}

static void on_text(void *user, const char *text, int size)
{
    const document *self = user;
    if (self->status == VXS_OK && self->kinds[self->depth] == self->reader->heard_kind) {
        self->reader->hear(self->reader->context, text, (size_t)size);
    }
}

/* Expat copies the URI for every attribute that has the prefix. */
static void on_prefix(void *user, const char *prefix, const char *uri)
{
    document *self = user;
    if (self->status != VXS_OK || !uri) {
        return;
    }
    if (strlen(uri) > LONGEST_URI) {
        note(self, VXSI_FAIL_FORMAT("a namespace has more than %d bytes, the limit", LONGEST_URI));
    } else if (prefix && !self->depth && self->reader->declare) {
        note(self, self->reader->declare(self->reader->context, prefix, uri));
    }
}

static void on_doctype(void *user, const char *name, const char *system, const char *public,
                       int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    note(user, VXSI_FAIL_FORMAT("3MF allows no DOCTYPE, and entities are not expanded"));
}

static vxs_status fail_in_expat(const document *self)
{
    if (heap.status == VXS_ERROR_FORMAT) {
        return VXSI_FAIL_FORMAT("a tag is too long, or too many names differ, for the parser's "
                                "limit of %d MiB",
                                PARSER_MIB);
    }
    if (heap.status != VXS_OK || !self->parser) {
        return VXSI_FAIL(VXS_ERROR_MEMORY, "out of memory in expat");
    }
    if (self->status != VXS_OK) {
        return self->status;
    }
    return VXSI_FAIL_FORMAT("line %lu: bad XML (%s)",
                            (unsigned long)XML_GetCurrentLineNumber(self->parser),
                            XML_ErrorString(XML_GetErrorCode(self->parser)));
}

static vxs_status parse(document *self, vxsi_archive *archive)
{
    XML_SetUserData(self->parser, self);
    XML_SetElementHandler(self->parser, on_open, on_close);
    XML_SetCharacterDataHandler(self->parser, self->reader->hear ? on_text : NULL);
    XML_SetStartNamespaceDeclHandler(self->parser, on_prefix);
    XML_SetStartDoctypeDeclHandler(self->parser, on_doctype);
    for (size_t count = 1; count;) {
        void *chunk = XML_GetBuffer(self->parser, CHUNK_BYTES);
        VXSI_TRY(chunk ? vxsi_archive_read(archive, chunk, CHUNK_BYTES, &count)
                       : fail_in_expat(self));
        if (XML_ParseBuffer(self->parser, (int)count, !count) != XML_STATUS_OK ||
            heap.status != VXS_OK) {
            return fail_in_expat(self);
        }
    }
    return VXS_OK;
}

vxs_status vxsi_read_xml(vxsi_archive *archive, size_t part, const vxsi_xml_reader *reader)
{
    static const XML_Memory_Handling_Suite memory = {allocate_block, resize_block, free_block};
    heap.status = VXS_OK;
    document self = {reader, XML_ParserCreate_MM(NULL, &memory, " "), .kinds = {VXSI_XML_DOCUMENT}};
    vxs_status status = self.parser ? vxsi_archive_begin(archive, part) : fail_in_expat(&self);
    status = status == VXS_OK ? parse(&self, archive) : status;
    XML_ParserFree(self.parser);
    if (status != VXS_OK && status != VXS_ERROR_CANCELLED) {
        vxsi_set_error("%s: %s", vxsi_quote(vxsi_archive_name(archive, part)).text,
                       vxs_last_error());
    }
    return status;
}

const char *vxsi_xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2) {
        if (**attributes == *name && strcmp(*attributes, name) == 0) {
            return attributes[1];
        }
    }
    return NULL;
}

vxs_status vxsi_xml_text(const char **attributes, const char *name, const char **text)
{
    *text = vxsi_xml_attribute(attributes, name);
    return *text ? VXS_OK : VXSI_FAIL_FORMAT("the attribute %s is missing", name);
}

/* Expat has made a space of every other blank in an attribute. */
static inline const char *skip_spaces(const char *at)
{
    while (*at == ' ') {
        at++;
    }
    return at;
}

vxs_status vxsi_xml_index(const char **attributes, const char *name, uint32_t *index)
{
    const char *text = NULL;
    VXSI_TRY(vxsi_xml_text(attributes, name, &text));
    int64_t value = 0;
    const char *end = vxsi_parse_integer(skip_spaces(text), &value);
    if (!end || *skip_spaces(end) || value < 0 || value > UINT32_MAX) {
        return VXSI_FAIL_FORMAT("%s=%s is not an index", name, vxsi_quote(text).text);
    }
    *index = (uint32_t)value;
    return VXS_OK;
}

/* Returns what follows, or NULL. */
static const char *parse_real(const char *at, locale_t locale, double *real)
{
    const char *end = vxsi_parse_decimal(at, real, &(bool){false});
    if (!end) {
        char *slow_end = NULL;
        *real = strtod_l(at, &slow_end, locale);
        end = slow_end;
    }
    return end > at && (!*end || *end == ' ') && isfinite(*real) ? skip_spaces(end) : NULL;
}

vxs_status vxsi_xml_reals(const char **attributes, const char *name, locale_t locale, int count,
                          double *reals)
{
    const char *text = NULL;
    VXSI_TRY(vxsi_xml_text(attributes, name, &text));
    const char *at = skip_spaces(text);
    for (int i = 0; at && i < count; i++) {
        at = parse_real(at, locale, &reals[i]);
    }
    if (at && !*at) {
        return VXS_OK;
    }
    return count == 1
               ? VXSI_FAIL_FORMAT("%s=%s is not a finite number", name, vxsi_quote(text).text)
               : VXSI_FAIL_FORMAT("%s=%s is not %d finite numbers", name, vxsi_quote(text).text,
                                  count);
}

#endif
