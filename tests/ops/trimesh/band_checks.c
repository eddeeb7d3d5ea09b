/* Checks of a level set's voxels against the references. */
#include "conversion.h"

typedef struct dense_copy {
    vxs_box box;
    size_t count;
    float *values;
    uint8_t *active;
} dense_copy;

static double voxel_size(const vxs_grid *grid)
{
    return test_grid_desc(grid).transform->matrix[0][0];
}

static point position_of(vxs_coord at)
{
    return POINT(at.x, at.y, at.z);
}

static soup *in_voxels(const vxs_grid *grid, const soup *from)
{
    const vxs_transform *transform = test_grid_desc(grid).transform;
    for (int i = 0; i < 9; i++) {
        CHECK_EXACT(transform->matrix[i / 3][i % 3], i % 4 ? 0 : voxel_size(grid));
    }
    point shift = {transform->matrix[0][3], transform->matrix[1][3], transform->matrix[2][3]};
    return soup_scaled(soup_moved(from, minus(from->origin, shift)), 1 / voxel_size(grid));
}

static vxs_box box_around(const soup *shape, double margin)
{
    point low;
    point high;
    soup_bounds(shape, &low, &high);
    return (vxs_box){{(int32_t)ceil(low.x - margin), (int32_t)ceil(low.y - margin),
                      (int32_t)ceil(low.z - margin)},
                     {(int32_t)floor(high.x + margin), (int32_t)floor(high.y + margin),
                      (int32_t)floor(high.z + margin)}};
}

vxs_box voxels_around(const vxs_grid *grid, const soup *shape, double margin)
{
    return box_around(in_voxels(grid, shape), margin);
}

static dense_copy copy_box(const vxs_grid *grid, vxs_box box)
{
    size_t count = test_box_volume(box);
    dense_copy copy = {box, count, test_alloc(count, sizeof(float)), test_alloc(count, 1)};
    CHECK_OK(vxs_grid_to_dense(grid, &SIZED(vxs_dense, .box = box), copy.values, copy.active));
    return copy;
}

static void lower_distances(double *distances, vxs_box box, triangle face, double reach)
{
    vxs_box near = box_around(&(soup){.count = 1, .faces = &face}, reach);
    point normal = normal_of(&face);
    double length = norm(normal);
    for (int32_t x = near.min.x; x <= near.max.x; x++) {
        for (int32_t y = near.min.y; y <= near.max.y; y++) {
            ptrdiff_t row =
                (ptrdiff_t)(x - box.min.x) * (box.max.y - box.min.y + 1) + y - box.min.y;
            double *nearest =
                distances + row * (box.max.z - box.min.z + 1) + near.min.z - box.min.z;
            for (int32_t z = near.min.z; z <= near.max.z; z++, nearest++) {
                point at = {x, y, z};
                if (fabs(dot(minus(at, face.corners[0]), normal)) <= *nearest * length) {
                    *nearest = fmin(*nearest, triangle_distance(&face, at));
                }
            }
        }
    }
}

/* For each voxel of a box that holds the soup and its reach: the distance, or at most the reach. */
static double *distances_to(const soup *shape, vxs_box box, double reach)
{
    size_t count = test_box_volume(box);
    double *distances = test_alloc(count, sizeof *distances);
    for (size_t i = 0; i < count; i++) {
        distances[i] = reach;
    }
    for (size_t i = 0; i < shape->count; i++) {
        lower_distances(distances, box, shape->faces[i], reach);
    }
    return distances;
}

/* The sign changes only where the boundary may pass between two voxels of a row. The winding number
 * is taken a hair away, since a voxel may lie on a buried face. */
static void give_signs(double *distances, vxs_box box, const soup *solid, bool even_odd)
{
    const point hair = {1.1e-7, 1.7e-7, 2.9e-7};
    bool inside = false;
    for (size_t i = 1, count = test_box_volume(box); i < count; i++) {
        if (fabs(distances[i - 1]) + distances[i] < 1 + EXACT) {
            point at = plus(position_of(test_box_coord(box, i)), hair);
            long turns = lround(soup_winding_number(solid, at));
            inside = even_odd ? turns % 2 != 0 : turns != 0;
        }
        distances[i] *= inside ? -1 : 1;
    }
}

typedef struct faults {
    size_t count, worst;
    double error;
} faults;

static void add_fault(faults *so_far, size_t position, double error)
{
    if (so_far->count++ == 0 || error > so_far->error) {
        so_far->worst = position;
        so_far->error = error;
    }
}

void check_band_at(const char *file, int line, const vxs_grid *grid, expectation expected)
{
    if (!test_is_first_machine()) {
        return;
    }
    double band = expected.band > 0 ? expected.band : 3;
    double unit = voxel_size(grid);
    CHECK_NEAR((double)*(const float *)test_grid_desc(grid).background / unit, band, 1e-6);
    const soup *cap = expected.cap ? in_voxels(grid, expected.cap) : soup_empty();
    const soup *whole = soup_joined(in_voxels(grid, expected.boundary), cap);
    double reach = band + expected.thickness / 2 + 2 * NEAR_A_CAP;
    dense_copy found = copy_box(grid, box_around(whole, reach + 1));
    double *exact = distances_to(whole, found.box, reach);
    const double *to_cap = expected.cap ? distances_to(cap, found.box, reach) : NULL;
    const double *to_faces =
        to_cap ? distances_to(in_voxels(grid, expected.faces ? expected.faces : expected.boundary),
                              found.box, reach + 1)
               : NULL;
    if (expected.thickness == 0) {
        give_signs(exact, found.box, expected.solid ? in_voxels(grid, expected.solid) : whole,
                   expected.even_odd);
    }
    faults wrong = {0};
    uint64_t active_voxels = 0;
    for (size_t i = 0; i < found.count; i++) {
        double tolerance = to_cap && to_cap[i] < reach ? NEAR_A_CAP : EXACT;
        if (to_faces && to_cap[i] < reach && fabs(to_faces[i] - to_cap[i]) < 2) {
            tolerance = NEAR_A_RIM;
        }
        exact[i] -= expected.thickness / 2;
        double error = fabs((double)found.values[i] / unit - fmax(-band, fmin(band, exact[i])));
        double past_band = fabs(exact[i]) - band;
        if (!(error <= tolerance) || (found.active[i] ? past_band : -past_band) > tolerance) {
            add_fault(&wrong, i, error);
        }
        active_voxels += found.active[i];
    }
    if (wrong.count) {
        vxs_coord at = test_box_coord(found.box, wrong.worst);
        test_fail_at(file, line, "%zu voxels are wrong; (%d, %d, %d) is %.5f and %s, not %.5f",
                     wrong.count, at.x, at.y, at.z, (double)found.values[wrong.worst] / unit,
                     found.active[wrong.worst] ? "active" : "inactive", exact[wrong.worst]);
    }
    test_check_equal_at(file, line, "the number of active voxels",
                        (int64_t)test_grid_statistics(grid).active_voxels, (int64_t)active_voxels);
}

static bool is_inside(const soup *shape, vxs_coord at)
{
    return fabs(soup_winding_number(shape, position_of(at))) > 0.5;
}

/* An island of up to six voxels takes the side of those around it. */
static bool is_stray(const soup *shape, vxs_coord at)
{
    vxs_coord island[7] = {at};
    size_t count = 1;
    for (size_t i = 0; i < 6 * count && count < TEST_COUNT(island); i++) {
        int32_t way = i % 2 ? 1 : -1;
        vxs_coord from = island[i / 6];
        island[count] =
            (vxs_coord){from.x + way * (i % 6 / 2 == 0), from.y + way * (i % 6 / 2 == 1),
                        from.z + way * (i % 6 / 2 == 2)};
        bool is_new = true;
        for (size_t k = 0; k < count; k++) {
            is_new &= norm(minus(position_of(island[k]), position_of(island[count]))) > 0;
        }
        count += is_new && is_inside(shape, island[count]) == is_inside(shape, at);
    }
    return count < TEST_COUNT(island);
}

static void check_sign(const soup *shape, vxs_coord at, float value, double crack)
{
    double turns = fabs(soup_winding_number(shape, position_of(at)));
    if (fabs(turns - 0.5) > 0.01 && (value < 0) != (turns > 0.5) && !is_stray(shape, at)) {
        CHECK_THAT(soup_distance(shape, position_of(at)) < EXACT + crack,
                   "(%d, %d, %d) is %g where |w| is %.4f", at.x, at.y, at.z, (double)value, turns);
    }
}

void check_cracked_signs(const vxs_grid *grid, const soup *around, vxs_box box, double crack)
{
    if (test_is_first_machine()) {
        const soup *shape = in_voxels(grid, around);
        dense_copy found = copy_box(grid, box);
        for (size_t i = 0; i < found.count; i++) {
            check_sign(shape, test_box_coord(box, i), found.values[i], crack);
        }
    }
}

static vxs_coord random_active_voxel(const test_model *model, test_random *random)
{
    CHECK(model->leaf_count > 0);
    for (;;) {
        vxs_coord origin = model->origins[test_random_bits(random) % model->leaf_count];
        vxs_coord at = test_leaf_coord(origin, test_random_bits(random) % VXS_LEAF_VOXELS);
        if (test_model_at(model, at).active) {
            return at;
        }
    }
}

void check_sampled_signs(const vxs_grid *grid, const soup *around, size_t samples)
{
    const soup *shape = in_voxels(grid, around);
    const test_model *model = test_model_read(grid);
    vxs_box box = box_around(shape, 1);
    test_random random = {samples};
    for (size_t i = 0; i < samples; i++) {
        vxs_coord at =
            i % 2 ? random_active_voxel(model, &random) : test_random_coord(&random, box);
        check_sign(shape, at, test_float_at(model, at), 0);
    }
}

double sampled_error(const vxs_grid *grid, const soup *solid, size_t samples)
{
    const soup *shape = in_voxels(grid, solid);
    const test_model *model = test_model_read(grid);
    test_random random = {samples};
    double worst = 0;
    for (size_t i = 0; i < samples; i++) {
        vxs_coord at = random_active_voxel(model, &random);
        double exact = copysign(soup_distance(shape, position_of(at)),
                                0.5 - fabs(soup_winding_number(shape, position_of(at))));
        double error = fabs((double)test_float_at(model, at) / voxel_size(grid) - exact);
        worst = fmax(worst, isnan(error) ? HUGE_VAL : error);
    }
    return worst;
}
