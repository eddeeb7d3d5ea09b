/* Meshes within a tolerance or a count, against the full mesh. All is in voxels. */
#include "../../support/samples.h"
#include "crossings.h"
#include "parts.h"

#define PI 3.14159265358979323846

static size_t root_of(size_t *parents, size_t vertex)
{
    while (parents[vertex] != vertex) {
        vertex = parents[vertex] = parents[parents[vertex]];
    }
    return vertex;
}

/* Those that enclose a solid, and those that enclose a cavity. */
static void count_pieces(const test_surface *surface, size_t counts[2])
{
    size_t *parents = test_alloc(surface->vertex_count + 1, sizeof *parents);
    double *volumes = test_alloc(surface->vertex_count + 1, sizeof *volumes);
    for (size_t i = 0; i < surface->vertex_count; i++) {
        parents[i] = i;
    }
    for (size_t i = 0; i < 3 * surface->triangle_count; i++) {
        size_t root = root_of(parents, surface->triangles[i / 3][0]);
        parents[root_of(parents, surface->triangles[i / 3][i % 3])] = root;
    }
    for (size_t i = 0; i < surface->triangle_count; i++) {
        size_t corner = surface->triangles[i][0], root = root_of(parents, corner);
        double normal[3];
        test_surface_facing(surface, i, normal);
        for (int axis = 0; axis < 3; axis++) {
            volumes[root] += normal[axis] * ((double)surface->positions[corner][axis] -
                                             (double)surface->positions[root][axis]);
        }
    }
    counts[0] = counts[1] = 0;
    for (size_t i = 0; i < surface->vertex_count; i++) {
        counts[volumes[i] < 0] += parents[i] == i;
    }
}

/* Checks every promise, and gives the mesh. The options must have a place for the error. */
static test_surface reduced(const vxs_grid *grid, vxs_meshing_options options)
{
    options.struct_size = sizeof options;
    vxs_trimesh *trimesh = test_mesh_grid(grid, &options);
    test_surface small = test_surface_of(trimesh);
    double error = *options.error;
    test_record_trimesh(trimesh);
    test_record_bytes(&error, sizeof error);
    if (!test_is_first_machine()) {
        return small;
    }
    CHECK(!options.triangles || small.triangle_count <= options.triangles);
    CHECK(options.tolerance.value == 0 || error <= options.tolerance.value);
    vxs_trimesh *plain =
        test_mesh_grid(grid, &SIZED(vxs_meshing_options, .iso = options.iso,
                                    .inside = options.inside, .sharp = options.sharp));
    test_surface full = test_surface_of(plain);
    test_check_manifold(trimesh);
    test_check_no_crossings(trimesh);
    CHECK_EQUAL(test_euler_characteristic(trimesh), test_euler_characteristic(plain));
    size_t pieces[2], full_pieces[2];
    count_pieces(&small, pieces);
    count_pieces(&full, full_pieces);
    CHECK_BYTES(pieces, full_pieces, sizeof pieces);
    CHECK_BYTES(small.origin, full.origin, sizeof full.origin);
    double reach = error + 1e-9;
    CHECK_NEAR(test_farthest_distance(&full, &small, 1, reach), 0, reach);
    CHECK_NEAR(test_farthest_distance(&small, &full, 0.7, reach), 0, reach);
    return small;
}

static test_surface within(const vxs_grid *grid, double tolerance, bool sharp)
{
    return reduced(grid, (vxs_meshing_options){.tolerance = {tolerance, false},
                                               .sharp = sharp,
                                               .normals = true,
                                               .error = &(double){0}});
}

typedef enum field_kind { BLOBS, NOISE, THIN_SHELL, GYROID, STRUTS, FIELD_KINDS } field_kind;

static double field_value(field_kind kind, const double at[3], const double *numbers,
                          test_random *random)
{
    double x = at[0], y = at[1], z = at[2], sum = 0, wall = 0.65 + fabs(numbers[0]) / 2;
    double rate = 0.5 + fabs(numbers[1]) / 4;
    switch (kind) {
    case NOISE:
        return test_random_real(random, -1, 1.5);
    case THIN_SHELL:
        return fabs(sqrt(x * x + y * y + z * z) - 6 - sin(rate * x) * sin(rate * y)) - wall;
    case GYROID:
        return fabs(sin(rate * x) * cos(rate * y) + sin(rate * y) * cos(rate * z) +
                    sin(rate * z) * cos(rate * x)) /
                   rate -
               wall;
    case STRUTS:
        x = remainder(x, 5);
        y = remainder(y, 5);
        z = remainder(z, 5);
        return sqrt(fmin(x * x + fmin(y * y, z * z), y * y + z * z)) - wall;
    default:
        for (size_t wave = 0; wave < 4; wave++) {
            sum += sin(test_dot(at, numbers + 4 * wave) + 3 * numbers[4 * wave + 3]);
        }
        return sum;
    }
}

/* The field is turned at random, and cut off at its box. */
static vxs_grid *random_field(vxs_device_mesh *device_mesh, uint64_t seed)
{
    field_kind kind = (field_kind)(seed % FIELD_KINDS);
    test_random random = {seed};
    test_part frame = test_part_placed((test_part){0}, seed);
    double numbers[16];
    for (size_t i = 0; i < TEST_COUNT(numbers); i++) {
        numbers[i] = test_random_real(&random, -0.7, 0.7);
    }
    vxs_box box = kind == NOISE ? test_cube(-5, 4) : test_cube(-9, 8);
    float *values = test_alloc(test_box_volume(box), sizeof *values);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord voxel = test_box_coord(box, i);
        const double index[3] = {voxel.x, voxel.y, voxel.z};
        const double at[3] = {test_dot(frame.axes[0], index), test_dot(frame.axes[1], index),
                              test_dot(frame.axes[2], index)};
        values[i] = (float)field_value(kind, at, numbers, &random);
    }
    return test_band_of_values(device_mesh, values, box);
}

static void check_random_fields(vxs_device_mesh *device_mesh, uint64_t first, uint64_t count)
{
    static const double tolerances[] = {0.2, 0.03, 1, 4};
    for (uint64_t seed = first; seed < first + count; seed++) {
        test_context("seed %d", (int)seed);
        vxs_grid *grid = random_field(device_mesh, seed);
        double tolerance = tolerances[seed % TEST_COUNT(tolerances)];
        size_t left = within(grid, tolerance, seed % 3 == 0).triangle_count;
        size_t full = test_surface_of(test_mesh_grid(grid, NULL)).triangle_count;
        CHECK(left < full && (tolerance < 1 || left < full / 2));
    }
}

static void random_fields_give_the_same_bits(vxs_device_mesh *device_mesh)
{
    check_random_fields(device_mesh, 2, 2);
}

static void random_fields_keep_every_promise(void)
{
    check_random_fields(test_cpu_device_mesh(), 4, 20);
}

static void a_tilted_box_is_its_corners(void)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        test_context("seed %d", (int)seed);
        test_part box = test_part_placed(
            (test_part){.distance = test_part_box, .half = {11.3, 8.2, 6.4}}, seed);
        test_surface small = within(test_part_grid(test_cpu_device_mesh(), &box), 0.05, true);
        CHECK_THAT(small.triangle_count <= 50, "%zu triangles", small.triangle_count);
        for (int corner = 0; corner < 8; corner++) {
            double nearest = HUGE_VAL;
            for (size_t vertex = 0; vertex < small.vertex_count; vertex++) {
                double gap[3];
                test_surface_vertex(&small, vertex, gap);
                for (int i = 0; i < 9; i++) {
                    gap[i % 3] -= box.centre[i % 3] / 3 + (corner >> i / 3 & 1 ? 1 : -1) *
                                                              box.half[i / 3] *
                                                              box.axes[i / 3][i % 3];
                }
                nearest = fmin(nearest, sqrt(test_dot(gap, gap)));
            }
            CHECK_NEAR(nearest, 0, 0.05);
        }
    }
}

static vxs_grid *ball_of(vxs_device_mesh *device_mesh, double radius)
{
    return MAKE_GRID(vxs_shape_sphere, device_mesh, radius,
                     &SIZED(vxs_shape_options, .voxel_size = 1));
}

/* Of equilateral triangles, whose corners are the tolerance outside and middles that far inside. */
static double fewest_on_a_ball(double radius, double tolerance)
{
    return 4 * PI * radius / (3 * sqrt(3) * tolerance);
}

static void a_ball_takes_near_the_fewest_triangles(void)
{
    test_surface small = within(ball_of(test_cpu_device_mesh(), 20), 0.2, false);
    CHECK_NEAR((double)small.triangle_count / fewest_on_a_ball(20, 0.2), 2, 1);
    for (size_t i = 0; i < small.vertex_count; i++) {
        const float *at = small.positions[i], *normal = small.normals[i];
        CHECK((at[0] * normal[0] + at[1] * normal[1] + at[2] * normal[2]) > 19.7F);
    }
}

static double error_of_count(const vxs_grid *grid, uint64_t count)
{
    test_context("%d triangles", (int)count);
    double error = 0;
    test_surface small = reduced(grid, (vxs_meshing_options){.triangles = count, .error = &error});
    CHECK((double)small.triangle_count > 0.98 * (double)count - 8);
    return error;
}

static void a_count_gives_the_same_bits(vxs_device_mesh *device_mesh)
{
    error_of_count(ball_of(device_mesh, 7), 301);
}

static void counts_are_met_closely(void)
{
    vxs_grid *ball = ball_of(test_cpu_device_mesh(), 12);
    size_t full = test_surface_of(test_mesh_grid(ball, NULL)).triangle_count;
    CHECK(error_of_count(ball, full) == 0);
    /* The full mesh is itself off by up to the sag of a cube's diagonal. */
    CHECK_NEAR(error_of_count(ball, full / 2), 0,
               3.0 / (8 * 12) + 2 * fewest_on_a_ball(12, 1) / ((double)full / 2));
    for (uint64_t count = 40; count < 1000; count *= 3) {
        CHECK_NEAR((double)count / fewest_on_a_ball(12, error_of_count(ball, count)), 2, 1);
    }
    error_of_count(ball, 4);
}

static void a_long_rod_becomes_a_tetrahedron(void)
{
    error_of_count(MAKE_GRID(vxs_shape_capsule, test_cpu_device_mesh(), (double[3]){0},
                             (double[]){200, 70, 30}, 2,
                             &SIZED(vxs_shape_options, .voxel_size = 1)),
                   4);
}

static void no_sheets_cross_once_the_origin_is_added(void)
{
    const vxs_transform far = {
        .matrix = {{0.8, 0.6, 0, 1000}, {-0.36, 0.48, 0.8, 1000}, {0.48, -0.64, 0.6, 1000}}};
    for (uint64_t seed = NOISE; seed < 12 * (uint64_t)FIELD_KINDS; seed += FIELD_KINDS) {
        test_context("seed %d", (int)seed);
        vxs_grid *grid = MAKE_GRID(vxs_grid_relabel, random_field(test_cpu_device_mesh(), seed),
                                   &SIZED(vxs_grid_desc, .transform = &far));
        test_surface small = test_surface_of(test_mesh_grid(
            grid, &SIZED(vxs_meshing_options, .inside = VXS_INSIDE_BELOW, .tolerance = {1, true})));
        for (size_t i = 0; i < 3 * small.vertex_count; i++) {
            small.positions[i / 3][i % 3] =
                (float)(small.origin[i % 3] + (double)small.positions[i / 3][i % 3]);
        }
        CHECK_EQUAL(test_count_crossings(&small), 0);
    }
}

static void any_transform_will_do(void)
{
    static const vxs_transform transforms[] = {
        {.matrix = {{-1, 0.6, 0, 5}, {-0.1, 0.7, 0.2, 0}, {0, 0.1, 2, 0}}},
        {.matrix = {{1, 0, 0, 1e7}, {0, 1, 0, 0}, {0, 0, 1, -3000}}},
        {VXS_TRANSFORM_FRUSTUM,
         {{20, 0, 0, 0}, {0, 20, 0, 0}, {0, 0, 20, 0}},
         {{-10, -10, -10}, {10, 10, 10}, 0.5, 1}}};
    for (size_t i = 0; i < TEST_COUNT(transforms); i++) {
        test_context("transform %d", (int)i);
        vxs_grid *grid =
            MAKE_GRID(vxs_grid_relabel, random_field(test_cpu_device_mesh(), THIN_SHELL),
                      &SIZED(vxs_grid_desc, .transform = &transforms[i]));
        reduced(grid, (vxs_meshing_options){.iso = 0.2,
                                            .inside = VXS_INSIDE_BELOW,
                                            .tolerance = {0.3, false},
                                            .error = &(double){0}});
    }
}

#define CHECK_REFUSED(grid, words, ...)                                                            \
    CHECK_ERROR(vxs_grid_to_trimesh(grid, &SIZED(vxs_meshing_options, __VA_ARGS__),                \
                                    &(vxs_trimesh *){NULL}),                                       \
                VXS_ERROR_ARGUMENT, words)

static void what_cannot_be_done_is_refused(void)
{
    vxs_grid *shell = random_field(test_cpu_device_mesh(), THIN_SHELL);
    CHECK_REFUSED(shell, "tolerance", .tolerance = {-1, true});
    CHECK_REFUSED(shell, "tolerance", .tolerance = {(double)NAN, true});
    CHECK_REFUSED(shell, "pieces and holes", .triangles = 7);
    CHECK_REFUSED(shell, "within the tolerance", .triangles = 100, .tolerance = {5e-324, true});
    CHECK_REFUSED(shell, "within the tolerance", .triangles = 100, .tolerance = {0.01, true});
}

static void progress_rises_and_can_cancel(void)
{
    vxs_grid *ball = ball_of(test_cpu_device_mesh(), 5);
    test_watcher whole = {0};
    test_mesh_grid(ball, &SIZED(vxs_meshing_options, .tolerance = {0.1, true},
                                .progress = {test_watch, &whole}));
    CHECK(!whole.was_misled && whole.calls > 10);
    for (size_t call = 1; call <= whole.calls; call += 7) {
        test_watcher hasty = {.cancel_at = call};
        vxs_meshing_options options =
            SIZED(vxs_meshing_options, .tolerance = {0.1, true}, .progress = {test_watch, &hasty});
        CHECK_ERROR(vxs_grid_to_trimesh(ball, &options, &(vxs_trimesh *){NULL}),
                    VXS_ERROR_CANCELLED, "");
    }
}

TEST_MAIN(TEST(random_fields_give_the_same_bits), TEST_PLAIN(random_fields_keep_every_promise),
          TEST_PLAIN(a_tilted_box_is_its_corners),
          TEST_PLAIN(a_ball_takes_near_the_fewest_triangles), TEST(a_count_gives_the_same_bits),
          TEST_PLAIN(counts_are_met_closely), TEST_PLAIN(a_long_rod_becomes_a_tetrahedron),
          TEST_PLAIN(no_sheets_cross_once_the_origin_is_added), TEST_PLAIN(any_transform_will_do),
          TEST_PLAIN(what_cannot_be_done_is_refused), TEST_PLAIN(progress_rises_and_can_cancel))
