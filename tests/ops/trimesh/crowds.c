/* Level sets of many parts or faces that cross in the same few voxels. */
#include "conversion.h"

/* Buried faces are found at the resolution of the grid, so a depth is known to half a voxel. */
#define NEAR_INSIDE 0.5

enum { SAMPLES = 3000 };

typedef struct crowd {
    size_t count;
    const soup **parts; /* convex */
    soup *all;
} crowd;

static crowd crowd_of(size_t count, soup *(*make_part)(test_random *random))
{
    test_random random = {count};
    crowd made = {count, (const soup **)test_alloc(count, sizeof(soup *)), soup_empty()};
    for (size_t i = 0; i < count; i++) {
        made.parts[i] = make_part(&random);
        soup_append(made.all, made.parts[i]);
    }
    return made;
}

static soup *cube_in_a_pile(test_random *random)
{
    soup *cube = soup_spun(soup_cube(8), random);
    return soup_moved(cube, random_point(random, 9));
}

static soup *strut(test_random *random)
{
    return soup_spun(soup_cylinder(2, 0, 16, 6), random);
}

static bool is_in_a_part(const crowd *parts, point at)
{
    bool inside = false;
    for (size_t i = 0; i < parts->count && !inside; i++) {
        inside = soup_winding_number(parts->parts[i], at) > 0.5;
    }
    return inside;
}

/* The distance to the nearest voxel that is outside, up to the band. */
static double depth_in_voxels(const test_model *model, vxs_coord at)
{
    vxs_box steps = test_cube(-2, 2);
    double depth = 3;
    for (size_t i = 0; i < test_box_volume(steps); i++) {
        vxs_coord step = test_box_coord(steps, i);
        if (test_float_at(model, vxs_coord_of(at.x + step.x, at.y + step.y, at.z + step.z)) > 0) {
            depth = fmin(depth, norm(POINT(step.x, step.y, step.z)));
        }
    }
    return depth;
}

/* Parts may enclose a void that holds no voxel, which the grid need not see. So a depth may exceed
 * the exact one, but never the distance to a voxel that is outside. Returns the error. */
static double check_inside(const test_model *model, const soup *exposed, vxs_coord at)
{
    double depth = -(double)test_float_at(model, at);
    double exact = fmin(3, soup_distance(exposed, POINT(at.x, at.y, at.z)));
    CHECK_THAT(depth > fmax(-EXACT, exact - NEAR_INSIDE) &&
                   depth < depth_in_voxels(model, at) + EXACT,
               "the depth is %.4f, not %.4f", depth, exact);
    return fabs(depth - exact);
}

static void check_crowd(vxs_device_mesh *device_mesh, crowd parts)
{
    vxs_grid *grid = convert(device_mesh, parts.all);
    if (!test_is_first_machine()) {
        return;
    }
    const soup *exposed = soup_exposed(parts.parts, parts.count);
    const test_model *model = test_model_read(grid);
    vxs_box box = voxels_around(grid, parts.all, 0);
    test_random random = {1};
    int inside = 0;
    int near = 0;
    for (int i = 0; i < SAMPLES; i++) {
        vxs_coord at = test_random_coord(&random, box);
        point position = {at.x, at.y, at.z};
        test_context("(%d, %d, %d)", at.x, at.y, at.z);
        if (is_in_a_part(&parts, position)) {
            inside++;
            near += check_inside(model, exposed, at) < 0.1;
        } else {
            CHECK_NEAR(test_float_at(model, at), fmin(3, soup_distance(parts.all, position)),
                       EXACT);
        }
    }
    test_note("%zu parts: %d of %d depths are within a tenth of a voxel", parts.count, near,
              inside);
    CHECK(near > 0.9 * inside);
}

static void a_pile_of_cubes_unites(vxs_device_mesh *device_mesh)
{
    check_crowd(device_mesh, crowd_of(100, cube_in_a_pile));
}

static void struts_that_meet_at_a_point_unite(vxs_device_mesh *device_mesh)
{
    check_crowd(device_mesh, crowd_of(60, strut));
}

static soup *card(test_random *random)
{
    soup *square = soup_empty();
    soup_add_quad(square, POINT(-5, -5, 0), POINT(5, -5, 0), POINT(5, 5, 0), POINT(-5, 5, 0));
    square = soup_spun(square, random);
    return soup_moved(square, random_point(random, 12));
}

static soup *loose_triangle(test_random *random)
{
    soup *made = soup_empty();
    point a = random_point(random, 15);
    point b = random_point(random, 15);
    soup_add(made, a, b, random_point(random, 15));
    return made;
}

static void crossing_cards_follow_the_winding_number(vxs_device_mesh *device_mesh)
{
    const soup *cards = crowd_of(100, card).all;
    check_sampled_signs(CONVERT(device_mesh, cards, .fill = VXS_FILL_WINDING), cards, SAMPLES);
}

static void crossing_triangles_take_a_thickness(vxs_device_mesh *device_mesh)
{
    const soup *loose = crowd_of(100, loose_triangle).all;
    check_band(CONVERT(device_mesh, loose, .thickness = VOXELS(2)), loose, .thickness = 2);
}

TEST_MAIN(TEST(a_pile_of_cubes_unites), TEST_HEAVY(struts_that_meet_at_a_point_unite),
          TEST_LARGE(crossing_cards_follow_the_winding_number),
          TEST_LARGE(crossing_triangles_take_a_thickness))
