/* Finding where the parts of a point grid's leaves lie, which takes no decompression.
 *
 * The file goes through all the leaves several times. It has the sizes of their voxels; their
 * descriptors and the headers of their arrays; for each slot, the sizes of its pages; the voxels,
 * each of which holds the end of its run of points; and for each slot, its pages. A page is the
 * arrays of many leaves, compressed together. Without blosc there are none, and arrays lie bare. */
#include "io/message.h"
#include "io/vdb/point_reader.h"

enum {
    SKIPS_BYTES = 2,       /* a descriptor's flag for an extension that follows it */
    KNOWN_STORAGE = 0xF,   /* of an array's flags */
    LEAST_LEAF_BYTES = 68, /* two sizes and a mask */
    MEMORY_PER_BYTE = 16,  /* of a descriptor, at most */
    LEAVES_PER_REPORT = 4096
};

void vxsi_point_layout_free(vxsi_point_layout *layout)
{
    while (layout->latest) {
        vxsi_point_descriptor *descriptor = layout->latest;
        layout->latest = descriptor->previous;
        vxsi_point_descriptor_free(descriptor);
    }
    free(layout->leaves);
    free(layout->arrays);
    free(layout->pieces);
    vxsi_claim_release(&layout->claim);
}

static vxs_status claim_more(vxsi_point_layout *layout, uint64_t bytes)
{
    return layout->claim.devices ? vxsi_claim_resize(&layout->claim, layout->claim.bytes + bytes)
                                 : VXS_OK;
}

/* Makes room for one more element of a list. */
static vxs_status grow(vxsi_point_layout *layout, void *list, size_t count, size_t *capacity,
                       size_t size)
{
    VXSI_TRY(count == *capacity ? claim_more(layout, count * size) : VXS_OK);
    return vxsi_reserve(list, capacity, count + 1, size);
}

static vxs_status read_descriptor(vxsi_cursor *cursor, vxsi_point_layout *layout, bool *is_shared)
{
    uint8_t flags = 0;
    VXSI_TRY(VXSI_READ(cursor, flags));
    if (flags > (VXSI_POINT_SHARED_DESCRIPTOR | SKIPS_BYTES)) {
        return VXSI_FAIL_DAMAGED(cursor->offset - 1, "a leaf has the unknown flags 0x%x", flags);
    }
    *is_shared = flags & VXSI_POINT_SHARED_DESCRIPTOR;
    vxsi_point_descriptor *descriptor = NULL;
    VXSI_TRY(VXSI_NEW(descriptor, 1));
    descriptor->previous = layout->latest;
    layout->latest = descriptor;
    VXSI_TRY(vxsi_point_read_descriptor(cursor, descriptor));
    VXSI_TRY(claim_more(layout, (cursor->offset - descriptor->offset) * MEMORY_PER_BYTE));
    layout->slot_count = VXSI_MAX(layout->slot_count, descriptor->field_count);
    uint64_t skipped = 0;
    VXSI_TRY(flags & SKIPS_BYTES ? VXSI_READ(cursor, skipped) : VXS_OK);
    return vxsi_cursor_skip(cursor, skipped);
}

static vxs_status read_array(vxsi_cursor *cursor, vxsi_point_layout *layout)
{
    uint64_t offset = cursor->offset, bytes = 0;
    vxsi_point_array array = {.stride = 1};
    VXSI_TRY(VXSI_READ(cursor, bytes));
    VXSI_TRY(VXSI_READ(cursor, array.flags));
    VXSI_TRY(VXSI_READ(cursor, array.storage));
    VXSI_TRY(VXSI_READ(cursor, array.length));
    VXSI_TRY(array.storage & VXSI_ARRAY_STRIDED ? VXSI_READ(cursor, array.stride) : VXS_OK);
    bool is_paged = array.storage & VXSI_ARRAY_PAGED;
    layout->is_paged = layout->array_count ? layout->is_paged : is_paged;
    if (bytes <= VXSI_ARRAY_COUNTED_HEADER || bytes - VXSI_ARRAY_COUNTED_HEADER > INT32_MAX ||
        !array.stride || array.storage > KNOWN_STORAGE || is_paged != layout->is_paged) {
        return VXSI_FAIL_DAMAGED(offset, "an attribute's size, stride or flags are impossible");
    }
    array.bytes = (uint32_t)(bytes - VXSI_ARRAY_COUNTED_HEADER);
    VXSI_TRY(
        grow(layout, &layout->arrays, layout->array_count, &layout->array_capacity, sizeof array));
    layout->arrays[layout->array_count++] = array;
    return VXS_OK;
}

static vxs_status read_headers(vxsi_cursor *cursor, vxsi_point_layout *layout)
{
    bool is_shared = false;
    for (size_t i = 0; i < layout->leaf_count; i++) {
        VXSI_TRY(i % LEAVES_PER_REPORT ? VXS_OK : vxsi_progress_report(layout->progress, 0));
        VXSI_TRY(is_shared ? VXS_OK : read_descriptor(cursor, layout, &is_shared));
        layout->leaves[i].descriptor = layout->latest;
        layout->leaves[i].first_array = layout->array_count;
        for (uint32_t slot = 0; slot < layout->latest->field_count; slot++) {
            VXSI_TRY(read_array(cursor, layout));
        }
    }
    return VXS_OK;
}

vxs_status vxsi_point_check_growth(uint64_t offset, uint64_t bytes, uint64_t plain_bytes)
{
    enum { MOST_GROWTH = 1024 };
    return plain_bytes / MOST_GROWTH <= bytes
               ? VXS_OK
               : VXSI_FAIL_DAMAGED(offset, "%" PRIu64 " bytes cannot decompress to %" PRIu64, bytes,
                                   plain_bytes);
}

/* A page that is not compressed has one size, which is negative. */
static vxs_status read_page_sizes(vxsi_cursor *cursor, vxsi_point_piece *piece, int64_t *room)
{
    int32_t sizes[2] = {0, 0};
    VXSI_TRY(VXSI_READ(cursor, sizes[0]));
    VXSI_TRY(sizes[0] > 0 ? VXSI_READ(cursor, sizes[1]) : VXS_OK);
    *room = sizes[0] > 0 ? sizes[1] : -(int64_t)sizes[0];
    piece->bytes = (uint64_t)llabs(sizes[0]);
    piece->plain_bytes = (uint64_t)VXSI_MAX(sizes[1], 0);
    return vxsi_point_check_growth(cursor->offset - sizeof sizes, piece->bytes, piece->plain_bytes);
}

static vxs_status begin_piece(vxsi_cursor *cursor, vxsi_point_layout *layout,
                              vxsi_point_piece piece, int64_t *room)
{
    *room = VXSI_POINT_PIECE_BYTES;
    VXSI_TRY(layout->is_paged ? read_page_sizes(cursor, &piece, room) : VXS_OK);
    VXSI_TRY(
        grow(layout, &layout->pieces, layout->piece_count, &layout->piece_capacity, sizeof piece));
    layout->pieces[layout->piece_count++] = piece;
    return VXS_OK;
}

static vxs_status cut_slot(vxsi_cursor *cursor, vxsi_point_layout *layout, uint32_t slot)
{
    int64_t room = 0;
    for (size_t i = 0; i < layout->leaf_count && (room >= 0 || !layout->is_paged); i++) {
        const vxsi_point_array *array = vxsi_point_array_of(layout, &layout->leaves[i], slot);
        if (array) {
            const vxsi_point_piece next = {.slot = slot, .first_leaf = i};
            VXSI_TRY(room > 0 ? VXS_OK : begin_piece(cursor, layout, next, &room));
            vxsi_point_piece *piece = &layout->pieces[layout->piece_count - 1];
            piece->end_leaf = i + 1;
            piece->bytes += layout->is_paged ? 0 : array->bytes + vxsi_point_array_has_flag(array);
            room -= array->bytes;
        }
    }
    return room && layout->is_paged
               ? VXSI_FAIL_DAMAGED(cursor->offset, "a page does not end where an attribute does")
               : VXS_OK;
}

/* Each leaf repeats its mask and the size of its voxels. */
static vxs_status place_contents(vxsi_cursor *cursor, vxsi_point_layout *layout)
{
    for (vxsi_point_leaf *leaf = layout->leaves; leaf < layout->leaves + layout->leaf_count;
         leaf++) {
        VXSI_TRY(vxsi_cursor_skip(cursor, sizeof(vxs_mask) + sizeof leaf->ends_bytes));
        leaf->ends_offset = cursor->offset;
        VXSI_TRY(vxsi_cursor_skip(cursor, leaf->ends_bytes == VXSI_POINT_PLAIN_ENDS
                                              ? VXSI_POINT_ENDS_BYTES
                                              : leaf->ends_bytes));
    }
    for (size_t i = 0; i < layout->piece_count; i++) {
        layout->pieces[i].offset = cursor->offset;
        VXSI_TRY(vxsi_cursor_skip(cursor, layout->pieces[i].bytes));
    }
    return VXS_OK;
}

vxs_status vxsi_point_read_layout(vxsi_cursor *cursor, vxsi_point_layout *layout)
{
    uint64_t offset = cursor->offset;
    uint16_t passes = 0;
    VXSI_TRY(VXSI_READ(cursor, passes));
    VXSI_TRY(vxsi_cursor_expect(cursor, layout->leaf_count * LEAST_LEAF_BYTES));
    VXSI_TRY(claim_more(layout, layout->leaf_count * sizeof(vxsi_point_leaf)));
    VXSI_TRY(VXSI_NEW(layout->leaves, layout->leaf_count));
    for (size_t i = 0; i < layout->leaf_count; i++) {
        VXSI_TRY(VXSI_READ(cursor, layout->leaves[i].ends_bytes));
    }
    VXSI_TRY(read_headers(cursor, layout));
    if (layout->leaf_count && passes < VXSI_POINT_OTHER_PASSES + 2 * layout->slot_count) {
        return VXSI_FAIL_DAMAGED(offset, "%u passes are too few for %u attributes", passes,
                                 layout->slot_count);
    }
    for (uint32_t slot = 0; slot < layout->slot_count; slot++) {
        VXSI_TRY(vxsi_progress_report(layout->progress, 0));
        VXSI_TRY(cut_slot(cursor, layout, slot));
    }
    return place_contents(cursor, layout);
}
