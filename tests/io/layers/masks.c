/* Layers as PNG masks. zlib decodes them, and checks their sums. */
#include "solids.h"

#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

typedef struct mask {
    uint32_t width, height, per_metre[2];
    uint8_t *rows; /* each after a byte for its filter */
} mask;

static uint32_t big_endian(const uint8_t *at)
{
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

static void read_chunk(mask *image, const uint8_t *type, uint32_t size)
{
    const uint8_t *data = type + 4;
    CHECK_EQUAL(big_endian(data + size), crc32(0, type, size + 4));
    if (memcmp(type, "IHDR", 4) == 0) {
        *image = (mask){.width = big_endian(data), .height = big_endian(data + 4)};
        CHECK_BYTES(data + 8, "\10\0\0\0\0", 5);
    } else if (memcmp(type, "pHYs", 4) == 0) {
        image->per_metre[0] = big_endian(data);
        image->per_metre[1] = big_endian(data + 4);
    } else if (memcmp(type, "IDAT", 4) == 0) {
        uLongf expected = (image->width + 1UL) * image->height, found = expected;
        image->rows = test_alloc(expected, 1);
        CHECK_EQUAL(uncompress(image->rows, &found, data, size), Z_OK);
        CHECK_EQUAL(found, expected);
    }
}

static mask load_mask(const vxs_layers_info *stack, uint32_t layer)
{
    test_bytes file = load_layer(layer, "png");
    mask image = {0};
    for (size_t at = 8; at < file.size; at += 12 + big_endian(file.data + at)) {
        read_chunk(&image, file.data + at + 4, big_endian(file.data + at));
    }
    CHECK(image.rows && image.width == stack->width && image.height == stack->height);
    return image;
}

/* Gives the covered share of the cell with that least corner. */
typedef double coverage(const double least[3], const double cell[3], const void *context);

/* Returns the volume. */
static double check_masks(const vxs_layers_info *stack, coverage *expect, const void *context,
                          double greys)
{
    const double *cell = stack->cell;
    double sum = 0;
    for (uint32_t layer = 0; layer < stack->count; layer++) {
        mask image = load_mask(stack, layer);
        for (uint32_t i = 0; i < image.width * image.height; i++) {
            uint32_t x = i % image.width, row = i / image.width;
            const double least[3] = {stack->min[0] + x * cell[0],
                                     stack->min[1] + (image.height - 1 - row) * cell[1],
                                     stack->min[2] + layer * cell[2]};
            double grey = image.rows[i + row + 1];
            double expected =
                expect && test_is_first_machine() ? 255 * expect(least, cell, context) : grey;
            CHECK_THAT(fabs(grey - expected) <= greys, "layer %u, row %u, column %u is %g, not %g",
                       layer, row, x, grey, expected);
            sum += grey / 255;
        }
    }
    CHECK_NEAR(stack->volume / (sum * cell[0] * cell[1] * cell[2]), 1, 1e-9);
    return stack->volume;
}

/* The context is a box's least and greatest corners. */
static double box_share(const double least[3], const double cell[3], const void *context)
{
    const double *box = context;
    double share = 1;
    for (int axis = 0; axis < 3; axis++) {
        double end = fmin(least[axis] + cell[axis], box[3 + axis]);
        share *= fmax(end - fmax(least[axis], box[axis]), 0) / cell[axis];
    }
    return share;
}

/* The base is off its middle, so a mirrored or turned picture would fail. Its inside has tiles. */
static void a_box_covers_its_exact_share(vxs_device_mesh *device_mesh)
{
    const double corners[6] = {-15.15, -14.25, -15.4, 15.15, 14.25, 15.4};
    vxs_grid *box = box_of(device_mesh, 30.3, 28.5, 30.8, AT(0, 0, 0));
    vxs_layers_info stack = write_layers(
        box, "###.png",
        LAYERS(.step.value = 7, .pixel[0].value = 0.7, .pixel[1].value = 1.9, .width = 61,
               .height = 24, .has_base = true, .base = {3, -5, -24}, .unit = 10));
    CHECK_EQUAL(stack.count, 6);
    CHECK_NEAR(stack.min[0], 3 - 61 * 0.35, 1e-12);
    CHECK_NEAR(stack.min[1], -5 - 12 * 1.9, 1e-12);
    check_masks(&stack, box_share, corners, 0.51);
    CHECK_EQUAL(load_mask(&stack, 0).per_metre[0], 143);
    CHECK_EQUAL(load_mask(&stack, 0).per_metre[1], 53);
}

/* Its sides are at the plate's, and far longer than the longest match. */
static void fine_pixels_fill_the_plate(vxs_device_mesh *device_mesh)
{
    const double corners[6] = {-4.5, -3.5, -3.3, 4.5, 3.5, 3.3};
    vxs_layers_info stack =
        write_layers(box_of(device_mesh, 9, 7, 6.6, AT(0, 0, 0)), "###.png",
                     LAYERS(.step.value = 4, .pixel[0].value = 0.015, .pixel[1].value = 0.05,
                            .width = 600, .height = 140));
    CHECK_EQUAL(stack.count, 2);
    CHECK_NEAR(check_masks(&stack, box_share, corners, 0.51) / (9 * 7 * 6.6), 1, 0.001);
}

/* The length of a vertical line within a cell and the box, whose transform is the context. */
static double chord(const vxs_transform *transform, const double start[3], double height)
{
    const double halves[3] = {6.2, 5.3, 4.4}, end[3] = {start[0], start[1], start[2] + height};
    double a[3], b[3], from = 0, to = 1;
    vxs_transform_to_index(transform, start, a);
    vxs_transform_to_index(transform, end, b);
    for (int axis = 0; axis < 3; axis++) {
        double low = (-halves[axis] - a[axis]) / (b[axis] - a[axis]);
        double high = (halves[axis] - a[axis]) / (b[axis] - a[axis]);
        from = fmax(from, fmin(low, high));
        to = fmin(to, fmax(low, high));
    }
    return fmax(to - from, 0);
}

static double tilted_share(const double least[3], const double cell[3], const void *context)
{
    enum { LINES = 20 };
    double sum = 0;
    for (int i = 0; i < LINES; i++) {
        for (int j = 0; j < LINES; j++) {
            const double start[3] = {least[0] + cell[0] * (i + 0.5) / LINES,
                                     least[1] + cell[1] * (j + 0.5) / LINES, least[2]};
            sum += chord(context, start, cell[2]);
        }
    }
    return sum / (LINES * LINES);
}

static void slopes_cover_their_share(vxs_device_mesh *device_mesh)
{
    vxs_grid *box = moved(box_of(device_mesh, 12.4, 10.6, 8.8, AT(0, 0, 0)),
                          &SIZED(vxs_motion, .scale = {1, 1.5, -0.8}, .rotate = {35, 25, 10}));
    const double cells[][3] = {{0.6, 2, 3}, {3, 2.5, 0.9}};
    for (size_t i = 0; i < TEST_COUNT(cells); i++) {
        vxs_layers_info stack =
            write_layers(box, "###.png",
                         LAYERS(.pixel[0].value = cells[i][0], .pixel[1].value = cells[i][1],
                                .step.value = cells[i][2]));
        double volume = check_masks(&stack, tilted_share, test_grid_desc(box).transform, 1);
        CHECK_NEAR(volume / (12.4 * 10.6 * 8.8 * 1.2), 1, 0.0005);
    }
}

/* The first stack has more layers than a batch. */
static void thin_solids_keep_their_volume(vxs_device_mesh *device_mesh)
{
    const double steps[THIN_SOLIDS] = {0.25, 5, 3}, pixels[THIN_SOLIDS] = {4, 0.1, 0.8};
    for (int i = 0; i < THIN_SOLIDS; i++) {
        test_context("solid %d", i);
        solid thin = thin_solid(device_mesh, i);
        vxs_layers_info stack = write_layers(
            thin.grid, "###.png", LAYERS(.step.value = steps[i], .pixel[0].value = pixels[i]));
        CHECK_NEAR(check_masks(&stack, NULL, NULL, 0) / thin.volume, 1, 0.005);
    }
}

/* Its first batch is too large, and is begun again. */
static void a_large_plate_is_made_in_batches(vxs_device_mesh *device_mesh)
{
    vxs_layers_info stack = write_layers(
        box_of(device_mesh, 9, 7, 6.6, AT(0, 0, 0)), "###.png",
        LAYERS(.step.value = 0.2, .pixel[0].value = 0.5, .width = 20, .height = 65536));
    CHECK_EQUAL(stack.count, 33);
    CHECK_NEAR(stack.volume, 9 * 7 * 6.6, 1e-9);
    CHECK_EQUAL(load_mask(&stack, 32).rows[21 * 32768 + 10], 255);
}

static void impossible_stacks_are_refused(void)
{
    vxs_grid *box = box_of(test_cpu(1), 9, 7, 6.6, AT(0, 0, 0));
    const struct {
        const char *pattern, *words;
        const vxs_layers_options *options;
    } faults[] = {
        {"#.jpg", "must end in .png", LAYERS(.step.value = 1)},
        {"#/a.png", "needs a run of #", LAYERS(.step.value = 1)},
        {"#.png", "14 layers need ## in the name", LAYERS(.step.value = 0.5)},
        {"#.png", "above 0, not 0", LAYERS(.width = 9)},
        {"#.png", "not negative, not -1",
         LAYERS(.step.value = 1, .pixel[0].value = 1, .pixel[1].value = -1)},
        {"#.png", "needs 9 by 7 pixels", LAYERS(.step.value = 1, .width = 9, .height = 6)},
        {"#.png", "use larger pixels", LAYERS(.step.value = 1, .pixel[0].value = 1e-4)},
        {"#.png", "use a larger step", LAYERS(.step.value = 1e-9)},
        {"#.png", "out of range", LAYERS(.step.value = 1e300, .pixel[0].value = 1e300)},
        {"#.png", "reaches 3.3 below the base", LAYERS(.step.value = 1, .has_base = true)},
    };
    test_enter_folder();
    for (size_t i = 0; i < TEST_COUNT(faults); i++) {
        CHECK_ERROR(vxs_level_set_write_layers(box, faults[i].pattern, faults[i].options, NULL),
                    VXS_ERROR_ARGUMENT, faults[i].words);
    }
    CHECK_OK(vxs_layers_check("#.PNG", LAYERS(.step.value = 1)));
    CHECK_ERROR(vxs_layers_check("a.svg", LAYERS(.step.value = 1)), VXS_ERROR_ARGUMENT,
                "a run of #");
    CHECK_EQUAL(test_count_folder_entries(), 0);
}

static void check_untouched(test_bytes first, size_t entries)
{
    CHECK_EQUAL(test_count_folder_entries(), entries);
    CHECK_BYTES(test_load("000.png").data, first.data, first.size);
}

static void a_failure_leaves_the_older_stack(void)
{
    vxs_grid *box = box_of(test_cpu(2), 9, 7, 6.6, AT(0, 0, 0));
    write_layers(box, "###.png", LAYERS(.step.value = 1));
    test_bytes first = test_load("000.png");
    CHECK_ERROR(vxs_level_set_write_layers(box, "###.png", LAYERS(.step.value = 2), NULL),
                VXS_ERROR_IO, "an older layer 6");
    for (int reports = 1; reports <= 3; reports++) {
        int left = reports;
        CHECK_ERROR(
            vxs_level_set_write_layers(
                box, "###.png", LAYERS(.step.value = 0.1, .progress = test_countdown(&left)), NULL),
            VXS_ERROR_CANCELLED, "");
        check_untouched(first, 7);
    }
    CHECK(mkdir("065.png", 0700) == 0);
    CHECK_ERROR(vxs_level_set_write_layers(box, "###.png", LAYERS(.step.value = 0.1), NULL),
                VXS_ERROR_IO, "layer 65: cannot write");
    CHECK(rmdir("065.png") == 0);
    check_untouched(first, 7);
}

TEST_MAIN(TEST(a_box_covers_its_exact_share), TEST(fine_pixels_fill_the_plate),
          TEST(slopes_cover_their_share), TEST(thin_solids_keep_their_volume),
          TEST_LARGE(a_large_plate_is_made_in_batches), TEST_PLAIN(impossible_stacks_are_refused),
          TEST_PLAIN(a_failure_leaves_the_older_stack))
