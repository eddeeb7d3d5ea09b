/* The bytes of a buffer that is being imported. A file's are never all in memory: its start is, and
 * the rest passes through in windows. Nodes are visited in the order in which they lie, whatever
 * their order in the tree, so one pass decodes each byte once. */
#include "io/intake.h"
#include "io/nvdb/import.h"

/* Branches are read several times, and this holds all those of most grids. */
enum { MOST_HELD_BYTES = 4 << 20 };

vxs_status vxsi_nvdb_hold_start(vxsi_nvdb_import *job)
{
    const vxsi_nvdb_payload *payload = job->request->payload;
    vxs_device_mesh *devices = job->request->devices;
    job->held = payload->size;
    if (payload->memory) {
        job->memory = (vxsi_nvdb_memory){devices, vxsi_nvdb_place(payload->memory, payload->start)};
        return VXS_OK;
    }
    if (payload->source->memory && payload->codec == VXSI_NVDB_CODEC_NONE) {
        job->memory = vxsi_nvdb_memory_at(
            devices, payload->source->memory + payload->offset + payload->start, VXS_MEMORY_HOST);
        return VXS_OK;
    }
    job->held = VXSI_MIN(VXSI_MIN(job->request->contents.first_leaf, payload->size),
                         (uint64_t)MOST_HELD_BYTES);
    VXSI_TRY(VXSI_NEW(job->start, job->held));
    job->memory = vxsi_nvdb_memory_at(devices, job->start, VXS_MEMORY_HOST);
    return vxsi_nvdb_decode(&job->decoder, 0, job->held, job->start);
}

vxs_status vxsi_nvdb_fetch(vxsi_nvdb_import *job, uint64_t offset, uint64_t size, void *to)
{
    return offset + size <= job->held ? vxsi_nvdb_get(&job->memory, offset, size, to)
                                      : vxsi_nvdb_decode(&job->decoder, offset, size, to);
}

/* A range of the buffer that is read from the file. Its first piece may begin before it. */
typedef struct file_pass {
    vxsi_nvdb_decoder *decoder;
    uint64_t first, size;
    uint64_t lead, piece_bytes;
    vxsi_nvdb_take *take;
    void *context;
} file_pass;

/* From the start of the range. */
static uint64_t piece_start(const file_pass *pass, uint64_t piece)
{
    return piece ? VXSI_MIN(piece * pass->piece_bytes - pass->lead, pass->size) : 0;
}

static vxs_status decode_piece(void *context, uint64_t piece, uint8_t *staged)
{
    const file_pass *pass = context;
    uint64_t start = piece_start(pass, piece);
    return vxsi_nvdb_decode(pass->decoder, pass->first + start,
                            piece_start(pass, piece + 1) - start,
                            staged + (piece ? 0 : pass->lead));
}

static vxs_status deliver_window(void *context, uint64_t piece, uint64_t count,
                                 const uint8_t *staged)
{
    const file_pass *pass = context;
    uint64_t start = piece_start(pass, piece);
    VXSI_TRY(vxsi_poll());
    return pass->take(pass->context, pass->first + start, piece_start(pass, piece + count) - start,
                      vxsi_place_at(staged, piece ? 0 : pass->lead, VXS_MEMORY_HOST));
}

/* A blosc piece is a block. A zip piece is a whole batch, so that one thread takes it. */
static void cut_into_pieces(file_pass *pass)
{
    static const uint32_t sizes[] = {[VXSI_NVDB_CODEC_NONE] = VXSI_PIECE_BYTES,
                                     [VXSI_NVDB_CODEC_ZIP] = VXSI_BATCH_BYTES,
                                     [VXSI_NVDB_CODEC_BLOSC] = VXSI_NVDB_BLOCK_BYTES};
    const vxsi_nvdb_payload *payload = pass->decoder->payload;
    pass->piece_bytes = VXSI_MIN(sizes[payload->codec], vxsi_round_up(pass->size, 8));
    if (payload->codec == VXSI_NVDB_CODEC_BLOSC && pass->size > pass->piece_bytes) {
        pass->lead = (payload->start + pass->first) % pass->piece_bytes;
    }
}

/* A thread holds a compressed block twice, and blosc twice more. */
static uint64_t scratch_bytes(const vxs_device_mesh *devices, const file_pass *pass)
{
    uint64_t busy = VXSI_MIN(devices->threads.count, vxsi_intake_batch(devices, pass->piece_bytes));
    return pass->decoder->payload->codec == VXSI_NVDB_CODEC_BLOSC
               ? 4 * VXSI_MIN(busy * pass->piece_bytes, pass->size)
               : 0;
}

static vxs_status run_pass(vxs_device_mesh *devices, file_pass *pass, const vxs_progress *progress)
{
    cut_into_pieces(pass);
    VXSI_CLAIM scratch = {devices, 0};
    VXSI_TRY(vxsi_claim_scratch(&scratch, scratch_bytes(devices, pass)));
    /* This thread takes a zip stream to the start, since only it can be told to stop. */
    VXSI_TRY(vxsi_nvdb_decode(pass->decoder, pass->first, 0, NULL));
    vxsi_intake intake = {.count = vxsi_divide_up(pass->lead + pass->size, pass->piece_bytes),
                          .piece_bytes = pass->piece_bytes,
                          .decode = decode_piece,
                          .deliver = deliver_window,
                          .context = pass,
                          .progress = progress};
    return vxsi_take_in(devices, &intake);
}

vxs_status vxsi_nvdb_pass(vxsi_nvdb_import *job, uint64_t first, uint64_t size,
                          const vxs_progress *progress, vxsi_nvdb_take *take, void *context)
{
    if (first + size <= job->held || !size) {
        return size ? take(context, first, size, vxsi_nvdb_place(&job->memory, first)) : VXS_OK;
    }
    file_pass pass = {&job->decoder, first, size, .take = take, .context = context};
    /* Other threads can use the device mesh while the file is read. */
    vxsi_guard_leave(&job->guard);
    vxs_status status = run_pass(job->request->devices, &pass, progress);
    job->guard = vxsi_guard_enter(job->request->devices);
    return status == VXS_OK ? job->guard.status : status;
}

typedef struct sweeper {
    const vxsi_nvdb_sweep *sweep;
    const vxsi_nvdb_node *next, *end;
    uint8_t *carried; /* the start of the next node, if an earlier window had it */
} sweeper;

/* The nodes from the next on that end by that offset. */
static uint64_t count_before(const sweeper *self, uint64_t offset)
{
    uint64_t count = 0;
    for (uint64_t left = (uint64_t)(self->end - self->next), step = (uint64_t)1 << 32; step;
         step /= 2) {
        uint64_t last = count + step - 1;
        count +=
            last < left && self->next[last].offset + self->next[last].size <= offset ? step : 0;
    }
    return count;
}

static vxs_status visit_next(sweeper *self, uint64_t count, vxsi_place first)
{
    self->next += count;
    return self->sweep->visit(self->sweep->context, self->next - count, count, first);
}

static vxs_status sweep_window(void *context, uint64_t offset, uint64_t size, vxsi_place window)
{
    sweeper *self = context;
    uint64_t end = offset + size;
    if (self->next->offset < offset) {
        uint64_t node_end = self->next->offset + self->next->size;
        memcpy(self->carried + (offset - self->next->offset), window.data,
               VXSI_MIN(node_end, end) - offset);
        if (node_end > end) {
            return VXS_OK;
        }
        VXSI_TRY(visit_next(self, 1, vxsi_place_at(self->carried, 0, VXS_MEMORY_HOST)));
    }
    uint64_t count = count_before(self, end);
    VXSI_TRY(
        count ? visit_next(self, count,
                           vxsi_place_at(window.data, self->next->offset - offset, VXS_MEMORY_HOST))
              : VXS_OK);
    if (self->next < self->end && self->next->offset < end) {
        memcpy(self->carried, window.data + (self->next->offset - offset),
               end - self->next->offset);
    }
    return VXS_OK;
}

static vxs_status sweep_memory(const vxsi_nvdb_memory *memory, sweeper *self)
{
    const vxsi_nvdb_sweep *sweep = self->sweep;
    uint64_t window = sweep->copies ? (uint64_t)VXSI_BATCH_BYTES : vxsi_nvdb_run_bytes(memory);
    while (self->next < self->end) {
        uint64_t offset = self->next->offset;
        VXSI_TRY(vxsi_progress_report(sweep->progress,
                                      (double)(self->next - sweep->nodes) / (double)sweep->count));
        VXSI_TRY(vxsi_poll());
        VXSI_TRY(visit_next(self, VXSI_MAX(count_before(self, offset + window), 1U),
                            vxsi_nvdb_place(memory, offset)));
    }
    return VXS_OK;
}

/* How many of the next nodes have no gap between them that is worth a pass of its own. */
static uint64_t count_to_gap(const vxsi_nvdb_import *job, const sweeper *self)
{
    bool has_blocks = job->request->payload->codec == VXSI_NVDB_CODEC_BLOSC;
    uint64_t least_gap = has_blocks ? 2 * VXSI_NVDB_BLOCK_BYTES : 2 * VXSI_PIECE_BYTES;
    const vxsi_nvdb_node *node = self->next + 1;
    while (node < self->end && node->offset < node[-1].offset + node[-1].size + least_gap) {
        node++;
    }
    return (uint64_t)(node - self->next);
}

static vxs_status sweep_file(vxsi_nvdb_import *job, sweeper *self)
{
    const vxsi_nvdb_sweep *sweep = self->sweep;
    while (self->next < self->end) {
        uint64_t count = count_to_gap(job, self);
        sweeper run = {sweep, self->next, self->next + count, self->carried};
        VXSI_TRY(vxsi_progress_report(sweep->progress,
                                      (double)(self->next - sweep->nodes) / (double)sweep->count));
        VXSI_TRY(vxsi_nvdb_pass(job, run.next->offset, vxsi_nvdb_span(run.next, count),
                                count == sweep->count ? sweep->progress : NULL, sweep_window,
                                &run));
        self->next += count;
    }
    return VXS_OK;
}

vxs_status vxsi_nvdb_run_sweep(vxsi_nvdb_import *job, const vxsi_nvdb_sweep *sweep)
{
    if (!sweep->count) {
        return VXS_OK;
    }
    sweeper self = {sweep, sweep->nodes, sweep->nodes + sweep->count, NULL};
    uint64_t first = sweep->nodes->offset, size = vxsi_nvdb_span(sweep->nodes, sweep->count);
    if (first + size <= job->held) {
        return sweep_memory(&job->memory, &self);
    }
    VXSI_FREED uint8_t *carried = NULL;
    VXSI_TRY(VXSI_NEW(carried, sweep->largest));
    self.carried = carried;
    return sweep_file(job, &self);
}
