/* The tags of the pages that follow a stack's values. They are made here because libtiff writes by
 * reading back, compresses on one thread, and cannot keep the planes together as ImageJ needs. */
#include "io/dense/tiff_write.h"

#ifdef HAVE_TIFF

#include <math.h>

typedef struct page_writer {
    const vxsi_tiff_output *tiff;
    size_t word; /* the bytes of an offset: 8 in BigTIFF */
    uint64_t start;
    vxsi_bytes bytes; /* all the pages, from the start on */
    vxsi_bytes entries;
} page_writer;

static void free_page_writer(page_writer *self)
{
    vxsi_bytes_free(&self->bytes);
    vxsi_bytes_free(&self->entries);
}

static void align(vxsi_bytes *bytes)
{
    vxsi_bytes_put(bytes, "", bytes->size % 2);
}

/* Values that do not fit in the entry go before the page. */
static void put_tag(page_writer *self, int tag, int type, uint64_t count, const void *values,
                    size_t size)
{
    uint64_t field = self->start + self->bytes.size;
    if (size <= self->word) {
        field = 0;
        memcpy(&field, size ? values : "", size);
    } else {
        vxsi_bytes_put(&self->bytes, values, size);
        align(&self->bytes);
    }
    VXSI_PUT(&self->entries, uint16_t, tag);
    VXSI_PUT(&self->entries, uint16_t, type);
    vxsi_bytes_put(&self->entries, &count, self->word);
    vxsi_bytes_put(&self->entries, &field, self->word);
}

static void put_shorts(page_writer *self, int tag, size_t count, int value)
{
    const uint16_t values[] = {(uint16_t)value, (uint16_t)value, (uint16_t)value};
    put_tag(self, tag, TIFF_SHORT, count, values, count * sizeof *values);
}

static void put_long(page_writer *self, int tag, uint64_t value)
{
    put_tag(self, tag, TIFF_LONG, 1, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

static void put_string(page_writer *self, int tag, const char *text)
{
    if (*text) {
        put_tag(self, tag, TIFF_ASCII, strlen(text) + 1, text, strlen(text) + 1);
    }
}

/* The last convergent of its continued fraction that 32 bits hold. */
static void put_rational(page_writer *self, int tag, double number)
{
    double top[2] = {0, 1}, bottom[2] = {1, 0};
    for (double rest = number; !(fabs(top[1] / bottom[1] - number) <= number * 1e-14);) {
        double whole = floor(rest);
        const double next[] = {whole * top[1] + top[0], whole * bottom[1] + bottom[0]};
        if (!(next[0] <= INT32_MAX && next[1] <= INT32_MAX)) {
            break;
        }
        memcpy(top, (const double[]){top[1], next[0]}, sizeof top);
        memcpy(bottom, (const double[]){bottom[1], next[1]}, sizeof bottom);
        rest = 1 / (rest - whole);
    }
    const uint32_t parts[] = {(uint32_t)top[1], (uint32_t)bottom[1]};
    put_tag(self, tag, TIFF_RATIONAL, 1, parts, sizeof parts);
}

/* The strips' sizes, or else their offsets, which start at the position and advance it. */
static vxs_status put_strips(page_writer *self, int tag, uint64_t page, uint64_t *position)
{
    const vxsi_dense_output *output = &self->tiff->output;
    uint64_t count = vxsi_divide_up(output->size[1], vxsi_dense_strip_rows(output));
    VXSI_BYTES numbers = {0};
    for (uint64_t strip = page * count; strip < (page + 1) * count; strip++) {
        uint64_t size = 0;
        memcpy(&size, output->strip_sizes->data + strip * sizeof size, sizeof size);
        vxsi_bytes_put(&numbers, position ? position : &size, self->word);
        if (position) {
            *position += size;
        }
    }
    VXSI_TRY(numbers.status);
    put_tag(self, tag, self->word == 8 ? TIFF_LONG8 : TIFF_LONG, count, numbers.data, numbers.size);
    return VXS_OK;
}

static vxs_status put_tags(page_writer *self, uint64_t page, uint64_t *position)
{
    const vxsi_tiff_output *tiff = self->tiff;
    const vxsi_dense_output *output = &tiff->output;
    size_t samples = output->desc.channels;
    char kind = output->number.kind;
    put_long(self, TIFFTAG_IMAGEWIDTH, output->size[0]);
    put_long(self, TIFFTAG_IMAGELENGTH, output->size[1]);
    put_shorts(self, TIFFTAG_BITSPERSAMPLE, samples, 8 * output->number.size);
    put_shorts(self, TIFFTAG_COMPRESSION, 1,
               output->packing == VXSI_RAW ? COMPRESSION_NONE : COMPRESSION_ADOBE_DEFLATE);
    put_shorts(self, TIFFTAG_PHOTOMETRIC, 1,
               samples > 1 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    put_string(self, TIFFTAG_DOCUMENTNAME, page ? "" : tiff->name);
    put_string(self, TIFFTAG_IMAGEDESCRIPTION, page ? "" : (const char *)tiff->description.data);
    VXSI_TRY(put_strips(self, TIFFTAG_STRIPOFFSETS, page, position));
    put_shorts(self, TIFFTAG_SAMPLESPERPIXEL, 1, (int)samples);
    put_long(self, TIFFTAG_ROWSPERSTRIP, vxsi_dense_strip_rows(output));
    VXSI_TRY(put_strips(self, TIFFTAG_STRIPBYTECOUNTS, page, NULL));
    put_rational(self, TIFFTAG_XRESOLUTION, tiff->pixels_per_unit[0]);
    put_rational(self, TIFFTAG_YRESOLUTION, tiff->pixels_per_unit[1]);
    put_shorts(self, TIFFTAG_PLANARCONFIG, 1, PLANARCONFIG_CONTIG);
    put_shorts(self, TIFFTAG_RESOLUTIONUNIT, 1, RESUNIT_NONE);
    put_shorts(self, TIFFTAG_SAMPLEFORMAT, samples,
               kind == 'f'   ? SAMPLEFORMAT_IEEEFP
               : kind == 'i' ? SAMPLEFORMAT_INT
                             : SAMPLEFORMAT_UINT);
    return self->entries.status;
}

/* Gives the offset of the first. */
static vxs_status put_pages(page_writer *self, uint64_t *first)
{
    const vxsi_dense_output *output = &self->tiff->output;
    uint64_t position = VXSI_TIFF_HEADER_BYTES;
    self->bytes.size = 0;
    for (uint64_t page = 0, link = 0; page < output->size[2] * output->volumes; page++) {
        self->entries.size = 0;
        VXSI_TRY(put_tags(self, page, &position));
        VXSI_TRY(self->bytes.status);
        uint64_t offset = self->start + self->bytes.size;
        uint64_t count = self->entries.size / (2 * sizeof(uint16_t) + 2 * self->word);
        memcpy(page ? (void *)(self->bytes.data + link) : first, &offset, self->word);
        vxsi_bytes_put(&self->bytes, &count, self->word == 8 ? sizeof count : sizeof(uint16_t));
        vxsi_bytes_put(&self->bytes, self->entries.data, self->entries.size);
        link = self->bytes.size;
        vxsi_bytes_put(&self->bytes, &(uint64_t){0}, self->word);
    }
    return self->bytes.status;
}

vxs_status vxsi_tiff_write_pages(vxsi_sink *sink, const vxsi_tiff_output *tiff)
{
    VXSI_TRY(vxsi_sink_write(sink, sink->size, "", sink->size % 2));
    __attribute__((cleanup(free_page_writer)))
    page_writer self = {.tiff = tiff, .word = sizeof(uint32_t), .start = sink->size};
    uint64_t first = 0;
    VXSI_TRY(put_pages(&self, &first));
    uint8_t header[VXSI_TIFF_HEADER_BYTES] = {'I', 'I', TIFF_VERSION_CLASSIC};
    if (self.start + self.bytes.size > UINT32_MAX || tiff->wants_big) {
        self.word = header[4] = sizeof(uint64_t);
        header[2] = TIFF_VERSION_BIG;
        VXSI_TRY(put_pages(&self, &first));
    }
    memcpy(header + self.word, &first, self.word);
    VXSI_TRY(vxsi_sink_write(sink, self.start, self.bytes.data, self.bytes.size));
    return vxsi_sink_write(sink, 0, header, sizeof header);
}

#endif
