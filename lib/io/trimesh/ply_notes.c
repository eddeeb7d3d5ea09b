/* The comments in which our PLY files say what PLY cannot: an attribute's true name, type and role,
 * and its strings. Each names the first of its properties, and the rest follow that one.
 *
 *     comment voxspan attribute PROPERTY TYPE CHANNELS ROLE NAME
 *     comment voxspan string TEXT     the next string of that attribute
 *     comment voxspan more TEXT       goes on with the name or string before
 *     comment voxspan preview PROPERTY CHANNELS     a copy of a colour, for other programs
 *
 * Names and strings are percent-encoded, and cut into lines that any reader has room for. */
#include "io/trimesh/ply.h"
#include "io/trimesh/writer.h"

#include <ctype.h>
#include <stdio.h>

enum { LINE_LETTERS = 120 };

/* Some readers search the file for "end_header". */
static bool needs_escape(const char *at)
{
    return *at <= ' ' || *at > '~' || *at == '%' || strncmp(at, "_header", strlen("_header")) == 0;
}

static vxs_status write_words(vxsi_trimesh_writer *writer, const char *text)
{
    for (const char *opening = "";; opening = "comment voxspan more") {
        char line[LINE_LETTERS + sizeof "%00"], *at = line;
        for (*at = 0; *text && at < line + LINE_LETTERS; text++) {
            at += needs_escape(text) ? snprintf(at, 4, "%%%02X", (unsigned char)*text)
                                     : snprintf(at, 2, "%c", *text);
        }
        VXSI_TRY(vxsi_write_text(writer, "%s%s%s\n", opening, *line ? " " : "", line));
        if (!*text) {
            return VXS_OK;
        }
    }
}

vxs_status vxsi_ply_write_note(vxsi_trimesh_writer *writer, const char *property,
                               const vxs_attribute *desc)
{
    VXSI_TRY(vxsi_write_text(writer, "comment voxspan attribute %s %s %u %s", property,
                             vxs_type_info_of(desc->type)->name, desc->channels,
                             vxs_role_name(desc->role)));
    VXSI_TRY(write_words(writer, desc->name));
    for (size_t i = 0; i < desc->string_count; i++) {
        VXSI_TRY(vxsi_write_text(writer, "comment voxspan string"));
        VXSI_TRY(write_words(writer, desc->strings[i]));
    }
    return VXS_OK;
}

/* Ends the text with a zero byte. */
static void put_unescaped(vxsi_bytes *words, const char *at)
{
    for (; *at; at++) {
        char next = *at;
        if (next == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            next = (char)strtol((char[]){at[1], at[2], 0}, NULL, 16);
            at += 2;
        }
        vxsi_bytes_put(words, &next, next != 0);
    }
    vxsi_bytes_put(words, "", 1);
}

/* One past the last type, if there is none of that name. */
static vxs_type type_named(const char *name)
{
    vxs_type type = 0;
    while (vxs_type_info_of(type) && strcmp(vxs_type_info_of(type)->name, name) != 0) {
        type++;
    }
    return type;
}

static vxs_role role_named(const char *name)
{
    vxs_role role = 0;
    while (vxs_role_name(role) && strcmp(vxs_role_name(role), name) != 0) {
        role++;
    }
    return role;
}

static void read_description(vxsi_text *text, vxsi_ply_header *header, bool is_preview)
{
    vxsi_ply_note note = {.is_preview = is_preview, .first_word = header->noted_words.size};
    put_unescaped(&header->noted_words, vxsi_text_word(text));
    note.desc.type = is_preview ? VXS_TYPE_UINT8 : type_named(vxsi_text_word(text));
    note.desc.channels = (uint32_t)strtoul(vxsi_text_word(text), NULL, 10);
    note.desc.role = is_preview ? VXS_ROLE_COLOR : role_named(vxsi_text_word(text));
    put_unescaped(&header->noted_words, vxsi_text_word(text));
    vxsi_bytes_put(&header->notes, &note, sizeof note);
}

vxs_status vxsi_ply_read_comment(vxsi_text *text, vxsi_ply_header *header)
{
    const char *kind = vxsi_text_take_keyword(text, "voxspan") ? vxsi_text_keyword(text) : "";
    size_t count = header->notes.size / sizeof(vxsi_ply_note);
    if (vxsi_is_one_of(kind, " attribute preview ") && count <= VXS_MAX_ATTRIBUTES) {
        read_description(text, header, *kind == 'p');
    } else if (count && vxsi_is_one_of(kind, " string more ")) {
        ((vxsi_ply_note *)(void *)header->notes.data)[count - 1].desc.string_count += *kind == 's';
        header->noted_words.size -= *kind == 'm';
        put_unescaped(&header->noted_words, vxsi_text_word(text));
    }
    return header->notes.status != VXS_OK ? header->notes.status : header->noted_words.status;
}
