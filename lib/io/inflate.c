/* By ISA-L if the build has it, which is over twice as fast as zlib. */
#include "io/inflate.h"

#include "io/codec.h"
#include "io/message.h"

#ifdef HAVE_ISAL
#include <isa-l/igzip_lib.h>
typedef struct inflate_state codec_state;
#else
typedef z_stream codec_state;
#endif

enum { WINDOW_BYTES = 1 << 17, LONGEST_OUTPUT = 1 << 30, GZIP_FIRST_BYTE = 0x1f };

struct vxsi_inflater {
    vxsi_cursor cursor;
    bool is_gzip, is_started, between_members;
    codec_state state;
};

#ifdef HAVE_ISAL

/* ISA-L's own reading of a header needs it in one piece. */
enum { HEADER_BYTES = WINDOW_BYTES / 2 };

static vxs_status begin_member(vxsi_inflater *self)
{
    isal_inflate_reset(&self->state);
    self->state.crc_flag = self->is_gzip ? ISAL_GZIP : ISAL_ZLIB;
    return VXS_OK;
}

static vxs_status advance(vxsi_inflater *self)
{
    int result = isal_inflate(&self->state);
    if (result != ISAL_DECOMP_OK) {
        return VXSI_FAIL_DAMAGED(vxsi_inflater_offset(self), "bad gzip data (%s)",
                                 result == ISAL_INCORRECT_CHECKSUM ? "incorrect data check"
                                 : result <= ISAL_INVALID_WRAPPER  ? "incorrect header check"
                                                                   : "invalid block");
    }
    self->between_members = self->state.block_state == ISAL_BLOCK_FINISH;
    return VXS_OK;
}

static void end_codec(vxsi_inflater *self)
{
    (void)self;
}

/* It reads a little ahead. */
static uint64_t held_bytes(const vxsi_inflater *self)
{
    return self->state.avail_in + (uint64_t)VXSI_MAX(self->state.read_in_length, 0) / 8;
}

#else

enum { HEADER_BYTES = 1, GZIP_WRAPPER = 16 };

static vxs_status begin_member(vxsi_inflater *self)
{
    if (self->is_started) {
        inflateReset(&self->state);
        return VXS_OK;
    }
    self->state.zalloc = vxsi_zlib_stream().zalloc;
    self->state.zfree = vxsi_zlib_stream().zfree;
    int result = inflateInit2(&self->state, MAX_WBITS + (self->is_gzip ? GZIP_WRAPPER : 0));
    return result == Z_OK ? VXS_OK : VXSI_FAIL_ZLIB_MEMORY;
}

static vxs_status advance(vxsi_inflater *self)
{
    int result = inflate(&self->state, Z_NO_FLUSH);
    if (result == Z_MEM_ERROR) {
        return VXSI_FAIL_ZLIB_MEMORY;
    }
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
        return VXSI_FAIL_DAMAGED(vxsi_inflater_offset(self), "bad gzip data (%s)",
                                 self->state.msg ? self->state.msg : zError(result));
    }
    self->between_members = result == Z_STREAM_END;
    return VXS_OK;
}

static void end_codec(vxsi_inflater *self)
{
    inflateEnd(&self->state);
}

static uint64_t held_bytes(const vxsi_inflater *self)
{
    return self->state.avail_in;
}

#endif

uint64_t vxsi_inflater_offset(const vxsi_inflater *inflater)
{
    return inflater->cursor.offset - held_bytes(inflater);
}

/* Gives the codec at least that many bytes, unless the file ends first. */
static vxs_status feed(vxsi_inflater *self, uint32_t least)
{
    vxsi_cursor *cursor = &self->cursor;
    if (self->state.avail_in >= least || cursor->offset >= cursor->end) {
        return VXS_OK;
    }
    const uint8_t *bytes = NULL;
    cursor->offset -= self->state.avail_in;
    self->state.avail_in = (uint32_t)VXSI_MIN(cursor->end - cursor->offset, (uint64_t)WINDOW_BYTES);
    VXSI_TRY(vxsi_cursor_take(cursor, self->state.avail_in, &bytes));
    memcpy(&self->state.next_in, &bytes, sizeof bytes); /* ISA-L's is not const, but is only read */
    return VXS_OK;
}

vxs_status vxsi_inflater_create(const vxsi_cursor *start, bool is_gzip, vxsi_inflater **inflater)
{
    VXSI_OWNED(vxsi_inflater) self = NULL;
    VXSI_TRY(VXSI_NEW(self, 1));
    self->cursor = vxsi_cursor_at(start->source, start->offset, start->end, 0);
    VXSI_TRY(feed(self, HEADER_BYTES));
    self->is_gzip = self->state.avail_in && *self->state.next_in == GZIP_FIRST_BYTE;
    if (is_gzip && self->state.avail_in && !self->is_gzip) {
        return VXSI_FAIL_DAMAGED(vxsi_inflater_offset(self), "bad gzip data (it has no header)");
    }
    VXSI_TRY(begin_member(self));
    self->is_started = true;
    VXSI_MOVE(*inflater, self);
    return VXS_OK;
}

void vxsi_inflater_release(vxsi_inflater *inflater)
{
    if (inflater && inflater->is_started) {
        end_codec(inflater);
    }
    if (inflater) {
        vxsi_cursor_free(&inflater->cursor);
    }
    free(inflater);
}

vxs_status vxsi_inflate(vxsi_inflater *self, void *bytes, size_t size, size_t *count)
{
    codec_state *state = &self->state;
    for (*count = 0; *count < size;) {
        VXSI_TRY(feed(self, self->between_members ? HEADER_BYTES : 1));
        if (self->between_members) {
            if (!self->is_gzip || !state->avail_in || *state->next_in != GZIP_FIRST_BYTE) {
                break;
            }
            VXSI_TRY(begin_member(self));
        }
        uint32_t room = (uint32_t)VXSI_MIN(size - *count, (size_t)LONGEST_OUTPUT);
        uint32_t offered = state->avail_in;
        state->next_out = (uint8_t *)bytes + *count;
        state->avail_out = room;
        VXSI_TRY(advance(self));
        *count += room - state->avail_out;
        if (!self->between_members && state->avail_out == room && state->avail_in == offered) {
            return VXSI_FAIL(VXS_ERROR_FORMAT,
                             "truncated: the gzip data breaks off at byte %" PRIu64,
                             self->cursor.offset);
        }
    }
    return VXS_OK;
}
