/* Known solids, damaged at random, keep their volume, their area and their number of pieces. */
#include "conversion.h"

enum {
    CRACKS = 1,
    FLIPS = 2,
    DOUBLING = 4,
    SECOND_SIDES = 8,
    OVERLAPS = 16,
    HOLES = 32,
    T_JUNCTIONS = 64,
    EVERY_DAMAGE = 127
};

enum { BOX, HOLLOW_BOX, OVERLAPPING, TOUCHING, APART, TORUS, CYLINDER, SOLID_COUNT };

typedef struct known_solid {
    const soup *shells[2]; /* the second may be NULL */
    const soup *boundary;
    uint64_t pieces;
    point deep; /* at least five voxels inside */
} known_solid;

static known_solid one_shell(const soup *shell, point deep)
{
    return (known_solid){{shell}, shell, 1, deep};
}

static known_solid box_and(const soup *box, point low, point high, uint64_t pieces)
{
    const soup *parts[] = {box, soup_box(low, high)};
    return (known_solid){{parts[0], parts[1]}, soup_exposed(parts, 2), pieces, {-9, -8, -7}};
}

static known_solid solid_of(int kind)
{
    const soup *box = soup_box(POINT(-24, -20, -18), POINT(24, 20, 18));
    const soup *cavity = soup_inside_out(soup_box(POINT(-12, -12, -10), POINT(14, 12, 10)));
    switch (kind) {
    case HOLLOW_BOX:
        return (known_solid){{box, cavity}, soup_joined(box, cavity), 1, {-18, 0, 0}};
    case OVERLAPPING:
        return box_and(box, POINT(5, -6, -4), POINT(42, 31, 30), 1);
    case TOUCHING:
        return box_and(box, POINT(24, -20, -11), POINT(54, 12, 25), 1);
    case APART:
        return box_and(box, POINT(28, -16, -15), POINT(62, 18, 20), 2);
    case TORUS:
        return one_shell(soup_torus(24, 11, 24), POINT(24, 0, 0));
    case CYLINDER:
        return one_shell(soup_cylinder(20, -22, 22, 32), POINT(3, 2, 1));
    default:
        return one_shell(box, POINT(3, 2, 1));
    }
}

/* The face becomes a frame around a hole that reaches up to two voxels from its centre. */
static void pierce(soup *shell, size_t face, test_random *random)
{
    triangle rim = shell->faces[face];
    point centre = triangle_centre(&rim);
    double reach = test_random_real(random, 0.2, 2);
    point hole[3];
    for (int k = 0; k < 3; k++) {
        double share = fmin(0.7, reach / norm(minus(rim.corners[k], centre)));
        hole[k] = between(centre, rim.corners[k], share);
    }
    shell->faces[face] = shell->faces[--shell->count];
    for (int k = 0; k < 3; k++) {
        soup_add_quad(shell, rim.corners[k], rim.corners[(k + 1) % 3], hole[(k + 1) % 3], hole[k]);
    }
}

static soup *pierced(const soup *shell, test_random *random)
{
    soup *made = soup_copy(shell);
    for (int holes = test_random_int(random, 1, 4); holes > 0; holes--) {
        pierce(made, test_random_bits(random) % made->count, random);
    }
    return made;
}

/* Of all the faces or a run of them, and maybe with other triangles. */
static soup *random_copy(const soup *shell, test_random *random)
{
    size_t first = test_random_int(random, 0, 1) ? test_random_bits(random) % shell->count : 0;
    soup *copy = soup_part(shell, first, shell->count - first);
    return test_random_int(random, 0, 1) ? soup_subdivided(copy) : copy;
}

/* Less than half of a shell is turned, or nothing would tell a cavity from a part. */
static soup *damaged_shell(const soup *shell, unsigned damage, test_random *random)
{
    soup *made = damage & HOLES ? pierced(shell, random) : soup_copy(shell);
    made = damage & T_JUNCTIONS ? soup_with_t_junctions(made, random) : made;
    double reach = damage & CRACKS ? pow(10, test_random_real(random, -3, -1)) : 0;
    size_t regions = (size_t)test_random_int(random, 1, 4);
    made = soup_cracked(made, regions, reach, damage & FLIPS ? 0.35 : 0, random);
    const soup *single = soup_copy(made);
    if (damage & DOUBLING) {
        soup_append(made, random_copy(single, random));
    }
    if (damage & SECOND_SIDES) {
        soup_append(made, soup_inside_out(random_copy(single, random)));
    }
    return made;
}

static soup *damaged(const known_solid *solid, unsigned damage, test_random *random)
{
    soup *made = soup_empty();
    for (size_t i = 0; i < TEST_COUNT(solid->shells) && solid->shells[i]; i++) {
        soup_append(made, damaged_shell(solid->shells[i], damage, random));
    }
    for (int i = 0; i < (damage & OVERLAPS ? 2 : 0); i++) {
        soup_append(made, soup_moved(soup_spun(soup_cube(5), random), solid->deep));
    }
    return test_random_int(random, 0, 2) ? soup_spun(made, random) : made;
}

static void check_damage(vxs_device_mesh *device_mesh, int kind, unsigned damage, uint64_t seed)
{
    test_context("solid %d, damage %u, seed %d", kind, damage, (int)seed);
    known_solid solid = solid_of(kind);
    vxs_grid *grid = convert(device_mesh, damaged(&solid, damage, &(test_random){seed}));
    CHECK_VOLUME(grid, soup_volume(solid.boundary));
    CHECK_AREA(grid, soup_area(solid.boundary));
    CHECK_EQUAL(piece_count(grid), solid.pieces);
}

static void every_damage_at_once_is_repaired(vxs_device_mesh *device_mesh)
{
    check_damage(device_mesh, OVERLAPPING, EVERY_DAMAGE, 1);
}

/* The counts of solids and of mixes have no common factor, so 896 seeds give every pairing. */
static void any_mix_of_damage_is_repaired(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    for (uint64_t seed = 0; seed <= EVERY_DAMAGE; seed++) {
        check_damage(device_mesh, (int)(seed % SOLID_COUNT), seed & EVERY_DAMAGE, seed);
    }
}

/* Their cracks leave a gap between them, and in some of these it holds a plane of voxels. */
static void cracked_parts_that_touch_stay_one(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    const uint64_t seeds[] = {185, 269, 353, 423, 619, 745};
    for (size_t i = 0; i < TEST_COUNT(seeds); i++) {
        check_damage(device_mesh, TOUCHING, seeds[i] % T_JUNCTIONS, seeds[i]);
        check_damage(device_mesh, TOUCHING, CRACKS | FLIPS | T_JUNCTIONS, seeds[i]);
    }
}

/* Each course is shifted by half a brick, so some faces are half buried. */
static void a_wall_of_damaged_bricks_is_one_solid(vxs_device_mesh *device_mesh)
{
    const unsigned damages[] = {T_JUNCTIONS, FLIPS, T_JUNCTIONS | FLIPS, T_JUNCTIONS | CRACKS};
    for (size_t i = 0; i < TEST_COUNT(damages); i++) {
        test_context("damage %u", damages[i]);
        test_random random = {i};
        soup *wall = soup_empty();
        for (int brick = 0; brick < 18; brick++) {
            int course = brick / 6;
            int layer = brick / 3 % 2;
            point low = POINT(12 * (brick % 3) + 6 * (course % 2), 12 * layer, 12 * course);
            soup_append(wall, damaged_shell(soup_box(low, plus(low, POINT(12, 12, 12))), damages[i],
                                            &random));
        }
        vxs_grid *grid = convert(device_mesh, soup_tilted(wall, 0.4));
        CHECK_VOLUME(grid, 18 * 12 * 12 * 12);
        CHECK_AREA(grid, 2 * (36 * 36 + 36 * 24 + 42 * 24 + 6 * 24));
        CHECK_EQUAL(piece_count(grid), 1);
    }
}

/* A side is nearer to those across the wall or the gap than to the ends of its own partners. */
static void t_junctions_are_not_welded_across_a_wall_or_a_gap(vxs_device_mesh *device_mesh)
{
    const soup *shapes[] = {soup_box(POINT(0, 0, -0.4), POINT(40, 40, 0.4)),
                            soup_joined(soup_box(POINT(0, 0, 0), POINT(19.6, 20, 20)),
                                        soup_box(POINT(20.4, 0, 0), POINT(40, 20, 20)))};
    for (uint64_t seed = 0; seed < 8; seed++) {
        test_context("seed %d", (int)seed);
        test_random random = {seed};
        const soup *shape = shapes[seed % 2];
        soup *cut = soup_with_t_junctions(shape, &random);
        vxs_grid *grid =
            convert(device_mesh, soup_cracked(cut, 1, seed < 4 ? 0 : 0.002, 0, &random));
        CHECK_VOLUME(grid, test_measures(convert(device_mesh, shape)).volume);
        CHECK_EQUAL(piece_count(grid), 1 + seed % 2);
    }
}

TEST_MAIN(TEST(a_wall_of_damaged_bricks_is_one_solid),
          TEST(t_junctions_are_not_welded_across_a_wall_or_a_gap),
          TEST_HEAVY(cracked_parts_that_touch_stay_one), TEST(every_damage_at_once_is_repaired),
          TEST_HEAVY(any_mix_of_damage_is_repaired))
