/* Which pages of a TIFF file, or which numbered files, make up which volumes. */
#include "io/dense/tiff_stack.h"

#ifdef HAVE_TIFF

#include "base/c_locale.h"

enum { LEAST_ALLOWANCE = 1 << 26, GREATEST_RATIO = 1 << 15, IMAGEJ_METADATA_TAG = 50839 };

typedef struct lister {
    vxs_file *file;
    vxsi_dense_array *array;
    vxsi_tiff tiff;
    vxsi_tiff_page page;
    vxsi_tiff_layout layout;
    char *description;
    vxsi_bytes places; /* of the pages or files, as uint64_t */
    bool is_contiguous;
    uint64_t raw_first, raw_end; /* of the pages' values, while they are one raw run; else 0 */
} lister;

static void free_lister(lister *self)
{
    vxsi_tiff_close(&self->tiff);
    free(self->description);
    vxsi_bytes_free(&self->places);
}

static uint64_t page_count(const lister *self)
{
    return self->places.size / sizeof(uint64_t);
}

static uint64_t plane_count(const vxsi_tiff_layout *layout)
{
    return layout->counts[0] * layout->counts[1] * layout->counts[2];
}

static vxs_status list_slices(lister *self, uint64_t *first)
{
    uint64_t last = 0, count = 0;
    VXSI_TRY(vxsi_find_slices(self->file->path, first, &last, &count));
    if (!count) {
        return VXSI_FAIL(VXS_ERROR_IO, "no file has such a name; give one # for each digit");
    }
    if (last - *first + 1 != count || count > VXSI_TIFF_MOST_PAGES) {
        return VXSI_FAIL(VXS_ERROR_FORMAT,
                         "the slices are numbered from %" PRIu64 " to %" PRIu64
                         ", but there are %" PRIu64 "; a stack has no gaps, and at most %d slices",
                         *first, last, count, VXSI_TIFF_MOST_PAGES);
    }
    for (uint64_t number = *first; number <= last; number++) {
        VXSI_PUT(&self->places, uint64_t, number);
    }
    return self->places.status;
}

static void take_samples(lister *self)
{
    const vxsi_tiff_page *page = &self->page;
    vxsi_dense_array *array = self->array;
    int kind = page->format == SAMPLEFORMAT_IEEEFP ? 'f'
               : page->format == SAMPLEFORMAT_INT  ? 'i'
               : page->bits == 1                   ? 'b'
                                                   : 'u';
    array->number = (vxsi_number_type){(char)kind, (uint8_t)vxsi_divide_up(page->bits, 8)};
    array->size[0] = page->width;
    array->size[1] = page->height;
    array->channels = page->samples == 3 ? 3 : 1;
    array->volumes = page->samples / array->channels;
    vxsi_note_text(array, FACT_COMPONENTS, page->samples == 3 ? VXSI_COLOURS : "");
    uint16_t photometric = PHOTOMETRIC_MINISBLACK;
    TIFFGetField(self->tiff.handle, TIFFTAG_PHOTOMETRIC, &photometric);
    if (photometric == PHOTOMETRIC_PALETTE ||
        TIFFFindField(self->tiff.handle, IMAGEJ_METADATA_TAG, TIFF_ANY)) {
        vxsi_note_flag(array, FACT_TIFF_EXTRAS);
    }
}

/* The resolutions of screens are what programs write when they know none. */
static void take_resolution(lister *self)
{
    vxsi_tiff_layout *layout = &self->layout;
    uint16_t unit = RESUNIT_INCH;
    TIFFGetFieldDefaulted(self->tiff.handle, TIFFTAG_RESOLUTIONUNIT, &unit);
    double x = layout->pixels_per_unit[0], y = layout->pixels_per_unit[1];
    if (layout->sides[0] != 0 || !(x > 0 && y > 0) || (x == 1 && y == 1) ||
        (unit == RESUNIT_INCH && (x == 72 || x == 96))) {
        return;
    }
    double scale = unit == RESUNIT_CENTIMETER ? 10 : unit == RESUNIT_INCH ? 25.4 : 1;
    layout->sides[0] = vxsi_tiff_pixel_side(x / scale);
    layout->sides[1] = vxsi_tiff_pixel_side(y / scale);
    vxsi_note_text(self->array, FACT_UNIT, scale != 1 ? "mm" : "");
}

static vxs_status take_first_page(lister *self)
{
    TIFF *handle = self->tiff.handle;
    VXSI_TRY(vxsi_tiff_describe_page(&self->tiff, &self->page));
    take_samples(self);
    float resolution[2] = {0, 0};
    const char *description = "", *name = "";
    TIFFGetField(handle, TIFFTAG_XRESOLUTION, &resolution[0]);
    TIFFGetField(handle, TIFFTAG_YRESOLUTION, &resolution[1]);
    TIFFGetField(handle, TIFFTAG_IMAGEDESCRIPTION, &description);
    TIFFGetField(handle, TIFFTAG_DOCUMENTNAME, &name);
    vxsi_note_text(self->array, FACT_DESCRIPTION, name);
    self->layout = (vxsi_tiff_layout){.counts = {0, 1, 1},
                                      .order = {VXSI_TIFF_CHANNELS, VXSI_SLICES, VXSI_FRAMES},
                                      .pixels_per_unit = {resolution[0], resolution[1]}};
    self->description = vxsi_duplicate(description, strlen(description));
    VXSI_TRY(self->description ? VXS_OK : VXS_ERROR_MEMORY);
    VXSI_TRY(vxsi_tiff_take_description(self->description, &self->layout, self->array));
    take_resolution(self);
    return VXS_OK;
}

/* ImageJ gives a stack over 4 GiB one page, with the other planes after the first. Returns the
 * offset of that plane, or 0 if the file cannot be such. */
static uint64_t contiguous_offset(const lister *self, uint64_t plane_bytes)
{
    TIFF *handle = self->tiff.handle;
    uint16_t compression = 0, planar = 0;
    TIFFGetFieldDefaulted(handle, TIFFTAG_COMPRESSION, &compression);
    TIFFGetFieldDefaulted(handle, TIFFTAG_PLANARCONFIG, &planar);
    uint64_t offset = TIFFGetStrileOffset(handle, 0), size = self->file->source.size;
    bool possible = self->layout.may_be_contiguous && compression == COMPRESSION_NONE &&
                    !TIFFIsTiled(handle) && self->page.bits % 8 == 0 &&
                    (planar == PLANARCONFIG_CONTIG || self->page.samples == 1) && offset < size &&
                    vxsi_size_product(plane_bytes, plane_count(&self->layout)) <= size - offset;
    return possible ? offset : 0;
}

/* Whether the page's values are plain bytes that start at the end, which it then advances. */
static bool continues_run(const lister *self, uint64_t *end)
{
    TIFF *handle = self->tiff.handle;
    uint16_t compression = 0, planar = 0, bit_order = 0;
    uint32_t rows = 0;
    TIFFGetFieldDefaulted(handle, TIFFTAG_COMPRESSION, &compression);
    TIFFGetFieldDefaulted(handle, TIFFTAG_PLANARCONFIG, &planar);
    TIFFGetFieldDefaulted(handle, TIFFTAG_FILLORDER, &bit_order);
    TIFFGetFieldDefaulted(handle, TIFFTAG_ROWSPERSTRIP, &rows);
    bool is_plain = compression == COMPRESSION_NONE && !TIFFIsTiled(handle) && rows &&
                    bit_order == FILLORDER_MSB2LSB && self->page.bits % 8 == 0 &&
                    self->page.samples == self->array->channels &&
                    (planar == PLANARCONFIG_CONTIG || self->page.samples == 1);
    uint64_t row_bytes = (uint64_t)self->page.width * self->page.samples * self->page.bits / 8;
    for (uint32_t strip = 0; is_plain && (uint64_t)strip * rows < self->page.height; strip++) {
        uint64_t bytes =
            vxsi_size_product(row_bytes, VXSI_MIN(rows, self->page.height - strip * rows));
        is_plain = TIFFGetStrileOffset(handle, strip) == *end && *end < self->file->source.size &&
                   bytes <= self->file->source.size - *end &&
                   TIFFGetStrileByteCount(handle, strip) == bytes;
        *end += bytes;
    }
    return is_plain;
}

static vxs_status walk_pages(lister *self)
{
    TIFF *handle = self->tiff.handle;
    uint64_t most = self->layout.ome ? plane_count(&self->layout) : UINT64_MAX;
    for (uint64_t seen = 1;; seen++) {
        uint32_t kind = 0;
        TIFFGetField(handle, TIFFTAG_SUBFILETYPE, &kind);
        if (seen == 1 || !(kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK))) {
            /* Other OME images may follow, and the decoder checks the pages that it reads. */
            VXSI_TRY(page_count(self) < most ? vxsi_tiff_match_page(&self->tiff, &self->page)
                                             : VXS_OK);
            VXSI_PUT(&self->places, uint64_t, TIFFCurrentDirOffset(handle));
            if (self->raw_first && !continues_run(self, &self->raw_end)) {
                self->raw_first = 0;
            }
        }
        if (TIFFLastDirectory(handle)) {
            return self->places.status;
        }
        if (seen == VXSI_TIFF_MOST_PAGES) {
            return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "it has over %d pages", VXSI_TIFF_MOST_PAGES);
        }
        VXSI_TRY(vxsi_tiff_check(&self->tiff, TIFFReadDirectory(handle)));
    }
}

static vxs_status list_pages(lister *self)
{
    uint64_t plane_bytes = vxsi_dense_byte_count(self->array), planes = plane_count(&self->layout);
    uint64_t offset = contiguous_offset(self, plane_bytes);
    bool big_endian = TIFFIsBigEndian(self->tiff.handle);
    self->raw_first = self->raw_end = TIFFGetStrileOffset(self->tiff.handle, 0);
    vxs_status status = walk_pages(self);
    self->is_contiguous = offset && planes > 1 && planes <= VXSI_TIFF_MOST_PAGES &&
                          page_count(self) == 1 && (status == VXS_OK || status == VXS_ERROR_FORMAT);
    if (!self->is_contiguous) {
        return status;
    }
    self->array->big_endian = big_endian;
    self->raw_first = self->page.samples == self->array->channels ? offset : 0;
    self->places.size = 0;
    for (uint64_t plane = 0; plane < planes; plane++) {
        VXSI_PUT(&self->places, uint64_t, offset + plane * plane_bytes);
    }
    return self->places.status;
}

static vxs_status settle_counts(lister *self)
{
    vxsi_tiff_layout *layout = &self->layout;
    uint64_t pages = page_count(self), planes = plane_count(layout);
    if (self->file->is_numbered || !planes || (layout->is_hint && planes < pages)) {
        memcpy(layout->counts, (const uint64_t[]){pages, 1, 1}, sizeof layout->counts);
        layout->ome = NULL;
    } else if (planes > pages || (planes < pages && !layout->ome)) {
        return VXSI_FAIL(VXS_ERROR_FORMAT,
                         "truncated or damaged: its description has %" PRIu64
                         " planes, and the file %" PRIu64 " pages; if the slices are in numbered "
                         "files, put # in place of their digits",
                         planes, pages);
    }
    vxsi_dense_array *array = self->array;
    array->size[2] = layout->counts[VXSI_SLICES];
    uint64_t channels = array->volumes * layout->counts[VXSI_TIFF_CHANNELS];
    array->volumes = channels * layout->counts[VXSI_FRAMES];
    if (channels > 1 && channels < array->volumes) {
        VXSI_NOTE(array, FACT_TIFF_CHANNELS, (double)channels);
    } else if (array->volumes > 1) {
        vxsi_note_text(array, FACT_SERIES, channels > 1 ? VXSI_CHANNELS : VXSI_TIMES);
    }
    uint64_t bytes = vxsi_dense_byte_count(array) / (self->file->is_numbered ? pages : 1);
    if (bytes > LEAST_ALLOWANCE + GREATEST_RATIO * self->tiff.source->size) {
        return VXSI_FAIL(VXS_ERROR_FORMAT,
                         "damaged: so small a file cannot hold %" PRIu64 " bytes of values", bytes);
    }
    return VXS_OK;
}

static vxs_status make_stack(lister *self)
{
    const vxsi_tiff_layout *layout = &self->layout;
    uint64_t planes = plane_count(layout);
    VXSI_FREED uint64_t *pages = NULL;
    VXSI_TRY(VXSI_NEW(pages, planes));
    for (uint64_t plane = 0; plane < planes; plane++) {
        pages[plane] = plane;
    }
    VXSI_TRY(layout->ome ? vxsi_ome_map_pages(layout, page_count(self), pages) : VXS_OK);
    vxsi_tiff_stack *stack = vxsi_allocate(1, sizeof *stack + planes * sizeof *stack->places);
    VXSI_TRY(stack ? VXS_OK : VXS_ERROR_MEMORY);
    stack->page = self->page;
    stack->is_contiguous = self->is_contiguous;
    bool is_raw = self->raw_first;
    for (uint64_t plane = 0; plane < planes; plane++) {
        uint64_t at[3] = {0}, rest = plane;
        for (int i = 0; i < 3; rest /= layout->counts[layout->order[i++]]) {
            at[layout->order[i]] = rest % layout->counts[layout->order[i]];
        }
        uint64_t position = (at[2] * layout->counts[1] + at[1]) * layout->counts[0] + at[0];
        memcpy(&stack->places[position], self->places.data + pages[plane] * sizeof *pages,
               sizeof *pages);
        is_raw &= position == pages[plane];
    }
    self->array->decoder_details = stack;
    /* Most stacks are one run of plain numbers, which threads can read without libtiff. */
    if (is_raw) {
        self->array->offset = self->raw_first;
        self->array->big_endian = TIFFIsBigEndian(self->tiff.handle);
        self->array->has_trailer = true;
    } else {
        self->array->decoder = &vxsi_tiff_decoder;
    }
    return VXS_OK;
}

static void place_voxels(const vxsi_tiff_layout *layout, vxsi_dense_array *array)
{
    double usual = layout->sides[0] != 0 ? layout->sides[0] : 1;
    for (int axis = 0; axis < 3; axis++) {
        array->transform.matrix[axis][axis] =
            layout->sides[axis] != 0 ? layout->sides[axis] : usual;
        array->transform.matrix[axis][3] = layout->origin[axis];
    }
    array->lacks_spacing = array->size[2] > 1 && layout->sides[0] != 0 && layout->sides[2] == 0;
    if (array->size[2] == 1) {
        vxsi_note_flag(array, FACT_FLAT);
    }
}

vxs_status vxsi_tiff_list(vxs_file *file)
{
    VXSI_USE_C_LOCALE;
    __attribute__((cleanup(free_lister))) lister self = {.file = file};
    uint64_t first = 0;
    VXSI_TRY(vxsi_dense_begin(file, &self.array));
    VXSI_TRY(file->is_numbered ? list_slices(&self, &first) : VXS_OK);
    VXSI_TRY(vxsi_tiff_open(&self.tiff, file, first));
    VXSI_TRY(take_first_page(&self));
    VXSI_TRY(file->is_numbered ? VXS_OK : list_pages(&self));
    VXSI_TRY(settle_counts(&self));
    VXSI_TRY(make_stack(&self));
    place_voxels(&self.layout, self.array);
    VXSI_TRY(vxsi_dense_list(file));
    return vxsi_ome_name_grids(&self.layout, file);
}

#endif
