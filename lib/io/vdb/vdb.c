/* OpenVDB's .vdb format, for trees of the standard 5-4-3 shape. A "branch" in this folder is one
 * of its internal nodes, upper or lower. Nodes are decoded and encoded on the host, in parallel,
 * in batches of bounded size. Written bytes depend only on the grids and the options: even the
 * UUID is a hash of the contents. */
#include "io/vdb/vdb.h"

#include "io/message.h"
#include "kernel/types.h"

const vxsi_format vxsi_vdb_format = {.extension = ".vdb",
                                     .magic = VXSI_VDB_MAGIC,
                                     .magic_size = VXSI_VDB_MAGIC_BYTES,
                                     .holds = VXS_HOLDS_GRIDS | VXS_HOLDS_POINTS,
                                     .encodings = {[VXS_ENCODING_BINARY] = true},
                                     .codecs = {[VXS_CODEC_ZIP] = true, [VXS_CODEC_BLOSC] = true},
                                     .holds_half = true,

                                     .list = vxsi_vdb_list,
                                     .close = vxsi_vdb_close,
                                     .read = vxsi_vdb_read,
                                     .read_points = vxsi_vdb_read_points,
                                     .write_entries = vxsi_vdb_write};

const vxsi_vdb_type vxsi_vdb_points_type = {"ptdataidx32", VXSI_TYPE_AND_SIZE(VXS_TYPE_UINT32), 1};

static const vxsi_vdb_type types[] = {
    {"float", VXSI_TYPE_AND_SIZE(VXS_TYPE_FLOAT), 1},
    {"vec3s", VXSI_TYPE_AND_SIZE(VXS_TYPE_FLOAT), 3},
    {"double", VXSI_TYPE_AND_SIZE(VXS_TYPE_DOUBLE), 1},
    {"vec3d", VXSI_TYPE_AND_SIZE(VXS_TYPE_DOUBLE), 3},
    {"int32", VXSI_TYPE_AND_SIZE(VXS_TYPE_INT32), 1},
    {"vec3i", VXSI_TYPE_AND_SIZE(VXS_TYPE_INT32), 3},
    {"int64", VXSI_TYPE_AND_SIZE(VXS_TYPE_INT64), 1},
    {"half", VXSI_TYPE_AND_SIZE(VXS_TYPE_HALF), 1},
    {"bool", VXSI_TYPE_AND_SIZE(VXS_TYPE_BOOL), 1},
    {"mask", VXSI_TYPE_AND_SIZE(VXS_TYPE_MASK), 1},
};

const vxsi_vdb_type *vxsi_vdb_type_named(const char *name)
{
    for (size_t i = 0; i < VXSI_COUNT_OF(types); i++) {
        if (strcmp(types[i].name, name) == 0) {
            return &types[i];
        }
    }
    return NULL;
}

const vxsi_vdb_type *vxsi_vdb_type_of(const vxs_grid_desc *desc)
{
    for (size_t i = 0; i < VXSI_COUNT_OF(types); i++) {
        if (types[i].element == desc->type && types[i].channels == desc->channels) {
            return &types[i];
        }
    }
    return NULL;
}

vxs_status vxsi_vdb_as_damage_at(vxs_status status, uint64_t offset)
{
    return status == VXS_ERROR_ARGUMENT ? VXSI_FAIL_DAMAGED(offset, "%s", vxs_last_error())
                                        : status;
}

vxs_status vxsi_vdb_read_name(vxsi_cursor *cursor, char **name)
{
    uint64_t offset = cursor->offset;
    uint32_t length = 0;
    VXSI_TRY(VXSI_READ(cursor, length));
    if (length > VXSI_VDB_MOST_ITEMS) {
        return VXSI_FAIL_DAMAGED(offset, "a name of %u bytes; the limit is %d", length,
                                 VXSI_VDB_MOST_ITEMS);
    }
    const uint8_t *text = NULL;
    VXSI_TRY(vxsi_cursor_take(cursor, length, &text));
    if (memchr(text, 0, length)) {
        return VXSI_FAIL_DAMAGED(offset, "a name holds a zero byte");
    }
    *name = vxsi_duplicate(text, length);
    return *name ? VXS_OK : VXS_ERROR_MEMORY;
}

void vxsi_vdb_put_name(vxsi_bytes *bytes, const char *name)
{
    size_t length = strlen(name);
    if (length > VXSI_VDB_MOST_ITEMS) {
        bytes->status = VXSI_FAIL(VXS_ERROR_RANGE, "the name %s is longer than %d bytes",
                                  vxsi_quote(name).text, VXSI_VDB_MOST_ITEMS);
    }
    VXSI_PUT(bytes, uint32_t, length);
    vxsi_bytes_put(bytes, name, length);
}
