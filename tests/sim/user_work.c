/* The application's own kernels and memory. The simulator runs them as late as it may. */
#include "job.h"

enum { GPUS = 3, LEAVES = 300, WORDS = 3 * 40000 };

typedef struct summing {
    vxs_view view;
    double sum;
} summing;

static void sum_row(void *argument)
{
    summing *job = argument;
    vxs_accessor accessor = vxs_accessor_of(&job->view);
    for (int32_t z = 0; z < 8 * LEAVES; z++) {
        job->sum += (double)vxs_accessor_float(&accessor, 0, (vxs_coord){0, 0, z});
    }
}

static void queue_sum(const sim_control *sim, void *stream, summing *job)
{
    const vxsi_span *span = &job->view.channels[0].leaves;
    vxsi_access reads[GPUS + 1] = {{job->view.index.keys, sizeof(uint64_t), false}};
    for (uint32_t d = 0; d < GPUS; d++) {
        uint64_t leaves = span->ends[d] - (d ? span->ends[d - 1] : 0);
        reads[d + 1] = (vxsi_access){span->bases[d], leaves * LEAF_BYTES, false};
    }
    sim->queue(stream, &(sim_user_work){sum_row, job, reads, TEST_COUNT(reads)});
}

static void a_view_follows_its_grid_and_holds_back_reuse(void)
{
    for (uint32_t device = 0; device < GPUS; device++) {
        const sim_control *sim = test_simulate("gpus=3");
        vxs_device_mesh *gpus = MAKE_GPUS();
        void *stream = sim->default_stream((int)device);
        vxs_grid *row = test_row_of_leaves(gpus, LEAVES);
        vxs_grid *viewed = NULL;
        summing *job = test_alloc(1, sizeof *job);
        CHECK_OK(vxs_grid_laplacian(row, NULL, &viewed));
        job->view.struct_size = sizeof job->view;
        CHECK_OK(vxs_grid_acquire_view(viewed, device, stream, &job->view));
        vxs_grid_release(viewed);
        queue_sum(sim, stream, job);
        CHECK_OK(vxs_grid_release_view(viewed, device, stream));
        CHECK_EXACT(job->sum, 0); /* it has not run yet */

        vxs_draft *draft = NULL;
        CHECK_OK(vxs_draft_from_grid(row, NULL, &draft));
        vxs_grid *successor = MAKE_GRID(vxs_draft_commit, draft);
        CHECK(test_segment(successor, 0).data == job->view.channels[0].leaves.bases[0]);
        CHECK_EXACT(test_grid_statistics(successor).mean[0], 1);
        CHECK_EXACT(job->sum, -6 * LEAVES);
    }
}

typedef struct probing {
    vxs_float3 *points;
    float *values;
    double sum;
} probing;

static void place_points(void *argument)
{
    for (int i = 0; i < LEAVES; i++) {
        ((probing *)argument)->points[i] = vxs_float3_of(0, 0, 8 * (float)i + 0.25F);
    }
}

static void sum_samples(void *argument)
{
    probing *job = argument;
    for (int i = 0; i < LEAVES; i++) {
        job->sum += (double)job->values[i];
    }
}

static void a_batch_takes_its_turn_on_the_callers_stream(void)
{
    static const char *const machines[] = {"gpus=1", "gpus=3", "gpus=3,p2p=none"};
    for (size_t i = 0; i < TEST_COUNT(machines); i++) {
        const sim_control *sim = test_simulate(machines[i]);
        vxs_device_mesh *gpus = MAKE_GPUS();
        void *stream = sim->default_stream(0);
        vxs_grid *row = test_row_of_leaves(gpus, LEAVES);
        probing *job = test_alloc(1, sizeof *job);
        job->points =
            test_buffer_create(gpus, VXS_MEMORY_DEVICE, NULL, LEAVES * sizeof(vxs_float3)).data;
        job->values =
            test_buffer_create(gpus, VXS_MEMORY_DEVICE, NULL, LEAVES * sizeof(float)).data;
        CHECK_OK(vxs_device_mesh_synchronize(gpus));
        vxsi_access writes = {job->points, LEAVES * sizeof(vxs_float3), true};
        vxsi_access reads = {job->values, LEAVES * sizeof(float), false};
        sim->queue(stream, &(sim_user_work){place_points, job, &writes, 1});
        CHECK_OK(vxs_grid_sample(
            row, LEAVES, job->points,
            &SIZED(vxs_sample_options, .memory = VXS_MEMORY_DEVICE, .stream = stream), job->values,
            NULL));
        sim->queue(stream, &(sim_user_work){sum_samples, job, &reads, 1});
        /* Another batch follows the stream, so waiting for the devices now waits for the sum. */
        CHECK_OK(vxs_grid_sample(
            row, 0, NULL, &SIZED(vxs_sample_options, .memory = VXS_MEMORY_DEVICE, .stream = stream),
            NULL, NULL));
        CHECK_OK(vxs_device_mesh_synchronize(gpus));
        CHECK_EXACT(job->sum, 0.75 * LEAVES);
    }
}

static void fill_leaves(void *argument)
{
    const vxs_leaf_segment *leaves = argument;
    for (uint64_t i = 0; i < leaves->count * VXS_LEAF_VOXELS; i++) {
        vxs_coord origin = leaves->origins[i / VXS_LEAF_VOXELS];
        ((float *)leaves->elements)[i] = (float)origin.z;
    }
}

static const test_model *blur_after_filling(const sim_control *sim, vxs_device_mesh *device_mesh)
{
    vxs_draft *draft = NULL;
    CHECK_OK(vxs_draft_from_grid(test_row_of_leaves(device_mesh, LEAVES), NULL, &draft));
    CHECK_OK(vxs_device_mesh_synchronize(device_mesh));
    for (uint32_t device = 0; device < test_describe(device_mesh).device_count; device++) {
        vxs_leaf_segment *leaves = test_alloc(1, sizeof *leaves);
        leaves->struct_size = sizeof *leaves;
        CHECK_OK(vxs_draft_segment(draft, 0, device, leaves));
        vxsi_access uses[] = {{leaves->origins, leaves->count * sizeof(vxs_coord), false},
                              {leaves->elements, leaves->count * LEAF_BYTES, true}};
        if (sim) {
            sim->queue(leaves->stream, &(sim_user_work){fill_leaves, leaves, uses, 2});
        } else {
            fill_leaves(leaves);
        }
    }
    vxs_grid *filled = MAKE_GRID(vxs_draft_commit, draft);
    vxs_grid *curvature = MAKE_GRID(vxs_grid_laplacian, filled, NULL);
    return test_model_read(MAKE_GRID(vxs_grid_blur, curvature, (vxs_length){0.3, true}, NULL));
}

static void a_draft_is_written_on_the_devices_streams(void)
{
    static const char *const machines[] = {"gpus=3", "gpus=3,p2p=none", "gpus=4,p2p=pairs,seed=1"};
    const test_model *expected = blur_after_filling(NULL, test_make_cpu());
    for (size_t i = 0; i < TEST_COUNT(machines); i++) {
        const sim_control *sim = test_simulate(machines[i]);
        const test_model *found = blur_after_filling(sim, MAKE_GPUS());
        CHECK_EQUAL(found->leaf_count, expected->leaf_count);
        CHECK_BYTES(found->values, expected->values, found->leaf_count * LEAF_BYTES);
    }
}

typedef struct numbering {
    vxs_segment segment;
    uint32_t start;
    uint64_t sum;
} numbering;

static void number_words(void *argument)
{
    const numbering *job = argument;
    for (uint64_t i = 0; i < job->segment.count; i++) {
        ((uint32_t *)job->segment.data)[i] = job->start + (uint32_t)(job->segment.first + i);
    }
}

static void sum_words(void *argument)
{
    numbering *job = argument;
    for (uint64_t i = 0; i < job->segment.count; i++) {
        job->sum += ((const uint32_t *)job->segment.data)[i];
    }
}

static numbering *queue_on_segment(const sim_control *sim, void *stream, vxs_segment segment,
                                   void (*kernel)(void *), uint32_t start)
{
    numbering *job = test_alloc(1, sizeof *job);
    *job = (numbering){.segment = segment, .start = start};
    vxsi_access use = {segment.data, segment.count * sizeof(uint32_t), kernel == number_words};
    sim->queue(stream, &(sim_user_work){kernel, job, &use, 1});
    return job;
}

typedef struct segments {
    vxs_segment of[GPUS];
} segments;

static segments segments_of(vxs_array *array)
{
    segments all;
    for (uint32_t device = 0; device < GPUS; device++) {
        all.of[device].struct_size = sizeof(vxs_segment);
        CHECK_OK(vxs_array_segment(array, device, &all.of[device]));
    }
    return all;
}

static void number_all(const sim_control *sim, vxs_device_mesh *gpus, const segments *all,
                       uint32_t start)
{
    for (uint32_t device = 0; device < GPUS; device++) {
        queue_on_segment(sim, test_device(gpus, device).stream, all->of[device], number_words,
                         start);
    }
}

static void check_numbers(vxs_array *array, uint32_t start)
{
    uint32_t *words = test_alloc(WORDS, sizeof *words);
    CHECK_OK(vxs_array_read(array, 0, WORDS, words, VXS_MEMORY_HOST));
    for (uint32_t i = 0; i < WORDS; i++) {
        CHECK_EQUAL(words[i], start + i);
    }
}

static void a_copy_falls_between_the_kernels_on_an_array(void)
{
    const sim_control *sim = test_simulate("gpus=3,p2p=pairs");
    vxs_device_mesh *gpus = MAKE_GPUS();
    vxs_array *even = test_make_array(gpus, WORDS, 4, NULL);
    vxs_array *uneven = test_make_array(
        gpus, WORDS, 4, &SIZED(vxs_array_options, .counts = (uint64_t[]){7, 0, WORDS - 7}));
    segments all = segments_of(even);
    number_all(sim, gpus, &all, 10);
    CHECK_OK(vxs_array_copy(even, uneven));
    number_all(sim, gpus, &all, 20);
    check_numbers(even, 20);
    check_numbers(uneven, 10);
}

static void a_peer_reads_after_a_barrier_and_before_reuse(void)
{
    const sim_control *sim = test_simulate("gpus=3");
    vxs_device_mesh *gpus = MAKE_GPUS();
    vxs_array *array = NULL;
    CHECK_OK(vxs_array_create(gpus, WORDS, 4, NULL, &array));
    segments first = segments_of(array);
    number_all(sim, gpus, &first, 1);
    CHECK_OK(vxs_device_mesh_barrier(gpus));
    const numbering *job =
        queue_on_segment(sim, test_device(gpus, 2).stream, first.of[0], sum_words, 0);
    vxs_array_release(array);

    array = test_make_array(gpus, WORDS, 4, NULL);
    segments second = segments_of(array);
    CHECK(second.of[0].data == first.of[0].data);
    number_all(sim, gpus, &second, 5);
    check_numbers(array, 5);
    CHECK_EQUAL(job->sum, (uint64_t)WORDS / GPUS * (WORDS / GPUS + 1) / 2);
}

static void device_memory_is_read_after_the_first_stream(void)
{
    const sim_control *sim = test_simulate("gpus=3,p2p=pairs");
    vxs_device_mesh *gpus = MAKE_GPUS();
    vxs_array *target = test_make_array(gpus, WORDS, 4, NULL);
    test_buffer buffer = test_buffer_create(gpus, VXS_MEMORY_DEVICE, NULL, WORDS * 4);
    queue_on_segment(sim, test_device(gpus, 0).stream,
                     (vxs_segment){.data = buffer.data, .count = WORDS}, number_words, 3);
    CHECK_OK(vxs_array_write(target, 0, WORDS, buffer.data, VXS_MEMORY_DEVICE));
    check_numbers(target, 3);
}

static void pinned_input_may_change_once_the_call_returns(void)
{
    enum { SIDE = 24, COUNT = SIDE * SIDE * SIDE };
    const sim_control *sim = test_simulate("gpus=3");
    vxs_device_mesh *gpus = MAKE_GPUS();
    float *values = test_alloc(COUNT, sizeof *values);
    vxs_coord *coords = test_alloc(COUNT, sizeof *coords);
    vxs_dense dense = SIZED(vxs_dense, .box = test_cube(0, SIDE - 1));
    sim->pin(values, COUNT * sizeof *values);
    for (int is_dense = 0; is_dense < 2; is_dense++) {
        for (size_t i = 0; i < COUNT; i++) {
            coords[i] = test_box_coord(dense.box, i);
            values[i] = 2;
        }
        vxs_voxels voxels = SIZED(vxs_voxels, .count = COUNT, .coords = coords, .values = values);
        vxs_grid *grid = is_dense ? MAKE_GRID(vxs_grid_from_dense, gpus, NULL, &dense, values)
                                  : MAKE_GRID(vxs_grid_from_voxels, gpus, NULL, &voxels);
        memset(values, 0, COUNT * sizeof *values);
        CHECK_EXACT(test_grid_statistics(grid).min[0], 2);
    }
}

TEST_MAIN(TEST_PLAIN(a_batch_takes_its_turn_on_the_callers_stream),
          TEST_PLAIN(a_view_follows_its_grid_and_holds_back_reuse),
          TEST_PLAIN(a_draft_is_written_on_the_devices_streams),
          TEST_PLAIN(a_copy_falls_between_the_kernels_on_an_array),
          TEST_PLAIN(a_peer_reads_after_a_barrier_and_before_reuse),
          TEST_PLAIN(device_memory_is_read_after_the_first_stream),
          TEST_PLAIN(pinned_input_may_change_once_the_call_returns))
