/* Level sets of several closed parts: cavities, overlaps, contact, and the rules of filling. */
#include "conversion.h"

/* In line with the voxels, nearly so, and far from it. */
static const double angles[] = {0, 0.002, 0.6};

#define PARTS(...) (const soup *[]){__VA_ARGS__}, TEST_COUNT(((const soup *[]){__VA_ARGS__}))

static soup *all_of(const soup *const *parts, size_t count)
{
    soup *all = soup_empty();
    for (size_t i = 0; i < count; i++) {
        all = soup_joined(all, parts[i]);
    }
    return all;
}

static void check_union_at(vxs_device_mesh *device_mesh, double angle, const soup *const *parts,
                           size_t count)
{
    soup *all = soup_tilted(all_of(parts, count), angle);
    vxs_grid *grid = convert(device_mesh, all);
    if (test_is_first_machine()) {
        check_band(grid, soup_tilted(soup_exposed(parts, count), angle), .solid = all);
    }
}

static void check_union(vxs_device_mesh *device_mesh, const soup *const *parts, size_t count)
{
    for (size_t i = 0; i < TEST_COUNT(angles); i++) {
        test_context("angle %g", angles[i]);
        check_union_at(device_mesh, angles[i], parts, count);
        check_warnings(NO_WARNING);
    }
}

static soup *hollow(const soup *outer, const soup *inner)
{
    return soup_joined(outer, soup_inside_out(inner));
}

static void a_cavity_stays(vxs_device_mesh *device_mesh)
{
    for (size_t i = 0; i < TEST_COUNT(angles); i += 2) {
        test_context("angle %g", angles[i]);
        soup *cube = soup_tilted(hollow(soup_cube(20), soup_cube(16)), angles[i]);
        vxs_grid *grid = CONVERT(device_mesh, cube, .voxel_size = 0.5);
        check_band(grid, cube);
        check_warnings(NO_WARNING);
        CHECK_VOLUME(grid, 3904);
        test_note("hollow cube: volume %.1f of 3904", test_measures(grid).volume);
    }
}

static void filling_from_outside_closes_a_cavity(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = CONVERT(device_mesh, hollow(soup_cube(20), soup_cube(16)), .voxel_size = 0.5,
                             .fill = VXS_FILL_OUTSIDE);
    check_band(grid, soup_cube(20));
    CHECK_VOLUME(grid, 8000);
}

static void even_odd_keeps_a_cavity_whichever_way_it_faces(vxs_device_mesh *device_mesh)
{
    const soup *cubes[] = {hollow(soup_cube(20), soup_cube(16)),
                           soup_joined(soup_cube(20), soup_cube(16))};
    for (size_t i = 0; i < TEST_COUNT(cubes); i++) {
        test_context("cube %zu", i);
        vxs_grid *grid =
            CONVERT(device_mesh, cubes[i], .voxel_size = 0.5, .fill = VXS_FILL_EVEN_ODD);
        check_band(grid, cubes[0]);
        CHECK_VOLUME(grid, 3904);
    }
}

static void an_island_in_a_cavity_follows_each_rule(vxs_device_mesh *device_mesh)
{
    soup *outer = soup_tilted(soup_cube(15), 0.3);
    soup *all = soup_joined(hollow(outer, soup_ball(6, 8)), soup_cube(3));
    check_band(convert(device_mesh, all), all);
    check_band(CONVERT(device_mesh, all, .fill = VXS_FILL_EVEN_ODD), all);
    check_band(CONVERT(device_mesh, all, .fill = VXS_FILL_OUTSIDE), outer);
}

/* No one part has the cavity, which is large enough to hold tiles. */
static void filling_from_outside_closes_a_room_of_six_walls(vxs_device_mesh *device_mesh)
{
    soup *room = soup_empty();
    for (int side = -1; side <= 1; side += 2) {
        double low = 16 * side - 1;
        room = all_of(PARTS(room, soup_box(POINT(low, -17, -17), POINT(low + 2, 17, 17)),
                            soup_box(POINT(-17, low, -17), POINT(17, low + 2, 17)),
                            soup_box(POINT(-17, -17, low), POINT(17, 17, low + 2))));
    }
    room = soup_tilted(room, 0.3);
    check_band(convert(device_mesh, room), soup_tilted(hollow(soup_cube(34), soup_cube(30)), 0.3));
    check_band(CONVERT(device_mesh, room, .fill = VXS_FILL_OUTSIDE),
               soup_tilted(soup_cube(34), 0.3));
}

static void filling_from_outside_spares_a_bottle(vxs_device_mesh *device_mesh)
{
    const point profile[] = {{0, 0, -10}, {12, 0, -10}, {12, 0, 10}, {1.5, 0, 10},
                             {1.5, 0, 7}, {9, 0, 7},    {9, 0, -7},  {0, 0, -7}};
    soup *bottle = soup_tilted(soup_lathe(profile, TEST_COUNT(profile), 8), 0.7);
    check_band(CONVERT(device_mesh, bottle, .fill = VXS_FILL_OUTSIDE), bottle);
}

static void balls_a_fifth_of_a_voxel_apart_have_the_right_signs(vxs_device_mesh *device_mesh)
{
    for (size_t i = 0; i < TEST_COUNT(angles); i++) {
        test_context("angle %g", angles[i]);
        soup *ball = soup_ball(6, 20);
        soup *pair = soup_tilted(
            soup_joined(soup_moved(ball, POINT(0, 0, 6.1)), soup_moved(ball, POINT(0, 0, -6.1))),
            angles[i]);
        check_band(convert(device_mesh, pair), pair);
        /* Unless they are tilted, a plane of voxels parts them. */
        check_warnings(angles[i] > 0.1 ? WARNS_FILLED : NO_WARNING);
    }
}

static void a_narrow_gap_between_boxes_keeps_its_distances(vxs_device_mesh *device_mesh)
{
    for (size_t i = 0; i < TEST_COUNT(angles); i++) {
        test_context("angle %g", angles[i]);
        check_union_at(device_mesh, angles[i],
                       PARTS(soup_box(POINT(-6, -5, -5), POINT(0.4, 5, 5)),
                             soup_box(POINT(0.6, -5, -5), POINT(7, 5, 5))));
        check_warnings(WARNS_FILLED);
    }
}

static void overlapping_boxes_unite(vxs_device_mesh *device_mesh)
{
    check_union(device_mesh, PARTS(soup_cube(10), soup_moved(soup_cube(10), POINT(4, 3, 5))));
}

static void overlapping_balls_unite(vxs_device_mesh *device_mesh)
{
    soup *ball = soup_ball(6, 12);
    check_union(device_mesh, PARTS(ball, soup_moved(soup_tilted(ball, 1), POINT(5, 2, 1))));
}

static void overlapping_parts_may_share_planes(vxs_device_mesh *device_mesh)
{
    check_union(device_mesh, PARTS(soup_box(POINT(-9, -3, -3), POINT(9, 3, 3)),
                                   soup_box(POINT(-3, -9, -3), POINT(3, 9, 3))));
}

static void a_nested_part_leaves_no_trace(vxs_device_mesh *device_mesh)
{
    check_union(device_mesh, PARTS(soup_cube(14), soup_cube(13), soup_ball(5, 8)));
}

static void a_duplicated_part_counts_once(vxs_device_mesh *device_mesh)
{
    check_union(device_mesh, PARTS(soup_cube(10), soup_cube(10)));
    check_union(device_mesh, PARTS(soup_cube(9), soup_subdivided(soup_cube(9)), soup_cube(9)));
}

static soup *left_half(void)
{
    return soup_box(POINT(-8, -6, -6), POINT(0, 6, 6));
}

static soup *right_half(void)
{
    return soup_box(POINT(0, -6, -6), POINT(8, 6, 6));
}

static void boxes_that_share_a_face_unite(vxs_device_mesh *device_mesh)
{
    check_union(device_mesh, PARTS(left_half(), right_half()));
}

static void faces_in_contact_need_not_share_vertices(vxs_device_mesh *device_mesh)
{
    check_union(device_mesh, PARTS(left_half(), soup_subdivided(right_half())));
    check_union(device_mesh, PARTS(left_half(), soup_moved(right_half(), POINT(0, 3.3, -2.6))));
}

static void a_small_box_may_stand_on_a_large_one(vxs_device_mesh *device_mesh)
{
    check_union(device_mesh, PARTS(soup_box(POINT(-9, -9, -6), POINT(9, 9, 0.25)),
                                   soup_box(POINT(-2, -4.5, 0.25), POINT(5, 2, 7))));
}

static void boxes_may_meet_at_an_edge_or_a_corner(vxs_device_mesh *device_mesh)
{
    soup *cube = soup_cube(6);
    check_union(device_mesh,
                PARTS(cube, soup_moved(cube, POINT(6, 6, 0)), soup_moved(cube, POINT(-6, 6, 6))));
}

static void eight_cubes_make_one(vxs_device_mesh *device_mesh)
{
    const soup *cubes[8];
    for (int i = 0; i < 8; i++) {
        cubes[i] = soup_moved(soup_cube(6), POINT(i & 1 ? 3 : -3, i & 2 ? 3 : -3, i & 4 ? 3 : -3));
    }
    check_union(device_mesh, cubes, TEST_COUNT(cubes));
}

static void erosion_opens_no_cracks(vxs_device_mesh *device_mesh)
{
    soup *whole = soup_box(POINT(-8, -6, -6), POINT(8, 6, 6));
    soup *pieces = all_of(PARTS(left_half(), right_half(), soup_ball(5, 8)));
    for (size_t i = 0; i < TEST_COUNT(angles); i += 2) {
        test_context("angle %g", angles[i]);
        vxs_grid *eroded[2];
        for (int k = 0; k < 2; k++) {
            vxs_grid *grid = convert(device_mesh, soup_tilted(k ? pieces : whole, angles[i]));
            eroded[k] = MAKE_GRID(vxs_level_set_offset, grid, VOXELS(-1.5), NULL);
        }
        CHECK_EXACT(test_value(eroded[1], 0, 0, 0), -3);
        CHECK_VOLUME(eroded[1], test_measures(eroded[0]).volume);
    }
}

static void even_odd_empties_an_overlap(vxs_device_mesh *device_mesh)
{
    soup *both = soup_joined(soup_cube(10), soup_moved(soup_ball(6, 8), POINT(4, 3, 2)));
    both = soup_tilted(both, 0.4);
    check_band(CONVERT(device_mesh, both, .fill = VXS_FILL_EVEN_ODD), both, .even_odd = true);
}

static void even_odd_unites_parts_in_contact(vxs_device_mesh *device_mesh)
{
    soup *both = soup_tilted(soup_joined(left_half(), right_half()), 0.4);
    check_band(CONVERT(device_mesh, both, .fill = VXS_FILL_EVEN_ODD),
               soup_tilted(soup_exposed(PARTS(left_half(), right_half())), 0.4));
}

static soup *random_box(test_random *random, double step)
{
    vxs_coord low = test_random_coord(random, test_cube(-2, 0));
    vxs_coord sides = test_random_coord(random, test_cube(1, 3));
    point corner = {low.x, low.y, low.z};
    return soup_scaled(soup_box(corner, plus(corner, POINT(sides.x, sides.y, sides.z))), step);
}

/* On so coarse a lattice, most of them touch or share planes. */
static void random_boxes_on_a_lattice_unite(vxs_device_mesh *device_mesh)
{
    for (uint64_t seed = 0; seed < 18; seed++) {
        test_random random = {seed};
        const soup *boxes[5];
        for (size_t i = 0; i < TEST_COUNT(boxes); i++) {
            boxes[i] = random_box(&random, seed % 2 ? 3 : 2.7);
        }
        test_context("seed %d", (int)seed);
        check_union_at(device_mesh, angles[seed % 3], boxes, TEST_COUNT(boxes));
        check_warnings(NO_WARNING);
    }
}

/* The tilts differ, since the tip of a wedge between nearly parallel faces counts as touching. */
static void random_rotated_boxes_unite(vxs_device_mesh *device_mesh)
{
    for (uint64_t seed = 0; seed < 10; seed++) {
        test_random random = {seed};
        const soup *boxes[4];
        for (size_t i = 0; i < TEST_COUNT(boxes); i++) {
            soup *box = random_box(&random, 3);
            boxes[i] = soup_tilted(box, 0.39 * (double)i + test_random_real(&random, 0, 0.2));
        }
        test_context("seed %d", (int)seed);
        check_union_at(device_mesh, 0, boxes, TEST_COUNT(boxes));
        check_warnings(seed == 8 ? WARNS_FILLED : NO_WARNING); /* two boxes all but touch */
    }
}

TEST_MAIN(TEST_LARGE(a_cavity_stays), TEST_LARGE(filling_from_outside_closes_a_cavity),
          TEST_LARGE(even_odd_keeps_a_cavity_whichever_way_it_faces),
          TEST(an_island_in_a_cavity_follows_each_rule),
          TEST_LARGE(filling_from_outside_closes_a_room_of_six_walls),
          TEST_LARGE(filling_from_outside_spares_a_bottle),
          TEST_LARGE(balls_a_fifth_of_a_voxel_apart_have_the_right_signs),
          TEST_LARGE(a_narrow_gap_between_boxes_keeps_its_distances), TEST(overlapping_boxes_unite),
          TEST_LARGE(overlapping_balls_unite), TEST_LARGE(overlapping_parts_may_share_planes),
          TEST_LARGE(a_nested_part_leaves_no_trace), TEST_LARGE(a_duplicated_part_counts_once),
          TEST_LARGE(boxes_that_share_a_face_unite),
          TEST_LARGE(faces_in_contact_need_not_share_vertices),
          TEST(a_small_box_may_stand_on_a_large_one),
          TEST_LARGE(boxes_may_meet_at_an_edge_or_a_corner), TEST_LARGE(eight_cubes_make_one),
          TEST_LARGE(erosion_opens_no_cracks), TEST_LARGE(even_odd_empties_an_overlap),
          TEST_LARGE(even_odd_unites_parts_in_contact), TEST_LARGE(random_boxes_on_a_lattice_unite),
          TEST_LARGE(random_rotated_boxes_unite))
