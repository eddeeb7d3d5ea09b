/* Parsing the header of a PLY file: its format, elements and properties. */
#include "io/trimesh/ply.h"

#include <stdio.h>

enum { MOST_ELEMENTS = 1024, MOST_PROPERTIES = 65536 };

static const vxsi_ply_type types[] = {
    {"char", "int8", 1, VXSI_PLY_SIGNED, VXS_TYPE_INT8},
    {"uchar", "uint8", 1, VXSI_PLY_UNSIGNED, VXS_TYPE_UINT8},
    {"short", "int16", 2, VXSI_PLY_SIGNED, VXS_TYPE_INT16},
    {"ushort", "uint16", 2, VXSI_PLY_UNSIGNED, VXS_TYPE_UINT16},
    {"int", "int32", 4, VXSI_PLY_SIGNED, VXS_TYPE_INT32},
    {"uint", "uint32", 4, VXSI_PLY_UNSIGNED, VXS_TYPE_UINT32},
    {"int64", "int64", 8, VXSI_PLY_SIGNED, VXS_TYPE_INT64},
    {"uint64", "uint64", 8, VXSI_PLY_UNSIGNED, VXS_TYPE_INT64},
    {"float", "float32", 4, VXSI_PLY_REAL, VXS_TYPE_FLOAT},
    {"double", "float64", 8, VXSI_PLY_REAL, VXS_TYPE_DOUBLE},
};

const vxsi_ply_type *vxsi_ply_type_for(vxs_type type)
{
    type = type == VXS_TYPE_HALF ? VXS_TYPE_FLOAT : type == VXS_TYPE_BOOL ? VXS_TYPE_UINT8 : type;
    for (size_t i = 0; i < VXSI_COUNT_OF(types); i++) {
        if (types[i].own == type) {
            return &types[i];
        }
    }
    return NULL;
}

/* By vxsi_ply_role. */
static const struct {
    const char *element, *names;
} roles[VXSI_PLY_UNUSED] = {
    {"vertex", " x "},
    {"vertex", " y "},
    {"vertex", " z "},
    {"vertex", " nx normal_x "},
    {"vertex", " ny normal_y "},
    {"vertex", " nz normal_z "},
    {"vertex", " radius "},
    {"edge", " vertex1 v1 "},
    {"edge", " vertex2 v2 "},
    {"face", " vertex_indices vertex_index "},
    {"tristrips", " vertex_indices vertex_index "},
    {"edge", " vertex_indices vertex_index "},
};

static vxs_status find_type(const char *name, const vxsi_ply_type **type)
{
    for (size_t i = 0; i < VXSI_COUNT_OF(types); i++) {
        if (strcmp(name, types[i].name) == 0 || strcmp(name, types[i].alias) == 0) {
            *type = &types[i];
            return VXS_OK;
        }
    }
    return VXSI_FAIL(VXS_ERROR_FORMAT, "%s is not a PLY type", vxsi_quote(name).text);
}

static vxs_status read_format(vxsi_text *text, vxsi_ply_header *header)
{
    const char *word = vxsi_text_keyword(text);
    for (vxs_encoding form = VXS_ENCODING_TEXT; form <= VXS_ENCODING_BIG_ENDIAN; form++) {
        if (strcmp(word, vxsi_ply_encodings[form]) == 0) {
            header->encoding = form;
            return VXS_OK;
        }
    }
    return VXSI_FAIL(VXS_ERROR_FORMAT, "%s is not a PLY format", vxsi_quote(word).text);
}

static vxs_status read_element(vxsi_text *text, vxsi_ply_header *header)
{
    if (vxsi_ply_element_count(header) == MOST_ELEMENTS) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "more than %d elements", MOST_ELEMENTS);
    }
    vxsi_ply_element element = {.first_property =
                                    header->properties.size / sizeof(vxsi_ply_property)};
    const char *name = vxsi_text_keyword(text);
    if (vxsi_is_one_of(name, " vertex face tristrips edge material ")) {
        snprintf(element.name, sizeof element.name, "%s", name);
    } else {
        snprintf(element.name, sizeof element.name, "element-%zu",
                 header->elements.size / sizeof element);
    }
    VXSI_TRY(vxsi_text_count(text, &element.count));
    vxsi_bytes_put(&header->elements, &element, sizeof element);
    return header->elements.status;
}

static vxs_status read_property(vxsi_text *text, vxsi_ply_header *header)
{
    if (!header->elements.size) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "a property comes before any element");
    }
    if (header->properties.size / sizeof(vxsi_ply_property) == MOST_PROPERTIES) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "more than %d properties", MOST_PROPERTIES);
    }
    vxsi_ply_element *element = vxsi_ply_element_at(header, vxsi_ply_element_count(header) - 1);
    vxsi_ply_property property = {.role = VXSI_PLY_UNUSED};
    const char *word = vxsi_text_keyword(text);
    if (strcmp(word, "list") == 0) {
        VXSI_TRY(find_type(vxsi_text_keyword(text), &property.count_type));
        word = vxsi_text_keyword(text);
    }
    VXSI_TRY(find_type(word, &property.type));
    char *name = vxsi_text_word(text);
    property.name = header->names.size;
    vxsi_bytes_put(&header->names, name, strlen(name) + 1);
    VXSI_TRY(header->names.status);
    vxsi_lower_case(name);
    for (vxsi_ply_role role = 0; role < VXSI_PLY_UNUSED; role++) {
        if (strcmp(element->name, roles[role].element) == 0 &&
            vxsi_is_one_of(name, roles[role].names) && !vxsi_ply_has(element, role, 1) &&
            (property.count_type != NULL) == (role >= VXSI_PLY_FACE)) {
            property.role = role;
            element->roles |= 1U << role;
        }
    }
    element->property_count++;
    element->has_lists |= property.count_type != NULL;
    element->row_bytes += property.type->size;
    header->has_wide_positions |=
        property.role < VXSI_PLY_NORMAL &&
        property.type->size > (property.type->kind == VXSI_PLY_REAL ? 4 : 2);
    vxsi_bytes_put(&header->properties, &property, sizeof property);
    return header->properties.status;
}

/* Parts of a normal are attributes like any other. */
static void release_partial_normal(const vxsi_ply_header *header, const vxsi_ply_element *element)
{
    for (size_t i = 0; !vxsi_ply_has(element, VXSI_PLY_NORMAL, 3) && i < element->property_count;
         i++) {
        vxsi_ply_role *role = &vxsi_ply_properties(header, element)[i].role;
        *role = *role >= VXSI_PLY_NORMAL && *role < VXSI_PLY_RADIUS ? VXSI_PLY_UNUSED : *role;
    }
}

static vxs_status check_elements(vxsi_soup *soup, vxsi_ply_header *header)
{
    if (header->encoding == VXS_ENCODING_DEFAULT) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "the header has no format line");
    }
    soup->is_narrow = header->encoding != VXS_ENCODING_TEXT && !header->has_wide_positions;
    size_t vertex_elements = 0;
    for (size_t i = 0; i < vxsi_ply_element_count(header); i++) {
        vxsi_ply_element *element = vxsi_ply_element_at(header, i);
        element->first_row = header->row_count;
        element->end_row = header->row_count += element->property_count ? element->count : 0;
        if (strcmp(element->name, "vertex") == 0) {
            vertex_elements++;
            release_partial_normal(header, element);
            header->vertex_count = element->count;
            soup->has_radii = vxsi_ply_has(element, VXSI_PLY_RADIUS, 1);
            if (element->count && !vxsi_ply_has(element, VXSI_PLY_POSITION, 3)) {
                return VXSI_FAIL(VXS_ERROR_FORMAT, "the vertex element lacks x, y or z");
            }
        } else if (vxsi_is_one_of(element->name, " face tristrips ") && element->count &&
                   !element->roles) {
            return VXSI_FAIL(VXS_ERROR_FORMAT, "the %s element has no list named vertex_indices",
                             element->name);
        } else if (strcmp(element->name, "edge") == 0 && element->count &&
                   !vxsi_ply_has_edges(element)) {
            VXSI_SOUP_WARN(soup, "%s", "the edges are left out: they have no vertex1 and vertex2");
        }
    }
    if (vertex_elements != 1) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "the header has %zu vertex elements, not one",
                         vertex_elements);
    }
    return VXS_OK;
}

vxs_status vxsi_ply_read_header(vxsi_soup *soup, vxsi_text *text)
{
    vxsi_ply_header *header = soup->layout;
    VXSI_TRY(vxsi_text_find_word(text));
    if (strcmp(vxsi_text_keyword(text), "ply") != 0) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "not a PLY file: it does not begin with \"ply\"");
    }
    for (;;) {
        bool ends_in_lone_returns = text->ending == '\r';
        VXSI_TRY(vxsi_text_next_line(text));
        if (text->ended) {
            return VXSI_FAIL(VXS_ERROR_FORMAT, "truncated: the file ends before \"end_header\"");
        }
        const char *keyword = vxsi_text_keyword(text);
        if (strcmp(keyword, "format") == 0) {
            VXSI_TRY(read_format(text, header));
        } else if (strcmp(keyword, "element") == 0) {
            VXSI_TRY(read_element(text, header));
        } else if (strcmp(keyword, "property") == 0) {
            VXSI_TRY(read_property(text, header));
        } else if (strcmp(keyword, "comment") == 0) {
            VXSI_TRY(vxsi_ply_read_comment(text, header));
        } else if (strcmp(keyword, "end_header") == 0) {
            /* Where lines end in a lone CR, an LF after the last one is data. */
            text->next -= ends_in_lone_returns && text->ending == '\n' && text->ending_length == 2;
            return check_elements(soup, header);
        } else if (header->elements.size && *keyword && *keyword != '#' &&
                   strcmp(keyword, "obj_info") != 0) {
            /* Before the elements, where it can hide no property, it is taken for a comment. */
            return VXSI_FAIL(VXS_ERROR_FORMAT, "%s does not belong in a PLY header",
                             vxsi_quote(keyword).text);
        }
    }
}
