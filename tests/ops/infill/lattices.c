/* Lattices in solids, against searches for the nearest point of their surfaces and struts. */
#include "../levelset/dense.h"

#define INFILL(grid, pattern, cell, wall, ...)                                                     \
    MAKE_GRID(vxs_level_set_infill, grid, pattern, WORLD(cell), WORLD(wall),                       \
              &SIZED(vxs_infill_options, __VA_ARGS__))
#define CHECK_REFUSED(status, words, grid, pattern, cell, wall, ...)                               \
    CHECK_ERROR(vxs_level_set_infill(grid, pattern, WORLD(cell), WORLD(wall),                      \
                                     &SIZED(vxs_infill_options, __VA_ARGS__),                      \
                                     &(vxs_grid *){NULL}),                                         \
                status, words)
#define PLAIN .mask = NULL

static double nodal(vxs_infill pattern, const double cells[3])
{
    double s[3], c[3];
    for (int axis = 0; axis < 3; axis++) {
        s[axis] = sin(2 * M_PI * cells[axis]);
        c[axis] = cos(2 * M_PI * cells[axis]);
    }
    return pattern == VXS_INFILL_GYROID ? s[0] * c[1] + s[1] * c[2] + s[2] * c[0]
           : pattern == VXS_INFILL_SCHWARZ
               ? c[0] + c[1] + c[2]
               : s[0] * s[1] * s[2] + s[0] * c[1] * c[2] + c[0] * s[1] * c[2] + c[0] * c[1] * s[2];
}

/* How far a ray goes before the sign changes, or the limit if it has not by then. */
static double cast(vxs_infill pattern, const double from[3], const double way[3], double limit)
{
    double low = 0, high = limit, start = nodal(pattern, from);
    double length = sqrt(way[0] * way[0] + way[1] * way[1] + way[2] * way[2]);
    for (int i = 0; i < 16; i++) {
        double middle = i ? (low + high) / 2 : high, at[3];
        for (int axis = 0; axis < 3; axis++) {
            at[axis] = from[axis] + middle * way[axis] / length;
        }
        if (nodal(pattern, at) * start <= 0) {
            high = middle;
        } else if (!i) {
            return limit;
        } else {
            low = middle;
        }
    }
    return high;
}

/* The shortest of random rays: first in all directions, and then ever nearer the best one. */
static double to_sheet(vxs_infill pattern, const double cells[3])
{
    test_random random = {1};
    double least = pattern == VXS_INFILL_SCHWARZ ? 0.45 : 0.26, best[3] = {0, 0, 0};
    for (int i = 0; i < 500; i++) {
        double spread = i < 300 ? 100 : 0.4 * pow(0.98, i - 300), way[3], square = 0;
        for (int axis = 0; axis < 3; axis++) {
            way[axis] = best[axis] + test_random_real(&random, -spread, spread);
            square += way[axis] * way[axis];
        }
        double reached = cast(pattern, cells, way, least);
        for (int axis = 0; reached < least && axis < 3; axis++) {
            best[axis] = way[axis] / sqrt(square);
        }
        least = reached;
    }
    return least;
}

/* Over every strut from every node around, in half cells. */
static double to_struts(vxs_infill pattern, const double cells[3])
{
    double least = HUGE_VAL;
    for (int i = 0; i < 125 * 27; i++) {
        const int node[] = {i % 5 - 1, i / 5 % 5 - 1, i / 25 % 5 - 1};
        const int way[] = {i / 125 % 3 - 1, i / 375 % 3 - 1, i / 1125 - 1};
        int square = way[0] * way[0] + way[1] * way[1] + way[2] * way[2];
        if (pattern == VXS_INFILL_CUBIC ? square != 1 || (node[0] | node[1] | node[2]) & 1
                                        : square != 2 || (node[0] + node[1] + node[2]) & 1) {
            continue;
        }
        double from[3], along = 0, sum = 0;
        for (int axis = 0; axis < 3; axis++) {
            from[axis] = 2 * (cells[axis] - floor(cells[axis])) - node[axis];
            along += from[axis] * way[axis] / square;
        }
        along = fmin(fmax(along, 0), 1);
        for (int axis = 0; axis < 3; axis++) {
            sum += pow(from[axis] - along * way[axis], 2);
        }
        least = sum < least ? sum : least;
    }
    return sqrt(least) / 2;
}

static double to_middle(vxs_infill pattern, double cell, const double point[3])
{
    const double cells[] = {point[0] / cell, point[1] / cell, point[2] / cell};
    return cell *
           (pattern < VXS_INFILL_CUBIC ? to_sheet(pattern, cells) : to_struts(pattern, cells));
}

typedef struct design {
    vxs_infill pattern;
    double cell, wall, skin;
    double slope; /* of the mask along x */
} design;

/* The largest error at some random voxels within a reach of the surface, in world units. */
static double worst_error(const vxs_grid *grid, const vxs_transform *transform,
                          const test_solid *solid, design made, double reach)
{
    test_record_level_set(grid);
    if (!test_is_first_machine()) {
        return 0;
    }
    vxs_box box = test_solid_box(solid, transform, 0);
    const float *values = test_dense_values(grid, box);
    test_random random = {made.pattern};
    double worst = 0;
    for (int found = 0; found < 150;) {
        size_t i = (size_t)test_random_real(&random, 0, (double)test_box_volume(box));
        double point[3];
        test_voxel_position(transform, test_box_coord(box, i), point);
        double depth = test_distance(solid, point);
        if (fabs((double)values[i]) < reach && depth < 0) {
            double lattice = to_middle(made.pattern, made.cell, point) -
                             made.wall * (1 + made.slope * point[0]) / 2;
            if (made.slope == 0 || depth < -3) {
                worst = fmax(
                    worst,
                    fabs((double)values[i] -
                         fmax(depth, made.skin > 0 ? fmin(lattice, -depth - made.skin) : lattice)));
                found++;
            }
        }
    }
    return worst;
}

/* Each face of a wall may err by an eighth of a voxel, and the wall by a quarter. */
static void the_band_holds_true_distances_to_the_walls(vxs_device_mesh *device_mesh)
{
    const test_solid *ball = test_central_ball(17);
    const vxs_transform *turned = test_transform(1, 0.4, 31.7);
    vxs_grid *solid = test_sampled(device_mesh, ball, turned, 3);
    for (vxs_infill pattern = 0; pattern <= VXS_INFILL_OCTET; pattern++) {
        design made = {pattern, 19.3, 2.2 + 0.1 * (int)pattern, 0, 0};
        double worst =
            worst_error(INFILL(solid, pattern, made.cell, made.wall, PLAIN), turned, ball, made, 2);
        test_note("pattern %d errs by %.4f voxels", pattern, worst);
        CHECK(worst < (pattern < VXS_INFILL_CUBIC ? 0.125 : 1e-3));
    }
}

static void thick_walls_and_large_cells_are_as_true(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    const test_solid *ball = test_central_ball(44);
    const vxs_transform *plain = test_transform(1, 0, 0);
    vxs_grid *solid = test_sampled(device_mesh, ball, plain, 3);
    const design designs[] = {{VXS_INFILL_GYROID, 83, 28, 0, 0},
                              {VXS_INFILL_SCHWARZ, 61, 27, 0, 0},
                              {VXS_INFILL_DIAMOND, 70, 19, 0, 0},
                              {VXS_INFILL_GYROID, 300, 1.5, 0, 0}};
    for (size_t i = 0; i < TEST_COUNT(designs); i++) {
        design made = designs[i];
        double worst = worst_error(INFILL(solid, made.pattern, made.cell, made.wall, PLAIN), plain,
                                   ball, made, 1);
        test_note("design %zu errs by %.4f voxels", i, worst);
        CHECK(worst < 0.125);
    }
}

static void voxels_of_unequal_sides_hold_the_same_lattice(vxs_device_mesh *device_mesh)
{
    const test_solid *ball = test_central_ball(12);
    design made = {VXS_INFILL_DIAMOND, 21, 2, 0, 0};
    vxs_grid *grid = INFILL(test_sampled(device_mesh, ball, test_unequal_sides(), 4), made.pattern,
                            made.cell, made.wall, PLAIN);
    CHECK(worst_error(grid, test_unequal_sides(), ball, made, 1) < 0.0625);
}

/* Three cylinders along the axes overlap by a known volume. */
static void cubic_struts_have_their_exact_volume(vxs_device_mesh *device_mesh)
{
    double cell = 40.3, radius = 6.1;
    vxs_grid *cube = test_level_set(device_mesh, test_block(0, 0, 0, cell));
    double exact = 3 * M_PI * radius * radius * cell - 8 * sqrt(2) * pow(radius, 3);
    double ratio =
        test_measures(INFILL(cube, VXS_INFILL_CUBIC, cell, 2 * radius, PLAIN)).volume / exact;
    test_note("they have %.4f of it", ratio);
    CHECK(fabs(ratio - 1) < 0.01);
}

static void a_skin_seals_the_lattice_in(vxs_device_mesh *device_mesh)
{
    const test_solid *ball = test_central_ball(20);
    design made = {VXS_INFILL_OCTET, 17, 2.5, 3.5, 0};
    vxs_grid *grid = INFILL(test_level_set(device_mesh, ball), made.pattern, made.cell, made.wall,
                            .skin = WORLD(made.skin));
    CHECK(worst_error(grid, test_transform(1, 0, 0), ball, made, 2) < 0.1);
    uint64_t pieces = 0, cavities = 0;
    CHECK_OK(vxs_level_set_count_pieces(grid, &pieces, &cavities));
    CHECK(pieces == 1 && cavities > 0);
}

static void a_mask_grades_the_walls(vxs_device_mesh *device_mesh)
{
    const test_solid *ball = test_central_ball(19);
    design made = {VXS_INFILL_GYROID, 26, 4, 0, 0.025};
    vxs_grid *solid = test_level_set(device_mesh, ball);
    vxs_grid *ramp = test_field_grid(
        device_mesh, &(test_field){.channels = 1, .rows = {{made.slope, 0, 0, 1}}, .reach = 36});
    double worst = worst_error(INFILL(solid, made.pattern, made.cell, made.wall, .mask = ramp),
                               test_transform(1, 0, 0), ball, made, 0.5);
    test_note("graded walls err by %.4f voxels", worst);
    CHECK(worst < 0.125);
    vxs_grid *half = INFILL(solid, VXS_INFILL_CUBIC, 30, 6,
                            .mask = test_half_space(device_mesh, 1, &(float){1}));
    test_record_level_set(half);
    CHECK(fabs(test_value(half, 10, 2, 0) + 1) < 0.1 && test_value(half, -10, 0, 0) == 3);
}

static void what_cannot_be_made_is_refused_with_the_cure(vxs_device_mesh *device_mesh)
{
    vxs_grid *ball = test_level_set(device_mesh, test_ball(25, 25, 25, 8));
    CHECK_REFUSED(VXS_ERROR_ARGUMENT, "voxels of 0.8 or less", ball, VXS_INFILL_GYROID, 20, 1.2,
                  PLAIN);
    CHECK_REFUSED(VXS_ERROR_ARGUMENT, "make it 2 or more", ball, VXS_INFILL_OCTET, 20, 1.8, PLAIN);
    CHECK_REFUSED(VXS_ERROR_ARGUMENT, "no pores", ball, VXS_INFILL_GYROID, 10, 3, PLAIN);
    CHECK_REFUSED(VXS_ERROR_ARGUMENT, "smaller cell", ball, VXS_INFILL_CUBIC, 50, 3, PLAIN);
    CHECK_REFUSED(VXS_ERROR_ARGUMENT, "spans more than", ball, VXS_INFILL_GYROID, 1e9, 3, PLAIN);
    CHECK_REFUSED(VXS_ERROR_ARGUMENT, "a skin of 1 is thinner", ball, VXS_INFILL_CUBIC, 9, 3,
                  .skin = WORLD(1));
    CHECK_REFUSED(VXS_ERROR_ARGUMENT, "fills the whole solid", ball, VXS_INFILL_CUBIC, 9, 3,
                  .skin = WORLD(9));
    CHECK_REFUSED(VXS_ERROR_ARGUMENT, "must be positive", ball, VXS_INFILL_CUBIC, -9, 3, PLAIN);
    CHECK_REFUSED(VXS_ERROR_ARGUMENT, "unknown pattern", ball, (vxs_infill)5, 9, 3, PLAIN);
    CHECK_REFUSED(VXS_ERROR_ARGUMENT, "nowhere above 0", ball, VXS_INFILL_CUBIC, 9, 3,
                  .mask = test_half_space(device_mesh, 1, &(float){-1}));
    test_check_empty(INFILL(test_empty_level_set(device_mesh), VXS_INFILL_GYROID, 20, 2, PLAIN));
}

static void a_lattice_that_cannot_fit_in_memory_is_refused(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    vxs_device_mesh_options options = test_machine_options();
    options.max_memory = 128 << 20;
    vxs_grid *ball = MAKE_GRID(vxs_shape_sphere, test_make_device_mesh(&options), 180,
                               &SIZED(vxs_shape_options, .voxel_size = 1));
    CHECK_REFUSED(VXS_ERROR_MEMORY, "too fine", ball, VXS_INFILL_GYROID, 20, 2, PLAIN);
}

TEST_MAIN(TEST_LARGE(the_band_holds_true_distances_to_the_walls),
          TEST_LARGE(thick_walls_and_large_cells_are_as_true),
          TEST_LARGE(voxels_of_unequal_sides_hold_the_same_lattice),
          TEST_LARGE(cubic_struts_have_their_exact_volume), TEST(a_skin_seals_the_lattice_in),
          TEST(a_mask_grades_the_walls), TEST_LARGE(what_cannot_be_made_is_refused_with_the_cure),
          TEST_LARGE(a_lattice_that_cannot_fit_in_memory_is_refused))
