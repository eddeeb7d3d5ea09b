/* The simulator catches the faults that it is there to catch. */
#include "job.h"

/* Releases all that the machine holds, and starts a blameless one for the case to end on. */
static void check_caught(const sim_control *sim, vxs_device_mesh *gpus, const char *words)
{
    vxs_device_mesh_release(gpus);
    const char *violation = sim->violation(true);
    CHECK_THAT(violation && strstr(violation, words),
               "expected \"%s\", and the simulator found: %s", words,
               violation ? violation : "nothing");
    CHECK(sim->configure(""));
}

static vxs_device_mesh *start(vxs_device_mesh_options options)
{
    vxs_device_mesh *gpus = NULL;
    CHECK_OK(vxs_device_mesh_create(&options, &gpus));
    return gpus;
}

static void a_job_is_caught_when_a_safeguard_is_dropped(void)
{
    static const struct {
        const char *settings;
        vxs_placement placement;
        const char *words;
    } faults[] = {
        {"drops=waits", VXS_PLACEMENT_PEER, "race"},
        {"drops=waits,p2p=none,seed=1", VXS_PLACEMENT_MANAGED, "race"},
        {"drops=grants", VXS_PLACEMENT_PEER, "no access grant"},
        {"drops=grants", VXS_PLACEMENT_MANAGED, "would migrate managed pages"},
    };
    for (size_t i = 0; i < TEST_COUNT(faults); i++) {
        const sim_control *sim = test_simulate(faults[i].settings);
        vxs_device_mesh_options options = GPU_OPTIONS(.placement = faults[i].placement);
        vxs_device_mesh *gpus = NULL;
        vxs_status status = vxs_device_mesh_create(&options, &gpus);
        status = status == VXS_OK ? test_job(gpus, 20, &(uint64_t){0}) : status;
        check_caught(sim, gpus, faults[i].words);
        CHECK(status != VXS_OK);
    }
}

static void do_nothing(void *unused)
{
    (void)unused;
}

typedef struct touch {
    int gpu;
    uint64_t offset, bytes;
    bool writes;
} touch;

/* Two kernels on streams that nothing orders, in an array on the first GPU. */
static void misplaced_and_unordered_kernels_are_caught(void)
{
    static const struct {
        touch first, second;
        const char *words;
    } faults[] = {
        {{0, 0, 64, true}, {1, 63, 1, false}, "reads what the application's kernel"},
        {{1, 0, 64, false}, {0, 0, 64, true}, "writes what the application's kernel"},
        {{0, 0, 1, true}, {0, 15, 1, true}, "race"},
        {{0, 0, 1, false}, {1, 0, 1, true}, "on GPU 1 writes memory of GPU 0"},
        {{0, 0, 1, false}, {2, 0, 1, false}, "without P2P"},
        {{0, 0, 1, false}, {0, MIB - 1, 2, false}, "neither mapped nor advised"},
        {{0, 0, 16, true}, {1, 16, 16, false}, "unmapped or freed while"},
    };
    for (size_t i = 0; i < TEST_COUNT(faults); i++) {
        const sim_control *sim = test_simulate("gpus=3,p2p=pairs");
        vxs_device_mesh *gpus = start(GPU_OPTIONS(.placement = VXS_PLACEMENT_PEER));
        vxs_array *array = NULL;
        vxs_segment segment = {.struct_size = sizeof segment};
        CHECK_OK(vxs_array_create(
            gpus, MIB, 1, &SIZED(vxs_array_options, .counts = (uint64_t[]){MIB, 0, 0}), &array));
        CHECK_OK(vxs_array_segment(array, 0, &segment));
        CHECK_EQUAL(*(unsigned char *)segment.data, 0xa5);
        for (int turn = 0; turn < 2; turn++) {
            touch use = turn ? faults[i].second : faults[i].first;
            vxsi_access access = {(char *)segment.data + use.offset, use.bytes, use.writes};
            sim->queue(turn ? sim->default_stream(use.gpu)
                            : test_device(gpus, (uint32_t)use.gpu).stream,
                       &(sim_user_work){do_nothing, NULL, &access, 1});
        }
        vxs_array_release(array);
        check_caught(sim, gpus, faults[i].words);
    }
}

static void a_leak_is_caught(void)
{
    const sim_control *sim = test_simulate("");
    vxs_device_mesh *gpus = start(GPU_OPTIONS());
    CHECK(!sim->violation(false));
    sim->violation(true);
    check_caught(sim, gpus, "leak");
}

TEST_MAIN(TEST_PLAIN(a_job_is_caught_when_a_safeguard_is_dropped),
          TEST_PLAIN(misplaced_and_unordered_kernels_are_caught), TEST_PLAIN(a_leak_is_caught))
