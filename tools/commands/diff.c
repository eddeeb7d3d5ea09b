#include "command.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/devices.h"
#include "../common/names.h"
#include "../grids/describe.h"
#include "../grids/input.h"
#include "../grids/point_grid.h"
#include "../pipeline/gpu_rule.h"
#include "../pipeline/kinds.h"
#include "../trimeshes/difference.h"
#include "../trimeshes/summary.h"

#include <inttypes.h>
#include <string.h>
#include <voxspan/statistics.h>

enum { EXIT_DIFFERENT = 1, EXIT_TROUBLE = 2 };

typedef struct comparison {
    input_file files[2];
    vxs_device_mesh *device_mesh;
    double tolerance;
    short_text subject; /* "file", "mesh", "points", or the grid in hand */
    bool unlabelled;    /* one is a dense file, which has no place for a name or a class */
    bool different;
} comparison;

static void report(comparison *diff, const char *what, const char *first, const char *second)
{
    print_line("%s: %s differs: %s against %s", diff->subject.text, what, first, second);
    diff->different = true;
}

/* Ends both writers, and reports their values if they are to be shown. */
static void report_values(comparison *diff, const char *what, json_writer values[2], bool shown)
{
    char *first = json_finish(&values[0]);
    char *second = json_finish(&values[1]);
    if (shown) {
        report(diff, what, first, second);
    }
    free(first);
    free(second);
}

/* These describe how a file stores a grid, not the grid. Each format has its own types and units.
 */
static bool is_about_storage(const char *name)
{
    static const char *const starts[] = {"file_",        "is_saved_as_half_float",
                                         VXS_DENSE_TYPE, "dense_place",
                                         "dense_unit",   "nrrd_layout"};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        found |= strncmp(name, starts[i], strlen(starts[i])) == 0;
    }
    return found;
}

/* A file need not have these. The name and the class are compared as the grid's own. */
static bool is_optional(const char *name)
{
    return strcmp(name, "name") == 0 || strcmp(name, "class") == 0 ||
           strcmp(name, VXS_DENSE_MIN) == 0 || strcmp(name, VXS_DENSE_MAX) == 0;
}

static void compare_entries(comparison *diff, const char *name, const vxs_metadata_entry *a,
                            const vxs_metadata_entry *b)
{
    const vxs_metadata_entry *entries[2] = {a, b};
    bool same_type = a && b && strcmp(a->type, b->type) == 0;
    bool has_no_place = (!a && !keeps_metadata(diff->files[0].path)) ||
                        (!b && !keeps_metadata(diff->files[1].path));
    if (is_about_storage(name) || has_no_place || (!(a && b) && is_optional(name)) ||
        (same_type && a->size == b->size && memcmp(a->value, b->value, a->size) == 0)) {
        return;
    }
    json_writer values[2];
    for (int side = 0; side < 2; side++) {
        json_start_inline(&values[side]);
        if (!same_type) {
            fputs(entries[side] ? short_format("%s ", entries[side]->type).text : "nothing",
                  values[side].stream);
        }
        if (entries[side]) {
            json_metadata_entry(&values[side], NULL, entries[side]);
        }
    }
    report_values(diff, short_format("metadata '%.100s'", name).text, values, true);
}

static void compare_metadata(comparison *diff, const vxs_metadata *a, const vxs_metadata *b)
{
    for (size_t i = 0; i < vxs_metadata_count(a); i++) {
        const vxs_metadata_entry *entry = vxs_metadata_at(a, i);
        compare_entries(diff, entry->name, entry, vxs_metadata_find(b, entry->name));
    }
    for (size_t i = 0; i < vxs_metadata_count(b); i++) {
        const vxs_metadata_entry *entry = vxs_metadata_at(b, i);
        if (!vxs_metadata_find(a, entry->name)) {
            compare_entries(diff, entry->name, NULL, entry);
        }
    }
}

static bool within(const double *a, const double *b, size_t count, double tolerance)
{
    bool close = true;
    for (size_t i = 0; i < count; i++) {
        close = close &&
                (a[i] == b[i] || fabs(a[i] - b[i]) <= tolerance || (isnan(a[i]) && isnan(b[i])));
    }
    return close;
}

static bool same_transform(const vxs_transform *a, const vxs_transform *b, double tolerance)
{
    bool same = a->kind == b->kind;
    for (int row = 0; row < 3; row++) {
        same = same && within(a->matrix[row], b->matrix[row], 4, tolerance);
    }
    return same && (a->kind != VXS_TRANSFORM_FRUSTUM ||
                    (within(a->frustum.min, b->frustum.min, 3, 0) &&
                     within(a->frustum.max, b->frustum.max, 3, 0) &&
                     a->frustum.taper == b->frustum.taper && a->frustum.depth == b->frustum.depth));
}

/* True if the grids lie alike in the world. */
static bool compare_labels(comparison *diff, const vxs_grid_desc descs[2])
{
    if (!diff->unlabelled && descs[0].grid_class != descs[1].grid_class) {
        report(diff, "class", class_word(descs[0].grid_class), class_word(descs[1].grid_class));
    }
    json_writer values[2];
    for (int side = 0; side < 2; side++) {
        json_start_inline(&values[side]);
        json_transform(&values[side], NULL, descs[side].transform);
    }
    /* A dense file's header holds its transform in floats, or as a quaternion. */
    double sides[3];
    vxs_transform_voxel_size(descs[0].transform, sides);
    double slack = diff->unlabelled ? 1e-5 * fmin(sides[0], fmin(sides[1], sides[2])) : 0;
    bool alike = same_transform(descs[0].transform, descs[1].transform, slack);
    report_values(diff, "transform", values, !alike);
    compare_metadata(diff, descs[0].metadata, descs[1].metadata);
    return alike;
}

static void compare_backgrounds(comparison *diff, const vxs_grid_desc descs[2])
{
    json_writer values[2];
    double elements[2][VXS_MAX_CHANNELS] = {{0}};
    for (int side = 0; side < 2; side++) {
        const vxs_grid_desc *desc = &descs[side];
        json_start_inline(&values[side]);
        json_value(&values[side], NULL, desc->type, desc->background, desc->channels);
        for (uint32_t channel = 0; channel < desc->channels; channel++) {
            elements[side][channel] = element_at(desc->type, desc->background, channel);
        }
    }
    report_values(diff, "background", values,
                  !within(elements[0], elements[1], VXS_MAX_CHANNELS, diff->tolerance));
}

static void report_gap(comparison *diff, const char *what, double largest)
{
    if (largest > diff->tolerance) {
        print_line("%s: %s differ by up to %s", diff->subject.text, what,
                   number_text(largest).text);
        diff->different = true;
    }
}

static bool compare_voxels(comparison *diff, vxs_grid *const grids[2], vxs_type type)
{
    vxs_difference difference = {.struct_size = sizeof difference};
    if (!succeeded(vxs_grid_compare(grids[0], grids[1], &difference))) {
        return false;
    }
    if (difference.states) {
        print_line("%s: active states differ at %" PRIu64 " voxels", diff->subject.text,
                   difference.states);
        diff->different = true;
    }
    /* Unlike 64-bit integers can be the same double. */
    double largest = type == VXS_TYPE_INT64 && !difference.same_bits
                         ? fmax(difference.max_difference, 1)
                         : difference.max_difference;
    report_gap(diff, "values", largest);
    return true;
}

static bool compare_grids(comparison *diff, size_t first, size_t second)
{
    vxs_grid *grids[2] = {NULL, NULL};
    bool ok = input_read(&diff->files[0], first, diff->device_mesh, &grids[0]) &&
              input_read(&diff->files[1], second, diff->device_mesh, &grids[1]);
    if (ok) {
        const vxs_grid_desc descs[2] = {describe_grid(grids[0]), describe_grid(grids[1])};
        bool alike = compare_labels(diff, descs);
        if (descs[0].type != descs[1].type || descs[0].channels != descs[1].channels) {
            report(diff, "type", type_word(&descs[0]).text, type_word(&descs[1]).text);
            print_line("%s: the values are not compared; --cast can make the types agree",
                       diff->subject.text);
        } else {
            if (!alike) {
                print_line("%s: the voxels are compared by index, not by place",
                           diff->subject.text);
            }
            compare_backgrounds(diff, descs);
            ok = compare_voxels(diff, grids, descs[0].type);
        }
    }
    vxs_grid_release(grids[0]);
    vxs_grid_release(grids[1]);
    return ok;
}

static void compare_presence(comparison *diff, const char *what, bool in_first, bool in_second)
{
    if (in_first != in_second) {
        print_line("%s: %s only in %s", diff->subject.text, what, diff->files[in_second].path);
        diff->different = true;
    }
}

static bool compare_attribute(comparison *diff, vxs_trimesh *const sides[2],
                              const size_t positions[2])
{
    const vxs_attribute a = describe_attribute(sides[0], positions[0]),
                        b = describe_attribute(sides[1], positions[1]);
    if (a.type != b.type || a.channels != b.channels || a.role != b.role) {
        report(diff, short_format("attribute '%.100s'", a.name).text, attribute_form_text(&a).text,
               attribute_form_text(&b).text);
        return true;
    }
    double largest = 0;
    bool ok = compare_attribute_values(sides, positions, &largest);
    if (a.role == VXS_ROLE_STRING && largest > 0) {
        print_line("%s: the strings of '%s' differ", diff->subject.text, a.name);
        diff->different = true;
    } else {
        report_gap(diff, short_format("the values of '%.100s'", a.name).text, largest);
    }
    return ok;
}

static bool compare_attributes(comparison *diff, vxs_trimesh *const sides[2])
{
    bool ok = true;
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; ok && i < vxs_trimesh_attribute_count(sides[side]); i++) {
            const char *name = describe_attribute(sides[side], i).name;
            size_t positions[2] = {i, 0};
            if (vxs_trimesh_find_attribute(sides[!side], name, &positions[1]) != VXS_OK) {
                compare_presence(diff, short_format("attribute '%.100s'", name).text, !side, side);
            } else if (side == 0) {
                ok = compare_attribute(diff, sides, positions);
            }
        }
    }
    return ok;
}

/* Formats number the vertices of triangles as they please, so that plays no part. */
static bool compare_elements(comparison *diff, vxs_trimesh *const sides[2], bool is_mesh)
{
    const vxs_trimesh_info a = describe_trimesh(sides[0]);
    const vxs_trimesh_info b = describe_trimesh(sides[1]);
    uint64_t first = is_mesh ? a.triangle_count : a.vertex_count;
    uint64_t second = is_mesh ? b.triangle_count : b.vertex_count;
    compare_presence(diff, "normals", a.has_normals, b.has_normals);
    compare_presence(diff, "radii", a.has_radii, b.has_radii);
    if (first != second) {
        report(diff, is_mesh ? "triangle count" : "count", short_format("%" PRIu64, first).text,
               short_format("%" PRIu64, second).text);
        return true;
    }
    if (a.line_count != b.line_count) {
        report(diff, "line count", short_format("%" PRIu64, a.line_count).text,
               short_format("%" PRIu64, b.line_count).text);
        return true;
    }
    trimesh_difference difference;
    bool ok = compare_trimeshes(sides, &difference);
    if (difference.caps) {
        print_line("%s: the caps of lines differ", diff->subject.text);
        diff->different = true;
    }
    report_gap(diff, "positions", difference.positions);
    report_gap(diff, "normals", difference.normals);
    report_gap(diff, "radii", difference.radii);
    return ok && compare_attributes(diff, sides);
}

static bool compare_point_grids(comparison *diff, size_t first, size_t second)
{
    vxs_trimesh *sides[2] = {NULL, NULL};
    bool ok = input_read_cloud(&diff->files[0], first, diff->device_mesh, &sides[0]) &&
              input_read_cloud(&diff->files[1], second, diff->device_mesh, &sides[1]);
    if (ok) {
        compare_labels(
            diff, (vxs_grid_desc[]){describe_point_grid(sides[0]), describe_point_grid(sides[1])});
        ok = compare_elements(diff, sides, false);
    }
    vxs_trimesh_release(sides[0]);
    vxs_trimesh_release(sides[1]);
    return ok;
}

static bool compare_entries_at(comparison *diff, size_t first, size_t second)
{
    const vxs_file_grid_info *a = &diff->files[0].entries[first];
    const vxs_file_grid_info *b = &diff->files[1].entries[second];
    diff->subject = short_format("grid @%zu '%.90s'", first, a->name);
    if (a->is_points != b->is_points) {
        report(diff, "type", type_text(a).text, type_text(b).text);
        return true;
    }
    return (a->is_points ? compare_point_grids : compare_grids)(diff, first, second);
}

static void report_unpaired(comparison *diff, const input_file *input, size_t position)
{
    print_line("grid @%zu '%s': only in %s", position, input->entries[position].name, input->path);
    diff->different = true;
}

static const char *name_of_entry(const void *input, size_t position)
{
    return ((const input_file *)input)->entries[position].name;
}

static name_index index_entries(const input_file *input)
{
    return index_names(input, input->count, name_of_entry);
}

/* Grids pair by name, and those of one name in order. */
static bool compare_grid_lists(comparison *diff)
{
    const input_file *a = &diff->files[0];
    const input_file *b = &diff->files[1];
    compare_metadata(diff, vxs_file_metadata(a->file), vxs_file_metadata(b->file));
    diff->unlabelled = is_dense_file(a->path) || is_dense_file(b->path);
    if (diff->unlabelled && a->count == 1 && b->count == 1) {
        return compare_entries_at(diff, 0, 0);
    }
    name_index names[2] = {index_entries(a), index_entries(b)};
    bool *paired = allocate(b->count, sizeof *paired);
    bool in_order = true;
    bool ok = true;
    for (size_t i = 0, previous = 0; ok && i < a->count; i++) {
        const char *name = a->entries[i].name;
        size_t j = find_named(&names[1], name, count_named(&names[0], name, i));
        if (j == NOT_NAMED) {
            report_unpaired(diff, a, i);
            continue;
        }
        paired[j] = true;
        in_order = in_order && j >= previous;
        previous = j;
        ok = compare_entries_at(diff, i, j);
    }
    for (size_t j = 0; ok && j < b->count; j++) {
        if (!paired[j]) {
            report_unpaired(diff, b, j);
        }
    }
    if (ok && !in_order) {
        print_line("file: the grids are in a different order");
        diff->different = true;
    }
    free(paired);
    free(names[0].entries);
    free(names[1].entries);
    return ok;
}

/* Beside a file of points, one that is just a point grid counts as points too. */
static bool is_read_as_trimesh(const input_file *input, const input_file *other)
{
    return input->has_trimesh ||
           (other->has_trimesh && input->count == 1 && input->entries[0].is_points);
}

static bool compare_files(comparison *diff)
{
    vxs_trimesh *sides[2] = {NULL, NULL};
    uint32_t kinds[2] = {VXS_HOLDS_GRIDS, VXS_HOLDS_GRIDS};
    bool ok = true;
    for (int side = 0; ok && side < 2; side++) {
        if (is_read_as_trimesh(&diff->files[side], &diff->files[!side])) {
            ok = input_read_trimesh(&diff->files[side], diff->device_mesh, &sides[side]);
            kinds[side] = ok ? trimesh_kinds(sides[side]) : 0;
        }
    }
    uint32_t shared = kinds[0] & kinds[1];
    diff->subject = short_format("file");
    if (ok && !shared) {
        report(diff, "kind", kinds_text(kinds[0]).text, kinds_text(kinds[1]).text);
    } else if (ok && shared == VXS_HOLDS_GRIDS) {
        ok = compare_grid_lists(diff);
    } else if (ok) {
        diff->subject = short_format(shared & VXS_HOLDS_TRIANGLES ? "mesh" : "points");
        ok = compare_elements(diff, sides, shared & VXS_HOLDS_TRIANGLES);
    }
    vxs_trimesh_release(sides[0]);
    vxs_trimesh_release(sides[1]);
    return ok;
}

static const key_spec diff_keys[] = {CHECKSUM_KEY, FORMAT_KEY, {0}};

static bool list_files(char **words, arguments *pairs, file_list *files)
{
    if (!take_pairs(words, pairs)) {
        return false;
    }
    *files = (file_list){words, argument(pairs, "format")->text};
    if (!words[0] || !words[1]) {
        return BAD_USAGE("too few arguments; it compares two files");
    }
    if (words[2]) {
        return strchr(words[2], '=') ? arguments_take_pair(pairs, words[2])
                                     : BAD_USAGE("too many arguments; it compares two files");
    }
    return check_streams_in_list(files);
}

static void print_diff_keys(void)
{
    print_keys(diff_keys);
}

static int run_diff(const invocation *call)
{
    char **paths = call->operands;
    comparison diff = {.tolerance = argument(&call->options, "--tolerance")->length.value};
    set_failure_status(EXIT_TROUBLE);
    arguments pairs = {.keys = diff_keys};
    file_list files = {0};
    bool ok = list_files(paths, &pairs, &files) &&
              start_devices(&call->globals, files_need_gpu, &files, &diff.device_mesh);
    if (ok) {
        stage comparing = stage_begin(diff.device_mesh, diff_command.name);
        for (int side = 0; ok && side < 2; side++) {
            input_file *input = &diff.files[side];
            ok = input_open_as(paths[side], format_in_list(&files, paths[side]), input);
            input->options.ignore_checksum = argument(&pairs, "checksum")->given;
        }
        ok = stage_end(&comparing, ok && compare_files(&diff));
    }
    input_close(&diff.files[0]);
    input_close(&diff.files[1]);
    stop_devices(diff.device_mesh);
    return ok && diff.different ? EXIT_DIFFERENT : exit_status(ok);
}

static const key_spec diff_options[] = {
    {"--tolerance", "how far values or positions may be apart", .type = KEY_NUMBER,
     .range = AT_LEAST(0), .fallback = "0", .shown_as = "T"},
    {0},
};

const command diff_command = {
    .name = "diff",
    .synopsis = "[--tolerance T] A B [KEY=VALUE...]",
    .summary = "compare files; exit 0 same, 1 different, 2 error",
    .run = run_diff,
    .options = diff_options,
    .min_operands = 2,
    .max_operands = 4,
    .more_help = print_diff_keys,
};
