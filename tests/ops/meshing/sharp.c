/* Sharp meshes, against solids with exact distances. All is in voxels. */
#include "../../support/samples.h"
#include "manifold.h"

static const double BAND = 3;

typedef struct part part;

struct part {
    double (*distance)(const part *solid, const double local[3]);
    double half[3];
    double radius;
    double centre[3];
    double axes[3][3];
};

static double dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* From the distances to three pairs of faces at right angles. */
static double within_all(double a, double b, double c)
{
    double beyond[3] = {fmax(a, 0), fmax(b, 0), fmax(c, 0)};
    return sqrt(dot(beyond, beyond)) + fmin(fmax(a, fmax(b, c)), 0);
}

/* With its edges rounded by the radius. */
static double box(const part *solid, const double at[3])
{
    double inset = solid->radius;
    return within_all(fabs(at[0]) - solid->half[0] + inset, fabs(at[1]) - solid->half[1] + inset,
                      fabs(at[2]) - solid->half[2] + inset) -
           inset;
}

/* The box with its quarter of positive x and y cut away. */
static double bracket(const part *solid, const double at[3])
{
    double outline = -within_all(-at[0], -at[1], -HUGE_VAL);
    double legs = HUGE_VAL;
    for (int cut = 0; cut < 2; cut++) {
        legs = fmin(legs, within_all(fabs(at[cut] + solid->half[cut] / 2) - solid->half[cut] / 2,
                                     fabs(at[1 - cut]) - solid->half[1 - cut],
                                     fabs(at[2]) - solid->half[2]));
    }
    return legs > 0 ? legs : fmax(box(solid, at), outline);
}

static double cylinder(const part *solid, const double at[3])
{
    return within_all(hypot(at[0], at[1]) - solid->radius, fabs(at[2]) - solid->half[2], -HUGE_VAL);
}

/* Turned and moved at random, unless the seed is 0. */
static part placed(part solid, uint64_t seed)
{
    test_random random = {seed};
    for (int axis = 0; axis < 3; axis++) {
        solid.axes[axis][axis] = 1;
        solid.centre[axis] += seed ? test_random_real(&random, -1, 1) : 0;
    }
    for (int turn = 0; turn < 3 && seed; turn++) {
        double angle = test_random_real(&random, 0, 6.28);
        for (int axis = 0; axis < 3; axis++) {
            double *u = &solid.axes[axis][turn];
            double *v = &solid.axes[axis][(turn + 1) % 3];
            double turned = *u * cos(angle) - *v * sin(angle);
            *v = *u * sin(angle) + *v * cos(angle);
            *u = turned;
        }
    }
    return solid;
}

static double distance_to(const part *solid, const double world[3])
{
    double from[3] = {world[0] - solid->centre[0], world[1] - solid->centre[1],
                      world[2] - solid->centre[2]};
    double local[3] = {dot(from, solid->axes[0]), dot(from, solid->axes[1]),
                       dot(from, solid->axes[2])};
    return solid->distance(solid, local);
}

static vxs_grid *grid_of(vxs_device_mesh *device_mesh, const float *values, vxs_box bounds)
{
    float background = (float)BAND;
    vxs_grid_desc desc =
        SIZED(vxs_grid_desc, .grid_class = VXS_CLASS_LEVEL_SET, .background = &background);
    return MAKE_GRID(vxs_grid_from_dense, device_mesh, &desc, &SIZED(vxs_dense, .box = bounds),
                     values);
}

static vxs_grid *sampled(vxs_device_mesh *device_mesh, const part *solid)
{
    int32_t reach = (int32_t)(sqrt(dot(solid->half, solid->half)) + BAND + 2);
    vxs_box bounds = test_cube(-reach, reach);
    float *values = test_alloc(test_box_volume(bounds), sizeof *values);
    for (size_t i = 0; i < test_box_volume(bounds); i++) {
        vxs_coord at = test_box_coord(bounds, i);
        values[i] =
            (float)fmin(fmax(distance_to(solid, (double[]){at.x, at.y, at.z}), -BAND), BAND);
    }
    return grid_of(device_mesh, values, bounds);
}

static vxs_trimesh *checked_mesh(const vxs_grid *grid, bool sharp)
{
    vxs_trimesh *trimesh =
        test_mesh_grid(grid, &SIZED(vxs_meshing_options, .sharp = sharp, .normals = true));
    test_record_trimesh(trimesh);
    if (test_is_first_machine()) {
        test_check_manifold(trimesh);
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
static double mesh_to_solid(const test_surface *surface, const part *solid)
{
    double worst = 0;
    for (size_t triangle = 0; triangle < surface->triangle_count; triangle++) {
        for (int u = 0; u <= 4; u++) {
            for (int v = 0; u + v <= 4; v++) {
                double at[3];
                point_on(surface, triangle, u / 4.0, v / 4.0, at);
                worst = fmax(worst, fabs(distance_to(solid, at)));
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
        double along = fmin(fmax(dot(from, side) / dot(side, side), 0), 1);
        least =
            fmin(least, dot(from, from) - along * (2 * dot(from, side) - along * dot(side, side)));
    }
    return sqrt(fmax(least, 0));
}

static double local_to_mesh(const test_surface *surface, const part *solid, const double local[3])
{
    double world[3];
    for (int axis = 0; axis < 3; axis++) {
        world[axis] = solid->centre[axis] + local[0] * solid->axes[0][axis] +
                      local[1] * solid->axes[1][axis] + local[2] * solid->axes[2][axis];
    }
    return point_to_mesh(surface, world);
}

/* The farthest from the mesh of points along the solid's edges, corners included. */
static double edges_to_mesh(const test_surface *surface, const part *solid)
{
    enum { STEPS = 16 };
    static const double outlines[2][6][2] = {{{-1, -1}, {1, -1}, {1, 1}, {-1, 1}},
                                             {{-1, -1}, {1, -1}, {1, 0}, {0, 0}, {0, 1}, {-1, 1}}};
    const double(*outline)[2] = outlines[solid->distance == bracket];
    int corners = solid->distance == bracket ? 6 : 4;
    double worst = 0;
    for (int i = 0; i < corners * STEPS; i++) {
        const double *from = outline[i / STEPS];
        const double *to = outline[(i / STEPS + 1) % corners];
        double along = (double)(i % STEPS) / STEPS;
        double x = from[0] + along * (to[0] - from[0]);
        double y = from[1] + along * (to[1] - from[1]);
        double points[3][3] = {{x, y, -1}, {x, y, 1}, {from[0], from[1], 2 * along - 1}};
        bool round = solid->distance == cylinder;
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
static double folded_area(const test_surface *surface, const part *solid)
{
    double area = 0;
    for (size_t triangle = 0; triangle < surface->triangle_count; triangle++) {
        double at[3];
        double normal[3];
        test_surface_facing(surface, triangle, normal);
        point_on(surface, triangle, 1.0 / 3, 1.0 / 3, at);
        double length = sqrt(dot(normal, normal));
        double before = distance_to(solid, at);
        for (int axis = 0; axis < 3; axis++) {
            at[axis] += normal[axis] / length * 1e-3;
        }
        area += distance_to(solid, at) < before ? length / 2 : 0;
    }
    return area;
}

static void check_part(vxs_device_mesh *device_mesh, const part *solid, double tolerance)
{
    vxs_grid *grid = sampled(device_mesh, solid);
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

static const part BLOCK = {.distance = box, .half = {9, 7, 6}};

static void a_rotated_box_keeps_its_edges(vxs_device_mesh *device_mesh)
{
    part solid = placed(BLOCK, 1);
    check_part(device_mesh, &solid, 0.02);
}

static void parts_keep_their_edges_at_any_angle(void)
{
    vxs_device_mesh *device_mesh = test_cpu_device_mesh();
    for (uint64_t seed = 2; seed < 10; seed++) {
        test_context("seed %d", (int)seed);
        part block = placed(BLOCK, seed);
        check_part(device_mesh, &block, 0.02);
    }
    for (uint64_t seed = 0; seed < 3; seed++) {
        test_context("seed %d", (int)seed);
        part angle = placed((part){.distance = bracket, .half = {12, 12, 6}}, seed);
        part disc = placed((part){.distance = cylinder, .half = {12, 12, 6}, .radius = 12}, seed);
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
        part solid = {box,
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

static void fillets_stay_round(void)
{
    vxs_device_mesh *device_mesh = test_cpu_device_mesh();
    for (uint64_t radius = 2; radius <= 6; radius += 2) {
        part solid =
            placed((part){.distance = box, .half = {9, 8, 7}, .radius = (double)radius}, radius);
        test_surface sharp = test_surface_of(checked_mesh(sampled(device_mesh, &solid), true));
        /* As a sharp corner, the least of them would stand out by 1.46. */
        CHECK_NEAR(mesh_to_solid(&sharp, &solid), 0, 0.25);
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
            double value = -BAND;
            for (int side = 0; side < 3; side++) {
                double beyond = dot(planes[side], (double[]){at.x, at.y, at.z}) + planes[side][3];
                value = beyond > value ? beyond : value; /* fmax may give either zero */
            }
            double before = wedge ? (double)values[i] : BAND;
            bool changes = wedge % 2 ? -value > before : value < before;
            values[i] = (float)(!changes ? before : wedge % 2 ? -value : value);
        }
    }
    return values;
}

static void check_wedges(vxs_device_mesh *device_mesh, uint64_t first_seed, uint64_t count)
{
    vxs_box bounds = test_cube(-8, 7);
    size_t peaks = 0;
    for (uint64_t seed = first_seed; seed < first_seed + count; seed++) {
        test_context("seed %d", (int)seed);
        vxs_grid *grid = grid_of(device_mesh, random_wedges(bounds, seed), bounds);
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

static void noise_gives_manifolds(vxs_device_mesh *device_mesh)
{
    test_model *model = test_model_random(&(test_recipe){.seed = 3, .reach = 1, .active_tiles = 8});
    checked_mesh(test_model_grid(model, device_mesh), true);
}

TEST_MAIN(TEST(a_rotated_box_keeps_its_edges), TEST_PLAIN(parts_keep_their_edges_at_any_angle),
          TEST_PLAIN(boxes_in_line_with_the_voxels_keep_their_edges),
          TEST_PLAIN(spheres_are_left_as_they_are), TEST_PLAIN(fillets_stay_round),
          TEST(random_creases_give_the_same_bits), TEST_PLAIN(random_creases_give_manifolds),
          TEST_LARGE(noise_gives_manifolds))
