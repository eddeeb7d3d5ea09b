/* By ISA-L if the build has it, which is over twice as fast as zlib. */
#include "io/inflate.h"

#include "io/codec.h"
#include "io/message.h"

#ifdef HAVE_ISAL
#include <isa-l/igzip_lib.h>
#endif

enum { WINDOW_BYTES = 1 << 17, LONGEST_OUTPUT = 1 << 30 };
enum { GZIP_FIRST_BYTE = 0x1f, GZIP_WRAPPER = 16 };

typedef struct codec {
    uint32_t header_bytes; /* that it needs in one piece */
    vxs_status (*begin_member)(vxsi_inflater *self);
    vxs_status (*advance)(vxsi_inflater *self);
} codec;

struct vxsi_inflater {
    vxsi_cursor cursor;
    codec codec;
    bool is_gzip, is_started, between_members;
    uint32_t read_ahead; /* bytes that the codec has taken but not used */
    z_stream state;      /* its buffers serve either codec */
#ifdef HAVE_ISAL
    struct inflate_state isal;
#endif
};

static vxs_status begin_with_zlib(vxsi_inflater *self)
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

static vxs_status advance_with_zlib(vxsi_inflater *self)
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

#ifdef HAVE_ISAL

/* Defined only by ISA-L's stand-in, in a program that was linked with -static. */
extern const char vxsi_lacks_isal __attribute__((weak, visibility("hidden")));

static vxs_status begin_with_isal(vxsi_inflater *self)
{
    isal_inflate_reset(&self->isal);
    self->isal.crc_flag = self->is_gzip ? ISAL_GZIP : ISAL_ZLIB;
    self->read_ahead = 0;
    return VXS_OK;
}

static int run_isal(struct inflate_state *isal, z_stream *buffers)
{
    memcpy(&isal->next_in, &buffers->next_in, sizeof isal->next_in); /* it is only read */
    isal->avail_in = buffers->avail_in;
    isal->next_out = buffers->next_out;
    isal->avail_out = buffers->avail_out;
    int result = isal_inflate(isal);
    buffers->next_in = isal->next_in;
    buffers->avail_in = isal->avail_in;
    buffers->avail_out = isal->avail_out;
    return result;
}

static vxs_status advance_with_isal(vxsi_inflater *self)
{
    int result = run_isal(&self->isal, &self->state);
    self->read_ahead = (uint32_t)VXSI_MAX(self->isal.read_in_length, 0) / 8;
    if (result != ISAL_DECOMP_OK) {
        return VXSI_FAIL_DAMAGED(vxsi_inflater_offset(self), "bad gzip data (%s)",
                                 result == ISAL_INCORRECT_CHECKSUM ? "incorrect data check"
                                 : result <= ISAL_INVALID_WRAPPER  ? "incorrect header check"
                                                                   : "invalid block");
    }
    self->between_members = self->isal.block_state == ISAL_BLOCK_FINISH;
    return VXS_OK;
}

#endif

static codec choose_codec(void)
{
#ifdef HAVE_ISAL
    if (!&vxsi_lacks_isal) {
        return (codec){WINDOW_BYTES / 2, begin_with_isal, advance_with_isal};
    }
#endif
    return (codec){1, begin_with_zlib, advance_with_zlib};
}

uint64_t vxsi_inflater_offset(const vxsi_inflater *inflater)
{
    return inflater->cursor.offset - inflater->state.avail_in - inflater->read_ahead;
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
    memcpy(&self->state.next_in, &bytes, sizeof bytes); /* it need not be const, but is only read */
    return VXS_OK;
}

vxs_status vxsi_inflater_create(const vxsi_cursor *start, bool is_gzip, vxsi_inflater **inflater)
{
    VXSI_OWNED(vxsi_inflater) self = NULL;
    VXSI_TRY(VXSI_NEW(self, 1));
    self->cursor = vxsi_cursor_at(start->source, start->offset, start->end, 0);
    self->codec = choose_codec();
    VXSI_TRY(feed(self, self->codec.header_bytes));
    self->is_gzip = self->state.avail_in && *self->state.next_in == GZIP_FIRST_BYTE;
    if (is_gzip && self->state.avail_in && !self->is_gzip) {
        return VXSI_FAIL_DAMAGED(vxsi_inflater_offset(self), "bad gzip data (it has no header)");
    }
    VXSI_TRY(self->codec.begin_member(self));
    self->is_started = true;
    VXSI_MOVE(*inflater, self);
    return VXS_OK;
}

void vxsi_inflater_release(vxsi_inflater *inflater)
{
    if (inflater && inflater->state.state) {
        inflateEnd(&inflater->state);
    }
    if (inflater) {
        vxsi_cursor_free(&inflater->cursor);
    }
    free(inflater);
}

vxs_status vxsi_inflate(vxsi_inflater *self, void *bytes, size_t size, size_t *count)
{
    z_stream *state = &self->state;
    for (*count = 0; *count < size;) {
        VXSI_TRY(feed(self, self->between_members ? self->codec.header_bytes : 1));
        if (self->between_members) {
            if (!self->is_gzip || !state->avail_in || *state->next_in != GZIP_FIRST_BYTE) {
                break;
            }
            VXSI_TRY(self->codec.begin_member(self));
        }
        uint32_t room = (uint32_t)VXSI_MIN(size - *count, (size_t)LONGEST_OUTPUT);
        uint32_t offered = state->avail_in;
        state->next_out = (uint8_t *)bytes + *count;
        state->avail_out = room;
        VXSI_TRY(self->codec.advance(self));
        *count += room - state->avail_out;
        if (!self->between_members && state->avail_out == room && state->avail_in == offered) {
            return VXSI_FAIL(VXS_ERROR_FORMAT,
                             "truncated: the gzip data breaks off at byte %" PRIu64,
                             self->cursor.offset);
        }
    }
    return VXS_OK;
}
