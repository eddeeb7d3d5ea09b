/* The distances of solids from expressions, against exact ones: where each leaf's cubic gives them,
 * where it must not, and where the two methods meet. */
#include "common.h"

#include <stdio.h>

enum { REACH = 40, SEEDS = 3 };

typedef struct solid {
    char text[400];
    double centre[3], sizes[3];
    double other[3], other_radius; /* a second ball, from the centre */
    /* From a point that is relative to the centre. Also says how far off the result may be. */
    double (*distance)(const struct solid *, const double at[3], double *tolerance);
} solid;

static const double EXACT = 0.001, SMOOTH = 0.035, SEARCHED = 0.1, AT_FEATURE = 0.75;

static double length_of(const double at[3])
{
    return sqrt(at[0] * at[0] + at[1] * at[1] + at[2] * at[2]);
}

/* A multiple of 1 / 64, which the expression's text and its floats hold exactly. */
static double draw(test_random *random, double least, double most)
{
    return round(64 * test_random_real(random, least, most)) / 64;
}

static solid placed(test_random *random)
{
    return (solid){.centre = {draw(random, -4, 4), draw(random, -4, 4), draw(random, -4, 4)}};
}

/* In the text, #0, #1 and #2 are the coordinates from the centre. */
static vxs_grid *make(vxs_device_mesh *device_mesh, const solid *shape, double reach, double band)
{
    char text[1200];
    size_t used = 0;
    for (const char *next = shape->text; *next; next++) {
        int axis = *next == '#' ? *++next - '0' : -1;
        used += (size_t)(axis < 0 ? snprintf(text + used, sizeof text - used, "%c", *next)
                                  : snprintf(text + used, sizeof text - used, "(%c - %f)",
                                             "xyz"[axis], shape -> centre[axis]));
    }
    test_context("%s", text);
    vxs_implicit_options options =
        SIZED(vxs_implicit_options, .voxel_size = 1, .band = band, .min = {-reach, -reach, -reach},
              .max = {reach, reach, reach});
    return MAKE_GRID(vxs_level_set_from_expression, device_mesh, compiled(text), &options);
}

static void check_distances(const vxs_grid *grid, const solid *shape, double band)
{
    test_record_grid(grid);
    const test_model *model = test_model_read(grid);
    const vxs_box box = test_cube(-REACH, REACH);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord voxel = test_box_coord(box, i);
        const double at[3] = {voxel.x - shape->centre[0], voxel.y - shape->centre[1],
                              voxel.z - shape->centre[2]};
        double tolerance = SMOOTH;
        double exact = fmin(fmax(shape->distance(shape, at, &tolerance), -band), band);
        double found = test_float_at(model, voxel);
        CHECK_THAT(fabs(found - exact) <= tolerance &&
                       ((found < 0) == (exact < 0) || fabs(exact) < 1e-3),
                   "%g at %d, %d, %d is not %g", found, voxel.x, voxel.y, voxel.z, exact);
    }
}

static void check(vxs_device_mesh *device_mesh, const solid *shape)
{
    check_distances(make(device_mesh, shape, 100, 3), shape, 3);
}

/* No voxel takes the first branch, but every interval does. The box cuts the solid. */
static void check_unpruned(vxs_device_mesh *device_mesh, const solid *shape)
{
    solid unpruned = *shape;
    snprintf(unpruned.text, sizeof unpruned.text, "fract(i / 2) == 0.25 ? sin(99 * x) : %.300s",
             shape->text);
    test_check_grid(make(device_mesh, &unpruned, 27, 3),
                    test_model_read(make(device_mesh, shape, 27, 3)));
}

/* The closest point is at[i] s^2 / (s^2 + t) on each axis, for the one t that puts it on the
 * surface. Newton's method finds t from below. */
static double to_ellipsoid(const solid *shape, const double at[3], double *tolerance)
{
    const double *s = shape->sizes;
    double least = fmin(s[0], fmin(s[1], s[2]));
    double level = length_of((double[]){at[0] / s[0], at[1] / s[1], at[2] / s[2]}) - 1;
    if (fabs(level) * least > 4) {
        return level * least;
    }
    double t = fmin(level, 0) * 2 * least * least, step[3];
    for (int round = 0; round < 12; round++) {
        double excess = -1, slope = 0;
        for (int i = 0; i < 3; i++) {
            double share = at[i] * s[i] / (s[i] * s[i] + t);
            excess += share * share;
            slope += 2 * share * share / (s[i] * s[i] + t);
            step[i] = at[i] * t / (s[i] * s[i] + t);
        }
        t += excess / slope;
    }
    *tolerance = EXACT;
    return copysign(length_of(step), level);
}

static void check_ellipsoid(vxs_device_mesh *device_mesh, test_random *random)
{
    solid shape = placed(random);
    for (int axis = 0; axis < 3; axis++) {
        shape.sizes[axis] = draw(random, 22, 33);
    }
    snprintf(shape.text, sizeof shape.text, "1e%d * ((#0/%f)^2 + (#1/%f)^2 + (#2/%f)^2 - 1)",
             test_random_int(random, -25, 25), shape.sizes[0], shape.sizes[1], shape.sizes[2]);
    shape.distance = to_ellipsoid;
    check(device_mesh, &shape);
}

static double to_torus(const solid *shape, const double at[3], double *tolerance)
{
    *tolerance = shape->sizes[2];
    return hypot(hypot(at[0], at[1]) - shape->sizes[0], at[2]) - shape->sizes[1];
}

/* A thin ring is searched, a thick one is not, and those between are partly. */
static void check_tori(vxs_device_mesh *device_mesh, test_random *random)
{
    solid shape = placed(random);
    shape.distance = to_torus;
    memcpy(shape.sizes, (double[]){draw(random, 24, 28), draw(random, 7, 14), SEARCHED},
           sizeof shape.sizes);
    snprintf(shape.text, sizeof shape.text, "(hypot(#0, #1) - %f)^2 + #2^2 - %f^2", shape.sizes[0],
             shape.sizes[1]);
    check(device_mesh, &shape);
    memcpy(shape.sizes, (double[]){draw(random, 58, 62), draw(random, 28, 32), SMOOTH},
           sizeof shape.sizes);
    snprintf(shape.text, sizeof shape.text, "hypot(hypot(#0, #1) - %f, #2) - %f", shape.sizes[0],
             shape.sizes[1]);
    check(device_mesh, &shape);
}

static double to_other(const solid *shape, const double at[3])
{
    const double *other = shape->other;
    return length_of((double[]){at[0] - other[0], at[1] - other[1], at[2] - other[2]}) -
           shape->other_radius;
}

/* The other ball is a second piece, or a cavity. */
static double to_ball_and_speck(const solid *shape, const double at[3], double *tolerance)
{
    double ball = length_of(at) - shape->sizes[0], speck = to_other(shape, at);
    *tolerance = speck < 4 ? AT_FEATURE : speck < 20 ? SEARCHED : SMOOTH;
    return length_of(shape->other) > shape->sizes[0] ? fmin(ball, speck) : fmax(ball, -speck);
}

/* The speck is one voxel, and so steep that no other voxel's value shows it. */
static void check_speck(vxs_device_mesh *device_mesh, test_random *random, double side)
{
    solid shape = placed(random);
    shape.sizes[0] = draw(random, 24, 28);
    const double way[3] = {draw(random, -1, 1), draw(random, -1, 1), draw(random, 0.1, 1)};
    double along = (shape.sizes[0] + side * draw(random, 2.5, 6)) / length_of(way);
    for (int axis = 0; axis < 3; axis++) {
        shape.other[axis] = round(shape.centre[axis] + along * way[axis]) - shape.centre[axis];
    }
    shape.other_radius = 0.5;
    snprintf(shape.text, sizeof shape.text,
             "%s(hypot(#0, #1, #2) - %f, %f * (hypot(#0 - %f, #1 - %f, #2 - %f) - 0.5))",
             side > 0 ? "min" : "max", shape.sizes[0], 20 * side, shape.other[0], shape.other[1],
             shape.other[2]);
    shape.distance = to_ball_and_speck;
    check(device_mesh, &shape);
    check_unpruned(device_mesh, &shape);
}

static double to_gap(const solid *shape, const double at[3], double *tolerance)
{
    *tolerance = shape->sizes[0] < 3 ? AT_FEATURE : SEARCHED;
    return shape->sizes[0] - fabs(0.36 * at[0] + 0.48 * at[1] + 0.8 * at[2]);
}

/* A cubic fits these values exactly, but has two sheets. */
static void check_gap(vxs_device_mesh *device_mesh, test_random *random, double least, double most)
{
    solid shape = placed(random);
    shape.sizes[0] = draw(random, least, most);
    snprintf(shape.text, sizeof shape.text, "%f^2 - (0.36 * #0 + 0.48 * #1 + 0.8 * #2)^2",
             shape.sizes[0]);
    shape.distance = to_gap;
    check_distances(make(device_mesh, &shape, REACH + 4, 3), &shape, 3);
}

/* What is left of a ball below a plane across z. */
static double to_dome(const solid *shape, const double at[3], double *tolerance)
{
    double radius = shape->sizes[0], top = shape->sizes[1];
    double ball = length_of(at) - radius, plane = at[2] - top;
    double past_rim = hypot(at[0], at[1]) - sqrt(radius * radius - top * top);
    double rim = hypot(past_rim, plane);
    *tolerance = rim < 6 ? AT_FEATURE : SEARCHED;
    return past_rim > 0 && ball > 0 && at[2] * radius > top * length_of(at) ? rim
                                                                            : fmax(ball, plane);
}

/* Outside, the ball's values hide the plane's, and lead to a surface that is not there. */
static void check_dome(vxs_device_mesh *device_mesh, test_random *random, double band)
{
    solid shape = placed(random);
    shape.sizes[0] = draw(random, 26, 32);
    shape.sizes[1] = draw(random, 0, 22);
    snprintf(shape.text, sizeof shape.text, "max(hypot(#0, #1, #2) - %f, #2 - %f)", shape.sizes[0],
             shape.sizes[1]);
    shape.distance = to_dome;
    check_distances(make(device_mesh, &shape, 100, band), &shape, band);
    check_unpruned(device_mesh, &shape);
}

static void seeded_solids_have_their_distances(void)
{
    vxs_device_mesh *cpu =
        test_make_device_mesh(&SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU));
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        test_random random = {seed};
        check_ellipsoid(cpu, &random);
        check_tori(cpu, &random);
        check_speck(cpu, &random, 1);
        check_speck(cpu, &random, -1);
        check_gap(cpu, &random, 2.5 * (double)(seed % 3) + 1, 2.5 * (double)(seed % 3) + 3.5);
        check_dome(cpu, &random, 1.5 * (double)(seed % 3 + 1));
    }
}

static void every_machine_chooses_alike(vxs_device_mesh *device_mesh)
{
    check_speck(device_mesh, &(test_random){0}, 1);
}

static void values_that_only_near_0_make_no_band(vxs_device_mesh *device_mesh)
{
    const solid shape = {.text = "max(#0 + 0.2 * #1 - 0.5, 0.01)"};
    CHECK(test_model_read(make(device_mesh, &shape, 20, 3))->leaf_count == 0);
}

static double to_box(const solid *shape, const double at[3], double *tolerance)
{
    double beyond[3], deepest = -INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        deepest = fmax(deepest, fabs(at[axis]) - shape->sizes[0]);
        beyond[axis] = fmax(fabs(at[axis]) - shape->sizes[0], 0);
    }
    *tolerance = 1e-4;
    return deepest > 0 ? length_of(beyond) : deepest;
}

static void a_solid_without_a_surface_fills_the_box(vxs_device_mesh *device_mesh)
{
    const solid shape = {.text = "#0 - 1000", .sizes = {19.5}, .distance = to_box};
    check_distances(make(device_mesh, &shape, 19.5, 3), &shape, 3);
    check_distances(make(device_mesh, &shape, 19.5, 7), &shape, 7);
}

TEST_MAIN(TEST_PLAIN(seeded_solids_have_their_distances), TEST(every_machine_chooses_alike),
          TEST_LARGE(values_that_only_near_0_make_no_band),
          TEST_LARGE(a_solid_without_a_surface_fills_the_box))
