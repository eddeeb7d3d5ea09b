/* Fog along velocities that are stored only in places, or are very fast in some. */
#include "../../support/samples.h"
#include "../../view/fields.h"

enum { PUFF_RADIUS = 6 };

static double distance_from(vxs_double3 centre, vxs_double3 at)
{
    return hypot(hypot(at.x - centre.x, at.y - centre.y), at.z - centre.z);
}

static vxs_double3 point_of(vxs_coord at)
{
    return vxs_double3_of(at.x, at.y, at.z);
}

/* Noise in a ball, so that any blurring shows. */
static test_model *add_puff(test_model *fog, vxs_coord centre)
{
    test_random random = {7};
    vxs_box box = test_box_grown((vxs_box){centre, centre},
                                 vxs_coord_of(PUFF_RADIUS, PUFF_RADIUS, PUFF_RADIUS));
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        if (distance_from(point_of(centre), point_of(at)) <= PUFF_RADIUS) {
            test_model_set(fog, at, &(float){(float)test_random_real(&random, 0.5, 1)}, true);
        }
    }
    return fog;
}

static test_model *puff(void)
{
    return add_puff(test_float_model(0), vxs_coord_of(0, 0, 0));
}

/* One velocity, in the voxels whose centres are inside the puff. */
static test_model *wind_in_puff(vxs_grid_desc desc, vxs_double3 wind)
{
    static const vxs_transform unit = {.matrix = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    desc.struct_size = sizeof desc;
    desc.channels = 3;
    desc.transform = desc.transform ? desc.transform : &unit;
    test_model *flow = test_model_create(&desc);
    vxs_box box = test_cube(-16, 16);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        if (distance_from(vxs_double3_of(0, 0, 0),
                          test_to_world(flow->desc.transform, point_of(at))) <= PUFF_RADIUS) {
            test_model_set(flow, at, (float[]){(float)wind.x, (float)wind.y, (float)wind.z}, true);
        }
    }
    return flow;
}

static const test_model *advected(vxs_device_mesh *device_mesh, const test_model *fog,
                                  const test_model *flow, double time)
{
    vxs_grid *moved = MAKE_GRID(vxs_grid_advect, test_model_grid(fog, device_mesh),
                                test_model_grid(flow, device_mesh), time, NULL);
    test_record_grid(moved);
    return test_model_read(moved);
}

/* Within the box, the result is one trilinear sample of the fog. */
static void check_shifted_in(vxs_box box, const test_model *found, const test_model *fog,
                             vxs_double3 shift)
{
    for (size_t i = 0; i < test_box_volume(box) && test_is_first_machine(); i++) {
        vxs_coord at = test_box_coord(box, i);
        CHECK_NEAR(test_float_at(found, at),
                   test_model_sample(fog, 0, test_moved(point_of(at), -1, shift),
                                     VXS_INTERPOLATION_TRILINEAR, -1),
                   1e-5);
    }
}

static void check_puff_shifted(const test_model *found, vxs_double3 shift)
{
    vxs_coord centre = {(int32_t)shift.x, (int32_t)shift.y, (int32_t)shift.z};
    check_shifted_in(test_box_grown((vxs_box){centre, centre}, vxs_coord_of(9, 9, 9)), found,
                     puff(), shift);
}

static double mass_of(const test_model *fog)
{
    double mass = 0;
    for (size_t i = 0; i < fog->leaf_count * 512; i++) {
        mass += test_model_number(fog, fog->values + i * fog->value_size, 0);
    }
    return mass;
}

static void check_carried_whole(vxs_device_mesh *device_mesh, vxs_grid_desc desc, vxs_double3 wind,
                                double time)
{
    const test_model *found = advected(device_mesh, puff(), wind_in_puff(desc, wind), time);
    check_puff_shifted(found, test_moved(vxs_double3_of(0, 0, 0), time, wind));
    CHECK_NEAR(mass_of(found) / mass_of(puff()), 1, 1e-6);
}

static void smoke_leaves_the_stored_voxels(vxs_device_mesh *device_mesh)
{
    check_carried_whole(device_mesh, (vxs_grid_desc){0}, vxs_double3_of(32, 0, 0), 0.2);
    check_carried_whole(device_mesh, (vxs_grid_desc){0}, vxs_double3_of(3, -2, 1), -9.3);
}

static void the_velocity_may_have_other_voxels(vxs_device_mesh *device_mesh)
{
    static const vxs_transform transforms[] = {
        {.matrix = {{0, 2, 0.5, 0.3}, {3, 0, 0, -1}, {0, 1, 2, 0}}},
        {.matrix = {{0.5, 0, 0, 0.1}, {0, 0.75, 0, 0}, {0, 0, 0.5, 0}}},
        {.matrix = {{40, 0, 0, 0}, {0, 40, 0, 0}, {0, 0, 40, 0}}}};
    for (size_t i = 0; i < 2 * TEST_COUNT(transforms); i++) {
        test_context("case %zu", i);
        check_carried_whole(
            device_mesh,
            (vxs_grid_desc){.transform = &transforms[i / 2],
                            .grid_class = i % 4 % 3 ? VXS_CLASS_UNKNOWN : VXS_CLASS_STAGGERED},
            vxs_double3_of(-1, 0.5, 0.25), i % 2 ? 10.5 : 5.5);
    }
}

static void a_second_step_goes_on(vxs_device_mesh *device_mesh)
{
    const test_model *flow = wind_in_puff((vxs_grid_desc){0}, vxs_double3_of(1, 0, 0));
    const test_model *halfway = advected(device_mesh, puff(), flow, 5);
    check_puff_shifted(advected(device_mesh, halfway, flow, 5), vxs_double3_of(10, 0, 0));
}

static void smoke_far_from_any_velocity_stays(vxs_device_mesh *device_mesh)
{
    const test_model *fog = add_puff(puff(), vxs_coord_of(0, 30, 0));
    const test_model *found =
        advected(device_mesh, fog, wind_in_puff((vxs_grid_desc){0}, vxs_double3_of(1, 0, 0)), 20.5);
    check_puff_shifted(found, vxs_double3_of(20.5, 0, 0));
    check_shifted_in((vxs_box){{-9, 21, -9}, {30, 39, 9}}, found, fog, vxs_double3_of(0, 0, 0));
}

static void the_still_half_of_a_cloud_keeps_its_values(vxs_device_mesh *device_mesh)
{
    const test_model *fog = add_puff(puff(), vxs_coord_of(0, -8, 0));
    test_model *flow = test_model_create(&SIZED(vxs_grid_desc, .channels = 3));
    for (int32_t i = 0; i < 4; i++) {
        test_model_add_tile(flow, (vxs_tile){{i % 2 * -128, 0, i / 2 * -128}, 128, true},
                            (float[]){1, 0, 0});
    }
    const test_model *found = advected(device_mesh, fog, flow, 3.5);
    check_shifted_in((vxs_box){{-9, 0, -9}, {12, 9, 9}}, found, fog, vxs_double3_of(3.5, 0, 0));
    check_shifted_in((vxs_box){{-4, -15, -4}, {4, -2, 4}}, found, fog, vxs_double3_of(0, 0, 0));
}

/* Within the puff the air is still, and the wind carries nothing out of it. */
static void a_background_wind_is_not_replaced(vxs_device_mesh *device_mesh)
{
    const test_model *fog = add_puff(puff(), vxs_coord_of(0, 16, 0));
    const test_model *flow =
        wind_in_puff((vxs_grid_desc){.background = (float[]){1, 0, 0}}, vxs_double3_of(0, 0, 0));
    const test_model *found = advected(device_mesh, fog, flow, 12.5);
    check_shifted_in(test_cube(-3, 3), found, fog, vxs_double3_of(0, 0, 0));
    check_shifted_in((vxs_box){{-9, 9, -9}, {21, 25, 9}}, found, fog, vxs_double3_of(12.5, 0, 0));
}

static void one_fast_voxel_blurs_nothing_else(vxs_device_mesh *device_mesh)
{
    test_model *flow = wind_in_puff((vxs_grid_desc){0}, vxs_double3_of(2.5, 0, 0));
    test_model_set(flow, vxs_coord_of(0, -3, 0), (float[]){1e6F, 0, 0}, true);
    const test_model *found = advected(device_mesh, puff(), flow, 1);
    check_shifted_in((vxs_box){{-9, -2, -9}, {12, 9, 9}}, found, puff(), vxs_double3_of(2.5, 0, 0));
    CHECK_NEAR(mass_of(found) / mass_of(puff()), 1, 0.01);
}

/* The jet is one voxel wide, and takes its smoke far from all the rest. */
static void a_thin_jet_carries_its_smoke(vxs_device_mesh *device_mesh)
{
    test_model *flow = wind_in_puff((vxs_grid_desc){0}, vxs_double3_of(0, 0, 0));
    vxs_box pipe = {{-9, 0, -1}, {60, 2, 1}};
    for (size_t i = 0; i < test_box_volume(pipe); i++) {
        vxs_coord at = test_box_coord(pipe, i);
        test_model_set(flow, at, (float[]){at.y == 1 && at.z == 0 ? 50 : 0, 0, 0}, true);
    }
    const test_model *found = advected(device_mesh, puff(), flow, 1);
    check_shifted_in((vxs_box){{44, 1, 0}, {60, 1, 0}}, found, puff(), vxs_double3_of(50, 0, 0));
    check_shifted_in((vxs_box){{-9, -9, 1}, {9, 9, 9}}, found, puff(), vxs_double3_of(0, 0, 0));
}

/* Trilinear samples of a linear fog and velocity are exact, near the axis too. The 0 on the
 * axis is inactive, as from a dense file. */
static void a_whole_turn_brings_the_fog_back(vxs_device_mesh *device_mesh)
{
    test_model *fog = test_float_model(0);
    test_model *flow = test_model_create(&SIZED(vxs_grid_desc, .channels = 3));
    vxs_box box = {{-8, -8, 3}, {8, 8, 3}};
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        test_model_set(fog, at, &(float){(float)at.x}, true);
        test_model_set(flow, at, (float[]){(float)-at.y, (float)at.x, 0}, at.x || at.y);
    }
    const test_model *found = advected(device_mesh, fog, flow, 2 * acos(-1));
    for (int32_t x = -7; x <= 7; x++) {
        CHECK_NEAR(test_float_at(found, vxs_coord_of(x, 0, 3)), x, 0.1);
        CHECK_NEAR(test_float_at(found, vxs_coord_of(0, x, 3)), 0, 0.2);
    }
}

/* About the z axis, at an angular speed that depends on the squared radius. */
static test_model *vortex(double (*spin)(double), bool stores_zeros)
{
    test_model *flow = test_model_create(&SIZED(vxs_grid_desc, .channels = 3));
    vxs_box box = {{-24, -24, -8}, {24, 24, 7}};
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        float rate = (float)fmax(spin(at.x * at.x + at.y * at.y), 0);
        if (rate > 0 || stores_zeros) {
            test_model_set(flow, at, (float[]){(float)-at.y * rate, (float)at.x * rate, 0}, true);
        }
    }
    return flow;
}

/* It thins out over the last 3 voxels. */
static test_model *soft_puff(int32_t x)
{
    test_model *fog = test_float_model(0);
    vxs_box box = {{x - PUFF_RADIUS, -PUFF_RADIUS, -PUFF_RADIUS},
                   {x + PUFF_RADIUS, PUFF_RADIUS, PUFF_RADIUS}};
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        double depth = PUFF_RADIUS - distance_from(vxs_double3_of(x, 0, 0), point_of(at));
        if (depth > 0) {
            test_model_set(fog, at, &(float){(float)fmin(depth / 3, 1)}, true);
        }
    }
    return fog;
}

static double cored_spin(double square)
{
    return square < 100 ? 1 : 100 / square;
}

static double gaussian_spin(double square)
{
    return exp(-square / 200);
}

/* It ends at a radius of 16, where leaves end too. */
static double bounded_spin(double square)
{
    return 1 - square / 256;
}

static void check_mass_kept(vxs_device_mesh *device_mesh, const test_model *fog,
                            double (*spin)(double), double time)
{
    CHECK_NEAR(mass_of(advected(device_mesh, fog, vortex(spin, false), time)) / mass_of(fog), 1,
               0.01);
}

static void many_turns_keep_the_mass(vxs_device_mesh *device_mesh)
{
    check_mass_kept(device_mesh, puff(), cored_spin, 50);
}

static void filaments_thinner_than_a_voxel_keep_their_mass(vxs_device_mesh *device_mesh)
{
    check_mass_kept(device_mesh, soft_puff(14), gaussian_spin, 16);
}

static void a_vortex_that_dies_out_is_not_extended(vxs_device_mesh *device_mesh)
{
    const test_model *found = advected(device_mesh, soft_puff(-14), vortex(bounded_spin, false), 6);
    check_shifted_in(test_cube(-21, 21), found,
                     advected(device_mesh, soft_puff(-14), vortex(bounded_spin, true), 6),
                     vxs_double3_of(0, 0, 0));
    CHECK_NEAR(mass_of(found) / mass_of(soft_puff(-14)), 1, 0.01);
}

TEST_MAIN(TEST_LARGE(many_turns_keep_the_mass),
          TEST_LARGE(filaments_thinner_than_a_voxel_keep_their_mass),
          TEST(a_vortex_that_dies_out_is_not_extended), TEST(smoke_leaves_the_stored_voxels),
          TEST_LARGE(the_velocity_may_have_other_voxels), TEST(a_second_step_goes_on),
          TEST_LARGE(smoke_far_from_any_velocity_stays),
          TEST(the_still_half_of_a_cloud_keeps_its_values),
          TEST_LARGE(a_background_wind_is_not_replaced), TEST(one_fast_voxel_blurs_nothing_else),
          TEST_LARGE(a_thin_jet_carries_its_smoke), TEST_LARGE(a_whole_turn_brings_the_fog_back))
