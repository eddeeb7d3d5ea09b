/* Which properties of a PLY file's vertices make one attribute. Our own files say so in comments.
 * In others it goes by the customs of the programs that write them: a colour has red, green and
 * blue, a vector has names that differ in their last letter, and anything else stands alone. */
#include "io/trimesh/ply.h"

#include <stdio.h>
#include <strings.h>

enum { LONGEST_NAME = 256 };

typedef struct grouping {
    vxsi_soup *soup;
    const vxsi_ply_header *header;
    vxsi_ply_property *properties, *end; /* of the vertices */
    uint64_t list_values;                /* of one vertex, in the columns so far */
    size_t left_out;
    const char *first_left_out;
} grouping;

static const char *name_of(const grouping *self, const vxsi_ply_property *property)
{
    return (const char *)self->header->names.data + property->name;
}

static bool is_free_scalar(const vxsi_ply_property *property)
{
    return property->role == VXSI_PLY_UNUSED && !property->count_type;
}

/* The first of that name, in any letter case, or NULL. */
static vxsi_ply_property *find(const grouping *self, const char *stem, const char *ending)
{
    size_t length = strlen(stem);
    for (vxsi_ply_property *property = self->properties; property < self->end; property++) {
        const char *name = name_of(self, property);
        if (strncmp(name, stem, length) == 0 && strcasecmp(name + length, ending) == 0) {
            return property;
        }
    }
    return NULL;
}

static bool has_room_for(const grouping *self, const char *name)
{
    bool has_room = *name && self->soup->column_count < VXS_MAX_ATTRIBUTES;
    for (size_t i = 0; has_room && i < self->soup->column_count; i++) {
        has_room = strcmp(self->soup->columns[i].attribute->desc.name, name) != 0;
    }
    return has_room;
}

/* To the latest column. */
static void assign(const grouping *self, vxsi_ply_property *property, uint32_t channel)
{
    property->role = VXSI_PLY_ATTRIBUTE;
    property->column = (uint32_t)self->soup->column_count - 1;
    property->channel = channel;
}

/* Another program may have kept the comments, and changed the properties. */
static bool note_holds(const grouping *self, const vxsi_ply_note *note,
                       const vxsi_ply_property *first)
{
    const vxs_attribute *desc = &note->desc;
    bool holds = first && vxsi_suits_role(desc) && desc->channels >= 1 &&
                 desc->channels <= VXSI_MIN(self->end - first, VXS_MAX_ATTRIBUTE_CHANNELS) &&
                 (!desc->string_count || desc->role == VXS_ROLE_STRING);
    for (uint32_t c = 0; holds && c < desc->channels; c++) {
        holds = is_free_scalar(&first[c]) &&
                (first[c].type == vxsi_ply_type_for(desc->type) ||
                 (desc->type == VXS_TYPE_INT64 && first[c].type->own == VXS_TYPE_DOUBLE));
    }
    return holds;
}

static vxs_status add_noted(const grouping *self, vxs_attribute desc, vxsi_ply_property *first)
{
    VXSI_FREED const char **strings = NULL;
    VXSI_TRY(VXSI_NEW(strings, desc.string_count));
    const char *word = desc.name;
    for (size_t i = 0; i < desc.string_count; i++) {
        strings[i] = word += strlen(word) + 1;
    }
    desc.strings = strings;
    VXSI_TRY(vxsi_soup_add_column(self->soup, &desc));
    for (uint32_t c = 0; c < desc.channels; c++) {
        assign(self, &first[c], c);
    }
    return VXS_OK;
}

static bool has_color(const vxsi_soup *soup)
{
    bool found = false;
    for (size_t i = 0; i < soup->column_count; i++) {
        found |= soup->columns[i].attribute->desc.role == VXS_ROLE_COLOR;
    }
    return found;
}

static vxs_status follow_note(const grouping *self, vxsi_ply_note note)
{
    const char *property = (const char *)self->header->noted_words.data + note.first_word;
    vxsi_ply_property *first = find(self, property, "");
    note.desc.name = property + strlen(property) + 1;
    if (!note_holds(self, &note, first)) {
        return VXS_OK;
    }
    for (uint32_t c = 0; note.is_preview && has_color(self->soup) && c < note.desc.channels; c++) {
        first[c].role = VXSI_PLY_SKIPPED;
    }
    return !note.is_preview && has_room_for(self, note.desc.name)
               ? add_noted(self, note.desc, first)
               : VXS_OK;
}

/* The endings that follow one stem. Only the first three are required. */
typedef struct family {
    const char *endings[4];
    vxs_role role;
    const char *rivals[2]; /* endings which show that the three belong to something longer */
} family;

static const family families[] = {
    {{"red", "green", "blue", "alpha"}, VXS_ROLE_COLOR, {NULL}},
    {{"r", "g", "b", "a"}, VXS_ROLE_COLOR, {NULL}},
    {{"x", "y", "z"}, VXS_ROLE_VECTOR, {"w"}},
    {{"1", "2", "3"}, VXS_ROLE_PLAIN, {"0", "4"}},
};

/* Returns how many there are, or 0. */
static uint32_t find_members(const grouping *self, const char *stem, const family *kind,
                             vxsi_ply_property *members[4])
{
    uint32_t count = 0;
    for (; count < 4 && kind->endings[count]; count++) {
        vxsi_ply_property *member = members[count] = find(self, stem, kind->endings[count]);
        if (!member || !is_free_scalar(member) || member->type != members[0]->type) {
            break;
        }
    }
    for (size_t i = 0; count >= 3 && i < 2 && kind->rivals[i]; i++) {
        count = find(self, stem, kind->rivals[i]) ? 0 : count;
    }
    return count >= 3 ? count : 0;
}

/* Red, green and blue are what a screen shows. Floats such as Cd_r are light. */
static bool describe_color(vxs_attribute *desc, const family *kind)
{
    bool is_plain = !*desc->name || strcasecmp(desc->name, "diffuse") == 0;
    bool is_real = vxs_type_info_of(desc->type)->kind == VXS_KIND_REAL;
    bool holds_levels =
        desc->type != VXS_TYPE_UINT8 && (is_plain || !is_real || kind->endings[0][1]);
    desc->name = is_plain ? VXSI_COLOR_NAME : desc->name;
    desc->type = holds_levels ? VXS_TYPE_FLOAT : desc->type;
    return holds_levels;
}

/* Sxx, Sxy and Sxz are a tensor's, and t11, t12 and t13 a matrix's. */
static bool ends_in_index(const char *stem, const family *kind)
{
    size_t length = strlen(stem);
    return length && (kind->role == VXS_ROLE_VECTOR
                          ? length == 2 && strchr("xyz", stem[1])
                          : kind->role == VXS_ROLE_PLAIN && vxsi_is_digit(stem[length - 1]));
}

static vxs_status try_family(const grouping *self, const vxsi_ply_property *first,
                             const family *kind)
{
    const char *name = name_of(self, first);
    size_t length = strlen(name) - strlen(kind->endings[0]);
    if (length >= LONGEST_NAME || strcasecmp(name + length, kind->endings[0]) != 0) {
        return VXS_OK;
    }
    char stem[LONGEST_NAME];
    snprintf(stem, length + 1, "%s", name);
    vxsi_ply_property *members[4] = {NULL};
    vxs_attribute desc = {.name = stem, .type = first->type->own, .role = kind->role};
    desc.channels = ends_in_index(stem, kind) ? 0 : find_members(self, stem, kind, members);
    stem[length - (length && strchr("_.", stem[length - 1]))] = 0;
    bool holds_levels = kind->role == VXS_ROLE_COLOR && describe_color(&desc, kind);
    desc.role = kind->role == VXS_ROLE_COLOR ? desc.role : vxsi_customary_role(desc);
    if (!desc.channels || !has_room_for(self, desc.name) || find(self, desc.name, "")) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_soup_add_column(self->soup, &desc));
    self->soup->columns[self->soup->column_count - 1].holds_levels = holds_levels;
    for (uint32_t c = 0; c < desc.channels; c++) {
        assign(self, members[c], c);
    }
    return VXS_OK;
}

static void leave_out(grouping *self, const vxsi_ply_property *property)
{
    self->first_left_out = self->left_out++ ? self->first_left_out : name_of(self, property);
}

/* Lists that are all as long as their first take at least a byte for each value. */
static bool list_may_fit(grouping *self, const vxsi_ply_property *list)
{
    bool fits =
        list->length >= 1 && list->length <= VXS_MAX_ATTRIBUTE_CHANNELS &&
        (self->list_values + list->length) * self->soup->total.vertices <= self->soup->end_offset;
    self->list_values += fits ? list->length : 0;
    return fits;
}

static vxs_status add_alone(grouping *self, vxsi_ply_property *property)
{
    vxs_attribute desc = {.name = name_of(self, property),
                          .type = property->type->own,
                          .channels = property->count_type ? (uint32_t)property->length : 1,
                          .role = VXS_ROLE_VECTOR};
    if (!has_room_for(self, desc.name) || (property->count_type && !list_may_fit(self, property))) {
        leave_out(self, property);
        return VXS_OK;
    }
    desc.role = vxsi_customary_role(desc);
    VXSI_TRY(vxsi_soup_add_column(self->soup, &desc));
    assign(self, property, 0);
    return VXS_OK;
}

/* On a surface, pscale is only something that the particles left behind. */
static void adopt_pscale(const grouping *self)
{
    vxsi_ply_property *pscale = find(self, "", "pscale");
    if (pscale && is_free_scalar(pscale) && !self->soup->has_radii &&
        !self->soup->total.triangles) {
        pscale->role = VXSI_PLY_RADIUS;
        self->soup->has_radii = true;
    }
}

static vxs_status group(grouping *self)
{
    const vxsi_ply_note *notes = (const void *)self->header->notes.data;
    for (size_t i = 0; i < self->header->notes.size / sizeof *notes; i++) {
        VXSI_TRY(follow_note(self, notes[i]));
    }
    adopt_pscale(self);
    for (vxsi_ply_property *property = self->properties; property < self->end; property++) {
        for (size_t i = 0; i < VXSI_COUNT_OF(families) && is_free_scalar(property); i++) {
            VXSI_TRY(try_family(self, property, &families[i]));
        }
    }
    for (vxsi_ply_property *property = self->properties; property < self->end; property++) {
        bool is_empty_list = property->count_type && !self->soup->total.vertices;
        VXSI_TRY(property->role == VXSI_PLY_UNUSED && !is_empty_list ? add_alone(self, property)
                                                                     : VXS_OK);
    }
    return VXS_OK;
}

vxs_status vxsi_ply_add_columns(vxsi_soup *soup, const vxsi_ply_element *vertices)
{
    const vxsi_ply_header *header = soup->layout;
    if (!vertices->property_count) {
        return VXS_OK;
    }
    vxsi_ply_property *properties = vxsi_ply_properties(header, vertices);
    grouping self = {soup, header, properties,
                     .end = properties +
                            VXSI_MIN(vertices->property_count, (size_t)VXSI_PLY_MOST_VALUES)};
    VXSI_TRY(group(&self));
    for (const vxsi_ply_property *at = self.end; at < properties + vertices->property_count; at++) {
        if (at->role == VXSI_PLY_UNUSED) {
            leave_out(&self, at);
        }
    }
    if (self.left_out) {
        VXSI_SOUP_WARN(soup,
                       "the property %s%s left out: an attribute needs a name of its own and as "
                       "many values at every vertex, and there may be %d",
                       vxsi_quote(self.first_left_out).text,
                       self.left_out > 1 ? " and others are" : " is", VXS_MAX_ATTRIBUTES);
    }
    return VXS_OK;
}
