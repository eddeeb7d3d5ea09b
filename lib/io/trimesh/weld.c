/* Parallel welding with a lock-free hash table. Each piece first welds its own corners, in its
 * core's cache. Its vertices then get provisional numbers, which follow all final ones and rise
 * through the file, and a position's slot keeps the least that it is offered. A vertex whose slot
 * holds its own number is thus a first use, whatever order the threads ran in, and a prefix sum
 * gives those their final numbers. Slots count from 1. */
#include "io/trimesh/weld.h"

typedef struct vxsi_welded_piece {
    uint64_t count;
    uint64_t new_vertices, first_vertex;
    uint32_t *corners;
} welded_piece;

enum { VERTICES_IN_FLIGHT = 32, VERTICES_PER_TASK = 1 << 13 };

static uint64_t home_slot(const vxsi_welder *welder, const double position[3])
{
    __extension__ typedef unsigned __int128 two_words;
    return (uint64_t)((two_words)vxsi_hash_position(welder->slots, position) * welder->slot_count >>
                      64);
}

static bool holds_position(const vxsi_welder *welder, uint32_t held, const double position[3])
{
    uint64_t settled = welder->soup->total.vertices;
    if (held > settled) {
        return vxsi_same_position(welder->vertices[held - settled - 1].position, position);
    }
    double other[3];
    vxsi_get_position(welder->soup, held - 1, other);
    return vxsi_same_position(other, position);
}

static bool replace(uint32_t *slot, uint32_t *held, uint32_t number)
{
    return __atomic_compare_exchange_n(slot, held, number, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE);
}

/* Returns the position's slot. */
static uint32_t *offer(const vxsi_welder *welder, uint32_t *slot, const double position[3],
                       uint32_t number)
{
    for (;; slot = slot + 1 < welder->slots + welder->slot_count ? slot + 1 : welder->slots) {
        uint32_t held = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
        if (!held && replace(slot, &held, number)) {
            return slot;
        }
        if (holds_position(welder, held, position)) {
            while (number < held && !replace(slot, &held, number)) {
            }
            return slot;
        }
    }
}

typedef struct rehashing {
    const vxsi_welder *welder;
    const char *old_positions;
} rehashing;

static void copy_positions(void *context, uint64_t begin, uint64_t end)
{
    const rehashing *work = context;
    size_t size = vxsi_position_bytes(work->welder->soup);
    memcpy((char *)work->welder->soup->positions + begin * size, work->old_positions + begin * size,
           (end - begin) * size);
}

static vxs_status rehash(void *context, uint64_t task)
{
    const vxsi_welder *welder = context;
    uint64_t end = VXSI_MIN((task + 1) * VERTICES_PER_TASK, welder->soup->total.vertices);
    for (uint64_t vertex = task * VERTICES_PER_TASK; vertex < end; vertex++) {
        double position[3];
        vxsi_get_position(welder->soup, vertex, position);
        offer(welder, welder->slots + home_slot(welder, position), position, (uint32_t)vertex + 1);
    }
    return VXS_OK;
}

static vxs_status move_positions(vxsi_welder *welder, uint64_t capacity)
{
    vxsi_soup *soup = welder->soup;
    VXSI_FREED char *old = NULL;
    VXSI_MOVE(old, soup->positions);
    VXSI_TRY(vxsi_soup_allocate(soup, capacity * vxsi_position_bytes(soup), &soup->positions));
    vxsi_parallel_for(&soup->device_mesh->threads, soup->total.vertices, VERTICES_PER_TASK,
                      copy_positions, &(rehashing){welder, old});
    return vxsi_soup_claim(soup, -(int64_t)(welder->capacity * vxsi_position_bytes(soup)));
}

/* Makes sure that every corner of the next batch could be a new vertex. */
static vxs_status make_room(vxsi_welder *welder)
{
    vxsi_soup *soup = welder->soup;
    uint64_t count = soup->total.vertices, batch_room = welder->batch * welder->room;
    uint64_t left = soup->total.corners - soup->marks[welder->first].corners;
    if (left && count + batch_room > VXS_MAX_VERTICES) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "more vertices than a trimesh can hold");
    }
    if (count + VXSI_MIN(batch_room, left) <= welder->capacity) {
        return VXS_OK;
    }
    /* A closed surface has a vertex for six corners. */
    uint64_t capacity = count + VXSI_MIN(VXSI_MAX(count, left / 6) + batch_room, left);
    free(welder->slots);
    welder->slots = NULL;
    VXSI_TRY(vxsi_soup_claim(soup, -(int64_t)(welder->slot_count * sizeof *welder->slots)));
    VXSI_TRY(move_positions(welder, capacity));
    welder->capacity = capacity;
    welder->slot_count = 2 * capacity;
    VXSI_TRY(VXSI_SOUP_NEW(soup, welder->slots, welder->slot_count));
    vxsi_phase phase = soup->phase;
    vxs_status status = vxsi_soup_run(soup, soup->reported,
                                      vxsi_divide_up(count, VERTICES_PER_TASK), rehash, welder);
    soup->phase = phase;
    return status;
}

vxs_status vxsi_welder_create(vxsi_welder *welder, vxsi_soup *soup, uint64_t batch)
{
    *welder = (vxsi_welder){.soup = soup, .batch = VXSI_MIN(batch, soup->piece_count)};
    for (uint64_t i = 0; i < soup->piece_count; i++) {
        welder->room = VXSI_MAX(welder->room, soup->marks[i + 1].corners - soup->marks[i].corners);
    }
    /* Most of this is never touched. */
    VXSI_TRY(
        vxsi_soup_claim(soup, (int64_t)(welder->batch * welder->room * sizeof *welder->vertices)));
    VXSI_TRY(VXSI_NEW(welder->vertices, welder->batch * welder->room));
    VXSI_TRY(VXSI_NEW(welder->pieces, welder->batch));
    return make_room(welder);
}

void vxsi_welder_free(vxsi_welder *welder)
{
    if (welder->soup) {
        uint64_t bytes = welder->slot_count * sizeof *welder->slots +
                         welder->batch * welder->room * sizeof *welder->vertices;
        vxsi_soup_claim(welder->soup, -(int64_t)VXSI_MIN(bytes, welder->soup->claim.bytes));
    }
    free(welder->vertices);
    free(welder->pieces);
    free(welder->slots);
}

vxs_status vxsi_welder_begin_piece(const vxsi_welder *welder, uint64_t piece, vxsi_bytes *table,
                                   vxsi_weld *weld)
{
    const vxsi_mark *start = &welder->soup->marks[piece];
    *weld = (vxsi_weld){.vertices = welder->vertices + (piece - welder->first) * welder->room,
                        .room = start[1].corners - start->corners};
    weld->slot_bits = 65 - __builtin_clzll(weld->room | 1);
    size_t bytes = sizeof *weld->slots << weld->slot_bits;
    VXSI_TRY(vxsi_bytes_reserve(table, bytes));
    weld->slots = memset(table->data, 0, bytes);
    return VXS_OK;
}

static uint32_t provisional_number(const vxsi_welder *welder, const vxsi_weld_vertex *vertex)
{
    return (uint32_t)(welder->soup->total.vertices + (uint64_t)(vertex - welder->vertices) + 1);
}

/* Slots, and then the positions that they name, are fetched together, so their misses overlap. */
static void offer_some(const vxsi_welder *welder, vxsi_weld_vertex *vertices, uint64_t count)
{
    const vxsi_soup *soup = welder->soup;
    for (uint64_t i = 0; i < count; i++) {
        vertices[i].slot = welder->slots + home_slot(welder, vertices[i].position);
        __builtin_prefetch(vertices[i].slot, 1);
    }
    for (uint64_t i = 0; i < count; i++) {
        uint32_t held = __atomic_load_n(vertices[i].slot, __ATOMIC_RELAXED);
        if (held > soup->total.vertices) {
            __builtin_prefetch(&welder->vertices[held - soup->total.vertices - 1]);
        } else if (held) {
            __builtin_prefetch((char *)soup->positions + (held - 1) * vxsi_position_bytes(soup));
        }
    }
    for (vxsi_weld_vertex *vertex = vertices; vertex < vertices + count; vertex++) {
        vertex->slot =
            offer(welder, vertex->slot, vertex->position, provisional_number(welder, vertex));
    }
}

void vxsi_welder_end_piece(const vxsi_welder *welder, uint64_t piece, const vxsi_weld *weld,
                           uint32_t *triangles)
{
    welder->pieces[piece - welder->first] =
        (welded_piece){.count = weld->count, .corners = triangles};
    for (uint64_t first = 0; first < weld->count; first += VERTICES_IN_FLIGHT) {
        offer_some(welder, weld->vertices + first,
                   VXSI_MIN(weld->count - first, (uint64_t)VERTICES_IN_FLIGHT));
    }
}

/* A final number is never above the provisional one that it replaces, so it is no other's. */
static bool is_first_use(const vxsi_welder *welder, const vxsi_weld_vertex *vertex)
{
    return __atomic_load_n(vertex->slot, __ATOMIC_RELAXED) == provisional_number(welder, vertex);
}

static void count_first_uses(void *context, uint64_t begin, uint64_t end)
{
    const vxsi_welder *welder = context;
    for (uint64_t piece = begin; piece < end; piece++) {
        const vxsi_weld_vertex *vertices = welder->vertices + piece * welder->room;
        uint64_t count = 0;
        for (uint64_t i = 0; i < welder->pieces[piece].count; i++) {
            count += is_first_use(welder, &vertices[i]);
        }
        welder->pieces[piece].new_vertices = count;
    }
}

static void number_first_uses(void *context, uint64_t begin, uint64_t end)
{
    const vxsi_welder *welder = context;
    for (uint64_t piece = begin; piece < end; piece++) {
        const vxsi_weld_vertex *vertices = welder->vertices + piece * welder->room;
        uint64_t next = welder->pieces[piece].first_vertex;
        for (uint64_t i = 0; i < welder->pieces[piece].count; i++) {
            if (is_first_use(welder, &vertices[i])) {
                vxsi_set_position(welder->soup, next++, vertices[i].position);
                __atomic_store_n(vertices[i].slot, (uint32_t)next, __ATOMIC_RELAXED);
            }
        }
    }
}

static void renumber_corners(void *context, uint64_t begin, uint64_t end)
{
    const vxsi_welder *welder = context;
    for (uint64_t piece = begin; piece < end; piece++) {
        const vxsi_weld_vertex *vertices = welder->vertices + piece * welder->room;
        const vxsi_mark *start = &welder->soup->marks[welder->first + piece];
        uint32_t *corners = welder->pieces[piece].corners;
        for (uint64_t i = 0, count = 3 * (start[1].triangles - start->triangles); i < count; i++) {
            corners[i] = *vertices[corners[i]].slot - 1;
        }
    }
}

vxs_status vxsi_welder_end_batch(vxsi_welder *welder, uint64_t count)
{
    const vxsi_threads *threads = &welder->soup->device_mesh->threads;
    vxsi_parallel_for(threads, count, 1, count_first_uses, welder);
    uint64_t vertices = welder->soup->total.vertices;
    for (uint64_t i = 0; i < count; i++) {
        welder->pieces[i].first_vertex = vertices;
        vertices += welder->pieces[i].new_vertices;
    }
    vxsi_parallel_for(threads, count, 1, number_first_uses, welder);
    vxsi_parallel_for(threads, count, 1, renumber_corners, welder);
    welder->soup->total.vertices = vertices;
    welder->first += count;
    return make_room(welder);
}
