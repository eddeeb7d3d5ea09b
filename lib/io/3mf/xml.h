/* Reading a part of an archive as XML, through expat. A document type is refused, so no entity is
 * ever declared, expanded or fetched. */
#ifndef VXSI_IO_3MF_XML_H
#define VXSI_IO_3MF_XML_H

#include "io/3mf/archive.h"

/* A name in a namespace is the URI, a space and the local name. Attributes are names and values in
 * turn, and end with NULL. */
typedef struct vxsi_xml_reader {
    /* Tells the element's kind, which its children get as their parent's. It starts as 0, which
     * skips them. The root's parent is VXSI_XML_DOCUMENT. */
    vxs_status (*open)(void *context, int parent, const char *name, const char **attributes,
                       int *kind);
    /* Optional. Hears of the root's prefixes, before it opens. */
    vxs_status (*declare)(void *context, const char *prefix, const char *uri);
    /* Optional. Hears the pieces of text in elements of one kind. */
    void (*hear)(void *context, const char *text, size_t size);
    int heard_kind;
    void *context;
} vxsi_xml_reader;

enum { VXSI_XML_DOCUMENT = 1 };

/* A failure's message gains the part and the line. */
vxs_status vxsi_read_xml(vxsi_archive *archive, size_t part, const vxsi_xml_reader *reader);

static inline const char *vxsi_local_name(const char *name)
{
    const char *space = strrchr(name, ' ');
    return space ? space + 1 : name;
}

/* NULL if it is missing. */
const char *vxsi_xml_attribute(const char **attributes, const char *name);

/* Attributes that must be there: text, a whole number below 2^32, or so many finite numbers. */
vxs_status vxsi_xml_text(const char **attributes, const char *name, const char **text);
vxs_status vxsi_xml_index(const char **attributes, const char *name, uint32_t *index);
vxs_status vxsi_xml_reals(const char **attributes, const char *name, locale_t locale, int count,
                          double *reals);

#endif
