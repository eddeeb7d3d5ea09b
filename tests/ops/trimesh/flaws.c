/* Level sets of surfaces with turned, loose or degenerate faces, or with walls too thin to keep. */
#include "conversion.h"

static soup *ball(void)
{
    return soup_tilted(soup_ball(6.5, 12), 0.7);
}

static soup *with_every_third_turned(const soup *from)
{
    soup *made = soup_copy(from);
    for (size_t i = 0; i < made->count; i += 3) {
        soup_turn_face(made, i);
    }
    return made;
}

static void a_surface_may_be_inside_out(vxs_device_mesh *device_mesh)
{
    soup *hollow = soup_joined(soup_cube(16), soup_inside_out(ball()));
    check_band(convert(device_mesh, soup_inside_out(hollow)), hollow);
    check_warnings(NO_WARNING);
}

static void one_of_two_parts_may_be_inside_out(vxs_device_mesh *device_mesh)
{
    soup *both = soup_joined(soup_moved(soup_cube(6), POINT(12, 0, 0)), soup_inside_out(ball()));
    check_band(convert(device_mesh, both), both);
    check_warnings(NO_WARNING);
}

static void overlapping_parts_may_all_be_inside_out(vxs_device_mesh *device_mesh)
{
    const soup *parts[] = {soup_cube(10), ball()};
    check_band(convert(device_mesh, soup_inside_out(soup_joined(parts[0], parts[1]))),
               soup_exposed(parts, 2));
}

static void a_minority_of_faces_is_turned(vxs_device_mesh *device_mesh)
{
    check_band(convert(device_mesh, with_every_third_turned(ball())), ball());
    check_warnings(WARNS_TURNED);
}

/* The inner part's small end has 60 of its 96 triangles, but little of its area. Which way the part
 * faces decides whether it is a cavity. */
static void the_majority_is_by_area(vxs_device_mesh *device_mesh)
{
    const point profile[] = {{0, 0, -4}, {1, 0, -4}, {1.5, 0, -4},
                             {2, 0, -4}, {5, 0, -3}, {0, 0, 5}};
    soup *inner = soup_tilted(soup_lathe(profile, TEST_COUNT(profile), 12), 0.3);
    soup *mixed = soup_copy(inner);
    for (size_t i = 0; i < 60; i++) {
        soup_turn_face(mixed, i);
    }
    soup *outer = soup_cube(15);
    check_band(convert(device_mesh, soup_joined(outer, mixed)), outer);
    check_warnings(WARNS_TURNED);
    check_band(convert(device_mesh, soup_joined(outer, soup_inside_out(mixed))),
               soup_joined(outer, soup_inside_out(inner)));
    check_warnings(WARNS_TURNED);
}

static void a_long_chain_of_faces_is_turned(vxs_device_mesh *device_mesh)
{
    soup *ring = soup_lathe((point[]){{6, 0, -2}, {10, 0, 0}, {6, 0, 3}, {6, 0, -2}}, 4, 150);
    check_band(convert(device_mesh, with_every_third_turned(ring)), ring);
    check_warnings(WARNS_TURNED);
}

static void faces_are_turned_before_holes_are_capped(vxs_device_mesh *device_mesh)
{
    soup *open = soup_part(ball(), 1, ball()->count - 1);
    check_band(convert(device_mesh, with_every_third_turned(open)), open, soup_part(ball(), 0, 1));
    check_warnings(WARNS_TURNED | WARNS_CAPPED);
}

static point on_moebius_strip(int step, int steps, double across)
{
    double angle = 2 * M_PI * (step % steps) / steps;
    across = step == steps ? -across : across;
    double radius = 8 + across * cos(angle / 2);
    return POINT(radius * cos(angle), radius * sin(angle), across * sin(angle / 2));
}

/* No turning makes its faces agree, and it has no inside. It must not harm the part beside it. */
static void a_moebius_strip_gives_a_valid_level_set(vxs_device_mesh *device_mesh)
{
    enum { STEPS = 24 };
    soup *strip = soup_empty();
    for (int i = 0; i < STEPS; i++) {
        soup_add_quad(strip, on_moebius_strip(i, STEPS, -3), on_moebius_strip(i + 1, STEPS, -3),
                      on_moebius_strip(i + 1, STEPS, 3), on_moebius_strip(i, STEPS, 3));
    }
    vxs_grid *grid =
        convert(device_mesh, soup_joined(strip, soup_moved(soup_cube(8), POINT(0, 0, 20))));
    for (int32_t z = 12; z < 30; z++) {
        CHECK_NEAR(test_value(grid, 0, 0, z), fmax(-3, fmin(3, fabs(z - 20.0) - 4)), EXACT);
    }
    check_band(CONVERT(device_mesh, strip, .thickness = VOXELS(2)), strip, .thickness = 2);
}

static void unwelded_faces_are_one_surface(vxs_device_mesh *device_mesh)
{
    soup *loose = ball();
    loose->unwelded = true;
    test_check_same(convert(device_mesh, ball()), convert(device_mesh, loose));
    check_warnings(NO_WARNING);
    loose = with_every_third_turned(loose);
    loose->unwelded = true;
    check_band(convert(device_mesh, loose), ball());
    check_warnings(WARNS_TURNED);
}

static void zeros_of_either_sign_are_one_position(vxs_device_mesh *device_mesh)
{
    soup *box = soup_box(POINT(0, -3.5, -3.5), POINT(7.5, 3.5, 3.5));
    soup *loose = soup_copy(box);
    loose->unwelded = true;
    for (int k = 0; k < 3; k++) {
        loose->faces[0].corners[k].x = -0.0;
    }
    check_band(convert(device_mesh, loose), box);
    check_warnings(NO_WARNING);
}

static void corners_that_nearly_meet_are_one_surface(vxs_device_mesh *device_mesh)
{
    const soup *shapes[] = {ball(), soup_subdivided(soup_cube(8))};
    for (size_t i = 0; i < TEST_COUNT(shapes); i++) {
        for (int digits = 4; digits < 7; digits++) {
            test_context("shape %zu, jitter 1e-%d", i, digits);
            check_band(convert(device_mesh, soup_jittered(shapes[i], pow(10, -digits), 1)),
                       shapes[i]);
            check_some_warnings(NO_WARNING, WARNS_CAPPED);
        }
    }
}

static void visible_cracks_are_closed(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = convert(device_mesh, soup_jittered(ball(), 0.02, 1));
    check_band(grid, soup_empty(), ball());
    check_some_warnings(NO_WARNING, WARNS_CAPPED);
}

static void t_junctions_leave_no_gap(vxs_device_mesh *device_mesh)
{
    for (int tilt = 0; tilt < 2; tilt++) {
        test_context("tilt %d", tilt);
        soup *box = soup_tilted(soup_cube(12), 0.6 * tilt);
        soup *mixed =
            soup_joined(soup_subdivided(soup_subdivided(soup_part(box, 0, 3))),
                        soup_joined(soup_subdivided(soup_part(box, 3, 4)), soup_part(box, 7, 5)));
        check_band(convert(device_mesh, mixed), box);
        check_some_warnings(NO_WARNING, WARNS_CAPPED);
    }
}

/* On the surface, inside it and outside it. */
static void triangles_without_area_leave_no_trace(vxs_device_mesh *device_mesh)
{
    soup *box = soup_cube(9);
    soup *littered = soup_copy(box);
    const point *at = box->faces[0].corners;
    soup_add(littered, at[0], at[0], at[1]);
    soup_add(littered, at[2], at[2], at[2]);
    soup_add(littered, at[0], between(at[0], at[1], 0.5), at[1]);
    soup_add(littered, POINT(-3, 0, 0), POINT(0, 1, 0), POINT(3, 2, 0));
    soup_add(littered, POINT(6, 0, 0), POINT(7, 1, 1), POINT(9, 3, 3));
    soup_add(littered, POINT(0, 20, 0), POINT(0, 20, 0), POINT(0, 20, 0));
    check_band(convert(device_mesh, littered), box);
    check_some_warnings(NO_WARNING, WARNS_CAPPED);
}

static void unused_vertices_count_for_nothing(vxs_device_mesh *device_mesh)
{
    vxs_trimesh_data data = soup_data(soup_cube(4));
    float *positions = test_alloc(data.vertex_count + 1, sizeof(float[3]));
    data.positions = memcpy(positions, data.positions, data.vertex_count * sizeof(float[3]));
    positions[3 * data.vertex_count++] = 1e30F;
    vxs_grid *grid = MAKE_GRID(vxs_level_set_from_trimesh, make_trimesh(device_mesh, &data),
                               &SIZED(vxs_sdf_options, .resolution = 8));
    test_check_same(grid, CONVERT(device_mesh, soup_cube(4), .voxel_size = 0.5));
}

static void a_two_sided_wall_inside_leaves_no_trace(vxs_device_mesh *device_mesh)
{
    soup *wall = soup_part(soup_cube(7), 0, 2);
    soup *all = soup_joined(soup_cube(10), soup_two_sided(wall));
    check_band(convert(device_mesh, soup_tilted(all, 0.3)), soup_tilted(soup_cube(10), 0.3));
}

static void a_wall_between_voxels_is_reported(vxs_device_mesh *device_mesh)
{
    soup *plate = soup_box(POINT(-8, -8, 0.3), POINT(8, 8, 0.7));
    CHECK_EXACT(test_measures(convert(device_mesh, plate)).volume, 0);
    check_warnings(WARNS_THIN);
}

static void thin_fins_and_shells_are_reported(vxs_device_mesh *device_mesh)
{
    soup *fin = soup_box(POINT(0, -4, 0.3), POINT(14, 4, 0.7));
    const soup *shapes[] = {soup_joined(soup_cube(11), fin), soup_tilted(fin, 0.5),
                            soup_joined(ball(), soup_inside_out(soup_scaled(ball(), 0.95))),
                            soup_moved(soup_cube(0.5), POINT(0.5, 0.5, 0.5))};
    for (size_t i = 0; i < TEST_COUNT(shapes); i++) {
        test_context("shape %zu", i);
        vxs_grid *grid = convert(device_mesh, shapes[i]);
        check_winding_signs(grid, shapes[i], voxels_around(grid, shapes[i], 1));
        check_warnings(WARNS_THIN);
    }
}

static void walls_that_are_kept_or_buried_are_not_reported(vxs_device_mesh *device_mesh)
{
    soup *plate = soup_tilted(soup_box(POINT(-8, -8, 0), POINT(8, 8, 2)), 0.6);
    check_band(convert(device_mesh, plate), plate);
    check_warnings(NO_WARNING);
    soup *buried = soup_joined(soup_cube(11), soup_box(POINT(-4, -4, 0.3), POINT(4, 4, 0.7)));
    check_band(convert(device_mesh, buried), soup_cube(11));
    check_warnings(NO_WARNING);
}

static void repeated_faces_count_once(vxs_device_mesh *device_mesh)
{
    soup *ball = soup_tilted(soup_ball(5, 8), 0.4);
    soup *some = soup_part(ball, 5, 11);
    const soup *repeats[] = {some, soup_inside_out(some), soup_inside_out(ball)};
    for (size_t i = 0; i < TEST_COUNT(repeats); i++) {
        test_context("repeats %zu", i);
        check_band(convert(device_mesh, soup_joined(ball, repeats[i])), ball);
        check_warnings(NO_WARNING);
    }
}

static void filling_from_outside_needs_no_thick_wall_and_no_right_side(vxs_device_mesh *device_mesh)
{
    soup *box = soup_tilted(soup_cube(10.6), 0.4);
    soup *can = soup_joined(box, soup_inside_out(soup_tilted(soup_cube(10), 0.4)));
    check_band(CONVERT(device_mesh, can, .fill = VXS_FILL_OUTSIDE), box);
    check_warnings(NO_WARNING);
    const soup *parts[] = {soup_cube(8), soup_box(POINT(1, 1, 1), POINT(9, 8, 7))};
    soup *mirrored = soup_joined(parts[0], soup_inside_out(parts[1]));
    check_band(CONVERT(device_mesh, mirrored, .fill = VXS_FILL_OUTSIDE), soup_exposed(parts, 2));
}

static void lost_pins_and_specks_are_reported_and_a_kept_plate_is_not(vxs_device_mesh *device_mesh)
{
    convert(device_mesh,
            soup_joined(soup_cube(8), soup_box(POINT(0.4, 0.4, 3), POINT(0.6, 0.6, 15))));
    check_warnings(WARNS_THIN);
    convert(device_mesh,
            soup_joined(soup_cube(8), soup_moved(soup_cube(0.4), POINT(12.5, 0.5, 0.5))));
    check_warnings(WARNS_THIN);
    convert(device_mesh, soup_box(POINT(0, 0, 0), POINT(9, 9, 1.5)));
    check_warnings(NO_WARNING);
}

static void voxels_on_faces_are_exactly_zero(vxs_device_mesh *device_mesh)
{
    const test_model *model =
        test_model_read(convert(device_mesh, soup_box(POINT(0, 0, 0), POINT(20, 20, 20))));
    vxs_box box = {{0, 0, 0}, {20, 20, 20}};
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        bool on_face = at.x % 20 == 0 || at.y % 20 == 0 || at.z % 20 == 0;
        CHECK_EQUAL(test_float_at(model, at) == 0, on_face);
    }
}

TEST_MAIN(TEST(repeated_faces_count_once),
          TEST_LARGE(filling_from_outside_needs_no_thick_wall_and_no_right_side),
          TEST_LARGE(lost_pins_and_specks_are_reported_and_a_kept_plate_is_not),
          TEST_LARGE(voxels_on_faces_are_exactly_zero), TEST_LARGE(a_surface_may_be_inside_out),
          TEST_LARGE(one_of_two_parts_may_be_inside_out),
          TEST_LARGE(overlapping_parts_may_all_be_inside_out), TEST(a_minority_of_faces_is_turned),
          TEST_LARGE(the_majority_is_by_area), TEST_LARGE(a_long_chain_of_faces_is_turned),
          TEST(faces_are_turned_before_holes_are_capped),
          TEST(a_moebius_strip_gives_a_valid_level_set), TEST_LARGE(unwelded_faces_are_one_surface),
          TEST_LARGE(zeros_of_either_sign_are_one_position),
          TEST_LARGE(corners_that_nearly_meet_are_one_surface),
          TEST_LARGE(visible_cracks_are_closed), TEST_LARGE(t_junctions_leave_no_gap),
          TEST(triangles_without_area_leave_no_trace),
          TEST_LARGE(unused_vertices_count_for_nothing),
          TEST_LARGE(a_two_sided_wall_inside_leaves_no_trace),
          TEST(a_wall_between_voxels_is_reported), TEST_LARGE(thin_fins_and_shells_are_reported),
          TEST_LARGE(walls_that_are_kept_or_buried_are_not_reported))
