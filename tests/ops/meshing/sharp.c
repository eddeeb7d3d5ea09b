/* Sharp meshes, against solids with exact distances. All is in voxels. */
#include "../../support/samples.h"
#include "crossings.h"
#include "parts.h"

static vxs_trimesh *checked_mesh(const vxs_grid *grid, bool sharp)
{
    vxs_trimesh *trimesh =
        test_mesh_grid(grid, &SIZED(vxs_meshing_options, .sharp = sharp, .normals = true));
    test_record_trimesh(trimesh);
    if (test_is_first_machine()) {
        test_check_manifold(trimesh);
        test_check_no_crossings(trimesh);
    }
    return trimesh;
}

static void point_on(const test_surface *surface, size_t triangle, double u, double v, double at[3])
{
    const uint32_t *corners = surface->triangles[triangle];
    for (int axis = 0; axis < 3; axis++) {
        at[axis] = (1 - u - v) * (double)surface->positions[corners[0]][axis] +
                   u * (double)surface->positions[corners[1]][axis] +
                   v * (double)surface->positions[corners[2]][axis];
    }
}

/* The farthest that any of fifteen points on each triangle is from the solid's surface. */
static double mesh_to_solid(const test_surface *surface, const test_part *solid)
{
    double worst = 0;
    for (size_t triangle = 0; triangle < surface->triangle_count; triangle++) {
        for (int u = 0; u <= 4; u++) {
            for (int v = 0; u + v <= 4; v++) {
                double at[3];
                point_on(surface, triangle, u / 4.0, v / 4.0, at);
                worst = fmax(worst, fabs(test_part_distance(solid, at)));
            }
        }
    }
    return worst;
}

/* To the nearest of the triangles' sides, which is no nearer than the triangles are. */
static double point_to_mesh(const test_surface *surface, const double point[3])
{
    double least = HUGE_VAL;
    for (size_t i = 0; i < 3 * surface->triangle_count; i++) {
        const float *start = surface->positions[surface->triangles[i / 3][i % 3]];
        const float *end = surface->positions[surface->triangles[i / 3][(i + 1) % 3]];
        if (fabs(point[0] - (double)start[0]) > 3 || fabs(point[1] - (double)start[1]) > 3) {
            continue;
        }
        double from[3];
        double side[3];
        for (int axis = 0; axis < 3; axis++) {
            from[axis] = point[axis] - (double)start[axis];
            side[axis] = (double)(end[axis] - start[axis]);
        }
        double along = fmin(fmax(test_dot(from, side) / test_dot(side, side), 0), 1);
        least = fmin(least, test_dot(from, from) -
                                along * (2 * test_dot(from, side) - along * test_dot(side, side)));
    }
    return sqrt(fmax(least, 0));
}

static double local_to_mesh(const test_surface *surface, const test_part *solid,
                            const double local[3])
{
    double world[3];
    for (int axis = 0; axis < 3; axis++) {
        world[axis] = solid->centre[axis] + local[0] * solid->axes[0][axis] +
                      local[1] * solid->axes[1][axis] + local[2] * solid->axes[2][axis];
    }
    return point_to_mesh(surface, world);
}

/* The farthest from the mesh of points along the solid's edges, corners included. */
static double edges_to_mesh(const test_surface *surface, const test_part *solid)
{
    enum { STEPS = 16 };
    static const double outlines[2][6][2] = {{{-1, -1}, {1, -1}, {1, 1}, {-1, 1}},
                                             {{-1, -1}, {1, -1}, {1, 0}, {0, 0}, {0, 1}, {-1, 1}}};
    const double(*outline)[2] = outlines[solid->distance == test_part_bracket];
    int corners = solid->distance == test_part_bracket ? 6 : 4;
    double worst = 0;
    for (int i = 0; i < corners * STEPS; i++) {
        const double *from = outline[i / STEPS];
        const double *to = outline[(i / STEPS + 1) % corners];
        double along = (double)(i % STEPS) / STEPS;
        double x = from[0] + along * (to[0] - from[0]);
        double y = from[1] + along * (to[1] - from[1]);
        double points[3][3] = {{x, y, -1}, {x, y, 1}, {from[0], from[1], 2 * along - 1}};
        bool round = solid->distance == test_part_cylinder;
        for (int j = 0; j < (round ? 2 : 3); j++) {
            double scale = round ? 1 / hypot(x, y) : 1;
            double local[3] = {points[j][0] * solid->half[0] * scale,
                               points[j][1] * solid->half[1] * scale,
                               points[j][2] * solid->half[2]};
            worst = fmax(worst, local_to_mesh(surface, solid, local));
        }
    }
    return worst;
}

/* The area of the triangles that face into the solid. */
static double folded_area(const test_surface *surface, const test_part *solid)
{
    double area = 0;
    for (size_t triangle = 0; triangle < surface->triangle_count; triangle++) {
        double at[3];
        double normal[3];
        test_surface_facing(surface, triangle, normal);
        point_on(surface, triangle, 1.0 / 3, 1.0 / 3, at);
        double length = sqrt(test_dot(normal, normal));
        double before = test_part_distance(solid, at);
        for (int axis = 0; axis < 3; axis++) {
            at[axis] += normal[axis] / length * 1e-3;
        }
        area += test_part_distance(solid, at) < before ? length / 2 : 0;
    }
    return area;
}

static void check_edges(const vxs_grid *grid, const test_part *solid, double tolerance)
{
    vxs_trimesh *trimesh = checked_mesh(grid, true);
    if (!test_is_first_machine()) {
        return;
    }
    test_surface sharp = test_surface_of(trimesh);
    test_surface plain = test_surface_of(test_mesh_grid(grid, NULL));
    CHECK_NEAR(mesh_to_solid(&sharp, solid), 0, fmin(tolerance, mesh_to_solid(&plain, solid) / 2));
    CHECK_NEAR(edges_to_mesh(&sharp, solid), 0, fmin(tolerance, edges_to_mesh(&plain, solid) / 2));
    CHECK_NEAR(folded_area(&sharp, solid), 0, 0.25);
}

static void check_part(vxs_device_mesh *device_mesh, const test_part *solid, double tolerance)
{
    check_edges(test_part_grid(device_mesh, solid), solid, tolerance);
}

static const test_part BLOCK = {.distance = test_part_box, .half = {9, 7, 6}};

static void a_rotated_box_keeps_its_edges(vxs_device_mesh *device_mesh)
{
    test_part solid = test_part_placed(BLOCK, 1);
    check_part(device_mesh, &solid, 0.02);
}

/* In the plain mesh, these have a corner whose tip is a part of its own. */
static void a_lone_tip_joins_its_corner(vxs_device_mesh *device_mesh)
{
    static const uint64_t seeds[] = {40, 78};
    for (size_t i = 0; i < TEST_COUNT(seeds); i++) {
        test_part solid = test_part_placed(BLOCK, seeds[i]);
        vxs_grid *grid = test_part_grid(device_mesh, &solid);
        CHECK_EQUAL(test_euler_characteristic(test_mesh_grid(grid, NULL)), 4);
        CHECK_EQUAL(test_euler_characteristic(checked_mesh(grid, true)), 2);
        check_edges(grid, &solid, 0.02);
    }
}

static void cavities_keep_their_edges(void)
{
    vxs_device_mesh *device_mesh = test_cpu_device_mesh();
    for (uint64_t seed = 1; seed < 9; seed++) {
        test_context("seed %d", (int)seed);
        test_part solid = test_part_placed(BLOCK, seed);
        vxs_trimesh *trimesh =
            test_mesh_grid(test_part_grid(device_mesh, &solid),
                           &SIZED(vxs_meshing_options, .inside = VXS_INSIDE_ABOVE, .sharp = true));
        test_check_no_crossings(trimesh);
        test_surface surface = test_surface_of(trimesh);
        CHECK_NEAR(mesh_to_solid(&surface, &solid), 0, 0.02);
        CHECK_NEAR(edges_to_mesh(&surface, &solid), 0, 0.02);
    }
}

/* A ball's small mesh leaves flat facets on the wall of the hole that it cuts from a slab. */
static void a_faceted_wall_keeps_its_rim(void)
{
    vxs_device_mesh *device_mesh = test_cpu_device_mesh();
    const double radius = 24;
    vxs_trimesh *facets = test_mesh_grid(MAKE_GRID(vxs_shape_sphere, device_mesh, radius,
                                                   &SIZED(vxs_shape_options, .voxel_size = 1)),
                                         &SIZED(vxs_meshing_options, .tolerance = {0.04, true}));
    vxs_grid *ball =
        MAKE_GRID(vxs_level_set_from_trimesh, facets, &SIZED(vxs_sdf_options, .voxel_size = 1));
    test_part slab =
        test_part_placed((test_part){.distance = test_part_box, .half = {30, 30, 4}}, 0);
    test_surface sharp = test_surface_of(
        checked_mesh(MAKE_GRID(vxs_level_set_combine, test_part_grid(device_mesh, &slab), ball,
                               VXS_CSG_DIFFERENCE, NULL),
                     true));
    double deepest = 0;
    for (size_t triangle = 0; triangle < sharp.triangle_count; triangle++) {
        double at[3];
        point_on(&sharp, triangle, 1.0 / 3, 1.0 / 3, at);
        deepest =
            fmax(deepest, fmin(-test_part_distance(&slab, at), sqrt(test_dot(at, at)) - radius));
    }
    CHECK_NEAR(deepest, 0, 0.15);
}

static void inward_offsets_keep_edges(void)
{
    static const double depths[] = {0.001, 1.1, 2.7, 4.4, 12};
    vxs_device_mesh *device_mesh = test_cpu_device_mesh();
    for (uint64_t seed = 0; seed < 2 * TEST_COUNT(depths); seed++) {
        double depth = depths[seed / 2];
        test_context("seed %d, %g deep", (int)seed, depth);
        test_part inner = test_part_placed(BLOCK, seed + 1);
        test_part outer = inner;
        for (int axis = 0; axis < 3; axis++) {
            outer.half[axis] += depth;
        }
        check_edges(MAKE_GRID(vxs_level_set_offset, test_part_grid(device_mesh, &outer),
                              (vxs_length){-depth, true}, NULL),
                    &inner, 0.1);
    }
}

static void parts_keep_their_edges_at_any_angle(void)
{
    vxs_device_mesh *device_mesh = test_cpu_device_mesh();
    for (uint64_t seed = 2; seed < 10; seed++) {
        test_context("seed %d", (int)seed);
        test_part block = test_part_placed(BLOCK, seed);
        check_part(device_mesh, &block, 0.02);
    }
    for (uint64_t seed = 0; seed < 3; seed++) {
        test_context("seed %d", (int)seed);
        test_part angle =
            test_part_placed((test_part){.distance = test_part_bracket, .half = {12, 12, 6}}, seed);
        test_part disc = test_part_placed(
            (test_part){.distance = test_part_cylinder, .half = {12, 12, 6}, .radius = 12}, seed);
        check_part(device_mesh, &angle, 0.15);
        check_part(device_mesh, &disc, 0.15);
    }
}

/* Faces then lie on voxels or midway between them, or graze them, and edges follow the lattice. */
static void boxes_in_line_with_the_voxels_keep_their_edges(void)
{
    static const double degrees[] = {0, 0.3, 30, 45};
    static const double shifts[] = {0, 0.5, 0.27};
    vxs_device_mesh *device_mesh = test_cpu_device_mesh();
    for (size_t i = 0; i < TEST_COUNT(degrees) * TEST_COUNT(shifts); i++) {
        double shift = shifts[i % TEST_COUNT(shifts)];
        double angle = degrees[i / TEST_COUNT(shifts)] * atan(1) / 45;
        test_context("angle %g, shift %g", angle, shift);
        test_part solid = {test_part_box,
                           {7, 6, 5},
                           0,
                           {shift, shift, shift},
                           {{cos(angle), sin(angle), 0}, {-sin(angle), cos(angle), 0}, {0, 0, 1}}};
        check_part(device_mesh, &solid, 0.02);
    }
}

static void spheres_are_left_as_they_are(void)
{
    static const double radii[] = {1.5, 3, 5, 8, 11, 16};
    vxs_device_mesh *device_mesh = test_cpu_device_mesh();
    for (size_t i = 0; i < 2 * TEST_COUNT(radii); i++) {
        test_context("radius %g", radii[i / 2]);
        vxs_shape_options shape = SIZED(vxs_shape_options, .voxel_size = 1, .band = i % 2 ? 3 : 6,
                                        .center = {0.3, 0.1, 0});
        vxs_grid *sphere = MAKE_GRID(vxs_shape_sphere, device_mesh, radii[i / 2], &shape);
        test_surface sharp = test_surface_of(checked_mesh(sphere, true));
        test_surface plain = test_surface_of(test_mesh_grid(sphere, NULL));
        CHECK_EQUAL(sharp.vertex_count, plain.vertex_count);
        CHECK_BYTES(sharp.positions, plain.positions, plain.vertex_count * sizeof *plain.positions);
    }
}

static void fillets_rods_and_rings_stay_round(void)
{
    static const double radii[] = {2, 3, 4, 6, 7, 10};
    vxs_device_mesh *device_mesh = test_cpu_device_mesh();
    for (size_t i = 0; i < 3 * TEST_COUNT(radii); i++) {
        double r = radii[i / 3];
        test_context("shape %d, radius %g", (int)(i % 3), r);
        test_part shapes[] = {
            {.distance = test_part_box, .half = {r + 4, r + 3, r + 2}, .radius = r},
            {.distance = test_part_box, .half = {r + 5, r, r}, .radius = r},
            {.distance = test_part_torus, .half = {2 * r + 5, 0, r}, .radius = r}};
        test_part solid = test_part_placed(shapes[i % 3], i);
        vxs_grid *grid = test_part_grid(device_mesh, &solid);
        test_surface sharp = test_surface_of(checked_mesh(grid, true));
        test_surface plain = test_surface_of(test_mesh_grid(grid, NULL));
        CHECK_EQUAL(sharp.vertex_count, plain.vertex_count);
        CHECK_NEAR(mesh_to_solid(&sharp, &solid), 0, mesh_to_solid(&plain, &solid) + 1e-3);
    }
}

/* Unions and differences of random wedges. Whole coefficients give ties and repeated corners. */
static float *random_wedges(vxs_box bounds, uint64_t seed)
{
    test_random random = {seed};
    size_t count = test_box_volume(bounds);
    float *values = test_alloc(count, sizeof *values);
    for (int wedge = 0; wedge < 5; wedge++) {
        double planes[3][4];
        for (int i = 0; i < 12; i++) {
            double number = test_random_real(&random, -1.5, 1.5);
            planes[i / 4][i % 4] = (seed % 2 ? round(number) : number) * (i % 4 == 3 ? 2 : 0.5);
        }
        for (size_t i = 0; i < count; i++) {
            vxs_coord at = test_box_coord(bounds, i);
            double value = -TEST_PART_BAND;
            for (int side = 0; side < 3; side++) {
                double beyond =
                    test_dot(planes[side], (double[]){at.x, at.y, at.z}) + planes[side][3];
                value = beyond > value ? beyond : value; /* fmax may give either zero */
            }
            double before = wedge ? (double)values[i] : TEST_PART_BAND;
            bool changes = wedge % 2 ? -value > before : value < before;
            values[i] = (float)(!changes ? before : wedge % 2 ? -value : value);
        }
    }
    return values;
}

/* A sharp mesh may drop a voxel that is alone on its side, so this leaves none. */
static float *without_lone_voxels(float *values, vxs_box cube)
{
    size_t side = (size_t)(cube.max.x - cube.min.x) + 1;
    for (size_t i = 0; i < test_box_volume(cube); i++) {
        bool alone = true;
        for (size_t step = 1; step <= side * side; step *= side) {
            size_t place = i / step % side;
            alone &= (place > 0 && values[i - step] < 0) != (values[i] < 0);
            alone &= (place + 1 < side && values[i + step] < 0) != (values[i] < 0);
        }
        values[i] = !alone ? values[i] : values[i] < 0 ? 0.01F : -0.01F;
    }
    return values;
}

static void check_wedges(vxs_device_mesh *device_mesh, uint64_t first_seed, uint64_t count)
{
    vxs_box bounds = test_cube(-8, 7);
    size_t peaks = 0;
    for (uint64_t seed = first_seed; seed < first_seed + count; seed++) {
        test_context("seed %d", (int)seed);
        float *values = without_lone_voxels(random_wedges(bounds, seed), bounds);
        vxs_grid *grid = test_band_of_values(device_mesh, values, bounds);
        if (seed % 3 == 0) {
            /* A distant voxel leaves the floats 256 steps to a voxel. */
            test_model *model = test_model_read(grid);
            test_model_set(model, (vxs_coord){100000, 100000, 100000}, &(float){-1}, true);
            grid = test_model_grid(model, device_mesh);
        }
        vxs_trimesh *sharp = checked_mesh(grid, true);
        vxs_trimesh *plain = test_mesh_grid(grid, NULL);
        CHECK_EQUAL(test_euler_characteristic(sharp), test_euler_characteristic(plain));
        peaks += test_surface_of(sharp).vertex_count - test_surface_of(plain).vertex_count;
    }
    CHECK(peaks > 10 * count);
}

static void random_creases_give_the_same_bits(vxs_device_mesh *device_mesh)
{
    check_wedges(device_mesh, 1, 2);
}

static void random_creases_give_manifolds(void)
{
    check_wedges(test_cpu_device_mesh(), 3, 12);
}

/* By the seed: unchanged, sheared, turned and moved, or in a frustum. */
static vxs_grid *distorted(const vxs_grid *grid, uint64_t seed)
{
    static const vxs_transform transforms[] = {
        {.matrix = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}},
        {.matrix = {{0, 1, 0.5, 3}, {0.5, 0, 0, -7}, {0.2, 0, 2, 0}}},
        {.matrix = {{0.36, 0.48, -0.8, 9000}, {-0.8, 0.6, 0, -7000}, {0.48, 0.64, 0.6, 5000}}},
        {.matrix = {{0.3, 0, 0, 0}, {0, 0.3, 0.7, 0}, {0, 0, -0.3, 0}}},
        {VXS_TRANSFORM_FRUSTUM,
         {{40, 0, 0, 1}, {0, 40, 0, 2}, {0, 0, 1, 3}},
         {{-15, -30, -20}, {25, 30, 20}, 0.3, 40}}};
    vxs_grid_desc desc = test_grid_desc(grid);
    desc.transform = &transforms[seed % TEST_COUNT(transforms)];
    return MAKE_GRID(vxs_grid_relabel, grid, &desc);
}

/* Random creases, a thin wedge and a thin wall. */
static void check_awkward_solids(vxs_device_mesh *device_mesh, uint64_t seed)
{
    test_context("seed %d", (int)seed);
    test_random random = {seed};
    vxs_box bounds = test_cube(-8, 7);
    vxs_grid *creases = test_band_of_values(device_mesh, random_wedges(bounds, seed), bounds);
    checked_mesh(distorted(creases, seed), true);
    for (int i = 0; i < 2; i++) {
        test_part thin = {.distance = i ? test_part_box : test_part_wedge,
                          .half = {7, test_random_real(&random, 0.3, i ? 1.5 : 4), 4}};
        thin = test_part_placed(thin, seed);
        checked_mesh(distorted(test_part_grid(device_mesh, &thin), seed), true);
    }
}

static void awkward_solids_never_cross(void)
{
    vxs_device_mesh *device_mesh = test_cpu_device_mesh();
    for (uint64_t seed = 0; seed < 40; seed++) {
        check_awkward_solids(device_mesh, seed);
    }
}

static void retreats_give_the_same_bits(vxs_device_mesh *device_mesh)
{
    check_awkward_solids(device_mesh, 44);
    check_awkward_solids(device_mesh, 46);
}

/* Values of very unlike sizes put the crossings near the corners, in every case of a cube. */
static void check_lopsided_noise(vxs_device_mesh *device_mesh, uint64_t seed)
{
    test_context("seed %d", (int)seed);
    test_random random = {seed};
    vxs_box bounds = test_cube(-8, 7);
    float *values = test_alloc(test_box_volume(bounds), sizeof *values);
    for (size_t i = 0; i < test_box_volume(bounds); i++) {
        double size = exp2(test_random_real(&random, seed % 2 ? -30 : -8, 1));
        values[i] = (float)copysign(size, test_random_real(&random, -1, 1));
    }
    test_model *model = test_model_read(test_band_of_values(device_mesh, values, bounds));
    if (seed % 5 == 1 || seed % 5 == 2) {
        /* A distant voxel makes the floats coarse. */
        test_model_set(model, (vxs_coord){1000, 1000, 1000}, &(float){-1}, true);
    }
    checked_mesh(distorted(test_model_grid(model, device_mesh), seed), seed % 3 == 0);
}

static void lopsided_noise_never_crosses(void)
{
    vxs_device_mesh *device_mesh = test_cpu_device_mesh();
    for (uint64_t seed = 0; seed < 10; seed++) {
        check_lopsided_noise(device_mesh, seed);
    }
}

static void noise_gives_manifolds(vxs_device_mesh *device_mesh)
{
    test_model *model = test_model_random(&(test_recipe){.seed = 3, .reach = 1, .active_tiles = 8});
    checked_mesh(test_model_grid(model, device_mesh), true);
}

TEST_MAIN(TEST(a_rotated_box_keeps_its_edges), TEST_PLAIN(parts_keep_their_edges_at_any_angle),
          TEST_PLAIN(inward_offsets_keep_edges),
          TEST_PLAIN(boxes_in_line_with_the_voxels_keep_their_edges),
          TEST_PLAIN(spheres_are_left_as_they_are), TEST_PLAIN(fillets_rods_and_rings_stay_round),
          TEST_LARGE(a_lone_tip_joins_its_corner), TEST_PLAIN(cavities_keep_their_edges),
          TEST_PLAIN(a_faceted_wall_keeps_its_rim), TEST_PLAIN(awkward_solids_never_cross),
          TEST(retreats_give_the_same_bits), TEST_PLAIN(lopsided_noise_never_crosses),
          TEST(random_creases_give_the_same_bits), TEST_PLAIN(random_creases_give_manifolds),
          TEST_LARGE(noise_gives_manifolds))
