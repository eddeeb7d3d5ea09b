#include "output.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/interrupt.h"
#include "../common/ranks.h"
#include "../grids/describe.h"
#include "../grids/input.h"
#include "../pipeline/kinds.h"
#include "../pipeline/sequence.h"
#include "../trimeshes/pick.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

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

static const key_choice quantize_choices[] = {
    {.word = "4", .meaning = VXS_QUANTIZE_4},
    {.word = "8", .meaning = VXS_QUANTIZE_8},
    {.word = "16", .meaning = VXS_QUANTIZE_16},
    {.word = "auto", .meaning = VXS_QUANTIZE_AUTO},
    {0},
};

static const key_choice box_choices[] = {{.word = "active"}, {0}};

const key_spec output_keys[] = {
    {"FILE", "the file to write, or - for standard output", .positional = true,
     .file = FILE_WRITTEN},
    FORMAT_KEY,
    {"grid", "the grids to write", .type = KEY_SELECTOR, .kinds = VXS_HOLDS_GRIDS},
    {"codec", "the compression", .type = KEY_CHOICE, .choices = codec_choices},
    {"half", "whether to store floats in 16 bits", .type = KEY_YES_NO, .kinds = VXS_HOLDS_GRIDS},
    {"strict", ".vdb: no writes a file although OpenVDB will refuse it", .type = KEY_YES_NO,
     .kinds = VXS_HOLDS_GRIDS | VXS_HOLDS_POINTS},
    {"quantize", ".nvdb: the bits of a float grid's values", .type = KEY_CHOICE,
     .choices = quantize_choices, .kinds = VXS_HOLDS_GRIDS},
    {"max-error", "the largest error that quantize=auto may make", .type = KEY_NUMBER,
     .range = ABOVE(0), .kinds = VXS_HOLDS_GRIDS},
    {"box", "dense files: cover the active voxels, not the recorded box", .type = KEY_CHOICE,
     .choices = box_choices, .kinds = VXS_HOLDS_GRIDS},
    {"axes", "dense files: zyx writes voxel (k, j, i) at index [i, j, k]", .type = KEY_CHOICE,
     .choices = axes_choices, .kinds = VXS_HOLDS_GRIDS},
    {"encoding", "the form of PLY or STL; binary by default", .type = KEY_CHOICE,
     .choices = encoding_choices, .kinds = TRIMESH_KINDS},
    {"attributes", "the attributes to write, or none", .type = KEY_SELECTOR,
     .kinds = TRIMESH_KINDS},
    {0},
};

static vxs_write_options write_options(const step *self)
{
    const key_value *half = step_value(self, "half");
    const key_value *strict = step_value(self, "strict");
    vxs_write_options options = {.struct_size = sizeof options,
                                 .codec = (vxs_codec)step_value(self, "codec")->choice,
                                 .encoding = (vxs_encoding)step_value(self, "encoding")->choice,
                                 .quantize = (vxs_quantize)step_value(self, "quantize")->choice,
                                 .max_error = step_number(self, "max-error"),
                                 .active_box = step_value(self, "box")->given,
                                 .axes = (vxs_axes)step_value(self, "axes")->choice,
                                 .lenient = strict->given && !strict->choice,
                                 .progress = cancellable_progress()};
    if (half->given) {
        options.half = half->choice ? VXS_HALF_YES : VXS_HALF_NO;
    }
    return options;
}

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

bool check_destination(const step *self, bool is_text)
{
    const char *path = step_path(self);
    if (is_standard_output(path)) {
        return is_text || !isatty(STDOUT_FILENO) ||
               BAD_USAGE("standard output is a terminal, and the data is binary; redirect it");
    }
    return !writes_files() || check_folder(path);
}

static bool has_encoding(const char *name, vxs_encoding encoding)
{
    const vxs_write_options probe = {.struct_size = sizeof probe, .encoding = encoding};
    return vxs_file_check_output(name, &probe) == VXS_OK;
}

static bool writes_text(const char *name, vxs_encoding encoding)
{
    return encoding == VXS_ENCODING_TEXT ||
           (has_encoding(name, VXS_ENCODING_TEXT) && !has_encoding(name, VXS_ENCODING_BINARY));
}

static bool check_output_stream(const step *self, const char *name)
{
    const char *extension = strrchr(name, '.');
    if (!step_format(self) && !has_known_format(name)) {
        return BAD_USAGE("%s needs format=, as in format=vdb", name);
    }
    bool is_nhdr = extension && strcasecmp(extension, ".nhdr") == 0;
    return !(is_nhdr || (extension && strcasecmp(extension, ".mhd") == 0)) ||
           BAD_USAGE("%s is two files, so it cannot go to a stream; use %s", extension,
                     is_nhdr ? "nrrd" : "mha");
}

bool check_output(const step *self)
{
    const char *path = OUTPUT_NAME(self);
    vxs_write_options options = write_options(self);
    if (is_output_stream(step_path(self)) && !check_output_stream(self, path)) {
        return false;
    }
    if (vxs_file_check_output(path, &options) != VXS_OK) {
        const char *extension = strrchr(path, '.');
        bool is_picture = extension && strcasecmp(extension, ".png") == 0;
        return is_picture
                   ? BAD_USAGE(
                         "%s: pictures are written by --render and --slice, or by 'voxspan render'",
                         path)
                   : BAD_USAGE("%s", vxs_last_error());
    }
    return check_destination(self, writes_text(path, options.encoding));
}

bool check_output_kinds(const step *self, uint32_t *kinds)
{
    const char *path = OUTPUT_NAME(self);
    uint32_t holds = file_kinds(path);
    if (*kinds & holds) {
        *kinds &= holds;
        return true;
    }
    const char *remedy = conversion_steps(*kinds, holds);
    return BAD_USAGE("%s can hold %s, but not %s%s", path, kinds_text(holds).text,
                     kinds_text(*kinds).text,
                     remedy ? short_format("; use 'voxspan run' with %s first", remedy).text : "");
}

/* Standard output is left to the reports, so that it stays JSON. */
static void report_errors(const char *path, const item *written, const double *errors)
{
    for (size_t i = 0; i < written->count; i++) {
        vxs_grid_desc desc = describe_grid(written->grids[i]);
        if (desc.type == VXS_TYPE_FLOAT && desc.channels == 1) {
            print_message(MESSAGE_NOTE, "%s: grid @%zu '%s': largest error %s", path, i, desc.name,
                          number_text(errors[i]).text);
        } else {
            print_message(MESSAGE_WARNING, "grid @%zu '%s' has type %s, and is not quantised", i,
                          desc.name, type_word(&desc).text);
        }
    }
}

static vxs_status put_file(file_writer *put, const char *path, const int *descriptor,
                           const void *content)
{
    set_writing_file(true);
    vxs_status status = put(path, descriptor, content);
    set_writing_file(false);
    return status;
}

/* Nothing reaches the stream unless the whole file could be made. */
static bool write_stream(const step *self, file_writer *put, const void *content)
{
    const char *name = OUTPUT_NAME(self);
    int spool = spool_create();
    if (spool < 0) {
        return FAIL("%s: cannot create a temporary file in %s: %s", name, spool_folder(),
                    strerror(errno));
    }
    vxs_status status = put(name, &spool, content);
    bool ok = status == VXS_ERROR_IO
                  ? FAIL("%s, in a temporary file in %s", vxs_last_error(), spool_folder())
                  : succeeded(status);
    if (ok && !spool_send(spool, step_path(self))) {
        int error = errno;
        ok = not_interrupted() && FAIL("%s: cannot write: %s", name, strerror(error));
    }
    close(spool);
    return ok;
}

bool write_file(const step *self, file_writer *put, const void *content)
{
    if (!await_turn(self->run)) {
        return false;
    }
    return is_output_stream(step_path(self))
               ? write_stream(self, put, content)
               : succeeded(put_file(put, step_path(self), NULL, content));
}

typedef struct item_output {
    const item *chosen;
    vxs_write_options options;
} item_output;

static vxs_status put_item(const char *path, const int *descriptor, const void *content)
{
    const item_output *output = content;
    const item *chosen = output->chosen;
    vxs_write_options options = output->options;
    options.descriptor = descriptor;
    if (chosen->trimesh) {
        return vxs_file_write_trimesh(path, chosen->trimesh, &options);
    }
    vxs_file_entry *entries = item_entries(chosen);
    vxs_status status =
        vxs_file_write_entries(path, chosen->count + chosen->cloud_count, entries, &options);
    free(entries);
    return status;
}

static bool pick_in_place(vxs_trimesh **trimesh, const char *attributes)
{
    vxs_trimesh *whole = *trimesh;
    bool ok = !whole || pick_attributes(whole, attributes, trimesh);
    vxs_trimesh_release(whole);
    return ok;
}

/* A copy in which the trimesh, or each cloud, has only those attributes. */
static bool pick_from_item(const item *chosen, const char *attributes, item *picked)
{
    bool ok = item_copy(picked, chosen) && pick_in_place(&picked->trimesh, attributes);
    for (size_t i = 0; ok && i < picked->cloud_count; i++) {
        ok = pick_in_place(&picked->clouds[i].points, attributes);
    }
    return ok;
}

bool write_output(const step *self, const item *chosen)
{
    const char *name = OUTPUT_NAME(self);
    vxs_write_options options = write_options(self);
    options.format = step_format(self) ? name : NULL;
    options.metadata = chosen->trimesh && !keeps_metadata(name) ? NULL : chosen->metadata;
    options.errors = allocate(chosen->count + chosen->cloud_count, sizeof *options.errors);
    item picked = {0};
    bool ok = pick_from_item(chosen, step_value(self, "attributes")->text, &picked) &&
              write_file(self, put_item, &(item_output){&picked, options});
    item_clear(&picked);
    if (ok && options.quantize) {
        report_errors(name, chosen, options.errors);
    }
    free(options.errors);
    return ok;
}
