/* Streams and events. Work waits in its stream's queue, and runs as late as it may or, with a seed,
 * at random moments. What must come first is tracked apart from that, in vector clocks. */
#include "simulator.h"

#include "base/float_mode.h"

struct CUevent_st {
    sim_object object;
    uint32_t slot;
    bool recorded;
    sim_clock clock;
};

/* A slot's ticks go on counting when a new stream takes it. */
static struct {
    CUstream streams[SIM_MAX_STREAMS];
    CUstream defaults[SIM_MAX_GPUS];
    uint32_t slot_count;
    sim_clock issued, executed, seen_by_host;
    uint64_t draws;
} all;

static void join(sim_clock *clock, const sim_clock *other)
{
    for (uint32_t slot = 0; slot < all.slot_count; slot++) {
        clock->ticks[slot] = VXSI_MAX(clock->ticks[slot], other->ticks[slot]);
    }
}

uint64_t sim_tick(CUstream stream)
{
    return all.issued.ticks[stream->slot];
}

bool sim_host_has_seen(uint32_t slot, uint64_t tick)
{
    return sim.lost || tick <= all.seen_by_host.ticks[slot];
}

sim_work *sim_enqueue(CUstream stream, void (*run)(void *payload), size_t payload_bytes)
{
    sim_work *work = sim_allocate(sizeof *work + payload_bytes);
    work->run = run;
    sim.has_new_work |= run != NULL;
    *(stream->first ? &stream->last->next : &stream->first) = work;
    stream->last = work;
    stream->clock.ticks[stream->slot] = ++all.issued.ticks[stream->slot];
    return work;
}

static void enqueue_wait(CUstream stream, uint32_t slot, uint64_t tick)
{
    sim_work *work = sim_enqueue(stream, NULL, 0);
    work->awaited_slot = slot;
    work->awaited_tick = tick;
}

void sim_stall(CUstream stream, CUstream other)
{
    enqueue_wait(stream, other->slot, sim_tick(other));
}

void sim_follow(CUstream stream, uint32_t slot, const sim_clock *clock)
{
    if (!(sim.settings.drops & SIM_DROPS_WAITS)) {
        enqueue_wait(stream, slot, clock->ticks[slot]);
        join(&stream->clock, clock);
    }
}

static void drop_first(CUstream stream)
{
    sim_work *work = stream->first;
    stream->first = work->next;
    all.executed.ticks[stream->slot]++;
    free(work);
}

/* Runs a stream up to a tick, and of the others only what that needs. False if it is blocked. */
static bool run_until(uint32_t slot, uint64_t tick)
{
    while (all.executed.ticks[slot] < tick) {
        sim_work *work = all.streams[slot]->first;
        if (!sim.lost) {
            if (!run_until(work->awaited_slot, work->awaited_tick) ||
                (work->blocked && *work->blocked)) {
                return false;
            }
            if (work->run) {
                VXSI_STANDARD_FLOAT_MODE;
                work->run(work->payload);
            }
        }
        drop_first(all.streams[slot]);
    }
    return true;
}

static uint32_t draw(uint32_t bound)
{
    all.draws = all.draws * 6364136223846793005U + 2 * sim.settings.seed + 1;
    return (uint32_t)(all.draws >> 33) % bound;
}

void sim_maybe_run(void)
{
    if (sim.settings.seed && draw(8) == 0) {
        uint32_t slot = draw(all.slot_count);
        run_until(slot, all.issued.ticks[slot]);
    }
}

static bool finish(CUstream stream)
{
    sim.counters.waits += sim.has_new_work;
    sim.has_new_work = false;
    /* Now and then the other streams overtake it, the newest first. */
    for (uint32_t slot = sim.settings.seed && draw(2) ? all.slot_count : 0; slot-- > 0;) {
        run_until(slot, slot == stream->slot ? 0 : all.issued.ticks[slot]);
    }
    bool finished = run_until(stream->slot, sim_tick(stream));
    if (finished) {
        join(&all.seen_by_host, &stream->clock);
    }
    return finished;
}

CUresult sim_create_stream(int gpu, CUstream *stream)
{
    uint32_t slot = 0;
    while (slot < SIM_MAX_STREAMS && all.streams[slot]) {
        slot++;
    }
    SIM_REQUIRE(slot < SIM_MAX_STREAMS, "there are too many streams to simulate");
    *stream = sim_object_create("stream", gpu, sizeof **stream);
    (*stream)->slot = slot;
    all.streams[slot] = *stream;
    all.slot_count = VXSI_MAX(all.slot_count, slot + 1);
    return CUDA_SUCCESS;
}

CUresult sim_destroy_stream(CUstream stream)
{
    SIM_REQUIRE(run_until(stream->slot, sim_tick(stream)), "a stream is destroyed while it hangs");
    all.streams[stream->slot] = NULL;
    sim_object_destroy(stream);
    return CUDA_SUCCESS;
}

static CUresult check_stream(CUstream stream)
{
    SIM_TRY(sim_object_check(stream, "stream"));
    SIM_REQUIRE(!stream->held_by_nccl, "a stream is used while NCCL is still in progress on it");
    return CUDA_SUCCESS;
}

CUstream sim_default_stream(int gpu)
{
    if (!all.defaults[gpu]) {
        sim_create_stream(gpu, &all.defaults[gpu]);
    }
    return all.defaults[gpu];
}

CUresult sim_use_stream(CUstream *stream)
{
    SIM_TRY(sim_check_context());
    int gpu = sim_gpu_of(sim_current);
    *stream = *stream ? *stream : sim_default_stream(gpu);
    SIM_TRY(check_stream(*stream));
    SIM_REQUIRE((*stream)->object.gpu == gpu, "a stream of GPU %d is used in the context of GPU %d",
                (*stream)->object.gpu, gpu);
    return CUDA_SUCCESS;
}

void sim_for_each_stream(void (*visit)(CUstream stream, const void *argument), const void *argument)
{
    for (uint32_t slot = 0; slot < all.slot_count; slot++) {
        if (all.streams[slot]) {
            visit(all.streams[slot], argument);
        }
    }
}

void sim_destroy_default_stream(int gpu)
{
    if (all.defaults[gpu]) {
        sim_destroy_stream(all.defaults[gpu]);
        all.defaults[gpu] = NULL;
    }
}

void sim_reset_streams(void)
{
    for (uint32_t slot = 0; slot < all.slot_count; slot++) {
        while (all.streams[slot] && all.streams[slot]->first) {
            drop_first(all.streams[slot]);
        }
    }
    memset(&all, 0, sizeof all);
}

CUresult sim_stream_create(CUstream *stream, unsigned flags)
{
    SIM_CALL;
    SIM_TRY(sim_check_context());
    SIM_REQUIRE(flags == CU_STREAM_NON_BLOCKING, "a stream would wait for the default stream");
    return sim_create_stream(sim_gpu_of(sim_current), stream);
}

CUresult sim_stream_destroy(CUstream stream)
{
    SIM_BEGIN;
    SIM_TRY(check_stream(stream));
    SIM_REQUIRE(!stream->communicator, "a stream is destroyed before its communicator");
    SIM_TRY(sim_destroy_stream(stream));
    return outcome;
}

CUresult sim_stream_synchronize(CUstream stream)
{
    SIM_BEGIN;
    SIM_TRY(check_stream(stream));
    SIM_REQUIRE(finish(stream), "hang: the host waits for a collective that will never finish");
    return sim.lost ? CUDA_ERROR_ILLEGAL_ADDRESS : outcome;
}

CUresult sim_stream_query(CUstream stream)
{
    SIM_CALL;
    SIM_TRY(check_stream(stream));
    return finish(stream) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult sim_stream_wait(CUstream stream, CUevent event, unsigned flags)
{
    SIM_CALL;
    SIM_TRY(sim_use_stream(&stream));
    SIM_TRY(sim_object_check(event, "event"));
    SIM_REQUIRE(!flags && event->recorded, "a stream waits on an event that was never recorded");
    sim_follow(stream, event->slot, &event->clock);
    return CUDA_SUCCESS;
}

CUresult sim_event_create(CUevent *event, unsigned flags)
{
    SIM_CALL;
    (void)flags;
    SIM_TRY(sim_check_context());
    *event = sim_object_create("event", sim_gpu_of(sim_current), sizeof **event);
    return CUDA_SUCCESS;
}

CUresult sim_event_destroy(CUevent event)
{
    SIM_BEGIN;
    SIM_TRY(sim_object_check(event, "event"));
    sim_object_destroy(event);
    return outcome;
}

CUresult sim_event_record(CUevent event, CUstream stream)
{
    SIM_CALL;
    SIM_TRY(sim_use_stream(&stream));
    SIM_TRY(sim_object_check(event, "event"));
    SIM_REQUIRE(event->object.gpu == stream->object.gpu,
                "an event of GPU %d is recorded on a stream of GPU %d", event->object.gpu,
                stream->object.gpu);
    event->recorded = true;
    event->slot = stream->slot;
    event->clock = stream->clock;
    return CUDA_SUCCESS;
}
