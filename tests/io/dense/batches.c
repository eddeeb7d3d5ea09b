/* Arrays of many batches, whose bricks are full, empty and partly so, and cut along each axis. */
#include "../../support/random.h"
#include "../files.h"

/* Slabs of zeros, of noise and of scattered voxels take turns along the longest axis. */
static float *make_values(vxs_box box, uint32_t channels, uint64_t seed)
{
    test_random random = {seed};
    float *values = test_alloc(test_box_volume(box) * channels, sizeof *values);
    float *next = values;
    for (int32_t x = 0; x <= box.max.x; x++) {
        for (int32_t y = 0; y <= box.max.y; y++) {
            for (int32_t z = 0; z <= box.max.z; z++, next += channels) {
                uint64_t bits = test_random_bits(&random);
                int32_t kind = (x / 37 + y / 301 + z / 83) % 3;
                if (kind == 0 || (kind == 1 && bits % 700 == 0)) {
                    next[bits % channels] = (float)(bits >> 60);
                }
            }
        }
    }
    return values;
}

static void check_through(vxs_grid *grid, vxs_box box, const char *name, vxs_codec codec)
{
    vxs_write_options options = SIZED(vxs_write_options, .codec = codec);
    test_context("%s, codec %d, up to %d, %d, %d", name, codec, box.max.x, box.max.y, box.max.z);
    CHECK_OK(vxs_file_write_grids(name, 1, &grid, &options));
    vxs_grid *copy = test_read_grid(name, 0, vxs_grid_device_mesh(grid));
    test_record_grid(copy);
    vxs_difference difference = {.struct_size = sizeof difference};
    CHECK_OK(vxs_grid_compare(grid, copy, &difference));
    CHECK(difference.same_bits && !difference.states);
    CHECK_EQUAL(test_grid_statistics(copy).leaves, test_grid_statistics(grid).leaves);
}

static void try_box(vxs_device_mesh *device_mesh, vxs_coord last, uint32_t channels)
{
    vxs_box box = {.max = last};
    float *values = make_values(box, channels, (uint64_t)last.x);
    values[0] = values[test_box_volume(box) * channels - 1] = 1;
    vxs_grid *grid =
        MAKE_GRID(vxs_grid_from_dense, device_mesh, &SIZED(vxs_grid_desc, .channels = channels),
                  &SIZED(vxs_dense, .box = box), values);
    check_through(grid, box, "a.npy", VXS_CODEC_NONE);
    check_through(grid, box, "a.nrrd", VXS_CODEC_ZIP);
#ifdef HAVE_NIFTI
    check_through(grid, box, "a.nii", VXS_CODEC_NONE);
#endif
#ifdef HAVE_TIFF
    check_through(grid, box, "a.tif", channels == 1 ? VXS_CODEC_ZIP : VXS_CODEC_NONE);
#endif
}

static void a_scan_of_several_batches_survives(vxs_device_mesh *device_mesh)
{
    test_enter_folder();
    try_box(device_mesh, (vxs_coord){130, 100, 170}, 1);
}

static void long_and_flat_scans_survive(void)
{
    static const vxs_coord lasts[] = {{1100, 8, 16}, {16, 1100, 2}, {4, 5, 9000}, {400, 300, 0}};
    test_enter_folder();
    for (uint32_t i = 0; i < 2 * TEST_COUNT(lasts); i++) {
        try_box(test_cpu(1 + i % 3), lasts[i / 2], i % 2 ? 3 : 1);
    }
}

TEST_MAIN(TEST(a_scan_of_several_batches_survives), TEST_PLAIN(long_and_flat_scans_survive))
