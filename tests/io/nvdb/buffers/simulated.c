/* Buffers on simulated GPUs, which run the application's work as late as they may. */
#include "buffers.h"

#include "../../../sim/job.h"

static const struct {
    const char *settings;
    uint32_t split;
} machines[] = {{"gpus=1", 1}, {"gpus=1,seed=2", 3}, {"gpus=3", 1}, {"gpus=2,p2p=none", 2}};

/* Stands for a kernel of the application's that fills its memory. */
static void copy_in(void *argument)
{
    const nvdb_buffer *pair = argument;
    memcpy(pair[0].data, pair[1].data, pair[0].size);
}

static void queue_copy(const sim_control *sim, void *stream, void *to, nvdb_buffer from)
{
    nvdb_buffer *pair = test_alloc(2, sizeof *pair);
    pair[0] = (nvdb_buffer){to, from.size};
    pair[1] = from;
    sim->queue(stream, &(sim_user_work){copy_in, pair, &(vxsi_access){to, from.size, true}, 1});
}

static void device_memory_is_used_after_the_callers_stream(void)
{
    nvdb_buffer expected = nvdb_export(nvdb_ball(test_make_cpu()), NULL, VXS_MEMORY_HOST, 0);
    nvdb_buffer zeros = {test_alloc(expected.size, 1), expected.size};
    for (size_t i = 0; i < TEST_COUNT(machines); i++) {
        const sim_control *sim = test_simulate(machines[i].settings);
        test_context("%s", machines[i].settings);
        vxs_device_mesh *gpus = MAKE_GPUS(.split = machines[i].split);
        vxs_grid *ball = nvdb_ball(gpus);
        void *stream = sim->default_stream(0);
        test_buffer out = test_buffer_create(gpus, VXS_MEMORY_DEVICE, NULL, expected.size);
        test_buffer in = test_buffer_create(gpus, VXS_MEMORY_DEVICE, NULL, expected.size);

        queue_copy(sim, stream, out.data, zeros);
        CHECK_OK(vxs_grid_to_nanovdb(
            ball, TO_NANOVDB(.memory = VXS_MEMORY_DEVICE, .stream = stream), out.size, out.data));
        CHECK_BYTES(test_buffer_read(out), expected.data, out.size);
        queue_copy(sim, stream, out.data, zeros);

        queue_copy(sim, stream, in.data, expected);
        vxs_grid *read = MAKE_GRID(vxs_grid_from_nanovdb, gpus, in.size, in.data,
                                   FROM_NANOVDB(.memory = VXS_MEMORY_DEVICE, .stream = stream));
        nvdb_check_same(read, ball);
    }
}

/* Each GPU takes its leaves in two runs. */
static void a_large_buffer_passes_through_in_runs(void)
{
    enum { LEAVES = 16000 };
    const vxs_to_nanovdb_options *options =
        TO_NANOVDB(.quantize = VXS_QUANTIZE_AUTO, .max_error = 1);
    test_model *model = test_float_model(0);
    for (int32_t i = 0; i < LEAVES; i++) {
        vxs_coord at = {i >> 8 << 3 & 127, (i >> 4 & 15) << 3, (i & 15) << 3};
        at.x += i >> 12 << 7;
        test_model_set(model, at, &(float){(float)i}, true);
        test_model_set(model, (vxs_coord){at.x, at.y, at.z + 1}, &(float){(float)(i % 5)}, true);
    }
    vxs_device_mesh *cpu = test_make_cpu();
    nvdb_buffer expected = nvdb_export(test_model_grid(model, cpu), options, VXS_MEMORY_HOST, 0);
    const test_model *decoded =
        test_model_read(MAKE_GRID(vxs_grid_from_nanovdb, cpu, expected.size, expected.data, NULL));

    test_simulate("gpus=2,p2p=none");
    vxs_device_mesh *gpus = MAKE_GPUS();
    nvdb_buffer found = nvdb_export(test_model_grid(model, gpus), options, VXS_MEMORY_HOST, 0);
    CHECK_EQUAL(found.size, expected.size);
    CHECK_BYTES(found.data, expected.data, found.size);
    const test_model *read =
        test_model_read(MAKE_GRID(vxs_grid_from_nanovdb, gpus, found.size, found.data, NULL));
    CHECK_EQUAL(read->leaf_count, LEAVES);
    CHECK_BYTES(read->values, decoded->values, (size_t)LEAVES * LEAF_BYTES);
}

TEST_MAIN(TEST_PLAIN(device_memory_is_used_after_the_callers_stream),
          TEST_PLAIN(a_large_buffer_passes_through_in_runs))
