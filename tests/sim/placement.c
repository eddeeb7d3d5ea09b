/* What a device mesh makes of each kind of machine. */
#include "job.h"

static void the_page_is_the_least_common_multiple(void)
{
    for (vxs_placement placement = VXS_PLACEMENT_PEER; placement <= VXS_PLACEMENT_MANAGED;
         placement++) {
        test_simulate("gpus=2,granularity=2048:3072");
        vxs_device_mesh *gpus = MAKE_GPUS(.placement = placement);
        CHECK_EQUAL(test_describe(gpus).page_bytes, 6 * MIB);
        vxs_array *array = test_make_array(gpus, 13 * MIB, 1, NULL);
        for (uint32_t device = 0; device < 2; device++) {
            vxs_segment segment = {.struct_size = sizeof segment};
            CHECK_OK(vxs_array_segment(array, device, &segment));
            CHECK_EQUAL((uintptr_t)segment.data % (6 * MIB), 0);
            CHECK_EQUAL(segment.bytes, 12 * MIB);
        }
    }
    vxs_device_mesh *first = MAKE_GPUS(.gpu_count = 1, .gpus = (int[]){0});
    CHECK_EQUAL(test_describe(first).page_bytes, 2 * MIB);
}

static void automatic_choices_suit_the_machine(void)
{
    static const struct {
        const char *settings;
        vxs_placement placement;
        vxs_reductions reductions;
        uint32_t peers_of_first;
    } machines[] = {
        {"gpus=1", VXS_PLACEMENT_PEER, VXS_REDUCTIONS_COPIES, 0},
        {"gpus=8", VXS_PLACEMENT_PEER, NCCL_IF_BUILT, 0xfe},
        {"gpus=3,nccl=missing", VXS_PLACEMENT_PEER, VXS_REDUCTIONS_COPIES, 6},
        {"gpus=2,p2p=pairs", VXS_PLACEMENT_PEER, NCCL_IF_BUILT, 2},
        {"gpus=4,p2p=pairs", VXS_PLACEMENT_PEER, NCCL_IF_BUILT, 2},
        {"gpus=2,p2p=none", VXS_PLACEMENT_PEER, NCCL_IF_BUILT, 0},
        {"gpus=2,p2p=none,lacks=vmm", VXS_PLACEMENT_MANAGED, NCCL_IF_BUILT, 0},
        {"gpus=2,lacks=vmm", VXS_PLACEMENT_MANAGED, NCCL_IF_BUILT, 2},
        {"gpus=2,lacks=host-pages", VXS_PLACEMENT_PEER, NCCL_IF_BUILT, 2},
    };
    for (size_t i = 0; i < TEST_COUNT(machines); i++) {
        const sim_control *sim = test_simulate(machines[i].settings);
        vxs_device_mesh *gpus = MAKE_GPUS();
        CHECK_EQUAL(test_describe(gpus).placement, machines[i].placement);
        CHECK_EQUAL(test_describe(gpus).reductions, machines[i].reductions);
        CHECK_EQUAL(test_device(gpus, 0).peers, machines[i].peers_of_first);
        test_check_job(gpus, 40);
        CHECK_EQUAL(sim->counters().managed_allocations > 0,
                    machines[i].placement == VXS_PLACEMENT_MANAGED);
        CHECK_EQUAL(test_warned.count, 0);
    }
}

static void chosen_gpus_keep_their_order_and_their_peers(void)
{
    const sim_control *sim = test_simulate("gpus=4,p2p=pairs,granularity=64:96");
    for (vxs_placement placement = VXS_PLACEMENT_PEER; placement <= VXS_PLACEMENT_MANAGED;
         placement++) {
        vxs_device_mesh *gpus =
            MAKE_GPUS(.placement = placement, .gpu_count = 3, .gpus = (int[]){3, 0, 2}, .split = 2);
        CHECK_EQUAL(test_device(gpus, 1).gpu, 3);
        CHECK_EQUAL(test_device(gpus, 1).peers, 0x31);
        CHECK_EQUAL(test_device(gpus, 2).peers, 0x08);
        test_check_job(gpus, 40);
    }
    CHECK_EQUAL(sim->counters().peak_bytes[1], 0);
}

static void segments_are_placed_and_opened_to_peers_only(void)
{
    for (vxs_placement placement = VXS_PLACEMENT_PEER; placement <= VXS_PLACEMENT_MANAGED;
         placement++) {
        const sim_control *sim = test_simulate("gpus=3,p2p=pairs,granularity=64:96");
        vxs_grid *grid = test_row_of_leaves(MAKE_GPUS(.placement = placement), 600);
        for (uint32_t device = 0; device < 3; device++) {
            vxs_segment segment = test_segment(grid, device);
            sim_piece piece = sim->piece_at(segment.data);
            CHECK(piece.data == segment.data && piece.bytes == segment.bytes);
            CHECK_EQUAL(piece.gpu, device);
            CHECK_EQUAL(piece.grants, device < 2 ? 3 : 4);
            CHECK_EQUAL(piece.managed, placement == VXS_PLACEMENT_MANAGED);
            CHECK_EQUAL(piece.prefetched, piece.managed);
        }
    }
}

static void each_gpu_has_its_own_managed_index(void)
{
    const sim_control *sim = test_simulate("gpus=3");
    vxs_device_mesh *gpus = MAKE_GPUS(.placement = VXS_PLACEMENT_MANAGED);
    vxs_grid *built = test_row_of_leaves(gpus, 2000);
    vxs_grid *grids[] = {built, MAKE_GRID(vxs_grid_dilate, built, 1, NULL),
                         test_model_grid(test_mixed_model(1, 1), gpus)};
    for (uint32_t i = 0; i < 3 * TEST_COUNT(grids); i++) {
        uint32_t device = i % 3;
        vxs_view view = {.struct_size = sizeof view};
        CHECK_OK(vxs_grid_acquire_view(grids[i / 3], device, NULL, &view));
        CHECK_OK(vxs_grid_release_view(grids[i / 3], device, NULL));
        const void *parts[] = {view.index.keys, view.index.words[0], view.index.words[1],
                               view.index.words[2]};
        for (size_t part = 0; part < TEST_COUNT(parts); part++) {
            test_context("grid %u, device %u, part %zu", i / 3, device, part);
            sim_piece piece = sim->piece_at(parts[part]);
            CHECK(piece.managed);
            CHECK_EQUAL(piece.gpu, device);
        }
    }
}

static void a_grid_moves_between_unlike_device_meshes(void)
{
    test_simulate("gpus=6,p2p=pairs,granularity=64:96:32,memory=64:2,seed=1");
    vxs_device_mesh *stops[] = {
        MAKE_GPUS(.placement = VXS_PLACEMENT_PEER, .gpu_count = 3, .gpus = (int[]){0, 1, 2}),
        MAKE_GPUS(.placement = VXS_PLACEMENT_MANAGED, .gpu_count = 2, .gpus = (int[]){4, 0}),
        MAKE_GPUS(.gpu_count = 1, .gpus = (int[]){5}, .split = 3, .device_memory = 256 * KIB),
        test_make_cpu()};
    const test_model *model = test_mixed_model(2, 3);
    vxs_grid *grid = test_model_grid(model, test_make_cpu());
    for (size_t i = 0; i < TEST_COUNT(stops); i++) {
        grid = MAKE_GRID(vxs_grid_copy, grid, stops[i], NULL);
        CHECK(vxs_grid_device_mesh(grid) == stops[i]);
        CHECK_OK(vxs_grid_validate(grid));
        test_check_grid(grid, model);
    }
}

static void unusable_gpus_are_refused_or_passed_over(void)
{
    static const struct {
        const char *settings;
        vxs_placement placement;
        const char *cause;
    } machines[] = {
        {"version=11080", VXS_PLACEMENT_AUTO, "too old: it runs CUDA 11.8"},
        {"gpus=0", VXS_PLACEMENT_AUTO, "no simulated device"},
        {"lacks=code", VXS_PLACEMENT_AUTO, "--with-cuda-arch"},
        {"lacks=vmm", VXS_PLACEMENT_PEER, "virtual memory management"},
        {"lacks=managed", VXS_PLACEMENT_MANAGED, "concurrent managed access"},
        {"lacks=vmm,lacks=managed", VXS_PLACEMENT_AUTO, "virtual memory management"},
    };
    for (size_t i = 0; i < TEST_COUNT(machines); i++) {
        test_simulate(machines[i].settings);
        vxs_device_mesh_options options = GPU_OPTIONS(.placement = machines[i].placement);
        vxs_device_mesh *refused = NULL;
        CHECK_ERROR(vxs_device_mesh_create(&options, &refused), VXS_ERROR_UNSUPPORTED,
                    machines[i].cause);
        CHECK(!refused);
        options.backend = VXS_BACKEND_AUTO;
        CHECK_EQUAL(test_describe(test_make_gpus(options)).backend, VXS_BACKEND_CPU);
        bool has_gpus = strcmp(machines[i].settings, "gpus=0") != 0;
        CHECK_EQUAL(strstr(test_warned.latest, machines[i].cause) != NULL, has_gpus);
    }
}

static void one_unsupported_gpu_is_left_out_unless_it_is_listed(void)
{
    static const char *const machines[] = {"gpus=3,unsupported=0", "gpus=3,unsupported=1",
                                           "gpus=3,unsupported=2"};
    for (int bad = 0; bad < 3; bad++) {
        test_simulate(machines[bad]);
        vxs_device_mesh *gpus = MAKE_GPUS(.split = 2);
        CHECK_EQUAL(test_describe(gpus).device_count, 4);
        CHECK_EQUAL(test_device(gpus, 0).gpu + test_device(gpus, 3).gpu, 3 - bad);
        CHECK_EQUAL(test_warned.count, 1);
        CHECK(strstr(test_warned.latest, "is not used: this build has no code"));
        test_check_job(gpus, 40);
        vxs_device_mesh_options listed = GPU_OPTIONS(.gpu_count = 3, .gpus = (int[]){0, 1, 2});
        CHECK_ERROR(vxs_device_mesh_create(&listed, &gpus), VXS_ERROR_UNSUPPORTED, "no code");
    }
}

static void a_gpu_is_listed_once_and_must_exist(void)
{
    test_simulate("gpus=2");
    vxs_device_mesh *refused = NULL;
    vxs_device_mesh_options options = GPU_OPTIONS(.gpu_count = 2, .gpus = (int[]){1, 1});
    CHECK_ERROR(vxs_device_mesh_create(&options, &refused), VXS_ERROR_ARGUMENT, "listed twice");
    options.gpus = (int[]){0, 2};
    CHECK_ERROR(vxs_device_mesh_create(&options, &refused), VXS_ERROR_ARGUMENT, "no GPU 2");
}

TEST_MAIN(TEST_PLAIN(the_page_is_the_least_common_multiple),
          TEST_PLAIN(automatic_choices_suit_the_machine),
          TEST_PLAIN(chosen_gpus_keep_their_order_and_their_peers),
          TEST_PLAIN(segments_are_placed_and_opened_to_peers_only),
          TEST_PLAIN(each_gpu_has_its_own_managed_index),
          TEST_PLAIN(a_grid_moves_between_unlike_device_meshes),
          TEST_PLAIN(unusable_gpus_are_refused_or_passed_over),
          TEST_PLAIN(one_unsupported_gpu_is_left_out_unless_it_is_listed),
          TEST_PLAIN(a_gpu_is_listed_once_and_must_exist))
