/* Links between GPUs that lie, run out or are absent, and uploads that are read late. */
#include "job.h"

#include "device/array.h"

enum { LEAVES = 60 };

static const vxs_placement placements[] = {VXS_PLACEMENT_PEER, VXS_PLACEMENT_MANAGED};

static void a_link_that_corrupts_data_is_found_and_avoided(void)
{
    static const char *const machines[] = {"gpus=3,corrupts=reads", "gpus=3,corrupts=copies"};
    for (size_t i = 0; i < 2 * TEST_COUNT(machines); i++) {
        test_simulate(machines[i / 2]);
        vxs_device_mesh *gpus = MAKE_GPUS(.placement = placements[i % 2], .split = 2);
        test_check_job(gpus, LEAVES);
        CHECK_EQUAL(test_device(gpus, 1).peers, 0x0d);
        CHECK_EQUAL(test_device(gpus, 4).peers, 0x20);
        CHECK_EQUAL(test_describe(gpus).reductions, VXS_REDUCTIONS_COPIES);
        CHECK_EQUAL(test_warned.count, 1);
        CHECK(strstr(test_warned.latest, "corrupts data between GPUs 0 and 2 (2 such pairs)"));

        vxs_device_mesh_options by_nccl = GPU_OPTIONS(.reductions = VXS_REDUCTIONS_NCCL);
        CHECK_ERROR(vxs_device_mesh_create(&by_nccl, &gpus), VXS_ERROR_UNSUPPORTED, "NCCL");
    }
}

static void no_p2p_uses_no_link_at_all(void)
{
    for (size_t i = 0; i < TEST_COUNT(placements); i++) {
        const sim_control *sim = test_simulate("gpus=3,corrupts=reads,corrupts=copies,seed=1");
        vxs_device_mesh *gpus = MAKE_GPUS(.placement = placements[i], .no_p2p = true);
        test_check_job(gpus, LEAVES);
        CHECK_EQUAL(sim->piece_at(test_segment(test_row_of_leaves(gpus, 600), 1).data).grants, 2);
        CHECK_EQUAL(sim->counters().peer_copies + sim->counters().communicators, 0);
        CHECK_EQUAL(test_warned.count, 0);
    }
}

static void past_the_limit_on_peers_neighbours_keep_their_links(void)
{
    for (size_t i = 0; i < TEST_COUNT(placements); i++) {
        test_simulate("gpus=6,peers=2");
        vxs_device_mesh *gpus = MAKE_GPUS(.placement = placements[i]);
        for (uint32_t device = 0; device < 6; device++) {
            CHECK_EQUAL(test_device(gpus, device).peers,
                        1U << (device + 1) % 6 | 1U << (device + 5) % 6);
        }
        test_check_job(gpus, LEAVES);
        CHECK_EQUAL(test_warned.count, 1);
        CHECK(strstr(test_warned.latest, "refuses 18 of the P2P links"));
    }
}

static void links_that_cannot_be_tried_are_not_used(void)
{
    test_simulate("gpus=2,memory=1:64,granularity=2048");
    vxs_device_mesh *gpus = MAKE_GPUS();
    CHECK(strstr(test_warned.latest, "too full to try P2P"));
    CHECK_EQUAL(test_device(gpus, 1).peers, 0);
    test_check_job(gpus, LEAVES);
}

/* Such a copy has many parts, and the halves of the relay are used again and again. */
static void a_long_copy_passes_through_the_host_whole(void)
{
    static const char *const machines[] = {"gpus=2,p2p=none", "gpus=2,p2p=none,seed=1",
                                           "gpus=2,p2p=none,lacks=vmm,pageable=late,seed=2"};
    for (size_t i = 0; i < TEST_COUNT(machines); i++) {
        test_simulate(machines[i]);
        vxs_link_info link = {.struct_size = sizeof link};
        CHECK_OK(vxs_device_mesh_check_link(MAKE_GPUS(), 0, 1, &link));
        CHECK(link.is_right && !link.is_direct && link.bytes_per_second > 0);
    }
}

static void a_check_tells_the_two_ways_of_a_link_apart(void)
{
    test_simulate("gpus=2,corrupts=large-copies");
    vxs_device_mesh *gpus = MAKE_GPUS();
    for (uint32_t reader = 0; reader < 2; reader++) {
        vxs_link_info link = {.struct_size = sizeof link};
        CHECK_OK(vxs_device_mesh_check_link(gpus, reader, 1 - reader, &link));
        CHECK(link.is_direct);
        CHECK_EQUAL(link.is_right, reader == 1);
    }
}

/* One buffer is filled afresh as soon as each run is queued. */
static vxs_status upload_runs(vxs_array *array, uint8_t *buffer, uint64_t run, int count)
{
    VXSI_ENTER(array->devices);
    for (int i = 0; i < count; i++) {
        VXSI_TRY(vxsi_array_put(array, (uint64_t)i * run, run,
                                vxsi_place_at(memset(buffer, i, run), 0, VXS_MEMORY_HOST)));
    }
    return VXS_OK;
}

static void a_pageable_source_is_free_at_once_though_it_is_read_late(void)
{
    enum { RUNS = 24 };
    static const uint64_t runs[] = {100 * KIB + 1, 300 * KIB}; /* through the ring, and past it */
    test_simulate("gpus=1,pageable=late");
    vxs_device_mesh *gpu = MAKE_GPUS();
    for (const uint64_t *run = runs; run < runs + TEST_COUNT(runs); run++) {
        vxs_array *array = test_make_array(gpu, RUNS * *run, 1, NULL);
        uint8_t *bytes = test_alloc(RUNS, *run);
        CHECK_OK(upload_runs(array, bytes, *run, RUNS));
        CHECK_OK(vxs_array_read(array, 0, RUNS * *run, bytes, VXS_MEMORY_HOST));
        for (uint64_t i = 0; i < RUNS * *run; i += KIB) {
            CHECK_EQUAL(bytes[i], i / *run);
        }
    }
}

TEST_MAIN(TEST_PLAIN(a_link_that_corrupts_data_is_found_and_avoided),
          TEST_PLAIN(no_p2p_uses_no_link_at_all),
          TEST_PLAIN(past_the_limit_on_peers_neighbours_keep_their_links),
          TEST_PLAIN(links_that_cannot_be_tried_are_not_used),
          TEST_PLAIN(a_long_copy_passes_through_the_host_whole),
          TEST_PLAIN(a_check_tells_the_two_ways_of_a_link_apart),
          TEST_PLAIN(a_pageable_source_is_free_at_once_though_it_is_read_late))
