/* The records are those of PKWARE's APPNOTE. Some slicers cannot read zip64, so it is used only for
 * what does not fit without it. */
#include "io/zip_writer.h"

#include "io/codec.h"

enum {
    PLAIN_VERSION = 20,
    ZIP64_VERSION = 45,
    FIRST_DATE = 1 << 5 | 1, /* 1 January 1980 */
    LOCAL_HEADER_BYTES = 30,
    EXTRA_BYTES = 20
};

static bool is_large(const vxsi_zip_part *part)
{
    return part->sum.size >= UINT32_MAX || part->packed_size >= UINT32_MAX;
}

/* What a part's header and its entry in the directory share. */
static void put_facts(const vxsi_zip_writer *zip, const vxsi_zip_part *part, bool has_extra,
                      vxsi_bytes *bytes)
{
    VXSI_PUT(bytes, uint16_t, is_large(part) ? ZIP64_VERSION : PLAIN_VERSION);
    VXSI_PUT(bytes, uint16_t, 0); /* flags */
    VXSI_PUT(bytes, uint16_t, zip->level ? Z_DEFLATED : 0);
    VXSI_PUT(bytes, uint16_t, 0); /* the time */
    VXSI_PUT(bytes, uint16_t, FIRST_DATE);
    VXSI_PUT(bytes, uint32_t, part->sum.crc);
    VXSI_PUT(bytes, uint32_t, is_large(part) ? UINT32_MAX : part->packed_size);
    VXSI_PUT(bytes, uint32_t, is_large(part) ? UINT32_MAX : part->sum.size);
    VXSI_PUT(bytes, uint16_t, strlen(part->name));
    VXSI_PUT(bytes, uint16_t, has_extra ? EXTRA_BYTES : 0);
}

/* A header keeps room for zip64's sizes, which is otherwise Open Packaging's field for padding. */
static void put_extra(const vxsi_zip_part *part, vxsi_bytes *bytes)
{
    enum { ZIP64_FIELD = 1, PADDING_FIELD = 0xA220, PADDING_MARK = 0xA028 };
    VXSI_PUT(bytes, uint16_t, is_large(part) ? ZIP64_FIELD : PADDING_FIELD);
    VXSI_PUT(bytes, uint16_t, EXTRA_BYTES - 4);
    VXSI_PUT(bytes, uint64_t,
             is_large(part) ? part->sum.size : PADDING_MARK | (EXTRA_BYTES - 8) << 16);
    VXSI_PUT(bytes, uint64_t, is_large(part) ? part->packed_size : 0);
}

static vxs_status write_at(vxsi_zip_writer *zip, uint64_t offset, const vxsi_bytes *bytes)
{
    VXSI_TRY(bytes->status);
    return vxsi_sink_write(zip->sink, offset, bytes->data, bytes->size);
}

static vxs_status write_header(vxsi_zip_writer *zip, const vxsi_zip_part *part)
{
    VXSI_BYTES bytes = {0};
    vxsi_bytes_put(&bytes, "PK\3\4", 4);
    put_facts(zip, part, true, &bytes);
    vxsi_bytes_put(&bytes, part->name, strlen(part->name));
    put_extra(part, &bytes);
    return write_at(zip, part->offset, &bytes);
}

vxs_status vxsi_zip_begin_part(vxsi_zip_writer *zip, const char *name)
{
    vxsi_zip_part *part = &zip->parts[zip->count++];
    *part = (vxsi_zip_part){.name = name, .offset = zip->sink->size};
    return write_header(zip, part);
}

vxs_status vxsi_zip_end_part(vxsi_zip_writer *zip)
{
    static const uint8_t empty_last_block[] = {3, 0};
    vxsi_zip_part *part = &zip->parts[zip->count - 1];
    VXSI_TRY(vxsi_sink_write(zip->sink, zip->sink->size, empty_last_block,
                             zip->level ? sizeof empty_last_block : 0));
    part->packed_size =
        zip->sink->size - part->offset - LOCAL_HEADER_BYTES - strlen(part->name) - EXTRA_BYTES;
    return write_header(zip, part);
}

vxs_status vxsi_zip_pack(const vxsi_zip_writer *zip, vxsi_bytes *piece, vxsi_zip_sum *sum)
{
    VXSI_TRY(piece->status);
    *sum = (vxsi_zip_sum){piece->size, (uint32_t)crc32(0, piece->data, (uInt)piece->size)};
    if (!zip->level || !piece->size) {
        return VXS_OK;
    }
    VXSI_BYTES packed = {0};
    VXSI_TRY(vxsi_deflate_piece(piece->data, piece->size, zip->level, false, &packed));
    piece->size = 0;
    vxsi_bytes_put(piece, packed.data, packed.size);
    return piece->status;
}

void vxsi_zip_count(vxsi_zip_writer *zip, vxsi_zip_sum sum)
{
    vxsi_zip_sum *whole = &zip->parts[zip->count - 1].sum;
    whole->crc = (uint32_t)crc32_combine(whole->crc, sum.crc, (z_off_t)sum.size);
    whole->size += sum.size;
}

vxs_status vxsi_zip_append(vxsi_zip_writer *zip, const char *text)
{
    VXSI_BYTES piece = {0};
    vxsi_zip_sum sum = {0};
    vxsi_bytes_put(&piece, text, strlen(text));
    VXSI_TRY(vxsi_zip_pack(zip, &piece, &sum));
    vxsi_zip_count(zip, sum);
    return write_at(zip, zip->sink->size, &piece);
}

static void put_entry(const vxsi_zip_writer *zip, const vxsi_zip_part *part, vxsi_bytes *bytes)
{
    static const uint8_t comment_disk_and_attributes[10] = {0};
    vxsi_bytes_put(bytes, "PK\1\2", 4);
    VXSI_PUT(bytes, uint16_t, ZIP64_VERSION);
    put_facts(zip, part, is_large(part), bytes);
    vxsi_bytes_put(bytes, comment_disk_and_attributes, sizeof comment_disk_and_attributes);
    VXSI_PUT(bytes, uint32_t, part->offset);
    vxsi_bytes_put(bytes, part->name, strlen(part->name));
    if (is_large(part)) {
        put_extra(part, bytes);
    }
}

static void put_zip64_end(const vxsi_zip_writer *zip, uint64_t start, uint64_t size,
                          vxsi_bytes *bytes)
{
    enum { REST_OF_RECORD = 44 };
    vxsi_bytes_put(bytes, "PK\6\6", 4);
    VXSI_PUT(bytes, uint64_t, REST_OF_RECORD);
    VXSI_PUT(bytes, uint32_t, ZIP64_VERSION << 16 | ZIP64_VERSION);
    const uint64_t fields[] = {0 /* disks */, zip->count, zip->count, size, start};
    vxsi_bytes_put(bytes, fields, sizeof fields);
    vxsi_bytes_put(bytes, "PK\6\7\0\0\0\0", 8);
    VXSI_PUT(bytes, uint64_t, start + size);
    VXSI_PUT(bytes, uint32_t, 1); /* disks */
}

vxs_status vxsi_zip_finish(vxsi_zip_writer *zip)
{
    VXSI_BYTES bytes = {0};
    for (size_t i = 0; i < zip->count; i++) {
        put_entry(zip, &zip->parts[i], &bytes);
    }
    uint64_t start = zip->sink->size, size = bytes.size;
    if (start >= UINT32_MAX || is_large(&zip->parts[zip->count - 1])) {
        put_zip64_end(zip, start, size, &bytes);
    }
    vxsi_bytes_put(&bytes, "PK\5\6\0\0\0\0", 8);
    VXSI_PUT(&bytes, uint32_t, zip->count << 16 | zip->count);
    VXSI_PUT(&bytes, uint32_t, size);
    VXSI_PUT(&bytes, uint32_t, VXSI_MIN(start, UINT32_MAX));
    VXSI_PUT(&bytes, uint16_t, 0); /* the comment's length */
    return write_at(zip, start, &bytes);
}
