/* NCCL that works, is missing, fails and hangs. */
#include "job.h"

enum { LEAVES = 12 };

/* The simulator's hangs last for ever, so any deadline gives the same outcome. */
static const double short_timeout = 0.02;

static const sim_control *simulate_nccl(const char *settings)
{
#ifndef HAVE_NCCL
    test_skip("this build has no NCCL");
#endif
    return test_simulate(settings);
}

static void communicators_are_made_once_and_only_when_needed(void)
{
    const sim_control *sim = simulate_nccl("gpus=3");
    vxs_device_mesh *gpus = MAKE_GPUS(.split = 2);
    test_make_array(gpus, MIB, 1, NULL);
    CHECK_EQUAL(sim->counters().communicators, 0);
    test_check_job(gpus, LEAVES);
    CHECK(sim->counters().collectives > 0);
    void *ranks[6];
    for (uint32_t device = 0; device < 6; device++) {
        CHECK_OK(vxs_device_mesh_communicator(gpus, device, &ranks[device]));
        CHECK(device == 0 || (ranks[device] == ranks[device - 1]) == device % 2);
    }
    CHECK_EQUAL(sim->counters().communicators, 3);
    test_end_simulation();
    CHECK_EQUAL(sim->counters().aborts, 0);
}

static void copies_never_start_nccl(void)
{
    const sim_control *sim = test_simulate("gpus=3");
    test_check_job(MAKE_GPUS(.reductions = VXS_REDUCTIONS_COPIES), LEAVES);
    CHECK_EQUAL(sim->counters().communicators, 0);
}

static void missing_nccl_matters_only_if_asked_for(void)
{
    test_simulate("gpus=2,nccl=missing");
    vxs_device_mesh_options options = GPU_OPTIONS(.reductions = VXS_REDUCTIONS_NCCL);
    vxs_device_mesh *gpus = NULL;
    CHECK_ERROR(vxs_device_mesh_create(&options, &gpus), VXS_ERROR_UNSUPPORTED, "NCCL");
    gpus = MAKE_GPUS();
    void *communicator = NULL;
    CHECK_ERROR(vxs_device_mesh_communicator(gpus, 0, &communicator), VXS_ERROR_UNSUPPORTED,
                "NCCL");
    test_check_job(gpus, LEAVES);
    CHECK_EQUAL(test_warned.count, 0);
}

static void a_bad_start_falls_back_unless_nccl_was_asked_for(void)
{
    /* Ranks connect only at their first collective. */
    static const char *const machines[] = {"gpus=3,nccl=fails-init", "gpus=3,nccl=hangs-init",
                                           "gpus=3,nccl=fails-collective",
                                           "gpus=3,nccl=hangs-collective"};
    for (size_t i = 0; i < TEST_COUNT(machines); i++) {
        const sim_control *sim = simulate_nccl(machines[i]);
        double timeout = strstr(machines[i], "hangs") ? short_timeout : 0;
        vxs_device_mesh *gpus = MAKE_GPUS(.collective_timeout = timeout);
        test_check_job(gpus, LEAVES);
        CHECK_EQUAL(test_describe(gpus).reductions, VXS_REDUCTIONS_COPIES);
        CHECK_EQUAL(test_warned.count, 1);
        CHECK(strstr(test_warned.latest, "reductions will use copies"));
        CHECK_EQUAL(sim->counters().aborts, 3);

        uint64_t fingerprint = 0;
        gpus = MAKE_GPUS(.collective_timeout = timeout, .reductions = VXS_REDUCTIONS_NCCL);
        CHECK_ERROR(test_job(gpus, LEAVES, &fingerprint), VXS_ERROR_DEVICE, "NCCL");
    }
}

static void check_collective_is_aborted(const char *settings, double timeout, const char *cause)
{
    const sim_control *sim = simulate_nccl(settings);
    vxs_device_mesh *gpus = MAKE_GPUS(.collective_timeout = timeout);
    const test_model *model = test_mixed_model(1, 1);
    vxs_grid *grid = test_model_grid(model, gpus);
    CHECK_ERROR(vxs_grid_statistics(grid, &SIZED(vxs_statistics, .leaves = 0)), VXS_ERROR_DEVICE,
                cause);
    CHECK_EQUAL(sim->counters().aborts, 3);
    CHECK_OK(vxs_device_mesh_synchronize(gpus));
    const test_model *read = test_model_read(grid);
    CHECK_BYTES(read->values, model->values, model->leaf_count * LEAF_BYTES);
}

static void an_asynchronous_error_aborts_every_rank(void)
{
    check_collective_is_aborted("gpus=3,nccl=fails-collective,after=2", 0,
                                "simulated NCCL failure");
}

static void a_hanging_collective_is_aborted_at_the_deadline(void)
{
    check_collective_is_aborted("gpus=3,nccl=hangs-collective,after=2", short_timeout,
                                "did not finish within 0.02 s");
}

static void a_hanging_shutdown_is_aborted_too(void)
{
    const sim_control *sim = simulate_nccl("gpus=3,nccl=hangs-finalize");
    test_check_job(MAKE_GPUS(.collective_timeout = short_timeout), LEAVES);
    test_end_simulation();
    CHECK_EQUAL(sim->counters().aborts, 3);
}

TEST_MAIN(TEST_PLAIN(communicators_are_made_once_and_only_when_needed),
          TEST_PLAIN(copies_never_start_nccl), TEST_PLAIN(missing_nccl_matters_only_if_asked_for),
          TEST_PLAIN(a_bad_start_falls_back_unless_nccl_was_asked_for),
          TEST_PLAIN(an_asynchronous_error_aborts_every_rank),
          TEST_PLAIN(a_hanging_collective_is_aborted_at_the_deadline),
          TEST_PLAIN(a_hanging_shutdown_is_aborted_too))
