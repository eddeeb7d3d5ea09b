/* Wall thickness, on solids whose walls are known, at random tilts and offsets from the lattice. */
#include "solids.h"

/* What a voxel at a place should read: NaN where anything will do. */
typedef double (*expectation)(const double place[3], const void *context);

static vxs_grid *thickness_of(const vxs_grid *grid)
{
    vxs_grid *thickness = MAKE_GRID(vxs_level_set_thickness, grid, NULL);
    test_record_grid(thickness);
    return thickness;
}

/* Checks every active voxel, and returns the largest error. */
static double check_walls(const vxs_grid *grid, expectation expect, const void *context,
                          double tolerance)
{
    const vxs_grid *thickness = thickness_of(grid);
    const test_model *model = test_model_read(thickness);
    double worst = 0;
    size_t checked = 0;
    for (size_t i = 0; i < model->leaf_count * VXS_LEAF_VOXELS; i++) {
        vxs_coord at = test_leaf_coord(model->origins[i / VXS_LEAF_VOXELS], i % VXS_LEAF_VOXELS);
        double place[3];
        test_voxel_position(model->desc.transform, at, place);
        double expected = test_model_at(model, at).active ? expect(place, context) : (double)NAN;
        if (!isnan(expected)) {
            double found = (double)test_float_at(model, at);
            CHECK_THAT(fabs(found - expected) <= tolerance, "%g, not %g, at %g %g %g", found,
                       expected, place[0], place[1], place[2]);
            worst = fmax(worst, fabs(found - expected));
            checked++;
        }
    }
    CHECK(checked > 0);
    return worst;
}

/* The whole band must read the same, within half a voxel. */
static double check_even(const vxs_grid *grid, double wall, double voxel)
{
    vxs_statistics found = test_grid_statistics(thickness_of(grid));
    CHECK_EQUAL(found.active_voxels, test_grid_statistics(grid).active_voxels);
    CHECK_NEAR(found.min[0], wall, 0.5 * voxel);
    CHECK_NEAR(found.max[0], wall, 0.5 * voxel);
    return fmax(found.max[0] - wall, wall - found.min[0]) / voxel;
}

static const test_solid *box_of(double x, double y, double z, double rounding)
{
    test_solid *box = test_alloc(1, sizeof *box);
    *box = (test_solid){.half = {x / 2 - rounding, y / 2 - rounding, z / 2 - rounding},
                        .radius = rounding};
    return box;
}

/* The first two trials lie along the axes, and the very first on the lattice. */
static vxs_grid *placed(vxs_device_mesh *device_mesh, const test_solid *solid, test_random *random,
                        int trial)
{
    double angle = trial < 2 ? 0 : test_random_real(random, 0, 1.5);
    double shift = trial < 1 ? 0 : test_random_real(random, -4, 4);
    return test_sampled(device_mesh, solid, test_transform(1, angle, shift), 3);
}

enum { TRIALS = 6 };

/* From 2 to the most, with as many thin as thick. */
static double random_wall(test_random *random, int trial, double most)
{
    return trial % 3 == 0 ? 2 : 2 * pow(most / 2, test_random_real(random, 0, 1));
}

static void plates_read_their_wall_to_the_corners(vxs_device_mesh *device_mesh)
{
    test_random random = {1};
    double worst = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double wall = random_wall(&random, trial, 20);
        test_context("trial %d, %g thick", trial, wall);
        const test_solid *box = box_of(wall + test_random_real(&random, 0, 16), wall,
                                       wall + test_random_real(&random, 0, 16), 0);
        worst = fmax(worst, check_even(placed(device_mesh, box, &random, trial), wall, 1));
    }
    test_note("plates: %.3f voxel", worst);
}

static void fillets_and_chamfers_are_not_walls(vxs_device_mesh *device_mesh)
{
    test_random random = {2};
    double worst = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double wall = test_random_real(&random, 8, 16);
        double edge = test_random_real(&random, 0.5, 0.3 * wall);
        test_context("trial %d, %g thick, edges of %g", trial, wall, edge);
        test_solid box = *box_of(wall + 8, wall + 5, wall, edge);
        box.chamfer = trial % 2 ? edge : 0;
        box.radius -= box.chamfer;
        worst = fmax(worst, check_even(placed(device_mesh, &box, &random, trial), wall, 1));
    }
    test_note("fillets and chamfers: %.3f voxel", worst);
}

static void shells_read_their_wall(vxs_device_mesh *device_mesh)
{
    test_random random = {3};
    double worst = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double wall = random_wall(&random, trial, 10);
        test_context("trial %d, %g thick", trial, wall);
        const test_solid *core = box_of(12, 12, 12 + 6 * (trial % 2), 6);
        worst =
            fmax(worst, check_even(placed(device_mesh, test_wall(core, 0, wall), &random, trial),
                                   wall, 1));
    }
    test_note("shells: %.3f voxel", worst);
}

static void rods_read_their_diameter(vxs_device_mesh *device_mesh)
{
    test_random random = {4};
    double worst = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double wall = 1 + random_wall(&random, trial, 20);
        test_context("trial %d, %g thick", trial, wall);
        const test_solid *rod = box_of(wall, wall, 3 * wall + 16, wall / 2);
        const test_solid *cut =
            test_combined(rod, box_of(wall + 9, wall + 9, wall + 10, 0), VXS_CSG_INTERSECTION);
        worst = fmax(
            worst, check_even(placed(device_mesh, trial % 2 ? rod : cut, &random, trial), wall, 1));
    }
    test_note("rods: %.3f voxel", worst);
}

static void so_do_solids_of_a_hundred_voxels(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    test_random random = {5};
    check_even(placed(device_mesh, box_of(104, 100.3, 110, 0), &random, 2), 100.3, 1);
    check_even(test_level_set(device_mesh, test_central_ball(50.2)), 100.4, 1);
}

/* The block's top is z = 0. A voxel that is about as near to it as to the fin may read either. */
static double expect_fin(const double place[3], const void *context)
{
    double wall = *(const double *)context;
    double aside = hypot(fmax(fabs(place[0]) - wall / 2, 0), fmax(fabs(place[1]) - 6, 0));
    if (place[2] > aside + 1.5) {
        return wall;
    }
    return aside > fmax(place[2], 0) + 1.5 || place[2] < -4 ? 20 : NAN;
}

static void a_fin_is_thin_to_its_root_and_its_block_is_not(vxs_device_mesh *device_mesh)
{
    test_random random = {6};
    for (int trial = 0; trial < TRIALS; trial++) {
        double wall = random_wall(&random, trial, 4);
        test_context("trial %d, %g thick", trial, wall);
        const test_solid *block = test_moved(box_of(24, 26, 20, 0), 0, 0, -10);
        const test_solid *both = test_combined(block, box_of(wall, 12, 20, 0), VXS_CSG_UNION);
        check_walls(placed(device_mesh, both, &random, trial), expect_fin, &wall, 0.5);
    }
}

/* Where a rib meets a wall, convex and concave edges meet. Every other trial has faces that pass
 * through voxels. CSG leaves lower bounds there, which redistancing makes distances. */
static void the_corners_of_pockets_and_ribs_are_not_thin(vxs_device_mesh *device_mesh)
{
    test_random random = {9};
    for (int trial = 0; trial < TRIALS; trial++) {
        double wall = test_random_int(&random, 3, 5);
        test_context("trial %d, %g thick", trial, wall);
        const test_solid *pocket =
            test_moved(box_of(16 + test_random_real(&random, 0, 2), 12, 20, 0), 0, 0, 8);
        const test_solid *tray = test_combined(box_of(30, 24, 16, 0), pocket, VXS_CSG_DIFFERENCE);
        const test_solid *part = test_combined(tray, box_of(wall, 18, 8, 0), VXS_CSG_UNION);
        vxs_grid *grid = placed(device_mesh, part, &random, trial % 2 ? trial : 0);
        CHECK_NEAR(test_grid_statistics(thickness_of(grid)).min[0], wall, 0.5);
        grid = MAKE_GRID(vxs_level_set_redistance, grid, NULL);
        CHECK_NEAR(test_grid_statistics(thickness_of(grid)).min[0], wall, 0.5);
    }
}

static vxs_grid *implicit(vxs_device_mesh *device_mesh, const char *text)
{
    vxs_expression *expression = NULL;
    CHECK_OK(vxs_expression_compile(text, NULL, &expression));
    vxs_grid *grid = NULL;
    vxs_status status = vxs_level_set_from_expression(device_mesh, expression,
                                                      &SIZED(vxs_implicit_options, .voxel_size = 1,
                                                             .min = {-20.3, -20.3, -15.4},
                                                             .max = {30.2, 20.3, 15.4}),
                                                      &grid);
    vxs_expression_release(expression);
    CHECK_OK(status);
    return test_own_grid(grid);
}

/* The ball that touches a face at s from the edge has a radius of s times the slope. */
static double expect_knife(const double place[3], const void *context)
{
    (void)context;
    double along = (place[0] + 0.25 * fabs(place[1] - 0.3)) / hypot(1, 0.25);
    bool is_on_face = fabs(fabs(place[1] - 0.3) - 0.25 * place[0]) < 1;
    return is_on_face && along > 4 && along < 20 && fabs(place[2]) < 8 ? 0.5 * along : (double)NAN;
}

static void a_knife_edge_is_thin(vxs_device_mesh *device_mesh)
{
    const vxs_grid *knife = implicit(device_mesh, "abs(y - 0.3) - 0.25 * x");
    test_note("knife: %.3f voxel", check_walls(knife, expect_knife, NULL, 0.75));
    /* Voxels hold no wall under two of them. */
    CHECK(test_grid_statistics(thickness_of(knife)).min[0] < 2);
}

/* Its section is an equilateral triangle, whose inscribed circle is two thirds of its height. */
static void edges_of_sixty_degrees_are_not(vxs_device_mesh *device_mesh)
{
    check_even(implicit(device_mesh, "abs(y - 0.3) - x / sqrt(3)"), 30.2 * 2 / 3, 1);
}

static vxs_grid *tilted_prism(vxs_device_mesh *device_mesh, const float corners[6][3],
                              test_random *random)
{
    static const uint32_t triangles[8][3] = {{0, 2, 1}, {3, 4, 5}, {0, 1, 4}, {0, 4, 3},
                                             {1, 2, 5}, {1, 5, 4}, {2, 0, 3}, {2, 3, 5}};
    const vxs_transform *tilt =
        test_transform(1, test_random_real(random, 0, 1.5), test_random_real(random, -4, 4));
    float positions[6 * 3];
    for (int i = 0; i < 6 * 3; i++) {
        const double *row = tilt->matrix[i % 3];
        const float *from = corners[i / 3];
        positions[i] = (float)(row[0] * (double)from[0] + row[1] * (double)from[1] +
                               row[2] * (double)from[2] + row[3]);
    }
    vxs_trimesh *prism = NULL;
    vxs_grid *grid = NULL;
    CHECK_OK(vxs_trimesh_create(device_mesh,
                                &SIZED(vxs_trimesh_data, .vertex_count = 6, .triangle_count = 8,
                                       .positions = positions, .triangles = triangles[0]),
                                &prism));
    vxs_status status =
        vxs_level_set_from_trimesh(prism, &SIZED(vxs_sdf_options, .voxel_size = 1), &grid);
    vxs_trimesh_release(prism);
    CHECK_OK(status);
    return test_own_grid(grid);
}

/* A prism with one edge of 56 to 64 degrees. Its other two are then of 58 to 62. */
static void nor_are_they_at_any_tilt(vxs_device_mesh *device_mesh)
{
    test_random random = {10};
    for (int trial = 0; trial < TRIALS; trial++) {
        double half = test_random_real(&random, 28, 32) * M_PI / 180;
        float x = 24, y = (float)(24 * tan(half));
        const float corners[6][3] = {{0, 0, 0},  {x, -y, 0},  {x, y, 0},
                                     {0, 0, 24}, {x, -y, 24}, {x, y, 24}};
        test_context("trial %d, %g degrees", trial, 360 / M_PI * half);
        check_even(tilted_prism(device_mesh, corners, &random),
                   2 * (double)x * sin(half) / (1 + sin(half)), 1);
    }
}

/* A bubble comes within 3 voxels of one face of a thick block. */
static void one_thin_spot_is_found(vxs_device_mesh *device_mesh)
{
    test_random random = {7};
    for (int trial = 0; trial < TRIALS / 2; trial++) {
        const test_solid *bubble = test_ball(1.3, -0.4, 7, 2);
        const test_solid *block = test_combined(box_of(24, 24, 24, 0), bubble, VXS_CSG_DIFFERENCE);
        const vxs_grid *grid = placed(device_mesh, block, &random, trial + 1);
        CHECK_NEAR(test_grid_statistics(thickness_of(grid)).min[0], 3, 0.5);
    }
}

static void thickness_is_in_world_units(vxs_device_mesh *device_mesh)
{
    const test_solid *box = box_of(0.2, 0.13, 0.07, 0);
    check_even(test_sampled(device_mesh, box, test_transform(0.01, 0.4, 0.003), 3), 0.07, 0.01);
    check_even(test_sampled(device_mesh, box_of(12, 7.3, 9, 0), test_unequal_sides(), 3), 7.3, 1);
    check_even(test_sampled(device_mesh, box_of(12, 7.3, 9, 0), test_transform(1, 0.7, 0), 6), 7.3,
               1);
}

static void parts_far_apart_do_not_disturb_each_other(vxs_device_mesh *device_mesh)
{
    const vxs_grid *near = test_level_set(device_mesh, test_block(0.2, 0.1, 0.3, 9));
    const vxs_grid *far = test_level_set(device_mesh, test_ball(2e9, -2e9, 1e9 + 0.3, 4.5));
    check_even(MAKE_GRID(vxs_level_set_combine, near, far, VXS_CSG_UNION, NULL), 9, 1);
}

static void a_sheet_under_a_voxel_reads_as_that(vxs_device_mesh *device_mesh)
{
    test_random random = {8};
    for (int trial = 0; trial < TRIALS; trial++) {
        double wall = test_random_real(&random, 0.3, 1.5);
        test_context("trial %d, %g thick", trial, wall);
        const vxs_grid *sheet = placed(device_mesh, box_of(14, 12, wall, 0), &random, trial + 2);
        vxs_statistics found = test_grid_statistics(thickness_of(sheet));
        CHECK(found.min[0] > 0);
        CHECK_THAT(found.max[0] < wall + 1, "it reads %g", found.max[0]);
    }
}

static void only_a_level_set_has_walls(vxs_device_mesh *device_mesh)
{
    vxs_grid *result = NULL;
    CHECK_ERROR(
        vxs_level_set_thickness(test_one_voxel(device_mesh, (vxs_coord){0}, 1), NULL, &result),
        VXS_ERROR_ARGUMENT, "needs a level set");
    CHECK_EQUAL(test_grid_statistics(thickness_of(test_empty_level_set(device_mesh))).active_voxels,
                0);
}

TEST_MAIN(TEST(plates_read_their_wall_to_the_corners),
          TEST_LARGE(fillets_and_chamfers_are_not_walls), TEST_LARGE(shells_read_their_wall),
          TEST_LARGE(rods_read_their_diameter), TEST_HEAVY(so_do_solids_of_a_hundred_voxels),
          TEST_LARGE(a_fin_is_thin_to_its_root_and_its_block_is_not),
          TEST_LARGE(the_corners_of_pockets_and_ribs_are_not_thin),
          TEST_LARGE(a_knife_edge_is_thin), TEST_LARGE(edges_of_sixty_degrees_are_not),
          TEST_LARGE(nor_are_they_at_any_tilt), TEST_LARGE(one_thin_spot_is_found),
          TEST_LARGE(thickness_is_in_world_units),
          TEST_LARGE(parts_far_apart_do_not_disturb_each_other),
          TEST_LARGE(a_sheet_under_a_voxel_reads_as_that), TEST(only_a_level_set_has_walls))
