#include "bench.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../grids/describe.h"

#include <math.h>
#include <voxspan/voxspan.h>

enum { FILL_WORDS = 1 << 22, COPY_PROBES = 64 };

/* Filters promise 1e-5 of the value range. */
static const double filter_tolerance = 1e-5 * 2 * SPHERE_BAND;

static uint64_t leaf_words(const trial *self)
{
    return self->inputs->statistics.leaves * VXS_LEAF_VOXELS;
}

/* The source is written throughout, since a CPU reads untouched pages faster than real ones. */
static bool prepare_copy(trial *self)
{
    vxs_device_mesh *device_mesh = self->inputs->device_mesh;
    uint64_t count = leaf_words(self);
    uint32_t *words = allocate(FILL_WORDS, sizeof *words);
    bool ok = succeeded(vxs_array_create(device_mesh, count, sizeof *words, NULL, &self->from)) &&
              succeeded(vxs_array_create(device_mesh, count, sizeof *words, NULL, &self->to));
    for (uint64_t first = 0; ok && first < count; first += FILL_WORDS) {
        uint64_t size = count - first < FILL_WORDS ? count - first : FILL_WORDS;
        for (uint64_t i = 0; i < size; i++) {
            words[i] = ~(uint32_t)(first + i);
        }
        ok = succeeded(vxs_array_write(self->from, first, size, words, VXS_MEMORY_HOST));
    }
    free(words);
    return ok;
}

static vxs_status run_copy(trial *self)
{
    return vxs_array_copy(self->from, self->to);
}

static bool check_copy(trial *self)
{
    bool ok = true;
    for (uint64_t probe = 0; ok && probe <= COPY_PROBES; probe++) {
        uint64_t position = (leaf_words(self) - 1) * probe / COPY_PROBES;
        uint32_t word = 0;
        ok = succeeded(vxs_array_read(self->to, position, 1, &word, VXS_MEMORY_HOST)) &&
             (word == ~(uint32_t)position || FAIL("wrong result: the copy differs"));
    }
    return ok;
}

static vxs_status run_stencil7(trial *self)
{
    return vxs_grid_laplacian(self->input, NULL, &self->result);
}

static double expect_laplacian(const sample *input)
{
    enum { MIDDLE = SAMPLE_REACH };
    double sum = -6 * (double)input->around[MIDDLE][MIDDLE][MIDDLE];
    for (int i = MIDDLE - 1; i <= MIDDLE + 1; i += 2) {
        sum += (double)input->around[i][MIDDLE][MIDDLE] + (double)input->around[MIDDLE][i][MIDDLE] +
               (double)input->around[MIDDLE][MIDDLE][i];
    }
    return sum;
}

static bool check_stencil7(trial *self)
{
    return check_topology(self) && check_samples(self, 0, expect_laplacian, filter_tolerance);
}

static bool prepare_build(trial *self)
{
    return need_shuffled_voxels(self->inputs);
}

static vxs_status build(trial *self, bool with_values)
{
    const bench_inputs *inputs = self->inputs;
    vxs_segment coords = {.struct_size = sizeof coords};
    vxs_segment values = {.struct_size = sizeof values};
    vxs_status status = vxs_array_segment(inputs->coords, 0, &coords);
    if (status == VXS_OK && with_values) {
        status = vxs_array_segment(inputs->values, 0, &values);
    }
    const vxs_voxels voxels = {.struct_size = sizeof voxels,
                               .count = coords.count,
                               .coords = coords.data,
                               .values = values.data,
                               .memory = VXS_MEMORY_DEVICE};
    return status == VXS_OK
               ? vxs_grid_from_voxels(inputs->device_mesh, NULL, &voxels, &self->result)
               : status;
}

static vxs_status run_build(trial *self)
{
    return build(self, false);
}

static vxs_status run_build_values(trial *self)
{
    return build(self, true);
}

static double expect_label(const sample *input)
{
    return (double)label_of(input->at);
}

static bool check_build_values(trial *self)
{
    return check_topology(self) && check_samples(self, 0, expect_label, 0);
}

static vxs_status run_dilate(trial *self)
{
    const vxs_morphology_options options = {.struct_size = sizeof options, .neighbours = 26};
    return vxs_grid_dilate(self->input, 1, &options, &self->result);
}

static bool check_dilate(trial *self)
{
    return check_growth(self, 1);
}

bool prepare_fog(trial *self)
{
    vxs_grid *input = self->input;
    vxs_grid_desc desc = describe_grid(input);
    desc.grid_class = VXS_CLASS_FOG;
    bool ok = succeeded(vxs_grid_relabel(input, &desc, &self->input));
    vxs_grid_release(input);
    return ok;
}

static vxs_status run_statistics(trial *self)
{
    return vxs_grid_statistics(self->input, &self->statistics);
}

static bool check_statistics(trial *self)
{
    return check_sphere_statistics(&self->statistics, self->inputs->radius);
}

static vxs_status run_sphere(trial *self)
{
    return make_sphere(self->inputs, &self->result);
}

static bool check_sphere(trial *self)
{
    return succeeded(vxs_grid_statistics(self->result, &self->statistics)) &&
           check_statistics(self);
}

static const bench_case core_cases[] = {
    {"copy", "copy the leaf values: the least time for any pass", prepare_copy, run_copy,
     check_copy, .needs = NEEDS_GRID, .gpu_radius = 1024, .single_pass = true},
    {"stencil7", "the 7-point Laplacian, classed as fog", prepare_fog, run_stencil7, check_stencil7,
     .needs = NEEDS_GRID, .gpu_radius = 1024, .single_pass = true, .unit = UNIT_COPIES},
    {"build", "build from shuffled coordinates on the first device", prepare_build, run_build,
     check_topology, .needs = NEEDS_GRID, .gpu_radius = 1024},
    {"build-values", "the same, with a value each", prepare_build, run_build_values,
     check_build_values, .needs = NEEDS_GRID, .gpu_radius = 1024},
    {"dilate", "one step over 26 neighbours", NULL, run_dilate, check_dilate, .needs = NEEDS_GRID,
     .gpu_radius = 1024},
    {"statistics", "count, box, extrema and mean", NULL, run_statistics, check_statistics,
     .gpu_radius = 1024},
    {"sphere", "make the level set", NULL, run_sphere, check_sphere, .gpu_radius = 1024},
    {"memory", "a grid's memory divided by that of its leaf values", NULL, run_sphere, check_sphere,
     .gpu_radius = 1024, .unit = UNIT_RATIO},
    {0},
};

const bench_case *bench_case_at(size_t position)
{
    static const bench_case *const tables[] = {
        core_cases,     nanovdb_cases,    level_set_cases, lattice_cases,
        surface_cases,  particle_cases,   query_cases,     filter_cases,
        operator_cases, arithmetic_cases, topology_cases,  sampling_cases,
        cache_cases,    scan_cases,       layer_cases,     file_cases};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const bench_case *known = tables[i]; known->name; known++) {
            if (position-- == 0) {
                return known;
            }
        }
    }
    return NULL;
}
