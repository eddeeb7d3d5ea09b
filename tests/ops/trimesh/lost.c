/* Reports of the walls, pins, gaps, holes and sheets that the voxels cannot hold. */
#include "conversion.h"

#include <stdlib.h>

typedef struct report {
    double places, length;
    point centre;
} report;

/* Moves the text past the words and the number. */
static double number_after(const char **text, const char *words)
{
    const char *found = *text ? strstr(*text, words) : NULL;
    CHECK_THAT(found, "the warning lacks \"%s\"", words);
    char *end = NULL;
    double number = strtod(found + strlen(words), &end);
    *text = end;
    return number;
}

static double reported(unsigned kind, const char *words)
{
    const char *text = latest_warning(kind);
    return number_after(&text, words);
}

static point reported_centre(unsigned kind)
{
    const char *text = latest_warning(kind);
    double x = number_after(&text, "around (");
    double y = number_after(&text, ", ");
    return POINT(x, y, number_after(&text, ", "));
}

static void check_place(unsigned kind, double voxel, double places, point centre)
{
    CHECK_EXACT(reported(kind, " in "), places);
    CHECK_NEAR(norm(minus(reported_centre(kind), centre)), 0, voxel);
}

/* Each end is known to a voxel. */
static void check_report(unsigned kind, double voxel, report expected)
{
    check_place(kind, voxel, expected.places, expected.centre);
    CHECK_NEAR(reported(kind, "the largest is "), expected.length, 2 * voxel);
}

/* Also converts at the voxel size that the warning names, which must draw none. */
static vxs_grid *check_loss(vxs_device_mesh *device_mesh, const soup *shape, unsigned kind,
                            double width, report expected)
{
    CONVERT(device_mesh, shape, .voxel_size = 0.5);
    check_warnings(kind);
    check_report(kind, 0.5, expected);
    CHECK_NEAR(reported(kind, "it is "), width, 0.1 * width);
    vxs_grid *finer = CONVERT(device_mesh, shape, .voxel_size = reported(kind, "voxel="));
    check_warnings(NO_WARNING);
    return finer;
}

static double value_near(const vxs_grid *grid, point at)
{
    point index = times(at, 1 / test_grid_desc(grid).transform->matrix[0][0]);
    return test_value(grid, (int32_t)lround(index.x), (int32_t)lround(index.y),
                      (int32_t)lround(index.z));
}

/* The fin stands on a floor, two voxels from a wall. */
static void a_fin_near_a_wall_is_reported(vxs_device_mesh *device_mesh)
{
    soup *shape = soup_box(POINT(0, 0, 0), POINT(10, 12, 3));
    soup_append(shape, soup_box(POINT(0, 0, 3), POINT(4, 12, 10)));
    soup_append(shape, soup_box(POINT(5.05, 2, 3), POINT(5.45, 10, 10)));
    point centre = {5.25, 6, 6.5};
    vxs_grid *finer = check_loss(device_mesh, shape, WARNS_THIN, 0.4, (report){1, 8, centre});
    CHECK(value_near(finer, centre) < 0);
    CHECK_EQUAL(piece_count(finer), 1);
}

static void a_gap_that_fuses_two_parts_is_reported(vxs_device_mesh *device_mesh)
{
    soup *left = soup_box(POINT(0.1, 0.1, 0.1), POINT(10.1, 10.1, 10.1));
    soup *both = soup_joined(left, soup_moved(left, POINT(10.3, 0, 0)));
    vxs_grid *finer =
        check_loss(device_mesh, both, WARNS_FILLED, 0.3, (report){1, 10, {10.25, 5.1, 5.1}});
    CHECK_EQUAL(piece_count(finer), 2);
    CHECK_VOLUME(finer, 2000);
}

static void pins_are_counted_and_the_longest_is_placed(vxs_device_mesh *device_mesh)
{
    const double heights[] = {4, 9, 3, 6};
    soup *shape = soup_box(POINT(0, 0, -2), POINT(16, 4, 0));
    for (size_t i = 0; i < TEST_COUNT(heights); i++) {
        soup *pin = soup_box(POINT(2.1, 2.1, 0), POINT(2.4, 2.4, heights[i]));
        soup_append(shape, soup_moved(pin, POINT(4 * (double)i, 0, 0)));
    }
    vxs_grid *finer =
        check_loss(device_mesh, shape, WARNS_THIN, 0.3, (report){4, 9, {6.25, 2.25, 4.5}});
    CHECK(value_near(finer, POINT(6.25, 2.25, 8)) < 0);
    CHECK_EQUAL(piece_count(finer), 1);
}

static void a_narrow_bore_is_reported(vxs_device_mesh *device_mesh)
{
    const point profile[] = {{0.15, 0, -4}, {4, 0, -4}, {4, 0, 4}, {0.15, 0, 4}, {0.15, 0, -4}};
    point centre = {0.25, 0.25, 0};
    soup *bead = soup_moved(soup_lathe(profile, TEST_COUNT(profile), 16), centre);
    CONVERT(device_mesh, bead, .voxel_size = 0.5);
    check_warnings(WARNS_FILLED);
    check_place(WARNS_FILLED, 0.5, 1, centre);
    vxs_grid *finer = CONVERT(device_mesh, bead, .voxel_size = reported(WARNS_FILLED, "voxel="));
    check_warnings(NO_WARNING);
    CHECK(value_near(finer, centre) > 0);
}

/* At a tilt some voxels fall within the plate, so it breaks up instead of vanishing. */
static void the_voxel_size_that_is_named_keeps_a_tilted_plate(vxs_device_mesh *device_mesh)
{
    for (uint64_t seed = 0; seed < 8; seed++) {
        test_context("seed %d", (int)seed);
        test_random random = {seed};
        double width = test_random_real(&random, 0.2, 0.5);
        soup *plate = soup_spun(soup_box(POINT(-6, -5, 0), POINT(6, 5, width)), &random);
        convert(device_mesh, plate);
        check_warnings(WARNS_THIN);
        vxs_grid *finer = CONVERT(device_mesh, plate, .voxel_size = reported(WARNS_THIN, "voxel="));
        check_warnings(NO_WARNING);
        CHECK_EQUAL(piece_count(finer), 1);
    }
}

static void each_kind_of_warning_is_given_at_once(vxs_device_mesh *device_mesh)
{
    soup *shape = soup_part(soup_box(POINT(-9, -5, -5), POINT(0.3, 5, 5)), 1, 11);
    soup_turn_face(shape, 5);
    soup_append(shape, soup_box(POINT(0.7, -4, -4), POINT(8, 4, 4)));
    soup_append(shape, soup_box(POINT(8, -3, 0.3), POINT(18, 3, 0.7)));
    soup *sheet = soup_part(soup_box(POINT(0, 12, 0), POINT(9, 20, 0.5)), 10, 2);
    soup_append(shape, soup_two_sided(sheet));
    convert(device_mesh, shape);
    check_warnings(WARNS_TURNED | WARNS_CAPPED | WARNS_THIN | WARNS_FILLED | WARNS_SHEETS);
    check_report(WARNS_THIN, 1, (report){1, 10, {13, 0, 0.5}});
    check_report(WARNS_FILLED, 1, (report){1, 8, {0.5, 0, 0}});
    check_report(WARNS_SHEETS, 1, (report){1, 9, {4.5, 16, 0.5}});
}

static soup *wedge(double degrees)
{
    double half = 20 * tan(degrees * M_PI / 360);
    const point low[] = {{0, -half, 0}, {20, 0, 0}, {0, half, 0}};
    const point up = {0, 0, 20};
    soup *made = soup_empty();
    soup_add(made, low[0], low[2], low[1]);
    soup_add(made, plus(low[0], up), plus(low[1], up), plus(low[2], up));
    for (int i = 0; i < 3; i++) {
        soup_add_quad(made, low[i], low[(i + 1) % 3], plus(low[(i + 1) % 3], up), plus(low[i], up));
    }
    return made;
}

static void check_silent(vxs_device_mesh *device_mesh, const soup *shape, test_random *random)
{
    soup *spun = soup_spun(shape, random);
    CONVERT(device_mesh, soup_moved(spun, random_point(random, 1)), .voxel_size = 0.5);
    check_warnings(NO_WARNING);
}

static void a_wedge_between_two_planes_of_voxels_is_not_reported(vxs_device_mesh *device_mesh)
{
    soup *shape = soup_moved(wedge(30), POINT(0, 0.25, 0));
    CHECK_VOLUME(CONVERT(device_mesh, shape, .voxel_size = 0.5), soup_volume(shape));
    check_warnings(NO_WARNING);
}

static void tilted_wedges_are_not_reported(vxs_device_mesh *device_mesh)
{
    for (int degrees = 20; degrees <= 60; degrees++) {
        test_context("%d degrees", degrees);
        check_silent(device_mesh, wedge(degrees), &(test_random){(uint64_t)degrees});
    }
}

static void boxes_tetrahedra_and_cones_are_not_reported(vxs_device_mesh *device_mesh)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        test_random random = {seed};
        double size = test_random_real(&random, 3, 9);
        const soup *shapes[] = {
            soup_box(POINT(0, 0, 0), plus(POINT(7, 7, 7), random_point(&random, 5))),
            soup_scaled(soup_tetrahedron(POINT(1, 1, 1), POINT(1, -1, -1), POINT(-1, 1, -1),
                                         POINT(-1, -1, 1)),
                        size),
            soup_lathe((point[]){{0, 0, 0}, {size, 0, 0}, {0, 0, 12}}, 3, 24)};
        for (size_t i = 0; i < TEST_COUNT(shapes); i++) {
            test_context("seed %d, shape %zu", (int)seed, i);
            check_silent(device_mesh, shapes[i], &random);
        }
    }
}

/* Every voxel near them also lies near a broad face. */
static void a_short_pin_and_a_thin_seam_are_reported(vxs_device_mesh *device_mesh)
{
    soup *left = soup_box(POINT(-10, -8, -1.1), POINT(0.3, 8, 0.9));
    convert(device_mesh, soup_joined(left, soup_box(POINT(0.7, -8, -1.1), POINT(10, 8, 0.9))));
    check_warnings(WARNS_FILLED);
    soup *blocks = soup_joined(soup_box(POINT(-8, -8, -8), POINT(8, 8, 0.2)),
                               soup_box(POINT(-8, -8, 1.8), POINT(8, 8, 9)));
    convert(device_mesh, soup_joined(blocks, soup_box(POINT(0.2, 0.2, -1), POINT(0.8, 0.8, 3))));
    check_warnings(WARNS_THIN);
}

TEST_MAIN(TEST_LARGE(a_short_pin_and_a_thin_seam_are_reported),
          TEST_LARGE(a_fin_near_a_wall_is_reported),
          TEST_LARGE(a_gap_that_fuses_two_parts_is_reported),
          TEST_LARGE(pins_are_counted_and_the_longest_is_placed),
          TEST_LARGE(a_narrow_bore_is_reported),
          TEST_LARGE(the_voxel_size_that_is_named_keeps_a_tilted_plate),
          TEST(each_kind_of_warning_is_given_at_once),
          TEST_LARGE(a_wedge_between_two_planes_of_voxels_is_not_reported),
          TEST_HEAVY(tilted_wedges_are_not_reported),
          TEST_LARGE(boxes_tetrahedra_and_cones_are_not_reported))
