#include "groups.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../grids/describe.h"
#include "../grids/input.h"
#include "../pipeline/frames.h"
#include "output.h"

#include <string.h>

static const key_choice class_choices[] = {
    {.word = "level-set", .meaning = VXS_CLASS_LEVEL_SET},
    {.word = "fog", .meaning = VXS_CLASS_FOG},
    {.word = "staggered", .meaning = VXS_CLASS_STAGGERED},
    {.word = "unknown", .meaning = VXS_CLASS_UNKNOWN},
    {.word = "level set", .meaning = VXS_CLASS_LEVEL_SET, .is_alias = true},
    {.word = "fog volume", .meaning = VXS_CLASS_FOG, .is_alias = true},
    {0},
};

static const key_choice raw_types[] = {
    {.word = "uint8", .meaning = 0},
    {.word = "int8", .meaning = 1},
    {.word = "uint16", .meaning = 2},
    {.word = "int16", .meaning = 3},
    {.word = "uint32", .meaning = 4},
    {.word = "int32", .meaning = 5},
    {.word = "uint64", .meaning = 6},
    {.word = "int64", .meaning = 7},
    {.word = "half", .meaning = 8},
    {.word = "float", .meaning = 9},
    {.word = "double", .meaning = 10},
    {.word = "float16", .meaning = 8, .is_alias = true},
    {.word = "float32", .meaning = 9, .is_alias = true},
    {.word = "float64", .meaning = 10, .is_alias = true},
    {0},
};

static const key_choice endian_choices[] = {
    {.word = "little", .meaning = false},
    {.word = "big", .meaning = true},
    {0},
};

static const key_spec input_keys[] = {
    {"FILE", "the file to read, or - for standard input", .positional = true, .file = FILE_READ},
    FORMAT_KEY,
    {"grid", "the grids to read", .type = KEY_SELECTOR, .kinds = VXS_HOLDS_GRIDS},
    {"class", "a class to replace the file's", .type = KEY_CHOICE, .choices = class_choices,
     .kinds = VXS_HOLDS_GRIDS},
    {"min", "the lowest corner of the only box to read; a coordinate with vx is an index",
     .type = KEY_VECTOR, .of_lengths = true, .or_scalar = true, .kinds = VXS_HOLDS_GRIDS},
    {"max", "its highest corner", .type = KEY_VECTOR, .of_lengths = true, .or_scalar = true,
     .kinds = VXS_HOLDS_GRIDS},
    {"frame", "with --frames: the number for # in FILE, rounded down, such as #+1",
     .type = KEY_NUMBER, .range = BETWEEN(INT32_MIN, INT32_MAX)},
    CHECKSUM_KEY,
    {"background", "dense files: the value to leave inactive (default 0)", .type = KEY_NUMBER},
    {"tolerance", "dense files: values this near the background are inactive", .type = KEY_NUMBER,
     .range = AT_LEAST(0)},
    {"voxel", "dense files: the voxel size", .type = KEY_VECTOR, .range = ABOVE(0),
     .or_scalar = true},
    {"origin", "dense files: where voxel 0,0,0 is in the world", .type = KEY_VECTOR},
    {"axes", "dense files: zyx reads index [i, j, k] as voxel (k, j, i)", .type = KEY_CHOICE,
     .choices = axes_choices},
    {"size", ".raw: the voxels along x, which varies fastest, y and z", .type = KEY_VECTOR,
     .range = BETWEEN(1, INT32_MAX), .or_scalar = true},
    {"type", ".raw: the type of its numbers", .type = KEY_CHOICE, .choices = raw_types},
    {"endian", ".raw: the order of their bytes (default little)", .type = KEY_CHOICE,
     .choices = endian_choices},
    {"offset", ".raw: the bytes before the first number", .type = KEY_INTEGER,
     .range = AT_LEAST(0)},
    {"columns", "tables of points: the columns of x, y and z, from 1 or by name",
     .shown_as = "X,Y,Z"},
    {0},
};

/* The three numbers, or NULL if the key was not given. */
static const double *vector_of(const step *self, const char *name, double numbers[3])
{
    const key_value *value = step_value(self, name);
    key_numbers(value, numbers);
    return value->given ? numbers : NULL;
}

typedef struct option_storage {
    double voxel[3], origin[3];
    uint64_t size[3];
    vxs_grid_class grid_class;
} option_storage;

/* A length that is not whole becomes 0, which the library refuses. */
static const uint64_t *size_of(const step *self, uint64_t size[3])
{
    double numbers[3];
    bool given = vector_of(self, "size", numbers);
    for (int axis = 0; given && axis < 3; axis++) {
        size[axis] = numbers[axis] == floor(numbers[axis]) ? (uint64_t)numbers[axis] : 0;
    }
    return given ? size : NULL;
}

static const vxs_length *corner_of(const step *self, const char *name)
{
    return is_given(self, name) ? step_value(self, name)->vector : NULL;
}

/* The options point into the storage. */
static vxs_read_options read_options(const step *self, option_storage *storage)
{
    const key_value *type = step_value(self, "type");
    storage->grid_class = (vxs_grid_class)step_value(self, "class")->choice;
    return (vxs_read_options){.struct_size = sizeof(vxs_read_options),
                              .ignore_checksum = step_value(self, "checksum")->given,
                              .background = step_number(self, "background"),
                              .tolerance = step_number(self, "tolerance"),
                              .voxel_size = vector_of(self, "voxel", storage->voxel),
                              .origin = vector_of(self, "origin", storage->origin),
                              .axes = (vxs_axes)step_value(self, "axes")->choice,
                              .size = size_of(self, storage->size),
                              .type = type->given ? choice_word(raw_types, type->choice) : NULL,
                              .big_endian = step_value(self, "endian")->choice,
                              .offset = (uint64_t)step_value(self, "offset")->integer,
                              .columns = step_value(self, "columns")->text,
                              .grid_class = is_given(self, "class") ? &storage->grid_class : NULL,
                              .min = corner_of(self, "min"),
                              .max = corner_of(self, "max")};
}

/* The library cannot tell a key that has its default value from one that was left out. */
static bool check_input(const step *self)
{
    static const char *const dense_keys[] = {"background", "tolerance", "voxel", "origin", "axes"};
    const char *path = INPUT_NAME(self);
    if (!check_input_stream(step_path(self), step_format(self))) {
        return false;
    }
    if (vxs_file_check_input(path, NULL) != VXS_OK) {
        return true; /* check_input_kinds names the cause */
    }
    for (size_t i = 0; i < COUNT_OF(dense_keys); i++) {
        if (step_value(self, dense_keys[i])->given && !is_dense_file(path)) {
            bool suits_sdf =
                strcmp(dense_keys[i], "voxel") == 0 && !(file_kinds(path) & VXS_HOLDS_GRIDS);
            return BAD_USAGE("%s= is for dense files, and %s is not one%s", dense_keys[i], path,
                             suits_sdf ? "; use 'voxspan run' with --sdf voxel=" : "");
        }
    }
    option_storage storage;
    vxs_read_options options = read_options(self, &storage);
    if (!(file_kinds(path) & VXS_HOLDS_GRIDS)) {
        /* The check of each key's kinds names the one at fault. */
        options.grid_class = NULL;
        options.min = options.max = NULL;
    }
    return vxs_file_check_input(path, &options) == VXS_OK || BAD_USAGE("%s", vxs_last_error());
}

static bool fail_unreadable(const input_file *input, const selection *chosen,
                            const vxs_file_grid_info *unreadable)
{
    enum { TERM_BYTES = 24 };
    char *rest = allocate(chosen->count, TERM_BYTES);
    char *end = rest;
    for (size_t i = 0; i < chosen->count; i++) {
        const vxs_file_grid_info *entry = &input->entries[chosen->positions[i]];
        if (entry->readable || entry->is_points) {
            end += snprintf(end, TERM_BYTES, "%s@%zu", *rest ? "," : "", chosen->positions[i]);
        }
    }
    print_message(MESSAGE_ERROR, "%s: grid '%s' has type %s, which Voxspan cannot read%s%s",
                  input->path, unreadable->name, type_text(unreadable).text,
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
        const vxs_file_grid_info *entry = &input->entries[chosen->positions[i]];
        ok = entry->readable || entry->is_points || fail_unreadable(input, chosen, entry);
    }
    return ok;
}

static bool read_entry(const step *self, const input_file *input, size_t position, item *result)
{
    vxs_grid *grid = NULL;
    if (!input_read(input, position, self->device_mesh, &grid)) {
        return false;
    }
    item_append(result, grid);
    return true;
}

static bool read_cloud(const step *self, const input_file *input, size_t position, item *result)
{
    item_append_cloud(result, NULL);
    return input_read_cloud(input, position, self->device_mesh,
                            &result->clouds[result->cloud_count - 1].points);
}

static bool check_input_kinds(const step *self, uint32_t *kinds)
{
    if (vxs_file_format_holds(INPUT_NAME(self), kinds) == VXS_OK) {
        /* Point grids come as an item's clouds. */
        *kinds = *kinds & VXS_HOLDS_GRIDS ? VXS_HOLDS_GRIDS : *kinds;
        return true;
    }
    /* Opening fails too, but also says what the file seems to be. */
    input_file input;
    bool ok = input_open_as(step_path(self), step_format(self), &input);
    input_close(&input);
    return ok;
}

static bool read_input(const step *self, item *result)
{
    input_file input;
    selection chosen = {0};
    option_storage storage;
    bool ok = input_open_as(step_path(self), step_format(self), &input);
    input.options = read_options(self, &storage);
    ok = ok &&
         (input.has_trimesh ? input_read_trimesh(&input, self->device_mesh, &result->trimesh)
                            : choose_entries(self, &input, &chosen)) &&
         item_inherit_metadata(result, vxs_file_metadata(input.file));
    for (size_t i = 0; ok && i < chosen.count; i++) {
        size_t position = chosen.positions[i];
        ok = (input.entries[position].is_points ? read_cloud : read_entry)(self, &input, position,
                                                                           result);
    }
    free(chosen.positions);
    input_close(&input);
    return ok;
}

const step_type file_steps[] = {
    {"-i", "read grids, triangles or points onto the stack", input_keys, .check = check_input,
     .takes = ANY_KIND, .check_kinds = check_input_kinds, .load = read_input, .cost = COST_NONE},
    {"-o", "write the top item", output_keys, .check = check_output, .takes = ANY_KIND,
     .check_kinds = check_output_kinds, .report = write_output, .takes_clouds = true,
     .cost = COST_NONE},
    {"--frames", "run the whole command once for each frame", .keys = frames_keys},
    {0},
};
