#include "grid/scan_values.h"

#include "grid/scan_box.h"
#include "grid/scan_values_kernels.h"

#include <voxspan/statistics.h>

/* As many integers as there are floats that are not NaN, less the rounding of an int64's range. */
static const double WIDEST_ORDERED_RANGE = 2.0 * 0x7f7f0000;

bool vxsi_holds_labels(const vxs_grid *grid)
{
    const vxs_metadata_entry *entry = vxs_metadata_find(grid->desc->metadata, VXS_DENSE_LABELS);
    return entry && entry->size == 1 && *(const char *)entry->value;
}

static void range_with_background(const vxs_grid_desc *desc, const vxs_statistics *active,
                                  double *least, double *most)
{
    *least = HUGE_VAL;
    *most = -HUGE_VAL;
    for (size_t c = 0; c < desc->channels; c++) {
        double background =
            vxs_type_to_double(desc->type, (const char *)desc->background + c * desc->element_size);
        *least = fmin(*least, fmin(active->min[c], background));
        *most = fmax(*most, fmax(active->max[c], background));
    }
}

static vxs_status find_range(const vxs_grid *grid, double *least, double *most)
{
    vxs_statistics active = {.struct_size = sizeof active};
    VXSI_TRY(vxs_grid_statistics(grid, &active));
    range_with_background(grid->desc, &active, least, most);
    return VXS_OK;
}

static vxs_status greatest_magnitude(const vxs_grid *grid, double *magnitude)
{
    double least = 0;
    VXSI_TRY(find_range(grid, &least, magnitude));
    *magnitude = fmax(*magnitude, -least);
    return VXS_OK;
}

static bool is_numeric_scan(const vxs_grid *grid)
{
    vxs_box box;
    return grid->desc->type != VXS_TYPE_BYTES && vxsi_recorded_scan_box(grid, &box);
}

static bool is_integer(const vxs_grid *grid)
{
    return vxs_type_info_of(grid->desc->type)->kind == VXS_KIND_INTEGER;
}

vxs_status vxsi_require_float_or_scan(const vxs_grid *grid, const char *operation)
{
    return is_numeric_scan(grid) ? VXS_OK : vxsi_require_float(grid, operation);
}

/* The grid as int64, if that holds each of its values, and else NULL. */
static vxs_status as_integers(const vxs_grid *grid, vxs_grid **integers)
{
    VXSI_OWNED(vxs_grid) whole = NULL;
    VXSI_OWNED(vxs_grid) back = NULL;
    vxs_difference difference = {.struct_size = sizeof difference};
    VXSI_TRY(vxs_grid_cast(grid, VXS_TYPE_INT64, NULL, &whole));
    VXSI_TRY(vxs_grid_cast(whole, grid->desc->type, NULL, &back));
    VXSI_TRY(vxs_grid_compare(grid, back, &difference));
    if (difference.max_difference == 0) {
        VXSI_MOVE(*integers, whole);
    }
    return VXS_OK;
}

/* Floats lose the units of large numbers, the variation about a far larger mean, and tiny numbers.
 */
static vxs_status warn_of_rounding(const vxs_grid *grid, const char *operation)
{
    double least = 0;
    double most = 0;
    vxs_statistics active = {.struct_size = sizeof active};
    VXSI_TRY(vxs_grid_statistics(grid, &active));
    range_with_background(grid->desc, &active, &least, &most);
    double magnitude = fmax(most, -least);
    double spread = active.max[0] - active.min[0];
    if ((magnitude > VXSI_EXACT_INTEGERS && isfinite(magnitude)) ||
        (!is_integer(grid) && spread > 0 && (spread < 1e-4 * magnitude || magnitude < 1e-30))) {
        vxsi_warn(
            grid->topology->devices,
            "%s computes in floats, which round the values of '%s' to 7 digits; they run from "
            "%.15g to %.15g",
            operation, grid->desc->name, active.min[0], active.max[0]);
    }
    return VXS_OK;
}

vxs_status vxsi_as_floats(const vxs_grid *grid, const char *operation, vxs_grid **floats)
{
    VXSI_TRY(vxsi_require_float_or_scan(grid, operation));
    if (grid->desc->type == VXS_TYPE_FLOAT) {
        return vxsi_grid_unchanged(grid, floats);
    }
    VXSI_TRY(grid->desc->element_size >= sizeof(float) ? warn_of_rounding(grid, operation)
                                                       : VXS_OK);
    return vxs_grid_cast(grid, VXS_TYPE_FLOAT, NULL, floats);
}

vxs_status vxsi_require_exact_labels(const vxs_grid *labels, const vxs_grid *result)
{
    double given = 0;
    double computed = HUGE_VAL;
    bool is_cast = vxsi_holds_labels(labels) && labels->desc->type != VXS_TYPE_FLOAT;
    VXSI_TRY(is_cast ? greatest_magnitude(labels, &given) : VXS_OK);
    VXSI_TRY(result && given > VXSI_EXACT_INTEGERS ? greatest_magnitude(result, &computed)
                                                   : VXS_OK);
    VXSI_REQUIRE(
        given <= VXSI_EXACT_INTEGERS || computed < VXSI_EXACT_INTEGERS,
        "'%s' has labels beyond 16,777,216, which arithmetic in floats would merge; cast it "
        "to float if they may be rounded",
        labels->desc->name);
    return VXS_OK;
}

vxs_status vxsi_check_still_labels(const vxs_grid *operand, vxs_grid **grid)
{
    if (!vxsi_holds_labels(*grid)) {
        return VXS_OK;
    }
    double magnitude = 0;
    VXSI_OWNED(vxs_grid) integers = NULL;
    VXSI_TRY(operand && !vxsi_holds_labels(operand) ? greatest_magnitude(operand, &magnitude)
                                                    : VXS_OK);
    VXSI_TRY(magnitude <= 1 ? as_integers(*grid, &integers) : VXS_OK);
    return integers ? VXS_OK : vxsi_note_blended(grid);
}

static vxs_array *array_of(const vxs_grid *grid, uint32_t channel, bool tiles)
{
    return tiles ? grid->channels[channel].tiles : grid->channels[channel].leaves;
}

/* The channels of two grids that hold the same elements, and how many each has for one. */
typedef struct recoding {
    vxsi_recode_args args;
    uint32_t from_count, to_count;
} recoding;

static vxs_status recode_arrays(recoding work, const vxs_grid *from, uint32_t channel, bool tiles,
                                vxs_grid *to)
{
    vxsi_launch launch = VXSI_LAUNCH(
        recode, &work.args, from->topology->devices,
        vxsi_shares_times(&array_of(to, 0, tiles)->shares, tiles ? 1 : VXS_LEAF_VOXELS));
    for (uint32_t i = 0; i < work.from_count; i++) {
        vxsi_reads(&launch, &work.args.from[i],
                   array_of(from, channel * work.from_count + i, tiles));
    }
    for (uint32_t i = 0; i < work.to_count; i++) {
        vxsi_writes(&launch, &work.args.to[i], array_of(to, channel * work.to_count + i, tiles));
    }
    return vxsi_run(&launch);
}

static void recode_background(recoding work, const vxs_grid_desc *from, size_t channel,
                              size_t to_size, char *background)
{
    for (size_t i = 0; i < work.from_count; i++) {
        work.args.from[i] =
            (const char *)from->background + (channel * work.from_count + i) * from->element_size;
    }
    for (size_t i = 0; i < work.to_count; i++) {
        work.args.to[i] = background + (channel * work.to_count + i) * to_size;
    }
    vxsi_recode_element(&work.args, 0);
}

static vxs_status recode(const vxsi_coding *coding, bool decodes, const vxs_grid *from,
                         vxs_grid **result)
{
    const recoding work = {{coding->base, coding->element_size, .decodes = decodes},
                           decodes ? coding->words : 1,
                           decodes ? 1 : coding->words};
    uint32_t channels = from->desc->channels / work.from_count;
    uint64_t background[VXS_MAX_CHANNELS];
    vxs_grid_desc desc = *from->desc;
    desc.type = decodes ? coding->coded : VXS_TYPE_FLOAT;
    desc.element_size = decodes ? coding->element_size : sizeof(float);
    desc.channels = channels * work.to_count;
    desc.background = background;
    for (uint32_t c = 0; c < channels; c++) {
        recode_background(work, from->desc, c, desc.element_size, (char *)background);
    }
    VXSI_TRY(vxsi_grid_create_changed(from->topology, &desc, result));
    VXSI_TRY(vxsi_grid_create_leaves(*result));
    for (uint32_t c = 0; c < desc.channels; c++) {
        VXSI_TRY(
            vxsi_tiles_create(from->topology, desc.element_size, &(*result)->channels[c].tiles));
    }
    for (uint32_t i = 0; i < 2 * channels; i++) {
        VXSI_TRY(recode_arrays(work, from, i / 2, i % 2, *result));
    }
    return VXS_OK;
}

vxs_status vxsi_encode_to_move(const vxs_grid *grid, vxsi_coding *coding, vxs_grid **floats)
{
    const vxs_grid_desc *desc = grid->desc;
    *coding = (vxsi_coding){.type = desc->type};
    if (desc->type == VXS_TYPE_FLOAT) {
        return vxsi_grid_unchanged(grid, floats);
    }
    *coding =
        (vxsi_coding){desc->type, desc->type, desc->element_size, (desc->element_size + 3) / 4, 0};
    VXSI_REQUIRE(coding->words <= 2 && coding->words * desc->channels <= VXS_MAX_CHANNELS,
                 "its elements may have 8 bytes, and its values 64, but no more");
    return recode(coding, false, grid, floats);
}

static vxs_status encode_integers(const vxs_grid *grid, const char *operation, vxsi_coding *coding,
                                  vxs_grid **floats)
{
    double least = 0;
    double most = 0;
    VXSI_TRY(find_range(grid, &least, &most));
    VXSI_REQUIRE(most - least < WIDEST_ORDERED_RANGE,
                 "%s compares integers that are up to %.0f apart, and these run from %.0f to %.0f; "
                 "cast them to float if they may be rounded",
                 operation, WIDEST_ORDERED_RANGE, least, most);
    double middle = floor((least + most) / 2);
    *coding = (vxsi_coding){coding->type, grid->desc->type, grid->desc->element_size, 1,
                            middle < 0 ? 0 - (uint64_t)-middle : (uint64_t)middle};
    return recode(coding, false, grid, floats);
}

vxs_status vxsi_encode_to_compare(const vxs_grid *grid, const char *operation, vxsi_coding *coding,
                                  vxs_grid **floats)
{
    *coding = (vxsi_coding){.type = grid->desc->type};
    if (grid->desc->type == VXS_TYPE_FLOAT || grid->desc->element_size < sizeof(float) ||
        !is_numeric_scan(grid)) {
        return vxsi_as_floats(grid, operation, floats);
    }
    VXSI_OWNED(vxs_grid) integers = NULL;
    VXSI_TRY(is_integer(grid) ? vxsi_grid_unchanged(grid, &integers)
                              : as_integers(grid, &integers));
    if (integers) {
        return encode_integers(integers, operation, coding, floats);
    }
    coding->type = VXS_TYPE_FLOAT;
    return vxsi_as_floats(grid, operation, floats);
}

vxs_status vxsi_decode(const vxsi_coding *coding, vxs_grid **grid)
{
    VXSI_OWNED(vxs_grid) decoded = NULL;
    if (coding->words) {
        VXSI_TRY(recode(coding, true, *grid, &decoded));
        vxsi_grid_replace(grid, &decoded);
    }
    if ((*grid)->desc->type != coding->type) {
        VXSI_TRY(vxs_grid_cast(*grid, coding->type, NULL, &decoded));
        vxsi_grid_replace(grid, &decoded);
    }
    return VXS_OK;
}

/* The source is NULL for blends. */
static vxs_status note_values(const vxs_grid *source, vxs_grid **grid)
{
    VXSI_OWNED(vxsi_desc) described = NULL;
    VXSI_OWNED(vxs_grid) noted = NULL;
    VXSI_TRY(vxsi_desc_create_changed((*grid)->desc, &described));
    if (source) {
        VXSI_TRY(vxsi_keep_file_type(source->desc, described->metadata));
    } else {
        vxs_metadata_remove(described->metadata, VXS_DENSE_LABELS);
    }
    VXSI_TRY(vxsi_grid_create((*grid)->topology, described, &noted));
    vxsi_grid_share_channels(noted, *grid);
    vxsi_grid_replace(grid, &noted);
    return VXS_OK;
}

vxs_status vxsi_note_selected(const vxs_grid *source, vxs_grid **grid)
{
    return note_values(source, grid);
}

vxs_status vxsi_note_blended(vxs_grid **grid)
{
    return note_values(NULL, grid);
}
