/* A grid's leaves from several ranks. All encode their own at once, and then hand them to the first
 * in the order of the file. */
#include "device/cluster.h"
#include "grid/grid.h"
#include "io/tasks.h"
#include "io/vdb/writer.h"

/* The parts of the file's pieces that hold this rank's leaves. */
typedef struct share {
    vxsi_vdb_leaf_writer *writer;
    vxsi_bytes *parts;
    uint64_t first_piece, count;
    uint64_t done;
    vxsi_claim claim;
} share;

static void free_share(share *own)
{
    for (uint64_t i = 0; own->parts && i < own->count; i++) {
        vxsi_bytes_free(&own->parts[i]);
    }
    free(own->parts);
    vxsi_claim_release(&own->claim);
}

static vxs_status encode_part(void *context, uint64_t number)
{
    const share *own = context;
    vxsi_bytes *part = &own->parts[own->done + number];
    VXSI_TRY(vxsi_vdb_encode_leaves(own->writer, own->first_piece + own->done + number, part));
    return part->status;
}

static vxs_status encode_share(share *own)
{
    vxsi_vdb_leaf_writer *writer = own->writer;
    uint64_t step = writer->batch;
    own->first_piece = writer->begin / writer->piece_leaves;
    own->count = writer->begin < writer->end
                     ? vxsi_divide_up(writer->end, writer->piece_leaves) - own->first_piece
                     : 0;
    VXSI_TRY(VXSI_NEW(own->parts, own->count));
    for (; own->done < own->count; own->done += step) {
        VXSI_TRY(vxsi_vdb_fetch_leaves(writer, own->first_piece + own->done));
        uint64_t count = VXSI_MIN(step, own->count - own->done), held = own->claim.bytes;
        VXSI_TRY(vxsi_run_tasks(writer->plan->threads, count, encode_part, own));
        for (uint64_t i = 0; i < count; i++) {
            held += own->parts[own->done + i].size;
        }
        VXSI_TRY(vxsi_claim_resize(&own->claim, held));
    }
    return VXS_OK;
}

/* Adds a rank's part to the first rank's piece. The part is empty on any other rank. */
static vxs_status collect(vxs_device_mesh *devices, uint32_t rank, vxsi_bytes part,
                          vxsi_bytes *piece)
{
    if (rank == 0) {
        vxsi_bytes_put(piece, part.data, part.size);
        return piece->status;
    }
    uint64_t size = part.size;
    VXSI_TRY(vxsi_cluster_broadcast(devices, rank, &size, sizeof size));
    if (!vxsi_is_first_rank(devices)) {
        return vxsi_cluster_send(devices, rank, 0, part.data, size);
    }
    VXSI_TRY(vxsi_bytes_reserve(piece, size));
    piece->size += size;
    return vxsi_cluster_send(devices, rank, 0, piece->data + (piece->size - size), size);
}

vxs_status vxsi_vdb_write_shares(vxsi_stream *stream, vxsi_vdb_leaf_writer *writer)
{
    const vxs_array *leaves = writer->plan->grid->channels[0].leaves;
    const vxs_transport *transport = &leaves->devices->cluster->transport;
    uint64_t length = writer->piece_leaves;
    __attribute__((cleanup(free_share)))
    share own = {.writer = writer, .claim = {leaves->devices, 0}};
    VXSI_BYTES piece = {0};
    VXSI_TRY(encode_share(&own));
    for (uint32_t rank = 0; rank < transport->rank_count; rank++) {
        uint64_t next = 0;
        uint64_t end = 0;
        vxsi_rank_share(leaves, rank, &next, &end);
        for (uint64_t i = 0; next < end; i++) {
            VXSI_TRY(collect(leaves->devices, rank,
                             rank == transport->rank ? own.parts[i] : (vxsi_bytes){0}, &piece));
            next = VXSI_MIN((next / length + 1) * length, end);
            VXSI_TRY(next % length == 0 || next == writer->plan->leaf_count
                         ? vxsi_stream_append(stream, &piece)
                         : VXS_OK);
        }
    }
    return VXS_OK;
}
