/* libtiff, reading through a cursor. */
#include "io/dense/tiff_stack.h"

#ifdef HAVE_TIFF

#include <ctype.h>

enum { WINDOW_BYTES = 1 << 12, LEAST_ALLOWANCE = 1 << 26 };

static void keep_failure(vxsi_tiff *tiff, vxs_status status, const char *message)
{
    if (tiff->status == VXS_OK) {
        tiff->status = status;
        snprintf(tiff->message, sizeof tiff->message, "%s", message);
    }
}

static tmsize_t read_bytes(thandle_t user, void *bytes, tmsize_t size)
{
    vxsi_tiff *tiff = user;
    vxs_status status = size > 0 ? vxsi_cursor_read(&tiff->cursor, bytes, (size_t)size) : VXS_OK;
    if (status != VXS_OK) {
        keep_failure(tiff, status, vxs_last_error());
    }
    return status == VXS_OK ? size : 0;
}

static tmsize_t refuse_writing(thandle_t user, void *bytes, tmsize_t size)
{
    (void)user, (void)bytes, (void)size;
    return 0;
}

static toff_t size_of(thandle_t user)
{
    return ((const vxsi_tiff *)user)->source->size;
}

static toff_t seek(thandle_t user, toff_t offset, int whence)
{
    vxsi_cursor *cursor = &((vxsi_tiff *)user)->cursor;
    cursor->offset = offset + (whence == SEEK_CUR   ? cursor->offset
                               : whence == SEEK_END ? size_of(user)
                                                    : 0);
    return cursor->offset;
}

static int leave_open(thandle_t user)
{
    (void)user;
    return 0;
}

/* libtiff also reports faults that it recovers from, so a message counts only if the call fails. */
static __attribute__((format(printf, 4, 0))) int
keep_error(TIFF *handle, void *user, const char *module, const char *format, va_list arguments)
{
    (void)handle, (void)module;
    vxsi_tiff *tiff = user;
    if (!tiff->message[0]) {
        vsnprintf(tiff->message, sizeof tiff->message, format, arguments);
        for (char *at = tiff->message; *at; at++) {
            *at = (char)(iscntrl((unsigned char)*at) ? ' ' : *at);
        }
    }
    return 1;
}

static int drop_warning(TIFF *handle, void *user, const char *module, const char *format,
                        va_list arguments)
{
    (void)handle, (void)user, (void)module, (void)format, (void)arguments;
    return 1;
}

vxs_status vxsi_tiff_check(vxsi_tiff *tiff, bool succeeded)
{
    vxs_status status = tiff->status;
    if (status != VXS_OK) {
        vxsi_set_error("%s", tiff->message);
    } else if (!succeeded) {
        status = VXSI_FAIL(VXS_ERROR_FORMAT, "truncated or damaged: libtiff says %s",
                           tiff->message[0] ? tiff->message : "that it cannot read a page");
    }
    tiff->status = VXS_OK;
    tiff->message[0] = 0;
    return status;
}

vxs_status vxsi_tiff_open(vxsi_tiff *tiff, const vxs_file *file, uint64_t number)
{
    *tiff = (vxsi_tiff){.source = &file->source};
    if (file->is_numbered) {
        VXSI_BYTES path = {0};
        VXSI_TRY(vxsi_slice_path(file->path, number, &path));
        tiff->source = &tiff->own_source;
        VXSI_TRY(vxsi_source_open(&tiff->own_source, (const char *)path.data));
    }
    tiff->cursor = vxsi_cursor_at(tiff->source, 0, tiff->source->size, WINDOW_BYTES);
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options) {
        return VXSI_FAIL(VXS_ERROR_MEMORY, "out of memory in libtiff");
    }
    TIFFOpenOptionsSetMaxSingleMemAlloc(options,
                                        (tmsize_t)(LEAST_ALLOWANCE + 4 * tiff->source->size));
    TIFFOpenOptionsSetErrorHandlerExtR(options, keep_error, tiff);
    TIFFOpenOptionsSetWarningHandlerExtR(options, drop_warning, NULL);
    /* It maps no memory, and leaves strips as the file has them. */
    tiff->handle = TIFFClientOpenExt("TIFF", "rmc", tiff, read_bytes, refuse_writing, seek,
                                     leave_open, size_of, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    return vxsi_tiff_check(tiff, tiff->handle);
}

void vxsi_tiff_close(vxsi_tiff *tiff)
{
    if (tiff->handle) {
        TIFFClose(tiff->handle);
    }
    if (tiff->source == &tiff->own_source) {
        vxsi_source_close(&tiff->own_source);
    }
    vxsi_cursor_free(&tiff->cursor);
    *tiff = (vxsi_tiff){0};
}

static bool is_readable(const vxsi_tiff_page *page)
{
    bool is_whole = page->bits == 8 || page->bits == 16 || page->bits == 32 || page->bits == 64;
    switch (page->format) {
    case SAMPLEFORMAT_UINT:
        return is_whole || (page->bits > 0 && page->bits < 16);
    case SAMPLEFORMAT_INT:
        return is_whole;
    default:
        return page->format == SAMPLEFORMAT_IEEEFP && is_whole && page->bits > 8;
    }
}

vxs_status vxsi_tiff_describe_page(vxsi_tiff *tiff, vxsi_tiff_page *page)
{
    uint16_t compression = COMPRESSION_NONE, photometric = PHOTOMETRIC_MINISBLACK;
    uint32_t depth = 1;
    *page = (vxsi_tiff_page){0};
    TIFFGetField(tiff->handle, TIFFTAG_IMAGEWIDTH, &page->width);
    TIFFGetField(tiff->handle, TIFFTAG_IMAGELENGTH, &page->height);
    TIFFGetField(tiff->handle, TIFFTAG_IMAGEDEPTH, &depth);
    TIFFGetField(tiff->handle, TIFFTAG_COMPRESSION, &compression);
    TIFFGetField(tiff->handle, TIFFTAG_PHOTOMETRIC, &photometric);
    TIFFGetFieldDefaulted(tiff->handle, TIFFTAG_SAMPLESPERPIXEL, &page->samples);
    TIFFGetFieldDefaulted(tiff->handle, TIFFTAG_BITSPERSAMPLE, &page->bits);
    TIFFGetFieldDefaulted(tiff->handle, TIFFTAG_SAMPLEFORMAT, &page->format);
    page->format = page->format == SAMPLEFORMAT_VOID ? SAMPLEFORMAT_UINT : page->format;
    if (!is_readable(page) || !page->samples || depth != 1) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "pages %u deep, of %u-bit samples in TIFF's format %u, are not supported",
                         depth, page->bits, page->format);
    }
    if (!TIFFIsCODECConfigured(compression) || compression == COMPRESSION_OJPEG) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "libtiff cannot decode the compression %u",
                         compression);
    }
    if (photometric == PHOTOMETRIC_YCBCR) {
        return compression == COMPRESSION_JPEG
                   ? vxsi_tiff_check(
                         tiff, TIFFSetField(tiff->handle, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
                   : VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "YCbCr is supported only with JPEG");
    }
    return VXS_OK;
}

vxs_status vxsi_tiff_match_page(vxsi_tiff *tiff, const vxsi_tiff_page *first)
{
    vxsi_tiff_page page;
    VXSI_TRY(vxsi_tiff_describe_page(tiff, &page));
    if (page.width != first->width || page.height != first->height ||
        page.samples != first->samples || page.bits != first->bits ||
        page.format != first->format) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "the slices differ in size or type: one has %u x %u x %u samples of %u "
                         "bits, and the first %u x %u x %u of %u",
                         page.width, page.height, page.samples, page.bits, first->width,
                         first->height, first->samples, first->bits);
    }
    return VXS_OK;
}

#endif
