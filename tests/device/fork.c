/* Work in a forked child. A child that hangs is ended by its alarm. */
#include "../sim/job.h"

#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/threads.h"
#include "device/device_mesh.h"

enum { PATIENCE_SECONDS = 30, THREADS = 3 };

typedef struct family {
    vxs_device_mesh *devices;
    vxs_grid *ball;
    double volume; /* of the ball, once grown */
} family;

/* The harness's checks would go on to the next case in the child. */
#define EXPECT(condition)                                                                          \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : (fprintf(stderr, "# %s is false: %s\n", #condition, vxs_last_error()), _exit(1)))

static bool succeeds_in_child(void (*work)(const family *), const family *self)
{
    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
        work(self);
        _exit(0);
    }
    int status = -1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static vxs_status make_ball(vxs_device_mesh *devices, double radius, vxs_grid **ball)
{
    return vxs_shape_sphere(devices, radius, &SIZED(vxs_shape_options, .voxel_size = 1), ball);
}

/* NaN after a failure. */
static double grown_volume(const vxs_grid *ball)
{
    vxs_grid *grown = NULL;
    vxs_level_set_measures measures = {.struct_size = sizeof measures};
    bool failed = vxs_level_set_offset(ball, (vxs_length){.value = 1}, NULL, &grown) ||
                  vxs_level_set_measure(grown, &measures);
    vxs_grid_release(grown);
    return failed ? (double)NAN : measures.volume;
}

static family start_family(vxs_device_mesh_options options)
{
    options.struct_size = sizeof options;
    options.threads = THREADS;
    family self = {.devices = test_make_device_mesh(&options)};
    self.ball = MAKE_GRID(make_ball, self.devices, 12);
    self.volume = grown_volume(self.ball);
    CHECK_NEAR(self.volume, 4 * M_PI / 3 * 13 * 13 * 13, 100);
    return self;
}

static const vxs_device_mesh_options cpu = {.backend = VXS_BACKEND_CPU, .split = 2, .no_p2p = true};

static void work_on_new_devices(const family *self)
{
    vxs_device_mesh *devices = NULL;
    vxs_grid *ball = NULL;
    vxs_device_mesh_options options = SIZED(vxs_device_mesh_options, .threads = THREADS);
    options.backend = vxsi_on_cpu(self->devices) ? VXS_BACKEND_CPU : VXS_BACKEND_AUTO;
    EXPECT(vxs_device_mesh_create(&options, &devices) == VXS_OK && vxsi_on_cpu(devices));
    EXPECT(make_ball(devices, 12, &ball) == VXS_OK && grown_volume(ball) == self->volume);
    vxs_grid_release(ball);
    vxs_device_mesh_release(devices);
}

static void work(const family *self)
{
    EXPECT(grown_volume(self->ball) == self->volume);
    EXPECT(vxs_device_mesh_trim(self->devices) == VXS_OK);
    work_on_new_devices(self);
}

static void work_and_fork(const family *self)
{
    work(self);
    EXPECT(succeeds_in_child(work, self));
    work(self);
}

static void children_and_grandchildren_work(void)
{
    family self = start_family(cpu);
    CHECK(succeeds_in_child(work_and_fork, &self));
}

static void meet(void *barrier, uint64_t begin, uint64_t end)
{
    (void)begin;
    (void)end;
    pthread_barrier_wait(barrier);
}

static void meet_on_all_threads(const family *unused)
{
    (void)unused;
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, THREADS);
    vxsi_parallel_for(&(vxsi_threads){.count = THREADS}, THREADS, 1, meet, &barrier);
}

static void a_child_has_several_threads_whoever_started_openmp(void)
{
    int started = 0;
#pragma omp parallel num_threads(THREADS) reduction(+ : started)
    started += omp_get_thread_num() >= 0;
    if (started != THREADS) {
        test_skip("OpenMP's threads are limited");
    }
    CHECK(succeeds_in_child(meet_on_all_threads, NULL));
}

static void reuse_the_memory(const family *self)
{
    vxs_grid *other = NULL;
    vxs_grid_release(self->ball);
    EXPECT(make_ball(self->devices, 11.5, &other) == VXS_OK && grown_volume(other) < self->volume);
}

static void a_child_cannot_change_its_parents_grids(void)
{
    family self = start_family(cpu);
    CHECK(succeeds_in_child(reuse_the_memory, &self));
    CHECK_EXACT(grown_volume(self.ball), self.volume);
}

typedef struct busy_thread {
    const family *shared;
    sem_t has_begun, may_end;
} busy_thread;

static void *hold_the_lock(void *context)
{
    busy_thread *self = context;
    vxsi_guard guard = vxsi_guard_enter(self->shared->devices);
    sem_post(&self->has_begun);
    sem_wait(&self->may_end);
    vxsi_guard_leave(&guard);
    return NULL;
}

static void *keep_working(void *context)
{
    busy_thread *self = context;
    sem_post(&self->has_begun);
    while (sem_trywait(&self->may_end) != 0 && grown_volume(self->shared->ball) > 0) {
    }
    return NULL;
}

static void fork_beside(void *(*run)(void *context), int forks)
{
    family shared = start_family(cpu);
    busy_thread other = {.shared = &shared};
    pthread_t thread;
    sem_init(&other.has_begun, 0, 0);
    sem_init(&other.may_end, 0, 0);
    CHECK_EQUAL(pthread_create(&thread, NULL, run, &other), 0);
    sem_wait(&other.has_begun);
    int successes = 0;
    while (successes < forks && succeeds_in_child(work, &shared)) {
        successes++;
    }
    sem_post(&other.may_end);
    pthread_join(thread, NULL);
    CHECK_EQUAL(successes, forks);
}

static void a_fork_does_not_wait_for_another_threads_call(void)
{
    fork_beside(hold_the_lock, 1);
}

static void a_fork_may_come_anywhere_in_another_threads_call(void)
{
#ifdef __SANITIZE_ADDRESS__
    test_skip("AddressSanitizer's malloc may stay locked in a child");
#endif
    fork_beside(keep_working, 20);
}

static const sim_control *simulator;

static bool names_cause_and_cure(void)
{
    return strstr(vxs_last_error(), "forked") && strstr(vxs_last_error(), "'spawn'");
}

static void do_without_the_gpus(const family *self)
{
    simulator->fail_call(0, false);
    vxs_device_mesh *gpus = NULL;
    EXPECT(isnan(grown_volume(self->ball)) && names_cause_and_cure());
    EXPECT(vxs_device_mesh_synchronize(self->devices) == VXS_ERROR_DEVICE_LOST);
    EXPECT(vxs_device_mesh_create(&SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CUDA),
                                  &gpus) == VXS_ERROR_UNSUPPORTED &&
           names_cause_and_cure());
    work_on_new_devices(self);
    vxs_grid_release(self->ball);
    vxs_device_mesh_release(self->devices);
    EXPECT(!simulator->counters().failed_call); /* so the driver was never called */
}

static void gpus_stay_with_the_parent(void)
{
    simulator = test_simulate("gpus=2");
    family self = start_family(GPU_OPTIONS(.placement = VXS_PLACEMENT_PEER));
    CHECK(succeeds_in_child(do_without_the_gpus, &self));
    CHECK_EXACT(grown_volume(self.ball), self.volume);
}

TEST_MAIN(TEST_PLAIN(a_child_has_several_threads_whoever_started_openmp),
          TEST_PLAIN(children_and_grandchildren_work),
          TEST_PLAIN(a_child_cannot_change_its_parents_grids),
          TEST_PLAIN(a_fork_does_not_wait_for_another_threads_call),
          TEST_PLAIN(a_fork_may_come_anywhere_in_another_threads_call),
          TEST_PLAIN(gpus_stay_with_the_parent))
