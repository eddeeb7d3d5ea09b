/* Checks of level sets against exact solids. */
#include "solids.h"

#include <stdarg.h>
#include <stdio.h>

enum { PROBES_AN_AXIS = 20 };

void test_record_level_set(const vxs_grid *grid)
{
    test_record_grid(grid);
    CHECK_EQUAL(test_grid_desc(grid).grid_class, VXS_CLASS_LEVEL_SET);
    if (test_is_first_machine()) {
        size_t count = vxs_grid_leaf_count(grid);
        vxs_mask *masks = test_alloc(count, sizeof *masks);
        CHECK_OK(vxs_grid_read_leaves(grid, 0, count, NULL, masks));
        for (size_t leaf = 0; leaf < count; leaf++) {
            CHECK_THAT(memcmp(&masks[leaf], &(vxs_mask){{0}}, sizeof *masks) != 0,
                       "leaf %zu is empty", leaf);
        }
        CHECK_EQUAL(test_grid_statistics(grid).active_tiles, 0);
    }
}

void test_check_empty(const vxs_grid *grid)
{
    test_record_level_set(grid);
    CHECK_EQUAL(vxs_grid_leaf_count(grid), 0);
    vxs_grid_desc desc = test_grid_desc(grid);
    test_check_grid(grid, test_model_create(&desc));
}

void test_check_no_solid(const vxs_grid *grid)
{
    test_record_level_set(grid);
    CHECK(!(test_grid_statistics(grid).min[0] < 0));
    CHECK_EXACT(test_measures(grid).area, 0);
    CHECK_EXACT(test_measures(grid).volume, 0);
    test_check_empty(MAKE_GRID(vxs_level_set_redistance, grid, NULL));
}

typedef struct worst {
    double error;
    vxs_coord at;
} worst;

/* In voxels. */
typedef struct survey {
    const test_model *model;
    const test_solid *solid;
    double unit, band;
    worst surface, value;
    double gap_sum, crossings;
} survey;

static void consider(worst *so_far, double error, vxs_coord at)
{
    if (fabs(error) > so_far->error) {
        *so_far = (worst){fabs(error), at};
    }
}

static double exact_at(const survey *state, vxs_coord at)
{
    double point[3];
    test_voxel_position(state->model->desc.transform, at, point);
    return test_distance(state->solid, point) / state->unit;
}

/* The exact distance is interpolated as the grid is, so that perfect samples have no error. */
static void survey_edge(survey *state, vxs_coord from, vxs_coord to)
{
    double near = (double)test_float_at(state->model, from);
    double far = (double)test_float_at(state->model, to);
    if ((near < 0) != (far < 0)) {
        double share = near / (near - far);
        double gap = (1 - share) * exact_at(state, from) + share * exact_at(state, to);
        consider(&state->surface, gap, from);
        state->gap_sum += gap;
        state->crossings++;
    }
}

static double survey_voxel(survey *state, vxs_coord at)
{
    test_voxel voxel = test_model_at(state->model, at);
    double value = test_model_number(state->model, voxel.value, 0) / state->unit;
    double exact = exact_at(state, at);
    if ((value < 0) != (exact < 0)) {
        consider(&state->surface, exact, at);
    }
    bool is_cut_off = !voxel.active && fabs(exact) >= state->band;
    consider(&state->value, value - (is_cut_off ? copysign(state->band, exact) : exact), at);
    return value;
}

static int32_t probe(int32_t low, int32_t high, int32_t step)
{
    return low + (high - low) * step / (PROBES_AN_AXIS - 1);
}

/* Visits every leaf, then a lattice over the solid, which finds parts that the grid lacks. */
static survey survey_grid(const vxs_grid *grid, const test_solid *solid)
{
    const test_model *model = test_model_read(grid);
    double sides[3];
    vxs_transform_voxel_size(model->desc.transform, sides);
    survey state = {.model = model, .solid = solid};
    state.unit = fmin(sides[0], fmin(sides[1], sides[2]));
    state.band = test_model_number(model, model->desc.background, 0) / state.unit;
    for (size_t i = 0; i < model->leaf_count * VXS_LEAF_VOXELS; i++) {
        vxs_coord at = test_leaf_coord(model->origins[i / VXS_LEAF_VOXELS], i % VXS_LEAF_VOXELS);
        if (fabs(survey_voxel(&state, at)) < state.band) {
            survey_edge(&state, at, (vxs_coord){at.x + 1, at.y, at.z});
            survey_edge(&state, at, (vxs_coord){at.x, at.y + 1, at.z});
            survey_edge(&state, at, (vxs_coord){at.x, at.y, at.z + 1});
        }
    }
    vxs_box box = test_solid_box(solid, model->desc.transform, 4 * state.unit);
    vxs_box lattice = test_cube(0, PROBES_AN_AXIS - 1);
    for (size_t i = 0; i < test_box_volume(lattice); i++) {
        vxs_coord step = test_box_coord(lattice, i);
        survey_voxel(&state, (vxs_coord){probe(box.min.x, box.max.x, step.x),
                                         probe(box.min.y, box.max.y, step.y),
                                         probe(box.min.z, box.max.z, step.z)});
    }
    return state;
}

static void check_worst(const char *file, int line, const char *what, worst found, double tolerance)
{
    if (found.error > tolerance) {
        test_fail_at(file, line, "%s is off by %.4f voxels at (%d, %d, %d), more than %g", what,
                     found.error, found.at.x, found.at.y, found.at.z, tolerance);
    }
}

void test_check_distance_at(const char *file, int line, const vxs_grid *grid,
                            const test_solid *solid, double surface_tolerance,
                            double band_tolerance)
{
    test_record_level_set(grid);
    if (test_is_first_machine()) {
        survey found = survey_grid(grid, solid);
        check_worst(file, line, "the surface", found.surface, surface_tolerance);
        check_worst(file, line, "a distance", found.value, band_tolerance);
    }
}

test_gap test_surface_gap(const vxs_grid *grid, const test_solid *solid)
{
    survey found = survey_grid(grid, solid);
    CHECK(found.crossings > 0);
    return (test_gap){found.gap_sum / found.crossings, found.surface.error};
}

double test_value(const vxs_grid *grid, int32_t x, int32_t y, int32_t z)
{
    float value = 0;
    CHECK_OK(vxs_grid_get_voxels(grid, 1, &(vxs_coord){x, y, z}, &value, NULL, VXS_MEMORY_HOST));
    return (double)value;
}

vxs_level_set_measures test_measures(const vxs_grid *grid)
{
    vxs_level_set_measures measures = {.struct_size = sizeof measures};
    CHECK_OK(vxs_level_set_measure(grid, &measures));
    test_record_bytes(&measures, sizeof measures);
    return measures;
}

vxs_difference test_difference(const vxs_grid *a, const vxs_grid *b)
{
    vxs_difference difference = {.struct_size = sizeof difference};
    CHECK_OK(vxs_grid_compare(a, b, &difference));
    return difference;
}

void test_check_same(const vxs_grid *a, const vxs_grid *b)
{
    vxs_difference difference = test_difference(a, b);
    CHECK_EXACT(difference.max_difference, 0);
    CHECK_EQUAL(difference.states, 0);
    CHECK(difference.same_bits);
}

void test_once_on_the_cpu(vxs_device_mesh *device_mesh)
{
    if (!test_is_first_machine() && test_describe(device_mesh).backend == VXS_BACKEND_CPU) {
        test_skip("one CPU machine has passed it");
    }
}

void test_note(const char *format, ...)
{
    if (test_is_first_machine()) {
        va_list arguments;
        va_start(arguments, format);
        fputs("# ", stdout);
        vprintf(format, arguments);
        putchar('\n');
        va_end(arguments);
    }
}

void test_check_kept_before(const vxs_grid *grid, const vxs_grid *original, int32_t x)
{
    vxs_box box = {{-24, -24, -24}, {x - 1, 24, 24}};
    size_t count = test_box_volume(box);
    uint32_t *bits[2];
    test_record_level_set(grid);
    for (int i = 0; i < 2; i++) {
        bits[i] = test_alloc(count, sizeof(uint32_t));
        CHECK_OK(
            vxs_grid_to_dense(i ? original : grid, &SIZED(vxs_dense, .box = box), bits[i], NULL));
    }
    for (size_t i = 0; i < count; i++) {
        vxs_coord at = test_box_coord(box, i);
        CHECK_THAT(bits[0][i] == bits[1][i], "voxel (%d, %d, %d) has changed", at.x, at.y, at.z);
    }
}
