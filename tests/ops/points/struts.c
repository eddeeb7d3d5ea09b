/* Unions of struts, against exact volumes and a search for the nearest point. */
#include "clouds.h"

#define FROM_LINES(lines, ...) MAKE_GRID(vxs_level_set_from_lines, lines, OPTIONS(__VA_ARGS__))
#define CHECK_REFUSED(status, words, lines, ...)                                                   \
    CHECK_ERROR(vxs_level_set_from_lines(lines, OPTIONS(__VA_ARGS__), &(vxs_grid *){NULL}),        \
                status, words)

typedef struct strut {
    float ends[2][3], radii[2];
    uint16_t caps[2];
} strut;

static vxs_trimesh *lines_of(vxs_device_mesh *device_mesh, const strut *struts, size_t count)
{
    float *positions = test_alloc(6 * count, sizeof *positions),
          *radii = test_alloc(2 * count, sizeof *radii);
    vxs_line *lines = test_alloc(count, sizeof *lines);
    for (size_t i = 0; i < count; i++) {
        memcpy(positions + 6 * i, struts[i].ends, sizeof struts[i].ends);
        memcpy(radii + 2 * i, struts[i].radii, sizeof struts[i].radii);
        lines[i] = (vxs_line){{2 * (uint32_t)i, 2 * (uint32_t)i + 1},
                              {struts[i].caps[0], struts[i].caps[1]}};
    }
    return trimesh_of(device_mesh, (vxs_trimesh_data){.vertex_count = 2 * count,
                                                      .positions = positions,
                                                      .radii = radii,
                                                      .line_count = count,
                                                      .lines = lines});
}

static double length_of(const strut *rod)
{
    const float *a = rod->ends[0], *b = rod->ends[1];
    return hypot(hypot((double)b[0] - (double)a[0], (double)b[1] - (double)a[1]),
                 (double)b[2] - (double)a[2]);
}

/* To the ball, or else the disc, at a share of the strut's length. It is convex in that share. */
static double to_section(const strut *rod, bool is_ball, double along, double out, double share)
{
    double radius = (double)rod->radii[0] + share * (double)(rod->radii[1] - rod->radii[0]);
    along -= share * length_of(rod);
    return is_ball ? hypot(along, out) - radius : hypot(along, fmax(out - radius, 0));
}

/* Exact outside, and not above 0 inside. */
static double distance_to(const strut *rod, vxs_coord at)
{
    const double point[] = {at.x, at.y, at.z};
    double length = length_of(rod), along = 0, square = 0;
    for (int axis = 0; axis < 3; axis++) {
        double from = point[axis] - (double)rod->ends[0][axis];
        along += from * ((double)rod->ends[1][axis] - (double)rod->ends[0][axis]) / length;
        square += from * from;
    }
    double out = sqrt(fmax(square - along * along, 0)), low = 0, high = 1;
    if (out > 3 + fmax((double)rod->radii[0], (double)rod->radii[1])) {
        return 3;
    }
    bool is_swept = !rod->caps[0] && !rod->caps[1];
    for (int i = 0; i < 36; i++) {
        double a = low + (high - low) / 3, b = high - (high - low) / 3;
        bool is_first =
            to_section(rod, is_swept, along, out, a) < to_section(rod, is_swept, along, out, b);
        *(is_first ? &high : &low) = is_first ? b : a;
    }
    double least = to_section(rod, is_swept, along, out, low);
    for (int end = 0; end < 2; end++) {
        bool is_beyond = end ? along > length : along < 0;
        if (rod->caps[end] < VXS_CAP_HALF_BALL ||
            (rod->caps[end] == VXS_CAP_HALF_BALL && is_beyond)) {
            least = fmin(least, to_section(rod, true, along, out, end));
        }
    }
    return least;
}

static strut random_strut(test_random *random, double reach, bool has_caps)
{
    strut rod = {0};
    for (int end = 0; end < 2; end++) {
        for (int axis = 0; axis < 3; axis++) {
            rod.ends[end][axis] = (float)test_random_real(random, -reach, reach);
        }
        rod.radii[end] = (float)test_random_real(random, 0.9, 4.5);
        rod.caps[end] = (uint16_t)(has_caps ? test_random_real(random, 0, 4) : 0);
    }
    return rod;
}

static void check_outside(const vxs_grid *grid, const strut *struts, size_t count, double tolerance)
{
    test_record_level_set(grid);
    vxs_box box = test_cube(-20, 20);
    const float *values = test_is_first_machine() ? test_dense_values(grid, box) : NULL;
    for (size_t i = 0; values && i < test_box_volume(box); i += 7) {
        vxs_coord at = test_box_coord(box, i);
        double least = 3;
        for (size_t rod = 0; rod < count; rod++) {
            double distance = distance_to(&struts[rod], at);
            least = distance < least ? distance : least;
        }
        CHECK_THAT(fabs(fmax((double)values[i], 0) - fmax(least, 0)) < tolerance,
                   "(%d, %d, %d) has %g, not %g", at.x, at.y, at.z, (double)values[i], least);
    }
}

static void random_struts_match_a_search_outside(vxs_device_mesh *device_mesh)
{
    enum { COUNT = 7 };
    for (uint64_t seed = 0; seed < 6; seed++) {
        test_context("seed %d", (int)seed);
        test_random random = {seed};
        strut struts[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            struts[i] = random_strut(&random, i < 2 ? 2 : 13, seed % 2);
        }
        struts[COUNT - 1].radii[1] = struts[COUNT - 1].radii[0];
        /* Flat ends overlap by 0.002. */
        check_outside(FROM_LINES(lines_of(device_mesh, struts, COUNT), .voxel_size = 1), struts,
                      COUNT, seed % 2 ? 3e-3 : 1e-4);
    }
}

static void volumes_are_exact_to_a_hundredth(vxs_device_mesh *device_mesh)
{
    strut rod = {{{-30.3F, 4.1F, -20.2F}, {21.4F, -17.7F, 33.1F}}, {6, 6}, {0, 0}};
    double length = length_of(&rod), cone = M_PI * length * (25 + 45 + 81) / 3;
    const double half_balls[] = {test_ball_volume(5) / 2, test_ball_volume(9) / 2};
    /* Swept, the cone touches its balls along circles that are moved by the sine of its slope. */
    double sine = 4 / length, square = 1 - sine * sine;
    const struct {
        float radii[2];
        uint16_t caps[2];
        double volume;
    } cases[] = {
        {{6, 6}, {0, 0}, M_PI * 36 * length + test_ball_volume(6)},
        {{5, 9}, {VXS_CAP_FLAT, VXS_CAP_FLAT}, cone},
        {{5, 9}, {VXS_CAP_HALF_BALL, VXS_CAP_FLAT}, cone + half_balls[0]},
        {{5, 9}, {VXS_CAP_HALF_BALL, VXS_CAP_HALF_BALL}, cone + half_balls[0] + half_balls[1]},
        {{5, 9},
         {0, 0},
         cone * square * square + half_balls[0] * (1 - sine) * (1 - sine) * (1 + sine / 2) +
             half_balls[1] * (1 + sine) * (1 + sine) * (1 - sine / 2)},
    };
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        memcpy(rod.radii, cases[i].radii, sizeof rod.radii);
        memcpy(rod.caps, cases[i].caps, sizeof rod.caps);
        double ratio =
            test_measures(FROM_LINES(lines_of(device_mesh, &rod, 1), .voxel_size = 1)).volume /
            cases[i].volume;
        test_note("case %zu has %.4f of its volume", i, ratio);
        CHECK(fabs(ratio - 1) < 0.01);
    }
}

/* Long enough to be shared among items, and thick enough for tiles. */
static void large_struts_are_the_capsules_of_the_shapes(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    const strut rods[] = {{{{-700, 610, 90}, {650, -590, -1200}}, {1.5F, 1.5F}, {0, 0}},
                          {{{-20, 0.5F, 3}, {10, 90, -20}}, {33, 33}, {0, 0}},
                          {{{-2, 0.5F, 3}, {1, 9, -2}}, {270, 270}, {0, 0}}};
    for (size_t i = 0; i < TEST_COUNT(rods); i++) {
        const float *a = rods[i].ends[0], *b = rods[i].ends[1];
        const double from[] = {a[0], a[1], a[2]}, to[] = {b[0], b[1], b[2]};
        vxs_grid *grid = FROM_LINES(lines_of(device_mesh, &rods[i], 1), .voxel_size = 1);
        vxs_grid *capsule = MAKE_GRID(vxs_shape_capsule, device_mesh, from, to, rods[i].radii[0],
                                      &SIZED(vxs_shape_options, .voxel_size = 1));
        test_record_level_set(grid);
        CHECK(test_difference(grid, capsule).max_difference < 1e-3);
    }
}

static void flat_ends_that_meet_leave_no_crack(vxs_device_mesh *device_mesh)
{
    const strut pair[] = {{{{-12, 0, 0}, {0, 0, 0}}, {7, 7}, {VXS_CAP_FLAT, VXS_CAP_FLAT}},
                          {{{0, 0, 0}, {12, 0, 0}}, {7, 7}, {VXS_CAP_FLAT, VXS_CAP_FLAT}}};
    vxs_grid *grid = FROM_LINES(lines_of(device_mesh, pair, 2), .voxel_size = 1);
    test_record_level_set(grid);
    CHECK(test_value(grid, 0, 0, 0) == -3 && fabs(test_value(grid, 0, 5, 0) + 2) < 0.1);
}

static void a_bundle_of_thin_struts_erodes_as_one_solid(vxs_device_mesh *device_mesh)
{
    enum { SIDE = 21 };
    strut *fibres = test_alloc((size_t)SIDE * SIDE, sizeof *fibres);
    for (int i = 0; i < SIDE * SIDE; i++) {
        int row = i / SIDE - SIDE / 2, column = i % SIDE - SIDE / 2;
        float y = (float)row * 0.8F, z = (float)column * 0.8F;
        fibres[i] = (strut){{{-8, y, z}, {8, y, z}}, {1.25F, 1.25F}, {0, 0}};
    }
    vxs_grid *grid =
        FROM_LINES(lines_of(device_mesh, fibres, (size_t)SIDE * SIDE), .voxel_size = 1);
    test_check_surface(MAKE_GRID(vxs_level_set_offset, grid, VOXELS(-4), NULL),
                       test_block(0, 0, 0, 10.5), 0.7);
}

static const float corners[] = {0, 0, 0, 24, 0, 0, 0, 24, 0, 0, 0, 24, -15, 0, 0, 40, 40, 40};
static const uint32_t faces[] = {0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3};

static void loose_vertices_are_balls_only_without_triangles(vxs_device_mesh *device_mesh)
{
    vxs_trimesh_data data = {.vertex_count = 6,
                             .positions = corners,
                             .triangles = faces,
                             .line_count = 1,
                             .lines = &(vxs_line){.vertices = {0, 4}}};
    for (; data.triangle_count <= 4; data.triangle_count += 4) {
        vxs_grid *grid = MAKE_GRID(vxs_level_set_from_trimesh, trimesh_of(device_mesh, data),
                                   OPTIONS(.voxel_size = 1, .radius = WORLD(2)));
        test_record_level_set(grid);
        CHECK(test_value(grid, -9, 1, 0) == -1);
        CHECK(test_value(grid, 40, 40, 40) == (data.triangle_count ? 3 : -2));
        CHECK(test_value(grid, 5, 5, 5) == (data.triangle_count ? -3 : 3));
    }
}

static void bad_lines_and_options_are_named(vxs_device_mesh *device_mesh)
{
    vxs_trimesh *trimesh = NULL;
    vxs_line line = {.vertices = {0, 6}};
    vxs_trimesh_data data = SIZED(vxs_trimesh_data, .vertex_count = 6, .positions = corners,
                                  .line_count = 1, .lines = &line);
    CHECK_ERROR(vxs_trimesh_create(device_mesh, &data, &trimesh), VXS_ERROR_ARGUMENT, "line 0");
    line = (vxs_line){{0, 1}, {0, 4}};
    CHECK_ERROR(vxs_trimesh_create(device_mesh, &data, &trimesh), VXS_ERROR_ARGUMENT,
                "unknown cap");
    line.caps[1] = 0;
    trimesh = trimesh_of(device_mesh, data);
    CHECK_REFUSED(VXS_ERROR_ARGUMENT, "give a radius", trimesh, .voxel_size = 1);
    CHECK_REFUSED(VXS_ERROR_ARGUMENT, "voxel size of 0.3 or less", trimesh, .voxel_size = 1,
                  .radius = WORLD(0.3));
    CHECK_REFUSED(VXS_ERROR_RANGE, "voxels across", trimesh, .voxel_size = 1e-7,
                  .radius = WORLD(1));
    data.line_count = 0;
    CHECK_REFUSED(VXS_ERROR_ARGUMENT, "no lines", trimesh_of(device_mesh, data), .voxel_size = 1,
                  .radius = WORLD(1));
}

static void what_cannot_fit_is_refused_with_the_estimate(vxs_device_mesh *device_mesh)
{
    enum { COUNT = 3000 };
    vxs_device_mesh_options options = test_machine_options();
    options.max_memory = 128 << 20;
    device_mesh = test_make_device_mesh(&options);
    test_random random = {9};
    strut *struts = test_alloc(COUNT, sizeof *struts);
    for (size_t i = 0; i < COUNT; i++) {
        struts[i] = random_strut(&random, 0.5, false);
    }
    vxs_trimesh *crowd = lines_of(device_mesh, struts, COUNT);
    CHECK_REFUSED(VXS_ERROR_MEMORY, "too fine", crowd, .voxel_size = 1e-5, .radius = WORLD(1));
    CHECK_REFUSED(VXS_ERROR_MEMORY, "too fine", crowd, .voxel_size = 1e-3, .radius = VOXELS(1));
    test_record_level_set(FROM_LINES(crowd, .voxel_size = 0.05, .radius = VOXELS(2)));
}

TEST_MAIN(TEST(random_struts_match_a_search_outside), TEST_LARGE(volumes_are_exact_to_a_hundredth),
          TEST_LARGE(large_struts_are_the_capsules_of_the_shapes),
          TEST_LARGE(flat_ends_that_meet_leave_no_crack),
          TEST_LARGE(a_bundle_of_thin_struts_erodes_as_one_solid),
          TEST(loose_vertices_are_balls_only_without_triangles),
          TEST_LARGE(bad_lines_and_options_are_named),
          TEST_LARGE(what_cannot_fit_is_refused_with_the_estimate))
