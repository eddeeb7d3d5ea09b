/* Which shells are cavities, and which faces are inner walls. */
#include "conversion.h"

static soup *slab(double from, double to, double half)
{
    return soup_box(POINT(from, -half, -half), POINT(to, half, half));
}

static soup *hollowed(const soup *outer, const soup *inner)
{
    return soup_joined(outer, soup_inside_out(inner));
}

static void check_solid(vxs_device_mesh *device_mesh, const soup *given, const soup *boundary)
{
    check_band(convert(device_mesh, soup_tilted(given, 0.4)), soup_tilted(boundary, 0.4));
}

static void a_cavity_may_span_two_parts(vxs_device_mesh *device_mesh)
{
    check_solid(device_mesh,
                hollowed(soup_joined(slab(-10, 0.5, 10), slab(0.5, 10, 10)), soup_cube(16)),
                hollowed(soup_cube(20), soup_cube(16)));
    check_warnings(NO_WARNING);
}

static void cavities_that_overlap_unite(vxs_device_mesh *device_mesh)
{
    check_solid(device_mesh, hollowed(soup_cube(20), soup_joined(slab(-7, 2, 6), slab(-3, 7, 6))),
                hollowed(soup_cube(20), slab(-7, 7, 6)));
}

static void a_hollow_part_may_touch_its_mirror_image(vxs_device_mesh *device_mesh)
{
    soup *left = hollowed(slab(-14, 0, 7), slab(-11, -3, 4));
    soup *right = soup_copy(left);
    for (size_t i = 0; i < 3 * right->count; i++) {
        right->faces[i / 3].corners[i % 3].x *= -1;
    }
    check_solid(device_mesh, soup_joined(left, right),
                hollowed(slab(-14, 14, 7), soup_joined(slab(-11, -3, 4), slab(3, 11, 4))));
}

/* The two outer shells are up to a tenth of a voxel apart, which is too far for copies. */
static void a_shell_doubled_with_other_facets_keeps_its_cavity(vxs_device_mesh *device_mesh)
{
    soup *outer = soup_cylinder(20, -12, 12, 64);
    soup *inner = soup_cylinder(14, -8, 8, 64);
    soup *doubled = soup_joined(outer, soup_cylinder(20, -12, 12, 30));
    CHECK_VOLUME(convert(device_mesh, soup_tilted(hollowed(doubled, inner), 0.4)),
                 soup_volume(outer) - soup_volume(inner));
}

static void a_very_thin_wall_is_no_copy(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = convert(device_mesh, hollowed(soup_cube(12.6), soup_cube(12.54)));
    CHECK_NEAR(test_value(grid, 0, 0, 0), 3, EXACT);
    check_warnings(WARNS_THIN);
}

/* Facing each other, they would bring the winding number between them below a half. */
static void loose_walls_in_a_solid_leave_no_trace(vxs_device_mesh *device_mesh)
{
    soup *walls = soup_part(slab(-1.5, 1.5, 9), 0, 4);
    check_solid(device_mesh, hollowed(soup_cube(20), walls), soup_cube(20));
}

/* Double-sided blocks on a lattice, less some of the top layer. */
static void blocks_with_walls_between_them_are_one_solid(vxs_device_mesh *device_mesh)
{
    for (uint64_t seed = 0; seed < 4; seed++) {
        test_context("seed %d", (int)seed);
        test_random random = {seed};
        soup *all = soup_empty();
        double volume = 0;
        for (size_t i = 0; i < test_box_volume(test_cube(0, 2)); i++) {
            vxs_coord at = test_box_coord(test_cube(0, 2), i);
            if (at.z == 2 && test_random_int(&random, 0, 1)) {
                continue;
            }
            soup_append(all, soup_two_sided(soup_moved(soup_cube(12),
                                                       POINT(12 * at.x, 12 * at.y, 12 * at.z))));
            volume += 12 * 12 * 12;
        }
        CHECK_VOLUME(convert(device_mesh, soup_tilted(all, 0.3)), volume);
    }
}

static void a_folded_card_encloses_nothing(vxs_device_mesh *device_mesh)
{
    soup *box = soup_tilted(soup_cube(14), 0.3);
    vxs_trimesh *card =
        soup_trimesh(device_mesh, soup_joined(soup_part(box, 0, 2), soup_part(box, 4, 2)));
    vxs_grid *grid = NULL;
    CHECK_ERROR(vxs_level_set_from_trimesh(card, &SIZED(vxs_sdf_options, .voxel_size = 1), &grid),
                VXS_ERROR_ARGUMENT, "thickness=");
}

/* Each side of each block is coarse or fine, by a bit of the pattern. */
static void touching_parts_with_t_junctions_unite(vxs_device_mesh *device_mesh)
{
    const soup *blocks = soup_joined(slab(-7, 0, 5), slab(0, 7, 5));
    for (uint64_t seed = 0; seed < 96; seed++) {
        uint64_t pattern = test_mix(seed + 1);
        test_context("pattern %03x", (unsigned)(pattern % 4096));
        soup *mixed = soup_empty();
        for (size_t side = 0; side < 12; side++) {
            soup *coarse = soup_part(blocks, 2 * side, 2);
            mixed = soup_joined(mixed, pattern >> side & 1 ? soup_subdivided(coarse) : coarse);
        }
        check_solid(device_mesh, mixed, slab(-7, 7, 5));
    }
}

static void check_counts(vxs_device_mesh *device_mesh, const soup *given, uint64_t pieces,
                         uint64_t cavities)
{
    uint64_t found[2] = {0, 0};
    CHECK_OK(vxs_trimesh_count_pieces(soup_trimesh(device_mesh, soup_tilted(given, 0.4)), &found[0],
                                      &found[1]));
    CHECK_EQUAL(found[0], pieces);
    CHECK_EQUAL(found[1], cavities);
}

static void pieces_and_cavities_are_counted(vxs_device_mesh *device_mesh)
{
    const soup *rattle = soup_joined(hollowed(soup_cube(20), soup_cube(16)), soup_cube(4));
    check_counts(device_mesh, soup_scaled(rattle, 1e-6), 2, 1);
    check_counts(device_mesh, hollowed(soup_cube(4), slab(9, 12, 1)), 2, 0);
    check_counts(device_mesh, soup_two_sided(soup_cube(4)), 1, 0);
    check_counts(device_mesh, soup_scaled(soup_cube(4), 0), 0, 0);
}

TEST_MAIN(TEST(pieces_and_cavities_are_counted), TEST(a_cavity_may_span_two_parts),
          TEST_LARGE(touching_parts_with_t_junctions_unite), TEST(cavities_that_overlap_unite),
          TEST(a_hollow_part_may_touch_its_mirror_image),
          TEST_LARGE(a_shell_doubled_with_other_facets_keeps_its_cavity),
          TEST_LARGE(a_very_thin_wall_is_no_copy), TEST(loose_walls_in_a_solid_leave_no_trace),
          TEST_LARGE(blocks_with_walls_between_them_are_one_solid),
          TEST_LARGE(a_folded_card_encloses_nothing))
