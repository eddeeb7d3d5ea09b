/* Writing a cloud as a point grid, in the passes that point_layout.c describes. All leaves share
 * one descriptor. */
#include "base/boxes.h"
#include "io/codec.h"
#include "io/vdb/point_writer.h"

enum { TASK_LEAVES = 64 };

void vxsi_point_writer_free(vxsi_point_writer *writer)
{
    for (uint32_t i = 0; i < writer->output_count; i++) {
        vxsi_point_drop_pages(&writer->outputs[i]);
        free(writer->outputs[i].is_uniform);
        free(writer->outputs[i].name);
    }
    for (uint32_t i = 0; i < writer->group_count; i++) {
        free(writer->groups[i].name);
    }
    free(writer->outputs);
    free(writer->groups);
    free(writer->firsts);
    free(writer->strings.strings);
    vxsi_host_view_free(&writer->order.placed);
    vxsi_host_view_free(&writer->order.offsets);
    vxsi_claim_release(&writer->claim);
}

static vxs_coord leaf_origin(vxs_coord voxel)
{
    return vxs_coord_of(voxel.x & ~7, voxel.y & ~7, voxel.z & ~7);
}

/* The end of the run of points in the same leaf, by steps that double and then halve. */
static uint64_t end_of_leaf(const vxsi_point_order *order, uint64_t first)
{
    const vxsi_placed_point *placed = order->placed.data;
    vxs_box leaf = vxsi_box_of_cube(leaf_origin(placed[first].voxel), 3);
    uint64_t last = first;
    for (uint64_t step = 1; step;) {
        bool is_inside =
            last + step < order->count && vxsi_box_holds(leaf, placed[last + step].voxel);
        last += is_inside ? step : 0;
        step = is_inside ? 2 * step : step / 2;
    }
    return last + 1;
}

static vxs_status find_leaves(vxsi_point_writer *writer)
{
    size_t capacity = 0, count = 0;
    for (uint64_t first = 0;; first = end_of_leaf(&writer->order, first), count++) {
        VXSI_TRY(vxsi_reserve(&writer->firsts, &capacity, count + 1, sizeof *writer->firsts));
        writer->firsts[count] = (uint32_t)first;
        if (first == writer->order.count) {
            writer->plan->leaf_count = count;
            return vxsi_claim_resize(&writer->claim, capacity * sizeof *writer->firsts);
        }
    }
}

static void mark_voxels(void *context, uint64_t begin, uint64_t end)
{
    const vxsi_point_writer *writer = context;
    const vxsi_placed_point *placed = writer->order.placed.data;
    for (uint64_t leaf = begin; leaf < end; leaf++) {
        vxs_mask mask = {0};
        for (uint32_t i = writer->firsts[leaf]; i < writer->firsts[leaf + 1]; i++) {
            vxsi_vdb_set_bit(mask.words, vxsi_cube_offset(placed[i].voxel, 0, 3), true);
        }
        writer->plan->masks[leaf] = mask;
        writer->plan->origins[leaf] = leaf_origin(placed[writer->firsts[leaf]].voxel);
    }
}

vxs_status vxsi_point_plan(vxsi_point_writer *writer, const vxsi_vdb_tree *tree)
{
    vxsi_vdb_plan *plan = writer->plan;
    writer->claim.devices = vxs_trimesh_device_mesh(writer->cloud);
    VXSI_TRY(vxsi_point_list_outputs(writer));
    VXSI_TRY(vxsi_point_sort(writer->cloud, &writer->order));
    VXSI_TRY(find_leaves(writer));
    VXSI_TRY(vxsi_vdb_plan_leaves(plan, writer->claim.devices, tree));
    VXSI_TRY(
        vxsi_cancellable_for(plan->threads, plan->leaf_count, TASK_LEAVES, mark_voxels, writer));
    return vxsi_vdb_plan_branches(plan);
}

/* The leaves' masks and voxels, a piece for each task. */
typedef struct voxel_pieces {
    const vxsi_point_writer *writer;
    vxsi_claim claim;
    vxsi_bytes *pieces;
    size_t count;
    uint16_t *sizes;
} voxel_pieces;

static void free_pieces(voxel_pieces *voxels)
{
    for (size_t i = 0; voxels->pieces && i < voxels->count; i++) {
        vxsi_bytes_free(&voxels->pieces[i]);
    }
    free(voxels->pieces);
    free(voxels->sizes);
    vxsi_claim_release(&voxels->claim);
}

static void find_ends(const vxsi_point_writer *writer, size_t leaf, uint32_t *ends)
{
    const vxsi_placed_point *placed = writer->order.placed.data;
    memset(ends, 0, VXSI_POINT_ENDS_BYTES);
    for (uint32_t first = writer->firsts[leaf], i = first; i < writer->firsts[leaf + 1]; i++) {
        ends[vxsi_cube_offset(placed[i].voxel, 0, 3)] = i + 1 - first;
    }
    for (size_t voxel = 1; voxel < VXS_LEAF_VOXELS; voxel++) {
        ends[voxel] = VXSI_MAX(ends[voxel], ends[voxel - 1]);
    }
}

static vxs_status put_voxels(const vxsi_point_writer *writer, size_t leaf, vxsi_bytes *bytes,
                             uint16_t *stated)
{
    uint32_t ends[VXS_LEAF_VOXELS], packed[VXS_LEAF_VOXELS];
    size_t size = 0;
    find_ends(writer, leaf, ends);
    VXSI_TRY(vxsi_point_is_paged(writer)
                 ? vxsi_compress(VXS_CODEC_BLOSC, ends, sizeof ends, packed, &size)
                 : VXS_OK);
    *stated = size ? (uint16_t)size : VXSI_POINT_PLAIN_ENDS;
    vxsi_bytes_put(bytes, &writer->plan->masks[leaf], sizeof(vxs_mask));
    vxsi_bytes_put(bytes, stated, sizeof *stated);
    vxsi_bytes_put(bytes, size ? packed : ends, size ? size : sizeof ends);
    return bytes->status;
}

static vxs_status encode_voxels(void *context, uint64_t piece)
{
    const voxel_pieces *voxels = context;
    size_t end = VXSI_MIN((piece + 1) * TASK_LEAVES, voxels->writer->plan->leaf_count);
    for (size_t leaf = piece * TASK_LEAVES; leaf < end; leaf++) {
        VXSI_TRY(put_voxels(voxels->writer, leaf, &voxels->pieces[piece], &voxels->sizes[leaf]));
    }
    return VXS_OK;
}

static vxs_status encode_all(vxsi_point_writer *writer, voxel_pieces *voxels)
{
    const vxsi_vdb_plan *plan = writer->plan;
    double share = 1 / (writer->output_count + 1.0);
    voxels->count = vxsi_divide_up(plan->leaf_count, TASK_LEAVES);
    VXSI_TRY(vxsi_claim_resize(&voxels->claim, plan->leaf_count * VXSI_POINT_ENDS_BYTES));
    VXSI_TRY(VXSI_NEW(voxels->pieces, voxels->count));
    VXSI_TRY(VXSI_NEW(voxels->sizes, plan->leaf_count));
    VXSI_TRY(vxsi_point_tasks(plan->threads, &plan->progress, (double[]){0, share}, voxels->count,
                              encode_voxels, voxels));
    for (uint32_t i = 0; i < writer->output_count; i++) {
        VXSI_TRY(
            vxsi_point_encode_output(writer, &writer->outputs[i],
                                     (double[]){(i + 1) * share, VXSI_MIN((i + 2) * share, 1)}));
    }
    return VXS_OK;
}

static void put_array_header(vxsi_bytes *bytes, const vxsi_point_writer *writer,
                             const vxsi_point_output *output, size_t leaf, bool is_hidden)
{
    uint32_t stride = vxsi_point_stride(output);
    bool is_uniform = output->is_uniform[leaf];
    VXSI_PUT(bytes, uint64_t,
             VXSI_ARRAY_COUNTED_HEADER + (is_uniform
                                              ? output->type->stored_size
                                              : vxsi_point_array_bytes(writer, output, leaf)));
    VXSI_PUT(bytes, uint8_t, VXSI_ARRAY_CONSTANT_STRIDE | is_hidden * VXSI_ARRAY_HIDDEN);
    VXSI_PUT(bytes, uint8_t,
             (stride > 1) * VXSI_ARRAY_STRIDED | is_uniform * VXSI_ARRAY_UNIFORM |
                 vxsi_point_is_paged(writer) * VXSI_ARRAY_PAGED);
    VXSI_PUT(bytes, uint32_t, writer->firsts[leaf + 1] - writer->firsts[leaf]);
    vxsi_bytes_put(bytes, &stride, stride > 1 ? sizeof stride : 0);
}

static vxs_status write_array_headers(vxsi_stream *stream, vxsi_bytes *bytes,
                                      const vxsi_point_writer *writer)
{
    bool is_hidden[VXS_MAX_ATTRIBUTES];
    for (uint32_t i = 0; i < writer->output_count; i++) {
        const vxs_metadata_entry *entry =
            vxs_metadata_find(writer->outputs[i].desc.metadata, VXSI_POINT_HIDDEN);
        is_hidden[i] = entry && *(const char *)entry->value;
    }
    for (size_t leaf = 0; leaf < writer->plan->leaf_count; leaf++) {
        for (uint32_t i = 0; i < writer->output_count; i++) {
            put_array_header(bytes, writer, &writer->outputs[i], leaf, is_hidden[i]);
        }
        VXSI_TRY(bytes->size < VXSI_POINT_PIECE_BYTES ? VXS_OK : vxsi_stream_append(stream, bytes));
    }
    return VXS_OK;
}

static void put_page_sizes(vxsi_bytes *bytes, const vxsi_point_output *output)
{
    for (const vxsi_point_page *page = output->pages; page < output->pages + output->page_count;
         page++) {
        if (page->bytes.size < page->plain_size) {
            VXSI_PUT(bytes, int32_t, page->bytes.size);
            VXSI_PUT(bytes, int32_t, page->plain_size);
        } else {
            VXSI_PUT(bytes, int32_t, -(int64_t)page->plain_size);
        }
    }
}

static vxs_status write_headers(vxsi_stream *stream, const vxsi_point_writer *writer,
                                const uint16_t *voxel_sizes)
{
    VXSI_BYTES bytes = {0};
    VXSI_PUT(&bytes, uint16_t, VXSI_POINT_OTHER_PASSES + 2 * writer->output_count);
    if (writer->plan->leaf_count) {
        vxsi_bytes_put(&bytes, voxel_sizes, writer->plan->leaf_count * sizeof *voxel_sizes);
        VXSI_PUT(&bytes, uint8_t, VXSI_POINT_SHARED_DESCRIPTOR);
        VXSI_TRY(vxsi_point_put_descriptor(&bytes, writer));
        VXSI_TRY(write_array_headers(stream, &bytes, writer));
        for (uint32_t i = 0; vxsi_point_is_paged(writer) && i < writer->output_count; i++) {
            put_page_sizes(&bytes, &writer->outputs[i]);
        }
    }
    return vxsi_stream_append(stream, &bytes);
}

static vxs_status append(vxsi_stream *stream, const vxsi_point_writer *writer, vxsi_bytes *bytes)
{
    VXSI_TRY(vxsi_progress_report(&writer->plan->progress, 1));
    return vxsi_stream_append(stream, bytes);
}

vxs_status vxsi_point_write_leaves(vxsi_stream *stream, vxsi_point_writer *writer)
{
    __attribute__((cleanup(free_pieces)))
    voxel_pieces voxels = {.writer = writer, .claim = {writer->claim.devices, 0}};
    VXSI_TRY(encode_all(writer, &voxels));
    VXSI_TRY(write_headers(stream, writer, voxels.sizes));
    for (size_t i = 0; i < voxels.count; i++) {
        VXSI_TRY(append(stream, writer, &voxels.pieces[i]));
    }
    for (uint32_t i = 0; i < writer->output_count; i++) {
        for (size_t page = 0; page < writer->outputs[i].page_count; page++) {
            VXSI_TRY(append(stream, writer, &writer->outputs[i].pages[page].bytes));
        }
    }
    return VXS_OK;
}
