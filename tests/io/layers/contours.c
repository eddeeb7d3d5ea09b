/* Layers as SVG contours. */
#include "solids.h"

#include "ops/layers/loops.h"

#include <stdlib.h>

/* In the world, with y up. */
typedef struct side {
    double from[2], to[2];
    size_t loop;
} side;

typedef struct outline {
    side *sides;
    size_t count, loops;
} outline;

static outline load_outline(uint32_t layer)
{
    test_bytes file = load_layer(layer, "svg");
    outline read = {.sides = test_alloc(file.size / 4, sizeof(side))};
    char *at = (char *)file.data + test_offset_after(file, "<path d=\"");
    for (; *at == 'M'; read.loops++, at += 2) {
        size_t first = read.count;
        for (; *at != 'Z'; read.count++) {
            read.sides[read.count].from[0] = strtod(at + 1, &at);
            read.sides[read.count].from[1] = -strtod(at, &at);
            read.sides[read.count].loop = read.loops;
        }
        for (size_t i = first; i < read.count; i++) {
            memcpy(read.sides[i].to, read.sides[i + 1 < read.count ? i + 1 : first].from,
                   sizeof(double[2]));
        }
    }
    CHECK(*at == '"');
    return read;
}

/* Twice the triangle's area, which is positive if the point is to the left of the side. */
static double turn(const side *edge, const double point[2])
{
    return (edge->to[0] - edge->from[0]) * (point[1] - edge->from[1]) -
           (edge->to[1] - edge->from[1]) * (point[0] - edge->from[0]);
}

static double loop_area(const outline *read, size_t first)
{
    double area = 0;
    for (size_t i = first; i < read->count && read->sides[i].loop == read->sides[first].loop; i++) {
        area += turn(&read->sides[i], read->sides[first].from) / 2;
    }
    return area;
}

/* Of all the other loops, around the start of a side. */
static int winding(const outline *read, const side *own)
{
    int number = 0;
    for (const side *edge = read->sides; edge < read->sides + read->count; edge++) {
        int rise = (edge->to[1] > own->from[1]) - (edge->from[1] > own->from[1]);
        number += edge->loop != own->loop && rise * turn(edge, own->from) > 0 ? rise : 0;
    }
    return number;
}

static void check_no_crossing(const outline *read)
{
    for (const side *a = read->sides; a < read->sides + read->count; a++) {
        for (const side *b = read->sides; b < a; b++) {
            CHECK(turn(a, b->from) * turn(a, b->to) >= 0 || turn(b, a->from) * turn(b, a->to) >= 0);
        }
    }
}

/* Returns the volume. Both fill rules agree if the winding number is 0 or 1 everywhere. */
static double check_outlines(const vxs_layers_info *stack)
{
    double volume = 0;
    for (uint32_t layer = 0; layer < stack->count; layer++) {
        outline read = load_outline(layer);
        for (size_t i = 0; i < read.count; i++) {
            if (i == 0 || read.sides[i].loop != read.sides[i - 1].loop) {
                CHECK_EQUAL(winding(&read, &read.sides[i]), loop_area(&read, i) < 0);
                volume += loop_area(&read, i) * stack->cell[2];
            }
        }
        if (test_is_first_machine()) {
            check_no_crossing(&read);
        }
    }
    CHECK_NEAR(stack->volume / volume, 1, 1e-6);
    return volume;
}

static void a_box_has_four_corners(vxs_device_mesh *device_mesh)
{
    vxs_grid *box = box_of(device_mesh, 12.5, 8.5, 9, AT(20, 30, 0));
    vxs_layers_info stack = write_layers(box, "###.svg", LAYERS(.step.value = 3, .unit = 10));
    CHECK_NEAR(check_outlines(&stack), 12.5 * 8.5 * 9, 1e-3);
    outline read = load_outline(1);
    CHECK_EQUAL(read.count, 4);
    for (size_t i = 0; i < read.count; i++) {
        CHECK_NEAR(fabs(read.sides[i].from[0] - 20), 6.25, 1e-5);
        CHECK_NEAR(fabs(read.sides[i].from[1] - 30), 4.25, 1e-5);
    }
    test_offset_after(load_layer(0, "svg"),
                      "width=\"150mm\" height=\"110mm\" viewBox=\"12.5 -35.5 15 11\"");
    CHECK_STRING(test_take_warnings(), "");
    write_layers(box, "###.svg", LAYERS(.step.value = 4));
    CHECK(strstr(test_take_warnings(), "hold 11% less than the solid"));
}

static void a_turned_box_has_no_points_on_its_sides(vxs_device_mesh *device_mesh)
{
    vxs_grid *box = moved(box_of(device_mesh, 12.4, 10.6, 8.8, AT(0, 0, 0)),
                          &SIZED(vxs_motion, .scale = {1, 1, 1}, .rotate = {35, 25, 10}));
    vxs_layers_info stack = write_layers(box, "###.svg", LAYERS(.step.value = 1));
    CHECK_NEAR(check_outlines(&stack) / (12.4 * 10.6 * 8.8), 1, 0.005);
    for (uint32_t layer = 0; layer < stack.count; layer++) {
        CHECK(load_outline(layer).count <= 6);
    }
}

static void thin_solids_keep_their_volume(vxs_device_mesh *device_mesh)
{
    for (int i = 0; i < THIN_SOLIDS; i++) {
        test_context("solid %d", i);
        solid thin = thin_solid(device_mesh, i);
        vxs_layers_info stack =
            write_layers(thin.grid, "###.svg", LAYERS(.step.value = i ? 0.5 : 0.25));
        CHECK_NEAR(check_outlines(&stack) / thin.volume, 1, 0.005);
    }
}

/* Many values are 0 or nearly so, which brings walls as close as the mesh lets them come. */
static vxs_grid *make_noise(vxs_device_mesh *device_mesh, uint64_t seed)
{
    enum { SIDE = 9, COUNT = SIDE * SIDE * SIDE };
    const float choices[] = {-1, -0.4F, -1e-4F, -1e-4F, 0, 1e-4F, 0.3F, 1}, background = 3;
    test_random random = {seed};
    float *values = test_alloc(COUNT, sizeof *values);
    for (size_t i = 0; i < COUNT; i++) {
        values[i] = choices[test_random_int(&random, 0, 7)];
    }
    return MAKE_GRID(
        vxs_grid_from_dense, device_mesh,
        &SIZED(vxs_grid_desc, .grid_class = VXS_CLASS_LEVEL_SET, .background = &background),
        &SIZED(vxs_dense, .box = {{-4, -4, -4}, {4, 4, 4}}), values);
}

static void noise_never_crosses(vxs_device_mesh *device_mesh)
{
    for (uint64_t seed = 1; seed <= 2; seed++) {
        /* The cuts pass through the planes of voxels, or nearly. */
        vxs_layers_info stack =
            write_layers(make_noise(device_mesh, seed), "###.svg",
                         LAYERS(.step.value = 1, .has_base = true, .plain = seed == 1,
                                .base = {0, 0, -5.5 - 1.0 / 256 + (seed == 1 ? 0 : 3e-4)}));
        check_outlines(&stack);
    }
}

/* The square's top bulges by less than the tolerance, and a hole's tip reaches into the bulge. */
static void a_chord_does_not_pass_another_point(void)
{
    vxsi_loop_point points[] = {{.x = 0},
                                {.x = 1000},
                                {.x = 1000, .y = 1000},
                                {.x = 500, .y = 1008},
                                {.y = 1000},
                                {.x = 3, .y = 500},
                                {.closes = true},
                                {.x = 400, .y = 500},
                                {.x = 500, .y = 1004},
                                {.x = 600, .y = 500},
                                {.x = 400, .y = 500, .closes = true}};
    CHECK_OK(vxsi_simplify_loops(&(vxsi_loops){points, TEST_COUNT(points)}, 10));
    for (size_t i = 0; i < TEST_COUNT(points); i++) {
        CHECK_EQUAL(points[i].is_kept, i != 5);
    }
}

TEST_MAIN(TEST(a_box_has_four_corners), TEST(a_turned_box_has_no_points_on_its_sides),
          TEST(thin_solids_keep_their_volume), TEST(noise_never_crosses),
          TEST_PLAIN(a_chord_does_not_pass_another_point))
