/* The choice of a file's type of number, from a look at every value that it will hold. */
#include "grid/grid.h"
#include "io/dense/facts.h"
#include "io/dense/pieces.h"
#include "io/half.h"
#include "io/tasks.h"

#include <math.h>

typedef struct surveyor {
    vxsi_dense_cutting cutting;
    double pivot;
    vxsi_dense_survey found[VXSI_MOST_BATCH_TASKS];
} surveyor;

static const vxsi_dense_survey nothing_yet = {.min = HUGE_VAL, .max = -HUGE_VAL, .whole = true};

#define SURVEY_IN_VECTORS                                                                          \
    _Pragma("omp simd reduction(min : min) reduction(max : max) reduction(+ : fractions)")

/* Adding the shift rounds off a fraction, and a larger number has none. */
#define DEFINE_SURVEY(name, type, absolute, shift)                                                 \
    static void name(const type *numbers, size_t count, vxsi_dense_survey *found)                  \
    {                                                                                              \
        type min = (type)found->min, max = (type)found->max, fractions = 0;                        \
        SURVEY_IN_VECTORS for (size_t i = 0; i < count; i++)                                       \
        {                                                                                          \
            type number = numbers[i], size = absolute(number),                                     \
                 added = size < (shift) ? (shift) : 0;                                             \
            min = number < min ? number : min;                                                     \
            max = number > max ? number : max;                                                     \
            fractions += absolute(size + added - added - size);                                    \
        }                                                                                          \
        found->min = (double)min;                                                                  \
        found->max = (double)max;                                                                  \
        found->whole &= fractions == 0;                                                            \
    }
DEFINE_SURVEY(survey_numbers, double, fabs, 0x1p52)
DEFINE_SURVEY(survey_floats, float, fabsf, 0x1p23F)

/* The sums have a fixed number of lanes, so that their order does not depend on the processor. */
static void add_moments(double *numbers, size_t count, double pivot, vxsi_dense_survey *found)
{
    enum { LANES = 8 };
    _Static_assert(VXSI_DENSE_BATCH % LANES == 0, "a batch has room for the padding");
    double sums[LANES] = {0}, squares[LANES] = {0};
    for (; count % LANES; count++) {
        numbers[count] = pivot;
    }
    for (size_t first = 0; first < count; first += LANES) {
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++) {
            double deviation = numbers[first + lane] - pivot;
            sums[lane] += deviation;
            squares[lane] += deviation * deviation;
        }
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        found->sum += sums[lane];
        found->squares += squares[lane];
    }
}

static vxs_status survey_piece(void *context, uint64_t slot)
{
    surveyor *self = context;
    const vxsi_dense_output *output = self->cutting.output;
    vxsi_dense_part part = vxsi_dense_part_of(&self->cutting, &self->cutting.batch[slot], 0);
    vxsi_dense_survey found = nothing_yet;
    size_t total = part.voxels * output->desc.channels;
    bool is_plain = vxsi_dense_is_plain_float(output, part);
    if (is_plain) {
        survey_floats((const float *)(const void *)part.values, total, &found);
        total = output->wants_moments ? total : 0;
    }
    for (size_t first = 0; first < total; first += VXSI_DENSE_BATCH) {
        double numbers[VXSI_DENSE_BATCH];
        size_t count = VXSI_MIN(total - first, (size_t)VXSI_DENSE_BATCH);
        found.whole &= vxsi_dense_load(output, part, first, count, numbers);
        survey_numbers(numbers, is_plain ? 0 : count, &found);
        if (output->wants_moments) {
            add_moments(numbers, count, self->pivot, &found);
        }
    }
    self->found[slot] = found;
    return VXS_OK;
}

/* Sums about any one of the values keep a small deviation from drowning in a large mean. */
static double first_number(const surveyor *self)
{
    vxsi_dense_part part = vxsi_dense_part_of(&self->cutting, &self->cutting.batch[0], 0);
    return vxs_type_to_double(part.type, part.values);
}

static void free_surveyor(surveyor *self)
{
    vxsi_dense_cutting_free(&self->cutting);
}

vxs_status vxsi_dense_take_survey(vxsi_dense_output *output)
{
    if (output->surveyed) {
        return VXS_OK;
    }
    /* The order is free, and z varies fastest in a leaf. */
    vxsi_dense_output plain = *output;
    plain.k_fastest = output->options->axes != VXS_AXES_ZYX;
    plain.channel_slowest = plain.volume_fastest = false;
    plain.plane_volumes = 1;
    plain.strip_sizes = NULL;
    const vxsi_threads *threads = &vxs_grid_device_mesh(output->grids[0])->threads;
    __attribute__((cleanup(free_surveyor))) surveyor self = {0};
    VXSI_TRY(vxsi_dense_cut(&plain, &self.cutting));
    vxsi_dense_survey all = nothing_yet;
    for (uint64_t first = 0, count = 0; first < self.cutting.count; first += count) {
        VXSI_TRY(vxsi_progress_report(&output->options->progress, 0));
        VXSI_TRY(vxsi_dense_fetch(&self.cutting, first));
        count = self.cutting.batch_count;
        self.pivot = first ? self.pivot : first_number(&self);
        VXSI_TRY(vxsi_run_tasks(threads, count, survey_piece, &self));
        for (const vxsi_dense_survey *found = self.found; found < self.found + count; found++) {
            all = (vxsi_dense_survey){
                fmin(all.min, found->min) + 0.0, fmax(all.max, found->max) + 0.0,
                all.whole && found->whole,       all.sum + found->sum,
                all.squares + found->squares,    self.pivot};
        }
    }
    output->survey = all;
    output->surveyed = true;
    return VXS_OK;
}

/* The type that a grid has now, or had in its file. */
static vxsi_number_type number_of(const vxs_grid *grid, bool as_in_file)
{
    const vxs_metadata_entry *entry = vxs_metadata_find(grid->desc->metadata, VXS_DENSE_TYPE);
    entry = entry ? entry : vxs_metadata_find(grid->desc->metadata, VXSI_NARROW_TYPE);
    vxsi_number_type named = vxsi_number_type_named(entry && as_in_file ? entry->value : "");
    return named.size && named.kind != 'f' ? named : vxsi_number_type_of(grid->desc->type);
}

/* Of all the grids. Where they differ, it is the float that holds them all. */
static vxsi_number_type common_number(const vxsi_dense_output *output, bool as_in_file)
{
    vxsi_number_type first = number_of(output->grids[0], as_in_file);
    bool same = true, wide = false;
    for (size_t i = 0; i < output->volumes; i++) {
        vxsi_number_type each = number_of(output->grids[i], as_in_file);
        same &= vxsi_same_number_type(each, first);
        wide |= each.size > (each.kind == 'f' ? sizeof(float) : sizeof(int16_t));
    }
    return same ? first : (vxsi_number_type){'f', wide ? sizeof(double) : sizeof(float)};
}

static vxs_status check_fit(vxsi_dense_output *output, vxsi_number_type number, bool *fits)
{
    *fits = vxsi_same_number_type(number, common_number(output, false)) && !output->frame.turns &&
            !output->scaled;
    if (!*fits) {
        VXSI_TRY(vxsi_dense_take_survey(output));
        double beyond = ldexp(1, number.kind == 'b' ? 1 : 8 * number.size - (number.kind == 'i'));
        *fits = output->survey.whole && output->survey.max < beyond &&
                output->survey.min >= (number.kind == 'i' ? -beyond : 0);
    }
    return VXS_OK;
}

static bool is_held(const char *held, vxsi_number_type number)
{
    return strstr(held, (const char[]){number.kind, (char)('0' + number.size), 0});
}

/* The wanted type, or else the first that is no narrower and fits, or else the widest that fits.
 * If none does, the number is left as it is. */
static vxs_status choose_integer(vxsi_dense_output *output, vxsi_number_type wanted,
                                 const char *held)
{
    bool fits = false;
    VXSI_TRY(check_fit(output, wanted, &fits));
    if (fits && is_held(held, wanted)) {
        output->number = wanted;
        return VXS_OK;
    }
    if (!fits && (output->scaled || common_number(output, false).kind == 'f')) {
        return VXS_OK;
    }
    for (const char *code = held; code[0]; code += code[2] ? 3 : 2) {
        vxsi_number_type other = {code[0], (uint8_t)(code[1] - '0')};
        fits = other.kind != 'f' && other.kind != 'b' && (other.size > 1 || wanted.kind == 'b');
        VXSI_TRY(fits ? check_fit(output, other, &fits) : VXS_OK);
        output->number = fits ? other : output->number;
        if (fits && other.size >= wanted.size) {
            break;
        }
    }
    return VXS_OK;
}

static bool is_halved(const vxsi_dense_output *output)
{
    bool kept = output->options->half == VXS_HALF_KEEP;
    for (size_t i = 0; i < output->volumes; i++) {
        const vxs_grid_desc *desc = output->grids[i]->desc;
        kept &= desc->half_storage || desc->type == VXS_TYPE_HALF;
    }
    return kept || output->options->half == VXS_HALF_YES;
}

vxs_status vxsi_dense_choose_number(vxsi_dense_output *output, const char *held)
{
    vxsi_number_type own = common_number(output, false), wanted = common_number(output, true);
    bool is_wide = own.size > (own.kind == 'f' ? sizeof(float) : sizeof(int16_t));
    output->number = (vxsi_number_type){'f', is_wide && strstr(held, "f8") ? 8 : 4};
    if (own.kind == 'f' && is_halved(output) && strstr(held, "f2")) {
        output->number.size = 2;
        for (size_t i = 0; i < output->volumes; i++) {
            VXSI_TRY(vxsi_check_half_underflow(output->grids[i], &output->options->progress));
        }
    } else if (wanted.kind != 'f') {
        VXSI_TRY(choose_integer(output, wanted, held));
    }
    if (output->number.kind == 'f' && output->scaled) {
        output->scaled = output->surveyed = false;
    }
    return VXS_OK;
}
