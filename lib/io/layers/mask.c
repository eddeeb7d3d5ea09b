/* A mask as an 8-bit grey PNG file. Rows have no filter, so that runs stay runs. */
#include "io/codec.h"
#include "io/dense/text.h"
#include "io/layers/encode.h"
#include "io/layers/runs.h"

enum { CHUNK_BYTES = 1 << 20 };

static void put_big_endian(vxsi_bytes *bytes, uint64_t number)
{
    VXSI_PUT(bytes, uint32_t, __builtin_bswap32((uint32_t)number));
}

static void put_chunk(vxsi_bytes *file, const char type[4], const void *data, size_t size)
{
    put_big_endian(file, size);
    vxsi_bytes_put(file, type, 4);
    vxsi_bytes_put(file, data, size);
    put_big_endian(file, crc32_z(crc32_z(0, (const uint8_t *)type, 4), data, size));
}

/* Both IHDR and pHYs are two numbers and a few bytes. */
static void put_pair(vxsi_bytes *file, const char type[4], const uint32_t numbers[2],
                     const char *rest, size_t rest_size)
{
    uint32_t data[4] = {__builtin_bswap32(numbers[0]), __builtin_bswap32(numbers[1])};
    memcpy(data + 2, rest, rest_size);
    put_chunk(file, type, data, 2 * sizeof *data + rest_size);
}

/* PNG holds whole pixels per metre. A size that does not fit is left out. */
static void put_pixel_size(vxsi_bytes *file, const vxsi_layer *layer)
{
    const double *cell = layer->slicer->stack.cell;
    double x = rint(1000 / (cell[0] * layer->unit)), y = rint(1000 / (cell[1] * layer->unit));
    if (fmin(x, y) >= 1 && fmax(x, y) <= INT32_MAX) {
        put_pair(file, "pHYs", (uint32_t[]){(uint32_t)x, (uint32_t)y}, "\1", 1);
    }
}

static void put_place(vxsi_bytes *file, const vxsi_layer *layer)
{
    const vxs_layers_info *stack = &layer->slicer->stack;
    double bottom = stack->min[2] + (layer->batch->layers.first + layer->position) * stack->cell[2];
    char text[256];
    int size = snprintf(
        text, sizeof text, "Comment%cmin=%.12g,%.12g,%.12g pixel=%.12g,%.12g step=%.12g", 0,
        stack->min[0], stack->min[1], bottom, stack->cell[0], stack->cell[1], stack->cell[2]);
    put_chunk(file, "tEXt", text, (size_t)size);
}

static void put_group(vxsi_run_stream *stream, uint64_t greys, uint32_t count)
{
    while (count) {
        uint64_t differences = greys ^ (greys & 255) * 0x0101010101010101U;
        uint32_t same = differences ? VXSI_MIN(vxsi_lowest_bit(differences) / 8, count) : count;
        vxsi_runs_add(stream, (uint8_t)greys, same);
        greys >>= 8 * same % 64;
        count -= same;
    }
}

/* The byte that names the row's filter is 0, which is also the grey that the row starts with.
 * Returns the next row's greys. */
static const uint64_t *put_row(vxsi_run_stream *stream, const vxsi_raster *raster,
                               const uint64_t *marks, const uint64_t *greys)
{
    uint32_t done = 0, width = raster->size[0];
    vxsi_runs_add(stream, 0, 1);
    for (uint32_t word = 0; word < raster->row_words; word++) {
        for (uint64_t bits = marks[word]; bits; bits &= bits - 1) {
            uint32_t column = word * VXSI_WORD_PIXELS + vxsi_lowest_bit(bits) * VXSI_GROUP_PIXELS;
            stream->length += column - done;
            done = VXSI_MIN(column + VXSI_GROUP_PIXELS, width);
            put_group(stream, *greys++, done - column);
        }
    }
    stream->length += width - done;
    return greys;
}

/* Returns the sum of the greys. */
static uint64_t compress_rows(const vxsi_layer *layer, vxsi_bytes *compressed)
{
    const vxsi_raster *raster = &layer->slicer->raster;
    const vxsi_layer_batch *batch = layer->batch;
    const uint64_t *greys = (const uint64_t *)batch->elements + batch->starts[layer->position];
    uint64_t top = (uint64_t)layer->position * raster->size[1];
    vxsi_run_stream stream;
    vxsi_runs_begin(&stream, compressed);
    for (uint64_t row = top; row < top + raster->size[1]; row++) {
        greys = put_row(&stream, raster, batch->marks + row * raster->row_words, greys);
    }
    vxsi_runs_end(&stream);
    return stream.total;
}

vxs_status vxsi_encode_mask(const vxsi_layer *layer, vxsi_bytes *file, double *area)
{
    const vxs_layers_info *stack = &layer->slicer->stack;
    VXSI_BYTES compressed = {0};
    *area = (double)compress_rows(layer, &compressed) / 255 * stack->cell[0] * stack->cell[1];
    VXSI_TRY(compressed.status);
    vxsi_put_text(file, "\x89PNG\r\n\x1a\n");
    put_pair(file, "IHDR", (uint32_t[]){stack->width, stack->height}, "\10\0\0\0\0", 5);
    put_pixel_size(file, layer);
    put_place(file, layer);
    for (size_t done = 0; done < compressed.size; done += CHUNK_BYTES) {
        put_chunk(file, "IDAT", compressed.data + done,
                  VXSI_MIN(compressed.size - done, (size_t)CHUNK_BYTES));
    }
    put_chunk(file, "IEND", "", 0);
    return file->status;
}
