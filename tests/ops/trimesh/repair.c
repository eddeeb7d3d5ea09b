/* Level sets of meshes that are double-sided, doubled, cracked or partly inside out. */
#include "conversion.h"

/* In line with the voxels, and far from it. */
static const double angles[] = {0, 0.6};

/* Exact distances to the boundary, and so the volume, with voxels of a quarter. */
static void check_repair(vxs_device_mesh *device_mesh, const soup *dirty, const soup *boundary,
                         double volume)
{
    for (size_t i = 0; i < TEST_COUNT(angles); i++) {
        test_context("angle %g", angles[i]);
        vxs_grid *grid = CONVERT(device_mesh, soup_tilted(dirty, angles[i]), .voxel_size = 0.25);
        CHECK_VOLUME(grid, volume);
        check_band(grid, soup_tilted(boundary, angles[i]));
        check_warnings(NO_WARNING);
    }
}

/* The backs of a soup of quads, each cut along its other diagonal. */
static soup *backs_of_quads(const soup *quads)
{
    soup *backs = soup_empty();
    for (size_t i = 0; i < quads->count; i += 2) {
        const point *at = quads->faces[i].corners;
        soup_add_quad(backs, quads->faces[i + 1].corners[2], at[2], at[1], at[0]);
    }
    return backs;
}

static void a_double_sided_cube_may_have_a_fin_on_an_edge(vxs_device_mesh *device_mesh)
{
    soup *finned = soup_cube(10);
    soup_add(finned, POINT(5, 5, -5), POINT(5, 5, 5), POINT(9, 9, 0));
    for (size_t i = 0; i < TEST_COUNT(angles); i++) {
        test_context("angle %g", angles[i]);
        soup *both_sides = soup_tilted(soup_two_sided(finned), angles[i]);
        vxs_grid *grid = CONVERT(device_mesh, both_sides, .voxel_size = 0.25);
        CHECK_VOLUME(grid, 1000);
        CHECK_EQUAL(piece_count(grid), 1);
        check_band(grid, soup_tilted(soup_cube(10), angles[i]));
        check_warnings(WARNS_SHEETS);
    }
}

static void backs_may_be_cut_along_the_other_diagonal(vxs_device_mesh *device_mesh)
{
    soup *cube = soup_cube(10);
    check_repair(device_mesh, soup_joined(cube, backs_of_quads(cube)), cube, 1000);
}

static point on_twisted_ring(int step, int around)
{
    double angle = 2 * M_PI * (step % 24) / 24;
    double turn = 2 * M_PI * (around % 12) / 12 + angle;
    double radius = 20 + 9 * cos(turn);
    return POINT(radius * cos(angle), radius * sin(angle), 9 * sin(turn));
}

/* No quad is flat, so the fronts and the backs are two surfaces, and either is right. */
static void bent_quads_may_have_backs_along_the_other_diagonal(vxs_device_mesh *device_mesh)
{
    soup *fronts = soup_empty();
    for (int i = 0; i < 24; i++) {
        for (int k = 0; k < 12; k++) {
            soup_add_quad(fronts, on_twisted_ring(i, k), on_twisted_ring(i + 1, k),
                          on_twisted_ring(i + 1, k + 1), on_twisted_ring(i, k + 1));
        }
    }
    soup *backs = backs_of_quads(fronts);
    vxs_grid *grid = CONVERT(device_mesh, soup_joined(fronts, backs), .voxel_size = 0.5);
    double volume = test_measures(grid).volume;
    CHECK(volume > 0.99 * fmin(soup_volume(fronts), -soup_volume(backs)));
    CHECK(volume < 1.01 * fmax(soup_volume(fronts), -soup_volume(backs)));
    CHECK_AREA(grid, soup_area(fronts));
    CHECK_EQUAL(piece_count(grid), 1);
}

static void a_doubled_outer_shell_keeps_its_cavity(vxs_device_mesh *device_mesh)
{
    soup *hollow = soup_joined(soup_cube(20), soup_inside_out(soup_cube(14)));
    check_repair(device_mesh, soup_joined(hollow, soup_subdivided(soup_cube(20))), hollow, 5256);
}

static soup *crossing_cube(void)
{
    return soup_box(POINT(0, -5, -5), POINT(20, 15, 15));
}

static void an_inside_out_part_that_crosses_another_is_united(vxs_device_mesh *device_mesh)
{
    const soup *parts[] = {soup_cube(20), crossing_cube()};
    check_repair(device_mesh, soup_joined(parts[0], soup_inside_out(parts[1])),
                 soup_exposed(parts, 2), 13750);
}

/* The winding numbers cancel in the overlap, of 2250. */
static void the_winding_rule_empties_that_overlap(vxs_device_mesh *device_mesh)
{
    soup *both = soup_tilted(soup_joined(soup_cube(20), soup_inside_out(crossing_cube())), 0.6);
    vxs_grid *grid = CONVERT(device_mesh, both, .voxel_size = 0.5, .fill = VXS_FILL_WINDING);
    CHECK_VOLUME(grid, 11500);
    check_band(grid, both);
}

static void a_cracked_cube_may_have_any_side_turned(vxs_device_mesh *device_mesh)
{
    for (size_t turned = 0; turned < 6; turned++) {
        test_context("side %zu", turned);
        soup *cracked = soup_empty();
        for (size_t i = 0; i < 6; i++) {
            soup *side = soup_part(soup_cube(20), 2 * i, 2);
            side = soup_moved(side, times(normal_of(side->faces), 0.005 / 400));
            soup_append(cracked, i == turned ? soup_inside_out(side) : side);
        }
        vxs_grid *grid = CONVERT(device_mesh, cracked, .voxel_size = 0.25);
        CHECK_VOLUME(grid, 8000);
        CHECK_NEAR(test_measures(grid).area, 2400, 24);
    }
}

/* A flanged hub with a stepped bore, made of slivers as a CAD program would make it. */
static void a_cracked_part_may_have_a_third_of_its_patches_turned(vxs_device_mesh *device_mesh)
{
    const point profile[] = {{6, 0, 0},   {30, 0, 0},  {30, 0, 7}, {16, 0, 7}, {14, 0, 25},
                             {10, 0, 25}, {10, 0, 18}, {6, 0, 18}, {6, 0, 0}};
    soup *hub = soup_lathe(profile, TEST_COUNT(profile), 200);
    for (uint64_t seed = 0; seed < 4; seed++) {
        test_context("seed %d", (int)seed);
        soup *cracked = soup_cracked(hub, 12, 0.005, seed ? 1.0 / 3 : 0, &(test_random){seed});
        vxs_grid *grid = CONVERT(device_mesh, cracked, .voxel_size = 0.6);
        CHECK_VOLUME(grid, soup_volume(hub));
        CHECK_AREA(grid, soup_area(hub));
        CHECK_EQUAL(piece_count(grid), 1);
    }
}

/* If it were one-sided, a curved one would be capped as a bowl. */
static void a_double_sided_leaf_beside_a_solid_leaves_no_solid(vxs_device_mesh *device_mesh)
{
    const soup *leaves[] = {soup_part(soup_cube(12), 0, 2), soup_bowl(9, 16, 2),
                            soup_bowl(9, 16, 3)};
    for (size_t i = 0; i < TEST_COUNT(leaves); i++) {
        test_context("leaf %zu", i);
        soup *leaf = soup_moved(soup_tilted(leaves[i], 0.5), POINT(30, 0, 0));
        check_band(convert(device_mesh, soup_joined(soup_two_sided(leaf), soup_cube(11))),
                   soup_cube(11));
        check_warnings(WARNS_SHEETS);
    }
}

TEST_MAIN(TEST_LARGE(a_double_sided_cube_may_have_a_fin_on_an_edge),
          TEST_LARGE(backs_may_be_cut_along_the_other_diagonal),
          TEST_LARGE(bent_quads_may_have_backs_along_the_other_diagonal),
          TEST_HEAVY(a_doubled_outer_shell_keeps_its_cavity),
          TEST_HEAVY(an_inside_out_part_that_crosses_another_is_united),
          TEST_LARGE(the_winding_rule_empties_that_overlap),
          TEST_HEAVY(a_cracked_cube_may_have_any_side_turned),
          TEST_HEAVY(a_cracked_part_may_have_a_third_of_its_patches_turned),
          TEST_LARGE(a_double_sided_leaf_beside_a_solid_leaves_no_solid))
