/* More devices than one peer group holds. */
#include "job.h"

static void a_hundred_devices_give_the_bytes_of_one(void)
{
    static const char *const machines[] = {"gpus=4,granularity=32,seed=1",
                                           "gpus=4,granularity=32,p2p=pairs"};
    for (size_t i = 0; i < TEST_COUNT(machines); i++) {
        test_simulate(machines[i]);
        test_check_job(MAKE_GPUS(.split = 25), 250);
    }
}

static void peers_are_those_of_a_group_that_have_links(void)
{
    test_simulate("gpus=4,granularity=32,p2p=pairs");
    vxs_device_mesh *gpus = MAKE_GPUS(.split = 10);
    /* Devices 0 to 19 have links to each other, and so do 20 to 39. */
    static const struct {
        uint32_t device, first_peer, peers;
    } expected[] = {{0, 0, 0xfffe}, {17, 16, 0x000d}, {20, 16, 0xffe0}, {39, 32, 0x007f}};
    for (size_t i = 0; i < TEST_COUNT(expected); i++) {
        CHECK_EQUAL(test_device(gpus, expected[i].device).first_peer, expected[i].first_peer);
        CHECK_EQUAL(test_device(gpus, expected[i].device).peers, expected[i].peers);
    }
    vxs_view view = {.struct_size = sizeof view};
    CHECK_ERROR(vxs_grid_acquire_view(test_row_of_leaves(gpus, 80), 0, NULL, &view),
                VXS_ERROR_UNSUPPORTED, "no P2P to the leaves on device 16");
}

static vxs_array *word_on(vxs_device_mesh *gpus, uint32_t device)
{
    uint64_t counts[VXS_MAX_DEVICES] = {0};
    counts[device] = 1;
    return test_make_array(gpus, 1, sizeof(uint64_t), &SIZED(vxs_array_options, .counts = counts));
}

/* The simulator runs each copy as late as it may. */
static void a_write_waits_for_any_number_of_readers(void)
{
    enum { MOST = 63 };
    test_simulate("gpus=1,granularity=32");
    vxs_device_mesh *gpus = MAKE_GPUS(.split = MOST + 1);
    vxs_array *source = word_on(gpus, MOST), *copies[MOST];
    for (uint32_t d = 0; d < MOST; d++) {
        copies[d] = word_on(gpus, d);
    }
    for (uint64_t count = 1; count <= MOST; count++) {
        uint64_t word = 0;
        CHECK_OK(vxs_array_write(source, 0, 1, &count, VXS_MEMORY_HOST));
        for (size_t i = 0; i < count; i++) {
            CHECK_OK(vxs_array_copy(source, copies[i]));
        }
        CHECK_OK(vxs_array_write(source, 0, 1, &word, VXS_MEMORY_HOST));
        CHECK_OK(vxs_array_read(copies[count - 1], 0, 1, &word, VXS_MEMORY_HOST));
        CHECK_EQUAL(word, count);
    }
}

/* The second time, when the pool has its memory. */
static uint64_t calls_to_blur(uint32_t device_count, bool no_p2p)
{
    const sim_control *sim = test_simulate("gpus=1,granularity=32");
    vxs_device_mesh *gpus = MAKE_GPUS(.split = device_count, .no_p2p = no_p2p);
    vxs_grid *row = test_row_of_leaves(gpus, 2 * device_count);
    uint64_t before = 0;
    for (int run = 0; run < 2; run++) {
        vxs_grid *blurred = NULL;
        before = sim->counters().calls;
        CHECK_OK(vxs_grid_blur(row, (vxs_length){0.5, true}, NULL, &blurred));
        vxs_grid_release(blurred);
    }
    return sim->counters().calls - before;
}

static void twice_the_devices_take_twice_the_driver_calls(void)
{
    for (int no_p2p = 0; no_p2p < 2; no_p2p++) {
        double ratio = (double)calls_to_blur(112, no_p2p) / (double)calls_to_blur(56, no_p2p);
        CHECK_NEAR(ratio, 2, 0.1);
    }
}

TEST_MAIN(TEST_PLAIN(a_hundred_devices_give_the_bytes_of_one),
          TEST_PLAIN(peers_are_those_of_a_group_that_have_links),
          TEST_PLAIN(a_write_waits_for_any_number_of_readers),
          TEST_PLAIN(twice_the_devices_take_twice_the_driver_calls))
