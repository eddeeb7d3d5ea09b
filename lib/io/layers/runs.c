/* One deflate block (RFC 1951), in which a run is a literal and then matches at distance 1. Its
 * Huffman code is chosen beforehand to suit masks: the longest match is two zero bits. A run's part
 * in the Adler-32 checksum has a closed form, so the plain bytes never exist. */
#include "io/layers/runs.h"

#include "kernel/portable.h"

enum { END_OF_BLOCK = 256, FIRST_LENGTH = 257, LONGEST_SYMBOL = 285 };
enum { SHORTEST_MATCH = 3, LONGEST_MATCH = 258, LONGEST_CODE = 10, ADLER_PRIME = 65521 };

/* At most 32 at a time. */
static inline void put_bits(vxsi_run_stream *stream, uint64_t bits, uint32_t count)
{
    stream->bits |= bits << stream->bit_count;
    stream->bit_count += count;
    if (stream->bit_count >= 32) {
        VXSI_PUT(stream->bytes, uint32_t, stream->bits);
        stream->bits >>= 32;
        stream->bit_count -= 32;
    }
}

static inline void put_symbol(vxsi_run_stream *stream, uint32_t symbol)
{
    put_bits(stream, stream->codes[symbol], stream->code_lengths[symbol]);
}

/* These make a complete code, as readers demand. */
static uint8_t code_length(uint32_t symbol)
{
    if (symbol < END_OF_BLOCK) {
        return symbol == 0 || symbol == 255 ? 4 : symbol == 1 || symbol == 254 ? 9 : 10;
    }
    return symbol == LONGEST_SYMBOL ? 1 : symbol >= LONGEST_SYMBOL - 3 ? 7 : 8;
}

/* Huffman codes are sent from their highest bit. */
static uint16_t reversed(uint32_t code, uint32_t length)
{
    uint32_t result = 0;
    for (uint32_t i = 0; i < length; i++) {
        result = result << 1 | (code >> i & 1);
    }
    return (uint16_t)result;
}

static void assign_codes(vxsi_run_stream *stream)
{
    for (uint32_t length = 1, code = 0; length <= LONGEST_CODE; length++, code *= 2) {
        for (uint32_t symbol = 0; symbol < VXSI_DEFLATE_SYMBOLS; symbol++) {
            if (code_length(symbol) == length) {
                stream->code_lengths[symbol] = (uint8_t)length;
                stream->codes[symbol] = reversed(code++, length);
            }
        }
    }
}

/* Lengths from 0 to 15 are sent as four bits each, and the three repeat codes are not used. */
static void put_block_header(vxsi_run_stream *stream)
{
    enum { LAST_DYNAMIC_BLOCK = 5, DISTANCES = 2, LENGTH_CODES = 19, REPEAT_CODES = 3 };
    put_bits(stream, LAST_DYNAMIC_BLOCK, 3);
    put_bits(stream, VXSI_DEFLATE_SYMBOLS - FIRST_LENGTH, 5);
    put_bits(stream, DISTANCES - 1, 5);
    put_bits(stream, LENGTH_CODES - 4, 4);
    for (uint32_t i = 0; i < LENGTH_CODES; i++) {
        put_bits(stream, i < REPEAT_CODES ? 0 : 4, 3);
    }
    for (uint32_t i = 0; i < VXSI_DEFLATE_SYMBOLS + DISTANCES; i++) {
        put_bits(stream, reversed(i < VXSI_DEFLATE_SYMBOLS ? stream->code_lengths[i] : 1, 4), 4);
    }
}

void vxsi_runs_begin(vxsi_run_stream *stream, vxsi_bytes *bytes)
{
    *stream = (vxsi_run_stream){.bytes = bytes, .adler = {1, 0}};
    vxsi_bytes_put(bytes, "\x78\x01", 2);
    assign_codes(stream);
    put_block_header(stream);
}

/* Each four symbols have one more extra bit. The distance's code is the zero bit after those. */
static void put_short_match(vxsi_run_stream *stream, uint32_t length)
{
    uint32_t excess = length - SHORTEST_MATCH;
    uint32_t extra = excess < 8 ? 0 : vxsi_highest_bit(excess) - 2;
    put_symbol(stream, FIRST_LENGTH + 4 * extra + (excess >> extra));
    put_bits(stream, excess & ((1U << extra) - 1), extra + 1);
}

static void put_repeats(vxsi_run_stream *stream, uint64_t count)
{
    uint64_t zeros = 2 * (count / LONGEST_MATCH);
    for (; zeros > 32; zeros -= 32) {
        put_bits(stream, 0, 32);
    }
    put_bits(stream, 0, (uint32_t)zeros);
    uint32_t rest = (uint32_t)(count % LONGEST_MATCH);
    if (rest >= SHORTEST_MATCH) {
        put_short_match(stream, rest);
    }
    for (; rest && rest < SHORTEST_MATCH; rest--) {
        put_symbol(stream, stream->value);
    }
}

static void add_to_checksum(vxsi_run_stream *stream)
{
    uint64_t *sums = stream->adler, count = stream->length % ADLER_PRIME;
    sums[1] = (sums[1] + count * sums[0] + count * (count + 1) / 2 * stream->value) % ADLER_PRIME;
    sums[0] = (sums[0] + count * stream->value) % ADLER_PRIME;
}

void vxsi_runs_close(vxsi_run_stream *stream)
{
    if (stream->length) {
        put_symbol(stream, stream->value);
        add_to_checksum(stream);
    }
    if (stream->length > 1) {
        put_repeats(stream, stream->length - 1);
    }
    stream->total += stream->length * stream->value;
    stream->length = 0;
}

void vxsi_runs_end(vxsi_run_stream *stream)
{
    vxsi_runs_close(stream);
    put_symbol(stream, END_OF_BLOCK);
    vxsi_bytes_put(stream->bytes, &stream->bits, (stream->bit_count + 7) / 8);
    uint32_t checksum = (uint32_t)(stream->adler[1] << 16 | stream->adler[0]);
    VXSI_PUT(stream->bytes, uint32_t, __builtin_bswap32(checksum));
}
