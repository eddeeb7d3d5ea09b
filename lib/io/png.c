/* Pictures as PNG files. */
#include "base/memory.h"
#include "base/options.h"
#include "io/message.h"
#include "io/sink.h"

#include <voxspan/render.h>

#ifdef HAVE_PNG

#include <png.h>
#include <stdio.h>

typedef struct png_output {
    vxsi_sink *sink;
    vxs_status status;
} png_output;

static ssize_t append(void *context, const char *bytes, size_t size)
{
    png_output *output = context;
    output->status = output->status ? output->status : vxsi_poll();
    output->status = output->status
                         ? output->status
                         : vxsi_sink_write(output->sink, output->sink->size, bytes, size);
    return output->status ? 0 : (ssize_t)size;
}

/* libpng passes its bytes on as it makes them, so the file is never in memory. */
static vxs_status encode(vxsi_sink *sink, png_image image, const uint8_t *pixels)
{
    png_output output = {sink, VXS_OK};
    FILE *stream = fopencookie(&output, "w", (cookie_io_functions_t){.write = append});
    if (!stream) {
        return VXSI_FAIL(VXS_ERROR_MEMORY, "out of memory");
    }
    bool is_whole = png_image_write_to_stdio(&image, stream, 0, pixels, 0, NULL);
    fclose(stream);
    VXSI_TRY(output.status);
    return is_whole ? VXS_OK : VXSI_FAIL(VXS_ERROR_MEMORY, "libpng: %s", image.message);
}

static vxs_status write_png(const char *path, uint32_t width, uint32_t height,
                            const uint8_t *pixels, const vxs_png_options *options)
{
    VXSI_START(vxs_png_options, ours, options);
    png_image image = {
        .version = PNG_IMAGE_VERSION, .width = width, .height = height, .format = PNG_FORMAT_RGBA};
    __attribute__((cleanup(vxsi_sink_close))) vxsi_sink sink = vxsi_sink_in_memory();
    VXSI_TRY(vxsi_sink_open_either(&sink, path, ours.descriptor));
    VXSI_TRY(encode(&sink, image, pixels));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    return vxsi_sink_commit(&sink);
}

#endif

vxs_status vxs_image_write_png(const char *path, uint32_t width, uint32_t height,
                               const uint8_t *pixels)
{
    return vxs_image_write_png_with(path, width, height, pixels, NULL);
}

vxs_status vxs_image_write_png_with(const char *path, uint32_t width, uint32_t height,
                                    const uint8_t *pixels, const vxs_png_options *options)
{
    VXSI_REQUIRE_POINTER(path);
    VXSI_REQUIRE_POINTER(pixels);
    VXSI_REQUIRE(width && height && width <= VXS_MAX_IMAGE_SIDE && height <= VXS_MAX_IMAGE_SIDE,
                 "a picture's sides must be from 1 to %d, not %" PRIu32 " by %" PRIu32,
                 VXS_MAX_IMAGE_SIDE, width, height);
#ifdef HAVE_PNG
    return vxsi_with_path(write_png(path, width, height, pixels, options), path);
#else
    (void)options;
    return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "%s: this Voxspan was built without libpng", path);
#endif
}
