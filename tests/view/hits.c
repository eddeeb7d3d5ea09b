/* Surface hits, against exact spheres and against small steps through a model. */
#include "fields.h"

enum { RAYS = 1500 };

static const double RADIUS = 30;
static const double HIT_TOLERANCE = 0.05;

typedef struct ball {
    vxs_grid *grid;
    vxs_double3 center;
    double voxel;
} ball;

static ball make_ball(vxs_device_mesh *device_mesh, vxs_double3 center, double voxel)
{
    vxs_shape_options options =
        SIZED(vxs_shape_options, .voxel_size = voxel, .center = {center.x, center.y, center.z});
    return (ball){MAKE_GRID(vxs_shape_sphere, device_mesh, RADIUS * voxel, &options), center,
                  voxel};
}

static vxs_hit *cast(const vxs_grid *grid, const vxs_ray *rays, size_t count, float iso)
{
    vxs_hit *hits = test_alloc(count, sizeof *hits);
    CHECK_OK(vxs_grid_cast_rays(grid, count, rays, &SIZED(vxs_ray_options, .iso = iso), hits));
    test_record_bytes(hits, count * sizeof *hits);
    return hits;
}

static double dot(vxs_double3 a, vxs_double3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

/* A ray that passes within the tolerance of the ball's rim may hit or miss. */
static void check_hit(const ball *target, vxs_ray ray, vxs_hit hit)
{
    double speed = test_length(ray.direction);
    vxs_double3 from = test_moved(ray.origin, -1, target->center);
    double closest_t = -dot(from, ray.direction) / speed / speed;
    double closest = test_length(test_moved(from, closest_t, ray.direction)) / target->voxel;
    bool inside = test_length(from) < RADIUS * target->voxel;
    if (!inside && (closest > RADIUS + HIT_TOLERANCE || closest_t < 0)) {
        CHECK_EQUAL(hit.crossing, VXS_CROSSING_NONE);
    } else if (closest < RADIUS - HIT_TOLERANCE || hit.crossing) {
        CHECK_EQUAL(hit.crossing, inside ? VXS_CROSSING_FROM_BELOW : VXS_CROSSING_FROM_ABOVE);
        vxs_double3 at = test_moved(from, hit.t, ray.direction);
        CHECK_NEAR(test_length(at) / target->voxel, RADIUS, HIT_TOLERANCE);
        if (closest < 0.9 * RADIUS) {
            double half_chord = sqrt(RADIUS * RADIUS - closest * closest);
            CHECK_NEAR((hit.t - closest_t) * speed / target->voxel,
                       inside ? half_chord : -half_chord, HIT_TOLERANCE);
        }
        vxs_double3 normal = vxs_double3_of(hit.normal.x, hit.normal.y, hit.normal.z);
        CHECK_NEAR(test_length(normal), 1, 1e-6);
        CHECK_NEAR(test_length(test_moved(normal, -1 / test_length(at), at)), 0, 1e-3);
    }
}

/* Each ray starts up to some voxels back from a point in or near the ball. Half of those points are
 * on the faces of voxels, or of leaves and larger nodes. */
static void check_rays_one_way(ball target, double nearest, double furthest)
{
    vxs_ray *rays = test_alloc(RAYS, sizeof *rays);
    test_random random = {7};
    for (size_t i = 0; i < RAYS; i++) {
        vxs_double3 through = test_moved(vxs_double3_of(0, 0, 0), 1 / target.voxel, target.center);
        through = test_moved(through, 1, test_random_point(&random, -RADIUS, RADIUS));
        if (i % 2) {
            double shift = (double)(i / 2 % 3) / 2;
            through =
                vxs_double3_of(8 * round(through.x / 8) - shift, 8 * round(through.y / 8) - shift,
                               8 * round(through.z / 8) - shift);
        }
        vxs_double3 direction = test_random_direction(&random);
        vxs_double3 origin =
            test_moved(through, -test_random_real(&random, nearest, furthest), direction);
        rays[i] = vxs_ray_of(test_moved(vxs_double3_of(0, 0, 0), target.voxel, origin), direction);
        rays[i].direction = test_moved(direction, (double)(i % 3) * 100, direction);
    }
    vxs_hit *hits = cast(target.grid, rays, RAYS, 0);
    size_t hit_count = 0;
    for (size_t i = 0; i < RAYS; i++) {
        double start = test_length(test_moved(rays[i].origin, -1, target.center)) / target.voxel;
        test_context("ray %zu", i);
        if (fabs(start - RADIUS) > HIT_TOLERANCE) {
            check_hit(&target, rays[i], hits[i]);
        }
        hit_count += hits[i].crossing != VXS_CROSSING_NONE;
    }
    CHECK(hit_count > RAYS / 2);
}

/* Without its class, a grid is traced by its segments. */
static void check_rays(ball target, double nearest, double furthest)
{
    vxs_grid_desc desc = test_grid_desc(target.grid);
    check_rays_one_way(target, nearest, furthest);
    desc.grid_class = VXS_CLASS_UNKNOWN;
    target.grid = MAKE_GRID(vxs_grid_relabel, target.grid, &desc);
    check_rays_one_way(target, nearest, furthest);
}

static void rays_from_outside_hit_a_sphere(vxs_device_mesh *device_mesh)
{
    check_rays(make_ball(device_mesh, vxs_double3_of(0.1, 0.2, -0.3), 0.25), 90, 9000);
}

static void rays_from_inside_and_nearby_hit_it(vxs_device_mesh *device_mesh)
{
    check_rays(make_ball(device_mesh, vxs_double3_of(128, 4096, -3), 1), 0, 20);
}

static void rays_from_a_trillion_voxels_away_hit_it(vxs_device_mesh *device_mesh)
{
    check_rays(make_ball(device_mesh, vxs_double3_of(0, 0, 0), 1e-6), 1e9, 1e12);
}

static void rays_hit_a_sphere_two_billion_voxels_out(vxs_device_mesh *device_mesh)
{
    check_rays(make_ball(device_mesh, vxs_double3_of(2e9, -2e9, 1e9 + 0.3), 1), 0, 200);
}

static void rays_cross_two_billion_voxels_between_spheres(vxs_device_mesh *device_mesh)
{
    ball first = make_ball(device_mesh, vxs_double3_of(-1e9, -0.7e9, 0.3e9), 1);
    ball second = make_ball(device_mesh, vxs_double3_of(1e9, 0.9e9, -0.2e9), 1);
    second.grid = MAKE_GRID(vxs_level_set_combine, first.grid, second.grid, VXS_CSG_UNION, NULL);
    vxs_ray rays[200];
    test_random random = {1};
    for (size_t i = 0; i < TEST_COUNT(rays); i++) {
        vxs_double3 origin = test_moved(first.center, 1, test_random_point(&random, 40, 9000));
        vxs_double3 to = test_moved(second.center, 1, test_random_point(&random, -RADIUS, RADIUS));
        rays[i] = vxs_ray_of(origin, test_moved(to, -1, origin));
    }
    vxs_hit *hits = cast(second.grid, rays, TEST_COUNT(rays), 0);
    for (size_t i = 0; i < TEST_COUNT(rays); i++) {
        check_hit(&second, rays[i], hits[i]);
    }
}

static void the_range_of_t_is_kept(vxs_device_mesh *device_mesh)
{
    const vxs_double3 origin = {-100, 0, 0};
    const vxs_double3 direction = {2, 0, 0};
    const vxs_ray rays[] = {
        {origin, direction, 0, 34.9},           {origin, direction, 0, 35.1},
        {origin, direction, 35.1, INFINITY},    {origin, direction, 65.1, INFINITY},
        {{100, 0, 0}, direction, -INFINITY, 0}, {origin, direction, 50, 20}};
    const double expected[] = {0, 35, 65, 0, -65, 0};
    vxs_hit *hits =
        cast(make_ball(device_mesh, vxs_double3_of(0, 0, 0), 1).grid, rays, TEST_COUNT(rays), 0);
    for (size_t i = 0; i < TEST_COUNT(rays); i++) {
        CHECK_NEAR(hits[i].t, expected[i], 1e-4);
        CHECK_EQUAL(hits[i].crossing != VXS_CROSSING_NONE, expected[i] != 0);
    }
}

static void rays_of_absurd_numbers_end(vxs_device_mesh *device_mesh)
{
    const double absurd[] = {NAN,  INFINITY, -INFINITY, 1e308, -1e308,
                             1e30, -1e19,    1e-320,    1e-25, 0};
    vxs_ray *rays = test_alloc(RAYS, sizeof *rays);
    bool *has_nan = test_alloc(RAYS, sizeof *has_nan);
    test_random random = {4};
    for (size_t i = 0; i < RAYS; i++) {
        double numbers[8] = {-50, 1, 2, 1, 0.01, -0.02, 0, 1000};
        for (size_t changes = 0; changes <= i % 4; changes++) {
            int32_t which = test_random_int(&random, 0, 7);
            numbers[which] = absurd[test_random_int(&random, 0, TEST_COUNT(absurd) - 1)];
        }
        for (size_t n = 0; n < 8; n++) {
            has_nan[i] |= isnan(numbers[n]) != 0;
        }
        memcpy(&rays[i], numbers, sizeof numbers);
    }
    vxs_hit *hits = cast(make_ball(device_mesh, vxs_double3_of(0, 0, 0), 1).grid, rays, RAYS, 0);
    for (size_t i = 0; i < RAYS; i++) {
        CHECK(!isnan(hits[i].t) && !(has_nan[i] && hits[i].crossing));
    }
}

static const vxs_transform sheared = {.matrix = {{0, 2, 0.5, 0}, {1, 0, 1, 0}, {0.25, 0, -1.5, 0}}};

static void check_first_crossings(vxs_device_mesh *device_mesh, const test_model *model)
{
    enum { COUNT = 150, STEPS = 1500 };
    vxs_ray *indexed = test_alloc(COUNT, sizeof *indexed);
    vxs_ray *rays = test_alloc(COUNT, sizeof *rays);
    test_random random = {6};
    for (size_t i = 0; i < COUNT; i++) {
        indexed[i] =
            (vxs_ray){test_random_point(&random, -24, 24), test_random_direction(&random), 0, 40};
        rays[i] = (vxs_ray){test_to_world(&sheared, indexed[i].origin),
                            test_to_world(&sheared, indexed[i].direction), 0, 40};
    }
    vxs_grid *grid = test_model_grid(model, device_mesh);
    for (int level = -1; level <= 1; level++) {
        float iso = 0.75F * (float)level;
        vxs_hit *hits = cast(grid, rays, COUNT, iso);
        for (size_t i = 0; i < COUNT && test_is_first_machine(); i++) {
            double end = hits[i].crossing ? hits[i].t : 40;
            double side = test_model_sample(model, 0, indexed[i].origin,
                                            VXS_INTERPOLATION_TRILINEAR, -1) < iso
                              ? -1
                              : 1;
            double value = 0;
            for (int step = 0; step <= STEPS; step++) {
                value = test_model_sample(model, 0, vxs_ray_at(indexed[i], end * step / STEPS),
                                          VXS_INTERPOLATION_TRILINEAR, -1);
                CHECK_THAT(side * (value - iso) > -1e-4, "ray %zu crossed %g at step %d", i,
                           (double)iso, step);
            }
            CHECK(!hits[i].crossing || fabs(value - iso) < 1e-4);
            CHECK(hits[i].crossing !=
                  (side < 0 ? VXS_CROSSING_FROM_ABOVE : VXS_CROSSING_FROM_BELOW));
        }
    }
}

/* Noise beside tiles of every size: nothing here is a distance, whatever its class says. */
static void the_first_crossing_of_any_field_is_found(vxs_device_mesh *device_mesh)
{
    test_model *model = test_model_random(&(test_recipe){
        .seed = 9, .active_tiles = 4096, .inactive_tiles = 128, .transform = &sheared});
    model->desc.grid_class = VXS_CLASS_LEVEL_SET;
    check_first_crossings(device_mesh, model);
}

/* Specks of a solid, none of which touches a tile, so the quick way applies. */
static void the_first_crossing_within_leaves_is_found(vxs_device_mesh *device_mesh)
{
    test_model *model = test_model_create(&SIZED(vxs_grid_desc, .grid_class = VXS_CLASS_LEVEL_SET,
                                                 .background = &(float){1}, .transform = &sheared));
    vxs_box box = test_cube(-15, 14);
    test_random random = {2};
    for (size_t i = 0; i < test_box_volume(box); i++) {
        float value = (float)test_random_real(&random, i % 29 ? 0.1 : -3, 1);
        test_model_set(model, test_box_coord(box, i), &value, true);
    }
    check_first_crossings(device_mesh, model);
}

/* Segments know nothing of the masks and slabs of the quick way. */
static void both_ways_agree_on_a_rough_solid(void)
{
    enum { COUNT = 60000 };
    test_model *model = test_model_create(&SIZED(vxs_grid_desc, .background = &(float){3}));
    vxs_box box = test_cube(-23, 22);
    test_random random = {5};
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        double bumps = sin(at.x * 0.7) * sin(at.z * 0.4) * at.y / 8 +
                       (at.x > 4 ? test_random_real(&random, -1, 1) : 0);
        float value = (float)fmin(test_length(vxs_double3_of(at.x, at.y, at.z)) - 17 + bumps, 3);
        test_model_set(model, at, &value, true);
    }
    vxs_device_mesh *device_mesh = test_cpu(2);
    const vxs_view *plain = test_view(test_model_grid(model, device_mesh));
    model->desc.grid_class = VXS_CLASS_LEVEL_SET;
    const vxs_view *quick = test_view(test_model_grid(model, device_mesh));
    CHECK(quick->cut_blocks && !plain->cut_blocks);
    for (int i = 0; i < COUNT; i++) {
        vxs_ray ray = {test_random_point(&random, -20, 20), test_random_direction(&random),
                       i % 2 ? -200 : 0, 100};
        vxs_hit hits[2];
        for (int way = 0; way < 2; way++) {
            hits[way] = vxs_ray_hit(way ? quick : plain, ray, 0);
        }
        test_context("ray %d", i);
        CHECK_EQUAL(hits[1].crossing, hits[0].crossing);
        CHECK_NEAR(hits[1].t, hits[0].t, 0.01);
    }
}

/* Its faces are on voxels, whose values are exactly 0, and some rays cross them at a slant of 1e-5.
 */
static void no_ray_slips_out_of_a_box(vxs_device_mesh *device_mesh)
{
    const double size[3] = {32, 32, 32};
    vxs_grid *box =
        MAKE_GRID(vxs_shape_box, device_mesh, size, &SIZED(vxs_shape_options, .voxel_size = 1));
    vxs_ray *rays = test_alloc(RAYS, sizeof *rays);
    test_random random = {3};
    for (size_t i = 0; i < RAYS; i++) {
        vxs_double3 origin = test_random_point(&random, -14, 14);
        rays[i] = vxs_ray_of(origin, test_random_direction(&random));
        if (i % 2) {
            rays[i].origin.y = copysign(16 - 1e-5, rays[i].origin.y);
            rays[i].direction.y = copysign(1e-5, rays[i].origin.y);
        }
    }
    vxs_hit *hits = cast(box, rays, RAYS, 0);
    for (size_t i = 0; i < RAYS; i++) {
        vxs_double3 at = vxs_ray_at(rays[i], hits[i].t);
        CHECK_EQUAL(hits[i].crossing, VXS_CROSSING_FROM_BELOW);
        CHECK_NEAR(fmax(fabs(at.x), fmax(fabs(at.y), fabs(at.z))), 16, HIT_TOLERANCE);
    }
}

TEST_MAIN(TEST_PLAIN(both_ways_agree_on_a_rough_solid), TEST(no_ray_slips_out_of_a_box),
          TEST(the_first_crossing_within_leaves_is_found), TEST(rays_from_outside_hit_a_sphere),
          TEST(rays_from_inside_and_nearby_hit_it), TEST(rays_from_a_trillion_voxels_away_hit_it),
          TEST(rays_hit_a_sphere_two_billion_voxels_out),
          TEST(rays_cross_two_billion_voxels_between_spheres), TEST(the_range_of_t_is_kept),
          TEST(rays_of_absurd_numbers_end), TEST(the_first_crossing_of_any_field_is_found))
