/* The values of a TIFF stack, a plane at a time, in bands: one strip, or one row of tiles. */
#include "io/dense/tiff_stack.h"

#ifdef HAVE_TIFF

enum { LEAST_ALLOWANCE = 1 << 25, GREATEST_RATIO = 1100 };

typedef struct decoder {
    const vxs_file *file;
    const vxsi_dense_array *array;
    const vxsi_tiff_stack *stack;
    const uint64_t *places; /* of the volume's planes */
    uint16_t first_sample;
    vxsi_tiff tiff;
    uint32_t row; /* the next of the present plane */
    uint32_t chunk_width, chunk_height;
    bool is_tiled, is_planar;
    vxsi_bytes chunk;
} decoder;

static vxs_status open_decoder(const vxs_file *file, uint64_t volume, void **state)
{
    const vxsi_dense_array *array = file->details;
    const vxsi_tiff_stack *stack = array->decoder_details;
    uint32_t sample_volumes = stack->page.samples / array->channels;
    decoder *self = NULL;
    VXSI_TRY(VXSI_NEW(self, 1));
    *self = (decoder){.file = file,
                      .array = array,
                      .stack = stack,
                      .places = stack->places + volume / sample_volumes * array->size[2],
                      .first_sample = (uint16_t)(volume % sample_volumes)};
    *state = self;
    return VXS_OK;
}

static void close_decoder(void *state)
{
    decoder *self = state;
    vxsi_tiff_close(&self->tiff);
    vxsi_bytes_free(&self->chunk);
    free(self);
}

static vxs_status turn_to_page(decoder *self, uint64_t place)
{
    vxsi_tiff *tiff = &self->tiff;
    if (self->file->is_numbered || !tiff->handle) {
        vxsi_tiff_close(tiff);
        VXSI_TRY(vxsi_tiff_open(tiff, self->file, place));
    }
    if (self->file->is_numbered && !TIFFLastDirectory(tiff->handle)) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "it has several pages; --frames reads numbered stacks one at a time");
    }
    if (!self->file->is_numbered && !self->stack->is_contiguous) {
        VXSI_TRY(vxsi_tiff_check(tiff, TIFFSetSubDirectory(tiff->handle, place)));
    }
    return vxsi_tiff_match_page(tiff, &self->stack->page);
}

static vxs_status begin_plane(decoder *self, uint64_t place)
{
    const vxsi_tiff_page *page = &self->stack->page;
    VXSI_TRY(turn_to_page(self, place));
    TIFF *handle = self->tiff.handle;
    uint16_t planar = PLANARCONFIG_CONTIG;
    TIFFGetFieldDefaulted(handle, TIFFTAG_PLANARCONFIG, &planar);
    self->is_planar = planar == PLANARCONFIG_SEPARATE;
    self->is_tiled = TIFFIsTiled(handle);
    self->chunk_width = page->width;
    if (self->is_tiled) {
        TIFFGetField(handle, TIFFTAG_TILEWIDTH, &self->chunk_width);
        TIFFGetField(handle, TIFFTAG_TILELENGTH, &self->chunk_height);
    } else {
        TIFFGetFieldDefaulted(handle, TIFFTAG_ROWSPERSTRIP, &self->chunk_height);
        self->chunk_height = VXSI_MIN(self->chunk_height, page->height);
    }
    uint64_t size =
        vxsi_size_product((uint64_t)VXSI_MAX(self->chunk_width, page->width) * self->chunk_height,
                          (uint64_t)page->samples * self->array->number.size);
    if (!self->chunk_width || !size ||
        size > LEAST_ALLOWANCE + GREATEST_RATIO * self->tiff.source->size) {
        return VXSI_FAIL(VXS_ERROR_FORMAT,
                         "damaged: strips or tiles of %u x %u pixels in so small a file",
                         self->chunk_width, self->chunk_height);
    }
    self->tiff.cursor.offset = place;
    return VXS_OK;
}

static size_t chunk_row_bytes(const decoder *self)
{
    const vxsi_tiff_page *page = &self->stack->page;
    return vxsi_divide_up(
        (uint64_t)self->chunk_width * (self->is_planar ? 1 : page->samples) * page->bits, 8);
}

static vxs_status read_chunk(decoder *self, uint32_t x, uint32_t rows, uint16_t sample, uint8_t *to)
{
    TIFF *handle = self->tiff.handle;
    size_t size = rows * chunk_row_bytes(self);
    if (self->stack->is_contiguous) {
        return vxsi_cursor_read(&self->tiff.cursor, to, size);
    }
    uint32_t number = self->is_tiled ? TIFFComputeTile(handle, x, self->row, 0, sample)
                                     : TIFFComputeStrip(handle, self->row, sample);
    /* Some writers leave out tiles that are all zero. */
    if (self->is_tiled && number < TIFFNumberOfTiles(handle) &&
        !TIFFGetStrileByteCount(handle, number)) {
        memset(to, 0, size);
        return vxsi_tiff_check(&self->tiff, true);
    }
    tmsize_t count = self->is_tiled ? TIFFReadEncodedTile(handle, number, to, (tmsize_t)size)
                                    : TIFFReadEncodedStrip(handle, number, to, (tmsize_t)size);
    return vxsi_tiff_check(&self->tiff, count == (tmsize_t)size);
}

/* Samples that are no whole number of bytes are packed from the high bit down. */
static uint16_t unpack(const uint8_t *row, size_t index, unsigned bits)
{
    unsigned number = 0;
    for (size_t bit = index * bits; bit < (index + 1) * bits; bit++) {
        number = number << 1 | ((unsigned)row[bit / 8] >> (7 - bit % 8) & 1);
    }
    return (uint16_t)number;
}

/* Copies one channel of a chunk's row, or all if they lie as in the band. */
static void copy_row(const decoder *self, const uint8_t *from, uint32_t channel, size_t count,
                     uint8_t *to)
{
    const vxsi_tiff_page *page = &self->stack->page;
    size_t size = self->array->number.size, channels = self->array->channels;
    size_t stride = self->is_planar ? 1 : page->samples;
    size_t first = self->is_planar ? 0 : self->first_sample + channel;
    if (stride == channels && page->bits == 8 * size) {
        memcpy(to, from, channel ? 0 : count * channels * size);
        return;
    }
    for (size_t i = 0, index = first; i < count; i++, index += stride) {
        uint16_t packed = page->bits % 8 ? unpack(from, index, page->bits) : 0;
        memcpy(to + (i * channels + channel) * size,
               page->bits % 8 ? (const void *)&packed : from + index * size, size);
    }
}

static vxs_status read_band(decoder *self, uint32_t rows, uint8_t *band)
{
    const vxsi_tiff_page *page = &self->stack->page;
    size_t pixel = (size_t)self->array->channels * self->array->number.size;
    if (!self->is_tiled && (self->is_planar ? 1 : page->samples) == self->array->channels &&
        page->bits == 8 * self->array->number.size) {
        return read_chunk(self, 0, rows, self->is_planar ? self->first_sample : 0, band);
    }
    VXSI_TRY(vxsi_bytes_reserve(&self->chunk, self->chunk_height * chunk_row_bytes(self)));
    for (uint64_t x = 0; x < page->width; x += self->chunk_width) {
        for (uint32_t c = 0; c < self->array->channels; c++) {
            uint16_t sample = (uint16_t)(self->is_planar ? self->first_sample + c : 0);
            VXSI_TRY(c && !self->is_planar
                         ? VXS_OK
                         : read_chunk(self, (uint32_t)x, self->is_tiled ? self->chunk_height : rows,
                                      sample, self->chunk.data));
            for (size_t row = 0; row < rows; row++) {
                copy_row(self, self->chunk.data + row * chunk_row_bytes(self), c,
                         VXSI_MIN(self->chunk_width, page->width - x),
                         band + (row * page->width + x) * pixel);
            }
        }
    }
    return VXS_OK;
}

static vxs_status read_plane(void *state, uint64_t plane, uint8_t *numbers)
{
    decoder *self = state;
    const vxsi_tiff_page *page = &self->stack->page;
    size_t row_bytes = (size_t)page->width * self->array->channels * self->array->number.size;
    vxs_status status = begin_plane(self, self->places[plane]);
    uint32_t rows = 0;
    for (self->row = 0; status == VXS_OK && self->row < page->height; self->row += rows) {
        rows = VXSI_MIN(self->chunk_height, page->height - self->row);
        status = read_band(self, rows, numbers + self->row * row_bytes);
    }
    return status != VXS_OK && self->file->is_numbered
               ? VXSI_FAIL(status, "slice %" PRIu64 ": %s", self->places[plane], vxs_last_error())
               : status;
}

const vxsi_dense_decoder vxsi_tiff_decoder = {open_decoder, read_plane, close_decoder};

#endif
