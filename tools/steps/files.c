#include "groups.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/interrupt.h"
#include "../grids/describe.h"
#include "../grids/input.h"
#include "../pipeline/kinds.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

static const key_choice class_choices[] = {
    {.word = "level-set", .meaning = VXS_CLASS_LEVEL_SET},
    {.word = "fog", .meaning = VXS_CLASS_FOG},
    {.word = "staggered", .meaning = VXS_CLASS_STAGGERED},
    {.word = "unknown", .meaning = VXS_CLASS_UNKNOWN},
    {.word = "level set", .meaning = VXS_CLASS_LEVEL_SET, .is_alias = true},
    {.word = "fog volume", .meaning = VXS_CLASS_FOG, .is_alias = true},
    {0},
};

static const key_spec input_keys[] = {
    {"FILE", "the file to read", .positional = true},
    {"grid", "the grids to read", .type = KEY_SELECTOR, .kinds = VXS_HOLDS_GRIDS},
    {"class", "a class to replace the file's", .type = KEY_CHOICE, .choices = class_choices,
     .kinds = VXS_HOLDS_GRIDS},
    {0},
};

static bool fail_unreadable(const input_file *input, const selection *chosen,
                            const vxs_file_entry *unreadable)
{
    enum { TERM_BYTES = 24 };
    char *rest = allocate(chosen->count, TERM_BYTES);
    char *end = rest;
    for (size_t i = 0; i < chosen->count; i++) {
        if (input->entries[chosen->positions[i]].readable) {
            end += snprintf(end, TERM_BYTES, "%s@%zu", *rest ? "," : "", chosen->positions[i]);
        }
    }
    print_message(MESSAGE_ERROR, "%s: grid '%s' has type %s, which Voxspan cannot read%s%s",
                  input->path, unreadable->name, unreadable->type_name,
                  *rest ? "; select the rest with grid=" : "", rest);
    free(rest);
    return false;
}

static bool choose_entries(const step *self, const input_file *input, selection *chosen)
{
    candidate *candidates = allocate(input->count, sizeof *candidates);
    for (size_t i = 0; i < input->count; i++) {
        candidates[i] = (candidate){input->entries[i].name, true};
    }
    bool ok = select_candidates(step_value(self, "grid")->text, candidates, input->count, "a grid",
                                chosen);
    free(candidates);
    for (size_t i = 0; ok && i < chosen->count; i++) {
        const vxs_file_entry *entry = &input->entries[chosen->positions[i]];
        ok = entry->readable || fail_unreadable(input, chosen, entry);
    }
    return ok;
}

static bool read_entry(const step *self, const input_file *input, size_t position, item *result)
{
    const key_value *grid_class = step_value(self, "class");
    vxs_grid *grid = NULL;
    if (!input_read(input, position, self->device_mesh, &grid)) {
        return false;
    }
    if (!grid_class->given) {
        item_append(result, grid);
        return true;
    }
    vxs_grid_desc desc = describe_grid(grid);
    desc.grid_class = (vxs_grid_class)grid_class->choice;
    vxs_grid *relabelled = NULL;
    bool ok = succeeded(relabel_grid(grid, desc, &relabelled));
    item_append(result, relabelled);
    vxs_grid_release(grid);
    return ok;
}

static bool check_input_kinds(const step *self, uint32_t *kinds)
{
    const char *path = step_value(self, "FILE")->text;
    if (vxs_file_format_holds(path, kinds) == VXS_OK) {
        return true;
    }
    /* Opening fails too, but also says what the file seems to be. */
    input_file input;
    bool ok = input_open(path, &input);
    input_close(&input);
    return ok;
}

static bool read_input(const step *self, item *result)
{
    input_file input;
    selection chosen = {0};
    bool ok = input_open(step_value(self, "FILE")->text, &input) &&
              (input.has_trimesh ? input_read_trimesh(&input, self->device_mesh, &result->trimesh)
                                 : choose_entries(self, &input, &chosen)) &&
              item_inherit_metadata(result, vxs_file_metadata(input.file));
    for (size_t i = 0; ok && i < chosen.count; i++) {
        ok = read_entry(self, &input, chosen.positions[i], result);
    }
    free(chosen.positions);
    input_close(&input);
    return ok;
}

static void predict_input(const step *self, item_estimate *estimate)
{
    const key_value *grid_class = step_value(self, "class");
    *estimate = estimate_file(step_value(self, "FILE")->text);
    if (grid_class->given) {
        estimate->has_level_set = grid_class->choice == VXS_CLASS_LEVEL_SET;
    }
}

static const key_choice codec_choices[] = {
    {.word = "none", .meaning = VXS_CODEC_NONE},
    {.word = "zip", .meaning = VXS_CODEC_ZIP},
    {.word = "blosc", .meaning = VXS_CODEC_BLOSC},
    {0},
};

static const key_choice encoding_choices[] = {
    {.word = "text", .meaning = VXS_ENCODING_TEXT},
    {.word = "binary", .meaning = VXS_ENCODING_BINARY},
    {.word = "big-endian", .meaning = VXS_ENCODING_BIG_ENDIAN},
    {0},
};

static const key_spec output_keys[] = {
    {"FILE", "the file to write; its extension picks the format", .positional = true},
    {"grid", "the grids to write", .type = KEY_SELECTOR, .kinds = VXS_HOLDS_GRIDS},
    {"codec", "the compression", .type = KEY_CHOICE, .choices = codec_choices,
     .kinds = VXS_HOLDS_GRIDS},
    {"half", "whether to store floats in 16 bits", .type = KEY_YES_NO, .kinds = VXS_HOLDS_GRIDS},
    {"encoding", "the form of PLY or STL; binary by default", .type = KEY_CHOICE,
     .choices = encoding_choices, .kinds = TRIMESH_KINDS},
    {0},
};

static vxs_write_options write_options(const step *self)
{
    const key_value *half = step_value(self, "half");
    vxs_write_options options = {.struct_size = sizeof options,
                                 .codec = (vxs_codec)step_value(self, "codec")->choice,
                                 .encoding = (vxs_encoding)step_value(self, "encoding")->choice,
                                 .progress = cancellable_progress()};
    if (half->given) {
        options.half = half->choice ? VXS_HALF_YES : VXS_HALF_NO;
    }
    return options;
}

/* A mistyped folder should not cost the whole job. */
static bool check_folder(const char *path)
{
    char *copy = strdup(path);
    if (!copy) {
        exit_out_of_memory();
    }
    bool ok =
        access(dirname(copy), F_OK) == 0 || FAIL("%s: cannot write: %s", path, strerror(errno));
    free(copy);
    return ok;
}

static bool check_output(const step *self)
{
    const char *path = step_value(self, "FILE")->text;
    vxs_write_options options = write_options(self);
    if (vxs_file_check_output(path, &options) != VXS_OK) {
        return BAD_USAGE("%s", vxs_last_error());
    }
    return check_folder(path);
}

static bool check_output_kinds(const step *self, uint32_t *kinds)
{
    const char *path = step_value(self, "FILE")->text;
    uint32_t holds = file_kinds(path);
    if (*kinds & holds) {
        *kinds &= holds;
        return true;
    }
    const char *remedy = steps_between(*kinds, holds);
    return BAD_USAGE("%s can hold %s, but not %s%s", path, kinds_text(holds).text,
                     kinds_text(*kinds).text,
                     remedy ? short_format("; use 'voxspan run' with %s first", remedy).text : "");
}

static bool write_output(const step *self, const item *chosen)
{
    vxs_write_options options = write_options(self);
    const char *path = step_value(self, "FILE")->text;
    options.metadata = chosen->trimesh ? NULL : chosen->metadata;
    set_writing_file(true);
    vxs_status status = chosen->trimesh
                            ? vxs_file_write_trimesh(path, chosen->trimesh, &options)
                            : vxs_file_write(path, chosen->grids, chosen->count, &options);
    set_writing_file(false);
    return succeeded(status);
}

const step_type file_steps[] = {
    {"-i", "read grids, triangles or points onto the stack", input_keys, .takes = ANY_KIND,
     .check_kinds = check_input_kinds, .load = read_input, .predict = predict_input},
    {"-o", "write the top item", output_keys, .check = check_output, .takes = ANY_KIND,
     .check_kinds = check_output_kinds, .report = write_output},
    {0},
};
